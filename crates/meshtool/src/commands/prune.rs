//! `meshtool prune`

use mesh_ops::scene::prune::Report;
use mesh_pipeline::{Stage, steps};

use super::{Command, Entry, Request, Shared, Writes};
use crate::text::wording::nonzero_counts;

pub const ENTRY: Entry = Entry::of::<PruneFlags>(
    "prune",
    Writes::Always,
    "Remove unused meshes, materials and images, and merge equal ones",
    "meshtool prune level.glb -o out/level.glb",
);

/// The flags that say what counts as unused.
#[derive(clap::Args)]
pub struct PruneFlags {
    /// Also remove the UV sets that no texture reads, which a lightmap or a texture that the game sets would need
    #[arg(long)]
    drop_unused_uvs: bool,
}

impl PruneFlags {
    pub fn step(&self) -> steps::Prune {
        let mut step = steps::Prune::default();
        step.options.drop_unused_uvs = self.drop_unused_uvs;
        step
    }
}

impl Command for PruneFlags {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let describe = |report: &Report| vec![describe(report).unwrap_or_else(|| "nothing to remove".to_owned())];
        Ok(Stage::described(self.step(), describe).into())
    }
}

/// What was removed, if anything.
pub fn describe(report: &Report) -> Option<String> {
    let counts = [
        (report.meshes, "mesh"),
        (report.skins, "skin"),
        (report.materials, "material"),
        (report.textures, "texture"),
        (report.samplers, "sampler"),
        (report.images, "image"),
        (report.cameras, "camera"),
        (report.lights, "light"),
        (report.tangents, "tangent stream"),
        (report.uv_sets, "UV set"),
    ];
    let removed = Vec::from_iter(nonzero_counts(counts));
    (!removed.is_empty()).then(|| format!("removed {}", removed.join(", ")))
}
