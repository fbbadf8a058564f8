//! Gives a patch well-shaped triangles, of about the size of those around it.

use foldhash::HashMap;
use glam::DVec3;

use super::{Patch, is_sliver};

/// Two triangles whose normals have a greater cosine lie in one plane, so flipping their edge keeps the shape.
const COPLANAR: f64 = 0.99999;

/// An edge is split while it is longer than this many times the spacing at its ends.
const MAX_STRETCH: f64 = 1.6;

/// The spacing is widened so that a patch has about this many new points at most.
const MAX_POINTS: f64 = 4000.0;

/// The most points of the rim that a new point takes its attributes from.
const MAX_SHARES: usize = 24;

/// Flips on a curved patch can go round in circles, so each triangle has this many on average at most.
const MAX_FLIPS: usize = 64;

/// A patch whose edges are being flipped and split.
pub struct Refiner<'a> {
    patch: &'a mut Patch,
    /// The triangle on the left of each directed edge.
    left_of: HashMap<[u32; 2], usize>,
    /// Whether the mesh has an edge between two points of the rim.
    is_taken: &'a dyn Fn(u32, u32) -> bool,
}

impl<'a> Refiner<'a> {
    pub fn new(patch: &'a mut Patch, is_taken: &'a dyn Fn(u32, u32) -> bool) -> Self {
        let mut refiner = Self { patch, left_of: HashMap::default(), is_taken };
        for triangle in 0..refiner.patch.triangles.len() {
            refiner.set(triangle, refiner.patch.triangles[triangle]);
        }
        refiner
    }

    /// Replaces a triangle, or adds it as the next one.
    fn set(&mut self, triangle: usize, [a, b, c]: [u32; 3]) {
        self.patch.triangles.resize(self.patch.triangles.len().max(triangle + 1), [0; 3]);
        self.patch.triangles[triangle] = [a, b, c];
        self.left_of.extend([[a, b], [b, c], [c, a]].map(|edge| (edge, triangle)));
    }

    /// The triangles on the left and the right of an inner edge, each with its third point.
    fn wings(&self, [a, b]: [u32; 2]) -> Option<[(usize, u32); 2]> {
        let wing = |edge: [u32; 2]| {
            let triangle = *self.left_of.get(&edge)?;
            Some((triangle, self.patch.triangles[triangle].into_iter().find(|point| !edge.contains(point))?))
        };
        Some([wing([a, b])?, wing([b, a])?])
    }

    fn remove(&mut self, [a, b]: [u32; 2]) {
        self.left_of.remove(&[a, b]);
        self.left_of.remove(&[b, a]);
    }

    fn inner_edges(&self) -> Vec<[u32; 2]> {
        let sides = self.patch.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        sides.filter(|&[a, b]| a < b && self.left_of.contains_key(&[b, a])).collect()
    }

    fn at(&self, point: u32) -> DVec3 {
        self.patch.points[point as usize]
    }

    /// Flips edges towards a Delaunay triangulation. With `keeps_shape`, creases stay.
    pub fn flip_edges(&mut self, keeps_shape: bool) {
        let mut waiting = self.inner_edges();
        let mut flips_left = MAX_FLIPS * self.patch.triangles.len();
        while let Some([a, b]) = waiting.pop().filter(|_| flips_left > 0) {
            let Some([(left, c), (right, d)]) = self.wings([a, b]) else { continue };
            let is_on_rim = (c.max(d) as usize) < self.patch.rim.len();
            let exists = c == d || self.left_of.contains_key(&[c, d]) || (is_on_rim && (self.is_taken)(c, d));
            if !exists && is_better_flipped([a, b, c, d].map(|point| self.at(point)), keeps_shape) {
                self.remove([a, b]);
                self.set(left, [a, d, c]);
                self.set(right, [b, c, d]);
                waiting.extend([[a, d], [d, b], [b, c], [c, a]]);
                flips_left -= 1;
            }
        }
    }

    /// Adds points until the edges are about as long as `spacings`, which has the length of the rim's edges at each of
    /// its points.
    pub fn split_edges(&mut self, mut spacings: Vec<f64>) {
        let finest = (self.patch.area() / MAX_POINTS).sqrt() * MAX_STRETCH;
        let most_points = self.patch.rim.len() + 4 * MAX_POINTS as usize;
        loop {
            let count = self.patch.points.len();
            let mut edges = self.inner_edges();
            let length = |&[a, b]: &[u32; 2]| self.at(a).distance_squared(self.at(b));
            edges.sort_by(|first, second| length(second).total_cmp(&length(first)));
            // One split for each triangle, or the slivers of a long hole would all be cut at once.
            let mut is_cut = vec![false; 2 * self.patch.triangles.len()];
            for [a, b] in edges {
                let spacing = (spacings[a as usize] + spacings[b as usize]) / 2.0;
                let Some([(left, c), (right, d)]) = self.wings([a, b]) else { continue };
                let middle = (self.at(a) + self.at(b)) / 2.0;
                let is_long = self.at(a).distance(self.at(b)) > MAX_STRETCH * spacing.max(finest);
                let is_crowded = [c, d].iter().any(|&apex| self.at(apex).distance(middle) < spacing.max(finest) / 2.0);
                if !is_long || is_crowded || is_cut[left] || is_cut[right] {
                    continue;
                }
                let point = self.patch.points.len() as u32;
                let next = self.patch.triangles.len();
                self.patch.points.push(middle);
                self.patch.shares.push(halfway(&self.patch.shares[a as usize], &self.patch.shares[b as usize]));
                spacings.push(spacing);
                self.remove([a, b]);
                for (triangle, corners) in
                    [(left, [a, point, c]), (right, [b, point, d]), (next, [point, b, c]), (next + 1, [point, a, d])]
                {
                    self.set(triangle, corners);
                    is_cut[triangle] = true;
                }
            }
            self.flip_edges(false);
            if self.patch.points.len() == count || self.patch.points.len() > most_points {
                return;
            }
        }
    }
}

/// Whether the triangles `a b c` and `b a d` are better cut from `c` to `d`.
fn is_better_flipped([a, b, c, d]: [DVec3; 4], keeps_shape: bool) -> bool {
    /// Keeps four points on a circle from being flipped back and forth.
    const MARGIN: f64 = 1e-6;
    let cosine = |apex: DVec3| (a - apex).normalize_or_zero().dot((b - apex).normalize_or_zero());
    let normal = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).normalize_or_zero();
    if cosine(c) + cosine(d) > -MARGIN
        && !(is_sliver([a, b, c]) && cosine(c) < 0.0)
        && !(is_sliver([b, a, d]) && cosine(d) < 0.0)
    {
        return false;
    }
    if is_sliver([a, d, c]) || is_sliver([b, c, d]) {
        return false;
    }
    normal([a, d, c]).dot(normal([b, c, d])) > if keeps_shape { COPLANAR } else { 0.0 }
}

/// The mean of two lists of shares, with the largest first.
fn halfway(first: &[(u32, f32)], second: &[(u32, f32)]) -> Vec<(u32, f32)> {
    let mut all = [first, second].concat();
    all.sort_by_key(|&(point, _)| point);
    let sum = |shares: &[(u32, f32)]| shares.iter().map(|&(_, share)| share).sum::<f32>();
    let mut shares: Vec<(u32, f32)> = all.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, sum(run))).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares.truncate(MAX_SHARES);
    let whole = sum(&shares);
    shares.into_iter().map(|(point, share)| (point, share / whole)).collect()
}
