//! The `<asset>` section of a MuJoCo model, with the OBJ and PNG files that it names.

use foldhash::HashMap;
use glam::{DAffine3, DVec3, Vec3};
use mesh_core::{
    AlphaMode, Code, Material, MaterialId, MeshId, Scene, Surface, TextureRole, Trs, UniqueNames, UvTransform,
    Warnings, tessellate,
};
use mesh_geom::mass;
use mesh_image::linear_to_srgb;
use mesh_shapes::Hull;

use super::pose::{as_primitive, posed};
use crate::formats::map_files::MapFiles;
use crate::formats::obj::write_maps::{self, Content};
use crate::xml::Tag;
use crate::{Result, Sink, WriteOptions, number};

/// MuJoCo refuses to work out the solid inertia of a hull that is not much larger than this, in cubic metres. Bodies
/// state their own inertia, so that of a shell does as well.
const MIN_SOLID_VOLUME: f64 = 1e-9;

/// MuJoCo refuses a mesh with fewer vertices.
const MIN_VERTICES: usize = 4;

/// One surface of the scene: its mesh, and its index there.
type SurfaceId = (MeshId, usize);

/// The assets of one model. Each is added when it is first needed.
pub struct Assets<'a> {
    scene: &'a Scene,
    stem: String,
    model_name: String,
    sink: &'a mut dyn Sink,
    pub warnings: &'a mut Warnings,
    section: Tag,
    names: UniqueNames,
    maps: MapFiles<'a>,
    file_count: usize,
    /// The number of the file of each surface, as it is or mirrored.
    surface_files: HashMap<(SurfaceId, bool), usize>,
    /// The name of the mesh for each file at each scale, by the scale's bits.
    scaled_meshes: HashMap<(usize, [u32; 3]), String>,
    materials: HashMap<MaterialId, String>,
    /// The name of the texture for each path.
    textures: HashMap<String, String>,
}

impl<'a> Assets<'a> {
    pub fn new(
        scene: &'a Scene,
        stem: &str,
        sink: &'a mut dyn Sink,
        options: &WriteOptions,
        warnings: &'a mut Warnings,
    ) -> Self {
        // A robot may have a JPEG for each link, and all must become PNGs.
        let mut maps = MapFiles::new(scene, &["png"], options);
        let materials = scene.materials.iter().zip(scene.used::<MaterialId>()).filter(|&(_, is_used)| is_used);
        maps.prepare(materials.filter_map(|(material, _)| scene.texture_of(material, TextureRole::BaseColor)));
        Self {
            scene,
            stem: stem.to_owned(),
            model_name: format!("{}{stem}", options.name_prefix),
            sink,
            warnings,
            section: Tag::new("asset"),
            names: UniqueNames::default(),
            maps,
            file_count: 0,
            surface_files: HashMap::default(),
            scaled_meshes: HashMap::default(),
            materials: HashMap::default(),
            textures: HashMap::default(),
        }
    }

    pub fn finish(self) -> Tag {
        self.section
    }

    pub fn model_name(&self) -> &str {
        &self.model_name
    }

    /// The global name for something of this model. No stem has a slash, so it is no other model's.
    pub fn name(&self, own: &str) -> String {
        format!("{}/{}", self.model_name, own.replace(|it: char| it == '/' || it.is_control(), "_"))
    }

    fn unique_name(&mut self, own: &str) -> String {
        let name = self.name(own);
        self.names.claim(&name)
    }

    /// Writes `surface` as the next OBJ file, and returns that file's number.
    fn write_file(&mut self, surface: &Surface) -> Result<usize> {
        self.sink.part(&format!("{}.obj", self.file_count))?.write_all(&as_obj(surface))?;
        self.file_count += 1;
        Ok(self.file_count - 1)
    }

    fn mesh(&mut self, own_name: &str, file: usize) -> (String, Tag) {
        let name = self.unique_name(&format!("{own_name}_{file}"));
        let mesh = Tag::new("mesh").with("name", &name).with("file", format!("{}.{file}.obj", self.stem));
        (name, mesh)
    }

