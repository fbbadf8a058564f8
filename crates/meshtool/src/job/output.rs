//! Puts a job's results where they were asked for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use mesh_io::{Sink, StreamSink};

use super::{Job, require_no_warnings};
use crate::formats::Format;
use crate::path_text::PathText;
use crate::problem::Problem;
use crate::settings::Destination;
use crate::staging::marks::Marks;
use crate::staging::{Committed, Mode, Staging, interim_name};
use crate::{ledger, shapes};

/// `used` are the files that the input refers to.
pub fn write_files(
    job: &mut Job,
    to: Format,
    path: &Path,
    used: &HashSet<PathBuf>,
    context: &super::Context,
    claim: impl Fn(&Path) -> Result<(), Problem>,
) -> Result<Committed> {
    let cannot_write = || format!("'{}' cannot be written", path.shown());
    let mode = match job.settings.destination {
        _ if job.settings.checks => Mode::Check,
        Destination::InPlace => Mode::WriteInPlace,
        _ => Mode::Write,
    };
    let mut staging = Staging::new(path, mode, &context.ledger.keys);
    if let (Destination::Folder(folder), Some((resolved, _))) = (&job.settings.destination, staging.location())
        && !resolved.starts_with(context.ledger.keys.folder(folder))
    {
        bail!(Problem::new("outside-output", format!("a link takes '{}' outside the output folder", path.shown())));
    }
    job.main_part.iter().for_each(|name| staging.begin_part(name));
    job.write(to, &mut staging).with_context(cannot_write)?;
    if mode == Mode::WriteInPlace {
        if staging.would_alter(used).with_context(cannot_write)? {
            let warnings = job.warnings.clone();
            job.write(to, staging.stand_in(&context.ledger.keys)).with_context(cannot_write)?;
            *job.warnings = warnings;
        }
        let leftovers = interim_leftovers(job, path, &staging);
        leftovers.into_iter().filter(|file| claim(file).is_ok()).for_each(|file| staging.retire(file));
    }
    let has_further_parts = job.main_part.is_some() || !job.parts.is_empty();
    let mut parts = std::mem::take(&mut job.parts).into_iter();
    while let Some(part) = parts.next().map(Ok).or_else(|| job.next_in_series()) {
        let (name, scene) = part?;
        job.scene = scene;
        job.conform_part()?;
        staging.begin_part(&name);
        job.write(to, &mut staging).with_context(cannot_write)?;
    }
    let own_files: Vec<PathBuf> = staging.targets().cloned().collect();
    stage_sidecars(job, &mut staging)?;
    require_no_warnings(job.warnings, job.settings)?;
    let is_in_place = matches!(job.settings.destination, Destination::InPlace);
    if is_in_place {
        job.require_no_loss()?;
    }
    staging.targets().try_for_each(|target| claim(target))?;

    let mut earlier = listed_earlier_files(to, path, &own_files)?;
    // The levels of detail of a model stay when it is edited in place, unless that makes levels too.
    let marks = (!is_in_place || has_further_parts).then(|| Marks::of(path, job.main_part.is_some()));
    let has_parts = has_further_parts || to == Format::Scene(mesh_io::Format::Anim);
    if let Some(marks) = marks.as_ref().filter(|marks| has_parts || marks.is_on(path)) {
        earlier.extend(marks.earlier_files(&context.ledger.listings));
    }
    for file in earlier {
        if !staging.has_target(&file) && context.ledger.claim_part(context.index, &file).is_ok() {
            staging.retire(file);
        }
    }
    (context.before_commit)(&mut staging).with_context(cannot_write)?;
    let committed = staging.commit().with_context(cannot_write)?;
    if let Some(marks) = marks
        && mode != Mode::Check
        && (has_parts || own_files.len() > 1)
    {
        marks.apply(&own_files);
    }
    Ok(committed)
}

/// The files that an earlier output at `main` lists as its own, for the formats that have such a list.
fn listed_earlier_files(to: Format, main: &Path, new_files: &[PathBuf]) -> Result<Vec<PathBuf>> {
    match to {
        Format::Physx => match shapes::foreign_manifest(main).filter(|file| new_files.contains(file)) {
            Some(file) => {
                let message =
                    format!("the manifest would replace '{}', which is no manifest; choose another name", file.shown());
                bail!(Problem::new("output-collision", message))
            }
            None => Ok(shapes::earlier_physx_files(main)),
        },
        Format::Mujoco => Ok(shapes::earlier_mujoco_files(main)),
        _ => Ok(Vec::new()),
    }
}

/// The parts of a stand-in that an edit left when it was killed, but for textures that are still in use.
fn interim_leftovers(job: &Job, main: &Path, staging: &Staging) -> Vec<PathBuf> {
    let textures: HashSet<&PathBuf> = job.scene.images.iter().filter_map(|image| image.path.as_ref()).collect();
    let is_texture = |file: &Path| textures.contains(&ledger::resolve(file));
    let names = staging.targets().filter_map(|part| interim_name(main, part));
    names.filter(|file| file.is_file() && !is_texture(file)).collect()
}

fn stage_sidecars(job: &Job, staging: &mut Staging) -> Result<()> {
    for (path, bytes) in &job.sidecars {
        if staging.targets().any(|target| ledger::key(target) == ledger::key(path)) {
            bail!(Problem::new("output-collision", format!("two outputs would be written to '{}'", path.shown())));
        }
        let written = staging.create(path.clone()).and_then(|file| file.write_all(bytes));
        written.with_context(|| format!("'{}' cannot be written", path.shown()))?;
    }
    Ok(())
}

/// Writes the sidecars of a job whose main output is no file.
pub fn write_sidecars(job: &Job, claim: impl Fn(&Path) -> Result<(), Problem>) -> Result<Vec<PathBuf>> {
    let Some((first, _)) = job.sidecars.first() else { return Ok(Vec::new()) };
    let mut staging = Staging::new(first, Mode::Write, &Default::default());
    stage_sidecars(job, &mut staging)?;
    staging.targets().try_for_each(|target| claim(target))?;
    Ok(staging.commit().with_context(|| format!("'{}' cannot be written", first.shown()))?.outputs)
}

pub fn write_stream(job: &mut Job, to: Format) -> Result<Vec<PathBuf>> {
    let mut sink = StreamSink::default();
    job.write(to, &mut sink)?;
    require_no_warnings(job.warnings, job.settings)?;
    let (path, written) = match &job.settings.destination {
        Destination::Device(path) => (path.clone(), std::fs::write(path, &sink.bytes)),
        _ => ("-".into(), crate::terminal::print(&sink.bytes)),
    };
    match written {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(error).context("the output cannot be written")
        }
        _ => Ok(vec![path]),
    }
}
