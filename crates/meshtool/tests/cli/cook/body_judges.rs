//! MuJoCo, OpenUSD and the glTF validator judge rigid bodies.

use glam::{DMat3, DVec3};
use serde_json::{Value, json};

use super::bodies::chest;
use super::decompose::cup;
use super::mass::{CROSS_MOMENTS, cross};
use super::meshes::{boxes, map_positions};
use crate::support::judges::{assert_no_new_validator_errors, python};
use crate::support::viewer::y_up_to_z_up;
use crate::support::{Scratch, TRIANGLE, column, numbers};

pub fn mujoco(scratch: &Scratch, job: &Value) -> Value {
    scratch.write("job.json", job.to_string());
    python("mujoco_bodies.py", &[scratch.path("job.json")])
}

#[track_caller]
fn assert_near(found: &Value, expected: &[f64], tolerance: f64) {
    let found = if found.is_array() { numbers(found) } else { vec![found.as_f64().unwrap()] };
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance), "{found:?}, not {expected:?}");
}

#[test]
#[ignore = "needs the outside judges"]
fn mujoco_and_usd_find_the_mass_centre_and_inertia_of_the_source() {
    let turn = DMat3::from_axis_angle(DVec3::new(1.0, 2.0, 2.0) / 3.0, 0.9);
    let scratch = Scratch::with("a.obj", map_positions(&cross(), |point| turn.as_mat3() * point));
    let center = turn * DVec3::new(1.5, 1.5, 0.5);
    let inertia = turn * DMat3::from_diagonal(DVec3::from(CROSS_MOMENTS) * 2.0) * turn.transpose();
    let shapes = ["decompose", "box", "cylinder"];
    for shape in shapes {
        for format in ["xml", "usda"] {
            scratch.ok(&format!(
                "cook a.obj --body dynamic --shape {shape} --mass 2 --friction 0.3 -o {shape}.{format} --strict"
            ));
        }
    }
    let model = mujoco(&scratch, &json!({"files": shapes.map(|shape| format!("{shape}.xml"))}));
    let stages = python("usd_stage.py", &shapes.map(|shape| scratch.path(format!("{shape}.usda"))));
    for (index, stage) in stages.as_array().unwrap().iter().enumerate() {
        assert_eq!(json!([stage["faults"], stage["bodies"][0]["motion"]]), json!([[], "dynamic"]));
        assert_eq!(model["bodies"][index]["freedom"], 6);
        for body in [&model["bodies"][index], &stage["bodies"][0]] {
            assert_near(&body["mass"], &[2.0], 1e-6);
            assert_near(&body["center"], &center.to_array(), 0.005);
            assert_near(&body["inertia"], &inertia.to_cols_array(), 0.005);
        }
        for collider in stage["colliders"].as_array().unwrap() {
            assert_eq!(collider["body"], format!("/{}/a", shapes[index]));
            assert_near(&collider["friction"], &[0.3], 1e-6);
        }
    }
    assert_eq!(column(&model["geoms"], "type"), ["mesh", "mesh", "box", "cylinder"]);
    assert_eq!(column(&model["geoms"], "friction"), [0.3; 4]);
    // The smallest cylinder has the cross in its plane.
    let axis = DVec3::from_slice(&numbers(&model["geoms"][3]["axis"]));
    assert!(axis.dot(turn.z_axis).abs() > 0.999, "{axis}");
    let cylinder = &stages[2]["colliders"][0];
    assert_near(&json!([cylinder["radius"], cylinder["half_height"]]), &[2.5_f64.sqrt(), 0.5], 0.002);
}

