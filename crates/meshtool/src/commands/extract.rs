use mesh_core::{Scene, UniqueNames, Warnings};
use mesh_ops::scene::extract::{self, Options};

use super::{Entry, Operation, Summary, Writes};
use crate::job::Job;

pub const ENTRY: Entry = Entry::of::<Extract>(
    "extract",
    Writes::Always,
    "Keep or drop surfaces, nodes, clips, morph targets or attributes",
    "meshtool extract hero.glb --drop --surface 'lod*' --attribute tangent -o out/hero.glb",
);

const ACTIONS: [&str; 6] = ["surface", "node", "animation", "morph", "attribute", "each"];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").args(ACTIONS).required(true).multiple(true))]
struct Extract {
    /// The surfaces with this name, glob or number (repeatable)
    #[arg(long, value_name = "GLOB")]
    surface: Vec<String>,
    /// The nodes, each with its descendants (repeatable)
    #[arg(long, value_name = "GLOB")]
    node: Vec<String>,
    /// The clips (repeatable)
    #[arg(long, value_name = "GLOB")]
    animation: Vec<String>,
    /// The morph targets (repeatable)
    #[arg(long, value_name = "GLOB")]
    morph: Vec<String>,
    /// The attributes, as `info` names them: normal, tangent, uv0, color0, weights (repeatable)
    #[arg(long, value_name = "GLOB")]
    attribute: Vec<String>,
    /// Drop what is named, instead of the others of its kind
    #[arg(long)]
    drop: bool,
    /// Write each surface that is left as STEM.SURFACE.EXT
    #[arg(long)]
    each: bool,
}

#[derive(Clone, Copy, serde::Serialize)]
struct Counts {
    surfaces: usize,
    nodes: usize,
    animations: usize,
    morphs: usize,
    materials: usize,
}

#[derive(serde::Serialize)]
struct Report {
    before: Counts,
    after: Counts,
}

impl Counts {
    fn of(scene: &Scene) -> Self {
        Self {
            surfaces: scene.surfaces().count(),
            nodes: scene.nodes.len(),
            animations: scene.clips.len(),
            morphs: scene.meshes.iter().map(|mesh| mesh.morphs().len()).sum(),
            materials: scene.materials.len(),
        }
    }

    fn named(self) -> [(&'static str, usize); 5] {
        let Self { surfaces, nodes, animations, morphs, materials } = self;
        [
            ("surfaces", surfaces),
            ("nodes", nodes),
            ("clips", animations),
            ("morph targets", morphs),
            ("materials", materials),
        ]
    }
}

fn write_each(job: &mut Job) -> anyhow::Result<()> {
    let (scene, mut unique) = (std::mem::take(&mut job.scene), UniqueNames::ignoring_case());
    let filled = scene.surfaces().enumerate().filter(|(_, surface)| surface.element_count() > 0);
    let named = filled.map(|(number, surface)| {
        let name = Some(mesh_io::file_name_part(&surface.name)).filter(|name| !name.is_empty());
        (number, unique.claim(&name.unwrap_or(format!("surface_{number}"))))
    });
    let (numbers, names): (Vec<usize>, Vec<String>) = named.unzip();
    let make = move |part: usize, _: &mut Warnings| {
        let mut alone = extract::alone(&scene, numbers[part])?;
        mesh_io::prune(&mut alone, &scene, true);
        Ok(alone)
    };
    job.write_as_series(names, Box::new(make))
}

impl Operation for Extract {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let mut options = Options::default();
        options.surfaces = self.surface.clone();
        options.nodes = self.node.clone();
        options.clips = self.animation.clone();
        options.morphs = self.morph.clone();
        options.attributes = self.attribute.clone();
        options.drop = self.drop;
        let before = Counts::of(&job.scene);
        let whole = job.scene.clone();
        extract::extract(&mut job.scene, &options)?;
        mesh_io::prune(&mut job.scene, &whole, options.keeps_only_named());
        drop(whole);
        let after = Counts::of(&job.scene);
        if self.each || (after.surfaces, after.animations) != (before.surfaces, before.animations) {
            job.warn_of_stale_numbers();
        }
        if self.each {
            write_each(job)?;
        }
        let changed = before.named().into_iter().zip(after.named()).filter(|(before, after)| before != after);
        let changes: Vec<String> =
            changed.map(|((noun, before), (_, after))| format!("{noun} {before} -> {after}")).collect();
        Summary::new(&Report { before, after }, (!changes.is_empty()).then(|| changes.join(", ")))
    }

    fn makes_parts(&self) -> bool {
        self.each
    }

    fn makes_only_parts(&self) -> bool {
        self.each
    }
}
