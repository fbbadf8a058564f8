//! `transform`.

use glam::{DVec3, EulerRot, Mat4, Quat, Vec3};
use serde_json::json;

use crate::support::poses::{CLIP_TIMES, assert_same_pose, points, transformed, vector};
use crate::support::rigs::random_rig;
use crate::support::{Builder, Scratch, assert_contains, column};

const SEEDS: u64 = 10;

fn flag(matrix: &Mat4) -> String {
    format!("--matrix {}", matrix.transpose().to_cols_array().map(|it| it.to_string())[..12].join(","))
}

fn degrees(x: f32, y: f32, z: f32) -> Mat4 {
    Mat4::from_quat(Quat::from_euler(EulerRot::ZYX, z.to_radians(), y.to_radians(), x.to_radians()))
}

pub fn cases() -> [(String, Mat4); 6] {
    let shear =
        Mat4::from_cols_array(&[-1.0, 0.5, 0.0, 0.0, 0.25, 2.0, 0.5, 0.0, 0.0, -0.5, 1.0, 0.0, 3.0, 2.0, 1.0, 1.0]);
    let all = Mat4::from_translation(Vec3::new(-1.0, 2.0, 3.0))
        * degrees(20.0, 30.0, -40.0)
        * Mat4::from_scale(Vec3::new(2.0, 2.0, -2.0));
    [
        ("--translate -1,0,4".to_owned(), Mat4::from_translation(Vec3::new(-1.0, 0.0, 4.0))),
        ("--rotate 10,70,0".to_owned(), degrees(10.0, 70.0, 0.0)),
        ("--mirror y".to_owned(), Mat4::from_scale(Vec3::new(1.0, -1.0, 1.0))),
        ("--scale 1,3,0.5".to_owned(), Mat4::from_scale(Vec3::new(1.0, 3.0, 0.5))),
        ("--translate -1,2,3 --rotate 20,30,-40 --mirror z --scale 2".to_owned(), all),
        (flag(&shear), shear),
    ]
}

#[test]
fn transforming_then_posing_is_posing_then_transforming_and_the_inverse_undoes_it() {
    let scratch = Scratch::new();
    for seed in 0..SEEDS {
        scratch.write("a.gltf", random_rig(seed));
        for (flags, matrix) in cases() {
            scratch.ok(&format!("transform a.gltf {flags} -o b.glb"));
            for at in CLIP_TIMES {
                assert_same_pose(
                    &scratch.posed("b.glb", at),
                    &transformed(&scratch.posed("a.gltf", at), &matrix),
                    (seed, &flags, at),
                );
                for node in ["eye", "socket", "b2"] {
                    let (before, after) =
                        (matrix * scratch.world("a.gltf", node, at), scratch.world("b.glb", node, at));
                    let sight = |world: Mat4| world.z_axis.normalize();
                    assert!(after.w_axis.abs_diff_eq(before.w_axis, 1e-3), "{seed} {flags} {node}");
                    assert!(node != "eye" || sight(after).abs_diff_eq(sight(before), 1e-4), "{seed} {flags}");
                }
            }
            scratch.ok(&format!("transform b.glb {} -o c.glb", flag(&matrix.inverse())));
            scratch.assert_same_animation("c.glb", "a.gltf", (seed, &flags, "undone"));
            if !flags.contains("0.5") {
                assert_eq!(scratch.document("b.glb")["meshes"].as_array().unwrap().len(), 3, "{seed} {flags}");
                assert_eq!(scratch.document("b.glb")["nodes"].as_array().unwrap().len(), 15, "{seed} {flags}");
            }
        }
    }
}

#[test]
fn the_geometry_changes_and_not_its_node() {
    let scratch = Scratch::new();
    scratch.ok("transform props/crate.obj --node crate --scale 0.5 --translate 7,0,0 -o a.gltf");
    scratch.ok("transform a.gltf --translate 0,1,0 -o b.gltf");
    assert_eq!(scratch.document("b.gltf")["nodes"], scratch.document("a.gltf")["nodes"]);
    assert_eq!(scratch.json("bounds a.gltf --space object")["min"], json!([-0.5, 0.0, -0.5]));
    assert_eq!(scratch.json("bounds b.gltf --space object")["min"], json!([-0.5, 2.0, -0.5]));
    scratch.ok("transform a.gltf --space object --translate 0,1,0 -o b.gltf");
    assert_eq!(scratch.json("bounds b.gltf")["min"], json!([6.75, 0.5, -0.25]));
}

