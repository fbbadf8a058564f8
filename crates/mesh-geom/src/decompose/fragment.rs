//! The solid cut into small *fragments*: voxels at first, which cutting planes divide further. A part is any set of
//! fragments, so the parts cover the solid whatever the search does.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::cell::{Cell, SAME_POINT_SQUARED, side_of_flush};
use super::model::Model;
use super::plane::{ON_PLANE, Plane};
use super::solid::SIZE;
use crate::Aabb;
use crate::bvh::Bvh;
use crate::distance_field::SolidQueries;
use crate::parallel::Jobs;

/// The number of voxels along the bounding-box diagonal, at full detail.
const VOXELS_ALONG_DIAGONAL: f32 = 28.0;

/// How far the grid reaches below and above the solid, in voxels. The values are arbitrary but not round, which keeps
/// the walls of the voxels off the faces of a regular model.
const LOW_MARGIN: f64 = 0.0137;
const HIGH_MARGIN: f64 = 0.0291;

/// Two voxels touch if their boxes, whose corners are rounded, are no further apart than this.
const TOUCHING_GAP: f32 = 2.0;

/// The sign of the distance field can be trusted from this many of its steps away from the surface.
const TRUSTED_STEPS: f32 = 0.6;

/// An extreme point of a fragment, with integer coordinates.
#[derive(Clone, Copy)]
pub struct Extreme {
    pub point: Vec3,
    /// Which of the six axis directions the surface faces there, or [`Extreme::INSIDE`].
    pub facing: u8,
}

impl Extreme {
    /// The facing of a point that is not on the surface.
    pub const INSIDE: u8 = 6;
}

/// The solid within one convex cell.
pub struct Fragment {
    pub cell: Cell,
    /// The corners of the cell that are inside the solid.
    inner_corners: Vec<DVec3>,
    /// The farthest points in 26 directions, which stand in for the fragment during the search. Never empty.
    pub extremes: Vec<Extreme>,
    pub bounds: Aabb,
    /// The indices of the guides of its triangles.
    pub guides: Vec<u32>,
    /// The index of the voxel that it is, or was cut from.
    pub voxel: u32,
    /// The fragment that it is one half of.
    parent: Option<Arc<Fragment>>,
}

impl Fragment {
    /// Returns `None` if nothing solid is in `cell`. `known` caches which corners are inside the solid.
    fn new(
        cell: Cell,
        known: &mut Vec<(DVec3, bool)>,
        voxel: u32,
        parent: Option<Arc<Fragment>>,
        model: &Model,
    ) -> Option<Self> {
        /// The axes of a 26-DOP: three through faces, six through edges and four through corners of a cube.
        const AXES: usize = 13;
        let mut inner_corners = cell.vertices();
        inner_corners.retain(|&vertex| {
            if let Some(&(_, is_inside)) =
                known.iter().find(|(other, _)| other.distance_squared(vertex) < SAME_POINT_SQUARED)
            {
                return is_inside;
            }
            let is_inside = is_inner_corner(vertex, model);
            known.push((vertex, is_inside));
            is_inside
        });
        let unset = (f32::MIN, Extreme { point: Vec3::ZERO, facing: 0 });
        let mut outermost = [[unset; 2]; AXES];
        let mut guides = Vec::new();
        let mut offer = |point: DVec3, facing: u8| {
            let point @ Vec3 { x, y, z } = point.as_vec3();
            let heights =
                [x, y, z, x + y, x - y, x + z, x - z, y + z, y - z, x + y + z, x + y - z, x - y + z, x - y - z];
            for (ends, height) in outermost.iter_mut().zip(heights) {
                for (end, height) in ends.iter_mut().zip([-height, height]) {
                    if height > end.0 {
                        *end = (height, Extreme { point, facing });
                    }
                }
            }
        };
        for (corners, triangle) in cell.surface() {
            for &corner in corners.iter() {
                offer(corner, model.guides.facing(triangle));
            }
            guides.extend(model.guides.of(triangle));
        }
        for &corner in inner_corners.iter() {
            offer(corner, Extreme::INSIDE);
        }
        guides.sort_unstable();
        guides.dedup();
        let mut extremes: Vec<Extreme> = Vec::with_capacity(12);
        for &(_, Extreme { point, facing }) in outermost.as_flattened().iter().filter(|(height, _)| *height > f32::MIN)
        {
            let point = rounded(point);
            if extremes.iter().all(|extreme| extreme.point != point) {
                extremes.push(Extreme { point, facing });
            }
        }
        let bounds = Aabb::around(extremes.iter().map(|extreme| extreme.point));
        (!extremes.is_empty()).then_some(Self { cell, inner_corners, extremes, bounds, guides, voxel, parent })
    }

