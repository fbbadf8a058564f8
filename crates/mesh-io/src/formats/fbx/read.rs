//! Converts the parsed file to a scene: its nodes, and the meshes that they hold.

use foldhash::HashMap;
use glam::DVec3;
use mesh_core::{
    Carried, Code, Limits, LocalTransform, MaterialId, MeshId, Node, NodeId, Scene, SkinId, Space, Trs, Warnings,
    counted,
};

use super::{FAMILY, cameras, clips, load, materials, meshes, node_index, rotation, skins, user_properties, vector};
use crate::budget::Budget;
use crate::formats::authored::Losses;
use crate::{Assets, Error, ReadOptions, Result, Source, cursor};

pub fn follow_references(source: &Source, assets: &Assets) {
    let budget = Budget::for_stored(source.size(), &Limits::DEFAULT);
    let Ok(file) = cursor::load(source).and_then(|bytes| load::outline(&bytes, &budget)) else { return };
    for texture in &file.texture_files {
        drop(materials::locate(texture, assets));
    }
}

pub fn read(source: &Source, assets: &Assets, options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    let budget = Budget::for_stored(source.size(), &options.limits);
    let file = load::load(&cursor::load(source)?, &budget, options)?;
    load::report_warnings(&file, warnings);
    warn_of_other_geometry(&file, warnings);

    let mut scene = Scene {
        nodes: file.nodes.iter().skip(1).map(|source| node(source)).collect::<Result<_>>()?,
        ..Scene::default()
    };
    materials::read(&file, &mut scene, assets, options, warnings);
    let mesh_nodes = place_meshes(&file, &mut scene, &budget, options, warnings)?;
    skins::add_unweighted_bones(&file, &mut scene);
    for stack in &file.anim_stacks {
        let clip = clips::read(&file, stack, &mesh_nodes, &budget, warnings);
        scene.clips.extend(clip.map_err(|error| error.at(format!("take '{}'", stack.element.name)))?);
    }
    let unit_meters =
        if options.to_meters { 1.0 } else { options.meters_per_unit.unwrap_or(file.settings.unit_meters) };
    scene.space = Space {
        up: load::up(&file),
        meters_per_unit: Some(unit_meters).filter(|unit| unit.is_normal() && *unit > 0.0),
    };
    cameras::read(&file, &mut scene, options, warnings);
    scene.carried = Carried::new(losses(&file, &scene));
    Ok(scene)
}

/// Whether `ufbx` added `node`, to hold a geometric transform or an inherited scale.
fn is_helper(node: &ufbx::Node) -> bool {
    node.is_geometry_transform_helper || node.is_scale_helper
}

fn node(source: &ufbx::Node) -> Result<Node> {
    let local = &source.local_transform;
    let trs =
        Trs { translation: vector(local.translation), rotation: rotation(local.rotation), scale: vector(local.scale) };
    let name = match &source.parent {
        Some(parent) if is_helper(source) => format!("{}_{}", parent.element.name, source.element.name),
        _ => source.element.name.to_string(),
    };
    if !(trs.translation.as_vec3().is_finite() && trs.rotation.is_finite() && trs.scale.as_vec3().is_finite()) {
        return Err(Error::invalid("its transform is not finite").at(format!("node '{name}'")));
    }
    let children = source.children.iter().filter_map(|child| node_index(child)).collect();
    let carried = user_properties::carry(&source.element, Vec::new());
    Ok(Node { name, transform: LocalTransform::Trs(trs), children, carried, ..Node::default() })
}

/// The file's own node that a helper node belongs to. Any other node is its own owner.
fn owner(mut node: &ufbx::Node) -> &ufbx::Node {
    while is_helper(node)
        && let Some(parent) = node.parent.as_deref()
    {
        node = parent;
    }
    node
}

