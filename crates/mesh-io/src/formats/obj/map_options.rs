//! Parses the options of an MTL statement that names a texture, such as `map_d -imfchan r -s 2 2 1 mask.png`.

use mesh_core::glam::DVec2;
use mesh_core::{Adjustment, Channels, SourceChannel, TextureId, TextureRole, TextureSlot, UvTransform};

/// The words of `text` as numbers. `None` if there are no words, or one is not a finite number.
pub fn numbers(text: &str) -> Option<Vec<f64>> {
    let number = |word: &str| word.parse::<f64>().ok().filter(|number| (*number as f32).is_finite());
    text.split_whitespace().map(number).collect::<Option<Vec<_>>>().filter(|numbers| !numbers.is_empty())
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// Moves a map's options before its file name. Maya writes them after it.
pub fn with_options_first(arguments: &str) -> String {
    let trailing = [" -bm ", " -s ", " -o ", " -mm ", " -clamp ", " -imfchan "]
        .into_iter()
        .filter_map(|option| arguments.find(option))
        .min();
    match trailing {
        Some(at) if !arguments.starts_with('-') => format!("{} {}", arguments[at..].trim(), arguments[..at].trim()),
        _ => arguments.to_owned(),
    }
}

/// The values of a texture map's options.
pub struct MapOptions {
    scale: DVec2,
    /// With V upward, as in the file.
    offset: DVec2,
    strength: f64,
    adjustment: Adjustment,
    pub clamp: bool,
    /// Whether it has `-type`, which makes it a picture of the surroundings and no texture of the surface.
    pub is_environment: bool,
}

impl MapOptions {
    /// Returns the options at the start of `arguments`, their text, and the file name, which may hold spaces.
    pub fn parse(arguments: &str) -> (Self, &str, &str) {
        let mut options = Self {
            scale: DVec2::ONE,
            offset: DVec2::ZERO,
            strength: 1.0,
            adjustment: Adjustment::NONE,
            clamp: false,
            is_environment: false,
        };
        let mut rest = arguments;
        loop {
            let (option, mut after) = first_word(rest);
            match option {
                "-s" | "-o" | "-t" | "-mm" | "-bm" | "-boost" | "-texres" => {
                    let mut values = Vec::new();
                    // The last word is the file name, even if it looks like a number.
                    while values.len() < 3
                        && let (word, remainder) = first_word(after)
                        && !remainder.is_empty()
                        && let Some(number) = numbers(word)
                    {
                        values.extend(number);
                        after = remainder;
                    }
                    options.set_numbers(option, &values);
                }
                "-clamp" | "-blendu" | "-blendv" | "-cc" | "-imfchan" | "-type" => {
                    let (word, remainder) = first_word(after);
                    options.set_word(option, word);
                    after = remainder;
                }
                _ => break,
            }
            rest = after;
        }
        (options, arguments[..arguments.len() - rest.len()].trim(), rest.trim_matches('"'))
    }

    fn set_numbers(&mut self, option: &str, values: &[f64]) {
        let Some(&first) = values.first() else { return };
        let second_or = |default: f64| values.get(1).copied().unwrap_or(default);
        match option {
            "-s" => self.scale = DVec2::new(first, second_or(1.0)),
            "-o" => self.offset = DVec2::new(first, second_or(0.0)),
            "-bm" => self.strength = first,
            "-mm" => {
                self.adjustment.base = first as f32;
                self.adjustment.gain = second_or(1.0) as f32;
            }
            _ => {}
        }
    }

    fn set_word(&mut self, option: &str, word: &str) {
        match (option, word) {
            ("-clamp", "on") => self.clamp = true,
            ("-type", _) => self.is_environment = true,
            ("-imfchan", "r") => self.adjustment.channel = Some(SourceChannel::Red),
            ("-imfchan", "g") => self.adjustment.channel = Some(SourceChannel::Green),
            ("-imfchan", "b") => self.adjustment.channel = Some(SourceChannel::Blue),
            // "m" is for matte.
            ("-imfchan", "m") => self.adjustment.channel = Some(SourceChannel::Alpha),
            ("-imfchan", "l") => self.adjustment.channel = Some(SourceChannel::Luminance),
            _ => {}
        }
    }

    /// The slot that applies `texture` with those of the options that mean something for `role`.
    pub fn slot(&self, role: TextureRole, texture: TextureId) -> TextureSlot {
        let offset = DVec2::new(self.offset.x, 1.0 - self.scale.y - self.offset.y);
        let transform = UvTransform { scale: self.scale, offset, rotation: 0.0 };
        let mut slot = TextureSlot { transform, strength: self.strength, ..TextureSlot::new(role, texture) };
        let Adjustment { channel, gain, .. } = self.adjustment;
        match role {
            TextureRole::Normal => {}
            // Only the slope of heights counts.
            TextureRole::Bump => {
                slot.adjustment.channel = channel;
                slot.strength *= f64::from(gain);
            }
            TextureRole::Opacity if self.adjustment != Adjustment::NONE => {
                slot.adjustment = Adjustment { channel: channel.or(Some(SourceChannel::Opacity)), ..self.adjustment };
            }
            _ if matches!(role.channels(), Some(Channels::Rgb | Channels::Rgba)) => {
                slot.adjustment = Adjustment { channel: None, ..self.adjustment };
            }
            _ => slot.adjustment = self.adjustment,
        }
        slot
    }
}
