//! Reads `meshtool.toml`.
//!
//! Apart from those that choose the inputs, a key is a flag of `meshtool run`, and clap judges its value. So a new flag
//! is a new key, and the file can say nothing that a command line could not.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, Command};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::commands;
use crate::text::mistakes::{one_line, suggestion};

/// The newest layout of the file.
const VERSION: &str = "1";

/// Flags that concern a run as a whole, and not what it makes.
const NOT_KEYS: &[&str] = &[
    "in-place",
    "check",
    "depfile",
    "depfile-target",
    "depfile-format",
    "found-in",
    "shard",
    "json",
    "jobs",
    "quiet",
    "verbose",
];

/// Something wrong in the file.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Mistake {
    pub line: usize,
    pub message: String,
}

pub fn mistake<T>(line: usize, message: impl Into<String>) -> Result<T, Mistake> {
    Err(Mistake { line, message: message.into() })
}

pub struct Project {
    pub rules: Vec<Rule>,
    pub cache_folder: PathBuf,
}

pub struct Rule {
    pub name: Option<String>,
    pub table: Table,
    pub overrides: Vec<Table>,
}

/// What rules and overrides have in common.
#[derive(Default)]
pub struct Table {
    pub line: usize,
    pub inputs: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
    pub settings: Settings,
}

pub struct Pattern {
    /// With forward slashes.
    pub text: String,
    pub line: usize,
}

/// The keys of a table that stand for flags.
#[derive(Clone, Default)]
pub struct Settings {
    /// The words of a command line, by their key.
    options: BTreeMap<String, Vec<String>>,
    pub destination: Option<Output>,
}

#[derive(Clone)]
pub enum Output {
    File(String),
    Folder(String),
}

impl Settings {
    /// These settings, with the keys of `other` in place of their own.
    pub fn with(mut self, other: &Self) -> Self {
        self.options.extend(other.options.clone());
        Self { destination: other.destination.clone().or(self.destination), ..self }
    }

    /// The command and its options, without inputs and destination.
    pub fn words(&self) -> Vec<String> {
        let command = if self.options.get("steps").is_some_and(|steps| !steps.is_empty()) { "run" } else { "convert" };
        [command.to_owned()].into_iter().chain(self.options.values().flatten().cloned()).collect()
    }
}

impl Project {
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        let run = commands::find("run").expect("it is a command");
        let reader = Reader {
            line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
            run: run.with_all_flags(Command::new("run")),
        };
        let document = DeTable::parse(text).map_err(|error| {
            let hint = if error.message().contains("escape") || error.message().contains("unicode") {
                "; write a path with /, or in single quotes"
            } else {
                ""
            };
            Mistake {
                line: reader.line(error.span().unwrap_or_default()),
                message: format!("{}{hint}", error.message()),
            }
        })?;
        reader.project(document.get_ref())
    }
}

type Value<'a> = Spanned<DeValue<'a>>;

struct Reader {
    line_ends: Vec<usize>,
    run: Command,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Defaults,
    Rule,
    Override,
}

impl Kind {
    /// The keys that a table of this kind has besides the flags.
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Defaults => &[],
            Self::Rule => &["name", "inputs", "exclude", "override"],
            Self::Override => &["inputs", "exclude"],
        }
    }
}

impl Reader {
    fn line(&self, span: Range<usize>) -> usize {
        1 + self.line_ends.partition_point(|&end| end < span.start)
    }

    fn wrong<T, V>(&self, at: &Spanned<V>, message: impl Into<String>) -> Result<T, Mistake> {
        mistake(self.line(at.span()), message)
    }

    fn project(&self, document: &DeTable) -> Result<Project, Mistake> {
        const KEYS: [&str; 4] = ["version", "cache-dir", "defaults", "rule"];
        if let Some(version) = document.get("version").filter(|it| scalar(it).as_deref() != Some(VERSION)) {
            return self.wrong(version, format!("this meshtool reads version {VERSION} of the file; is it too old?"));
        }
        if let Some(key) = document.keys().find(|key| !KEYS.contains(&key.get_ref().as_ref())) {
            let name = key.get_ref().as_ref();
            let hint = match name {
                "override" => "; an override is written [[rule.override]], below its rule".to_owned(),
                _ if self.keys(Kind::Rule).any(|known| known == name) => "; it belongs below a [[rule]]".to_owned(),
                _ => suggestion(name, KEYS).unwrap_or_else(|| format!("; the keys here are {}", KEYS.join(", "))),
            };
            return self.wrong(key, format!("'{name}' is no key here{hint}"));
        }
        let defaults = document.get("defaults").map(|table| self.table(table, Kind::Defaults)).transpose()?;
        let defaults = defaults.unwrap_or_default().settings;
        let rules = self.tables(document.get("rule"), "rule")?.iter().map(|rule| self.rule(rule, &defaults));
        let rules = rules.collect::<Result<Vec<_>, _>>()?;
        if rules.is_empty() {
            return mistake(1, "there is no rule; add a [[rule]] with inputs and out-dir");
        }
        let cache_folder = document.get("cache-dir").map(|value| self.text("cache-dir", value)).transpose()?;
        Ok(Project { rules, cache_folder: cache_folder.as_deref().unwrap_or(".meshtool").into() })
    }

    fn tables<'a>(&self, value: Option<&'a Value<'a>>, name: &str) -> Result<&'a [Value<'a>], Mistake> {
        match value.map(|value| (value, value.get_ref())) {
            None => Ok(&[]),
            Some((_, DeValue::Array(tables))) => Ok(tables),
            Some((value, _)) => self.wrong(value, format!("write [[{name}]], with two brackets on each side")),
        }
    }

