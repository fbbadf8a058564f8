//! A small scene for each glTF extension, in which an edit that ignores the extension goes wrong.

use base64::Engine;
use serde_json::{Value, json};

use crate::support::Builder;

pub const STAND: usize = 1;
pub const LEFT: usize = 2;
pub const RIGHT: usize = 3;
/// The material of `Left` and `Right`.
pub const SHARED: usize = 1;

/// A document that is being made. `Stand` holds `Left` and `Right`, which have one material and different scales. The
/// first object of each list is called `spare`, so that dropping those moves all the others up.
pub struct Sample {
    pub data: Builder,
    pub json: Value,
}

impl Sample {
    pub fn new() -> Self {
        let mut data = Builder::default();
        let mut mesh = |name: &str, material: usize| {
            let corners = data.floats(&[[0.1, 0.0, 0.0], [1.1, 0.0, 0.0], [0.1, 1.5, 0.0]]);
            data.accessors[corners]["min"] = json!([0.1f32, 0, 0]);
            data.accessors[corners]["max"] = json!([1.1f32, 1.5, 0]);
            let attributes = json!({
                "POSITION": corners,
                "NORMAL": data.floats(&[[0.0, 0.0, 1.0]; 3]),
                "TEXCOORD_0": data.floats(&[[0.0, 1.0], [1.0, 1.0], [0.0, 0.0]]),
                "TEXCOORD_1": data.floats(&[[0.0, 0.0], [0.0, 1.0], [1.0, 0.0]]),
            });
            json!({"name": name, "primitives": [{"attributes": attributes, "material": material}]})
        };
        let json = json!({
            "scene": 0,
            "scenes": [{"nodes": [0, STAND]}],
            "nodes": [
                {"name": "spare", "mesh": 0, "camera": 0, "translation": [-4, 0, 0]},
                {
                    "name": "Stand", "children": [LEFT, RIGHT],
                    "translation": [1, 2, 3], "rotation": [0, 0.6, 0, 0.8], "scale": [0.5, 0.5, 0.5],
                },
                {"name": "Left", "mesh": 1, "translation": [-2, 0, 0], "scale": [3, 3, 3]},
                {"name": "Right", "mesh": 2, "translation": [2, 0, 1]},
            ],
            "meshes": [mesh("spare", 0), mesh("left", SHARED), mesh("right", SHARED)],
            "materials": [{"name": "spare"}, {"name": "shared"}],
            "cameras": [{"name": "spare", "type": "perspective", "perspective": {"yfov": 1, "znear": 1}}],
        });
        Self { data, json }
    }

    /// Appends `item` to the array at the JSON pointer `list`, which is made if it is missing. Returns its index.
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        let list = list.split('/').skip(1).fold(&mut self.json, |json, key| match key.parse::<usize>() {
            Ok(index) => &mut json[index],
            Err(_) => &mut json[key],
        });
        let mut items = list.as_array().cloned().unwrap_or_default();
        items.push(item);
        *list = items.into();
        list.as_array().unwrap().len() - 1
    }

    pub fn extend_node(&mut self, node: usize, extension: &str, value: Value) {
        self.json["nodes"][node]["extensions"][extension] = value;
    }

    pub fn extend_material(&mut self, extension: &str, value: Value) {
        self.json["materials"][SHARED]["extensions"][extension] = value;
    }

    /// Adds an image of one pixel in a colour of its own, and returns its index.
    fn image(&mut self) -> usize {
        let index = self.json["images"].as_array().map_or(0, Vec::len);
        let color = [128 + index as u8, 128, 255, 255];
        let png = mesh_image::Picture::filled(1, 1, color, mesh_image::ColorSpace::Linear).to_png().unwrap();
        let uri = format!("data:image/png;base64,{}", base64::engine::general_purpose::STANDARD.encode(png));
        let name = format!("image{index}");
        self.add("/images", json!({"name": name, "uri": uri}))
    }

    /// Adds a texture, and returns a slot that applies it by `uv_set`.
    pub fn slot(&mut self, uv_set: usize) -> Value {
        let image = self.image();
        json!({"index": self.add("/textures", json!({"source": image})), "texCoord": uv_set})
    }

    /// Adds a channel with two keys to the only clip.
    pub fn animate(&mut self, pointer: &str, output: usize) {
        let input = self.data.floats(&[[0.0], [1.0]]);
        self.data.accessors[input]["min"] = json!([0]);
        self.data.accessors[input]["max"] = json!([1]);
        if self.json["animations"].is_null() {
            self.add("/animations", json!({"name": "play"}));
        }
        let sampler =
            self.add("/animations/0/samplers", json!({"input": input, "output": output, "interpolation": "STEP"}));
        let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
        self.add("/animations/0/channels", json!({"sampler": sampler, "target": target}));
    }

    pub fn animate_number(&mut self, pointer: &str, keys: [f32; 2]) {
        let output = self.data.floats(&keys.map(|key| [key]));
        self.animate(pointer, output);
    }

    pub fn finish(mut self) -> String {
        let text = self.json.to_string();
        let is_name = |word: &&str| ["KHR_", "EXT_", "MSFT_"].iter().any(|prefix| word.starts_with(prefix));
        let words =
            text.split('"').filter(is_name).filter(|word| !word.contains(':') && *word != "MSFT_screencoverage");
        let used = std::collections::BTreeSet::from_iter(words);
        if !used.is_empty() {
            self.json["extensionsUsed"] = json!(used);
        }
        self.data.finish(Value::Null, self.json)
    }
}

