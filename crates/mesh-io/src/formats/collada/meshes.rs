//! Gives nodes the geometries and controllers that they instance.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use glam::DVec3;
use mesh_core::{Code, LocalTransform, MaterialId, Mesh, MeshId, Node, NodeId, Scene, Surface, Trs, counted};

use super::document::{Document, Xml, child_at, descendants, id_in, name_of};
use super::geometry::{Geometry, Part};
use super::materials::Materials;
use super::morphs::Targets;
use super::nodes::Hierarchy;
use super::skins::{Binding, Skins};
use super::transforms::Transforms;
use crate::{ReadOptions, Result};

/// A geometry, with the `<morph>` and the `<skin>` that deform it.
#[derive(Clone, Copy)]
struct Chain<'a> {
    geometry: Xml<'a>,
    morph: Option<Xml<'a>>,
    skin: Option<Xml<'a>>,
}

/// What a [`Chain`] gives, before an instance chooses its materials.
struct Shape<'a> {
    chain: Chain<'a>,
    parts: Vec<Part<'a>>,
    /// The point that the positions are relative to.
    origin: DVec3,
    morph_weights: Vec<f64>,
    binding: Option<Binding<'a>>,
}

/// The byte offsets of a chain's elements.
type ChainKey = [Option<usize>; 3];

pub struct Meshes<'d, 'a> {
    document: &'d Document<'a>,
    options: &'d ReadOptions,
    materials: Materials<'a>,
    skins: Skins,
    /// By the byte offset of a geometry: a morph of it that nothing refers to. Blender writes shape keys so.
    loose_morphs: HashMap<usize, Xml<'a>>,
    shapes: HashMap<ChainKey, Option<Rc<Shape<'a>>>>,
    /// By the offset of an instance.
    instances: HashMap<usize, Option<(MeshId, Rc<Shape<'a>>)>>,
    meshes: HashMap<(ChainKey, Vec<Option<MaterialId>>), MeshId>,
    /// The offsets of the geometries that were read.
    used: HashSet<usize>,
    /// Each node that shows a morphed mesh, with the `<morph>`.
    pub morphed: Vec<(NodeId, Xml<'a>)>,
}

impl Chain<'_> {
    fn key(&self) -> ChainKey {
        [Some(self.geometry), self.morph, self.skin].map(|element| element.map(|element| element.span.start))
    }
}

impl<'d, 'a> Meshes<'d, 'a> {
    pub fn new(document: &'d Document<'a>, materials: Materials<'a>, options: &'d ReadOptions) -> Self {
        let mut referenced = HashSet::default();
        for element in descendants(document.root) {
            let url = match element.name {
                "instance_controller" => element.attribute("url"),
                "skin" => element.attribute("source"),
                _ => None,
            };
            referenced.extend(url.and_then(|url| document.find("controller", url)).map(|it| it.span.start));
        }
        let mut loose_morphs = HashMap::default();
        for controller in document.library("library_controllers", "controller") {
            if let Some(morph) = controller.child("morph").filter(|_| !referenced.contains(&controller.span.start))
                && let Some(base) = morph.attribute("source").and_then(|url| document.find("geometry", url))
            {
                loose_morphs.entry(base.span.start).or_insert(morph);
            }
        }
        Self {
            document,
            options,
            materials,
            skins: Skins::default(),
            loose_morphs,
            shapes: HashMap::default(),
            instances: HashMap::default(),
            meshes: HashMap::default(),
            used: HashSet::default(),
            morphed: Vec::new(),
        }
    }

