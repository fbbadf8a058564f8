//! Tells the user where an up axis or a unit was left alone, and which option would convert it.

use mesh_core::{Remedy, Setting, Space};
use mesh_io::{Contents, Format};

use super::{SpaceRule, Spaces};

/// Advice on a result that may be what was wanted. Unlike a warning, it never fails an input.
#[derive(Clone, Debug, PartialEq)]
pub struct Hint {
    /// What it is about.
    pub kind: HintKind,
    /// What was done, and why.
    pub message: String,
    /// What would change that.
    pub remedies: Vec<Remedy>,
    /// The merged input that it is about, if that is not the main one.
    pub place: Option<String>,
}

/// What a [`Hint`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum HintKind {
    /// One side states no up axis or unit, so the coordinates were kept.
    UnknownSpace,
    /// An option asked for a conversion of which the other side is unknown.
    NoEffect,
    /// A robot that may have legs or wheels was fixed to the world.
    FixedBase,
}

impl Hint {
    pub(crate) fn new(kind: HintKind, message: String, settings: &[Setting]) -> Self {
        Self { kind, message, remedies: settings.iter().map(|&setting| Remedy::Use(setting)).collect(), place: None }
    }
}

/// Such as "Z-up in metres".
fn describe(space: Space) -> String {
    let up = space.up.map(|up| format!("{up}-up"));
    let unit = space.meters_per_unit.map(|unit| match unit as f32 {
        1.0 => "in metres".to_owned(),
        meters => format!("in units of {meters} m"),
    });
    Vec::from_iter(up.into_iter().chain(unit)).join(" ")
}

impl Spaces {
    /// The hints for the main input.
    pub fn hints(&self) -> Vec<Hint> {
        self.hints_for(self.source, self.source_format)
    }

    /// The hints for an input of `format`, of whose space `input` is known.
    pub fn hints_for(&self, input: Space, format: Format) -> Vec<Hint> {
        let Some(output_format) = self.output_format else { return self.hints_without_output(input) };
        if self.options.rule == SpaceRule::Keep || output_format.contents() == Contents::Picture {
            return Vec::new();
        }
        let has_unit_option = self.options.input.meters_per_unit.or(self.options.output.meters_per_unit).is_some();
        if !self.options.is_customary() && !has_unit_option {
            return Vec::from_iter(self.unknown_space(input, format, output_format));
        }

        let mut hints = Vec::new();
        let mut no_effect = |verb: &str, format: Format, part: &str, setting: Setting| {
            let message = format!("it is not {verb}, since {} files state no {part}", format.name());
            hints.push(Hint::new(HintKind::NoEffect, message, &[setting]));
        };
        if self.options.is_customary() && input.up.is_none() {
            no_effect("rotated", format, "up axis", Setting::UpIn);
        } else if self.options.is_customary() && self.output.up.is_none() {
            no_effect("rotated", output_format, "up axis", Setting::UpOut);
        }
        if has_unit_option && input.meters_per_unit.is_none() {
            no_effect("scaled", format, "unit", Setting::UnitIn);
        } else if has_unit_option && self.output.meters_per_unit.is_none() {
            no_effect("scaled", output_format, "unit", Setting::UnitOut);
        }
        hints
    }

    /// The hints for a run that only reports on an input. With further files, the options align those with it.
    fn hints_without_output(&self, input: Space) -> Vec<Hint> {
        let mut hints = Vec::new();
        if self.has_companions || !self.other_formats.is_empty() {
            return hints;
        }
        let mut no_effect = |message: &str, settings: &[Setting]| {
            hints.push(Hint::new(HintKind::NoEffect, message.to_owned(), settings));
        };
        if self.options.input.up.or(self.options.output.up).is_some() {
            no_effect("it is not rotated, since nothing is written: coordinates are along its own axes", &[]);
        }
        match (self.options.input.meters_per_unit, self.options.output.meters_per_unit) {
            (None, Some(_)) if input.meters_per_unit.is_none() => {
                no_effect("it is not scaled, since its unit is not stated", &[Setting::UnitIn]);
            }
            (Some(unit), None) if input.meters_per_unit == Some(unit) => {
                no_effect("it is not scaled, since no unit is asked for", &[Setting::UnitOut]);
            }
            _ => {}
        }
        hints
    }

    /// The hint for a run without options in which only one side states its space.
    fn unknown_space(&self, input: Space, format: Format, output_format: Format) -> Option<Hint> {
        if self.is_turned_by_hand {
            return None;
        }
        if input == Space::UNKNOWN {
            if output_format.space() == Space::UNKNOWN {
                return None;
            }
            let message = format!(
                "{} files state no up axis or unit, so the coordinates are kept, and count as {}",
                format.name(),
                describe(self.output)
            );
            return Some(Hint::new(HintKind::UnknownSpace, message, &[Setting::UpIn, Setting::UnitIn]));
        }
        // OBJ and collision files are mostly Y-up in metres, so that needs no word.
        let written = self.output.or(self.working);
        let is_usually_y_up = output_format.usual_up().is_some() || output_format.contents() == Contents::Colliders;
        if output_format.space() != Space::UNKNOWN || (is_usually_y_up && written == Format::Glb.space()) {
            return None;
        }
        let message = format!(
            "{} files state no up axis or unit, so the coordinates stay {}",
            output_format.name(),
            describe(written)
        );
        Some(Hint::new(HintKind::UnknownSpace, message, &[Setting::UpOut, Setting::UnitOut]))
    }
}
