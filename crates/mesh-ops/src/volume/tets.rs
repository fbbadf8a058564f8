//! Counts and measures tetrahedra.

use glam::{DVec3, Vec3};
use mesh_core::{Scene, Surface, Topology};
use mesh_geom::GRAIN;
use mesh_geom::parallel::Jobs;

/// A tet is flat if its lowest height is at most this fraction of its longest edge.
const FLAT_HEIGHT: f64 = 1e-6;

/// The size and the health of a tetrahedral mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The number of tetrahedra.
    pub tets: usize,
    /// Their volume in the mesh's own space, with every tet counted as positive.
    pub volume: f64,
    /// The number of tets whose fourth corner lies behind the triangle of the first three.
    pub inverted: usize,
    /// The number of tets that are too thin to have an orientation.
    pub flat: usize,
}

impl Report {
    fn plus(self, other: Self) -> Self {
        Self {
            tets: self.tets + other.tets,
            volume: self.volume + other.volume,
            inverted: self.inverted + other.inverted,
            flat: self.flat + other.flat,
        }
    }
}

/// Measures all the tetrahedra of `scene`, each mesh once.
pub fn measure(scene: &Scene) -> Report {
    scene.surfaces().map(|it| measure_each(&it.positions, of_surface(it)).0).fold(Report::default(), Report::plus)
}

/// The position indices of each tet; none for another topology.
pub(crate) fn of_surface(surface: &Surface) -> &[[u32; 4]] {
    if surface.topology == Topology::Tetrahedra { surface.position_indices.as_chunks().0 } else { &[] }
}

/// Measures `tets`, and also says of each whether its volume is negative, however slightly.
pub(crate) fn measure_each(positions: &[Vec3], tets: &[[u32; 4]]) -> (Report, Vec<bool>) {
    const BLOCK: usize = 256;
    let sum = |(tets, is_negative): (&[[u32; 4]], &mut [bool])| {
        let mut sum = Report::default();
        let mut points = Vec::new();
        for (tets, is_negative) in tets.chunks(BLOCK).zip(is_negative.chunks_mut(BLOCK)) {
            // Fetched in a loop of their own, so that the cache misses overlap.
            points.clear();
            points.extend(tets.as_flattened().iter().map(|&corner| positions[corner as usize]));
            for (&[a, b, c, d], is_negative) in points.as_chunks().0.iter().zip(is_negative) {
                let corners = [a.as_dvec3(), b.as_dvec3(), c.as_dvec3(), d.as_dvec3()];
                let volume = signed_volume(corners);
                let flat = is_flat(corners, volume);
                *is_negative = volume < 0.0;
                let inverted = usize::from(!flat && *is_negative);
                sum = sum.plus(Report { tets: 1, volume: volume.abs(), inverted, flat: usize::from(flat) });
            }
        }
        sum
    };
    let mut is_negative = vec![false; tets.len()];
    let sums = tets.chunks(GRAIN).zip(is_negative.chunks_mut(GRAIN)).par_map(sum);
    (sums.fold(Report::default(), Report::plus), is_negative)
}

pub(crate) fn signed_volume([a, b, c, d]: [DVec3; 4]) -> f64 {
    (b - a).cross(c - a).dot(d - a) / 6.0
}

fn is_flat([a, b, c, d]: [DVec3; 4], volume: f64) -> bool {
    let edges = [b - a, c - a, d - a, c - b, d - b, d - c];
    let longest_squared = edges.iter().map(|edge| edge.length_squared()).fold(0.0, f64::max);
    // The height over a face is six times the volume divided by twice the face's area, whose square `face` is.
    let is_low_over = |face: f64| 36.0 * volume * volume <= FLAT_HEIGHT * FLAT_HEIGHT * longest_squared * face;
    let face = |[from, to]: [usize; 2]| edges[from].cross(edges[to]).length_squared();
    is_low_over(longest_squared * longest_squared)
        && [[0, 1], [0, 2], [1, 2], [3, 4]].map(face).into_iter().any(is_low_over)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_inverted_and_flat_tets_from_needles() {
        let points = [
            Vec3::ZERO,
            Vec3::X,
            Vec3::Y,
            6.0 * Vec3::Z,
            Vec3::new(1.0, 1.0, -1e-7),
            Vec3::X / 8192.0,
            Vec3::Y / 8192.0,
        ];
        let (report, _) =
            measure_each(&points, &[[0, 1, 2, 3], [0, 2, 1, 3], [0, 1, 2, 4], [0, 0, 1, 2], [0, 5, 6, 3]]);
        assert_eq!((report.tets, report.inverted, report.flat), (5, 1, 2));
        assert!((report.volume - 2.0).abs() < 1e-7);
    }
}
