use super::{Entry, Operation, Summary, Writes};
use crate::job::Job;

pub const ENTRY: Entry = Entry::of::<Dump>("dump", Writes::Never, "Not built yet", "meshtool dump");

#[derive(clap::Args)]
struct Dump {}

impl Operation for Dump {
    fn apply(&self, _job: &mut Job) -> anyhow::Result<Summary> {
        anyhow::bail!("not built yet")
    }
}
