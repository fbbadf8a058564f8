//! Findings as JSON, as text and as GitHub's workflow commands.

use std::collections::HashMap;
use std::path::Path;

use mesh_core::{Scene, counted, far};
use mesh_ops::inspect::check::{Element, Finding, Report, Rule};
use mesh_pipeline::Context;
use serde_json::{Map, Value};

use super::fixes::Fixes;
use super::levels::Level;
use crate::text::github::annotation;

#[derive(serde::Serialize)]
pub struct Findings<'a> {
    counts: Map<String, Value>,
    findings: Vec<ShownFinding<'a>>,
    /// How many findings and warnings a baseline accepts.
    #[serde(skip_serializing_if = "Option::is_none")]
    accepted: Option<usize>,
    #[serde(skip)]
    rules: Vec<(&'static str, Level, usize)>,
}

#[derive(serde::Serialize)]
struct ShownFinding<'a> {
    rule: &'static str,
    level: Level,
    surface: Option<&'a str>,
    surface_number: Option<usize>,
    element: Option<Element>,
    position: Option<[f64; 3]>,
    points: Vec<[f64; 3]>,
    message: &'a str,
    fix: Option<String>,
}

impl<'a> Findings<'a> {
    pub fn new(
        report: &'a Report,
        accepted: usize,
        scene: &'a Scene,
        context: &Context,
        level_of: impl Fn(Rule) -> Option<Level>,
    ) -> Self {
        let names: Vec<&str> = scene.surfaces().map(|surface| &surface.name[..]).collect();
        let level_of = |rule: Rule| level_of(rule).unwrap_or(Level::Warning);
        let fixes = Fixes::new(scene, context);
        // Most findings share their command, and spelling one asks the file system.
        let mut commands = HashMap::new();
        let show = |finding: &'a Finding| ShownFinding {
            rule: finding.rule.name(),
            level: level_of(finding.rule),
            surface: finding.surface.map(|number| names[number]),
            surface_number: finding.surface,
            element: finding.element,
            position: finding.position().map(far::for_report),
            points: finding.points.iter().copied().map(far::for_report).collect(),
            message: &finding.message,
            fix: commands
                .entry((finding.surface, format!("{:?}", finding.remedy)))
                .or_insert_with(|| fixes.command(finding))
                .clone(),
        };
        Self {
            counts: report.counts.iter().map(|&(rule, count)| (rule.name().to_owned(), count.into())).collect(),
            findings: report.findings.iter().map(show).collect(),
            accepted: (accepted > 0).then_some(accepted),
            rules: report.counts.iter().map(|&(rule, count)| (rule.name(), level_of(rule), count)).collect(),
        }
    }

    fn of_rule(&self, rule: &str) -> Vec<&ShownFinding<'a>> {
        self.findings.iter().filter(|finding| finding.rule == rule).collect()
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for &(rule, level, count) in &self.rules {
            let shown = self.of_rule(rule);
            let part = match shown.len() {
                listed if listed < count && listed > 0 => format!(", the first {listed} here"),
                _ => String::new(),
            };
            lines.push(format!("{}: {rule}: {}{part}", level.name(), counted(count, "finding")));
            for same_fix in shown.chunk_by(|a, b| a.fix == b.fix) {
                lines.extend(same_fix.iter().map(|finding| format!("  {}", finding.sentence())));
                lines.push(match &same_fix[0].fix {
                    Some(command) => format!("  fix: {command}"),
                    None => format!("  no command fixes this; if it is intended, use --allow {rule}"),
                });
            }
        }
        if self.rules.is_empty() {
            lines.push(if self.accepted.is_some() { "no new findings" } else { "no findings" }.to_owned());
        } else if self.findings.len() < self.rules.iter().map(|&(.., count)| count).sum() {
            lines.push("--max-findings N shows more".to_owned());
        }
        lines
    }

    pub fn annotations(&self, path: &Path) -> String {
        let mut text = String::new();
        for &(rule, level, count) in &self.rules {
            let mut annotate = |message: &str| text += &annotation(level.name(), path, rule, message);
            let shown = self.of_rule(rule);
            for finding in &shown {
                let fix = finding.fix.as_ref().map_or(String::new(), |command| format!("\nfix: {command}"));
                annotate(&(finding.sentence() + &fix));
            }
            if shown.len() < count {
                annotate(&counted(count - shown.len(), if shown.is_empty() { "finding" } else { "more finding" }));
            }
        }
        text
    }
}

impl ShownFinding<'_> {
    fn sentence(&self) -> String {
        let surface = self.surface.zip(self.surface_number).map(|(name, number)| match name {
            "" => format!("surface {number}"),
            _ => format!("surface {number} '{name}'"),
        });
        let element = self.element.and_then(|element| match element {
            Element::Position(number) => Some(format!("position {number}")),
            Element::Vertex(number) => Some(format!("vertex {number}")),
            Element::Edge(number) => Some(format!("an edge of triangle {number}")),
            Element::Triangle(number) => Some(format!("triangle {number}")),
            _ => None,
        });
        let position = self.position.map(|point| format!("at ({})", point.map(short).join(", ")));
        let place: Vec<String> = [surface, element, position].into_iter().flatten().collect();
        if place.is_empty() { self.message.to_owned() } else { format!("{}: {}", place.join(", "), self.message) }
    }
}

/// With at most five digits, or with two decimals where five digits would not tell a place in a survey.
fn short(number: f64) -> String {
    let rounded = format!("{number:.4e}").parse().unwrap_or(number);
    match rounded.abs() {
        0.0 | 1e-4..1e5 => rounded.to_string(),
        1e5..1e9 => ((number * 100.0).round() / 100.0).to_string(),
        _ => format!("{rounded:e}"),
    }
}
