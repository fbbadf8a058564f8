//! A piece of a dense mesh, copied out so that it can be simplified by itself.
//!
//! A point that it shares with another piece is *held*: none of its edges is collapsed. Every other point has all its
//! faces in the piece, so a collapse is judged just as it would be in the whole mesh.

use glam::Vec3;

use super::collapse::{Scratch, Verdict};
use super::quadric::Quadric;
use super::queue::{NO_EDGE, REFUSED};
use super::rounds::{SLACK, max_radius};
use super::source::Source;
use super::thin::History;
use super::{Input, Kept, Poses, Simplifier, Stage};
use crate::NONE;
use crate::chunks::localize;
use crate::dedup::look_up;

/// The mesh that the pieces are taken from.
pub struct Whole<'a> {
    input: &'a Input<'a>,
    source: &'a Source,
    is_held: Vec<bool>,
    is_locked: Vec<bool>,
}

/// The triangles of a piece with their points and vertices numbered anew, and the number that each has in the whole.
pub struct Numbering<'a> {
    triangles: &'a [u32],
    corner_points: Vec<[u32; 3]>,
    corner_vertices: Vec<[u32; 3]>,
    points: Vec<u32>,
    vertices: Vec<u32>,
    poses: Option<&'a dyn Poses>,
}

pub struct Piece<'a> {
    numbering: &'a Numbering<'a>,
    simplifier: Simplifier<'a>,
    is_held: Vec<bool>,
    held_count: usize,
    /// Its [count](Self::count) after each sweep.
    counts: Vec<usize>,
}

/// What the sweeps have made of a piece, in the numbers of the whole.
pub struct Thinned<'a> {
    /// As in [`Piece`].
    pub counts: Vec<usize>,
    triangles: &'a [u32],
    kept: Vec<Kept>,
    /// The points that are left and not held, each with its position, its radius and its quadric.
    points: Vec<(u32, Vec3, f32, Quadric)>,
    /// The points that are gone, each with the one that it was collapsed into.
    successors: Vec<[u32; 2]>,
    /// The vertices that are left, and a row of attributes for each.
    vertices: Vec<u32>,
    rows: Vec<f32>,
}

impl<'a> Whole<'a> {
    /// `lists` has the triangles of each piece.
    pub fn new(input: &'a Input<'a>, source: &'a Source, lists: &[&[u32]]) -> Self {
        let mut is_held = vec![false; input.positions.len()];
        let mut last_piece = vec![NONE; input.positions.len()];
        for (piece, &list) in (0..).zip(lists) {
            for point in list.iter().flat_map(|&triangle| input.points[triangle as usize]) {
                let before = std::mem::replace(&mut last_piece[point as usize], piece);
                is_held[point as usize] |= (before != NONE) & (before != piece);
            }
        }
        let mut is_locked = vec![false; input.positions.len()];
        for &point in &input.locked {
            is_locked[point as usize] = true;
        }
        Self { input, source, is_held, is_locked }
    }

    pub fn numbering_of(&self, triangles: &'a [u32]) -> Numbering<'a> {
        let mut corner_points = look_up(&self.input.points, triangles);
        let mut corner_vertices = look_up(&self.input.vertices, triangles);
        let points = localize(corner_points.as_flattened_mut(), usize::MAX, u32::MAX);
        let vertices = localize(corner_vertices.as_flattened_mut(), usize::MAX, u32::MAX);
        Numbering { triangles, corner_points, corner_vertices, points, vertices, poses: self.input.poses }
    }
}

impl Poses for Numbering<'_> {
    fn count(&self) -> usize {
        self.poses.map_or(0, Poses::count)
    }

    fn place(&self, pose: usize, point: u32, position: Vec3) -> Vec3 {
        self.poses.map_or(position, |poses| poses.place(pose, self.points[point as usize], position))
    }
}

impl<'a> Piece<'a> {
    pub fn new(whole: &Whole, numbering: &'a Numbering<'a>) -> Self {
        let (Whole { input, source, .. }, Numbering { points, vertices, .. }) = (whole, numbering);
        let width = source.attribute_width();
        let mut surface_of = look_up(&source.surface_of, numbering.triangles);
        let surfaces = localize(&mut surface_of, source.surfaces.len(), u32::MAX);
        let mut attributes = Vec::with_capacity(vertices.len() * width);
        for &vertex in vertices {
            attributes.extend_from_slice(&input.attributes[vertex as usize * width..][..width]);
        }
        let mut copy = Input {
            positions: look_up(&input.positions, points),
            points: numbering.corner_points.clone(),
            vertices: numbering.corner_vertices.clone(),
            surface_of,
            surfaces: surfaces.iter().map(|&surface| source.surfaces[surface as usize].clone()).collect(),
            attributes,
            locked: (0..points.len() as u32).filter(|&it| whole.is_locked[points[it as usize] as usize]).collect(),
            poses: Some(numbering),
            motions: if source.motions.is_empty() { Vec::new() } else { look_up(&source.motions, points) },
            ..**input
        };
        let own_source = Source::new(&mut copy);
        let simplifier =
            Simplifier::resume(copy, own_source, History::empty(points.len()), max_radius(input.bound, source));
        let is_held = look_up(&whole.is_held, points);
        let held_count = is_held.iter().filter(|&&is_held| is_held).count();
        Self { numbering, simplifier, is_held, held_count, counts: Vec::new() }
    }

