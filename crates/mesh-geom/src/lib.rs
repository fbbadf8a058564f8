//! Geometry algorithms on plain arrays of points and indices. This crate knows no scene and touches no files, and
//! every result is the same at any thread count.
#![allow(missing_docs)]

mod bounds;
mod buckets;
pub mod bvh;
pub mod cholesky;
pub mod dedup;
mod edges;
mod error;
pub mod fans;
pub mod faults;
pub mod hull;
pub mod mass;
mod pairs;
pub mod parallel;
mod placed;
pub mod polygon;
pub mod primitives;
mod rows;
mod snap;
pub mod transform_shape;
mod triangle;
pub mod trimesh;
mod union_find;

pub use bounds::{Aabb, Sphere, bounds_2d};
pub use buckets::Buckets;
pub use edges::Edges;
pub use error::{Error, MAX_COORDINATE};
pub use glam;
pub use pairs::Pairs;
pub use placed::PlacedGeometry;
pub use rows::Rows;
pub use snap::snap;
pub use triangle::distance_squared_to_triangle;
pub use union_find::UnionFind;

/// The fewest cheap items that are worth handing to another thread.
pub const GRAIN: usize = 1 << 14;

/// Stands for "no entry" in a list of indices.
pub const NONE: u32 = u32::MAX;
