//! What a step asks of the pipeline, which must be known before any file is read.

use std::path::PathBuf;

/// What the pipeline must arrange for a step. The default suits a step that edits the meshes of one scene.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// How the inputs are grouped into tasks. Only the first step has a say.
    pub inputs: Inputs,
    /// What it makes of a scene.
    pub product: Product,
    /// Whether it makes further results of each input.
    pub parts: Parts,
    /// What it can do with colliders.
    pub colliders: ColliderUse,
    /// What it does with NaN and infinite vertex data.
    pub non_finite: NonFinite,
    /// Whether it needs the bytes of textures even if the output does not.
    pub images: bool,
    /// The files that it reads besides the inputs. No output may replace them.
    pub files: Vec<PathBuf>,
    /// Whether it writes to a path of its own, and can therefore serve only one input.
    pub writes_fixed_file: bool,
}

impl Needs {
    /// The needs of a step that moves or renames colliders along with everything else.
    pub fn keeping_colliders() -> Self {
        Self { colliders: ColliderUse::Keeps, ..Self::default() }
    }
}

/// How the inputs of a pipeline are grouped into tasks.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Inputs {
    /// Each is a task.
    #[default]
    Each,
    /// There are none, since the step makes a scene from nothing.
    None {
        /// What the result is called, in place of an input's file name.
        name: String,
    },
    /// If there is one output, all are one task, and are read into [`Asset::others`](crate::Asset::others).
    All,
    /// If there is one output, all are one task, and the step reads them itself, one at a time.
    AllUnread,
    /// There are two files or two folders, and each pair of counterparts is a task.
    Pairs,
}

/// What a step makes of a scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Product {
    /// A scene.
    #[default]
    Scene,
    /// Colliders, alone or beside the meshes.
    Colliders,
    /// A picture, after which no step can follow.
    Picture,
}

/// Whether a step makes further results of each input, which are written as `STEM.NAME.EXT`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Parts {
    /// It makes none.
    #[default]
    None,
    /// They are written beside the main result, as levels of detail are.
    Beside,
    /// They take the place of the main result, as the frames of an animation do.
    Instead,
}

/// What a step can do with colliders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColliderUse {
    /// It works on triangles. In a scene without meshes, the colliders become meshes first.
    #[default]
    NeedsMeshes,
    /// It moves or renames them along with everything else.
    Keeps,
    /// It reports on them.
    Inspects,
}

/// What a step does with NaN and infinite vertex data, which readers otherwise refuse or replace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NonFinite {
    /// It cannot take any.
    #[default]
    Refused,
    /// It can take them, but leaves them in the scene.
    Tolerated,
    /// It takes them out.
    Removed,
}
