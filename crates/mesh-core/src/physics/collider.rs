use std::sync::Arc;

use mesh_shapes::{Geometry, MassProperties};

/// A collision shape, in the coordinates of its node. It stays a box, a sphere and so on until a format needs triangles.
#[derive(Clone, Debug)]
pub struct Collider {
    /// The shape. Copies of a scene share it.
    pub geometry: Arc<Geometry<'static>>,
    /// The names of its materials; at least one, which is empty for none.
    pub materials: Vec<String>,
    /// `None` unless it encloses a volume.
    pub mass: Option<MassProperties>,
}
