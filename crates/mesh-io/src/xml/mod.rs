//! XML as trees of elements, for the formats that are written in it.

mod read;

pub use read::{Document, Element, root_name};
