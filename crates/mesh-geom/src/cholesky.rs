//! Sparse Cholesky factorisation, for symmetric positive definite systems with one unknown 2D point for each vertex of
//! a flat mesh.
//!
//! The factors are made row by row as in Davis, "Direct Methods for Sparse Linear Systems" (2006), in the order of
//! George, "Nested Dissection of a Regular Finite Element Mesh" (1973).

use glam::DVec2;

use crate::{Buckets, NONE, bounds_2d};

/// Up to this many vertices are eliminated in index order, without further dissection.
const MAX_UNDISSECTED: usize = 12;

/// A sparse symmetric matrix, as a sum of entries.
pub struct SymmetricMatrix {
    /// The diagonal, with one value for each row.
    pub diagonal: Vec<f64>,
    /// The row and column of each entry off the diagonal. It stands for its mirror image too, and repeats add up.
    pub coordinates: Vec<[u32; 2]>,
    /// The value of each of those entries.
    pub values: Vec<f64>,
}

/// The factors `L D Lᵀ` of a [`SymmetricMatrix`], which solve it for any number of right-hand sides.
pub struct Cholesky {
    /// The vertices in the order of elimination.
    order: Vec<u32>,
    /// The diagonal `D`.
    pivots: Vec<f64>,
    /// `L` in compressed sparse column form: where each column starts in `rows` and `values`.
    starts: Vec<usize>,
    rows: Vec<u32>,
    values: Vec<f64>,
}

impl Cholesky {
    /// Factorises `matrix`, which must be positive definite. `layout` says roughly where each vertex lies, which
    /// guides the order of elimination.
    pub fn new(matrix: &SymmetricMatrix, layout: &[DVec2]) -> Self {
        let count = layout.len();
        let ends = matrix.coordinates.as_flattened();
        let terms = Buckets::new(ends, count);
        let mut order: Vec<u32> = (0..count as u32).collect();
        dissect(&mut order, layout, &mut vec![false; count], &|vertex, is_marked| {
            terms.get(vertex as usize).iter().any(|&end| is_marked[ends[end as usize ^ 1] as usize])
        });
        let mut ranks = vec![0; count];
        for (rank, &vertex) in order.iter().enumerate() {
            ranks[vertex as usize] = rank;
        }
        let left_of_diagonal = |row: usize| {
            let entry = |&end: &u32| (ranks[ends[end as usize ^ 1] as usize], matrix.values[end as usize / 2]);
            terms.get(order[row] as usize).iter().map(entry).filter(move |&(column, _)| column < row)
        };

        // The symbolic pass finds the elimination tree, and the number of entries in each column.
        let mut parents = vec![NONE; count];
        let mut seen = vec![0; count];
        let mut starts = vec![0; count + 1];
        for row in 0..count {
            seen[row] = row;
            for (mut column, _) in left_of_diagonal(row) {
                while std::mem::replace(&mut seen[column], row) != row {
                    parents[column] = parents[column].min(row as u32);
                    starts[column + 1] += 1;
                    column = parents[column] as usize;
                }
            }
        }
        for column in 0..count {
            starts[column + 1] += starts[column];
        }

        // The numeric pass.
        let mut rows = vec![0u32; starts[count]];
        let mut values = vec![0.0; starts[count]];
        let mut filled = starts.clone();
        let mut pivots = vec![0.0; count];
        let mut work = vec![0.0; count];
        let mut pattern = Vec::new();
        let mut dense = Vec::new();
        // Along a separator each column has the rows of the one before, except its own. Such a run is a supernode.
        let joins_next = |column: usize| {
            parents[column] as usize == column + 1
                && starts[column + 1] - starts[column] == starts[column + 2] - starts[column + 1] + 1
        };
        for row in 0..count {
            seen[row] = row;
            for (mut column, value) in left_of_diagonal(row) {
                work[column] += value;
                let path = pattern.len();
                while std::mem::replace(&mut seen[column], row) != row {
                    pattern.push(column);
                    column = parents[column] as usize;
                }
                pattern[path..].reverse();
            }
            pivots[row] = matrix.diagonal[order[row] as usize];
            while let Some(first) = pattern.pop() {
                let mut last = first;
                while pattern.pop_if(|next| *next == last + 1 && joins_next(last)).is_some() {
                    last += 1;
                }
                // The rows below a supernode are gathered once for all its columns, which then need no indices.
                let below = starts[last]..filled[last];
                dense.clear();
                dense.extend(work[first..=last].iter_mut().map(std::mem::take));
                dense.extend(rows[below.clone()].iter().map(|&below| work[below as usize]));
                for (at, column) in (first..last + 1).enumerate() {
                    let value = dense[at];
                    let span = starts[column]..filled[column];
                    for (sum, factor) in dense[at + 1..].iter_mut().zip(&values[span.clone()]) {
                        *sum -= factor * value;
                    }
                    rows[span.end] = row as u32;
                    values[span.end] = value / pivots[column];
                    pivots[row] -= values[span.end] * value;
                    filled[column] += 1;
                }
                for (&below, &sum) in rows[below].iter().zip(&dense[last + 1 - first..]) {
                    work[below as usize] = sum;
                }
            }
        }
        Self { order, pivots, starts, rows, values }
    }

