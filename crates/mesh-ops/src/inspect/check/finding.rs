use glam::DVec3;

use super::Rule;

/// One fault.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that found it.
    pub rule: Rule,
    /// Its number among all the scene's; `None` for a fault of the scene.
    pub surface: Option<usize>,
    /// `None` for a fault of a whole surface.
    pub element: Option<Element>,
    /// What shows it: a point, an edge's ends or a triangle's corners. They are in the world, where the mesh first
    /// appears. There are none for a fault that has no finite place.
    pub points: Vec<DVec3>,
    /// What is wrong, with the element as "it".
    pub message: String,
    /// `None` where it takes a person.
    pub remedy: Option<Remedy>,
}

/// Part of a surface, numbered from 0 within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "kind", content = "number", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Element {
    /// A row of the positions.
    Position(u32),
    /// A row of the attributes.
    Vertex(u32),
    /// One of the triangle with this number.
    Edge(u32),
    /// With polygons cut up.
    Triangle(u32),
    /// An image that its material uses, numbered within the scene.
    Image(u32),
}

/// The operation that mends a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are told of with their variant")]
pub enum Remedy {
    /// [`weld`](crate::geometry::weld) with no tolerance.
    Weld,
    /// [`repair`](crate::geometry::repair) with its defaults.
    Repair,
    /// That, welding within this many units.
    CloseCracks(f64),
    /// That, with [`Orient::Solids`](crate::geometry::repair::Orient::Solids).
    TurnSolids,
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
}

impl Finding {
    /// The middle of its points.
    pub fn position(&self) -> Option<DVec3> {
        let sum: DVec3 = self.points.iter().sum();
        (!self.points.is_empty()).then(|| sum / self.points.len() as f64)
    }
}
