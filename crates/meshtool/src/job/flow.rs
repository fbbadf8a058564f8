//! One input from start to end: read, apply, write.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use glam::DVec3;
use mesh_cook::physx;
use mesh_core::{Axis, Scene, Warnings};
use mesh_io::Assets;

use super::output::{write_files, write_sidecars, write_stream};
use super::{Job, require_no_warnings};
use crate::commands::{Summary, Verdict};
use crate::consulted::Consulted;
use crate::formats::Format;
use crate::ledger::{self, Ledger, Tie};
use crate::path_text::PathText;
use crate::plan::Task;
use crate::problem::Problem;
use crate::read::{Loaded, read};
use crate::report::Progress;
use crate::settings::{Destination, Settings};
use crate::shapes::Listing;
use crate::staging::{Change, Committed, Staging, interim_name};

/// What became of an input.
#[derive(Default)]
pub struct Outcome {
    pub outputs: Vec<PathBuf>,
    pub warnings: Warnings,
    pub summary: Summary,
    /// How the axes or the units of the input and the output differ, where nothing was converted.
    pub unmatched_space: Option<String>,
    pub problem: Option<Problem>,
    pub consulted: Consulted,
    /// What writing would do to the outputs, if they were only checked.
    pub changes: Option<Vec<Change>>,
}

impl Outcome {
    /// As scripts see it.
    pub fn status(&self) -> &'static str {
        match (&self.problem, &self.summary.verdict) {
            (Some(_), _) => "error",
            (None, Verdict::Differs) => "differs",
            (None, _) if self.changes.as_ref().is_some_and(|changes| !changes.is_empty()) => "differs",
            (None, _) => "ok",
        }
    }
}

/// What a job needs besides its task.
pub struct Context<'a> {
    /// The task's number in the ledger.
    pub index: usize,
    pub settings: &'a Settings,
    pub ledger: &'a Ledger,
    pub progress: &'a Progress,
    /// Sees the outputs when all are whole, and none has its name yet.
    pub before_commit: &'a dyn Fn(&mut Staging) -> Result<()>,
}

pub fn run(task: &Task, context: &Context) -> Outcome {
    let mut outcome = Outcome::default();
    let attempt = || try_run(task, context, &mut outcome);
    outcome.problem = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)) {
        Ok(result) => result.err().map(Problem::from),
        Err(_) => Some(Problem::new("internal", "this is a bug in meshtool; please report it with the file")),
    };
    if let (Some(problem), Verdict::Passed) = (&outcome.problem, &outcome.summary.verdict)
        && let Some(text) = context.settings.operation.failure_text(&task.input.path, problem)
    {
        outcome.summary.verbatim.get_or_insert_default().push(text);
        outcome.summary.verdict = Verdict::Failed(problem.clone());
    }
    outcome
}

