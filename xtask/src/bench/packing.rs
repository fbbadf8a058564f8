//! `pack` beside gltfpack and glTF-Transform, on models of `MESHTOOL_CORPUS`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::measure::{self, Ours, Runner};
use super::table::{Bar, Table};
use crate::judges;
use crate::shell::{self, command};

pub const MODELS: [&str; 7] = [
    "art/Knight.glb",
    "art/WaterBottle/WaterBottle.gltf",
    "art/FlightHelmet/FlightHelmet.gltf",
    "art/dungeon/gltf/chest_gold.glb",
    "gltf/Fox.glb",
    "gltf/CesiumMilkTruck.glb",
    "gltf/CesiumMan/CesiumMan.gltf",
];

/// Further models, which are converted to GLB first so that all three programs read the same.
const OTHER_MODELS: [&str; 9] = [
    "art/fbx/Animated Woman.fbx",
    "art/fbx/Male_Suit.fbx",
    "art/fbx/Taxi.fbx",
    "art/dungeon/gltf/rubble_large.gltf.glb",
    "gltf/ClearCoatTest/ClearCoatTest.gltf",
    "gltf/MorphStressTest/MorphStressTest.gltf",
    "gltf/NormalTangentTest.glb",
    "gltf/RiggedFigure.glb",
    "obj/rocker-arm.obj",
];

/// The most that meshtool may write, as a share of the smaller peer's bytes: in total, and for any one model.
const TOTAL_BAR: f64 = 0.85;
const MODEL_BAR: f64 = 1.25;

/// The default tolerance, in percent of the diagonal.
const TOLERANCE: f64 = 0.05;

/// The times in each clip at which three.js is asked, besides its two ends.
const FRAMES: &str = "20";

/// Bytes, raw and under gzip.
type Size = [u64; 2];

pub fn run(runner: &Runner, table: &mut Table) -> Result<()> {
    let Some(corpus) = measure::corpus("")? else { return Ok(()) };
    let peers = judges::install_packages("peers", &["@gltf-transform/cli@4.5.1", "gltfpack@1.3"])?;
    let programs =
        Programs { runner, gltfpack: peers.join("node_modules/.bin/gltfpack"), judges: judges::install_scripts()? };
    for (group, models) in [("seven models", &MODELS[..]), ("nine others", &OTHER_MODELS)] {
        let mut totals = [[0; 2]; 2];
        let mut our_time = Ours::default();
        let mut their_time = measure::Measure::default();
        for model in models {
            let mut source = corpus.join(model);
            let name = source.file_stem().context("a model has no name")?.to_string_lossy().into_owned();
            if !MODELS.contains(model) {
                runner.meshtool(&format!("convert {} -o source.glb", quoted(&source)?))?;
                source = runner.folder.join("source.glb");
            }
            let sizes = programs.compare(&name, &source, table)?;
            for (total, size) in totals.as_flattened_mut().iter_mut().zip(sizes.as_flattened()) {
                *total += size;
            }
            let source = quoted(&source)?;
            let times = runner.side_by_side(&[
                format!("meshtool pack {source} -q -j 2 -o out/a.glb"),
                transform(&source, "out/b.glb"),
            ])?;
            our_time = our_time.then(Ours { two_threads: times[0], one_thread: None });
            their_time = their_time.then(times[1]);
        }
        let [ours, theirs] = totals;
        let bar = (&*format!("{TOTAL_BAR} times"), is_within(ours, theirs, TOTAL_BAR));
        table.quality(
            &format!("`pack`, {group}: kB"),
            &with_ratios(ours, theirs),
            "the smaller",
            &kilobytes(theirs),
            bar,
        );
        table.row(&format!("`pack` on {group}"), our_time, Some(("glTF-Transform", their_time)), &[Bar::Times(0.5)]);
    }
    Ok(())
}

struct Programs<'a> {
    runner: &'a Runner,
    /// The one from npm, since Debian's is older.
    gltfpack: PathBuf,
    judges: PathBuf,
}

impl Programs<'_> {
    /// Adds a row for one model, and returns meshtool's size and the smaller of the peers'.
    fn compare(&self, name: &str, source: &Path, table: &mut Table) -> Result<[Size; 2]> {
        let [input, gltfpack] = [quoted(source)?, quoted(&self.gltfpack)?];
        let lines = [
            format!("meshtool pack {input} -q -o ours.glb"),
            format!("{gltfpack} -cc -i {input} -o gltfpack.glb"),
            transform(&input, "transform.glb"),
        ];
        for line in lines {
            shell::output(&mut self.runner.command(&line)?)?;
        }
        let [ours, packed, transformed] =
            ["ours.glb", "gltfpack.glb", "transform.glb"].map(|it| self.runner.folder.join(it));
        let [our_size, packed_size, transformed_size] = [size(&ours)?, size(&packed)?, size(&transformed)?];
        let smaller = [0, 1].map(|kind| packed_size[kind].min(transformed_size[kind]));

        let drift = self.judge("drift.mjs", &[Path::new(FRAMES), source, &ours])?[0]["vertices"]
            .as_f64()
            .unwrap_or(f64::INFINITY);
        let errors = self.judge("validate.mjs", &[source, &ours])?;
        let codes =
            |errors: &Value| Vec::from_iter(errors.as_array().into_iter().flatten().map(|it| it["code"].clone()));
        let new_errors = Vec::from_iter(codes(&errors[1]).into_iter().filter(|code| !codes(&errors[0]).contains(code)));
        ensure!(new_errors.is_empty(), "the validator finds {new_errors:?} in the packed {name}");

        let figures = format!("{}; {drift:.3}", with_ratios(our_size, smaller));
        let theirs = format!("{}, {}", kilobytes(packed_size), kilobytes(transformed_size));
        let bar = (
            &*format!("{MODEL_BAR} times; {TOLERANCE}"),
            is_within(our_size, smaller, MODEL_BAR) && drift <= TOLERANCE,
        );
        table.quality(&format!("{name}: kB; drift"), &figures, "gltfpack, glTF-Transform", &theirs, bar);
        Ok([our_size, smaller])
    }

    /// The JSON lines that one of the judges' scripts prints.
    fn judge(&self, script: &str, arguments: &[&Path]) -> Result<Vec<Value>> {
        let text = shell::output(command("node", &[]).arg(self.judges.join(script)).args(arguments))?;
        Ok(text.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
    }
}

fn transform(input: &str, output: &str) -> String {
    format!("gltf-transform optimize {input} {output} --texture-compress webp --simplify false")
}

fn quoted(path: &Path) -> Result<String> {
    Ok(shlex::try_quote(&path.to_string_lossy())?.into_owned())
}

fn size(file: &Path) -> Result<Size> {
    let gzip = command("gzip", &["--stdout", "--no-name"]).arg(file).output()?;
    ensure!(gzip.status.success(), "gzip failed on {}", file.display());
    Ok([file.metadata()?.len(), gzip.stdout.len() as u64])
}

fn ratios(ours: Size, theirs: Size) -> [f64; 2] {
    [0, 1].map(|kind| ours[kind] as f64 / theirs[kind] as f64)
}

fn is_within(ours: Size, theirs: Size, bar: f64) -> bool {
    ratios(ours, theirs).iter().all(|&ratio| ratio <= bar)
}

fn kilobytes(size: Size) -> String {
    size.map(|bytes| format!("{:.0}", bytes as f64 / 1000.0)).join(" / ")
}

fn with_ratios(ours: Size, theirs: Size) -> String {
    format!("{} ({})", kilobytes(ours), ratios(ours, theirs).map(|ratio| format!("{ratio:.2}")).join(" / "))
}
