//! Commands that describe, measure, compare or draw their inputs.

pub mod bounds;
mod check;
mod diff;
mod dump;
mod info;
mod preview;
mod raycast;
