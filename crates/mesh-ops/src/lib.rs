//! Operations from a [`Scene`](mesh_core::Scene) to a scene, and analyses of one.
//!
//! Each module is one operation: options in, report out. Nothing here touches files or prints, and the same input
//! gives the same result at any thread count.
//!
//! ```
//! use mesh_core::glam::Vec3;
//! use mesh_core::{Scene, Surface};
//! use mesh_ops::{Selection, gen_normals};
//!
//! let triangle = Surface::from_triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2]);
//! let mut scene = Scene::from_surfaces([triangle]);
//! gen_normals::gen_normals(&mut scene, &Selection::ALL, &gen_normals::Options::default());
//! assert_eq!(scene.meshes[0].surfaces[0].normals[0], Vec3::Z);
//! ```

pub mod attach_clips;
mod bodies;
pub mod boundary;
pub mod bounds;
pub mod check;
mod chunks;
pub mod clip_bounds;
pub mod conform;
mod dedupe;
pub mod diff;
pub mod dump;
mod error;
pub mod extract;
mod fans;
#[doc(hidden)]
pub mod faults;
mod flatten;
pub mod flip_yz;
pub mod gen_normals;
pub mod gen_tangents;
pub mod gen_uv;
mod length;
pub mod make;
mod mend;
pub mod merge;
pub mod optimize;
mod placing;
pub mod pose;
pub mod posed;
pub mod preview;
pub mod quantize;
pub mod raycast;
mod recenter;
pub mod rename;
pub mod repair;
pub mod sectors;
mod select;
mod similarity;
pub mod simplify;
pub mod skin;
pub mod tets;
pub mod transform;
mod weights;
pub mod weld;

pub use error::Error;
pub use length::Length;
pub use select::Selection;

type Result<T> = std::result::Result<T, Error>;
