//! Finds and mends the faults of bare triangles. Checking, repairing and cooking all rest on it, so they agree.

mod mesh;
pub mod orient;
mod t_junctions;
mod winding;

use glam::Vec3;

use crate::Edges;

pub use mesh::Mesh;
pub use t_junctions::cut;
pub use winding::Winding;

/// What [`mend`] changed. Triangles go by their [`sources`](Mesh::sources).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Faults {
    /// Those without area, which were dropped.
    pub degenerate: Vec<u32>,
    /// Those that were dropped for repeating an earlier one, each with that one.
    pub repeats: Vec<[u32; 2]>,
    /// In the order of the triangles, their sides, and the way along each side.
    pub junctions: Vec<Junction>,
    /// Those that faced against most of their part; one that was split counts for each piece.
    pub turned: Vec<u32>,
    /// How many more were dropped, because splitting or turning had made repeats of them.
    pub later_repeats: usize,
}

/// Where the end of an open edge lay on another, which was split there.
#[derive(Clone, Copy, Debug)]
pub struct Junction {
    /// The one whose edge is split.
    pub triangle: u32,
    /// The corner that the side starts from.
    pub side: u8,
    /// Where it is split.
    pub point: Vec3,
}

/// Drops triangles without area and repeats, splits T-junctions, and turns strays. A point within `weld` of an edge
/// counts as on it. Returns the edges of the result.
pub fn mend(mesh: &mut Mesh, weld: f64) -> (Edges, Faults) {
    let degenerate = mesh.drop_degenerate();
    let mut edges = mesh.edges();
    let repeats = step(mesh, &mut edges, Mesh::drop_repeats);
    let junctions = step(mesh, &mut edges, |mesh, edges| t_junctions::split(mesh, edges, weld));
    let turned = step(mesh, &mut edges, orient::turn_strays);
    let is_changed = !(junctions.is_empty() && turned.is_empty());
    let later_repeats = if is_changed { step(mesh, &mut edges, Mesh::drop_repeats).len() } else { 0 };
    (edges, Faults { degenerate, repeats, junctions, turned, later_repeats })
}

fn step<T>(mesh: &mut Mesh, edges: &mut Edges, change: impl Fn(&mut Mesh, &Edges) -> Vec<T>) -> Vec<T> {
    let changes = change(mesh, edges);
    if !changes.is_empty() {
        *edges = mesh.edges();
    }
    changes
}
