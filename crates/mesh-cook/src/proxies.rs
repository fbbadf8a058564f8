//! Turns colliders into meshes, for formats that hold none. Such a mesh is a *proxy*: an engine's importer knows it
//! for collision by its name.

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DQuat};
use mesh_core::{
    Error, LocalTransform, Material, Mesh, Node, NodeId, Remedy, Scene, Setting, Surface, Trs, UniqueNames,
    inverse_or_identity, tessellate,
};
use mesh_ops::proxy_names;
use mesh_shapes::{Geometry, Shape};

/// How the meshes that stand for colliders are named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProxyNaming {
    /// For looking at: each has its shape's name and materials. Cloth is its triangles, with the pins in red.
    /// Beside render meshes there are none, as in a viewer.
    #[default]
    Viewer,
    /// Each has its shape's name, made unique; beside a render mesh, `NAME_00_collision`.
    Plain,
    /// `NAME-colonly` and `NAME_00-convcolonly`.
    Godot,
    /// `UCX_NAME_00`, and `UBX_`, `USP_` and `UCP_` for a box, a sphere and a capsule.
    Unreal,
}

/// How the name of a [plain](ProxyNaming::Plain) proxy ends where there are render meshes too.
pub const PLAIN_PROXY_SUFFIX: &str = "_collision";

/// Where a proxy goes: under this node, which has this transform to the world.
type Parent = Option<(NodeId, DAffine3)>;

/// Replaces each collider of `scene` by a mesh on a node of its own, and removes the rigid bodies. Earlier proxies of
/// the same objects go.
pub fn colliders_to_meshes(scene: &mut Scene, naming: ProxyNaming) -> Result<(), Error> {
    if !scene.has_colliders() && !scene.is_robot() {
        return Ok(());
    }
    if naming == ProxyNaming::Viewer && scene.is_robot() && scene.meshes.is_empty() {
        show_colliders(scene);
    }
    if !scene.has_colliders() || (naming == ProxyNaming::Viewer && !scene.meshes.is_empty()) {
        remove_physics(scene);
        return Ok(());
    }
    let original = scene.clone();
    let (nodes, shapes): (Vec<NodeId>, Vec<Shape>) =
        original.placed_colliders()?.into_iter().map(|collider| (collider.node, collider.shape)).unzip();
    let mut parents = vec![None; shapes.len()];
    // A skeleton stays, since the shapes on its bones move with it.
    if scene.meshes.is_empty() && scene.skins.is_empty() {
        *scene = Scene { space: scene.space, limits: scene.limits, ..Scene::default() };
    } else {
        let new_ids = remove_physics(scene);
        let above = original.parents();
        let worlds = original.world_transforms();
        for (parent, node) in parents.iter_mut().zip(nodes) {
            let mut lineage = std::iter::successors(Some(node), |&node| above[node]);
            *parent = lineage.find_map(|node| Some((new_ids[node]?, worlds[node])));
        }
    }
    match naming {
        ProxyNaming::Viewer => add_with_materials(scene, &shapes),
        _ => add_proxies(scene, &shapes, &parents, naming)?,
    }
    Ok(())
}

/// Gives each node with colliders a mesh of their triangles, and leaves them as they are. That makes a robot without
/// visuals visible.
pub fn show_colliders(scene: &mut Scene) {
    for node in scene.nodes.iter_mut().filter(|node| node.mesh.is_none() && !node.colliders.is_empty()) {
        let all = node.colliders.iter().flat_map(|collider| tessellate::surfaces(&collider.geometry));
        let surfaces = all.map(|(_, surface)| Surface { name: node.name.clone(), ..surface }).collect();
        node.mesh = Some(scene.meshes.add(Mesh { name: node.name.clone(), surfaces, ..Mesh::default() }));
    }
}

fn add_with_materials(scene: &mut Scene, shapes: &[Shape]) {
    let mut materials_by_name = HashMap::default();
    for shape in shapes {
        let mut surfaces = Vec::new();
        for (material, mut surface) in tessellate::surfaces(&shape.geometry) {
            let name = &shape.materials[material];
            if !name.is_empty() {
                let id =
                    materials_by_name.entry(name).or_insert_with(|| scene.materials.add(Material::named(name.clone())));
                surface.material = Some(*id);
            }
            surfaces.push(surface);
        }
        add_mesh(scene, shape, None, &shape.name, surfaces);
    }
}

