//! What cooking found.

use mesh_core::counted;
pub use mesh_geom::decompose::{ClosedPassage, Limit, Report as Decomposition};

/// What cooking one shape found and did. A field that does not apply to its kind is zero.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Vertices that were merged into others.
    pub merged_vertices: usize,
    /// Triangles dropped for having no area.
    pub degenerate_triangles: usize,
    /// Triangles dropped as repeats of others.
    pub duplicate_triangles: usize,
    /// Vertices at which another triangle's edge was split.
    pub t_junctions: usize,
    /// Triangles that were flipped to match the winding of their connected component.
    pub turned_triangles: usize,
    /// Edges that have one triangle.
    pub open_edges: usize,
    /// Edges that have more than two triangles.
    pub non_manifold_edges: usize,
    /// An upper bound on how far a hull reaches beyond the exact one, in scene units.
    pub hull_error: f32,
    /// Whether flat, collinear or single-point input was given a thickness.
    pub thickened: bool,
    /// The volume of a convex shape itself, which is more than that of the solid inside it.
    pub shape_volume: Option<f64>,
    /// Whether the mass is that of the solid that the mesh encloses. If it encloses none, a shape has its own.
    pub solid: bool,
    /// How well a whole decomposition fits. Only its first hull has this.
    #[serde(skip)]
    pub decomposition: Option<Decomposition>,
    /// The ways through the source that a decomposition closes, in the shape's coordinates. Only its first hull has them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub closed_passages: Vec<ClosedPassage>,
}

impl Report {
    /// The repairs in words; empty if there were none.
    pub(crate) fn repairs(&self) -> String {
        let counts = [
            (self.degenerate_triangles, "degenerate triangle"),
            (self.duplicate_triangles, "duplicate triangle"),
            (self.t_junctions, "T-junction"),
            (self.turned_triangles, "reversed triangle"),
        ];
        counts
            .into_iter()
            .filter(|&(count, _)| count > 0)
            .map(|(count, noun)| counted(count, noun))
            .collect::<Vec<_>>()
            .join(", ")
    }
}
