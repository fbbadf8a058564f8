//! Finds where rounding would show although it moves nothing far: seams between meshes, which would open, and decals
//! just above a surface, which would sink into it and flicker.

use foldhash::{HashMap, HashSet};
use glam::{DVec3, Vec3};
use mesh_core::{Aabb, MeshId, Scene, Surface};
use mesh_geom::bvh::Bvh;
use mesh_geom::parallel::Jobs;
use mesh_geom::{UnionFind, area_normal};

/// Further copies of meshes are looked at until they have this many positions in all.
const MAX_COPIED_POSITIONS: usize = 1 << 18;

/// Two positions are one, and two layers lie in one plane, if they are closer than this share of the tolerance.
const SAME_PLACE: f64 = 1.0 / 64.0;

/// Meshes that meet on different grids get steps that are smaller by this factor.
const SEAM_FACTOR: f64 = 4.0;

/// The number of points, spread by area, from which a layer above is looked for.
const LAYER_SAMPLES: usize = 4096;

/// A layer counts if this many points find it. Fewer are as likely to lie where two surfaces cross.
const LEAST_LAYER_SAMPLES: usize = 3;

/// Two triangles are layers if the cosine between their normals is above this.
const PARALLEL: f64 = 0.999;

/// Layers stay apart if they are this many steps from each other: each can move by half the diagonal of a cell.
const STEPS_PER_GAP: f64 = 1.75;

/// Layers are looked for up to this many tolerances apart. No rounding closes a wider gap.
const WIDEST_GAP: f64 = 2.0;

/// One surface where the stored pose shows it.
struct Shown<'a> {
    mesh: MeshId,
    /// The number of its mesh's placement.
    placement: usize,
    surface: &'a Surface,
    /// In the world, measured from a point near the scene.
    positions: Vec<Vec3>,
}

pub struct Contacts {
    /// The sets of meshes that have positions in common, in the same coordinates. On one grid, those stay together.
    on_one_grid: Vec<Vec<u32>>,
    /// For each mesh, whether it has positions in common with one that is placed differently.
    has_seam: Vec<bool>,
    /// For each mesh, the distance in the world to the closest layer over or under it.
    gaps: Vec<f64>,
}

impl Contacts {
    /// `limit` is the farthest that rounding may move anything in the world.
    pub fn find(scene: &Scene, limit: f64) -> Self {
        let shown = shown_surfaces(scene);
        let mut sets = UnionFind::new(scene.meshes.len());
        let mut has_seam = vec![false; scene.meshes.len()];
        if shown.last().is_some_and(|last| last.placement > 0) {
            let mut firsts = HashMap::<[i64; 3], (&Shown, Vec3)>::default();
            for surface in &shown {
                for (world, &local) in surface.positions.iter().zip(surface.surface.positions.iter()) {
                    let cell = (world.as_dvec3() / (SAME_PLACE * limit)).round().to_array().map(|it| it as i64);
                    let (first, first_local) = *firsts.entry(cell).or_insert((surface, local));
                    if first.placement == surface.placement {
                        continue;
                    }
                    if first_local == local {
                        sets.join(first.mesh.index() as u32, surface.mesh.index() as u32);
                    } else {
                        has_seam[first.mesh] = true;
                        has_seam[surface.mesh] = true;
                    }
                }
            }
        }
        Self { on_one_grid: sets.members(), has_seam, gaps: gaps(&shown, scene.meshes.len(), limit) }
    }

    /// Shortens the grid step of each mesh as its contacts need. `stretch_of` takes a step to the world.
    pub fn refine(&self, steps: &mut [f64], stretch_of: impl Fn(MeshId) -> f64) {
        for (mesh, step) in steps.iter_mut().enumerate() {
            let for_seams = if self.has_seam[mesh] { *step / SEAM_FACTOR } else { *step };
            *step = for_seams.min(self.gaps[mesh] / (STEPS_PER_GAP * stretch_of(MeshId(mesh))));
        }
        for meshes in &self.on_one_grid {
            let finest = meshes.iter().map(|&mesh| steps[mesh as usize]).fold(f64::INFINITY, f64::min);
            for &mesh in meshes {
                steps[mesh as usize] = finest;
            }
        }
    }
}

