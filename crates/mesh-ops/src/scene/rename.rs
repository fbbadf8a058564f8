//! Renames things, and sorts surfaces and clips by name.

use mesh_core::{Code, Mesh, MeshId, RootSet, Scene, Surface, Warnings};

use crate::{Error, Result, Selection, select};

/// What is renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A surface of any mesh.
    Surface,
    /// Any node.
    Node,
    /// A node that is a bone of a skin.
    Bone,
    /// An animation.
    Clip,
    /// A morph target.
    Morph,
    /// A material.
    Material,
    /// A custom vertex attribute.
    Attribute,
}

/// One renaming.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The kind of object to rename.
    pub kind: Kind,
    /// The name, glob or number of the objects to rename.
    pub pattern: String,
    /// The new name. A `*` stands for what the one `*` of the pattern matched, or else for the whole old name.
    pub name: String,
}

/// A name that has changed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[non_exhaustive]
pub struct Renamed {
    /// The kind of object that was renamed.
    pub kind: &'static str,
    /// The old name.
    pub from: String,
    /// The new name.
    pub to: String,
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Surface => "surface",
            Self::Node => "node",
            Self::Bone => "bone",
            Self::Clip => "animation",
            Self::Morph => "morph",
            Self::Material => "material",
            Self::Attribute => "attribute",
        }
    }
}

impl Rule {
    fn apply(&self, old: &str) -> String {
        let matched = self.pattern.split_once('*').and_then(|(start, end)| old.strip_prefix(start)?.strip_suffix(end));
        self.name.replace('*', matched.unwrap_or(old))
    }

    /// Why it leaves `old`, which it applies to, as it is.
    fn why_unchanged(&self, old: &str) -> String {
        let Self { kind, pattern, name } = self;
        let cause = if !name.contains('*') {
            "it has that name already"
        } else if pattern.matches('*').count() != 1 || pattern.contains(['?', '[', '{']) {
            "a * in the new name stands for the whole old name, unless the pattern has one * and no other wildcard"
        } else {
            "the new name puts back all that the pattern takes away"
        };
        format!("'{pattern}={name}' leaves {} '{old}' as it is: {cause}", kind.noun())
    }

    /// Whether it applies to each of the [`names`] of its kind.
    fn choose(&self, scene: &mut Scene) -> Result<Vec<bool>> {
        let patterns = std::slice::from_ref(&self.pattern);
        match self.kind {
            Kind::Bone => Ok(scene.mark(select::bones(scene, &self.pattern)?)),
            Kind::Morph => {
                let meshes = scene.meshes.iter().zip(Selection::of_morphs(scene, patterns)?);
                let of_mesh = |(mesh, chosen): (&Mesh, Selection)| {
                    mesh.surfaces
                        .iter()
                        .flat_map(|it| 0..it.morphs.len())
                        .map(|it| chosen.contains(it))
                        .collect::<Vec<_>>()
                };
                Ok(meshes.flat_map(of_mesh).collect())
            }
            kind => {
                let names: Vec<&str> = names(scene, kind).into_iter().map(|name| &name[..]).collect();
                let chosen = Selection::by_patterns(patterns, &names, kind.noun())?;
                let is_chosen = |at: usize| match kind {
                    Kind::Attribute => chosen.numbers(names.len()).any(|it| names[it] == names[at]),
                    _ => chosen.contains(at),
                };
                Ok((0..names.len()).map(is_chosen).collect())
            }
        }
    }
}

fn names(scene: &mut Scene, kind: Kind) -> Vec<&mut String> {
    fn of_attributes(surface: &mut Surface) -> impl Iterator<Item = &mut String> {
        let morphed = surface.morphs.iter_mut().flat_map(|morph| &mut morph.custom);
        surface.custom.iter_mut().chain(morphed).map(|it| &mut it.name).filter(|name| name.starts_with('_'))
    }
    match kind {
        Kind::Surface => scene.surfaces_mut().map(|surface| &mut surface.name).collect(),
        Kind::Node | Kind::Bone => scene.nodes.iter_mut().map(|node| &mut node.name).collect(),
        Kind::Clip => scene.clips.iter_mut().map(|clip| &mut clip.name).collect(),
        Kind::Morph => scene.surfaces_mut().flat_map(|surface| &mut surface.morphs).map(|it| &mut it.name).collect(),
        Kind::Material => scene.materials.iter_mut().map(|material| &mut material.name).collect(),
        Kind::Attribute => scene.surfaces_mut().flat_map(of_attributes).collect(),
    }
}

/// Applies `rules`, and returns the names that changed and, for each rule that changed none, why not.
///
/// Every rule refers to the old names, so two can be swapped; where several apply, the last wins. `has_nodes` says
/// whether the output holds nodes, without which it names a surface after its node.
pub fn rename(
    scene: &mut Scene,
    rules: &[Rule],
    has_nodes: bool,
    warnings: &mut Warnings,
) -> Result<(Vec<Renamed>, Vec<String>)> {
    let mut old = scene.clone();
    let mut renamed = Vec::new();
    let mut unchanged = Vec::new();
    for rule in rules {
        let earlier = renamed.len();
        let chosen = rule.choose(&mut old)?;
        let pairs = names(scene, rule.kind).into_iter().zip(names(&mut old, rule.kind));
        for ((name, old), _) in pairs.zip(chosen).filter(|(_, chosen)| *chosen) {
            *name = rule.apply(old);
            if rule.kind == Kind::Attribute && !name.starts_with('_') {
                return Err(Error::refused(format!("the name of a custom attribute starts with _, as in '_{name}'")));
            }
            renamed.push(Renamed { kind: rule.kind.noun(), from: old.clone(), to: name.clone() });
        }
        if renamed[earlier..].iter().all(|it| it.from == it.to) {
            unchanged.extend(renamed.get(earlier).map(|first| rule.why_unchanged(&first.from)));
        }
    }
    let mut seen = foldhash::HashSet::default();
    renamed.retain(|it| it.from != it.to && seen.insert(it.clone()));
    require_distinct_attributes(scene)?;
    for kind in [Kind::Bone, Kind::Clip, Kind::Morph, Kind::Material, Kind::Surface] {
        warn_of_repeats(names(scene, kind), names(&mut old, kind), kind, warnings);
    }
    for mesh in scene.meshes.ids() {
        follow_surfaces(scene, &old, mesh, has_nodes);
    }
    Ok((renamed, unchanged))
}

