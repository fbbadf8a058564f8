//! The mass of the solid that a mesh means, and its division among the shapes that stand for that solid.
//!
//! Real meshes are piles of shells that overlap, lie inside each other, face the wrong way and have holes. `shells`
//! closes and orients them, so that each point has a whole winding number, and the solid is wherever that is not zero.
//! Summing tetrahedra counts each point as often as the mesh winds around it, exactly. `overlap` then measures the
//! excess along a sample of lines, so a mesh that has none gets its exact mass.

mod overlap;
mod shares;
mod shells;
#[cfg(test)]
mod tests;
mod two_sided;

use mesh_shapes::MassProperties;
pub use shares::share_mass;
use shells::ClosedShells;
pub(crate) use two_sided::without_inner_sides;

use crate::Edges;
use crate::faults::Mesh;
use crate::mass::{Moments, middle_of};

/// A solid's volume over its area is at least this fraction of its size. Less is what rounding leaves between the two
/// sides of a sheet.
const MIN_THICKNESS: f64 = 1e-7;

/// The mass properties of the solid that `mesh` encloses. Overlapping and inner shells count once, a shell that faces
/// the other way inside another is a cavity, and holes are closed. `None` if the mesh is mostly open sheets, as a
/// terrain is, or has no volume.
///
/// The mesh must have its equal vertices merged, and `edges` must be its own.
pub fn mass_of_solid(mesh: &Mesh, edges: &Edges, density: f64) -> Option<MassProperties> {
    let ClosedShells { vertices, triangles, area } = match without_inner_sides(mesh, edges) {
        Some(outer) => shells::closed_shells(&outer, &outer.edges())?,
        None => shells::closed_shells(mesh, edges)?,
    };
    let origin = middle_of(&vertices);
    let counted = Moments::of_mesh(&vertices, &triangles, origin);
    let correction = overlap::correction(&vertices, &triangles, origin, counted.volume);
    counted.plus(correction).properties(origin, density).filter(|it| it.volume > MIN_THICKNESS * area * area.sqrt())
}
