//! `--attach-anim` and `merge` between files that hold one rig in different numbers.

use std::f32::consts::FRAC_PI_2;

use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};

use crate::support::viewer::{Triangle, assert_same};
use crate::support::{Builder, Scratch, assert_contains};

/// A chain of bones, each with its offset from the one before.
const BONES: [(&str, [f32; 3]); 4] =
    [("hips", [0.0, 1.0, 0.1]), ("spine", [0.0, 0.5, 0.0]), ("arm", [0.4, 0.1, 0.0]), ("hand", [0.0, 0.2, 0.3])];

/// The transform of a bone relative to its parent, at time 0 (the bind pose) or 1.
fn local(bone: usize, time: f32) -> Mat4 {
    let axis = Vec3::new(1.0, bone as f32, 2.0).normalize();
    let stride = if bone == 0 { Vec3::new(0.0, 0.2, 1.0) * time } else { Vec3::ZERO };
    Mat4::from_rotation_translation(Quat::from_axis_angle(axis, 0.2 + 0.6 * time), Vec3::from(BONES[bone].1) + stride)
}

fn world(bone: usize, time: f32) -> Mat4 {
    (0..=bone).map(|above| local(above, time)).product()
}

/// One triangle on each bone, where the closed form puts it.
fn skin(time: f32) -> Vec<Triangle> {
    let on_bone = |bone| [Vec3::ZERO, Vec3::X, Vec3::Z].map(|corner| world(bone, time).transform_point3(corner * 0.2));
    (0..BONES.len()).map(on_bone).collect()
}

/// How one exporter stores the rig: under this node, and with every bone's own coordinates changed by this frame.
#[derive(Clone, Copy, Debug)]
struct Style {
    armature: Mat4,
    frame: Mat4,
}

const PLAIN: Style = Style { armature: Mat4::IDENTITY, frame: Mat4::IDENTITY };

fn styles() -> [Style; 4] {
    let centimetres = Mat4::from_scale(Vec3::splat(0.01));
    let z_up = Mat4::from_rotation_x(-FRAC_PI_2);
    [
        PLAIN,
        Style { armature: z_up * centimetres, frame: centimetres },
        Style { armature: z_up, frame: z_up },
        Style {
            armature: Mat4::IDENTITY,
            frame: Mat4::from_rotation_z(FRAC_PI_2) * Mat4::from_scale(Vec3::splat(100.0)),
        },
    ]
}

fn trs(matrix: Mat4) -> Value {
    let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
    json!({"translation": translation.to_array(), "rotation": rotation.to_array(), "scale": scale.to_array()})
}

/// The character as a glTF. Its clip keys every node, the armature too, which it moves by `travel`.
fn character(style: Style, clip: &str, travel: Vec3) -> Value {
    let stored = |node: usize, time: f32| match node {
        0 => Mat4::from_translation(travel * time) * style.armature,
        1 => style.armature.inverse() * local(0, time) * style.frame,
        _ => style.frame.inverse() * local(node - 1, time) * style.frame,
    };
    let mut builder = Builder::default();
    let times = builder.floats(&[[0.0], [1.0]]);
    let mut nodes = Vec::new();
    let mut samplers = Vec::new();
    let mut channels = Vec::new();
    for (index, name) in ["Armature"].into_iter().chain(BONES.map(|(name, _)| name)).enumerate() {
        let mut node = trs(stored(index, 0.0));
        node["name"] = json!(name);
        if index < BONES.len() {
            node["children"] = json!([index + 1]);
        }
        nodes.push(node);
        let keys = [0.0, 1.0].map(|time| stored(index, time).to_scale_rotation_translation());
        for (path, output) in [
            ("scale", builder.floats(&keys.map(|key| key.0.to_array()))),
            ("rotation", builder.floats(&keys.map(|key| key.1.to_array()))),
            ("translation", builder.floats(&keys.map(|key| key.2.to_array()))),
        ] {
            channels.push(json!({"sampler": samplers.len(), "target": {"node": index, "path": path}}));
            samplers.push(json!({"input": times, "output": output}));
        }
    }
    nodes.push(json!({"mesh": 0, "skin": 0}));

    let positions = Vec::from_iter(skin(0.0).into_flattened().into_iter().map(|corner| corner.to_array()));
    let bones = Vec::from_iter((0..positions.len()).map(|vertex| [vertex as u8 / 3, 0, 0, 0]));
    let inverse_binds = [0, 1, 2, 3].map(|bone| (world(bone, 0.0) * style.frame).inverse().to_cols_array());
    let attributes = json!({
        "POSITION": builder.floats(&positions),
        "JOINTS_0": builder.accessor(&bones, 5121, "VEC4"),
        "WEIGHTS_0": builder.floats(&vec![[1.0, 0.0, 0.0, 0.0]; positions.len()]),
    });
    let rest = json!({
        "nodes": nodes,
        "scenes": [{"nodes": [0, 5]}],
        "skins": [{"joints": [1, 2, 3, 4], "inverseBindMatrices": builder.accessor(&inverse_binds, 5126, "MAT4")}],
        "animations": [{"name": clip, "samplers": samplers, "channels": channels}],
    });
    serde_json::from_str(&builder.finish(json!({"attributes": attributes}), rest)).unwrap()
}

