//! What is known of each extension.

use std::collections::BTreeSet;

use serde_json::Value;

use super::packed::Json;

pub const ANIMATION_POINTER: &str = "KHR_animation_pointer";
pub const DRACO: &str = "KHR_draco_mesh_compression";
pub const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength";
/// The extensions by which a texture names an image in a format that core glTF lacks.
pub const IMAGE_FORMATS: [&str; 2] = ["EXT_texture_webp", "KHR_texture_basisu"];
pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";
/// The extensions that say whether a node and its descendants respond to the pointer of a mouse.
pub const INTERACTION: [&str; 2] = ["KHR_node_hoverability", "KHR_node_selectability"];
pub const LIGHTS: &str = "KHR_lights_punctual";
pub const LOD: &str = "MSFT_lod";
pub const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
pub const NGONS: &str = "FB_ngon_encoding";
pub const PHYSICS_BODY: &str = "OMI_physics_body";
pub const PHYSICS_SHAPE: &str = "OMI_physics_shape";
pub const QUANTIZATION: &str = "KHR_mesh_quantization";
pub const SPECULAR: &str = "KHR_materials_specular";
pub const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
pub const SPLATS: &str = "KHR_gaussian_splatting";
pub const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
pub const TRANSMISSION: &str = "KHR_materials_transmission";
pub const UNLIT: &str = "KHR_materials_unlit";
pub const VARIANTS: &str = "KHR_materials_variants";
pub const VISIBILITY: &str = "KHR_node_visibility";
pub const VOLUME: &str = "KHR_materials_volume";
pub const XMP: &str = "KHR_xmp_json_ld";

/// Whether an extension is only a way to store data, such as a compression, which reading undoes.
pub fn is_encoding(name: &str) -> bool {
    MESHOPT.contains(&name) || [DRACO, QUANTIZATION].contains(&name)
}

pub fn is_about_materials(name: &str) -> bool {
    ["KHR_materials_", "KHR_texture_", "EXT_texture_"].iter().any(|prefix| name.starts_with(prefix))
}

/// Whether an extension only ever says something about single nodes, primitives or channels.
pub fn is_about_objects(name: &str) -> bool {
    [ANIMATION_POINTER, LOD, PHYSICS_BODY, PHYSICS_SHAPE, SPLATS, VISIBILITY].contains(&name)
        || INTERACTION.contains(&name)
}

/// Whether an extension is known to refer to accessors, views, textures and images only in ways that the writer
/// follows.
pub fn is_understood(name: &str) -> bool {
    is_encoding(name)
        || is_about_materials(name)
        || [INSTANCING, LIGHTS, NGONS, SPLATS, VISIBILITY, XMP].contains(&name)
        || INTERACTION.contains(&name)
}

/// What a document uses beyond core glTF.
#[derive(Default)]
pub struct ExtensionScan {
    /// The extensions that occur anywhere in the JSON, since `extensionsUsed` is often incomplete.
    pub extensions: BTreeSet<String>,
    pub has_extras: bool,
}

impl ExtensionScan {
    pub fn of(value: &Value) -> Self {
        let mut scan = Self::default();
        scan.visit(value);
        scan
    }

    pub fn of_document(json: &Json) -> Self {
        let mut scan = Self::of(&json.root);
        for item in json.lists.iter().flatten() {
            // Both `extensions` and `extras` start so.
            scan.visit(&item.value_with("\"ext"));
        }
        scan
    }

    fn visit(&mut self, value: &Value) {
        match value {
            Value::Array(items) => {
                for item in items {
                    self.visit(item);
                }
            }
            Value::Object(members) => {
                for (key, member) in members {
                    if key == "extras" {
                        let in_model = |key: &String| ["targetNames", "name", "mtl"].contains(&key.as_str());
                        self.has_extras |= member.as_object().is_none_or(|extras| !extras.keys().all(in_model));
                        continue;
                    }
                    if let ("extensions", Value::Object(extensions)) = (key.as_str(), member) {
                        self.extensions.extend(extensions.keys().cloned());
                    }
                    self.visit(member);
                }
            }
            _ => {}
        }
    }
}
