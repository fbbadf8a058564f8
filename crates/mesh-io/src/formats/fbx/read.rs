//! The parsed file to a scene: its nodes, and the meshes that they hold.

use foldhash::HashMap;
use glam::DVec3;
use mesh_core::{
    Carried, Code, Limits, LocalTransform, MaterialId, MeshId, Node, NodeId, Scene, SkinId, Space, Trs, Warnings,
    counted,
};

use super::{Unmodelled, clips, load, materials, meshes, node_index, rotation, skins, vector};
use crate::budget::Budget;
use crate::{Assets, Error, ReadOptions, Result, Source, cursor};

pub fn follow_references(source: &Source, assets: &Assets) {
    let budget = Budget::for_stored(source.size(), &Limits::DEFAULT);
    let Ok(file) = cursor::load(source).and_then(|bytes| load::outline(&bytes, &budget)) else { return };
    file.texture_files.iter().for_each(|texture| drop(materials::locate(texture, assets)));
}

pub fn read(source: &Source, assets: &Assets, options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    let budget = Budget::for_stored(source.size(), &options.limits);
    let file = load::load(&cursor::load(source)?, &budget, options.match_units)?;
    load::report_warnings(&file, warnings);
    warn_of_other_geometry(&file, warnings);

    let mut scene =
        Scene { nodes: file.nodes.iter().skip(1).map(|it| node(it)).collect::<Result<_>>()?, ..Scene::default() };
    materials::read(&file, &mut scene, assets, options, warnings);
    let holders = place_meshes(&file, &mut scene, &budget, options, warnings)?;
    skins::add_unweighted_bones(&file, &mut scene);
    for stack in &file.anim_stacks {
        let clip = clips::read(&file, stack, &holders, &budget, warnings);
        scene.clips.extend(clip.map_err(|error| error.at(format!("take '{}'", stack.element.name)))?);
    }
    let unit_meters = if options.match_units { 1.0 } else { file.settings.unit_meters };
    scene.space = Space { up: load::up(&file), meters_per_unit: Some(unit_meters) };
    scene.carried = Carried::new(unmodelled(&file));
    Ok(scene)
}

fn node(source: &ufbx::Node) -> Result<Node> {
    let local = &source.local_transform;
    let trs =
        Trs { translation: vector(local.translation), rotation: rotation(local.rotation), scale: vector(local.scale) };
    let name = match source.parent.as_ref().filter(|_| source.is_geometry_transform_helper || source.is_scale_helper) {
        Some(parent) => format!("{}_{}", parent.element.name, source.element.name),
        None => source.element.name.to_string(),
    };
    if !(trs.translation.as_vec3().is_finite() && trs.rotation.is_finite() && trs.scale.as_vec3().is_finite()) {
        return Err(Error::invalid("its transform is not finite").at(format!("node '{name}'")));
    }
    let children = source.children.iter().filter_map(|child| node_index(child)).collect();
    Ok(Node { name, transform: LocalTransform::Trs(trs), children, ..Node::default() })
}

/// The file's own node, for a helper that was put under it to hold its mesh.
fn owner(mut node: &ufbx::Node) -> &ufbx::Node {
    while let Some(parent) =
        node.parent.as_deref().filter(|_| node.is_geometry_transform_helper || node.is_scale_helper)
    {
        node = parent;
    }
    node
}

/// Returns each node that shows a mesh, with that mesh.
fn place_meshes<'a>(
    file: &'a ufbx::Scene,
    scene: &mut Scene,
    budget: &Budget,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<Vec<(NodeId, &'a ufbx::Mesh)>> {
    let (mut built, mut holders) = (HashMap::<_, (MeshId, DVec3)>::default(), Vec::new());
    for source in &file.nodes {
        let Some((mut holder, mesh)) = node_index(source).zip(source.mesh.as_deref()) else { continue };
        let name = scene.nodes[holder].name.clone();
        // Instances of a geometry may each have their own materials.
        let materials: Vec<MaterialId> =
            owner(source).materials.iter().map(|it| MaterialId(it.element.typed_id as usize)).collect();
        let key = (mesh.element.typed_id, materials);
        let (index, origin) = match built.get(&key) {
            Some(&known) => known,
            None => {
                let read = meshes::read(mesh, &name, &key.1, budget, options, warnings);
                let (read, origin) = read.map_err(|error| error.at(format!("mesh '{name}'")))?;
                if read.surfaces.is_empty() {
                    continue;
                }
                *built.entry(key).or_insert((scene.meshes.add(read), origin))
            }
        };
        // A skin may need the holder as a joint of its own, and cannot list a node twice.
        let mut clusters = mesh.skin_deformers.iter().flat_map(|skin| &skin.clusters);
        let is_own_bone = clusters.any(|cluster| cluster.bone_node.as_deref().and_then(node_index) == Some(holder));
        if origin != DVec3::ZERO || is_own_bone {
            let transform = LocalTransform::Trs(Trs { translation: origin, ..Trs::IDENTITY });
            holder = scene.add_node(Some(holder), Node { name: name.clone(), transform, ..Node::default() });
        }
        scene.nodes[holder].mesh = Some(index);
        if let Some(skin) = skins::skin(mesh, holder, origin).map_err(|error| error.at(format!("mesh '{name}'")))? {
            let same =
                |known: &mesh_core::Skin| (&known.bones, &known.inverse_binds) == (&skin.bones, &skin.inverse_binds);
            let known = scene.skins.iter().position(same).map(SkinId);
            scene.nodes[holder].skin = Some(known.unwrap_or_else(|| scene.skins.add(skin)));
        }
        holders.push((holder, mesh));
    }
    Ok(holders)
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

fn unmodelled(file: &ufbx::Scene) -> Unmodelled {
    let is_user_defined = |property: &ufbx::Prop| property.flags.has_any(ufbx::PropFlags::USER_DEFINED);
    let kinds = [
        (!file.cameras.is_empty(), "FBX cameras"),
        (!file.lights.is_empty(), "FBX lights"),
        (!file.constraints.is_empty(), "FBX constraints"),
        (!file.lod_groups.is_empty(), "FBX level-of-detail groups (every level is shown)"),
        (
            file.nodes.iter().any(|node| node.mesh.is_some() && !owner(node).visible),
            "FBX visibility (hidden meshes are shown)",
        ),
        (file.nodes.iter().any(|node| node.element.props.props.iter().any(is_user_defined)), "FBX user properties"),
    ];
    Unmodelled(kinds.into_iter().filter(|(present, _)| *present).map(|(_, kind)| kind.to_owned()).collect())
}
