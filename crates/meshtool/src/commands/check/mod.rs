mod levels;
mod output;
mod remedy;

use clap::ValueEnum;
use mesh_core::{Code, counted};
use mesh_ops::inspect::check::{self, Element, Options, Report, Rule};

use super::{Entry, Operation, Summary, Verdict, Writes};
use crate::flags::SurfaceFlag;
use crate::formats::Format;
use crate::job::Job;
use crate::problem::Problem;
use levels::{Level, LevelFlags};
use output::Findings;

pub const ENTRY: Entry = Entry::of::<Check>(
    "check",
    Writes::Never,
    "Find the faults of meshes, and say what mends them",
    "meshtool check art/ --deny all --allow open-edges --max-triangles 50000 --format github",
);

#[derive(clap::Args)]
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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Style {
    Text,
    /// The same as --json
    Json,
    /// Annotations for GitHub Actions
    Github,
}

fn count_or_all(text: &str) -> Result<usize, &'static str> {
    if text == "all" { Ok(usize::MAX) } else { text.parse().map_err(|_| "it is a whole number, or `all`") }
}

/// What can be asked of a scene that was read from `format`.
pub fn options_for(scene: &mesh_core::Scene, format: Format) -> Options {
    let mut options = Options::default();
    // STL has no way to share a vertex.
    options.rules.retain(|&rule| rule != Rule::DuplicateVertices || format != Format::Scene(mesh_io::Format::Stl));
    options.expects_tangents = format.capabilities(scene, &Default::default()).is_some_and(|format| format.tangents);
    options
}

impl Check {
    fn options(&self, job: &Job) -> anyhow::Result<Options> {
        let (mut options, flags) = (options_for(&job.scene, job.from), &job.settings.report);
        options.rules.retain(|&rule| self.levels.of(rule, flags).is_some());
        options.surfaces = self.surfaces.select(&job.scene)?;
        options.most_findings = self.max_findings.unwrap_or(if flags.json { options.most_findings } else { 5 });
        options.uv_set = self.uv_set.map(usize::from);
        (options.max_triangles, options.max_bones) = (self.max_triangles, self.max_bones);
        Ok(options)
    }

    fn verdict(&self, report: &Report, job: &Job) -> Verdict {
        let flags = &job.settings.report;
        let list = |level: Level| {
            let counts = report.counts.iter().filter(|&&(rule, _)| self.levels.of(rule, flags) == Some(level));
            let (names, counts): (Vec<&str>, Vec<usize>) = counts.map(|&(rule, count)| (rule.name(), count)).unzip();
            (!names.is_empty()).then(|| format!("{} of {}", counted(counts.iter().sum(), "finding"), names.join(", ")))
        };
        match (list(Level::Error), list(Level::Warning).filter(|_| flags.strict)) {
            (Some(denied), _) => Verdict::Failed(Problem::new("denied", format!("it fails for {denied}"))),
            (_, Some(warned)) => Verdict::Failed(Problem::new("strict", format!("--strict fails it for {warned}"))),
            _ => Verdict::Passed,
        }
    }
}

/// The reader knows why a texture is missing. Its warning becomes the finding's message, so that it is said once.
fn take_texture_warnings(report: &mut Report, job: &mut Job) {
    for finding in &mut report.findings {
        let Some(Element::Image(image)) = finding.element else { continue };
        let quoted = format!("'{}'", job.scene.images[image as usize].reference);
        if let Some(warning) =
            job.warnings.iter().find(|it| it.code == Code::MissingTexture && it.message.contains(&quoted))
        {
            finding.message.clone_from(&warning.message);
        }
    }
    job.warnings.withdraw(&[Code::MissingTexture]);
}

impl Operation for Check {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let mut report = check::check(&job.scene, &self.options(job)?);
        // Where a file is written, the warning is about that too.
        if job.to.is_none() {
            take_texture_warnings(&mut report, job);
        }
        let findings = Findings::new(&report, job, |rule| self.levels.of(rule, &job.settings.report));
        let mut summary = match job.settings.report.json {
            true => Summary::new(&findings, [])?,
            false => Summary { lines: findings.lines(), ..Summary::default() },
        };
        summary.verbatim = match self.format {
            Style::Github => Some(vec![findings.annotations(&job.task.input.path)]),
            _ => (job.settings.report.quiet && report.counts.is_empty()).then(Vec::new),
        };
        summary.verdict = self.verdict(&report, job);
        Ok(summary)
    }

    fn adjust_reading(&self, options: &mut mesh_io::ReadOptions) {
        options.keep_non_finite = true;
    }

    fn failure_text(&self, input: &std::path::Path, problem: &Problem) -> Option<String> {
        (self.format == Style::Github)
            .then(|| output::annotation(Level::Error, input, problem.code, &problem.located()))
    }

    fn prints_json(&self) -> bool {
        self.format == Style::Json
    }

    fn check(&self) -> Result<(), String> {
        for (rule, budget) in [(Rule::MaxTriangles, self.max_triangles), (Rule::MaxBones, self.max_bones)] {
            if budget.is_none() && self.levels.names(rule) {
                return Err(format!("the rule {0} needs a budget: --{0} N", rule.name()));
            }
        }
        Ok(())
    }
}
