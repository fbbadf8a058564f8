//! Gives each input its output, and fails those that would collide before any work is done.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use mesh_io::{Contents, Format};

use super::{Observer, run_in_order};
use crate::files::{self, Claims, Keys, PathText};
use crate::inputs::{self, Input, InputsError, Shard, Task, Wanted};
use crate::task::{self, Surroundings};
use crate::{Destination, Error, ErrorKind, Inputs, Outcome, Parts, Pipeline, Product};

/// The tasks of one pipeline, ready to run.
pub struct Plan<'a> {
    pipeline: &'a Pipeline,
    /// Each with its index in `claims`.
    tasks: Vec<(usize, Task)>,
    claims: Claims,
}

impl<'a> Plan<'a> {
    /// The plan for what `arguments` stand for; see [`inputs::expand`]. A file under one of the `given_folders` is
    /// treated as if it had been found there.
    pub fn new(pipeline: &'a Pipeline, arguments: &[PathBuf], given_folders: &[PathBuf]) -> Result<Self, InputsError> {
        let mut inputs = match pipeline.inputs() {
            Inputs::None { name } => vec![Input::named(name.into())],
            Inputs::Pairs => return Ok(Self::of_tasks(pipeline, inputs::pair(arguments)?)),
            Inputs::Each | Inputs::All | Inputs::AllUnread => {
                let output_folder = match &pipeline.output.destination {
                    Destination::Folder(folder) => Some(folder.as_path()),
                    _ => None,
                };
                inputs::expand(arguments, output_folder, pipeline.wanted_inputs())
            }
        };
        for input in inputs.iter_mut().filter(|input| input.found_in.is_none()) {
            input.found_in = given_folders.iter().find(|folder| input.path.starts_with(folder)).cloned();
        }
        Self::for_inputs(pipeline, inputs)
    }

    /// The plan for exactly these `inputs`.
    pub fn for_inputs(pipeline: &'a Pipeline, inputs: Vec<Input>) -> Result<Self, InputsError> {
        Ok(Self::of_tasks(pipeline, group_into_tasks(inputs, pipeline)?))
    }

    fn of_tasks(pipeline: &'a Pipeline, mut tasks: Vec<Task>) -> Self {
        let mut claims = Claims::default();
        if tasks.iter().any(|task| task.output.is_some()) {
            // A file that overlapping arguments name twice is one task.
            let keys = keys_of(&tasks);
            let mut seen = HashSet::new();
            tasks.retain(|task| match &task.output {
                Some(output) => seen.insert((keys.of(&task.input.path), keys.of(output))),
                None => true,
            });
            claims = claim_outputs(&mut tasks, keys, |_| pipeline, |_| None);
        }
        Self { pipeline, tasks: tasks.into_iter().enumerate().collect(), claims }
    }

    /// Drops the tasks of the other shards. Inputs that collide still fail, though they run on different machines.
    pub fn keep_shard(&mut self, shard: Shard) {
        self.tasks.retain(|(_, task)| shard.contains(&task.input.path));
    }

    /// Runs all the tasks, on the current thread pool. One that fails does not stop the others.
    pub fn run(&self, observer: &mut dyn Observer) {
        let progress = observer.begin(self.tasks.len());
        let paths: Vec<&Path> = self.tasks.iter().map(|(_, task)| task.input.path.as_path()).collect();
        let size = |place: usize| Format::estimate_size(paths[place]);
        run_in_order(&paths, observer, size, |place| self.run_task(place, &progress));
    }

    pub(crate) fn run_task(&self, place: usize, progress: &(dyn Fn(f64) + Sync)) -> Outcome {
        let (index, ref task) = self.tasks[place];
        let Self { pipeline, claims, .. } = self;
        task::run(task, &Surroundings { index, pipeline, claims, progress, before_commit: &|_| Ok(()) })
    }
}

impl Pipeline {
    /// Which files it takes from a folder that has both meshes and collision files.
    pub fn wanted_inputs(&self) -> Wanted {
        let writes_colliders = self.output.format.is_some_and(|format| format.contents() == Contents::Colliders);
        if self.output.destination == Destination::Nowhere {
            Wanted::All
        } else if self.output.format == Some(Format::Urdf) {
            Wanted::Robots
        } else if writes_colliders && !self.makes(Product::Colliders) {
            Wanted::Colliders
        } else {
            Wanted::Meshes
        }
    }
}

