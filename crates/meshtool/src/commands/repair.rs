use super::{Entry, Operation, Summary, Writes};
use crate::job::Job;

pub const ENTRY: Entry = Entry::of::<Repair>("repair", Writes::Always, "Not built yet", "meshtool repair");

#[derive(clap::Args)]
struct Repair {}

impl Operation for Repair {
    fn apply(&self, _job: &mut Job) -> anyhow::Result<Summary> {
        anyhow::bail!("not built yet")
    }
}
