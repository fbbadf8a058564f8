//! Pairs the inputs of a comparison.

use std::path::PathBuf;

use crate::plan::Task;
use crate::settings::{Usage, refuse};

pub fn tasks(_arguments: &[PathBuf]) -> Result<Vec<Task>, Usage> {
    refuse("not built yet")
}