/// One task for each input, or one for all where the pipeline joins them into one output.
pub fn group_into_tasks(mut inputs: Vec<Input>, pipeline: &Pipeline) -> Result<Vec<Task>, InputsError> {
    let destination = &pipeline.output.destination;
    match inputs.iter().filter(|input| input.is_standard_input()).count() {
        2.. => return Err(InputsError::StandardInputTwice),
        1 if *destination == Destination::InPlace => return Err(InputsError::StandardInputInPlace),
        _ => {}
    }
    let mut others = Vec::new();
    if inputs.len() > 1 {
        if destination.is_single() && matches!(pipeline.inputs(), Inputs::All | Inputs::AllUnread) {
            others = inputs.split_off(1);
        } else if destination.is_single() {
            return Err(InputsError::SeveralForOneOutput(inputs.len()));
        } else if pipeline.writes_fixed_file() {
            return Err(InputsError::SeveralForFixedFile(inputs.len()));
        }
    }
    let task = |input| Task { output: main_output(&input, pipeline), input, others: std::mem::take(&mut others) };
    Ok(inputs.into_iter().map(task).collect())
}

fn main_output(input: &Input, pipeline: &Pipeline) -> Option<PathBuf> {
    match &pipeline.output.destination {
        _ if input.error.is_some() => None,
        Destination::Nowhere | Destination::StandardOutput | Destination::Device(_) => None,
        Destination::File(path) => Some(path.clone()),
        Destination::InPlace if input.path.is_symlink() => Some(files::resolve(&input.path)),
        Destination::InPlace => Some(input.path.clone()),
        Destination::Folder(folder) => Some(match pipeline.output.format {
            Some(format) => folder.join(&input.relative).with_extension(format.name()),
            None => folder.join(&input.relative),
        }),
    }
}

/// The keys of the main input and the main output of each task.
pub fn keys_of(tasks: &[Task]) -> Keys {
    let paths = tasks.iter().flat_map(|task| task.output.iter().chain([&task.input.path]));
    Keys::knowing(paths.map(PathBuf::as_path).collect())
}

/// Gives an error to each task whose output is an input or another task's output. `known_references` gives the files
/// that a task reads, where they are known without reading it.
pub fn claim_outputs<'a>(
    tasks: &mut [Task],
    keys: Keys,
    pipeline_of: impl Fn(usize) -> &'a Pipeline,
    known_references: impl Fn(usize) -> Option<Vec<PathBuf>>,
) -> Claims {
    let mut claims = Claims::new(keys);
    let mut shared_inputs = HashSet::new();
    for (index, task) in tasks.iter().enumerate() {
        let pipeline = pipeline_of(index);
        let mut inputs: Vec<&Input> = [&task.input].into_iter().chain(&task.others).collect();
        if matches!(pipeline.inputs(), Inputs::None { .. }) {
            inputs.clear();
        }
        if let Some(files) = known_references(index) {
            claims.protect_known(inputs.iter().map(|input| input.path.as_path()), files);
        } else {
            for input in inputs {
                claims.protect(&input.path, pipeline.input.reference_roots(input.found_in.as_deref()));
            }
        }
        for path in pipeline.shared_inputs() {
            if shared_inputs.insert(path) {
                claims.protect(path, pipeline.input.reference_roots(None));
            }
        }
    }

    let keys = Vec::from_iter(tasks.iter().map(|task| task.output.as_deref().map(|output| claims.keys.of(output))));
    let mut writers = HashMap::<&PathBuf, Vec<usize>>::new();
    for (index, key) in keys.iter().enumerate() {
        if let Some(key) = key {
            writers.entry(key).or_default().push(index);
        }
    }
    for (index, key) in keys.iter().enumerate() {
        let (Some(key), Some(output)) = (key, &tasks[index].output) else { continue };
        let pipeline = pipeline_of(index);
        let writes_new_file = pipeline.output.destination != Destination::InPlace && pipeline.parts() != Parts::Instead;
        if let Some(&other) = writers[key].iter().find(|&&other| other != index) {
            let message =
                format!("'{}' would also be written to '{}'", tasks[other].input.path.shown(), output.shown());
            tasks[index].input.error = Some(Error::new(ErrorKind::OutputCollision, message));
        } else if writes_new_file && let Err(error) = claims.claim(index, output) {
            tasks[index].input.error = Some(error);
        }
    }
    claims
}
