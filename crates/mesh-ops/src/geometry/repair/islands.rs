//! Tells which triangles have UVs that can be blended: those of one island of one surface.

use mesh_core::Surface;
use mesh_geom::UnionFind;
use mesh_geom::dedup::{first_equal, mix};
use mesh_geom::parallel::Jobs;

use crate::geometry::mesh_groups::Place;

/// For each surface, the island of each triangle; empty for a surface that has no UVs or is not wanted.
pub struct Islands(Vec<Vec<u32>>);

impl Islands {
    /// The islands of the surfaces that have a triangle among `wanted`.
    pub fn of(surfaces: &[&Surface], wanted: impl Iterator<Item = Place>) -> Self {
        let mut is_wanted = vec![false; surfaces.len()];
        for place in wanted {
            is_wanted[place.surface] = true;
        }
        let islands = |(surface, is_wanted): (&&Surface, bool)| if is_wanted { islands(surface) } else { Vec::new() };
        Self(surfaces.iter().zip(is_wanted).par_map(islands).collect())
    }

    /// The surface and the island of a triangle.
    pub fn at(&self, place: Place) -> (usize, u32) {
        (place.surface, self.0[place.surface].get(place.triangle as usize).copied().unwrap_or(0))
    }
}

fn islands(surface: &Surface) -> Vec<u32> {
    let Some(uvs) = surface.uv_set(0) else { return Vec::new() };
    let key = |corner: usize| {
        let position = surface.positions[surface.position_indices[corner] as usize];
        let uv = uvs[surface.corner_vertices()[corner] as usize];
        [position.x, position.y, position.z, uv.x, uv.y].map(|number| (number + 0.0).to_bits())
    };
    let count = surface.position_indices.len();
    let firsts = first_equal(count, |corner| key(corner).into_iter().fold(0, mix), |a, b| key(a) == key(b));
    let mut islands = UnionFind::new(count / 3);
    for (corner, first) in (0..).zip(firsts) {
        islands.join(corner / 3, first / 3);
    }
    islands.numbering().numbers
}
