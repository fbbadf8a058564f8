//! `merge`.

use serde_json::{Value, json};

use crate::support::poses::{CLIP_TIMES, assert_same_pose};
use crate::support::rigs::{bone_chain, random_rig};
use crate::support::viewer::volume;
use crate::support::{Scratch, TRIANGLE, assert_contains, column};

#[test]
fn merged_files_show_what_each_did() {
    let scratch = Scratch::new();
    for seed in 0..6 {
        scratch.write("a.gltf", random_rig(seed));
        scratch.write("b.gltf", random_rig(seed + 100));
        for flags in ["", "--by-material", "--single"] {
            scratch.ok(&format!("merge a.gltf b.gltf --keep-skeletons {flags} -o c.glb"));
            for at in CLIP_TIMES {
                assert_same_pose(
                    &scratch.posed("c.glb", at),
                    &[scratch.posed("a.gltf", at), scratch.posed("b.gltf", at)].concat(),
                    (seed, flags, at),
                );
            }
        }
    }
}

#[test]
fn surfaces_join_by_material_or_into_one() {
    let scratch = Scratch::new();
    scratch.ok("transform props/crate.obj --translate 3,0,0 -o props/far.obj");
    let both = "props/crate.obj props/far.obj";
    let report = scratch.json(&format!("merge {both} --by-material -o out/a.obj"));
    assert_eq!(json!([report["files"], report["surfaces_before"], report["surfaces_after"]]), json!([2, 4, 2]));
    assert_eq!(scratch.names("out/a.obj", "materials"), scratch.names("props/crate.obj", "materials"));
    let faces = |file: &str| scratch.text(file).lines().filter(|line| line.starts_with("f ")).count();
    assert_eq!(faces("out/a.obj"), 2 * faces("props/crate.obj"));

    assert_eq!(scratch.warnings(&format!("merge {both} --name boxes -o a.glb")), ["lost-material"]);
    assert_eq!(scratch.names("a.glb", "surfaces"), ["boxes"]);
    assert!((volume(&scratch.viewer("a.glb").triangles(None)) - 2.0).abs() < 1e-5);
    scratch.ok(&format!("merge {both} --surface 1 --surface 3 -o a.glb"));
    assert_eq!(scratch.names("a.glb", "surfaces").len(), 3);
    scratch.ok(&format!("merge {both} --out-dir each"));
    assert!(scratch.path("each/crate.obj").exists() && scratch.path("each/far.obj").exists());
}

#[test]
fn a_part_that_lacks_an_attribute_gets_a_neutral_one() {
    let scratch = Scratch::with("plain.obj", TRIANGLE);
    scratch.write("red.obj", "v 0 0 0 1 0 0\nv 0 1 0 1 0 0\nv 0 0 1 1 0 0\nvn 1 0 0\nf 1//1 2//1 3//1\n");
    scratch.ok("merge plain.obj red.obj --single -o a.glb");
    let surface = &scratch.scene("a.glb").meshes[0].surfaces[0];
    assert_eq!((surface.normals[0], surface.normals[3]), (glam::Vec3::Z, glam::Vec3::X));
    assert_eq!((surface.color_sets[0][0].y, surface.color_sets[0][3].y), (1.0, 0.0));
}

#[test]
fn skeletons_unite_by_name() {
    let scratch = Scratch::with("long.gltf", bone_chain(10));
    scratch.write("short.gltf", bone_chain(7));
    scratch.ok("run --step 'rename --bone tip=bone5 --bone end=bone6' --step 'extract --drop --animation *' short.gltf -o coat.glb");
    for line in ["long.gltf coat.glb", "coat.glb long.gltf"] {
        let report = scratch.json(&format!("merge {line} -o a.glb"));
        assert_eq!((&report["bones_united"], &report["warnings"]), (&json!(7), &json!([])));
        assert!(scratch.names("a.glb", "bones").len() == 10 && scratch.names("a.glb", "bones")[7] == "bone7");
        let mut coat = scratch.document("short.gltf");
        coat["animations"][0]["channels"].as_array_mut().unwrap().pop();
        scratch.write("curled.gltf", coat.to_string());
        for at in CLIP_TIMES {
            assert_same_pose(
                &scratch.posed("a.glb", at),
                &[scratch.posed("long.gltf", at), scratch.posed("curled.gltf", at)].concat(),
                (line, at),
            );
        }
    }
    scratch.ok("merge characters/arm.gltf characters/arm.gltf -o a.glb");
    assert_eq!(scratch.names("a.glb", "tree"), ["rig", "shoulder", "elbow", "arm", "arm"]);
    assert_eq!(scratch.names("a.glb", "animations"), ["bend", "hop"]);

    scratch.ok("transform characters/arm.gltf --node shoulder --translate 1,0,0 -o far.glb");
    assert_eq!(scratch.warnings("merge characters/arm.gltf far.glb -o a.glb"), ["suspicious", "renamed"]);
    assert_eq!(scratch.names("a.glb", "animations"), ["bend", "hop", "hop_2"]);
}

