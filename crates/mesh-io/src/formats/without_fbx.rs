//! FBX in a build without the feature `fbx`: a file is known by its extension, and refused.

use crate::formats::description::Description;
use crate::missing_feature;

pub const FBX: Description =
    Description { read: Some(|_, _, _, _| Err(missing_feature("FBX", "fbx"))), ..Description::new("fbx", &["fbx"]) };
