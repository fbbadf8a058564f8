//! What a glTF means, as a list of facts. They are worked out from the specifications of its extensions, with none of
//! meshtool's code, and hold no index, so that they are the same however the file is arranged.

use std::path::Path;

use base64::Engine;
use glam::{DMat4, DQuat, DVec3};
use serde_json::{Value, json};

/// One triangle, splat, camera or light.
#[derive(Clone, Debug)]
pub struct Fact {
    /// All about it that no transform changes.
    pub what: Value,
    /// Its place in the world.
    pub point: DVec3,
    /// Its lengths in the world.
    pub lengths: Vec<f64>,
}

impl Fact {
    pub fn transformed(&self, matrix: &DMat4) -> Self {
        let lengths = self.lengths.iter().map(|length| length * scale_of(matrix)).collect();
        Self { what: self.what.clone(), point: matrix.transform_point3(self.point), lengths }
    }

    /// The tolerance allows for quantised positions.
    pub fn is_same(&self, other: &Self) -> bool {
        self.what == other.what
            && self.point.abs_diff_eq(other.point, 1e-3)
            && self.lengths.len() == other.lengths.len()
            && self.lengths.iter().zip(&other.lengths).all(|(a, b)| (a - b).abs() <= 1e-5 * a.abs())
    }
}

