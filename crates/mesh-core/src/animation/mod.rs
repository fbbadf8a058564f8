//! Skins and animation clips.

mod clip;
mod pointer;
mod skin;

pub use clip::{Channel, Clip, Interpolation, Property};
pub use pointer::{LengthKind, Pointer};
pub use skin::Skin;
