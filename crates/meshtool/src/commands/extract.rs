//! `meshtool extract`

use mesh_pipeline::Stage;
use mesh_pipeline::steps::{self, ExtractReport};

use super::{Command, Entry, Request, Shared, Writes};

pub const ENTRY: Entry = Entry::of::<Extract>(
    "extract",
    Writes::Always,
    "Keep or drop surfaces, nodes, animations, morph targets or vertex attributes",
    "meshtool extract hero.glb --drop --surface 'lod*' --attribute tangent -o out/hero.glb",
);

const ACTIONS: [&str; 6] = ["surface", "node", "animation", "morph", "attribute", "each"];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").args(ACTIONS).required(true).multiple(true))]
struct Extract {
    /// Keep the surfaces with this name, glob or index (repeatable)
    #[arg(long, value_name = "GLOB")]
    surface: Vec<String>,
    /// Keep these nodes, each with its descendants (repeatable)
    #[arg(long, value_name = "GLOB")]
    node: Vec<String>,
    /// Keep these animations (repeatable)
    #[arg(long, value_name = "GLOB")]
    animation: Vec<String>,
    /// Keep these morph targets (repeatable)
    #[arg(long, value_name = "GLOB")]
    morph: Vec<String>,
    /// Keep these vertex attributes, as `info` names them: normal, tangent, uv0, color0, weights (repeatable)
    #[arg(long, value_name = "GLOB")]
    attribute: Vec<String>,
    /// Drop what is named, and keep the rest. A name that matches nothing is reported, and is no error
    #[arg(long)]
    drop: bool,
    /// Split: write each remaining surface to its own file, STEM.SURFACE.EXT
    #[arg(long)]
    each: bool,
}

impl Command for Extract {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let mut step = steps::Extract { each_surface: self.each, ..Default::default() };
        step.options.surfaces.clone_from(&self.surface);
        step.options.nodes.clone_from(&self.node);
        step.options.clips.clone_from(&self.animation);
        step.options.morphs.clone_from(&self.morph);
        step.options.attributes.clone_from(&self.attribute);
        step.options.drop = self.drop;
        Ok(Stage::described(step, describe).into())
    }
}

fn describe(ExtractReport { before, after, unmatched }: &ExtractReport) -> Vec<String> {
    let counts = [
        ("surfaces", before.surfaces, after.surfaces),
        ("nodes", before.nodes, after.nodes),
        ("clips", before.animations, after.animations),
        ("morph targets", before.morphs, after.morphs),
        ("materials", before.materials, after.materials),
    ];
    let mut changes = Vec::new();
    for (noun, before, after) in counts {
        if before != after {
            changes.push(format!("{noun} {before} -> {after}"));
        }
    }
    let mut lines = if changes.is_empty() { Vec::new() } else { vec![changes.join(", ")] };
    lines.extend(unmatched.iter().map(|message| format!("nothing to drop: {message}")));
    lines
}
