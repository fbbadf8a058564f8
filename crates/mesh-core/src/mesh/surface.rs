//! Surfaces: the streams and index lists of one primitive.

use glam::{Vec2, Vec3, Vec4};
use mesh_geom::dedup::{Used, look_up};

use crate::{Attribute, Bounds, Carried, ColorSpace, Material, MaterialId, Stream, TextureRole, VariantMapping};

/// What the indices of a [`Surface`] describe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Topology {
    /// One index each.
    Points,
    /// Two indices each.
    Lines,
    /// Three indices each, counter-clockwise from the front.
    #[default]
    Triangles,
    /// Four indices each.
    Tetrahedra,
}

impl Topology {
    /// Indices in one element.
    pub fn corners(self) -> usize {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
            Self::Tetrahedra => 4,
        }
    }
}

/// Elements of one kind and one material.
///
/// Each corner has two indices. One addresses a *position*, with what deforms it: weights and morph positions. The
/// other addresses a *vertex*: normal, tangent, UVs, colours and custom attributes. A stream is either empty or has
/// a row for every position, vertex or element.
#[derive(Clone, Debug, Default)]
pub struct Surface {
    /// The name; empty if it has none.
    pub name: String,
    /// The material; with `None`, a viewer uses its default.
    pub material: Option<MaterialId>,
    /// The materials that replace its own in the scene's variants.
    pub variants: Vec<VariantMapping>,
    /// Whether the elements are points, lines, triangles or tetrahedra.
    pub topology: Topology,

    /// The positions, in the mesh's coordinates.
    pub positions: Stream<Vec3>,
    /// Empty, or the positions in 64 bits, where a file had more digits than 32 bits hold. A row counts only while it
    /// rounds to its position, so an edit may ignore this stream. [`Surface::position`] reads it.
    pub precise_positions: Stream<glam::DVec3>,
    /// The skin weights of each position.
    pub weights: Option<Weights>,
    /// The position of each corner of each element.
    pub position_indices: Stream<u32>,

    /// The normal of each vertex.
    pub normals: Stream<Vec3>,
    /// The tangent of each vertex, with the sign of the bitangent in `w`.
    pub tangents: Stream<Vec4>,
    /// The texture coordinates of each vertex, set by set. An empty set keeps the numbers of later ones.
    pub uv_sets: Vec<Stream<Vec2>>,
    /// The RGBA colour of each vertex, set by set.
    pub color_sets: Vec<Stream<Vec4>>,
    /// What the numbers in `color_sets` mean. With `None`, nothing says so, and they reach every format as they are.
    pub color_space: Option<ColorSpace>,
    /// Custom attributes, with a row for each vertex.
    pub custom: Vec<Attribute>,
    /// The vertex of each corner; `None` where the position indices serve as both lists.
    pub vertex_indices: Option<Stream<u32>>,

    /// The morph targets, in the order of the mesh's morph weights.
    pub morphs: Vec<Morph>,

    /// The smoothing group of each triangle, where 0 is flat.
    pub smoothing_groups: Stream<u32>,
    /// The region tag of each tetrahedron, such as a Gmsh physical group.
    pub regions: Stream<i32>,
    /// The tag and the name of each region that has a name.
    pub region_names: Vec<(i32, String)>,
    /// A number for each element. A run of equal numbers was one polygon or polyline in the source.
    pub polygons: Stream<u32>,

    /// World-space bounds that a file stored or a user set. Moving the positions discards them.
    pub stored_bounds: Option<Bounds>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

/// Skin weights, the same number for every position. Unused slots have weight 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// The number of slots that each position has in `bones` and in `values`.
    pub per_position: usize,
    /// Indices into the bones of the node's skin.
    pub bones: Stream<u16>,
    /// The weight of each of those bones.
    pub values: Stream<f32>,
}

impl Weights {
    /// The bones that move `position`, each with its weight.
    pub fn of(&self, position: usize) -> impl Iterator<Item = (u16, f32)> + '_ {
        let row = position * self.per_position..(position + 1) * self.per_position;
        let pairs = self.bones[row.clone()].iter().copied().zip(self.values[row].iter().copied());
        pairs.filter(|&(_, weight)| weight != 0.0)
    }

    /// The number of positions.
    pub fn count(&self) -> usize {
        self.values.len() / self.per_position
    }

    /// The most bones that move any one position.
    pub fn most_influences(&self) -> usize {
        (0..self.count()).map(|position| self.of(position).count()).max().unwrap_or(0)
    }
}