fn try_run(task: &Task, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let &Context { index, settings, ledger, progress, .. } = context;
    if let Some(problem) = &task.input.problem {
        bail!(problem.clone());
    }
    let assets = Assets::new(&task.input.path, settings.reference_roots(task.input.root.as_deref()));
    let is_sheet = settings.operation.draws() && !task.others.is_empty();
    let Loaded { format: from, scene, shapes: loaded_shapes } = if is_sheet || settings.operation.generates().is_some()
    {
        Loaded { format: Format::Scene(mesh_io::Format::Glb), scene: Scene::default(), shapes: Listing::default() }
    } else {
        let loaded = read(&task.input.path, settings.input.from, &assets, &settings.read, &mut outcome.warnings)?;
        outcome.consulted.add(&task.input.path, task.input.root.as_deref(), &assets);
        loaded
    };
    outcome.consulted.files.extend(settings.operation.other_inputs());
    let used: HashSet<PathBuf> = assets.found().into_iter().collect();
    let to = settings.to.or(Some(from)).filter(|_| !matches!(settings.destination, Destination::Nowhere));
    if to.is_some_and(Format::holds_shapes) && !settings.operation.cooks() {
        bail!(Problem::new("cannot-hold", format!("only `meshtool cook` writes {} files; add --to", from.name())));
    }
    if let Some(cause) = to.and_then(Format::read_only_cause) {
        bail!(Problem::new("cannot-hold", cause));
    }
    let unit = mesh_io::Format::unit_of(&scene);
    let mut job = Job {
        settings,
        task,
        from_up: from.up_of(&scene),
        scene,
        others: Vec::new(),
        from,
        to,
        shapes: Vec::new(),
        physx_release: physx::Release::default(),
        loaded_shapes,
        stem: task.input.relative.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        parts: Vec::new(),
        sidecars: Vec::new(),
        progress,
        write: settings.write.clone(),
        warnings: &mut outcome.warnings,
        consulted: &mut outcome.consulted,
        picture: Vec::new(),
        sorts: false,
        main_part: None,
        series: None,
        intended_losses: Vec::new(),
        offset: DVec3::ZERO,
        turn: None,
    };
    // An edit that was killed left its input naming interim files, which this one must give their names back.
    let is_interim = |file: &PathBuf| interim_name(&task.input.path, file).as_ref() == Some(file);
    job.write.keep_material_libraries = job.write.replaces_source && !used.iter().any(is_interim);
    for input in task.others.iter().filter(|_| settings.operation.gathers() && !is_sheet) {
        job.gather(input).with_context(|| format!("merging '{}'", input.path.shown()))?;
    }
    for path in settings.input.attach_anim.iter().filter(|_| !is_sheet) {
        job.attach_clips(path).with_context(|| format!("attaching '{}'", path.shown()))?;
    }

    outcome.summary = settings.operation.apply(&mut job)?;
    match &outcome.summary.verdict {
        Verdict::Passed | Verdict::Incomplete(_) => {}
        Verdict::Differs => return Ok(()),
        Verdict::Failed(problem) => bail!(problem.clone()),
    }
    let claim_sidecar = |path: &Path| ledger.claim_part(index, path);
    let Some(to) = to else {
        require_no_warnings(job.warnings, settings)?;
        outcome.outputs = write_sidecars(&job, claim_sidecar)?;
        return Ok(());
    };
    job.match_axes();
    job.conform()?;
    if job.offset != DVec3::ZERO {
        let [x, y, z] = job.offset.to_array();
        outcome.summary.fields.insert("offset".to_owned(), serde_json::json!([x, y, z]));
        outcome.summary.lines.push(format!("recentred; add the offset {x},{y},{z} to put it back in its place"));
    }
    require_no_warnings(job.warnings, settings)?;
    match &task.output {
        Some(path) => {
            let path = if task.input.is_standard_input() && settings.to.is_none() {
                &path.with_extension(to.name())
            } else {
                path
            };
            let is_used = |file: &Path| !used.is_empty() && used.contains(&ledger::resolve(file));
            let tie = |part: &Path| match interim_name(path, part) {
                _ if is_used(part) => Tie::Used,
                Some(interim) if is_used(&interim) || interim == part => Tie::Leftover,
                _ => Tie::Foreign,
            };
            let Committed { outputs, changes } =
                write_files(&mut job, to, path, &used, context, |part| match settings.destination {
                    Destination::InPlace if part == path => Ok(()),
                    Destination::InPlace => ledger.claim_in_place(index, part, tie(part)),
                    _ if part == path && !is_used(part) => ledger.claim(index, part),
                    _ => ledger.claim_part(index, part),
                })?;
            (outcome.outputs, outcome.changes) = (outputs, settings.checks.then_some(changes));
        }
        None => outcome.outputs = [write_stream(&mut job, to)?, write_sidecars(&job, claim_sidecar)?].concat(),
    }
    if let Verdict::Incomplete(problem) = &outcome.summary.verdict {
        bail!(problem.clone());
    }
    if settings.axes.is_none() && to != Format::Png {
        outcome.unmatched_space = space_hint(job.from_up.zip(to.up()).filter(|_| !settings.operation.turns()), unit);
    }
    Ok(())
}

/// `axes` are the up axes of the input and the output, and `unit` is the input's in metres.
fn space_hint(axes: Option<(Axis, Axis)>, unit: Option<f64>) -> Option<String> {
    let axes = axes.filter(|(from, to)| from != to).map(|(from, to)| format!("is {from}-up and the output {to}-up"));
    Some(match (axes, unit.map(|unit| unit as f32).filter(|&unit| unit != 1.0)) {
        (Some(axes), None) => format!("the input {axes}; --match-axes rotates between them"),
        (Some(axes), Some(unit)) => format!("the input {axes}, and its unit is {unit} m; --match-axes converts both"),
        (None, unit) => format!("the input's unit is {} m; --match-axes converts it to metres", unit?),
    })
}
