//! What the readers of FBX and COLLADA share. Both hold whole scenes of a modelling program, and neither is written.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{DMat3, DVec3};
use mesh_core::{Carry, LightKind};

use super::gltf;

/// The near plane, in metres, of a camera that states none.
pub const DEFAULT_NEAR: f64 = 0.1;
/// The depth, in metres, of an orthographic view that states none.
pub const DEFAULT_DEPTH: f64 = 1000.0;

/// The names of features that an output may lose, for warnings.
pub struct Losses {
    /// The family of the format that was read.
    pub family: &'static str,
    /// What the model cannot hold.
    pub everywhere: Vec<String>,
    /// What only glTF can hold.
    pub outside_gltf: Vec<String>,
}

impl Carry for Losses {
    fn family(&self) -> &'static str {
        self.family
    }

    fn lost_in(&self, family: &str) -> Vec<String> {
        match family {
            _ if family == self.family => Vec::new(),
            _ if family == gltf::CAPABILITIES.family => self.everywhere.clone(),
            _ => [&self.everywhere[..], &self.outside_gltf].concat(),
        }
    }
}

/// The rotation that points -Z along `direction`, with +Y towards `up`.
pub fn aim(direction: DVec3, up: DVec3) -> DMat3 {
    let Some(back) = (-direction).try_normalize() else { return DMat3::IDENTITY };
    let right = up.cross(back).try_normalize().unwrap_or_else(|| back.any_orthonormal_vector());
    DMat3::from_cols(right, back.cross(right), back)
}

/// `value`, if it is above 0 and finite as a 32-bit float.
pub fn positive(value: f64) -> Option<f64> {
    ((value as f32).is_normal() && value > 0.0).then_some(value)
}

/// A spot light, from the angles in degrees across the whole of its two cones.
pub fn spot(inner: f64, outer: f64) -> LightKind {
    let from_axis = |across: f64| positive(across.to_radians() / 2.0);
    let outer_angle = from_axis(outer).unwrap_or(FRAC_PI_4).min(FRAC_PI_2);
    // glTF needs the inner cone to be narrower, even where the edge is hard.
    const MAX_INNER_SHARE: f64 = 0.999;
    LightKind::Spot { inner_angle: from_axis(inner).unwrap_or(0.0).min(MAX_INNER_SHARE * outer_angle), outer_angle }
}
