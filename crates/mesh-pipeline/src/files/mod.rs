//! Paths, and the safe writing of outputs. No other code creates, replaces or removes an output.

mod claims;
mod comparison;
mod marks;
mod paths;
mod staging;
pub(crate) mod temporary;

pub(crate) use claims::{Claims, Relation};
pub use comparison::{Change, Effect};
pub(crate) use marks::Marks;
pub(crate) use paths::Keys;
pub use paths::{PathText, key, resolve, shortened, without_dots};
pub use staging::write_file;
pub(crate) use staging::{Committed, Mode, Staging, interim_name};
