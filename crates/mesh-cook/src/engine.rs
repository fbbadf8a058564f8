//! Shapes as the objects of a scene, named so that an engine's importer takes them for collision.

use foldhash::{HashMap, HashSet};
use glam::DQuat;
use mesh_core::{LocalTransform, Material, Mesh, RootSetId, Scene, Trs, UniqueNames};
use mesh_shapes::{Geometry, Shape};

use crate::{Error, Result, proxy_names, tessellate};

/// Whose naming to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// `NAME-colonly` and `NAME_00-convcolonly`.
    Godot,
    /// `UCX_NAME_00`, and `UBX_`, `USP_` and `UCP_` for a box, a sphere and a capsule.
    Unreal,
}

/// A scene that shows `shapes` under their own names, with their materials.
pub fn viewable(shapes: &[Shape]) -> Scene {
    let (mut scene, mut numbers) = (Scene::default(), HashMap::default());
    for shape in shapes {
        let mesh = add(&mut scene, shape, &shape.name);
        for surface in &mut scene.meshes[mesh].surfaces {
            let name =
                surface.material.map(|material| &shape.materials[material.index()]).filter(|name| !name.is_empty());
            surface.material = name
                .map(|name| *numbers.entry(name).or_insert_with(|| scene.materials.add(Material::named(name.clone()))));
        }
    }
    scene
}

/// Returns the number of the new mesh.
fn add(scene: &mut Scene, shape: &Shape, name: &str) -> usize {
    let mut surfaces = tessellate::surfaces(&shape.geometry);
    surfaces.iter_mut().for_each(|surface| surface.name = name.to_owned());
    let node = scene.add_mesh(Mesh { name: name.to_owned(), surfaces, ..Mesh::default() });
    let trs =
        Trs { translation: shape.translation.into(), rotation: DQuat::from_array(shape.rotation), ..Trs::IDENTITY };
    scene.nodes[node].transform = LocalTransform::Trs(trs);
    scene
        .root_sets
        .get_mut(scene.default_root_set.map_or(0, RootSetId::index))
        .into_iter()
        .for_each(|set| set.nodes.push(node));
    scene.meshes.len() - 1
}

/// One object for each of `shapes`, alone or added to the `render` scene in place of their earlier proxies.
pub fn to_scene(shapes: &[Shape], engine: Option<Engine>, render: Option<Scene>) -> Result<Scene> {
    let beside_render = render.is_some();
    let mut scene = render.unwrap_or_default();
    remove_proxies(&mut scene, &shapes.iter().map(owner_of).collect());
    // An engine ties a proxy to its mesh by name, so the mesh that gave its name to the shapes must have it.
    let shown = scene.shown_nodes();
    if let Some((node, shape)) = shown.into_iter().find(|&node| scene.nodes[node].mesh.is_some()).zip(shapes.first())
        && scene.nodes[node].name.is_empty()
    {
        scene.nodes[node].name = shape.name.to_string();
    }

    let (mut names, mut counts) = (UniqueNames::default(), HashMap::<&str, usize>::default());
    for shape in shapes {
        let owner = owner_of(shape);
        let count = counts.entry(owner).or_default();
        let numbered = format!("{owner}_{count:02}");
        let refuse =
            |why: &str| Err(Error::CannotHold(format!("'{}' is a {}, {why}", shape.name, shape.geometry.kind())));
        let name = match (engine, &shape.geometry) {
            (_, Geometry::Cloth(_)) => return refuse("whose constraints only .cooked can hold"),
            (None, _) if beside_render => format!("{numbered}_collision"),
            (None, _) => names.claim(&shape.name),
            (Some(Engine::Godot), Geometry::TriangleMesh(_)) if *count == 0 => format!("{owner}-colonly"),
            (Some(Engine::Godot), Geometry::TriangleMesh(_)) => format!("{numbered}-colonly"),
            (Some(Engine::Godot), _) => format!("{numbered}-convcolonly"),
            (Some(Engine::Unreal), Geometry::TriangleMesh(_)) => {
                return refuse("and Unreal imports only convex shapes; use --shape convex");
            }
            (Some(Engine::Unreal), Geometry::Convex(_)) => format!("UCX_{numbered}"),
            (Some(Engine::Unreal), Geometry::Box { .. }) => format!("UBX_{numbered}"),
            (Some(Engine::Unreal), Geometry::Sphere { .. }) => format!("USP_{numbered}"),
            (Some(Engine::Unreal), Geometry::Capsule { .. }) => format!("UCP_{numbered}"),
        };
        *count += 1;
        let mesh = add(&mut scene, shape, &name);
        scene.meshes[mesh].surfaces.iter_mut().for_each(|surface| surface.material = None);
    }
    scene.stored_bounds = None;
    Ok(scene)
}

fn owner_of<'a>(shape: &'a Shape) -> &'a str {
    proxy_names::parse(&shape.name).map_or(&shape.name[..], |proxy| proxy.owner)
}

/// Takes the meshes from the undrawn proxies of `owners`, so that cooking twice adds nothing. Only nodes at the end of
/// the list go too, since the others must keep their numbers.
fn remove_proxies(scene: &mut Scene, owners: &HashSet<&str>) {
    let is_replaced =
        |name: &str| proxy_names::parse(name).is_some_and(|proxy| !proxy.is_drawn && owners.contains(proxy.owner));
    let proxies: Vec<usize> = (0..scene.nodes.len()).filter(|&node| is_replaced(&scene.nodes[node].name)).collect();
    let mut is_unused = vec![false; scene.meshes.len()];
    for &node in &proxies {
        let node = &mut scene.nodes[node];
        node.mesh.take().into_iter().for_each(|mesh| is_unused[mesh] = true);
        (node.skin, node.instances, node.morph_weights) = (None, None, Vec::new());
        // Without a mesh, the name would still ask for a collider.
        node.name = proxy_names::parse(&node.name).map_or(node.name.clone(), |proxy| format!("{} proxy", proxy.owner));
    }
    scene.nodes.iter().filter_map(|node| node.mesh).for_each(|mesh| is_unused[mesh] = false);
    scene.retain_meshes(|mesh, _| !is_unused[mesh]);

    let mut is_spare = vec![false; scene.nodes.len()];
    proxies.into_iter().for_each(|node| is_spare[node] = !scene.nodes[node].oriented);
    let animated = scene.clips.iter().flat_map(|clip| &clip.channels).filter_map(|channel| channel.node);
    animated.chain(scene.bones()).for_each(|node| is_spare[node] = false);
    let mut kept = scene.nodes.len();
    while kept > 0 && is_spare[kept - 1] && scene.nodes[kept - 1].children.iter().all(|&child| child.index() >= kept) {
        kept -= 1;
    }
    scene.nodes.truncate(kept);
    let lists = scene
        .nodes
        .iter_mut()
        .map(|node| &mut node.children)
        .chain(scene.root_sets.iter_mut().map(|set| &mut set.nodes));
    lists.for_each(|nodes| nodes.retain(|&node| node.index() < kept));
}