fn add_proxies(scene: &mut Scene, shapes: &[Shape], parents: &[Parent], naming: ProxyNaming) -> Result<(), Error> {
    let has_render_meshes = !scene.meshes.is_empty();
    remove_proxies(scene, &shapes.iter().map(|shape| proxy_names::owner_of(&shape.name)).collect());
    // An engine ties a proxy to its mesh by name, so the mesh that gave its name to the shapes must have it.
    let first_mesh_node = scene.shown_nodes().into_iter().find(|&node| scene.nodes[node].mesh.is_some());
    if let Some((node, shape)) = first_mesh_node.zip(shapes.first())
        && scene.nodes[node].name.is_empty()
    {
        scene.nodes[node].name = shape.name.to_string();
    }

    let mut unique_names = UniqueNames::default();
    let mut counts = HashMap::<&str, usize>::default();
    let node_count = scene.nodes.len();
    for (shape, parent) in shapes.iter().zip(parents) {
        let owner = proxy_names::owner_of(&shape.name);
        let count = counts.entry(owner).or_default();
        let numbered = format!("{owner}_{count:02}");
        let refusal = |why: &str| Error::cannot_hold(format!("'{}' is a {}, {why}", shape.name, shape.geometry.kind()));
        let name = match (naming, &shape.geometry) {
            (_, Geometry::Cloth(_)) => return Err(refusal("whose constraints only .cooked can hold")),
            (ProxyNaming::Viewer | ProxyNaming::Plain, _) if has_render_meshes => numbered + PLAIN_PROXY_SUFFIX,
            (ProxyNaming::Viewer | ProxyNaming::Plain, _) => unique_names.claim(&shape.name),
            (ProxyNaming::Godot, Geometry::TriangleMesh(_)) if *count == 0 => format!("{owner}-colonly"),
            (ProxyNaming::Godot, Geometry::TriangleMesh(_)) => format!("{numbered}-colonly"),
            (ProxyNaming::Godot, _) => format!("{numbered}-convcolonly"),
            (ProxyNaming::Unreal, Geometry::TriangleMesh(_)) => {
                let remedy = Remedy::Set(Setting::Shape, "convex".to_owned());
                return Err(refusal("and Unreal imports only convex shapes").with_remedy(remedy));
            }
            (ProxyNaming::Unreal, Geometry::Convex(_) | Geometry::Cylinder { .. }) => format!("UCX_{numbered}"),
            (ProxyNaming::Unreal, Geometry::Box { .. }) => format!("UBX_{numbered}"),
            (ProxyNaming::Unreal, Geometry::Sphere { .. }) => format!("USP_{numbered}"),
            (ProxyNaming::Unreal, Geometry::Capsule { .. }) => format!("UCP_{numbered}"),
        };
        *count += 1;
        let surfaces = tessellate::surfaces(&shape.geometry).into_iter().map(|(_, surface)| surface).collect();
        add_mesh(scene, shape, parent.filter(|(node, _)| node.index() < node_count), &name, surfaces);
    }
    scene.stored_bounds = None;
    Ok(())
}

/// Adds `surfaces` as a mesh called `name`, on a new node where `shape` stands.
fn add_mesh(scene: &mut Scene, shape: &Shape, parent: Parent, name: &str, mut surfaces: Vec<Surface>) {
    /// A transform this close to the identity is the identity, but for rounding.
    const ROUNDING: f64 = 1e-9;
    let rotation = DQuat::from_array(shape.rotation);
    let mut place = Trs { translation: shape.translation.into(), rotation, ..Trs::IDENTITY };
    if let Some((_, world)) = parent {
        let local = inverse_or_identity(&world) * shape.placement();
        place = Trs::IDENTITY;
        match Trs::exactly(&local) {
            Some(_) if local.abs_diff_eq(DAffine3::IDENTITY, ROUNDING) => {}
            Some(parts) => place = parts,
            // Undoing a parent's uneven scale may take a shear, which only the vertices can hold.
            None => {
                for surface in &mut surfaces {
                    surface.transform(&local);
                }
            }
        }
    }
    for surface in &mut surfaces {
        surface.name = name.to_owned();
    }
    let mesh = Some(scene.meshes.add(Mesh { name: name.to_owned(), surfaces, ..Mesh::default() }));
    let node = Node { name: name.to_owned(), mesh, transform: LocalTransform::Trs(place), ..Node::default() };
    match parent {
        Some((parent, _)) => scene.add_node(Some(parent), node),
        None => scene.add_independent_root(node),
    };
}