#[test]
#[ignore = "needs the outside judges"]
fn a_dropped_mug_lands_upright_and_catches_a_ball() {
    // It is 80 mm wide and tall, with a bottom of 4 mm, and hangs 20 mm above the floor.
    let scratch = Scratch::with("mug.obj", map_positions(&cup(), |point| point * 40.0 + glam::Vec3::Y * 20.0));
    scratch.ok("cook mug.obj --unit-in mm --up-in y --body dynamic --mass 0.3 --keep-render-mesh -o mug.xml --strict");
    let world = r#"<geom type="plane" size="1 1 1"/><body name="ball" pos="0.01 0 0.15"><freejoint/><geom size="0.01"/></body>"#;
    let found = mujoco(&scratch, &json!({"files": ["mug.xml"], "world": world, "seconds": 2}));
    let [mug, ball] =
        ["mug", "ball"].map(|name| found["bodies"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap());
    assert_near(&mug["end"], &[0.0, 0.0, mug["center"][2].as_f64().unwrap() - 0.02], 0.003);
    let ball = DVec3::from_slice(&numbers(&ball["end"]));
    assert!(ball.truncate().length() < 0.03 && (0.012..0.018).contains(&ball.z), "{ball}");
}

#[test]
#[ignore = "needs the outside judges"]
fn a_bolt_falls_through_a_plate_that_stops_a_wider_one() {
    let scratch = Scratch::with("plate.obj", super::machined::plate(&[0.1, 0.1], 12, 0.05));
    scratch.ok("cook plate.obj --body static -o plate.xml");
    let bolt = |name: &str, x: f32, radius: f32| {
        format!(r#"<body name="{name}" pos="{x} 0 0.4"><freejoint/><geom type="capsule" size="{radius} 0.15"/></body>"#)
    };
    let world = bolt("thin", 0.0, 0.06) + &bolt("wide", 1.0, 0.13);
    let found = mujoco(&scratch, &json!({"files": ["plate.xml"], "world": world, "seconds": 0.6}));
    let height = |name: &str| {
        found["bodies"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["end"][2].as_f64().unwrap()
    };
    assert!(height("thin") < -1.0 && height("wide") > 0.1, "{} {}", height("thin"), height("wide"));
}

#[test]
#[ignore = "needs the outside judges"]
fn friction_decides_whether_a_box_slides_down_a_slope() {
    let scratch = Scratch::with("a.obj", boxes(&[[[-0.1, -0.1, 0.01], [0.1, 0.1, 0.05]]]));
    for (friction, slides) in [(0.05, true), (0.8, false)] {
        scratch.ok(&format!("cook a.obj --body dynamic --shape box --friction {friction} -o a.xml"));
        let slope = r#"<geom type="plane" size="9 9 1" euler="10 0 0" pos="0 0 -0.01"/>"#;
        let found = mujoco(&scratch, &json!({"files": ["a.xml"], "world": slope, "seconds": 1}));
        assert_eq!(found["bodies"][0]["end"][1].as_f64().unwrap() < -0.2, slides, "{found}");
    }
}

#[test]
#[ignore = "needs the outside judges"]
fn models_with_equal_names_and_tiny_or_flat_parts_load_together_in_mujoco() {
    let scratch = Scratch::new();
    let cube = |side: f32| format!("o Cube\n{}", boxes(&[[[0.0; 3], [side; 3]]]));
    for (file, text) in
        [("a/model", cube(1.0)), ("b/model", cube(1e-3)), ("speck", cube(2e-4)), ("world", TRIANGLE.to_owned())]
    {
        scratch.write(format!("in/{file}.obj"), text);
    }
    scratch.ok("cook in props --body dynamic --keep-render-mesh --out-dir out --to mjcf");
    let files = ["a/model", "b/model", "speck", "world", "crate"].map(|name| format!("out/{name}.xml"));
    let found = mujoco(&scratch, &json!({"files": files, "seconds": 0.01}));
    assert_eq!(column(&found["bodies"], "name"), ["a/model", "b/model", "speck", "world_body", "crate"]);
    assert!(column(&found["geoms"], "textures").ends_with(&[&json!(1), &json!(0)]), "{found}");
}

#[test]
#[ignore = "needs the outside judges"]
fn visual_meshes_and_colliders_lie_where_the_source_does_in_every_output() {
    let scratch = Scratch::with("a.gltf", chest());
    let triangles = y_up_to_z_up(scratch.viewer("a.gltf").triangles(None));
    let bounds = mesh_core::Aabb::of(triangles.as_flattened());
    let expected = Vec::from_iter([bounds.min, bounds.max].into_iter().flat_map(|it| it.as_dvec3().to_array()));
    for (options, bodies) in
        [("--body dynamic", 1), ("--body kinematic --per-node", 3), ("--body static --per-node", 3)]
    {
        scratch.ok(&format!("cook a.gltf {options} --shape convex --keep-render-mesh -o a.glb"));
        assert_no_new_validator_errors(&[[scratch.path("a.gltf"), scratch.path("a.glb")]]);
        scratch.ok("convert a.glb -o a.xml");
        scratch.ok("convert a.glb -o a.usdz --up-out z");
        let model = mujoco(&scratch, &json!({"files": ["a.xml"]}));
        let stage = &python("usd_stage.py", &[scratch.path("a.usdz")])[0];
        assert_eq!(json!([stage["faults"], stage["space"]]), json!([[], ["Z", 1.0]]));
        assert_eq!(column(&model["bodies"], "mocap"), vec![options.contains("kinematic"); bodies]);
        assert_eq!(column(&stage["bodies"], "motion"), vec![options.split(' ').nth(1).unwrap(); bodies]);

        let geoms = |collides: bool| {
            Vec::from_iter(model["geoms"].as_array().unwrap().iter().filter(|it| it["collides"] == collides))
        };
        for meshes in [geoms(true), geoms(false), Vec::from_iter(stage["meshes"].as_array().unwrap())] {
            let side = |side: usize| {
                let all = meshes.iter().map(|mesh| mesh["bounds"][side].as_f64().unwrap());
                all.reduce(if side < 3 { f64::min } else { f64::max })
            };
            assert_near(&json!([0, 1, 2, 3, 4, 5].map(side)), &expected, 1e-4);
        }
        for body in model["bodies"].as_array().unwrap() {
            let center = |body: &Value| DVec3::from_slice(&numbers(&body["center"]));
            let same =
                stage["bodies"].as_array().unwrap().iter().find(|it| center(it).distance(center(body)) < 1e-4).unwrap();
            assert_near(&same["inertia"], &numbers(&body["inertia"]), 1e-4 * body["mass"].as_f64().unwrap());
        }
    }
}
