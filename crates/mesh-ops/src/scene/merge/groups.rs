//! Decides which surfaces are joined. Those that a viewer or an engine treats differently stay apart.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use mesh_core::{Channel, Code, MaterialId, MeshId, Scene, Surface, Topology, VariantId, Warnings};

use crate::{Selection, proxy_names};

/// Which surfaces become one. Points, lines and triangles always stay apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// Those of the same material.
    ByMaterial,
    /// All of them, with the material of the first.
    Single,
}

/// A mesh, and the place of a surface in it.
pub type Address = (MeshId, usize);

/// What the surfaces of a group have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key<'a> {
    topology: Topology,
    material: Option<MaterialId>,
    variants: BTreeMap<VariantId, MaterialId>,
    /// The names of the attributes of Gaussian splats, since no value is neutral for one that a part lacks.
    splats: Vec<&'a str>,
    /// The mesh, if it must stay whole.
    mesh: Option<MeshId>,
    /// The name, if it is that of a collision proxy.
    proxy: Option<&'a str>,
}

/// The material that `surface` has in each variant that changes it.
pub fn variant_materials(surface: &Surface) -> BTreeMap<VariantId, MaterialId> {
    let changes = surface.variants.iter().filter(|mapping| Some(mapping.material) != surface.material);
    changes.flat_map(|mapping| mapping.variants.iter().map(|&variant| (variant, mapping.material))).collect()
}

/// For each node, whether it is a collision proxy, or lies in a group that is one.
fn proxy_nodes(scene: &Scene) -> Vec<bool> {
    let mut is_proxy = vec![false; scene.nodes.len()];
    for id in scene.descend(&scene.roots()) {
        let node = &scene.nodes[id];
        is_proxy[id] |= proxy_names::parse(&node.name).is_some();
        for &child in &node.children {
            is_proxy[child] = is_proxy[id] && node.mesh.is_none();
        }
    }
    is_proxy
}

/// For each mesh, whether it is shown by any node whose flag is set.
fn meshes_of(scene: &Scene, flags: &[bool]) -> Vec<bool> {
    scene.meshes.mark(scene.nodes.entries().filter(|&(id, _)| flags[id]).filter_map(|(_, node)| node.mesh))
}

/// For each mesh, whether a proxy finds it by the name of its node, as in Unreal.
fn proxy_owners(scene: &Scene) -> Vec<bool> {
    let proxies = scene.nodes.iter().filter_map(|node| proxy_names::parse(&node.name));
    let owners: HashSet<&str> = proxies.filter(|proxy| proxy.splits).map(|proxy| proxy.owner).collect();
    scene.meshes.mark(scene.nodes.iter().filter(|node| owners.contains(&node.name[..])).filter_map(|node| node.mesh))
}

/// The selected surfaces, in the groups that are to become one surface each.
pub fn groups(scene: &Scene, selection: &Selection, grouping: Grouping, warnings: &mut Warnings) -> Vec<Vec<Address>> {
    let mut is_only_here = scene.mark(scene.loaded_nodes());
    for (_, set) in scene.root_sets.entries().filter(|&(id, _)| Some(id) != scene.shown_root_set()) {
        for node in scene.descend(&set.nodes) {
            is_only_here[node] = false;
        }
    }
    let is_placed = meshes_of(scene, &vec![true; scene.nodes.len()]);
    let is_elsewhere = meshes_of(scene, &Vec::from_iter(is_only_here.iter().map(|is_only_here| !is_only_here)));
    let is_switched = meshes_of(scene, &scene.switched_nodes());
    let is_proxy = meshes_of(scene, &proxy_nodes(scene));
    let movers = Vec::from_iter(scene.channels().filter_map(Channel::moved_node).chain(scene.bones()));
    let is_moved = meshes_of(scene, &scene.mark(scene.descend(&movers)));
    let is_owner = proxy_owners(scene);
    // Who chooses the surfaces for one result by name has taken charge of the proxies among them.
    let spares_proxies = grouping == Grouping::ByMaterial || selection.is_all();

    let mut groups: Vec<Vec<Address>> = Vec::new();
    let mut numbers = HashMap::default();
    let mut is_any_spared = false;
    for ((id, mesh), first) in scene.meshes.entries().zip(scene.first_surfaces()) {
        let is_spared = is_switched[id] || (spares_proxies && (is_proxy[id] || is_owner[id]));
        for (at, surface) in mesh.surfaces.iter().enumerate().filter(|(at, _)| selection.contains(first + at)) {
            let mut key = Key {
                topology: surface.topology,
                material: None,
                variants: BTreeMap::new(),
                splats: Vec::new(),
                mesh: (is_spared || is_elsewhere[id] || !is_placed[id]).then_some(id),
                proxy: (spares_proxies && proxy_names::parse(&surface.name).is_some()).then_some(&surface.name),
            };
            if grouping == Grouping::ByMaterial {
                key.material = surface.material;
                key.variants = variant_materials(surface);
            }
            if surface.has_splats() {
                key.splats.extend(surface.custom.iter().map(|attribute| &attribute.name[..]));
                key.splats.sort_unstable();
                // Joining what moves needs a skin, which no viewer applies to splats.
                if is_moved[id] {
                    key.mesh = Some(id);
                }
            }
            is_any_spared |= is_spared || key.proxy.is_some();
            let number = *numbers.entry(key).or_insert(groups.len());
            groups.resize(groups.len().max(number + 1), Vec::new());
            groups[number].push((id, at));
        }
    }
    if grouping == Grouping::Single && is_any_spared && groups.len() > 1 {
        let message =
            "surfaces stay apart where they can be hidden, are levels of detail, or are or have collision proxies";
        warnings.add(Code::Skipped, message);
    }
    groups
}