#[test]
fn stretching_a_character_again_adds_no_node() {
    let scratch = Scratch::new();
    scratch.ok("convert characters/arm_z_up.mesh -o a.glb");
    let counts = [0; 3].map(|_| {
        scratch.ok("transform a.glb --scale 1,2,3 --rotate 0,30,0 --in-place");
        scratch.json("info a.glb")["nodes"].clone()
    });
    assert!(counts[0] == counts[1] && counts[1] == counts[2], "{counts:?}");
}

#[test]
fn a_mesh_and_its_clips_still_fit_when_transformed_apart() {
    let scratch = Scratch::new();
    scratch.ok("convert characters/arm.gltf -o a.mesh --mesh-version 14 --keep-axes");
    scratch.ok("convert characters/arm.gltf -o a.anim --keep-axes");
    let (flags, matrix) = &cases()[4];
    scratch.ok(&format!("transform a.mesh a.bend.anim {flags} --in-place"));
    scratch.ok("convert a.mesh --attach-anim a.bend.anim -o a.glb --keep-axes");
    for at in [None, Some((0, 0.5))] {
        assert_same_pose(
            &scratch.posed("a.glb", at),
            &transformed(&scratch.posed("characters/arm.gltf", at), matrix),
            at,
        );
    }
}

#[test]
fn instances_follow() {
    let scratch = Scratch::new();
    let mut builder = Builder::default();
    let attributes = json!({
        "TRANSLATION": builder.floats(&[[1.0, 0.0, 0.0], [0.0, 2.0, 3.0]]),
        "ROTATION": builder.floats(&[[0.0, 0.6, 0.0, 0.8], [0.0, 0.0, 0.8, 0.6]]),
    });
    let nodes = json!([{"mesh": 0, "translation": [0, 0, 1], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}]);
    let primitive = json!({"attributes": {"POSITION": builder.triangle()}});
    scratch.write("a.gltf", builder.finish(primitive, json!({"nodes": nodes})));
    // The viewer knows no instances, and an OBJ has them baked.
    let baked = |file: &str| {
        scratch.ok(&format!("convert {file} -o baked.obj"));
        scratch.ok("convert baked.obj -o baked.glb");
        scratch.posed("baked.glb", None)
    };
    for (flags, matrix) in cases() {
        for more in ["", "--flatten", "--surface 0"] {
            scratch.ok(&format!("transform a.gltf {flags} {more} -o b.glb"));
            assert_same_pose(&baked("b.glb"), &transformed(&baked("a.gltf"), &matrix), (&flags, more));
        }
    }
}

#[test]
fn a_node_moves_in_each_space_and_its_children_follow() {
    let scratch = Scratch::new();
    for seed in 0..SEEDS / 2 {
        let mut document: serde_json::Value = serde_json::from_str(&random_rig(seed)).unwrap();
        scratch.write("a.gltf", document.to_string());
        // The same file with all meshes but those under `b1` taken away.
        let nodes = document["nodes"].as_array_mut().unwrap().iter_mut().filter(|node| node["name"] != "prop");
        for node in nodes {
            node.as_object_mut().unwrap().retain(|key, _| key != "mesh" && key != "skin");
        }
        scratch.write("prop.gltf", document.to_string());
        for (flags, matrix) in cases() {
            for (space, frame) in [("world", None), ("parent", Some("b0")), ("object", Some("b1"))] {
                scratch.ok(&format!("transform prop.gltf --node b1 --space {space} {flags} -o b.glb"));
                let frame = frame.map_or(Mat4::IDENTITY, |node| scratch.world("a.gltf", node, None));
                let expected = transformed(&scratch.posed("prop.gltf", None), &(frame * matrix * frame.inverse()));
                assert_same_pose(&scratch.posed("b.glb", None), &expected, (seed, &flags, space));
                assert!(scratch.world("b.glb", "n1", None).abs_diff_eq(scratch.world("a.gltf", "n1", None), 1e-6));
            }
            scratch.ok(&format!("transform a.gltf --node * --space world {flags} -o b.glb"));
            for at in CLIP_TIMES {
                assert_same_pose(
                    &scratch.posed("b.glb", at),
                    &transformed(&scratch.posed("a.gltf", at), &matrix),
                    (seed, &flags, at),
                );
            }
        }
    }
    assert_eq!(scratch.warnings("transform a.gltf --node body --translate 1,0,0 -o b.glb"), ["skipped"]);
}

