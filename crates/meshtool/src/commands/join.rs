//! `meshtool join`

use mesh_core::counted;
use mesh_ops::scene::join::Report;
use mesh_pipeline::{Stage, steps};

use super::{Command, Entry, Request, Shared, Writes};

pub const ENTRY: Entry = Entry::of::<Join>(
    "join",
    Writes::Always,
    "Join static meshes and instance repeated ones, for fewer draw calls",
    "meshtool join level.glb -o out/level.glb",
);

#[derive(clap::Args)]
struct Join {
    /// Leave a repeated mesh its nodes, rather than use EXT_mesh_gpu_instancing
    #[arg(long)]
    no_instances: bool,
}

impl Command for Join {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let mut step = steps::Join::default();
        step.options.instances = !self.no_instances;
        Ok(Stage::described(step, |report| vec![describe(report)]).into())
    }
}

pub fn describe(report: &Report) -> String {
    let Report { draw_calls_before, draw_calls_after, instances, .. } = *report;
    format!("draw calls {draw_calls_before} -> {draw_calls_after}, with {}", counted(instances, "instance"))
}
