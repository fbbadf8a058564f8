//! The operations. Each is a struct of flags in its own module, with one entry in [`GROUPS`].

mod boundary;
mod bounds;
mod check;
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
mod make;
mod merge;
mod optimize;
mod pose;
mod preview;
mod raycast;
mod rename;
mod repair;
mod run;
mod simplify;
mod skin;
mod transform;
mod tree;
mod weld;

use std::path::PathBuf;

use clap::{ArgMatches, Args, Command};
use mesh_ops::geometry::weld::Counts;
use serde_json::{Map, Value};

use crate::formats::Format;
use crate::job::Job;
use crate::problem::Problem;

/// The operations, under the headings of the help.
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
        ],
    ),
    (
        "Scenes and characters",
        &[
            transform::ENTRY,
            flip_yz::ENTRY,
            pose::ENTRY,
            skin::ENTRY,
            merge::ENTRY,
            extract::ENTRY,
            rename::ENTRY,
            make::ENTRY,
        ],
    ),
    ("Physics", &[cook::ENTRY, boundary::ENTRY]),
];

pub fn all() -> impl Iterator<Item = &'static Entry> {
    GROUPS.iter().flat_map(|(_, entries)| *entries)
}

pub fn find(name: &str) -> Option<&'static Entry> {
    all().find(|entry| entry.name == name)
}

/// What a command does between the read and the write.
pub trait Operation: Send + Sync {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary>;

    /// Says what is wrong with the flags as a whole, before any file is read.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }

    /// Whether it adds scenes to write beside the main one.
    fn makes_parts(&self) -> bool {
        false
    }

    /// Whether its parts take the place of the main output.
    fn makes_only_parts(&self) -> bool {
        false
    }

    /// What to call its result, if it makes a scene from no input.
    fn generates(&self) -> Option<String> {
        None
    }

    /// Whether it makes one output of all the inputs, when one output is named.
    fn gathers(&self) -> bool {
        false
    }

    /// Whether each input is compared with another, which [`pairing`](crate::pairing) finds.
    fn compares(&self) -> bool {
        false
    }

    /// Whether its own flags ask for what `--json` does.
    fn prints_json(&self) -> bool {
        false
    }

    /// The [verbatim](Summary::verbatim) text for an input that failed before the operation could judge it.
    fn failure_text(&self, _input: &std::path::Path, _problem: &Problem) -> Option<String> {
        None
    }

    /// Changes how the inputs are read.
    fn adjust_reading(&self, _options: &mut mesh_io::ReadOptions) {}

    /// The flag, if any, that names a file which belongs to one input only.
    fn flag_for_one_input(&self) -> Option<&'static str> {
        None
    }

    /// The files that it reads besides the inputs, which no output may replace.
    fn other_inputs(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether the result is collision shapes rather than a scene.
    fn cooks(&self) -> bool {
        false
    }

    /// Whether the result is a picture. Several inputs for one are then the operation's to read.
    fn draws(&self) -> bool {
        false
    }

    /// The format to write, given the one that was asked for. `None` is the input's.
    fn output_format(&self, asked: Option<Format>) -> Result<Option<Format>, String> {
        match asked.filter(|format| format.holds_shapes()) {
            Some(format) => Err(format!("only `meshtool cook` writes {} files", format.name())),
            None => Ok(asked),
        }
    }

    /// Whether it sees to the up axis itself, so that a hint about it would be noise.
    fn turns(&self) -> bool {
        false
    }

    /// Whether its flags have no effect unless a file is written.
    fn needs_output(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    Always,
    OnRequest,
    Never,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    Always,
    /// Unless the operation [generates](Operation::generates) its scene.
    Mostly,
    Never,
}

/// The declaration of an operation.
pub struct Entry {
    pub name: &'static str,
    pub about: &'static str,
    pub example: &'static str,
    pub reads: Reads,
    pub writes: Writes,
    /// Whether `run` and `build` take it as a step.
    pub is_step: bool,
    pub add_flags: fn(Command) -> Command,
    pub parse: fn(&ArgMatches) -> Result<Box<dyn Operation>, clap::Error>,
}

impl Entry {
    const fn of<T: Args + Operation + 'static>(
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

    const fn also_a_step(self) -> Self {
        Self { is_step: true, ..self }
    }

    const fn reading(self, reads: Reads) -> Self {
        Self { reads, ..self }
    }
}

fn changes(before: Counts, after: Counts) -> String {
    let change = |count: fn(Counts) -> usize| format!("{} -> {}", count(before), count(after));
    format!(
        "triangles {}, positions {}, vertices {}",
        change(|it| it.triangles),
        change(|it| it.positions),
        change(|it| it.vertices)
    )
}

/// What an operation has to say, for scripts and for people.
#[derive(Default)]
pub struct Summary {
    pub fields: Map<String, Value>,
    pub lines: Vec<String>,
    /// Text for another program, printed as it is in place of the input's name and the lines. It must be printable.
    /// Each piece holds whole lines.
    pub verbatim: Option<Vec<String>>,
    pub verdict: Verdict,
}

/// What an operation made of its input.
#[derive(Default)]
pub enum Verdict {
    #[default]
    Passed,
    Differs,
    /// Nothing is written.
    Failed(Problem),
    /// What there is, is written.
    Incomplete(Problem),
}

impl Summary {
    /// `report` must serialise as an object.
    fn new(report: &impl serde::Serialize, lines: impl IntoIterator<Item = String>) -> anyhow::Result<Self> {
        Ok(Self { fields: crate::report::to_json(report)?, lines: lines.into_iter().collect(), ..Self::default() })
    }
}
