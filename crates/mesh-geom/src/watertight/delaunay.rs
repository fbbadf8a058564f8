//! Keeps a tetrahedral mesher from breaking a solid.
//!
//! By default, TetGen merges triangles that are nearly coplanar into facets, and flips the edges inside a facet until
//! they are Delaunay. That moves a curved facet, and beside a thin wall or gap it then crosses its neighbours. This
//! module tries the same flips on a copy. Where they do harm, it splits edges until there is nothing left to flip,
//! which leaves the shape as it is.

use foldhash::HashSet;
use glam::DVec3;

use super::editor::{Editor, Keep};
use super::tidy;
use crate::faults::Mesh;
use crate::{Edges, UnionFind};

/// TetGen merges two triangles if they bend by under 0.1 degrees, or by under 5.1 degrees beside a corner of under 15.
/// These are the cosines of slightly larger angles.
const FLAT: f64 = 0.999_998_4;
const NEARLY_FLAT: f64 = 0.996;
const SHARP_CORNER: f64 = 0.965;

/// Splitting makes new facets, so the flips are tried again, up to this often.
const MAX_TRIALS: usize = 6;

/// The most edits for each triangle. Splits spread along a strip of slivers, and flips on a curve can go in circles.
const MAX_EDITS: usize = 8;

/// The ends of an edge, and the third corners of the triangles on its left and right.
#[derive(Clone, Copy)]
struct Quad([DVec3; 4]);

fn cosine(apex: DVec3, one: DVec3, other: DVec3) -> f64 {
    (one - apex).normalize_or_zero().dot((other - apex).normalize_or_zero())
}

impl Quad {
    fn new(mesh: &Mesh, vertices: [u32; 4]) -> Self {
        Self(vertices.map(|vertex| mesh.vertices[vertex as usize].as_dvec3()))
    }

    fn is_merged(self) -> bool {
        let [a, b, c, d] = self.0;
        let bend = (b - a).cross(c - a).normalize_or_zero().dot((a - b).cross(d - b).normalize_or_zero());
        let corners = [[a, b, c], [a, b, d], [b, a, c], [b, a, d]];
        bend > FLAT
            || (bend > NEARLY_FLAT && corners.iter().any(|&[at, end, apex]| cosine(at, end, apex) > SHARP_CORNER))
    }

    /// Whether the angles opposite the edge sum to half a turn at most, but for rounding.
    fn is_delaunay(self) -> bool {
        let [a, b, c, d] = self.0;
        cosine(c, a, b) + cosine(d, a, b) > -1e-6
    }

    /// The point of the edge below its widest opposite angle. Splitting there makes two right angles.
    fn foot(self) -> DVec3 {
        const NEAREST_TO_END: f64 = 0.02;
        let [a, b, c, d] = self.0;
        let apex = if cosine(c, a, b) < cosine(d, a, b) { c } else { d };
        a.lerp(b, ((apex - a).dot(b - a) / a.distance_squared(b)).clamp(NEAREST_TO_END, 1.0 - NEAREST_TO_END))
    }
}

/// Splits the edges of a solid where a mesher's flips would make it intersect itself.
pub fn protect(mut mesh: Mesh, grain: f64) -> Mesh {
    for _ in 0..MAX_TRIALS {
        let endangered = endangered_triangles(&mesh, grain);
        if endangered.is_empty() {
            break;
        }
        let mut waiting: Vec<[u32; 2]> = endangered.iter().flat_map(|&it| sides(mesh.triangles[it as usize])).collect();
        let mut edits_left = MAX_EDITS * endangered.len();
        let mut editor = Editor::new(mesh, grain);
        while let Some([a, b]) = waiting.pop().filter(|_| edits_left > 0) {
            let Some(((left, c), (right, d))) = editor.wing(a, b).zip(editor.wing(b, a)) else { continue };
            let quad = Quad::new(&editor.mesh, [a, b, c, d]);
            if quad.is_delaunay() || !quad.is_merged() {
                continue;
            }
            edits_left -= 1;
            let is_inside_source = editor.mesh.sources[left as usize] == editor.mesh.sources[right as usize];
            let mut is_edited =
                is_inside_source && editor.flip(a, b).is_some_and(|it| editor.try_edit(it, Keep::IfNoWorse));
            if !is_edited && quad.0[0].distance(quad.0[1]) > 4.0 * grain {
                let (split, middle) = editor.split([a, b, c, d], [left, right], quad.foot());
                is_edited = editor.try_edit(split, Keep::IfNoWorse);
                waiting.extend([a, b, c, d].map(|vertex| [vertex, middle]));
            }
            if is_edited {
                waiting.extend(sides([a, d, b]).into_iter().chain(sides([b, c, a])));
            }
        }
        mesh = editor.finish();
    }
    mesh
}

fn sides([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// The triangles that a mesher's flips would take part in, where those flips end in a flaw.
fn endangered_triangles(mesh: &Mesh, grain: f64) -> Vec<u32> {
    let edges = mesh.edges();
    let is_merged = |side: u32| {
        let [a, b] = Edges::ends(&mesh.triangles, side);
        a < b && Quad::new(mesh, [a, b, mesh.opposite(side), mesh.opposite(edges.next(side))]).is_merged()
    };
    let mut waiting: Vec<[u32; 2]> =
        mesh.sides_where(is_merged).into_iter().map(|it| Edges::ends(&mesh.triangles, it)).collect();
    let mut inner: HashSet<[u32; 2]> = waiting.iter().copied().collect();
    let ordered = |[a, b]: [u32; 2]| [a.min(b), a.max(b)];

    let count = mesh.triangles.len();
    let mut flipped_together = UnionFind::new(count);
    let mut is_flipped = vec![false; count];
    let mut harmed = Vec::new();
    let mut flips_left = MAX_EDITS * count;
    let mut editor = Editor::new(mesh.clone(), grain);
    while let Some([a, b]) = waiting.pop().filter(|_| flips_left > 0) {
        let Some(((left, c), (right, d))) = editor.wing(a, b).zip(editor.wing(b, a)) else { continue };
        if !inner.contains(&[a, b]) || Quad::new(mesh, [a, b, c, d]).is_delaunay() {
            continue;
        }
        flips_left -= 1;
        flipped_together.join(left, right);
        is_flipped[left as usize] = true;
        is_flipped[right as usize] = true;
        let Some(flip) = editor.flip(a, b) else {
            harmed.push(left);
            continue;
        };
        editor.force(flip);
        inner.remove(&[a, b]);
        inner.insert(ordered([c, d]));
        waiting.extend([[a, d], [d, b], [b, c], [c, a]].map(ordered));
    }
    if !is_flipped.contains(&true) {
        return Vec::new();
    }
    harmed.extend(
        tidy::flawed_triangles(&editor.mesh, grain).into_iter().filter(|&triangle| is_flipped[triangle as usize]),
    );
    let harmed: HashSet<u32> = harmed.into_iter().map(|triangle| flipped_together.root(triangle)).collect();
    (0..count as u32).filter(|&triangle| harmed.contains(&flipped_together.root(triangle))).collect()
}
