//! The mass of a collider is that of the solid that its mesh means.

use glam::{DMat3, DVec3};
use serde_json::Value;

use super::meshes::{boxes, floor, map_positions};
use crate::support::{Scratch, numbers};

/// A cross of two bars of 3 by 1 by 1, which share a cube. Its volume is 5, and its centre (1.5, 1.5, 0.5).
pub fn cross() -> String {
    boxes(&[[[0.0, 1.0, 0.0], [3.0, 2.0, 1.0]], [[1.0, 0.0, 0.0], [2.0, 3.0, 1.0]]])
}

/// The principal moments of the [`cross`] over its mass, in ascending order: two bars less a cube.
pub const CROSS_MOMENTS: [f64; 3] = [17.0 / 30.0, 17.0 / 30.0, 29.0 / 30.0];

/// The compound or the only shape in a report.
fn whole(report: &Value) -> &Value {
    report["compounds"].get(0).unwrap_or(&report["shapes"][0])
}

#[track_caller]
fn assert_is_cross(found: &Value, mass: f64) {
    let is_near = |found: f64, expected: f64| (found / expected - 1.0).abs() < 0.005;
    assert!(
        is_near(found["volume"].as_f64().unwrap(), 5.0) && is_near(found["mass"].as_f64().unwrap(), mass),
        "{found}"
    );
    for (moment, expected) in numbers(&found["principal_moments"]).into_iter().zip(CROSS_MOMENTS) {
        assert!(is_near(moment, mass * expected), "{found}");
    }
    let rotation = DMat3::from_quat(glam::DQuat::from_slice(&numbers(&found["rotation"])));
    let [translation, center] = ["translation", "center_of_mass"].map(|key| DVec3::from_slice(&numbers(&found[key])));
    assert!((translation + rotation * center).distance(DVec3::new(1.5, 1.5, 0.5)) < 0.005, "{found}");
}

#[test]
fn every_kind_of_shape_has_the_mass_of_its_source() {
    let scratch = Scratch::with("a.obj", cross());
    for shape in ["trimesh", "convex", "decompose", "box", "sphere", "capsule", "cylinder"] {
        assert_is_cross(whole(&scratch.json(&format!("cook a.obj --shape {shape} -o a.cooked --strict"))), 5000.0);
        assert_is_cross(whole(&scratch.json("info a.cooked")), 5000.0);
    }
}

#[test]
fn a_mass_takes_the_place_of_the_density() {
    let scratch = Scratch::with("a.obj", cross());
    assert_is_cross(whole(&scratch.json("cook a.obj --shape decompose --mass 0.3 -o a.cooked")), 0.3);
    assert_eq!(scratch.run("cook a.obj --mass 1 --density 1 -o a.cooked").code, 2);

    scratch.write("two.obj", format!("o A\n{}o B\n{}", boxes(&[[[0.0; 3], [1.0; 3]]]), boxes(&[[[2.0; 3], [4.0; 3]]])));
    let report = scratch.json("cook two.obj --per-node --shape box --mass 18 -o a.cooked");
    for (shape, mass) in [(0, 2.0), (1, 16.0)] {
        assert!((report["shapes"][shape]["mass"].as_f64().unwrap() - mass).abs() < 1e-4, "{report}");
    }

    scratch.write("floor.obj", floor(2, |_, _| ""));
    assert_eq!(scratch.warnings("cook floor.obj --mass 1 -o a.cooked"), ["skipped"]);
    for (option, mass) in [("", 4.0), ("--mass 0.5", 0.5)] {
        let report = scratch.json(&format!("cook floor.obj --shape cloth {option} -o a.cooked"));
        assert!((report["shapes"][0]["mass"].as_f64().unwrap() - mass).abs() < 1e-6, "{report}");
    }
}

#[test]
fn the_mass_is_in_kilograms_whatever_the_unit() {
    let scratch = Scratch::with("a.obj", boxes(&[[[0.0; 3], [100.0; 3]]]));
    for units in ["--unit-in mm", "--unit-in mm --unit-out cm"] {
        let report = scratch.json(&format!("cook a.obj {units} -o a.cooked"));
        assert!((report["shapes"][0]["mass"].as_f64().unwrap() - 1.0).abs() < 1e-6, "{report}");
    }
}

#[test]
fn hairline_cracks_do_not_turn_a_solid_into_sheets() {
    let mut obj = String::new();
    let cross = cross();
    // Each face has vertices of its own, moved a little.
    let (lower, faces) = (cross.lines().take(8), cross.lines().skip(8).take(6));
    for (number, face) in faces.enumerate() {
        let vertices = Vec::from_iter(lower.clone()).join("\n");
        obj += &format!("{}{face}\n", map_positions(&vertices, |point| point + number as f32 * 1e-4));
    }
    let report = Scratch::with("a.obj", obj).json("cook a.obj --shape sphere -o a.cooked");
    assert!((report["shapes"][0]["volume"].as_f64().unwrap() - 3.0).abs() < 0.01, "{report}");
}

#[test]
fn physx_files_keep_the_mass_in_their_stream_or_their_manifest() {
    let scratch = Scratch::with("a.obj", cross());
    for shape in ["trimesh", "convex"] {
        scratch.ok(&format!("cook a.obj --shape {shape} -o out/a.physx"));
        assert_eq!(scratch.listing("out"), ["a.physx"]);
        assert_is_cross(whole(&scratch.json("info out/a.physx")), 5000.0);
        scratch.ok(&format!("cook a.obj --shape {shape} --mass 2 -o out/a.physx"));
        assert_is_cross(whole(&scratch.json("info out/a.physx")), 2.0);
    }
    scratch.ok("cook a.obj --shape decompose -o out/a.physx");
    assert_is_cross(whole(&scratch.document("out/a.json")), 5000.0);
}

#[test]
fn a_cylinder_is_stored_hit_and_scaled_as_one() {
    let scratch = Scratch::new();
    scratch.ok("make cylinder -o a.glb");
    let made = scratch.json("cook a.glb --shape cylinder -o a.cooked")["shapes"][0].clone();
    scratch.ok("transform a.cooked --scale 2 -o b.cooked");
    let scaled = &scratch.json("info b.cooked")["shapes"][0];
    assert_eq!(scaled["shape"], "cylinder");
    for key in ["radius", "half_height"] {
        assert!((made[key].as_f64().unwrap() - 0.5).abs() < 1e-5, "{made}");
        assert!((scaled[key].as_f64().unwrap() - 1.0).abs() < 1e-5, "{scaled}");
    }
    scratch.ok("convert b.cooked -o b.obj");
    let volume = scratch.json("cook b.obj -o c.cooked")["shapes"][0]["volume"].as_f64().unwrap();
    assert!((0.98..1.0).contains(&(volume / std::f64::consts::TAU)), "{volume}");
}
