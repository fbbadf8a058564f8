//! Rasterises a chart conservatively: its *footprint* is the cells of the page that it and its padding touch.

use glam::DVec2;

/// Rounding that must not cost a whole cell.
const SLACK: f64 = 1e-9;

/// The cells from `start` up to `end` in one row.
#[derive(Clone, Copy)]
pub struct Run {
    pub row: usize,
    pub start: usize,
    pub end: usize,
}

#[derive(Default)]
pub struct Footprint {
    /// The longest run first, and then far-apart rows early, so that a collision shows soon.
    pub runs: Vec<Run>,
    pub width: usize,
    pub height: usize,
    /// The mean row of the cells.
    pub center: f64,
}

/// Buffers for [`Footprint::new`].
#[derive(Default)]
pub struct Scratch {
    /// A row, a column, and a change in the number of reasons for which the cells from there on are covered.
    steps: Vec<(u32, u32, i32)>,
    by_row: Vec<(u32, u32, i32)>,
    starts: Vec<usize>,
    runs: Vec<Run>,
}

/// The whole number of cells that `length` reaches into.
pub fn cells_up_to(length: f64) -> usize {
    let whole = (length - SLACK) as usize;
    whole + usize::from(length - SLACK > whole as f64)
}

impl Footprint {
    /// `border` is in cells, and starts at 0 on both axes. The padding is added above and to the right, so two
    /// charts whose footprints are apart have that much between them.
    pub fn new(border: impl Iterator<Item = [DVec2; 2]>, padding: f64, scratch: &mut Scratch) -> Self {
        let Scratch { steps, by_row, starts, runs } = scratch;
        let mut footprint = Self::default();
        steps.clear();
        for [from, to] in border {
            let (low, high) = if from.y < to.y { (from, to) } else { (to, from) };
            let slope = (high.x - low.x) / (high.y - low.y);
            let rows = (low.y + SLACK) as usize..cells_up_to(high.y + padding);
            footprint.height = footprint.height.max(rows.end);
            for row in rows {
                let bottom = row as f64 - padding;
                let top = row as f64 + 1.0;
                let middle = row as f64 + 0.5;
                let first = if bottom > low.y { low.x + slope * (bottom - low.y) } else { low.x };
                let last = if top < high.y { low.x + slope * (top - low.y) } else { high.x };
                let start = (first.min(last) + SLACK) as u32;
                let end = cells_up_to(first.max(last) + padding) as u32;
                steps.extend([(row as u32, start, 1), (row as u32, end, -1)]);
                // Between the sides, the winding number along the middle of the row tells what is inside.
                if low.y <= middle && middle < high.y {
                    let (leads_in, outer) = if from.y > to.y { (1, start) } else { (-1, end) };
                    steps.push((row as u32, outer, leads_in));
                }
            }
        }

        // A counting sort by row.
        starts.clear();
        starts.resize(footprint.height + 1, 0);
        for step in steps.iter() {
            starts[step.0 as usize + 1] += 1;
        }
        for row in 0..footprint.height {
            starts[row + 1] += starts[row];
        }
        by_row.clone_from(steps);
        for &step in steps.iter() {
            by_row[starts[step.0 as usize]] = step;
            starts[step.0 as usize] += 1;
        }
        runs.clear();
        for steps in by_row.chunk_by_mut(|a, b| a.0 == b.0) {
            steps.sort_unstable_by_key(|&(_, column, change)| 2 * column + u32::from(change < 0));
            let mut depth = 0;
            let mut start = 0;
            for &mut (row, column, change) in steps {
                if depth == 0 {
                    start = column;
                }
                depth += change;
                if depth == 0 && column > start {
                    runs.push(Run { row: row as usize, start: start as usize, end: column as usize });
                }
            }
        }

        let cells: usize = runs.iter().map(|run| run.end - run.start).sum();
        footprint.center = runs.iter().map(|run| run.row * (run.end - run.start)).sum::<usize>() as f64 / cells as f64;
        footprint.width = runs.iter().map(|run| run.end).max().unwrap_or(0);
        // Bit-reversed order spreads the first few runs over the whole height.
        let slots = runs.len().next_power_of_two().max(2);
        let scattered = (0..slots).map(|slot| slot.reverse_bits() >> (usize::BITS - slots.ilog2()));
        footprint.runs = scattered.filter_map(|at| runs.get(at).copied()).collect();
        let length = |at: usize| footprint.runs[at].end - footprint.runs[at].start;
        if let Some(longest) = (0..runs.len()).max_by_key(|&at| length(at)) {
            footprint.runs.swap(0, longest);
        }
        footprint
    }
}
