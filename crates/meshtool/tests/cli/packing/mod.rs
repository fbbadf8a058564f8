//! `pack`, the steps that it is made of, and `clip`. Poses are worked out by the reference viewer.

mod bound;
mod clips;
mod contents;
mod corpus;
mod judges;
mod looks;

use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};

use crate::support::poses::{ClipTime, points};
use crate::support::rigs::accessor_with_bounds;
use crate::support::{Builder, Scratch};

const BONES: usize = 8;

/// The keys of each channel of the worm, at 30 to the second.
const KEYS: usize = 46;

/// A skinned tube along Y on a chain of bones, with a `socket` at its end, as an exporter bakes it: every bone has all
/// three channels with a key in every frame. It curls in the clip `wave`, stands still in `idle`, and in `walk` also
/// travels 3 along Z while it bobs and sways.
fn worm() -> String {
    const SIDES: usize = 12;
    const RINGS: usize = 4 * BONES;
    let mut builder = Builder::default();
    let rows =
        Vec::from_iter((0..RINGS * SIDES).map(|it| ((it / SIDES) as f32 / 4.0, (it % SIDES) as f32 / SIDES as f32)));
    let normal = |around: f32| Quat::from_rotation_y(std::f32::consts::TAU * around) * Vec3::X;
    let positions = Vec::from_iter(rows.iter().map(|&(y, around)| (normal(around) * 0.31 + Vec3::Y * y).to_array()));
    let bones = rows.iter().map(|&(y, _)| [y as u8, (y as u8 + 1).min(BONES as u8 - 1), 0, 0]);
    let blend = |y: f32| if y < (BONES - 1) as f32 { 0.1 + 0.83 * y.fract() } else { 0.0 };
    let bones = bones.zip(&rows).map(|(bones, &(y, _))| if blend(y) > 0.0 { bones } else { [bones[0], 0, 0, 0] });
    let attributes = json!({
        "POSITION": accessor_with_bounds(&mut builder, &positions),
        "NORMAL": builder.floats(&Vec::from_iter(rows.iter().map(|&(_, around)| normal(around).to_array()))),
        "TEXCOORD_0": builder.floats(&Vec::from_iter(rows.iter().map(|&(y, around)| [around, y / 8.3]))),
        "JOINTS_0": builder.accessor(&Vec::from_iter(bones), 5121, "VEC4"),
        "WEIGHTS_0": builder.floats(&Vec::from_iter(rows.iter().map(|&(y, _)| [1.0 - blend(y), blend(y), 0.0, 0.0]))),
    });
    let quad = |at: usize| {
        let next = at / SIDES * SIDES + (at + 1) % SIDES;
        [at, next, at + SIDES, next, next + SIDES, at + SIDES].map(|corner| corner as u16)
    };
    let indices = builder.accessor(&Vec::from_iter((0..(RINGS - 1) * SIDES).flat_map(quad)), 5123, "SCALAR");

    let times = Vec::from_iter((0..KEYS).map(|key| [key as f32 / 30.0]));
    let input = accessor_with_bounds(&mut builder, &times);
    let mut clips = Vec::new();
    for (name, curl, pace) in [("wave", 0.5, 0.0), ("idle", 0.0, 0.0), ("walk", 0.2, 1.0)] {
        let mut channels = Vec::new();
        let mut samplers = Vec::new();
        for bone in 0..BONES {
            let turn = |time: f32| Vec3::new((3.0 * time + bone as f32).sin(), 0.3 * time, (2.0 * time).cos()) * curl;
            let stride = |time: f32| (time * std::f32::consts::TAU / 1.5).sin();
            let place = |time: f32| {
                if bone == 0 { Vec3::new(0.1 * stride(time), 0.2 * stride(time), 2.0 * time) * pace } else { Vec3::Y }
            };
            let outputs = [
                ("translation", builder.floats(&Vec::from_iter(times.iter().map(|[it]| place(*it).to_array())))),
                (
                    "rotation",
                    builder
                        .floats(&Vec::from_iter(times.iter().map(|[it]| Quat::from_scaled_axis(turn(*it)).to_array()))),
                ),
                ("scale", builder.floats(&[[1.0; 3]; KEYS])),
            ];
            for (path, output) in outputs {
                channels.push(json!({"sampler": samplers.len(), "target": {"node": bone, "path": path}}));
                samplers.push(json!({"input": input, "output": output}));
            }
        }
        clips.push(json!({"name": name, "channels": channels, "samplers": samplers}));
    }
    let bone = |it: usize| json!({"name": format!("bone{it}"), "translation": [0, it.min(1), 0], "children": [it + 1]});
    let mut nodes = Vec::from_iter((0..BONES).map(bone));
    nodes.push(json!({"name": "socket", "translation": [0, 1, 0], "extras": {"holds": "sword"}}));
    nodes.push(json!({"name": "worm", "mesh": 0, "skin": 0}));
    let binds = Vec::from_iter((0..BONES).map(|it| Mat4::from_translation(Vec3::NEG_Y * it as f32).to_cols_array()));
    let skin = json!({"joints": Vec::from_iter(0..BONES), "inverseBindMatrices": builder.floats(&binds)});
    builder.finish(
        json!({"attributes": attributes, "indices": indices}),
        json!({"scenes": [{"nodes": [0, BONES + 1]}], "nodes": nodes, "skins": [skin], "animations": clips}),
    )
}

