//! Poses a scene, and bakes its skinning, morph weights and node transforms into static meshes in world space.

use glam::{DAffine3, DQuat, DVec3};
use mesh_core::{Code, LocalTransform, MeshId, Placement, Property, Scene, Surface, Warnings, WorldView};
use mesh_geom::parallel::Jobs;

use crate::hierarchy::lengths::{self, Factors};
use crate::hierarchy::{flatten, placing, recenter, transform};
use crate::{Result, Selection, posed, select};

/// The pose that the overrides start from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Base {
    /// As a viewer shows the scene before any clip plays.
    #[default]
    Stored,
    /// Every skin in its bind pose, with its topmost bone staying put, and every morph weight 0.
    Rest,
    /// A clip by its number, at a time in seconds. The end keys hold outside it.
    Clip(usize, f32),
}

/// A change to part of a bone's transform relative to its parent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Override {
    /// Sets the translation from the parent's origin.
    Translation(DVec3),
    /// Sets the rotation relative to the parent.
    Rotation(DQuat),
    /// Sets the scale along the bone's own axes.
    Scale(DVec3),
    /// Adds to the translation.
    Shift(DVec3),
    /// Rotates the bone further, about its own axes.
    Turn(DQuat),
}

/// A state of the nodes and the morph targets.
#[derive(Clone, Debug, Default)]
pub struct Pose {
    /// The pose that the overrides apply to.
    pub base: Base,
    /// Overrides, each after the name, glob or number of its bones. If no bone matches, nodes are tried.
    pub bones: Vec<(String, Override)>,
    /// The name, glob or number of a robot's joints, each with their value in radians or in units.
    pub joints: Vec<(String, f64)>,
    /// The name, glob or number of morph targets, each with their weight.
    pub morphs: Vec<(String, f64)>,
}

/// Makes `pose` the stored one. Nothing else changes.
pub fn apply_pose(scene: &mut Scene, pose: &Pose) -> Result<()> {
    match pose.base {
        Base::Stored => {}
        Base::Clip(clip, time) => {
            let clip = scene.clips[clip].clone();
            scene.play(&clip, time);
            scene.play_visibility(&clip, time);
        }
        Base::Rest => {
            for (node, local) in flatten::bind_locals(scene) {
                scene.nodes[node].transform = LocalTransform::Trs(local);
            }
            for node in &mut scene.nodes {
                node.morph_weights.clear();
            }
            for mesh in &mut scene.meshes {
                mesh.morph_weights.clear();
            }
        }
    }
    crate::robot::joints::set(scene, &pose.joints)?;
    for (pattern, change) in &pose.bones {
        let as_nodes = || Selection::of_nodes(scene, std::slice::from_ref(pattern));
        let nodes = match select::bones(scene, pattern) {
            Ok(bones) => bones,
            Err(_) if scene.skins.is_empty() => as_nodes()?.ids(&scene.nodes).collect(),
            Err(miss) if pattern.parse::<usize>().is_ok() => return Err(miss),
            Err(miss) => as_nodes().map_err(|_| miss)?.ids(&scene.nodes).collect(),
        };
        for node in nodes {
            let mut trs = scene.nodes[node].transform.trs();
            match *change {
                Override::Translation(translation) => trs.translation = translation,
                Override::Rotation(rotation) => trs.rotation = rotation,
                Override::Scale(scale) => trs.scale = scale,
                Override::Shift(offset) => trs.translation += offset,
                Override::Turn(rotation) => trs.rotation = trs.unit_rotation() * rotation,
            }
            scene.nodes[node].transform = LocalTransform::Trs(trs);
        }
    }
    for (pattern, weight) in &pose.morphs {
        set_morph(scene, pattern, *weight)?;
    }
    Ok(())
}

/// Makes the morph targets that `pattern` chooses count with `weight`, in place of their default.
pub fn set_morph(scene: &mut Scene, pattern: &str, weight: f64) -> Result<()> {
    let chosen = Selection::of_morphs(scene, &[pattern.to_owned()])?;
    let counts: Vec<usize> = scene.meshes.iter().map(|mesh| mesh.morphs().len()).collect();
    let of_nodes = scene.nodes.iter_mut().filter(|node| !node.morph_weights.is_empty());
    let of_nodes = of_nodes.filter_map(|node| Some((node.mesh?, &mut node.morph_weights)));
    for (mesh, weights) in of_nodes.chain(scene.meshes.entries_mut().map(|(id, mesh)| (id, &mut mesh.morph_weights))) {
        for target in chosen[mesh].numbers(counts[mesh]) {
            weights.resize(counts[mesh], 0.0);
            weights[target] = weight;
        }
    }
    Ok(())
}

