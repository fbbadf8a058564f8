//! The joints of a robot.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::{Carried, NodeId};

/// Limits how one rigid body moves relative to another. It sits at the origin of the child.
///
/// A joint's value is an angle in radians, or an offset in the child's units.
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
    /// The axis of rotation, the direction of sliding or the normal of the plane: a unit vector in the child's
    /// coordinates.
    pub axis: DVec3,
    /// Its value in the stored pose.
    pub value: f64,
    /// The lowest and the highest value; `None` for a wheel.
    pub limits: Option<[f64; 2]>,
    /// The greatest torque or force of its motor, in N m or N.
    pub max_effort: Option<f64>,
    /// The greatest change of its value in a second.
    pub max_velocity: Option<f64>,
    /// The torque or force that resists each unit of velocity.
    pub damping: f64,
    /// The torque or force of its dry friction.
    pub friction: f64,
    /// Ties its value to that of another joint.
    pub mimic: Option<Mimic>,
    /// Format-specific data, kept for round trips.
    pub carried: Carried,
}

/// The motion that a [`Joint`] allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum JointKind {
    /// None.
    Fixed,
    /// Rotation about the axis, as of a hinge.
    Revolute,
    /// Sliding along the axis.
    Prismatic,
    /// Sliding across the axis, and rotation about it.
    Planar,
    /// Any rotation.
    Spherical,
    /// Any motion.
    Floating,
}

impl JointKind {
    /// Every kind.
    pub const ALL: [Self; 6] =
        [Self::Fixed, Self::Revolute, Self::Prismatic, Self::Planar, Self::Spherical, Self::Floating];

    /// Its name, as URDF has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::Revolute => "revolute",
            Self::Prismatic => "prismatic",
            Self::Planar => "planar",
            Self::Spherical => "spherical",
            Self::Floating => "floating",
        }
    }

    /// Whether one number says where such a joint stands.
    pub fn has_value(self) -> bool {
        matches!(self, Self::Revolute | Self::Prismatic)
    }
}

/// Makes the value of a joint `multiplier` times that of another, plus `offset`, as gears or a linkage do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mimic {
    /// The child of the joint that is followed.
    pub leader: NodeId,
    /// The factor of the leader's value.
    pub multiplier: f64,
    /// The value where the leader's is 0.
    pub offset: f64,
}

impl Joint {
    /// A joint without a name or limits, whose axis is X.
    pub fn new(kind: JointKind, parent: NodeId, child: NodeId) -> Self {
        Self {
            name: String::new(),
            parent,
            child,
            kind,
            axis: DVec3::X,
            value: 0.0,
            limits: None,
            max_effort: None,
            max_velocity: None,
            damping: 0.0,
            friction: 0.0,
            mimic: None,
            carried: Carried::default(),
        }
    }

    /// How the child moves, in its own coordinates, when the value grows by `change`.
    pub fn motion(&self, change: f64) -> DAffine3 {
        match self.kind {
            JointKind::Revolute => DAffine3::from_quat(DQuat::from_axis_angle(self.axis, change)),
            JointKind::Prismatic => DAffine3::from_translation(self.axis * change),
            _ => DAffine3::IDENTITY,
        }
    }

    /// Follows a linear change of the child's coordinates. Returns the factor by which that scales its values.
    pub(crate) fn transform(&mut self, linear: &DMat3) -> f64 {
        /// A rotation leaves a length this far from 1.
        const ROUNDING: f64 = 1e-12;
        let axis = *linear * self.axis;
        let Some(direction) = axis.try_normalize() else { return 1.0 };
        if self.kind != JointKind::Prismatic {
            // A mirror reverses the sense of a rotation.
            self.axis = direction * linear.determinant().signum() + 0.0;
            return 1.0;
        }
        self.axis = direction + 0.0;
        let factor = if (axis.length() - 1.0).abs() < ROUNDING { 1.0 } else { axis.length() };
        self.value *= factor;
        self.limits = self.limits.map(|limits| limits.map(|limit| limit * factor));
        self.max_velocity = self.max_velocity.map(|velocity| velocity * factor);
        factor
    }
}