#[test]
fn a_folded_skeleton_unites_with_its_source() {
    let scratch = Scratch::new();
    scratch.ok("run --step 'rename --animation *=*2' characters/arm.gltf -o a.mesh");
    scratch.ok("merge characters/arm.gltf a.mesh -o a.glb");
    let expected = scratch.posed("characters/arm.gltf", Some((1, 0.5)));
    assert_same_pose(&scratch.posed("a.glb", Some((3, 0.5))), &[&expected[..], &expected].concat(), "hop2");
}

#[test]
fn textures_cameras_lights_and_notices_of_every_file_survive() {
    let scratch = Scratch::new();
    for (name, shade) in [("a", 10u8), ("b", 200)] {
        image::RgbImage::from_pixel(1, 1, image::Rgb([shade; 3])).save(scratch.path(format!("{name}.png"))).unwrap();
        let mut document = scratch.document("levels/yard.gltf");
        let added = json!({
            "images": [{"uri": format!("{name}.png")}],
            "samplers": [{"magFilter": 9728 + u32::from(name == "b")}],
            "textures": [{"source": 0, "sampler": 0}],
            "materials": [{"name": "stone", "extensions": {"KHR_materials_clearcoat": {"clearcoatTexture": {"index": 0}}}}],
            "extensions": {"KHR_lights_punctual": {"lights": [{"type": "point", "name": name}]}},
            "asset": {"version": "2.0", "copyright": name},
        });
        for (key, value) in added.as_object().unwrap() {
            document[key] = value.clone();
        }
        document["cameras"][0]["name"] = name.into();
        document["nodes"][4]["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});
        document["nodes"][4]["extras"] = name.into();
        scratch.write(format!("{name}.gltf"), document.to_string());
    }
    let report = scratch.json("merge props/crate.obj a.gltf b.gltf a.gltf -o out/c.gltf");
    assert_contains(&report["warnings"].to_string(), "only the first file of a merge keeps its EXAMPLE_patrol");
    let merged = scratch.document("out/c.gltf");
    let follow = |array: &str, number: &Value| merged[array][number.as_u64().unwrap() as usize].clone();
    assert_eq!(column(&merged["materials"], "name").iter().filter(|name| **name == "stone").count(), 2);
    for (material, name, filter) in [(2, "a", 9728), (3, "b", 9729)] {
        let texture = follow(
            "textures",
            &merged["materials"][material]["extensions"]["KHR_materials_clearcoat"]["clearcoatTexture"]["index"],
        );
        assert_eq!(follow("samplers", &texture["sampler"])["magFilter"], filter);
        assert_eq!(
            scratch.read(format!("out/{}", follow("images", &texture["source"])["uri"].as_str().unwrap())),
            scratch.read(format!("{name}.png"))
        );
    }
    let eyes: Vec<&Value> = merged["nodes"].as_array().unwrap().iter().filter(|node| node["name"] == "eye").collect();
    for (eye, name) in eyes.iter().zip(["a", "b", "a"]) {
        let light = eye["extensions"]["KHR_lights_punctual"]["light"].as_u64().unwrap() as usize;
        let light = &merged["extensions"]["KHR_lights_punctual"]["lights"][light];
        assert_eq!(
            json!([eye["extras"], follow("cameras", &eye["camera"])["name"], light["name"]]),
            json!([name, name, name])
        );
    }
    assert_eq!((eyes.len(), &merged["asset"]["copyright"]), (3, &json!("a; b")));
}

#[test]
fn a_merge_writes_nothing_unless_every_input_is_good() {
    let scratch = Scratch::with("bad.obj", "v 0 0 0\nf 1 2 3\n");
    assert_contains(&scratch.error("merge props/crate.obj bad.obj -o a.glb"), "line 2 | merging 'bad.obj'");
    assert_contains(&scratch.error("merge props/crate.obj gone/*.obj -o a.glb"), "no mesh file");
    assert!(!scratch.path("a.glb").exists());
    assert_contains(&scratch.error("merge props/crate.obj levels/stairs.obj -o levels/stairs.obj"), "replaces-input");
    assert_eq!(
        scratch.json("run --step merge --step cook props levels/stairs.obj -o a.cooked")["steps"][0]["files"],
        2
    );
}
