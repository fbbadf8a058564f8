//! The JSON manifest beside PhysX streams, which gives the name, pose, materials and mass of each.

use std::path::{Path, PathBuf};

use glam::DMat3;
use mesh_core::{CompoundInfo, ShapeInfo};
use mesh_geom::mass;
use mesh_shapes::{MassProperties, Shape};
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

/// Gives `shape`, which was read from a stream, the pose and the mass from the manifest beside that stream, if
/// there is one.
pub fn place(shape: &mut Shape, assets: &Assets) {
    let Some(stem) = assets.input_stem() else { return };
    let file = format!("{stem}.physx");
    let place_in = |manifest_stem: &str| {
        let manifest = load(&assets.find_data(&format!("{manifest_stem}.json")).ok()?)?;
        let entry = manifest["shapes"].as_array()?.iter().find(|entry| entry["file"] == file)?;
        let translation = serde_json::from_value(entry["translation"].clone()).ok()?;
        let rotation: [f64; 4] = serde_json::from_value(entry["rotation"].clone()).ok()?;
        glam::DQuat::from_array(rotation).is_normalized().then_some((translation, rotation, mass_in(entry)))
    };
    // The manifest of `a.3.physx` is `a.json`.
    if let Some((translation, rotation, mass)) = place_in(&stem).or_else(|| place_in(stem.rsplit_once('.')?.0)) {
        shape.translation = translation;
        shape.rotation = rotation;
        shape.mass = mass.or(shape.mass);
    }
}

/// The mass properties in an entry of a manifest, if they are those of a solid.
fn mass_in(entry: &Value) -> Option<MassProperties> {
    let [volume, mass] = ["volume", "mass"].map(|key| entry[key].as_f64().filter(|&number| number > 0.0));
    let center: [f64; 3] = serde_json::from_value(entry["center_of_mass"].clone()).ok()?;
    let inertia = DMat3::from_cols_array_2d(&serde_json::from_value(entry["inertia"].clone()).ok()?);
    let solid = mass::properties(volume?, center.into(), inertia / mass?, mass? / volume?);
    solid.principal_moments.iter().all(|&moment| moment > 0.0 && moment.is_finite()).then_some(solid)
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
