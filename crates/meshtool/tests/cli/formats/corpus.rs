//! Conversions of the real files in the corpus.

use serde_json::{Value, json};

use super::tets::volumes;
use crate::support::corpus::{corpus_path, quoted};
use crate::support::viewer::{Viewer, area, assert_same, obj_triangles, y_up_to_z_up};
use crate::support::{Scratch, column, files};

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn unigine_files_give_their_counts_and_come_back_byte_for_byte() {
    let scratch = Scratch::new();
    let expected: Value = serde_json::from_slice(&scratch.read(corpus_path("unigine/expected.json"))).unwrap();
    assert_eq!(expected.as_object().unwrap().len(), files(&corpus_path("unigine"), &["mesh", "anim"]).len());
    for (name, expected) in expected.as_object().unwrap() {
        let (path, copy) = (corpus_path("unigine").join(name), format!("a.{}", name.rsplit('.').next().unwrap()));
        let info = scratch.json(&format!("info {}", quoted(&path)));
        assert_eq!(
            json!([info["bones"].as_array().unwrap().len(), column(&info["animations"], "frames")]),
            json!([expected["bones"], expected["frames"]]),
            "{name}"
        );
        for key in ["name", "triangles", "positions", "vertices"] {
            assert_eq!(column(&info["surfaces"], key), column(&expected["surfaces"], key), "{name}");
        }
        assert!(scratch.warnings(&format!("convert {} -o {copy}", quoted(&path))).is_empty());
        assert!(scratch.read(&copy) == scratch.read(&path), "{name}");
    }
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn ms14_becomes_the_engines_own_ms15() {
    let scratch = Scratch::new();
    scratch.ok(&format!(
        "convert {} -o a.mesh --mesh-version 15",
        quoted(&corpus_path("unigine/ms14/material_ball.mesh"))
    ));
    let [ours, theirs] = [scratch.path("a.mesh"), corpus_path("unigine/ms15/material_ball.mesh")]
        .map(|it| scratch.ok(&format!("convert {} -o -", quoted(&it))));
    assert!(ours.stdout == theirs.stdout);
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn gltf_models_look_and_move_the_same_in_every_format() {
    let (scratch, mut compared) = (Scratch::new(), 0);
    for path in files(&corpus_path("gltf"), &["gltf", "glb"]) {
        let Some(source) = Viewer::try_open(&path) else { continue };
        for output in ["a.glb", "a.obj", "a.mesh --match-axes"] {
            scratch.ok(&format!("convert {} -o {output}", quoted(&path)));
        }
        scratch.ok("convert a.mesh -o b.glb --keep-axes");
        let [direct, by_mesh] = ["a.glb", "b.glb"].map(|name| Viewer::open(&scratch.path(name)));
        assert_same(&obj_triangles(&scratch.path("a.obj")), &source.triangles(None), 2e-5, &path);
        let moves_nodes = |clip: &gltf::Animation| {
            clip.channels().any(|it| it.target().property() != gltf::animation::Property::MorphTargetWeights)
        };
        let clips = source.gltf.animations().filter(moves_nodes).enumerate();
        let times =
            clips.flat_map(|(kept, clip)| [0.0, 0.2, 0.6].map(|time| [Some((clip.index(), time)), Some((kept, time))]));
        for [at, at_in_mesh] in times.chain([[None; 2]]) {
            assert_same(&direct.triangles(at), &source.triangles(at), 0.0, (&path, at));
            assert_same(&by_mesh.triangles(at_in_mesh), &y_up_to_z_up(source.triangles(at)), 1e-3, (&path, at));
        }
        compared += 1;
    }
    assert!(compared > 25, "only {compared} were compared");
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn gltf_to_gltf_keeps_the_document() {
    let scratch = Scratch::new();
    for path in files(&corpus_path("gltf"), &["gltf", "glb"]) {
        assert!(scratch.warnings(&format!("convert {} -o a.glb", quoted(&path))).is_empty(), "{path:?}");
        let (before, after) = (scratch.document(&path), scratch.document("a.glb"));
        for key in ["asset", "scene", "materials", "textures", "samplers", "cameras", "extensions", "extras"] {
            assert_eq!(before[key], after[key], "{path:?}: {key}");
        }
        for (list, key) in ["nodes", "meshes", "scenes", "skins", "animations", "images"]
            .into_iter()
            .flat_map(|list| ["name", "extras", "children", "mesh", "channels"].map(|key| (list, key)))
        {
            assert!(
                before.get(list).is_none() || column(&before[list], key) == column(&after[list], key),
                "{path:?}: {list} {key}"
            );
        }
    }
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn draco_decodes_to_the_plain_model() {
    let scratch = Scratch::new();
    scratch.ok(&format!("convert {} -o a.glb", quoted(&corpus_path("gltf/CesiumMilkTruckDraco/CesiumMilkTruck.gltf"))));
    let [ours, plain] = [scratch.path("a.glb"), corpus_path("gltf/CesiumMilkTruck.glb")]
        .map(|path| area(&Viewer::open(&path).triangles(None)));
    assert!((ours / plain - 1.0).abs() < 2e-3, "{ours} and {plain}");
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn obj_models_survive_being_rewritten() {
    let scratch = Scratch::new();
    for path in files(&corpus_path("obj"), &["obj"]) {
        scratch.ok(&format!("convert {} -o a.obj", quoted(&path)));
        for (before, after) in scratch.scene(&path).surfaces().zip(scratch.scene("a.obj").surfaces()) {
            let essence = |it: &mesh_core::Surface| {
                (
                    it.name.clone(),
                    it.positions.clone(),
                    it.position_indices.clone(),
                    it.normals.clone(),
                    it.polygons.clone(),
                )
            };
            let [uvs_before, uvs_after] = [before, after].map(|it| it.uv_set(0).cloned().unwrap_or_default());
            let same_uv = |(a, b): (&glam::Vec2, &glam::Vec2)| a.abs_diff_eq(*b, f32::EPSILON);
            assert!(uvs_before.len() == uvs_after.len() && uvs_before.iter().zip(&*uvs_after).all(same_uv), "{path:?}");
            assert!(essence(before) == essence(after), "{path:?}: {}", before.name);
        }
    }
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn clips_attach_to_the_actor() {
    let scratch = Scratch::new();
    let [actor, walk, jump] = ["ms11/actor_00.mesh", "an10/walk_fwd.anim", "an10/jump.anim"]
        .map(|name| quoted(&corpus_path("unigine").join(name)));
    assert_eq!(
        scratch.warnings(&format!("convert {actor} --attach-anim {walk} --attach-anim {jump} -o a.glb")),
        ["missing-bone"]
    );
    let clips = &scratch.json("info a.glb")["animations"];
    assert_eq!(json!([column(clips, "name"), column(clips, "frames")]), json!([["walk_fwd", "jump"], [26, 2]]));
    let viewer = Viewer::open(&scratch.path("a.glb"));
    let [still, walking] = [None, Some((0, 0.4))].map(|at| viewer.triangles(at));
    assert!(still != walking && (area(&walking) / area(&still) - 1.0).abs() < 0.1);
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn tetrahedra_have_the_counts_and_volumes_that_meshio_gives() {
    let expected = [
        ("armadillo_4k/armadillo_4k.ele", 3717, 1860),
        ("cuubat.msh", 1391, 2000),
        // As Gmsh saves it again, since meshio cannot read its data section.
        ("hand.msh", 29998, 160),
        ("nested_cubes.msh", 520, 1000),
        ("octopus-low.mesh", 1140, 9),
        ("torus.vtk", 4436, 569),
    ];
    for (name, count, thousandths) in expected {
        let scene = Scratch::new().scene(corpus_path("tet").join(name));
        assert_eq!(scene.meshes[0].surfaces[0].element_count(), count, "{name}");
        assert_eq!(volumes(&scene).iter().map(|(_, volume)| volume).sum::<i64>(), thousandths, "{name}");
    }
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn stl_and_ply_keep_every_triangle_in_both_encodings() {
    let scratch = Scratch::new();
    let sources = files(&corpus_path("other"), &["stl", "STL", "ply"]);
    assert!(!sources.is_empty());
    let triangles = |input: &str| {
        scratch.ok(&format!("convert {input} -o a.obj"));
        obj_triangles(&scratch.path("a.obj"))
    };
    for source in sources {
        let (expected, extension) = (triangles(&quoted(&source)), source.extension().unwrap().display());
        for encoding in ["text", "binary"] {
            scratch.ok(&format!("convert {} -o b.{extension} --encoding {encoding}", quoted(&source)));
            assert_same(&triangles(&format!("b.{extension}")), &expected, 0.0, &source);
        }
    }
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn fbx_characters_move_the_same_as_split_unigine_files() {
    let scratch = Scratch::new();
    let sources = files(&corpus_path("other"), &["fbx"]);
    assert!(!sources.is_empty());
    for source in sources {
        let convert = |output: &str| scratch.json(&format!("convert {} --match-axes -o {output}", quoted(&source)));
        convert("a.glb");
        convert("b.mesh_skinned");
        let clips = convert("b.anim --anim-version 12 --fps 120")["outputs"].clone();
        let attached: String =
            clips.as_array().unwrap().iter().map(|it| format!(" --attach-anim '{}'", it.as_str().unwrap())).collect();
        scratch.ok(&format!("convert b.mesh_skinned{attached} --match-axes -o b.glb"));
        let [direct, split] = ["a.glb", "b.glb"].map(|name| Viewer::open(&scratch.path(name)));
        let clips = 0..direct.gltf.animations().count();
        for at in [None].into_iter().chain(clips.map(|clip| Some((clip, 0.5)))) {
            assert_same(&split.triangles(at), &direct.triangles(at), 2e-2, (&source, at));
        }
    }
}
