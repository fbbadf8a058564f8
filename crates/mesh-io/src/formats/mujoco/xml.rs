//! A tree of XML elements that have attributes and no text.

use std::fmt::{self, Display};

use glam::{DAffine3, DQuat, DVec3};

pub struct Element {
    tag: &'static str,
    attributes: Vec<(&'static str, String)>,
    pub children: Vec<Element>,
}

impl Element {
    pub fn new(tag: &'static str) -> Self {
        Self { tag, attributes: Vec::new(), children: Vec::new() }
    }

    pub fn with(mut self, key: &'static str, value: impl ToString) -> Self {
        self.attributes.push((key, value.to_string()));
        self
    }

    pub fn with_numbers<T: ToString>(self, key: &'static str, numbers: impl IntoIterator<Item = T>) -> Self {
        self.with(key, spaced(numbers))
    }

    /// With `pos` and `quat` for a position and a rotation, unless they are the defaults.
    pub fn at(mut self, position: DVec3, rotation: DQuat) -> Self {
        if position != DVec3::ZERO {
            self = self.with_numbers("pos", (position + 0.0).to_array());
        }
        self.turned(rotation)
    }

    pub fn turned(self, rotation: DQuat) -> Self {
        /// The rounding that the product of a rotation and its inverse leaves.
        const ROUNDING: f64 = 1e-14;
        if rotation.xyz().length() < ROUNDING {
            return self;
        }
        self.with_numbers("quat", [rotation.w, rotation.x, rotation.y, rotation.z].map(|number| number + 0.0))
    }

    /// As [`at`](Self::at), for a transform without scale.
    pub fn posed(self, pose: &DAffine3) -> Self {
        self.at(pose.translation, DQuat::from_affine3(pose).normalize())
    }

    fn write(&self, depth: usize, out: &mut fmt::Formatter) -> fmt::Result {
        let indent = "  ".repeat(depth);
        write!(out, "{indent}<{}", self.tag)?;
        for (key, value) in &self.attributes {
            write!(out, " {key}=\"{}\"", escaped(value))?;
        }
        if self.children.is_empty() {
            return writeln!(out, "/>");
        }
        writeln!(out, ">")?;
        for child in &self.children {
            child.write(depth + 1, out)?;
        }
        writeln!(out, "{indent}</{}>", self.tag)
    }
}

impl Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write(0, out)
    }
}

/// `text` as the value of an XML attribute.
pub fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '&' | '<' | '>' | '"' => format!("&#{};", character as u32),
        _ if character.is_control() => "_".to_owned(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

fn spaced<T: ToString>(numbers: impl IntoIterator<Item = T>) -> String {
    numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(" ")
}
