//! `cook --body`, and the rigid bodies of a glTF.

use glam::Mat4;
use serde_json::{Value, json};

use super::mass::cross;
use super::meshes::{boxes, floor};
use crate::support::viewer::{Triangle, Viewer};
use crate::support::{Builder, Scratch, assert_contains, column, numbers};

const BODY: &str = "OMI_physics_body";

/// A glTF whose `nodes` show a tetrahedron, with a clip that moves the node `animated`.
pub fn with_nodes(nodes: Value, roots: &[usize], animated: usize) -> String {
    let mut builder = Builder::default();
    let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]];
    let positions = builder.floats(&[0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3].map(|corner| corners[corner]));
    builder.accessors[positions]["min"] = json!([0, 0, 0]);
    builder.accessors[positions]["max"] = json!([1, 2, 3]);
    let sampler = json!({"input": builder.floats(&[[0.0], [1.0]]), "output": builder.floats(&[[0.0, 1.0, 0.0], [0.0, 4.0, 0.0]])});
    let clip = json!({"samplers": [sampler], "channels": [{"sampler": 0, "target": {"node": animated, "path": "translation"}}]});
    let rest = json!({"nodes": nodes, "scenes": [{"nodes": roots}], "animations": [clip]});
    builder.finish(json!({"attributes": {"POSITION": positions}}), rest)
}

/// A chest that is turned, with a lid that is scaled unevenly and animated, and a mirrored stool beside it.
pub fn chest() -> String {
    let nodes = json!([
        {"name": "Chest", "mesh": 0, "translation": [3, 0, 0], "rotation": [0, 0.6, 0, 0.8], "children": [1]},
        {"name": "Lid", "mesh": 0, "translation": [0, 1, 0], "rotation": [0.6, 0, 0, 0.8], "scale": [2, 0.5, 1]},
        {"name": "Stool", "mesh": 0, "translation": [-4, 0, 0], "scale": [-1, 1, 1]},
    ]);
    with_nodes(nodes, &[0, 2], 1)
}

fn physics(node: &Value) -> &Value {
    &node["extensions"][BODY]
}

fn nodes_with<'a>(document: &'a Value, key: &str) -> Vec<&'a Value> {
    document["nodes"].as_array().unwrap().iter().filter(|node| physics(node).get(key).is_some()).collect()
}

fn children<'a>(document: &'a Value, node: &Value) -> Vec<&'a Value> {
    node["children"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|it| &document["nodes"][it.as_u64().unwrap() as usize])
        .collect()
}

/// Checks that each collider is a direct child of a body, and that no body is a mesh too. Returns the bodies' names.
#[track_caller]
fn body_names(document: &Value) -> Vec<&str> {
    let bodies = nodes_with(document, "motion");
    let held =
        bodies.iter().flat_map(|body| children(document, body)).filter(|it| physics(it).get("collider").is_some());
    assert_eq!(held.count(), nodes_with(document, "collider").len(), "{document}");
    assert!(bodies.iter().all(|body| body.get("mesh").is_none()), "{document}");
    bodies.iter().map(|body| body["name"].as_str().unwrap()).collect()
}

#[test]
fn a_dynamic_body_is_decomposed_and_is_one_body_with_its_mass() {
    let scratch = Scratch::with("a.obj", cross());
    let report = scratch
        .json("cook a.obj --body dynamic --mass 2 --friction 0.7 --engine godot --keep-render-mesh -o a.glb --strict");
    assert_eq!(json!([report["bodies"][0]["motion"], report["compounds"][0]["hulls"]]), json!(["dynamic", 2]));
    let document = scratch.document("a.glb");
    assert_eq!(body_names(&document), ["a_body"]);
    let body = nodes_with(&document, "motion")[0];
    assert_eq!(json!([physics(body)["motion"]["type"], physics(body)["motion"]["mass"]]), json!(["dynamic", 2]));
    assert_eq!(children(&document, body).iter().filter(|child| child.get("mesh").is_some()).count(), 1);
    assert_eq!(
        document["extensions"][BODY]["physicsMaterials"],
        json!([{"staticFriction": 0.7, "dynamicFriction": 0.7}])
    );
    assert_eq!(column(&document["extensions"]["OMI_physics_shape"]["shapes"], "type"), ["convex", "convex"]);
    scratch.ok("diff a.obj a.glb");
}