fn shown_surfaces(scene: &Scene) -> Vec<Shown<'_>> {
    let view = scene.world_about(scene.far_origin());
    let mut seen = HashSet::default();
    let mut copied = 0;
    let mut wanted = Vec::new();
    for (number, placement) in view.placements().enumerate() {
        let surfaces = &scene.meshes[placement.mesh].surfaces;
        if !seen.insert(placement.mesh) {
            if copied > MAX_COPIED_POSITIONS {
                continue;
            }
            copied += surfaces.iter().map(|surface| surface.positions.len()).sum::<usize>();
        }
        wanted.extend(surfaces.iter().map(|surface| (number, placement, surface)));
    }
    let shown = wanted.into_iter().par_map(|(number, placement, surface)| {
        let positions = (0..surface.positions.len()).map(|row| view.position(&placement, surface, row).as_vec3());
        Shown { mesh: placement.mesh, placement: number, surface, positions: positions.collect() }
    });
    shown.collect()
}

impl Shown<'_> {
    fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.surface.triangles().iter().map(|triangle| triangle.map(|corner| self.positions[corner as usize]))
    }
}

/// A point on a triangle of `mesh`.
struct Sample {
    mesh: MeshId,
    point: DVec3,
    normal: DVec3,
}

/// About [`LAYER_SAMPLES`] points, spread evenly over the area of `shown`.
fn samples(shown: &[Shown]) -> Vec<Sample> {
    /// The steps of Roberts' sequence R2, which spreads any number of points evenly over a square.
    const STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];
    let area: f64 = shown.iter().flat_map(Shown::triangles).map(|triangle| area_normal(triangle).length()).sum();
    let mut samples = Vec::new();
    let mut due = 0.0;
    for surface in shown {
        for triangle in surface.triangles() {
            let normal = area_normal(triangle);
            due += normal.length() / area * LAYER_SAMPLES as f64;
            while samples.len() as f64 + 0.5 < due {
                let [u, v] = STEPS.map(|step| (0.5 + step * samples.len() as f64).fract());
                let [u, v] = if u + v > 1.0 { [1.0 - u, 1.0 - v] } else { [u, v] };
                let [a, b, c] = triangle.map(Vec3::as_dvec3);
                samples.push(Sample {
                    mesh: surface.mesh,
                    point: a + (b - a) * u + (c - a) * v,
                    normal: normal.normalize(),
                });
            }
        }
    }
    samples
}

/// For each mesh, the narrowest gap between it and a layer that faces the same way; infinite if there is none.
fn gaps(shown: &[Shown], mesh_count: usize, limit: f64) -> Vec<f64> {
    let samples = samples(shown);
    let widest = WIDEST_GAP * limit;
    let reach =
        |sample: &Sample| Aabb::around([-widest, widest].map(|it| (sample.point + sample.normal * it).as_vec3()));
    let tree = Bvh::build(samples.len(), 1, |sample| reach(&samples[sample]));
    let found = shown.iter().par_concat(|surface| {
        let mut found = Vec::new();
        for triangle in surface.triangles() {
            let Aabb { min, max } = Aabb::around(triangle);
            let overlaps = |other: &Aabb| other.min.cmple(max).all() && other.max.cmpge(min).all();
            tree.visit(overlaps, |sample| {
                let sample = &samples[sample];
                if let Some(gap) = gap_to(sample, triangle).filter(|gap| (SAME_PLACE * limit..widest).contains(gap)) {
                    found.push((gap, [sample.mesh, surface.mesh]));
                }
            });
        }
        // Many copies of a surface in one place would otherwise each list every sample.
        found.sort_by(|a, b| a.1.cmp(&b.1).then(a.0.total_cmp(&b.0)));
        let of_pairs = found.chunk_by(|a, b| a.1 == b.1);
        Vec::from_iter(of_pairs.flat_map(|gaps| gaps.iter().take(LEAST_LAYER_SAMPLES).copied()))
    });
    let mut of_meshes = vec![Vec::new(); mesh_count];
    for (gap, [first, second]) in found {
        of_meshes[first].push(gap);
        if second != first {
            of_meshes[second].push(gap);
        }
    }
    let narrowest = |mut gaps: Vec<f64>| {
        gaps.sort_by(f64::total_cmp);
        gaps.get(LEAST_LAYER_SAMPLES - 1).copied().unwrap_or(f64::INFINITY)
    };
    of_meshes.into_iter().map(narrowest).collect()
}

/// The distance from `sample` to `triangle`, if that lies straight over or under it and faces the same way.
fn gap_to(sample: &Sample, triangle: [Vec3; 3]) -> Option<f64> {
    let normal = area_normal(triangle).try_normalize().filter(|normal| normal.dot(sample.normal) > PARALLEL)?;
    let [a, b, c] = triangle.map(|corner| corner.as_dvec3() - sample.point);
    let is_inside = [a.cross(b), b.cross(c), c.cross(a)].iter().all(|side| side.dot(sample.normal) >= 0.0);
    is_inside.then(|| a.dot(normal).abs())
}
