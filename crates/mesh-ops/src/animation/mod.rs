//! Skins, poses and animation clips.

pub mod attach_clips;
pub mod clip_bounds;
pub mod pose;
pub mod skin;
