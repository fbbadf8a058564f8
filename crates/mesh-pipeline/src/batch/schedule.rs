//! Runs the tasks in parallel, and reports them in order.
//!
//! Tasks are admitted by size: small files run side by side, and a large one alone, with its own work spread over
//! the threads. Peak memory is therefore about that of the largest file.
//!
//! The thread that ends a task also reports it and admits the next. A thread set apart for that would be woken for
//! every file, and take a core from one that is at work.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rayon::{ScopeFifo, ThreadPool, ThreadPoolBuilder};

use super::Observer;
use crate::{Error, ErrorKind, Outcome, Result};

/// A file of this many bytes keeps every thread busy by itself.
const LARGE_FILE: u64 = 32 << 20;
const BYTES_PER_THREAD: u64 = 16 << 20;

/// With some tasks waiting, no thread idles while a result is reported.
const TASKS_PER_THREAD: u64 = 4;

/// A pool of so many threads, or of one for each core. The calling thread becomes one of them for the rest of its life,
/// except on Windows, where its stack is smaller than theirs. So call this once.
pub fn thread_pool(threads: Option<usize>) -> Result<ThreadPool> {
    let mut builder = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0));
    if !cfg!(windows) {
        builder = builder.use_current_thread();
    }
    builder.build().map_err(|error| Error::new(ErrorKind::Io, format!("threads cannot be started: {error}")))
}

/// Does the `work` for each of `paths` on the current thread pool. `size` and `work` are given the path's index.
pub fn run_in_order(
    paths: &[&Path],
    observer: &mut dyn Observer,
    size: impl Fn(usize) -> u64 + Sync,
    work: impl Fn(usize) -> Outcome + Sync,
) {
    let budget = BYTES_PER_THREAD * rayon::current_num_threads() as u64;
    let cost = |index: usize| {
        if paths.len() == 1 {
            return budget;
        }
        match size(index) {
            LARGE_FILE.. => budget,
            size => size.clamp(BYTES_PER_THREAD / TASKS_PER_THREAD, budget),
        }
    };
    let costs: Vec<u64> = (0..paths.len()).into_par_iter().map(cost).collect();
    let queue = Queue { observer, free: budget, admitted: 0, finished: BTreeMap::new(), reported: 0 };
    let batch = Batch { paths, costs, work: &work, queue: Mutex::new(queue) };
    rayon::scope_fifo(|scope| batch.proceed(scope, None));
}

struct Batch<'a> {
    paths: &'a [&'a Path],
    /// How much of the memory budget each task takes.
    costs: Vec<u64>,
    work: &'a (dyn Fn(usize) -> Outcome + Sync),
    queue: Mutex<Queue<'a>>,
}

struct Queue<'a> {
    observer: &'a mut dyn Observer,
    /// What the running tasks leave of the memory budget.
    free: u64,
    /// How many tasks have been started.
    admitted: usize,
    /// The tasks that wait for an earlier one to be reported.
    finished: BTreeMap<usize, Ended>,
    /// How many tasks have been reported.
    reported: usize,
}

struct Ended {
    index: usize,
    outcome: Outcome,
    elapsed: Duration,
}

impl Batch<'_> {
    /// Reports what can be reported now that a task has `ended`, and starts the tasks that fit.
    fn proceed<'s>(&'s self, scope: &ScopeFifo<'s>, ended: Option<Ended>) {
        let queue = &mut *self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(ended) = ended {
            queue.free += self.costs[ended.index];
            queue.observer.task_ended();
            queue.finished.insert(ended.index, ended);
        }
        while let Some(Ended { index, outcome, elapsed }) = queue.finished.remove(&queue.reported) {
            queue.observer.report(self.paths[index], &outcome, elapsed);
            queue.reported += 1;
        }
        while queue.admitted < self.paths.len() && !queue.observer.is_cancelled() {
            let index = queue.admitted;
            let Some(free) = queue.free.checked_sub(self.costs[index]) else { break };
            queue.free = free;
            queue.admitted += 1;
            queue.observer.task_started(self.paths[index]);
            scope.spawn_fifo(move |scope| {
                let start = Instant::now();
                let outcome = (self.work)(index);
                self.proceed(scope, Some(Ended { index, outcome, elapsed: start.elapsed() }));
            });
        }
    }
}
