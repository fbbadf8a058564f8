//! The options and the report of a decomposition.

/// How far the hulls may reach into empty space. Zero asks for the best fit that the other limits allow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// A length, in the units of the positions.
    Absolute(f64),
    /// A fraction of the mesh's bounding-box diagonal: 0.015 is 1.5%.
    Relative(f64),
}

/// The limits for [`decompose`](super::decompose).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The target for the fit. It may be missed to keep within the other limits.
    pub tolerance: Tolerance,
    /// The most hulls. Zero counts as 1.
    pub max_hulls: usize,
    /// The most vertices of each hull. Less than 4 counts as 4.
    pub max_vertices: usize,
    /// The most polygons of each hull. Less than 4 counts as 4.
    pub max_polygons: usize,
    /// Whether to treat the surface as thin walls with nothing inside.
    pub hollow: bool,
    /// Whether each hull keeps [PhysX's limits for the GPU](crate::hull::HullOptions::for_gpu).
    pub for_gpu: bool,
    /// Whether to use boxes, cylinders, capsules and spheres in place of the hulls that they fit.
    pub primitives: bool,
    /// Gaps narrower than this need not stay open. With `None`, every way through the solid is kept open that the
    /// limits allow.
    pub clearance: Option<Tolerance>,
    /// Whether to search with less effort, as suits one of the dozens of parts of an assembly: on grids that are only as
    /// fine as the tolerance needs, and with less work on saving hulls. A tighter tolerance may then fit worse.
    pub quick: bool,
    /// The direction that is up, if it is known. It tells a cup of a single sheet from a crate without a bottom.
    pub up: Option<glam::Vec3>,
}

impl Tolerance {
    pub(super) fn length(self, diagonal: f64) -> f64 {
        match self {
            Self::Absolute(length) => length,
            Self::Relative(fraction) => fraction * diagonal,
        }
    }
}

/// A way through the solid that the hulls close.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct ClosedPassage {
    /// A point in it.
    pub center: [f32; 3],
    /// Its diameter.
    pub width: f32,
}

/// What was made of an open surface that could hold something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Opening {
    /// It opens upward, so it is taken for a cup with thin walls.
    Cup,
    /// It might be a cup, but is taken for a solid that lacks a side.
    Plugged,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tolerance: Tolerance::Relative(0.015),
            max_hulls: 64,
            max_vertices: 64,
            max_polygons: 255,
            hollow: false,
            for_gpu: false,
            primitives: false,
            quick: false,
            clearance: None,
            up: None,
        }
    }
}

/// How well the hulls of a decomposition fit their mesh. Lengths are in the units of the positions.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The number of hulls, with the primitives that stand for some.
    pub hulls: usize,
    /// The furthest that any hull reaches into empty space, measured on the hulls as they are stored. It is the result
    /// of a dense search, not a proven bound.
    pub overshoot: f32,
    /// How far the hulls were allowed to reach into empty space.
    pub tolerance: f32,
    /// The bounding-box diagonal of the mesh.
    pub diagonal: f32,
    /// What kept the overshoot above the tolerance; `None` if that was met, or is 0.
    pub limited_by: Option<Limit>,
    /// What was made of a large opening in a surface without thickness, unless it is plainly a missing bottom.
    pub opening: Option<Opening>,
}

/// Why a decomposition missed its tolerance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    /// No more hulls were allowed.
    MaxHulls,
    /// No more hulls were allowed, but the worst one would fit with more vertices or polygons.
    MaxVertices,
    /// The tolerance is finer than the search can resolve.
    Precision,
}