/// The stored pose, and `count` times in each of the first `clips` clips, on and between the keys.
fn frames(clips: usize, duration: f32, count: usize) -> Vec<ClipTime> {
    let times = |clip| (0..count).map(move |frame| Some((clip, duration * frame as f32 / (count - 1) as f32)));
    std::iter::once(None).chain((0..clips).flat_map(times)).collect()
}

/// The farthest that a corner of `result` is from the same one of `source` in any of `frames`.
fn drift(scratch: &Scratch, source: &str, result: &str, frames: &[ClipTime]) -> f64 {
    // The viewer reads no compression.
    scratch.ok(&format!("convert {result} -o unpacked.glb"));
    let viewers = [source, "unpacked.glb"].map(|name| scratch.viewer(name));
    let mut farthest: f32 = 0.0;
    for &at in frames {
        let [before, after] = viewers.each_ref().map(|viewer| points(&viewer.shaded(at)));
        assert_eq!(before.len(), after.len());
        for (before, after) in before.chunks(3).zip(after.chunks(3)) {
            // Compression may start a triangle at another corner.
            let from = |start: usize| (0..3).map(|it| before[it].distance(after[(start + it) % 3])).fold(0.0, f32::max);
            farthest = farthest.max(from(0).min(from(1)).min(from(2)));
        }
    }
    farthest.into()
}

fn number(report: &Value, key: &str) -> f64 {
    report[key].as_f64().unwrap_or_else(|| panic!("{key} is not in {report}"))
}

/// The bytes of a whole file, from the sizes of its parts in a report.
fn total(sizes: &Value) -> usize {
    ["images", "geometry", "clips", "json"].map(|key| number(sizes, key) as usize).iter().sum()
}

/// A bumpy square of `side` by `side` points, from 0 to 1 in X and Y, as the attributes and indices of a primitive.
fn sheet(builder: &mut Builder, side: usize, height: impl Fn(f32, f32) -> f32) -> Value {
    let grid =
        Vec::from_iter((0..side * side).map(|it| [it % side, it / side].map(|it| it as f32 / (side - 1) as f32)));
    let positions = Vec::from_iter(grid.iter().map(|&[x, y]| [x, y, height(x, y)]));
    let firsts = (0..side * (side - 1)).filter(|it| it % side != side - 1);
    let indices = Vec::from_iter(firsts.flat_map(|at| [0, 1, side, 1, side + 1, side].map(|it| (at + it) as u16)));
    let attributes = json!({
        "POSITION": accessor_with_bounds(builder, &positions),
        "NORMAL": builder.floats(&vec![[0.0, 0.0, 1.0]; grid.len()]),
    });
    json!({"attributes": attributes, "indices": builder.accessor(&indices, 5123, "SCALAR")})
}