    pub fn face_count(&self) -> usize {
        self.simplifier.triangle_count()
    }

    /// About how many faces it would have if its border were not held. A held point keeps one on each side.
    pub fn count(&self) -> usize {
        self.face_count().saturating_sub(self.held_count)
    }

    fn is_edge_held(&self, side: u32) -> bool {
        self.simplifier.mesh.ends(side).iter().any(|&point| self.is_held[point as usize])
    }

    /// The costs of some of the edges that are not held.
    pub fn sampled_costs(&self) -> impl Iterator<Item = f32> + '_ {
        // The step has no factor in common with the six sides of a quad.
        let costs = (0..).zip(&self.simplifier.queue.costs).step_by(7);
        costs.filter(|&(side, &cost)| cost != NO_EDGE && !self.is_edge_held(side)).map(|(_, &cost)| cost)
    }

    /// Goes through the edges once, and collapses those that cost no more than `threshold`.
    pub fn sweep(&mut self, threshold: f32) {
        let mut scratch = Scratch::default();
        let mut new_costs = Vec::new();
        for side in 0..self.simplifier.queue.costs.len() as u32 {
            if self.simplifier.queue.costs[side as usize] > threshold {
                continue;
            }
            if self.is_edge_held(side) {
                new_costs.push((side, NO_EDGE));
            } else {
                match self.simplifier.examine(side, threshold * SLACK, &mut scratch) {
                    Verdict::Allowed(collapse) => {
                        let into = self.simplifier.apply(&collapse);
                        self.simplifier.estimate_around(into, false, &mut new_costs);
                    }
                    Verdict::Deferred(cost) => new_costs.push((side, cost)),
                    Verdict::Refused | Verdict::Stuck => new_costs.push((side, REFUSED)),
                }
            }
            for (side, cost) in new_costs.drain(..) {
                self.simplifier.queue.costs[side as usize] = cost;
            }
        }
        self.counts.push(self.count());
    }

    /// `triangles` are those that it was made from.
    pub fn finish(self, triangles: &[u32]) -> Thinned<'_> {
        let (Numbering { points, vertices, .. }, simplifier) = (self.numbering, &self.simplifier);
        let Stage::Bulk { radii, successors } = &simplifier.stage else { unreachable!("a sweep never measures") };
        let mut thinned = Thinned {
            counts: self.counts,
            triangles,
            kept: simplifier.triangles(),
            points: Vec::new(),
            successors: Vec::new(),
            vertices: Vec::new(),
            rows: Vec::new(),
        };
        let mut is_vertex_seen = vec![false; vertices.len()];
        for kept in &mut thinned.kept {
            for vertex in kept.vertices {
                if !std::mem::replace(&mut is_vertex_seen[vertex as usize], true) {
                    thinned.vertices.push(vertices[vertex as usize]);
                    thinned.rows.extend_from_slice(simplifier.attributes_of(vertex));
                }
            }
            kept.triangle = triangles[kept.triangle as usize];
            kept.points = kept.points.map(|point| points[point as usize]);
            kept.vertices = kept.vertices.map(|vertex| vertices[vertex as usize]);
        }
        for (own, &point) in points.iter().enumerate() {
            if successors[own] as usize != own {
                thinned.successors.push([point, points[successors[own] as usize]]);
            } else if !self.is_held[own] {
                thinned.points.push((point, simplifier.positions()[own], radii[own], simplifier.quadrics[own]));
            }
        }
        thinned
    }
}

impl Thinned<'_> {
    pub fn write_back(self, input: &mut Input, history: &mut History) {
        for &triangle in self.triangles {
            input.points[triangle as usize] = [0; 3];
        }
        for kept in self.kept {
            input.points[kept.triangle as usize] = kept.points;
            input.vertices[kept.triangle as usize] = kept.vertices;
        }
        for (point, position, radius, quadric) in self.points {
            input.positions[point as usize] = position;
            history.radii[point as usize] = radius;
            history.quadrics[point as usize] = quadric;
        }
        for [point, successor] in self.successors {
            history.successors[point as usize] = successor;
        }
        let width = self.rows.len() / self.vertices.len().max(1);
        for (vertex, row) in self.vertices.into_iter().zip(self.rows.chunks_exact(width.max(1))) {
            input.attributes[vertex as usize * width..][..width].copy_from_slice(row);
        }
    }
}
