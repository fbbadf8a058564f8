//! What a comparison has to say, and the words for it.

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
    /// All of it in words.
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

/// A point of an element.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Place {
    /// Its name.
    pub surface: String,
    /// Among all the scene's surfaces.
    pub surface_number: usize,
    /// The name of the node that shows the surface.
    pub node: Option<String>,
    /// `triangle`, `line`, `point` or `tetrahedron`.
    pub element: &'static str,
    /// Within the surface.
    pub element_number: usize,
    /// In the world.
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
    pub fn if_exact(&mut self, finding: Finding) {
        if self.exact {
            self.differences.push(finding);
        } else {
            self.notes.push(Finding { message: finding.message + " (counts in an exact comparison)", ..finding });
        }
    }

    /// Notes that `what` is not compared, since the format of side `unable` has no place for it.
    pub fn unheld(&mut self, kind: &'static str, what: &str, unable: usize) {
        let message = format!("only {} has {what}, which {} cannot hold", SIDES[1 - unable], self.formats[unable]);
        self.notes.push(Finding::new(kind, message));
    }
}

/// A deviation, to the few digits that matter.
pub fn short(amount: f64) -> String {
    Rounding::to(4).text(&[amount], 0.0)
}

/// A point or a colour, as the command line takes one.
pub fn numbers(row: &[f64]) -> String {
    Rounding::to(7).text(row, 0.0).replace(' ', ",")
}

/// An object by its name, or by its number if it has none.
pub fn called(noun: &str, number: usize, name: &str) -> String {
    if name.is_empty() { format!("{noun} {number}") } else { format!("{noun} '{name}'") }
}

pub fn node_called(noun: &str, scene: &Scene, node: NodeId) -> String {
    called(if scene.nodes[node].name.is_empty() { "node" } else { noun }, node.index(), &scene.nodes[node].name)
}

/// The largest of some deviations, with where it is and how many there are. The first wins a tie.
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
