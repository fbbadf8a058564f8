//! Adds a node for each `<visual>` and `<collision>` of a robot.

use std::sync::Arc;

use foldhash::HashMap;
use mesh_core::{
    Appender, Carried, Code, Collider, LocalTransform, MaterialId, Mesh, MeshId, Node, NodeId, Scene, Surface,
    TextureRole, TextureSlot, UniqueNames, Warning, Warnings, tessellate,
};
use mesh_geom::parallel::Jobs;
use mesh_shapes::Geometry;

use super::carried::{Origin, fingerprint};
use super::geometry::{self, Form};
use super::material;
use super::read::shapes_in;
use super::read_meshes::{self, MeshFile, Request};
use super::values::{number_or, required};
use crate::text::{excerpt, path_excerpt};
use crate::textures::{self, TextureTable};
use crate::xml::Tag;
use crate::{Assets, ReadOptions, Result};

/// A mesh file, once its materials are the scene's.
struct Loaded {
    mesh: Mesh,
    colliders: Vec<Arc<Geometry<'static>>>,
}

/// `scene` has a node for each link so far, in the order of the file.
pub fn add_all(
    robot: &Tag,
    scene: &mut Scene,
    assets: &Assets,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<()> {
    let (files, file_of) = load_files(robot, scene, assets, options, warnings)?;
    let definitions = robot.children_named("material").chain(shapes_in(robot).filter_map(|it| it.child("material")));
    let mut by_name = HashMap::default();
    for tag in definitions.filter(|tag| material::is_definition(tag)) {
        by_name.entry(tag.attribute("name").unwrap_or_default()).or_insert(tag);
    }
    let mut names = UniqueNames::default();
    for link in scene.nodes.iter() {
        names.claim(&link.name);
    }
    let mut builder = Builder {
        scene,
        assets,
        options,
        warnings,
        files,
        file_of,
        definitions: by_name,
        materials: HashMap::default(),
        textures: TextureTable::default(),
        meshes: HashMap::default(),
        names,
    };
    for (index, link) in robot.children_named("link").enumerate() {
        for tag in link.children().filter(|tag| ["visual", "collision"].contains(&&tag.name[..])) {
            builder.add_shape(tag, link, NodeId(index))?;
        }
    }
    Ok(())
}

/// Loads each mesh file once. Also returns the index of the file for each name by which the robot refers to it.
fn load_files<'a>(
    robot: &'a Tag,
    scene: &mut Scene,
    assets: &Assets,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<(Vec<Loaded>, HashMap<&'a str, usize>)> {
    let mut requests: Vec<(Request, &Tag, &str)> = Vec::new();
    let mut by_name = HashMap::default();
    let mut by_path = HashMap::default();
    for shape in shapes_in(robot) {
        let Some(mesh) = geometry::shape_of(shape).filter(|mesh| mesh.name == "mesh") else { continue };
        let name = required(mesh, "filename")?;
        if !by_name.contains_key(name) {
            let (path, assets) = assets.find_mesh(name).map_err(|error| error.at(&mesh.place))?;
            let index = *by_path.entry(path.clone()).or_insert(requests.len());
            if index == requests.len() {
                requests.push((Request { path, assets, is_visual: false, is_collision: false }, mesh, name));
            }
            by_name.insert(name, index);
        }
        let (request, ..) = &mut requests[by_name[name]];
        *(if shape.name == "visual" { &mut request.is_visual } else { &mut request.is_collision }) = true;
    }

    let results = Vec::from_iter(requests.iter().par_map(|(request, ..)| read_meshes::load(request, options)));
    let mut appender = Appender::new(scene);
    let mut files = Vec::new();
    for ((request, tag, name), result) in requests.iter().zip(results) {
        assets.add_log_of(&request.assets);
        let within = |place: Option<&String>| {
            format!("mesh '{}'{}", path_excerpt(name), place.map(|place| format!(", {place}")).unwrap_or_default())
        };
        let MeshFile { scene: own, colliders, warnings: own_warnings } = result.map_err(|mut error| {
            let place = error.place.take();
            error.context(within(place.as_ref())).at(&tag.place)
        })?;
        for warning in own_warnings.iter() {
            warnings.push(Warning { place: Some(within(warning.place.as_ref())), ..warning.clone() });
        }
        let mut mesh = Mesh::default();
        if request.is_visual {
            appender.append(scene, own);
            mesh = scene.meshes.pop().unwrap_or_default();
        }
        files.push(Loaded { mesh, colliders });
    }
    Ok((files, by_name))
}

struct Builder<'a> {
    scene: &'a mut Scene,
    assets: &'a Assets,
    options: &'a ReadOptions,
    warnings: &'a mut Warnings,
    files: Vec<Loaded>,
    file_of: HashMap<&'a str, usize>,
    /// The first `<material>` that defines each name.
    definitions: HashMap<&'a str, &'a Tag>,
    /// By the name, the bits of the colour, and the texture.
    materials: HashMap<(String, [u64; 4], Option<&'a str>), MaterialId>,
    textures: TextureTable,
    /// The mesh of each file with each material of the robot's, and its fingerprint.
    meshes: HashMap<(usize, Option<MaterialId>), (MeshId, Option<u64>)>,
    names: UniqueNames,
}

impl<'a> Builder<'a> {
    fn add_shape(&mut self, tag: &'a Tag, link: &Tag, parent: NodeId) -> Result<()> {
        let Some((form, transform)) = geometry::read(tag)? else {
            let shape =
                geometry::shape_of(tag).map_or("no <geometry>".to_owned(), |it| format!("<{}>", excerpt(&it.name)));
            self.warnings.add_at(Code::IgnoredInput, &tag.place, format!("a <{}> with {shape} is left out", tag.name));
            return Ok(());
        };
        let name = match tag.attribute("name").filter(|name| !name.is_empty()) {
            Some(own) => self.names.claim(own),
            None => self.names.claim(&format!("{}_{}", self.scene.nodes[parent].name, tag.name)),
        };
        let mut node = Node { name, transform: LocalTransform::of(&transform), ..Node::default() };
        let mut origin = Origin::of(tag);
        if tag.name == "visual" {
            let mesh;
            (mesh, origin.fingerprint) = self.mesh(form, tag, &node.name)?;
            node.mesh = Some(mesh);
        } else {
            origin.colliders = match form {
                Form::Primitive(geometry) => vec![Arc::new(geometry)],
                Form::Mesh(mesh) => self.files[self.file_of[required(mesh, "filename")?]].colliders.clone(),
            };
            let friction = friction_of(link)?;
            for geometry in origin.colliders.iter().cloned() {
                node.colliders.push(Collider { geometry, materials: vec![String::new()], mass: None, friction });
            }
        }
        self.scene.add_node(Some(parent), Node { carried: Carried::new(origin), ..node });
        Ok(())
    }

    /// The mesh of a visual, with its fingerprint if one is needed. A file's own materials win, as they do in RViz.
    fn mesh(&mut self, form: Form, visual: &'a Tag, name: &str) -> Result<(MeshId, Option<u64>)> {
        let file = match form {
            Form::Mesh(mesh) => self.file_of[required(mesh, "filename")?],
            Form::Primitive(geometry) => {
                let material = self.material(visual)?;
                let named = |(_, surface)| Surface { name: name.to_owned(), material, ..surface };
                let surfaces = tessellate::surfaces(&geometry).into_iter().map(named).collect();
                return Ok((self.scene.meshes.add(Mesh { name: name.to_owned(), surfaces, ..Mesh::default() }), None));
            }
        };
        let lacks_material = self.files[file].mesh.surfaces.iter().any(|surface| surface.material.is_none());
        let material = if lacks_material { self.material(visual)? } else { None };
        Ok(*self.meshes.entry((file, material)).or_insert_with(|| {
            let mut mesh = self.files[file].mesh.clone();
            for surface in &mut mesh.surfaces {
                surface.material = surface.material.or(material);
            }
            let id = self.scene.meshes.add(mesh);
            (id, self.options.for_replacing.then(|| fingerprint(self.scene, id)))
        }))
    }

    fn material(&mut self, visual: &'a Tag) -> Result<Option<MaterialId>> {
        let Some(own) = visual.child("material") else { return Ok(None) };
        let name = own.attribute("name").unwrap_or_default();
        let Some(tag) = Some(own).filter(|own| material::is_definition(own)).or(self.definitions.get(name).copied())
        else {
            if !name.is_empty() {
                self.warnings.add(Code::MissingMaterial, format!("material '{}' is not defined", excerpt(name)));
            }
            return Ok(None);
        };
        let mut new = material::read(tag)?;
        let texture = material::texture_of(tag);
        let key = (new.name.clone(), new.base_color.to_array().map(f64::to_bits), texture);
        if let Some(&known) = self.materials.get(&key) {
            return Ok(Some(known));
        }
        if let Some(file) = texture {
            let image =
                textures::fetch(file, self.assets.find_robot_texture(file), &tag.place, self.options, self.warnings);
            let image = self.scene.images.add(image);
            new.textures
                .push(TextureSlot::new(TextureRole::BaseColor, self.textures.texture(self.scene, image, false)));
        }
        new.carried = Carried::new(Origin::of(tag));
        Ok(Some(*self.materials.entry(key).or_insert(self.scene.materials.add(new))))
    }
}

/// The friction of a link's colliders, as Bullet's files give it.
pub fn friction_of(link: &Tag) -> Result<Option<f64>> {
    let tag = link.child("contact").and_then(|contact| contact.child("lateral_friction"));
    Ok(tag.map(|tag| number_or(tag, "value", -1.0)).transpose()?.filter(|&friction| friction >= 0.0))
}
