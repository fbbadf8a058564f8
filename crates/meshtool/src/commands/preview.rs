//! `meshtool preview`

use std::path::PathBuf;

use clap::ValueEnum;
use mesh_core::Code;
use mesh_ops::inspect::check::Rule;
use mesh_ops::inspect::preview;
use mesh_pipeline::{Format, Stage, Step, Summary, Verdict, Warning, steps};

use super::pose::PoseFlags;
use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::{SurfaceFlag, values};

pub const ENTRY: Entry = Entry::of::<Preview>(
    "preview",
    Writes::Always,
    "Render a PNG thumbnail of each input, or one contact sheet of all",
    "meshtool preview chair.obj --overlay chair.cooked -o chair.png",
);

const SIZES: std::ops::RangeInclusive<usize> = 16..=8192;

#[derive(clap::Args)]
struct Preview {
    /// What to show
    #[arg(long, default_value = "shaded")]
    mode: Mode,
    /// Image size in pixels, as N or WIDTHxHEIGHT [default: 512, and 256 for each picture of a sheet]
    #[arg(long, value_parser = size)]
    size: Option<[usize; 2]>,
    /// Camera position: front, back, left, right, top, bottom, or azimuth and elevation in degrees [default: 35,25]
    #[arg(long, value_name = "SIDE|AZIMUTH,ELEVATION", value_parser = view, allow_hyphen_values = true)]
    view: Option<[f64; 2]>,
    /// Draw these collision shapes over the input, each in its own colour. In a folder, each input's are found by its name (repeatable)
    #[arg(long, value_name = "FILE|DIR")]
    overlay: Vec<PathBuf>,
    /// Highlight the findings of `check`: all, or those of these rules
    #[arg(long, value_name = "RULE", num_args = 0.., require_equals = true, value_delimiter = ',', default_missing_value = "all", value_parser = values::rule(), hide_possible_values = true)]
    mark: Vec<String>,
    /// The UV set of --mode uv
    #[arg(long, value_name = "N", default_value_t = 0)]
    uv_set: usize,
    /// Background colour as RRGGBB, or none for transparent
    #[arg(long, value_name = "COLOR", value_parser = color)]
    background: Option<[u8; 4]>,
    /// Pictures in a row of a sheet [default: as many as make it square]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    columns: Option<u16>,
    #[command(flatten)]
    pose: PoseFlags,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    /// The base colour, lit
    Shaded,
    /// The base colour, unlit
    #[value(aliases = ["color", "colour", "base-colour"])]
    BaseColor,
    /// The visible edges
    Wireframe,
    /// World-space normals as colours
    Normals,
    /// The UV layout, with overlaps in red
    Uv,
}

fn size(text: &str) -> Result<[usize; 2], String> {
    let (width, height) = text.split_once(['x', 'X']).unwrap_or((text, text));
    match [width, height].map(|side| side.parse().ok().filter(|side| SIZES.contains(side))) {
        [Some(width), Some(height)] => Ok([width, height]),
        _ => Err(format!("it is N or WIDTHxHEIGHT, from {} to {}", SIZES.start(), SIZES.end())),
    }
}

fn view(text: &str) -> Result<[f64; 2], &'static str> {
    Ok(match text {
        "front" => [0.0, 0.0],
        "back" => [180.0, 0.0],
        "left" => [-90.0, 0.0],
        "right" => [90.0, 0.0],
        "top" => [0.0, 90.0],
        "bottom" => [0.0, -90.0],
        _ => values::numbers(text)
            .or(Err("it is a side such as front or top, or two angles such as 35,25"))?
            .map(f64::from),
    })
}

fn color(text: &str) -> Result<[u8; 4], &'static str> {
    let digits = text.trim_start_matches('#');
    match u32::from_str_radix(digits, 16) {
        _ if text == "none" => Ok([0; 4]),
        Ok(color) if digits.len() == 6 => Ok((color << 8 | 0xff).to_be_bytes()),
        _ => Err("it is six hexadecimal digits such as ffffff, or none"),
    }
}

impl Preview {
    fn step(&self) -> steps::Preview {
        let is_marked = |rule: &Rule| self.mark.iter().any(|name| name == values::ALL || name == rule.name());
        let mut step = steps::Preview {
            size: self.size,
            overlays: self.overlay.clone(),
            marked_rules: Rule::ALL.iter().copied().filter(is_marked).collect(),
            columns: self.columns.map(usize::from),
            pose: self.pose.are_given().then(|| self.pose.choice()),
            surfaces: self.surfaces.patterns(),
            ..Default::default()
        };
        step.options.mode = match self.mode {
            Mode::Shaded => preview::Mode::Shaded,
            Mode::BaseColor => preview::Mode::BaseColor,
            Mode::Wireframe => preview::Mode::Wireframe,
            Mode::Normals => preview::Mode::Normals,
            Mode::Uv => preview::Mode::Uv(self.uv_set),
        };
        if let Some([azimuth, elevation]) = self.view {
            step.options.azimuth = azimuth;
            step.options.elevation = elevation;
        }
        if let Some(background) = self.background {
            step.options.background = background;
        }
        step
    }
}

impl Command for Preview {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        if self.mode == Mode::Uv && !(self.overlay.is_empty() && self.mark.is_empty()) {
            return Err("a UV layout has no place for --overlay or --mark; it shows overlaps as it is".to_owned());
        }
        if self.mode != Mode::Uv && self.uv_set > 0 {
            return Err("--uv-set is for --mode uv".to_owned());
        }
        let step = self.step();
        let stage = Stage::from_fn(ENTRY.name, step.needs(), move |asset, context| {
            let report = step.apply(asset, context)?;
            let mut summary = Summary::new(&report, Vec::new())?;
            // A sheet with blank tiles is still written. The first failure is the error, and the others are warnings.
            let mut failures = report.failures.into_iter();
            if let Some(first) = failures.next() {
                summary.verdict = Verdict::Incomplete(first);
            }
            for error in failures {
                context
                    .warnings
                    .push(Warning { remedies: error.remedies, ..Warning::new(Code::Skipped, error.message) });
            }
            Ok(summary)
        });
        let format_rule = |asked: Option<Format>| match asked {
            None | Some(Format::Png) => Ok(Format::Png),
            Some(other) => Err(format!("a preview is a png file, not {}", other.name())),
        };
        Ok(Request { format_rule: Some(Box::new(format_rule)), ..stage.into() })
    }
}
