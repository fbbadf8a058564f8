use super::{Entry, Operation, Summary, Writes};
use crate::job::Job;

pub const ENTRY: Entry = Entry::of::<Diff>("diff", Writes::Never, "Not built yet", "meshtool diff");

#[derive(clap::Args)]
struct Diff {}

impl Operation for Diff {
    fn apply(&self, _job: &mut Job) -> anyhow::Result<Summary> {
        anyhow::bail!("not built yet")
    }
}
