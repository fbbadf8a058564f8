//! The solid diced into small cells. A part is any set of these, so the parts cover the solid whatever the search does.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use mesh_core::Aabb;
use mesh_geom::bvh::Bvh;
use mesh_geom::parallel::Jobs;

use super::cell::{Cell, side_of_flush};
use super::model::Model;
use super::plane::{ON_PLANE, Plane};
use super::solid::SIZE;

/// Along the diagonal, at full detail.
const DICE: f32 = 36.0;

/// An outermost point of an atom, with whole coordinates.
#[derive(Clone, Copy)]
pub struct Mark {
    pub point: Vec3,
    /// Which of six ways the surface faces there, or [`Mark::INSIDE`].
    pub facing: u8,
}

impl Mark {
    pub const INSIDE: u8 = 6;
}

pub struct Atom {
    pub cell: Cell,
    /// The corners of the cell that are inside the solid.
    anchors: Vec<DVec3>,
    /// Never empty.
    pub marks: Vec<Mark>,
    pub bounds: Aabb,
    /// The guides of its triangles.
    pub guides: Vec<u32>,
    /// The number of the die that it is, or was cut from.
    pub die: u32,
    parent: Option<Arc<Atom>>,
}

impl Atom {
    /// `None` if nothing solid is in `cell`. `known` has what was found about corners before, and gains the new ones.
    fn new(
        cell: Cell,
        known: &mut Vec<(DVec3, bool)>,
        die: u32,
        parent: Option<Arc<Atom>>,
        model: &Model,
    ) -> Option<Self> {
        const AXES: usize = 13;
        let mut anchors = cell.vertices();
        anchors.retain(|&vertex| {
            let earlier = known.iter().find(|(other, _)| other.distance_squared(vertex) < 1e-6).map(|it| it.1);
            earlier.unwrap_or_else(|| {
                known.push((vertex, is_anchor(vertex, model)));
                known[known.len() - 1].1
            })
        });
        let unmarked = (f32::MIN, Mark { point: Vec3::ZERO, facing: 0 });
        let (mut outermost, mut guides) = ([[unmarked; 2]; AXES], Vec::new());
        let mut offer = |point: DVec3, facing: u8| {
            let point @ Vec3 { x, y, z } = point.as_vec3();
            let heights =
                [x, y, z, x + y, x - y, x + z, x - z, y + z, y - z, x + y + z, x + y - z, x - y + z, x - y - z];
            for (ends, height) in outermost.iter_mut().zip(heights) {
                for (end, height) in ends.iter_mut().zip([-height, height]) {
                    if height > end.0 {
                        *end = (height, Mark { point, facing });
                    }
                }
            }
        };
        for (corners, triangle) in cell.surface() {
            corners.iter().for_each(|&corner| offer(corner, model.guides.facing(triangle)));
            guides.extend(model.guides.of(triangle));
        }
        anchors.iter().for_each(|&anchor| offer(anchor, Mark::INSIDE));
        guides.sort_unstable();
        guides.dedup();
        let mut marks: Vec<Mark> = Vec::with_capacity(12);
        for &(_, Mark { point, facing }) in outermost.as_flattened().iter().filter(|(height, _)| *height > f32::MIN) {
            let point = whole(point);
            if marks.iter().all(|mark| mark.point != point) {
                marks.push(Mark { point, facing });
            }
        }
        let bounds = Aabb::around(marks.iter().map(|mark| mark.point));
        (!marks.is_empty()).then_some(Self { cell, anchors, marks, bounds, guides, die, parent })
    }

    /// Whether it has anything behind `plane`, and anything in front.
    fn sides(&self, plane: Plane, model: &Model) -> [bool; 2] {
        let (low, high) = (self.bounds.min.as_dvec3(), self.bounds.max.as_dvec3());
        let (height, reach) = (plane.height(low.midpoint(high)), ((high - low) / 2.0 + 1.0).dot(plane.normal.abs()));
        if height.abs() > reach {
            return [height < 0.0, height > 0.0];
        }
        let sides_of = |points: &[DVec3]| {
            [-1.0, 1.0].map(|sign| points.iter().any(|&point| sign * plane.height(point) > ON_PLANE))
        };
        let mut sides = sides_of(&self.anchors);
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
        self.cell.surface().flat_map(|(corners, _)| corners).chain(&self.anchors).copied()
    }
}

/// A corner on the surface is none, since the solid may be on its other side only.
fn is_anchor(corner: DVec3, model: &Model) -> bool {
    let steps = model.field.at(corner.as_vec3()) / model.field.step;
    if steps > 0.6 || (steps < -0.6 && model.solid.is_closed) {
        return steps < 0.0;
    }
    model.solid.surely_holds(corner) && model.solid.distance(corner.as_vec3(), 0.5) > 0.5
}

/// Rounds without a call into the C library.
#[inline]
pub fn whole(point: Vec3) -> Vec3 {
    const SHIFT: f32 = 12_582_912.0;
    point + SHIFT - SHIFT
}

