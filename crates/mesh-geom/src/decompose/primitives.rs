//! Covers the solid with boxes, cylinders, capsules and spheres, and with a hull where it would take many of those.
//!
//! Two designs lost, by the speed of MuJoCo over that with hulls: a primitive around each hull that leaves room for
//! one, and the same around finer hulls (1.07 times for the better of both).

use foldhash::HashSet;
use glam::Vec3;
use mesh_shapes::Geometry;

use super::Options;
use super::envelope::MAX_OVALITY;
use super::final_shape::FinalShape;
use super::fragment::{gap, rounded};
use super::model::Model;
use crate::parallel::Jobs;
use crate::{Aabb, PlacedGeometry, primitives};

/// What a hull costs an engine, where a box costs 1. The later values are for a cover that has too many shapes.
const HULL_COSTS: [f32; 5] = [4.5, 3.5, 2.5, 1.5, 1.0];

/// A cylinder has no quick test against other shapes, so it costs this share of what a hull costs more than a box.
const CYLINDER_SHARE: f32 = 0.3;

/// So it takes the place of a box only where its volume is at most this share of that.
const CYLINDER_VOLUME: f64 = 0.9;

/// A shape, with the two that it was united from.
struct Piece {
    id: usize,
    shape: FinalShape,
    halves: Vec<Piece>,
}

fn cost_of<'a>(shapes: impl IntoIterator<Item = &'a FinalShape>, hull_cost: f32) -> f32 {
    let cost = |shape: &FinalShape| match shape.primitive.as_ref().map(|placed| &placed.geometry) {
        None => hull_cost,
        Some(Geometry::Cylinder { .. }) => 1.0 + CYLINDER_SHARE * (hull_cost - 1.0),
        Some(_) => 1.0,
    };
    shapes.into_iter().map(cost).sum()
}

impl Piece {
    /// Its own shape, or the cheapest shapes of its halves if those cost less.
    fn cheapest(&self, hull_cost: f32) -> Vec<&FinalShape> {
        let apart = Vec::from_iter(self.halves.iter().flat_map(|half| half.cheapest(hull_cost)));
        let is_cheaper = cost_of(apart.iter().copied(), hull_cost) < cost_of([&self.shape], hull_cost);
        if is_cheaper && !apart.is_empty() { apart } else { vec![&self.shape] }
    }
}

/// The cheapest cover within the hull limit that can be made from one of `covers`, by putting primitives in place of
/// shapes and of groups of them. The first cover must be within that limit.
pub fn cheapest(covers: Vec<Vec<FinalShape>>, allowed: f32, model: &Model, options: &Options) -> Vec<FinalShape> {
    let united: Vec<Vec<Piece>> = covers.into_iter().map(|cover| united(cover, allowed, model, options)).collect();
    let selections = united.iter().filter_map(|pieces| {
        let select = |hull_cost: f32| Vec::from_iter(pieces.iter().flat_map(|piece| piece.cheapest(hull_cost)));
        HULL_COSTS.into_iter().map(select).find(|shapes| shapes.len() <= options.max_hulls)
    });
    let score = |shapes: &Vec<&FinalShape>| {
        let error = shapes.iter().map(|shape| shape.error).fold(allowed, f32::max);
        // Floats that are not negative order as their bits do.
        [error, cost_of(shapes.iter().copied(), HULL_COSTS[0])].map(f32::to_bits)
    };
    selections.min_by_key(score).unwrap_or_default().into_iter().cloned().collect()
}

