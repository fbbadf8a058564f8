use glam::{DQuat, DVec3};
use mesh_shapes::{Geometry, Hull, MassProperties};

use crate::mass;

/// A shape's geometry, and where it lies in its source's coordinates.
pub struct PlacedGeometry {
    pub geometry: Geometry<'static>,
    pub mass: Option<MassProperties>,
    pub center: DVec3,
    pub rotation: DQuat,
}

impl PlacedGeometry {
    pub fn in_place(geometry: Geometry<'static>, mass: Option<MassProperties>) -> Self {
        Self { geometry, mass, center: DVec3::ZERO, rotation: DQuat::IDENTITY }
    }

    pub fn of_hull(hull: Hull<'static>, density: f64) -> Option<Self> {
        let mass = mass::of_hull(&hull, density)?;
        Some(Self::in_place(Geometry::Convex(hull), Some(mass)))
    }
}
