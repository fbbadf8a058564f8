//! A bitmap of the cells of the page that are taken.

use super::footprint::{Footprint, Run};

/// A row and a column. Places are searched in this order.
pub type Place = [usize; 2];

pub struct Page {
    side: usize,
    words_in_row: usize,
    taken: Vec<u64>,
    /// For each row, no free stretch is longer than this.
    longest_gaps: Vec<usize>,
}

impl Page {
    pub fn new(side: usize) -> Self {
        // A spare word at the end of each row stops every search.
        let words_in_row = side / 64 + 2;
        Self { side, words_in_row, taken: vec![0; side * words_in_row], longest_gaps: vec![side; side] }
    }

    fn row(&self, row: usize) -> &[u64] {
        &self.taken[row * self.words_in_row..][..self.words_in_row]
    }

    /// The first column from `from` on that is `taken` or, without that, free. If there is none, the side of the page.
    fn next(&self, row: usize, from: usize, taken: bool) -> usize {
        let words = self.row(row);
        let flip = if taken { 0 } else { u64::MAX };
        let mut at = from / 64;
        let mut word = (words[from / 64] ^ flip) & u64::MAX << (from % 64);
        while word == 0 && at + 1 < words.len() {
            at += 1;
            word = words[at] ^ flip;
        }
        (64 * at + word.trailing_zeros() as usize).min(self.side)
    }

    /// The last taken column of `row` from `start` up to `end`.
    fn last_taken(&self, row: usize, start: usize, end: usize) -> Option<usize> {
        let words = self.row(row);
        let mut at = (end - 1) / 64;
        let mut word = words[at] & u64::MAX >> (63 - (end - 1) % 64);
        while word == 0 && at > start / 64 {
            at -= 1;
            word = words[at];
        }
        word.checked_ilog2().map(|bit| 64 * at + bit as usize).filter(|&column| column >= start)
    }

    /// The first place for `footprint` from `from` on and in a row below `row_limit`; else where the search stopped.
    pub fn find(&self, footprint: &Footprint, from: Place, row_limit: usize) -> Result<Place, Place> {
        let runs = &footprint.runs;
        let [mut row, mut column] = from;
        let row_limit = row_limit.min((self.side + 1).saturating_sub(footprint.height));
        while row < row_limit {
            // The runs are tested in a ring, since the last to be in the way is the likeliest to be so again.
            let mut suspect = 0;
            let mut clear = 0;
            while column + footprint.width <= self.side {
                let Run { row: rise, start, end } = runs[suspect];
                if self.longest_gaps[row + rise] < end - start {
                    break;
                }
                if let Some(obstacle) = self.last_taken(row + rise, column + start, column + end) {
                    column = self.next(row + rise, obstacle, false) - start;
                    clear = 0;
                    continue;
                }
                clear += 1;
                if clear == runs.len() {
                    return Ok([row, column]);
                }
                suspect = if suspect + 1 == runs.len() { 0 } else { suspect + 1 };
            }
            row += 1;
            column = 0;
        }
        Err([row, column])
    }

    /// Marks the cells of `footprint` as taken.
    pub fn take(&mut self, footprint: &Footprint, [row, column]: Place) {
        for run in &footprint.runs {
            let start = column + run.start;
            let end = column + run.end;
            for at in start / 64..end.div_ceil(64) {
                let (low, high) = (start.max(64 * at) - 64 * at, end.min(64 * at + 64) - 64 * at);
                self.taken[(row + run.row) * self.words_in_row + at] |= u64::MAX >> (64 - (high - low)) << low;
            }
        }
    }

    /// Lets later searches pass over those of `rows` that are too full.
    pub fn measure_gaps(&mut self, rows: std::ops::Range<usize>) {
        for row in rows {
            let mut longest = 0;
            let mut end = 0;
            while end < self.side {
                let start = self.next(row, end, false);
                end = self.next(row, start, true);
                longest = longest.max(end - start);
            }
            self.longest_gaps[row] = longest;
        }
    }
}
