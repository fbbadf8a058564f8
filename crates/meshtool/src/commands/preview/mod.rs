mod overlays;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use mesh_core::{Code, Image, Scene, TextureRole, counted};
use mesh_ops::Selection;
use mesh_ops::inspect::preview::{self, Extras, Options, Picture, Tile};
use rayon::prelude::*;

use super::{Entry, Operation, Summary, Verdict, Writes};
use crate::flags::SurfaceFlag;
use crate::formats::Format;
use crate::inputs::Input;
use crate::job::Job;
use crate::path_text::PathText;
use crate::problem::Problem;
use crate::values;

pub const ENTRY: Entry = Entry::of::<Preview>(
    "preview",
    Writes::Always,
    "Draw a PNG of each input, or one contact sheet of all",
    "meshtool preview chair.obj --overlay chair.cooked -o chair.png",
);

const SIZES: std::ops::RangeInclusive<usize> = 16..=8192;
const TILE: [usize; 2] = [256, 256];

/// Of all the textures of a scene. Smaller copies serve a picture as well, and many large ones would fill the memory.
const MOST_TEXELS: usize = 1 << 26;

/// For each rule. More would only paint over each other.
const MOST_MARKS: usize = 100_000;

#[derive(clap::Args)]
struct Preview {
    /// What to show
    #[arg(long, default_value = "shaded")]
    mode: Mode,
    /// Pixels, as N or WIDTHxHEIGHT [default: 512, and 256 for each picture of a sheet]
    #[arg(long, value_parser = size)]
    size: Option<[usize; 2]>,
    /// Where to look from: front, back, left, right, top, bottom, or degrees round and up [default: 35,25]
    #[arg(long, value_name = "SIDE|AZIMUTH,ELEVATION", value_parser = view, allow_hyphen_values = true)]
    view: Option<[f64; 2]>,
    /// Draw these collision shapes over the input, each in its own colour. In a folder, each input's are found by its name (repeatable)
    #[arg(long, value_name = "FILE|DIR")]
    overlay: Vec<PathBuf>,
    /// Point out the findings of `check`: all, or those of these rules
    #[arg(long, value_name = "RULE", num_args = 0.., require_equals = true, value_delimiter = ',', default_missing_value = "all", value_parser = values::rule(), hide_possible_values = true)]
    mark: Vec<String>,
    /// The UV set of --mode uv
    #[arg(long, value_name = "N", default_value_t = 0)]
    uv_set: usize,
    /// As RRGGBB, or none
    #[arg(long, value_name = "COLOR", value_parser = color)]
    background: Option<[u8; 4]>,
    /// Pictures in a row of a sheet [default: as many as make it square]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    columns: Option<u16>,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    /// The base colour, lit
    Shaded,
    /// The base colour alone
    #[value(aliases = ["color", "colour", "base-colour"])]
    BaseColor,
    /// The edges of the triangles in sight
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

#[derive(serde::Serialize)]
struct Report {
    width: usize,
    height: usize,
    pictures: usize,
}

impl Preview {
    fn options(&self, default_size: Option<[usize; 2]>) -> Options {
        let mut options = Options::default();
        options.mode = match self.mode {
            Mode::Shaded => preview::Mode::Shaded,
            Mode::BaseColor => preview::Mode::BaseColor,
            Mode::Wireframe => preview::Mode::Wireframe,
            Mode::Normals => preview::Mode::Normals,
            Mode::Uv => preview::Mode::Uv(self.uv_set),
        };
        options.size = self.size.or(default_size).unwrap_or(options.size);
        [options.azimuth, options.elevation] = self.view.unwrap_or([options.azimuth, options.elevation]);
        options.background = self.background.unwrap_or(options.background);
        options
    }

    fn draw(&self, job: &mut Job, input: &Input, scene: &Scene, format: Format, options: &Options) -> Result<Picture> {
        let shows_colors = matches!(self.mode, Mode::Shaded | Mode::BaseColor);
        let images = if shows_colors { base_color_images(job, scene) } else { Vec::new() };
        let overlays = overlays::read(job, &self.overlay, input)?;
        let mut options = options.clone();
        options.up = job.settings.axes.and_then(|axes| axes.input).or(format.up_of(scene)).unwrap_or(options.up);
        let selection = self.surfaces.select(scene)?;
        let findings = (!self.mark.is_empty()).then(|| self.findings(scene, format, &selection));
        Ok(preview::draw(
            scene,
            &selection,
            Extras { images: &images, overlays: &overlays, findings: findings.as_ref() },
            &options,
        )?)
    }

