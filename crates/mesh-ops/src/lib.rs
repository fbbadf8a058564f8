//! Operations from a [`Scene`](mesh_core::Scene) to a scene, and analyses of one.
//!
//! Each module is one operation: options in, report out. Nothing here touches files or prints, and the same input
//! gives the same result at any thread count.
//!
//! ```
//! use mesh_core::glam::Vec3;
//! use mesh_core::{Scene, Surface};
//! use mesh_ops::Selection;
//! use mesh_ops::geometry::gen_normals;
//!
//! let triangle = Surface::from_triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2]);
//! let mut scene = Scene::from_surfaces([triangle]);
//! gen_normals::gen_normals(&mut scene, &Selection::ALL, &gen_normals::Options::default());
//! assert_eq!(scene.meshes[0].surfaces[0].normals[0], Vec3::Z);
//! ```

pub mod animation;
pub mod conform;
pub mod geometry;
mod grid;
pub mod hierarchy;
pub mod inspect;
mod length;
pub mod lod;
pub mod posed;
#[doc(hidden)]
pub mod proxy_names;
pub mod robot;
pub mod scene;
mod select;
pub mod texture;
pub mod volume;

pub use grid::Storage;
pub use length::Length;
pub use mesh_core::Error;
pub use select::Selection;

type Result<T> = std::result::Result<T, Error>;