    /// Whether it has anything behind `plane`, and anything in front.
    fn sides(&self, plane: Plane, model: &Model) -> [bool; 2] {
        let (low, high) = (self.bounds.min.as_dvec3(), self.bounds.max.as_dvec3());
        // One unit is added because the corners of the box are rounded.
        let height = plane.height(low.midpoint(high));
        let reach = ((high - low) / 2.0 + 1.0).dot(plane.normal.abs());
        if height.abs() > reach {
            return [height < 0.0, height > 0.0];
        }
        let sides_of = |points: &[DVec3]| {
            [-1.0, 1.0].map(|sign| points.iter().any(|&point| sign * plane.height(point) > ON_PLANE))
        };
        let mut sides = sides_of(&self.inner_corners);
        for (corners, triangle) in self.cell.surface() {
            match sides_of(corners) {
                _ if sides == [true; 2] => break,
                [false, false] => sides[side_of_flush(corners, triangle, plane, &model.solid)] = true,
                [behind, in_front] => sides = [sides[0] | behind, sides[1] | in_front],
            }
        }
        sides
    }

    /// Every point that its hull must hold.
    pub fn points(&self) -> impl Iterator<Item = DVec3> {
        self.cell.surface().flat_map(|(corners, _)| corners).chain(&self.inner_corners).copied()
    }
}

/// Whether the corner of a cell is inside the solid. One on the surface is not, since the solid may be on its other
/// side only.
fn is_inner_corner(corner: DVec3, model: &Model) -> bool {
    let steps = model.bare_field.at(corner.as_vec3()) / model.field.step;
    if steps > TRUSTED_STEPS || (steps < -TRUSTED_STEPS && model.solid.is_closed) {
        return steps < 0.0;
    }
    model.solid.surely_contains(corner) && model.solid.distance(corner.as_vec3(), 0.5) > 0.5
}

/// Rounds to the nearest integers without a call into the C library.
#[inline]
pub fn rounded(point: Vec3) -> Vec3 {
    /// 1.5 times 2^23. An `f32` of this size has no bits left for a fraction.
    const SHIFT: f32 = 12_582_912.0;
    point + SHIFT - SHIFT
}

/// Cuts `fragments` by `plane`, into those behind it and those in front.
pub fn split(fragments: &[Arc<Fragment>], plane: Plane, model: &Model) -> [Vec<Arc<Fragment>>; 2] {
    let mut halves = [Vec::new(), Vec::new()];
    for fragment in fragments {
        match fragment.sides(plane, model) {
            [true, true] => {
                let cells = fragment.cell.split(plane, &model.solid);
                let mut known =
                    fragment.cell.vertices().into_iter().map(|it| (it, fragment.inner_corners.contains(&it))).collect();
                match cells.map(|cell| Fragment::new(cell, &mut known, fragment.voxel, Some(fragment.clone()), model)) {
                    [Some(behind), Some(in_front)] => {
                        halves[0].push(Arc::new(behind));
                        halves[1].push(Arc::new(in_front));
                    }
                    [_, in_front] => halves[usize::from(in_front.is_some())].push(fragment.clone()),
                }
            }
            [_, in_front] => halves[usize::from(in_front)].push(fragment.clone()),
        }
    }
    halves
}

/// The union of two sets, in the order of their voxels. Two halves of one fragment become that fragment again, so cuts
/// leave no slivers behind.
pub fn unite(first: &[Arc<Fragment>], second: &[Arc<Fragment>]) -> Vec<Arc<Fragment>> {
    let mut all: Vec<&Arc<Fragment>> = first.iter().chain(second).collect();
    all.sort_by_key(|fragment| fragment.voxel);
    let mut united: Vec<Arc<Fragment>> = Vec::with_capacity(all.len());
    for mut fragment in all {
        while let Some(parent) = &fragment.parent {
            let is_sibling = |other: &Arc<Fragment>| other.parent.as_ref().is_some_and(|it| Arc::ptr_eq(it, parent));
            let Some(back) = united.iter().rev().take_while(|other| other.voxel == fragment.voxel).position(is_sibling)
            else {
                break;
            };
            united.remove(united.len() - 1 - back);
            fragment = parent;
        }
        united.push(fragment.clone());
    }
    united
}

