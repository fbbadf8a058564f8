//! Robots that are moved, edited, compared and written again.

use serde_json::json;

use super::{PICKER, assert_near, named, total_mass};
use crate::support::{Scratch, assert_contains};

/// Where the picker's tool is for these angles of its waist, shoulder and elbow.
fn tool_at(waist: f64, shoulder: f64, elbow: f64) -> [f64; 3] {
    let [upper, lower] = [0.4 + shoulder, 1.6 + shoulder - elbow];
    let reach = 0.25 * upper.sin() + 0.28 * lower.sin();
    [reach * waist.cos(), reach * waist.sin(), 0.15 + 0.25 * upper.cos() + 0.28 * lower.cos()]
}

fn place_of(scratch: &Scratch, file: &str, link: &str) -> serde_json::Value {
    named(&scratch.json(&format!("info {file}")), "bodies", link)["translation"].clone()
}

#[test]
fn a_pose_moves_the_links_and_becomes_the_zero_of_a_urdf() {
    let scratch = Scratch::new();
    scratch
        .ok(&format!("pose {PICKER} --joint waist=90deg --joint shoulder=0.3 --joint elbow=-0.5 --strict -o a.urdf"));
    assert_near(&place_of(&scratch, "a.urdf", "tool"), &tool_at(90_f64.to_radians(), 0.3, -0.5), 1e-9);
    assert_near(&named(&scratch.json("info a.urdf"), "joints", "elbow")["limits"], &[-0.7, 2.9], 1e-9);

    scratch.ok(&format!("pose {PICKER} --joint grip=0.02 -o b.urdf"));
    let [left, right] =
        ["left_finger", "right_finger"].map(|link| crate::support::numbers(&place_of(&scratch, "b.urdf", link)));
    assert!((glam::DVec3::from_slice(&left).distance(glam::DVec3::from_slice(&right)) - 0.056).abs() < 1e-9);

    assert_eq!(scratch.warnings(&format!("pose {PICKER} --joint elbow=90 -o c.urdf")), ["suspicious"]);
    assert_contains(&scratch.error(&format!("pose {PICKER} --joint grip_mirror=0 -o c.urdf")), "follows 'grip'");
    assert_contains(&scratch.error(&format!("pose {PICKER} --joint elbo=0 -o c.urdf")), "'elbow'");
}

#[test]
fn joints_follow_a_mirror_and_a_scale() {
    let scratch = Scratch::new();
    scratch.ok(&format!("transform {PICKER} --scale 2,-2,2 -o a.urdf"));
    scratch.ok("pose a.urdf --joint waist=1 --joint elbow=0.5 -o b.urdf");
    let [x, y, z] = tool_at(1.0, 0.0, 0.5);
    assert_near(&place_of(&scratch, "b.urdf", "tool"), &[2.0 * x, -2.0 * y, 2.0 * z], 1e-9);
    let info = scratch.json("info a.urdf");
    assert_near(&named(&info, "joints", "grip")["limits"], &[0.0, 0.05], 1e-12);
    assert_eq!(named(&info, "joints", "grip_mirror")["offset"], json!(-0.004));
    assert!((total_mass(&info) - 8.0 * 5.18).abs() < 1e-9);
}

#[test]
fn another_unit_changes_no_mass() {
    let scratch = Scratch::new();
    scratch.ok(&format!("convert {PICKER} --unit-out cm -o a.usda"));
    let stage = scratch.text("a.usda");
    assert_contains(&stage, "float physics:mass = 3\n");
    assert_contains(&stage, "diagonalInertia = (53, 53, 73)");
}

#[test]
fn a_copy_keeps_all_but_the_names_of_its_meshes() {
    let scratch = Scratch::new();
    scratch.ok(&format!("convert {PICKER} --strict -o out/a.urdf"));
    let copy = scratch.text("out/a.urdf");
    for line in scratch.text(PICKER).lines().filter(|line| !line.contains("<mesh") && !line.contains("\"white\"/>")) {
        assert_contains(&copy, line);
    }
    std::fs::rename(scratch.path("out"), scratch.path("moved")).unwrap();
    scratch.ok(&format!("diff {PICKER} moved/a.urdf"));
    scratch.ok("convert moved/a.urdf -o again/a.urdf");
    scratch.ok(&format!("diff {PICKER} again/a.urdf"));
}

#[test]
fn an_edit_in_place_changes_only_what_it_must() {
    let scratch = Scratch::new();
    let (before, files) = (scratch.text(PICKER), scratch.listing("robots"));
    scratch.ok(&format!("convert {PICKER} --in-place"));
    assert_eq!(scratch.text(PICKER), before);
    scratch.ok(&format!("repair {PICKER} --in-place"));
    let after = scratch.text(PICKER);
    assert_eq!(before.lines().zip(after.lines()).filter(|(old, new)| old != new).count(), 1);
    assert_eq!(scratch.listing("robots"), files);

    scratch.ok(&format!("gen-normals {PICKER} --surface base --in-place"));
    assert_contains(&scratch.text(PICKER), "package://picker_description/urdf/picker.base.obj");
    scratch.ok(&format!("info {PICKER}"));
}

