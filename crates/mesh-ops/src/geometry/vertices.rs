//! A surface's vertices as a GPU gets them, and the values among them that it cannot use.

use glam::Vec3;
use mesh_core::{Attribute, Component, Surface, Topology};
use mesh_geom::NONE;
use mesh_geom::parallel::indices_where;

use crate::geometry::dedupe;

/// How far a direction's length may be from 1. Rounding to three digits, or to bytes, stays within it.
const UNIT_TOLERANCE: f64 = 0.01;

/// A stream of floats: its name in messages, its bytes, and the number of floats in a row.
type Floats<'a> = (String, &'a [u8], usize);

/// A surface with one vertex for each distinct pair of position and attributes.
pub struct Vertices {
    /// It has one index list, and nothing unused. Its corners are those of the original.
    pub surface: Surface,
    /// The vertices from this index on repeat the position of an earlier one.
    pub position_count: usize,
    /// For each vertex, the first corner that uses it.
    first_corners: Vec<u32>,
}

impl Vertices {
    pub fn of(original: &Surface) -> Self {
        let mut surface = original.clone();
        surface.drop_unused();
        let position_count = surface.positions.len();
        surface.make_single_index();
        let mut first_corners = vec![NONE; surface.positions.len()];
        for (corner, &vertex) in surface.position_indices.iter().enumerate().rev() {
            first_corners[vertex as usize] = corner as u32;
        }
        Self { surface, position_count, first_corners }
    }

    pub fn count(&self) -> usize {
        self.first_corners.len()
    }

    pub fn first_corner(&self, vertex: u32) -> usize {
        self.first_corners[vertex as usize] as usize
    }

    /// Each vertex that equals an earlier one in everything, with that one. Only triangles and lines share theirs.
    pub fn duplicates(&self) -> Vec<[u32; 2]> {
        if !matches!(self.surface.topology, Topology::Triangles | Topology::Lines) {
            return Vec::new();
        }
        let mut merged = self.surface.clone();
        dedupe::together(&mut merged);
        let first = |vertex: u32| merged.position_indices[self.first_corner(vertex)];
        let is_duplicate = |vertex: u32| first(vertex) != vertex && self.surface.positions[vertex as usize].is_finite();
        indices_where(self.count(), is_duplicate).into_iter().map(|vertex| [vertex, first(vertex)]).collect()
    }

    /// The vertices whose normal is finite, but not of unit length.
    pub fn unscaled_normals(&self) -> Vec<u32> {
        indices_where(self.surface.normals.len(), |vertex| is_off_unit(self.surface.normals[vertex as usize]))
    }

    /// The vertices whose tangent is finite, but not of unit length or with a sign other than 1 and -1.
    pub fn unscaled_tangents(&self) -> Vec<u32> {
        indices_where(self.surface.tangents.len(), |vertex| {
            let tangent = self.surface.tangents[vertex as usize];
            tangent.is_finite() && (is_off_unit(tangent.truncate()) || is_off_unit(Vec3::X * tangent.w))
        })
    }

    /// For each vertex stream that has any, its name and the vertices that are not finite in it.
    pub fn non_finite(&self) -> Vec<(String, Vec<u32>)> {
        fn custom<'a>(attributes: &'a [Attribute], suffix: &str) -> Vec<Floats<'a>> {
            let floats = attributes.iter().filter(|attribute| attribute.component == Component::F32);
            floats.map(|it| (format!("attribute {}{suffix}", it.name), &it.data[..], it.shape.width())).collect()
        }
        let Surface { normals, tangents, uv_sets, color_sets, morphs, .. } = &self.surface;
        let mut streams = vec![("normal".into(), normals.bytes(), 3), ("tangent".into(), tangents.bytes(), 4)];
        streams.extend(uv_sets.iter().enumerate().map(|(set, it)| (format!("UV in set {set}"), it.bytes(), 2)));
        streams.extend(color_sets.iter().enumerate().map(|(set, it)| (format!("colour in set {set}"), it.bytes(), 4)));
        streams.extend(custom(&self.surface.custom, ""));
        for (target, morph) in morphs.iter().enumerate() {
            let suffix = format!(" in morph target {target}");
            streams.push((format!("normal{suffix}"), morph.normals.bytes(), 3));
            streams.push((format!("tangent{suffix}"), morph.tangents.bytes(), 3));
            streams.extend(custom(&morph.custom, &suffix));
        }
        non_finite_rows(streams)
    }
}

/// As [`Vertices::non_finite`], for the position streams. An unused row counts too, since readers refuse it.
pub fn non_finite_positions(surface: &Surface) -> Vec<(String, Vec<u32>)> {
    let mut streams = vec![("a coordinate".into(), surface.positions.bytes(), 3)];
    streams.extend(surface.weights.iter().map(|it| ("a weight".into(), it.values.bytes(), it.per_position)));
    let morphs = surface.morphs.iter().enumerate();
    streams.extend(morphs.map(|(target, it)| (format!("an offset in morph target {target}"), it.positions.bytes(), 3)));
    non_finite_rows(streams)
}

fn non_finite_rows(streams: Vec<Floats>) -> Vec<(String, Vec<u32>)> {
    let is_finite =
        |bytes: &[u8]| bytes.as_chunks().0.iter().fold(true, |all, &it| all & f32::from_le_bytes(it).is_finite());
    let rows = |(name, bytes, width): Floats| {
        let size = 4 * width;
        (name, indices_where(bytes.len() / size, |row| !is_finite(&bytes[row as usize * size..][..size])))
    };
    streams.into_iter().filter(|(_, bytes, _)| !is_finite(bytes)).map(rows).collect()
}

fn is_off_unit(direction: Vec3) -> bool {
    direction.is_finite() && (direction.as_dvec3().length() - 1.0).abs() > UNIT_TOLERANCE
}
