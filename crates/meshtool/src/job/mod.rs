//! One input from start to end: read, apply, write.

mod output;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use mesh_cook::cooked::Shape;
use mesh_cook::physx;
use mesh_core::{Axis, AxisTurn, Capabilities, Code, Scene, Warning, Warnings, counted};
use mesh_io::{Assets, ReadOptions, Sink, WriteOptions};

use crate::commands::{Summary, Verdict};
use crate::formats::Format;
use crate::inputs::Input;
use crate::ledger::{self, Ledger};
use crate::plan::Task;
use crate::problem::Problem;
use crate::read::{Loaded, read};
use crate::report::Progress;
use crate::settings::{Destination, Settings};
use crate::shapes::{self, Listing};
use output::{write_files, write_sidecars, write_stream};

/// What an operation works on.
pub struct Job<'a> {
    pub settings: &'a Settings,
    pub task: &'a Task,
    pub scene: Scene,
    /// The scenes of the other inputs, for an operation that gathers them. They have the up axis of the first.
    pub others: Vec<Scene>,
    pub from: Format,
    /// The input's up axis, as it declares or by its format's convention.
    from_up: Option<Axis>,
    /// `None` if nothing is written.
    pub to: Option<Format>,
    /// What is written in place of the scene, once it is cooked.
    pub shapes: Vec<Shape<'static>>,
    pub physx_release: physx::Release,
    /// The collision shapes that the input holds.
    pub loaded_shapes: Listing,
    /// The input's name without its extension.
    pub stem: String,
    /// Scenes to write beside the main one, as `STEM.NAME.EXT`.
    pub parts: Vec<(String, Scene)>,
    /// Files at paths of the user's choosing, which are committed together with the main one.
    pub sidecars: Vec<(PathBuf, Vec<u8>)>,
    pub progress: &'a Progress,
    pub write: WriteOptions,
    pub warnings: &'a mut Warnings,
    /// Whether surfaces are to be in the order of their names in the output, whatever baking does to it.
    pub sorts: bool,
    /// The part that the main scene is written as, if there is no main output.
    main_part: Option<String>,
    /// Further parts, each made only when it is written, since a long clip's frames would not fit in memory.
    series: Option<Series>,
    /// `None` until the axes are matched.
    turn: Option<AxisTurn>,
}

type MakePart = Box<dyn Fn(usize, &mut Warnings) -> Result<Scene, mesh_ops::Error> + Send + Sync>;

struct Series {
    /// Each with the number that makes it.
    names: std::iter::Enumerate<std::vec::IntoIter<String>>,
    make: MakePart,
}

/// What became of an input.
#[derive(Default)]
pub struct Outcome {
    pub outputs: Vec<PathBuf>,
    pub warnings: Warnings,
    pub summary: Summary,
    /// How the axes or the units of the input and the output differ, where nothing was converted.
    pub unmatched_space: Option<String>,
    pub problem: Option<Problem>,
}

impl Outcome {
    /// As scripts see it.
    pub fn status(&self) -> &'static str {
        match (&self.problem, &self.summary.verdict) {
            (Some(_), _) => "error",
            (None, Verdict::Differs) => "differs",
            (None, _) => "ok",
        }
    }
}

pub fn run(index: usize, task: &Task, settings: &Settings, ledger: &Ledger, progress: &Progress) -> Outcome {
    let mut outcome = Outcome::default();
    let attempt = || try_run(index, task, settings, ledger, progress, &mut outcome);
    outcome.problem = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)) {
        Ok(result) => result.err().map(Problem::from),
        Err(_) => Some(Problem::new("internal", "this is a bug in meshtool; please report it with the file")),
    };
    outcome
}

