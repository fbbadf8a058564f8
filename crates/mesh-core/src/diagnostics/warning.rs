use std::fmt;

use crate::{Error, Remedy};

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The kind of a [`Warning`]. Its name is stable, since scripts allow warnings by it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that users see.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    /// An OBJ's material library or material was not found.
    MissingMaterial = "missing-material",
    /// A texture was not found, or may not be read.
    MissingTexture = "missing-texture",
    /// A clip moves bones that the mesh lacks.
    MissingBone = "missing-bone",
    /// Part of the input was not understood.
    IgnoredInput = "ignored-input",
    /// An invalid value was replaced.
    Repaired = "repaired",
    /// The input is valid, but unlikely to be what its author meant.
    Suspicious = "suspicious",
    /// Coordinates or other numbers were rounded to 32-bit floats.
    PrecisionLoss = "precision-loss",
    /// An operation did not apply to part of the input.
    Skipped = "skipped",
    /// An operation stopped short of its goal.
    TargetMissed = "target-missed",
    /// A name had to change to fit the output.
    Renamed = "renamed",
    /// The output cannot hold some lines, points or meshes.
    LostGeometry = "lost-geometry",
    /// The output cannot hold a vertex attribute.
    LostAttribute = "lost-attribute",
    /// The output cannot hold materials, or part of one.
    LostMaterial = "lost-material",
    /// The output cannot hold bones, weights or the stored pose.
    LostSkin = "lost-skin",
    /// The output cannot hold morph targets or their weights.
    LostMorph = "lost-morph",
    /// The output cannot hold clips, or part of one.
    LostAnimation = "lost-animation",
    /// The output cannot hold something else, such as cameras, extensions or lightmap settings.
    LostData = "lost-data",
}

impl Code {
    /// Whether an output with this warning lacks something that its input has.
    pub fn is_loss(self) -> bool {
        use Code::*;
        match self {
            IgnoredInput | PrecisionLoss | Renamed => true,
            LostGeometry | LostAttribute | LostMaterial | LostSkin | LostMorph | LostAnimation | LostData => true,
            // The reference to what is missing is written back.
            MissingMaterial | MissingTexture => false,
            MissingBone | Repaired | Suspicious | Skipped | TargetMissed => false,
        }
    }
}

/// A repair or a loss that the user should know of.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Warning {
    /// Its kind.
    pub code: Code,
    /// What happened, for people.
    pub message: String,
    /// A line, a byte, a JSON path or an object's name.
    pub place: Option<String>,
    /// What would avoid it. Any one of them is enough.
    #[serde(default)]
    pub remedies: Vec<Remedy>,
}

impl Warning {
    /// A warning about the whole file, with no remedy.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), place: None, remedies: Vec::new() }
    }

    /// A warning that something was done without, because `error` kept it from being read.
    pub fn from_error(code: Code, what: &str, error: Error) -> Self {
        Self { remedies: error.remedies, ..Self::new(code, format!("{what} {}", error.message)) }
    }

    /// Names the place.
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { place: Some(place.to_string()), ..self }
    }

    /// Adds a way to avoid the warning.
    pub fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        self
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(formatter, "{place}: ")?;
        }
        formatter.write_str(&Remedy::appended_to(&self.message, &self.remedies, Remedy::to_string))
    }
}

/// Warnings in the order they arose, each once.
#[derive(Clone, Debug, Default)]
pub struct Warnings {
    list: Vec<Warning>,
    seen: foldhash::HashSet<Warning>,
}

impl Warnings {
    /// Adds a warning about the whole file.
    pub fn add(&mut self, code: Code, message: impl Into<String>) {
        self.push(Warning::new(code, message));
    }

    /// Adds a warning about one place.
    pub fn add_at(&mut self, code: Code, place: impl fmt::Display, message: impl Into<String>) {
        self.push(Warning::new(code, message).at(place));
    }

    /// Removes the warnings that have any of `codes`.
    pub fn withdraw(&mut self, codes: &[Code]) {
        self.list.retain(|warning| !codes.contains(&warning.code));
    }

    /// Removes the warnings that `keep` turns down.
    pub fn retain(&mut self, keep: impl Fn(&Warning) -> bool) {
        self.list.retain(keep);
    }

    /// Whether `warning` was ever added.
    pub fn has_had(&self, warning: &Warning) -> bool {
        self.seen.contains(warning)
    }

    /// Adds `warning`, unless it is there already.
    pub fn push(&mut self, warning: Warning) {
        if self.seen.insert(warning.clone()) {
            self.list.push(warning);
        }
    }
}

impl std::ops::Deref for Warnings {
    type Target = [Warning];

    fn deref(&self) -> &[Warning] {
        &self.list
    }
}
