//! `EXT_meshopt_compression` in a build without the feature `meshopt`: it is refused, and nothing is compressed.

use super::json::At;
use super::views::Mode;
use crate::budget::Budget;
use crate::{Result, missing_feature};

pub fn decode(compression: &At, _encoded: &[u8], _budget: &Budget) -> Result<Vec<u8>> {
    Err(missing_feature("meshopt compression", "meshopt").at(&compression.path))
}

pub fn encode(_bytes: &[u8], _stride: usize, _mode: Mode) -> Option<(&'static str, Vec<u8>)> {
    None
}
