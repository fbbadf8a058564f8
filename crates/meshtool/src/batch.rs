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

use anyhow::{Context, Result};
use rayon::prelude::*;
use rayon::{ScopeFifo, ThreadPool, ThreadPoolBuilder};

use crate::job::Outcome;
use crate::report::Reporter;

/// A file of this many bytes keeps every thread busy by itself.
const LARGE_FILE: u64 = 32 << 20;
const BYTES_PER_THREAD: u64 = 16 << 20;

/// With some tasks waiting, no thread idles while a result is reported.
const TASKS_PER_THREAD: u64 = 4;

/// The calling thread is one of them, except where its stack is smaller than theirs.
pub fn threads(jobs: Option<u16>) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0).into());
    if cfg!(windows) { builder } else { builder.use_current_thread() }.build().context("threads cannot be started")
}

/// There is a task for each of `paths`, whose number `size` and `work` are given. `done` sees the outcomes in order.
pub fn run(
    paths: &[&Path],
    pool: &ThreadPool,
    reporter: &mut Reporter,
    size: impl Fn(usize) -> u64 + Sync,
    work: impl Fn(usize) -> Outcome + Sync,
    mut done: impl FnMut(&Outcome) + Send,
) {
    let budget = BYTES_PER_THREAD * pool.current_num_threads() as u64;
    let share = |index: usize| match (paths.len() > 1).then(|| size(index)) {
        None | Some(LARGE_FILE..) => budget,
        Some(size) => size.clamp(BYTES_PER_THREAD / TASKS_PER_THREAD, budget),
    };
    let shares: Vec<u64> = pool.install(|| (0..paths.len()).into_par_iter().map(share).collect());
    let (done, finished) = (&mut done, BTreeMap::new());
    let queue = Queue { reporter, done, free: budget, admitted: 0, finished, reported: 0 };
    let batch = Batch { paths, shares, work: &work, queue: Mutex::new(queue) };
    pool.scope_fifo(|scope| batch.proceed(scope, None));
}

struct Batch<'a, 'r> {
    paths: &'a [&'a Path],
    /// How much of the budget each task takes.
    shares: Vec<u64>,
    work: &'a (dyn Fn(usize) -> Outcome + Sync),
    queue: Mutex<Queue<'a, 'r>>,
}

struct Queue<'a, 'r> {
    reporter: &'a mut Reporter<'r>,
    done: &'a mut (dyn FnMut(&Outcome) + Send),
    free: u64,
    admitted: usize,
    /// Those that wait for an earlier one to be reported.
    finished: BTreeMap<usize, Ended>,
    reported: usize,
}

struct Ended {
    index: usize,
    outcome: Outcome,
    elapsed: Duration,
}

impl Batch<'_, '_> {
    fn proceed<'s>(&'s self, scope: &ScopeFifo<'s>, ended: Option<Ended>) {
        let queue = &mut *self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(ended) = ended {
            queue.free += self.shares[ended.index];
            queue.reporter.advance();
            queue.finished.insert(ended.index, ended);
        }
        while let Some(Ended { index, outcome, elapsed }) = queue.finished.remove(&queue.reported) {
            queue.reporter.report(self.paths[index], &outcome, Some(elapsed));
            (queue.done)(&outcome);
            queue.reported += 1;
        }
        while queue.admitted < self.paths.len() && !queue.reporter.is_pointless() {
            let index = queue.admitted;
            let Some(free) = queue.free.checked_sub(self.shares[index]) else { break };
            (queue.free, queue.admitted) = (free, index + 1);
            queue.reporter.started(self.paths[index]);
            scope.spawn_fifo(move |scope| {
                let start = Instant::now();
                let outcome = (self.work)(index);
                self.proceed(scope, Some(Ended { index, outcome, elapsed: start.elapsed() }));
            });
        }
    }
}
