//! Keeps or drops surfaces, nodes, clips, morph targets and attributes. What only the dropped things used goes too.

use mesh_core::{Attribute, ErrorKind, Mesh, MeshId, Node, NodeId, Scene, SkinId, Stream, Surface, Usage};

use crate::animation::skin;
use crate::hierarchy::lengths::{self, Factors};
use crate::hierarchy::placing;
use crate::{Error, Result, Selection};

/// Names, globs or numbers of each kind. A kind with none is left alone.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Patterns of surfaces.
    pub surfaces: Vec<String>,
    /// Patterns of nodes. Each node comes with its descendants and its lower levels of detail.
    pub nodes: Vec<String>,
    /// Patterns of clips.
    pub clips: Vec<String>,
    /// Patterns of morph targets.
    pub morphs: Vec<String>,
    /// Patterns of attributes, named as by [`Surface::attribute_names`].
    pub attributes: Vec<String>,
    /// Drops what is named, instead of the rest.
    pub drop: bool,
}

impl Options {
    /// Whether it names the geometry to keep. Then nothing stays that this geometry does not use.
    pub fn keeps_only_named(&self) -> bool {
        !(self.drop || self.surfaces.is_empty() && self.nodes.is_empty())
    }

    /// What `choose` makes of `patterns`; `None` if that kind is left alone.
    fn chosen<T>(
        &self,
        patterns: &[String],
        unmatched: &mut Vec<String>,
        choose: impl Fn(&[String]) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut matching = Vec::new();
        for pattern in patterns {
            match choose(std::slice::from_ref(pattern)) {
                // What is to be dropped from a folder need not be in every file.
                Err(Error { kind: ErrorKind::NoMatch, message, .. }) if self.drop => unmatched.push(message),
                _ => matching.push(pattern.clone()),
            }
        }
        if matching.is_empty() { Ok(None) } else { choose(&matching).map(Some) }
    }
}

/// Keeps what `options` names, or drops it.
///
/// Every pattern refers to the scene as it is before anything is dropped. Returns a message for each pattern to drop that
/// matches nothing.
pub fn extract(scene: &mut Scene, options: &Options) -> Result<Vec<String>> {
    scene.with_levels_attached(|scene| extract_attached(scene, options))
}

fn extract_attached(scene: &mut Scene, options: &Options) -> Result<Vec<String>> {
    let mut unmatched = Vec::new();
    let names = attribute_names(scene);
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let attributes =
        options.chosen(&options.attributes, &mut unmatched, |it| Selection::by_patterns(it, &names, "attribute"))?;
    let morphs = options.chosen(&options.morphs, &mut unmatched, |it| Selection::of_morphs(scene, it))?;
    let clips = options.chosen(&options.clips, &mut unmatched, |it| Selection::of_clips(scene, it))?;
    let surfaces = options.chosen(&options.surfaces, &mut unmatched, |it| Selection::of_surfaces(scene, it))?;
    let nodes = options.chosen(&options.nodes, &mut unmatched, |it| Selection::of_nodes(scene, it))?;
    let keeps = |chosen: &Selection, number: usize| chosen.contains(number) != options.drop;

    if let Some(chosen) = &clips {
        let mut numbers = 0..;
        scene.clips.retain(|_| numbers.next().is_some_and(|clip| keeps(chosen, clip)));
    }
    for (mesh, chosen) in scene.meshes.ids().zip(morphs.iter().flatten()) {
        let kept: Vec<usize> = (0..scene.meshes[mesh].morphs().len()).filter(|&target| keeps(chosen, target)).collect();
        keep_morphs(scene, mesh, &kept);
    }
    let mut before = Usage::of(scene);
    let used_skins = scene.used::<SkinId>();
    // An extension that is not understood may be what uses the others.
    if options.keeps_only_named() && !scene.has_pinned_indices() {
        before.include_all();
    }
    if let Some(chosen) = &attributes {
        keep_attributes(scene, |name| names.iter().position(|it| *it == name).is_none_or(|at| keeps(chosen, at)));
    }
    if let Some(chosen) = &surfaces {
        keep_surfaces(scene, |number| keeps(chosen, number));
    }
    let mut keep = None;
    if let Some(chosen) = &nodes {
        let mut named: Vec<NodeId> = chosen.ids(&scene.nodes).collect();
        named.extend(chosen.ids(&scene.nodes).flat_map(|node| scene.nodes[node].levels.iter().copied()));
        let below = scene.mark(scene.descend(&named));
        keep = Some(below.into_iter().map(|below| below != options.drop).collect());
    }
    remove_dependents(scene, &used_skins, keep, options.drop)?;
    scene.remove_orphans(&before);
    Ok(unmatched)
}

