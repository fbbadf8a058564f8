//! Steps that remove triangles.

use mesh_core::{Code, Remedy, Setting, Warning, counted};
use mesh_ops::Selection;
use mesh_ops::lod::{self, Layout, Levels, Options, Report, Target};

use crate::{Asset, Context, Error, Needs, Parts, Result, Step};

/// Removes triangles, within a bound on the error.
#[derive(Clone, Debug)]
pub struct Simplify {
    /// Patterns of the surfaces to change.
    pub surfaces: Vec<String>,
    /// How many triangles to keep.
    pub target: Target,
    /// The bound, and whether to bake.
    pub options: Options,
}

impl Simplify {
    /// Keeps this fraction of the triangles.
    pub fn to_ratio(ratio: f64) -> Self {
        Self { surfaces: Vec::new(), target: Target::Ratio(ratio), options: Options::default() }
    }
}

fn warn_if_missed(report: &Report, target: Target, options: &Options, context: &mut Context) {
    let (reached, wanted) = match target {
        _ if !report.target_missed => return,
        Target::Ratio(ratio) => (format!("a ratio of {:.3}", report.ratio), ratio.to_string()),
        Target::Triangles(count) => (counted(report.after.triangles, "triangle"), count.to_string()),
        Target::Fewest => return,
    };
    let is_unbounded = matches!(options.tolerance, Some(mesh_ops::Length::Share(1.0..)));
    let cause = if is_unbounded {
        "change its topology or move a locked border"
    } else {
        "pass the tolerance or change its topology"
    };
    let mut warning =
        Warning::new(Code::TargetMissed, format!("it stops at {reached}, short of {wanted}, since less would {cause}"));
    if !is_unbounded {
        warning.remedies.push(Remedy::Raise(Setting::Tolerance));
    }
    context.warnings.push(warning);
}

/// `options`, fitted to what the output format holds.
fn for_output(options: &Options, asset: &Asset, context: &Context) -> Options {
    let mut options = options.clone();
    if let Some(bake) = &mut options.bake {
        bake.omit_tangents |= context.capabilities(&asset.scene).is_some_and(|format| !format.tangents);
    }
    options
}

fn needs_of(options: &Options) -> Needs {
    Needs { images: options.bake.is_some(), ..Needs::default() }
}

impl Step for Simplify {
    const NAME: &'static str = "simplify";
    type Report = Report;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Report> {
        let selection = Selection::of_surfaces(&asset.scene, &self.surfaces)?;
        let options = for_output(&self.options, asset, context);
        let report = lod::simplify(&mut asset.scene, &selection, self.target, &options, context.warnings)?;
        warn_if_missed(&report, self.target, &self.options, context);
        if self.options.bake.is_some() {
            context.warn_of_stale_indices(&asset.scene);
        }
        Ok(report)
    }

    fn needs(&self) -> Needs {
        needs_of(&self.options)
    }
}

/// Leaves the scene whole, and adds levels of detail.
#[derive(Clone, Debug, Default)]
pub struct Lods {
    /// Patterns of the surfaces to change.
    pub surfaces: Vec<String>,
    /// How many triangles each level keeps.
    pub targets: Vec<Target>,
    /// The bound, and whether to bake.
    pub options: Options,
    /// How the levels are put into the scene itself. With `None`, they are the parts `lod1`, `lod2` and so on.
    pub layout: Option<Layout>,
}

/// What [`Lods`] achieved.
#[derive(Debug, serde::Serialize)]
pub struct LodsReport {
    /// A report for each level.
    pub levels: Vec<Report>,
}

impl Step for Lods {
    const NAME: &'static str = "simplify";
    type Report = LodsReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<LodsReport> {
        if self.layout == Some(Layout::Switched)
            && let Some(format) = context.capabilities(&asset.scene).filter(|format| format.family != "gltf")
        {
            let error = Error::cannot_hold(format!("{} cannot hold MSFT_lod", format.name));
            return Err(error.with_remedy(Remedy::Set(Setting::OutputFormat, "glb".to_owned())));
        }
        let selection = Selection::of_surfaces(&asset.scene, &self.surfaces)?;
        let options = for_output(&self.options, asset, context);
        let levels = Levels::of(&asset.scene, &selection, &self.targets, &options, context.warnings)?;
        for (report, &target) in levels.reports().zip(&self.targets) {
            warn_if_missed(report, target, &self.options, context);
        }
        match self.layout {
            Some(layout) => asset.scene = levels.in_one_scene(layout, &asset.name)?,
            None => asset.parts.extend((0..self.targets.len()).map(|it| (format!("lod{}", it + 1), levels.scene(it)))),
        }
        if self.options.bake.is_some() {
            context.warn_of_stale_indices(&asset.scene);
        }
        Ok(LodsReport { levels: levels.reports().cloned().collect() })
    }

    fn needs(&self) -> Needs {
        Needs { parts: if self.layout.is_some() { Parts::None } else { Parts::Beside }, ..needs_of(&self.options) }
    }
}
