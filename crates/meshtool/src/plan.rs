//! Gives each input its output, and refuses what would collide before any work is done.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::formats::Format;
use crate::inputs::{self, Input};
use crate::ledger::{self, Keys, Ledger};
use crate::path_text::PathText;
use crate::problem::Problem;
use crate::settings::{Destination, Settings, Usage, refuse};

pub struct Task {
    pub input: Input,
    /// The inputs after the first, of an operation that gathers them.
    pub others: Vec<Input>,
    /// The main file to write, if the destination is one.
    pub output: Option<PathBuf>,
}

pub struct Plan {
    /// Each with its number in the ledger.
    pub tasks: Vec<(usize, Task)>,
    pub ledger: Ledger,
}

pub fn plan(settings: &Settings) -> Result<Plan, Usage> {
    let folder = if let Destination::Folder(folder) = &settings.destination { Some(folder.as_path()) } else { None };
    let with_shapes = matches!(settings.destination, Destination::Nowhere);
    let mut tasks = match settings.operation.generates() {
        Some(name) => tasks(vec![Input::named(name.into())], settings)?,
        None if settings.operation.compares() => crate::pairing::tasks(&settings.input.inputs)?,
        None => {
            let mut inputs = inputs::expand(&settings.input.inputs, folder, with_shapes);
            for input in inputs.iter_mut().filter(|input| input.root.is_none()) {
                input.root = settings.input.found_in.iter().find(|root| input.path.starts_with(root)).cloned();
            }
            tasks(inputs, settings)?
        }
    };
    let mut ledger = Ledger::default();
    if tasks.iter().any(|task| task.output.is_some()) {
        // A file that overlapping arguments name twice is one task.
        let (keys, mut seen) = (keys_of(&tasks), HashSet::new());
        tasks
            .retain(|task| task.output.as_ref().is_none_or(|it| seen.insert((keys.of(&task.input.path), keys.of(it)))));
        ledger = refuse_collisions(&mut tasks, keys, |_| settings, |_| None);
    }
    // Only now, so that inputs which collide fail even on different machines.
    let is_in_shard =
        |(_, task): &(usize, Task)| settings.input.shard.is_none_or(|shard| shard.holds(&task.input.path));
    Ok(Plan { tasks: tasks.into_iter().enumerate().filter(is_in_shard).collect(), ledger })
}

/// One task for each input, or one for all where the operation gathers them.
pub fn tasks(mut inputs: Vec<Input>, settings: &Settings) -> Result<Vec<Task>, Usage> {
    let gathers = settings.operation.gathers() && settings.destination.is_single();
    match (inputs.iter().filter(|input| input.is_standard_input()).count(), &settings.destination) {
        (2.., _) => return refuse("standard input can be read only once"),
        (1, Destination::InPlace) => return refuse("standard input cannot be replaced in place"),
        (_, destination) if destination.is_single() && inputs.len() > 1 && !gathers => {
            return refuse(format!("-o takes one input, and there are {}; use --out-dir", inputs.len()));
        }
        _ => {}
    }
    if let Some(flag) = settings.operation.flag_for_one_input().filter(|_| inputs.len() > 1 && !gathers) {
        return refuse(format!("{flag} takes one input, and there are {}", inputs.len()));
    }
    let mut others = if gathers && !inputs.is_empty() { inputs.split_off(1) } else { Vec::new() };
    let task = |input| Task { output: output(&input, settings), input, others: std::mem::take(&mut others) };
    Ok(inputs.into_iter().map(task).collect())
}

fn output(input: &Input, settings: &Settings) -> Option<PathBuf> {
    match &settings.destination {
        _ if input.problem.is_some() => None,
        Destination::Nowhere | Destination::StandardOutput | Destination::Device(_) => None,
        Destination::File(path) if settings.to == Some(Format::Mujoco) => {
            Some(path.with_extension(Format::Mujoco.name()))
        }
        Destination::File(path) => Some(path.clone()),
        Destination::InPlace if input.path.is_symlink() => Some(ledger::resolve(&input.path)),
        Destination::InPlace => Some(input.path.clone()),
        Destination::Folder(folder) => Some(match settings.to {
            Some(format) => folder.join(&input.relative).with_extension(format.name()),
            None => folder.join(&input.relative),
        }),
    }
}

pub fn keys_of(tasks: &[Task]) -> Keys {
    Keys::knowing(
        tasks.iter().flat_map(|task| task.output.iter().chain([&task.input.path])).map(PathBuf::as_path).collect(),
    )
}

/// Gives a problem to each task whose output is an input or another's output. `references` gives the files that a
/// task reads, where they are known without reading it.
pub fn refuse_collisions<'a>(
    tasks: &mut [Task],
    keys: Keys,
    settings_of: impl Fn(usize) -> &'a Settings,
    references: impl Fn(usize) -> Option<Vec<PathBuf>>,
) -> Ledger {
    let mut ledger = Ledger::new(keys);
    let mut besides = HashSet::new();
    for (index, task) in tasks.iter().enumerate() {
        let settings = settings_of(index);
        let inputs = [&task.input].into_iter().chain(&task.others).filter(|_| settings.operation.generates().is_none());
        match references(index) {
            Some(files) => ledger.protect_known(inputs.map(|input| input.path.as_path()), files),
            None => {
                inputs.for_each(|input| ledger.protect(&input.path, settings.reference_roots(input.root.as_deref())))
            }
        }
        for path in settings.input.attach_anim.iter().chain(&settings.operation.other_inputs()) {
            if besides.insert(path.clone()) {
                ledger.protect(path, settings.reference_roots(None));
            }
        }
    }
    let keys = Vec::from_iter(tasks.iter().map(|task| task.output.as_deref().map(|output| ledger.keys.of(output))));
    let mut writers = HashMap::<&PathBuf, Vec<usize>>::new();
    for (index, key) in keys.iter().enumerate() {
        key.iter().for_each(|key| writers.entry(key).or_default().push(index));
    }
    for (index, key) in keys.iter().enumerate() {
        let (Some(key), Some(output), settings) = (key, &tasks[index].output, settings_of(index)) else { continue };
        let problem = match writers[key].iter().find(|&&other| other != index) {
            Some(&other) => {
                let message =
                    format!("'{}' would also be written to '{}'", tasks[other].input.path.shown(), output.shown());
                Some(Problem::new("output-collision", message))
            }
            None if matches!(settings.destination, Destination::InPlace) || settings.operation.makes_only_parts() => {
                None
            }
            None => ledger.claim(index, output).err(),
        };
        tasks[index].input.problem = problem.or(tasks[index].input.problem.take());
    }
    ledger
}