fn try_run(
    index: usize,
    task: &Task,
    settings: &Settings,
    ledger: &Ledger,
    progress: &Progress,
    outcome: &mut Outcome,
) -> Result<()> {
    if let Some(problem) = &task.input.problem {
        bail!(problem.clone());
    }
    let assets = Assets::new(&task.input.path, settings.reference_roots(task.input.root.as_deref()));
    let Loaded { format: from, scene, shapes: loaded_shapes } = match settings.operation.generates() {
        Some(_) => {
            Loaded { format: Format::Scene(mesh_io::Format::Glb), scene: Scene::default(), shapes: Listing::default() }
        }
        None => read(&task.input.path, settings.input.from, &assets, &settings.read, &mut outcome.warnings)?,
    };
    let used = assets.found();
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
        sorts: false,
        main_part: None,
        series: None,
        turn: None,
    };
    for input in task.others.iter().filter(|_| settings.operation.gathers()) {
        job.gather(input).with_context(|| format!("merging '{}'", input.path.display()))?;
    }
    for path in &settings.input.attach_anim {
        job.attach_clips(path).with_context(|| format!("attaching '{}'", path.display()))?;
    }

    outcome.summary = settings.operation.apply(&mut job)?;
    match &outcome.summary.verdict {
        Verdict::Passed => {}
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
    require_no_warnings(job.warnings, settings)?;
    outcome.outputs = match &task.output {
        Some(path) => {
            let path = if task.input.is_standard_input() && settings.to.is_none() {
                &path.with_extension(to.name())
            } else {
                path
            };
            write_files(&mut job, to, path, |part| match settings.destination {
                Destination::InPlace if part == path => Ok(()),
                Destination::InPlace => ledger.claim_in_place(index, part, &used),
                _ if part == path && !used.contains(&ledger::resolve(part)) => ledger.claim(index, part),
                _ => ledger.claim_part(index, part),
            })?
        }
        None => [write_stream(&mut job, to)?, write_sidecars(&job, claim_sidecar)?].concat(),
    };
    if settings.axes.is_none() {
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

fn require_no_warnings(warnings: &[Warning], settings: &Settings) -> Result<()> {
    let denied: Vec<&Warning> = warnings.iter().filter(|it| settings.report.denies(it.code.name())).collect();
    if let Some(first) = denied.first() {
        let message = format!(
            "--strict fails it for {}; --allow {} lets the first pass",
            counted(denied.len(), "warning"),
            first.code.name()
        );
        bail!(Problem::new("strict", message));
    }
    Ok(())
}

impl Job<'_> {
    /// The axis that is up in the input, if its format or the user says.
    pub fn input_up(&self) -> Option<Axis> {
        self.settings.axes.and_then(|axes| axes.input).or(self.from_up)
    }

    /// Rotates the scene to the output's up axis, if that was asked for and is not yet done.
    pub fn match_axes(&mut self) {
        let Some(axes) = self.settings.axes.filter(|_| self.turn.is_none()) else { return };
        if let Some((from, to)) = self.input_up().zip(axes.output.or(self.to.and_then(Format::up))) {
            if from != to {
                self.warn_of_opaque_data();
            }
            let turn = *self.turn.insert(AxisTurn::between(from, to));
            let parts = self.parts.iter_mut().map(|(_, scene)| scene);
            parts.chain([&mut self.scene]).for_each(|scene| scene.turn(turn));
        }
    }

    /// Has one part written for each of `names`, and no main output. `make` is given the number of the part.
    pub fn write_as_series(&mut self, names: Vec<String>, make: MakePart) -> Result<()> {
        self.series = Some(Series { names: names.into_iter().enumerate(), make });
        let (name, scene) = self.next_in_series().ok_or(mesh_ops::Error::NoGeometry)??;
        (self.main_part, self.scene) = (Some(name), scene);
        Ok(())
    }

    fn next_in_series(&mut self) -> Option<Result<(String, Scene)>> {
        let series = self.series.as_mut()?;
        let (number, name) = series.names.next()?;
        let scene = (series.make)(number, self.warnings).with_context(|| format!("part '{name}'"));
        Some(scene.map(|mut scene| {
            self.turn.into_iter().for_each(|turn| scene.turn(turn));
            (name, scene)
        }))
    }

    /// Makes all the parts of a series now, for an operation that is to change them.
    pub fn finish_series(&mut self) -> Result<()> {
        while let Some(part) = self.next_in_series() {
            self.parts.push(part?);
        }
        Ok(())
    }

    /// Warns that data which is written back without being understood does not move with the scene.
    pub fn warn_of_opaque_data(&mut self) {
        let opaque = self.scene.carried.opaque();
        if !opaque.is_empty() && self.scene.carried.family() == self.capabilities().map(|format| format.family) {
            self.warnings.add(Code::Suspicious, format!("any coordinates in {} stay as they were", opaque.join(", ")));
        }
    }

    /// Withdraws the warnings about missing materials and textures, for a result that does not depend on them.
    pub fn ignore_looks(&mut self) {
        self.warnings.withdraw(&[Code::MissingMaterial, Code::MissingTexture]);
    }

    /// Warns that data which is written back without being understood may refer to things that are gone.
    pub fn warn_of_stale_numbers(&mut self) {
        let opaque = self.scene.carried.opaque();
        if !opaque.is_empty() && self.scene.carried.family() == self.capabilities().map(|format| format.family) {
            let message =
                format!("if {} refers to meshes, skins or clips, their numbers may have changed", opaque.join(", "));
            self.warnings.add(Code::Suspicious, message);
        }
    }

    fn gather(&mut self, input: &Input) -> Result<()> {
        let Loaded { format, mut scene, .. } = self.read_other(input)?;
        self.align(&mut scene, format, &input.path, "its meshes");
        self.others.push(scene);
        Ok(())
    }

    /// Reads one of the task's other inputs as it is. Its warnings get its path.
    pub fn read_other(&mut self, input: &Input) -> Result<Loaded> {
        if let Some(problem) = &input.problem {
            bail!(problem.clone());
        }
        let (path, mut warnings) = (&input.path, Warnings::default());
        let assets = Assets::new(path, self.settings.reference_roots(input.root.as_deref()));
        let loaded = read(path, self.settings.input.from, &assets, &self.settings.read, &mut warnings)?;
        for Warning { code, message, place } in warnings.iter() {
            let place = place.as_ref().map_or(String::new(), |place| format!(": {place}"));
            self.warnings.add_at(*code, format!("{}{place}", path.display()), message);
        }
        Ok(loaded)
    }

    /// Reads a file that an option names, with the up axis of the input. `contents` names what it holds, in warnings.
    pub fn read_beside(&mut self, path: &Path, contents: &str) -> Result<Loaded> {
        let options = ReadOptions { load_images: false, ..self.settings.read.clone() };
        let assets = Assets::new(path, self.settings.reference_roots(None));
        let mut loaded = read(path, None, &assets, &options, &mut Warnings::default())?;
        self.align(&mut loaded.scene, loaded.format, path, contents);
        Ok(loaded)
    }

    fn align(&mut self, scene: &mut Scene, format: Format, path: &Path, contents: &str) {
        if let Some((from, to)) = format.up_of(scene).zip(self.from_up).filter(|(from, to)| from != to) {
            match self.settings.axes {
                Some(_) => scene.turn(AxisTurn::between(from, self.input_up().unwrap_or(to))),
                None => {
                    let message =
                        format!("{contents} are {from}-up and the input {to}-up; --match-axes turns them to fit");
                    self.warnings.add_at(Code::Suspicious, path.display(), message);
                }
            }
        }
    }

    fn attach_clips(&mut self, path: &Path) -> Result<()> {
        let Loaded { format, scene: mut source, .. } = self.read_beside(path, "the clips")?;
        if source.clips.is_empty() {
            bail!(Problem::new("no-match", "it has no clips"));
        }
        // Exporters call every clip something like "Take 001", so the file's name says more.
        let named_by_file = format == Format::Scene(mesh_io::Format::Anim) && source.clips.len() == 1;
        for clip in source.clips.iter_mut().filter(|clip| named_by_file || clip.name.is_empty()) {
            clip.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        }
        Ok(mesh_ops::attach_clips::attach_clips(&mut self.scene, &source, self.warnings)?)
    }

    /// What the output holds and needs, if it is a scene.
    pub fn capabilities(&self) -> Option<Capabilities> {
        let Some(Format::Scene(format)) = self.to else { return None };
        Some(format.capabilities(&self.scene, &self.write))
    }

    fn conform(&mut self) -> Result<()> {
        let Some(capabilities) = self.capabilities() else { return Ok(()) };
        let has_elements = |scene: &Scene| scene.surfaces().any(|surface| surface.element_count() > 0);
        let had_elements = has_elements(&self.scene);
        // A skeleton, a set of clips or a rig of lights is a whole file too.
        let stays_whole = self.scene.carried.family() == Some(capabilities.family) && !self.scene.nodes.is_empty();
        mesh_ops::conform::conform(&mut self.scene, &capabilities, self.warnings)?;
        let has_motion = capabilities.clips && !(self.scene.clips.is_empty() && self.scene.skins.is_empty());
        if capabilities.geometry && !has_elements(&self.scene) && (had_elements || !(stays_whole || has_motion)) {
            let message = if had_elements {
                format!("it has no geometry that {} can hold", capabilities.name)
            } else {
                "there is no geometry".into()
            };
            bail!(Problem::new("no-geometry", message));
        }
        if self.sorts && capabilities.geometry && !capabilities.hierarchy {
            mesh_ops::rename::sort(&mut self.scene, true);
        }
        if self.write.quantize {
            mesh_ops::quantize::quantize(&mut self.scene, mesh_io::Format::depends_on_scale);
        }
        Ok(())
    }

    fn write(&mut self, to: Format, sink: &mut dyn Sink) -> Result<()> {
        match to {
            Format::Scene(format) => format.write(&self.scene, sink, &self.write, self.warnings)?,
            Format::Cooked => mesh_cook::write_cooked(&self.shapes, sink.main()?)?,
            Format::Physx => shapes::write_physx(&self.shapes, self.physx_release, sink)?,
            Format::Mujoco => shapes::write_mujoco(&self.shapes, sink)?,
        }
        Ok(())
    }
}
