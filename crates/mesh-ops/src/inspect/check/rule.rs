//! The rules, with the names that users see and the profiles that turn them on.

/// What a model is meant for. [`Render`](Self::Render) always applies, and each of the others adds its rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// Being drawn. Its rules report only what shows as a fault on screen or in an importer.
    Render,
    /// Having its lighting baked.
    Lightmap,
    /// Being a triangle mesh in a physics engine.
    Collision,
    /// Being printed, or filled with tetrahedra.
    Solid,
}

macro_rules! rules {
    ($($(#[$doc:meta])* $variant:ident = $name:literal in [$($profile:ident),*],)*) => {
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

            /// The profiles that turn it on.
            pub fn profiles(self) -> &'static [Profile] {
                match self {
                    $(Self::$variant => &[$(Profile::$profile),*],)*
                }
            }
        }
    };
}

rules! {
    /// A vertex equals another in its position and in everything else.
    DuplicateVertices = "duplicate-vertices" in [],
    /// The end of an open edge lies on another open edge.
    TJunctions = "t-junctions" in [Collision, Solid],
    /// More than two triangles meet at an edge, or separate fans of triangles meet at a vertex.
    NonManifold = "non-manifold" in [Collision, Solid],
    /// An edge belongs to only one triangle.
    OpenEdges = "open-edges" in [Solid],
    /// A triangle's winding is opposite to its neighbours'.
    Winding = "winding" in [Render, Lightmap, Collision, Solid],
    /// A closed solid faces inward, and is not a cavity in another.
    InsideOut = "inside-out" in [Render, Lightmap, Collision, Solid],
    /// A triangle has no area, or repeats another.
    Degenerate = "degenerate" in [Collision, Solid],
    /// A triangle crosses, overlaps or touches another, other than at a vertex or an edge that they share.
    SelfIntersections = "self-intersections" in [Solid],
    /// A closed shell lies inside another, and is not a cavity.
    InnerShells = "inner-shells" in [Solid],
    /// A value is NaN or infinite.
    NonFinite = "non-finite" in [Render],
    /// A normal is not of unit length, or points behind its triangles.
    Normals = "normals" in [Render],
    /// A tangent is not a unit vector at right angles to its normal, or a surface with a normal map
    /// has no tangents.
    Tangents = "tangents" in [Render],
    /// Skin weights do not sum to 1, are negative or repeat a bone.
    Weights = "weights" in [Render],
    /// Triangles cover the same texels.
    UvOverlap = "uv-overlap" in [Lightmap],
    /// A texture's file was not found, or a surface lacks the UVs for it.
    MissingTexture = "missing-texture" in [Render],
    /// No body can have a link's inertia tensor.
    ImpossibleInertia = "impossible-inertia" in [Render],
    /// A link's inertia is far from what its shape and its mass give.
    ImplausibleInertia = "implausible-inertia" in [Render],
    /// A link moves, and has no mass.
    MissingMass = "missing-mass" in [Render],
    /// The scene has more triangles than its budget.
    MaxTriangles = "max-triangles" in [Render],
    /// A skin has more bones than its budget.
    MaxBones = "max-bones" in [Render],
    /// The scene is longer than its budget.
    MaxSize = "max-size" in [Render],
    /// The scene is shorter than its budget.
    MinSize = "min-size" in [Render],
    /// An image has a longer side than its budget.
    MaxTexture = "max-texture" in [Render],
    /// The files have more bytes than their budget.
    MaxBytes = "max-bytes" in [Render],
    /// The surfaces use more materials than their budget.
    MaxMaterials = "max-materials" in [Render],
    /// The scene takes more draw calls than its budget.
    MaxDrawCalls = "max-draw-calls" in [Render],
    /// More bones move a position than its budget.
    MaxInfluences = "max-influences" in [Render],
}
