use std::path::PathBuf;

use glam::DVec3;
use mesh_core::Warnings;

use crate::Error;
use crate::files::Change;
use crate::inputs::Dependencies;
use crate::space::Hint;
use crate::step::{Summary, Verdict};

/// What became of one input.
#[derive(Debug, Default)]
pub struct Outcome {
    /// The files that were written, the main one first.
    pub outputs: Vec<PathBuf>,
    /// What was repaired, lost or doubtful.
    pub warnings: Warnings,
    /// The reports of the steps.
    pub summary: Summary,
    /// Why the input failed, if it did.
    pub error: Option<Error>,
    /// What recentring took from the positions, for an output that could not hold them where they were.
    pub offset: Option<DVec3>,
    /// Advice on what was left alone, such as an up axis that nobody stated.
    pub hints: Vec<Hint>,
    /// What the outputs were made from.
    pub dependencies: Dependencies,
    /// What writing would do to the files, if the outputs were only checked.
    pub changes: Option<Vec<Change>>,
}

/// An [`Outcome`] in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// All went well.
    Ok,
    /// A comparison found differences, or a checked output would change.
    Differs,
    /// The input failed.
    Error,
}

impl Outcome {
    /// The outcome of an input that failed before anything was done.
    pub fn failed(error: Error) -> Self {
        Self { error: Some(error), ..Self::default() }
    }

    /// The outcome in one word.
    pub fn status(&self) -> Status {
        let would_change = self.changes.as_ref().is_some_and(|changes| !changes.is_empty());
        if self.error.is_some() {
            Status::Error
        } else if would_change || matches!(self.summary.verdict, Verdict::Differs) {
            Status::Differs
        } else {
            Status::Ok
        }
    }
}
