//! What would avoid an error or a warning, as data, so that each front end can word it in its own terms.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Code;

/// One change to the request that would avoid an error or a warning.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Remedy {
    /// Give this setting a higher value.
    Raise(Setting),
    /// Give this setting a lower value.
    Lower(Setting),
    /// Give this setting this value.
    Set(Setting, String),
    /// Turn this setting on, or give it some value.
    Use(Setting),
    /// Do without this setting.
    Omit(Setting),
    /// Accept the loss that warnings with these codes tell of.
    Allow(Vec<Code>),
    /// Run this step on the input first.
    Run(Preparation),
}

/// A step that gives a scene what another step or a format needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Preparation {
    /// Makes the triangle surface of a tetrahedral mesh.
    Boundary,
    /// Makes colliders.
    Cook,
    /// Makes texture coordinates.
    GenUv,
}

impl Preparation {
    /// The step's name, and what it is needed for.
    pub fn name_and_purpose(self) -> (&'static str, &'static str) {
        match self {
            Self::Boundary => ("boundary", "to make a surface of the tetrahedra"),
            Self::Cook => ("cook", "to make collision shapes"),
            Self::GenUv => ("gen-uv", "to make a UV set"),
        }
    }
}

macro_rules! settings {
    ($($variant:ident = ($key:literal, $description:literal, $purpose:literal),)*) => {
        /// An option of reading, of writing or of a step, as a [`Remedy`] refers to it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Setting {
            $(#[doc = $description] $variant,)*
        }

        impl Setting {
            /// Every setting.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// A short, stable name, such as `max-depth`.
            pub fn key(self) -> &'static str {
                match self {
                    $(Self::$variant => $key,)*
                }
            }

            fn description(self) -> &'static str {
                match self {
                    $(Self::$variant => $description,)*
                }
            }

            /// How a sentence goes on after "use" and the setting.
            fn purpose(self) -> &'static str {
                match self {
                    $(Self::$variant => $purpose,)*
                }
            }
        }
    };
}

settings! {
    AssetRoot = ("asset-root", "an asset root", "to name the folder that it may be taken from"),
    Package = ("package", "the folder of a package", ""),
    FloatingBase = ("floating-base", "a floating base", "if it has legs or wheels"),
    Fps = ("fps", "the frame rate", ""),
    Recenter = ("recenter", "recentring", "to write it about the origin"),
    Encoding = ("encoding", "the encoding", ""),
    MaxDecoded = ("max-decoded", "the limit on decoded bytes", ""),
    MaxDepth = ("max-depth", "the limit on depth", ""),
    MaxInstanced = ("max-instanced", "the limit on copies of instances", ""),
    MaxFrames = ("max-frames", "the limit on frames", ""),
    OutputFormat = ("to", "the output format", "to choose another format"),
    OutputFolder = ("out-dir", "an output folder", "to write elsewhere"),
    InPlace = ("in-place", "editing in place", "to replace an input"),
    UpIn = ("up-in", "the input's up axis", "to state its up axis"),
    UpOut = ("up-out", "the output's up axis", "to rotate it"),
    UnitIn = ("unit-in", "the input's unit", "to state its unit"),
    UnitOut = ("unit-out", "the output's unit", "to scale it"),
    AttachClips = ("attach-anim", "a file of clips", "to add the clips of another file"),
    Surface = ("surface", "the choice of surfaces", "to choose other surfaces"),
    Morph = ("morph", "the choice of morph targets", ""),
    Animation = ("animation", "the choice of a clip", "to choose one"),
    Space = ("space", "the space", ""),
    Up = ("up", "the up direction", "to give another up direction"),
    KeepSkeletons = ("keep-skeletons", "separate skeletons", "to keep them apart"),
    MaxBones = ("max-bones", "the limit on bones", ""),
    MaxInfluences = ("max-influences", "the limit on influences", ""),
    Resolution = ("resolution", "the resolution", ""),
    BakeSize = ("bake-size", "the size of the baked textures", ""),
    Padding = ("padding", "the padding", ""),
    MaxTexture = ("max-texture", "the greatest size of a texture", ""),
    MinCell = ("min-cell", "the least chart size", ""),
    AssumeHull = ("assume-hull", "the assumption that it is convex", ""),
    Mode = ("mode", "the mode", ""),
    Shape = ("shape", "the shape", ""),
    Mass = ("mass", "the mass", "to state it"),
    PerNode = ("per-node", "one shape for each node", "to cook each object on its own"),
    FromCollision = ("from-collision", "cooking from the collision meshes", ""),
    NoRepair = ("no-repair", "the ban on repairs", ""),
    Tolerance = ("tolerance", "the tolerance", ""),
    Clearance = ("clearance", "a clearance", "to say which gaps need not stay open"),
    Hollow = ("hollow", "thin walls", "if it is a container"),
    MaxHulls = ("max-hulls", "the limit on hulls", ""),
    MaxTotalHulls = ("max-total-hulls", "the limit on a robot's hulls", ""),
    MaxVertices = ("max-vertices", "the limit on a hull's vertices", ""),
    MaxPolygons = ("max-polygons", "the limit on a hull's polygons", ""),
}

impl Remedy {
    /// The remedy as an instruction, in which a setting is called what `name_of` returns.
    pub fn instruction(&self, name_of: impl Fn(Setting) -> String) -> String {
        match self {
            Self::Raise(setting) => format!("raise {}", name_of(*setting)),
            Self::Lower(setting) => format!("lower {}", name_of(*setting)),
            Self::Set(setting, value) => format!("set {} to {value}", name_of(*setting)),
            Self::Use(setting) => format!("use {} {}", name_of(*setting), setting.purpose()).trim_end().to_owned(),
            Self::Omit(setting) => format!("leave out {}", name_of(*setting)),
            Self::Allow(codes) => {
                format!(
                    "allow warnings of the kind {}",
                    Vec::from_iter(codes.iter().map(|code| code.name())).join(" and ")
                )
            }
            Self::Run(step) => {
                let (name, purpose) = step.name_and_purpose();
                format!("run the step {name} {purpose}")
            }
        }
    }

    /// `message`, followed by its `remedies` as `word` puts each.
    pub fn appended_to(message: &str, remedies: &[Self], word: impl Fn(&Self) -> String) -> String {
        let mut text = message.to_owned();
        for (number, remedy) in remedies.iter().enumerate() {
            text += if number == 0 { "; " } else { ", or " };
            text += &word(remedy);
        }
        text
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.instruction(|setting| setting.description().to_owned()))
    }
}