    fn rule(&self, value: &Value, defaults: &Settings) -> Result<Rule, Mistake> {
        let mut table = self.table(value, Kind::Rule)?;
        table.settings = defaults.clone().with(&table.settings);
        let overrides = self.tables(value.get_ref().get("override"), "rule.override")?;
        let overrides =
            overrides.iter().map(|table| self.table(table, Kind::Override)).collect::<Result<Vec<_>, _>>()?;
        if let Some(table) = overrides.iter().find(|table| table.inputs.is_empty()) {
            return mistake(table.line, "the override names no files; add inputs = \"GLOB\"");
        }
        let name = value.get_ref().get("name").map(|name| self.text("name", name)).transpose()?;
        Ok(Rule { name, table, overrides })
    }

    fn table(&self, value: &Value, kind: Kind) -> Result<Table, Mistake> {
        let DeValue::Table(entries) = value.get_ref() else { return self.wrong(value, "a table is expected here") };
        let mut table = Table { line: self.line(value.span()), ..Table::default() };
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_key(|(key, _)| key.span().start);
        for (key, value) in entries {
            let name = key.get_ref().as_ref();
            if !self.keys(kind).any(|known| known == name) {
                let listing = || format!("; the keys here are {}", Vec::from_iter(self.keys(kind)).join(", "));
                let hint = suggestion(name, self.keys(kind)).unwrap_or_else(listing);
                return self.wrong(key, format!("'{name}' is no key here{hint}"));
            }
            match name {
                "name" | "override" => {}
                "inputs" => table.inputs = self.patterns(name, value)?,
                "exclude" => table.exclude = self.patterns(name, value)?,
                "output" | "out-dir" if table.settings.destination.is_some() => {
                    return self.wrong(key, "output names one file and out-dir a folder; keep one of them");
                }
                "output" => table.settings.destination = Some(Output::File(self.text(name, value)?)),
                "out-dir" => table.settings.destination = Some(Output::Folder(self.text(name, value)?)),
                _ => drop(table.settings.options.insert(name.to_owned(), self.words(name, value)?)),
            }
        }
        Ok(table)
    }

    fn flags(&self) -> impl Iterator<Item = (&str, &Arg)> {
        let flags = self.run.get_arguments().filter_map(|flag| Some((flag.get_long()?, flag)));
        flags
            .filter(|(name, _)| !NOT_KEYS.contains(name))
            .map(|(name, it)| (if name == "step" { "steps" } else { name }, it))
    }

    fn keys(&self, kind: Kind) -> impl Iterator<Item = &str> {
        kind.keys().iter().copied().chain(self.flags().map(|(key, _)| key))
    }

    /// A name or a path.
    fn text(&self, key: &str, value: &Value) -> Result<String, Mistake> {
        match value.get_ref().as_str() {
            Some("" | "-") | None => self.wrong(value, format!("{key} takes a name in quotes")),
            Some(text) if text.contains(char::is_control) => {
                self.wrong(value, format!("{key} has a control character; write a path with /, or in single quotes"))
            }
            Some(text) if Path::new(text).exists() && !cfg!(windows) => Ok(text.to_owned()),
            Some(text) => Ok(text.replace('\\', "/")),
        }
    }

    fn patterns(&self, key: &str, value: &Value) -> Result<Vec<Pattern>, Mistake> {
        items(value)
            .iter()
            .map(|item| Ok(Pattern { text: self.text(key, item)?, line: self.line(item.span()) }))
            .collect()
    }

    /// What a command line has in place of `key = value`.
    fn words(&self, key: &str, value: &Value) -> Result<Vec<String>, Mistake> {
        let (_, flag) = self.flags().find(|&(name, _)| name == key).expect("the key is known");
        let long = flag.get_long().expect("keys are long flags");
        match (flag.get_action(), value.get_ref()) {
            (ArgAction::SetTrue, &DeValue::Boolean(on)) => return Ok(Vec::from_iter(on.then(|| format!("--{long}")))),
            (ArgAction::SetTrue, _) => return self.wrong(value, format!("{key} is true or false, without quotes")),
            (ArgAction::Set, DeValue::Array(_)) => {
                return self.wrong(value, format!("{key} takes one value, not a list"));
            }
            _ => {}
        }
        let alone = Arg::new("value").long("value").value_parser(flag.get_value_parser().clone());
        let mut parser =
            Command::new("key").no_binary_name(true).arg(alone.value_delimiter(flag.get_value_delimiter()));
        let word = |item: &Value| {
            let Some(text) = scalar(item) else {
                return self.wrong(item, format!("{key} takes text in quotes, or a number"));
            };
            match parser.try_get_matches_from_mut([format!("--value={text}")]) {
                Ok(_) => Ok(format!("--{long}={text}")),
                Err(error) => self.wrong(item, one_line(&error).replacen("'--value <value>'", key, 1)),
            }
        };
        items(value).iter().map(word).collect()
    }
}

/// The items of a list, or the one value.
fn items<'a>(value: &'a Value<'a>) -> &'a [Value<'a>] {
    value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items)
}

fn scalar(value: &Value) -> Option<String> {
    match value.get_ref() {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok().map(|it| it.to_string()),
        DeValue::Float(number) => Some(number.as_str().to_owned()),
        _ => None,
    }
}
