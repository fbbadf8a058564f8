//! The `<visual>` and `<collision>` elements of a link.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use mesh_core::tessellate::placed_primitive;
use mesh_core::{
    Collider, Material, MaterialId, MeshId, NodeId, Placement, Scene, Surface, TextureRole, Trs, UniqueNames,
    tessellate,
};
use mesh_shapes::Geometry;

use super::carried::{Origin, fingerprint};
use super::geometry::{set_mesh, set_primitive, shape_of};
use super::material;
use super::write_meshes::MeshFiles;
use crate::xml::Tag;
use crate::{Error, Result};

pub struct ShapeWriter<'a> {
    scene: &'a Scene,
    pub files: MeshFiles<'a>,
    /// Whether the output replaces its source, so that what has not changed stays in its file.
    is_in_place: bool,
    /// The materials that the robot defines at its top, by name.
    definitions: HashMap<String, Tag>,
    taken_material_names: UniqueNames,
    material_names: HashMap<MaterialId, String>,
    mesh_files: HashMap<MeshId, String>,
    /// By the shapes that are in each.
    collider_files: HashMap<Vec<*const Geometry<'static>>, String>,
}

/// Makes `tag` a primitive. Few programs know `<capsule>`, so a new one is a cylinder and two spheres.
fn primitive_tags(mut tag: Tag, geometry: &Geometry, pose: &DAffine3) -> Vec<Tag> {
    let Geometry::Capsule { radius, half_height } = *geometry else {
        set_primitive(&mut tag, geometry, pose);
        return vec![tag];
    };
    let end = |sign: f64| *pose * DAffine3::from_translation(DVec3::Y * sign * f64::from(half_height));
    let parts = match shape_of(&tag) {
        Some(shape) if shape.name == "capsule" => vec![(geometry.clone(), *pose)],
        _ if half_height == 0.0 => vec![(Geometry::Sphere { radius }, *pose)],
        _ => vec![
            (Geometry::Cylinder { radius, half_height }, *pose),
            (Geometry::Sphere { radius }, end(1.0)),
            (Geometry::Sphere { radius }, end(-1.0)),
        ],
    };
    let mut tags = Vec::new();
    for (geometry, pose) in parts {
        let mut part = tag.clone();
        set_primitive(&mut part, &geometry, &pose);
        tags.push(part);
    }
    tags
}

impl<'a> ShapeWriter<'a> {
    pub fn new(scene: &'a Scene, robot: &Tag, files: MeshFiles<'a>, is_in_place: bool) -> Self {
        let mut definitions = HashMap::default();
        let mut taken_material_names = UniqueNames::default();
        for tag in robot.children_named("material") {
            let name = tag.attribute("name").unwrap_or_default();
            taken_material_names.claim(name);
            definitions.entry(name.to_owned()).or_insert(tag.clone());
        }
        Self {
            scene,
            files,
            is_in_place,
            definitions,
            taken_material_names,
            material_names: HashMap::default(),
            mesh_files: HashMap::default(),
            collider_files: HashMap::default(),
        }
    }

    /// The elements that show a mesh, which has this `transform` to its link.
    pub fn visuals(&mut self, placement: &Placement, transform: &DAffine3) -> Result<Vec<Tag>> {
        let scene = self.scene;
        let mesh = &scene.meshes[placement.mesh];
        let origin = placement.node.and_then(|node| Origin::named(&scene.nodes[node].carried, "visual"));
        let mut tag = origin.map_or_else(|| Tag::new("visual"), |origin| origin.tag.clone());
        let mut surfaces = Vec::from_iter(mesh.surfaces.iter().filter(|it| it.element_count() > 0).cloned());
        let Some(first) = surfaces.first() else { return Ok(Vec::new()) };
        let as_read = origin.and_then(|origin| origin.fingerprint).filter(|_| self.is_in_place);
        if as_read.is_some_and(|as_read| as_read == fingerprint(scene, placement.mesh))
            && let Some(parts) = Trs::exactly(transform)
        {
            set_mesh(&mut tag, None, &parts);
            return Ok(vec![tag]);
        }

        let only_material = first.material.filter(|&first| surfaces.iter().all(|it| it.material == Some(first)));
        let own_material = only_material.filter(|&id| is_urdf_material(&scene.materials[id]));
        // PyBullet takes no colour from an MTL unless it is told to.
        let plain_material =
            only_material.filter(|&id| scene.materials[id].textures.is_empty() && tag.child("material").is_none());
        let mut material_tag = tag.child("material").cloned();
        match (own_material.or(plain_material), &mut material_tag) {
            (Some(id), _) => material_tag = Some(self.material(material_tag, id)?),
            (None, Some(unused)) if !self.is_in_place => material::remove_texture(unused),
            (None, _) => {}
        }
        for surface in surfaces.iter_mut().filter(|_| own_material.is_some()) {
            surface.material = None;
        }

        let primitive = match &surfaces[..] {
            [only] if only.material.is_none() => tessellate::primitive_of(only),
            _ => None,
        };
        let mut tags = match primitive.and_then(|primitive| placed_primitive(&primitive, transform)) {
            Some((geometry, pose)) => primitive_tags(tag, &geometry, &pose),
            None => {
                let known = self.mesh_files.get(&placement.mesh).cloned();
                let shared = self.place_mesh(&mut tag, &mesh.name, known, || surfaces, transform)?;
                self.mesh_files.extend(shared.map(|file| (placement.mesh, file)));
                vec![tag]
            }
        };
        for tag in &mut tags {
            tag.replace_children("material", material_tag.clone());
        }
        Ok(tags)
    }

