//! Meets the needs of a format whose data goes to a GPU as it is.

use glam::{DAffine3, Vec2, Vec4};
use mesh_core::parallel::Jobs;
use mesh_core::{
    Attribute, Code, Component, Interpolation, Node, Property, Scene, Surface, TextureRole, Warnings, counted,
};

use crate::{mend, weights};

/// Values are put right only in a `foreign` scene; structure always.
pub fn make_drawable(scene: &mut Scene, foreign: bool, warnings: &mut Warnings) {
    drop_empty(scene, warnings);
    normalize_rotations(scene);
    if foreign {
        supply_uvs(scene, warnings);
        scene.surfaces_mut().flat_map(|surface| &mut surface.custom).for_each(|it| make_finite_floats(it, warnings));
        let surfaces = scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces);
        let clamped: usize = surfaces.par_map(mend_ranges).sum();
        if clamped > 0 {
            warnings.add(Code::Repaired, format!("clamped {} to the range from 0 to 1", counted(clamped, "colour")));
        }
        (0..scene.skins.len()).for_each(|skin| root_skin(scene, skin));
    }
    scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces).par_each(Surface::make_single_index);
}

fn mend_ranges(surface: &mut Surface) -> usize {
    mend::lengths(surface);
    if let Some(weights) = &mut surface.weights {
        weights::normalize(weights, usize::MAX);
    }
    mend::color_range(surface)
}

/// A vertex attribute may be neither a 32-bit integer nor infinite.
fn make_finite_floats(attribute: &mut Attribute, warnings: &mut Warnings) {
    let name = &attribute.name;
    let words = attribute.data.as_chunks::<4>().0.iter().copied();
    let floats: Vec<f32> = match attribute.component {
        Component::U32 if !attribute.normalized => {
            let integers = words.map(u32::from_le_bytes);
            if integers.clone().any(|it| f64::from(it as f32) != f64::from(it)) {
                warnings.add(Code::LostAttribute, format!("attribute {name} is rounded to 32-bit floats"));
            }
            integers.map(|it| it as f32).collect()
        }
        Component::F32 if words.clone().any(|word| !f32::from_le_bytes(word).is_finite()) => {
            warnings.add(Code::Repaired, format!("values of attribute {name} that are not finite are set to 0"));
            words.map(f32::from_le_bytes).map(|it| if it.is_finite() { it } else { 0.0 }).collect()
        }
        _ => return,
    };
    (attribute.component, attribute.data) = (Component::F32, floats.into_iter().flat_map(f32::to_le_bytes).collect());
}

fn drop_empty(scene: &mut Scene, warnings: &mut Warnings) {
    for clip in scene.clips.extract_if(.., |clip| clip.channels.is_empty()) {
        warnings.add_at(Code::LostAnimation, format!("clip '{}'", clip.name), "it has no frames, and is left out");
    }
    for mesh in &mut scene.meshes {
        for surface in mesh.surfaces.extract_if(.., |surface| surface.element_count() == 0) {
            warnings.add_at(Code::LostGeometry, format!("surface '{}'", surface.name), "it is empty, and is left out");
        }
    }
    scene.retain_meshes(|_, mesh| !mesh.surfaces.is_empty());
}

fn normalize_rotations(scene: &mut Scene) {
    let channels =
        scene.clips.iter_mut().flat_map(|clip| &mut clip.channels).filter(|it| it.carried.family().is_none());
    for channel in channels.filter(|it| it.property == Property::Rotation && it.interpolation != Interpolation::Cubic) {
        let keys = channel.values.edit().as_chunks_mut().0.iter_mut();
        for key in keys.filter(|key| (Vec4::from(**key).length_squared() - 1.0).abs() > 1e-5) {
            *key = Vec4::from(*key).normalize_or(Vec4::W).into();
        }
    }
}

/// Sets are numbered without gaps, and a texture needs the set that it names.
fn supply_uvs(scene: &mut Scene, warnings: &mut Warnings) {
    for surface in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces) {
        let textures = surface.material.iter().flat_map(|&material| &scene.materials[material].textures);
        let present = textures.filter(|it| it.role != TextureRole::Other && !scene.images[it.image].data.is_empty());
        let needed = present.map(|texture| texture.uv_set + 1).max().unwrap_or(0);
        if needed > surface.uv_sets.len() {
            let message = "it has a texture but no UVs, so they are all set to 0";
            warnings.add_at(Code::Repaired, format!("surface '{}'", surface.name), message);
            surface.uv_sets.resize(needed, Default::default());
        }
        let count = surface.vertex_count();
        surface.uv_sets.iter_mut().filter(|set| set.is_empty()).for_each(|set| *set = vec![Vec2::ZERO; count].into());
    }
}

/// Adds a still node above the joints where they lack a common root, or where a vertex has no joint to follow.
fn root_skin(scene: &mut Scene, skin: usize) {
    let mut tops: Vec<usize> = (0..scene.nodes.len()).collect();
    for node in scene.descend(&scene.roots()) {
        scene.nodes[node].children.iter().for_each(|&child| tops[child] = tops[node]);
    }
    let mut tops: Vec<usize> = scene.skins[skin].joints.iter().map(|&joint| tops[joint]).collect();
    tops.sort_unstable();
    tops.dedup();

    let (still_joint, mut needs_joint) = (scene.skins[skin].joints.len() as u16, false);
    for mesh in scene.nodes.iter().filter(|node| node.skin == Some(skin)).filter_map(|node| node.mesh) {
        for surface in &mut scene.meshes[mesh].surfaces {
            needs_joint |= surface.weights.is_none();
            let weights = surface.weights.get_or_insert_with(|| weights::rigid(still_joint, surface.positions.len()));
            for position in 0..weights.count() {
                if weights.of(position).next().is_none() {
                    let slot = position * weights.per_position;
                    (weights.joints.edit()[slot], weights.values.edit()[slot], needs_joint) = (still_joint, 1.0, true);
                }
            }
        }
    }
    if tops.len() < 2 && !needs_joint {
        return;
    }
    let root = scene.nodes.len();
    for set in scene.root_sets.iter_mut().filter(|set| set.nodes.iter().any(|node| tops.contains(node))) {
        set.nodes.retain(|node| !tops.contains(node));
        set.nodes.push(root);
    }
    scene.nodes.push(Node { name: "skeleton".to_owned(), children: tops, ..Node::default() });
    if needs_joint {
        scene.skins[skin].joints.push(root);
        scene.skins[skin].inverse_binds.push(DAffine3::IDENTITY);
    }
}
