//! Removes the objects that nothing uses, and lists equal ones only once. What a viewer shows stays the same.
//!
//! Every node stays, and so does the name of every mesh and material that is in use, since a game may look for those.

use std::hash::BuildHasher;

use foldhash::HashMap;
use mesh_core::{
    Id, ImageId, Material, MaterialId, Mesh, MeshId, SamplerId, Scene, SkinId, Surface, TextureId, TextureRole, Usage,
};

/// What counts as unused.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Whether the UV sets after the last that a texture reads do. By default they stay, since a game may bring a
    /// lightmap or a texture of its own.
    pub drop_unused_uvs: bool,
}

/// How many objects of each kind were removed, whether unused or equal to another.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Report {
    pub meshes: usize,
    pub skins: usize,
    pub materials: usize,
    pub textures: usize,
    pub samplers: usize,
    pub images: usize,
    pub cameras: usize,
    pub lights: usize,
    /// The surfaces that lost their tangents, for which their materials have no use.
    pub tangents: usize,
    /// The UV sets that surfaces lost.
    pub uv_sets: usize,
}

/// Whether meshes that differ in nothing but their names are equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Names {
    Count,
    AreIgnored,
}

/// Prunes `scene`. One with [pinned indices](Scene::has_pinned_indices) stays as it is, since what is not understood in
/// it may use any object.
pub fn prune(scene: &mut Scene, options: &Options) -> Report {
    prune_with(scene, options, Names::Count)
}

pub(crate) fn prune_with(scene: &mut Scene, options: &Options, names: Names) -> Report {
    if scene.has_pinned_indices() {
        return Report::default();
    }
    let counts = |it: &Scene| {
        let of_materials = [it.materials.len(), it.textures.len(), it.samplers.len(), it.images.len()];
        ([it.meshes.len(), it.skins.len(), it.cameras.len(), it.lights.len()], of_materials)
    };
    let before = counts(scene);
    let tangents = drop_unused_tangents(scene);
    let uv_sets = if options.drop_unused_uvs { drop_unused_uvs(scene) } else { 0 };
    merge_materials(scene);
    // A file without a placed mesh is a library of meshes, and one without a skinned mesh may be a skeleton.
    if scene.nodes.iter().any(|node| node.mesh.is_some()) {
        let meshes = &scene.meshes;
        let firsts =
            first_equal(meshes.iter().map(|it| mesh_key(it, names)), |a, b| have_same_data(&meshes[a], &meshes[b]));
        redirect::<MeshId>(scene, &firsts);
        let is_used = scene.used::<MeshId>();
        scene.retain_meshes(|mesh, _| is_used[mesh]);
    }
    let is_used = scene.used::<SkinId>();
    if is_used.contains(&true) {
        scene.retain_skins(|skin, _| is_used[skin]);
    }
    // A file without meshes is a library of materials.
    if !scene.meshes.is_empty() {
        let mut usage = Usage::of(scene);
        usage.include_all();
        usage.exclude_variants();
        scene.remove_orphans(&usage);
    }

    let after = counts(scene);
    let [meshes, skins, cameras, lights] = std::array::from_fn(|kind| before.0[kind] - after.0[kind]);
    let [materials, textures, samplers, images] = std::array::from_fn(|kind| before.1[kind] - after.1[kind]);
    Report { meshes, skins, materials, textures, samplers, images, cameras, lights, tangents, uv_sets }
}

/// A surface without a material keeps its tangents, since a game is to give it one.
fn drop_unused_tangents(scene: &mut Scene) -> usize {
    use TextureRole::{Anisotropy, Bump, ClearcoatNormal, Normal, Other};
    let needs_tangents = |material: &Material| {
        material.textures.iter().any(|slot| [Normal, Bump, ClearcoatNormal, Anisotropy, Other].contains(&slot.role))
            || material.carried.remainder().contains("anisotropy")
    };
    let is_needed = Vec::from_iter(scene.materials.iter().map(needs_tangents));
    let mut count = 0;
    for surface in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces) {
        let is_unused =
            surface.material.is_some() && !surface.possible_materials(&scene.materials).any(|it| is_needed[it]);
        if is_unused && !surface.tangents.is_empty() {
            count += 1;
            surface.tangents = Default::default();
            for morph in &mut surface.morphs {
                morph.tangents = Default::default();
            }
        }
    }
    count
}

