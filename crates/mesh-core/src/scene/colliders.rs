//! Between the colliders of a scene and the flat list of placed shapes that an engine loads.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DMat3, DQuat, DVec3};
use mesh_shapes::{Geometry, Shape};

use crate::physics::{PlacedCollider, are_one_compound};
use crate::{Error, LocalTransform, Node, Scene, Trs};

impl Scene {
    /// A scene of nothing but `shapes`.
    pub fn from_shapes(shapes: Vec<Shape>) -> Self {
        let mut scene = Self::default();
        scene.add_shapes(shapes);
        scene
    }

    /// Adds each of `shapes` as a collider on a new root node. The hulls of a compound share one node.
    pub fn add_shapes(&mut self, shapes: Vec<Shape>) {
        let mut joins_previous = vec![false];
        joins_previous.extend(shapes.windows(2).map(|pair| are_one_compound(&pair[0], &pair[1])));
        let mut nodes: Vec<Node> = Vec::new();
        for (shape, joins_previous) in shapes.into_iter().zip(joins_previous) {
            if !joins_previous {
                let rotation = DQuat::from_array(shape.rotation);
                let transform =
                    LocalTransform::Trs(Trs { translation: shape.translation.into(), rotation, scale: DVec3::ONE });
                nodes.push(Node { name: shape.name.to_string(), transform, ..Node::default() });
            }
            nodes.last_mut().expect("the first shape starts a node").colliders.push(shape.into());
        }
        for node in nodes {
            self.add_independent_root(node);
        }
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
