//! What a URDF means, and the errors for those that mean nothing.

use serde_json::json;

use super::{PICKER, assert_near, joint, named, total_mass, with_robot};
use crate::support::{Scratch, assert_contains};

#[test]
fn links_joints_and_masses_are_read() {
    let info = Scratch::new().json(&format!("info {PICKER}"));
    assert_eq!(info["warnings"], json!([]));
    assert!((total_mass(&info) - 5.18).abs() < 1e-12);
    let elbow = named(&info, "joints", "elbow");
    assert_eq!([&elbow["kind"], &elbow["parent"], &elbow["child"]], ["revolute", "upper_arm", "forearm"]);
    assert_eq!(
        [&elbow["limits"], &elbow["max_effort"], &elbow["damping"]],
        [&json!([-1.2, 2.4]), &json!(10.0), &json!(0.2)]
    );
    assert_eq!(named(&info, "joints", "waist")["limits"], json!(null));
    let follower = named(&info, "joints", "grip_mirror");
    assert_eq!([&follower["mimics"], &follower["value"]], [&json!("grip"), &json!(-0.002)]);
    // Its inertial frame is turned by a right angle, so the least moment is about Z.
    assert_near(&named(&info, "bodies", "upper_arm")["inertia"][2], &[0.0, 0.0, 0.00018], 1e-9);
}

#[test]
fn a_mesh_takes_its_unit_but_is_not_turned() {
    let mesh = "<mesh filename='robots/picker/meshes/yoke.dae' scale='1 1 2 1'/>";
    let scratch = with_robot(&format!("<link name='a'><visual><geometry>{mesh}</geometry></visual></link>"));
    let bounds = scratch.json("bounds robot.urdf");
    assert_near(&bounds["min"], &[-0.045, -0.045, 0.0], 1e-6);
    assert_near(&bounds["max"], &[0.045, 0.045, 0.196], 1e-6);
}

#[test]
fn a_colour_is_srgb_and_a_file_keeps_its_own() {
    let scratch = Scratch::new();
    scratch.ok(&format!("convert {PICKER} -o a.gltf"));
    let document = scratch.document("a.gltf");
    let color = |name: &str| named(&document, "materials", name)["pbrMetallicRoughness"]["baseColorFactor"].clone();
    assert_near(&color("orange"), &[0.8900, 0.2140, 0.0100, 1.0], 1e-4);
    assert_near(&color("blue"), &[0.05, 0.2, 0.5, 1.0], 1e-6);
    // Bodies without their joints would fall apart, but an empty link is still a frame to attach things to.
    assert!(document.get("extensionsUsed").is_none());
    assert_near(&named(&document, "nodes", "tool")["translation"], &[0.0, 0.08, 0.0], 1e-9);
}

#[test]
fn mistakes_are_named_with_their_line() {
    let links = "<link name='a'/>\n<link name='b'/>\n";
    let shape = |shape: &str| format!("<link name='a'>\n<visual><geometry>{shape}</geometry></visual></link>");
    let mimic = |name: &str| format!("<mimic joint='{name}'/>");
    let cases = [
        (
            format!("{links}{}", joint("j", "fixed", "a", "c", "")),
            "line 4 | the child of joint 'j' is the unknown link 'c'",
        ),
        (
            format!("{links}{}{}", joint("j", "fixed", "a", "b", ""), joint("k", "fixed", "b", "a", "")),
            "line 4 | joint 'j' closes a cycle",
        ),
        (
            format!("{links}{}{}", joint("j", "fixed", "a", "b", ""), joint("k", "fixed", "a", "b", "")),
            "line 5 | joint 'k' gives link 'b' a second parent",
        ),
        (
            format!("{links}{}", joint("j", "continuous", "a", "b", &mimic("j"))),
            "line 4 | joint 'j' closes a cycle of joints that mimic",
        ),
        (format!("{links}{}", joint("j", "screw", "a", "b", "")), "line 4 | 'screw' is no type of joint"),
        (
            format!("{links}{}", joint("j", "revolute", "a", "b", "<axis xyz='0 0 0'/>")),
            "line 4 | the axis has no direction",
        ),
        (format!("{links}<link name='a'/>"), "line 4 | there is a second link called 'a'"),
        (shape("<mesh filename='gone.stl'/>"), "bad-reference | line 3 | mesh 'gone.stl' was not found"),
        (shape("<box size='1 2'/>"), "line 3 | the size of <box> must be 3 numbers"),
        (shape("<sphere radius='0,5'/>"), "decimal comma"),
        (shape("<sphere radius='${r}'/>"), "line 3 | this is a xacro template; run `xacro`"),
        (format!("{links}<xacro:include filename='arm.xacro'/>"), "line 4 | this is a xacro template"),
        (format!("{links}<xacro:macro name='leg'/>\n<xacro:leg/>"), "line 5 | this is a xacro template"),
    ];
    for (elements, cause) in cases {
        assert_contains(&with_robot(&elements).error("info robot.urdf"), cause);
    }
}

#[test]
fn published_oddities_are_read() {
    let robot = "A licence, outside any comment\n<?xml version='1.0'?><robot><xacro:leftover/><link name='a'>\
        <visual><origin xyz='1, 0, 0'/><geometry><box size='2 2 0'/></geometry><material name=''/></visual></link></robot>";
    let scratch = Scratch::with("robot.urdf", robot);
    scratch.ok("convert robot.urdf --strict -o out.urdf");
    assert!(scratch.text("out.urdf").starts_with("<?xml version='1.0'?><robot><xacro:leftover/>"));
    assert_near(&scratch.json("bounds out.urdf")["max"], &[2.0, 1.0, 0.0], 1e-6);
}

#[test]
fn a_wrong_value_in_any_attribute_gives_an_error_or_a_robot() {
    let scratch = Scratch::new();
    let text = scratch.text(PICKER);
    let pieces = Vec::from_iter(text.split('"'));
    let wrong = ["", "0", "0 0 0", "-1", "1e11 1e11 1e11", "1e-200", "1e-30 1e-30 1e-30", "inf", "nan", "base", "&lt;"];
    let mut random = fastrand::Rng::with_seed(8);
    for value in (3..pieces.len()).step_by(2) {
        let mut changed = pieces.clone();
        changed[value] = random.choice(wrong).unwrap();
        scratch.write(format!("robots/picker/bad/{value}.urdf"), changed.join("\""));
    }
    for command in ["convert --to xml", "convert --to usda", "repair --to urdf", "cook --shape box --to glb"] {
        let lines = scratch.run(&format!("{command} robots/picker/bad --out-dir out --json")).lines();
        assert!(lines.iter().all(|line| line["error"]["code"] != "internal"), "{command}");
        assert!(["ok", "error"].iter().all(|status| lines.iter().any(|line| line["status"] == *status)), "{command}");
    }
    for file in scratch.listing("out").iter().filter(|file| file.ends_with(".xml") || file.ends_with(".usda")) {
        let text = scratch.text(&format!("out/{file}"));
        assert!(!text.contains("NaN") && !text.contains("= inf"), "{file}");
    }
}
