//! Adds up the findings of a batch, rule by rule.

use std::collections::BTreeMap;

use mesh_core::counted;
use mesh_ops::inspect::check::{Report, Rule};

use super::baseline::Entries;
use super::levels::Level;
use crate::text::terminal::table;

#[derive(Default)]
pub struct Tally {
    inputs: usize,
    with_findings: usize,
    /// For each rule, the inputs that break it and their findings.
    rules: BTreeMap<Rule, [usize; 2]>,
    /// The findings and warnings that a baseline accepts.
    pub accepted: usize,
    /// With a baseline: all that each input has, by its name there.
    pub found: BTreeMap<String, Entries>,
}

impl Tally {
    pub fn add(&mut self, report: &Report, accepted: usize) {
        self.inputs += 1;
        self.with_findings += usize::from(!report.counts.is_empty());
        self.accepted += accepted;
        for &(rule, count) in &report.counts {
            let [inputs, findings] = self.rules.entry(rule).or_default();
            *inputs += 1;
            *findings += count;
        }
    }

    /// The summary of a batch. A single input needs none.
    pub fn lines(&self, level_of: impl Fn(Rule) -> Option<Level>) -> Vec<String> {
        if self.inputs < 2 {
            return Vec::new();
        }
        let new = if self.accepted > 0 { "new " } else { "" };
        let mut lines =
            vec![format!("checked {}: {} with {new}findings", counted(self.inputs, "input"), self.with_findings)];
        if !self.rules.is_empty() {
            let mut rows = vec![["rule", "level", "inputs", "findings"].map(str::to_owned).to_vec()];
            for (&rule, [inputs, findings]) in &self.rules {
                let level = level_of(rule).unwrap_or(Level::Warning).name();
                rows.push(vec![rule.name().to_owned(), level.to_owned(), inputs.to_string(), findings.to_string()]);
            }
            lines.extend(table(&rows).iter().map(|row| format!("  {row}")));
        }
        lines
    }
}
