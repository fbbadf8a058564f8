//! Replaces the values that no renderer can use.

use glam::Vec3;
use mesh_core::{Attribute, Component, Surface};
use mesh_geom::parallel::indices_where;

use crate::geometry::vertices::{Vertices, non_finite_positions};
use crate::geometry::{sanitize, weights};

/// Drops the elements that have a position which is not finite, and replaces such weights and morph offsets. Returns
/// how many elements were dropped, and how many values replaced.
pub fn sanitize_positions(surface: &mut Surface) -> (usize, usize) {
    if non_finite_positions(surface).is_empty() {
        return (0, 0);
    }
    let count = surface.element_count();
    let corners = surface.topology.corners();
    let kept = indices_where(count, |element| {
        let positions = &surface.position_indices[element as usize * corners..][..corners];
        positions.iter().all(|&position| surface.positions[position as usize].is_finite())
    });
    surface.gather_elements(&kept);
    surface.drop_unused();

    let replaced = count_rows(non_finite_positions(surface));
    for morph in &mut surface.morphs {
        morph.positions.update(|_, offset| if offset.is_finite() { offset } else { Vec3::ZERO });
    }
    if let Some(weights) = surface.weights.as_mut().filter(|it| it.values.iter().any(|weight| !weight.is_finite())) {
        weights.values.update(|_, weight| if weight.is_finite() { weight } else { 0.0 });
        weights::normalize(weights, usize::MAX);
    }
    (count - kept.len(), replaced)
}

/// Replaces vertex values that are not finite, and normalises directions. Returns how many values it replaced.
pub fn sanitize_vertices(surface: &mut Surface) -> usize {
    let vertices = Vertices::of(surface);
    let count =
        count_rows(vertices.non_finite()) + vertices.unscaled_normals().len() + vertices.unscaled_tangents().len();
    if count > 0 {
        surface.drop_unused();
        if !vertices.unscaled_normals().is_empty() || surface.normals.iter().any(|normal| !normal.is_finite()) {
            // A missing normal is made from its triangles, so it must serve one position alone.
            surface.split_vertices(&surface.position_indices.clone());
        }
        sanitize::values(surface);
        sanitize::lengths(surface);
        let of_morphs = surface.morphs.iter_mut().flat_map(|morph| &mut morph.custom);
        for attribute in surface.custom.iter_mut().chain(of_morphs) {
            make_finite(attribute);
        }
    }
    count
}

fn count_rows(streams: Vec<(String, Vec<u32>)>) -> usize {
    streams.iter().map(|(_, rows)| rows.len()).sum()
}

fn make_finite(attribute: &mut Attribute) {
    if attribute.component == Component::F32 {
        let words = attribute.data.edit().as_chunks_mut::<4>().0.iter_mut();
        for word in words.filter(|word| !f32::from_le_bytes(**word).is_finite()) {
            *word = [0; 4];
        }
    }
}
