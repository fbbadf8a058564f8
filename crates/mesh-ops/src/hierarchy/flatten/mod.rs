//! Bakes the hierarchy away, for formats that have none. What a viewer shows before any clip plays stays the same.
//!
//! Each appearance of a mesh becomes a mesh in world space. The only other nodes left are bones, under one skin that
//! is bound in the stored pose. A node that a clip moves becomes a bone too, and carries its meshes rigidly.

mod bind_pose;
mod skeleton;

use mesh_core::{Code, Mesh, Placement, Scene, SkinId, Surface, Warnings, WorldView, counted};
use mesh_geom::parallel::Jobs;

use crate::geometry::weights;
use crate::{Error, Result, Selection, posed};
pub(crate) use bind_pose::{bind_locals, collapsed_axes, expand_collapsed, hold_stored_pose};
pub(crate) use skeleton::Skeleton;

/// Flattens `scene`. Without `keep_bones`, skins are applied and go, along with all clips.
pub fn flatten(scene: &mut Scene, keep_bones: bool, warnings: &mut Warnings) -> Result<()> {
    if keep_bones && bind_pose::expand_collapsed(scene) > 0 {
        warnings
            .add(Code::LostSkin, "a node that is stored at a scale near 0 and grown by a clip is written at full size");
    }
    if keep_bones && bind_pose::use_bind_pose_if_needed(scene) {
        let message = "the skeleton is stored in a pose other than its bind pose, and is written in the bind pose";
        warnings.add(Code::LostSkin, format!("{message} so that its clips stay exact"));
    }
    Selection::ALL.unshare(scene);
    let view = scene.world();
    let placements = posed::placements(&view)?;
    warn_of_unshown(scene, &placements, warnings);
    let skeleton = if keep_bones { Skeleton::of(scene) } else { Skeleton::none(scene) };
    if skeleton.count() > usize::from(u16::MAX) {
        return Err(Error::too_large(format!("{} bones are more than one skin can have", skeleton.count())));
    }
    let meshes = placements.iter().par_map(|placement| bake(&view, placement, &skeleton));
    let meshes = meshes.collect::<Result<Vec<Mesh>>>()?;
    warn_of_empty_nodes(scene, &skeleton, warnings);

    skeleton.replace_hierarchy(scene);
    scene.meshes.clear();
    for mesh in meshes {
        let skin = mesh.surfaces.iter().any(|surface| surface.weights.is_some()).then_some(SkinId(0));
        let node = scene.add_mesh(mesh);
        scene.nodes[node].skin = skin;
    }
    Ok(())
}

fn warn_of_unshown(scene: &Scene, placements: &[Placement], warnings: &mut Warnings) {
    let shown = scene.meshes.mark(placements.iter().map(|placement| placement.mesh));
    match shown.iter().filter(|&&shown| !shown).count() {
        0 if scene.root_sets.len() > 1 => warnings.add(Code::LostGeometry, "only the default scene is kept"),
        0 => {}
        count if scene.switches().contains(&true) => warnings.add(
            Code::LostGeometry,
            format!("only what is visible at full detail is kept, which leaves out {}", counted(count, "mesh")),
        ),
        count => warnings.add(
            Code::LostGeometry,
            format!("only the default scene is kept, which leaves out {}", counted(count, "mesh")),
        ),
    }
}

/// Sockets and markers have nothing to be baked into.
fn warn_of_empty_nodes(scene: &Scene, skeleton: &Skeleton, warnings: &mut Warnings) {
    let is_bone = scene.mark(scene.bones());
    let nodes = scene
        .shown_nodes()
        .into_iter()
        .filter(|&node| !is_bone[node] && !skeleton.is_bone(node))
        .map(|it| &scene.nodes[it]);
    let empty: Vec<_> = nodes
        .filter(|it| it.mesh.is_none() && it.children.is_empty() && !it.relies_on_own_axes() && !it.name.is_empty())
        .collect();
    if let Some(first) = empty.first() {
        warnings.add(
            Code::LostData,
            format!("baking the hierarchy leaves out {}, such as '{}'", counted(empty.len(), "empty node"), first.name),
        );
    }
}

/// A copy of the placed mesh in world space, weighted to the bones of `skeleton`.
fn bake(view: &WorldView, placement: &Placement, skeleton: &Skeleton) -> Result<Mesh> {
    let scene = view.scene();
    let mesh = &scene.meshes[placement.mesh];
    // Artists name objects rather than their data, and instances differ only there.
    let name = placement.node.map(|node| &scene.nodes[node].name).filter(|name| !name.is_empty()).unwrap_or(&mesh.name);
    let bake_surface = |source: &Surface| {
        let mut surface = source.clone();
        if !name.is_empty() && (surface.name == mesh.name || mesh.name.is_empty()) {
            surface.name.clone_from(name);
        }
        surface.weights = match posed::move_into_world(&mut surface, view, placement)? {
            Some(skin) => surface.weights.take().and_then(|weights| skeleton.rebind(weights, &scene.skins[skin])),
            None => placement
                .node
                .and_then(|node| skeleton.carrier(node))
                .map(|bone| weights::rigid(bone, surface.positions.len())),
        };
        Ok(Surface { stored_bounds: source.stored_bounds, ..surface })
    };
    Ok(Mesh {
        name: name.clone(),
        surfaces: mesh.surfaces.iter().map(bake_surface).collect::<Result<_>>()?,
        ..Mesh::default()
    })
}
