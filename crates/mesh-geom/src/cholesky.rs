//! Solves a symmetric positive definite system that has one unknown point for each vertex of a flat mesh.
//!
//! The factors are made row by row as in Davis, "Direct Methods for Sparse Linear Systems" (2006), in the order of
//! George, "Nested Dissection of a Regular Finite Element Mesh" (1973).

use glam::DVec2;

use crate::{Buckets, NONE, bounds_2d};

/// A sum of terms. One off the diagonal stands for its mirror image too.
pub struct Matrix {
    pub diagonal: Vec<f64>,
    pub places: Vec<[u32; 2]>,
    pub values: Vec<f64>,
}

/// `L D Lᵀ`, with `L` by columns.
pub struct Factors {
    order: Vec<u32>,
    pivots: Vec<f64>,
    starts: Vec<usize>,
    rows: Vec<u32>,
    values: Vec<f64>,
}

impl Factors {
    /// `layout` says roughly where each vertex lies, which guides the order of elimination.
    pub fn new(matrix: &Matrix, layout: &[DVec2]) -> Self {
        let (count, ends) = (layout.len(), matrix.places.as_flattened());
        let terms = Buckets::new(ends, count);
        let mut order: Vec<u32> = (0..count as u32).collect();
        dissect(&mut order, layout, &mut vec![false; count], &|vertex, is_marked| {
            terms.get(vertex as usize).iter().any(|&end| is_marked[ends[end as usize ^ 1] as usize])
        });
        let mut ranks = vec![0; count];
        order.iter().enumerate().for_each(|(rank, &vertex)| ranks[vertex as usize] = rank);
        let left_of_diagonal = |row: usize| {
            let entry = |&end: &u32| (ranks[ends[end as usize ^ 1] as usize], matrix.values[end as usize / 2]);
            terms.get(order[row] as usize).iter().map(entry).filter(move |&(column, _)| column < row)
        };

        let (mut parents, mut seen, mut starts) = (vec![NONE; count], vec![0; count], vec![0; count + 1]);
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
        (0..count).for_each(|column| starts[column + 1] += starts[column]);

        let (mut rows, mut values) = (vec![0u32; starts[count]], vec![0.0; starts[count]]);
        let (mut filled, mut pivots, mut work) = (starts.clone(), vec![0.0; count], vec![0.0; count]);
        let (mut pattern, mut dense) = (Vec::new(), Vec::new());
        // Along a divide, each column has the rows of the one before, except its own.
        let is_like_next = |column: usize| {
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
                while pattern.pop_if(|next| *next == last + 1 && is_like_next(last)).is_some() {
                    last += 1;
                }
                // Gathered once for all of those columns, which then need no indices.
                let below = starts[last]..filled[last];
                dense.clear();
                dense.extend(work[first..=last].iter_mut().map(std::mem::take));
                dense.extend(rows[below.clone()].iter().map(|&below| work[below as usize]));
                for (at, column) in (first..last + 1).enumerate() {
                    let (value, span) = (dense[at], starts[column]..filled[column]);
                    dense[at + 1..]
                        .iter_mut()
                        .zip(&values[span.clone()])
                        .for_each(|(sum, factor)| *sum -= factor * value);
                    (rows[span.end], values[span.end]) = (row as u32, value / pivots[column]);
                    pivots[row] -= values[span.end] * value;
                    filled[column] += 1;
                }
                rows[below]
                    .iter()
                    .zip(&dense[last + 1 - first..])
                    .for_each(|(&below, &sum)| work[below as usize] = sum);
            }
        }
        Self { order, pivots, starts, rows, values }
    }

    /// Replaces the right-hand side by the solution.
    pub fn solve(&self, points: &mut [DVec2]) {
        let mut work: Vec<DVec2> = self.order.iter().map(|&vertex| points[vertex as usize]).collect();
        let entries = |column: usize| {
            let span = self.starts[column]..self.starts[column + 1];
            self.rows[span.clone()].iter().zip(&self.values[span])
        };
        for column in 0..work.len() {
            let known = work[column];
            entries(column).for_each(|(&row, &factor)| work[row as usize] -= known * factor);
        }
        for column in (0..work.len()).rev() {
            let later: DVec2 = entries(column).map(|(&row, &factor)| work[row as usize] * factor).sum();
            work[column] = work[column] / self.pivots[column] - later;
            points[self.order[column] as usize] = work[column];
        }
    }
}

/// Orders `vertices` as two halves that share no edge, and then those between them.
fn dissect(vertices: &mut [u32], layout: &[DVec2], marks: &mut [bool], touches: &impl Fn(u32, &[bool]) -> bool) {
    if vertices.len() <= 12 {
        return vertices.sort_unstable();
    }
    let [low, high] = bounds_2d(vertices.iter().map(|&vertex| layout[vertex as usize]));
    let (axis, half) = ((high - low).max_position(), vertices.len() / 2);
    let place = |vertex: u32| layout[vertex as usize][axis];
    vertices.select_nth_unstable_by(half, |&a, &b| place(a).total_cmp(&place(b)).then(a.cmp(&b)));
    // The hub of a fan touches all of the other half, so both halves are tried for the shorter divide.
    let mut move_divide_to_end = |own: &mut [u32], other: &[u32]| {
        other.iter().for_each(|&vertex| marks[vertex as usize] = true);
        let mut inner = 0;
        for at in 0..own.len() {
            if !touches(own[at], marks) {
                own.swap(at, inner);
                inner += 1;
            }
        }
        other.iter().for_each(|&vertex| marks[vertex as usize] = false);
        own.len() - inner
    };
    let (first, second) = vertices.split_at_mut(half);
    let divides = [move_divide_to_end(first, second), move_divide_to_end(second, first)];
    let (whole, divide) = if divides[0] < divides[1] {
        vertices.rotate_left(half);
        (vertices.len() - half, divides[0])
    } else {
        (half, divides[1])
    };
    let (halves, between) = vertices.split_at_mut(vertices.len() - divide);
    between.sort_unstable();
    dissect(&mut halves[..whole], layout, marks, touches);
    dissect(&mut halves[whole..], layout, marks, touches);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_the_points_that_made_the_right_hand_side() {
        let mut random = fastrand::Rng::with_seed(3);
        let points: Vec<DVec2> = (0..300).map(|_| DVec2::new(random.f64(), random.f64())).collect();
        let mut matrix = Matrix { diagonal: vec![1.0; 300], places: Vec::new(), values: Vec::new() };
        let mut product = points.clone();
        for _ in 0..900 {
            let (a, weight) = (random.usize(..300), random.f64());
            let b = (a + random.usize(1..300)) % 300;
            matrix.places.push([a as u32, b as u32]);
            matrix.values.push(-weight);
            for [own, other] in [[a, b], [b, a]] {
                matrix.diagonal[own] += weight;
                product[own] += (points[own] - points[other]) * weight;
            }
        }
        Factors::new(&matrix, &points).solve(&mut product);
        assert!(product.iter().zip(&points).all(|(found, point)| found.distance(*point) < 1e-12));
    }
}
