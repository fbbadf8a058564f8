//! The collision shapes. Their arrays are borrowed from a file or owned.

use std::borrow::Cow;

use glam::{DAffine3, DQuat, Vec3};

use crate::layout::{Constraint, MassProperties, Polygon, TreeNode};

/// One collision shape, placed in the world. Any scale is baked into its geometry.
#[derive(Clone, Debug)]
pub struct Shape<'a> {
    /// Its name, which may be empty.
    pub name: Cow<'a, str>,
    /// Where its origin lies in the world.
    pub translation: [f64; 3],
    /// Its rotation, as a unit quaternion: x, y, z, w.
    pub rotation: [f64; 4],
    /// The names of its materials. There is at least one; an empty name stands for no material.
    pub materials: Vec<Cow<'a, str>>,
    /// Its mass properties; `None` unless it is a solid.
    pub mass: Option<MassProperties>,
    /// Its geometry, in its own coordinates.
    pub geometry: Geometry<'a>,
}

/// A shape in its own coordinates. A box, a sphere, a capsule and a cylinder are centred on the origin.
#[derive(Clone, Debug)]
pub enum Geometry<'a> {
    /// Triangles with a BVH, for things that do not move.
    TriangleMesh(TriangleMesh<'a>),
    /// A closed convex polyhedron.
    Convex(Hull<'a>),
    /// A box along the axes.
    Box {
        /// The distances from the centre to the faces.
        half_extents: [f32; 3],
    },
    /// A sphere.
    Sphere {
        /// The radius, in scene units.
        radius: f32,
    },
    /// A capsule: all points within `radius` of the segment from `-half_height` to `half_height` along Y.
    Capsule {
        /// The radius, in scene units.
        radius: f32,
        /// The distance from the origin to the centre of each cap.
        half_height: f32,
    },
    /// A cylinder along Y.
    Cylinder {
        /// The radius, in scene units.
        radius: f32,
        /// The distance from the origin to each flat end.
        half_height: f32,
    },
    /// Particles and the distance constraints between them.
    Cloth(Cloth<'a>),
}

/// The vertex indices of triangles, counter-clockwise from the front.
#[derive(Clone, Debug)]
pub enum Indices<'a> {
    /// For up to 256 vertices.
    U8(Cow<'a, [[u8; 3]]>),
    /// For up to 65,536 vertices.
    U16(Cow<'a, [[u16; 3]]>),
    /// For any number of vertices.
    U32(Cow<'a, [[u32; 3]]>),
}

/// Triangles with a bounding volume hierarchy (BVH). Every array of triangles is in the order of its leaves.
#[derive(Clone, Debug)]
pub struct TriangleMesh<'a> {
    /// The position of each vertex.
    pub vertices: Cow<'a, [[f32; 3]]>,
    /// The vertex indices of each triangle.
    pub triangles: Indices<'a>,
    /// For each triangle, an index into the shape's materials. Empty where there is only one.
    pub materials: Cow<'a, [u16]>,
    /// For each triangle, the number that it had in the source, counting through the shape's surfaces.
    pub sources: Cow<'a, [u32]>,
    /// For each triangle: bit `k` is set if the edge from corner `k` to the next can make contacts.
    pub active_edges: Cow<'a, [u8]>,
    /// The bounding volume hierarchy, as `layout.md` lays it out. The root comes first.
    pub nodes: Cow<'a, [TreeNode]>,
}

/// A convex polyhedron.
#[derive(Clone, Debug)]
pub struct Hull<'a> {
    /// The position of each vertex.
    pub vertices: Cow<'a, [[f32; 3]]>,
    /// The faces. The one with the most corners comes first.
    pub polygons: Cow<'a, [Polygon]>,
    /// Vertex indices, polygon after polygon, counter-clockwise from outside.
    pub corners: Cow<'a, [u32]>,
}

/// Particles and the constraints between them.
#[derive(Clone, Debug)]
pub struct Cloth<'a> {
    /// The position of each particle at rest.
    pub particles: Cow<'a, [[f32; 3]]>,
    /// The particle indices of each triangle.
    pub triangles: Cow<'a, [[u32; 3]]>,
    /// The mass of each particle.
    pub masses: Cow<'a, [f32]>,
    /// The indices of the particles that must not move.
    pub pins: Cow<'a, [u32]>,
    /// The distances that a solver is to keep.
    pub constraints: Cow<'a, [Constraint]>,
    /// Runs of constraints in which no two share a particle, so that they can be solved in parallel. Each is the index
    /// at which it ends, and 0 for stretch or 1 for bend.
    pub groups: Cow<'a, [[u32; 2]]>,
}

impl Shape<'_> {
    /// The transform from the shape's coordinates to the world.
    pub fn placement(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(DQuat::from_array(self.rotation), self.translation.into())
    }

    /// Whether the shape has any translation or rotation.
    pub fn is_moved(&self) -> bool {
        self.translation != [0.0; 3] || self.rotation != [0.0, 0.0, 0.0, 1.0]
    }
}

