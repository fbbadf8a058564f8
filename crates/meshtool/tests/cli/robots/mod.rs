//! Robots: URDF in and out, their motion, their inertia, cooking them, and what engines make of them.

mod cook;
mod corpus;
mod editing;
mod inertia;
mod judges;
mod paths;
mod reading;

use serde_json::Value;

use crate::support::{Scratch, numbers};

const PICKER: &str = "robots/picker/urdf/picker.urdf";

/// A scratch folder in which `robot.urdf` is a robot with these `elements`, from its second line on.
fn with_robot(elements: &str) -> Scratch {
    Scratch::with("robot.urdf", format!("<robot name='test'>\n{elements}</robot>"))
}

fn joint(name: &str, kind: &str, parent: &str, child: &str, rest: &str) -> String {
    format!("<joint name='{name}' type='{kind}'><parent link='{parent}'/><child link='{child}'/>{rest}</joint>\n")
}

/// The item of the list `key` that has this name.
#[track_caller]
fn named<'a>(report: &'a Value, key: &str, name: &str) -> &'a Value {
    report[key].as_array().unwrap().iter().find(|item| item["name"] == name).unwrap_or_else(|| panic!("no {name}"))
}

fn total_mass(report: &Value) -> f64 {
    report["bodies"].as_array().unwrap().iter().filter_map(|body| body["mass"].as_f64()).sum()
}

#[track_caller]
fn assert_near(found: &Value, expected: &[f64], tolerance: f64) {
    let found = numbers(found);
    let is_near = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near, "{found:?}, not {expected:?}");
}
