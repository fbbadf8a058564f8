//! Materials as networks of `UsdPreviewSurface`, `UsdUVTexture` and primvar readers.

use glam::{DVec2, DVec4, Vec4};
use mesh_core::{
    AlphaMode, Code, Material, MaterialId, Scene, Surface, TextureRole, TextureUse, UniqueNames, UvTransform, Warnings,
    Wrap,
};

use super::text::{Layer, asset, display_name, prim_name};
use crate::formats::gltf;
use crate::formats::map_files::MapFiles;
use crate::formats::obj::write_maps::Content;
use crate::{Result, Sink, WriteOptions};

/// The name of the primvar of a UV set.
pub fn uv_primvar(set: usize) -> String {
    if set == 0 { "st".to_owned() } else { format!("st{set}") }
}

/// What the surfaces of one material have.
#[derive(Clone, Default)]
struct Use {
    /// The path of its prim; empty if no surface has it.
    path: String,
    has_colors: bool,
    has_alpha: bool,
}

/// The materials of the meshes that are written.
pub struct Materials<'a> {
    scene: &'a Scene,
    uses: Vec<Use>,
}

impl<'a> Materials<'a> {
    /// `copies` counts the appearances of each mesh. The materials' prims go under the path `scope`.
    pub fn new(scene: &'a Scene, copies: &[usize], scope: &str) -> Self {
        let mut uses = vec![Use::default(); scene.materials.len()];
        let mut names = UniqueNames::default();
        for surface in scene.meshes.entries().filter(|&(id, _)| copies[id] > 0).flat_map(|(_, mesh)| &mesh.surfaces) {
            let Some(material) = surface.material else { continue };
            let usage = &mut uses[material];
            if usage.path.is_empty() {
                let name = prim_name(&scene.materials[material].name, "material", &mut names);
                usage.path = format!("{scope}/{name}");
            }
            usage.has_colors |= surface.has_colors();
            usage.has_alpha |= surface.has_vertex_alpha();
        }
        Self { scene, uses }
    }

    pub fn is_empty(&self) -> bool {
        self.uses.iter().all(|usage| usage.path.is_empty())
    }

    pub fn path(&self, material: MaterialId) -> &str {
        &self.uses[material].path
    }

    pub fn is_double_sided(&self, surface: &Surface) -> bool {
        surface.material.is_some_and(|material| self.scene.materials[material].double_sided)
    }

    /// What to multiply the vertex colours of `surface` by. A preview surface cannot multiply them by its own colour.
    pub fn tint_of(&self, surface: &Surface) -> Vec4 {
        surface.material.map_or(Vec4::ONE, |material| self.scene.materials[material].base_color.as_vec4())
    }

    pub fn write(
        &self,
        layer: &mut Layer,
        sink: &mut dyn Sink,
        options: &WriteOptions,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let mut maps = MapFiles::new(self.scene, &["png", "jpg"], options);
        for (material, usage) in self.scene.materials.iter().zip(&self.uses).filter(|(_, it)| !it.path.is_empty()) {
            let name = usage.path.rsplit('/').next().unwrap_or_default();
            layer.open("def Material", name, &Vec::from_iter(display_name(&material.name, name)));
            layer.set_target("token outputs:surface.connect", &format!("{}/surface.outputs:surface", usage.path));
            let mut network =
                Network { scene: self.scene, material, usage, layer, connections: Vec::new(), uv_sets: Vec::new() };
            for texture in self.scene.textures_of(material) {
                let Some(map) = network.map_for(texture, warnings) else { continue };
                if let Some(file) = maps.path(texture, map.content, sink, warnings)? {
                    network.texture(texture, &map, &file);
                }
            }
            network.vertex_colors(warnings);
            network.surface(warnings);
            layer.close();
        }
        Ok(())
    }
}

/// An input of the preview surface, by its type and its name.
type Input = (&'static str, &'static str);

const DIFFUSE: Input = ("color3f", "diffuseColor");
const EMISSIVE: Input = ("color3f", "emissiveColor");
const METALLIC: Input = ("float", "metallic");
const NORMAL: Input = ("normal3f", "normal");
const OCCLUSION: Input = ("float", "occlusion");
const OPACITY: Input = ("float", "opacity");
const ROUGHNESS: Input = ("float", "roughness");

/// How one texture feeds the preview surface.
struct Map {
    /// Each input, with the channels that it takes.
    feeds: Vec<(Input, &'static str)>,
    content: Content,
    /// A texel becomes `texel * scale + bias`.
    scale: DVec4,
    bias: DVec4,
}

/// The shaders of one material, as they are written.
struct Network<'a> {
    scene: &'a Scene,
    material: &'a Material,
    usage: &'a Use,
    layer: &'a mut Layer,
    /// Each input that is connected, with the path of its output.
    connections: Vec<(Input, String)>,
    /// The UV sets that have a reader.
    uv_sets: Vec<usize>,
}

