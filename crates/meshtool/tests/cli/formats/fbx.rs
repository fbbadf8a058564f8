//! `testdata/fbx/crane.fbx` is small enough that every position in it can be worked out by hand.
//! `crane_binary.fbx` holds the same records.

use glam::{DVec2, DVec4, Vec2, Vec3};
use mesh_core::{AlphaMode, Property};
use serde_json::json;

use crate::support::viewer::{Triangle, Viewer, assert_same, y_up_to_z_up};
use crate::support::{Scratch, assert_contains, column};

/// In centimetres with Z up: the deck, turned a quarter about (100, 0); its roof, at twice the size; and the arm.
fn crane(tip: [f32; 3]) -> Vec<Triangle> {
    let plate = [[[0, 0], [1, 0], [1, 1]], [[0, 0], [1, 1], [0, 1]], [[1, 0], [2, 0], [1, 1]]];
    let placed = |size: f32, z: f32| {
        plate.map(|it| it.map(|[x, y]| Vec3::new(100.0 - size * y as f32, size * x as f32 - 100.0, z)))
    };
    let [foot, elbow, side] = [Vec3::ZERO, 100.0 * Vec3::Z, 50.0 * Vec3::X];
    [&placed(100.0, 300.0)[..], &placed(200.0, 400.0), &[[foot, side, elbow], [elbow, side, tip.into()]]].concat()
}

fn in_metres(triangles: Vec<Triangle>) -> Vec<Triangle> {
    triangles.into_iter().map(|triangle| triangle.map(|corner| corner / 100.0)).collect()
}

const UPRIGHT: [f32; 3] = [0.0, 0.0, 200.0];

#[test]
fn pivots_instances_and_skins_place_every_corner() {
    let scratch = Scratch::new();
    assert_eq!(scratch.warnings("convert fbx/crane.fbx -o a.glb --keep-axes"), [""; 0]);
    let viewer = Viewer::open(&scratch.path("a.glb"));
    assert_same(&viewer.triangles(None), &crane(UPRIGHT), 1e-6, "stored");
    // The curve runs from -90 to 180 degrees in three seconds, and the take is the second of them.
    let diagonal = 50.0 * 2f32.sqrt();
    for (time, tip) in [(0.0, UPRIGHT), (0.5, [0.0, -diagonal, 100.0 + diagonal]), (1.0, [0.0, -100.0, 100.0])] {
        assert_same(&viewer.triangles(Some((0, time))), &crane(tip), 1e-5, time);
    }
    assert_eq!(scratch.world("a.glb", "deck", None).w_axis.truncate(), Vec3::new(100.0, 0.0, 300.0));
    let info = scratch.json("info fbx/crane.fbx");
    assert_eq!(json!([info["format"], column(&info["animations"], "name")]), json!(["fbx", ["lift"]]));
    assert!(column(&info["bones"], "name").contains(&&json!("hook")));
    assert_eq!(scratch.scene("fbx/crane.fbx").clips[0].duration(), 1.0);
}

#[test]
fn the_declared_axes_and_unit_are_converted() {
    let scratch = Scratch::new();
    let z_up = |name: &str, at| y_up_to_z_up(Viewer::open(&scratch.path(name)).triangles(at));
    scratch.ok("convert fbx/crane.fbx -o a.glb");
    assert_same(&z_up("a.glb", Some((0, 1.0))), &in_metres(crane([0.0, -100.0, 100.0])), 1e-5, "glb");
    scratch.ok("convert fbx/crane.fbx -o a.mesh");
    scratch.ok("convert a.mesh -o b.glb");
    assert_same(&z_up("b.glb", None), &in_metres(crane(UPRIGHT)), 1e-5, "mesh");

    // The same numbers in a file whose up is -Z and whose front is +Y stand upside down.
    let text = scratch.text("fbx/crane.fbx");
    let declare = |text: String, name: &str, old: i32| {
        let line = |sign| format!("\"{name}\", \"int\", \"Integer\", \"\",{sign}");
        text.replace(&line(old), &line(-old))
    };
    scratch.write("down.fbx", declare(declare(text, "UpAxisSign", 1), "FrontAxisSign", -1));
    scratch.ok("convert down.fbx -o c.glb");
    let over = in_metres(crane(UPRIGHT)).into_iter().map(|it| it.map(|it| it * Vec3::new(1.0, -1.0, -1.0)));
    assert_same(&z_up("c.glb", None), &over.collect::<Vec<_>>(), 1e-5, "upside down");
}