#[test]
fn chosen_surfaces_move_in_the_world_and_the_rest_stay() {
    let scratch = Scratch::new();
    for seed in 0..SEEDS / 2 {
        scratch.write("a.gltf", random_rig(seed));
        let part = |file: &str, flags: &str| {
            scratch.ok(&format!("extract {file} {flags} -o part.glb"));
            scratch.posed("part.glb", None)
        };
        for (flags, matrix) in cases() {
            let warnings =
                scratch.warnings(&format!("transform a.gltf --surface pair --surface body {flags} -o b.glb"));
            let expected = transformed(&part("a.gltf", "--surface pair --surface body"), &matrix);
            assert_same_pose(&part("b.glb", "--surface pair --surface body"), &expected, (seed, &flags));
            assert_eq!(warnings, ["suspicious"]);
        }
    }
    let report = scratch.json("transform props/crate.obj --surface 1 --translate 0,2,0 -o a.obj");
    assert_eq!(report["meshes_copied"], 0);
    let bounds = scratch.json("bounds a.obj --per-surface");
    assert_eq!(column(&bounds["surfaces"], "max"), [&json!([0.5, 1.0, 0.5]), &json!([0.5, 3.0, 0.5])]);
}

#[test]
fn a_morph_target_moves_and_the_base_stays() {
    let scratch = Scratch::new();
    let (flags, matrix) = &cases()[3];
    scratch.ok(&format!("transform characters/arm.gltf --morph flex {flags} -o a.gltf"));
    scratch.assert_same_animation("a.gltf", "characters/arm.gltf", "the base");
    let flexed = |file: &str| {
        let mut document = scratch.document(file);
        document["meshes"][0]["weights"] = json!([1]);
        scratch.write("flexed.gltf", document.to_string());
        scratch.posed("flexed.gltf", None)
    };
    assert_same_pose(&flexed("a.gltf"), &transformed(&flexed("characters/arm.gltf"), matrix), "the target");
    assert_contains(&scratch.error("transform a.gltf --morph flex --mirror x -o b.glb"), "inside out");
    assert_contains(&scratch.error("transform a.gltf --morph flux --scale 2 -o b.glb"), "nearest names are 'flex'");
}

#[test]
fn flattening_leaves_meshes_in_world_space_and_clips_as_they_were() {
    let scratch = Scratch::new();
    for seed in 0..2 * SEEDS {
        scratch.write("a.gltf", random_rig(seed));
        scratch.ok("transform a.gltf --flatten -o b.glb");
        scratch.assert_same_animation("b.glb", "a.gltf", seed);
        let viewer = scratch.viewer("b.glb");
        let mut mesh_nodes = viewer.gltf.nodes().filter(|node| node.mesh().is_some());
        assert!(mesh_nodes.all(|node| viewer.worlds(None)[node.index()] == Mat4::IDENTITY), "{seed}");
        for (node, at) in ["eye", "socket"].into_iter().zip(CLIP_TIMES) {
            assert!(
                scratch.world("b.glb", node, at).w_axis.abs_diff_eq(scratch.world("a.gltf", node, at).w_axis, 1e-3)
            );
        }
        assert_eq!(scratch.json("transform b.glb --flatten -o c.glb")["meshes_copied"], 0);
        assert_eq!(scratch.json("info c.glb")["nodes"], scratch.json("info b.glb")["nodes"], "{seed}");
    }
    let mut document = scratch.document("levels/yard.gltf");
    document["nodes"][2] = json!({"mesh": 0, "rotation": [0, 0, 0.6, 0.8]});
    scratch.write("a.gltf", document.to_string());
    assert_eq!(scratch.json("transform a.gltf --flatten -o b.glb")["meshes_copied"], 1);
}

