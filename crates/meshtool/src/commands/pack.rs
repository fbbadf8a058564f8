//! `meshtool pack`

use mesh_core::byte_size;
use mesh_ops::texture::images::Images;
use mesh_pipeline::Stage;
use mesh_pipeline::steps::{self, PackReport};

use super::quantize::{self, QuantizeFlags, Target};
use super::textures::{self, TextureFlags};
use super::{Command, Entry, Request, Shared, Writes, join, prune};

pub const ENTRY: Entry = Entry::of::<Pack>(
    "pack",
    Writes::Always,
    "Make the smallest GLB within a stated error: prune, quantize, optimize and textures in one",
    "meshtool pack art/ --out-dir web",
);

#[derive(clap::Args)]
struct Pack {
    #[command(flatten)]
    quantize: QuantizeFlags,
    /// Also join static meshes and instance repeated ones, for fewer draw calls; their nodes are removed
    #[arg(long)]
    join: bool,
    #[command(flatten)]
    prune: prune::PruneFlags,
    #[command(flatten)]
    textures: TextureFlags,
}

impl Command for Pack {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let images = if self.quantize.target == Target::Web { Images::Auto } else { Images::Plain };
        let textures = steps::Textures { options: self.textures.options(images) };
        let step = steps::Pack { prune: self.prune.step(), quantize: self.quantize.step(), join: self.join, textures };
        Ok(quantize::as_gltf(Stage::described(step, describe)))
    }
}

fn describe(report: &PackReport) -> Vec<String> {
    let PackReport { before, after, .. } = report;
    let change = |before, after| format!("{} -> {}", byte_size(before), byte_size(after));
    let parts = [
        ("images", before.images, after.images),
        ("geometry", before.geometry, after.geometry),
        ("clips", before.clips, after.clips),
        ("JSON", before.json, after.json),
    ];
    let present = parts.into_iter().filter(|&(_, before, after)| before + after > 0);
    let parts = Vec::from_iter(present.map(|(name, before, after)| format!("{name} {}", change(before, after))));
    let mut lines = vec![format!("{}: {}", change(before.total(), after.total()), parts.join(", "))];
    lines.extend(quantize::describe(&report.errors));
    lines.extend(prune::describe(&report.removed));
    lines.extend(report.joined.as_ref().map(join::describe));
    // The first line is the total of the images, which stands above already.
    lines.extend(textures::describe(&report.textures).into_iter().skip(1));
    lines
}
