//! The file of accepted findings. It has a sorted line for each input and rule, such as `props/door.glb: winding 12`.
//!
//! It records counts and not places, so it holds when a model is exported again with its triangles in another order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use mesh_core::{Code, Warning, Warnings, counted};
use mesh_ops::inspect::check::{Report, Rule};
use mesh_pipeline::files::{self, PathText};

use crate::text::terminal::printable;

const HEADER: &str = "\
# The findings that `meshtool check --baseline` accepts. Paths are relative to this file.
# PATH: RULE COUNT, and for a budget the value that breaks it. More findings or a worse value are reported.
";

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    count: usize,
    /// For a budget, the value that is farthest beyond it.
    amount: Option<f64>,
}

/// What one input has, by the name of a rule or of a warning's code.
#[derive(Clone, Default)]
pub struct Entries(BTreeMap<String, Entry>);

impl Entries {
    pub fn of(report: &Report, warnings: &[Warning]) -> Self {
        let mut entries = BTreeMap::new();
        for &(rule, count) in &report.counts {
            let amount = report.amounts.iter().find(|(budget, _)| *budget == rule).map(|&(_, amount)| amount);
            entries.insert(rule.name().to_owned(), Entry { count, amount });
        }
        for warning in warnings {
            entries.entry(warning.code.name().to_owned()).or_insert(Entry { count: 0, amount: None }).count += 1;
        }
        Self(entries)
    }

    /// Takes out of `report` and `warnings`, which are `found`, each kind that is no worse than these entries allow.
    /// Returns how many that were, and a line for each kind that has become worse.
    pub fn accept(&self, found: &Self, report: &mut Report, warnings: &mut Warnings) -> (usize, Vec<String>) {
        let mut accepted = 0;
        let mut notes = Vec::new();
        for (name, now) in &found.0 {
            let Some(before) = self.0.get(name) else { continue };
            let is_worse =
                |(now, before): (f64, f64)| if name == Rule::MinSize.name() { now < before } else { now > before };
            if now.count > before.count || now.amount.zip(before.amount).is_some_and(is_worse) {
                let amount = before.amount.map_or(String::new(), |amount| format!(", at {amount}"));
                notes.push(format!("the baseline accepts {} of {name}{amount}", counted(before.count, "finding")));
                continue;
            }
            accepted += now.count;
            report.counts.retain(|(rule, _)| rule.name() != name);
            report.findings.retain(|finding| finding.rule.name() != name);
            warnings.retain(|warning| warning.code.name() != name);
        }
        (accepted, notes)
    }
}

pub struct Baseline {
    /// The folder that it lies in, as an absolute path.
    folder: PathBuf,
    inputs: BTreeMap<String, Entries>,
}

fn absolute(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_default().components() {
        match part {
            std::path::Component::ParentDir => _ = plain.pop(),
            part => plain.push(part),
        }
    }
    plain
}

fn parse_line(line: &str) -> Option<(&str, &str, Entry)> {
    let (input, rest) = line.rsplit_once(':')?;
    let (name, count, amount) = match Vec::from_iter(rest.split_whitespace())[..] {
        [name, count] => (name, count, None),
        [name, count, "at", amount] => (name, count, Some(amount.parse().ok().filter(|it: &f64| it.is_finite())?)),
        _ => return None,
    };
    let mut names = Rule::ALL.iter().map(|rule| rule.name()).chain(Code::ALL.iter().map(|code| code.name()));
    names.any(|known| known == name).then_some((input, name, Entry { count: count.parse().ok()?, amount }))
}

impl Baseline {
    fn new(path: &Path) -> Self {
        Self { folder: absolute(&path.with_file_name(".")), inputs: BTreeMap::new() }
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        let bytes =
            std::fs::read(path).map_err(|error| format!("the baseline '{}' cannot be read: {error}", path.shown()))?;
        let mut baseline = Self::new(path);
        for (number, line) in (1..).zip(mesh_io::decode_text(&bytes).lines().map(str::trim)) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let Some((input, name, entry)) = parse_line(line) else {
                return Err(format!("'{}' is not a baseline: line {number} is not PATH: RULE COUNT", path.shown()));
            };
            baseline.inputs.entry(input.to_owned()).or_default().0.insert(name.to_owned(), entry);
        }
        Ok(baseline)
    }

    /// A file that is there must be a baseline, so that no other is replaced by mistake.
    pub fn read_or_new(path: &Path) -> Result<Self, String> {
        if path.exists() { Self::read(path) } else { Ok(Self::new(path)) }
    }

    /// What the file calls `input`: one line that is the same on every system and from every working directory.
    pub fn name_of(&self, input: &Path) -> String {
        let relative = pathdiff::diff_paths(absolute(input), &self.folder).unwrap_or_else(|| input.to_owned());
        let name = printable(&Vec::from_iter(relative.iter().map(|part| part.to_string_lossy())).join("/"));
        if name.starts_with(|first: char| first == '#' || first.is_whitespace()) { format!("./{name}") } else { name }
    }

    pub fn entries_of(&self, name: &str) -> &Entries {
        static NONE: Entries = Entries(BTreeMap::new());
        self.inputs.get(name).unwrap_or(&NONE)
    }

    /// This baseline with what was `found`. It keeps the lines of other files that exist, and of rules that were off.
    pub fn updated(&self, found: &BTreeMap<String, Entries>, is_off: impl Fn(Rule) -> bool) -> Self {
        let mut inputs = self.inputs.clone();
        // A name with a backslash was escaped, and is no path to look for.
        inputs.retain(|name, _| name.contains('\\') || self.folder.join(name).exists());
        for (name, entries) in found {
            let kept = &mut inputs.entry(name.clone()).or_default().0;
            kept.retain(|kind, _| Rule::ALL.iter().any(|&rule| rule.name() == kind && is_off(rule)));
            kept.extend(entries.0.clone());
        }
        Self { folder: self.folder.clone(), inputs }
    }

    pub fn lines_missing_from(&self, other: &Self) -> usize {
        let missing = |(name, entries): (&String, &Entries)| {
            entries.0.keys().filter(|kind| !other.entries_of(name).0.contains_key(*kind)).count()
        };
        self.inputs.iter().map(missing).sum()
    }

    pub fn write(&self, path: &Path) -> anyhow::Result<()> {
        let mut text = HEADER.to_owned();
        for (input, entries) in &self.inputs {
            for (name, Entry { count, amount }) in &entries.0 {
                let amount = amount.map_or(String::new(), |amount| format!(" at {amount}"));
                text += &format!("{input}: {name} {count}{amount}\n");
            }
        }
        files::write_file(path, text.as_bytes()).with_context(|| format!("'{}' cannot be written", path.shown()))
    }
}
