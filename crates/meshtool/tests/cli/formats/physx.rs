//! PhysX's cooked streams, and their manifest.

use serde_json::json;

use crate::cook::meshes::boxes;
use crate::cook::solids::{on_sphere, point_cloud};
use crate::support::viewer::{Viewer, volume};
use crate::support::{Scratch, assert_contains};

#[test]
fn one_triangle_gives_the_stream_that_physx_itself_cooks() {
    let scratch = Scratch::with("a.obj", "v -5 0 -5\nv 0 0 5\nv 5 0 -5\nf 1 2 3\n");
    let bytes = scratch.ok("cook a.obj -o - --to physx").stdout;
    let words = |from: usize, count: usize| bytemuck::pod_collect_to_vec::<u8, u32>(&bytes[from..from + 4 * count]);
    assert_eq!((bytes.len(), &bytes[..8], words(8, 5)), (165, &b"NXS\x01MESH"[..], vec![16, 1, 6, 3, 1]));
    assert_eq!(
        (&bytes[64..76], words(92, 1), words(132, 1), bytes[164]),
        (&b"\0\x01\x02\0\0\0\0\0BV4 "[..], vec![0x40e2_4630], vec![0x35a0_0000], 0x38)
    );
}

#[test]
fn several_physx_shapes_get_numbered_files_and_a_manifest() {
    let scratch = Scratch::new();
    scratch
        .ok("cook levels/yard.gltf --per-node --shape convex --density 6 --physx-version 4 --out-dir out --to physx");
    assert_eq!(scratch.listing("out"), ["yard.0.physx", "yard.1.physx", "yard.2.physx", "yard.json"]);
    let vane = &scratch.document("out/yard.json")["shapes"][2];
    assert_eq!(
        json!(["file", "name", "translation", "materials", "mass"].map(|key| &vane[key])),
        json!(["yard.2.physx", "vane", [0.0, 3.0, 0.0], ["stone"], 1.0])
    );
    assert_eq!(scratch.read("out/yard.2.physx")[8], 13);
    assert_contains(&scratch.ok("info out").text(), "convex '': 4 vertices, 4 polygons");

    scratch.ok("cook levels/stairs.obj -o a.physx");
    scratch.ok("convert a.physx -o a.glb");
    assert!((volume(&Viewer::open(&scratch.path("a.glb")).triangles(None)) - 6.0).abs() < 1e-5);
}

#[test]
fn a_damaged_stream_is_an_error() {
    let scratch = Scratch::with("ball.obj", point_cloud(&on_sphere(40)));
    let streams = ["levels/stairs.obj", "ball.obj --shape convex"]
        .map(|it| scratch.ok(&format!("cook {it} -o - --to physx")).stdout);
    let (mut random, mut refused) = (fastrand::Rng::with_seed(17), 0);
    for mut bytes in streams.iter().cycle().take(2000).cloned() {
        let at = random.usize(..bytes.len());
        assert!(mesh_io::physx::read_stream(&bytes).is_ok() && mesh_io::physx::read_stream(&bytes[..at]).is_err());
        bytes[at] = random.u8(..);
        refused += usize::from(mesh_io::physx::read_stream(&bytes).is_err());
    }
    assert!(refused > 800, "{refused}");
}

#[test]
fn a_later_cook_removes_the_streams_and_manifest_that_it_outdates() {
    let scratch = Scratch::with("out/a.7.physx", "not listed");
    let after = |arguments: &str| {
        scratch.ok(&format!("cook levels/yard.gltf --shape convex {arguments} -o out/a.physx"));
        scratch.listing("out").join(" ")
    };
    assert_eq!(after("--node rock"), "a.7.physx a.physx");
    assert_eq!(after("--per-node"), "a.0.physx a.1.physx a.2.physx a.7.physx a.json");
    assert_eq!(after("--per-node --node rocks"), "a.0.physx a.1.physx a.7.physx a.json");
    assert_eq!(after("--per-node --node vane"), "a.7.physx a.json a.physx");
    assert_eq!(after("--node rock"), "a.7.physx a.physx");
    scratch.write("out/a.json", r#"{"shapes": [{"file": "mine"}]}"#);
    assert_eq!(after("--node rock"), "a.7.physx a.json a.physx");
}

#[test]
fn a_far_physx_hull_is_stored_about_its_centre_and_keeps_its_inertia() {
    let scratch = Scratch::with("near.obj", boxes(&[[[10.0; 3], [10.5; 3]]]));
    scratch.ok("cook near.obj --shape convex -o out/a.physx --strict");
    assert_eq!(scratch.listing("out"), ["a.physx"]);
    for corner in [1000.0, 500_000.0] {
        scratch.write("far.obj", boxes(&[[[corner; 3], [corner + 0.5; 3]]]));
        let report = scratch.json("cook far.obj --shape convex -o a.physx --strict");
        let (listed, stored) = (&scratch.document("a.json")["shapes"][0], &scratch.json("info a.physx")["shapes"][0]);
        assert_eq!(listed["translation"], report["shapes"][0]["translation"]);
        let center = listed["translation"][0].as_f64().unwrap() + stored["center_of_mass"][0].as_f64().unwrap();
        assert!((center - f64::from(corner) - 0.25).abs() < 1e-6);
        // That of a cube is its mass times its side squared, over 6.
        assert!((stored["inertia"][0][0].as_f64().unwrap() * 0.192 - 1.0).abs() < 1e-5);
    }
}
