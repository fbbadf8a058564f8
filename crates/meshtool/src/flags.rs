//! The flags that commands share, as they are typed.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use mesh_core::Axis;

use crate::formats::Format;
use crate::limits::LimitFlags;
use crate::shard::Shard;
use crate::values;

#[derive(Args, Default)]
#[command(next_help_heading = "Input")]
pub struct InputFlags {
    /// Files, folders, globs, @LIST files with one input on each line, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Read as this format, whatever the content and the extension say
    #[arg(long, value_name = "FORMAT", value_parser = values::format(Format::is_readable))]
    pub from: Option<Format>,
    /// Also allow buffers, materials and textures from this folder, and search it for missing textures (repeatable)
    #[arg(long, value_name = "DIR")]
    pub asset_root: Vec<PathBuf>,
    /// Treat an input under this folder as if the folder had been given. `build --emit ninja` passes it
    #[arg(long, value_name = "DIR", hide = true)]
    pub found_in: Vec<PathBuf>,
    /// Attach this file's clips, matching bones by name (repeatable)
    #[arg(long, value_name = "FILE")]
    pub attach_anim: Vec<PathBuf>,
    /// Frames per second: of UNIGINE clips, and wherever frames are counted
    #[arg(long, default_value_t = 30.0, value_parser = values::frame_rate)]
    pub fps: f64,
    /// Write a model that is too far off for binary STL or .mesh about the origin, and report the offset
    #[arg(long)]
    pub recenter: bool,
    /// Only the Ith of N shares of the inputs, for N machines
    #[arg(long, value_name = "I/N", value_parser = Shard::parse)]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Write the one input to this file, in the format of its extension; - is standard output
    #[arg(short, long, value_name = "FILE", group = "destination")]
    pub output: Option<PathBuf>,
    /// Write each input under this folder, mirroring the folder that it was found in
    #[arg(long, value_name = "DIR", group = "destination")]
    pub out_dir: Option<PathBuf>,
    /// Replace each input, unless it would lose something that the command did not ask for
    #[arg(long, group = "destination", conflicts_with = "to")]
    pub in_place: bool,
    /// Write this format
    #[arg(long, value_name = "FORMAT", value_parser = values::format(Format::is_writable))]
    pub to: Option<Format>,
    /// Rotate from the input's up axis to the output's (Y for glTF and OBJ, Z for UNIGINE and MuJoCo, as declared
    /// for FBX), and convert FBX to metres
    #[arg(long)]
    pub match_axes: bool,
    /// The input's up axis; implies --match-axes
    #[arg(long, value_name = "AXIS", value_parser = values::axis)]
    pub up_in: Option<Axis>,
    /// The output's up axis; implies --match-axes
    #[arg(long, value_name = "AXIS", value_parser = values::axis)]
    pub up_out: Option<Axis>,
    /// What to do with texture files [default: copy; in place, reference]
    #[arg(long, value_name = "MODE")]
    pub textures: Option<Textures>,
    /// The .mesh version, 10 to 15 [default: the input's, else 12]
    #[arg(long, value_name = "N", value_parser = values::version("ms", 10..=15))]
    pub mesh_version: Option<u8>,
    /// The .anim version, 10 to 12 [default: the input's, else 11, or 12 from a split format]
    #[arg(long, value_name = "N", value_parser = values::version("an", 10..=12))]
    pub anim_version: Option<u8>,
    /// How STL and PLY are written [default: as the input of the same format, else binary]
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
    /// List the files that each output was made from, for Make or Ninja
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Make this the one target of that list, which then also depends on the other outputs
    #[arg(long, value_name = "FILE", requires = "depfile")]
    pub depfile_target: Option<PathBuf>,
    /// The program that is to read that list. The two differ only for names with % = ; or | [default: make]
    #[arg(long, value_name = "TOOL", requires = "depfile")]
    pub depfile_format: Option<DepfileFormat>,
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
    /// Put them beside a text output, and inside a GLB
    Copy,
    /// Point at them where they are
    Reference,
}

#[derive(Args)]
#[command(next_help_heading = "Running and reporting")]
pub struct ReportFlags {
    /// Print one JSON object for each input, in input order
    #[arg(long)]
    pub json: bool,
    /// Threads [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    pub jobs: Option<u16>,
    /// Print no progress, warnings or summaries
    #[arg(short, long, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Also print every file written, and the time taken
    #[arg(short, long)]
    pub verbose: bool,
    /// Fail an input that has a warning, and write nothing for it
    #[arg(long)]
    pub strict: bool,
    /// Let warnings with this code pass --strict and --in-place, or turn off this rule of `check`; `all` is every one (repeatable)
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = values::warning_code(), hide_possible_values = true)]
    pub allow: Vec<String>,
}

impl ReportFlags {
    /// Whether a warning with this code fails its input.
    pub fn denies(&self, code: &str) -> bool {
        self.strict && !self.allows(code)
    }

    pub fn allows(&self, code: &str) -> bool {
        self.allow.iter().any(|allowed| allowed == code || allowed == "all")
    }
}

#[derive(Clone, Copy, ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Space {
    /// As a viewer shows the scene before any clip plays
    World,
    /// Each mesh in its own coordinates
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
#[derive(Args)]
pub struct SurfaceFlag {
    /// Only the surfaces with this name, glob or number (repeatable)
    #[arg(long, value_name = "GLOB")]
    surface: Vec<String>,
}

impl SurfaceFlag {
    pub fn is_given(&self) -> bool {
        !self.surface.is_empty()
    }

    pub fn select(&self, scene: &mesh_core::Scene) -> Result<mesh_ops::Selection, mesh_ops::Error> {
        mesh_ops::Selection::of_surfaces(scene, &self.surface)
    }
}
