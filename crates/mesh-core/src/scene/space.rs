//! What the coordinates of a scene mean: which axis is up, and how long a unit is.

use crate::{Axis, AxisTurn, Scene};

/// The up axis and the unit of a scene. Each is `None` where the source does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Space {
    /// The axis that points up.
    pub up: Option<Axis>,
    /// The length of one unit in metres, such as 0.01 for centimetres.
    pub meters_per_unit: Option<f64>,
}

impl Space {
    /// A space of which nothing is known.
    pub const UNKNOWN: Self = Self { up: None, meters_per_unit: None };

    /// The space in metres with this up axis.
    pub const fn meters(up: Axis) -> Self {
        Self { up: Some(up), meters_per_unit: Some(1.0) }
    }

    /// This space, with each unknown part taken from `fallback`.
    pub fn or(self, fallback: Self) -> Self {
        Self { up: self.up.or(fallback.up), meters_per_unit: self.meters_per_unit.or(fallback.meters_per_unit) }
    }
}

impl Scene {
    /// Rotates the whole scene so that `up` is its up axis. Does nothing if its present up axis is unknown.
    pub fn set_up_axis(&mut self, up: Axis) {
        if let Some(old) = self.space.up {
            self.turn(AxisTurn::between(old, up));
            self.space.up = Some(up);
        }
    }
}
