//! Real files, from the folder that `MESHTOOL_CORPUS` names.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::commands::assert_rays_agree;
use crate::support::{self, Scratch, column, files};
use crate::viewer::{Viewer, area, assert_same, obj_triangles, turned_up};

pub fn folder(name: &str) -> PathBuf {
    support::corpus().expect("MESHTOOL_CORPUS is not set").join(name)
}

pub fn quoted(path: &Path) -> String {
    format!("'{}'", path.display())
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn unigine_files_give_their_counts_and_come_back_byte_for_byte() {
    let scratch = Scratch::new();
    let expected: Value = serde_json::from_slice(&scratch.read(folder("unigine/expected.json"))).unwrap();
    assert_eq!(expected.as_object().unwrap().len(), files(&folder("unigine"), &["mesh", "anim"]).len());
    for (name, expected) in expected.as_object().unwrap() {
        let (path, copy) = (folder("unigine").join(name), format!("a.{}", name.rsplit('.').next().unwrap()));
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
    scratch.ok(&format!("convert {} -o a.mesh --mesh-version 15", quoted(&folder("unigine/ms14/material_ball.mesh"))));
    let [ours, theirs] = [scratch.path("a.mesh"), folder("unigine/ms15/material_ball.mesh")]
        .map(|it| scratch.ok(&format!("convert {} -o -", quoted(&it))));
    assert!(ours.stdout == theirs.stdout);
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn the_main_job_gives_the_same_bytes_at_any_thread_count() {
    let scratch = Scratch::new();
    let [unigine, obj, gltf, collision] = ["unigine", "obj", "gltf", "collision"].map(|name| quoted(&folder(name)));
    for threads in [1, 3] {
        scratch.ok(&format!("convert {unigine} {obj} --out-dir {threads}/glb --to glb --match-axes -j {threads}"));
        scratch.ok(&format!("convert {gltf} --out-dir {threads}/mesh --to mesh --match-axes -j {threads}"));
        scratch.ok(&format!("cook {collision} --out-dir {threads}/collision --json -j {threads}"));
    }
    assert!(scratch.listing("1").len() > 100 && scratch.listing("1") == scratch.listing("3"));
    for name in scratch.listing("1") {
        assert!(scratch.read(format!("1/{name}")) == scratch.read(format!("3/{name}")), "{name}");
    }
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn gltf_models_look_and_move_the_same_in_every_format() {
    let (scratch, mut compared) = (Scratch::new(), 0);
    for path in files(&folder("gltf"), &["gltf", "glb"]) {
        let Some(source) = Viewer::try_open(&path) else { continue };
        for output in ["a.glb", "a.obj", "a.mesh --match-axes"] {
            scratch.ok(&format!("convert {} -o {output}", quoted(&path)));
        }
        scratch.ok("convert a.mesh -o b.glb");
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
            assert_same(&by_mesh.triangles(at_in_mesh), &turned_up(source.triangles(at)), 1e-3, (&path, at));
        }
        compared += 1;
    }
    assert!(compared > 25, "only {compared} were compared");
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn gltf_to_gltf_keeps_the_document() {
    let scratch = Scratch::new();
    for path in files(&folder("gltf"), &["gltf", "glb"]) {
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
    scratch.ok(&format!("convert {} -o a.glb", quoted(&folder("gltf/CesiumMilkTruckDraco/CesiumMilkTruck.gltf"))));
    let [ours, plain] = [scratch.path("a.glb"), folder("gltf/CesiumMilkTruck.glb")]
        .map(|path| area(&Viewer::open(&path).triangles(None)));
    assert!((ours / plain - 1.0).abs() < 2e-3, "{ours} and {plain}");
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn obj_models_survive_being_rewritten() {
    let scratch = Scratch::new();
    for path in files(&folder("obj"), &["obj"]) {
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
        .map(|name| quoted(&folder("unigine").join(name)));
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
fn cooked_rays_agree_with_brute_force() {
    let scratch = Scratch::new();
    for path in files(&folder("collision"), &["obj"]) {
        assert_rays_agree(&scratch.ok(&format!("cook {} -o -", quoted(&path))).stdout, &obj_triangles(&path));
    }
}

/// For each corner of a model, the tangent that it has and the one that is generated.
fn tangent_pairs(scratch: &Scratch, path: &Path) -> Vec<[glam::Vec4; 2]> {
    scratch.ok(&format!("gen-tangents {} -o a.glb", quoted(path)));
    let corners = |scene: mesh_core::Scene| -> Vec<glam::Vec4> {
        let mapped = scene.surfaces().filter(|surface| surface.uv_set(0).is_some());
        mapped.flat_map(|it| it.corner_vertices().iter().map(|&vertex| it.tangents[vertex as usize])).collect()
    };
    corners(scratch.scene(path)).into_iter().zip(corners(scratch.scene("a.glb"))).map(Into::into).collect()
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn tangents_agree_with_those_supplied() {
    let pairs = tangent_pairs(&Scratch::new(), &folder("gltf/NormalTangentMirrorTest/NormalTangentMirrorTest.gltf"));
    let worst = pairs.iter().map(|[supplied, ours]| supplied.distance(*ours)).fold(0.0, f32::max);
    println!("the worst of {} corners differs by {worst}", pairs.len());
    assert!(worst < 1e-2 && pairs.iter().any(|[supplied, _]| supplied.w < 0.0));
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn tangent_signs_agree_with_the_engines() {
    let (scratch, mut agreeing, mut total) = (Scratch::new(), 0, 0);
    for path in files(&folder("unigine"), &["mesh"]) {
        let pairs = tangent_pairs(&scratch, &path);
        let same = pairs.iter().filter(|[engine, ours]| engine.w == ours.w).count();
        if same < pairs.len() {
            println!("{path:?}: {same} of {}", pairs.len());
        }
        (agreeing, total) = (agreeing + same, total + pairs.len());
    }
    println!("{agreeing} of {total} signs agree");
    assert!(agreeing as f64 > 0.98 * total as f64);
}
