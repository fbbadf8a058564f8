//! The scene model that every reader fills and every operation edits.
//!
//! Conventions: right-handed coordinates, counter-clockwise front faces, V running down the image, and a tangent's
//! `w` signed as in glTF. This crate touches no files and knows no format. Items that are hidden from
//! these pages serve meshtool's other crates, and may change in any release.
//!
//! Imports point one way: the top-level files and `diagnostics`, then `material`, `mesh`, `animation` and `physics`,
//! then `scene`.
//!
//! ```
//! use mesh_core::glam::Vec3;
//! use mesh_core::{Scene, Surface};
//!
//! let triangle = Surface::from_triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2]);
//! let scene = Scene::from_surfaces([triangle]);
//! assert_eq!(scene.triangle_count(), 1);
//! ```

mod animation;
mod axis;
mod bounds;
mod capabilities;
mod carried;
mod diagnostics;
mod id;
mod limits;
mod material;
mod mesh;
mod names;
mod physics;
mod scene;
mod stream;
mod trs;

pub use glam;
pub use mesh_geom::{Aabb, Sphere};

pub use animation::{Channel, Clip, Interpolation, LengthKind, Pointer, Property, Skin};
pub use axis::{Axis, AxisTurn};
pub use bounds::Bounds;
pub use capabilities::Capabilities;
pub use carried::{Carried, Carry};
pub use diagnostics::{Code, Error, ErrorContext, ErrorKind, Preparation, Remedy, Setting, Warning, Warnings};
#[doc(hidden)]
pub use diagnostics::{byte_size, counted};
pub use id::{
    CameraId, Id, ImageId, LightId, List, MaterialId, MeshId, NodeId, ObjectKind, Reference, RootSetId, SamplerId,
    SkinId, TextureId, VariantId,
};
pub use limits::Limits;
pub use material::{
    Adjustment, AlphaMode, AlternativeImage, Channels, ColorSpace, Filter, Image, Material, Sampler, SourceChannel,
    Texture, TextureRole, TextureSlot, UvTransform, Variant, VariantMapping, Wrap,
};
pub use mesh::{Attribute, Component, Mesh, Morph, Shape, Surface, Topology, Weights};
#[doc(hidden)]
pub use names::UniqueNames;
#[doc(hidden)]
pub use physics::tessellate;
pub use physics::{
    BodyInfo, Collider, CompoundInfo, Joint, JointInfo, JointKind, MassInfo, Mimic, Motion, PlacedBody, PlacedCollider,
    RigidBody, ShapeInfo, ShapeSize,
};
#[doc(hidden)]
pub use scene::far;
pub use scene::{
    Appender, Camera, Instances, Light, LightKind, Link, Node, Placement, Projection, RootSet, Scene, Space,
    TextureUse, Usage, WorldView,
};
pub use stream::Stream;
pub use trs::{LocalTransform, Trs};
#[doc(hidden)]
pub use trs::{inverse_or_identity, orthogonalize};
