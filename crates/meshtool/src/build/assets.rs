//! Applies the rules to the files that are there, which gives one task for each asset.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use clap::Command;

use super::patterns::{Matcher, tidy};
use super::project::{Mistake, Pattern, Place, Project, Recipe, Rule, Table, mistake};
use crate::inputs::{self, Input};
use crate::path_text::PathText;
use crate::plan::{self, Task};
use crate::problem::Problem;
use crate::settings::{Destination, Settings};
use crate::{cli, commands};

/// A rule with some of its overrides.
pub struct Variant {
    pub rule: usize,
    pub settings: Settings,
    /// The command and its options, without inputs and destination.
    pub words: Vec<String>,
}

#[derive(Default)]
pub struct Assets {
    pub tasks: Vec<Task>,
    /// For each task.
    variant_numbers: Vec<usize>,
    variants: Vec<Variant>,
    /// Those in which a new file could be a new asset.
    pub folders: Vec<PathBuf>,
    /// What is valid, but has no effect.
    pub doubts: Vec<Mistake>,
}

/// What holds for every rule.
pub struct Surroundings<'a> {
    /// The name of the project's file.
    pub file: &'a str,
    /// Options from the command line.
    pub extra_words: &'a [String],
    /// Whether an earlier build wrote this file.
    pub was_made: &'a dyn Fn(&Path) -> bool,
}

impl Assets {
    pub fn of(project: &Project, surroundings: &Surroundings, flags: &super::Flags) -> Result<Self, Mistake> {
        let (mut assets, outputs) = (Self::default(), Outputs::of(project));
        let mut parsers = ["convert", "run"].map(|name| {
            cli::with_flags_of(commands::find(name).expect("it is a command"), Command::new(name))
                .args_override_self(true)
        });
        for (number, rule) in project.rules.iter().enumerate() {
            let mut variant = |recipe: &Recipe, line: usize| {
                let (mut settings, words) =
                    resolve(recipe, rule, surroundings, &mut parsers).or_else(|it| mistake(line, it))?;
                // These change no output, so they are not among the words that the cache goes by.
                (settings.checks, settings.report.json) = (flags.check, flags.report.json);
                Ok(Variant { rule: number, settings, words })
            };
            let plain = variant(&rule.table.recipe, rule.table.line)?;
            let inputs = match plain.settings.operation.generates() {
                Some(name) => vec![Input::named(name.into())],
                None => assets.inputs(&rule.table, &outputs, surroundings)?,
            };
            let (mut groups, mut used) = (group(rule, inputs)?, HashSet::new());
            let mut tasks = Vec::new();
            let first = (plain, rule.table.line, groups.remove(&Vec::new()).unwrap_or_default());
            let others = groups.into_iter().map(|(overrides, inputs)| {
                used.extend(overrides.iter().copied());
                let tables = Vec::from_iter(overrides.iter().map(|&number| &rule.overrides[number]));
                let recipe = tables.iter().fold(rule.table.recipe.clone(), |recipe, table| recipe.with(&table.recipe));
                let line = tables.last().map_or(rule.table.line, |table| table.line);
                Ok((variant(&recipe, line)?, line, inputs))
            });
            for group in [Ok(first)].into_iter().chain(others) {
                let (variant, line, inputs) = group?;
                let (places, inputs): (Vec<usize>, _) = inputs.into_iter().unzip();
                let planned =
                    plan::tasks(inputs, &variant.settings).or_else(|usage| mistake(line, in_keys(&usage.0)))?;
                tasks.extend(places.into_iter().zip(planned).map(|(place, task)| (place, task, assets.variants.len())));
                assets.variants.push(variant);
            }
            tasks.sort_by_key(|&(place, ..)| place);
            for (_, table) in rule.overrides.iter().enumerate().filter(|(number, _)| !used.contains(number)) {
                assets.doubts.push(unused(table, tasks.iter().map(|(_, task, _)| &task.input.path)));
            }
            assets.variant_numbers.extend(tasks.iter().map(|&(.., variant)| variant));
            assets.tasks.extend(tasks.into_iter().map(|(_, task, _)| task));
        }
        Ok(assets)
    }

    pub fn variant(&self, task: usize) -> &Variant {
        &self.variants[self.variant_numbers[task]]
    }

    /// The tasks, to be edited, with the settings of each.
    pub fn split(&mut self) -> (&mut [Task], Vec<&Settings>) {
        (&mut self.tasks, self.variant_numbers.iter().map(|&number| &self.variants[number].settings).collect())
    }

    fn inputs(&mut self, table: &Table, outputs: &Outputs, surroundings: &Surroundings) -> Result<Vec<Input>, Mistake> {
        let excluded = Matcher::new([&table.exclude[..]])?;
        let (mut inputs, mut seen) = (Vec::new(), HashSet::new());
        for pattern in &table.inputs {
            if outputs.hold(pattern) {
                let message = "is an output of this build, and no rule reads another's; give one rule all the steps";
                return mistake(pattern.line, format!("'{}' {message}", pattern.text));
            }
            let mut found = inputs::find(&[pattern.text.clone().into()], &outputs.skipped, false);
            self.folders.append(&mut found.folders);
            for mut input in found.inputs {
                let path = tidy(&input.path);
                if input.problem.is_none() && input.root.is_none() && !path.exists() {
                    input.problem = Some(Problem::new("no-match", "there is no such file or folder"));
                }
                if let Some(problem) = &mut input.problem {
                    problem.message += &respelling(&path).unwrap_or_default();
                    problem.place = Some(format!("{} line {}", surroundings.file, pattern.line));
                }
                let is_output = input.root.is_some() && (surroundings.was_made)(&path);
                if !is_output && excluded.matches(&path).is_empty() && seen.insert(path.clone()) {
                    inputs.push(Input { path: if input.problem.is_some() { input.path } else { path }, ..input });
                }
            }
        }
        Ok(inputs)
    }
}

