//! Flags, checked against each other and resolved.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{ArgMatches, FromArgMatches};
use mesh_core::Axis;
use mesh_io::{Folders, ReadOptions, Roots, WriteOptions};

use crate::commands::{self, Operation, Reads, Writes};
use crate::flags::{DepfileFlags, Encoding, InputFlags, OutputFlags, ReportFlags, Textures};
use crate::formats::Format;
use crate::path_text::PathText;

/// A mistake on the command line.
#[derive(Debug)]
pub struct Usage(pub String);

impl std::fmt::Display for Usage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

impl From<clap::Error> for Usage {
    fn from(error: clap::Error) -> Self {
        Self(error.to_string())
    }
}

pub fn refuse<T>(message: impl Into<String>) -> Result<T, Usage> {
    Err(Usage(message.into()))
}

pub enum Destination {
    Nowhere,
    StandardOutput,
    /// Something like `/dev/null` or a named pipe, which must be written to rather than replaced.
    Device(PathBuf),
    File(PathBuf),
    Folder(PathBuf),
    InPlace,
}

impl Destination {
    /// Whether it holds one output only.
    pub fn is_single(&self) -> bool {
        matches!(self, Self::File(_) | Self::Device(_) | Self::StandardOutput)
    }
}

/// The up axes to rotate between, where they differ from the formats' own.
#[derive(Clone, Copy)]
pub struct AxisMatch {
    pub input: Option<Axis>,
    pub output: Option<Axis>,
}

pub struct Settings {
    pub operation: Box<dyn Operation>,
    pub input: InputFlags,
    pub destination: Destination,
    /// `None` keeps each input's format.
    pub to: Option<Format>,
    pub axes: Option<AxisMatch>,
    pub read: ReadOptions,
    pub write: WriteOptions,
    /// Whether outputs are only held against the files that are there.
    pub checks: bool,
    pub depfile: DepfileFlags,
    pub report: ReportFlags,
    /// The listings that all inputs share when they look for their files.
    folders: Arc<Folders>,
}

impl Settings {
    pub fn resolve(name: &str, matches: &ArgMatches) -> Result<Self, Usage> {
        let entry = commands::find(name).expect("clap knows only these commands");
        let operation = (entry.parse)(matches)?;
        operation.check().map_err(Usage)?;
        let mut report = ReportFlags::from_arg_matches(matches)?;
        report.json |= operation.prints_json();
        let mut input = match entry.reads {
            Reads::Never => InputFlags { fps: ReadOptions::default().fps, ..InputFlags::default() },
            _ => InputFlags::from_arg_matches(matches)?,
        };
        match (operation.generates(), input.inputs.is_empty()) {
            (None, true) => return refuse("name an INPUT, or begin with a `make` step"),
            (Some(_), false) => return refuse("`make` takes no input; `merge` adds its result to another file"),
            _ => {}
        }
        input.attach_anim =
            crate::inputs::expand(&input.attach_anim, None, false).into_iter().map(|clips| clips.path).collect();
        let output = if entry.writes == Writes::Never {
            OutputFlags::default()
        } else {
            OutputFlags::from_arg_matches(matches)?
        };
        let destination = destination(&output);
        if matches!(destination, Destination::Nowhere)
            && (entry.writes == Writes::Always || operation.needs_output() || output.to.is_some())
        {
            return refuse("say where the result goes: -o FILE, --out-dir DIR or --in-place");
        }
        let names_files = matches!(destination, Destination::File(_) | Destination::Folder(_) | Destination::InPlace);
        if !names_files && (output.check || output.depfile.depfile.is_some()) {
            let flag = if output.check { "--check" } else { "--depfile" };
            return refuse(format!(
                "{flag} is about output files; name them with -o FILE, --out-dir DIR or --in-place"
            ));
        }
        if let Some(missing) = input.asset_root.iter().find(|root| !root.is_dir()) {
            return refuse(format!("--asset-root '{}' is not a folder", missing.shown()));
        }
        if operation.makes_parts() && matches!(destination, Destination::StandardOutput | Destination::Device(_)) {
            return refuse("the result takes several files, and a stream holds one");
        }
        if matches!(destination, Destination::InPlace) && (operation.makes_only_parts() || input.inputs.is_empty()) {
            return refuse("the result takes the place of no input; use -o or --out-dir");
        }
        let to = output_format(&output, &destination, operation.as_ref())?;
        let text = output.encoding.map(|encoding| encoding == Encoding::Text);
        if matches!(destination, Destination::StandardOutput) {
            if report.json {
                return refuse("--json and -o - would both write to standard output");
            }
            if std::io::stdout().is_terminal() && !to.is_some_and(|format| format.is_text(text)) {
                return refuse("binary output would garble the terminal; redirect it, or use -o FILE");
            }
        }

        let holds_textures = to.and_then(|to| to.capabilities(&Default::default(), &Default::default()));
        let holds_textures = holds_textures.map_or(!to.is_some_and(Format::holds_shapes), |format| format.materials);
        // Materials are told apart by their textures too.
        let load_images = (holds_textures || operation.gathers()) && !matches!(destination, Destination::Nowhere);
        let matches_axes = output.match_axes || output.up_in.is_some() || output.up_out.is_some();
        let mut read = ReadOptions::default();
        read.fps = input.fps;
        read.load_images = load_images;
        read.recenter = input.recenter;
        read.for_replacing = output.in_place;
        read.match_units = matches_axes;
        input.limits.apply(&mut read);
        operation.adjust_reading(&mut read);
        let mut write = WriteOptions::default();
        (write.fps, write.text) = (input.fps, text);
        (write.mesh_version, write.anim_version) = (output.mesh_version, output.anim_version);
        write.replaces_source = output.in_place;
        write.reference_textures = output.textures.map_or(output.in_place, |mode| mode == Textures::Reference);
        Ok(Self {
            operation,
            destination,
            to,
            axes: matches_axes.then_some(AxisMatch { input: output.up_in, output: output.up_out }),
            read,
            write,
            input,
            checks: output.check,
            depfile: output.depfile,
            report,
            folders: Arc::default(),
        })
    }

