//! The JSON manifest beside PhysX streams, which gives the name, pose and materials of each.

use std::path::{Path, PathBuf};

use mesh_core::{CompoundInfo, ShapeInfo};
use mesh_shapes::Shape;
use serde::Serialize;
use serde_json::Value;

use crate::{Assets, Error, ErrorKind, Result};

#[derive(Serialize)]
struct Manifest {
    shapes: Vec<Entry>,
    compounds: Vec<CompoundInfo>,
}

#[derive(Serialize)]
struct Entry {
    file: String,
    #[serde(flatten)]
    shape: ShapeInfo,
}

fn stream_name(stem: &str, number: usize, count: usize) -> String {
    if count == 1 { format!("{stem}.physx") } else { format!("{stem}.{number}.physx") }
}

/// The manifest's text. `stored` holds the same `shapes` in the coordinates of their streams.
pub fn to_text(shapes: &[Shape], stored: &[Shape], stem: &str) -> String {
    let mut manifest = Manifest { shapes: Vec::new(), compounds: CompoundInfo::all(shapes) };
    for (number, shape) in stored.iter().enumerate() {
        manifest.shapes.push(Entry { file: stream_name(stem, number, stored.len()), shape: ShapeInfo::of(shape) });
    }
    serde_json::to_string_pretty(&manifest).expect("its keys are all text") + "\n"
}

/// Gives `shape`, which was read from a stream, the pose from the manifest beside that stream, if
/// there is one.
pub fn place(shape: &mut Shape, assets: &Assets) {
    let Some(stem) = assets.input_stem() else { return };
    let file = format!("{stem}.physx");
    let place_in = |manifest_stem: &str| {
        let manifest = load(&assets.find_data(&format!("{manifest_stem}.json")).ok()?)?;
        let entry = manifest["shapes"].as_array()?.iter().find(|entry| entry["file"] == file)?;
        let translation = serde_json::from_value(entry["translation"].clone()).ok()?;
        let rotation: [f64; 4] = serde_json::from_value(entry["rotation"].clone()).ok()?;
        glam::DQuat::from_array(rotation).is_normalized().then_some((translation, rotation))
    };
    // The manifest of `a.3.physx` is `a.json`.
    if let Some((translation, rotation)) = place_in(&stem).or_else(|| place_in(stem.rsplit_once('.')?.0)) {
        shape.translation = translation;
        shape.rotation = rotation;
    }
}

/// The files of an earlier output at `main`. They must be removed, or a loader would take them for
/// part of the new one.
pub fn earlier_files(main: &Path, new_files: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let stem = main.file_stem().unwrap_or_default().to_string_lossy();
    let manifest = main.with_file_name(format!("{stem}.json"));
    let mut files = vec![main.to_owned()];
    if let Some(count) = listed_stream_count(&manifest, &stem) {
        files.extend((0..count).map(|number| main.with_file_name(stream_name(&stem, number, count))));
        files.push(manifest);
    } else if manifest.is_file() && new_files.contains(&manifest) {
        let message = format!("the manifest would replace '{stem}.json', which is not a manifest; choose another name");
        return Err(Error::new(ErrorKind::OutputCollision, message));
    }
    files.retain(|file| file.is_file());
    Ok(files)
}

/// How many streams the file at `path` lists, if it is a manifest for `stem`.
fn listed_stream_count(path: &Path, stem: &str) -> Option<usize> {
    let manifest = load(path)?;
    let shapes = manifest["shapes"].as_array().filter(|shapes| !shapes.is_empty())?;
    let mut entries = shapes.iter().enumerate();
    entries.all(|(number, entry)| entry["file"] == stream_name(stem, number, shapes.len())).then_some(shapes.len())
}

fn load(path: &Path) -> Option<Value> {
    if !path.is_file() {
        return None;
    }
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}