/// Each material extension with factors, and the name of one of its textures.
fn material_extensions() -> [(&'static str, Value, Option<&'static str>); 12] {
    [
        ("anisotropy", json!({"anisotropyStrength": 0.5, "anisotropyRotation": 1.25}), Some("anisotropyTexture")),
        ("clearcoat", json!({"clearcoatFactor": 0.5}), Some("clearcoatNormalTexture")),
        ("diffuse_transmission", json!({"diffuseTransmissionFactor": 0.5}), Some("diffuseTransmissionTexture")),
        ("dispersion", json!({"dispersion": 0.5}), None),
        ("emissive_strength", json!({"emissiveStrength": 2.5}), None),
        ("ior", json!({"ior": 1.25}), None),
        (
            "iridescence",
            json!({"iridescenceFactor": 0.5, "iridescenceThicknessMaximum": 500}),
            Some("iridescenceTexture"),
        ),
        ("pbrSpecularGlossiness", json!({"glossinessFactor": 0.5}), Some("specularGlossinessTexture")),
        ("sheen", json!({"sheenRoughnessFactor": 0.5}), Some("sheenColorTexture")),
        ("specular", json!({"specularFactor": 0.5}), Some("specularTexture")),
        ("transmission", json!({"transmissionFactor": 0.5}), Some("transmissionTexture")),
        ("unlit", json!({}), None),
    ]
}

pub fn volume(sample: &mut Sample) {
    let slot = sample.slot(0);
    let volume = json!({"thicknessFactor": 0.25, "attenuationDistance": 3, "thicknessTexture": slot});
    sample.extend_material("KHR_materials_volume", volume);
}

