//! Adds, removes, renames and regroups the objects of a scene.

pub mod extract;
pub mod fit;
pub mod join;
pub mod make;
pub mod merge;
pub mod prune;
pub mod quantize;
pub mod rename;
pub mod sectors;
