//! Collision shapes: the cookers, and a loader for `.cooked` files that a game can link without them.
//!
//! Without the default `cook` feature the crate is the [`cooked`] module alone.

pub mod cooked;

#[cfg(feature = "cook")]
pub mod trimesh;
#[cfg(feature = "cook")]
mod write_cooked;

#[cfg(feature = "cook")]
pub use write_cooked::write_cooked;
