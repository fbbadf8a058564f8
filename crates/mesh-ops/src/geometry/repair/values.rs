//! Replaces the values that no renderer can use.

use glam::Vec3;
use mesh_core::{Attribute, Component, Surface};
use mesh_geom::parallel::indices_where;

use crate::geometry::vertices::{Vertices, non_finite_positions};
use crate::geometry::{mend, weights};

/// A position that is not finite has no place to stand in, so its elements go. Returns how many did, and how many
/// weights and offsets were replaced.
pub fn mend_positions(surface: &mut Surface) -> (usize, usize) {
    if non_finite_positions(surface).is_empty() {
        return (0, 0);
    }
    let (count, corners) = (surface.element_count(), surface.topology.corners());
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

/// Returns how many values it replaced.
pub fn mend_vertices(surface: &mut Surface) -> usize {
    let vertices = Vertices::of(surface);
    let count =
        count_rows(vertices.non_finite()) + vertices.unscaled_normals().len() + vertices.unscaled_tangents().len();
    if count > 0 {
        surface.drop_unused();
        if !vertices.unscaled_normals().is_empty() || surface.normals.iter().any(|normal| !normal.is_finite()) {
            // A missing normal is made from its triangles, so it must serve one position alone.
            surface.split_vertices(&surface.position_indices.clone());
        }
        mend::values(surface);
        mend::lengths(surface);
        let of_morphs = surface.morphs.iter_mut().flat_map(|morph| &mut morph.custom);
        surface.custom.iter_mut().chain(of_morphs).for_each(make_finite);
    }
    count
}

fn count_rows(streams: Vec<(String, Vec<u32>)>) -> usize {
    streams.iter().map(|(_, rows)| rows.len()).sum()
}

fn make_finite(attribute: &mut Attribute) {
    if attribute.component == Component::F32 {
        let words = attribute.data.edit().as_chunks_mut::<4>().0.iter_mut();
        words.filter(|word| !f32::from_le_bytes(**word).is_finite()).for_each(|word| *word = [0; 4]);
    }
}
