//! The custom properties that an artist gives to an object, on their way from FBX to glTF's `extras`.

use mesh_core::{Carried, Carry};
use serde_json::{Map, Value};

/// Carried by a node, a mesh, a material, a camera or a light.
#[derive(PartialEq)]
#[cfg_attr(not(feature = "fbx"), allow(dead_code))]
pub struct UserProperties {
    /// The family of formats that the object came from.
    pub family: &'static str,
    pub values: Map<String, Value>,
    /// The names of the object's features that the model cannot hold, for warnings.
    pub unmodelled: Vec<String>,
}

impl Carry for UserProperties {
    fn family(&self) -> &'static str {
        self.family
    }

    fn contents(&self) -> Vec<String> {
        self.unmodelled.clone()
    }

    fn remainder(&self) -> String {
        if self.values.is_empty() { String::new() } else { Value::from(self.values.clone()).to_string() }
    }

    fn matches(&self, other: &Carried) -> bool {
        other.get::<Self>().map_or(self.values.is_empty(), |other| other.values == self.values)
    }
}