impl Geometry<'_> {
    /// The name of its kind, as the command line has it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::TriangleMesh(_) => "trimesh",
            Self::Convex(_) => "convex",
            Self::Box { .. } => "box",
            Self::Sphere { .. } => "sphere",
            Self::Capsule { .. } => "capsule",
            Self::Cylinder { .. } => "cylinder",
            Self::Cloth(_) => "cloth",
        }
    }
}

impl Indices<'_> {
    /// The number of triangles.
    pub fn count(&self) -> usize {
        self.bytes().len() / (3 * self.index_size())
    }

    /// The corners of one triangle.
    #[inline]
    pub fn get(&self, triangle: usize) -> [u32; 3] {
        match self {
            Self::U8(all) => all[triangle].map(u32::from),
            Self::U16(all) => all[triangle].map(u32::from),
            Self::U32(all) => all[triangle],
        }
    }

    /// The corners of each triangle.
    pub fn iter(&self) -> impl Iterator<Item = [u32; 3]> {
        (0..self.count()).map(|triangle| self.get(triangle))
    }

    /// Bytes in one index.
    pub fn index_size(&self) -> usize {
        match self {
            Self::U8(_) => 1,
            Self::U16(_) => 2,
            Self::U32(_) => 4,
        }
    }

    /// The indices as they lie in memory.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::U8(all) => bytemuck::cast_slice(all),
            Self::U16(all) => bytemuck::cast_slice(all),
            Self::U32(all) => bytemuck::cast_slice(all),
        }
    }
}

impl TriangleMesh<'_> {
    /// The positions of one triangle's corners.
    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles.get(triangle).map(|index| self.vertices[index as usize].into())
    }
}

impl Hull<'_> {
    /// The vertex indices of one polygon.
    pub fn corners_of(&self, polygon: &Polygon) -> &[u32] {
        &self.corners[polygon.first_corner as usize..][..polygon.corner_count as usize]
    }

    /// The vertex indices of the triangles that the polygons give when they are cut into fans.
    pub fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        let loops = self.polygons.iter().map(|polygon| self.corners_of(polygon));
        loops.flat_map(|corners| corners[1..].windows(2).map(|edge| [corners[0], edge[0], edge[1]]))
    }

    /// A box that is centred on the origin, as a hull. Bit `k` of a vertex's index is set if it is high on axis `k`.
    pub fn of_box(half_extents: [f32; 3]) -> Hull<'static> {
        const CORNERS: [u32; 24] = [0, 4, 6, 2, 1, 3, 7, 5, 0, 1, 5, 4, 2, 6, 7, 3, 0, 2, 3, 1, 4, 5, 7, 6];
        let sign = |bit: usize| if bit & 1 == 0 { -1.0 } else { 1.0 };
        let polygon = |face: usize| Polygon {
            // Adding zero turns -0 into 0.
            normal: (Vec3::AXES[face / 2] * sign(face) + 0.0).into(),
            offset: -half_extents[face / 2],
            first_corner: 4 * face as u32,
            corner_count: 4,
        };
        let vertices = (0..8).map(|corner| [0, 1, 2].map(|axis| half_extents[axis] * sign(corner >> axis))).collect();
        Hull { vertices, polygons: (0..6).map(polygon).collect(), corners: CORNERS[..].into() }
    }
}
