//! The scene model that every reader fills and every operation edits, and the geometry that all of them need.
//!
//! Conventions: right-handed coordinates, counter-clockwise front faces, V running down the image, and a tangent's
//! `w` signed as in glTF. This crate touches no files and knows no format. Items that are hidden from
//! these pages serve meshtool's other crates, and may change in any release.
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
#[doc(hidden)]
pub mod bvh;
mod capabilities;
mod carried;
mod check;
mod clip;
mod edges;
#[doc(hidden)]
pub mod far;
mod groups;
mod hierarchy;
#[doc(hidden)]
pub mod identify;
mod join;
mod limits;
mod material;
mod names;
mod pairs;
#[doc(hidden)]
pub mod parallel;
#[doc(hidden)]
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
#[doc(hidden)]
pub use buckets::Buckets;
pub use capabilities::Capabilities;
pub use carried::{Carried, Carry};
pub use clip::{Channel, Clip, Interpolation, Property};
#[doc(hidden)]
pub use edges::Edges;
#[doc(hidden)]
pub use groups::Groups;
pub use hierarchy::Placement;
pub use limits::Limits;
#[doc(hidden)]
pub use limits::byte_size;
pub use material::{AlphaMode, Image, Material, TextureRole, TextureUse, UvTransform};
#[doc(hidden)]
pub use names::UniqueNames;
#[doc(hidden)]
pub use pairs::Pairs;
#[doc(hidden)]
pub use remap::Rows;
pub use scene::{Instances, Mesh, Node, RootSet, Scene, Skin};
pub use stream::Stream;
pub use surface::{Morph, Surface, Topology, Weights};
#[doc(hidden)]
pub use triangle::distance_squared_to_triangle;
#[doc(hidden)]
pub use trs::inverse_or_identity;
pub use trs::{LocalTransform, Trs};
#[doc(hidden)]
pub use warning::counted;
pub use warning::{Code, Warning, Warnings};

/// The fewest cheap items that are worth handing to another thread.
#[doc(hidden)]
pub const GRAIN: usize = 1 << 14;

/// Stands for "no entry" in a list of indices.
#[doc(hidden)]
pub const NONE: u32 = u32::MAX;
