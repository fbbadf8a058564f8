//! The scene model that every reader fills and every operation edits.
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
mod capabilities;
mod carried;
mod check;
mod clip;
#[doc(hidden)]
pub mod far;
mod hierarchy;
mod join;
mod limits;
mod material;
mod names;
mod physics;
mod rearrange;
mod remap;
mod scene;
mod space;
mod stream;
mod surface;
mod transform;
mod trs;
mod turn;
mod warning;

pub use glam;
pub use mesh_geom::{Aabb, Sphere};

pub use attribute::{Attribute, Component, Shape};
pub use axis::{Axis, AxisTurn};
pub use bounds::Bounds;
pub use capabilities::Capabilities;
pub use carried::{Carried, Carry};
pub use clip::{Channel, Clip, Interpolation, Property};
pub use hierarchy::Placement;
pub use limits::Limits;
#[doc(hidden)]
pub use limits::byte_size;
pub use material::{AlphaMode, Image, Material, TextureRole, TextureUse, UvTransform};
#[doc(hidden)]
pub use names::UniqueNames;
pub use physics::{Collider, Joint, JointKind, Motion, RigidBody};
pub use scene::{Instances, Mesh, Node, RootSet, Scene, Skin};
pub use space::Space;
pub use stream::Stream;
pub use surface::{Morph, Surface, Topology, Weights};
#[doc(hidden)]
pub use trs::inverse_or_identity;
pub use trs::{LocalTransform, Trs};
#[doc(hidden)]
pub use warning::counted;
pub use warning::{Code, Warning, Warnings};
