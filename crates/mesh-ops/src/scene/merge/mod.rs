//! Joins scenes into one, and surfaces into one.

mod clips;
mod scenes;
mod skeletons;
mod surfaces;

pub use scenes::append;
pub use surfaces::{Grouping, join_surfaces};
