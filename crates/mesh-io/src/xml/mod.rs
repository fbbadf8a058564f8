//! XML as trees of elements, for the formats that are written in it.

mod read;
mod tag;

pub use read::{Document, Element, root_name};
pub use tag::{Tag, escaped};
