//! The materials, cameras, lights and user properties of an FBX.

use glam::DVec3;
use mesh_core::{LightKind, Projection};
use serde_json::{Value, json};

use super::materials::{paint, pixel};
use crate::support::{Scratch, assert_contains};

/// A text FBX in centimetres, with one triangle on model 2.
pub fn fbx(layers: &str, model_properties: &str, objects: &str, connections: &str) -> String {
    format!(
        r#"; FBX 7.4.0 project file
FBXHeaderExtension: {{
FBXVersion: 7400
}}
GlobalSettings: {{
Properties70: {{
P: "UpAxis", "int", "Integer", "",1
P: "FrontAxis", "int", "Integer", "",2
P: "CoordAxis", "int", "Integer", "",0
P: "UnitScaleFactor", "double", "Number", "",1
}}
}}
Objects: {{
Geometry: 1, "Geometry::sail", "Mesh" {{
Vertices: *9 {{
a: 0,0,0,1,0,0,0,1,0
}}
PolygonVertexIndex: *3 {{
a: 0,1,-3
}}
{layers}
}}
{}
{objects}
}}
Connections: {{
C: "OO",2,0
C: "OO",1,2
{connections}
}}
"#,
        object("Model: 2, \"Model::sail\", \"Mesh\"", model_properties)
    )
}

fn object(heading: &str, properties: &str) -> String {
    format!("{heading} {{\nProperties70: {{\n{properties}\n}}\n}}\n")
}

/// The lines for properties that are given as `name=value name=value`.
fn properties(pairs: &str) -> String {
    let line = |pair: &str| {
        let (name, value) = pair.split_once('=').unwrap();
        let kind = if value.contains(',') { "Color" } else { "Number" };
        format!("P: \"{name}\", \"{kind}\", \"\", \"A\",{value}\n")
    };
    pairs.split_whitespace().map(line).collect()
}

/// An FBX with one material. `map.png` is linked to the property `mapped`, unless that is empty.
pub fn with_material(shading: &str, properties: &str, mapped: &str) -> String {
    let heading = format!("Material: 3, \"Material::m\", \"\" {{\nShadingModel: \"{shading}\"\n");
    let mut objects = format!("{heading}Properties70: {{\n{properties}\n}}\n}}\n");
    let mut connections = "C: \"OO\",3,2\n".to_owned();
    if !mapped.is_empty() {
        objects += "Texture: 4, \"Texture::t\", \"\" {\nRelativeFilename: \"map.png\"\n}";
        connections += &format!("C: \"OP\",4,3,\"{mapped}\"");
    }
    fbx("", "", &objects, &connections)
}

fn phong(pairs: &str, mapped: &str) -> String {
    with_material("phong", &properties(pairs), mapped)
}

/// An FBX with the Physical Material of 3ds Max.
fn physical(pairs: &str, mapped: &str) -> String {
    let class = "P: \"3dsMax|ClassIDa\", \"int\", \"Integer\", \"\",1030429932\n\
                 P: \"3dsMax|ClassIDb\", \"int\", \"Integer\", \"\",-559038463\n";
    with_material(
        "unknown",
        &(class.to_owned() + &properties(pairs).replace("P: \"", "P: \"3dsMax|Parameters|")),
        mapped,
    )
}

/// Converts `text` to `out/a.gltf`, with a `map.png` of grey 200.
fn converted(text: String) -> (Scratch, Value) {
    let scratch = Scratch::with("a.fbx", text);
    paint(&scratch, "map.png", [200; 3]);
    scratch.ok("convert a.fbx -o out/a.gltf");
    scratch.ok("diff a.fbx out/a.gltf");
    let document = scratch.document("out/a.gltf");
    (scratch, document)
}

fn material(text: String) -> Value {
    converted(text).1["materials"][0].clone()
}