#[test]
fn fit_and_origin_hold_of_the_result() {
    let scratch = Scratch::new();
    let bounds = |input: &str, flags: &str| {
        scratch.ok(&format!("transform {input} {flags} -o a.glb"));
        mesh_core::Aabb::of(&points(&scratch.posed("a.glb", None)))
    };
    let stood = bounds("levels/yard.gltf", "--rotate 30,0,10 --fit 3 --origin bottom --translate 0,1,0");
    assert!(((stood.max - stood.min).max_element() - 3.0).abs() < 1e-5 && (stood.min.y - 1.0).abs() < 1e-5);
    assert!((stood.min + stood.max).with_y(0.0).length() < 1e-5);
    let centred = bounds("characters/arm.gltf", "--origin center");
    assert!((centred.min + centred.max).length() < 1e-5);
    assert!(bounds("characters/arm_z_up.mesh", "--translate 0,0,1 --origin bottom").min.y == 1.0);
    assert_eq!(bounds("props/crate.obj", "--origin 0.5,1,0.5 --scale 2").max, Vec3::ZERO);
    assert!((bounds("props/crate.obj", "--translate 0,-100%,0").min.y + 3f32.sqrt()).abs() < 1e-6);
    assert_eq!(bounds("props/crate.obj", "--node crate --fit 4 --origin center").min, Vec3::splat(-2.0));
}

#[test]
fn look_at_turns_the_front_to_the_target() {
    let scratch = Scratch::with("a.obj", "v 0 0 0\nv 0 0 1\nv 0 1 0\nf 1 2 3\n");
    let corners = |flags: &str| {
        scratch.ok(&format!("transform a.obj {flags} -o a.glb"));
        points(&scratch.posed("a.glb", None))
    };
    let is = |actual: Vec<Vec3>, expected: [[f32; 3]; 3]| {
        actual.iter().zip(expected).all(|(a, b)| a.abs_diff_eq(b.into(), 1e-6))
    };
    assert!(is(corners("--translate 0,0,5 --look-at 9,0,5"), [[0.0, 0.0, 5.0], [1.0, 0.0, 5.0], [0.0, 1.0, 5.0]]));
    assert!(is(corners("--look-at 9,0,0 --up -z"), [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, -1.0]]));
    assert!(is(corners("--look-at 9,0,0 --forward -z"), [[0.0; 3], [-1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]));
    assert!(is(corners("--look-at 0,9,0"), [[0.0; 3], [0.0, 1.0, 0.0], [0.0, 0.0, -1.0]]));
    assert_contains(&scratch.error("transform a.obj --look-at 0,9,0 --up y -o a.glb"), "parallel");
    assert_contains(&scratch.error("transform a.obj --look-at 0,0,0 -o a.glb"), "where the subject stands");

    for seed in 0..SEEDS {
        scratch.write("a.gltf", random_rig(seed));
        for (flags, target) in [
            ("1,2,3 --space world", Vec3::new(1.0, 2.0, 3.0)),
            ("b0", scratch.world("a.gltf", "b0", None).w_axis.truncate()),
        ] {
            scratch.ok(&format!("transform a.gltf --node prop --look-at {flags} -o b.glb"));
            let (world, tree) =
                (scratch.world("b.glb", "prop", None), scratch.json("info --tree b.glb")["tree"].clone());
            let sight = (target - scratch.world("a.gltf", "prop", None).w_axis.truncate()).normalize();
            assert!(world.z_axis.truncate().normalize().abs_diff_eq(sight, 1e-4), "{seed} {flags}");
            let prop = tree.as_array().unwrap().iter().find(|node| node["name"] == "prop").unwrap();
            assert!(vector(&prop["forward"]).abs_diff_eq(sight, 1e-4));
        }
    }
}

