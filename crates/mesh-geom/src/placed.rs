//! The result of cooking one collision shape.

use glam::{DQuat, DVec3};
use mesh_shapes::{Geometry, Hull, MassProperties};

use crate::mass;

/// A collision shape's geometry, with its pose in the coordinates of the points that it was made from.
#[derive(Clone, Debug)]
pub struct PlacedGeometry {
    /// The shape, in its own coordinates.
    pub geometry: Geometry<'static>,
    /// The mass properties, in the shape's own coordinates; `None` unless it is a solid.
    pub mass: Option<MassProperties>,
    /// Where the shape's origin lies.
    pub center: DVec3,
    /// The rotation from the shape's axes to those of the points.
    pub rotation: DQuat,
}

impl PlacedGeometry {
    /// A shape whose own coordinates are those of its points.
    pub fn in_place(geometry: Geometry<'static>, mass: Option<MassProperties>) -> Self {
        Self { geometry, mass, center: DVec3::ZERO, rotation: DQuat::IDENTITY }
    }

    /// A hull with its mass properties at `density`; `None` if it has no volume.
    pub fn of_hull(hull: Hull<'static>, density: f64) -> Option<Self> {
        let mass = mass::of_hull(&hull, density)?;
        Some(Self::in_place(Geometry::Convex(hull), Some(mass)))
    }
}