    /// Solves the system for the right-hand side in `points`, and leaves the solution there.
    pub fn solve(&self, points: &mut [DVec2]) {
        let mut work: Vec<DVec2> = self.order.iter().map(|&vertex| points[vertex as usize]).collect();
        let entries = |column: usize| {
            let span = self.starts[column]..self.starts[column + 1];
            self.rows[span.clone()].iter().zip(&self.values[span])
        };
        for column in 0..work.len() {
            let known = work[column];
            for (&row, &factor) in entries(column) {
                work[row as usize] -= known * factor;
            }
        }
        for column in (0..work.len()).rev() {
            let later: DVec2 = entries(column).map(|(&row, &factor)| work[row as usize] * factor).sum();
            work[column] = work[column] / self.pivots[column] - later;
            points[self.order[column] as usize] = work[column];
        }
    }
}

/// Orders `vertices` as two halves that share no edge, followed by the separator between them.
fn dissect(vertices: &mut [u32], layout: &[DVec2], marks: &mut [bool], touches: &impl Fn(u32, &[bool]) -> bool) {
    if vertices.len() <= MAX_UNDISSECTED {
        vertices.sort_unstable();
        return;
    }
    let [low, high] = bounds_2d(vertices.iter().map(|&vertex| layout[vertex as usize]));
    let axis = (high - low).max_position();
    let half = vertices.len() / 2;
    let place = |vertex: u32| layout[vertex as usize][axis];
    vertices.select_nth_unstable_by(half, |&a, &b| place(a).total_cmp(&place(b)).then(a.cmp(&b)));
    // The hub of a fan touches all of the other half, so both halves are tried for the shorter separator.
    let mut move_separator_to_end = |own: &mut [u32], other: &[u32]| {
        for &vertex in other.iter() {
            marks[vertex as usize] = true;
        }
        let mut inner = 0;
        for at in 0..own.len() {
            if !touches(own[at], marks) {
                own.swap(at, inner);
                inner += 1;
            }
        }
        for &vertex in other.iter() {
            marks[vertex as usize] = false;
        }
        own.len() - inner
    };
    let (first, second) = vertices.split_at_mut(half);
    let separators = [move_separator_to_end(first, second), move_separator_to_end(second, first)];
    let (first_size, separator_size) = if separators[0] < separators[1] {
        vertices.rotate_left(half);
        (vertices.len() - half, separators[0])
    } else {
        (half, separators[1])
    };
    let (halves, separator) = vertices.split_at_mut(vertices.len() - separator_size);
    separator.sort_unstable();
    dissect(&mut halves[..first_size], layout, marks, touches);
    dissect(&mut halves[first_size..], layout, marks, touches);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn springs_between_two_fixed_ends_space_their_points_evenly() {
        const COUNT: u32 = 40;
        let matrix = SymmetricMatrix {
            diagonal: vec![2.0; COUNT as usize],
            coordinates: (1..COUNT).map(|vertex| [vertex - 1, vertex]).collect(),
            values: vec![-1.0; COUNT as usize - 1],
        };
        let expected: Vec<DVec2> = (1..=COUNT).map(|step| DVec2::new(1.0, -2.0) * f64::from(step)).collect();
        let mut points = vec![DVec2::ZERO; COUNT as usize];
        points[COUNT as usize - 1] = DVec2::new(1.0, -2.0) * f64::from(COUNT + 1);
        Cholesky::new(&matrix, &expected).solve(&mut points);
        assert!(points.iter().zip(&expected).all(|(found, point)| found.distance(*point) < 1e-10));
    }

    #[test]
    fn recovers_the_points_that_made_the_right_hand_side() {
        let mut random = fastrand::Rng::with_seed(3);
        let points: Vec<DVec2> = (0..300).map(|_| DVec2::new(random.f64(), random.f64())).collect();
        let mut matrix = SymmetricMatrix { diagonal: vec![1.0; 300], coordinates: Vec::new(), values: Vec::new() };
        let mut product = points.clone();
        for _ in 0..900 {
            let a = random.usize(..300);
            let weight = random.f64();
            let b = (a + random.usize(1..300)) % 300;
            matrix.coordinates.push([a as u32, b as u32]);
            matrix.values.push(-weight);
            for [own, other] in [[a, b], [b, a]] {
                matrix.diagonal[own] += weight;
                product[own] += (points[own] - points[other]) * weight;
            }
        }
        Cholesky::new(&matrix, &points).solve(&mut product);
        assert!(product.iter().zip(&points).all(|(found, point)| found.distance(*point) < 1e-12));
    }
}