#[test]
fn the_tree_shows_local_and_world_transforms() {
    let scratch = Scratch::new();
    let tree = &scratch.json("info --tree characters/arm.gltf")["tree"];
    assert_eq!(
        json!([column(tree, "name"), column(tree, "parent")]),
        json!([["rig", "shoulder", "elbow", "arm"], [null, 0, 1, null]])
    );
    assert_eq!(
        (&tree[2]["local"]["translation"], tree[2]["world"]["matrix"][7].as_f64()),
        (&json!([0.0, 1.0, 0.0]), Some(2.0))
    );
    let text = scratch.ok("info --tree characters/arm.gltf").text();
    assert_contains(&text, "    node 2 'elbow', bone\n");
    assert_contains(&text, "| world  translate 1,2,0 rotate 0,90,0 scale 2,2,2 forward 1,0,0");
    assert_eq!(scratch.json("info --tree levels/yard.gltf")["tree"][1]["world"]["sheared"], true);
}

#[test]
fn ground_bends_over_a_sphere_as_geometry_says() {
    let scratch = Scratch::new();
    scratch.ok("make plane --size 200 --step 50 -o flat.glb");
    scratch.ok("transform flat.glb --translate 0,3,0 --geodetic 48,11,7 --ellipsoid 100 -o bent.glb");
    for (flat, bent) in
        scratch.posed("flat.glb", None).as_flattened().iter().zip(scratch.posed("bent.glb", None).as_flattened())
    {
        let angle = flat.position.length() / 100.0;
        let outward = flat.position.normalize_or_zero() * angle.sin() + Vec3::Y * angle.cos();
        assert!(bent.position.abs_diff_eq(outward * 110.0 - Vec3::Y * 107.0, 1e-4), "{bent:?}");
        assert!(bent.normal.abs_diff_eq(outward, 1e-5) && bent.tangent.dot(outward).abs() < 1e-5, "{bent:?}");
    }
}

/// The meridian of WGS 84 is 10,001,965.729 m from the equator to the pole, where the polar radius is 6,356,752.314 m.
#[test]
fn a_far_node_is_bent_without_losing_digits() {
    let scratch = Scratch::with("a.obj", "v 0 0 0\nv 1 0 0\nv 0 0 -1\nf 1 2 3\n");
    scratch.ok("transform a.obj --node 0 --translate 0,0,-10001965.729 -o a.glb");
    scratch.ok("transform a.glb --geodetic 0,30,0 -o b.glb");
    let scene = scratch.scene("b.glb");
    let world = scene.world_transforms()[scene.nodes.iter().position(|node| node.mesh.is_some()).unwrap()];
    let [pole, _, beyond] =
        [0, 1, 2].map(|at| world.transform_point3(scene.meshes[0].surfaces[0].positions[at].as_dvec3()));
    assert!(pole.distance(DVec3::new(0.0, -6_378_137.0, -6_356_752.314)) < 0.002, "{pole}");
    assert!((beyond - pole).abs_diff_eq(DVec3::NEG_Y, 1e-4), "{}", beyond - pole);
}

#[test]
fn bad_transforms_are_refused() {
    let scratch = Scratch::new();
    for flags in ["--scale 1,0,1", "--matrix 1,2,3,2,4,6,0,0,1", "--node 0 --scale 0"] {
        assert_contains(&scratch.error(&format!("transform props/crate.obj {flags} -o a.glb")), "singular");
    }
    assert_contains(
        &scratch.error("transform props/crate.obj --scale 3e38 --translate 0,3e38,0 -o a.glb"),
        "too-large",
    );
    assert_contains(
        &scratch.error("transform levels/yard.gltf --node rok --scale 2 -o a.glb"),
        "nearest names are 'rock'",
    );
    for flags in [
        "",
        "--matrix 1,0,0,0,0,1,0,0,0,0,1,0,5,0,0,1",
        "--geodetic 91,0,0",
        "--scale 2 --space parent",
        "--rotate 1,2",
    ] {
        assert_eq!(scratch.run(&format!("transform props/crate.obj {flags} -o a.glb")).code, 2, "{flags}");
    }
    assert!(!scratch.path("a.glb").exists());
}
