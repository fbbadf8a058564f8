//! Cameras and lights. Each sits at the origin of a node and points along the node's -Z, with +Y up.

use glam::DVec3;

use crate::Carried;

/// A camera, which any number of nodes may hold.
#[derive(Clone, Debug, Default)]
pub struct Camera {
    /// The name; empty if it has none.
    pub name: String,
    /// The lens.
    pub projection: Projection,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

/// How a [`Camera`] projects the scene. Distances are in scene units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// Distant things look smaller.
    Perspective {
        /// The vertical field of view, in radians.
        vertical_fov: f64,
        /// Width over height; with `None`, that of the viewport.
        aspect_ratio: Option<f64>,
        /// The distance to the near clipping plane.
        near: f64,
        /// The distance to the far clipping plane; `None` for infinity.
        far: Option<f64>,
    },
    /// Parallel lines stay parallel.
    Orthographic {
        /// Half the width of the view.
        half_width: f64,
        /// Half the height of the view.
        half_height: f64,
        /// The distance to the near clipping plane.
        near: f64,
        /// The distance to the far clipping plane.
        far: f64,
    },
}

impl Default for Projection {
    fn default() -> Self {
        Self::Perspective { vertical_fov: 1.0, aspect_ratio: None, near: 1.0, far: None }
    }
}

/// A punctual light, which any number of nodes may hold.
#[derive(Clone, Debug)]
pub struct Light {
    /// The name; empty if it has none.
    pub name: String,
    /// The directions that it shines in.
    pub kind: LightKind,
    /// The colour in linear RGB.
    pub color: DVec3,
    /// The brightness: in lux for a directional light, else in candela.
    pub intensity: f64,
    /// The distance beyond which it lights nothing, in scene units; `None` for no limit.
    pub range: Option<f64>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

impl Default for Light {
    fn default() -> Self {
        Self {
            name: String::new(),
            kind: LightKind::Point,
            color: DVec3::ONE,
            intensity: 1.0,
            range: None,
            carried: Carried::default(),
        }
    }
}

/// The directions that a [`Light`] shines in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// Parallel rays from infinitely far away, like the sun's.
    Directional,
    /// All directions from one point.
    Point,
    /// A cone from one point.
    Spot {
        /// The angle from the axis at which the light starts to fade, in radians.
        inner_angle: f64,
        /// The angle from the axis at which it has faded out, in radians.
        outer_angle: f64,
    },
}
