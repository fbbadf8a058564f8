//! `meshtool flip-yz`

use mesh_pipeline::{Stage, steps};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::SurfaceFlag;

pub const ENTRY: Entry = Entry::of::<FlipYz>(
    "flip-yz",
    Writes::Always,
    "Rotate from Y-up to Z-up, (x, y, z) to (x, -z, y), with the skeleton and animations",
    "meshtool flip-yz hero.mesh --in-place",
);

#[derive(clap::Args)]
struct FlipYz {
    /// Rotate the other way, (x, y, z) to (x, z, -y)
    #[arg(long)]
    inverse: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

impl Command for FlipYz {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        Ok(Stage::new(steps::FlipYz { surfaces: self.surfaces.patterns(), inverse: self.inverse }).into())
    }
}