#[test]
fn every_kind_of_shape_is_read_back_from_a_gltf_with_its_mass() {
    let scratch = Scratch::with("a.obj", cross());
    for shape in ["trimesh", "convex", "decompose", "box", "sphere", "capsule", "cylinder"] {
        scratch.ok(&format!("cook a.obj --shape {shape} --mass 3 -o a.cooked"));
        scratch.ok(&format!("cook a.obj --shape {shape} --mass 3 --body kinematic -o a.glb --strict"));
        let document = scratch.document("a.glb");
        assert_eq!(body_names(&document), ["a"]);
        if ["capsule", "cylinder"].contains(&shape) {
            let size = &document["extensions"]["OMI_physics_shape"]["shapes"][0][shape];
            assert!(size["radius"].is_number() && [&size["radiusBottom"], &size["radiusTop"]] == [&size["radius"]; 2]);
        }
        assert_eq!(scratch.warnings("convert a.glb -o b.cooked"), ["lost-data"]);
        for copy in ["a.glb", "b.cooked"] {
            scratch.ok(&format!("diff a.cooked {copy}"));
        }
    }
}

#[test]
fn bodies_keep_their_meshes_in_place_and_in_motion_and_a_second_run_adds_nothing() {
    let scratch = Scratch::with("a.gltf", chest());
    for (options, names) in
        [("", &["Chest_body"][..]), ("--per-node", &["Chest", "Lid_body", "Stool_body"]), ("--node Lid", &["Lid_body"])]
    {
        let cook = format!("--body kinematic --shape convex --keep-render-mesh {options} --strict");
        scratch.ok(&format!("cook a.gltf {cook} -o b.glb"));
        scratch.ok(&format!("cook b.glb {cook} -o c.glb"));
        for file in ["b.glb", "c.glb"] {
            let document = scratch.document(file);
            assert_eq!(body_names(&document), names, "{options}");
            for at in [None, Some((0, 1.0))] {
                assert_same_corners(
                    &scratch.viewer(file).triangles(at),
                    &scratch.viewer("a.gltf").triangles(at),
                    options,
                );
            }
            let is_body = |node: &Value| physics(node).get("motion").is_some();
            for (node, world) in document["nodes"].as_array().unwrap().iter().zip(scratch.viewer(file).worlds(None)) {
                assert!(!is_body(node) || world.to_scale_rotation_translation().0.abs_diff_eq(glam::Vec3::ONE, 1e-5));
            }
        }
        assert_eq!(
            column(&scratch.document("b.glb")["nodes"], "name"),
            column(&scratch.document("c.glb")["nodes"], "name")
        );
        scratch.ok(&format!("cook a.gltf --shape convex {options} -o expected.cooked"));
        assert_same_corners(&collision(&scratch, "c.glb"), &collision(&scratch, "expected.cooked"), options);
    }
}

/// Checks that two lists of as many triangles have the same corners, in any order.
#[track_caller]
fn assert_same_corners(found: &[Triangle], expected: &[Triangle], what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}");
    for (one, other) in [(found, expected), (expected, found)] {
        for corner in one.as_flattened() {
            assert!(other.as_flattened().iter().any(|it| it.distance(*corner) < 1e-4), "{what}: {corner}");
        }
    }
}

/// The triangles of the colliders in `file`.
fn collision(scratch: &Scratch, file: &str) -> Vec<Triangle> {
    scratch.ok(&format!("convert {file} -o shapes.cooked"));
    scratch.ok("convert shapes.cooked -o shapes.glb");
    Viewer::open(&scratch.path("shapes.glb")).triangles(None)
}

#[test]
fn a_sheared_node_gets_a_body_without_shear() {
    let nodes = json!([
        {"name": "Shelf", "scale": [3, 1, 1], "children": [1]},
        {"name": "Rack", "rotation": [0, 0, 0.6, 0.8], "children": [2]},
        {"name": "Box", "mesh": 0, "rotation": [0, 0.6, 0, 0.8]},
    ]);
    let scratch = Scratch::with("a.gltf", with_nodes(nodes, &[0], 0));
    for options in ["--per-node", ""] {
        // A capsule would refuse any scale or shear that was left.
        scratch.ok(&format!("cook a.gltf {options} --shape capsule -o expected.cooked"));
        scratch.ok(&format!("cook a.gltf {options} --shape capsule --body dynamic --keep-render-mesh -o a.glb"));
        assert_eq!(body_names(&scratch.document("a.glb")), ["Box_body"]);
        assert_same_corners(&collision(&scratch, "a.glb"), &collision(&scratch, "expected.cooked"), options);
        let [found, expected] = ["a.glb", "a.gltf"].map(|file| scratch.viewer(file).triangles(Some((0, 1.0))));
        assert_same_corners(&found, &expected, options);
    }
}

