//! Cooking a robot link by link.

use serde_json::Value;

use super::{PICKER, named, total_mass};
use crate::support::{Scratch, assert_contains, column};

fn count(report: &Value, key: &str) -> usize {
    report[key].as_array().unwrap().len()
}

#[test]
fn all_links_have_one_tolerance_and_keep_their_joints_and_masses() {
    let scratch = Scratch::new();
    let cooked = scratch.json(&format!("cook {PICKER} --tolerance 0.002 --keep-render-mesh --strict -o out/a.urdf"));
    assert_eq!(count(&cooked, "compounds"), 7);
    for compound in cooked["compounds"].as_array().unwrap() {
        assert!(
            (compound["tolerance"].as_f64().unwrap() - 0.002).abs() < 1e-9
                && compound["overshoot"].as_f64().unwrap() <= 0.002
        );
    }
    let [source, result] = [PICKER, "out/a.urdf"].map(|file| scratch.json(&format!("info {file}")));
    assert_eq!(
        [&source["joints"], &source["bodies"], &source["triangles"]],
        [&result["joints"], &result["bodies"], &result["triangles"]]
    );
    assert_eq!(count(&result, "shapes"), count(&cooked, "shapes"));
    assert_contains(&scratch.text("out/a.urdf"), "<transmission");

    // The slot of the yoke, in which the arm swings, stays open.
    scratch.ok(&format!("cook {PICKER} --tolerance 0.002 --node yoke --exclude upper_arm -o b.urdf"));
    scratch.ok("extract b.urdf --drop --node upper_arm -o c.urdf");
    let hit = scratch.json("raycast c.urdf --start 0,0,1 --end 0,0,0");
    assert!((hit["distance"].as_f64().unwrap() - (1.0 - 0.104)).abs() <= 0.0021, "{hit}");
}

#[test]
fn the_default_tolerance_is_a_share_of_the_whole_robot() {
    let cooked = Scratch::new().json(&format!("cook {PICKER} -o a.urdf"));
    assert_eq!(
        named(&cooked, "compounds", "left_finger")["tolerance"],
        named(&cooked, "compounds", "upper_arm")["tolerance"]
    );
    assert!(named(&cooked, "compounds", "left_finger")["hulls"].as_u64().unwrap() <= 2);
}

#[test]
fn a_limit_on_the_total_raises_the_tolerance() {
    let scratch = Scratch::new();
    let cooked = scratch.json(&format!("cook {PICKER} --tolerance 0.002 --max-total-hulls 10 -o a.urdf"));
    assert!((8..=10).contains(&count(&cooked, "shapes")));
    assert_eq!(column(&cooked["warnings"], "code"), ["target-missed"]);
    assert_contains(&scratch.error(&format!("cook {PICKER} --max-total-hulls 6 -o a.urdf")), "at least 7 shapes");
}

#[test]
fn from_the_collision_meshes_primitives_stay() {
    let scratch = Scratch::new();
    let cooked = scratch.json(&format!("cook {PICKER} --from-collision --shape convex --mass 10 -o a.urdf"));
    assert_eq!(column(&cooked["shapes"], "name"), ["base", "yoke", "left_finger", "right_finger"]);
    let text = scratch.text("a.urdf");
    assert!(text.contains("<box size=\"0.052 0.04 0.302\"/>") && !text.contains("<visual"));
    assert!((total_mass(&scratch.json("info a.urdf")) - 10.0).abs() < 1e-9);
    assert_contains(&scratch.error("cook props/crate.obj --from-collision -o b.urdf"), "not a robot");
}