fn drop_unused_uvs(scene: &mut Scene) -> usize {
    let mut count = 0;
    for surface in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces) {
        let slots = surface.possible_materials(&scene.materials).flat_map(|it| &scene.materials[it].textures);
        let needed = slots.map(|slot| slot.uv_set + 1).max().unwrap_or(0);
        for set in (needed..surface.uv_sets.len()).rev() {
            count += 1;
            surface.uv_sets.pop();
            for morph in &mut surface.morphs {
                morph.custom.retain(|offsets| offsets.name != format!("TEXCOORD_{set}"));
            }
        }
    }
    count
}

/// Objects are compared by the ids that they hold, so what they refer to is merged first.
fn merge_materials(scene: &mut Scene) {
    let images = &scene.images;
    let keys =
        images.iter().map(|it| (!it.data.is_empty()).then(|| format!("{} {}", hash(&it.data), it.carried.remainder())));
    let firsts = first_equal(keys, |a, b| images[a].data == images[b].data);
    redirect::<ImageId>(scene, &firsts);

    let keys = scene.samplers.iter().map(|it| Some(format!("{:?} {}", it.settings(), it.carried.remainder())));
    let firsts = first_equal(keys, |_, _| true);
    redirect::<SamplerId>(scene, &firsts);

    let keys = scene
        .textures
        .iter()
        .map(|it| Some(format!("{:?}", (it.image, &it.alternatives, it.sampler, it.carried.remainder()))));
    let firsts = first_equal(keys, |_, _| true);
    redirect::<TextureId>(scene, &firsts);

    let is_animated = scene.materials.mark(scene.channels().filter_map(|it| it.pointer.as_ref()?.object.id()));
    let keys = scene.materials.entries().map(|(id, material)| {
        // The debug form has every field, with all the digits of each number.
        (!is_animated[id]).then(|| format!("{material:?} {}", material.carried.remainder()))
    });
    let firsts = first_equal(keys, |_, _| true);
    redirect::<MaterialId>(scene, &firsts);
}

fn hash(bytes: &[u8]) -> u64 {
    foldhash::fast::FixedState::default().hash_one(bytes)
}

/// All about a mesh but its streams, of which it has a hash of the positions.
fn mesh_key(mesh: &Mesh, names: Names) -> Option<String> {
    let name = |name| if names == Names::Count { name } else { "" };
    let mut key = format!("{:?}", (name(&mesh.name), &mesh.morph_weights, mesh.carried.remainder()));
    for surface in &mesh.surfaces {
        if surface.has_precise_positions() {
            return None;
        }
        let looks = (surface.material, &surface.variants, surface.color_space, surface.carried.remainder());
        key += &format!("{:?}", (name(&surface.name), surface.topology, looks, hash(surface.positions.bytes())));
    }
    Some(key)
}

fn have_same_data(a: &Mesh, b: &Mesh) -> bool {
    let is_same = |(a, b): (&Surface, &Surface)| {
        (&a.positions, &a.position_indices, &a.vertex_indices) == (&b.positions, &b.position_indices, &b.vertex_indices)
            && (&a.normals, &a.tangents, &a.uv_sets, &a.color_sets)
                == (&b.normals, &b.tangents, &b.uv_sets, &b.color_sets)
            && (&a.weights, &a.morphs, &a.custom) == (&b.weights, &b.morphs, &b.custom)
            && (&a.smoothing_groups, &a.polygons, &a.regions) == (&b.smoothing_groups, &b.polygons, &b.regions)
    };
    a.surfaces.iter().zip(&b.surfaces).all(is_same)
}

/// For each object, the first that has its key and `is_same` as it. One without a key is equal to no other.
fn first_equal(keys: impl Iterator<Item = Option<String>>, is_same: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let mut known = HashMap::<String, Vec<usize>>::default();
    let mut firsts = Vec::new();
    for (index, key) in keys.enumerate() {
        let mut first = index;
        if let Some(key) = key {
            let alike = known.entry(key).or_default();
            match alike.iter().find(|&&other| is_same(other, index)) {
                Some(&other) => first = other,
                None => alike.push(index),
            }
        }
        firsts.push(first);
    }
    firsts
}

fn redirect<I: Id>(scene: &mut Scene, firsts: &[usize]) {
    scene.remap(|id: I| Some(I::new(firsts[id.index()])));
}
