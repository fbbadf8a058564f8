macro_rules! rules {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A kind of fault. Its name is stable, since scripts deny and allow rules by it.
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
    /// More than two sheets meet at an edge, or sheets meet at a point alone.
    NonManifold = "non-manifold",
    /// An edge has one triangle.
    OpenEdges = "open-edges",
    /// A triangle faces against its neighbours.
    Winding = "winding",
    /// A closed solid faces inward, and is no cavity.
    InsideOut = "inside-out",
    /// A triangle has no area, or repeats another.
    Degenerate = "degenerate",
    /// A value is NaN or infinite.
    NonFinite = "non-finite",
    /// A normal is not of unit length, or points behind its triangles.
    Normals = "normals",
    /// A tangent makes no frame with its normal, or a normal map has none.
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
