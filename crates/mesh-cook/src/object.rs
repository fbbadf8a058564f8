//! What cooking makes of one thing in the scene.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};
use mesh_core::{Collider, CompoundInfo, Node, NodeId};
use mesh_geom::transform_shape::transform_mass;
use mesh_shapes::{Geometry, MassProperties, Shape};

use crate::Report;

/// The shapes that stand for one thing: the scene, a node, an instance or a proxy.
#[derive(Debug)]
pub struct Object {
    /// The thing's name.
    pub name: String,
    /// The rotation and the translation of the coordinates in which it was cooked.
    pub pose: DAffine3,
    /// The longest side of its bounding box.
    pub size: f64,
    /// The nodes that show it.
    pub nodes: Vec<NodeId>,
    /// Its shapes, placed in the world.
    pub pieces: Vec<Piece>,
}

/// One shape of an [`Object`].
#[derive(Clone, Debug)]
pub struct Piece {
    /// The name of what it was cooked from.
    pub name: String,
    /// Where its origin lies.
    pub translation: DVec3,
    /// The rotation from its own axes.
    pub rotation: DQuat,
    /// The shape in its own coordinates. The instances of a mesh share the geometry.
    pub collider: Collider,
    /// What cooking it found. The instances share that too.
    pub report: Arc<Report>,
}

impl Piece {
    /// The transform from its own coordinates.
    pub fn placement(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation, self.translation)
    }

    /// The shape as an engine loads it.
    pub fn shape(&self) -> Shape<'_> {
        Shape {
            name: Cow::Borrowed(&self.name),
            translation: self.translation.into(),
            rotation: self.rotation.to_array(),
            materials: self.collider.materials.iter().map(|name| Cow::Borrowed(&name[..])).collect(),
            mass: self.collider.mass,
            geometry: self.collider.geometry.as_borrowed(),
        }
    }

    /// Its mass, or 0 if it encloses no volume.
    pub fn mass(&self) -> f64 {
        self.collider.mass.map_or(0.0, |solid| solid.mass)
    }
}

impl Object {
    /// Describes some of its shapes as one compound, in the coordinates in which it was cooked.
    pub fn compound(&self, members: Range<usize>) -> CompoundInfo {
        let mut shapes = Vec::from_iter(self.pieces[members].iter().map(Piece::shape));
        // Hulls lie in those coordinates already.
        for shape in shapes.iter_mut().filter(|shape| !matches!(shape.geometry, Geometry::Convex(_))) {
            let in_object = self.pose.inverse() * shape.placement();
            shape.mass = shape.mass.map(|own| {
                let turned = transform_mass(&own, &in_object.matrix3);
                MassProperties { center: (DVec3::from(turned.center) + in_object.translation).into(), ..turned }
            });
            shape.translation = self.pose.translation.into();
            shape.rotation = DQuat::from_mat3(&self.pose.matrix3).to_array();
        }
        CompoundInfo::of(&shapes, 0..shapes.len())
    }
}

/// A node for each of `pieces`, with this `friction`. The hulls of a compound share one.
pub fn nodes_of(pieces: &[Piece], friction: Option<f64>) -> Vec<Node> {
    Node::for_shapes(pieces, Piece::shape, |piece| Collider { friction, ..piece.collider.clone() })
}
