//! One input from start to end: read, apply the steps, write.

mod clips;
mod conform;
mod outcome;
mod write;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[cfg(feature = "meshopt")]
pub(crate) use conform::conform_now;
pub(crate) use conform::{conform, when_far};
use mesh_cook::ProxyNaming;
use mesh_core::{ErrorContext, Scene, Warnings};
use mesh_io::{Assets, Format, Physics};
pub use outcome::{Outcome, Status};
use serde_json::Value;
use write::Writer;

use crate::files::{Claims, PathText, Staging};
use crate::inputs::{self, Input, Task};
use crate::space::Spaces;
use crate::step::{Asset, ColliderUse, Context, Inputs, Product, Stage, Summary, Verdict};
use crate::{Error, ErrorKind, Pipeline, Result};

/// What a task shares with the others of its batch.
pub struct Surroundings<'a> {
    /// The task's index in `claims`.
    pub index: usize,
    pub pipeline: &'a Pipeline,
    pub claims: &'a Claims,
    pub progress: &'a (dyn Fn(f64) + Sync),
    /// Sees the output files when all are whole, and none has its name yet.
    pub before_commit: &'a dyn Fn(&mut Staging) -> Result<()>,
}

/// Never fails and never panics: whatever goes wrong is in the outcome, so that the rest of a batch goes on.
pub fn run(task: &Task, surroundings: &Surroundings) -> Outcome {
    let mut outcome = Outcome::default();
    let attempt = || read_and_process(task, surroundings, &mut outcome);
    outcome.error = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)) {
        Ok(result) => result.err(),
        Err(_) => Some(Error::new(ErrorKind::Internal, "this is a bug in meshtool; please report it with the file")),
    };
    outcome
}

/// Writes a scene that no task has read.
pub fn save(scene: Scene, path: &Path, pipeline: &Pipeline) -> Result<Warnings> {
    scene.validate().map_err(Error::invalid)?;
    let task = Task { input: Input::named(path.to_owned()), others: Vec::new(), output: Some(path.to_owned()) };
    let claims = &Claims::default();
    let surroundings = Surroundings { index: 0, pipeline, claims, progress: &|_| {}, before_commit: &|_| Ok(()) };
    let mut outcome = Outcome::default();
    process(scene, NO_FORMAT, Files::default(), &task, &surroundings, &mut outcome)?;
    Ok(outcome.warnings)
}

/// What a scene counts as that was read from no file. Whatever a step makes has the conventions of glTF.
const NO_FORMAT: Format = Format::Glb;

fn spaces(pipeline: &Pipeline, task: &Task, source_format: Format) -> Spaces {
    let mut other_formats = Vec::new();
    if matches!(pipeline.inputs(), Inputs::All | Inputs::Pairs) {
        other_formats.extend(task.others.iter().filter_map(|it| pipeline.input.format.or(Format::of_path(&it.path))));
    }
    let has_companions = pipeline.shared_inputs().next().is_some();
    Spaces::new(pipeline.space, source_format, pipeline.output_format(source_format), other_formats, has_companions)
}

fn read_and_process(task: &Task, surroundings: &Surroundings, outcome: &mut Outcome) -> Result<()> {
    let pipeline = surroundings.pipeline;
    let input = &task.input;
    if let Some(error) = &input.error {
        return Err(error.clone());
    }
    let reads_input = match pipeline.inputs() {
        Inputs::None { .. } => false,
        Inputs::AllUnread => task.others.is_empty(),
        Inputs::Each | Inputs::All | Inputs::Pairs => true,
    };
    if !reads_input {
        let scene = Scene { space: NO_FORMAT.space(), ..Scene::default() };
        return process(scene, NO_FORMAT, Files::default(), task, surroundings, outcome);
    }
    let assets = Assets::new(&input.path, pipeline.input.reference_roots(input.found_in.as_deref()));
    let (source, format) = inputs::open(&input.path, pipeline.input.format)?;
    let mut options = pipeline.read_options();
    let spaces = spaces(pipeline, task, format);
    spaces.adapt(&mut options, spaces.given_for_input(format, *pipeline.inputs() == Inputs::All));
    let scene = format.read(&source, &assets, &options, &mut outcome.warnings)?;
    let referenced: HashSet<PathBuf> = assets.found().into_iter().collect();
    let referenced_bytes: u64 = referenced.iter().filter_map(|path| path.metadata().ok()).map(|it| it.len()).sum();
    let files = Files { bytes: source.size() + referenced_bytes, referenced };
    drop(source);
    outcome.dependencies.add(&input.path, input.found_in.as_deref(), &assets);
    process(scene, format, files, task, surroundings, outcome)
}

