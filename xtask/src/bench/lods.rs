//! Levels of detail beside gltfpack's, with as many triangles, and the time that baking takes.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::measure::{Measure, Ours, Runner, corpus};
use super::table::{Bar, Table};
use crate::{judges, shell};

/// Props, characters, product models, scans and machined parts, under the corpus folder.
const MODELS: [&str; 16] = [
    "art/dungeon/gltf/barrel_large.gltf.glb",
    "art/dungeon/gltf/crates_stacked.gltf.glb",
    "art/dungeon/gltf/table_medium_broken.gltf.glb",
    "art/dungeon/gltf/wall_crossing.gltf.glb",
    "art/FlightHelmet/FlightHelmet.gltf",
    "art/WaterBottle/WaterBottle.gltf",
    "art/Knight.glb",
    "gltf/AnisotropyBarnLamp/AnisotropyBarnLamp.gltf",
    "gltf/CesiumMan/CesiumMan.gltf",
    "gltf/CesiumMilkTruck.glb",
    "gltf/Fox.glb",
    "obj/beetle.obj",
    "obj/fandisk.obj",
    "obj/rocker-arm.obj",
    "obj/stanford-bunny.obj",
    "obj/teapot.obj",
];

/// The highest share of gltfpack's distances that ours may be, as a geometric mean.
const BAR: f64 = 0.8;

fn triangles(runner: &Runner, file: &str) -> Result<u64> {
    let report: Value = serde_json::from_str(&runner.meshtool(&format!("info {file} --json"))?)?;
    report["triangles"].as_u64().context("no triangles were reported")
}

/// Our largest and mean distance as shares of gltfpack's, for the files that the two have written.
fn shares(runner: &Runner, python: &Path, source: &str) -> Result<[f64; 2]> {
    let names = ["source", "ours", "theirs"];
    for (file, name) in [source, "ours.glb", "theirs.glb"].into_iter().zip(names) {
        runner.meshtool(&format!("convert {file} -o lods/{name}.obj"))?;
    }
    let mut judge = shell::command(python, &[]);
    judge.arg(shell::target().join("judges/measure_distance.py"));
    judge.args(names.map(|name| runner.folder.join(format!("lods/{name}.obj"))));
    let lines = shell::output(&mut judge)?.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
    let share = |key: &str| Some(lines.first()?[key].as_f64()? / lines.get(1)?[key].as_f64()?);
    share("max").zip(share("mean")).map(Into::into).context("no distances were reported")
}

pub fn run(runner: &Runner, table: &mut Table) -> Result<()> {
    let Some(corpus) = corpus("")? else { return Ok(()) };
    judges::install_scripts()?;
    let python = judges::install_python(&judges::SCORING)?;
    let gltfpack = judges::install_packages("peers", &["gltfpack@1.3"])?.join("node_modules/.bin/gltfpack");
    let quoted = |model: &str| format!("'{}'", corpus.join(model).display());
    for ratio in [0.25, 0.1] {
        let mut logarithms = [0.0; 2];
        let mut times = (Ours::default(), Measure::default());
        for source in MODELS.map(quoted) {
            let peer = format!("'{}' -i {source} -si {ratio} -sp -se 0.05 -kv -noq -o theirs.glb", gltfpack.display());
            shell::run(&mut runner.command(&peer)?)?;
            let count = triangles(runner, "theirs.glb")?;
            let ours = format!("meshtool simplify {source} --triangles {count} --tolerance 100% -q -j 2 -o ours.glb");
            times = (
                times.0.then(Ours { two_threads: runner.once(&ours)?, one_thread: None }),
                times.1.then(runner.once(&peer)?),
            );
            for (sum, share) in logarithms.iter_mut().zip(shares(runner, &python, &source)?) {
                *sum += share.ln();
            }
        }
        let work = format!("{} models at `-si {ratio}`", MODELS.len());
        table.row(&format!("`simplify` of {work}"), times.0, Some(("gltfpack 1.3", times.1)), &[]);
        let [max, mean] = logarithms.map(|sum| (sum / MODELS.len() as f64).exp());
        let bar = (&format!("{BAR} times")[..], max <= BAR && mean <= BAR);
        table.quality(
            &format!("{work}: largest and mean distance"),
            &format!("{max:.2}, {mean:.2}"),
            "gltfpack 1.3",
            "1, 1",
            bar,
        );
    }
    let bake =
        format!("simplify {} --triangles 2000 --bake -o out/a.glb", quoted("art/FlightHelmet/FlightHelmet.gltf"));
    table.row("FlightHelmet baked at 2,000 triangles", runner.ours(&bake)?, None, &[Bar::Seconds(10.0)]);
    Ok(())
}
