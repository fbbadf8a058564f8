//! Merges positions and vertices that are exactly equal, which changes nothing that can be seen.

use mesh_core::{Stream, Surface};
use mesh_geom::Rows;
use mesh_geom::dedup::{Numbering, first_equal_rows, look_up};

use crate::geometry::weights;

/// `surface` with its weights in one order, so that equal ones are equal as bytes.
fn comparable(surface: &Surface) -> Surface {
    Surface { weights: surface.weights.as_ref().map(weights::sorted), ..surface.clone() }
}

/// Redirects `indices` to the first of each set of equal rows.
fn redirect(indices: &Stream<u32>, count: usize, rows: &[Rows]) -> Stream<u32> {
    let merged = Numbering::from_firsts(first_equal_rows(count, rows));
    if merged.keeps_all() { indices.clone() } else { look_up(&look_up(&merged.kept, &merged.numbers), indices).into() }
}

/// Merges equal positions, and independently equal vertices, so the surface has two index lists. Rows that are left
/// unused stay.
pub fn separately(surface: &mut Surface) {
    let source = comparable(surface);
    let vertex_rows = surface.vertex_rows();
    let (positions, vertices) = rayon::join(
        || redirect(&source.position_indices, source.positions.len(), &source.position_rows()),
        || (!vertex_rows.is_empty()).then(|| redirect(source.corner_vertices(), source.vertex_count(), &vertex_rows)),
    );
    surface.position_indices = positions;
    surface.vertex_indices = vertices;
}

/// Gives the surface one index list, and merges the vertices that are equal in position and every attribute.
pub fn together(surface: &mut Surface) {
    surface.make_single_index();
    let source = comparable(surface);
    let rows = [source.position_rows(), source.vertex_rows()].concat();
    surface.position_indices = redirect(&source.position_indices, source.positions.len(), &rows);
}
