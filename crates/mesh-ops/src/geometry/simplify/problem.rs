//! Prepares one surface for meshoptimizer's simplifier, and runs that.

use glam::{Vec3, Vec4};
use mesh_core::{Aabb, Stream, Surface};
use mesh_geom::GRAIN;
use mesh_geom::dedup::{first_equal_positions, first_equal_rows, look_up, mix};
use mesh_geom::parallel::Jobs;
use meshopt::{SimplifyOptions, SimplifyVertex};
use rayon::prelude::*;

use super::distance;
use crate::geometry::chunks;

/// The simplifier is quadratic in the triangles at a point, so those at a point with more than this are left alone.
const MAX_USES: u32 = 2048;

/// What a change of 1 in each attribute costs, against moving by the size of the surface.
const NORMAL_WEIGHT: f32 = 0.5;
const UV_WEIGHT: f32 = 1.0;
const COLOR_WEIGHT: f32 = 1.0;
const SKIN_WEIGHT: f32 = 0.5;
const MORPH_WEIGHT: f32 = 1.0;

/// Errors and attribute values are clamped to this, so that their squares stay far within `f32`.
const MAX_VALUE: f32 = 1e6;

/// A surface, with the attribute weights and vertex locks that the simplifier takes.
pub struct Problem<'a> {
    /// It has one index list.
    surface: &'a Surface,
    /// The positions, scaled into the unit cube so that no size overflows.
    positions: Vec<Vec3>,
    /// The side of that cube, in the surface's units.
    size: f64,
    /// For each vertex, the first at the same point.
    points: Vec<u32>,
    /// A row for each vertex, with a value for each of `attribute_weights`.
    attributes: Vec<f32>,
    attribute_weights: Vec<f32>,
    flags: Vec<SimplifyVertex>,
    /// The triangles that the simplifier gets, and those that stay as they are.
    free: Vec<[u32; 3]>,
    untouched: Vec<[u32; 3]>,
    options: SimplifyOptions,
}

/// A pseudo-random direction that stands for a bone or a morph target, so that any number of them fit in three
/// attributes.
fn signature(number: usize) -> Vec3 {
    let [x, y, z, ..] = mix(mix(0, number as u32), 1).to_le_bytes();
    (Vec3::from([x, y, z].map(f32::from)) - 127.5).normalize()
}

/// The triangles that the simplifier would be too slow on, and the others. Those with a point twice are in neither.
fn untouched_and_free(triangles: &[[u32; 3]], positions: &[Vec3], points: &[u32]) -> [Vec<[u32; 3]>; 2] {
    let point = |vertex: u32| points[vertex as usize] as usize;
    let those = |test: &(dyn Fn([u32; 3]) -> bool + Sync)| {
        triangles.chunks(GRAIN).par_concat(|chunk| chunk.iter().copied().filter(|&it| test(it)))
    };
    let mut uses = vec![0u32; points.len()];
    for &vertex in triangles.as_flattened().iter() {
        uses[point(vertex)] += 1;
    }
    // Among triangles that are all lines, the simplifier takes nearly every collapse for a flip, and a pass for each.
    let lines = those(&|[a, b, c]| {
        let (a, b, c) = (positions[a as usize], positions[b as usize], positions[c as usize]);
        (b - a).cross(c - a).length() <= f32::EPSILON * (a.distance(b) + a.distance(c))
    });
    if lines.is_empty() && uses.iter().all(|&uses| uses <= MAX_USES) {
        return [Vec::new(), triangles.to_vec()];
    }
    let mut uses_with_area = uses.clone();
    for &vertex in lines.as_flattened().iter() {
        uses_with_area[point(vertex)] -= 1;
    }
    let is_untouched = |triangle: [u32; 3]| {
        let corners @ [a, b, c] = triangle.map(point);
        let at_hub = corners.iter().any(|&it| uses[it] > MAX_USES);
        let among_lines = corners.iter().all(|&it| uses_with_area[it] == 0);
        (a != b && b != c && a != c).then_some(at_hub || among_lines)
    };
    [true, false].map(|wanted| those(&|triangle| is_untouched(triangle) == Some(wanted)))
}

