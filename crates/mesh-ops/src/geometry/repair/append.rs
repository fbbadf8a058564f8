//! Adds triangles to a surface, with attributes that are blended from those of its old corners.

use foldhash::HashMap;
use glam::Vec3;
use mesh_core::Surface;
use mesh_geom::{area_normal, nearest_in_triangle};

use super::blend::{self, Blend};
use super::flip;

/// Two unit vectors with a greater cosine are parallel, for the purpose of shading.
const PARALLEL: f32 = 0.999;

/// A new triangle that is not parallel to its source keeps a blended normal only with a greater cosine to its own.
const SMOOTH: f32 = 0.8;

/// A corner of a new triangle. Its blends are of the surface's old corners.
#[derive(Clone)]
pub struct NewCorner {
    pub point: Vec3,
    pub blend: Blend,
    /// The blend for the UVs, where that differs so as to stay in one island.
    pub uv_blend: Option<Blend>,
}

pub struct NewTriangle {
    /// The old triangle that it lies on or borders.
    pub source: u32,
    pub corners: [NewCorner; 3],
}

pub fn corners_of(surface: &Surface, triangle: u32) -> [Vec3; 3] {
    surface.triangles()[triangle as usize].map(|position| surface.positions[position as usize])
}

/// The blend of a triangle's corners that gives its nearest point to `point`.
pub fn blend_at(surface: &Surface, triangle: u32, point: Vec3) -> Blend {
    /// A corner with a smaller share is left out, so that both triangles on an edge give a point on it equal values.
    const NEGLIGIBLE: f32 = 1e-4;
    let corners = corners_of(surface, triangle);
    let first = 3 * triangle as usize;
    if let Some(at) = corners.iter().position(|&corner| corner == point) {
        return Blend { from: first + at, towards: Vec::new() };
    }
    let weights = nearest_in_triangle(point, corners).weights;
    if weights.min_element() > NEGLIGIBLE {
        return Blend { from: first, towards: vec![(first + 1, weights.y), (first + 2, weights.z)] };
    }
    let mut ends = [1, 2].map(|step| (weights.min_position() + step) % 3);
    ends.sort_by_key(|&end| corners[end].to_array().map(f32::to_bits));
    let [from, to] = ends.map(|end| corners[end].as_dvec3());
    let along = (point.as_dvec3() - from).dot(to - from) / from.distance_squared(to).max(f64::MIN_POSITIVE);
    Blend { from: first + ends[0], towards: vec![(first + ends[1], along.clamp(0.0, 1.0) as f32)] }
}

/// Appends `triangles` to `surface`, each as a polygon of its own.
pub fn append(surface: &mut Surface, triangles: &[NewTriangle]) {
    let corners = || triangles.iter().flat_map(|triangle| &triangle.corners);
    let old_vertices = surface.corner_vertices().clone();
    let first_vertex = surface.vertex_count();
    let has_vertices = !surface.vertex_rows().is_empty();
    if has_vertices {
        blend::add_vertices(surface, &Vec::from_iter(corners().map(|corner| corner.blend.through(&old_vertices))));
        for (vertex, corner) in (first_vertex..).zip(corners()) {
            if let Some(blend) = corner.uv_blend.as_ref().map(|blend| blend.through(&old_vertices)) {
                for uvs in surface.uv_sets.iter_mut().filter(|uvs| !uvs.is_empty()) {
                    uvs.edit()[vertex] = blend.of(uvs);
                }
            }
        }
        fit_normals(surface, triangles, first_vertex);
    }

    // All new corners at one point share a position, or a skin could pull them apart.
    let mut numbers = HashMap::default();
    let mut blends = Vec::new();
    let mut points = Vec::new();
    let mut number = |corner: &NewCorner| {
        *numbers.entry(corner.point.to_array().map(f32::to_bits)).or_insert_with(|| {
            blends.push(corner.blend.through(&surface.position_indices));
            points.push(corner.point);
            points.len() - 1
        })
    };
    let point_of_corner: Vec<usize> = corners().map(&mut number).collect();
    let positions = blend::add_positions_at(surface, &blends, &points);
    surface.position_indices.edit().extend(point_of_corner.into_iter().map(|point| positions[point]));
    let new_vertices = first_vertex as u32..(first_vertex + 3 * triangles.len()) as u32;
    surface.vertex_indices = has_vertices.then(|| old_vertices.iter().copied().chain(new_vertices).collect());

    if !surface.smoothing_groups.is_empty() {
        let group = |triangle: &NewTriangle| {
            let is_smooth = facing(triangle).dot(source_facing(surface, triangle)).abs() > SMOOTH;
            if is_smooth { surface.smoothing_groups[triangle.source as usize] } else { 0 }
        };
        let groups: Vec<u32> = triangles.iter().map(group).collect();
        surface.smoothing_groups.edit().extend(groups);
    }
    if let Some(last) = surface.polygons.iter().copied().max() {
        surface.polygons.edit().extend((last + 1..).take(triangles.len()));
    }
}

fn facing(triangle: &NewTriangle) -> Vec3 {
    area_normal(triangle.corners.each_ref().map(|corner| corner.point)).normalize_or_zero().as_vec3()
}

fn source_facing(surface: &Surface, triangle: &NewTriangle) -> Vec3 {
    area_normal(corners_of(surface, triangle.source)).normalize_or_zero().as_vec3()
}

/// Reverses the new normals that point behind their triangles, and shades a triangle flat where it meets its source at
/// a crease, or where that is shaded flat.
fn fit_normals(surface: &mut Surface, triangles: &[NewTriangle], first_vertex: usize) {
    if surface.normals.is_empty() {
        return;
    }
    let mut is_reversed = vec![false; surface.normals.len()];
    for (triangle, first) in triangles.iter().zip((first_vertex..).step_by(3)) {
        let (own, source) = (facing(triangle), source_facing(surface, triangle));
        let source_vertices = &surface.corner_vertices()[3 * triangle.source as usize..][..3];
        let is_flat = source_vertices.iter().all(|&it| surface.normals[it as usize].dot(source).abs() > PARALLEL);
        for (vertex, is_reversed) in (first..).zip(&mut is_reversed[first..first + 3]) {
            let agreement = surface.normals[vertex].dot(own);
            if own.dot(source).abs() > PARALLEL || own == Vec3::ZERO || (!is_flat && agreement.abs() > SMOOTH) {
                *is_reversed = agreement < 0.0;
                continue;
            }
            surface.normals.edit()[vertex] = own;
            if let Some(&tangent) = surface.tangents.get(vertex) {
                let across = tangent.truncate().reject_from(own).try_normalize();
                surface.tangents.edit()[vertex] = across.unwrap_or(own.any_orthonormal_vector()).extend(tangent.w);
            }
        }
    }
    flip::reverse_frames(surface, |vertex| is_reversed[vertex]);
}