fn require_distinct_attributes(scene: &Scene) -> Result<()> {
    for surface in scene.surfaces() {
        let mut seen = foldhash::HashSet::default();
        if let Some(twice) = surface.custom.iter().find(|attribute| !seen.insert(&attribute.name)) {
            return Err(Error::refused(format!(
                "surface '{}' would have two attributes called {}",
                surface.name, twice.name
            )));
        }
    }
    Ok(())
}

fn warn_of_repeats(new: Vec<&mut String>, old: Vec<&mut String>, kind: Kind, warnings: &mut Warnings) {
    let mut sources = foldhash::HashMap::default();
    for (new, old) in new.iter().zip(&old) {
        let first = *sources.entry(new).or_insert(old);
        if first != old {
            let noun = if kind == Kind::Bone { "node" } else { kind.noun() };
            warnings.add(Code::Suspicious, format!("more than one {noun} is now called '{new}'"));
        }
    }
}

/// A mesh and its nodes often go by the name of its surfaces, and then take their new one.
fn follow_surfaces(scene: &mut Scene, old: &Scene, mesh: MeshId, has_nodes: bool) {
    let surfaces = &scene.meshes[mesh].surfaces;
    let old_surfaces = &old.meshes[mesh].surfaces;
    if surfaces.iter().zip(old_surfaces).all(|(new, old)| new.name == old.name) {
        return;
    }
    let name = surfaces[0].name.clone();
    let old_name = &old_surfaces[0].name;
    let mesh_name = &old.meshes[mesh].name;
    let is_one_name = surfaces.iter().all(|it| it.name == name) && (mesh_name == old_name || mesh_name.is_empty());
    let is_bone = scene.mark(scene.bones());
    let mut other_name = None;
    for (node, is_bone) in scene.nodes.iter_mut().zip(is_bone).filter(|(node, _)| node.mesh == Some(mesh)) {
        if is_one_name && node.name == *old_name && !is_bone {
            node.name.clone_from(&name);
        } else if !node.name.is_empty() {
            other_name = Some(node.name.clone());
        }
    }
    if has_nodes {
        other_name = None;
    }
    match other_name {
        Some(other) if mesh_name.is_empty() => scene.meshes[mesh].name = other,
        None if is_one_name => scene.meshes[mesh].name = name,
        _ => {}
    }
}

/// Orders clips, meshes and the surfaces of each mesh by the code points of their names, and sibling nodes by the
/// first surface under each. With `split_meshes`, a mesh whose surfaces others belong between is split; that needs a
/// flattened scene.
pub fn sort(scene: &mut Scene, split_meshes: bool) {
    scene.clips.sort_by(|a, b| a.name.cmp(&b.name));
    sort_meshes(scene);
    if split_meshes && !scene.surfaces().is_sorted_by_key(|surface| &surface.name) {
        for node in 0..scene.nodes.len() {
            let Some(mesh) = scene.nodes[node].mesh.filter(|&mesh| scene.meshes[mesh].surfaces.len() > 1) else {
                continue;
            };
            for surface in scene.meshes[mesh].surfaces.split_off(1) {
                let added =
                    scene.add_mesh(Mesh { name: surface.name.clone(), surfaces: vec![surface], ..Mesh::default() });
                scene.nodes[added].skin = scene.nodes[node].skin;
            }
        }
        sort_meshes(scene);
    }

    let mut firsts: Vec<usize> = scene.nodes.iter().map(|node| node.mesh.map_or(usize::MAX, MeshId::index)).collect();
    for node in scene.descend(&scene.roots()).into_iter().rev() {
        firsts[node] = scene.nodes[node].children.iter().map(|&child| firsts[child]).fold(firsts[node], usize::min);
    }
    if scene.root_sets.is_empty() && !scene.nodes.is_empty() {
        let all = RootSet { nodes: scene.roots(), ..RootSet::default() };
        scene.default_root_set = Some(scene.root_sets.add(all));
    }
    let lists =
        scene.nodes.iter_mut().map(|it| &mut it.children).chain(scene.root_sets.iter_mut().map(|it| &mut it.nodes));
    for nodes in lists {
        nodes.sort_by_key(|&node| firsts[node]);
    }
}

fn sort_meshes(scene: &mut Scene) {
    let mut meshes: Vec<(usize, Mesh)> = std::mem::take(&mut scene.meshes).into_iter().enumerate().collect();
    for (_, mesh) in &mut meshes {
        mesh.surfaces.sort_by(|a, b| a.name.cmp(&b.name));
    }
    meshes.sort_by(|(_, a), (_, b)| a.surfaces.iter().map(|it| &it.name).cmp(b.surfaces.iter().map(|it| &it.name)));
    let mut new_ids = vec![None; meshes.len()];
    for (old, mesh) in meshes {
        new_ids[old] = Some(scene.meshes.add(mesh));
    }
    scene.remap(|mesh: MeshId| new_ids[mesh]);
}
