//! Generated glTF files with skins, morph targets and animations.

use fastrand::Rng;
use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};

use super::Builder;

fn point(random: &mut Rng) -> Vec3 {
    Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0
}

fn rows(count: usize, mut row: impl FnMut() -> Vec3) -> Vec<[f32; 3]> {
    (0..count).map(|_| row().into()).collect()
}

/// An accessor with the bounds that positions and key times need.
pub fn accessor_with_bounds<const N: usize>(builder: &mut Builder, rows: &[[f32; N]]) -> usize {
    let accessor = builder.floats(rows);
    for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
        builder.accessors[accessor][key] = (0..N).map(|at| rows.iter().map(|row| row[at]).reduce(pick)).collect();
    }
    accessor
}

/// Two triangles with frames and two morph targets.
fn primitive(builder: &mut Builder, random: &mut Rng, material: usize) -> Value {
    let normals = rows(6, || point(random).normalize());
    let tangents: Vec<[f32; 4]> =
        normals.iter().map(|&it| Vec3::from(it).any_orthonormal_vector().extend(1.0).into()).collect();
    let mut vectors = |size: f32| accessor_with_bounds(builder, &rows(6, || point(random) * size));
    let targets = [0, 1].map(|_| json!({"POSITION": vectors(0.3), "NORMAL": vectors(0.05)}));
    let attributes =
        json!({"POSITION": vectors(1.0), "NORMAL": builder.floats(&normals), "TANGENT": builder.floats(&tangents)});
    json!({"attributes": attributes, "targets": targets, "material": material})
}

/// A channel of three keys, which `key` makes from whether it is a spline's tangent.
fn animate(
    builder: &mut Builder,
    clip: &mut Value,
    (node, path): (usize, &str),
    mode: &str,
    mut key: impl FnMut(bool) -> Vec<f32>,
) {
    let parts: &[bool] = if mode == "CUBICSPLINE" { &[true, false, true] } else { &[false] };
    let values: Vec<f32> = parts.repeat(3).into_iter().flat_map(&mut key).collect();
    let output = match path {
        "rotation" => builder.floats::<4>(values.as_chunks().0),
        "weights" => builder.floats::<1>(values.as_chunks().0),
        _ => builder.floats::<3>(values.as_chunks().0),
    };
    let sampler = json!({"input": accessor_with_bounds(builder, &[[0.0], [0.5], [1.0]]), "output": output, "interpolation": mode});
    let channel =
        json!({"sampler": clip["samplers"].as_array().unwrap().len(), "target": {"node": node, "path": path}});
    clip["samplers"].as_array_mut().unwrap().push(sampler);
    clip["channels"].as_array_mut().unwrap().push(channel);
}

/// A random hierarchy with all that makes transforms hard: uneven and mirroring scales, shared meshes, a skin that is
/// stored away from its bind pose, morph targets, props on bones, and every kind of key.
///
/// Nodes are `n0` to `n7`, the bones `b0` to `b2` under `n0`, `body`, `prop`, the camera `eye`, and `socket`.
pub fn random_rig(seed: u64) -> String {
    let (mut builder, random) = (Builder::default(), &mut Rng::with_seed(seed));
    let mut names: Vec<String> = (0..8).map(|it| format!("n{it}")).collect();
    names.extend(["b0", "b1", "b2", "body", "prop", "eye", "socket"].map(str::to_owned));
    let (mut nodes, mut roots, mut worlds) = (Vec::<Value>::new(), Vec::new(), Vec::<Mat4>::new());
    let mut clip = json!({"name": "move", "channels": [], "samplers": []});
    for (index, name) in names.iter().enumerate() {
        let parent = match index {
            0 | 11 => None,
            8 => Some(0),
            9 | 10 => Some(index - 1),
            12 => Some(9),
            _ => (random.u8(..4) > 0).then(|| random.usize(..index.min(8))),
        };
        let scales = [Vec3::ONE, Vec3::ONE, Vec3::splat(1.5), Vec3::new(0.7, 1.2, 1.6), Vec3::new(1.0, -1.0, 1.0)];
        let scale = scales[random.usize(..if (8..11).contains(&index) { 4 } else { 5 })];
        let (translation, rotation) =
            (point(random) * 2.0, Quat::from_scaled_axis(point(random) * f32::from(random.u8(..3))));
        let local = Mat4::from_scale_rotation_translation(scale, rotation, translation);
        worlds.push(parent.map_or(local, |parent| worlds[parent] * local));
        nodes.push(json!({"name": name, "translation": translation.to_array(), "rotation": rotation.to_array(), "scale": scale.to_array()}));
        match parent {
            Some(parent) if nodes[parent].get("children").is_none() => nodes[parent]["children"] = json!([index]),
            Some(parent) => nodes[parent]["children"].as_array_mut().unwrap().push(index.into()),
            None => roots.push(index),
        }
        let mode = ["LINEAR", "STEP", "CUBICSPLINE"][random.usize(..3)];
        if index == 1 || index == 12 || (index < 8 && random.bool()) {
            nodes[index]["mesh"] = usize::from(index != 1 && random.bool()).into();
            if random.u8(..3) == 0 {
                animate(&mut builder, &mut clip, (index, "weights"), mode, |_| vec![random.f32(), random.f32()]);
            }
        }
        if index == 9 || (index < 11 && random.u8(..4) == 0) {
            let mut near = |is_tangent: bool, value: Vec3| {
                (point(random) * 0.2 + if is_tangent { Vec3::ZERO } else { value }).to_array().to_vec()
            };
            animate(&mut builder, &mut clip, (index, "translation"), mode, |it| near(it, translation));
            if index % 2 == 0 {
                animate(&mut builder, &mut clip, (index, "scale"), mode, |it| near(it, scale));
            }
            let turned = |is_tangent| {
                (rotation * Quat::from_scaled_axis(point(random) * 0.4) * if is_tangent { 0.1 } else { 1.0 })
                    .to_array()
                    .to_vec()
            };
            animate(&mut builder, &mut clip, (index, "rotation"), mode, turned);
        }
    }
    (nodes[11]["mesh"], nodes[11]["skin"], nodes[13]["camera"]) = (2.into(), 0.into(), 0.into());

    let mut body = primitive(&mut builder, random, 0);
    let weights: Vec<[f32; 4]> =
        (0..6).map(|_| point(random).abs() + 0.01).map(|it| (it / it.element_sum()).extend(0.0).into()).collect();
    body["attributes"]["WEIGHTS_0"] = builder.floats(&weights).into();
    body["attributes"]["JOINTS_0"] = builder.accessor(&[[0u8, 1, 2, 0]; 6], 5121, "VEC4").into();
    let placed = Mat4::from_rotation_translation(Quat::from_scaled_axis(point(random)), point(random));
    let binds = [8, 9, 10].map(|bone| {
        let bind = worlds[bone].inverse() * placed * Mat4::from_quat(Quat::from_scaled_axis(point(random) * 0.2));
        glam::Affine3A::from_mat4(bind)
    });
    let mut primitives = [0, 1, 1].map(|material| primitive(&mut builder, random, material)).into_iter();
    let mesh = |name: &str, primitives: Vec<Value>| json!({"name": name, "primitives": primitives, "weights": [0.25, 0], "extras": {"targetNames": ["smile", "frown"]}});
    let document = json!({
        "scene": 0,
        "scenes": [{"nodes": roots}],
        "nodes": nodes,
        "meshes": [mesh("pair", primitives.by_ref().take(2).collect()), mesh("lone", primitives.collect()), mesh("body", vec![body])],
        "materials": [{"name": "red"}, {"name": "blue", "doubleSided": true}],
        "skins": [{"joints": [8, 9, 10], "skeleton": 8, "inverseBindMatrices": builder.floats(&binds.map(|it| Mat4::from(it).to_cols_array()))}],
        "animations": [clip],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.8, "znear": 0.1}}],
    });
    builder.finish(Value::Null, document)
}

