//! Words the libraries' errors and warnings, whose remedies name no flag, in the terms of the command line.

use mesh_pipeline::{Error, Hint, Remedy, Setting, Warning};

/// How a setting is spelled where the user would change it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// As `--asset-root`.
    Flags,
    /// As the key `asset-root` of `meshtool.toml`. The options of a step are flags there too.
    ProjectKeys,
}

impl Dialect {
    fn name_of(self, setting: Setting) -> String {
        use Setting::*;
        let is_of_a_rule = matches!(
            setting,
            AssetRoot
                | AttachClips
                | Encoding
                | Fps
                | MaxDecoded
                | MaxDepth
                | MaxFrames
                | MaxInstanced
                | OutputFolder
                | OutputFormat
                | Recenter
                | UnitIn
                | UnitOut
                | UpIn
                | UpOut
        );
        if self == Self::ProjectKeys && is_of_a_rule {
            format!("`{}`", setting.key())
        } else {
            format!("--{}", setting.key())
        }
    }

    fn remedy(self, remedy: &Remedy) -> String {
        match remedy {
            Remedy::Set(setting, value) if self.name_of(*setting).starts_with("--") => {
                format!("use {} {value}", self.name_of(*setting))
            }
            Remedy::Allow(codes) => {
                let flags = Vec::from_iter(codes.iter().map(|code| format!("--allow {}", code.name())));
                format!("accept it with {}", flags.join(" "))
            }
            Remedy::Run(step) => {
                let (name, purpose) = step.name_and_purpose();
                format!("run `meshtool {name}` {purpose}")
            }
            other => other.instruction(|setting| self.name_of(setting)),
        }
    }

    /// The error's message and its remedies.
    pub fn error(self, error: &Error) -> String {
        Remedy::appended_to(&error.message, &error.remedies, |remedy| self.remedy(remedy))
    }

    /// The same, after the error's place.
    pub fn located_error(self, error: &Error) -> String {
        after_place(error.place.as_deref(), self.error(error))
    }

    /// The warning's message and its remedies.
    pub fn warning(self, warning: &Warning) -> String {
        Remedy::appended_to(&warning.message, &warning.remedies, |remedy| self.remedy(remedy))
    }

    /// The same, after the warning's place.
    pub fn located_warning(self, warning: &Warning) -> String {
        after_place(warning.place.as_deref(), self.warning(warning))
    }

    /// The hint's message and its remedies.
    pub fn hint(self, hint: &Hint) -> String {
        Remedy::appended_to(&hint.message, &hint.remedies, |remedy| self.remedy(remedy))
    }
}

fn after_place(place: Option<&str>, message: String) -> String {
    match place {
        Some(place) => format!("{place}: {message}"),
        None => message,
    }
}

/// The parts of a list whose count is not 0, such as "3 open edges".
pub fn nonzero_counts<'a>(counts: impl IntoIterator<Item = (usize, &'a str)>) -> impl Iterator<Item = String> {
    counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| mesh_core::counted(count, noun))
}

/// `value` to three significant digits, as in 2.62, 0.00417 or 1250.
pub fn three_digits(value: f32) -> String {
    format!("{value:.2e}").parse().unwrap_or(value).to_string()
}
