use super::{Entry, Operation, Summary, Writes};
use crate::flags::SurfaceFlag;
use crate::job::Job;

pub const ENTRY: Entry = Entry::of::<FlipYz>(
    "flip-yz",
    Writes::Always,
    "Rotate (x, y, z) to (x, -z, y): geometry, skeleton and clips",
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

impl Operation for FlipYz {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let selection = self.surfaces.select(&job.scene)?;
        mesh_ops::geometry::flip_yz::flip_yz(&mut job.scene, &selection, self.inverse)?;
        job.warn_of_opaque_data();
        Ok(Summary::default())
    }

    fn turns(&self) -> bool {
        true
    }
}