impl<'a> Problem<'a> {
    /// `fixed` are points that must stay.
    pub fn new(surface: &'a Surface, fixed: &[Vec3], lock_border: bool) -> Self {
        let count = surface.positions.len();
        let bounds = Aabb::of(&surface.positions);
        let size = (bounds.max.as_dvec3() - bounds.min.as_dvec3()).max_element().max(f64::MIN_POSITIVE);
        let positions = surface.positions.map(|it| ((it.as_dvec3() - bounds.min.as_dvec3()) / size).as_vec3()).to_vec();
        let points = first_equal_positions(&positions);
        let [untouched, free] = untouched_and_free(surface.triangles(), &positions, &points);

        // Only a crease in the normals may be collapsed across, or a faceted mesh could lose nothing.
        let mut seamed = Surface { normals: Stream::default(), tangents: Stream::default(), ..surface.clone() };
        for morph in &mut seamed.morphs {
            morph.normals = Stream::default();
            morph.tangents = Stream::default();
        }
        let wedges = first_equal_rows(count, &[seamed.position_rows(), seamed.vertex_rows()].concat());
        let mut flags = vec![SimplifyVertex::None; count];
        for vertex in (0..count).filter(|&vertex| wedges[vertex] != points[vertex]) {
            flags[points[vertex] as usize] |= SimplifyVertex::Protect;
        }
        let mut lock = |vertex: usize| flags[points[vertex] as usize] |= SimplifyVertex::Lock;
        for &vertex in untouched.as_flattened().iter() {
            lock(vertex as usize);
        }
        if !fixed.is_empty() {
            let firsts = first_equal_positions(&[fixed, &surface.positions].concat());
            for vertex in 0..count {
                if (firsts[fixed.len() + vertex] as usize) < fixed.len() {
                    lock(vertex);
                }
            }
        }

        let (attributes, attribute_weights) = attributes(surface, size);
        let options = SimplifyOptions::Permissive | SimplifyOptions::ErrorAbsolute;
        let options = if lock_border { options | SimplifyOptions::LockBorder } else { options };
        let flags = look_up(&flags, &points);
        Self { surface, positions, size, points, attributes, attribute_weights, flags, free, untouched, options }
    }

    /// The triangles that are left on reaching `target` of them, or an estimated error of `allowed`. The simplifier is
    /// never allowed to remove them all.
    pub fn solve(&self, target: usize, allowed: f64) -> Vec<[u32; 3]> {
        let target = target.saturating_sub(self.untouched.len());
        let allowed = (allowed / self.size).min(MAX_VALUE.into()) as f32;
        let mut pieces = chunks::split(&self.positions, &self.free);
        if pieces.len() > 1 {
            // Pieces go most of the way in parallel, with their borders held. The rest is done as a whole, which
            // takes those borders too, and spends the last triangles where they matter.
            let ratio = target as f64 / self.free.len() as f64;
            // They stop at the ratio to the power of 3/4, and at least a fifth above it.
            let first_ratio = (ratio * 1.2).max(ratio.sqrt() * ratio.sqrt().sqrt());
            let reduce = |piece: &Vec<[u32; 3]>| {
                self.collapse(piece, (piece.len() as f64 * first_ratio) as usize, allowed / 2.0, true)
            };
            pieces = pieces.iter().par_map(reduce).collect();
        }
        let start = pieces.concat();
        // A small part would otherwise vanish altogether.
        let mut targets =
            std::iter::successors(Some(target.max(1)), |&target| (target < start.len()).then_some(2 * target));
        let kept = targets
            .find_map(|target| Some(self.collapse(&start, target, allowed, false)).filter(|kept| !kept.is_empty()));
        [kept.unwrap_or(start), self.untouched.clone()].concat()
    }

    fn collapse(&self, triangles: &[[u32; 3]], target: usize, allowed: f32, hold_border: bool) -> Vec<[u32; 3]> {
        if target >= triangles.len() {
            return triangles.to_vec();
        }
        let mut corners = triangles.as_flattened().to_vec();
        let originals = chunks::localize(&mut corners, self.positions.len(), u32::MAX);
        let width = self.attribute_weights.len();
        let attributes: Vec<f32> =
            originals.iter().flat_map(|&it| &self.attributes[it as usize * width..][..width]).copied().collect();
        let kept = meshopt::simplify_with_attributes_and_locks(
            &corners,
            &chunks::adapter(&look_up(&self.positions, &originals)),
            &attributes,
            &self.attribute_weights,
            width * size_of::<f32>(),
            &look_up(&self.flags, &originals),
            3 * target,
            allowed,
            if hold_border { self.options | SimplifyOptions::LockBorder } else { self.options },
            None,
        );
        look_up(&originals, &kept).as_chunks().0.to_vec()
    }

