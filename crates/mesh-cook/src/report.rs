//! What cooking found.

use mesh_core::counted;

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
    /// Those that faced against most of their part.
    pub turned_triangles: usize,
    /// Edges that have one triangle.
    pub open_edges: usize,
    /// Edges that have more than two.
    pub non_manifold_edges: usize,
    /// At most how far a hull reaches beyond the true one, in scene units.
    pub hull_error: f32,
    /// Whether flat, collinear or single-point input was given a thickness.
    pub thickened: bool,
    /// For the first hull of a decomposition.
    #[serde(skip)]
    pub decomposition: Option<Decomposition>,
}

/// How well a run of hulls fits. Lengths are in scene units.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Decomposition {
    /// How many there are.
    pub hulls: usize,
    /// The furthest that any reaches into empty space, measured on the hulls as they are stored.
    pub overshoot: f32,
    /// How far they were allowed to reach into empty space, in scene units.
    pub tolerance: f32,
    /// Of the source's box.
    pub diagonal: f32,
    /// What kept the overshoot above a tolerance that is not 0.
    pub limited_by: Option<Limit>,
}

/// A limit that overrides the tolerance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Limit {
    /// No more hulls were allowed.
    MaxHulls,
    /// The hulls ran out, and the worst would fit with more vertices or polygons.
    MaxVertices,
    /// The tolerance is finer than the search can tell.
    Precision,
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
