//! Measures overdraw as meshoptimizer's analyser does: both sides of the triangles, seen along each axis in a square
//! viewport. That one tests every pixel of a triangle's box, which takes seconds for a fan of long slivers; this one
//! solves for the ends of each row.

use glam::{Vec2, Vec3, Vec3Swizzles};
use mesh_core::Aabb;
use mesh_geom::parallel::Jobs;

/// The width and height of the viewport, in pixels.
const VIEWPORT: i32 = 256;

/// Corners snap to this many steps in a pixel.
const STEPS: i32 = 16;

/// The pixels shaded, and the pixels covered.
pub fn pixels(positions: &[Vec3], triangles: &[[u32; 3]]) -> [u64; 2] {
    let bounds = Aabb::of(positions);
    let scale = VIEWPORT as f32 / (bounds.max - bounds.min).max_element();
    if !scale.is_normal() {
        return [0; 2];
    }
    let draw = |view: fn(Vec3) -> Vec3| {
        let mut depths = vec![f32::NEG_INFINITY; 2 * VIEWPORT.pow(2) as usize];
        let mut shaded = 0;
        for triangle in triangles {
            shaded += shade(&mut depths, triangle.map(|it| view((positions[it as usize] - bounds.min) * scale)));
        }
        [shaded, depths.iter().filter(|&&depth| depth > f32::NEG_INFINITY).count() as u64]
    };
    [Vec3::zyx, Vec3::xzy, Vec3::yxz].into_iter().par_map(draw).fold([0; 2], |a, b| [a[0] + b[0], a[1] + b[1]])
}

/// Draws one triangle into the layer of its side, and returns how many pixels passed the depth test.
fn shade(depths: &mut [f32], [a, b, c]: [Vec3; 3]) -> u64 {
    let normal = (b - a).cross(c - a);
    let is_back = normal.z > 0.0;
    let corners =
        if is_back { [a, c, b] } else { [a, b, c] }.map(|it| [it.x, it.y].map(|it| (it * STEPS as f32 + 0.5) as i32));
    let [columns, rows] = [0, 1].map(|axis| {
        let [a, b, c] = corners.map(|corner| ((corner[axis] + STEPS / 2 - 1) / STEPS).min(VIEWPORT));
        a.min(b).min(c)..a.max(b).max(c)
    });
    if normal.z == 0.0 || columns.is_empty() {
        return 0;
    }
    // The back is seen from the far side.
    let slope = normal.xy() / if is_back { normal.z } else { -normal.z };
    let depth_at_corner = if is_back { VIEWPORT as f32 - a.z } else { a.z };
    let mut shaded = 0;
    for y in rows {
        // From each corner to the centre of the row's first pixel.
        let offsets = corners.map(|corner| [STEPS / 2 - corner[0], y * STEPS + STEPS / 2 - corner[1]]);
        let (mut from, mut to) = (columns.start, columns.end);
        for at in 0..3 {
            let [run, rise] = [0, 1].map(|axis| corners[at][axis] - corners[(at + 1) % 3][axis]);
            // A centre on an edge belongs to the triangle only if that is its top or left one.
            let is_own = rise < 0 || (rise == 0 && run > 0);
            let inside = run * offsets[at][1] - rise * offsets[at][0] - i32::from(!is_own);
            match rise * STEPS {
                0 if inside < 0 => to = 0,
                0 => {}
                fall @ 1.. => to = to.min(inside.div_euclid(fall) + 1),
                fall => from = from.max(-inside.div_euclid(-fall)),
            }
        }
        let first = depth_at_corner + slope.dot(Vec2::from(offsets[0].map(|it| it as f32))) / STEPS as f32;
        let row = &mut depths[((i32::from(is_back) * VIEWPORT + y) * VIEWPORT) as usize..];
        for x in from..to {
            let depth = first + slope.x * x as f32;
            let known = &mut row[x as usize];
            shaded += u64::from(depth >= *known);
            *known = known.max(depth);
        }
    }
    shaded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_agree_with_meshoptimizer() {
        let mut random = fastrand::Rng::with_seed(1);
        let positions = Vec::from_iter((0..300).map(|_| Vec3::new(random.f32(), 0.7 * random.f32(), random.f32())));
        let triangles = Vec::from_iter((0..100).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]));
        let theirs = meshopt::analyze_overdraw(triangles.as_flattened(), &crate::geometry::chunks::adapter(&positions));
        let [shaded, covered] = pixels(&positions, &triangles);
        assert_eq!(covered, theirs.pixels_covered.into());
        // Where two triangles cross, rounding decides a few pixels.
        assert!(shaded.abs_diff(theirs.pixels_shaded.into()) < shaded / 10_000, "{shaded} {theirs:?}");
    }
}