#[test]
fn edits_keep_a_body_whole() {
    let scratch = Scratch::with("a.gltf", chest());
    scratch.ok("cook a.gltf --per-node --body dynamic --keep-render-mesh --friction 0.2 -o a.glb");
    let masses = |file: &str| numbers(&json!(column(&scratch.json(&format!("info {file}"))["bodies"], "mass")));
    let quarter_turn = Mat4::from_rotation_x(std::f32::consts::FRAC_PI_2);
    for (edit, matrix) in [
        ("convert", Mat4::IDENTITY),
        ("optimize --quantize --compress", Mat4::IDENTITY),
        ("gen-normals", Mat4::IDENTITY),
        ("merge --by-material", Mat4::IDENTITY),
        ("transform --flatten", Mat4::IDENTITY),
        ("transform --scale 2", Mat4::from_scale(glam::Vec3::splat(2.0))),
        ("flip-yz", quarter_turn),
    ] {
        scratch.ok(&format!("{edit} a.glb -o b.glb --strict"));
        assert_eq!(body_names(&scratch.document("b.glb")).len(), 3, "{edit}");
        for (before, after) in masses("a.glb").into_iter().zip(masses("b.glb")) {
            assert!((after / before / f64::from(matrix.determinant()) - 1.0).abs() < 1e-5, "{edit}");
        }
        let moved = collision(&scratch, "a.glb").into_iter().map(|it| it.map(|corner| matrix.transform_point3(corner)));
        assert_same_corners(&collision(&scratch, "b.glb"), &Vec::from_iter(moved), edit);
    }
    assert!(scratch.warnings("convert a.glb -o b.stl").contains(&"lost-data".to_owned()));
    scratch.ok("diff a.gltf b.stl");
}

#[test]
fn physics_that_the_model_cannot_hold_stays_as_it_was() {
    let scratch = Scratch::with("a.obj", cross());
    scratch.ok("cook a.obj --body dynamic --keep-render-mesh -o a.gltf");
    for (key, value) in
        [("linearVelocity", json!([1, 0, 0])), ("inertiaDiagonal", json!([1, 1, 9])), ("mass", json!(-1))]
    {
        let mut document = scratch.document("a.gltf");
        document["nodes"][1]["extensions"][BODY]["motion"][key] = value;
        scratch.write("b.gltf", document.to_string());
        scratch.ok("convert b.gltf -o c.gltf --strict");
        for list in ["nodes", "meshes", "extensions"] {
            assert_eq!(scratch.document("c.gltf")[list], document[list], "{key}");
        }
    }
}

#[test]
fn a_named_collider_is_a_child_of_its_node_and_godots_helpers_get_none() {
    let scratch = Scratch::with("a.gltf", chest());
    for shape in ["convex", "capsule"] {
        scratch
            .ok(&format!("cook a.gltf --shape {shape} --per-node --engine godot --keep-render-mesh -o a.glb --strict"));
        let document = scratch.document("a.glb");
        assert_eq!(column(&json!(children(&document, &document["nodes"][1])), "name"), ["Lid_00-convcolonly"]);
        scratch.ok(&format!("cook a.gltf --shape {shape} --per-node -o alone.glb"));
        let both = [scratch.viewer("a.gltf").triangles(None), scratch.viewer("alone.glb").triangles(None)].concat();
        assert_same_corners(&scratch.viewer("a.glb").triangles(None), &both, shape);
    }

    let nodes = json!([
        {"name": "Wall", "mesh": 0},
        {"name": "Guide-noimp", "mesh": 0, "children": [2]},
        {"name": "Ruler", "mesh": 0},
        {"name": "Floor-navmesh", "mesh": 0},
    ]);
    scratch.write("b.gltf", with_nodes(nodes, &[0, 1, 3], 0));
    for body in ["", "--body static"] {
        let report =
            scratch.json(&format!("cook b.gltf --per-node --engine godot --keep-render-mesh {body} -o b.glb --strict"));
        assert_eq!(column(&report["shapes"], "name"), ["Wall"]);
    }
    assert_eq!(scratch.warnings("cook a.gltf --engine godot -o a.obj"), ["suspicious"]);
}

#[test]
fn authored_proxies_become_one_body_with_the_mass_of_their_mesh() {
    let object = |name: &str, high: [f32; 3]| format!("o {name}\n{}", boxes(&[[[0.0; 3], high]]));
    let objects = [object("Desk", [1.0; 3]), object("UBX_Desk_00", [2.0; 3]), object("UCX_Desk_01", [3.0, 1.0, 1.0])];
    let scratch = Scratch::with("a.obj", objects.concat());
    for per_node in ["", "--per-node"] {
        let report = scratch
            .json(&format!("cook a.obj --authored --body dynamic --keep-render-mesh {per_node} -o a.glb --strict"));
        assert!((report["bodies"][0]["mass"].as_f64().unwrap() - 1000.0).abs() < 1e-6, "{report}");
        assert_eq!(body_names(&scratch.document("a.glb")).len(), 1);
        let info = scratch.json("info a.glb");
        assert_eq!(json!([info["triangles"], info["shapes"].as_array().unwrap().len()]), json!([12, 2]));
    }
}

