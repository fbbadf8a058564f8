//! Skins, poses and animation clips.

pub mod attach_clips;
pub mod clip_bounds;
pub mod edit_clips;
pub mod pose;
pub mod reduce;
pub mod skin;