impl Network<'_> {
    fn lose(&self, what: &str, warnings: &mut Warnings) {
        let place = format!("material '{}'", self.material.name);
        warnings.add_at(Code::LostMaterial, place, format!("UsdPreviewSurface cannot hold {what}"));
    }

    /// For a material from glTF, the loss of each extension is reported anyway.
    fn lose_extension(&self, what: &str, warnings: &mut Warnings) {
        if self.material.carried.family() != Some(gltf::CAPABILITIES.family) {
            self.lose(what, warnings);
        }
    }

    fn is_connected(&self, input: Input) -> bool {
        self.connections.iter().any(|(connected, _)| *connected == input)
    }

    /// `None` if the preview surface has no use for `texture`.
    fn map_for(&self, texture: TextureUse, warnings: &mut Warnings) -> Option<Map> {
        let material = self.material;
        let is_blended = material.alpha_mode != AlphaMode::Opaque;
        let has_opacity_map = self.scene.separate_opacity_of(material).is_some();
        let map = |feeds: &[_], content, scale| Map { feeds: feeds.to_vec(), content, scale, bias: DVec4::ZERO };
        let normals = |content| Map {
            bias: DVec4::new(-1.0, -1.0, -1.0, 0.0),
            ..map(&[(NORMAL, "rgb")], content, DVec4::new(2.0, 2.0, 2.0, 1.0))
        };
        let mut map = match texture.role {
            TextureRole::BaseColor if is_blended && !has_opacity_map => {
                map(&[(DIFFUSE, "rgb"), (OPACITY, "a")], Content::Whole, material.base_color)
            }
            TextureRole::BaseColor => map(&[(DIFFUSE, "rgb")], Content::Whole, material.base_color),
            TextureRole::Opacity if is_blended && has_opacity_map => {
                map(&[(OPACITY, "a")], Content::Opacity, DVec4::splat(material.base_color.w))
            }
            TextureRole::Opacity => return None,
            TextureRole::Normal => normals(Content::Whole),
            TextureRole::Bump if material.slot(TextureRole::Normal).is_none() => normals(Content::Normals),
            TextureRole::Emissive => map(&[(EMISSIVE, "rgb")], Content::Whole, material.emissive.extend(1.0)),
            TextureRole::Occlusion => Map {
                bias: DVec4::splat(1.0 - texture.strength),
                ..map(&[(OCCLUSION, "r")], Content::Whole, DVec4::splat(texture.strength))
            },
            TextureRole::MetallicRoughness => {
                let scale = DVec4::new(1.0, material.roughness, material.metallic, 1.0);
                map(&[(ROUGHNESS, "g"), (METALLIC, "b")], Content::Whole, scale)
            }
            TextureRole::Metallic => map(&[(METALLIC, "r")], Content::Whole, DVec4::splat(material.metallic)),
            TextureRole::Roughness => map(&[(ROUGHNESS, "r")], Content::Whole, DVec4::splat(material.roughness)),
            _ => {
                self.lose_extension("its further maps, such as a specular one", warnings);
                return None;
            }
        };
        map.feeds.retain(|&(input, _)| !self.is_connected(input));
        (!map.feeds.is_empty()).then_some(map)
    }

    /// Starts a shader, and returns the start of the paths of its outputs.
    fn open_shader(&mut self, name: &str, id: &str) -> String {
        self.layer.open("def Shader", name, &[]);
        self.layer.set_text("uniform token info:id", id);
        format!("{}/{name}.outputs", self.usage.path)
    }

    /// The path of the output that has the coordinates of `texture`, whose shader is called `name`.
    fn coordinates(&mut self, texture: TextureUse, name: &str) -> String {
        let primvar = uv_primvar(texture.uv_set);
        if !self.uv_sets.contains(&texture.uv_set) {
            self.uv_sets.push(texture.uv_set);
            self.open_shader(&primvar, "UsdPrimvarReader_float2");
            self.layer.set_text("string inputs:varname", &primvar);
            self.layer.line("float2 outputs:result");
            self.layer.close();
        }
        let uvs = format!("{}/{primvar}.outputs:result", self.usage.path);
        let transform = texture.transform;
        if transform == UvTransform::IDENTITY {
            return uvs;
        }
        // V runs upward in USD, so its origin is the model's (0, 1).
        let origin = transform.matrix().transform_point2(DVec2::Y);
        let outputs = self.open_shader(&format!("{name}_transform"), "UsdTransform2d");
        self.layer.set_target("float2 inputs:in.connect", &uvs);
        self.layer.set("float inputs:rotation", transform.rotation.to_degrees() as f32);
        self.layer.set("float2 inputs:scale", transform.scale.as_vec2().to_array());
        self.layer.set("float2 inputs:translation", [origin.x as f32, (1.0 - origin.y) as f32]);
        self.layer.line("float2 outputs:result");
        self.layer.close();
        format!("{outputs}:result")
    }

    fn texture(&mut self, texture: TextureUse, map: &Map, file: &str) {
        let (first_input, _) = map.feeds[0];
        let name = format!("{}_texture", first_input.1);
        let coordinates = self.coordinates(texture, &name);
        let outputs = self.open_shader(&name, "UsdUVTexture");
        self.layer.set("asset inputs:file", &asset(file)[..]);
        let is_color = [DIFFUSE, EMISSIVE].contains(&first_input);
        self.layer.set_text("token inputs:sourceColorSpace", if is_color { "sRGB" } else { "raw" });
        self.layer.set_target("float2 inputs:st.connect", &coordinates);
        let sampler = self.scene.textures[texture.texture].sampler;
        let wrap = sampler.map_or([Wrap::Repeat; 2], |sampler| self.scene.samplers[sampler].wrap);
        for (declaration, wrap) in ["token inputs:wrapS", "token inputs:wrapT"].into_iter().zip(wrap) {
            let token = match wrap {
                Wrap::Repeat => "repeat",
                Wrap::MirroredRepeat => "mirror",
                Wrap::ClampToEdge => "clamp",
            };
            self.layer.set_text(declaration, token);
        }
        self.layer.set("float4 inputs:scale", map.scale.as_vec4().to_array());
        self.layer.set("float4 inputs:bias", map.bias.as_vec4().to_array());
        for &(input, channels) in &map.feeds {
            self.layer.line(&format!("{} outputs:{channels}", if channels == "rgb" { "float3" } else { "float" }));
            self.connections.push((input, format!("{outputs}:{channels}")));
        }
        self.layer.close();
    }

    /// Feeds the colours and the alpha of the vertices to the inputs that no texture feeds.
    fn vertex_colors(&mut self, warnings: &mut Warnings) {
        let color = self.material.base_color.as_vec4();
        let has_alpha = self.usage.has_alpha && self.material.alpha_mode != AlphaMode::Opaque;
        for (input, is_used) in [(DIFFUSE, self.usage.has_colors), (OPACITY, has_alpha)] {
            if !is_used {
                continue;
            }
            if self.is_connected(input) {
                self.lose("vertex colours beside a texture, so they are written and not shown", warnings);
                continue;
            }
            let (primvar, kind) =
                if input == DIFFUSE { ("displayColor", "float3") } else { ("displayOpacity", "float") };
            let outputs = self.open_shader(primvar, &format!("UsdPrimvarReader_{kind}"));
            self.layer.set_text("string inputs:varname", primvar);
            if input == DIFFUSE {
                self.layer.set("float3 inputs:fallback", color.truncate().to_array());
            } else {
                self.layer.set("float inputs:fallback", color.w);
            }
            self.layer.line(&format!("{kind} outputs:result"));
            self.layer.close();
            self.connections.push((input, format!("{outputs}:result")));
        }
    }

    fn surface(&mut self, warnings: &mut Warnings) {
        let material = self.material;
        if material.transmission > 0.0 {
            self.lose_extension("transmission, so the glass is blended", warnings);
        }
        self.open_shader("surface", "UsdPreviewSurface");
        let declaration = |(kind, name): Input| format!("{kind} inputs:{name}");
        for (input, color) in [(DIFFUSE, material.base_color.truncate()), (EMISSIVE, material.emissive)] {
            if !self.is_connected(input) {
                self.layer.set(&declaration(input), color.as_vec3().to_array());
            }
        }
        let opacity = if material.alpha_mode == AlphaMode::Opaque { 1.0 } else { material.base_color.w };
        for (input, number) in [
            (METALLIC, material.metallic),
            (ROUGHNESS, material.roughness),
            (OPACITY, opacity * material.opacity_of_glass()),
        ] {
            if !self.is_connected(input) {
                self.layer.set(&declaration(input), number as f32);
            }
        }
        if material.alpha_mode == AlphaMode::Mask {
            self.layer.set("float inputs:opacityThreshold", material.alpha_cutoff as f32);
        }
        for (input, output) in &self.connections {
            self.layer.set_target(&format!("{}.connect", declaration(*input)), output);
        }
        self.layer.line("token outputs:surface");
        self.layer.close();
    }
}
