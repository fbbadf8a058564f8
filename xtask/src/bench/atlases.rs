//! UV atlases, beside xatlas on the models in the `obj` folder of `MESHTOOL_CORPUS`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::inputs;
use super::measure::{self, Measure, Ours, Runner};
use super::table::{Bar, Table};
use crate::judges;
use crate::shell::{self, command};

const MODELS: [&str; 4] = ["cow", "fandisk", "rocker-arm", "stanford-bunny"];

pub fn run(runner: &Runner, table: &mut Table) -> Result<()> {
    measure::corpus("obj")?.map_or(Ok(()), |models| beside_xatlas(runner, table, &models))?;
    inputs::generate(&runner.folder.join("torus-1m.obj"), |out| inputs::torus(out, 708))?;
    table.row(
        "`gen-uv` on 1M triangles",
        runner.ours("gen-uv torus-1m.obj -o out/a.glb")?,
        None,
        &[Bar::Seconds(60.0)],
    );
    Ok(())
}

fn beside_xatlas(runner: &Runner, table: &mut Table, models: &Path) -> Result<()> {
    let python = judges::install_python(&["xatlas==0.0.11", "numpy", "shapely"])?;
    let script = |name: &str, arguments: &[PathBuf]| {
        shell::output(command(&python, &[]).arg(Path::new("xtask/judges").join(name)).args(arguments))
    };
    let (mut ours, mut their_seconds) = (Ours::default(), 0.0);
    for model in MODELS {
        let [source, made, theirs] = ["source.obj", "out/a.obj", "xatlas.obj"].map(|name| runner.folder.join(name));
        std::fs::write(&source, std::fs::read(models.join(format!("{model}.obj")))?)?;
        ours = ours.then(runner.ours("gen-uv source.obj --resolution 1024 --padding 2 -o out/a.obj")?);
        their_seconds += script("run_xatlas.py", &[source, theirs.clone()])?.trim().parse::<f64>()?;
        let measures = script("measure_atlas.py", &["--no-spacing".into(), made, theirs])?;
        let figures = |line: &str| -> Result<[f64; 3]> {
            let measures: Value = serde_json::from_str(line)?;
            let figure = |key: &str| measures[key].as_f64().context("a measure is missing");
            Ok([figure("charts")?, figure("coverage")?, figure("stretch")?])
        };
        let (first, second) = measures.split_once('\n').context("an atlas was not measured")?;
        let (a, b) = (figures(first)?, figures(second)?);
        let [own, other] = [a, b].map(|[charts, coverage, stretch]| format!("{charts}, {coverage:.3}, {stretch:.4}"));
        let bar = ("1.5 times, no less, no more", a[0] <= 1.5 * b[0] && a[1] >= b[1] && a[2] <= b[2]);
        table.quality(&format!("{model}: charts, coverage, stretch"), &own, "xatlas", &other, bar);
    }
    table.row("`gen-uv` on four models", ours, Some(("xatlas", Measure::of_call(their_seconds))), &[Bar::Times(5.0)]);
    Ok(())
}
