//! Faults of mass and inertia, and their repair, against the closed form for a box.

use serde_json::Value;

use super::{assert_near, joint, named, with_robot};
use crate::support::{Scratch, assert_contains, column};

/// The moments of the links' box at 6 kg.
const MOMENTS: [f64; 3] = [0.065, 0.05, 0.025];

fn link(name: &str, mass: f64, [xx, yy, zz]: [f64; 3]) -> String {
    let inertial = format!("<mass value='{mass}'/><inertia ixx='{xx}' iyy='{yy}' izz='{zz}' ixy='0' ixz='0' iyz='0'/>");
    let shape = "<origin xyz='0 0 0.15'/><geometry><box size='0.1 0.2 0.3'/></geometry>";
    format!("<link name='{name}'><inertial>{inertial}</inertial><collision>{shape}</collision></link>\n")
}

fn robot() -> Scratch {
    let moving = [
        ("sound", link("sound", 6.0, MOMENTS.map(|moment| 3.0 * moment))),
        ("lopsided", link("lopsided", 6.0, [0.01, 0.01, 0.05])),
        ("negative", link("negative", 6.0, [0.05, 0.05, -0.01])),
        ("huge", link("huge", 6.0, [4.0; 3])),
        ("massless", link("massless", 0.0, [0.0; 3])),
        ("cross", "<link name='cross'/>".to_owned()),
        ("frame", "<link name='frame'/>".to_owned()),
    ];
    let mut elements = link("base", 0.0, [0.0; 3]) + &link("carried", 6.0, MOMENTS);
    for (name, link) in moving {
        elements += &(link + &joint(name, "continuous", "base", name, ""));
    }
    with_robot(&(elements + &joint("weld", "fixed", "frame", "carried", "")))
}

fn diagonal(body: &Value) -> Value {
    Value::from_iter((0..3).map(|axis| body["inertia"][axis][axis].clone()))
}

#[test]
fn check_finds_each_fault_once() {
    let scratch = robot();
    let report = scratch.json("check robot.urdf");
    let rules = ["impossible-inertia", "impossible-inertia", "implausible-inertia", "missing-mass", "missing-mass"];
    assert_eq!(column(&report["findings"], "rule"), rules);
    scratch.ok("repair robot.urdf --in-place");
    scratch.ok("check robot.urdf --strict");
}

#[test]
fn repair_recomputes_the_faulty_links_and_keeps_their_mass() {
    let scratch = robot();
    let report = scratch.json("repair robot.urdf -o a.urdf");
    assert_eq!(column(&report["inertia"], "link"), ["lopsided", "negative", "huge", "massless", "cross"]);
    assert_eq!(column(&report["inertia"], "kind"), ["impossible", "impossible", "implausible", "massless", "massless"]);
    let info = scratch.json("info a.urdf");
    for name in ["lopsided", "negative", "huge", "massless"] {
        let body = named(&info, "bodies", name);
        assert!((body["mass"].as_f64().unwrap() - 6.0).abs() < 1e-6);
        assert_near(&diagonal(body), &MOMENTS, 1e-7);
        assert_near(&body["center_of_mass"], &[0.0, 0.0, 0.15], 1e-7);
    }
    assert_near(&diagonal(named(&info, "bodies", "sound")), &MOMENTS.map(|moment| 3.0 * moment), 1e-12);
    assert!(named(&info, "bodies", "base")["mass"].is_null() && named(&info, "bodies", "frame")["mass"].is_null());
    assert!(scratch.json("repair a.urdf -o b.urdf").get("inertia").is_none());
}

#[test]
fn a_conversion_replaces_only_what_the_engine_would_refuse() {
    let scratch = robot();
    for output in ["a.xml", "a.usda"] {
        let report = scratch.json(&format!("convert robot.urdf -o {output}"));
        let places = ["link 'lopsided'", "link 'negative'", "link 'massless'", "link 'cross'"];
        assert_eq!(column(&report["warnings"], "place"), places);
        assert_eq!(column(&report["hints"], "code"), ["fixed-base"]);
    }
    assert_contains(&scratch.text("a.xml"), "diaginertia=\"4 4 4\"");
    scratch.ok("convert robot.urdf --strict -o a.urdf");
}