/// A strip along Y on a chain of `bones`, which a clip curls. Row `r` has weights 0.6, 0.3 and 0.1 for the bones
/// `r`, `r + 1` and `r + 2`; the last two bones, `tip` and `end`, have none.
pub fn bone_chain(bones: usize) -> String {
    let (mut builder, rows) = (Builder::default(), bones - 4);
    let positions: Vec<[f32; 3]> = (0..2 * rows).map(|it| [(it % 2) as f32, (it / 2) as f32, 0.0]).collect();
    let joints: Vec<[u8; 4]> = (0..2 * rows as u8).map(|it| [it / 2, it / 2 + 1, it / 2 + 2, 0]).collect();
    let indices: Vec<u16> = (0..rows as u16 - 1).flat_map(|row| [0, 1, 2, 2, 1, 3].map(|it| 2 * row + it)).collect();
    let attributes = json!({
        "POSITION": accessor_with_bounds(&mut builder, &positions),
        "JOINTS_0": builder.accessor(&joints, 5121, "VEC4"),
        "WEIGHTS_0": builder.floats(&vec![[0.6, 0.3, 0.1, 0.0]; 2 * rows]),
    });
    let flare = accessor_with_bounds(&mut builder, &vec![[0.0, 0.0, 1.0]; 2 * rows]);
    let primitive = json!({"attributes": attributes, "indices": builder.accessor(&indices, 5123, "SCALAR"), "targets": [{"POSITION": flare}]});

    let mut clip = json!({"name": "curl", "channels": [], "samplers": []});
    let mut nodes: Vec<Value> = (0..bones)
        .map(|bone| json!({"name": format!("bone{bone}"), "translation": [0, 1, 0], "children": [bone + 1]}))
        .collect();
    (nodes[bones - 2]["name"], nodes[bones - 1]) = ("tip".into(), json!({"name": "end", "translation": [0, 1, 0]}));
    nodes.push(json!({"name": "tail", "mesh": 0, "skin": 0}));
    for bone in 0..bones {
        let mut angles = [0.0, 0.1, 0.3].into_iter();
        animate(&mut builder, &mut clip, (bone, "rotation"), "LINEAR", |_| {
            Quat::from_rotation_x(angles.next().unwrap()).to_array().into()
        });
    }
    let mut weights = [0.0, 1.0, 0.5].into_iter();
    animate(&mut builder, &mut clip, (bones, "weights"), "LINEAR", |_| vec![weights.next().unwrap()]);
    let binds: Vec<[f32; 16]> =
        (1..=bones).map(|it| Mat4::from_translation(Vec3::NEG_Y * it as f32).to_cols_array()).collect();
    let skin = json!({"joints": Vec::from_iter(0..bones), "inverseBindMatrices": builder.floats(&binds)});
    builder.finish(
        primitive,
        json!({"scenes": [{"nodes": [0, bones]}], "nodes": nodes, "skins": [skin], "animations": [clip]}),
    )
}
