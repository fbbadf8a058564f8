//! Rounds vertices and reduces clips together, so that no vertex is ever farther than a tolerance from where it was.
//!
//! Values are only rounded, and stay floats in the model: a writer finds the short form that holds them exactly. So no
//! node, pivot, skin or material changes, as they would to scale integer positions back.
//!
//! A vertex strays by the sum of three errors: that of its rounded position and morph offsets, that of its rounded skin
//! weights, and that of the clip. They take their shares of the tolerance in that order, and each leaves what it does
//! not use to the next.

mod attributes;
mod contacts;
mod instances;
mod measure;
mod positions;
mod skin_weights;

use mesh_core::{Scene, Surface};

use crate::animation::reduce::rig::{Rig, max_of};
use crate::animation::reduce::{self, Counts, USED_SHARE};
use crate::{Length, Result, Selection, Storage, length};

/// The range of the share of the tolerance that a moving mesh gets. The rest is for the clips.
const LEAST_MESH_SHARE: f64 = 0.3;
const MOST_MESH_SHARE: f64 = 0.75;

/// What a scene is fitted to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The farthest that a vertex, a socket or a camera may move, in any frame of any clip. With 0, no vertex attribute
    /// is rounded either.
    pub tolerance: Length,
    /// How the result is to be stored.
    pub storage: Storage,
}

impl Default for Options {
    fn default() -> Self {
        Self { tolerance: Length::Share(0.0005), storage: Storage::default() }
    }
}

/// The errors of a fitted scene. Distances are in scene units.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The diagonal of the scene's bounding box.
    pub diagonal: f64,
    /// The tolerance that was kept to.
    pub tolerance: f64,
    /// A bound on how far any vertex, socket or camera has moved, over all frames.
    pub max_error: f64,
    /// The farthest that a vertex has moved in the stored pose, and in the frames where that bound is highest.
    pub measured_error: f64,
    /// The number of those poses.
    pub measured_poses: usize,
    /// The farthest that a UV has moved, in texels.
    pub uv_error: f64,
    /// The most that a normal or a tangent has turned, in degrees.
    pub normal_error: f64,
    /// The size of the clips before.
    pub clips_before: Counts,
    /// Their size afterwards.
    pub clips_after: Counts,
}

impl Report {
    /// The report for a scene that was put back as it was.
    #[doc(hidden)]
    pub fn undone(&self) -> Self {
        let Self { diagonal, tolerance, clips_before, .. } = *self;
        Self { diagonal, tolerance, clips_before, clips_after: clips_before, ..Self::default() }
    }
}

/// Fits `scene`, whose surfaces must each have one index list.
pub fn fit(scene: &mut Scene, options: &Options) -> Result<Report> {
    let diagonal = length::diagonal_with_nodes(scene)?;
    scene.with_levels_attached(|scene| fit_attached(scene, options, diagonal))
}

fn fit_attached(scene: &mut Scene, options: &Options, diagonal: f64) -> Result<Report> {
    let source = scene.clone();
    let rig = Rig::new(&source, diagonal);
    let tolerance = options.tolerance.at(diagonal);
    let limit = USED_SHARE * tolerance;
    let mut report = Report { diagonal, tolerance, clips_before: Counts::of(scene), ..Report::default() };

    let mut mesh_errors = vec![0.0; scene.meshes.len()];
    if limit > 0.0 && options.storage != Storage::Floats {
        let share = mesh_share(&source);
        if options.storage == Storage::Filtered {
            mesh_errors = positions::round(scene, &rig, limit, share);
        }
        let allowances = Vec::from_iter(mesh_errors.iter().map(|error| share * (limit - error)));
        for (mesh, error) in skin_weights::round(scene, &rig, &allowances, options.storage)?.into_iter().enumerate() {
            mesh_errors[mesh] += error;
        }
        attributes::round(scene, options.storage, &mut report);
    }
    let (clips, worst) = reduce::reduced_clips(&rig, &Selection::ALL, limit, &mesh_errors, options.storage)?;
    scene.clips = clips;

    report.clips_after = Counts::of(scene);
    report.max_error = max_of(mesh_errors.into_iter().chain(worst.iter().map(|worst| worst.error)));
    (report.measured_error, report.measured_poses) = measure::farthest_move(&source, scene, &worst);
    Ok(report)
}

/// The share of the tolerance for the meshes that clips move. Halving a share costs a bit for each number that it is
/// spent on, so the total is least where the shares are as the numbers of vertices and of keys.
fn mesh_share(scene: &Scene) -> f64 {
    let vertices: usize = scene.surfaces().map(|surface| surface.positions.len()).sum();
    let keys: usize = scene.channels().filter(|it| !reduce::is_constant(it)).map(|channel| channel.times.len()).sum();
    (vertices as f64 / (vertices + keys).max(1) as f64).clamp(LEAST_MESH_SHARE, MOST_MESH_SHARE)
}

/// Whether the positions of `surface` must stay as they are: it has Gaussian splats, which may be far smaller than the
/// tolerance, or data that is not understood and may depend on them.
fn is_untouchable(surface: &Surface) -> bool {
    surface.has_splats() || !surface.carried.opaque().is_empty()
}
