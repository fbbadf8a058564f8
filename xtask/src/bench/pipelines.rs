//! What a build engineer waits for: start-up, many small files, a build with nothing to do, and pictures.

use std::fs;

use anyhow::Result;

use super::inputs;
use super::measure::Runner;
use super::table::{Bar, Table};

pub fn run(runner: &Runner, table: &mut Table) -> Result<()> {
    runner.meshtool("make box -o cube.obj")?;
    let (ours, assimp) =
        runner.compare("convert cube.obj -o out/a.glb", Some("assimp export cube.obj out/a.glb -fglb2"))?;
    table.row("start-up: a cube to GLB", ours, Some("assimp").zip(assimp), &[]);

    small_files(runner)?;
    let each = r#"sh -c 'for file in small/*/*; do assimp export $file out/${file##*/}.glb -fglb2 || exit; done'"#;
    let (ours, assimp) = runner.compare("convert small --out-dir out --to glb", Some(each))?;
    table.row(
        "1,000 small files to GLB",
        ours,
        Some("assimp in a loop").zip(assimp),
        &[Bar::Times(20.0), Bar::Gain(1.8)],
    );

    project(runner)?;
    table.row("`build` of 10,000 assets, nothing to do", runner.ours("build project")?, None, &[Bar::Seconds(1.0)]);

    inputs::generate(&runner.folder.join("torus-100k.obj"), |out| inputs::torus(out, 224))?;
    table.row(
        "`preview` of 100,000 triangles",
        runner.ours("preview torus-100k.obj -o out/a.png")?,
        None,
        &[Bar::Seconds(1.0)],
    );
    Ok(())
}

/// 250 each of OBJ, GLB, STL and PLY, of 32 to 3,200 triangles.
fn small_files(runner: &Runner) -> Result<()> {
    fs::create_dir_all(runner.folder.join("small/obj"))?;
    for number in 0..250 {
        inputs::generate(&runner.folder.join(format!("small/obj/{number}.obj")), |out| {
            inputs::torus(out, 4 + number % 37)
        })?;
    }
    let convert = |format: &&str| runner.meshtool(&format!("convert small/obj --out-dir small/{format} --to {format}"));
    ["glb", "stl", "ply"].iter().try_for_each(|format| convert(format).map(drop))
}

/// A hundred folders of a hundred OBJs, each with an MTL of its own, built once.
fn project(runner: &Runner) -> Result<()> {
    let root = runner.folder.join("project");
    for number in 0..10_000 {
        let path = root.join(format!("art/{}/{number}.obj", number / 100));
        fs::create_dir_all(path.with_file_name(""))?;
        inputs::generate(&path.with_extension("mtl"), |out| writeln!(out, "newmtl paint\nKd 1 0 0"))?;
        inputs::generate(&path, |out| {
            writeln!(out, "mtllib {number}.mtl\nusemtl paint").and_then(|()| inputs::torus(out, 4))
        })?;
    }
    fs::write(
        root.join("meshtool.toml"),
        "[[rule]]\ninputs = 'art'\nsteps = 'optimize'\nout-dir = 'built'\nto = 'gltf'\n",
    )?;
    runner.meshtool("build project").map(drop)
}
