//! Skins and animation clips.

mod clip;
mod skin;

pub use clip::{Channel, Clip, Interpolation, Property};
pub use skin::Skin;