fn scale_of(matrix: &DMat4) -> f64 {
    matrix.determinant().abs().cbrt()
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn index(number: &Value) -> Option<usize> {
    number.as_u64().map(|index| index as usize)
}

fn numbers_or<const N: usize>(array: &Value, default: [f64; N]) -> [f64; N] {
    std::array::from_fn(|at| array[at].as_f64().unwrap_or(default[at]))
}

/// The facts of the file at `path`, apart from those of anything that is called `spare`.
pub fn facts(path: &Path, with_clips: bool) -> Vec<Fact> {
    let json: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let uri = json["buffers"][0]["uri"].as_str().unwrap();
    let bytes = match uri.split_once(";base64,") {
        Some((_, data)) => base64::engine::general_purpose::STANDARD.decode(data).unwrap(),
        None => std::fs::read(path.with_file_name(uri)).unwrap(),
    };
    let file = File { json, bytes, with_clips };
    let mut facts = Vec::new();
    for root in items(&file.json["scenes"][index(&file.json["scene"]).unwrap_or(0)]["nodes"]) {
        file.visit(index(root).unwrap(), &DMat4::IDENTITY, &[], &mut facts);
    }
    facts.retain(|fact| !fact.what.to_string().contains("spare"));
    facts
}

struct File {
    json: Value,
    bytes: Vec<u8>,
    with_clips: bool,
}

impl File {
    fn rows(&self, accessor: &Value) -> Vec<Vec<f64>> {
        let accessor = &self.json["accessors"][index(accessor).unwrap()];
        let view = &self.json["bufferViews"][index(&accessor["bufferView"]).unwrap()];
        let width = accessor["type"].as_str().unwrap().strip_prefix("VEC").map_or(1, |width| width.parse().unwrap());
        let (size, read): (usize, fn(&[u8]) -> f64) = match index(&accessor["componentType"]).unwrap() {
            5121 => (1, |bytes| bytes[0].into()),
            5122 => (2, |bytes| bytemuck::pod_read_unaligned::<i16>(bytes).into()),
            5123 => (2, |bytes| bytemuck::pod_read_unaligned::<u16>(bytes).into()),
            _ => (4, |bytes| bytemuck::pod_read_unaligned::<f32>(bytes).into()),
        };
        let start = index(&view["byteOffset"]).unwrap_or(0) + index(&accessor["byteOffset"]).unwrap_or(0);
        let stride = index(&view["byteStride"]).unwrap_or(width * size);
        let row = |row: usize| {
            (0..width).map(|lane| read(&self.bytes[start + row * stride + lane * size..][..size])).collect()
        };
        (0..index(&accessor["count"]).unwrap()).map(row).collect()
    }

    /// The keys of each property of the object at the JSON pointer `object` that a pointer animates, by its path.
    fn keys(&self, object: &str) -> Vec<(String, Vec<f64>)> {
        let mut found = Vec::new();
        for clip in items(&self.json["animations"]).iter().filter(|_| self.with_clips) {
            for channel in items(&clip["channels"]) {
                let pointer = channel["target"]["extensions"]["KHR_animation_pointer"]["pointer"].as_str();
                if let Some(path) = pointer.and_then(|pointer| pointer.strip_prefix(&format!("{object}/"))) {
                    let sampler = &clip["samplers"][index(&channel["sampler"]).unwrap()];
                    found.push((path.to_owned(), self.rows(&sampler["output"]).concat()));
                }
            }
        }
        found.sort_by(|(a, _), (b, _)| a.cmp(b));
        found
    }

    /// The JSON of an object with its keys, and with what it refers to in place of each index. Its lengths are moved
    /// to `lengths`; a thickness is multiplied by `scale` first.
    fn describe(&self, object: &str, scale: f64, lengths: &mut Vec<f64>) -> Value {
        let mut json = self.json.pointer(object).unwrap_or_else(|| panic!("{object} does not exist")).clone();
        for (path, keys) in self.keys(object) {
            json["keys"][path.rsplit('/').next().unwrap()] = keys.into();
        }
        self.resolve(&mut json, scale, lengths);
        json
    }

    fn resolve(&self, json: &mut Value, scale: f64, lengths: &mut Vec<f64>) {
        let Some(members) = json.as_object_mut() else { return };
        members.sort_keys();
        for (key, member) in members {
            let mut object_in = |list: &str, number: &Value| self.describe(&format!("{list}/{number}"), scale, lengths);
            match &key[..] {
                "index" => *member = object_in("/textures", member),
                "source" => *member = self.json["images"][index(member).unwrap()]["name"].clone(),
                "packet" => *member = object_in("/extensions/KHR_xmp_json_ld/packets", member),
                "ids" => *member = items(member).iter().map(|level| object_in("/materials", level)).collect(),
                "thicknessFactor" | "attenuationDistance" | "znear" | "zfar" | "xmag" | "ymag" | "range" => {
                    let factor = if key == "thicknessFactor" { scale } else { 1.0 };
                    let stored = member.take();
                    let values = std::iter::once(&stored).chain(items(&stored)).filter_map(Value::as_f64);
                    lengths.extend(values.map(|length| length * factor));
                }
                _ => match member.as_f64() {
                    Some(number) => *member = number.into(),
                    None => self.resolve(member, scale, lengths),
                },
            }
        }
    }

    /// `inherited` says what the nodes above have switched on or off.
    fn visit(&self, number: usize, parent: &DMat4, inherited: &[Value], facts: &mut Vec<Fact>) {
        let node = &self.json["nodes"][number];
        let extensions = &node["extensions"];
        let world = *parent
            * DMat4::from_scale_rotation_translation(
                numbers_or(&node["scale"], [1.0; 3]).into(),
                DQuat::from_array(numbers_or(&node["rotation"], [0.0, 0.0, 0.0, 1.0])),
                numbers_or(&node["translation"], [0.0; 3]).into(),
            );
        let mut state = inherited.to_vec();
        for (rank, level) in items(&extensions["MSFT_lod"]["ids"]).iter().enumerate() {
            self.visit(index(level).unwrap(), parent, &[inherited, &[json!({"level": rank + 1})]].concat(), facts);
            state = [inherited, &[json!({"level": 0})]].concat();
        }
        for name in ["KHR_node_visibility", "KHR_node_selectability", "KHR_node_hoverability"] {
            // Each has one flag, which has no effect while it is true.
            state.extend(extensions.get(name).filter(|flag| flag.to_string().contains("false")).cloned());
        }
        let (weights, switches): (Vec<_>, Vec<_>) =
            self.keys(&format!("/nodes/{number}")).into_iter().partition(|(path, _)| path.starts_with("weights"));
        state.extend(switches.into_iter().map(|keys| json!(keys)));
        assert!(weights.is_empty() || node["mesh"].is_number(), "node {number} has no mesh for its weights");

        let light = &extensions["KHR_lights_punctual"]["light"];
        for (list, id) in [("/cameras", &node["camera"]), ("/extensions/KHR_lights_punctual/lights", light)] {
            if let Some(id) = index(id) {
                let mut lengths = Vec::new();
                let what = json!([state, self.describe(&format!("{list}/{id}"), 1.0, &mut lengths)]);
                facts.push(Fact { what, point: world.w_axis.truncate(), lengths });
            }
        }
        if let Some(mesh) = index(&node["mesh"]) {
            for copy in self.instances(&extensions["EXT_mesh_gpu_instancing"]["attributes"]) {
                for primitive in items(&self.json["meshes"][mesh]["primitives"]) {
                    self.draw(primitive, &(world * copy), json!([state, weights]), facts);
                }
            }
        }
        for child in items(&node["children"]) {
            self.visit(index(child).unwrap(), &world, &state, facts);
        }
    }

    fn instances(&self, attributes: &Value) -> Vec<DMat4> {
        let Some(translations) = attributes.get("TRANSLATION") else { return vec![DMat4::IDENTITY] };
        let scales = attributes.get("SCALE").map(|scales| self.rows(scales));
        let copy = |(row, translation): (usize, Vec<f64>)| {
            let scale = scales.as_ref().map_or(DVec3::ONE, |scales| DVec3::from_slice(&scales[row]));
            DMat4::from_translation(DVec3::from_slice(&translation)) * DMat4::from_scale(scale)
        };
        self.rows(translations).into_iter().enumerate().map(copy).collect()
    }

    fn draw(&self, primitive: &Value, world: &DMat4, state: Value, facts: &mut Vec<Fact>) {
        let mut lengths = Vec::new();
        let mut material =
            |number: &Value| self.describe(&format!("/materials/{number}"), scale_of(world), &mut lengths);
        let mut looks = vec![material(&primitive["material"])];
        for mapping in items(&primitive["extensions"]["KHR_materials_variants"]["mappings"]) {
            let variants = &self.json["extensions"]["KHR_materials_variants"]["variants"];
            looks.push(json!([variants[index(&mapping["variants"][0]).unwrap()], material(&mapping["material"])]));
        }
        let splatting = &primitive["extensions"]["KHR_gaussian_splatting"];
        let what = json!([state, looks, splatting]);

        let positions = self.rows(&primitive["attributes"]["POSITION"]);
        let indices = match primitive.get("indices") {
            Some(indices) => self.rows(indices).iter().map(|row| row[0] as usize).collect(),
            None => Vec::from_iter(0..positions.len()),
        };
        for element in indices.chunks(if primitive["mode"] == 0 { 1 } else { 3 }) {
            let sum: DVec3 = element.iter().map(|&corner| DVec3::from_slice(&positions[corner])).sum();
            let mut lengths = lengths.clone();
            if splatting.is_object() {
                let radii = &self.rows(&primitive["attributes"]["KHR_gaussian_splatting:SCALE"])[element[0]];
                lengths.extend(radii.iter().map(|radius| radius * scale_of(world)));
            }
            facts.push(Fact { what: what.clone(), point: world.transform_point3(sum / element.len() as f64), lengths });
        }
    }
}
