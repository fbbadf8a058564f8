//! Gives each input its output, and refuses what would collide before any work is done.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::formats::Format;
use crate::inputs::{self, Input};
use crate::ledger::{self, Ledger};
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
    pub tasks: Vec<Task>,
    pub ledger: Ledger,
}

pub fn plan(settings: &Settings) -> Result<Plan, Usage> {
    if settings.operation.compares() {
        return Ok(Plan { tasks: crate::pairing::tasks(&settings.input.inputs)?, ledger: Ledger::default() });
    }
    let folder = if let Destination::Folder(folder) = &settings.destination { Some(folder.as_path()) } else { None };
    let mut inputs = match settings.operation.generates() {
        Some(name) => vec![Input { path: name.clone().into(), relative: name.into(), root: None, problem: None }],
        None => inputs::expand(&settings.input.inputs, folder, matches!(settings.destination, Destination::Nowhere)),
    };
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
    let mut others = if gathers { inputs.split_off(1) } else { Vec::new() };
    let task = |input| Task { output: output(&input, settings), input, others: std::mem::take(&mut others) };
    let mut tasks: Vec<Task> = inputs.into_iter().map(task).collect();
    let mut ledger = Ledger::default();
    if tasks.iter().any(|task| task.output.is_some()) {
        refuse_collisions(&mut tasks, &mut ledger, settings);
    }
    Ok(Plan { tasks, ledger })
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

fn refuse_collisions(tasks: &mut Vec<Task>, ledger: &mut Ledger, settings: &Settings) {
    let mut ends: Vec<_> =
        tasks.iter().map(|task| (ledger::key(&task.input.path), task.output.as_deref().map(ledger::key))).collect();
    // A file that overlapping arguments name twice is one task.
    let mut seen = std::collections::HashSet::new();
    let is_new: Vec<bool> = ends.iter().map(|ends| ends.1.is_none() || seen.insert(ends.clone())).collect();
    let (mut for_tasks, mut for_ends) = (is_new.iter(), is_new.iter());
    tasks.retain(|_| for_tasks.next() == Some(&true));
    ends.retain(|_| for_ends.next() == Some(&true));

    let mut writers = HashMap::<&PathBuf, Vec<usize>>::new();
    for (index, (_, output)) in ends.iter().enumerate() {
        output.iter().for_each(|output| writers.entry(output).or_default().push(index));
    }
    for input in tasks.iter().flat_map(|task| [&task.input].into_iter().chain(&task.others)) {
        ledger.protect(&input.path, settings.reference_roots(input.root.as_deref()));
    }
    for path in settings.input.attach_anim.iter().chain(&settings.operation.other_inputs()) {
        ledger.protect(path, settings.reference_roots(None));
    }
    for (index, (_, key)) in ends.iter().enumerate() {
        let (Some(key), Some(output)) = (key, &tasks[index].output) else { continue };
        let problem = match writers[key].iter().find(|&&other| other != index) {
            Some(&other) => {
                let message =
                    format!("'{}' would also be written to '{}'", tasks[other].input.path.display(), output.display());
                Some(Problem::new("output-collision", message))
            }
            None if matches!(settings.destination, Destination::InPlace) || settings.operation.makes_only_parts() => {
                None
            }
            None => ledger.claim(index, output).err(),
        };
        tasks[index].input.problem = problem;
    }
}
