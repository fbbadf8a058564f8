//! `repair --solid` beside PyMeshLab's repair filters, on the meshes of `MESHTOOL_CORPUS`. TetGen and manifold3d judge
//! both.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::Value;

use super::measure::{self, Runner};
use super::table::{Table, rounded};
use crate::judges;
use crate::shell::{self, command};

pub fn run(runner: &Runner, table: &mut Table) -> Result<()> {
    let mut models: Vec<PathBuf> = Vec::new();
    for folder in ["obj", "collision", "robots"] {
        let Some(folder) = measure::corpus(folder)? else { return Ok(()) };
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            models.push(entry?.into_path());
        }
    }
    let is_mesh =
        |extension: &std::ffi::OsStr| ["obj", "stl", "dae"].iter().any(|it| extension.eq_ignore_ascii_case(it));
    models.retain(|path| path.extension().is_some_and(is_mesh));
    let python = judges::install_python(&[&judges::SOLIDS[..], &["pymeshlab"]].concat())?;
    let script = |name: &str, arguments: &[PathBuf]| {
        shell::output(command(&python, &[]).arg(Path::new("xtask/judges").join(name)).args(arguments))
    };

    let folder = tempfile::tempdir_in(&runner.folder)?;
    let mut files: [Vec<PathBuf>; 3] = Default::default();
    let mut seconds: [Vec<f64>; 2] = Default::default();
    let mut wrapped = 0;
    for (number, model) in models.iter().enumerate() {
        let [source, ours, theirs] =
            ["source", "ours", "theirs"].map(|it| folder.path().join(format!("{it}{number}.stl")));
        let meshtool =
            |line: &str, output: &Path| shell::output(runner.command(line)?.arg(model).arg("-o").arg(output));
        // A file without triangles is no mesh to repair.
        if meshtool("meshtool convert -q", &source).is_err() {
            continue;
        }
        let start = Instant::now();
        let report = meshtool("meshtool repair --solid --json -q", &ours);
        seconds[0].push(start.elapsed().as_secs_f64());
        if let Ok(report) = report {
            wrapped += usize::from(serde_json::from_str::<Value>(&report)?["wrapped_solids"] != 0);
            files[1].push(ours);
        }
        if let Ok(time) = script("repair_with_meshlab.py", &[source.clone(), theirs.clone()]) {
            seconds[1].push(time.trim().parse()?);
            files[2].push(theirs);
        }
        files[0].push(source);
    }

    let accepted = |files: &[PathBuf]| -> Result<usize> {
        let verdicts: Vec<Value> = serde_json::from_str(&script("judge_solids.py", files)?)?;
        Ok(verdicts.iter().filter(|it| it["manifold"] == true && it["tetgen_volume"].is_number()).count())
    };
    let count = files[0].len();
    let [before, ours, theirs] = [accepted(&files[0])?, accepted(&files[1])?, accepted(&files[2])?];
    let what =
        format!("`repair --solid`: of {count} meshes, those that TetGen and manifold3d accept ({before} before)");
    let bar = ("95%", 100 * ours >= 95 * count);
    table.quality(&what, &format!("{ours}, {wrapped} of them wrapped"), "PyMeshLab", &theirs.to_string(), bar);

    let times = |seconds: &mut Vec<f64>| -> Result<(f64, String)> {
        seconds.sort_by(f64::total_cmp);
        let [median, longest] = [seconds.get(seconds.len() / 2), seconds.last()].map(|it| it.context("nothing ran"));
        let median = *median?;
        Ok((median, format!("{} s, {} s", rounded(median), rounded(*longest?))))
    };
    let ((median, ours), (_, theirs)) = (times(&mut seconds[0])?, times(&mut seconds[1])?);
    table.quality("the same: median and longest time", &ours, "PyMeshLab", &theirs, ("median 1 s", median < 1.0));
    Ok(())
}
