//! Finds the triangles of a surface that cover the same texels.

use std::cell::Cell;

use glam::{DVec2, Vec2};
use mesh_core::{Aabb, Surface};
use mesh_geom::bvh::Bvh;
use mesh_geom::parallel::{Jobs, indices_where};
use rayon::prelude::*;

use super::collector::{Collector, Details};
use super::{Context, Element, Remedy, Rule};
use crate::geometry::mesh_groups::Place;
use crate::texture::gen_uv::overlap::{self, Point};

/// Triangles that overlap by less than this, in UV units, only touch. UVs are often stored in 16
/// bits.
const MIN_OVERLAP_DEPTH: f64 = 2e-5;

/// UVs that lie further than this outside the unit square repeat their texture.
const TILING_MARGIN: f32 = 0.01;

/// The boxes of long thin triangles all overlap, so the search is limited to this many steps for
/// each triangle.
const STEPS_PER_TRIANGLE: usize = 256;
const TRIANGLES_PER_TASK: usize = 4096;

pub fn check(context: &Context, number: usize, found: &mut Collector) {
    let surface = context.world.surface(number);
    let named = context.options.uv_set;
    let set = named.unwrap_or(usize::from(surface.uv_set(1).is_some()));
    if !found.wants(Rule::UvOverlap) {
        return;
    }
    // Set 0 may have a texture even if no material says so, so by default a new atlas goes into set
    // 1.
    let target = if named.is_none() { 1 } else { set };
    let mut textures = surface.material.iter().flat_map(|&material| &context.scene.materials[material].textures);
    let remedy = textures.all(|texture| texture.uv_set != target).then_some(Remedy::GenUv(target));
    let layout = surface.uv_set(set).map(|uvs| Layout::new(surface, uvs));
    let tiles = layout.as_ref().is_some_and(Layout::tiles);
    if context.options.expects_lightmap_uvs && !surface.triangles().is_empty() && (tiles || layout.is_none()) {
        let cause = if tiles { "spans more than one tile" } else { "is missing" };
        let message = format!("it has no UVs for a lightmap: set {set} {cause}");
        return found.add(Rule::UvOverlap, Some(number), || Details { message, remedy, ..Details::default() });
    }
    let Some(layout) = layout.filter(|_| named.is_some() || !tiles) else { return };
    let (pairs, is_complete) = layout.overlaps();
    for &[triangle, other] in &pairs {
        found.add(Rule::UvOverlap, Some(number), || Details {
            element: Some(Element::Triangle(triangle)),
            points: context.world.corners(Place { surface: number, triangle }),
            message: format!("it overlaps triangle {other} in UV set {set}"),
            remedy,
        });
    }
    if pairs.is_empty() && !is_complete && layout.covers_twice() {
        let message = format!("some of its triangles overlap in UV set {set}");
        found.add(Rule::UvOverlap, Some(number), || Details { message, remedy, ..Details::default() });
    }
}

struct Layout<'a> {
    surface: &'a Surface,
    uvs: &'a [Vec2],
    /// The triangles that have an area in UV space.
    triangles: Vec<u32>,
}

/// The lines along a counter-clockwise triangle, as unit normals that point inward and distances from the origin.
struct Sides([(DVec2, f64); 3]);

impl Sides {
    fn of(corners: [DVec2; 3]) -> Self {
        Self([0, 1, 2].map(|side| {
            let inward = (corners[(side + 1) % 3] - corners[side]).perp().normalize();
            (inward, inward.dot(corners[side]))
        }))
    }

    /// False if `points` all lie outside one side, or less than [`MIN_OVERLAP_DEPTH`] inside it.
    fn may_overlap(&self, points: &[DVec2]) -> bool {
        self.0.iter().all(|(inward, offset)| points.iter().any(|&point| inward.dot(point) - offset > MIN_OVERLAP_DEPTH))
    }
}

impl<'a> Layout<'a> {
    fn new(surface: &'a Surface, uvs: &'a [Vec2]) -> Self {
        let mut layout = Self { surface, uvs, triangles: Vec::new() };
        layout.triangles = indices_where(surface.triangles().len(), |triangle| {
            let [a, b, c] = layout.corners(triangle);
            (b - a).perp_dot(c - a).is_normal()
        });
        layout
    }

    /// A triangle's UVs, in counter-clockwise order.
    fn corners(&self, triangle: u32) -> [DVec2; 3] {
        let vertices = self.surface.corner_vertices().as_chunks::<3>().0[triangle as usize];
        let [a, b, c] = vertices.map(|vertex| self.uvs[vertex as usize].as_dvec2());
        if (b - a).perp_dot(c - a) < 0.0 { [a, c, b] } else { [a, b, c] }
    }