    fn findings(&self, scene: &Scene, format: Format, selection: &Selection) -> mesh_ops::inspect::check::Report {
        let mut options = super::check::options_for(scene, format);
        options.rules.retain(|rule| self.mark.iter().any(|name| name == "all" || name == rule.name()));
        (options.surfaces, options.most_findings) = (selection.clone(), MOST_MARKS);
        mesh_ops::inspect::check::check(scene, &options)
    }

    /// The sheet, and the inputs that could not be drawn.
    fn sheet(&self, job: &mut Job) -> Result<(Picture, Vec<Problem>)> {
        let (task, options, mut problems) = (job.task, self.options(Some(TILE)), Vec::new());
        let count = 1 + task.others.len();
        let tiles = [&task.input].into_iter().chain(&task.others).enumerate().map(|(number, input)| {
            job.progress.set(number as f64 / count as f64);
            let drawn = job
                .read_other(input)
                .and_then(|it| Ok((self.draw(job, input, &it.scene, it.format, &options)?, it.scene.triangle_count())));
            let label = if input.root.is_some() { &input.relative } else { &input.path }.shown().into_owned();
            match drawn.with_context(|| input.path.shown().into_owned()).map_err(Problem::from) {
                Ok((picture, triangles)) => {
                    Tile { picture: Some(picture), label, note: counted(triangles, "triangle") }
                }
                Err(problem) => {
                    let note = problem.code.to_owned();
                    problems.push(problem);
                    Tile { picture: None, label, note }
                }
            }
        });
        Ok((preview::sheet(count, tiles, self.columns.map(usize::from), &options)?, problems))
    }
}

impl Operation for Preview {
    fn apply(&self, job: &mut Job) -> Result<Summary> {
        let (picture, mut problems) = if job.task.others.is_empty() {
            let (scene, task) = (std::mem::take(&mut job.scene), job.task);
            (self.draw(job, &task.input, &scene, job.from, &self.options(None))?, Vec::new())
        } else {
            self.sheet(job)?
        };
        if !matches!(self.mode, Mode::Shaded | Mode::BaseColor) {
            job.ignore_looks();
        }
        job.picture = mesh_image::encode_png(picture.width, &picture.pixels).map_err(anyhow::Error::msg)?;
        let pictures = 1 + job.task.others.len() - problems.len();
        let mut summary = Summary::new(&Report { width: picture.width, height: picture.height, pictures }, [])?;
        if !problems.is_empty() {
            summary.verdict = Verdict::Incomplete(problems.remove(0));
            problems.into_iter().for_each(|problem| job.warnings.add(Code::Skipped, problem.message));
        }
        Ok(summary)
    }

    fn check(&self) -> Result<(), String> {
        match self.mode {
            Mode::Uv if !(self.overlay.is_empty() && self.mark.is_empty()) => {
                Err("a UV layout has no place for --overlay or --mark; it shows overlaps as it is".to_owned())
            }
            Mode::Uv => Ok(()),
            _ if self.uv_set > 0 => Err("--uv-set is for --mode uv".to_owned()),
            _ => Ok(()),
        }
    }

    fn gathers(&self) -> bool {
        true
    }

    fn draws(&self) -> bool {
        true
    }

    fn other_inputs(&self) -> Vec<PathBuf> {
        self.overlay.iter().filter(|path| path.is_file()).cloned().collect()
    }

    fn output_format(&self, asked: Option<Format>) -> Result<Option<Format>, String> {
        match asked {
            None | Some(Format::Png) => Ok(Some(Format::Png)),
            Some(other) => Err(format!("a preview is a png file, not {}", other.name())),
        }
    }
}

fn base_color_images(job: &mut Job, scene: &Scene) -> Vec<Option<Picture>> {
    let mut is_used = vec![false; scene.images.len()];
    scene.materials.iter().filter_map(|it| it.texture(TextureRole::BaseColor)).for_each(|it| is_used[it.image] = true);
    let share = MOST_TEXELS / is_used.iter().filter(|&&is_used| is_used).count().max(1);
    let decode = |(image, is_used): (&Image, bool)| {
        let decoded = (is_used && !image.data.is_empty())
            .then(|| mesh_image::decode_image(&image.data, &image.reference))
            .transpose();
        let decoded = decoded.map_err(|error| format!("texture '{}' is drawn as white: {}", image.name, error))?;
        Ok(decoded.map(|(width, pixels)| Picture { width, height: pixels.len() / width, pixels }.shrunk_to(share)))
    };
    let decoded: Vec<Result<_, String>> = scene.images.par_iter().zip(is_used).map(decode).collect();
    decoded.into_iter().map(|it| it.map_err(|message| job.warnings.add(Code::Skipped, message)).ok()?).collect()
}
