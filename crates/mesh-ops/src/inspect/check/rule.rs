//! The rules, with the names that users see.

macro_rules! rules {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A kind of problem. Its name is stable, since scripts deny and allow rules by name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[$doc])* $variant,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that users see.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

rules! {
    /// A vertex equals another in its position and in everything else.
    DuplicateVertices = "duplicate-vertices",
    /// The end of an open edge lies on another open edge.
    TJunctions = "t-junctions",
    /// More than two triangles meet at an edge, or separate fans of triangles meet at a vertex.
    NonManifold = "non-manifold",
    /// An edge belongs to only one triangle.
    OpenEdges = "open-edges",
    /// A triangle's winding is opposite to its neighbours'.
    Winding = "winding",
    /// A closed solid faces inward, and is not a cavity in another.
    InsideOut = "inside-out",
    /// A triangle has no area, or repeats another.
    Degenerate = "degenerate",
    /// A value is NaN or infinite.
    NonFinite = "non-finite",
    /// A normal is not of unit length, or points behind its triangles.
    Normals = "normals",
    /// A tangent is not a unit vector at right angles to its normal, or a surface with a normal map
    /// has no tangents.
    Tangents = "tangents",
    /// Skin weights do not sum to 1, are negative or repeat a bone.
    Weights = "weights",
    /// Triangles cover the same texels.
    UvOverlap = "uv-overlap",
    /// A texture's file was not found, or a surface lacks the UVs for it.
    MissingTexture = "missing-texture",
    /// The scene has more triangles than its budget.
    MaxTriangles = "max-triangles",
    /// A skin has more bones than its budget.
    MaxBones = "max-bones",
}