    /// Adds `hull` as a mesh, and returns its name.
    pub fn hull(&mut self, own_name: &str, hull: &Hull) -> Result<String> {
        let vertices = bytemuck::cast_slice(&hull.vertices).to_vec();
        let file = self.write_file(&Surface::from_triangles(vertices, hull.triangles().flatten().collect()))?;
        let (name, mesh) = self.mesh(own_name, file);
        let is_solid = mass::of_hull(hull, 1.0).is_some_and(|solid| solid.volume > MIN_SOLID_VOLUME);
        self.section.push(if is_solid { mesh } else { mesh.with("inertia", "shell") });
        Ok(name)
    }

    /// The geom that shows a surface with this transform to its body; `None` if nothing of it has an area.
    pub fn visual(&mut self, mesh: MeshId, index: usize, transform: &DAffine3) -> Result<Option<Tag>> {
        let surface = &self.scene.meshes[mesh].surfaces[index];
        let has_area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|corner| surface.positions[corner as usize]);
            (b - a).cross(c - a) != Vec3::ZERO
        };
        if !transform.inverse().is_finite() || !surface.triangles().iter().any(has_area) {
            return Ok(None);
        }
        let primitive = tessellate::primitive_of(surface).and_then(|it| tessellate::placed_primitive(&it, transform));
        let geom = match primitive {
            Some((geometry, mut pose)) => posed(as_primitive(Tag::new("geom"), &geometry, &mut pose), &pose),
            None => self.mesh_geom(mesh, index, transform)?,
        };
        Ok(Some(match surface.material {
            Some(material) => geom.with("material", self.material(material)?),
            None => geom,
        }))
    }

    fn mesh_geom(&mut self, mesh: MeshId, index: usize, transform: &DAffine3) -> Result<Tag> {
        let surface = &self.scene.meshes[mesh].surfaces[index];
        let transformed = |matrix: DAffine3| {
            let mut copy = surface.clone();
            copy.transform(&matrix);
            copy
        };
        // Copies share a file and differ in the scale of its asset. A mirror or a shear takes a file of its own.
        let pose = Trs::rigid_part(transform);
        let (file, scale) = match Trs::exactly(transform) {
            Some(Trs { scale, .. }) => {
                let key = ((mesh, index), scale.x < 0.0);
                let file = match self.surface_files.get(&key) {
                    Some(&file) => file,
                    None => self.write_file(&transformed(DAffine3::from_scale(DVec3::ONE.with_x(scale.x.signum()))))?,
                };
                self.surface_files.insert(key, file);
                (file, scale.abs().as_vec3())
            }
            None => (self.write_file(&transformed(pose.inverse() * *transform))?, Vec3::ONE),
        };
        let key = (file, scale.to_array().map(f32::to_bits));
        if !self.scaled_meshes.contains_key(&key) {
            let (name, asset) = self.mesh(&format!("{}_visual", surface.name), file);
            // A flat or open mesh has no solid inertia, for which MuJoCo would refuse it.
            let asset = asset.with("inertia", "shell");
            self.section.push(if scale == Vec3::ONE { asset } else { asset.with_numbers("scale", scale.to_array()) });
            self.scaled_meshes.insert(key, name);
        }
        Ok(posed(Tag::new("geom").with("type", "mesh").with("mesh", &self.scaled_meshes[&key]), &pose))
    }

    /// The name of a material.
    fn material(&mut self, id: MaterialId) -> Result<String> {
        if let Some(name) = self.materials.get(&id) {
            return Ok(name.clone());
        }
        let material = &self.scene.materials[id];
        let name = self.unique_name(if material.name.is_empty() { "material" } else { &material.name });
        let opacity = if material.alpha_mode == AlphaMode::Opaque { 1.0 } else { material.base_color.w };
        // Rounding keeps white at 1.
        let to_srgb = |linear: f32| (linear_to_srgb(linear) * 1e4).round() / 1e4;
        let color = material
            .base_color
            .truncate()
            .as_vec3()
            .map(to_srgb)
            .extend((opacity * material.opacity_of_glass()) as f32);
        let layers = self.layers(material)?;
        // MuJoCo's own renderer has no map of emission, and would light up the whole surface.
        let glows_evenly = self.scene.texture_of(material, TextureRole::Emissive).is_none();
        let mut element = Tag::new("material")
            .with("name", &name)
            .with_numbers("rgba", color.to_array())
            .with("metallic", material.metallic as f32)
            .with("roughness", material.roughness as f32)
            .with("shininess", 1.0 - material.roughness as f32);
        if glows_evenly && material.emissive != DVec3::ZERO {
            element = element.with("emission", material.emissive.max_element() as f32);
        }
        self.section.push(element.with_children(layers));
        self.materials.insert(id, name.clone());
        Ok(name)
    }

    /// A layer for each map of `material`.
    fn layers(&mut self, material: &'a Material) -> Result<Vec<Tag>> {
        let place = format!("material '{}'", material.name);
        let mut layers: Vec<(&str, String)> = Vec::new();
        for texture in self.scene.textures_of(material) {
            if texture.transform != UvTransform::IDENTITY || texture.uv_set != 0 {
                let message = "MJCF maps all textures by the first UV set, without transforms of their own";
                self.warnings.add_at(Code::LostMaterial, &place, message);
            }
            // MuJoCo takes one image for each map, as an MTL does.
            for (keyword, content) in write_maps::statements(self.scene, material, texture) {
                let (role, content) = match keyword {
                    "map_Kd" => ("rgb", Content::Whole),
                    "map_d" => ("opacity", content),
                    "norm" => ("normal", content),
                    "map_Ke" => ("emissive", content),
                    "map_Ka" => ("occlusion", content),
                    "map_Pr" => ("roughness", content),
                    "map_Pm" => ("metallic", content),
                    "map_Ks" => {
                        self.warnings.add_at(Code::LostMaterial, &place, "MJCF has no specular map");
                        continue;
                    }
                    _ => continue,
                };
                if layers.iter().all(|&(taken, _)| taken != role)
                    && let Some(path) = self.maps.path(texture, content, self.sink, self.warnings)?
                {
                    layers.push((role, self.texture(path)));
                }
            }
        }
        Ok(layers.into_iter().map(|(role, name)| Tag::new("layer").with("texture", name).with("role", role)).collect())
    }

    /// The name of the texture of the file at `path`.
    fn texture(&mut self, path: String) -> String {
        if !self.textures.contains_key(&path) {
            let name = self.unique_name(path.strip_prefix(&format!("{}.", self.stem)).unwrap_or(&path));
            self.section.push(Tag::new("texture").with("name", &name).with("type", "2d").with("file", &path));
            self.textures.insert(path.clone(), name);
        }
        self.textures[&path].clone()
    }
}

