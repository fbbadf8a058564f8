//! The commands that run a pipeline. Each turns its flags into steps, and their reports into text.
//!
//! To add one, write a module with a struct of flags that implements [`Command`], and add its entry to [`GROUPS`]. It
//! is then a step of `run` and `build` too, with help, completions and a man page. `flip_yz` is the shortest example
//! that uses a step of the library, and `raycast` one that is a plain function.

mod boundary;
mod bounds;
mod check;
mod clip;
mod convert;
mod cook;
mod diff;
mod dump;
mod extract;
mod flip_yz;
mod gen_normals;
mod gen_tangents;
mod gen_uv;
mod info;
mod join;
mod make;
mod merge;
mod optimize;
mod pack;
mod pose;
mod preview;
mod prune;
mod quantize;
mod raycast;
mod rename;
mod repair;
mod run;
mod simplify;
mod skin;
mod textures;
mod transform;
mod weld;

use std::path::PathBuf;

use clap::{ArgMatches, Args};
use mesh_ops::geometry::weld::Counts;
use mesh_pipeline::{Format, Stage};

use crate::flags::{InputFlags, OutputFlags, ReportFlags};

/// The registry of commands, under the headings of the help.
pub const GROUPS: &[(&str, &[Entry])] = &[
    ("Convert", &[convert::ENTRY, run::ENTRY]),
    (
        "Inspect",
        &[
            info::ENTRY,
            bounds::ENTRY,
            raycast::ENTRY,
            check::ENTRY.also_a_step(),
            diff::ENTRY,
            dump::ENTRY,
            preview::ENTRY,
        ],
    ),
    (
        "Make ready to render",
        &[
            repair::ENTRY,
            weld::ENTRY,
            gen_normals::ENTRY,
            gen_tangents::ENTRY,
            gen_uv::ENTRY,
            optimize::ENTRY,
            simplify::ENTRY,
            textures::ENTRY,
        ],
    ),
    (
        "Scenes and characters",
        &[
            transform::ENTRY,
            flip_yz::ENTRY,
            pose::ENTRY,
            skin::ENTRY,
            clip::ENTRY,
            merge::ENTRY,
            extract::ENTRY,
            rename::ENTRY,
            make::ENTRY,
        ],
    ),
    ("Ship", &[pack::ENTRY, prune::ENTRY, join::ENTRY, quantize::ENTRY]),
    ("Physics", &[cook::ENTRY, boundary::ENTRY]),
];

pub fn all() -> impl Iterator<Item = &'static Entry> {
    GROUPS.iter().flat_map(|(_, entries)| *entries)
}

pub fn find(name: &str) -> Option<&'static Entry> {
    all().find(|entry| entry.name == name)
}

/// The flags of one command.
pub trait Command: Send + Sync {
    /// What the flags ask for, or what is wrong with them. It is called before any input is read.
    fn request(&self, shared: &Shared) -> Result<Request, String>;
}

/// The flags of the whole command line that the wording of a report depends on.
#[derive(Clone, Default)]
pub struct Shared {
    pub report: ReportFlags,
    /// The arguments that name the inputs.
    pub inputs: Vec<PathBuf>,
}

/// Given the format that the user asked for, if any, returns the one to write, or why that is impossible.
pub type FormatRule = Box<dyn Fn(Option<Format>) -> Result<Format, String>>;

/// Called when all inputs are done. Returns the lines that end the report.
pub type Closing = Box<dyn Fn() -> anyhow::Result<Vec<String>> + Send + Sync>;

/// What a command asks for.
#[derive(Default)]
pub struct Request {
    pub steps: Vec<Stage>,
    /// Whether the report has a list `steps`, even if there is only one.
    pub lists_steps: bool,
    /// Whether its flags have no effect unless a file is written.
    pub needs_output: bool,
    /// Chooses the output format, if that is not simply the one that was asked for or the input's.
    pub format_rule: Option<FormatRule>,
    /// How up axes and units are treated, for a command that has flags of its own for that.
    pub space: Option<mesh_pipeline::SpaceOptions>,
    pub style: Style,
    /// A command's last word. One that is a step of another has none.
    pub closing: Option<Closing>,
    /// A flag that is given and has no effect without the `closing`.
    pub flag_for_closing: Option<&'static str>,
}

impl From<Stage> for Request {
    fn from(step: Stage) -> Self {
        Self { steps: vec![step], ..Self::default() }
    }
}

/// How results are printed.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    #[default]
    Text,
    /// The same as --json
    Json,
    /// Annotations for GitHub Actions
    Github,
}

/// Whether a command takes the output flags, and whether it needs one of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    Always,
    OnRequest,
    Never,
}

/// Whether a command takes the input flags, and whether it needs an input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    Always,
    /// Unless its first step makes the scene.
    UnlessMade,
    Never,
}

/// The declaration of a command.
pub struct Entry {
    pub name: &'static str,
    pub about: &'static str,
    pub example: &'static str,
    pub reads: Reads,
    pub writes: Writes,
    /// Whether `run` and `build` take it as a step.
    pub is_step: bool,
    pub add_flags: fn(clap::Command) -> clap::Command,
    pub parse: fn(&ArgMatches) -> Result<Box<dyn Command>, clap::Error>,
}

impl Entry {
    const fn of<T: Args + Command + 'static>(
        name: &'static str,
        writes: Writes,
        about: &'static str,
        example: &'static str,
    ) -> Self {
        Self {
            name,
            about,
            example,
            reads: Reads::Always,
            writes,
            is_step: !matches!(writes, Writes::Never),
            add_flags: T::augment_args,
            parse: |matches| Ok(Box::new(T::from_arg_matches(matches)?)),
        }
    }

    /// `command` with this entry's own flags and the shared ones.
    pub fn with_all_flags(&self, command: clap::Command) -> clap::Command {
        let command = (self.add_flags)(command);
        let command = match self.reads {
            Reads::Always => InputFlags::augment_args(command),
            Reads::UnlessMade => InputFlags::augment_args(command).mut_arg("inputs", |inputs| inputs.required(false)),
            Reads::Never => command,
        };
        let command = if self.writes == Writes::Never { command } else { OutputFlags::augment_args(command) };
        ReportFlags::augment_args(command)
    }

    const fn also_a_step(self) -> Self {
        Self { is_step: true, ..self }
    }

    const fn reading(self, reads: Reads) -> Self {
        Self { reads, ..self }
    }
}

/// The counts of a mesh before and after an edit, as text.
fn count_changes(before: Counts, after: Counts) -> String {
    format!(
        "triangles {} -> {}, positions {} -> {}, vertices {} -> {}",
        before.triangles, after.triangles, before.positions, after.positions, before.vertices, after.vertices
    )
}
