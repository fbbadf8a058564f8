//! Joins the meshes that never move against each other, and makes instances of repeated ones, for fewer draw calls.
//!
//! Meshes are joined under their *anchor*: the nearest node above them that a clip moves, that is a bone, that is
//! turned on and off, or that has extras or an attachment. An anchor keeps its own mesh, since a game is likely to
//! address it. The nodes that are left with nothing are removed; sockets, which never had a mesh, stay.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3};
use mesh_core::far::Extent;
use mesh_core::{
    AlphaMode, Code, Instances, LocalTransform, Mesh, MeshId, Node, NodeId, Scene, Surface, Trs, Warnings,
};

use super::prune::{self, Names};
use crate::hierarchy::{lengths, placing};
use crate::proxy_names;

/// A repeated mesh is copied into the joined one while its further copies have fewer vertices than this in all. Those
/// take about as many bytes as instancing takes JSON, and save a draw call.
const MAX_COPIED_VERTICES: usize = 48;

/// The name of a joined mesh and of its node.
const JOINED_NAME: &str = "joined";

/// How meshes are joined.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Whether a repeated mesh becomes [`Instances`] of one node. If not, it keeps its nodes.
    pub instances: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { instances: true }
    }
}

/// What joining achieved. A draw call is a surface that a node shows, with any number of instances.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The draw calls before.
    pub draw_calls_before: usize,
    /// The draw calls afterwards.
    pub draw_calls_after: usize,
    /// The nodes that have become instances.
    pub instances: usize,
}

/// A node whose mesh can be taken, with its transform to its anchor.
type Member = (NodeId, DAffine3);

/// Joins what can be. Meshes that differ only in their names count as one, and unused objects are removed.
pub fn join(scene: &mut Scene, options: &Options, warnings: &mut Warnings) -> Report {
    let draw_calls_before = draw_calls(scene);
    if scene.has_pinned_indices() {
        let names = scene.carried.opaque().join(", ");
        warnings.add(Code::Skipped, format!("meshes are not joined, since {names} may refer to them"));
        return Report { draw_calls_before, draw_calls_after: draw_calls_before, instances: 0 };
    }
    prune::prune_with(scene, &prune::Options::default(), Names::AreIgnored);
    let mut emptied = Vec::new();
    let mut instances = 0;
    for (anchor, of_meshes) in members(scene) {
        let mut to_bake = Vec::new();
        for (mesh, members) in of_meshes {
            let vertices: usize = scene.meshes[mesh].surfaces.iter().map(Surface::vertex_count).sum();
            if (members.len() - 1) * vertices < MAX_COPIED_VERTICES {
                to_bake.extend(members.into_iter().map(|member| (mesh, member)));
            } else if options.instances {
                let taken = instantiate(scene, anchor, mesh, &members);
                instances += taken.len();
                emptied.extend(taken);
            }
        }
        if to_bake.len() > 1 || to_bake.iter().any(|&(mesh, _)| has_joinable_surfaces(&scene.meshes[mesh])) {
            bake(scene, anchor, &to_bake);
            emptied.extend(to_bake.iter().map(|(_, (node, _))| node));
        }
    }
    for &node in &emptied {
        scene.nodes[node].mesh = None;
    }
    placing::remove_unused_nodes(scene, &scene.mark(emptied));
    prune::prune(scene, &prune::Options::default());
    scene.stored_bounds = None;
    Report { draw_calls_before, draw_calls_after: draw_calls(scene), instances }
}

/// The surfaces of the nodes that a viewer loads. The GPU instances of a node are drawn in one call.
pub fn draw_calls(scene: &Scene) -> usize {
    let meshes = scene.loaded_nodes().into_iter().filter_map(|node| scene.nodes[node].mesh);
    meshes.map(|mesh| scene.meshes[mesh].surfaces.len()).sum()
}

fn anchors(scene: &Scene) -> Vec<bool> {
    let moved = scene.channels().filter_map(|it| it.node.or_else(|| it.pointer.as_ref()?.object.id()));
    let mut is_anchor = scene.mark(moved.chain(scene.bones()));
    // A root that other root sets show too takes its meshes along to those.
    let other_sets = scene.root_sets.entries().filter(|&(set, _)| Some(set) != scene.shown_root_set());
    for &root in other_sets.flat_map(|(_, set)| &set.nodes) {
        is_anchor[root] = true;
    }
    for ((id, node), is_switch) in scene.nodes.entries().zip(scene.switches()) {
        is_anchor[id] |= is_switch || node.relies_on_own_axes() || !node.carried.remainder().is_empty();
    }
    is_anchor
}

