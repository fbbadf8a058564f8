//! Spreads whole jobs, such as surfaces or chunks of rows, over the threads.
//!
//! Results come in the order of the jobs, so a sum or a first error does not depend on timing. All callers share one
//! compiled copy of rayon's scheduler, which keeps the binary small; each use of rayon's own iterators compiles
//! another. Use those only for long lists of cheap items that each give one result.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::GRAIN;

/// Runs work on the items of an ordinary iterator in parallel. The iterator itself runs on the calling thread.
pub trait Jobs: Iterator<Item: Send> + Sized {
    /// The result of `work` for each item, in order. All the work is done before this returns.
    fn par_map<R: Send>(self, work: impl Fn(Self::Item) -> R + Sync) -> std::vec::IntoIter<R> {
        let slots = Vec::from_iter(self.map(|job| Mutex::new((Some(job), None))));
        run(slots.len(), &|number| {
            let (job, result) = &mut *slots[number].lock().expect("each slot is locked once");
            *result = job.take().map(&work);
        });
        let result = |slot: Mutex<(_, Option<R>)>| slot.into_inner().ok().and_then(|it| it.1).expect("every job ran");
        Vec::from_iter(slots.into_iter().map(result)).into_iter()
    }

    /// The items that `work` gives for each item, concatenated in order.
    fn par_concat<I: IntoIterator<Item: Send>>(self, work: impl Fn(Self::Item) -> I + Sync) -> Vec<I::Item> {
        // Boxed, since many short parts would be mostly spare capacity.
        let parts = self.par_map(|job| Box::<[_]>::from_iter(work(job)));
        let mut all = Vec::with_capacity(parts.as_slice().iter().map(|part| part.len()).sum());
        for part in parts {
            all.append(&mut part.into_vec());
        }
        all
    }

    /// Calls `work` with each item.
    fn par_each(self, work: impl Fn(Self::Item) + Sync) {
        self.par_map(work);
    }
}

impl<I: Iterator<Item: Send>> Jobs for I {}

#[inline(never)]
fn run(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(work);
}

/// Cuts `0..count` into ranges of `length`, of which the last may be shorter.
pub fn ranges(count: usize, length: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(length).map(move |start| start..count.min(start + length))
}

/// The indices below `count` that pass `test`, in ascending order.
pub fn indices_where(count: usize, test: impl Fn(u32) -> bool + Sync) -> Vec<u32> {
    ranges(count, GRAIN).par_concat(|range| (range.start as u32..range.end as u32).filter(|&number| test(number)))
}

/// Replaces each value by `change(index, value)`, in parallel.
pub fn update<T: Copy + Send>(values: &mut [T], change: impl Fn(usize, T) -> T + Sync) {
    values.chunks_mut(GRAIN).enumerate().par_each(|(chunk, values)| {
        for (number, value) in (chunk * GRAIN..).zip(values) {
            *value = change(number, *value);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_their_jobs() {
        let mut values = Vec::from_iter(0..1000);
        let before = Vec::from_iter(values.iter_mut().par_map(|value| std::mem::replace(value, -*value)));
        assert!(before.into_iter().eq(0..1000) && values.into_iter().eq((0..1000).map(|it| -it)));
        for count in [0, 1, GRAIN, 3 * GRAIN + 1] {
            assert!(indices_where(count, |it| it % 3 == 0).into_iter().eq((0..count as u32).step_by(3)));
        }
    }
}
