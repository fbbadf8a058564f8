//! Colliders, rigid bodies and the joints between them.
//!
//! Each is given in the coordinates of its node, so it follows wherever the node goes.

mod collider;
mod info;
mod joint;
pub mod tessellate;

pub use collider::Collider;
use glam::{DAffine3, DMat3};
pub(crate) use info::are_one_compound;
pub use info::{BodyInfo, CompoundInfo, JointInfo, MassInfo, ShapeInfo, ShapeSize};
pub use joint::{Joint, JointKind, Mimic};
use mesh_geom::transform_shape::transform_mass;
use mesh_shapes::{MassProperties, Shape};

use crate::NodeId;

/// Makes a node, with the colliders on it and below it, move as one solid.
#[derive(Clone, Debug)]
pub struct RigidBody {
    /// What moves the body.
    pub motion: Motion,
    /// Mass and inertia that the source states. With `None`, those of the colliders add up.
    pub mass: Option<MassProperties>,
    /// Whether it is a link of a robot. Its node then matters even if it is empty, and engines take a triangle mesh on
    /// it for that mesh's convex hull.
    pub is_link: bool,
}

impl RigidBody {
    /// A body whose mass is that of its colliders.
    pub fn new(motion: Motion) -> Box<Self> {
        Box::new(Self { motion, mass: None, is_link: false })
    }

    /// Follows a linear change of its node's coordinates. Its density stays.
    pub fn transform(&mut self, linear: &DMat3) {
        self.mass = self.mass.map(|solid| transform_mass(&solid, linear));
    }
}

/// What moves a [`RigidBody`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// Nothing does.
    Static,
    /// An animation or a program, whatever it collides with.
    Kinematic,
    /// Forces and collisions.
    Dynamic,
}

impl Motion {
    /// Every kind of motion.
    pub const ALL: [Self; 3] = [Self::Static, Self::Kinematic, Self::Dynamic];

    /// Its name, as the command line and glTF have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Static => "static",
            Self::Kinematic => "kinematic",
            Self::Dynamic => "dynamic",
        }
    }
}

/// A [`RigidBody`] in the world, as [`Scene::placed_bodies`](crate::Scene::placed_bodies) gives it.
#[derive(Clone, Debug)]
pub struct PlacedBody {
    /// The node that has the body.
    pub node: NodeId,
    /// What moves it.
    pub motion: Motion,
    /// The rotation and the translation of its node in the world. A body has no scale.
    pub pose: DAffine3,
    /// Its mass properties in the coordinates of `pose`; `None` if neither it nor any of its colliders has a mass.
    pub mass: Option<MassProperties>,
}

/// A [`Collider`] in the world, as [`Scene::placed_colliders`](crate::Scene::placed_colliders) gives it.
#[derive(Clone, Debug)]
pub struct PlacedCollider<'a> {
    /// The node that has the collider.
    pub node: NodeId,
    /// Its shape, with the node's name and place.
    pub shape: Shape<'a>,
    /// As in [`Collider`].
    pub friction: Option<f64>,
}
