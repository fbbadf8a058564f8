//! Triangulates polygons, for readers that get them one at a time.

use glam::{DVec3, Vec3};
use mesh_core::{Stream, Surface};
use mesh_geom::dedup::{Numbering, first_equal_rows, look_up};
use mesh_geom::{Rows, polygon};

/// The triangles of the polygons added so far.
#[derive(Default)]
pub struct Faces {
    /// For each triangle corner, its position in the file's list of polygon corners.
    pub corners: Vec<u32>,
    /// For each triangle, the index of its polygon.
    pub polygons: Vec<u32>,
    // Scratch space, reused for each polygon.
    points: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
}

impl Faces {
    /// Adds polygon `number`, whose corners are `indices[range]`. With fewer than three corners it
    /// adds no triangle.
    #[inline]
    pub fn add(&mut self, number: usize, range: std::ops::Range<usize>, indices: &[u32], positions: &[Vec3]) {
        let start = range.start as u32;
        if range.len() == 3 {
            self.corners.extend([start, start + 1, start + 2]);
        } else {
            self.points.clear();
            self.points.extend(indices[range].iter().map(|&index| positions[index as usize].as_dvec3()));
            self.triangles.clear();
            polygon::triangulate(&self.points, &mut self.triangles);
            self.corners.extend(self.triangles.as_flattened().iter().map(|corner| start + corner));
        }
        self.polygons.resize(self.corners.len() / 3, number as u32);
    }

    /// The value for `Surface::polygons`, which is empty if every polygon is a triangle.
    pub fn runs(&self) -> Stream<u32> {
        let has_runs = self.polygons.windows(2).any(|pair| pair[0] == pair[1]);
        if has_runs { self.polygons.clone().into() } else { Default::default() }
    }
}

/// Merges the vertices whose attributes are all equal, in a surface that has separate position and
/// vertex indices.
pub fn share_equal_vertices(surface: &mut Surface) {
    let rows = surface.vertex_rows();
    let Some(count) = rows.first().map(Rows::count) else {
        surface.vertex_indices = None;
        return;
    };
    let distinct = Numbering::from_firsts(first_equal_rows(count, &rows));
    surface.vertex_indices = Some(look_up(&distinct.numbers, surface.corner_vertices()).into());
    surface.gather_vertices(&distinct.kept);
}
