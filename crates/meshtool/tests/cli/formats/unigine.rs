//! `.mesh` and `.anim`.

use glam::{Vec3, Vec4};
use serde_json::json;

use crate::support::viewer::{Viewer, assert_same, y_up_to_z_up};
use crate::support::{Builder, Scratch, assert_contains, column};

/// One triangle in ms12, put together by hand from the layout in the docs.
fn handmade() -> Vec<u8> {
    let floats = |values: &[f32]| bytemuck::cast_slice::<f32, u8>(values).to_vec();
    let bounds = floats(&[-9.0, -9.0, -9.0, 9.0, 9.0, 9.0, 0.0, 0.0, 0.0, 20.0]);
    let frames = bytemuck::cast_slice::<[i16; 4], u8>(&[[0, 0, 0, -32766], [0, 0, 0, 32766]]).to_vec();
    let header = [b"ms12", &bounds[..], &[0, 0, 1, 3], b"hi\0", &[1, 5], &bounds, &[1, 1, 0], b"ms12"].concat();
    let positions = floats(&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
    let streams = [
        &[3][..],
        &positions,
        &[2],
        &frames,
        &[0, 2],
        &floats(&[0.25, 0.5, 1.0, 1.0]),
        &[0, 2],
        &[255, 0, 0, 255, 0, 0, 0, 51],
    ]
    .concat();
    [&header[..], &streams, &[3, 0, 1, 2, 3, 0, 0, 1], b"ms12"].concat()
}

#[test]
fn a_handmade_file_decodes_and_comes_back_whole() {
    let scratch = Scratch::with("a.mesh", handmade());
    let surface = scratch.scene("a.mesh").meshes.remove(0).surfaces.remove(0);
    assert_eq!((&surface.name[..], surface.normals[0], surface.color_sets[0][1]), ("hi", Vec3::Z, Vec4::W * 0.2));
    assert_eq!(surface.tangents[..], [Vec3::X.extend(1.0), Vec3::X.extend(-1.0)]);
    assert_eq!(scratch.ok("convert a.mesh -o - --to mesh").stdout, handmade());
    assert_eq!(scratch.warnings("convert a.mesh -o a.glb"), ["lost-data"]);
    for version in [13, 14, 15] {
        scratch.ok(&format!("convert a.mesh -o b.mesh --mesh-version {version}"));
        assert_eq!(scratch.ok("convert b.mesh -o - --to mesh --mesh-version 12").stdout, handmade());
    }
}

#[test]
fn the_version_is_kept_or_chosen_and_losses_are_named() {
    let scratch = Scratch::new();
    let losses =
        [&[][..], &[], &[], &["lost-animation"], &["lost-animation"], &["lost-animation", "lost-skin", "lost-morph"]];
    for (version, losses) in (10..).zip(losses) {
        assert_eq!(
            scratch.warnings(&format!("convert characters/arm.gltf -o a.mesh --mesh-version {version}")),
            losses
        );
        assert!(scratch.read("a.mesh").starts_with(format!("ms{version}").as_bytes()));
        assert_eq!(scratch.ok("convert a.mesh -o - --to mesh").stdout, scratch.read("a.mesh"));
    }
    assert!(scratch.ok("convert props/crate.obj -o - --to mesh").stdout.starts_with(b"ms12"));
}

#[test]
fn skinned_and_rigid_clips_play_the_same_after_a_trip() {
    let scratch = Scratch::new();
    for (input, version) in [("characters/arm.gltf", 12), ("characters/arm.gltf", 10), ("levels/yard.gltf", 12)] {
        scratch.ok(&format!("convert {input} -o a.mesh --mesh-version {version}"));
        scratch.ok("convert a.mesh -o a.glb --keep-axes");
        let (before, after) = (Viewer::open(&scratch.path(input)), Viewer::open(&scratch.path("a.glb")));
        let times =
            (0..before.gltf.animations().len()).flat_map(|clip| [0.0, 0.3, 0.5, 1.0].map(|time| Some((clip, time))));
        for at in times.chain([None]) {
            assert_same(&after.triangles(at), &y_up_to_z_up(before.triangles(at)), 2e-4, (input, at));
        }
    }
}

#[test]
fn a_bent_stored_pose_gives_way_to_exact_clips() {
    let scratch = Scratch::new();
    let mut document = scratch.document("characters/arm.gltf");
    document["nodes"][2]["rotation"] = json!([0.6, 0, 0, 0.8]);
    scratch.write("a.gltf", document.to_string());
    assert_eq!(scratch.warnings("convert a.gltf -o a.mesh"), ["lost-skin"]);
    scratch.ok("convert a.mesh -o a.glb");
    let (before, after) = (Viewer::open(&scratch.path("a.gltf")), Viewer::open(&scratch.path("a.glb")));
    for at in [(0, 0.5), (1, 0.5)] {
        assert_same(&after.triangles(Some(at)), &before.triangles(Some(at)), 2e-4, at);
    }

    document.as_object_mut().unwrap().remove("animations");
    scratch.write("a.gltf", document.to_string());
    assert!(scratch.warnings("convert a.gltf -o a.mesh").is_empty());
    scratch.ok("convert a.mesh -o a.glb");
    assert_same(&Viewer::open(&scratch.path("a.glb")).triangles(None), &before.triangles(None), 2e-4, "still");
}

#[test]
fn clips_go_out_as_anim_files_and_attach_again() {
    let scratch = Scratch::new();
    scratch.ok("convert characters/arm.gltf -o out/arm.mesh --mesh-version 14");
    for version in [10, 11] {
        scratch.ok(&format!("convert characters/arm.gltf --out-dir out --to anim --fps 10 --anim-version {version}"));
        assert_eq!(scratch.listing("out"), ["arm.bend.anim", "arm.hop.anim", "arm.mesh"]);
        assert_eq!(scratch.json("info out/arm.hop.anim --fps 10")["animations"][0]["frames"], 11);
        scratch.ok(
            "convert out/arm.mesh --attach-anim out/arm.bend.anim --attach-anim out/arm.hop.anim --fps 10 -o a.glb",
        );
        let (before, after) =
            (Viewer::open(&scratch.path("characters/arm.gltf")), Viewer::open(&scratch.path("a.glb")));
        for at in [(0, 0.7), (1, 0.2)] {
            assert_same(&after.triangles(Some(at)), &before.triangles(Some(at)), 2e-4, at);
        }
    }
    assert_contains(&scratch.error("convert props/crate.obj --attach-anim out/arm.hop.anim -o b.glb"), "moves no bone");
    assert_contains(&scratch.error("convert props/crate.obj -o b.anim"), "no clip");
}

#[test]
fn the_four_strongest_weights_are_kept() {
    let mut builder = Builder::default();
    let attributes = json!({
        "POSITION": builder.triangle(),
        "JOINTS_0": builder.accessor(&[[0u8, 1, 2, 3]; 3], 5121, "VEC4"),
        "WEIGHTS_0": builder.floats(&[[0.1, 0.1, 0.2, 0.2]; 3]),
        "JOINTS_1": builder.accessor(&[[4u8, 5, 0, 0]; 3], 5121, "VEC4"),
        "WEIGHTS_1": builder.floats(&[[0.2, 0.2, 0.0, 0.0]; 3]),
    });
    let rest =
        json!({"nodes": [{}, {}, {}, {}, {}, {}, {"mesh": 0, "skin": 0}], "skins": [{"joints": [0, 1, 2, 3, 4, 5]}]});
    let scratch = Scratch::with("a.gltf", builder.finish(json!({"attributes": attributes}), rest));
    assert_eq!(scratch.warnings("convert a.gltf -o a.mesh"), ["lost-skin"]);
    let weights = scratch.scene("a.mesh").meshes.remove(0).surfaces.remove(0).weights.unwrap();
    assert!(
        weights.of(0).map(|(joint, weight)| (joint, (weight * 1e3).round())).eq((2..6).map(|joint| (joint, 250.0)))
    );
    assert_eq!(column(&scratch.json("info a.mesh")["bones"], "name")[5], "bone_5");
}

#[test]
fn generated_frames_follow_the_uvs() {
    let scratch = Scratch::with("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n");
    let bytes = scratch.ok("convert a.obj -o - --to mesh").stdout;
    let unmirrored = bytemuck::cast_slice::<i16, u8>(&[0, 0, 0, -32767]).repeat(3);
    assert!(bytes.windows(unmirrored.len()).any(|window| window == unmirrored));
}

#[test]
fn other_products_are_named() {
    let cases = [
        (&b"\x00\x10[MeshSerializer_v1.8]\n"[..], "OGRE"),
        (b"MFEM mesh v1.0\n", "MFEM"),
        (b"version 1.00\n", "Roblox"),
        (b"ms16....", "ms16 is not among"),
        (b"\x01\x02\x03\x04\x05", "not a UNIGINE file"),
    ];
    for (bytes, name) in cases {
        assert_contains(&Scratch::with("a.mesh", bytes).error("info a.mesh"), name);
    }
}

#[test]
fn a_count_is_checked_against_the_bytes_present() {
    let mut bytes = handmade();
    bytes.splice(46..47, [0xbf, 0xff, 0xff, 0xff, 0x0f]);
    assert_contains(&Scratch::with("a.mesh", bytes).error("info a.mesh"), "byte 51 | the surface count is 2147483647");
}

#[test]
fn clips_attach_across_folded_nodes_but_do_not_undo_a_placement() {
    let scratch = Scratch::new();
    scratch.ok("convert characters/arm.gltf --out-dir out --to anim --match-axes");
    let expected = Viewer::open(&scratch.path("characters/arm.gltf")).triangles(Some((1, 0.5)));
    for (mesh, clips) in [("characters/arm.gltf", "out/*.anim"), ("characters/arm_z_up.mesh", "characters/arm.gltf")] {
        scratch.ok(&format!("convert {mesh} --attach-anim {clips} --match-axes -o a.glb"));
        assert_same(&Viewer::open(&scratch.path("a.glb")).triangles(Some((3, 0.5))), &expected, 2e-4, mesh);
    }
    let mut moved = scratch.document("characters/arm.gltf");
    moved["nodes"][0]["translation"] = json!([50, 0, 0]);
    scratch.write("moved.gltf", moved.to_string());
    scratch.ok("convert moved.gltf --attach-anim characters/arm.gltf -o a.glb");
    let viewer = Viewer::open(&scratch.path("a.glb"));
    assert_same(&viewer.triangles(Some((3, 0.5))), &viewer.triangles(Some((1, 0.5))), 0.0, "moved");
}

#[test]
fn a_node_that_grows_from_nothing_keeps_its_mesh() {
    let mut builder = Builder::default();
    let primitive = json!({"attributes": {"POSITION": builder.triangle()}});
    let sampler = json!({"input": builder.floats(&[[0.0], [1.0]]), "output": builder.floats(&[[0.0; 3], [1.0; 3]])});
    let animations =
        json!([{"channels": [{"sampler": 0, "target": {"node": 0, "path": "scale"}}], "samplers": [sampler]}]);
    let nodes = json!([{"mesh": 0, "scale": [0, 0, 0]}, {"name": "socket"}]);
    let scratch = Scratch::with("a.gltf", builder.finish(primitive, json!({"nodes": nodes, "animations": animations})));
    assert_eq!(scratch.warnings("convert a.gltf -o a.mesh"), ["lost-skin", "lost-data"]);
    scratch.ok("convert a.mesh -o a.glb");
    assert_same(
        &Viewer::open(&scratch.path("a.glb")).triangles(Some((0, 0.5))),
        &[[Vec3::ZERO, Vec3::X / 2.0, Vec3::Y / 2.0]],
        1e-4,
        "grown",
    );
}

#[test]
fn frames_that_miss_a_key_are_warned_of() {
    let warning = |path: &str, output: &dyn Fn(&mut Builder) -> usize, options: &str| {
        let mut builder = Builder::default();
        let primitive = json!({"attributes": {"POSITION": builder.triangle()}});
        let times = builder.floats(&[[0.0], [1.0 / 60.0], [1.0 / 30.0]]);
        let samplers = json!([{"input": times, "output": output(&mut builder)}]);
        let channels = json!([{"sampler": 0, "target": {"node": 0, "path": path}}]);
        let rest = json!({"animations": [{"name": "flick", "channels": channels, "samplers": samplers}]});
        let scratch = Scratch::with("a.gltf", builder.finish(primitive, rest));
        scratch.json(&format!("convert a.gltf -o a.mesh {options}"))["warnings"][0]["message"].clone()
    };
    let turn = |builder: &mut Builder| {
        builder.floats(&[0f32, 40.0, 0.0].map(|degrees| glam::Quat::from_rotation_z(degrees.to_radians()).to_array()))
    };
    let hop = |height: f32| move |builder: &mut Builder| builder.floats(&[[0.0; 3], [0.0, height, 0.0], [0.0; 3]]);
    let message = |miss: &str| format!("30 frames a second miss its keys by up to {miss}; use --fps 60");
    assert_eq!(warning("rotation", &turn, ""), message("40.0 degrees"));
    assert_eq!(warning("translation", &hop(0.5), ""), message("0.500 units"));
    assert_eq!(
        [warning("rotation", &turn, "--fps 60"), warning("translation", &hop(0.001), "")],
        [json!(null), json!(null)]
    );
}
