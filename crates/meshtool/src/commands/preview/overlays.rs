//! Finds and reads the collision shapes that are drawn over an input.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use mesh_core::{LocalTransform, Scene, Trs};

use crate::formats::Format;
use crate::inputs::{self, Input};
use crate::job::Job;
use crate::path_text::PathText;
use crate::problem::Problem;

/// A scene for each file that the arguments of `--overlay` stand for.
pub fn read(job: &mut Job, arguments: &[PathBuf], input: &Input) -> Result<Vec<Scene>> {
    let paths = arguments.iter().map(|given| files(given, input)).collect::<Result<Vec<_>>>()?.concat();
    let read = |path: &PathBuf| {
        let loaded = job.read_beside(path, "the shapes").with_context(|| format!("overlay '{}'", path.shown()))?;
        Ok(if loaded.format == Format::Physx { placed_by_manifest(loaded.scene, path) } else { loaded.scene })
    };
    paths.iter().map(read).collect()
}

/// The files that `given` stands for. A folder is taken for the `--out-dir` into which `input` was cooked.
fn files(given: &Path, input: &Input) -> Result<Vec<PathBuf>> {
    if !given.is_dir() {
        let found = inputs::expand(&[given.to_owned()], None, true).into_iter();
        let path =
            |it: Input| it.problem.map_or(Ok(it.path), Err).with_context(|| format!("overlay '{}'", given.shown()));
        return found.map(path).collect();
    }
    let with = |ending: &str| Some(given.join(&input.relative).with_extension(ending)).filter(|path| path.is_file());
    let whole = ["cooked", "physx", "glb", "gltf", "obj"].into_iter().filter_map(with);
    let whole = whole.filter(|path| crate::ledger::key(path) != crate::ledger::key(&input.path)).take(1);
    let files: Vec<PathBuf> = match Vec::from_iter(whole) {
        none if none.is_empty() => (0..).map_while(|number| with(&format!("{number}.physx"))).collect(),
        one => one,
    };
    if files.is_empty() {
        bail!(Problem::new(
            "no-match",
            format!("there is no '{}'", given.join(&input.relative).with_extension("cooked").shown())
        ));
    }
    Ok(files)
}

/// A PhysX stream does not say where its shape stands, but the manifest beside it does.
fn placed_by_manifest(mut scene: Scene, stream: &Path) -> Scene {
    let place = |manifest: PathBuf| {
        let manifest: serde_json::Value = serde_json::from_slice(&std::fs::read(manifest).ok()?).ok()?;
        let shape = manifest["shapes"]
            .as_array()?
            .iter()
            .find(|it| it["file"].as_str() == stream.file_name().and_then(|it| it.to_str()))?;
        let translation: [f64; 3] = serde_json::from_value(shape["translation"].clone()).ok()?;
        let rotation = glam::DQuat::from_array(serde_json::from_value(shape["rotation"].clone()).ok()?);
        Some(Trs { translation: translation.into(), rotation, ..Trs::IDENTITY })
    };
    let trs = place(stream.with_extension("json")).or_else(|| place(stream.with_extension("").with_extension("json")));
    scene.nodes.iter_mut().zip(trs).for_each(|(node, trs)| node.transform = LocalTransform::Trs(trs));
    scene
}