#[test]
fn a_proxy_is_not_drawn_in_a_format_that_has_colliders() {
    let object = |name: &str, side: f32| format!("o {name}\n{}", boxes(&[[[0.0; 3], [side; 3]]]));
    let scratch = Scratch::with("a.obj", [object("Desk", 1.0), object("UBX_Desk_00", 2.0)].concat());
    for options in ["--authored", "--shape box"] {
        scratch.ok(&format!("cook a.obj {options} --keep-render-mesh -o a.xml --strict"));
        scratch.ok(&format!("cook a.obj {options} --keep-render-mesh -o a.usda --strict"));
        for (file, part) in [("a.xml", "contype"), ("a.xml", "\"box\""), ("a.usda", "def Mesh"), ("a.usda", "def Cube")]
        {
            assert_eq!(scratch.text(file).matches(part).count(), 1, "{options}: {part}");
        }
    }
}

/// The JSON pointer of each value within `value`.
fn pointers(value: &Value, path: &str, all: &mut Vec<String>) {
    all.push(path.to_owned());
    for (key, member) in value.as_object().into_iter().flatten() {
        pointers(member, &format!("{path}/{key}"), all);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate().take(1) {
        pointers(item, &format!("{path}/{index}"), all);
    }
}

#[test]
fn damaged_physics_is_passed_on_or_refused_without_a_panic() {
    let scratch = Scratch::with("a.obj", cross());
    let mut count = 0;
    for shape in ["convex", "capsule"] {
        scratch
            .ok(&format!("cook a.obj --shape {shape} --body dynamic --friction 1 --keep-render-mesh -o {shape}.gltf"));
        let document = scratch.document(format!("{shape}.gltf"));
        let mut all = Vec::new();
        for path in ["/extensions", "/nodes/1/extensions", "/nodes/2/extensions"] {
            pointers(document.pointer(path).unwrap(), path, &mut all);
        }
        for path in all {
            for value in [json!(null), json!(0), json!(-1), json!(1e300), json!(1e-300), json!([])] {
                let mut damaged = document.clone();
                *damaged.pointer_mut(&path).unwrap() = value;
                scratch.write(format!("damaged{count}.gltf"), damaged.to_string());
                count += 1;
            }
        }
    }
    for command in ["convert --to glb", "convert --to usda", "cook --body static --per-node --keep-render-mesh"] {
        let lines = scratch.run(&format!("{command} damaged*.gltf --out-dir out --json")).lines();
        let passed = lines.iter().filter(|line| line["status"] == "ok").count();
        assert!(passed > count / 2 && lines.iter().all(|line| line["error"]["code"] != "internal"), "{command}");
    }
}

#[test]
fn a_body_of_an_absurd_size_is_named() {
    let scratch = Scratch::with("a.obj", boxes(&[[[0.0; 3], [80.0, 95.0, 80.0]]]));
    let warning = &scratch.json("cook a.obj --body dynamic -o a.xml")["warnings"][0];
    for part in ["95 m long", "--unit-in"] {
        assert_contains(warning["message"].as_str().unwrap(), part);
    }
    assert_contains(&scratch.ok("cook a.obj --engine mujoco -o a.xml --strict").stderr, "95 m long");
    for unit in ["mm", "m"] {
        assert!(
            !scratch
                .ok(&format!("cook a.obj --body dynamic --unit-in {unit} -o a.xml --strict"))
                .stderr
                .contains("long")
        );
    }
}

#[test]
fn what_cannot_be_a_body_or_hold_one_says_so() {
    let scratch = Scratch::with("floor.obj", floor(2, |_, _| ""));
    assert_contains(&scratch.error("cook props --body dynamic --shape trimesh -o a.glb"), "dynamic body");
    assert_contains(&scratch.error("cook props --body static --shape cloth -o a.glb"), "no rigid body");
    assert_eq!(scratch.run("cook props --body static --engine unreal -o a.glb").code, 2);
    assert_eq!(scratch.warnings("cook floor.obj --body dynamic -o a.glb"), ["suspicious"]);
    scratch.ok("cook floor.obj --body static -o a.glb --strict");
    for options in ["--body dynamic -o a.cooked", "--friction 1 -o a.cooked", "--friction 1 --engine godot -o a.glb"] {
        assert_eq!(scratch.warnings(&format!("cook props {options}")), ["lost-data"], "{options}");
    }
}
