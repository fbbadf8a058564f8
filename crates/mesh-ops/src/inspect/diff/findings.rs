//! The differences and notes that a comparison finds, and helpers for their messages.

use std::fmt;

use mesh_core::{NodeId, Scene};

use super::Context;
use crate::inspect::dump::rounding::Rounding;

/// What messages call the sides.
pub const SIDES: [&str; 2] = ["A", "B"];

/// One difference, or one note.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Finding {
    /// A stable name for what it is about, such as `position`, `uv` or `clip`.
    pub kind: &'static str,
    /// The whole finding, in words.
    pub message: String,
    /// How many elements, bones or other things it is about.
    pub count: usize,
    /// The largest deviation, in the unit that the message gives. Infinite between a number and NaN.
    pub amount: Option<f64>,
    /// Where the largest deviation is in A, if it is in the geometry.
    pub a: Option<Place>,
    /// The same for B.
    pub b: Option<Place>,
}

/// A point on an element of a surface.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Place {
    /// The surface's name.
    pub surface: String,
    /// The surface's index among all the scene's surfaces.
    pub surface_number: usize,
    /// The name of the node that shows the surface.
    pub node: Option<String>,
    /// `triangle`, `line`, `point` or `tetrahedron`.
    pub element: &'static str,
    /// The element's index within the surface.
    pub element_number: usize,
    /// The point in world space.
    pub position: [f64; 3],
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "surface {} '{}'", self.surface_number, self.surface)?;
        if let Some(node) = self.node.as_ref().filter(|node| !node.is_empty() && **node != self.surface) {
            write!(formatter, " of node '{node}'")?;
        }
        write!(formatter, ", {} {}, at {}", self.element, self.element_number, numbers(&self.position))
    }
}

impl Finding {
    pub(super) fn new(kind: &'static str, message: String) -> Self {
        Self { kind, message, count: 1, amount: None, a: None, b: None }
    }

    pub(super) fn times(self, count: usize) -> Self {
        Self { count, ..self }
    }

    pub(super) fn by(self, amount: f64) -> Self {
        Self { amount: Some(amount), ..self }
    }

    pub(super) fn at(mut self, side: usize, place: Place) -> Self {
        self.message += &format!("; in {} {place}", SIDES[side]);
        *[&mut self.a, &mut self.b][side] = Some(place);
        self
    }
}

pub struct Findings {
    pub differences: Vec<Finding>,
    pub notes: Vec<Finding>,
    exact: bool,
    formats: [&'static str; 2],
}

impl Findings {
    pub(super) fn new(context: &Context) -> Self {
        let formats = context.sides.map(|side| side.format.name);
        Self { differences: Vec::new(), notes: Vec::new(), exact: context.options.exact, formats }
    }

    pub fn append(&mut self, other: Self) {
        self.differences.extend(other.differences);
        self.notes.extend(other.notes);
    }

    /// Adds what is a difference only in an exact comparison.
    pub fn add_if_exact(&mut self, finding: Finding) {
        if self.exact {
            self.differences.push(finding);
        } else {
            self.notes.push(Finding { message: finding.message + " (counts in an exact comparison)", ..finding });
        }
    }

    /// Notes that `what` is not compared, since the format of side `limited_side` cannot hold it.
    pub fn note_unsupported(&mut self, kind: &'static str, what: &str, limited_side: usize) {
        let message =
            format!("only {} has {what}, which {} cannot hold", SIDES[1 - limited_side], self.formats[limited_side]);
        self.notes.push(Finding::new(kind, message));
    }
}

/// A deviation, to four significant digits.
pub fn format_amount(amount: f64) -> String {
    Rounding::to(4).text(&[amount], 0.0)
}

/// A point or a colour, as comma-separated numbers.
pub fn numbers(row: &[f64]) -> String {
    Rounding::to(7).text(row, 0.0).replace(' ', ",")
}

/// How a message names an object: by its name, or by its index if it has none.
pub fn label(noun: &str, number: usize, name: &str) -> String {
    if name.is_empty() { format!("{noun} {number}") } else { format!("{noun} '{name}'") }
}

pub fn node_label(noun: &str, scene: &Scene, node: NodeId) -> String {
    label(if scene.nodes[node].name.is_empty() { "node" } else { noun }, node.index(), &scene.nodes[node].name)
}

/// The largest of several deviations, with its location and the number of deviations. The first
/// wins a tie.
#[derive(Clone, Copy)]
pub struct Worst<T> {
    pub count: usize,
    pub amount: f64,
    pub at: T,
}

impl<T: Copy> Worst<T> {
    pub fn one(amount: f64, at: T) -> Self {
        Self { count: 1, amount, at }
    }

    pub fn join(self, later: Self) -> Self {
        Self { count: self.count + later.count, ..if later.amount > self.amount { later } else { self } }
    }
}
