//! Reading, writing and render-ready operations on a model of two million triangles.

use anyhow::{Context, Result};

use super::inputs;
use super::measure::Runner;
use super::table::{Bar, Table};

/// The work, meshtool's arguments, the peer, its command line, and the bars.
type Row<'a> = (&'a str, &'a str, &'a str, &'a str, &'a [Bar]);

fn rows(runner: &Runner, table: &mut Table, rows: &[Row]) -> Result<()> {
    inputs::generate(&runner.folder.join("torus.obj"), |out| inputs::torus(out, 1000))?;
    runner.meshtool("convert torus.obj -o torus.glb")?;
    for &(work, arguments, peer, line, bars) in rows {
        let (ours, theirs) = runner.compare(arguments, Some(line).filter(|line| !line.is_empty()))?;
        table.row(work, ours, Some(peer).zip(theirs), bars);
    }
    Ok(())
}

#[rustfmt::skip]
pub fn large_files(runner: &Runner, table: &mut Table) -> Result<()> {
    rows(runner, table, &[
        ("`info` on the OBJ", "info torus.obj", "tobj", "xtask tobj torus.obj", &[Bar::Times(6.0)]),
        ("OBJ to GLB", "convert torus.obj -o out/a.glb", "assimp", "assimp export torus.obj out/a.glb -fglb2",
            &[Bar::Times(10.0), Bar::Mebibytes(300.0)]),
        ("the same", "convert torus.obj -o out/a.glb", "cp of the OBJ", "cp --reflink=never torus.obj out/a.obj", &[Bar::Times(0.4)]),
        ("GLB to GLB", "convert torus.glb -o out/a.glb", "cp", "cp --reflink=never torus.glb out/a.glb", &[Bar::Times(0.25)]),
        ("GLB to OBJ", "convert torus.glb -o out/a.obj", "assimp", "assimp export torus.glb out/a.obj", &[Bar::Times(10.0)]),
    ])?;
    if !runner.folder.join("torus.dae").exists() {
        crate::shell::run(&mut runner.command("assimp export torus.glb torus.dae")?)?;
    }
    if !runner.folder.join("text.stl").exists() {
        crate::shell::run(&mut runner.command("assimp export torus.glb text.stl -fstl")?)?;
    }
    rows(runner, table, &[
        ("text STL to GLB", "convert text.stl -o out/a.glb", "assimp", "assimp export text.stl out/a.glb -fglb2", &[]),
        ("COLLADA to GLB", "convert torus.dae -o out/a.glb", "assimp", "assimp export torus.dae out/a.glb -fglb2",
            &[Bar::Times(5.0)]),
    ])?;
    std::fs::create_dir_all(runner.folder.join("four"))?;
    for copy in (0..4).map(|number| runner.folder.join(format!("four/{number}.obj"))).filter(|copy| !copy.exists()) {
        std::fs::hard_link(runner.folder.join("torus.obj"), copy)?;
    }
    table.row("four such OBJs to GLB", runner.ours("convert four --out-dir out --to glb")?, None, &[Bar::Mebibytes(300.0)]);
    Ok(())
}

#[rustfmt::skip]
pub fn operations(runner: &Runner, table: &mut Table) -> Result<()> {
    rows(runner, table, &[
        ("OBJ to optimised GLB", "optimize torus.obj -o out/a.glb", "gltfpack", "gltfpack -noq -i torus.obj -o out/a.glb",
            &[Bar::Times(2.5)]),
        ("tangents", "gen-tangents torus.glb -o out/a.glb", "glTF-Transform", "gltf-transform tangents torus.glb out/a.glb",
            &[Bar::Times(10.0)]),
        ("weld", "weld torus.glb -o out/a.glb", "glTF-Transform", "gltf-transform weld torus.glb out/a.glb", &[]),
        ("normals", "gen-normals torus.glb --angle 40 -o out/a.glb", "assimp",
            "assimp export torus.glb out/a.glb -fglb2 -fn -gsn", &[]),
        ("simplify to 0.25", "simplify torus.glb --ratio 0.25 -o out/a.glb", "gltfpack",
            "gltfpack -noq -si 0.25 -i torus.glb -o out/a.glb", &[Bar::Times(1.5)]),
        ("`check --warn all`", "check torus.glb --warn all", "", "", &[]),
        ("`diff` of the OBJ and the GLB", "diff torus.obj torus.glb", "", "", &[]),
    ])?;
    runner.meshtool("optimize torus.obj -o out/ours.glb")?;
    crate::shell::run(&mut runner.command("gltfpack -noq -i torus.obj -o out/theirs.glb")?)?;
    let miss_ratio = |file: &str| -> Result<f64> {
        let report = runner.meshtool(&format!("optimize {file} --stats --json -o out/a.glb"))?;
        let report: serde_json::Value = serde_json::from_str(&report)?;
        report["stats"]["before"]["cache_miss_ratio"].as_f64().context("no ratio was reported")
    };
    let (ours, theirs) = (miss_ratio("out/ours.glb")?, miss_ratio("out/theirs.glb")?);
    let bar = ("within 3%", ours <= 1.03 * theirs);
    table.quality("cache misses for each triangle", &format!("{ours:.3}"), "gltfpack", &format!("{theirs:.3}"), bar);
    Ok(())
}