    /// The elements for the colliders of `node`, which has this `transform` to its link.
    pub fn collisions(&mut self, node: NodeId, transform: &DAffine3) -> Result<Vec<Tag>> {
        let node = &self.scene.nodes[node];
        let origin = Origin::named(&node.carried, "collision");
        let template = origin.map_or_else(|| Tag::new("collision"), |origin| origin.tag.clone());
        let is_from_file = shape_of(&template).is_some_and(|shape| shape.name == "mesh");
        let addresses = |colliders: &[Collider]| Vec::from_iter(colliders.iter().map(|it| Arc::as_ptr(&it.geometry)));
        if self.is_in_place
            && is_from_file
            && origin.is_some_and(|origin| origin.colliders.iter().map(Arc::as_ptr).eq(addresses(&node.colliders)))
            && let Some(parts) = Trs::exactly(transform)
        {
            let mut tag = template;
            set_mesh(&mut tag, None, &parts);
            return Ok(vec![tag]);
        }

        let mut tags = Vec::new();
        // The objects of one file stay in one.
        for colliders in node.colliders.chunks(if is_from_file { usize::MAX } else { 1 }) {
            let mut tag = template.clone();
            if let Some((geometry, pose)) = placed_primitive(&colliders[0].geometry, transform) {
                tags.extend(primitive_tags(tag, &geometry, &pose));
                continue;
            }
            if colliders.iter().any(|collider| matches!(*collider.geometry, Geometry::Cloth(_))) {
                return Err(Error::cannot_hold("only .cooked can hold the constraints of cloth"));
            }
            let name =
                if node.name.contains("collision") { node.name.clone() } else { format!("{}_collision", node.name) };
            let surfaces = || {
                let all = colliders.iter().flat_map(|collider| tessellate::surfaces(&collider.geometry));
                all.zip(0..)
                    .map(|((_, surface), number)| Surface { name: format!("part_{number}"), ..surface })
                    .collect()
            };
            let known = self.collider_files.get(&addresses(colliders)).cloned();
            let shared = self.place_mesh(&mut tag, &name, known, surfaces, transform)?;
            self.collider_files.extend(shared.map(|file| (addresses(colliders), file)));
            tags.push(tag);
        }
        Ok(tags)
    }

    /// Makes `tag` a mesh, in the file that is `known` to hold it or in a new one. Returns the file if others can share it.
    fn place_mesh(
        &mut self,
        tag: &mut Tag,
        name: &str,
        known: Option<String>,
        surfaces: impl FnOnce() -> Vec<Surface>,
        transform: &DAffine3,
    ) -> Result<Option<String>> {
        if let Some(parts) = Trs::exactly(transform) {
            let file = known.map_or_else(|| self.files.mesh(name, surfaces()), Ok)?;
            set_mesh(tag, Some(&file), &parts);
            return Ok(Some(file));
        }
        // Only the vertices can hold a shear.
        let mut baked = surfaces();
        for surface in &mut baked {
            surface.transform(transform);
        }
        set_mesh(tag, Some(&self.files.mesh(name, baked)?), &Trs::IDENTITY);
        Ok(None)
    }

    /// The element for a material, made of the `old` one if there is any.
    fn material(&mut self, old: Option<Tag>, id: MaterialId) -> Result<Tag> {
        let material = &self.scene.materials[id];
        let image = self.scene.texture_of(material, TextureRole::BaseColor).map(|it| &self.scene.images[it.image]);
        // A missing texture keeps its reference, and so does one that is where it was.
        let texture = match image {
            Some(image) if image.data.is_empty() || (self.is_in_place && image.path.is_some()) => {
                Some(image.reference.clone())
            }
            Some(image) => Some(self.files.texture(image)?),
            None => None,
        };
        let is_right =
            |tag: &Tag| material::has_color_of(tag, material) && material::texture_of(tag) == texture.as_deref();
        let mut tag = old.unwrap_or_else(|| Tag::new("material"));
        let definition = match tag.attribute("name") {
            Some(_) if material::is_definition(&tag) => Some(&tag),
            Some(name) => self.definitions.get(name),
            None => None,
        };
        if definition.is_some_and(is_right) && tag.attribute("name") == Some(&material.name) {
            return Ok(tag);
        }
        let wanted = if material.name.is_empty() { "material" } else { &material.name };
        tag.set("name", self.material_names.entry(id).or_insert_with(|| self.taken_material_names.claim(wanted)));
        material::set_color(&mut tag, material);
        tag.replace_children("texture", texture.map(|file| Tag::new("texture").with("filename", file)));
        Ok(tag)
    }
}

/// Whether `material` was read from a `<material>`, and one can still hold it.
fn is_urdf_material(material: &Material) -> bool {
    Origin::named(&material.carried, "material").is_some()
        && material.textures.iter().all(|slot| slot.role == TextureRole::BaseColor)
}
