//! The objects that the model holds besides geometry: that they are read, and written back as they came.

use mesh_core::Channels::{self, *};
use mesh_core::ColorSpace::{self, Linear, Srgb};
use mesh_core::{Filter, LightKind, Projection, Scene, TextureRole, Usage, Warnings, Wrap};
use serde_json::{Value, json};

use super::Container;
use crate::{Assets, ReadOptions, Source, StreamSink, WriteOptions};

fn read(document: &Value) -> Scene {
    let source = Source::from(document.to_string().into_bytes());
    let scene = super::read(&source, &Assets::none(), &ReadOptions::default(), &mut Warnings::default()).unwrap();
    scene.validate().unwrap();
    scene
}

fn write(scene: &Scene) -> Value {
    let mut sink = StreamSink::default();
    super::write(scene, Container::Text, &mut sink, &WriteOptions::default(), &mut Warnings::default()).unwrap();
    serde_json::from_slice(&sink.bytes).unwrap()
}

/// Members are in an unusual order, defaults are spelled out, and there are extras throughout.
fn document() -> Value {
    json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_lights_punctual", "KHR_materials_variants"],
        "cameras": [
            {"extras": {"lens": 35}, "perspective": {"znear": 0.1, "yfov": 0.8, "zfar": 100.0}, "type": "perspective"},
            {"type": "orthographic", "orthographic": {"xmag": 2, "ymag": 3, "zfar": 9, "znear": 0}, "name": "top"},
        ],
        "extensions": {
            "KHR_materials_variants": {"variants": [{"extras": 1, "name": "red"}]},
            "KHR_lights_punctual": {"lights": [{"spot": {"outerConeAngle": 0.5}, "intensity": 1.0, "type": "spot"}]},
        },
        "samplers": [{"wrapT": 33648, "wrapS": 10497, "minFilter": 9986, "extras": {}}],
        "textures": [{"name": "unused"}, {"sampler": 0, "name": "paint"}],
        "materials": [{"emissiveTexture": {"texCoord": 1, "index": 1}}, {"name": "red"}],
        "meshes": [{"primitives": [{
            "attributes": {},
            "extensions": {"KHR_materials_variants": {"mappings": [{"variants": [0], "extras": 2, "material": 1}]}},
            "material": 0,
        }]}],
        "nodes": [
            {"camera": 0},
            {"extensions": {"KHR_lights_punctual": {"extras": 3, "light": 0}}, "name": "lamp", "camera": 1},
        ],
    })
}

#[test]
fn cameras_lights_samplers_and_variants_are_in_the_model() {
    let scene = read(&document());
    let lens = Projection::Perspective { vertical_fov: 0.8, aspect_ratio: None, near: 0.1, far: Some(100.0) };
    assert_eq!(scene.cameras[scene.nodes[0].camera.unwrap()].projection, lens);
    assert_eq!(
        scene.lights[scene.nodes[1].light.unwrap()].kind,
        LightKind::Spot { inner_angle: 0.0, outer_angle: 0.5 }
    );
    let sampler = &scene.samplers[scene.textures[scene.materials[0].textures[0].texture].sampler.unwrap()];
    assert_eq!(
        sampler.settings(),
        ([Wrap::Repeat, Wrap::MirroredRepeat], [None, Some(Filter::Nearest), Some(Filter::Linear)])
    );
    let mapping = &scene.meshes[0].surfaces[0].variants[0];
    assert_eq!([&scene.materials[mapping.material].name, &scene.variants[mapping.variants[0]].name], ["red"; 2]);
}

#[test]
fn they_are_written_back_as_they_came() {
    let (old, new) = (document(), write(&read(&document())));
    for part in [
        "/cameras",
        "/extensions",
        "/samplers",
        "/textures",
        "/materials",
        "/nodes",
        "/meshes/0/primitives/0/extensions",
    ] {
        // As text, so that the order of the members counts.
        assert_eq!(new.pointer(part).unwrap().to_string(), old.pointer(part).unwrap().to_string());
    }
}

