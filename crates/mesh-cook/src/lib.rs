//! Cooks collision shapes from a scene, and has a loader for `.cooked` that a game can link without the rest.
//!
//! Without the default `cook` feature, the crate is the [`cooked`] module alone, and holds no C or C++.
//!
//! ```
//! use mesh_cook::cooked::{AlignedBytes, Cooked, Ray};
//!
//! let bytes = AlignedBytes::from(&include_bytes!("../tests/golden/version1.cooked")[..]);
//! let level = Cooked::load(&bytes)?;
//! let down = Ray { origin: [0.5, 9.0, 0.0], direction: [0.0, -1.0, 0.0], reach: 100.0, both_sides: false };
//! assert_eq!(level.shapes[0].raycast(&down).map(|hit| hit.distance), Some(8.5));
//! # Ok::<(), mesh_cook::cooked::LoadError>(())
//! ```

pub use mesh_shapes as cooked;

#[cfg(feature = "cook")]
mod attach;
#[cfg(feature = "cook")]
mod authored;
#[cfg(feature = "cook")]
mod bones;
#[cfg(feature = "cook")]
mod cloth;
#[cfg(feature = "cook")]
mod cook;
#[cfg(feature = "cook")]
mod decompose;
#[cfg(feature = "cook")]
mod gather;
#[cfg(feature = "cook")]
mod instances;
#[cfg(feature = "cook")]
mod mass;
#[cfg(feature = "cook")]
mod object;
#[cfg(feature = "cook")]
mod options;
#[cfg(feature = "cook")]
mod proxies;
#[cfg(feature = "cook")]
mod report;
#[cfg(feature = "cook")]
mod robot;
#[cfg(feature = "cook")]
mod roles;
#[cfg(feature = "cook")]
mod source;
#[cfg(feature = "cook")]
mod trimesh;

#[cfg(feature = "cook")]
pub use attach::{Attachment, add_objects};
#[cfg(feature = "cook")]
pub use cook::cook_objects;
#[cfg(feature = "cook")]
pub use mesh_core::Error;
#[cfg(feature = "cook")]
pub use mesh_geom::trimesh::IndexWidth;
#[cfg(feature = "cook")]
pub use object::{Object, Piece};
#[cfg(feature = "cook")]
pub use options::{Kind, Options, Repair};
#[cfg(feature = "cook")]
pub use proxies::{PLAIN_PROXY_SUFFIX, ProxyNaming, colliders_to_meshes, show_colliders};
#[cfg(feature = "cook")]
pub use report::{ClosedPassage, Decomposition, Limit, Report};
#[cfg(feature = "cook")]
pub use robot::{cook_robot, remove_visuals};

#[cfg(feature = "cook")]
type Result<T> = std::result::Result<T, Error>;