#[test]
fn each_instance_has_its_own_materials() {
    let scratch = Scratch::new();
    let scene = scratch.scene("fbx/crane.fbx");
    let used: Vec<_> = scene.surfaces().filter_map(|it| Some(&scene.materials[it.material?].name[..])).collect();
    assert_eq!(used, ["wood", "glass", "glass", "wood"]);
    let [wood, glass] = &scene.materials[..] else { panic!("there are two materials") };
    assert_eq!((glass.base_color, glass.alpha_mode), (DVec4::new(0.5, 0.25, 0.0, 0.25), AlphaMode::Blend));
    assert_eq!(wood.base_color, DVec4::ONE);
    // The file's (1, 0.75) goes to (2.25, 2.375) with V upward.
    let quad = scene.surfaces().find(|surface| surface.material.is_some()).unwrap();
    let uv = quad.uv_sets[0][quad.corner_vertices()[2] as usize];
    assert_eq!(uv, Vec2::new(1.0, 0.25));
    assert_eq!(wood.textures[0].transform.matrix().transform_point2(uv.as_dvec2()), DVec2::new(2.25, -1.375));

    scratch.ok("convert fbx/crane.fbx -o out/a.obj");
    assert_eq!(scratch.read("out/a.planks.png"), scratch.read("props/planks.png"));
    assert!(scratch.text("out/a.obj").lines().any(|line| line.starts_with("f ") && line.split(' ').count() == 5));
    std::fs::remove_file(scratch.path("props/planks.png")).unwrap();
    assert_eq!(scratch.warnings("convert fbx/crane.fbx -o a.glb"), ["missing-texture"]);
}

#[test]
fn a_blend_shape_passes_through_its_in_between() {
    let scene = Scratch::new().scene("fbx/crane.fbx");
    let morphs = &scene.surfaces().find(|surface| surface.name == "strip").unwrap().morphs;
    let shapes: Vec<_> = morphs.iter().map(|morph| (&morph.name[..], morph.positions[3])).collect();
    assert_eq!(shapes, [("half", 40.0 * Vec3::Y), ("wide", 100.0 * Vec3::X)]);
    let channel = scene.clips[0].channels.iter().find(|it| it.property == Property::MorphWeights).unwrap();
    let weights = [0.0, 0.25, 0.5, 0.75, 1.0].map(|time| channel.sample(time, &mut [0.0; 2]).to_vec());
    assert_eq!(weights, [[0.0, 0.0], [0.5, 0.0], [1.0, 0.0], [0.5, 0.5], [0.0, 1.0]]);
}

#[test]
fn binary_and_text_agree() {
    let scratch = Scratch::new();
    let expected = scratch.ok("convert fbx/crane.fbx -o -").stdout;
    assert!(scratch.ok("convert fbx/crane_binary.fbx -o -").stdout == expected);
}

#[test]
fn unused_positions_are_not_dropped_in_silence() {
    let scratch = Scratch::new();
    scratch.write("a.fbx", scratch.text("fbx/crane.fbx").replace("a: 0,1,2,-4,1,4,-3", "a: 0,1,2,-4,1,3,-3"));
    assert_contains(&scratch.ok("info a.fbx").stderr, "leaves out 1 unused position");
}

#[test]
fn faults_and_writing_are_refused() {
    let scratch = Scratch::new();
    let text = scratch.text("fbx/crane.fbx");
    scratch.write("a.fbx", &text[..text.len() - 100]);
    assert_contains(&scratch.error("info a.fbx"), "cut short");
    scratch.write("a.fbx", text.replace("a: 0,1,2,-4,1,4,-3", "a: 0,1,2,\x1b"));
    assert_contains(&scratch.error("info a.fbx"), "invalid-input | near line 27 |");
    scratch.write("a.fbx", "Not Found");
    assert_contains(&scratch.error("info a.fbx"), "not an FBX file");
    for output in ["-o b.fbx", "--in-place", "--out-dir out"] {
        assert_contains(&scratch.run(&format!("convert fbx/crane.fbx {output}")).stderr, "read but not written");
    }
    assert_eq!(scratch.text("fbx/crane.fbx"), text);
}

#[test]
fn a_nul_in_a_comment_ends_nothing() {
    let scratch = Scratch::new();
    scratch.write("nul.fbx", scratch.text("fbx/crane.fbx").replacen('\n', "\n; padded\0\n", 1));
    assert_eq!(scratch.ok("dump nul.fbx").text(), scratch.ok("dump fbx/crane.fbx").text());
    scratch.write("padded.fbx", scratch.text("fbx/crane.fbx") + "\0\0\0");
    assert_eq!(scratch.ok("dump padded.fbx").text(), scratch.ok("dump fbx/crane.fbx").text());
    scratch.write("damaged.fbx", scratch.text("fbx/crane.fbx").replacen("Objects:", "\0Objects:", 1));
    assert!(scratch.error("info damaged.fbx").contains("NUL"));
}