/// Removes every collider, body and joint, and the nodes that were there for nothing else. Returns the new id of each
/// node.
fn remove_physics(scene: &mut Scene) -> Vec<Option<NodeId>> {
    scene.joints.clear();
    let mut had_physics = Vec::new();
    for node in &mut scene.nodes {
        let body = node.body.take();
        let had_colliders = !std::mem::take(&mut node.colliders).is_empty();
        // An empty link is a named frame, such as that of a tool.
        had_physics.push(body.map_or(had_colliders, |body| !body.is_link));
    }
    remove_holders(scene, &had_physics)
}

/// Removes the `candidates` that hold nothing, and the unnamed nodes that held only those. Returns the new id of each
/// node.
pub(crate) fn remove_holders(scene: &mut Scene, candidates: &[bool]) -> Vec<Option<NodeId>> {
    let is_needed = scene.mark(scene.channels().filter_map(|channel| channel.node).chain(scene.bones()));
    let mut is_spare = vec![false; scene.nodes.len()];
    for id in scene.descend(&scene.roots()).into_iter().rev() {
        let node = &scene.nodes[id];
        let is_empty =
            node.mesh.is_none() && !node.relies_on_own_axes() && node.children.iter().all(|&it| is_spare[it]);
        is_spare[id] =
            is_empty && !is_needed[id] && (candidates[id] || node.name.is_empty() && !node.children.is_empty());
    }
    let keeps_ids = scene.has_pinned_indices();
    let mut new_ids = Vec::new();
    let mut kept = 0;
    for (id, &is_spare) in is_spare.iter().enumerate() {
        new_ids.push((!is_spare).then_some(NodeId(if keeps_ids { id } else { kept })));
        kept += usize::from(!is_spare);
    }
    scene.remove_trailing_nodes(&is_spare);
    let keep: Vec<bool> = is_spare[..scene.nodes.len()].iter().map(|is_spare| !is_spare).collect();
    scene.retain_nodes(&keep);
    new_ids
}

/// Takes the meshes from the undrawn proxies of `owners`, so that cooking twice adds nothing.
pub(crate) fn remove_proxies(scene: &mut Scene, owners: &HashSet<&str>) {
    let mut is_spare = vec![false; scene.nodes.len()];
    let mut is_unused = vec![false; scene.meshes.len()];
    for (node, is_spare) in scene.nodes.iter_mut().zip(&mut is_spare) {
        let Some(proxy) = proxy_names::parse(&node.name) else { continue };
        if proxy.is_drawn || !owners.contains(proxy.owner) {
            continue;
        }
        // Without a mesh, the name would still ask for a collider.
        node.name = format!("{} proxy", proxy.owner);
        if let Some(mesh) = node.mesh.take() {
            is_unused[mesh] = true;
        }
        node.skin = None;
        node.instances = None;
        node.morph_weights.clear();
        *is_spare = !node.relies_on_own_axes();
    }
    for mesh in scene.nodes.iter().filter_map(|node| node.mesh) {
        is_unused[mesh] = false;
    }
    scene.retain_meshes(|mesh, _| !is_unused[mesh]);

    let animated = scene.clips.iter().flat_map(|clip| &clip.channels).filter_map(|channel| channel.node);
    for node in animated.chain(scene.bones()) {
        is_spare[node] = false;
    }
    scene.remove_trailing_nodes(&is_spare);
}
