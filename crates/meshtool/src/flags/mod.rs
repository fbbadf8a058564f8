//! The flags that commands share, as they are typed.

pub mod limits;
mod space;
pub mod values;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use limits::LimitFlags;
use mesh_pipeline::batch::{self, Depfile};
use mesh_pipeline::inputs::Shard;
use mesh_pipeline::{Format, WarningPolicy};
pub use space::{SpaceFlags, rule as space_rule};

#[derive(Args, Default)]
#[command(next_help_heading = "Input")]
pub struct InputFlags {
    /// Files, folders, globs, @LIST files with one input on each line, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Input format, overriding the content and the extension
    #[arg(long, value_name = "FORMAT", value_parser = values::format(Format::is_readable))]
    pub from: Option<Format>,
    /// Also allow buffers, materials and textures from this folder, and search it for missing textures (repeatable)
    #[arg(long, value_name = "DIR")]
    pub asset_root: Vec<PathBuf>,
    /// The folder of a ROS package, for a robot whose package:// paths are not found without it (repeatable)
    #[arg(long, value_name = "NAME=DIR", value_parser = values::package)]
    pub package: Vec<(String, PathBuf)>,
    /// Let the root of a robot move freely in MJCF and USD, as one with legs or wheels does [default: it is fixed]
    #[arg(long)]
    pub floating_base: bool,
    /// Treat an input under this folder as if the folder had been given. `build --emit ninja` passes it
    #[arg(long, value_name = "DIR", hide = true)]
    pub found_in: Vec<PathBuf>,
    /// Add this file's animation clips, matching bones by name (repeatable)
    #[arg(long, value_name = "FILE")]
    pub attach_anim: Vec<PathBuf>,
    /// Frame rate of UNIGINE animations, and of options that count frames
    #[arg(long, default_value_t = 30.0, value_parser = values::frame_rate)]
    pub fps: f64,
    /// Move a model to the origin if it is too far away for binary STL or .mesh, and report the offset
    #[arg(long)]
    pub recenter: bool,
    /// Colour space of the input's vertex colours, and of the material colours in MTL and FBX: srgb or linear
    /// [default: linear, but sRGB for vertices in PLY, OBJ, STL and FBX]
    #[arg(long, value_name = "SPACE", value_parser = values::color_space)]
    pub colors_in: Option<mesh_core::ColorSpace>,
    /// Process only the Ith of N subsets of the inputs, to split a batch between N machines
    #[arg(long, value_name = "I/N", value_parser = Shard::parse)]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Output file, whose extension gives the format; - is standard output
    #[arg(short, long, value_name = "FILE", group = "destination")]
    pub output: Option<PathBuf>,
    /// Output folder; the subfolders of an input folder are mirrored in it
    #[arg(long, value_name = "DIR", group = "destination")]
    pub out_dir: Option<PathBuf>,
    /// Overwrite each input, unless that would lose data that the command did not ask to drop
    #[arg(long, group = "destination", conflicts_with = "to")]
    pub in_place: bool,
    /// Output format
    #[arg(long, value_name = "FORMAT", value_parser = values::format(Format::is_writable))]
    pub to: Option<Format>,
    #[command(flatten)]
    pub space: SpaceFlags,
    /// What to do with texture files [default: copy; in place, reference]
    #[arg(long, value_name = "MODE")]
    pub textures: Option<Textures>,
    /// The .mesh version, 10 to 15 [default: the input's, else 12]
    #[arg(long, value_name = "N", value_parser = values::version("ms", 10..=15))]
    pub mesh_version: Option<u8>,
    /// The .anim version, 10 to 12 [default: the input's, else 11, or 12 from a split format]
    #[arg(long, value_name = "N", value_parser = values::version("an", 10..=12))]
    pub anim_version: Option<u8>,
    /// Write STL and PLY as text or binary [default: as the input of the same format, else binary]
    #[arg(long, value_name = "KIND")]
    pub encoding: Option<Encoding>,
    /// Write nothing, and exit with 1 if an output would change
    #[arg(long)]
    pub check: bool,
    #[command(flatten)]
    pub depfile: DepfileFlags,
}

#[derive(Args, Default)]
pub struct DepfileFlags {
    /// Write a dependency file for Make or Ninja, listing what each output was made from
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Use this as the only target in the dependency file; it then also depends on the outputs
    #[arg(long, value_name = "FILE", requires = "depfile")]
    pub depfile_target: Option<PathBuf>,
    /// The program that reads the dependency file. The two differ only for names with % = ; or | [default: make]
    #[arg(long, value_name = "TOOL", requires = "depfile")]
    pub depfile_format: Option<DepfileFormat>,
}

impl DepfileFlags {
    /// The depfile that is asked for, if any. `project` is the file of a build.
    pub fn depfile(&self, project: Option<&Path>) -> mesh_pipeline::Result<Option<Depfile>> {
        let format = match self.depfile_format {
            None | Some(DepfileFormat::Make) => batch::DepfileFormat::Make,
            Some(DepfileFormat::Ninja) => batch::DepfileFormat::Ninja,
        };
        self.depfile.as_ref().map(|path| Depfile::new(path, self.depfile_target.clone(), format, project)).transpose()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum DepfileFormat {
    Make,
    Ninja,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Encoding {
    #[value(alias = "ascii")]
    Text,
    Binary,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Textures {
    /// Copy them beside a text output, and embed them in a GLB
    Copy,
    /// Refer to them where they are
    Reference,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Running and reporting")]
pub struct ReportFlags {
    /// Print one JSON object for each input, in input order
    #[arg(long)]
    pub json: bool,
    /// Number of threads [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    pub jobs: Option<u16>,
    /// Print no progress, warnings or summaries
    #[arg(short, long, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Also print every file written, and the time taken
    #[arg(short, long)]
    pub verbose: bool,
    /// Treat warnings as errors: such an input fails, and nothing is written for it
    #[arg(long)]
    pub strict: bool,
    /// Let warnings with this code pass --strict and --in-place, or turn off this rule of `check`; `all` is every one (repeatable)
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = values::warning_code(), hide_possible_values = true)]
    pub allow: Vec<String>,
}

impl ReportFlags {
    pub fn policy(&self) -> WarningPolicy {
        WarningPolicy { strict: self.strict, allowed: self.allow.clone() }
    }

    pub fn threads(&self) -> Option<usize> {
        self.jobs.map(usize::from)
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Space {
    /// World space, as a viewer shows the scene before any animation plays
    World,
    /// Object space: each mesh in its own coordinates
    Object,
}

impl From<Space> for mesh_ops::posed::Space {
    fn from(space: Space) -> Self {
        match space {
            Space::World => Self::World,
            Space::Object => Self::Object,
        }
    }
}

/// The flag of every command that can be limited to some surfaces.
#[derive(Args, Clone)]
pub struct SurfaceFlag {
    /// Only the surfaces with this name, glob or index (repeatable)
    #[arg(long, value_name = "GLOB")]
    surface: Vec<String>,
}

impl SurfaceFlag {
    pub fn is_given(&self) -> bool {
        !self.surface.is_empty()
    }

    pub fn patterns(&self) -> Vec<String> {
        self.surface.clone()
    }
}
