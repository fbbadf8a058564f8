//! `meshtool dump`

use mesh_ops::inspect::dump::{self, Options};
use mesh_pipeline::files::PathText;
use mesh_pipeline::steps::Inspected;
use mesh_pipeline::{Asset, ColliderUse, Context, Format, Needs, Stage, Summary};

use super::{Command, Entry, Request, Shared, Writes};

pub const ENTRY: Entry = Entry::of::<Dump>(
    "dump",
    Writes::Never,
    "Print a model as stable, rounded text, for snapshots and git diff",
    "meshtool dump hero.glb --summary",
);

#[derive(Clone, clap::Args)]
struct Dump {
    /// Significant digits, relative to the size of a surface or of a row
    #[arg(long, value_name = "N", default_value_t = Options::default().digits, value_parser = clap::value_parser!(u8).range(1..=9))]
    digits: u8,
    /// Print a checksum of each array in place of its values
    #[arg(long)]
    summary: bool,
    /// Leave out the contents of material libraries and texture files, since git's textconv cannot supply them
    #[arg(long)]
    no_side_files: bool,
}

impl Command for Dump {
    fn request(&self, shared: &Shared) -> Result<Request, String> {
        let flags = self.clone();
        let shared = shared.clone();
        let needs = Needs { colliders: ColliderUse::Inspects, images: true, ..Needs::default() };
        Ok(Stage::from_fn(ENTRY.name, needs, move |asset, context| flags.dump(asset, context, &shared)).into())
    }
}

impl Dump {
    fn dump(&self, asset: &mut Asset, context: &mut Context, shared: &Shared) -> mesh_pipeline::Result<Summary> {
        let mut file = Inspected::new(std::mem::take(&mut asset.scene))?;
        if self.no_side_files {
            context.ignore_missing_materials();
            dump::forget_side_files(&mut file.scene, context.source_format == Format::Obj);
        }
        let mut options = Options::default();
        options.digits = self.digits;
        options.summary = self.summary;
        let mut text = dump::dump(&file.scene, &file.properties, &file.robot, &options);

        let mut summary = Summary::default();
        if shared.report.json {
            summary.fields.insert("dump".to_owned(), text.concat().into());
            return Ok(summary);
        }
        // A file that is named alone goes without its path, which under git is a temporary one.
        let path = &context.task.input.path;
        if shared.inputs != std::slice::from_ref(path) {
            text.insert(0, format!("file {}\n", dump::quoted(&path.shown())));
        }
        summary.verbatim = Some(text);
        Ok(summary)
    }
}