/// The files that a scene was read from.
#[derive(Default)]
struct Files {
    /// Those that the input refers to.
    referenced: HashSet<PathBuf>,
    /// Their bytes, with the input's own.
    bytes: u64,
}

fn process(
    scene: Scene,
    source_format: Format,
    files: Files,
    task: &Task,
    surroundings: &Surroundings,
    outcome: &mut Outcome,
) -> Result<()> {
    let pipeline = surroundings.pipeline;
    outcome.dependencies.files.extend(pipeline.step_inputs().cloned());
    let output_format = pipeline.output_format(source_format);
    if let Some(format) = output_format {
        format.require_writable()?;
    }
    let context = &mut Context {
        task,
        input: &pipeline.input,
        output: &pipeline.output,
        policy: &pipeline.warnings,
        source_format,
        stored_bytes: files.bytes,
        output_format,
        progress: surroundings.progress,
        warnings: &mut outcome.warnings,
        spaces: spaces(pipeline, task, source_format),
        hints: &mut outcome.hints,
        read_options: &pipeline.read_options(),
        dependencies: &mut outcome.dependencies,
    };
    let unnamed_clip = clips::unnamed_clip(&scene, source_format);
    let mut asset = assemble(scene, pipeline, context)?;

    outcome.summary = apply_steps(pipeline, &mut asset, context)?;
    match &outcome.summary.verdict {
        Verdict::Passed | Verdict::Incomplete(_) => {}
        Verdict::Differs => return Ok(()),
        Verdict::Failed(error) => return Err(error.clone()),
    }

    let Some(format) = output_format else {
        write::require_no_warnings(context)?;
        let hints = context.spaces.hints();
        outcome.outputs = write::sidecars_alone(&asset, surroundings)?;
        outcome.hints.splice(..0, hints);
        return Ok(());
    };
    if let Some(name) = unnamed_clip
        && !task.input.is_standard_input()
    {
        clips::name_after_file(&mut asset, &name);
    }
    let hints = context.spaces.hints();
    let mut writer = Writer::new(asset, format, context, surroundings, files.referenced)?;
    outcome.offset = writer.offset();
    (outcome.outputs, outcome.changes) = writer.write()?;
    if let Verdict::Incomplete(error) = &outcome.summary.verdict {
        return Err(error.clone());
    }
    outcome.hints.splice(..0, hints);
    Ok(())
}

/// The input's scene with the other inputs of its task, and with the attached clips.
fn assemble(mut scene: Scene, pipeline: &Pipeline, context: &mut Context) -> Result<Asset> {
    let task = context.task;
    let output_format = context.output_format;
    let keeps_colliders = pipeline.keeps_colliders(context.source_format);
    // The colliders of a collision file are its model. Those of a scene are a part of it, which steps pass on.
    let prepare = |scene: &mut Scene, format: Option<Format>| {
        if keeps_colliders
            || scene.is_robot()
            || (holds_bodies(format) && (!scene.meshes.is_empty() || holds_bodies(output_format)))
        {
            return Ok(());
        }
        mesh_cook::colliders_to_meshes(scene, ProxyNaming::Viewer)
    };
    prepare(&mut scene, Some(context.source_format))?;
    let is_merged = *pipeline.inputs() == Inputs::All;
    let given = context.spaces.given_for_input(context.source_format, is_merged);
    context.spaces.adopt(&mut scene, given, context.warnings)?;
    let mut asset = Asset::new(task.input.relative.file_stem().unwrap_or_default().to_string_lossy(), scene);

    if is_merged {
        for input in &task.others {
            let mut other =
                context.read_to_merge(input).with_context(|| format!("merging '{}'", input.path.shown()))?;
            prepare(&mut other, pipeline.input.format.or(Format::of_path(&input.path)))?;
            asset.others.push(other);
        }
    }
    if *pipeline.inputs() != Inputs::AllUnread || task.others.is_empty() {
        for path in &pipeline.input.attached_clips {
            clips::attach(&mut asset.scene, path, context).with_context(|| format!("attaching '{}'", path.shown()))?;
        }
    }
    Ok(asset)
}

