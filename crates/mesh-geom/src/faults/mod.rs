//! Finds and fixes degenerate and duplicate triangles, T-junctions and inconsistent winding. Checking, repairing and
//! cooking all use this module, so they agree on what a fault is.

mod mesh;
pub mod orient;
mod t_junctions;
#[cfg(test)]
mod tests;

use glam::Vec3;

use crate::Edges;

pub use mesh::Mesh;
pub use t_junctions::split_triangle;

/// What [`repair`] changed. Triangles are named by their indices before the repair; see [`Mesh::sources`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Faults {
    /// The triangles that were removed for having no area.
    pub degenerate: Vec<u32>,
    /// The triangles that were removed as duplicates, each with the earlier triangle that it repeats.
    pub duplicates: Vec<[u32; 2]>,
    /// The T-junctions that were split, ordered by triangle, side and distance along the side.
    pub junctions: Vec<Junction>,
    /// The triangles that were flipped to match the winding of their connected component. One that was split is
    /// listed once for each piece.
    pub flipped: Vec<u32>,
    /// How many more triangles were removed, because splitting or flipping had made duplicates of them.
    pub later_duplicates: usize,
}

/// A T-junction: a place where the end of one open edge lies on another.
#[derive(Clone, Copy, Debug)]
pub struct Junction {
    /// The triangle whose edge is split.
    pub triangle: u32,
    /// The corner of that triangle, 0 to 2, at which the edge starts.
    pub side: u8,
    /// Where the edge is split.
    pub point: Vec3,
}

/// Removes degenerate and duplicate triangles, splits T-junctions, and makes the winding of each connected component
/// consistent. A point within the distance `weld` of an edge counts as on it. Returns the edges of the result, and
/// what was changed.
pub fn repair(mesh: &mut Mesh, weld: f64) -> (Edges, Faults) {
    let degenerate = mesh.drop_degenerate();
    let mut edges = mesh.edges();
    let duplicates = apply(mesh, &mut edges, Mesh::drop_duplicates);
    let junctions = apply(mesh, &mut edges, |mesh, edges| t_junctions::split(mesh, edges, weld));
    let flipped = apply(mesh, &mut edges, orient::unify_winding);
    let is_changed = !(junctions.is_empty() && flipped.is_empty());
    let later_duplicates = if is_changed { apply(mesh, &mut edges, Mesh::drop_duplicates).len() } else { 0 };
    (edges, Faults { degenerate, duplicates, junctions, flipped, later_duplicates })
}

/// Runs one repair, and brings `edges` up to date if it changed anything.
fn apply<T>(mesh: &mut Mesh, edges: &mut Edges, change: impl Fn(&mut Mesh, &Edges) -> Vec<T>) -> Vec<T> {
    let changes = change(mesh, edges);
    if !changes.is_empty() {
        *edges = mesh.edges();
    }
    changes
}
