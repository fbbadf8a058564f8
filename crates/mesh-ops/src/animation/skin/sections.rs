//! Splits skinned surfaces into sections that each fit one draw call with a limited number of bones.
//!
//! A node has one skin, so each section gets a mesh, a node and a skin of its own, all on the same skeleton.

use foldhash::HashMap;
use mesh_core::{Mesh, MeshId, Node, NodeId, Remedy, Scene, Setting, Skin, SkinId, Surface};
use mesh_geom::parallel::Jobs;

use super::palettes::{Palette, palettes};
use crate::geometry::weights;
use crate::hierarchy::placing;
use crate::{Error, Result, Selection};

/// Part of a surface that few enough bones move.
#[derive(Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Section {
    /// The name of the surface that holds the section.
    pub name: String,
    /// The number that the whole surface had.
    pub source: usize,
    /// Where its triangles start, when those of the source's sections are laid end to end.
    pub first_triangle: usize,
    /// The number of its triangles.
    pub triangles: usize,
    /// The names of the bones in its palette.
    pub bones: Vec<String>,
}

/// The result of a split.
#[derive(Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Sections {
    /// The sections, in the order of the surfaces.
    pub sections: Vec<Section>,
    /// The vertices that several sections repeat.
    pub vertices_added: usize,
}

/// A section, with the bones of the old skin that it uses.
type Piece = (Surface, Vec<u16>);

/// Splits the selected surfaces so that no section has more than `limit` bones.
///
/// With `keep_skins`, the old skins stay in the scene, so that a bone without weights is still a bone.
pub fn split_by_bones(scene: &mut Scene, selection: &Selection, limit: usize, keep_skins: bool) -> Result<Sections> {
    selection.unshare(scene);
    let firsts = scene.first_surfaces();
    let was_used = scene.used::<SkinId>();
    let users = placing::split_shared_meshes(scene, |scene, node| scene.nodes[node].skin)?;
    let mut report = Sections::default();
    let mut skins = HashMap::default();
    for (mesh, (original, node)) in scene.meshes.ids().zip(users) {
        let Some(skin) = node.and_then(|node| scene.nodes[node].skin) else { continue };
        let bones = &scene.skins[skin].bones;
        let surfaces = &scene.meshes[mesh].surfaces;
        let split = |(at, surface): (usize, &Surface)| {
            if selection.contains(firsts[original] + at) { pieces(surface, bones.len(), limit) } else { Ok(Vec::new()) }
        };
        let split = surfaces.iter().enumerate().par_map(split).collect::<Result<Vec<_>>>()?;
        for ((source, whole), pieces) in (firsts[original]..).zip(surfaces).zip(&split) {
            let mut first_triangle = 0;
            for (surface, palette) in pieces {
                let bones = palette.iter().map(|&it| scene.nodes[bones[usize::from(it)]].name.clone()).collect();
                let triangles = surface.element_count();
                report.sections.push(Section { name: surface.name.clone(), source, first_triangle, triangles, bones });
                first_triangle += triangles;
            }
            let vertices: usize = pieces.iter().map(|(surface, _)| surface.vertex_count()).sum();
            report.vertices_added += vertices.saturating_sub(whole.vertex_count());
        }
        if bones.len() > limit {
            place(scene, mesh, skin, split, &mut skins);
        }
    }
    let is_used = scene.used::<SkinId>();
    scene.retain_skins(|skin, _| keep_skins || is_used[skin] || was_used.get(skin.index()) == Some(&false));
    Ok(report)
}

fn pieces(surface: &Surface, bone_count: usize, limit: usize) -> Result<Vec<Piece>> {
    let Some(weights) = &surface.weights else { return Ok(Vec::new()) };
    if bone_count <= limit {
        return Ok(vec![(surface.clone(), (0..bone_count).map(|bone| bone as u16).collect())]);
    }
    let palettes = palettes(surface, weights, limit).map_err(|needed| {
        let name = &surface.name;
        Error::refused(format!("a triangle of surface '{name}' needs {needed} bones"))
            .with_remedy(Remedy::Raise(Setting::MaxBones))
            .with_remedy(Remedy::Lower(Setting::MaxInfluences))
    })?;
    let piece = |(number, Palette { bones, elements }): (usize, &Palette)| {
        let mut piece = surface.clone();
        piece.gather_elements(elements);
        piece.drop_unused();
        let mut numbers = vec![0; bone_count];
        for (number, &bone) in (0..).zip(bones) {
            numbers[usize::from(bone)] = number;
        }
        if let Some(weights) = &mut piece.weights {
            weights::renumber(weights, &numbers);
        }
        if palettes.len() > 1 {
            piece.name = format!("{}_{number}", surface.name);
            piece.stored_bounds = None;
        }
        // A skin needs a bone.
        (piece, if bones.is_empty() { vec![0] } else { bones.clone() })
    };
    Ok(palettes.iter().enumerate().par_map(piece).collect())
}

/// Moves the pieces of each surface of `mesh` to meshes of their own, under the nodes that showed it.
fn place(
    scene: &mut Scene,
    mesh: MeshId,
    skin: SkinId,
    split: Vec<Vec<Piece>>,
    skins: &mut HashMap<(SkinId, Vec<u16>), SkinId>,
) {
    let nodes: Vec<NodeId> = scene.nodes.ids().filter(|&node| scene.nodes[node].mesh == Some(mesh)).collect();
    let mut is_whole = split.iter().map(Vec::is_empty);
    scene.meshes[mesh].surfaces.retain(|_| is_whole.next() == Some(true));
    for (surface, palette) in split.into_iter().flatten() {
        let own_skin = *skins.entry((skin, palette)).or_insert_with_key(|(_, palette)| {
            let old = &scene.skins[skin];
            let bone = |&it: &u16| (old.bones[usize::from(it)], old.inverse_binds[usize::from(it)]);
            let (bones, inverse_binds) = palette.iter().map(bone).unzip();
            let own = Skin { bones, inverse_binds, ..old.clone() };
            scene.skins.add(own)
        });
        if scene.meshes[mesh].surfaces.is_empty() {
            scene.meshes[mesh].surfaces.push(surface);
            for &node in &nodes {
                scene.nodes[node].skin = Some(own_skin);
            }
            continue;
        }
        let name = surface.name.clone();
        for &node in &nodes {
            let Node { morph_weights, instances, .. } = scene.nodes[node].clone();
            let mesh = Some(scene.meshes.next_id());
            let skin = Some(own_skin);
            let child = Node { name: name.clone(), mesh, skin, morph_weights, instances, ..Node::default() };
            let child = scene.add_child(node, child);
            placing::copy_morph_channels(scene, node, &[child]);
        }
        let Mesh { morph_weights, carried, .. } = scene.meshes[mesh].clone();
        scene.meshes.push(Mesh { name, surfaces: vec![surface], morph_weights, carried });
    }
    scene.rebuilt = true;
}
