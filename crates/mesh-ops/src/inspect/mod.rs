//! Analyses, which change nothing.

pub mod bounds;
pub mod check;
pub mod diff;
pub mod dump;
pub mod preview;
pub mod raycast;