/// The scene with one surface, and only the nodes, bones, clips and materials that it needs. It is not hidden.
pub fn alone(scene: &Scene, surface: usize) -> Result<Scene> {
    let mut scene = scene.clone();
    let mut before = Usage::of(&scene);
    before.include_all_materials();
    if !scene.has_pinned_indices() {
        before.include_all();
    }
    scene.place_meshes();
    keep_surfaces(&mut scene, |number| number == surface);
    let keep =
        scene.nodes.iter().map(|it| it.mesh.is_some_and(|mesh| !scene.meshes[mesh].surfaces.is_empty())).collect();
    let all_skins = vec![true; scene.skins.len()];
    scene.with_levels_attached(|scene| remove_dependents(scene, &all_skins, Some(keep), false))?;
    for node in &mut scene.nodes {
        node.hidden = false;
    }
    scene.remove_orphans(&before);
    Ok(scene)
}

fn attribute_names(scene: &Scene) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    scene.surfaces().flat_map(Surface::attribute_names).filter(|name| seen.insert(name.clone())).collect()
}

fn keep_morphs(scene: &mut Scene, mesh: MeshId, kept: &[usize]) {
    if kept.len() < scene.meshes[mesh].morphs().len() {
        for surface in &mut scene.meshes[mesh].surfaces {
            surface.morphs = kept.iter().filter_map(|&target| surface.morphs.get(target).cloned()).collect();
        }
        placing::gather_morph_weights(scene, mesh, kept);
    }
}

fn keep_surfaces(scene: &mut Scene, keeps: impl Fn(usize) -> bool) {
    Selection::from_flags((0..scene.surfaces().count()).map(&keeps).collect()).unshare(scene);
    let mut numbers = 0..;
    for mesh in &mut scene.meshes {
        mesh.surfaces.retain(|_| numbers.next().is_some_and(&keeps));
    }
}

fn keep_attributes(scene: &mut Scene, keeps: impl Fn(&str) -> bool) {
    if !keeps("weights") {
        unskin(scene);
    }
    for surface in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces) {
        if !keeps("normal") {
            surface.normals = Stream::default();
            for morph in &mut surface.morphs {
                morph.normals = Stream::default();
            }
        }
        // A tangent means nothing without its normal.
        if !keeps("tangent") || surface.normals.is_empty() {
            surface.tangents = Stream::default();
            for morph in &mut surface.morphs {
                morph.tangents = Stream::default();
            }
        }
        let is_textured =
            surface.possible_materials(&scene.materials).any(|material| !scene.materials[material].textures.is_empty());
        let uvs = keep_sets(&mut surface.uv_sets, |set| keeps(&format!("uv{set}")), is_textured);
        let colors = keep_sets(&mut surface.color_sets, |set| keeps(&format!("color{set}")), false);
        surface.custom.retain(|attribute| keeps(&attribute.name));
        for morph in &mut surface.morphs {
            morph.custom.retain_mut(|it| {
                keeps(&it.name) && renumber_offsets(it, "TEXCOORD_", &uvs) && renumber_offsets(it, "COLOR_", &colors)
            });
        }
        if surface.vertex_rows().is_empty() {
            surface.vertex_indices = None;
        }
    }
}

/// Later sets move up, unless textures name them by number. Returns the new number of each.
fn keep_sets<T>(sets: &mut Vec<Stream<T>>, keeps: impl Fn(usize) -> bool, keep_numbers: bool) -> Vec<Option<usize>> {
    let mut numbers = Vec::new();
    for (set, values) in std::mem::take(sets).into_iter().enumerate() {
        numbers.push(keeps(set).then_some(sets.len()));
        if keeps(set) {
            sets.push(values);
        } else if keep_numbers {
            sets.push(Stream::default());
        }
    }
    while sets.pop_if(|set| set.is_empty()).is_some() {}
    numbers
}

