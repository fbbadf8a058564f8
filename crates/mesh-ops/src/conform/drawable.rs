//! Meets the needs of a format whose data goes to a GPU as it is.

use std::collections::BTreeSet;

use glam::{DAffine3, Vec2, Vec4};
use mesh_core::{
    Attribute, Code, Component, Interpolation, Node, NodeId, Property, Scene, Surface, TextureRole, Warnings, counted,
};
use mesh_geom::parallel::Jobs;

use crate::geometry::{sanitize, weights};

/// Removes what is empty and gives each surface one index list. Values, UV sets and skins are fixed only in a scene
/// that is `foreign`, meaning from another format, or that was rebuilt.
pub fn make_drawable(scene: &mut Scene, foreign: bool, warnings: &mut Warnings) {
    drop_empty(scene, warnings);
    normalize_rotations(scene);
    if foreign || scene.rebuilt {
        supply_uvs(scene, warnings);
        for it in scene.surfaces_mut().flat_map(|surface| &mut surface.custom) {
            make_finite_floats(it, warnings);
        }
        let surfaces = scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces);
        let clamped: usize = surfaces.par_map(fix_ranges).sum();
        if clamped > 0 {
            // The file's own format held them before, so there it is a loss.
            let code = if foreign { Code::Repaired } else { Code::LostAttribute };
            warnings.add(code, format!("clamped {} to the range from 0 to 1", counted(clamped, "colour")));
        }
        root_skins(scene);
    }
    scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces).par_each(Surface::make_single_index);
}

fn fix_ranges(surface: &mut Surface) -> usize {
    sanitize::lengths(surface);
    if let Some(weights) = &mut surface.weights {
        weights::normalize(weights, usize::MAX);
    }
    sanitize::color_range(surface)
}

/// A vertex attribute may be neither a 32-bit integer, nor a double, nor infinite.
fn make_finite_floats(attribute: &mut Attribute, warnings: &mut Warnings) {
    let is_kept = match attribute.component {
        Component::I32 | Component::F64 => false,
        Component::U32 => attribute.normalized,
        Component::F32 => attribute.data.as_chunks().0.iter().all(|&word| f32::from_le_bytes(word).is_finite()),
        _ => true,
    };
    if is_kept {
        return;
    }
    let mut bytes = Vec::new();
    let mut is_rounded = false;
    let mut is_replaced = false;
    for value in (0..attribute.count()).flat_map(|row| attribute.row(row)) {
        let float = value as f32;
        is_replaced |= !float.is_finite();
        is_rounded |= float.is_finite() && f64::from(float) != value;
        bytes.extend(if float.is_finite() { float } else { 0.0 }.to_le_bytes());
    }
    let name = &attribute.name;
    if is_rounded {
        let code = if attribute.component == Component::F64 { Code::PrecisionLoss } else { Code::LostAttribute };
        warnings.add(code, format!("attribute {name} is rounded to 32-bit floats"));
    }
    if is_replaced {
        warnings.add(Code::Repaired, format!("values of attribute {name} that are not finite are set to 0"));
    }
    attribute.component = Component::F32;
    attribute.data = bytes.into();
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

/// Scales the rotation keys that did not come from the format itself to unit length.
fn normalize_rotations(scene: &mut Scene) {
    /// How far the squared length of a quaternion may be from 1.
    const UNIT_TOLERANCE: f32 = 1e-5;
    /// The same for one that was rounded to 16-bit integers, which it must stay on to be stored as those.
    const SHORT_TOLERANCE: f32 = 1e-4;
    let one = f32::from(i16::MAX);
    let channels =
        scene.clips.iter_mut().flat_map(|clip| &mut clip.channels).filter(|it| it.carried.family().is_none());
    for channel in channels.filter(|it| it.property == Property::Rotation && it.interpolation != Interpolation::Cubic) {
        let keys = channel.values.edit().as_chunks_mut().0.iter_mut();
        for key in keys {
            let excess = (Vec4::from(*key).length_squared() - 1.0).abs();
            let is_short = (Vec4::from(*key) * one).round() / one == Vec4::from(*key);
            if excess > if is_short { SHORT_TOLERANCE } else { UNIT_TOLERANCE } {
                *key = Vec4::from(*key).normalize_or(Vec4::W).into();
            }
        }
    }
}

/// Sets are numbered without gaps, and a texture needs the set that it names.
fn supply_uvs(scene: &mut Scene, warnings: &mut Warnings) {
    let sets_for = |material| {
        let is_written = |role: TextureRole| role.is_basic() || role == TextureRole::Transmission;
        let present =
            scene.textures_of(material).filter(|it| is_written(it.role) && !scene.images[it.image].data.is_empty());
        present.map(|texture| texture.uv_set + 1).max().unwrap_or(0)
    };
    let uv_sets_needed: Vec<usize> = scene.materials.iter().map(sets_for).collect();
    for surface in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces) {
        let needed = surface.material.map_or(0, |material| uv_sets_needed[material]);
        if needed > surface.uv_sets.len() {
            let message = "it has a texture but no UVs, so they are all set to 0";
            warnings.add_at(Code::Repaired, format!("surface '{}'", surface.name), message);
            surface.uv_sets.resize(needed, Default::default());
        }
        let count = surface.vertex_count();
        for set in surface.uv_sets.iter_mut().filter(|set| set.is_empty()) {
            *set = vec![Vec2::ZERO; count].into();
        }
    }
}

