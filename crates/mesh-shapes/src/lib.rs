//! Collision shapes, queries on them, and the reader and writer of `.cooked` files. The bytes of a file are checked
//! once and then used in place, without a copy.

mod cylinder;
#[doc(hidden)]
pub mod layout;
mod load;
mod ownership;
#[cfg(feature = "parry")]
mod parry;
mod query;
mod shape;
mod solid;
mod tree;
#[doc(hidden)]
pub mod triangle;
mod write;

pub use layout::{Constraint, MassProperties, Polygon};
pub use load::{AlignedBytes, Cooked, LoadError};
pub use query::{Hit, OrientedBox, Ray};
pub use shape::{Cloth, Geometry, Hull, Indices, Shape, TriangleMesh};
pub use write::write_cooked;