fn holds_bodies(format: Option<Format>) -> bool {
    format.is_some_and(|format| format.physics() != Physics::None)
}

/// Applies the steps until one does not pass, and joins their reports.
fn apply_steps(pipeline: &Pipeline, asset: &mut Asset, context: &mut Context) -> Result<Summary> {
    if let ([only], true) = (&pipeline.steps[..], pipeline.flat_report) {
        return apply_to_all_parts(only, asset, context);
    }
    let mut whole = Summary::default();
    let mut reports = Vec::new();
    for (number, step) in (1..).zip(&pipeline.steps) {
        let mut summary =
            apply_to_all_parts(step, asset, context).with_context(|| format!("step {number}, {}", step.name))?;
        summary.fields.shift_insert(0, "step".to_owned(), step.name.into());
        reports.push(Value::from(summary.fields));
        whole.lines.extend(summary.lines.iter().map(|line| format!("{}: {line}", step.name)));
        if let Some(text) = summary.verbatim {
            whole.verbatim.get_or_insert_default().extend(text);
        }
        whole.verdict = summary.verdict;
        if !matches!(whole.verdict, Verdict::Passed) {
            break;
        }
    }
    whole.fields.insert("steps".to_owned(), reports.into());
    Ok(whole)
}

/// Returns the report for the main scene, or else for the first part that does not pass.
fn apply_to_all_parts(step: &Stage, asset: &mut Asset, context: &mut Context) -> Result<Summary> {
    asset.finish_series(context.warnings)?;
    let earlier_parts = asset.parts.len();
    let mut summary = apply(step, asset, context)?;
    for part in 0..earlier_parts {
        std::mem::swap(&mut asset.scene, &mut asset.parts[part].1);
        let of_part = apply(step, asset, context).with_context(|| format!("part '{}'", asset.parts[part].0))?;
        std::mem::swap(&mut asset.scene, &mut asset.parts[part].1);
        if matches!(summary.verdict, Verdict::Passed) && !matches!(of_part.verdict, Verdict::Passed) {
            summary = of_part;
        }
    }
    Ok(summary)
}

fn apply(step: &Stage, asset: &mut Asset, context: &mut Context) -> Result<Summary> {
    let keeps_bodies =
        asset.scene.has_bodies() && holds_bodies(context.output_format) && step.needs.product != Product::Colliders;
    if step.needs.colliders == ColliderUse::NeedsMeshes && asset.scene.meshes.is_empty() {
        if !asset.scene.is_robot() && !keeps_bodies {
            mesh_cook::colliders_to_meshes(&mut asset.scene, asset.hints.proxy_naming)?;
        } else if asset.scene.is_robot()
            && step.needs.product != Product::Colliders
            && !context.output_format.is_some_and(Format::holds_joints)
        {
            mesh_cook::show_colliders(&mut asset.scene);
        }
    }
    let summary = (step.apply)(asset, context)?;
    // Tests run with debug assertions, so each of them checks that its steps leave a sound scene.
    debug_assert_eq!(asset.scene.validate(), Ok(()), "after the step {}", step.name);
    Ok(summary)
}
