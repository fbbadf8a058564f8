//! Joins scenes into one, and surfaces into one.

mod clips;
mod groups;
mod scenes;
mod skeletons;
mod surfaces;

pub use groups::Grouping;
pub use scenes::append;
pub use surfaces::join_surfaces;
