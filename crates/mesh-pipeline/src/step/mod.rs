//! What a step is: one method from an asset to a report, and its needs as data.

mod asset;
mod context;
mod needs;

pub use asset::{Asset, OutputHints};
pub use context::Context;
pub use needs::{ColliderUse, Inputs, Needs, NonFinite, Parts, Product};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{Error, ErrorKind, Result};

/// One operation of a [`Pipeline`](crate::Pipeline).
///
/// After a step that makes further parts, such as levels of detail, each later step is applied to every part.
pub trait Step: Send + Sync {
    /// The step's name in reports and errors.
    const NAME: &'static str;

    /// What the step achieved. It must serialise as a JSON object, or as null.
    type Report: Serialize;

    /// Edits or inspects `asset`.
    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Self::Report>;

    /// What the pipeline must arrange for it. The default suits a step that edits the meshes of one scene.
    fn needs(&self) -> Needs {
        Needs::default()
    }
}

type Apply = Box<dyn Fn(&mut Asset, &mut Context) -> Result<Summary> + Send + Sync>;

/// A step of any type, as a pipeline holds it.
pub struct Stage {
    /// The step's name in reports and errors.
    pub name: &'static str,
    /// What the pipeline must arrange for it.
    pub needs: Needs,
    pub(crate) apply: Apply,
}

impl Stage {
    /// `step`, with its report as JSON fields.
    pub fn new(step: impl Step + 'static) -> Self {
        Self::described(step, |_| Vec::new())
    }

    /// `step`, with its report as JSON fields and as the lines of text that `describe` makes of it.
    pub fn described<S: Step + 'static>(
        step: S,
        describe: impl Fn(&S::Report) -> Vec<String> + Send + Sync + 'static,
    ) -> Self {
        Self::from_fn(S::NAME, step.needs(), move |asset, context| {
            let report = step.apply(asset, context)?;
            Summary::new(&report, describe(&report))
        })
    }

    /// A step that is just a function.
    pub fn from_fn(
        name: &'static str,
        needs: Needs,
        apply: impl Fn(&mut Asset, &mut Context) -> Result<Summary> + Send + Sync + 'static,
    ) -> Self {
        Self { name, needs, apply: Box::new(apply) }
    }
}

/// The report of a step or of a whole pipeline, for programs and for people.
#[derive(Debug, Default)]
pub struct Summary {
    /// The report as JSON.
    pub fields: Map<String, Value>,
    /// The report as lines of text.
    pub lines: Vec<String>,
    /// Text for another program, to be printed as it is in place of the input's name and the lines. It must be safe
    /// for a terminal, and each piece holds whole lines.
    pub verbatim: Option<Vec<String>>,
    /// Whether the pipeline goes on.
    pub verdict: Verdict,
}

impl Summary {
    /// The summary of a step that passed. `report` must serialise as a JSON object, or as null.
    pub fn new(report: &impl Serialize, lines: Vec<String>) -> Result<Self> {
        // By way of text, so that an `f32` keeps its short form.
        let fields = serde_json::to_string(report).and_then(|text| serde_json::from_str::<Option<_>>(&text));
        let fields = fields.map_err(|error| Error::new(ErrorKind::Internal, error.to_string()))?;
        Ok(Self { fields: fields.unwrap_or_default(), lines, ..Self::default() })
    }
}

/// A step's judgement of its input. Unlike a step's error, it comes with a report.
#[derive(Debug, Default)]
pub enum Verdict {
    /// The pipeline goes on.
    #[default]
    Passed,
    /// A comparison found differences. Nothing is written.
    Differs,
    /// The input fails, and nothing is written.
    Failed(Error),
    /// The input fails, but what there is of the result is written.
    Incomplete(Error),
}
