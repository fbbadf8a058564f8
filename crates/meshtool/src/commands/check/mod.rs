//! `meshtool check`

mod baseline;
mod budgets;
mod fixes;
mod levels;
mod output;
mod tally;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use baseline::{Baseline, Entries};
use budgets::BudgetFlags;
use levels::{Level, LevelFlags};
use mesh_core::{Code, Scene, Warnings, counted};
use mesh_ops::Selection;
use mesh_ops::inspect::check::{self, Element, Report, Rule};
use mesh_pipeline::files::PathText;
use mesh_pipeline::steps::{check_options, total_bytes};
use mesh_pipeline::{Asset, Context, Error, ErrorKind, Needs, NonFinite, Stage, Summary, Verdict};
use output::Findings;
use tally::Tally;

use super::{Command, Entry, Request, Shared, Style, Writes};
use crate::flags::values::ALL;
use crate::flags::{ReportFlags, SurfaceFlag};
use crate::text::wording::Dialect;

pub const ENTRY: Entry = Entry::of::<Check>(
    "check",
    Writes::Never,
    "Lint meshes: find defects, and print the command that fixes each",
    "meshtool check art/ --strict --max-size 50 --max-texture 2048 --format github",
);

#[derive(Clone, clap::Args)]
struct Check {
    /// What the models are for; each profile adds its rules to those of `render` (repeatable)
    #[arg(long, value_delimiter = ',', default_value = "render")]
    profile: Vec<Profile>,
    #[command(flatten)]
    levels: LevelFlags,
    /// Accept the findings and warnings that this file records, and report only new ones
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record the findings and warnings in this file, and accept them. Its lines for other inputs and rules stay
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "surface"])]
    write_baseline: Option<PathBuf>,
    /// Turn on uv-overlap for this UV set [default: 1 where there is one, else 0; not one that tiles]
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
    #[command(flatten)]
    budgets: BudgetFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Profile {
    /// Only what shows as a fault on screen or in an importer
    Render,
    /// Baked lighting: missing or overlapping lightmap UVs, and any reversed face
    Lightmap,
    /// Triangle meshes for physics: T-junctions, and non-manifold, degenerate or reversed faces
    Collision,
    /// Printing and tetrahedra: those of `collision`, and whatever else keeps a mesh from being one closed solid
    Solid,
}

fn count_or_all(text: &str) -> Result<usize, &'static str> {
    if text == "all" { Ok(usize::MAX) } else { text.parse().map_err(|_| "it is a whole number, or `all`") }
}

/// The checking of all the inputs of one command line.
struct Run {
    flags: Check,
    report_flags: ReportFlags,
    options: check::Options,
    /// The baseline that is read, or what was in the one that is written.
    baseline: Option<Baseline>,
    tally: Mutex<Tally>,
}

impl Command for Check {
    fn request(&self, shared: &Shared) -> Result<Request, String> {
        let baseline = match (&self.baseline, &self.write_baseline) {
            (Some(path), _) => Some(Baseline::read(path)?),
            (_, Some(path)) => Some(Baseline::read_or_new(path)?),
            _ => None,
        };
        let options = self.options(&shared.report)?;
        let needs = Needs {
            non_finite: NonFinite::Tolerated,
            // Equal images make materials equal, which the fix for too many of them depends on.
            images: options
                .budgets
                .max_texture
                .or(options.budgets.max_materials)
                .or(options.budgets.max_draw_calls)
                .is_some(),
            files: self.baseline.iter().cloned().collect(),
            ..Needs::default()
        };
        let run = Run {
            flags: self.clone(),
            report_flags: shared.report.clone(),
            options,
            baseline,
            tally: Mutex::default(),
        };
        let run = Arc::new(run);
        let for_stage = run.clone();
        Ok(Request {
            style: self.format,
            closing: Some(Box::new(move || run.close())),
            flag_for_closing: self.write_baseline.as_ref().map(|_| "--write-baseline"),
            ..Stage::from_fn(ENTRY.name, needs, move |asset, context| for_stage.check(asset, context)).into()
        })
    }
}

