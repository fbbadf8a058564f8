//! Drops and rounds the keys of clips, so that nothing moves by more than a distance in the world.
//!
//! The error is that of whole poses, through the hierarchy and the skin, as in Frechette's Animation Compression
//! Library: it is taken at the corners of a box around what each node carries. A skinned vertex is a blend of points in
//! its bones' boxes, so it strays no farther than they do. A tolerance for each channel alone would add up along a
//! limb.
//!
//! A constant channel keeps one key. It is left out only where no clip moves that property from the stored pose,
//! since some engines would otherwise keep the value of the clip that played before. Clips keep their lengths.

mod curve;
mod fit;
mod frames;
pub(crate) mod limb;
pub(crate) mod rig;
mod timelines;

use foldhash::HashSet;
use mesh_core::{Channel, Clip, Mesh, MeshId, NodeId, Property, Scene};
use mesh_geom::parallel::Jobs;

use crate::grid::Storage;
use crate::{Length, Result, Selection, length};
use curve::{Curve, Form, Lever};
use frames::Frames;
pub(crate) use frames::is_constant;
use limb::Limb;
use rig::{LEAST_REACH, Rig, max_of};

/// The share of a tolerance that is used. The rest covers the times between the checked frames, and a viewer's
/// rounding.
pub(crate) const USED_SHARE: f64 = 0.95;

/// The share of what a mesh has left of the tolerance that its morph weights may use, if nodes move too.
const MORPH_SHARE: f64 = 0.4;

/// The size of the clips of a scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// The channels of all clips.
    pub channels: usize,
    /// The keys of all those channels.
    pub keys: usize,
}

impl Counts {
    /// The counts of `scene`.
    pub fn of(scene: &Scene) -> Self {
        Self { channels: scene.channels().count(), keys: scene.channels().map(|channel| channel.times.len()).sum() }
    }
}

/// Drops keys from the chosen `clips`, and leaves the values of the others as they are. Returns a bound on how far that
/// moves any vertex, socket or camera, in scene units.
pub fn reduce(scene: &mut Scene, clips: &Selection, tolerance: Length) -> Result<f64> {
    let diagonal = length::diagonal_with_nodes(scene)?;
    scene.with_levels_attached(|scene| {
        let rig = Rig::new(scene, diagonal);
        let no_errors = vec![0.0; scene.meshes.len()];
        let (reduced, worst) =
            reduced_clips(&rig, clips, USED_SHARE * tolerance.at(diagonal), &no_errors, Storage::Floats)?;
        scene.clips = reduced;
        Ok(max_of(worst.iter().map(|worst| worst.error)))
    })
}

/// The largest error of a clip, or of a part of one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Worst {
    /// A bound on the distance in the world.
    pub error: f64,
    /// When it is reached, in seconds.
    pub time: f32,
}

impl Worst {
    fn or_worse(self, other: Self) -> Self {
        if other.error > self.error { other } else { self }
    }
}

/// How much error there is room for.
struct Budget {
    /// The distance in the world that anything may move by in all.
    limit: f64,
    /// For each node, how much of that is taken by errors in the meshes that it carries.
    spent: Vec<f64>,
    /// For each mesh, how far its vertices are off already.
    mesh_errors: Vec<f64>,
    /// For each mesh, how far errors in its morph weights may move it.
    morph_allowances: Vec<f64>,
    /// For each mesh, the [`morph_reach`] of each target.
    morph_reaches: Vec<Vec<f64>>,
    storage: Storage,
}

impl Budget {
    fn new(rig: &Rig, limit: f64, mesh_errors: &[f64], storage: Storage) -> Self {
        let scene = rig.scene;
        let morphed = scene.channels().filter(|channel| channel.property == Property::MorphWeights);
        let is_morphed = scene.meshes.mark(morphed.filter_map(|channel| scene.nodes[channel.node?].mesh));
        let share = if scene.channels().any(|channel| channel.moved_node().is_some()) { MORPH_SHARE } else { 1.0 };
        let allowance = |mesh| if is_morphed[mesh] { share * max_of([limit - mesh_errors[mesh]]) } else { 0.0 };
        let morph_allowances: Vec<f64> = (0..scene.meshes.len()).map(allowance).collect();
        let spent =
            rig.carried_meshes.iter().map(|all| max_of(all.iter().map(|&it| mesh_errors[it] + morph_allowances[it])));
        let reaches =
            |(id, mesh): (MeshId, &Mesh)| (0..mesh.morphs().len()).map(|it| morph_reach(rig, id, it)).collect();
        let morph_reaches = scene.meshes.entries().map(reaches).collect();
        Self {
            limit,
            morph_reaches,
            spent: spent.collect(),
            mesh_errors: mesh_errors.to_vec(),
            morph_allowances,
            storage,
        }
    }
}

struct Reduced {
    channel: Channel,
    form: Form,
}