/// The end of the clip of `clips` when it is attached to `mesh`.
fn attached(mesh: &Value, clips: &Value, clip_format: &str) -> Vec<Triangle> {
    let scratch = Scratch::with("mesh.gltf", mesh.to_string());
    scratch.write("source.gltf", clips.to_string());
    scratch.ok(&format!("convert source.gltf -o clips.{clip_format}"));
    scratch.ok(&format!("convert mesh.gltf --attach-anim clips.{clip_format} -o a.glb --strict"));
    scratch.viewer("a.glb").triangles(Some((1, 1.0)))
}

fn moved(triangles: Vec<Triangle>, matrix: Mat4) -> Vec<Triangle> {
    triangles.into_iter().map(|triangle| triangle.map(|corner| matrix.transform_point3(corner))).collect()
}

#[test]
fn the_motion_is_the_same_whatever_the_armature_the_unit_and_the_bone_axes() {
    for target in styles() {
        for source in styles() {
            let [mesh, clips] = [target, source].map(|style| character(style, "walk", Vec3::ZERO));
            for format in ["glb", "anim"] {
                assert_same(&attached(&mesh, &clips, format), &skin(1.0), 1e-4, (target, source, format));
            }
        }
    }
}

#[test]
fn merged_characters_share_a_skeleton_whatever_their_bone_axes_and_units() {
    for first in styles() {
        for second in styles() {
            let scratch = Scratch::with("a.gltf", character(first, "idle", Vec3::ZERO).to_string());
            scratch.write("b.gltf", character(second, "walk", Vec3::ZERO).to_string());
            assert_eq!(scratch.json("merge a.gltf b.gltf -o c.glb --strict")["bones_united"], 4);
            for (at, time) in [(None, 0.0), (Some((0, 1.0)), 1.0), (Some((1, 1.0)), 1.0)] {
                let both = [skin(time), skin(time)].concat();
                assert_same(&scratch.viewer("c.glb").triangles(at), &both, 1e-4, (first, second, at));
            }
        }
    }
}

#[test]
fn root_motion_on_the_armature_arrives_whether_the_character_has_that_node_or_not() {
    let travel = Vec3::new(3.0, 0.0, 1.0);
    let clips = character(styles()[1], "walk", travel);
    for name in ["Armature", "Rig"] {
        let mut mesh = character(PLAIN, "idle", Vec3::ZERO);
        mesh["nodes"][0]["name"] = json!(name);
        assert_same(&attached(&mesh, &clips, "glb"), &moved(skin(1.0), Mat4::from_translation(travel)), 1e-4, name);
    }
}

#[test]
fn a_character_keeps_its_place_and_its_size() {
    let place = Mat4::from_scale_rotation_translation(Vec3::splat(3.0), Quat::from_rotation_y(2.0), Vec3::X * 40.0);
    let mut mesh = character(styles()[2], "idle", Vec3::ZERO);
    let mut parent = trs(place);
    parent["children"] = json!([0]);
    mesh["nodes"].as_array_mut().unwrap().push(parent);
    mesh["scenes"][0]["nodes"] = json!([6, 5]);
    let clips = character(styles()[1], "walk", Vec3::ZERO);
    assert_same(&attached(&mesh, &clips, "glb"), &moved(skin(1.0), place), 1e-4, "placed");

    // A clip whose centimetres claim to be metres.
    let scratch = Scratch::with("small.gltf", character(PLAIN, "walk", Vec3::ZERO).to_string());
    scratch.ok("transform small.gltf --scale 100 -o giant.glb");
    scratch.ok("convert small.gltf --attach-anim giant.glb -o a.glb --strict");
    assert_same(&scratch.viewer("a.glb").triangles(Some((1, 1.0))), &skin(1.0), 1e-4, "giant");
}

