//! The mass block of a stream: the mass, the inertia about the origin and the centre of mass, for density 1.

use glam::{DMat3, DVec3, Mat3, Vec3};
use mesh_geom::mass::{self, DEFAULT_DENSITY};
use mesh_shapes::{Hull, MassProperties};

use crate::Result;
use crate::binary::{Append, Reader};

/// A stored volume this close to that of the stream's own geometry differs by rounding alone.
const ROUNDING: f64 = 1e-5;

/// A centre must lie at least this fraction as deep in a hull as the hull's own does.
const MIN_DEPTH: f64 = 0.1;

pub fn write_mass(out: &mut Vec<u8>, mass: &MassProperties) {
    let center = DVec3::from(mass.center);
    let inertia = (DMat3::from_cols_array_2d(&mass.inertia) / mass.mass + mass::of_point(center)) * mass.volume;
    out.value(mass.volume as f32);
    out.value(inertia.as_mat3().to_cols_array());
    out.value(center.as_vec3());
}

/// A mass block as it is stored.
pub struct MassBlock([f32; 13]);

impl MassBlock {
    pub fn read(input: &mut Reader) -> Result<Self> {
        input.value("the mass block").map(Self)
    }

    pub fn center(&self) -> Vec3 {
        Vec3::from_slice(&self.0[10..])
    }

    /// Its mass properties at the default density. Those of the stream's `own` geometry have more digits, so they are
    /// returned where the block has the same volume, or says nothing possible.
    pub fn properties(&self, own: Option<MassProperties>) -> Option<MassProperties> {
        let volume = f64::from(self.0[0]);
        let center = self.center().as_dvec3();
        let inertia = Mat3::from_cols_slice(&self.0[1..10]).as_dmat3() / volume - mass::of_point(center);
        if volume <= 0.0 || !inertia.is_finite() || own.is_some_and(|own| (own.volume / volume - 1.0).abs() < ROUNDING)
        {
            return own;
        }
        let stored = mass::properties(volume, center, inertia, DEFAULT_DENSITY);
        if stored.principal_moments[0] > 0.0 { Some(stored) } else { own }
    }
}

/// The centre to store with `hull`, if `center` will not do. PhysX also takes it for a point well inside the hull, which
/// the centre of a thin hull's share of a solid need not be.
pub fn substitute_center(hull: &Hull, center: DVec3) -> Option<DVec3> {
    let depth = |point: DVec3| {
        let heights = hull.polygons.iter().map(|it| Vec3::from(it.normal).as_dvec3().dot(point) + f64::from(it.offset));
        -heights.fold(f64::MIN, f64::max)
    };
    let own = DVec3::from(mass::of_hull(hull, 1.0)?.center);
    (depth(center) < MIN_DEPTH * depth(own)).then_some(own)
}
