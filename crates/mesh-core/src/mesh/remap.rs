//! The one place that compares and reorders a surface's streams, so that attributes always move together.

use bytemuck::Pod;
use mesh_geom::dedup::Used;
use mesh_geom::{GRAIN, NONE, Pairs, Rows};
use rayon::prelude::*;

use crate::{Attribute, Stream, Surface};

fn attribute_rows(attribute: &Attribute) -> Rows<'_> {
    Rows::of_bytes(&attribute.data, attribute.row_size())
}

fn gather<T: Pod + Send + Sync>(stream: &mut Stream<T>, picks: &[u32]) {
    if !stream.is_empty() {
        let values = picks.par_iter().with_min_len(GRAIN).map(|&pick| stream[pick as usize]);
        *stream = values.collect::<Vec<_>>().into();
    }
}

fn gather_wide<T: Pod + Send + Sync>(stream: &mut Stream<T>, width: usize, picks: &[u32]) {
    if !stream.is_empty() {
        let mut values: Vec<T> = bytemuck::zeroed_vec(picks.len() * width);
        let rows = values.par_chunks_mut(width).zip(picks).with_min_len(GRAIN);
        rows.for_each(|(row, &pick)| row.copy_from_slice(&stream[pick as usize * width..][..width]));
        *stream = values.into();
    }
}

fn gather_attribute(attribute: &mut Attribute, picks: &[u32]) {
    let width = attribute.row_size();
    gather_wide(&mut attribute.data, width, picks);
}

impl Surface {
    /// The streams that the position indices address, the positions first.
    pub fn position_rows(&self) -> Vec<Rows<'_>> {
        let mut rows = vec![Rows::of_floats(&self.positions)];
        if let Some(weights) = &self.weights {
            rows.push(Rows::of_bytes(weights.bones.bytes(), size_of::<u16>() * weights.per_position));
            rows.push(Rows::of_wide_floats(&weights.values, weights.per_position));
        }
        rows.extend(self.morphs.iter().map(|morph| Rows::of_floats(&morph.positions)));
        rows.retain(|rows| !rows.is_empty());
        rows
    }

    /// The streams that the vertex indices address.
    pub fn vertex_rows(&self) -> Vec<Rows<'_>> {
        let mut rows = vec![Rows::of_floats(&self.normals), Rows::of_floats(&self.tangents)];
        rows.extend(self.uv_sets.iter().map(|set| Rows::of_floats(set)));
        rows.extend(self.color_sets.iter().map(|set| Rows::of_floats(set)));
        rows.extend(self.custom.iter().map(attribute_rows));
        for morph in &self.morphs {
            rows.extend([Rows::of_floats(&morph.normals), Rows::of_floats(&morph.tangents)]);
            rows.extend(morph.custom.iter().map(attribute_rows));
        }
        rows.retain(|rows| !rows.is_empty());
        rows
    }

    /// Makes row `i` of every position stream the old row `picks[i]`. The caller sets the indices.
    pub fn gather_positions(&mut self, picks: &[u32]) {
        if self.has_precise_positions() && self.precise_positions.len() != self.positions.len() {
            self.precise_positions = self.all_positions();
        }
        gather(&mut self.precise_positions, picks);
        gather(&mut self.positions, picks);
        if let Some(weights) = &mut self.weights {
            gather_wide(&mut weights.bones, weights.per_position, picks);
            gather_wide(&mut weights.values, weights.per_position, picks);
        }
        for morph in &mut self.morphs {
            gather(&mut morph.positions, picks);
        }
    }

    /// Makes row `i` of every vertex stream the old row `picks[i]`. The caller sets the indices.
    pub fn gather_vertices(&mut self, picks: &[u32]) {
        gather(&mut self.normals, picks);
        gather(&mut self.tangents, picks);
        for set in &mut self.uv_sets {
            gather(set, picks);
        }
        for set in &mut self.color_sets {
            gather(set, picks);
        }
        for attribute in &mut self.custom {
            gather_attribute(attribute, picks);
        }
        for morph in &mut self.morphs {
            gather(&mut morph.normals, picks);
            gather(&mut morph.tangents, picks);
            for attribute in &mut morph.custom {
                gather_attribute(attribute, picks);
            }
        }
    }

    /// Keeps the elements in `picks`, in that order.
    pub fn gather_elements(&mut self, picks: &[u32]) {
        let corners = self.topology.corners();
        gather_wide(&mut self.position_indices, corners, picks);
        if let Some(indices) = &mut self.vertex_indices {
            gather_wide(indices, corners, picks);
        }
        gather(&mut self.smoothing_groups, picks);
        gather(&mut self.regions, picks);
        gather(&mut self.polygons, picks);
    }

    /// Removes the positions and vertices that no element uses. The others keep their order.
    pub fn drop_unused(&mut self) {
        let (positions, vertices) = rayon::join(
            || Used::by(&[&self.position_indices]),
            || self.vertex_indices.as_ref().map(|indices| Used::by(&[indices])),
        );
        let vertices = vertices.as_ref().unwrap_or(&positions);
        if vertices.items.len() < self.vertex_count() {
            self.gather_vertices(&vertices.items);
            if let Some(indices) = &mut self.vertex_indices {
                vertices.renumber(indices.edit());
            }
        }
        if positions.items.len() < self.positions.len() {
            self.gather_positions(&positions.items);
            positions.renumber(self.position_indices.edit());
        }
        if self.vertex_count() == self.positions.len() && self.vertex_indices.as_ref() == Some(&self.position_indices) {
            self.vertex_indices = None;
        }
    }

    /// Makes one index list serve as both. Positions keep their numbers; one that has several vertices is
    /// repeated at the end.
    pub fn make_single_index(&mut self) {
        let Some(vertex_indices) = self.vertex_indices.take() else { return };
        if self.vertex_rows().is_empty() {
            return;
        }
        let mut pairs = Pairs::number(&self.position_indices, self.positions.len(), &vertex_indices);
        if let Some(indices) = pairs.indices.take() {
            self.gather_positions(&pairs.firsts());
            self.position_indices = indices.into();
        }
        // An unused position has no vertex, and any valid one will do.
        for vertex in pairs.seconds.iter_mut().filter(|vertex| **vertex == NONE) {
            *vertex = 0;
        }
        self.gather_vertices(&pairs.seconds);
    }

    /// Copies vertices until all the corners of each have one label, and returns the label of each vertex:
    /// [`NONE`] for an unused one.
    pub fn split_vertices(&mut self, corner_labels: &[u32]) -> Vec<u32> {
        let mut pairs = Pairs::number(self.corner_vertices(), self.vertex_count(), corner_labels);
        if let Some(indices) = pairs.indices.take() {
            self.gather_vertices(&pairs.firsts());
            self.vertex_indices = Some(indices.into());
        }
        pairs.seconds
    }
}
