//! `KHR_draco_mesh_compression` in a build without the feature `draco`: it is refused.

use mesh_core::Attribute;

use super::json::At;
use crate::budget::Budget;
use crate::{Result, missing_feature};

/// There is no value of this type, since nothing is ever decoded.
pub enum Decoded {}

impl Decoded {
    pub fn new(extension: At, _encoded: &[u8], _budget: &Budget) -> Result<Self> {
        Err(missing_feature("Draco compression", "draco").at(&extension.path))
    }

    pub fn indices(&self) -> Vec<u32> {
        match *self {}
    }

    pub fn attribute(&self, _name: &str, _normalized: bool, _budget: &Budget) -> Result<Option<Attribute>> {
        match *self {}
    }
}