/// The two triangles differ only in a variant, where one of them is glass.
pub fn variants(sample: &mut Sample) {
    sample.add("/extensions/KHR_materials_variants/variants", json!({"name": "sport"}));
    let glass = json!({"name": "glass", "extensions": {"KHR_materials_volume": {"thicknessFactor": 2}}});
    let red = json!({"name": "red", "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}});
    for (mesh, material) in [(1, glass), (2, red)] {
        let mapping = json!({"material": sample.add("/materials", material), "variants": [0]});
        sample.add(&format!("/meshes/{mesh}/primitives/0/extensions/KHR_materials_variants/mappings"), mapping);
    }
}

pub fn lights_and_cameras(sample: &mut Sample) {
    let lights = "/extensions/KHR_lights_punctual/lights";
    let spare = sample.add(lights, json!({"name": "spare", "type": "point"}));
    sample.extend_node(0, "KHR_lights_punctual", json!({"light": spare}));
    let light = sample.add(
        lights,
        json!({"type": "spot", "spot": {"innerConeAngle": 0.25, "outerConeAngle": 0.5}, "range": 5, "intensity": 20}),
    );
    sample.extend_node(LEFT, "KHR_lights_punctual", json!({"light": light}));
    let lenses = [
        json!({"type": "perspective", "perspective": {"yfov": 0.75, "znear": 0.25, "zfar": 20}}),
        json!({"type": "orthographic", "orthographic": {"xmag": 2, "ymag": 1.5, "znear": 0.5, "zfar": 30}}),
    ];
    for (height, lens) in (1..).zip(lenses) {
        let camera = sample.add("/cameras", lens);
        let node = sample
            .add("/nodes", json!({"name": format!("Eye{height}"), "camera": camera, "translation": [0, height, 5]}));
        sample.add("/nodes/1/children", node.into());
    }
}

pub fn pointers(sample: &mut Sample) {
    volume(sample);
    lights_and_cameras(sample);
    let offsets = sample.data.floats(&[[0.0, 0.0, 1.0]; 3]);
    sample.data.accessors[offsets]["min"] = json!([0, 0, 1]);
    sample.data.accessors[offsets]["max"] = json!([0, 0, 1]);
    sample.json["meshes"][1]["primitives"][0]["targets"] = json!([{"POSITION": offsets}, {"POSITION": offsets}]);
    sample.json["meshes"][1]["weights"] = json!([0, 0]);
    sample.animate_number("/nodes/2/weights/1", [0.0, 1.0]);
    sample.animate_number("/materials/0/alphaCutoff", [0.5, 0.75]);
    sample.json["materials"][0]["alphaMode"] = "MASK".into();
    sample.animate_number("/materials/1/extensions/KHR_materials_volume/thicknessFactor", [0.25, 0.5]);
    sample.animate_number("/materials/1/extensions/KHR_materials_volume/attenuationDistance", [3.0, 4.0]);
    sample.animate_number("/cameras/1/perspective/zfar", [20.0, 40.0]);
    sample.animate_number("/extensions/KHR_lights_punctual/lights/1/range", [5.0, 6.0]);
    sample.animate_number("/extensions/KHR_lights_punctual/lights/1/intensity", [20.0, 0.0]);
}

/// Puts `Left` into a group that has `extension`, and returns the group.
fn group_with(sample: &mut Sample, extension: &str, value: Value) -> usize {
    let group = sample.add("/nodes", json!({"name": "Group", "children": [LEFT], "translation": [0, 1, 0]}));
    sample.json["nodes"][STAND]["children"][0] = group.into();
    sample.extend_node(group, extension, value);
    group
}

pub fn hidden(sample: &mut Sample) {
    group_with(sample, "KHR_node_visibility", json!({"visible": false}));
}

pub fn blinking(sample: &mut Sample) {
    let group = group_with(sample, "KHR_node_visibility", json!({"visible": true}));
    let flags = sample.data.accessor(&[1u8, 0], 5121, "SCALAR");
    sample.animate(&format!("/nodes/{group}/extensions/KHR_node_visibility/visible"), flags);
}

/// `Left` has two lower levels, of which the second is a group. The shared material has one too.
pub fn levels(sample: &mut Sample) {
    let mesh = sample.json["meshes"][1].clone();
    let [middle, low] =
        ["middle", "low"].map(|name| sample.add("/meshes", json!({"name": name, "primitives": mesh["primitives"]})));
    let middle = sample.add("/nodes", json!({"name": "Middle", "mesh": middle, "translation": [-2, 0, 1]}));
    let part = sample.add("/nodes", json!({"name": "Part", "mesh": low}));
    let low = sample.add("/nodes", json!({"name": "Low", "children": [part], "translation": [-2, 0, 2]}));
    sample.extend_node(LEFT, "MSFT_lod", json!({"ids": [middle, low]}));
    sample.json["nodes"][LEFT]["extras"] = json!({"MSFT_screencoverage": [0.5, 0.25, 0.125]});
    let plain = sample
        .add("/materials", json!({"name": "plain", "extensions": {"KHR_materials_volume": {"thicknessFactor": 2}}}));
    sample.extend_material("MSFT_lod", json!({"ids": [plain]}));
}

fn instances(sample: &mut Sample) {
    let translations = sample.data.floats(&[[0.0, 0.0, 0.0], [0.0, 2.0, 1.0]]);
    sample.extend_node(LEFT, "EXT_mesh_gpu_instancing", json!({"attributes": {"TRANSLATION": translations}}));
}

/// `Left` is splats, and `Right` is plain points.
pub fn splats(sample: &mut Sample) {
    let primitive = &mut sample.json["meshes"][1]["primitives"][0];
    for (name, accessor) in [
        ("ROTATION", sample.data.floats(&[[0.0, 0.0, 0.6, 0.8]; 3])),
        ("SCALE", sample.data.floats(&[[0.5, 0.25, 0.125]; 3])),
        ("OPACITY", sample.data.floats(&[[0.5]; 3])),
        ("SH_DEGREE_0_COEF_0", sample.data.floats(&[[0.5; 3]; 3])),
    ] {
        primitive["attributes"][format!("KHR_gaussian_splatting:{name}")] = accessor.into();
    }
    primitive["extensions"] =
        json!({"KHR_gaussian_splatting": {"kernel": "ellipse", "colorSpace": "srgb_rec709_display"}});
    for mesh in [1, 2] {
        sample.json["meshes"][mesh]["primitives"][0]["mode"] = 0.into();
    }
}

fn texture_transform(sample: &mut Sample) {
    let mut slot = sample.slot(0);
    slot["extensions"] = json!({"KHR_texture_transform": {"rotation": 0.5, "texCoord": 1}});
    sample.json["materials"][SHARED]["normalTexture"] = slot;
}

fn metadata(sample: &mut Sample) {
    let packet = json!({"@context": {"dc": "http://purl.org/dc/elements/1.1/"}, "dc:title": "A stand"});
    let packet = sample.add("/extensions/KHR_xmp_json_ld/packets", packet);
    sample.extend_material("KHR_xmp_json_ld", json!({"packet": packet}));
}

pub fn sample(change: impl FnOnce(&mut Sample)) -> String {
    let mut sample = Sample::new();
    change(&mut sample);
    sample.finish()
}

/// Adds a clip that moves `Stand`.
pub fn move_stand(sample: &mut Sample) {
    let input = sample.data.floats(&[[0.0], [1.0]]);
    let output = sample.data.floats(&[[1.0, 2.0, 3.0], [4.0, 2.0, 3.0]]);
    let channel = json!({"sampler": 0, "target": {"node": STAND, "path": "translation"}});
    let clip = json!({"name": "move", "samplers": [{"input": input, "output": output}], "channels": [channel]});
    sample.add("/animations", clip);
}

/// The name and the text of every sample.
pub fn all(is_animated: bool) -> Vec<(String, String)> {
    let sample = |change: &mut dyn FnMut(&mut Sample)| {
        sample(|sample| {
            change(sample);
            if is_animated {
                move_stand(sample);
            }
        })
    };
    let mut all = Vec::new();
    for (name, mut factors, texture) in material_extensions() {
        let name = format!("KHR_materials_{name}");
        let text = sample(&mut |sample| {
            if let Some(texture) = texture {
                factors[texture] = sample.slot(0);
            }
            sample.extend_material(&name, factors.clone());
        });
        all.push((name, text));
    }
    for name in ["KHR_texture_basisu", "EXT_texture_webp", "EXT_texture_avif"] {
        let text = sample(&mut |sample| {
            sample.json["materials"][SHARED]["emissiveTexture"] = sample.slot(0);
            sample.json["textures"][0]["extensions"][name]["source"] = sample.image().into();
        });
        all.push((name.to_owned(), text));
    }
    let others = [
        ("EXT_mesh_gpu_instancing", sample(&mut instances)),
        ("KHR_animation_pointer", sample(&mut pointers)),
        ("KHR_gaussian_splatting", sample(&mut splats)),
        ("KHR_lights_punctual", sample(&mut lights_and_cameras)),
        ("KHR_materials_variants", sample(&mut variants)),
        ("KHR_materials_volume", sample(&mut volume)),
        (
            "KHR_node_hoverability",
            sample(&mut |it| _ = group_with(it, "KHR_node_hoverability", json!({"hoverable": false}))),
        ),
        (
            "KHR_node_selectability",
            sample(&mut |it| _ = group_with(it, "KHR_node_selectability", json!({"selectable": false}))),
        ),
        ("KHR_node_visibility", sample(&mut hidden)),
        ("KHR_node_visibility_animated", sample(&mut blinking)),
        ("KHR_texture_transform", sample(&mut texture_transform)),
        ("KHR_xmp_json_ld", sample(&mut metadata)),
        ("MSFT_lod", sample(&mut levels)),
    ];
    all.extend(others.map(|(name, text)| (name.to_owned(), text)));
    all
}