/// Renames the morph offsets of a numbered set, and says whether that set is still there.
fn renumber_offsets(offsets: &mut Attribute, prefix: &str, numbers: &[Option<usize>]) -> bool {
    let set = offsets.name.strip_prefix(prefix).and_then(|set| numbers.get(set.parse::<usize>().ok()?));
    match set {
        Some(Some(number)) => {
            offsets.name = format!("{prefix}{number}");
            true
        }
        Some(None) => false,
        None => true,
    }
}

/// Leaves skinned meshes as the stored pose shows them.
fn unskin(scene: &mut Scene) {
    let worlds = scene.world_transforms();
    let mut baked = vec![None; scene.meshes.len()];
    for (node, world) in scene.nodes.iter_mut().zip(&worlds) {
        let Some((mesh, skin)) = node.mesh.zip(node.skin.take()) else { continue };
        let back = mesh_core::inverse_or_identity(world);
        let matrices: Vec<_> = scene.skins[skin].matrices(&worlds).into_iter().map(|matrix| back * matrix).collect();
        if baked[mesh].is_none() {
            baked[mesh] = Some(Factors::of_skin(&matrices));
            for surface in &mut scene.meshes[mesh].surfaces {
                surface.skin(&matrices);
            }
        }
    }
    lengths::scale_volumes(scene, |mesh, _, _| baked[mesh].unwrap_or(Factors::ONE));
    for surface in scene.surfaces_mut() {
        surface.weights = None;
    }
}

/// Removes the nodes whose flag in `keep` is not set, and the meshes, skins and bones that have lost their last user.
/// `used_skins` says which skins had one. A bone that a kept mesh needs stays, unless it `is_dropped` by name.
fn remove_dependents(scene: &mut Scene, used_skins: &[bool], keep: Option<Vec<bool>>, is_dropped: bool) -> Result<()> {
    if let Some(keep) = &keep {
        let meshes_of =
            |scene: &Scene| scene.nodes.iter().filter_map(|node| node.mesh).collect::<foldhash::HashSet<_>>();
        let placed = meshes_of(scene);
        for (node, _) in scene.nodes.iter_mut().zip(keep).filter(|(_, keep)| !**keep) {
            let Node { name, transform, children, hidden, levels, carried, .. } = std::mem::take(node);
            *node = Node { name, transform, children, hidden, levels, carried, ..Node::default() };
        }
        scene.joints.retain(|joint| keep[joint.parent] && keep[joint.child]);
        let still_placed = meshes_of(scene);
        if still_placed.len() < scene.meshes.len() {
            // The vertices of a dropped mesh may lie in a stream that it shares with a kept one.
            let is_kept = |(mesh, it): (MeshId, &Mesh)| vec![still_placed.contains(&mesh); it.surfaces.len()];
            Selection::from_flags(scene.meshes.entries().flat_map(is_kept).collect()).unshare(scene);
        }
        scene.retain_meshes(|mesh, _| still_placed.contains(&mesh) || (is_dropped && !placed.contains(&mesh)));
    }
    let mut may_go = placing::remove_empty_meshes(scene);
    let is_used = scene.used::<SkinId>();
    let has_meshes = !scene.meshes.is_empty();
    let was_bone = scene.mark(scene.bones());
    // With no mesh left, the skeleton is what was asked for.
    scene.retain_skins(|skin, _| is_used[skin] || !used_skins[skin] || !has_meshes);
    let is_bone = scene.mark(scene.bones());
    for node in 0..may_go.len() {
        may_go[node] |= was_bone[node] && !is_bone[node] && keep.is_none();
    }

    if let Some(mut keep) = keep {
        for (skin, weighted) in scene.skins.iter().zip(skin::weighted_bones(scene)) {
            for (&bone, is_weighted) in skin.bones.iter().zip(weighted.into_iter().flatten()) {
                if is_dropped && is_weighted && !keep[bone] {
                    let cause = format!("bone '{}' moves a mesh that stays", scene.nodes[bone].name);
                    return Err(Error::refused(format!("{cause}; drop that mesh too, or its weights")));
                }
                keep[bone] |= !is_dropped;
            }
        }
        let keep = scene.with_ancestors(keep);
        skin::remove_bones(scene, &keep)?;
        scene.retain_nodes(&keep);
    } else {
        placing::remove_unused_nodes(scene, &may_go);
    }
    if scene.root_sets.iter().any(|set| !set.nodes.is_empty()) {
        scene.retain_root_sets(|set| !set.nodes.is_empty());
    }
    scene.stored_bounds = None;
    scene.rebuilt = true;
    Ok(())
}
