//! Posing a million skinned vertices.

use std::f32::consts::TAU;
use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::inputs;
use super::measure::Runner;
use super::table::Table;

const BONES: u32 = 64;

/// One buffer, with a view for each accessor.
#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    fn add<const N: usize>(&mut self, component: u32, shape: &str, rows: impl Iterator<Item = [[u8; 4]; N]>) -> usize {
        let start = self.bytes.len();
        for row in rows {
            self.bytes.extend(row.as_flattened());
        }
        let (length, number) = (self.bytes.len() - start, self.views.len());
        self.views.push(json!({"buffer": 0, "byteOffset": start, "byteLength": length}));
        self.accessors
            .push(json!({"bufferView": number, "componentType": component, "type": shape, "count": length / (4 * N)}));
        number
    }

    fn floats<const N: usize>(&mut self, shape: &str, rows: impl Iterator<Item = [f32; N]>) -> usize {
        self.add(5126, shape, rows.map(|row| row.map(f32::to_le_bytes)))
    }
}

/// A tube along Y with normals, tangents and four weights at each vertex, on a chain of bones that a clip curls.
pub fn tentacle(out: &mut dyn Write, side: u32) -> std::io::Result<()> {
    let mut buffer = Buffer::default();
    let vertices = || {
        let angle = |at: u32| (TAU * (at % side) as f32 / (side - 1) as f32).sin_cos();
        (0..side * side).map(move |at| (angle(at), (at / side * (BONES - 3)) as f32 / side as f32))
    };
    let weights = |t: f32| [(1.0 - t) / 4.0, (2.0 - t) / 4.0, (1.0 + t) / 4.0, t / 4.0];
    let attributes = json!({
        "POSITION": buffer.floats("VEC3", vertices().map(|((x, z), y)| [x, y, z])),
        "NORMAL": buffer.floats("VEC3", vertices().map(|((x, z), _)| [x, 0.0, z])),
        "TANGENT": buffer.floats("VEC4", vertices().map(|((x, z), _)| [z, 0.0, -x, 1.0])),
        "JOINTS_0": buffer.add(5121, "VEC4", vertices().map(|(_, y)| [[0, 1, 2, 3].map(|next| y as u8 + next)])),
        "WEIGHTS_0": buffer.floats("VEC4", vertices().map(|(_, y)| weights(y.fract()))),
    });
    let cells = (0..side * (side - 1)).filter(|at| at % side != side - 1);
    let corners = cells.flat_map(|at| [0, 1, side, side, 1, side + 1].map(|offset| [(at + offset).to_le_bytes()]));
    let primitive = json!({"attributes": attributes, "indices": buffer.add(5125, "SCALAR", corners)});

    let lowered =
        |by: u32| std::array::from_fn::<f32, 16, _>(|at| if at == 13 { -(by as f32) } else { f32::from(at % 5 == 0) });
    let skin = json!({"joints": Vec::from_iter(0..BONES), "inverseBindMatrices": buffer.floats("MAT4", (1..=BONES).map(lowered))});
    let sampler = json!({
        "input": buffer.floats("SCALAR", [[0.0], [1.0]].into_iter()),
        "output": buffer.floats("VEC4", [0.0f32, 0.04].map(|half| [half.sin(), 0.0, 0.0, half.cos()]).into_iter()),
    });
    let channels = (0..BONES).map(|bone| json!({"sampler": 0, "target": {"node": bone, "path": "rotation"}}));
    let bones = (1..BONES).map(|next| json!({"translation": [0, 1, 0], "children": [next]}));
    let nodes = bones.chain([json!({"translation": [0, 1, 0]}), json!({"mesh": 0, "skin": 0})]);
    let document = json!({
        "asset": {"version": "2.0"},
        "nodes": Vec::from_iter(nodes),
        "meshes": [{"primitives": [primitive]}],
        "skins": [skin],
        "animations": [{"samplers": [sampler], "channels": Vec::from_iter(channels)}],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": buffer.bytes.len()}],
    });
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    out.write_all(
        [*b"glTF", word(2), word(28 + text.len() + buffer.bytes.len()), word(text.len()), *b"JSON"].as_flattened(),
    )?;
    out.write_all(&text)?;
    out.write_all([word(buffer.bytes.len()), *b"BIN\0"].as_flattened())?;
    out.write_all(&buffer.bytes)
}

pub fn run(runner: &Runner, table: &mut Table) -> Result<()> {
    inputs::generate(&runner.folder.join("tentacle.glb"), |out| tentacle(out, 1000))?;
    table.row("`pose` of 1M skinned vertices", runner.ours("pose tentacle.glb --time 0.5 -o out/a.glb")?, None, &[]);
    table.row("their sections of 16 bones", runner.ours("skin tentacle.glb --max-bones 16 -o out/a.glb")?, None, &[]);
    Ok(())
}
