//! `meshtool convert`

use mesh_pipeline::{Needs, Stage, Summary};

use super::{Command, Entry, Request, Shared, Writes};

pub const ENTRY: Entry = Entry::of::<Convert>(
    "convert",
    Writes::Always,
    "Convert between file formats",
    "meshtool convert art/ --out-dir build --to mesh",
);

#[derive(clap::Args)]
struct Convert {}

impl Command for Convert {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        Ok(Stage::from_fn(ENTRY.name, Needs::keeping_colliders(), |_, _| Ok(Summary::default())).into())
    }
}