/// A morph target: offsets to add to the streams of its surface.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Morph {
    /// The name; empty if it has none.
    pub name: String,
    /// The offset of each position.
    pub positions: Stream<Vec3>,
    /// The offset of each normal.
    pub normals: Stream<Vec3>,
    /// The offset of each tangent.
    pub tangents: Stream<Vec3>,
    /// Offsets to other vertex streams.
    pub custom: Vec<Attribute>,
}

impl Surface {
    /// A surface of bare triangles.
    pub fn from_triangles(positions: Vec<Vec3>, indices: Vec<u32>) -> Self {
        Self { positions: positions.into(), position_indices: indices.into(), ..Self::default() }
    }

    /// The vertex of each corner, whichever list holds it.
    pub fn corner_vertices(&self) -> &Stream<u32> {
        self.vertex_indices.as_ref().unwrap_or(&self.position_indices)
    }

    /// The number of points, lines, triangles or tetrahedra.
    pub fn element_count(&self) -> usize {
        self.position_indices.len() / self.topology.corners()
    }

    /// The position indices of each triangle; none for another topology.
    pub fn triangles(&self) -> &[[u32; 3]] {
        if self.topology == Topology::Triangles { self.position_indices.as_chunks().0 } else { &[] }
    }

    /// The number of rows that the vertex indices address.
    pub fn vertex_count(&self) -> usize {
        let Some(indices) = &self.vertex_indices else { return self.positions.len() };
        match self.vertex_rows().first() {
            Some(rows) => rows.count(),
            None => indices.iter().max().map_or(0, |&last| last as usize + 1),
        }
    }

    /// The positions that some element uses.
    pub fn used_positions(&self) -> Stream<Vec3> {
        let used = Used::by(&[&self.position_indices]).items;
        if used.len() == self.positions.len() { self.positions.clone() } else { look_up(&self.positions, &used).into() }
    }

    /// What users call the streams that it has besides positions: `normal`, `uv0`, `weights` and so on.
    pub fn attribute_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        let mut list = |name: String, present: bool| names.extend(present.then_some(name));
        list("normal".into(), !self.normals.is_empty());
        list("tangent".into(), !self.tangents.is_empty());
        for (set, uvs) in self.uv_sets.iter().enumerate() {
            list(format!("uv{set}"), !uvs.is_empty());
        }
        for (set, colors) in self.color_sets.iter().enumerate() {
            list(format!("color{set}"), !colors.is_empty());
        }
        list("weights".into(), self.weights.is_some());
        for custom in &self.custom {
            list(custom.name.clone(), true);
        }
        names
    }

    /// The ids of every material that it may be shown with: its own and those of its variants, each followed by its
    /// lower levels of detail. `materials` are the scene's.
    pub fn possible_materials<'a>(&'a self, materials: &'a [Material]) -> impl Iterator<Item = MaterialId> + 'a {
        let direct = self.material.into_iter().chain(self.variants.iter().map(|mapping| mapping.material));
        direct.flat_map(|material| std::iter::once(material).chain(materials[material].levels.iter().copied()))
    }

    /// The UV set that its tangents belong to: that of its normal map, else that of another texture in tangent space,
    /// else 0. `materials` are the scene's.
    pub fn tangent_uv_set(&self, materials: &[Material]) -> usize {
        use TextureRole::{Anisotropy, Bump, ClearcoatNormal, Normal};
        let slot_for = |role| self.possible_materials(materials).find_map(|material| materials[material].slot(role));
        [Normal, Bump, ClearcoatNormal, Anisotropy].into_iter().find_map(slot_for).map_or(0, |slot| slot.uv_set)
    }

    /// UV set `set`, unless it is missing or empty.
    pub fn uv_set(&self, set: usize) -> Option<&Stream<Vec2>> {
        self.uv_sets.get(set).filter(|uvs| !uvs.is_empty())
    }
}
