//! The naming conventions of Godot and Unreal.

use serde_json::json;

use super::meshes::boxes;
use crate::support::viewer::{Viewer, volume};
use crate::support::{Scratch, assert_contains, column};

#[test]
fn objects_are_named_for_their_engine_and_a_second_run_adds_nothing() {
    let scratch = Scratch::new();
    let names = |arguments: &str| {
        scratch.ok(&format!("cook {arguments} -o b.glb"));
        std::fs::rename(scratch.path("b.glb"), scratch.path("a.glb")).unwrap();
        json!(column(&scratch.document("a.glb")["nodes"], "name"))
    };
    assert_eq!(names("props --engine godot"), json!(["crate-colonly"]));
    assert_eq!(names("props --engine godot --shape convex"), json!(["crate_00-convcolonly"]));
    assert_eq!(
        names("collision --authored --exclude Floor* --engine unreal"),
        json!(["UCX_Ramp_00", "UCX_Ramp_01", "UBX_Ramp_02", "USP_Ramp_03", "UCP_Ramp_04"])
    );
    assert!(volume(&Viewer::open(&scratch.path("a.glb")).triangles(None)) > 20.0);
    for input in ["props", "a.glb"] {
        assert_eq!(names(&format!("{input} --engine unreal --keep-render-mesh")), json!(["crate", "UCX_crate_00"]));
        assert_eq!(column(&scratch.document("a.glb")["images"], "name"), ["planks"]);
    }
    assert_contains(&scratch.error("cook props --engine unreal --shape trimesh -o a.glb"), "only convex shapes");
    assert_contains(&scratch.error("cook props --shape cloth -o a.obj"), "only .cooked");
}

#[test]
fn cooking_one_object_keeps_the_proxies_of_the_others() {
    let object = |name: &str| {
        format!("o {name}\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1\n")
    };
    let scratch = Scratch::with("two.obj", ["A", "UCX_A_00", "B", "UCX_B_00"].map(object).concat());
    scratch.ok("cook two.obj --node B --engine unreal --keep-render-mesh -o a.glb");
    assert_eq!(column(&scratch.document("a.glb")["meshes"], "name"), ["A", "UCX_A_00", "B", "UCX_B_00"]);
}

#[test]
fn a_mesh_that_godot_collides_by_its_name_gets_no_second_collider() {
    let object = |name: &str| format!("o {name}\n{}", boxes(&[[[0.0; 3], [1.0; 3]]]));
    let scratch = Scratch::with("a.obj", ["Wall-col", "Table"].map(object).concat());
    assert_eq!(scratch.warnings("cook a.obj --per-node --engine godot --keep-render-mesh -o a.glb"), ["skipped"]);
    assert_eq!(column(&scratch.document("a.glb")["nodes"], "name"), ["Wall-col", "Table", "Table-colonly"]);
}
