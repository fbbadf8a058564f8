//! The scene model that every reader fills and every operation edits, and the geometry that all of them need.
//!
//! Conventions: right-handed coordinates, counter-clockwise front faces, V running down the image, and a tangent's
//! `w` signed as in glTF. This crate touches no files and knows no format.
//!
//! ```
//! use mesh_core::glam::Vec3;
//! use mesh_core::{Scene, Surface};
//!
//! let triangle = Surface::from_triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2]);
//! let scene = Scene::from_surfaces([triangle]);
//! assert_eq!(scene.triangle_count(), 1);
//! ```

mod attribute;
mod axis;
mod bounds;
mod buckets;
pub mod bvh;
mod capabilities;
mod carried;
mod check;
mod clip;
mod edges;
mod groups;
mod hierarchy;
pub mod identify;
mod join;
mod limits;
mod material;
mod names;
mod pairs;
pub mod polygon;
mod rearrange;
mod remap;
mod scene;
mod stream;
mod surface;
mod transform;
mod triangle;
mod trs;
mod turn;
mod warning;

pub use glam;

pub use attribute::{Attribute, Component, Shape};
pub use axis::{Axis, AxisTurn};
pub use bounds::{Aabb, Bounds, Sphere};
pub use buckets::Buckets;
pub use capabilities::Capabilities;
pub use carried::{Carried, Carry};
pub use clip::{Channel, Clip, Interpolation, Property};
pub use edges::Edges;
pub use groups::Groups;
pub use hierarchy::Placement;
pub use limits::{Limits, byte_size};
pub use material::{AlphaMode, Image, Material, TextureRole, TextureUse, UvTransform};
pub use names::UniqueNames;
pub use pairs::Pairs;
pub use remap::Rows;
pub use scene::{Instances, Mesh, Node, RootSet, Scene, Skin};
pub use stream::Stream;
pub use surface::{Morph, Surface, Topology, Weights};
pub use triangle::distance_squared_to_triangle;
pub use trs::{LocalTransform, Trs, inverse_or_identity};
pub use warning::{Code, Warning, Warnings, counted};

/// The fewest cheap items that are worth handing to another thread.
pub const GRAIN: usize = 1 << 14;

/// Stands for "no entry" in a list of indices.
pub const NONE: u32 = u32::MAX;