/// `shape`, or in its place the smallest primitive around it that is within `allowed`.
fn as_primitive(shape: FinalShape, allowed: f32, model: &Model) -> FinalShape {
    let volume = |placed: &PlacedGeometry| {
        let share = if matches!(placed.geometry, Geometry::Cylinder { .. }) { CYLINDER_VOLUME } else { 1.0 };
        placed.mass.map_or(f64::MAX, |mass| mass.volume / share)
    };
    let points = shape.points();
    let mut candidates = Vec::from_iter(primitives::oriented_box(points, 1.0));
    // Round shapes take long to fit, so they are tried only where the box is about square.
    if let Some(&Geometry::Box { mut half_extents }) = candidates.first().map(|placed| &placed.geometry) {
        half_extents.sort_by(f32::total_cmp);
        let [is_rod, is_disc] = [0, 1].map(|axis| half_extents[axis + 1] < MAX_OVALITY * half_extents[axis]);
        candidates.extend((is_rod && is_disc).then(|| primitives::sphere(points, 1.0)).flatten());
        candidates.extend(is_rod.then(|| primitives::capsule(points, 1.0)).flatten());
        candidates.extend((is_rod || is_disc).then(|| primitives::cylinder(points, 1.0)).flatten());
    }
    candidates.retain(|placed| shape.primitive.as_ref().is_none_or(|own| volume(placed) < volume(own)));
    candidates.sort_by(|a, b| volume(a).total_cmp(&volume(b)));
    let mut replaced = candidates.into_iter().filter_map(|placed| shape.replaced_by(placed, allowed, model));
    replaced.find(|primitive| primitive.is_within(allowed)).unwrap_or(shape)
}

/// Unites neighbours among `shapes` for as long as one shape can stand for both, the best fits first.
fn united(shapes: Vec<FinalShape>, allowed: f32, model: &Model, options: &Options) -> Vec<Piece> {
    let piece = |(id, shape)| Piece { id, shape: as_primitive(shape, allowed, model), halves: Vec::new() };
    let mut pieces: Vec<Piece> = shapes.into_iter().enumerate().par_map(piece).collect();
    let mut next_id = pieces.len();
    let mut refused = HashSet::default();
    let hope = allowed + 0.5 * model.field.step;
    loop {
        let to_search = |&point: &Vec3| rounded(model.solid.frame.to_search(point).as_vec3());
        let outlines = Vec::from_iter(pieces.iter().map(|it| Vec::from_iter(it.shape.points().iter().map(to_search))));
        let boxes = Vec::from_iter(outlines.iter().map(|outline| Aabb::of(outline)));
        let ids = |pair: [usize; 2]| pair.map(|place| pieces[place].id);
        let pairs = (0..pieces.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
        let near = pairs.filter(|&[a, b]| gap(&boxes[a], &boxes[b]) <= allowed && !refused.contains(&ids([a, b])));
        let estimate =
            |[a, b]: [usize; 2]| (model.trial_error(&[&outlines[a][..], &outlines[b]].concat(), hope), [a, b]);
        let mut estimates = Vec::from_iter(near.par_map(estimate));
        estimates.sort_by(|a, b| a.0.total_cmp(&b.0));

        let mut is_taken = vec![false; pieces.len()];
        let mut chosen = Vec::new();
        for (error, [a, b]) in estimates {
            if error > hope {
                refused.insert(ids([a, b]));
            } else if !is_taken[a] && !is_taken[b] {
                (is_taken[a], is_taken[b]) = (true, true);
                refused.insert(ids([a, b]));
                chosen.push([a, b]);
            }
        }
        if chosen.is_empty() {
            return pieces;
        }
        let unite = |pair: [usize; 2]| {
            let hull =
                FinalShape::new(&pair.map(|place| pieces[place].shape.points()).concat(), allowed, model, options)?;
            hull.is_within(allowed).then(|| (pair, as_primitive(hull, allowed, model)))
        };
        let unions = chosen.into_iter().par_map(unite).flatten();
        let mut left = Vec::from_iter(pieces.into_iter().map(Some));
        for (pair, shape) in unions {
            let halves = pair.into_iter().filter_map(|place| left[place].take()).collect();
            left.push(Some(Piece { id: next_id, shape, halves }));
            next_id += 1;
        }
        pieces = left.into_iter().flatten().collect();
    }
}
