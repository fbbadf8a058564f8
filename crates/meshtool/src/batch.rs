//! Runs the tasks in parallel, and reports them in order.
//!
//! Tasks are admitted by size: small files run side by side, and a large one alone, with its own work spread over
//! the threads. Peak memory is therefore about that of the largest file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc;
use std::time::Instant;

use anyhow::{Context, Result};
use rayon::ThreadPool;

use crate::job::Outcome;
use crate::report::Reporter;

/// A file of this many bytes keeps every thread busy by itself.
const LARGE_FILE: u64 = 32 << 20;
const BYTES_PER_THREAD: u64 = 16 << 20;

/// With some tasks waiting, no thread idles while a result is reported.
const TASKS_PER_THREAD: u64 = 4;

pub fn threads(jobs: Option<u16>) -> Result<ThreadPool> {
    rayon::ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0).into()).build().context("threads cannot be started")
}

/// There is a task for each of `paths`, whose number `size` and `work` are given. `done` sees the outcomes in order.
pub fn run(
    paths: &[&Path],
    pool: &ThreadPool,
    reporter: &mut Reporter,
    size: impl Fn(usize) -> u64,
    work: impl Fn(usize) -> Outcome + Sync,
    mut done: impl FnMut(&Outcome),
) {
    let budget = BYTES_PER_THREAD * pool.current_num_threads() as u64;
    let share = |index: usize| match (paths.len() > 1).then(|| size(index)) {
        None | Some(LARGE_FILE..) => budget,
        Some(size) => size.clamp(BYTES_PER_THREAD / TASKS_PER_THREAD, budget),
    };

    let (sender, receiver) = mpsc::channel();
    pool.in_place_scope(|scope| {
        let mut waiting = (0..paths.len()).map(|index| (index, share(index))).peekable();
        let (mut free, mut finished, mut reported) = (budget, BTreeMap::new(), 0);
        while reported < paths.len() && !reporter.is_pointless() {
            while let Some((index, share)) = waiting.next_if(|&(_, share)| share <= free) {
                free -= share;
                reporter.started(paths[index]);
                let (sender, work) = (sender.clone(), &work);
                scope.spawn(move |_| {
                    let start = Instant::now();
                    let outcome = work(index);
                    drop(sender.send((index, share, outcome, start.elapsed())));
                });
            }
            let (index, share, outcome, elapsed) = receiver.recv().expect("a sender is held here");
            free += share;
            reporter.advance();
            finished.insert(index, (outcome, elapsed));
            while let Some((outcome, elapsed)) = finished.remove(&reported) {
                reporter.report(paths[reported], &outcome, Some(elapsed));
                done(&outcome);
                reported += 1;
            }
        }
    });
}
