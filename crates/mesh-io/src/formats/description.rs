//! What a format says of itself. Each module in `formats` has one [`Description`] for each of its formats.

use std::path::{Path, PathBuf};

use mesh_core::{Axis, Capabilities, Remedy, Scene, Setting, Space, Warnings};

use crate::formats::detect::{Confidence, Head};
use crate::{Assets, ReadOptions, Result, Sink, Source, WriteOptions};

/// What the files of a format hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    /// Meshes, with whatever else its capabilities allow.
    Scene,
    /// Clips or a skeleton, which belong to the mesh of another file.
    Companion,
    /// Collision shapes.
    Colliders,
    /// One image.
    Picture,
}

/// How a format holds rigid bodies, with their colliders and friction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Physics {
    /// It does not.
    None,
    /// In an extension that few programs read. So colliders that belong to no body are better written as meshes.
    Extension,
    /// As a part of the format.
    Native,
}

/// Whether the files of a format are text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Text {
    Never,
    Always,
    /// If [`WriteOptions::text`] asks for it.
    OnRequest,
}

pub type Reader = fn(&Source, &Assets, &ReadOptions, &mut Warnings) -> Result<Scene>;
pub type Writer = fn(&Scene, &mut dyn Sink, &WriteOptions, &mut Warnings) -> Result<()>;

/// Given the main file of an output and the files that are about to be written, returns those that an earlier output
/// there lists as its own.
pub type EarlierFiles = fn(&Path, &[PathBuf]) -> Result<Vec<PathBuf>>;

pub struct Description {
    /// The name that users give. For a format that is written, it is also the file extension.
    pub name: &'static str,
    /// The file extensions that stand for it, in lower case.
    pub extensions: &'static [&'static str],
    pub contents: Contents,
    pub physics: Physics,
    /// Whether it holds the joints of a robot.
    pub holds_joints: bool,
    /// The up axis and the unit that its specification gives all its files.
    pub space: Space,
    /// Whether each file declares an up axis and a unit of its own.
    pub declares_space: bool,
    /// The up axis that most of its files have, though nothing says so.
    pub usual_up: Option<Axis>,
    pub text: Text,
    /// False if each triangle has its own corners, so that equal vertices are no fault.
    pub shares_vertices: bool,

    /// How sure it is that a file is of this format.
    pub recognize: fn(&Head) -> Confidence,
    pub read: Option<Reader>,
    /// For a format that is not read: reads the colliders alone, as meshtool writes them.
    pub read_colliders: Option<Reader>,
    /// Looks for every file that an input refers to, without reading its geometry.
    pub follow_references: Option<fn(&Source, &Assets)>,
    /// The bytes of data that the file at a path leads to, if that can be more than its own size.
    pub declared_size: Option<fn(&Path) -> Option<u64>>,

    /// What it holds and needs when this scene is written with these options. `None` unless it holds meshes or clips.
    pub capabilities: Option<fn(&Scene, &WriteOptions) -> Capabilities>,
    /// The writer, or what to do for want of one.
    pub write: std::result::Result<Writer, &'static [Remedy]>,
    /// Whether the number of its files depends on the scene, as with one for each clip or shape.
    pub writes_many_files: bool,
    /// Whether numbered files may be written in place of the main one.
    pub may_omit_main_file: bool,
    pub earlier_files: Option<EarlierFiles>,
}

impl Description {
    /// A binary format of scenes that is neither recognised, read nor written, for a description to start from.
    pub const fn new(name: &'static str, extensions: &'static [&'static str]) -> Self {
        Self {
            name,
            extensions,
            contents: Contents::Scene,
            physics: Physics::None,
            holds_joints: false,
            space: Space::UNKNOWN,
            declares_space: false,
            usual_up: None,
            text: Text::Never,
            shares_vertices: true,
            recognize: |_| Confidence::None,
            read: None,
            read_colliders: None,
            follow_references: None,
            declared_size: None,
            capabilities: None,
            write: Err(const { &[Remedy::Use(Setting::OutputFormat)] }),
            writes_many_files: false,
            may_omit_main_file: false,
            earlier_files: None,
        }
    }
}