/// Where the rules write.
struct Outputs {
    /// Files, and the folders that hold no sources of the rule that writes them.
    apart: HashSet<PathBuf>,
    skipped: inputs::Skipped,
}

impl Outputs {
    fn of(project: &Project) -> Self {
        let (mut apart, mut folders) = (HashSet::new(), HashSet::from([project.cache_folder.clone()]));
        for rule in &project.rules {
            for table in rule.overrides.iter().chain([&rule.table]) {
                let Some(Place::File(path) | Place::Folder(path)) = &table.recipe.destination else { continue };
                let path = tidy(path);
                let holds_sources = rule.table.inputs.iter().any(|pattern| tidy(&pattern.text).starts_with(&path));
                if !holds_sources && path != Path::new("") {
                    folders.extend(matches!(table.recipe.destination, Some(Place::Folder(_))).then(|| path.clone()));
                    apart.insert(path);
                }
            }
        }
        Self { apart, skipped: inputs::Skipped::folders(&folders) }
    }

    fn hold(&self, pattern: &Pattern) -> bool {
        tidy(&pattern.text).ancestors().any(|path| self.apart.contains(path))
    }
}

/// The settings of a command line that does what `recipe` says, and its words.
fn resolve(
    recipe: &Recipe,
    rule: &Rule,
    surroundings: &Surroundings,
    parsers: &mut [Command; 2],
) -> Result<(Settings, Vec<String>), String> {
    let words = [&recipe.words()[..], surroundings.extra_words].concat();
    let destination = match &recipe.destination {
        Some(Place::File(path)) => format!("--output={path}"),
        Some(Place::Folder(path)) => format!("--out-dir={path}"),
        None => return Err("the rule writes nowhere; add out-dir = \"DIR\", or output = \"FILE\"".to_owned()),
    };
    if rule.table.inputs.is_empty() && !words.iter().any(|word| word.starts_with("--step=make")) {
        return Err("the rule has no inputs; add inputs = \"GLOB\"".to_owned());
    }
    let inputs = rule.table.inputs.iter().map(|pattern| pattern.text.clone());
    let line = words.iter().cloned().chain([destination, "--".to_owned()]).chain(inputs);
    let parser = parsers.iter_mut().find(|parser| parser.get_name() == words[0]).expect("it is one of the two");
    let matches = parser.try_get_matches_from_mut(line).map_err(|error| cli::gist(&error))?;
    let settings = Settings::resolve(&words[0], &matches).map_err(|usage| in_keys(&usage.0))?;
    if matches!(settings.destination, Destination::Device(_)) {
        return Err("a build writes only to ordinary files".to_owned());
    }
    Ok((settings, words))
}

/// A message about flags, in the words of the file.
fn in_keys(message: &str) -> String {
    let key = |word| match word {
        "-o" => "`output`",
        "--out-dir" => "`out-dir`",
        "--to" => "`to`",
        other => other,
    };
    Vec::from_iter(message.split(' ').map(key)).join(" ")
}

type Groups = BTreeMap<Vec<usize>, Vec<(usize, Input)>>;

/// The inputs, each with its place, by the overrides that apply to them.
fn group(rule: &Rule, inputs: Vec<Input>) -> Result<Groups, Mistake> {
    let chosen = Matcher::new(rule.overrides.iter().map(|table| &table.inputs[..]))?;
    let spared = Matcher::new(rule.overrides.iter().map(|table| &table.exclude[..]))?;
    let mut groups = Groups::new();
    for (place, input) in inputs.into_iter().enumerate() {
        let (mut overrides, spared) = (chosen.matches(&input.path), spared.matches(&input.path));
        overrides.retain(|number| !spared.contains(number));
        groups.entry(overrides).or_default().push((place, input));
    }
    Ok(groups)
}

fn unused<'a>(table: &Table, paths: impl Iterator<Item = &'a PathBuf>) -> Mistake {
    let Pattern { text, line } = &table.inputs[0];
    let names = paths
        .filter_map(|path| Some(if text.contains('/') { path.shown() } else { path.file_name()?.to_string_lossy() }));
    let hint = cli::suggestion(text, Vec::from_iter(names).iter().map(AsRef::as_ref)).unwrap_or_default();
    Mistake { line: *line, message: format!("the override applies to none of the rule's inputs{hint}") }
}

/// A suggestion for the first part of `path` that does not exist.
fn respelling(path: &Path) -> Option<String> {
    let missing = path.ancestors().take_while(|it| *it != Path::new("") && !it.exists()).last()?;
    let name = missing.file_name()?.to_str().filter(|name| !inputs::has_wildcard(name))?;
    let entries = Path::new(".").join(missing.parent()?).read_dir().ok()?.flatten();
    let mut names = Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
    names.sort();
    cli::suggestion(name, names.iter().map(String::as_str))
}
