//! The flags that move the limits on what an input may expand to.

use mesh_io::ReadOptions;

#[derive(clap::Args, Default)]
pub struct LimitFlags {}

impl LimitFlags {
    pub fn apply(&self, _options: &mut ReadOptions) {}
}
