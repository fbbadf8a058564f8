//! Applies the rules to the files that are there, which gives one task for each asset.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Command;
use mesh_pipeline::files::{PathText, without_dots};
use mesh_pipeline::incremental::{Recipe, Targets};
use mesh_pipeline::inputs::{self, Input, SkippedFolders, Wanted};
use mesh_pipeline::{Destination, Error, ErrorKind, Inputs, batch};

use super::file::{Mistake, Output, Pattern, Project, Rule, Settings, Table, mistake};
use super::patterns::Matcher;
use crate::commands::{self, Style};
use crate::invocation::{Invocation, Usage};
use crate::text::mistakes::{one_line, suggestion};

/// What a project builds.
#[derive(Default)]
pub struct Assets {
    pub targets: Targets,
    /// For each target, the index of its rule.
    pub rules: Vec<usize>,
    /// The folders in which a new file could be a new asset.
    pub folders: Vec<PathBuf>,
    /// What is valid, but has no effect.
    pub warnings: Vec<Mistake>,
    /// How the `check` steps ask for results to be printed.
    pub style: Style,
}

/// What holds for every rule.
pub struct Surroundings<'a> {
    /// The name of the project's file.
    pub file: &'a str,
    /// Options from the command line that each rule gets too.
    pub extra_words: &'a [String],
    /// The files that earlier builds wrote, which are no inputs.
    pub earlier_outputs: &'a HashSet<&'a Path>,
    /// `--check` and `--json`. They change no output, so they are not among the words that the cache goes by.
    pub check_only: bool,
    pub as_json: bool,
}

impl Assets {
    pub fn of(project: &Project, surroundings: &Surroundings) -> Result<Self, Mistake> {
        let mut assets = Self::default();
        let outputs = Outputs::of(project);
        let mut parsers = ["convert", "run"].map(|name| {
            commands::find(name).expect("it is a command").with_all_flags(Command::new(name)).args_override_self(true)
        });
        for (index, rule) in project.rules.iter().enumerate() {
            assets.add_rule(rule, &outputs, surroundings, &mut parsers)?;
            assets.rules.resize(assets.targets.tasks().len(), index);
        }
        Ok(assets)
    }

    fn add_rule(
        &mut self,
        rule: &Rule,
        outputs: &Outputs,
        surroundings: &Surroundings,
        parsers: &mut [Command; 2],
    ) -> Result<(), Mistake> {
        let mut style = self.style;
        let mut recipe_of = |settings: &Settings, line: usize| {
            let (recipe, its_style) =
                resolve(settings, rule, surroundings, parsers).or_else(|message| mistake(line, message))?;
            if its_style != Style::Text {
                style = its_style;
            }
            Ok(Arc::new(recipe))
        };
        let plain = recipe_of(&rule.table.settings, rule.table.line)?;
        let inputs = match plain.pipeline.inputs() {
            Inputs::None { name } => vec![Input::named(name.into())],
            _ => self.find_inputs(&rule.table, plain.pipeline.wanted_inputs(), outputs, surroundings)?,
        };

        let mut tasks = Vec::new();
        let mut is_used = vec![false; rule.overrides.len()];
        for (overrides, inputs) in group_by_overrides(rule, inputs)? {
            let mut settings = rule.table.settings.clone();
            let mut line = rule.table.line;
            for &index in &overrides {
                is_used[index] = true;
                settings = settings.with(&rule.overrides[index].settings);
                line = rule.overrides[index].line;
            }
            let recipe = if overrides.is_empty() { plain.clone() } else { recipe_of(&settings, line)? };
            let (places, inputs): (Vec<usize>, Vec<Input>) = inputs.into_iter().unzip();
            let grouped = batch::group_into_tasks(inputs, &recipe.pipeline)
                .or_else(|error| mistake(line, in_keys(&Usage::from(error).0)))?;
            tasks.extend(places.into_iter().zip(grouped).map(|(place, task)| (place, task, recipe.clone())));
        }
        tasks.sort_by_key(|&(place, ..)| place);

        for (table, is_used) in rule.overrides.iter().zip(is_used) {
            if !is_used {
                self.warnings.push(unused_override(table, tasks.iter().map(|(_, task, _)| &task.input.path)));
            }
        }
        for (_, task, recipe) in tasks {
            self.targets.push(task, recipe);
        }
        self.style = style;
        Ok(())
    }

    fn find_inputs(
        &mut self,
        table: &Table,
        wanted: Wanted,
        outputs: &Outputs,
        surroundings: &Surroundings,
    ) -> Result<Vec<Input>, Mistake> {
        let excluded = Matcher::new([&table.exclude[..]])?;
        let mut inputs = Vec::new();
        let mut seen = HashSet::new();
        for pattern in &table.inputs {
            if outputs.contain(pattern) {
                let message = "is an output of this build, and no rule reads another's; give one rule all the steps";
                return mistake(pattern.line, format!("'{}' {message}", pattern.text));
            }
            let mut found = inputs::find(&[pattern.text.clone().into()], &outputs.skipped, wanted);
            self.folders.append(&mut found.folders);
            for mut input in found.inputs {
                let path = without_dots(&input.path);
                if input.error.is_none() && input.found_in.is_none() && !path.exists() {
                    input.error = Some(Error::new(ErrorKind::NoMatch, "there is no such file or folder"));
                }
                if let Some(error) = &mut input.error {
                    error.message += &respelling(&path).unwrap_or_default();
                    error.place = Some(format!("{} line {}", surroundings.file, pattern.line));
                }
                let is_output = input.found_in.is_some() && surroundings.earlier_outputs.contains(path.as_path());
                if !is_output && excluded.matches(&path).is_empty() && seen.insert(path.clone()) {
                    inputs.push(Input { path: if input.error.is_some() { input.path } else { path }, ..input });
                }
            }
        }
        Ok(inputs)
    }
}

