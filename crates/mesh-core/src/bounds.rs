use glam::Vec3;
use mesh_geom::{Aabb, Sphere};

use crate::{AxisTurn, Stream};

/// A bounding box and a bounding sphere of the same points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The axis-aligned bounding box.
    pub aabb: Aabb,
    /// The bounding sphere.
    pub sphere: Sphere,
}

impl Bounds {
    /// The tight bounds of all of `point_sets`; `None` for no points.
    pub fn of(point_sets: &[Stream<Vec3>]) -> Option<Self> {
        let point_sets: Vec<&[Vec3]> = point_sets.iter().map(|points| &points[..]).collect();
        let aabb = point_sets.iter().map(|points| Aabb::of(points)).fold(Aabb::EMPTY, Aabb::union);
        Some(Self { aabb, sphere: Sphere::smallest(&point_sets)? })
    }

    pub(crate) fn turned(self, turn: AxisTurn) -> Self {
        if self.aabb.is_empty() {
            return self;
        }
        let a = turn.vec3(self.aabb.min);
        let b = turn.vec3(self.aabb.max);
        let reversed = turn.vec3(Vec3::ONE).cmplt(Vec3::ZERO);
        Self {
            aabb: Aabb { min: Vec3::select(reversed, b, a), max: Vec3::select(reversed, a, b) },
            sphere: Sphere { center: turn.vec3(self.sphere.center), ..self.sphere },
        }
    }
}