    /// Reads what the nodes show. Returns whether that is anything.
    pub fn place_all(&mut self, hierarchy: &Hierarchy<'a>, scene: &mut Scene) -> Result<bool> {
        for (index, placed) in hierarchy.nodes.iter().enumerate() {
            let is_mesh = |instance: &&Xml| matches!(instance.name, "instance_geometry" | "instance_controller");
            let instances: Vec<Xml> = placed.template.instances.iter().filter(is_mesh).copied().collect();
            for &instance in &instances {
                let Some((mesh, shape)) = self.instance(instance, scene)? else { continue };
                let node = self.show(scene, NodeId(index), mesh, &shape, instances.len() > 1);
                if let Some(binding) = &shape.binding {
                    let skin = self.skins.bind(self.document, hierarchy, binding, instance, NodeId(index), scene)?;
                    scene.nodes[node].skin = Some(skin);
                }
            }
        }
        Ok(!scene.meshes.is_empty())
    }

    /// For a file whose nodes show nothing: shows the shapes of its rigid bodies, as the collision meshes of robots
    /// are stored, or else every geometry.
    pub fn place_unshown(&mut self, hierarchy: &Hierarchy<'a>, scene: &mut Scene) -> Result<()> {
        let document = self.document;
        let mut node_of_body = HashMap::default();
        for instance in descendants(document.root).filter(|element| element.name == "instance_rigid_body") {
            let target = id_in(instance.attribute("target").unwrap_or(""));
            node_of_body.insert(instance.attribute("body"), hierarchy.all_with("id", target).first().copied());
        }
        for body in descendants(document.root).filter(|element| element.name == "rigid_body") {
            let parent = node_of_body.get(&body.attribute("sid")).copied().flatten();
            for shape in body.child("technique_common").into_iter().flat_map(|it| it.children_named("shape")) {
                let Some(instance) = shape.child("instance_geometry") else { continue };
                let Some((mesh, read)) = self.instance(instance, scene)? else { continue };
                let transform = Transforms::read(document, shape)?.local();
                let name = scene.meshes[mesh].name.clone();
                let node = scene.add_node(parent, Node { name, transform, ..Node::default() });
                self.show(scene, node, mesh, &read, false);
            }
        }
        if !scene.meshes.is_empty() {
            return Ok(());
        }
        let geometries = document.library("library_geometries", "geometry");
        for geometry in geometries {
            if self.used.contains(&geometry.span.start) {
                continue;
            }
            let Some(shape) = self.shape(self.undeformed(geometry))? else { continue };
            let mesh = self.mesh(&shape, None, scene)?;
            let node = scene.add_node(None, Node { name: name_of(geometry).to_owned(), ..Node::default() });
            self.show(scene, node, mesh, &shape, false);
        }
        Ok(())
    }

    pub fn warn_of_unused(&self) {
        let geometries = self.document.library("library_geometries", "geometry");
        let unused: Vec<Xml> = geometries.filter(|geometry| !self.used.contains(&geometry.span.start)).collect();
        if let Some(first) = unused.first() {
            let message = format!("left out {} that no node shows", counted(unused.len(), "<geometry> element"));
            self.document.warn(Code::IgnoredInput, first, message);
        }
    }

    /// Puts `mesh` on `node`, or on a new child if it needs a node of its own. Returns the node that has it.
    fn show(
        &mut self,
        scene: &mut Scene,
        mut node: NodeId,
        mesh: MeshId,
        shape: &Shape<'a>,
        is_one_of_many: bool,
    ) -> NodeId {
        if is_one_of_many || shape.origin != DVec3::ZERO {
            let transform = LocalTransform::Trs(Trs { translation: shape.origin, ..Trs::IDENTITY });
            let name = scene.meshes[mesh].name.clone();
            node = scene.add_node(Some(node), Node { name, transform, ..Node::default() });
        }
        scene.nodes[node].mesh = Some(mesh);
        self.morphed.extend(shape.chain.morph.map(|morph| (node, morph)));
        node
    }

