use super::{Entry, Operation, Summary, Writes};
use crate::job::Job;

pub const ENTRY: Entry = Entry::of::<Convert>(
    "convert",
    Writes::Always,
    "Write the inputs in another format",
    "meshtool convert art/ --out-dir build --to mesh --match-axes",
);

#[derive(clap::Args)]
struct Convert {}

impl Operation for Convert {
    fn apply(&self, _job: &mut Job) -> anyhow::Result<Summary> {
        Ok(Summary::default())
    }
}