/// Reads the meshes and skins into `scene`. Returns each node that has a mesh, with the file's
/// mesh.
fn place_meshes<'a>(
    file: &'a ufbx::Scene,
    scene: &mut Scene,
    budget: &Budget,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<Vec<(NodeId, &'a ufbx::Mesh)>> {
    let mut built = HashMap::<_, (MeshId, DVec3)>::default();
    let mut mesh_nodes = Vec::new();
    for source in &file.nodes {
        let Some((mut mesh_node, mesh)) = node_index(source).zip(source.mesh.as_deref()) else { continue };
        let name = scene.nodes[mesh_node].name.clone();
        // Instances of a geometry may each have their own materials.
        let materials: Vec<MaterialId> =
            owner(source).materials.iter().map(|material| MaterialId(material.element.typed_id as usize)).collect();
        let key = (mesh.element.typed_id, materials);
        let (index, origin) = match built.get(&key) {
            Some(&known) => known,
            None => {
                let read = meshes::read(mesh, &name, &key.1, budget, options, warnings);
                let (read, origin) = read.map_err(|error| error.at(format!("mesh '{name}'")))?;
                if read.surfaces.is_empty() {
                    continue;
                }
                let read = mesh_core::Mesh { carried: user_properties::carry(&mesh.element, Vec::new()), ..read };
                *built.entry(key).or_insert((scene.meshes.add(read), origin))
            }
        };
        // A skin may need the mesh's node as an extra bone, and cannot list a node twice.
        let mut clusters = mesh.skin_deformers.iter().flat_map(|skin| &skin.clusters);
        let is_own_bone = clusters.any(|cluster| cluster.bone_node.as_deref().and_then(node_index) == Some(mesh_node));
        if origin != DVec3::ZERO || is_own_bone {
            let transform = LocalTransform::Trs(Trs { translation: origin, ..Trs::IDENTITY });
            mesh_node = scene.add_node(Some(mesh_node), Node { name: name.clone(), transform, ..Node::default() });
        }
        scene.nodes[mesh_node].mesh = Some(index);
        if let Some(skin) = skins::skin(mesh, mesh_node, origin).map_err(|error| error.at(format!("mesh '{name}'")))? {
            let same =
                |known: &mesh_core::Skin| (&known.bones, &known.inverse_binds) == (&skin.bones, &skin.inverse_binds);
            let known = scene.skins.iter().position(same).map(SkinId);
            scene.nodes[mesh_node].skin = Some(known.unwrap_or_else(|| scene.skins.add(skin)));
        }
        mesh_nodes.push((mesh_node, mesh));
    }
    Ok(mesh_nodes)
}

fn warn_of_other_geometry(file: &ufbx::Scene, warnings: &mut Warnings) {
    let others = [
        (file.nurbs_surfaces.len(), "NURBS surface"),
        (file.nurbs_curves.len() + file.line_curves.len(), "curve"),
        (file.cache_deformers.len(), "vertex cache"),
    ];
    for (count, kind) in others.into_iter().filter(|(count, _)| *count > 0) {
        warnings.add(Code::IgnoredInput, format!("left out {}; export polygons instead", counted(count, kind)));
    }
}

fn losses(file: &ufbx::Scene, scene: &Scene) -> Losses {
    let present = |kinds: &[(bool, &str)]| -> Vec<String> {
        kinds.iter().filter(|(is_present, _)| *is_present).map(|&(_, kind)| kind.to_owned()).collect()
    };
    let everywhere = present(&[
        (!file.constraints.is_empty(), "FBX constraints"),
        (!file.lod_groups.is_empty(), "FBX level-of-detail groups (every level is shown)"),
        (
            file.nodes.iter().any(|node| node.mesh.is_some() && !owner(node).visible),
            "FBX visibility (hidden meshes are shown)",
        ),
    ]);
    let mut outside_gltf = present(&[(!scene.cameras.is_empty(), "cameras"), (!scene.lights.is_empty(), "lights")]);
    outside_gltf.extend(user_properties::summary(scene));
    Losses { family: FAMILY, everywhere, outside_gltf }
}