/// Leaves a scene without skins, bones, morph targets or clips. Cameras, lights and sockets stay, where the pose
/// puts them. A robot is only moved, and keeps its links and joints.
pub fn pose(scene: &mut Scene, pose: &Pose, warnings: &mut Warnings) -> Result<()> {
    apply_pose(scene, pose)?;
    if scene.is_robot() && scene.skins.is_empty() && scene.clips.is_empty() {
        return Ok(());
    }
    if let Base::Clip(clip, _) = pose.base
        && scene.clips[clip].channels.iter().any(|channel| channel.property == Property::Other)
    {
        warnings.add(Code::LostAnimation, "only the clip's transforms, morph weights and visibility are posed");
    }
    scene.clips.clear();
    scene.with_levels_attached(|scene| bake_stored_pose(scene, warnings))
}

fn bake_stored_pose(scene: &mut Scene, warnings: &mut Warnings) -> Result<()> {
    if scene.has_far_part() {
        recenter::widen_positions(scene);
    }
    deform(scene, warnings)?;

    // Without bones, a skin still tells the baking that its meshes are in world space already.
    let was_bone = scene.mark(scene.bones());
    for skin in &mut scene.skins {
        skin.bones.clear();
        skin.inverse_binds.clear();
    }
    placing::remove_unused_nodes(scene, &was_bone);
    transform::bake(scene, warnings)?;
    scene.retain_skins(|_, _| false);
    for surface in scene.surfaces_mut() {
        (surface.weights, surface.stored_bounds) = (None, None);
    }
    placing::remove_unused_morphing(scene);
    recenter::recenter_meshes(scene);
    scene.stored_bounds = None;
    Ok(())
}

/// Applies morph weights, and takes skinned surfaces into world space.
fn deform(scene: &mut Scene, warnings: &mut Warnings) -> Result<()> {
    Selection::ALL.unshare(scene);
    let users = placing::split_shared_meshes(scene, |scene, node| {
        let weights = scene.morph_weights_of(node).iter().enumerate().filter(|(_, weight)| **weight != 0.0);
        (scene.nodes[node].skin, weights.map(|(target, weight)| (target, weight.to_bits())).collect::<Vec<_>>())
    })?;
    let worlds = scene.world_transforms();
    let of_skins: Vec<Factors> = scene.skins.iter().map(|skin| Factors::of_skin(&skin.matrices(&worlds))).collect();
    let skins: Vec<_> = users.iter().map(|&(_, node)| scene.nodes[node?].skin).collect();
    lengths::scale_volumes(scene, |mesh, _, surface| match skins[mesh] {
        Some(skin) if surface.weights.is_some() => of_skins[skin],
        _ => Factors::ONE,
    });
    let mut meshes = std::mem::take(&mut scene.meshes);
    let view = scene.world();
    let results = meshes.iter_mut().zip(users).enumerate().par_map(|(index, (mesh, (_, node)))| {
        let shown = node.map(|node| &view.scene().nodes[node]);
        let own_weights = shown.map(|node| &node.morph_weights).filter(|weights| !weights.is_empty());
        let morph_weights = own_weights.unwrap_or(&mesh.morph_weights);
        let skin = shown.and_then(|node| node.skin);
        let placement = Placement { node, mesh: MeshId(index), skin, world: DAffine3::IDENTITY, morph_weights };
        let morphs = mesh.surfaces.iter().flat_map(|surface| surface.morphs.iter().zip(morph_weights));
        let unapplied = morphs.filter(|(_, weight)| **weight != 0.0).flat_map(|(morph, _)| &morph.custom);
        let unapplied: Vec<String> = unapplied.map(|attribute| attribute.name.clone()).collect();
        let each = mesh.surfaces.iter_mut().par_map(|it| deform_surface(it, &view, &placement));
        each.collect::<Result<()>>().map(|()| unapplied)
    });
    let results: Vec<Result<Vec<String>>> = results.collect();
    scene.meshes = meshes;
    for unapplied in results {
        for name in unapplied? {
            warnings.add(Code::LostMorph, format!("the morphing of {name} is not posed"));
        }
    }
    Ok(())
}

fn deform_surface(surface: &mut Surface, view: &WorldView, placement: &Placement) -> Result<()> {
    let is_morphed = placement.morph_weights.iter().take(surface.morphs.len()).any(|&weight| weight != 0.0);
    let weights = surface.weights.clone();
    posed::bake_into_world(surface, view, placement)?;
    surface.weights = weights;
    if is_morphed && !surface.normals.is_empty() {
        // A blend of perpendicular frames is not perpendicular.
        let normals = &surface.normals;
        surface.tangents.update(|row, tangent| {
            tangent.truncate().reject_from(normals[row]).normalize_or(tangent.truncate()).extend(tangent.w)
        });
    }
    Ok(())
}
