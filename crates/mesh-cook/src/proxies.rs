//! Turns colliders into meshes, for formats that hold none. Such a mesh is a *proxy*: an engine's importer knows it
//! for collision by its name.

use foldhash::{HashMap, HashSet};
use glam::DQuat;
use mesh_core::{Error, LocalTransform, Material, Mesh, Node, Remedy, Scene, Setting, Trs, UniqueNames};
use mesh_ops::proxy_names;
use mesh_shapes::{Geometry, Shape};

use crate::tessellate;

/// How the meshes that stand for colliders are named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProxyNaming {
    /// For looking at: each has its shape's name and materials. Cloth is its triangles, with the pins in red.
    #[default]
    Viewer,
    /// Each has its shape's name, made unique; beside a render mesh, `NAME_00_collision`.
    Plain,
    /// `NAME-colonly` and `NAME_00-convcolonly`.
    Godot,
    /// `UCX_NAME_00`, and `UBX_`, `USP_` and `UCP_` for a box, a sphere and a capsule.
    Unreal,
}

/// Replaces each collider of `scene` by a mesh on a root node of its own. Earlier proxies of the same objects go.
pub fn colliders_to_meshes(scene: &mut Scene, naming: ProxyNaming) -> Result<(), Error> {
    if !scene.has_colliders() {
        return Ok(());
    }
    let original = scene.clone();
    let shapes = original.collision_shapes()?;
    if scene.meshes.is_empty() {
        *scene = Scene { space: scene.space, limits: scene.limits, ..Scene::default() };
    } else {
        remove_colliders(scene);
    }
    match naming {
        ProxyNaming::Viewer => add_with_materials(scene, &shapes),
        _ => add_proxies(scene, &shapes, naming)?,
    }
    Ok(())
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
        add_mesh(scene, shape, &shape.name, surfaces);
    }
}

fn add_proxies(scene: &mut Scene, shapes: &[Shape], naming: ProxyNaming) -> Result<(), Error> {
    let has_render_meshes = !scene.meshes.is_empty();
    remove_proxies(scene, &shapes.iter().map(owner_of).collect());
    // An engine ties a proxy to its mesh by name, so the mesh that gave its name to the shapes must have it.
    let first_mesh_node = scene.shown_nodes().into_iter().find(|&node| scene.nodes[node].mesh.is_some());
    if let Some((node, shape)) = first_mesh_node.zip(shapes.first())
        && scene.nodes[node].name.is_empty()
    {
        scene.nodes[node].name = shape.name.to_string();
    }

    let mut unique_names = UniqueNames::default();
    let mut counts = HashMap::<&str, usize>::default();
    for shape in shapes {
        let owner = owner_of(shape);
        let count = counts.entry(owner).or_default();
        let numbered = format!("{owner}_{count:02}");
        let refusal = |why: &str| Error::cannot_hold(format!("'{}' is a {}, {why}", shape.name, shape.geometry.kind()));
        let name = match (naming, &shape.geometry) {
            (_, Geometry::Cloth(_)) => return Err(refusal("whose constraints only .cooked can hold")),
            (ProxyNaming::Viewer | ProxyNaming::Plain, _) if has_render_meshes => format!("{numbered}_collision"),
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
        add_mesh(scene, shape, &name, surfaces);
    }
    scene.stored_bounds = None;
    Ok(())
}

/// Adds `surfaces` as a mesh called `name`, on a new root node where `shape` stands.
fn add_mesh(scene: &mut Scene, shape: &Shape, name: &str, mut surfaces: Vec<mesh_core::Surface>) {
    for surface in &mut surfaces {
        surface.name = name.to_owned();
    }
    let mesh = scene.meshes.add(Mesh { name: name.to_owned(), surfaces, ..Mesh::default() });
    let rotation = DQuat::from_array(shape.rotation);
    let transform = LocalTransform::Trs(Trs { translation: shape.translation.into(), rotation, ..Trs::IDENTITY });
    scene.add_independent_root(Node { name: name.to_owned(), mesh: Some(mesh), transform, ..Node::default() });
}

/// The name of the object that `shape` is the collision of.
fn owner_of<'a>(shape: &'a Shape) -> &'a str {
    proxy_names::parse(&shape.name).map_or(&shape.name[..], |proxy| proxy.owner)
}

/// Removes every collider, and the nodes that were there for nothing else.
fn remove_colliders(scene: &mut Scene) {
    let mut is_spare = vec![false; scene.nodes.len()];
    for (node, is_spare) in scene.nodes.iter_mut().zip(&mut is_spare) {
        *is_spare = !node.colliders.is_empty() && node.mesh.is_none() && node.children.is_empty();
        node.colliders.clear();
    }
    scene.remove_trailing_nodes(&is_spare);
    let keep: Vec<bool> = is_spare[..scene.nodes.len()].iter().map(|is_spare| !is_spare).collect();
    scene.retain_nodes(&keep);
}

/// Takes the meshes from the undrawn proxies of `owners`, so that cooking twice adds nothing.
fn remove_proxies(scene: &mut Scene, owners: &HashSet<&str>) {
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