impl Run {
    fn check(&self, asset: &Asset, context: &mut Context) -> mesh_pipeline::Result<Summary> {
        let Self { flags, report_flags, .. } = self;
        let scene = &asset.scene;
        let mut options = check_options(self.options.clone(), scene, context.source_format);
        options.surfaces = Selection::of_surfaces(scene, &flags.surfaces.patterns())?;
        if options.budgets.max_bytes.is_some() {
            options.bytes = Some(total_bytes(asset, context)?);
        }
        let mut report = check::check(scene, &options);
        // Where a file is written, the warnings are about that too.
        let owns_warnings = context.output_format.is_none();
        if owns_warnings {
            take_texture_warnings(&mut report, scene, context.warnings);
        }
        let mut notes = Vec::new();
        let mut accepted = 0;
        if let Some(baseline) = &self.baseline {
            let input = baseline.name_of(&context.task.input.path);
            let found = Entries::of(&report, if owns_warnings { context.warnings } else { &[] });
            let recorded = if flags.write_baseline.is_some() { &found } else { baseline.entries_of(&input) };
            (accepted, notes) = recorded.accept(&found, &mut report, context.warnings);
            self.tally().found.insert(input, found);
        }
        self.tally().add(&report, accepted);

        let findings = Findings::new(&report, accepted, scene, context, |rule| flags.levels.of(rule, report_flags));
        let mut summary = match report_flags.json {
            true => Summary::new(&findings, Vec::new())?,
            false => Summary::new(&(), [findings.lines(), notes].concat())?,
        };
        if flags.format == Style::Github {
            summary.verbatim = Some(vec![findings.annotations(&context.task.input.path)]);
        } else if report_flags.quiet && report.counts.is_empty() {
            summary.verbatim = Some(Vec::new());
        }
        summary.verdict = flags.verdict(&report, report_flags);
        Ok(summary)
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes the baseline if that was asked for, and sums up.
    fn close(&self) -> anyhow::Result<Vec<String>> {
        let tally = self.tally();
        let mut lines = tally.lines(|rule| self.flags.levels.of(rule, &self.report_flags));
        let Some(baseline) = &self.baseline else { return Ok(lines) };
        let is_off =
            |rule: Rule| !self.options.rules.contains(&rule) || self.options.budgets.is_given(rule) == Some(false);
        let updated = baseline.updated(&tally.found, is_off);
        if let Some(path) = &self.flags.write_baseline {
            updated.write(path)?;
            lines.push(format!("recorded {} in '{}'", counted(tally.accepted, "finding"), path.shown()));
        } else if let fixed @ 1.. = baseline.lines_missing_from(&updated)
            && self.flags.surfaces.patterns().is_empty()
        {
            lines.push(format!(
                "the baseline has {} for what is gone; --write-baseline renews it",
                counted(fixed, "line")
            ));
        }
        Ok(lines)
    }
}

impl Check {
    /// The options that hold for every input.
    fn options(&self, flags: &ReportFlags) -> Result<check::Options, String> {
        /// How many findings of each rule the text shows by default.
        const SHOWN_AS_TEXT: usize = 5;
        let profiles = self.profile.iter().map(|profile| match profile {
            Profile::Render => check::Profile::Render,
            Profile::Lightmap => check::Profile::Lightmap,
            Profile::Collision => check::Profile::Collision,
            Profile::Solid => check::Profile::Solid,
        });
        let mut options = check::Options::for_profiles(&Vec::from_iter(profiles));
        options.budgets = self.budgets.budgets()?;
        for &rule in Rule::ALL {
            let is_named = self.levels.mentions(rule.name());
            if is_named && options.budgets.is_given(rule) == Some(false) {
                return Err(format!("the rule {0} needs a budget: --{0} N", rule.name()));
            }
            if is_named || self.levels.mentions(ALL) || (rule == Rule::UvOverlap && self.uv_set.is_some()) {
                options.add_rule(rule);
            }
        }
        options.rules.retain(|&rule| self.levels.of(rule, flags).is_some());
        options.max_findings =
            self.max_findings.unwrap_or(if flags.json { options.max_findings } else { SHOWN_AS_TEXT });
        options.uv_set = self.uv_set.map(usize::from);
        Ok(options)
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
