//! Geometry algorithms on plain arrays of points and indices. This crate knows no scene and touches no files, and
//! every result is the same at any thread count.
//!
//! | task | see |
//! |---|---|
//! | one convex hull, within an engine's limits | [`hull::convex_hull`] |
//! | several hulls for a concave mesh | [`decompose::decompose`] |
//! | a bounding box, sphere, capsule or cylinder | [`Aabb`], [`Sphere`], [`primitives`] |
//! | volume, centre of mass and inertia | [`mass`], and [`solid`] for a mesh with overlaps or holes |
//! | a triangle mesh collider | [`trimesh`] |
//! | nearest items, distances, inside or outside | [`bvh`], [`distance_field`], [`winding_number`] |
//! | adjacency and connected components | [`Edges`], [`fans`], [`UnionFind`] |
//! | duplicates, welding and repair | [`dedup`], [`snap`], [`faults`] |
//! | self-intersections, holes, and a solid from any mesh | [`intersections`], [`holes`], `watertight` |
//! | fewer triangles, within a proven distance | [`simplify`], [`hausdorff`] |
//! | triangulating a polygon | [`polygon`] |
//! | a sparse linear system | [`cholesky`] |
//!
//! Points are [`glam`] vectors. `bytemuck::cast_slice` turns a `&[[f32; 3]]` into a `&[Vec3]` without a copy.

mod bounds;
mod buckets;
pub mod bvh;
pub mod cholesky;
pub mod chunks;
pub mod decompose;
pub mod dedup;
pub mod distance_field;
mod edges;
mod error;
pub mod fans;
pub mod faults;
pub mod gjk;
pub mod hausdorff;
pub mod holes;
pub mod hull;
pub mod intersections;
pub mod mass;
mod pairs;
pub mod parallel;
mod placed;
pub mod polygon;
pub mod primitives;
mod rows;
pub mod simplify;
mod snap;
pub mod solid;
#[cfg(test)]
mod testing;
pub mod transform_shape;
mod triangle;
pub mod trimesh;
mod union_find;
pub mod unit_codes;
#[cfg(feature = "watertight")]
pub mod watertight;
pub mod winding_number;

pub use bounds::{Aabb, Sphere, bounds_2d};
pub use buckets::Buckets;
pub use edges::Edges;
pub use error::{Error, MAX_COORDINATE};
pub use glam;
pub use pairs::Pairs;
pub use placed::PlacedGeometry;
pub use rows::Rows;
pub use snap::snap;
pub use triangle::{
    Crossing, NearestPoint, area_normal, cross_triangle, distance_squared_to_triangle, interpolate, longest_side,
    nearest_in_triangle,
};
pub use union_find::UnionFind;

/// The grain size of parallel loops: the fewest cheap items that are worth handing to another thread.
pub const GRAIN: usize = 1 << 14;

/// Stands for "no entry" in a list of indices.
pub const NONE: u32 = u32::MAX;
