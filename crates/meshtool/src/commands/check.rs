use super::{Entry, Operation, Summary, Writes};
use crate::job::Job;

pub const ENTRY: Entry = Entry::of::<Check>("check", Writes::Never, "Not built yet", "meshtool check");

#[derive(clap::Args)]
struct Check {}

impl Operation for Check {
    fn apply(&self, _job: &mut Job) -> anyhow::Result<Summary> {
        anyhow::bail!("not built yet")
    }
}
