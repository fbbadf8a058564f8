//! What is cooked, the files that it goes to, and reading those back.

use mesh_cook::cooked::{AlignedBytes, Cooked, OrientedBox, Ray};
use serde_json::{Value, json};

use crate::cook_meshes::boxes;
use crate::support::{Scratch, assert_contains, column};
use crate::viewer::{Viewer, assert_same, volume};

fn listed(scratch: &Scratch, arguments: &str, key: &str) -> Value {
    json!(column(&scratch.json(&format!("cook {arguments} -o a.cooked"))["shapes"], key))
}

#[test]
fn nodes_are_chosen_with_all_below_them_and_keep_their_places() {
    let scratch = Scratch::new();
    assert_eq!(
        listed(&scratch, "levels/yard.gltf --per-node --node rocks --exclude nothing", "name"),
        json!(["rock", "mirrored rock"])
    );
    assert_eq!(
        listed(&scratch, "levels/yard.gltf --per-node --exclude rocks", "translation"),
        json!([[0.0, 3.0, 0.0]])
    );
    assert_contains(&scratch.error("cook levels/yard.gltf --node roks -o a.cooked"), "'rocks'");
    scratch.ok("cook levels/yard.gltf --per-node -o a.cooked");
    scratch.ok("convert a.cooked -o a.glb");
    let [before, after] = ["levels/yard.gltf", "a.glb"].map(|name| Viewer::open(&scratch.path(name)).triangles(None));
    assert_same(&after, &before, 1e-6, "yard");
}

#[test]
fn authored_proxies_are_cooked_as_their_names_say() {
    let scratch = Scratch::new();
    assert_eq!(
        listed(&scratch, "collision --authored", "shape"),
        json!(["convex", "convex", "box", "sphere", "capsule", "trimesh"])
    );
    assert_eq!(column(&scratch.json("info a.cooked")["shapes"], "volume")[2], 6.0);
    assert_contains(&scratch.error("cook props --authored -o a.cooked"), "no node is named as a collision proxy");
    assert_contains(
        &scratch.error("cook collision --authored -o out/a.physx"),
        "is a sphere, and PhysX has streams for",
    );
    assert!(scratch.listing("out").is_empty());
}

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
fn raycast_finds_the_first_hit_in_any_input() {
    let scratch = Scratch::new();
    scratch.ok("cook props -o a.cooked");
    scratch.ok("cook props -o a.physx");
    let hit = |arguments: &str| {
        let found = scratch.json(&format!("raycast {arguments}"));
        json!(["point", "normal", "surface_number", "triangle"].map(|key| &found[key]))
    };
    for input in ["props", "a.cooked", "a.physx"] {
        assert_eq!(
            hit(&format!("{input} --start 0.25,5,0 --end 0.25,-5,0")),
            json!([[0.25, 1.0, 0.0], [0.0, 1.0, 0.0], 1, 0])
        );
    }
    assert_eq!(hit("props --start 0.25,5,0 --end 0.25,-5,0 --surface 0")[0], json!([0.25, 0.0, 0.0]));
    assert_eq!(hit("props --start 0.25,5,0 --end 0.25,2,0"), json!([null, null, null, null]));
    let arm = "characters/arm.gltf --start -4,1,0 --end 4,1,0 --space object";
    assert_eq!(
        ["", "--morph flex", "--morph 0=0.5"].map(|morph| hit(&format!("{arm} {morph}"))[0][0].clone()),
        [-0.25, -0.375, -0.3125]
    );
    assert_contains(&scratch.error(&format!("raycast {arm} --morph flux")), "'flex'");
}

#[test]
fn a_damaged_file_is_an_error_even_with_a_matching_checksum() {
    let scratch = Scratch::new();
    let files = ["collision --authored", "levels/stairs.obj", "props --shape cloth"]
        .map(|it| scratch.ok(&format!("cook {it} -o -")).stdout);
    let (mut random, mut refused) = (fastrand::Rng::with_seed(16), 0);
    for mut bytes in files.iter().cycle().take(6000).cloned() {
        let at = random.usize(16..bytes.len());
        assert!(Cooked::load(&AlignedBytes::from(&bytes[..at])).is_err());
        bytes[at] ^= 1 << random.u8(..8);
        assert!(Cooked::load(&AlignedBytes::from(&bytes[..])).is_err());
        let checksum = crc32fast::hash(&bytes[16..]);
        bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
        let bytes = AlignedBytes::from(&bytes[..]);
        let loaded = Cooked::load(&bytes);
        refused += usize::from(loaded.is_err());
        for shape in loaded.iter().flat_map(|cooked| &cooked.shapes) {
            shape.raycast(&Ray { origin: [0.3, 9.0, 0.2], direction: [0.0, -1.0, 0.0], reach: 99.0, both_sides: true });
            shape.overlaps_box(&OrientedBox {
                center: shape.closest_point([1.0; 3]),
                half_extents: [1.0; 3],
                rotation: [0.0, 0.0, 0.0, 1.0],
            });
        }
    }
    assert!(refused > 500, "{refused}");
}

#[test]
fn a_damaged_stream_is_an_error() {
    let scratch = Scratch::with("ball.obj", crate::cook_solids::cloud(&crate::cook_solids::on_sphere(40)));
    let streams = ["levels/stairs.obj", "ball.obj --shape convex"]
        .map(|it| scratch.ok(&format!("cook {it} -o - --to physx")).stdout);
    let (mut random, mut refused) = (fastrand::Rng::with_seed(17), 0);
    for mut bytes in streams.iter().cycle().take(2000).cloned() {
        let at = random.usize(..bytes.len());
        assert!(mesh_cook::physx::read(&bytes).is_ok() && mesh_cook::physx::read(&bytes[..at]).is_err());
        bytes[at] = random.u8(..);
        refused += usize::from(mesh_cook::physx::read(&bytes).is_err());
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
        assert!((stored["inertia"][0][0].as_f64().unwrap() * 192.0 - 1.0).abs() < 1e-5);
    }
}

#[test]
fn a_mesh_that_godot_collides_by_its_name_gets_no_second_collider() {
    let object = |name: &str| format!("o {name}\n{}", boxes(&[[[0.0; 3], [1.0; 3]]]));
    let scratch = Scratch::with("a.obj", ["Wall-col", "Table"].map(object).concat());
    assert_eq!(scratch.warnings("cook a.obj --per-node --engine godot --keep-render-mesh -o a.glb"), ["skipped"]);
    assert_eq!(column(&scratch.document("a.glb")["nodes"], "name"), ["Wall-col", "Table", "Table-colonly"]);
}

#[test]
fn a_proxy_takes_in_the_meshes_below_it_only_if_it_has_none_itself() {
    let scratch = Scratch::new();
    let mut yard = scratch.document("levels/yard.gltf");
    let nodes = yard["nodes"].as_array_mut().unwrap();
    let group = nodes.iter().position(|node| node["name"] == "rocks").unwrap();
    nodes[group]["name"] = json!("rocks-colonly");
    scratch.write("group.gltf", yard.to_string());
    yard["nodes"][group]["mesh"] = json!(0);
    scratch.write("parent.gltf", yard.to_string());
    let triangles = ["group", "parent"].map(|name| listed(&scratch, &format!("{name}.gltf --authored"), "triangles"));
    assert_eq!(triangles, [json!([8]), json!([4])]);
}
