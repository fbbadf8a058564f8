//! The bounding box and the smallest bounding sphere of everything that some clips show.
//!
//! A clip is sampled at its keys, and between them until a few probe points move in straight lines to within
//! [`STRAIGHT`]. Only the samples' own bounds are kept, so memory does not grow with the length of a clip.

use glam::Vec3;
use mesh_core::{
    Aabb, Bounds, Clip, Interpolation, Limits, Remedy, Scene, Setting, Sphere, Stream, Surface, Topology, counted,
};
use mesh_geom::parallel::Jobs;

use crate::{Error, Result, Selection, posed};

/// How far a probe may stray from a straight line, as a share of the diagonal of the probes' bounding box.
const STRAIGHT: f64 = 1e-4;
/// Splitting in three this often follows half a turn between two keys closely enough.
const MOST_SPLITS: usize = 5;
/// The sphere stops growing after this many rounds, or when no point lies outside it by more than this share.
const MOST_ROUNDS: usize = 30;
const RADIUS_TOLERANCE: f64 = 1e-6;

/// The bounds of the chosen surfaces throughout the chosen clips.
pub fn clip_bounds(scene: &Scene, selection: &Selection, clips: &Selection) -> Result<Bounds> {
    let mut whole = posed::stripped(scene, selection);
    // What a clip shows at any time counts throughout.
    for channel in clips.numbers(scene.clips.len()).flat_map(|clip| &scene.clips[clip].channels) {
        if let (Some(node), mesh_core::Property::Visibility) = (channel.node, channel.property) {
            whole.nodes[node].hidden &= channel.values.iter().all(|&is_visible| is_visible == 0.0);
        }
    }
    selection.surfaces(&mut whole).into_iter().par_each(|surface| {
        surface.color_sets = Vec::new();
        surface.vertex_indices = None;
        surface.drop_unused();
    });
    let mut probes = whole.clone();
    selection.surfaces(&mut probes).into_iter().par_each(keep_probes);
    let points_at = |scene: &Scene, &(clip, time): &(&Clip, f32)| -> Result<Vec<Stream<Vec3>>> {
        Ok(posed::surfaces_at(scene, selection, clip, time)?.into_iter().map(|it| it.surface.positions).collect())
    };
    let chosen =
        Vec::from_iter(clips.numbers(scene.clips.len()).map(|it| (&scene.clips[it], key_times(&scene.clips[it]))));
    let keys: usize = chosen.iter().map(|(_, keys)| keys.len()).sum();
    let meshes = posed::placements(&whole.world())?.len();
    if Limits::frames_of(keys, meshes) > scene.limits.frames {
        let size = format!("{keys} keys of {}", counted(meshes, "mesh"));
        let limit = scene.limits.frames;
        return Err(Error::too_large(format!("{size} are past the limit of {limit} frames"))
            .with_remedy(Remedy::Raise(Setting::MaxFrames)));
    }
    let mut samples = Vec::new();
    for (clip, keys) in chosen {
        let probes_at = |time| Ok(points_at(&probes, &(clip, time))?.iter().flat_map(|it| it.to_vec()).collect());
        samples.extend(sample_times(keys, &probes_at)?.into_iter().map(|time| (clip, time)));
    }

    let each = samples.iter().par_map(|sample| Bounds::of(&points_at(&whole, sample)?).ok_or_else(Error::no_geometry));
    let each = each.collect::<Result<Vec<Bounds>>>()?;
    let aabb = each.iter().map(|bounds| bounds.aabb).fold(Aabb::EMPTY, Aabb::union);
    let mut sphere = Sphere { center: each.first().ok_or_else(Error::no_geometry)?.sphere.center, radius: 0.0 };
    let mut outermost: Vec<Vec3> = Vec::new();
    // Each round adds every sample's farthest outsider. Real clips take three or four.
    for round in 0.. {
        let outsiders = samples.iter().zip(&each).par_map(|(sample, own)| {
            let is_inside = own.sphere.center.distance(sphere.center) + own.sphere.radius < sphere.radius;
            let points = if is_inside { Vec::new() } else { points_at(&whole, sample)? };
            let distances = points.iter().flat_map(|it| it.iter()).map(|&it| (distance(it, sphere.center), it));
            Ok(distances.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.0 > sphere.radius.into()))
        });
        let outsiders = outsiders.collect::<Result<Vec<_>>>()?;
        let reach = outsiders.iter().flatten().map(|outsider| outsider.0).fold(0.0, f64::max);
        if reach <= f64::from(sphere.radius) * (1.0 + RADIUS_TOLERANCE) || round == MOST_ROUNDS {
            sphere.radius = if reach > 0.0 { (reach as f32).next_up() } else { sphere.radius };
            break;
        }
        outermost.extend(outsiders.into_iter().flatten().map(|outsider| outsider.1));
        sphere = Sphere::smallest(&[&outermost]).unwrap_or(sphere);
    }
    Ok(Bounds { aabb, sphere })
}

