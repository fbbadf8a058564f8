//! Replaces vertex values that no renderer can use. A count that is returned is that of the replaced values.

use glam::{DVec3, Vec2, Vec3, Vec4};
use mesh_core::{Stream, Surface};
use mesh_geom::GRAIN;
use mesh_geom::parallel::Jobs;

/// Directions further than this from unit length, in squared length, are normalised.
const UNIT_TOLERANCE: f32 = 5e-4;

fn count<T: Sync>(values: &[T], test: impl Fn(&T) -> bool + Sync) -> usize {
    values.chunks(GRAIN).par_map(|chunk| chunk.iter().filter(|value| test(value)).count()).sum()
}

/// Applies `change` to the values that fail `is_good`, leaving a good stream shared.
fn replace<T: Copy + Send + Sync>(
    stream: &mut Stream<T>,
    is_good: impl Fn(&T) -> bool + Sync,
    change: impl Fn(usize, T) -> T + Sync,
) -> usize {
    let bad = count(stream, |value| !is_good(value));
    if bad > 0 {
        stream.update(|row, value| if is_good(&value) { value } else { change(row, value) });
    }
    bad
}

fn is_direction(vector: Vec3) -> bool {
    vector.is_finite() && vector != Vec3::ZERO
}

/// `vector` at unit length, or `None` if it has no direction. It is normalised in `f64`, where nothing underflows.
pub fn unit(vector: Vec3) -> Option<Vec3> {
    vector.as_dvec3().try_normalize().map(DVec3::as_vec3)
}

/// Replaces each zero or NaN normal by that of the vertex's triangles.
pub fn normals(surface: &mut Surface) -> usize {
    if count(&surface.normals, |&normal| !is_direction(normal)) == 0 {
        return 0;
    }
    let mut sums = vec![DVec3::ZERO; surface.normals.len()];
    for (triangle, vertices) in surface.triangles().iter().zip(surface.corner_vertices().chunks_exact(3)) {
        let [a, b, c] = triangle.map(|position| surface.positions[position as usize].as_dvec3());
        for &vertex in vertices.iter() {
            sums[vertex as usize] += (b - a).cross(c - a);
        }
    }
    replace(
        &mut surface.normals,
        |&normal| is_direction(normal),
        |vertex, _| sums[vertex].normalize_or(DVec3::Z).as_vec3(),
    )
}

/// An arbitrary unit vector at right angles to `normal`.
pub fn any_tangent(normal: Vec3) -> Vec3 {
    unit(normal).unwrap_or(Vec3::Z).any_orthonormal_vector()
}

/// Replaces every zero or NaN direction and every other value that is not finite.
pub fn values(surface: &mut Surface) -> usize {
    let mut replaced = normals(surface);
    let fallback = |vertex, _| any_tangent(surface.normals.get(vertex).copied().unwrap_or(Vec3::Z)).extend(1.0);
    replaced +=
        replace(&mut surface.tangents, |tangent| is_direction(tangent.truncate()) && tangent.w.is_finite(), fallback);
    for uvs in &mut surface.uv_sets {
        replaced += replace(uvs, |uv| uv.is_finite(), |_, _| Vec2::ZERO);
    }
    for colors in &mut surface.color_sets {
        replaced += replace(colors, |color| color.is_finite(), |_, _| Vec4::ONE);
    }
    for offsets in surface.morphs.iter_mut().flat_map(|morph| [&mut morph.normals, &mut morph.tangents]) {
        replaced += replace(offsets, |offset| offset.is_finite(), |_, _| Vec3::ZERO);
    }
    replaced
}

/// Normalises normals and tangents, which changes no meaning.
pub fn lengths(surface: &mut Surface) {
    let is_unit = |vector: Vec3| (vector.length_squared() - 1.0).abs() <= UNIT_TOLERANCE;
    replace(&mut surface.normals, |&normal| is_unit(normal), |_, normal| unit(normal).unwrap_or(Vec3::Z));
    let sanitized = |_, tangent: Vec4| unit(tangent.truncate()).unwrap_or(Vec3::X).extend(tangent.w.signum());
    replace(&mut surface.tangents, |tangent| is_unit(tangent.truncate()) && tangent.w.abs() == 1.0, sanitized);
}

/// Clamps colours to the range from 0 to 1.
pub fn color_range(surface: &mut Surface) -> usize {
    let clamp = |color: Vec4| color.clamp(Vec4::ZERO, Vec4::ONE);
    surface
        .color_sets
        .iter_mut()
        .map(|colors| replace(colors, |&color| clamp(color) == color, |_, color| clamp(color)))
        .sum()
}
