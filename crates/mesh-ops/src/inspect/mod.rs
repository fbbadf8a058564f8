//! Analyses of a scene: bounds, checks, comparison, text dumps, previews and ray casts.

pub mod bounds;
pub mod check;
pub mod diff;
pub mod dump;
mod extent;
pub mod preview;
pub mod raycast;
pub mod robot;

pub use extent::extent;