    fn bounds(&self, triangle: u32) -> Aabb {
        Aabb::around(self.corners(triangle).map(|corner| corner.as_vec2().extend(0.0)))
    }

    fn extent(&self) -> Aabb {
        self.triangles.iter().map(|&triangle| self.bounds(triangle)).fold(Aabb::EMPTY, Aabb::union)
    }

    /// Whether the layout spans more than one tile. One that is only shifted by whole tiles, as by
    /// a flip of V, does not.
    fn tiles(&self) -> bool {
        let Aabb { min, max } = self.extent();
        (max - (min + TILING_MARGIN).floor()).max_element() > 1.0 + TILING_MARGIN
    }

    /// Whether two triangles are the front and back of one face, or duplicates. Such triangles may
    /// share texels.
    fn have_same_positions(&self, a: u32, b: u32) -> bool {
        let [a, b] = [a, b]
            .map(|triangle| self.surface.triangles()[triangle as usize].map(|at| self.surface.positions[at as usize]));
        a.iter().all(|corner| b.contains(corner))
    }

    /// Each triangle that overlaps another, paired with one that it overlaps; and whether the
    /// search was complete.
    fn overlaps(&self) -> (Vec<[u32; 2]>, bool) {
        let tree = Bvh::build(self.triangles.len(), 4, |at| self.bounds(self.triangles[at]));
        let search = |places: &[u32]| {
            let steps = Cell::new(STEPS_PER_TRIANGLE * TRIANGLES_PER_TASK);
            let mut pairs = Vec::new();
            let mut is_complete = true;
            for triangle in places.iter().map(|&at| self.triangles[at as usize]) {
                steps.set(steps.get() + STEPS_PER_TRIANGLE);
                pairs.extend(self.overlapping(triangle, &tree, &steps).map(|other| [triangle, other]));
                is_complete &= steps.get() > 0;
            }
            (pairs, is_complete)
        };
        let (pairs, ends): (Vec<_>, Vec<bool>) = tree.order.chunks(TRIANGLES_PER_TASK).par_map(search).unzip();
        let mut pairs = pairs.concat();
        pairs.par_sort_unstable();
        (pairs, !ends.contains(&false))
    }

    fn overlapping(&self, triangle: u32, tree: &Bvh, steps: &Cell<usize>) -> Option<u32> {
        let corners = self.corners(triangle);
        let own = self.bounds(triangle);
        let found = Cell::new(None);
        let sides = Sides::of(corners);
        let reaches = |bounds: &Aabb| {
            steps.set(steps.get().saturating_sub(usize::from(found.get().is_none())));
            let (low, high) = (bounds.min.truncate(), bounds.max.truncate());
            let meets = low.cmplt(own.max.truncate()).all() && high.cmpgt(own.min.truncate()).all();
            let rectangle = || [low, high, low.with_x(high.x), low.with_y(high.y)].map(|corner| corner.as_dvec2());
            meets && found.get().is_none() && steps.get() > 0 && sides.may_overlap(&rectangle())
        };
        tree.visit(reaches, |at| {
            steps.set(steps.get().saturating_sub(1));
            let other = self.triangles[at];
            let overlaps = |others: [DVec2; 3]| sides.may_overlap(&others) && Sides::of(others).may_overlap(&corners);
            if found.get().is_none() && !self.have_same_positions(triangle, other) && overlaps(self.corners(other)) {
                found.set(Some(other));
            }
        });
        found.get()
    }

    /// An exact test for whether any triangles overlap. It cannot say which.
    fn covers_twice(&self) -> bool {
        let Aabb { min, max } = self.extent();
        let (low, high) = (min.truncate().as_dvec2(), max.truncate().as_dvec2());
        let scale = overlap::MAX_STEPS / (high - low).max_element();
        let snapped =
            self.triangles.iter().map(|&triangle| self.corners(triangle).map(|uv| overlap::snap((uv - low) * scale)));
        let sides =
            snapped.filter(|&[a, b, c]| overlap::turn(a, b, c) > 0).flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]);
        let mut sides: Vec<[Point; 2]> = sides.collect();
        let edge = |&[from, to]: &[Point; 2]| [from.min(to), from.max(to)];
        sides.par_sort_unstable_by_key(edge);
        let meetings = sides.chunk_by(|a, b| edge(a) == edge(b));
        overlap::covers_twice(meetings.filter(|sides| !matches!(sides, [a, b] if a != b)).flatten().copied())
    }
}