/// Cuts the solid into voxels. Also returns, for each voxel, the indices of those that it touches.
pub fn voxelize(model: &Model) -> (Vec<Arc<Fragment>>, Vec<Vec<u32>>) {
    let width = f64::from(SIZE / (VOXELS_ALONG_DIAGONAL * model.detail));
    let (low, high) = (DVec3::splat(-LOW_MARGIN * width), model.solid.extent.as_dvec3() + HIGH_MARGIN * width);
    let counts = ((high - low) / width).ceil();
    let cells = subdivide(Cell::around(&model.solid, low, high), low, counts, (high - low) / counts, model);
    let fragments: Vec<Fragment> =
        cells.into_iter().par_map(|cell| Fragment::new(cell, &mut Vec::new(), 0, None, model)).flatten().collect();
    let fragments: Vec<Arc<Fragment>> =
        fragments.into_iter().zip(0..).map(|(fragment, voxel)| Arc::new(Fragment { voxel, ..fragment })).collect();

    let tree = Bvh::build(fragments.len(), 2, |voxel| fragments[voxel].bounds);
    let touching = |fragment: &Arc<Fragment>| {
        let touches = |other: &Aabb| gap(&fragment.bounds, other) <= TOUCHING_GAP;
        let mut found = Vec::new();
        tree.visit(touches, |other| {
            if touches(&fragments[other].bounds) {
                found.push(other as u32);
            }
        });
        found
    };
    let neighbours = fragments.iter().par_map(touching).collect();
    (fragments, neighbours)
}

/// The widest gap between two boxes along an axis.
pub fn gap(a: &Aabb, b: &Aabb) -> f32 {
    (a.min - b.max).max(b.min - a.max).max_element()
}

/// Cuts `cell`, which starts at `low`, into `counts` voxels of `size`. A cell that is all inside the solid stays whole,
/// and one that is all outside is dropped.
fn subdivide(cell: Cell, low: DVec3, counts: DVec3, size: DVec3, model: &Model) -> Vec<Cell> {
    if cell.surface().next().is_none() {
        let is_inside = model.solid.contains(low + counts * size / 2.0);
        let agrees = |vertex: &DVec3| (model.bare_field.at(vertex.as_vec3()) < 0.0) == is_inside;
        if model.solid.is_closed || cell.vertices().iter().all(agrees) {
            return if is_inside { vec![cell] } else { Vec::new() };
        }
    }
    let axis = counts.max_position();
    if counts[axis] < 2.0 {
        return vec![cell];
    }
    let unit = DVec3::AXES[axis];
    let before = (counts[axis] / 2.0).floor();
    let middle = low + unit * size * before;
    // The braces move the cell, which frees it before the recursion.
    let [behind, in_front] = { cell }.split(Plane::through(middle, unit), &model.solid);
    let (mut cells, more) = rayon::join(
        || subdivide(behind, low, counts - unit * (counts[axis] - before), size, model),
        || subdivide(in_front, middle, counts - unit * before, size, model),
    );
    cells.extend(more);
    cells
}

/// Groups `fragments`, which are in the order of their voxels, into connected components.
pub fn components(fragments: Vec<Arc<Fragment>>, model: &Model) -> Vec<Vec<Arc<Fragment>>> {
    let mut left = vec![false; model.touching.len()];
    for fragment in fragments.iter() {
        left[fragment.voxel as usize] = true;
    }
    let mut numbers = vec![0u32; left.len()];
    let mut groups = Vec::new();
    for fragment in fragments {
        let mut pending = Vec::new();
        if std::mem::take(&mut left[fragment.voxel as usize]) {
            pending.push(fragment.voxel);
            groups.push(Vec::new());
        }
        while let Some(voxel) = pending.pop() {
            numbers[voxel as usize] = groups.len() as u32 - 1;
            pending.extend(model.touching[voxel as usize].iter().filter(|&&it| std::mem::take(&mut left[it as usize])));
        }
        groups[numbers[fragment.voxel as usize] as usize].push(fragment);
    }
    groups
}
