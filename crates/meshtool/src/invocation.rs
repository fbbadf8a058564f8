//! Checks the flags of a command against each other, and turns them into a pipeline.

use std::io::IsTerminal;
use std::path::Path;

use clap::{ArgMatches, FromArgMatches};
use mesh_io::{Contents, Physics, ReadOptions};
use mesh_pipeline::files::PathText;
use mesh_pipeline::inputs::{self, InputsError, Wanted};
use mesh_pipeline::{Destination, Format, Inputs, Parts, Pipeline, Product};

use crate::commands::{self, Closing, FormatRule, Reads, Shared, Style, Writes};
use crate::flags::{DepfileFlags, Encoding, InputFlags, OutputFlags, ReportFlags, Textures};
use crate::text::wording::Dialect;

/// A mistake on the command line.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

impl From<clap::Error> for Usage {
    fn from(error: clap::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<mesh_pipeline::Error> for Usage {
    fn from(error: mesh_pipeline::Error) -> Self {
        Self(Dialect::Flags.error(&error))
    }
}

impl From<InputsError> for Usage {
    fn from(error: InputsError) -> Self {
        Self(match error {
            InputsError::SeveralForOneOutput(count) => {
                format!("-o takes one input, and there are {count}; use --out-dir")
            }
            InputsError::SeveralForFixedFile(count) => format!("--tetuv takes one input, and there are {count}"),
            other => other.to_string(),
        })
    }
}

pub fn refuse<T>(message: impl Into<String>) -> Result<T, Usage> {
    Err(Usage(message.into()))
}

/// One command line, ready to run.
pub struct Invocation {
    pub pipeline: Pipeline,
    pub input: InputFlags,
    pub depfile: DepfileFlags,
    pub report: ReportFlags,
    pub style: Style,
    pub closing: Option<Closing>,
}

impl Invocation {
    /// With `as_json`, the reports are made as if `--json` were given.
    pub fn resolve(name: &str, matches: &ArgMatches, as_json: bool) -> Result<Self, Usage> {
        let entry = commands::find(name).expect("clap knows only these commands");
        let command = (entry.parse)(matches)?;
        let input = match entry.reads {
            Reads::Never => InputFlags { fps: ReadOptions::default().fps, ..InputFlags::default() },
            Reads::Always | Reads::UnlessMade => InputFlags::from_arg_matches(matches)?,
        };
        let output = match entry.writes {
            Writes::Never => OutputFlags::default(),
            Writes::Always | Writes::OnRequest => OutputFlags::from_arg_matches(matches)?,
        };
        let mut shared = Shared { report: ReportFlags::from_arg_matches(matches)?, inputs: input.inputs.clone() };
        shared.report.json |= as_json;
        let mut request = command.request(&shared).map_err(Usage)?;
        if request.style == Style::Json && !shared.report.json {
            // One step's own flag asks for JSON, which every step must know when it makes its report.
            shared.report.json = true;
            request = command.request(&shared).map_err(Usage)?;
        }

        let mut pipeline = Pipeline::new();
        pipeline.steps = request.steps;
        pipeline.flat_report = !request.lists_steps;
        pipeline.warnings = shared.report.policy();
        // Once for the order of the steps, on which the checks of the flags rely, and once more with the format.
        pipeline.validate()?;
        pipeline.space = request.space.unwrap_or(output.space.options());
        set_input(&mut pipeline, &input)?;
        set_output(&mut pipeline, &output);
        if pipeline.output.destination == Destination::Nowhere
            && (entry.writes == Writes::Always || request.needs_output || output.to.is_some())
        {
            return Err(missing_destination(&input));
        }
        check_destination(&pipeline, &output)?;
        set_output_format(&mut pipeline, output.to, request.format_rule.as_ref(), &input)?;
        pipeline.validate()?;
        check_standard_output(&pipeline, &shared.report)?;
        Ok(Self {
            pipeline,
            input,
            depfile: output.depfile,
            report: shared.report,
            style: request.style,
            closing: request.closing,
        })
    }
}

fn set_input(pipeline: &mut Pipeline, flags: &InputFlags) -> Result<(), Usage> {
    match (matches!(pipeline.inputs(), Inputs::None { .. }), flags.inputs.is_empty()) {
        (false, true) => return refuse("name an INPUT, or begin with a `make` step"),
        (true, false) => return refuse("`make` takes no input; `merge` adds its result to another file"),
        _ => {}
    }
    if let Some(missing) = flags.asset_root.iter().find(|root| !root.is_dir()) {
        return refuse(format!("--asset-root '{}' is not a folder", missing.shown()));
    }
    let options = &mut pipeline.input;
    options.format = flags.from;
    options.asset_roots.clone_from(&flags.asset_root);
    options.packages.clone_from(&flags.package);
    options.read.floating_base = flags.floating_base;
    options.attached_clips =
        inputs::expand(&flags.attach_anim, None, Wanted::Meshes).into_iter().map(|file| file.path).collect();
    options.read.color_space = flags.colors_in;
    options.read.fps = flags.fps;
    options.read.recenter = flags.recenter;
    flags.limits.apply(&mut options.read.limits);
    Ok(())
}

fn set_output(pipeline: &mut Pipeline, flags: &OutputFlags) {
    let options = &mut pipeline.output;
    let is_device = |path: &Path| path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
    options.destination = match (&flags.output, &flags.out_dir) {
        (Some(path), _) if path == Path::new("-") => Destination::StandardOutput,
        (Some(path), _) if is_device(path) => Destination::Device(path.clone()),
        (Some(path), _) => Destination::File(path.clone()),
        (_, Some(folder)) => Destination::Folder(folder.clone()),
        _ if flags.in_place => Destination::InPlace,
        _ => Destination::Nowhere,
    };
    options.check_only = flags.check;
    options.write.fps = pipeline.input.read.fps;
    options.write.text = flags.encoding.map(|encoding| encoding == Encoding::Text);
    options.write.mesh_version = flags.mesh_version;
    options.write.anim_version = flags.anim_version;
    options.write.reference_textures = flags.textures.map_or(flags.in_place, |mode| mode == Textures::Reference);
}

/// Refuses a destination that cannot take what the steps make.
fn check_destination(pipeline: &Pipeline, flags: &OutputFlags) -> Result<(), Usage> {
    let destination = &pipeline.output.destination;
    let names_files = *destination != Destination::Nowhere && !destination.is_stream();
    if !names_files && (flags.check || flags.depfile.depfile.is_some()) {
        let flag = if flags.check { "--check" } else { "--depfile" };
        return refuse(format!("{flag} is about output files; name them with -o FILE, --out-dir DIR or --in-place"));
    }
    if destination.is_stream() && pipeline.parts() != Parts::None {
        return refuse("the result takes several files, and a stream holds one");
    }
    if *destination != Destination::InPlace {
        Ok(())
    } else if pipeline.parts() == Parts::Instead || matches!(pipeline.inputs(), Inputs::None { .. }) {
        refuse("the result takes the place of no input; use -o or --out-dir")
    } else if pipeline.makes(Product::Colliders) {
        refuse("cooking in place would destroy the source; use -o or --out-dir")
    } else if pipeline.makes(Product::Picture) {
        refuse("a picture in place would destroy the source; use -o or --out-dir")
    } else {
        Ok(())
    }
}

/// Chooses the output format from `--to`, the output's extension, and the `rule` of a step that has one.
fn set_output_format(
    pipeline: &mut Pipeline,
    to: Option<Format>,
    rule: Option<&FormatRule>,
    input: &InputFlags,
) -> Result<(), Usage> {
    let asked = match &pipeline.output.destination {
        Destination::Nowhere => return Ok(()),
        Destination::File(path) => Some(format_of_file(path, to)?),
        Destination::Device(path) => to.or(Format::of_path(path)),
        Destination::StandardOutput | Destination::Folder(_) | Destination::InPlace => to,
    };
    if let Some(format) = asked {
        format.require_writable()?;
        match format.contents() {
            Contents::Picture if !pipeline.makes(Product::Picture) => {
                return refuse("only `meshtool preview` writes png files");
            }
            Contents::Colliders if !pipeline.makes(Product::Colliders) && reads_only_meshes(input) => {
                return refuse(format!("{} files hold collision shapes; `meshtool cook` makes them", format.name()));
            }
            _ => {}
        }
    }
    let has_no_input_format =
        pipeline.output.destination.is_stream() || matches!(pipeline.inputs(), Inputs::None { .. });
    pipeline.output.format = match rule {
        // An input that is replaced keeps its format.
        Some(rule) if pipeline.output.destination != Destination::InPlace => Some(rule(asked).map_err(Usage)?),
        _ => asked.or(has_no_input_format.then_some(Format::Glb)),
    };
    // `--engine mujoco -o rock.obj` names the hulls, and the model goes beside them.
    if let (Destination::File(path), Some(Format::Mujoco)) = (&mut pipeline.output.destination, pipeline.output.format)
    {
        path.set_extension(Format::Mujoco.name());
    }
    Ok(())
}

/// What a file holds is known only once it is read, but the extensions tell of the usual mistake at once.
fn reads_only_meshes(flags: &InputFlags) -> bool {
    if flags.from.is_some_and(|format| format.contents() != Contents::Colliders && format.physics() == Physics::None) {
        return true;
    }
    // A list on standard input can be read only once.
    if flags.inputs.contains(&"@-".into()) {
        return false;
    }
    let inputs = inputs::expand(&flags.inputs, None, Wanted::Colliders);
    let format_of = |path| flags.from.or(Format::of_path(path));
    inputs.iter().all(|input| format_of(&input.path).is_some_and(|format| !format.may_hold_colliders(&input.path)))
}

/// Other converters take the output as the last argument, so that mistake gets its own fix.
fn missing_destination(flags: &InputFlags) -> Usage {
    let mut message = "say where the result goes: -o FILE, --out-dir DIR or --in-place".to_owned();
    if let [_, last] = &flags.inputs[..]
        && Format::of_path(last).is_some()
        && !last.exists()
    {
        message += &format!("; to write '{}', put -o before it", last.shown());
    }
    Usage(message)
}

fn format_of_file(path: &Path, to: Option<Format>) -> Result<Format, Usage> {
    if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
        return refuse(format!("-o takes a file, and '{}' is a folder; use --out-dir", path.shown()));
    }
    match (to, Format::of_path(path)) {
        (Some(to), Some(named)) if to != named => refuse(format!("--to {} contradicts '{}'", to.name(), path.shown())),
        (Some(format), _) | (None, Some(format)) => Ok(format),
        (None, None) => {
            let written = Vec::from_iter(Format::ALL.iter().filter(|it| it.is_writable()).map(|it| it.name()));
            let cause = format!("the extension of '{}' names no format", path.shown());
            refuse(format!("{cause}; change it, or add --to with one of {}", written.join(", ")))
        }
    }
}

fn check_standard_output(pipeline: &Pipeline, report: &ReportFlags) -> Result<(), Usage> {
    let output = &pipeline.output;
    if output.destination != Destination::StandardOutput {
        Ok(())
    } else if report.json {
        refuse("--json and -o - would both write to standard output")
    } else if std::io::stdout().is_terminal() && !output.format.is_some_and(|format| format.is_text(&output.write)) {
        refuse("binary output would garble the terminal; redirect it, or use -o FILE")
    } else {
        Ok(())
    }
}
