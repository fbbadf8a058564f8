//! Shapes that are turned about Y. U runs once round them from +Z, and V from the top down.

use std::f64::consts::PI;

use glam::{DVec2, DVec3};

use super::{Builder, Vertex, require_room};
use crate::Result;
use crate::hierarchy::transform::sin_cos_degrees;

/// The unit vector after `slice` of `slices` steps round Y.
fn around(slice: f64, slices: u32) -> DVec3 {
    let (sine, cosine) = sin_cos_degrees(360.0 * slice / f64::from(slices));
    DVec3::new(sine, 0.0, cosine)
}

/// A sphere, where `height` is 0.
pub fn capsule(builder: &mut Builder, radius: f64, height: f64, stacks: u32, slices: u32) -> Result<()> {
    require_room(2.0 * f64::from(stacks) * f64::from(slices))?;
    let has_waist = height > 0.0;
    let rows = stacks + u32::from(has_waist);
    builder.grid([slices, rows], |slice, row| {
        let is_lower = has_waist && row > stacks / 2;
        let share = f64::from(row - u32::from(is_lower)) / f64::from(stacks);
        let (ring, up) = sin_cos_degrees(180.0 * share);
        let normal = around(slice.into(), slices) * ring + DVec3::Y * up;
        let (shift, waist) = if is_lower { (-height / 2.0, height) } else { (height / 2.0, 0.0) };
        let meridian = PI * radius;
        // Each triangle at a pole has the U of its own middle there.
        let u = f64::from(slice)
            + if row == 0 {
                0.5
            } else if row == rows {
                -0.5
            } else {
                0.0
            };
        let uv = DVec2::new(u / f64::from(slices), (share * meridian + waist) / (meridian + height));
        Vertex { position: normal * radius + DVec3::Y * shift, normal, uv }
    });
    Ok(())
}

pub fn frustum(
    builder: &mut Builder,
    [bottom, top]: [f64; 2],
    height: f64,
    cells: [u32; 2],
    is_round: bool,
) -> Result<()> {
    let [slices, stacks] = cells;
    require_room(2.0 * (f64::from(stacks) + 1.0) * f64::from(slices))?;
    let at = |slice: u32, share: f64| {
        around(slice.into(), slices) * (top * (1.0 - share) + bottom * share) + DVec3::Y * height * (0.5 - share)
    };
    let side = |slice: u32, stack: u32, facing: f64, inset: f64| {
        let share = f64::from(stack) / f64::from(stacks);
        let normal = (around(facing, slices) * height + DVec3::Y * (bottom - top) * inset).normalize();
        Vertex { position: at(slice, share), normal, uv: DVec2::new(f64::from(slice) / f64::from(slices), share) }
    };
    if is_round {
        builder.grid(cells, |slice, stack| side(slice, stack, slice.into(), 1.0));
    } else {
        let inset = around(0.5, slices).z;
        for slice in 0..slices {
            builder.grid([1, stacks], |edge, stack| side(slice + edge, stack, f64::from(slice) + 0.5, inset));
        }
    }
    for (radius, share, sign) in [(top, 0.0, 1.0), (bottom, 1.0, -1.0)] {
        let corner = |step: u32| {
            let slice = if sign > 0.0 { step } else { slices - step };
            let across = around(slice.into(), slices);
            Vertex {
                position: at(slice, share),
                normal: DVec3::Y * sign,
                uv: 0.5 + DVec2::new(across.x, across.z * sign) / 2.0,
            }
        };
        let corners = if radius > 0.0 { slices } else { 0 };
        builder.polygon((0..corners).map(corner));
    }
    Ok(())
}
