use std::borrow::Cow;
use std::sync::Arc;

use glam::DMat3;
use mesh_geom::transform_shape::{transform_geometry, transform_mass};
use mesh_shapes::{Geometry, MassProperties, Shape};

use crate::{Error, Remedy, Setting};

/// A collision shape, in the coordinates of its node. It stays a box, a sphere and so on until a format needs triangles.
#[derive(Clone, Debug)]
pub struct Collider {
    /// The shape. Copies of a scene share it.
    pub geometry: Arc<Geometry<'static>>,
    /// The names of its materials; at least one, which is empty for none.
    pub materials: Vec<String>,
    /// `None` unless it encloses a volume.
    pub mass: Option<MassProperties>,
    /// The coefficient of friction; with `None`, the engine's default.
    pub friction: Option<f64>,
}

impl From<Shape<'_>> for Collider {
    /// The shape in its own coordinates, without its name and its place.
    fn from(shape: Shape) -> Self {
        Self {
            geometry: Arc::new(shape.geometry.into_owned()),
            materials: shape.materials.into_iter().map(Cow::into_owned).collect(),
            mass: shape.mass,
            friction: None,
        }
    }
}

impl Collider {
    /// Scales, mirrors or shears the shape about its node's origin. Its density stays.
    pub fn transform(&mut self, linear: &DMat3) -> Result<(), Error> {
        /// A matrix this close to the identity would move no 32-bit coordinate.
        const NEGLIGIBLE: f64 = 1e-9;
        if linear.abs_diff_eq(DMat3::IDENTITY, NEGLIGIBLE) {
            return Ok(());
        }
        let Some(geometry) = transform_geometry(&self.geometry, linear) else {
            let message =
                format!("a {} collider cannot take a scale that flattens or distorts it", self.geometry.kind());
            return Err(Error::refused(message).with_remedy(Remedy::Set(Setting::Shape, "convex".to_owned())));
        };
        self.geometry = Arc::new(geometry);
        self.mass = self.mass.map(|solid| transform_mass(&solid, linear));
        Ok(())
    }
}
