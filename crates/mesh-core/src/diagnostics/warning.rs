use std::fmt;

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The kind of a [`Warning`]. Its name is stable, since scripts allow warnings by it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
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
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Warning {
    /// Its kind.
    pub code: Code,
    /// What happened, for people.
    pub message: String,
    /// A line, a byte, a JSON path or an object's name.
    pub place: Option<String>,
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
        self.push(Warning { code, message: message.into(), place: None });
    }

    /// Adds a warning about one place.
    pub fn add_at(&mut self, code: Code, place: impl fmt::Display, message: impl Into<String>) {
        self.push(Warning { code, message: message.into(), place: Some(place.to_string()) });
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