/// Where the rules write.
struct Outputs {
    /// Files, and the folders that hold no sources of the rule that writes them.
    paths: HashSet<PathBuf>,
    skipped: SkippedFolders,
}

impl Outputs {
    fn of(project: &Project) -> Self {
        let mut paths = HashSet::new();
        let mut folders = HashSet::from([project.cache_folder.clone()]);
        for rule in &project.rules {
            for table in rule.overrides.iter().chain([&rule.table]) {
                let Some(Output::File(path) | Output::Folder(path)) = &table.settings.destination else { continue };
                let path = without_dots(path);
                let holds_sources =
                    rule.table.inputs.iter().any(|pattern| without_dots(&pattern.text).starts_with(&path));
                if !holds_sources && path != Path::new("") {
                    if matches!(table.settings.destination, Some(Output::Folder(_))) {
                        folders.insert(path.clone());
                    }
                    paths.insert(path);
                }
            }
        }
        Self { paths, skipped: SkippedFolders::new(&folders) }
    }

    fn contain(&self, pattern: &Pattern) -> bool {
        without_dots(&pattern.text).ancestors().any(|path| self.paths.contains(path))
    }
}

/// The pipeline of the command line that `settings` stand for, and how it prints its results.
fn resolve(
    settings: &Settings,
    rule: &Rule,
    surroundings: &Surroundings,
    parsers: &mut [Command; 2],
) -> Result<(Recipe, Style), String> {
    let words = [&settings.words()[..], surroundings.extra_words].concat();
    let destination = match &settings.destination {
        Some(Output::File(path)) => format!("--output={path}"),
        Some(Output::Folder(path)) => format!("--out-dir={path}"),
        None => return Err("the rule writes nowhere; add out-dir = \"DIR\", or output = \"FILE\"".to_owned()),
    };
    if rule.table.inputs.is_empty() && !words.iter().any(|word| word.starts_with("--step=make")) {
        return Err("the rule has no inputs; add inputs = \"GLOB\"".to_owned());
    }
    let inputs = rule.table.inputs.iter().map(|pattern| pattern.text.clone());
    let line = words.iter().cloned().chain([destination, "--".to_owned()]).chain(inputs);
    let parser = parsers.iter_mut().find(|parser| parser.get_name() == words[0]).expect("it is one of the two");
    let matches = parser.try_get_matches_from_mut(line).map_err(|error| one_line(&error))?;
    let Invocation { mut pipeline, style, .. } =
        Invocation::resolve(&words[0], &matches, surroundings.as_json).map_err(|usage| in_keys(&usage.0))?;
    if matches!(pipeline.output.destination, Destination::Device(_)) {
        return Err("a build writes only to ordinary files".to_owned());
    }
    pipeline.output.check_only = surroundings.check_only;
    Ok((Recipe { pipeline, words }, style))
}

/// A message about flags, with the keys of the file in their place.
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

/// The inputs, each with its index among all, by the overrides that apply to them.
fn group_by_overrides(rule: &Rule, inputs: Vec<Input>) -> Result<Groups, Mistake> {
    let chosen = Matcher::new(rule.overrides.iter().map(|table| &table.inputs[..]))?;
    let excluded = Matcher::new(rule.overrides.iter().map(|table| &table.exclude[..]))?;
    let mut groups = Groups::new();
    for (place, input) in inputs.into_iter().enumerate() {
        let mut overrides = chosen.matches(&input.path);
        let excluded = excluded.matches(&input.path);
        overrides.retain(|number| !excluded.contains(number));
        groups.entry(overrides).or_default().push((place, input));
    }
    Ok(groups)
}

fn unused_override<'a>(table: &Table, paths: impl Iterator<Item = &'a PathBuf>) -> Mistake {
    let Pattern { text, line } = &table.inputs[0];
    let names = paths
        .filter_map(|path| Some(if text.contains('/') { path.shown() } else { path.file_name()?.to_string_lossy() }));
    let hint = suggestion(text, Vec::from_iter(names).iter().map(AsRef::as_ref)).unwrap_or_default();
    Mistake { line: *line, message: format!("the override applies to none of the rule's inputs{hint}") }
}

/// A suggestion for the first part of `path` that does not exist.
fn respelling(path: &Path) -> Option<String> {
    let missing = path.ancestors().take_while(|it| *it != Path::new("") && !it.exists()).last()?;
    let name = missing.file_name()?.to_str().filter(|name| !inputs::has_wildcard(name))?;
    let entries = Path::new(".").join(missing.parent()?).read_dir().ok()?.flatten();
    let mut names = Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
    names.sort();
    suggestion(name, names.iter().map(String::as_str))
}