/// What of `atoms` is behind `plane`, and what is in front.
pub fn split(atoms: &[Arc<Atom>], plane: Plane, model: &Model) -> [Vec<Arc<Atom>>; 2] {
    let mut halves = [Vec::new(), Vec::new()];
    for atom in atoms {
        match atom.sides(plane, model) {
            [true, true] => {
                let cells = atom.cell.split(plane, &model.solid);
                let mut known = atom.cell.vertices().into_iter().map(|it| (it, atom.anchors.contains(&it))).collect();
                match cells.map(|cell| Atom::new(cell, &mut known, atom.die, Some(atom.clone()), model)) {
                    [Some(behind), Some(in_front)] => {
                        halves[0].push(Arc::new(behind));
                        halves[1].push(Arc::new(in_front));
                    }
                    [_, in_front] => halves[usize::from(in_front.is_some())].push(atom.clone()),
                }
            }
            [_, in_front] => halves[usize::from(in_front)].push(atom.clone()),
        }
    }
    halves
}

/// Both sets in the order of their dice. Halves of one atom become that again, so cuts leave no slivers behind.
pub fn unite(first: &[Arc<Atom>], second: &[Arc<Atom>]) -> Vec<Arc<Atom>> {
    let mut all: Vec<&Arc<Atom>> = first.iter().chain(second).collect();
    all.sort_by_key(|atom| atom.die);
    let mut united: Vec<Arc<Atom>> = Vec::with_capacity(all.len());
    for mut atom in all {
        while let Some(parent) = &atom.parent {
            let is_sibling = |other: &Arc<Atom>| other.parent.as_ref().is_some_and(|it| Arc::ptr_eq(it, parent));
            let Some(back) = united.iter().rev().take_while(|other| other.die == atom.die).position(is_sibling) else {
                break;
            };
            united.remove(united.len() - 1 - back);
            atom = parent;
        }
        united.push(atom.clone());
    }
    united
}

/// The solid in dice, and for each the dice that it touches.
pub fn dice(model: &Model) -> (Vec<Arc<Atom>>, Vec<Vec<u32>>) {
    let width = f64::from(SIZE / (DICE * model.detail));
    // An odd margin keeps the walls off the faces of a regular model.
    let (low, high) = (DVec3::splat(-0.0137 * width), model.solid.extent.as_dvec3() + 0.0291 * width);
    let counts = ((high - low) / width).ceil();
    let cells = subdivide(Cell::around(&model.solid, low, high), low, counts, (high - low) / counts, model);
    let atoms: Vec<Atom> =
        cells.into_iter().par_map(|cell| Atom::new(cell, &mut Vec::new(), 0, None, model)).flatten().collect();
    let atoms: Vec<Arc<Atom>> = atoms.into_iter().zip(0..).map(|(atom, die)| Arc::new(Atom { die, ..atom })).collect();

    let tree = Bvh::build(atoms.len(), 2, |die| atoms[die].bounds);
    let touching = |atom: &Arc<Atom>| {
        let touches = |other: &Aabb| gap(&atom.bounds, other) <= 2.0;
        let mut found = Vec::new();
        tree.visit(touches, |other| found.extend(touches(&atoms[other].bounds).then_some(other as u32)));
        found
    };
    let neighbours = atoms.iter().par_map(touching).collect();
    (atoms, neighbours)
}

/// The widest gap between two boxes along an axis.
pub fn gap(a: &Aabb, b: &Aabb) -> f32 {
    (a.min - b.max).max(b.min - a.max).max_element()
}

/// `cell` is `counts` dice of `size` from `low`. One that is all inside stays whole.
fn subdivide(cell: Cell, low: DVec3, counts: DVec3, size: DVec3, model: &Model) -> Vec<Cell> {
    if cell.surface().next().is_none() {
        let is_inside = model.solid.holds(low + counts * size / 2.0);
        let agrees = |vertex: &DVec3| (model.field.at(vertex.as_vec3()) < 0.0) == is_inside;
        if model.solid.is_closed || cell.vertices().iter().all(agrees) {
            return is_inside.then_some(cell).into_iter().collect();
        }
    }
    let axis = counts.max_position();
    if counts[axis] < 2.0 {
        return vec![cell];
    }
    let (unit, before) = (DVec3::AXES[axis], (counts[axis] / 2.0).floor());
    let middle = low + unit * size * before;
    let [behind, in_front] = { cell }.split(Plane::through(middle, unit), &model.solid);
    let (mut cells, more) = rayon::join(
        || subdivide(behind, low, counts - unit * (counts[axis] - before), size, model),
        || subdivide(in_front, middle, counts - unit * before, size, model),
    );
    cells.extend(more);
    cells
}

/// `atoms`, which are in the order of their dice, as the groups that hang together.
pub fn components(atoms: Vec<Arc<Atom>>, model: &Model) -> Vec<Vec<Arc<Atom>>> {
    let mut left = vec![false; model.touching.len()];
    atoms.iter().for_each(|atom| left[atom.die as usize] = true);
    let (mut numbers, mut groups) = (vec![0u32; left.len()], Vec::new());
    for atom in atoms {
        let mut pending = Vec::new();
        if std::mem::take(&mut left[atom.die as usize]) {
            pending.push(atom.die);
            groups.push(Vec::new());
        }
        while let Some(die) = pending.pop() {
            numbers[die as usize] = groups.len() as u32 - 1;
            pending.extend(model.touching[die as usize].iter().filter(|&&it| std::mem::take(&mut left[it as usize])));
        }
        groups[numbers[atom.die as usize] as usize].push(atom);
    }
    groups
}
