//! `meshtool check`

mod fixes;
mod levels;
mod output;

use levels::{Level, LevelFlags};
use mesh_core::{Code, Scene, Warnings, counted};
use mesh_ops::Selection;
use mesh_ops::inspect::check::{self, Element, Report, Rule};
use mesh_pipeline::steps::check_options;
use mesh_pipeline::{Context, Error, ErrorKind, Needs, NonFinite, Stage, Summary, Verdict};
use output::Findings;

use super::{Command, Entry, Request, Shared, Style, Writes};
use crate::flags::{ReportFlags, SurfaceFlag};
use crate::text::wording::Dialect;

pub const ENTRY: Entry = Entry::of::<Check>(
    "check",
    Writes::Never,
    "Lint meshes: find defects, and print the command that fixes each",
    "meshtool check art/ --deny all --allow open-edges --max-triangles 50000 --format github",
);

#[derive(Clone, clap::Args)]
struct Check {
    #[command(flatten)]
    levels: LevelFlags,
    /// Fail a file with more triangles, each mesh counted once
    #[arg(long, value_name = "N")]
    max_triangles: Option<usize>,
    /// Fail a file that has a skin with more bones
    #[arg(long, value_name = "N")]
    max_bones: Option<usize>,
    /// The UV set that must not overlap [default: 1 where there is one, else 0; not one that tiles]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..8))]
    uv_set: Option<u8>,
    /// How to print the findings
    #[arg(long, value_name = "STYLE", default_value = "text")]
    format: Style,
    /// How many findings to show for each rule, or `all` [default: 5; 100 in JSON]
    #[arg(long, value_name = "N", value_parser = count_or_all)]
    max_findings: Option<usize>,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

fn count_or_all(text: &str) -> Result<usize, &'static str> {
    if text == "all" { Ok(usize::MAX) } else { text.parse().map_err(|_| "it is a whole number, or `all`") }
}

impl Command for Check {
    fn request(&self, shared: &Shared) -> Result<Request, String> {
        for (rule, budget) in [(Rule::MaxTriangles, self.max_triangles), (Rule::MaxBones, self.max_bones)] {
            if budget.is_none() && self.levels.mentions(rule) {
                return Err(format!("the rule {0} needs a budget: --{0} N", rule.name()));
            }
        }
        let flags = self.clone();
        let report_flags = shared.report.clone();
        let needs = Needs { non_finite: NonFinite::Tolerated, ..Needs::default() };
        let stage =
            Stage::from_fn(ENTRY.name, needs, move |asset, context| flags.check(&asset.scene, context, &report_flags));
        Ok(Request { style: self.format, ..stage.into() })
    }
}

impl Check {
    fn check(&self, scene: &Scene, context: &mut Context, flags: &ReportFlags) -> mesh_pipeline::Result<Summary> {
        /// How many findings of each rule the text shows by default.
        const SHOWN_AS_TEXT: usize = 5;
        let mut options = check_options(scene, context.source_format);
        options.rules.retain(|&rule| self.levels.of(rule, flags).is_some());
        options.surfaces = Selection::of_surfaces(scene, &self.surfaces.patterns())?;
        options.max_findings =
            self.max_findings.unwrap_or(if flags.json { options.max_findings } else { SHOWN_AS_TEXT });
        options.uv_set = self.uv_set.map(usize::from);
        options.max_triangles = self.max_triangles;
        options.max_bones = self.max_bones;
        let mut report = check::check(scene, &options);
        // Where a file is written, the warning is about that too.
        if context.output_format.is_none() {
            take_texture_warnings(&mut report, scene, context.warnings);
        }

        let findings = Findings::new(&report, scene, context, |rule| self.levels.of(rule, flags));
        let mut summary =
            if flags.json { Summary::new(&findings, Vec::new())? } else { Summary::new(&(), findings.lines())? };
        if self.format == Style::Github {
            summary.verbatim = Some(vec![findings.annotations(&context.task.input.path)]);
        } else if flags.quiet && report.counts.is_empty() {
            summary.verbatim = Some(Vec::new());
        }
        summary.verdict = self.verdict(&report, flags);
        Ok(summary)
    }

    fn verdict(&self, report: &Report, flags: &ReportFlags) -> Verdict {
        let findings_at = |level: Level| {
            let counts = report.counts.iter().filter(|&&(rule, _)| self.levels.of(rule, flags) == Some(level));
            let (names, counts): (Vec<&str>, Vec<usize>) = counts.map(|&(rule, count)| (rule.name(), count)).unzip();
            (!names.is_empty()).then(|| format!("{} of {}", counted(counts.iter().sum(), "finding"), names.join(", ")))
        };
        if let Some(denied) = findings_at(Level::Error) {
            Verdict::Failed(Error::new(ErrorKind::Denied, format!("it fails for {denied}")))
        } else if flags.strict
            && let Some(warned) = findings_at(Level::Warning)
        {
            Verdict::Failed(Error::new(ErrorKind::Strict, format!("--strict fails it for {warned}")))
        } else {
            Verdict::Passed
        }
    }
}

/// The reader knows why a texture is missing. Its warning becomes the finding's message, so that it is said once.
fn take_texture_warnings(report: &mut Report, scene: &Scene, warnings: &mut Warnings) {
    for finding in &mut report.findings {
        let Some(Element::Image(image)) = finding.element else { continue };
        let quoted = format!("'{}'", scene.images[image as usize].reference);
        let mut about_textures = warnings.iter().filter(|warning| warning.code == Code::MissingTexture);
        if let Some(warning) = about_textures.find(|warning| warning.message.contains(&quoted)) {
            finding.message = Dialect::Flags.warning(warning);
        }
    }
    warnings.withdraw(&[Code::MissingTexture]);
}