/// Adds a static node above the bones of each skin that lack a common root, or where a vertex has no bone to follow.
fn root_skins(scene: &mut Scene) {
    if scene.skins.is_empty() {
        return;
    }
    let mut meshes_of_skin = vec![Vec::new(); scene.skins.len()];
    for (skin, mesh) in scene.nodes.iter().filter_map(|node| node.skin.zip(node.mesh)) {
        meshes_of_skin[skin].push(mesh);
    }
    // The root above each node, as far as it is known. A root that gets a parent points at that.
    let mut above: Vec<NodeId> = scene.nodes.ids().collect();
    for node in scene.descend(&scene.roots()) {
        for &child in &scene.nodes[node].children {
            above[child] = above[node];
        }
    }
    let old_count = scene.nodes.next_id();
    for (skin, meshes) in meshes_of_skin.into_iter().enumerate() {
        let mut roots: Vec<NodeId> = scene.skins[skin].bones.iter().map(|&bone| root_of(&mut above, bone)).collect();
        roots.sort_unstable();
        roots.dedup();

        let static_bone = scene.skins[skin].bones.len() as u16;
        let mut needs_bone = false;
        for mesh in meshes {
            for surface in &mut scene.meshes[mesh].surfaces {
                needs_bone |= surface.weights.is_none();
                let all = surface.weights.get_or_insert_with(|| weights::rigid(static_bone, surface.positions.len()));
                needs_bone |= weights::tie_unweighted(all, static_bone);
            }
        }
        if roots.len() < 2 && !needs_bone {
            continue;
        }
        let root = scene.nodes.next_id();
        above.push(root);
        for &old in &roots {
            above[old] = root;
        }
        scene.add_node(None, Node { name: "skeleton".to_owned(), children: roots, ..Node::default() });
        if needs_bone {
            scene.skins[skin].bones.push(root);
            scene.skins[skin].inverse_binds.push(DAffine3::IDENTITY);
        }
    }
    for set in &mut scene.root_sets {
        let roots: Vec<NodeId> = set.nodes.iter().map(|&node| root_of(&mut above, node)).collect();
        let added: BTreeSet<NodeId> = roots.iter().copied().filter(|&root| root >= old_count).collect();
        let unchanged = set.nodes.iter().zip(&roots).filter(|(_, root)| **root < old_count).map(|(&node, _)| node);
        set.nodes = unchanged.chain(added).collect();
    }
}

/// Follows `above` to its end, and shortens the way for the next time.
fn root_of(above: &mut [NodeId], mut node: NodeId) -> NodeId {
    while above[node] != node {
        above[node] = above[above[node]];
        node = above[node];
    }
    node
}