    /// Where an input's references may reach, besides its own folder. `found_in` is the folder that was given for it.
    pub fn reference_roots(&self, found_in: Option<&Path>) -> Roots {
        Roots {
            given: found_in.map(Path::to_owned),
            assets: self.input.asset_root.clone(),
            working: Some(".".into()),
            folders: self.folders.clone(),
        }
    }
}

fn destination(flags: &OutputFlags) -> Destination {
    match (&flags.output, &flags.out_dir) {
        (Some(path), _) if path == Path::new("-") => Destination::StandardOutput,
        (Some(path), _) if path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) => {
            Destination::Device(path.clone())
        }
        (Some(path), _) => Destination::File(path.clone()),
        (_, Some(folder)) => Destination::Folder(folder.clone()),
        _ if flags.in_place => Destination::InPlace,
        _ => Destination::Nowhere,
    }
}

fn output_format(
    flags: &OutputFlags,
    destination: &Destination,
    operation: &dyn Operation,
) -> Result<Option<Format>, Usage> {
    let asked = match destination {
        Destination::Nowhere => return Ok(None),
        Destination::File(path) if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) => {
            return refuse(format!("-o takes a file, and '{}' is a folder; use --out-dir", path.shown()));
        }
        Destination::File(path) => match (flags.to, Format::of_path(path)) {
            (Some(to), Some(named)) if to != named => {
                return refuse(format!("--to {} contradicts '{}'", to.name(), path.shown()));
            }
            (None, None) => return refuse(format!("the extension of '{}' names no format; add --to", path.shown())),
            (to, named) => to.or(named),
        },
        Destination::Device(path) => flags.to.or(Format::of_path(path)),
        Destination::InPlace if operation.cooks() => {
            return refuse("cooking in place would destroy the source; use -o or --out-dir");
        }
        Destination::InPlace if operation.draws() => {
            return refuse("a picture in place would destroy the source; use -o or --out-dir");
        }
        Destination::StandardOutput | Destination::Folder(_) | Destination::InPlace => flags.to,
    };
    if asked == Some(Format::Png) && !operation.draws() {
        return refuse("only `meshtool preview` writes png files");
    }
    if let Some(cause) = asked.and_then(Format::read_only_cause) {
        return refuse(cause);
    }
    let is_stream = matches!(destination, Destination::StandardOutput | Destination::Device(_));
    let needs_default = is_stream || operation.generates().is_some();
    Ok(operation.output_format(asked).map_err(Usage)?.or(needs_default.then_some(Format::Scene(mesh_io::Format::Glb))))
}