    fn instance(&mut self, instance: Xml<'a>, scene: &mut Scene) -> Result<Option<(MeshId, Rc<Shape<'a>>)>> {
        if !self.instances.contains_key(&instance.span.start) {
            let shape = self.chain(instance).map_or(Ok(None), |chain| self.shape(chain))?;
            let bindings = child_at(instance, &["bind_material", "technique_common"]);
            let mesh = shape.as_ref().map(|shape| self.mesh(shape, bindings, scene)).transpose()?;
            self.instances.insert(instance.span.start, mesh.zip(shape));
        }
        let found = self.instances[&instance.span.start].clone();
        // A node of its own takes the mesh's name.
        self.document.spend(instance, 1, found.as_ref().map_or(0, |(mesh, _)| scene.meshes[*mesh].name.len()))?;
        Ok(found)
    }

    fn undeformed(&self, geometry: Xml<'a>) -> Chain<'a> {
        Chain { geometry, morph: self.loose_morphs.get(&geometry.span.start).copied(), skin: None }
    }

    /// Follows an instance through its controllers. Returns `None`, with a warning, if it leads to no geometry.
    fn chain(&self, instance: Xml<'a>) -> Option<Chain<'a>> {
        let document = self.document;
        if instance.name == "instance_geometry" {
            return Some(self.undeformed(document.follow(instance, "url", "geometry")?));
        }
        let controller = document.follow(instance, "url", "controller")?;
        let skin = controller.child("skin");
        let below_skin = skin.and_then(|skin| document.find("controller", skin.attribute("source")?));
        let morph = below_skin.unwrap_or(controller).child("morph");
        let geometry = document.follow(morph.or(skin).unwrap_or(controller), "source", "geometry")?;
        Some(Chain { geometry, morph: morph.or(self.undeformed(geometry).morph), skin })
    }

    fn shape(&mut self, chain: Chain<'a>) -> Result<Option<Rc<Shape<'a>>>> {
        if !self.shapes.contains_key(&chain.key()) {
            let shape = self.read_shape(chain)?.filter(|shape| !shape.parts.is_empty());
            self.shapes.insert(chain.key(), shape.map(Rc::new));
        }
        Ok(self.shapes[&chain.key()].clone())
    }

    fn read_shape(&mut self, chain: Chain<'a>) -> Result<Option<Shape<'a>>> {
        let document = self.document;
        self.used.insert(chain.geometry.span.start);
        let Some(mut geometry) = Geometry::read(document, chain.geometry)? else { return Ok(None) };
        let targets =
            chain.morph.map(|morph| Targets::read(document, morph, &geometry)).transpose()?.unwrap_or_default();
        self.used.extend(targets.geometries.iter().map(|(_, target)| target.element.span.start));
        let (mut whole, origin) = geometry.take_positions(self.options);
        whole.morphs = targets.morphs.clone();
        let mut binding = None;
        if let Some(skin) = chain.skin {
            let (read, weights) = Binding::read(document, skin, whole.positions.len(), origin)?;
            binding = Some(read);
            whole.weights = Some(weights);
        }
        let parts = geometry.parts(document, whole, &targets.normals())?;
        Ok(Some(Shape { chain, parts, origin, morph_weights: targets.weights, binding }))
    }

    /// The mesh that shows `shape` with the materials that `bindings` choose.
    fn mesh(&mut self, shape: &Shape<'a>, bindings: Option<Xml<'a>>, scene: &mut Scene) -> Result<MeshId> {
        let materials = self.materials.choose(self.document, &shape.parts, bindings, scene)?;
        let key = (shape.chain.key(), materials);
        if let Some(&mesh) = self.meshes.get(&key) {
            return Ok(mesh);
        }
        let name = name_of(shape.chain.geometry).to_owned();
        let copies = shape.parts.len() * (1 + shape.morph_weights.len());
        self.document.spend(shape.chain.geometry, copies, size_of::<Surface>() + name.len())?;
        let surfaces =
            shape.parts.iter().zip(&key.1).map(|(part, &material)| Surface { material, ..part.surface.clone() });
        let mesh =
            Mesh { name, surfaces: surfaces.collect(), morph_weights: shape.morph_weights.clone(), ..Mesh::default() };
        let mesh = scene.meshes.add(mesh);
        self.meshes.insert(key, mesh);
        Ok(mesh)
    }
}
