//! The layer of a stage: its metadata, and a prim for each node.

use foldhash::HashMap;
use glam::{DAffine3, DMat4, DQuat, DVec3};
use mesh_core::{Axis, LocalTransform, MeshId, NodeId, Remedy, Scene, Setting, UniqueNames, Warnings};

use super::materials::Materials;
use super::meshes;
use super::physics::Physics;
use super::robots::Robots;
use super::text::{Layer, api_schemas, display_name, prim_name, quoted};
use crate::formats::resting_contacts::at_rest;
use crate::{Error, Result, Sink, WriteOptions};

/// The prims under the root that are no nodes.
const JOINTS: &str = "Joints";
const MATERIALS: &str = "Materials";
const PHYSICS_MATERIALS: &str = "PhysicsMaterials";
const PROTOTYPES: &str = "Prototypes";

/// The text of the layer for `scene`. Textures go to `sink`.
pub fn layer(
    scene: &Scene,
    stem: &str,
    sink: &mut dyn Sink,
    options: &WriteOptions,
    warnings: &mut Warnings,
) -> Result<Vec<u8>> {
    let up = scene.space.up.unwrap_or(Axis::Y);
    if up == Axis::X {
        let remedy = Remedy::Set(Setting::UpOut, "y".to_owned());
        return Err(Error::cannot_hold("the up axis of a USD stage is Y or Z").with_remedy(remedy));
    }
    let mut arranged = at_rest(scene)?;
    let robots = if scene.is_robot() { Robots::arrange(arranged.to_mut())? } else { Robots::default() };
    let scene = &*arranged;
    let root = prim_name(stem, "model", &mut UniqueNames::default());
    let mut layer = Layer::default();
    layer.line("#usda 1.0");
    let metadata = [
        format!("defaultPrim = {}", quoted(&root)),
        "kilogramsPerUnit = 1".to_owned(),
        format!("metersPerUnit = {}", scene.space.meters_per_unit.unwrap_or(1.0)),
        format!("upAxis = {}", quoted(&up.to_string())),
    ];
    layer.with_metadata("", &metadata);
    layer.open("def Xform", &root, &["kind = \"component\"".to_owned()]);

    let nodes = scene.loaded_nodes();
    let mut copies = vec![0; scene.meshes.len()];
    for node in nodes.iter().map(|&node| &scene.nodes[node]) {
        if let Some(mesh) = node.mesh {
            copies[mesh] += node.instances.as_ref().map_or(1, |instances| instances.count.max(2));
        }
    }
    let materials = Materials::new(scene, &copies, &format!("/{root}/{MATERIALS}"));
    let physics = Physics::new(scene, &format!("/{root}/{PHYSICS_MATERIALS}"));
    let prototypes = vec![None; scene.meshes.len()];
    let root_paths = root_paths(scene, &nodes, &root);
    let mut writer = NodeWriter { scene, layer, materials, physics, robots, root_paths, prototypes };
    writer.prototypes(&copies, &format!("/{root}/{PROTOTYPES}"));
    writer.nodes(&nodes)?;

    let NodeWriter { mut layer, materials, physics, robots, root_paths, .. } = writer;
    robots.write_joints(&mut layer, &format!("/{root}/{JOINTS}"), JOINTS, &root_paths);
    if !materials.is_empty() {
        layer.open("def Scope", MATERIALS, &[]);
        materials.write(&mut layer, sink, options, warnings)?;
        layer.close();
    }
    physics.write_materials(&mut layer, PHYSICS_MATERIALS);
    layer.close();
    Ok(layer.bytes)
}

/// The path of the prim of each of `nodes` that has no parent.
fn root_paths(scene: &Scene, nodes: &[NodeId], root: &str) -> HashMap<NodeId, String> {
    let mut names = UniqueNames::default();
    for reserved in [JOINTS, MATERIALS, PHYSICS_MATERIALS, PROTOTYPES] {
        names.claim(reserved);
    }
    let parents = scene.parents();
    let roots = nodes.iter().filter(|&&node| parents[node].is_none());
    roots.map(|&node| (node, format!("/{root}/{}", prim_name(&scene.nodes[node].name, "node", &mut names)))).collect()
}

struct NodeWriter<'a> {
    scene: &'a Scene,
    layer: Layer,
    materials: Materials<'a>,
    physics: Physics<'a>,
    robots: Robots,
    root_paths: HashMap<NodeId, String>,
    /// For each mesh that is shown more than once, the path of the prim that its instances refer to.
    prototypes: Vec<Option<String>>,
}