/// For each anchor and each mesh, the nodes that can give it up. The anchor `None` is the world.
fn members(scene: &Scene) -> BTreeMap<Option<NodeId>, BTreeMap<MeshId, Vec<Member>>> {
    let is_anchor = anchors(scene);
    let is_thick = lengths::thick_materials(scene);
    // See-through meshes are sorted one by one, and a thickness depends on the coordinates of its mesh.
    let must_stay = |surface: &Surface| {
        surface
            .possible_materials(&scene.materials)
            .any(|it| is_thick[it] || scene.materials[it].alpha_mode == AlphaMode::Blend)
            || !surface.morphs.is_empty()
            || surface.has_splats()
    };
    let is_free = Vec::from_iter(
        scene.meshes.iter().map(|it| !it.surfaces.iter().any(must_stay) && it.carried.remainder().is_empty()),
    );
    let parents = scene.parents();
    let mut placed = vec![(None, DAffine3::IDENTITY); scene.nodes.len()];
    let mut members = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for id in scene.loaded_nodes() {
        let node = &scene.nodes[id];
        if is_anchor[id] {
            placed[id] = (Some(id), DAffine3::IDENTITY);
            continue;
        }
        let (anchor, above) = parents[id].map_or((None, DAffine3::IDENTITY), |parent| placed[parent]);
        let matrix = above * node.transform.matrix();
        placed[id] = (anchor, matrix);
        let is_plain = node.skin.is_none() && node.instances.is_none() && proxy_names::parse(&node.name).is_none();
        if let Some(mesh) = node.mesh.filter(|&mesh| is_free[mesh] && is_plain && matrix.inverse().is_finite()) {
            members.entry(anchor).or_default().entry(mesh).or_default().push((id, matrix));
        }
    }
    members
}

/// The point from which the joined coordinates are measured, so that those of a far model keep their digits.
fn origin_of<'a>(matrices: impl Iterator<Item = &'a DAffine3>, mesh: &Mesh) -> DVec3 {
    let extent = Extent::of_mesh(mesh);
    let all = matrices.map(|matrix| extent.transformed(matrix)).reduce(Extent::union);
    all.filter(Extent::is_far).map_or(DVec3::ZERO, |all| all.origin())
}

fn add_node(scene: &mut Scene, anchor: Option<NodeId>, origin: DVec3, mut node: Node) {
    node.transform = LocalTransform::Trs(Trs { translation: origin, ..Trs::IDENTITY });
    match anchor {
        Some(anchor) => scene.add_child(anchor, node),
        None => scene.add_root(node),
    };
}

/// Adds a node with an instance for each of `members` that is neither sheared nor mirrored, and returns those.
fn instantiate(scene: &mut Scene, anchor: Option<NodeId>, mesh: MeshId, members: &[Member]) -> Vec<NodeId> {
    let as_instance = |(node, matrix): &Member| Some((*node, Trs::exactly(matrix).filter(|it| it.scale.x > 0.0)?));
    let (nodes, copies): (Vec<NodeId>, Vec<Trs>) = members.iter().filter_map(as_instance).unzip();
    if nodes.len() < 2 {
        return Vec::new();
    }
    let origin = origin_of(members.iter().map(|(_, matrix)| matrix), &scene.meshes[mesh]);
    let mut instances = Instances { count: copies.len(), ..Instances::default() };
    instances.translations = copies.iter().map(|it| (it.translation - origin).as_vec3()).collect();
    if copies.iter().any(|it| it.rotation.as_quat() != glam::Quat::IDENTITY) {
        instances.rotations = copies.iter().map(|it| it.rotation.as_quat()).collect();
    }
    if copies.iter().any(|it| it.scale.as_vec3() != glam::Vec3::ONE) {
        instances.scales = copies.iter().map(|it| it.scale.as_vec3()).collect();
    }
    let name = scene.nodes[nodes[0]].name.clone();
    add_node(scene, anchor, origin, Node { name, mesh: Some(mesh), instances: Some(instances), ..Node::default() });
    nodes
}

/// Text that is equal for surfaces which one draw call can show.
fn batch_key(surface: &Surface) -> String {
    let custom = Vec::from_iter(surface.custom.iter().map(|it| (it.component, it.shape, it.normalized)));
    let looks = (surface.material, &surface.variants, surface.carried.remainder());
    format!("{:?}", (surface.topology, looks, surface.attribute_names(), custom))
}

fn has_joinable_surfaces(mesh: &Mesh) -> bool {
    let keys: foldhash::HashSet<String> = mesh.surfaces.iter().map(batch_key).collect();
    keys.len() < mesh.surfaces.len()
}

/// Adds a node with one mesh that shows all of `members`, in as few surfaces as their materials and attributes allow.
fn bake(scene: &mut Scene, anchor: Option<NodeId>, members: &[(MeshId, Member)]) {
    let (first_mesh, (_, first_matrix)) = &members[0];
    let origin = origin_of(std::iter::once(first_matrix), &scene.meshes[*first_mesh]);
    let mut batches: Vec<Vec<Surface>> = Vec::new();
    let mut places = foldhash::HashMap::default();
    for (mesh, (_, matrix)) in members {
        for surface in &scene.meshes[*mesh].surfaces {
            let place = *places.entry(batch_key(surface)).or_insert(batches.len());
            batches.resize_with(batches.len().max(place + 1), Vec::new);
            let mut baked = Surface { name: JOINED_NAME.to_owned(), ..surface.clone() };
            baked.drop_unused();
            baked.transform(&DAffine3 { translation: matrix.translation - origin, ..*matrix });
            batches[place].push(baked);
        }
    }
    let surfaces = batches.iter().map(|parts| Surface::joined(parts)).collect();
    let mesh = Some(scene.meshes.add(Mesh { name: JOINED_NAME.to_owned(), surfaces, ..Mesh::default() }));
    add_node(scene, anchor, origin, Node { name: JOINED_NAME.to_owned(), mesh, ..Node::default() });
}
