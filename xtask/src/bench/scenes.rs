//! The memory that scenes of very many small objects take.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::inputs;
use super::measure::Runner;
use super::table::{Bar, Table};

const MOST_MEMORY: Bar = Bar::Mebibytes(200.0);

pub fn run(runner: &Runner, table: &mut Table) -> Result<()> {
    inputs::generate(&runner.folder.join("tetrahedra.obj"), |out| tetrahedra(out, 50_000))?;
    runner.meshtool("convert tetrahedra.obj -o tetrahedra.glb")?;
    let converted = runner.ours("convert tetrahedra.glb -o out/a.glb")?;
    table.row("50,000 nodes of 4 triangles, GLB to GLB", converted, None, &[MOST_MEMORY]);

    runner.meshtool("make sphere --stacks 8 --slices 8 -o stone.gltf")?;
    let mut document: serde_json::Value = serde_json::from_slice(&std::fs::read(runner.folder.join("stone.gltf"))?)?;
    let count = 100_000;
    let stone = |number: u32| json!({"mesh": 0, "translation": [3 * (number % 300), 0, 3 * (number / 300)]});
    document["nodes"] = (0..count).map(stone).collect();
    document["scenes"][0]["nodes"] = (0..count).collect();
    std::fs::write(runner.folder.join("stones.gltf"), document.to_string())?;
    let cooked = runner.ours("cook stones.gltf --per-node --shape convex -o out/a.cooked")?;
    table.row("`cook --per-node` of 100,000 instances", cooked, None, &[MOST_MEMORY]);
    Ok(())
}

/// An OBJ of `count` objects, each a tetrahedron in a place of its own.
fn tetrahedra(out: &mut dyn Write, count: usize) -> std::io::Result<()> {
    for number in 0..count {
        let (x, z) = (2 * (number % 250), 2 * (number / 250));
        writeln!(out, "o part{number}\nv {x} 0 {z}\nv {} 0 {z}\nv {x} 1 {z}\nv {x} 0 {}", x + 1, z + 1)?;
        writeln!(out, "f -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1")?;
    }
    Ok(())
}