impl NodeWriter<'_> {
    /// Writes each mesh of which there are several `copies` into a class, which is not drawn itself.
    fn prototypes(&mut self, copies: &[usize], path: &str) {
        if copies.iter().all(|&copies| copies < 2) {
            return;
        }
        self.layer.open("class Scope", PROTOTYPES, &[]);
        let mut names = UniqueNames::default();
        for (id, mesh) in self.scene.meshes.entries().filter(|&(id, _)| copies[id] > 1) {
            let name = prim_name(&mesh.name, "mesh", &mut names);
            self.layer.open("def Xform", &name, &[]);
            meshes::write(&mut self.layer, mesh, &self.materials, &mut UniqueNames::default());
            self.layer.close();
            self.prototypes[id] = Some(format!("{path}/{name}"));
        }
        self.layer.close();
    }

    /// Writes `nodes`, which come depth first. A hierarchy may be too deep for recursion.
    fn nodes(&mut self, nodes: &[NodeId]) -> Result<()> {
        let parents = self.scene.parents();
        // The prims that are open, each with the names of its children so far.
        let mut open: Vec<(NodeId, UniqueNames)> = Vec::new();
        for &node in nodes {
            while open.pop_if(|(above, _)| Some(*above) != parents[node]).is_some() {
                self.layer.close();
            }
            let name = match open.last_mut() {
                Some((_, siblings)) => prim_name(&self.scene.nodes[node].name, "node", siblings),
                None => self.root_paths[&node].rsplit('/').next().unwrap_or_default().to_owned(),
            };
            open.push((node, self.open_node(node, &name)?));
        }
        for _ in open {
            self.layer.close();
        }
        Ok(())
    }

    /// Writes a node up to its child nodes, and returns the names that are taken in it.
    fn open_node(&mut self, id: NodeId, name: &str) -> Result<UniqueNames> {
        let node = &self.scene.nodes[id];
        let mut schemas = self.physics.schemas_of(id);
        schemas.extend(self.robots.schemas_of(id));
        let mut metadata = api_schemas(&schemas);
        metadata.extend(display_name(&node.name, name));
        self.layer.open("def Xform", name, &metadata);
        write_transform(&mut self.layer, &node.transform);
        if node.hidden {
            self.layer.set_text("token visibility", "invisible");
        }
        self.robots.write_link(&mut self.layer, id, &self.root_paths);
        let mut names = UniqueNames::default();
        self.physics.write_node(&mut self.layer, id, &mut names)?;
        match (node.mesh, &node.instances) {
            (None, _) => {}
            (Some(mesh), Some(instances)) => {
                for index in 0..instances.count {
                    self.instance(mesh, &instances.matrix(index), &mut names);
                }
            }
            (Some(mesh), None) if self.prototypes[mesh].is_some() => {
                self.instance(mesh, &DAffine3::IDENTITY, &mut names)
            }
            (Some(mesh), None) => meshes::write(&mut self.layer, &self.scene.meshes[mesh], &self.materials, &mut names),
        }
        Ok(names)
    }

    fn instance(&mut self, mesh: MeshId, transform: &DAffine3, siblings: &mut UniqueNames) {
        let Some(prototype) = &self.prototypes[mesh] else { return };
        let metadata = ["instanceable = true".to_owned(), format!("prepend references = <{prototype}>")];
        self.layer.open("def Xform", &prim_name(&self.scene.meshes[mesh].name, "mesh", siblings), &metadata);
        write_transform(&mut self.layer, &LocalTransform::Matrix(*transform));
        self.layer.close();
    }
}

/// Writes the parts of `transform` that do anything.
pub fn write_transform(layer: &mut Layer, transform: &LocalTransform) {
    let mut order = Vec::new();
    match transform {
        LocalTransform::Matrix(matrix) if *matrix == DAffine3::IDENTITY => {}
        LocalTransform::Matrix(matrix) => {
            // USD multiplies row vectors, so its rows are our columns.
            layer.set("matrix4d xformOp:transform", DMat4::from(*matrix).to_cols_array_2d());
            order.push("\"xformOp:transform\"");
        }
        LocalTransform::Trs(trs) => {
            if trs.translation != DVec3::ZERO {
                layer.set("double3 xformOp:translate", trs.translation.to_array());
                order.push("\"xformOp:translate\"");
            }
            if trs.rotation != DQuat::IDENTITY {
                layer.set("quatd xformOp:orient", trs.unit_rotation());
                order.push("\"xformOp:orient\"");
            }
            if trs.scale != DVec3::ONE {
                layer.set("double3 xformOp:scale", trs.scale.to_array());
                order.push("\"xformOp:scale\"");
            }
        }
    }
    if !order.is_empty() {
        layer.set_array("uniform token[] xformOpOrder", order.into_iter(), None);
    }
}
