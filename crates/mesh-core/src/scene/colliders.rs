//! Between the colliders of a scene and the flat list of placed shapes that an engine loads.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DMat3, DQuat};
use mesh_shapes::{Geometry, Shape};

use crate::physics::{PlacedCollider, are_one_compound};
use crate::{Collider, Error, LocalTransform, Node, Scene, Trs};

impl Node {
    /// A node for each of `items`, with the name and place of its shape, that holds its collider. The hulls of a compound
    /// share one node.
    pub fn for_shapes<T>(items: &[T], shape: impl Fn(&T) -> Shape, collider: impl Fn(&T) -> Collider) -> Vec<Self> {
        let node_of = |members: &[T]| {
            let Shape { name, translation, rotation, .. } = shape(&members[0]);
            let place = Trs { translation: translation.into(), rotation: DQuat::from_array(rotation), ..Trs::IDENTITY };
            Self {
                name: name.into_owned(),
                transform: LocalTransform::Trs(place),
                colliders: members.iter().map(&collider).collect(),
                ..Self::default()
            }
        };
        items.chunk_by(|a, b| are_one_compound(&shape(a), &shape(b))).map(node_of).collect()
    }
}

impl Scene {
    /// A scene of nothing but `shapes`, as colliders on root nodes.
    pub fn from_shapes(shapes: &[Shape]) -> Self {
        let mut scene = Self::default();
        for node in Node::for_shapes(shapes, Shape::as_borrowed, |shape| shape.as_borrowed().into()) {
            scene.add_independent_root(node);
        }
        scene
    }

    /// Whether any node has a collider.
    pub fn has_colliders(&self) -> bool {
        self.nodes.iter().any(|node| !node.colliders.is_empty())
    }

    /// Every collider of the shown nodes, placed in the world. Engines place a shape by a rotation and a translation
    /// alone, so any scale is baked into its geometry, which fails if that would distort a round shape.
    pub fn collision_shapes(&self) -> Result<Vec<Shape<'_>>, Error> {
        Ok(self.placed_colliders()?.into_iter().map(|collider| collider.shape).collect())
    }

    /// The [`collision_shapes`](Self::collision_shapes), each with its node and its friction.
    pub fn placed_colliders(&self) -> Result<Vec<PlacedCollider<'_>>, Error> {
        let mut shapes = Vec::with_capacity(self.nodes.iter().map(|node| node.colliders.len()).sum());
        if !self.has_colliders() {
            return Ok(shapes);
        }
        let worlds = self.world_transforms();
        let parents = self.parents();
        for id in self.shown_nodes() {
            let node = &self.nodes[id];
            // The stored numbers of a root are used as they are, so that a file which is read and written is the same.
            let (place, scale) = match node.transform {
                LocalTransform::Trs(trs) if parents[id].is_none() => (trs, DMat3::from_diagonal(trs.scale)),
                _ => {
                    let place = Trs::nearest_to(&worlds[id]);
                    (place, DMat3::from_quat(place.rotation.inverse()) * worlds[id].matrix3)
                }
            };
            for collider in &node.colliders {
                let mut scaled = collider.clone();
                scaled.transform(&scale).map_err(|error| error.at(format!("node '{}'", node.name)))?;
                let geometry: Geometry = match Arc::into_inner(scaled.geometry) {
                    Some(new) => new,
                    None => collider.geometry.as_borrowed(),
                };
                let shape = Shape {
                    name: Cow::Borrowed(&node.name),
                    translation: place.translation.into(),
                    rotation: unit_length(place.rotation).to_array(),
                    materials: collider.materials.iter().map(|name| Cow::Borrowed(&name[..])).collect(),
                    mass: scaled.mass,
                    geometry,
                };
                shapes.push(PlacedCollider { node: id, shape, friction: collider.friction });
            }
        }
        Ok(shapes)
    }
}

/// Leaves the bits alone where only rounding keeps `rotation` from unit length.
fn unit_length(rotation: DQuat) -> DQuat {
    const ROUNDING: f64 = 1e-6;
    if (rotation.length_squared() - 1.0).abs() < ROUNDING { rotation } else { rotation.normalize() }
}
