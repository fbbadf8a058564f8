//! Convex decomposition beside CoACD and V-HACD, on the models in the `collision` folder of `MESHTOOL_CORPUS`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use super::measure::{self, Measure, Ours, Runner};
use super::table::{Bar, Table};
use crate::judges;
use crate::shell::{self, command};

pub fn run(runner: &Runner, table: &mut Table) -> Result<()> {
    let Some(models) = measure::corpus("collision")? else { return Ok(()) };
    let mut models = models.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<PathBuf>>>()?;
    models.sort();
    let (folder, scripts) = (&runner.folder, judges::install_scripts()?);
    let python = judges::install_python(&[&judges::SCORING[..], &["coacd==1.0.14", "vhacdx==0.1.1"]].concat())?;
    let script = |name: &str, words: &[&str]| -> Result<Value> {
        let text = shell::output(command(&python, &[]).arg(scripts.join(name)).args(words).current_dir(folder))?;
        Ok(serde_json::from_str(&text)?)
    };
    let number = |value: &Value| value.as_f64().context("a script reported no figure");
    let score = || script("score_hulls.py", &["source.obj", "out/hulls.obj"]);
    let peer = |name: &str| -> Result<(f64, Value)> {
        std::fs::create_dir_all(folder.join("out"))?;
        Ok((number(&script("decompose_with_peer.py", &[name, "source.obj", "out/hulls.obj"])?)?, score()?))
    };
    let cook =
        |hulls: &Value| format!("cook source.obj --shape decompose --tolerance 0 --max-hulls {hulls} -o out/hulls.obj");

    let (mut all, mut slowest, mut their_seconds) = (Ours::default(), Ours::default(), 0.0);
    for model in &models {
        // By way of glTF, which leaves only triangles.
        shell::run(runner.command("meshtool convert -q -o source.glb")?.arg(model))?;
        runner.meshtool("convert source.glb -o source.obj")?;
        let ((seconds, coacd), (_, vhacd)) = (peer("coacd")?, peer("vhacd")?);
        let (ours, at_count) = (runner.ours(&cook(&coacd["hulls"]))?, score()?);
        let at_64 = runner.meshtool(&cook(&64.into())).and_then(|_| score())?;
        (all, their_seconds) = (all.then(ours), their_seconds + seconds);
        slowest = if ours.two_threads.seconds > slowest.two_threads.seconds { ours } else { slowest };

        let errors = |a: &Value, b: &Value| anyhow::Ok([number(&a["error"])?, number(&b["error"])?]);
        let ([a, b], [c, d]) = (errors(&at_count, &coacd)?, errors(&at_64, &vhacd)?);
        let what = format!(
            "{}: error at {} hulls, and at 64",
            model.file_stem().unwrap_or_default().display(),
            coacd["hulls"]
        );
        let bar = ("no more", a <= b && c <= d && number(&at_count["most_vertices"])? <= 64.0);
        table.quality(&what, &format!("{a:.2}, {c:.2}"), "CoACD, V-HACD", &format!("{b:.2}, {d:.2}"), bar);
    }
    let theirs = ("CoACD", Measure::of_call(their_seconds));
    table.row(&format!("decomposition of {} models", models.len()), all, Some(theirs), &[Bar::Times(20.0)]);
    table.row("the slowest of them", slowest, None, &[Bar::Seconds(5.0)]);
    Ok(())
}

/// A folder of low-poly game props at the defaults, where fixed costs count most.
pub fn small_props(runner: &Runner, table: &mut Table) -> Result<()> {
    let Some(folder) = measure::corpus("art/dungeon/gltf")? else { return Ok(()) };
    let cooked = runner.ours(&format!("cook '{}' --shape decompose --out-dir out", folder.display()))?;
    table.row(&format!("decomposition of {} small props", folder.read_dir()?.count()), cooked, None, &[]);
    Ok(())
}