/// The triangles of `surface` as an OBJ of one object, without a material library.
fn as_obj(surface: &Surface) -> Vec<u8> {
    let mut out = Vec::new();
    let mut line = |keyword: &str, numbers: &[f32]| {
        out.extend(keyword.bytes());
        for &value in numbers {
            number::write_each(&mut out, [value]);
        }
        out.push(b'\n');
    };
    for position in surface.positions.iter().cycle().take(surface.positions.len().max(MIN_VERTICES)) {
        line("v", &position.to_array());
    }
    let uvs = surface.uv_set(0);
    for uv in uvs.into_iter().flat_map(|uvs| uvs.iter()) {
        line("vt", &[uv.x, 1.0 - uv.y]);
    }
    for normal in surface.normals.iter() {
        line("vn", &normal.to_array());
    }
    let separators: &[&str] = match (uvs.is_some(), !surface.normals.is_empty()) {
        (false, false) => &[],
        (true, false) => &["/"],
        (false, true) => &["//"],
        (true, true) => &["/", "/"],
    };
    for (positions, vertices) in surface.triangles().iter().zip(surface.corner_vertices().chunks(3)) {
        out.push(b'f');
        for (position, vertex) in positions.iter().zip(vertices) {
            out.push(b' ');
            number::write_whole(&mut out, position + 1);
            for separator in separators {
                out.extend(separator.bytes());
                number::write_whole(&mut out, vertex + 1);
            }
        }
        out.push(b'\n');
    }
    out
}
