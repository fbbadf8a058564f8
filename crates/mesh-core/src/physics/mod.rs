//! Colliders, rigid bodies and the joints between them.
//!
//! Each is given in the coordinates of its node, so it follows wherever the node goes.

mod collider;
mod info;

pub use collider::Collider;
use glam::DVec3;
pub(crate) use info::are_one_compound;
pub use info::{CompoundInfo, MassInfo, ShapeInfo, ShapeSize};
use mesh_shapes::MassProperties;

use crate::NodeId;

/// Makes a node, with the colliders on it and below it, move as one solid.
#[derive(Clone, Debug)]
pub struct RigidBody {
    /// What moves the body.
    pub motion: Motion,
    /// Mass and inertia that the source states. With `None`, those of the colliders add up.
    pub mass: Option<MassProperties>,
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

/// Limits how one rigid body moves relative to another. It sits at the origin of the child.
#[derive(Clone, Debug)]
pub struct Joint {
    /// The name; empty if it has none.
    pub name: String,
    /// The node of the body that the joint is mounted on.
    pub parent: NodeId,
    /// The node of the body that the joint moves.
    pub child: NodeId,
    /// The motion that it allows.
    pub kind: JointKind,
}

/// The motion that a [`Joint`] allows. An axis is a unit vector in the coordinates of the child.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JointKind {
    /// None.
    Fixed,
    /// Rotation about an axis, as of a hinge.
    Revolute {
        /// The axis of rotation.
        axis: DVec3,
        /// The lowest and the highest angle in radians; `None` for a wheel.
        limits: Option<[f64; 2]>,
    },
    /// Sliding along an axis.
    Prismatic {
        /// The direction of sliding.
        axis: DVec3,
        /// The lowest and the highest offset, in the child's units.
        limits: Option<[f64; 2]>,
    },
    /// Any rotation.
    Ball,
}
