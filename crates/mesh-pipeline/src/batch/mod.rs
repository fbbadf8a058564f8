//! Runs a pipeline over many inputs in parallel.

mod depfile;
mod plan;
mod schedule;

use std::path::Path;
use std::time::Duration;

pub use depfile::{Depfile, DepfileFormat};
pub use plan::{Plan, group_into_tasks};
pub(crate) use plan::{claim_outputs, keys_of};
pub(crate) use schedule::run_in_order;
pub use schedule::thread_pool;

use crate::Outcome;

/// Is called with the fraction of a long step that is done.
pub type Progress = Box<dyn Fn(f64) + Send + Sync>;

/// Watches a batch, to report on it. A closure of the input's path and its outcome is one too.
pub trait Observer: Send {
    /// Gets the outcome of each input, in the order of the inputs.
    fn report(&mut self, input: &Path, outcome: &Outcome, elapsed: Duration);

    /// Is told how many inputs there are, before any is processed.
    fn begin(&mut self, _total: usize) -> Progress {
        Box::new(|_| {})
    }

    /// Is told that work on `input` starts.
    fn task_started(&mut self, _input: &Path) {}

    /// Is told that work on some input has ended. Its report may have to wait for an earlier one.
    fn task_ended(&mut self) {}

    /// Whether to start no further inputs.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl<F: FnMut(&Path, &Outcome) + Send> Observer for F {
    fn report(&mut self, input: &Path, outcome: &Outcome, _elapsed: Duration) {
        self(input, outcome);
    }
}