#[test]
fn a_file_that_is_stored_lying_down_does_not_tip_the_character_over() {
    let z_up = styles()[2];
    for angle in [FRAC_PI_2, -FRAC_PI_2] {
        let fallen = |style: Style, clip: &str| {
            let mut file = character(style, clip, Vec3::ZERO);
            let hips = trs(style.armature.inverse() * Mat4::from_rotation_x(angle) * local(0, 0.0) * style.frame);
            for key in ["translation", "rotation"] {
                file["nodes"][1][key] = hips[key].clone();
            }
            file
        };
        for (target, source) in [(PLAIN, z_up), (z_up, PLAIN)] {
            let [mesh, clips] = [target, source].map(|style| character(style, "walk", Vec3::ZERO));
            assert_same(&attached(&mesh, &fallen(source, "walk"), "glb"), &skin(1.0), 1e-4, ("clips", angle, source));
            assert_same(&attached(&fallen(target, "idle"), &clips, "glb"), &skin(1.0), 1e-4, ("mesh", angle, target));
        }
    }
}

#[test]
fn a_character_on_a_wall_stays_on_it() {
    let place = Mat4::from_rotation_translation(Quat::from_rotation_z(FRAC_PI_2), Vec3::X * 4.0);
    let mut mesh = character(PLAIN, "idle", Vec3::ZERO);
    let mut parent = trs(place);
    parent["children"] = json!([0]);
    mesh["nodes"].as_array_mut().unwrap().push(parent);
    mesh["scenes"][0]["nodes"] = json!([6, 5]);
    let clips = character(styles()[2], "walk", Vec3::ZERO);
    assert_same(&attached(&mesh, &clips, "glb"), &moved(skin(1.0), place), 1e-4, "on a wall");
}

#[test]
fn a_rig_of_another_build_is_refused() {
    let mesh = character(PLAIN, "idle", Vec3::ZERO);
    let scratch = Scratch::with("mesh.gltf", mesh.to_string());
    let refusal = |edits: &[(usize, &str, Value)]| {
        let mut clips = mesh.clone();
        for (node, key, value) in edits {
            clips["nodes"][*node][*key] = value.clone();
        }
        scratch.write("clips.gltf", clips.to_string());
        scratch.error("convert mesh.gltf --attach-anim clips.gltf -o a.glb")
    };
    let along_y = json!([0, 0.4, 0]);
    let bent =
        [(2, "translation", json!([0, -0.5, 0])), (3, "translation", along_y.clone()), (4, "translation", along_y)];
    assert_contains(&refusal(&bent), "have other axes or lengths");
    assert_contains(&refusal(&[(2, "name", json!("arm")), (3, "name", json!("spine"))]), "has another parent");
    let renamed = [2, 3, 4].map(|node| (node, "name", json!(format!("bone{node}"))));
    assert_contains(&refusal(&renamed), "only 1 have a namesake");
}

#[test]
fn an_exporters_default_name_gives_way_to_the_files() {
    let scratch = Scratch::with("hero.gltf", character(PLAIN, "Take 001", Vec3::ZERO).to_string());
    for (file, clip) in [("run", "mixamo.com"), ("walk", "mixamo.com"), ("x", "Jump")] {
        scratch.write(format!("clips/{file}.gltf"), character(PLAIN, clip, Vec3::ZERO).to_string());
    }
    scratch.ok("convert hero.gltf --attach-anim clips -o a.glb");
    assert_eq!(scratch.names("a.glb", "animations"), ["Take 001", "run", "walk", "Jump"]);

    scratch.write("fbx/hoist.fbx", scratch.text("fbx/crane.fbx").replace("lift", "Take 001"));
    scratch.ok("convert fbx/hoist.fbx -o b.glb");
    assert_eq!(scratch.names("b.glb", "animations"), ["hoist"]);
}