#[test]
fn what_names_a_link_follows_its_name_or_goes_with_it() {
    let scratch = Scratch::new();
    scratch.ok(&format!("rename {PICKER} --node forearm=a<b -o a.urdf"));
    assert_contains(&scratch.text("a.urdf"), "<gazebo reference=\"a&#60;b\">");
    assert_eq!(named(&scratch.json("info a.urdf"), "joints", "elbow")["child"], "a<b");
    scratch.ok(&format!("extract {PICKER} --drop --node forearm -o b.urdf"));
    assert!(!scratch.text("b.urdf").contains("elbow") && !scratch.text("b.urdf").contains("<gazebo"));
    assert!((total_mass(&scratch.json("info b.urdf")) - 4.4).abs() < 1e-12);
}

#[test]
fn merged_robots_keep_their_extensions_unless_names_clash() {
    let robot = |link: &str| format!("<robot name='r'><link name='{link}'/><gazebo reference='{link}'/></robot>");
    let scratch = Scratch::with("camera.urdf", robot("camera"));
    scratch.ok(&format!("merge props/crate.obj {PICKER} camera.urdf -o out/a.urdf"));
    for kept in ["<gazebo reference=\"forearm\"", "<transmission", "<gazebo reference='camera'"] {
        assert_contains(&scratch.text("out/a.urdf"), kept);
    }
    scratch.write("clash.urdf", robot("forearm"));
    let report = scratch.json(&format!("merge {PICKER} clash.urdf -o out/b.urdf"));
    assert_contains(&report["warnings"].to_string(), "the later one loses its <gazebo>");
    assert_eq!(scratch.text("out/b.urdf").matches("<gazebo").count(), 1);
}

#[test]
fn a_diff_finds_a_changed_joint_or_mass() {
    let scratch = Scratch::new();
    for (old, new, finding) in [
        ("upper=\"2.4\"", "upper=\"2.5\"", "joint 'elbow' has limits -1.2,2.4 in A and -1.2,2.5 in B"),
        ("<axis xyz=\"0 -1 0\"/>", "<axis xyz=\"0 1 0\"/>", "joint 'elbow' has axis"),
        ("value=\"0.6\"", "value=\"0.7\"", "link 'yoke' has mass 0.6 in A and 0.7 in B"),
        ("0.052 0.04 0.302", "0.052 0.06 0.302", "link 'upper_arm' has collision-bounds"),
    ] {
        scratch.write("robots/picker/urdf/b.urdf", scratch.text(PICKER).replace(old, new));
        let run = scratch.run(&format!("diff {PICKER} robots/picker/urdf/b.urdf"));
        assert_eq!(run.code, 1);
        assert_contains(&run.text(), finding);
    }
}

#[test]
fn bodies_of_any_scene_are_written_as_links() {
    let scratch = Scratch::new();
    let cooked =
        scratch.json("cook props/crate.obj --body dynamic --mass 3 --friction 0.4 --keep-render-mesh -o out/a.urdf");
    let info = scratch.json("info out/a.urdf --strict");
    assert_eq!([&info["bodies"][0]["motion"], &info["bodies"][0]["mass"]], [&json!("dynamic"), &json!(3.0)]);
    assert_near(
        &info["bodies"][0]["principal_moments"],
        &crate::support::numbers(&cooked["bodies"][0]["principal_moments"]),
        1e-9,
    );
    assert_contains(&scratch.text("out/a.urdf"), "<lateral_friction value=\"0.4\"/>");
    scratch.ok("diff props/crate.obj out/a.urdf");

    for (motion, kind) in [("dynamic", "floating"), ("static", "fixed")] {
        let cooked =
            scratch.json(&format!("cook levels/yard.gltf --per-node --shape capsule --body {motion} -o out/b.urdf"));
        let info = scratch.json("info out/b.urdf");
        let joints = info["joints"].as_array().unwrap();
        assert_eq!(joints.len(), cooked["bodies"].as_array().unwrap().len());
        assert!(joints.iter().all(|joint| joint["kind"] == kind && joint["parent"] == "world"));
        assert!((total_mass(&info) / total_mass(&cooked) - 1.0).abs() < 1e-9);
    }
}

#[test]
fn meshes_of_one_name_get_files_of_their_own() {
    let scratch = Scratch::with("left/Part.obj", crate::support::TRIANGLE);
    scratch.write("right/part.obj", crate::support::TRIANGLE.replace("v 1", "v 2"));
    let visual = |file: &str| format!("<visual><geometry><mesh filename='{file}'/></geometry></visual>");
    scratch.write(
        "r.urdf",
        format!("<robot><link name='a'>{}{}</link></robot>", visual("left/Part.obj"), visual("right/part.obj")),
    );
    scratch.ok("convert r.urdf -o out/r.urdf");
    assert_eq!(scratch.listing("out"), ["r.Part.stl", "r.part_2.stl", "r.urdf"]);
}
