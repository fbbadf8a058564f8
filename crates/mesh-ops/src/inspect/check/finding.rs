//! The problems that `check` reports, and the operations that fix them.

use glam::DVec3;

use super::Rule;

/// One problem.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that found it.
    pub rule: Rule,
    /// The surface's index among all the scene's; `None` for a problem with the whole scene.
    pub surface: Option<usize>,
    /// The part of the surface that has the problem; `None` if it is the whole surface.
    pub element: Option<Element>,
    /// Where the problem is: a point, an edge's ends or a triangle's corners, in world space at the
    /// mesh's first instance. Empty if it has no finite position.
    pub points: Vec<DVec3>,
    /// What is wrong. The message calls the element "it".
    pub message: String,
    /// The operation that fixes it; `None` if it must be fixed by hand.
    pub remedy: Option<Remedy>,
}

/// A part of a surface, with its zero-based index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "kind", content = "number", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Element {
    /// An index into the positions.
    Position(u32),
    /// An index into the vertex attributes.
    Vertex(u32),
    /// An edge of the triangle with this index.
    Edge(u32),
    /// A triangle, counted after polygons are triangulated.
    Triangle(u32),
    /// An image that the surface's material uses, by its index in the scene.
    Image(u32),
}

/// The operation that fixes a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are described with their variant")]
pub enum Remedy {
    /// [`weld`](crate::geometry::weld) with no tolerance.
    Weld,
    /// [`repair`](crate::geometry::repair) with its defaults.
    Repair,
    /// `repair`, welding within this distance in world units.
    CloseCracks(f64),
    /// `repair` with [`Orient::Solids`](crate::geometry::repair::Orient::Solids).
    TurnSolids,
    /// `repair` with [`solid`](crate::geometry::repair::Options::solid).
    MakeSolid,
    /// New normals for the surface, and then tangents from this UV set, if it has some.
    GenNormals { tangents: Option<usize> },
    /// New tangents for the surface, from this UV set.
    GenTangents(usize),
    /// [`limit_influences`](crate::animation::skin::limit_influences) with no limits.
    NormalizeWeights,
    /// A new atlas in this UV set, which none of the surface's textures uses.
    GenUv(usize),
    /// [`simplify`](crate::geometry::simplify) to this ratio.
    Simplify(f64),
    /// [`split_by_bones`](crate::animation::skin::split_by_bones) with this limit.
    SplitSkin(usize),
    /// [`limit_influences`](crate::animation::skin::limit_influences) to this many.
    LimitInfluences(usize),
    /// A uniform scale by this factor.
    Scale(f64),
    /// Shrinking the images to this side, in pixels.
    ShrinkImages(usize),
    /// Packing the file.
    Pack,
    /// [`prune`](crate::scene::prune), which merges equal materials.
    Prune,
    /// [`join`](crate::scene::join).
    Join,
    /// Baking all materials into the textures of one surface.
    Bake,
}

impl Finding {
    /// The average of the finding's points.
    pub fn position(&self) -> Option<DVec3> {
        let sum: DVec3 = self.points.iter().sum();
        (!self.points.is_empty()).then(|| sum / self.points.len() as f64)
    }
}