    /// The distance from `triangles` to the farthest of the surface's positions.
    pub fn distance_to(&self, triangles: &[[u32; 3]]) -> f64 {
        distance::farthest(&self.positions, &self.points, self.surface.triangles(), triangles) * self.size
    }

    /// For each of `triangles`, the smoothing group that most of its corners had.
    pub fn groups_of(&self, triangles: &[[u32; 3]]) -> Stream<u32> {
        if self.surface.smoothing_groups.is_empty() {
            return Stream::default();
        }
        let mut of_vertex = vec![0; self.positions.len()];
        for (triangle, &group) in self.surface.triangles().iter().zip(self.surface.smoothing_groups.iter()) {
            for &vertex in triangle.iter() {
                of_vertex[vertex as usize] = group;
            }
        }
        let majority = |[a, b, c]: [u32; 3]| if b == c { b } else { a };
        triangles.iter().map(|triangle| majority(triangle.map(|vertex| of_vertex[vertex as usize]))).collect()
    }
}

/// The attributes of each vertex, one after another, and the weight of each.
fn attributes(surface: &Surface, size: f64) -> (Vec<f32>, Vec<f32>) {
    type Column<'a> = (usize, f32, Box<dyn Fn(usize) -> Vec4 + Sync + 'a>);
    let mut columns: Vec<Column> = Vec::new();
    if !surface.normals.is_empty() {
        columns.push((3, NORMAL_WEIGHT, Box::new(|vertex| surface.normals[vertex].normalize_or_zero().extend(0.0))));
    }
    for uvs in surface.uv_sets.iter().filter(|uvs| !uvs.is_empty()).take(2) {
        // Tiled or quantised UVs would otherwise outweigh the shape.
        let span = uvs.iter().fold(1.0, |span, uv| (uv - uvs[0]).abs().max_element().max(span));
        columns.push((2, UV_WEIGHT, Box::new(move |vertex| (uvs[vertex] / span).extend(0.0).extend(0.0))));
    }
    if let Some(colors) = surface.color_sets.first().filter(|colors| !colors.is_empty()) {
        columns.push((4, COLOR_WEIGHT, Box::new(|vertex| colors[vertex])));
    }
    if let Some(weights) = &surface.weights {
        let blend =
            |vertex| weights.of(vertex).map(|(bone, weight)| signature(bone.into()) * weight).sum::<Vec3>().extend(0.0);
        columns.push((3, SKIN_WEIGHT, Box::new(blend)));
    }
    if surface.morphs.iter().any(|morph| !morph.positions.is_empty()) {
        let blend = move |vertex: usize| {
            let offsets =
                surface.morphs.iter().enumerate().filter_map(|(target, it)| Some((target, *it.positions.get(vertex)?)));
            // Each target is turned its own way, so that opposite ones do not cancel.
            let turned = offsets.map(|(target, offset)| offset.reflect(signature(target)));
            (turned.sum::<Vec3>() / size as f32).extend(0.0)
        };
        columns.push((3, MORPH_WEIGHT, Box::new(blend)));
    }

    let weights: Vec<f32> = columns.iter().flat_map(|&(width, weight, _)| std::iter::repeat_n(weight, width)).collect();
    let mut values = vec![0.0; surface.positions.len() * weights.len()];
    values.par_chunks_mut(weights.len().max(1)).with_min_len(GRAIN).enumerate().for_each(|(vertex, row)| {
        let mut slots = row.iter_mut();
        for (width, _, value) in &columns {
            for (&number, slot) in value(vertex).to_array()[..*width].iter().zip(&mut slots) {
                *slot = if number.is_finite() { number.clamp(-MAX_VALUE, MAX_VALUE) } else { 0.0 };
            }
        }
    });
    (values, weights)
}