/// All the clips of the rig's scene with the chosen ones reduced, and the largest error of each. The positions of each
/// mesh are off by its `mesh_errors` already, which count towards the `limit`.
pub(crate) fn reduced_clips(
    rig: &Rig,
    chosen: &Selection,
    limit: f64,
    mesh_errors: &[f64],
    storage: Storage,
) -> Result<(Vec<Clip>, Vec<Worst>)> {
    let clips = &rig.scene.clips;
    let budget = Budget::new(rig, limit, mesh_errors, storage);
    let results = clips.iter().enumerate().par_map(|(number, clip)| {
        if chosen.contains(number) { reduce_clip(rig, clip, &budget) } else { Ok((unchanged(clip), Worst::default())) }
    });
    let (reduced, worst): (Vec<Vec<Reduced>>, Vec<Worst>) = results.collect::<Result<_>>()?;

    let needed =
        reduced.iter().flatten().filter(|it| it.form != Form::Rest || !it.channel.carried.remainder().is_empty());
    let animated: HashSet<Target> = needed.map(|it| (it.channel.node, it.channel.property)).collect();
    let clips = clips.iter().zip(reduced).map(|(clip, reduced)| without_idle_channels(clip, reduced, &animated));
    Ok((clips.collect(), worst))
}

type Target = (Option<NodeId>, Property);

fn unchanged(clip: &Clip) -> Vec<Reduced> {
    clip.channels.iter().map(|channel| Reduced { channel: channel.clone(), form: Form::Unchanged }).collect()
}

/// The time of the first key of `clip`.
pub(crate) fn start_of(clip: &Clip) -> f32 {
    clip.channels.iter().map(|channel| channel.times[0]).reduce(f32::min).unwrap_or(0.0)
}

fn reduce_clip(rig: &Rig, clip: &Clip, budget: &Budget) -> Result<(Vec<Reduced>, Worst)> {
    let start = start_of(clip);
    let mut all = unchanged(clip);
    let mut worst = Worst::default();
    let limbs = Limb::all_of(rig, clip);
    for (limb, result) in limbs.iter().zip(limbs.iter().par_map(|limb| fit::fit(limb, budget, start))) {
        let (reduced, worst_of_limb) = result?;
        worst = worst.or_worse(worst_of_limb);
        for (&index, reduced) in limb.indices.iter().zip(reduced) {
            all[index] = reduced;
        }
    }
    for (channel, reduced) in clip.channels.iter().zip(&mut all) {
        let is_all_weights = channel.property == Property::MorphWeights && channel.width() > 0;
        let Some(node) = channel.node.filter(|_| is_all_weights) else { continue };
        let Some(mesh) = rig.scene.nodes[node].mesh else { continue };
        let frames = Frames::of(&[channel], channel.width(), &rig.scene.limits)?;
        let mut reaches = budget.morph_reaches[mesh].clone();
        reaches.resize(channel.width(), rig.diagonal);
        let lever = Lever::Weights(reaches);
        let mut curve = Curve::new(channel, &frames, lever, None, budget.storage);
        curve.fit(budget.morph_allowances[mesh]);
        *reduced = Reduced { channel: curve.channel(&curve.own_keys, start), form: curve.form };
        let error = budget.mesh_errors[mesh] + budget.morph_allowances[mesh];
        worst = worst.or_worse(Worst { error, time: frames.times[frames.times.len() / 2] });
    }
    Ok((all, worst))
}

/// The farthest that a morph target of `mesh` moves a vertex in the world. A target that moves little may still change
/// normals or colours, so its weight is kept as if it moved more.
fn morph_reach(rig: &Rig, mesh: MeshId, target: usize) -> f64 {
    let morphs = rig.scene.meshes[mesh].surfaces.iter().filter_map(|surface| surface.morphs.get(target));
    let longest =
        max_of(morphs.flat_map(|morph| morph.positions.iter()).map(|offset| offset.as_dvec3().length_squared()));
    (longest.sqrt() * rig.mesh_stretches[mesh]).max(LEAST_REACH * rig.diagonal)
}

/// `source` with those of its `reduced` channels whose targets are `animated`, and with its first and last time.
fn without_idle_channels(source: &Clip, mut reduced: Vec<Reduced>, animated: &HashSet<Target>) -> Clip {
    let mut keep = Vec::from_iter(reduced.iter().map(|it| animated.contains(&(it.channel.node, it.channel.property))));
    let ends = [start_of(source), source.duration()];
    let is_reached = |end: &f32| reduced.iter().zip(&keep).any(|(it, &keep)| keep && it.channel.times.contains(end));
    if !ends.iter().all(is_reached) {
        // Only constant channels lose their ends, so there is one. One that is kept anyway comes first.
        let constants = (0..reduced.len()).filter(|&index| matches!(reduced[index].form, Form::Rest | Form::Constant));
        if let Some(index) = constants.min_by_key(|&index| !keep[index]) {
            keep[index] = true;
            if ends[0] < ends[1] {
                let channel = &mut reduced[index].channel;
                channel.times = ends.to_vec().into();
                channel.values = channel.values.repeat(ends.len()).into();
            }
        }
    }
    let channels = reduced.into_iter().zip(keep).filter(|(_, keep)| *keep).map(|(it, _)| it.channel).collect();
    Clip { name: source.name.clone(), channels, carried: source.carried.clone() }
}