#[test]
fn the_unit_of_a_blender_file_leaves_no_scale_in_its_nodes() {
    let creator = "Creator: \"Blender (stable FBX IO) - 3.4.1 - 4.37.1\"\nFBXVersion:";
    for (scale, height) in [(100, 1.0), (1, 0.01)] {
        let scaling = format!(r#"P: "Lcl Scaling", "Lcl Scaling", "", "A",{scale},{scale},{scale}"#);
        let (scratch, document) = converted(fbx("", &scaling, "", "").replace("FBXVersion:", creator));
        assert_eq!(document["nodes"][0].get("scale"), None, "{scale}");
        assert_eq!(scratch.scene("out/a.gltf").meshes[0].surfaces[0].positions[2].y, height);
    }
}

#[test]
fn glossiness_is_the_opposite_of_roughness() {
    let roughness = |text| material(text)["pbrMetallicRoughness"]["roughnessFactor"].clone();
    assert_eq!(roughness(physical("roughness=0.75 roughness_inv=1", "")), 0.25);
    assert_eq!(roughness(physical("roughness=0.75", "")), 0.75);
    assert_eq!(roughness(phong("SpecularColor=1,1,1 ShininessExponent=25", "")), 0.5);
    assert_eq!(roughness(phong("SpecularColor=0,0,0 ShininessExponent=25", "")), 1);

    let map = "3dsMax|Parameters|roughness_map";
    let shiny = phong("ShininessExponent=20", "ShininessExponent");
    let blenders = shiny.replace("FBXVersion:", "Creator: \"Blender (stable FBX IO) - 3.4.1 - 4.37.1\"\nFBXVersion:");
    let glossy = physical("roughness=0 roughness_inv=1", map);
    for (text, expected) in [(shiny, 55), (blenders, 200), (glossy, 55), (physical("roughness=0", map), 200)] {
        let (scratch, document) = converted(text);
        let core = &document["materials"][0]["pbrMetallicRoughness"];
        assert_eq!(pixel(&scratch, &document, &core["metallicRoughnessTexture"])[1], expected);
        assert_eq!(core["roughnessFactor"], 1);
        scratch.ok("convert a.fbx -o a.obj --unit-out m");
        scratch.ok("diff a.obj out/a.gltf");
    }
}

#[test]
fn transparency_is_blending_or_transmission() {
    for (pairs, opacity) in [
        ("TransparencyFactor=1 TransparentColor=0.75,0.75,0.75", json!(0.25)),
        ("TransparencyFactor=0.75 TransparentColor=1,1,1", json!(0.25)),
        ("TransparencyFactor=0.75 TransparentColor=0,0,0", json!(0.25)),
        ("TransparencyFactor=1 Opacity=0.25", json!(0.25)),
        ("TransparencyFactor=1", json!(null)),
        ("TransparencyFactor=0 TransparentColor=1,1,1", json!(null)),
    ] {
        assert_eq!(material(phong(pairs, ""))["pbrMetallicRoughness"]["baseColorFactor"][3], opacity, "{pairs}");
    }
    let (scratch, document) = converted(physical("transparency=1 trans_color=0,1,0", ""));
    let glass = &document["materials"][0];
    assert_eq!(glass["extensions"], json!({"KHR_materials_transmission": {"transmissionFactor": 1}}));
    assert_eq!(glass["pbrMetallicRoughness"]["baseColorFactor"], json!([0, 1, 0, 1]));
    assert_eq!(scratch.warnings("convert a.fbx -o a.obj"), ["lost-material"]);
    let frosted = material(physical("transparency=0", "3dsMax|Parameters|transparency_map"));
    assert_eq!(frosted["extensions"]["KHR_materials_transmission"]["transmissionTexture"]["index"], 0);
}

#[test]
fn user_properties_become_extras_and_boilerplate_is_dropped() {
    let boilerplate = r#"P: "currentUVSet", "KString", "", "U", "map1"
P: "MaxHandle", "int", "Integer", "UH",7
P: "mr displacement method", "Integer", "", "AU",6,6,6
"#;
    let scratch = Scratch::with("a.fbx", fbx("", boilerplate, "", ""));
    scratch.ok("convert a.fbx -o a.obj --strict");
    let own = r#"P: "health", "int", "Integer", "A+U",40
P: "breaks", "Bool", "", "A+U",1
P: "tint", "Vector", "", "A+U",1,0.5,0
P: "loot", "KString", "", "U", "gold"
P: "UDP3DSMAX", "KString", "", "U", "mass = 2.5&cr;&lf;sound = wood hit&cr;&lf;"
"#;
    scratch.write("a.fbx", fbx("", &(boilerplate.to_owned() + own), "", ""));
    scratch.ok("convert a.fbx -o a.glb --strict");
    let extras = json!({"health": 40, "breaks": true, "tint": [1.0, 0.5, 0.0], "loot": "gold", "mass": 2.5, "sound": "wood hit"});
    assert_eq!(scratch.document("a.glb")["nodes"][0]["extras"], extras);
    assert_contains(&scratch.ok("convert a.fbx -o a.obj").stderr, "user properties (breaks, health,");
    let surface = with_material("phong", "P: \"friction\", \"Number\", \"\", \"U\",0.5", "");
    assert_eq!(material(surface)["extras"], json!({"friction": 0.5}));
}

/// An FBX with a camera or a light at (0, 0, 500) on model 5, to which `links` may tie a target at the origin.
fn with_attribute(kind: &str, pairs: &str, links: &str) -> String {
    let place = "P: \"Lcl Translation\", \"Lcl Translation\", \"\", \"A\",0,0,500\n\
                 P: \"LookAtProperty\", \"object\", \"\", \"\"";
    let objects = object(&format!("Model: 5, \"Model::eye\", \"{kind}\""), place)
        + &object(&format!("NodeAttribute: 6, \"NodeAttribute::lens\", \"{kind}\""), &properties(pairs));
    fbx("", "", &objects, &format!("C: \"OO\",5,0\nC: \"OO\",6,5\n{links}"))
}

/// The converted scene, after checking that its camera or light stands 5 m along Z and points in `direction`.
#[track_caller]
fn pointing(text: String, direction: DVec3) -> mesh_core::Scene {
    let scene = converted(text).0.scene("out/a.gltf");
    let node = scene.nodes.iter().position(|node| node.camera.is_some() || node.light.is_some()).unwrap();
    let world = scene.world_transforms()[node];
    assert!(world.translation.abs_diff_eq(5.0 * DVec3::Z, 1e-9), "{world}");
    assert!(world.transform_vector3(DVec3::NEG_Z).normalize().abs_diff_eq(direction, 1e-9), "{world}");
    scene
}

#[test]
fn a_camera_looks_along_x_or_at_its_target_with_planes_in_metres() {
    let lens = "ApertureMode=2 FieldOfView=30 AspectWidth=200 AspectHeight=100 NearPlane=10 FarPlane=4000";
    let scene = pointing(with_attribute("Camera", lens, ""), DVec3::X);
    let Projection::Perspective { vertical_fov, aspect_ratio, near, far } = scene.cameras[0].projection else {
        panic!("the camera has perspective");
    };
    let values = [vertical_fov.to_degrees(), aspect_ratio.unwrap(), near, far.unwrap()];
    assert_eq!(values.map(|value| value as f32), [30.0, 2.0, 0.1, 40.0]);
    pointing(with_attribute("Camera", lens, "C: \"OP\",2,5,\"LookAtProperty\""), DVec3::NEG_Z);

    let scratch = Scratch::with("a.fbx", with_attribute("Camera", lens, ""));
    scratch.ok("convert a.fbx -o a.glb --strict");
    assert_contains(&scratch.ok("convert a.fbx -o a.obj").stderr, "cannot hold cameras");
}

#[test]
fn a_spot_light_shines_down_with_half_angles() {
    let pairs = "LightType=2 Color=1,0.5,0 Intensity=250 InnerAngle=30 OuterAngle=60 \
                 EnableFarAttenuation=1 FarAttenuationEnd=800";
    let scene = pointing(with_attribute("Light", pairs, ""), DVec3::NEG_Y);
    let light = &scene.lights[0];
    let LightKind::Spot { inner_angle, outer_angle } = light.kind else { panic!("the light is a spot") };
    let values = [inner_angle.to_degrees(), outer_angle.to_degrees(), light.intensity, light.range.unwrap()];
    assert_eq!(values.map(|value| value as f32), [15.0, 30.0, 2.5, 8.0]);
    assert_eq!(light.color, DVec3::new(1.0, 0.5, 0.0));
}
