use mesh_ops::inspect::dump::{self, Options};

use super::{Entry, Operation, Summary, Writes};
use crate::formats::Format;
use crate::job::Job;
use crate::path_text::PathText;

pub const ENTRY: Entry = Entry::of::<Dump>(
    "dump",
    Writes::Never,
    "Print a model as stable, rounded text, for snapshots and git diff",
    "meshtool dump hero.glb --summary",
);

#[derive(clap::Args)]
struct Dump {
    /// Significant digits, counted from the size of a surface or a row
    #[arg(long, value_name = "N", default_value_t = Options::default().digits, value_parser = clap::value_parser!(u8).range(1..=9))]
    digits: u8,
    /// Print a checksum of each stream in place of its rows
    #[arg(long)]
    summary: bool,
    /// Leave out what material libraries and texture files hold, since git's textconv cannot supply them
    #[arg(long)]
    no_side_files: bool,
}

impl Operation for Dump {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        if self.no_side_files {
            job.ignore_looks();
            dump::forget_side_files(&mut job.scene, job.from == Format::Scene(mesh_io::Format::Obj));
        }
        let mut options = Options::default();
        options.digits = self.digits;
        options.summary = self.summary;
        let mut text = dump::dump(&job.scene, &job.loaded_shapes.properties, &options);
        if job.settings.report.json {
            return Ok(Summary {
                fields: [("dump".to_owned(), text.concat().into())].into_iter().collect(),
                ..Summary::default()
            });
        }
        // A file that is named alone goes without its path, which under git is a temporary one.
        let path = &job.task.input.path;
        if job.settings.input.inputs != [path.clone()] {
            text.insert(0, format!("file {}\n", dump::quoted(&path.shown())));
        }
        Ok(Summary { verbatim: Some(text), ..Summary::default() })
    }

    fn adjust_reading(&self, options: &mut mesh_io::ReadOptions) {
        options.load_images = true;
    }
}
