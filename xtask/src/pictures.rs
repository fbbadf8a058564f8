//! Renders models and their packed forms with three.js in headless Chromium, and compares the pictures.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::bench::packing::MODELS;
use crate::judges;
use crate::shell::{self, command};

/// The largest mean difference of the pixels that show the model, in steps of 8-bit sRGB.
const MAX_MEAN_DIFFERENCE: f64 = 3.0;

/// The largest share of those pixels that may differ by a lot, as they do where an edge moves by a pixel.
const MAX_OUTLIERS: f64 = 0.005;

/// A picture in which the model covers a smaller share shows nothing to compare.
const MIN_COVERAGE: f64 = 0.005;

const OWN_MODELS: [&str; 3] = ["showcase/kettle.glb", "characters/arm.gltf", "levels/yard.gltf"];

/// Each result's name and options.
const RESULTS: [(&str, &str); 2] = [("web", "pack"), ("plain", "pack --for plain --join")];

/// An edit that spoils any model. The comparison must notice it, or it would pass anything.
const CONTROL: (&str, &str) = ("spoilt", "transform --rotate 0,10,5");

pub fn run(models: &[PathBuf]) -> Result<()> {
    let models = match std::env::var_os("MESHTOOL_CORPUS") {
        _ if !models.is_empty() => models.to_vec(),
        Some(corpus) => MODELS.map(|model| Path::new(&corpus).join(model)).into(),
        None => OWN_MODELS.map(|model| shell::workspace().join("testdata").join(model)).into(),
    };
    judges::install_programs(&[("chromium", "chromium")])?;
    let scripts = judges::install_scripts()?;
    judges::install_packages("judges", &["--no-save", "playwright-core@1"])?;
    shell::run(&mut command("cargo", &["build", "--locked", "--workspace", "--bin", "meshtool"]))?;
    let folder = shell::target().join("pictures");

    let mut faults = Vec::new();
    println!("| model | result | mean difference | outliers, % |\n|---|---|---|---|");
    for (index, model) in models.iter().enumerate() {
        let model = std::path::absolute(model)?;
        let name = model.file_stem().context("a model has no name")?.to_string_lossy();
        let edits = Vec::from_iter(RESULTS.into_iter().chain((index == 0).then_some(CONTROL)));
        let mut render = command("node", &[]);
        render.arg(scripts.join("pictures.mjs")).arg(&model);
        for (label, edit) in &edits {
            let result = folder.join(format!("{name}.{label}.glb"));
            let mut meshtool = command(shell::debug_binary(), &[]);
            shell::run(meshtool.args(edit.split(' ')).arg(&model).arg("--quiet").arg("--output").arg(&result))?;
            render.arg(result);
        }
        let lines = shell::output(&mut render)?;
        ensure!(lines.lines().count() == edits.len(), "not every result of {name} was rendered");
        for (edit, line) in edits.into_iter().zip(lines.lines()) {
            let figures: Value = serde_json::from_str(line)?;
            let [mean, outliers, coverage] =
                ["mean", "outliers", "coverage"].map(|key| figures[key].as_f64().unwrap_or(f64::NAN));
            println!("| {name} | {} | {mean:.2} | {:.3} |", edit.0, 100.0 * outliers);
            let looks_the_same = mean <= MAX_MEAN_DIFFERENCE && outliers <= MAX_OUTLIERS && coverage >= MIN_COVERAGE;
            if looks_the_same == (edit == CONTROL) {
                faults.push(format!("{name}.{}", edit.0));
            }
        }
    }
    println!("The pictures are in {}: the source above, the result, and their difference.", folder.display());
    ensure!(faults.is_empty(), "these are not as they should be: {}", faults.join(", "));
    Ok(())
}
