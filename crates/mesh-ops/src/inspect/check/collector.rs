//! Counts every finding, and describes only the first few.

use glam::DVec3;

use super::{Element, Finding, Options, Remedy, Report, Rule};

/// What a [`Finding`] has besides its rule and surface.
#[derive(Default)]
pub struct Details {
    pub element: Option<Element>,
    pub points: Vec<DVec3>,
    pub message: String,
    pub remedy: Option<Remedy>,
}

pub struct Collector<'a> {
    options: &'a Options,
    counts: [usize; Rule::ALL.len()],
    findings: Vec<Finding>,
    /// The weld tolerance, in world units, that closes every crack found.
    pub weld: f64,
    /// See [`Report::amounts`].
    pub amounts: Vec<(Rule, f64)>,
}

impl<'a> Collector<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, counts: Default::default(), findings: Vec::new(), weld: 0.0, amounts: Vec::new() }
    }

    pub fn wants(&self, rule: Rule) -> bool {
        self.options.rules.contains(&rule)
    }

    /// Whether `rule` also reports what does not show.
    pub fn is_thorough(&self, rule: Rule) -> bool {
        self.options.thorough.contains(&rule)
    }

    pub fn add(&mut self, rule: Rule, surface: Option<usize>, describe: impl FnOnce() -> Details) {
        if self.wants(rule) && surface.is_none_or(|surface| self.options.surfaces.contains(surface)) {
            self.counts[rule as usize] += 1;
            if self.counts[rule as usize] <= self.options.max_findings {
                let Details { element, mut points, message, remedy } = describe();
                points.retain(|point| point.as_vec3().is_finite());
                self.findings.push(Finding { rule, surface, element, points, message, remedy });
            }
        }
    }

    pub fn absorb(&mut self, other: Self) {
        for (count, more) in self.counts.iter_mut().zip(other.counts) {
            *count += more;
        }
        self.findings.extend(other.findings);
        self.weld = self.weld.max(other.weld);
    }

    pub fn finish(mut self) -> Report {
        self.findings.sort_by_key(|finding| (finding.rule, finding.surface));
        let mut kept = [0; Rule::ALL.len()];
        self.findings.retain(|finding| {
            kept[finding.rule as usize] += 1;
            kept[finding.rule as usize] <= self.options.max_findings
        });
        for finding in &mut self.findings {
            if let Some(Remedy::CloseCracks(weld)) = &mut finding.remedy {
                *weld = self.weld;
            }
        }
        let counts = Rule::ALL.iter().copied().zip(self.counts).filter(|&(_, count)| count > 0).collect();
        Report { counts, findings: self.findings, amounts: self.amounts }
    }
}
