//! How fast MuJoCo steps furniture and containers as primitives, beside hulls at the same tolerance.

use anyhow::{Context, Result};
use serde_json::Value;

use super::measure::{Runner, corpus};
use super::table::Table;
use crate::{judges, shell};

const MODELS: [&str; 8] = [
    "collision/cup.obj",
    "collision/ob_chair_gothic.obj",
    "collision/KitchenPot.obj",
    "art/dungeon/gltf/chair.gltf.glb",
    "art/dungeon/gltf/table_medium_broken.gltf.glb",
    "art/dungeon/gltf/barrel_large.gltf.glb",
    "art/dungeon/gltf/trunk_small_A.gltf.glb",
    "art/fbx/loungeSofa.fbx",
];

/// How many times as fast primitives are to step, as a geometric mean.
const BAR: f64 = 2.0;

pub fn run(runner: &Runner, table: &mut Table) -> Result<()> {
    let Some(corpus) = corpus("")? else { return Ok(()) };
    let script = judges::install_scripts()?.join("mujoco_steps.py");
    let python = judges::install_python(&["mujoco~=4.2"])?;
    let mut logarithms = 0.0;
    for model in MODELS {
        let seconds = |shape: &str| -> Result<f64> {
            let source = corpus.join(model);
            let cook = format!("cook '{}' --shape {shape} --body dynamic --json -o bodies/a.xml", source.display());
            let report: Value = serde_json::from_str(&runner.meshtool(&cook)?)?;
            let size = report["compounds"][0]["diagonal"].as_f64().context("no compound was reported")?;
            let mut judge = shell::command(&python, &[]);
            judge.arg(&script).arg(runner.folder.join("bodies/a.xml")).arg(size.to_string());
            Ok(shell::output(&mut judge)?.trim().parse()?)
        };
        logarithms += (seconds("decompose")? / seconds("primitives")?).ln();
    }
    let gain = (logarithms / MODELS.len() as f64).exp();
    let what = format!("steps of MuJoCo on {} models as primitives", MODELS.len());
    table.quality(&what, &format!("{gain:.2}"), "as hulls", "1", (&format!("{BAR} times"), gain >= BAR));
    Ok(())
}
