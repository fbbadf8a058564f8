//! Checks that the streams and indices of a surface fit each other.

use mesh_geom::{GRAIN, Rows};
use rayon::prelude::*;

use crate::Surface;

fn all_below(indices: &[u32], count: usize) -> bool {
    indices.par_chunks(8 * GRAIN).all(|chunk| (chunk.iter().fold(0, |most, &index| index.max(most)) as usize) < count)
}

fn all_have(streams: &[Rows], count: usize) -> bool {
    streams.iter().all(|rows| rows.count() == count)
}

impl Surface {
    /// Says which stream or index, if any, does not fit the others.
    pub fn validate(&self) -> Result<(), String> {
        let corners = self.position_indices.len();
        let is_per_element = |count: usize| count == 0 || count == self.element_count();
        let fault = if !corners.is_multiple_of(self.topology.corners()) {
            "the indices end inside an element"
        } else if self.corner_vertices().len() != corners {
            "the two index lists differ in length"
        } else if self.weights.as_ref().is_some_and(|weights| weights.per_position == 0) {
            "the skin weights have no slots"
        } else if !all_have(&self.position_rows(), self.positions.len()) {
            "weights or morph targets do not match the positions in number"
        } else if !all_have(&self.vertex_rows(), self.vertex_count()) {
            "the vertex attributes differ in length"
        } else if !all_below(&self.position_indices, self.positions.len()) {
            "an index is past the last position"
        } else if self.vertex_indices.as_ref().is_some_and(|indices| !all_below(indices, self.vertex_count())) {
            "an index is past the last vertex"
        } else if ![self.smoothing_groups.len(), self.regions.len(), self.polygons.len()]
            .into_iter()
            .all(is_per_element)
        {
            "face data does not match the faces"
        } else {
            return Ok(());
        };
        Err(fault.to_owned())
    }
}
