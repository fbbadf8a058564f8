//! Edits to skins: a new bind pose, fewer influences, fewer bones, and sections that each fit one draw call.

mod influences;
mod palettes;
mod prune;
mod rebind;
mod sections;

pub use influences::{Limits, Loss, limit_influences};
pub use prune::prune_bones;
pub(crate) use prune::{remove_bones, weighted_bones};
pub use rebind::{Shape, rebind};
pub use sections::{Section, Sections, split_by_bones};