#[test]
fn edits_to_them_are_written() {
    let mut scene = read(&document());
    scene.cameras[0].projection = scene.cameras[1].projection;
    scene.lights[0].kind = LightKind::Directional;
    scene.samplers[0].wrap = [Wrap::ClampToEdge, Wrap::Repeat];
    scene.variants[0].name = "blue".to_owned();
    let new = write(&scene);
    assert_eq!(
        new["cameras"][0],
        json!({"extras": {"lens": 35}, "type": "orthographic", "orthographic": new["cameras"][1]["orthographic"]})
    );
    assert_eq!(new["extensions"]["KHR_lights_punctual"]["lights"], json!([{"type": "directional"}]));
    assert_eq!(new["samplers"], json!([{"wrapS": 33071, "minFilter": 9986, "extras": {}}]));
    assert_eq!(new["extensions"]["KHR_materials_variants"]["variants"], json!([{"extras": 1, "name": "blue"}]));
}

#[test]
fn removing_a_camera_renumbers_the_others_unless_an_unknown_extension_pins_them() {
    let without_first_camera = |document: &Value| {
        let mut scene = read(document);
        let before = Usage::of(&scene);
        scene.nodes[0].camera = None;
        scene.remove_orphans(&before);
        let new = write(&scene);
        assert_eq!(new["nodes"][0], json!({}));
        (new["nodes"][1]["camera"].clone(), new["cameras"][0].clone())
    };
    let mut document = document();
    assert_eq!(without_first_camera(&document), (json!(0), document["cameras"][1].clone()));
    document["extensions"]["VENDOR_views"] = json!({"camera": 1});
    let blank = json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 1}});
    assert_eq!(without_first_camera(&document), (json!(1), blank));
}

#[test]
fn an_index_that_points_at_nothing_is_written_back() {
    let mut document = document();
    document["nodes"][0]["camera"] = json!(7);
    document["textures"][1]["sampler"] = json!(7);
    document["meshes"][0]["primitives"][0]["extensions"]["KHR_materials_variants"]["mappings"][0]["material"] =
        json!(7);
    let new = write(&read(&document));
    for part in ["/nodes", "/textures", "/meshes/0/primitives/0/extensions"] {
        assert_eq!(new.pointer(part), document.pointer(part));
    }
}

#[test]
fn each_ratified_slot_knows_its_channels_and_colour_space() {
    const SLOTS: &[(&str, &str, Channels, ColorSpace)] = &[
        ("", "normalTexture", Rgb, Linear),
        ("", "occlusionTexture", Red, Linear),
        ("", "emissiveTexture", Rgb, Srgb),
        ("pbrMetallicRoughness", "baseColorTexture", Rgba, Srgb),
        ("pbrMetallicRoughness", "metallicRoughnessTexture", GreenBlue, Linear),
        ("anisotropy", "anisotropyTexture", Rgb, Linear),
        ("clearcoat", "clearcoatTexture", Red, Linear),
        ("clearcoat", "clearcoatRoughnessTexture", Green, Linear),
        ("clearcoat", "clearcoatNormalTexture", Rgb, Linear),
        ("diffuse_transmission", "diffuseTransmissionTexture", Alpha, Linear),
        ("diffuse_transmission", "diffuseTransmissionColorTexture", Rgb, Srgb),
        ("iridescence", "iridescenceTexture", Red, Linear),
        ("iridescence", "iridescenceThicknessTexture", Green, Linear),
        ("pbrSpecularGlossiness", "diffuseTexture", Rgba, Srgb),
        ("pbrSpecularGlossiness", "specularGlossinessTexture", Rgba, Srgb),
        ("sheen", "sheenColorTexture", Rgb, Srgb),
        ("sheen", "sheenRoughnessTexture", Alpha, Linear),
        ("specular", "specularTexture", Alpha, Linear),
        ("specular", "specularColorTexture", Rgb, Srgb),
        ("transmission", "transmissionTexture", Red, Linear),
        ("volume", "thicknessTexture", Green, Linear),
    ];
    let only_slot = |holder: &str, key: &str| {
        let slot = json!({key: {"index": 0, "texCoord": 2}});
        let material = match holder {
            "" => slot,
            "pbrMetallicRoughness" => json!({holder: slot}),
            extension => json!({"extensions": {format!("KHR_materials_{extension}"): slot}}),
        };
        let scene = read(&json!({"asset": {"version": "2.0"}, "textures": [{}], "materials": [material]}));
        scene.materials[0].textures[0].clone()
    };
    for &(holder, key, channels, color_space) in SLOTS {
        let slot = only_slot(holder, key);
        assert_eq!((slot.uv_set, slot.channels(), slot.color_space()), (2, Some(channels), Some(color_space)), "{key}");
    }
    let unknown = only_slot("fur", "furTexture");
    assert_eq!((unknown.role, unknown.color_space()), (TextureRole::Other, None));
}