fn distance(a: Vec3, b: Vec3) -> f64 {
    a.as_dvec3().distance(b.as_dvec3())
}

/// Keeps the outermost positions of each bone, and those that each morph target moves most.
fn keep_probes(surface: &mut Surface) {
    let mut extremes = std::collections::BTreeMap::<u16, [usize; 6]>::new();
    for (position, point) in surface.positions.iter().enumerate() {
        let strongest = surface.weights.as_ref().and_then(|it| it.of(position).max_by(|a, b| a.1.total_cmp(&b.1)));
        let known = extremes.entry(strongest.map_or(0, |(bone, _)| bone)).or_insert([position; 6]);
        for (side, known) in known.iter_mut().enumerate() {
            let ahead = point[side % 3] - surface.positions[*known][side % 3];
            if (side < 3 && ahead < 0.0) || (side >= 3 && ahead > 0.0) {
                *known = position;
            }
        }
    }
    let most_moved = surface.morphs.iter().filter_map(|morph| {
        let lengths = morph.positions.iter().map(|offset| offset.length_squared());
        Some(lengths.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?.0)
    });
    surface.position_indices = extremes.into_values().flatten().chain(most_moved).map(|it| it as u32).collect();
    surface.topology = Topology::Points;
    surface.drop_unused();
}

type ProbesAt<'a> = dyn Fn(f32) -> Result<Vec<Vec3>> + Sync + 'a;

fn key_times(clip: &Clip) -> Vec<f32> {
    let mut keys = vec![0.0];
    for channel in &clip.channels {
        keys.extend(channel.times.iter());
        if channel.interpolation == Interpolation::Step {
            keys.extend(channel.times.iter().map(|time| time.next_down()));
        }
    }
    keys.sort_by(f32::total_cmp);
    keys.dedup();
    keys.shrink_to_fit();
    keys
}

fn sample_times(mut keys: Vec<f32>, probes_at: &ProbesAt) -> Result<Vec<f32>> {
    let between = keys.windows(2).par_map(|ends| {
        let mut times = Vec::new();
        let ends = [(ends[0], &probes_at(ends[0])?[..]), (ends[1], &probes_at(ends[1])?[..])];
        split(ends, probes_at, MOST_SPLITS, &mut times).map(|()| times)
    });
    for times in between {
        keys.extend(times?);
    }
    Ok(keys)
}

/// Thirds rather than halves, since the middle of an S-curve lies on its chord.
fn split([from, to]: [(f32, &[Vec3]); 2], probes_at: &ProbesAt, splits: usize, times: &mut Vec<f32>) -> Result<()> {
    let thirds = [1.0, 2.0].map(|third| from.0 + (to.0 - from.0) * third / 3.0);
    if splits == 0 || !(from.0 < thirds[0] && thirds[1] < to.0) {
        return Ok(());
    }
    let inner = [probes_at(thirds[0])?, probes_at(thirds[1])?];
    let tolerance = STRAIGHT * Aabb::of(from.1).union(Aabb::of(to.1)).diagonal();
    let strays = |points: &[Vec3], share: f32| {
        (0..points.len()).any(|at| distance(points[at], from.1[at].lerp(to.1[at], share)) > tolerance)
    };
    if strays(&inner[0], 1.0 / 3.0) || strays(&inner[1], 2.0 / 3.0) {
        times.extend(thirds);
        let stops = [from, (thirds[0], &inner[0][..]), (thirds[1], &inner[1][..]), to];
        for ends in stops.windows(2) {
            split([ends[0], ends[1]], probes_at, splits - 1, times)?;
        }
    }
    Ok(())
}
