//! The distance between two surfaces, from each to the other.
//!
//! The mean is sampled on a regular subdivision, as in Cignoni, Rocchini and Scopigno, "Metro"
//! (1998). The maximum is then refined by splitting the cells that could still hold it: the
//! distance to one triangle is convex, so over a cell it is largest at a corner.

use std::cell::Cell as Counter;
use std::collections::BinaryHeap;
use std::fmt;

use glam::{DVec3, Vec3};
use mesh_core::Aabb;
use mesh_geom::bvh::Bvh;
use mesh_geom::distance_squared_to_triangle;
use mesh_geom::parallel::{Jobs, ranges};

use super::findings::format_amount;
use super::view::Elements;
use super::{Context, Place};

/// The number of samples to aim for. They are spread by area, with at least one on each triangle.
const SAMPLES: f64 = 16384.0;
/// Neighbouring samples are taken together in runs, which share cached tree nodes.
const SAMPLES_PER_RUN: usize = 16;
/// The budget of point-to-triangle tests is this many, plus `TESTS_PER_SAMPLE` for each sample.
const BASE_TESTS: usize = 1 << 23;
const TESTS_PER_SAMPLE: usize = 64;
const MAX_SPLITS: usize = 1 << 13;
/// The search ends when the maximum is known to within this fraction.
const ACCURACY: f64 = 1e-3;
/// The upper bound is printed only if it exceeds the maximum found by more than this factor.
const NOTABLE_BOUND: f64 = 1.05;

/// How far the triangles of each side are from those of the other, in scene units.
#[derive(Clone, Debug, serde::Serialize)]
pub struct SurfaceDistance {
    /// The larger of the two maxima: the Hausdorff distance.
    pub max: f64,
    /// The mean distance over the area of both sides.
    pub mean: f64,
    /// From the points of A to the surface of B.
    pub a_to_b: OneWay,
    /// From the points of B to the surface of A.
    pub b_to_a: OneWay,
}

/// How far the points of one surface are from the other. A triangle that both have counts as 0.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct OneWay {
    /// The largest distance that was found.
    pub max: f64,
    /// An upper bound on the distance; `None` if the search ran out of budget before it saw every
    /// triangle.
    pub at_most: Option<f64>,
    /// The mean distance, weighted by area.
    pub mean: f64,
    /// Where `max` is; `None` if every triangle has a partner.
    pub place: Option<Place>,
}

impl fmt::Display for OneWay {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let uncertainty = match self.at_most {
            None => " or more".to_owned(),
            Some(bound) if bound > NOTABLE_BOUND * self.max => format!(" (at most {})", format_amount(bound)),
            Some(_) => String::new(),
        };
        write!(formatter, "mean {}, max {}{uncertainty}", format_amount(self.mean), format_amount(self.max))?;
        match &self.place {
            Some(place) => write!(formatter, "; {place}"),
            None => Ok(()),
        }
    }
}

type Triangle = [Vec3; 3];

fn triangle(elements: &Elements, element: u32) -> Option<Triangle> {
    let corners = [0, 1, 2].map(|corner| elements.get(element).point(corner));
    corners.iter().all(|corner| corner.is_finite()).then_some(corners)
}

fn area(triangle: Triangle) -> f64 {
    let [a, b, c] = triangle.map(|corner| corner.as_dvec3());
    (b - a).cross(c - a).length() / 2.0
}

pub(super) fn measure(
    context: &Context,
    elements: &[Elements; 2],
    unpaired: &[Vec<u32>; 2],
) -> Option<SurfaceDistance> {
    if unpaired.iter().all(Vec::is_empty) {
        return None;
    }
    let all = elements.each_ref().map(|all| {
        ranges(all.count(), mesh_geom::GRAIN)
            .par_concat(|range| range.filter_map(|element| triangle(all, element as u32)))
    });
    if all.iter().any(Vec::is_empty) {
        return None;
    }
    let areas = all.each_ref().map(|all| all.iter().map(|&corners| area(corners)).sum::<f64>());
    let way = |side: usize| {
        let from: Vec<_> =
            unpaired[side].iter().filter_map(|&element| Some((element, triangle(&elements[side], element)?))).collect();
        if from.is_empty() {
            return OneWay { at_most: Some(0.0), ..OneWay::default() };
        }
        let theirs = &all[1 - side];
        let target =
            Target { tree: Bvh::build(theirs.len(), 4, |index| Aabb::around(theirs[index])), triangles: theirs };
        let mut search = Search { target, farthest: (0.0, from[0].0, from[0].1[0]), cells: BinaryHeap::new() };
        let (integral, is_complete) = search.sample(&from);
        if is_complete {
            search.try_corners();
        }
        let bound = search.refine(context.length);
        let at_most = is_complete.then_some(bound);
        let (max, element, point) = search.farthest;
        let place = Some(elements[side].get(element).place(context, side, point.as_dvec3()));
        OneWay { max, at_most, mean: if areas[side] > 0.0 { integral / areas[side] } else { 0.0 }, place }
    };
    let (a_to_b, b_to_a) = rayon::join(|| way(0), || way(1));
    let mean = (a_to_b.mean * areas[0] + b_to_a.mean * areas[1]) / (areas[0] + areas[1]).max(f64::MIN_POSITIVE);
    Some(SurfaceDistance { max: a_to_b.max.max(b_to_a.max), mean, a_to_b, b_to_a })
}

struct Target<'a> {
    tree: Bvh,
    triangles: &'a [Triangle],
}

/// Part of a triangle, measured at its centre.
#[derive(Clone, Copy)]
struct Cell {
    corners: Triangle,
    element: u32,
    distance: f64,
    /// An upper bound on the distance anywhere in the cell.
    bound: f64,
}

impl Ord for Cell {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.bound.total_cmp(&other.bound)
    }
}

impl PartialOrd for Cell {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cell {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Cell {}

fn center(corners: Triangle) -> Vec3 {
    (corners.iter().map(|corner| corner.as_dvec3()).sum::<DVec3>() / 3.0).as_vec3()
}

/// Cell `number` of a triangle that is divided into `cuts * cuts` cells.
fn subdivision(triangle: Triangle, cuts: usize, number: usize) -> Triangle {
    let [a, b, c] = triangle.map(|corner| corner.as_dvec3());
    let (row, column) = (number / cuts, number % cuts);
    // The cells beyond the diagonal of the square are the ones that point the other way.
    let grid = if row + column < cuts {
        [(row, column), (row + 1, column), (row, column + 1)]
    } else {
        [(cuts - row, cuts - column), (cuts - row - 1, cuts - column), (cuts - row, cuts - column - 1)]
    };
    grid.map(|(u, v)| ((a * (cuts - u - v) as f64 + b * u as f64 + c * v as f64) / cuts as f64).as_vec3())
}

impl Target<'_> {
    fn nearest(&self, point: Vec3, tests: &Counter<usize>) -> (Triangle, f64) {
        let (nearest, squared) = self.tree.nearest(point, 0.0, |index| {
            tests.set(tests.get() + 1);
            distance_squared_to_triangle(point, self.triangles[index])
        });
        (self.triangles[nearest], squared.sqrt())
    }

    fn cell(&self, corners: Triangle, element: u32, tests: &Counter<usize>) -> Cell {
        let (nearest, distance) = self.nearest(center(corners), tests);
        let squared = corners.map(|corner| distance_squared_to_triangle(corner, nearest));
        Cell { corners, element, distance, bound: squared.into_iter().fold(0.0, f64::max).sqrt() }
    }
}

struct Search<'a> {
    target: Target<'a>,
    /// The largest distance found so far, with its element and point.
    farthest: (f64, u32, Vec3),
    /// The cells that may hold a farther point.
    cells: BinaryHeap<Cell>,
}

impl Search<'_> {
    fn record(&mut self, distance: f64, element: u32, point: Vec3) {
        if distance > self.farthest.0 {
            self.farthest = (distance, element, point);
        }
    }

    fn keep(&mut self, cell: Cell) {
        self.record(cell.distance, cell.element, center(cell.corners));
        if cell.bound > self.farthest.0 {
            self.cells.push(cell);
        }
    }

    /// Returns the integral of the distance over `from`, and whether every sample was taken.
    fn sample(&mut self, from: &[(u32, Triangle)]) -> (f64, bool) {
        let total: f64 = from.iter().map(|&(_, triangle)| area(triangle)).sum();
        let cuts = |triangle| ((area(triangle) / total * SAMPLES).sqrt().ceil() as usize).max(1);
        let mut starts = vec![0];
        for &(_, triangle) in from {
            starts.push(starts[starts.len() - 1] + cuts(triangle).pow(2));
        }
        let count = starts[from.len()];
        let take_run = |target: &Target, run: usize| {
            let tests = Counter::new(0);
            let cell = |sample: usize| {
                let at = starts.partition_point(|&start| start <= sample) - 1;
                let (element, triangle) = from[at];
                let cuts = cuts(triangle);
                let cell = target.cell(subdivision(triangle, cuts, sample - starts[at]), element, &tests);
                (cell, area(triangle) / (cuts * cuts) as f64)
            };
            ((run * SAMPLES_PER_RUN..count.min((run + 1) * SAMPLES_PER_RUN)).map(cell).collect::<Vec<_>>(), tests.get())
        };

        // Runs are taken in bit-reversed order, so that they cover the surface evenly even if the
        // budget runs out.
        let runs = count.div_ceil(SAMPLES_PER_RUN);
        let bits = runs.next_power_of_two().trailing_zeros().max(1);
        let mut order =
            (0..1usize << bits).map(|run| run.reverse_bits() >> (usize::BITS - bits)).filter(|&run| run < runs);
        let mut taken = 0;
        let mut tests = 0;
        let mut integral = 0.0;
        let mut covered = 0.0;
        while taken < runs && tests < BASE_TESTS + TESTS_PER_SAMPLE * count {
            // Batches grow, so that the budget is checked often at first and costs little later.
            let batch: Vec<usize> = order.by_ref().take((taken / 2).clamp(4, 4096)).collect();
            for (cells, run_tests) in batch.iter().par_map(|&run| take_run(&self.target, run)) {
                for (cell, area) in cells {
                    integral += cell.distance * area;
                    covered += area;
                    self.keep(cell);
                }
                taken += 1;
                tests += run_tests;
            }
        }
        (if covered > 0.0 { integral * total / covered } else { 0.0 }, taken == runs)
    }

    /// Measures the corners of the cells, since the maximum is often at a vertex. Most searches end
    /// early, at a triangle within the known maximum.
    fn try_corners(&mut self) {
        let Target { tree, triangles } = &self.target;
        let known = self.farthest.0;
        let measure = |cell: &Cell| {
            cell.corners.map(|point| {
                let to = |triangle: usize| distance_squared_to_triangle(point, triangles[triangle]);
                (tree.nearest(point, known * known, to).1.sqrt(), cell.element, point)
            })
        };
        let farther = self.cells.as_slice().chunks(SAMPLES_PER_RUN).par_concat(|cells| {
            cells.iter().filter(|cell| cell.bound > known).flat_map(measure).filter(|&(distance, ..)| distance > known)
        });
        for (distance, element, point) in farther {
            self.record(distance, element, point);
        }
    }

    /// Splits the most promising cells, and returns an upper bound on the maximum.
    fn refine(&mut self, tolerance: f64) -> f64 {
        let tests = Counter::new(0);
        for _ in 0..MAX_SPLITS {
            let Some(cell) = self.cells.pop() else { break };
            for corner in cell.corners {
                self.record(self.target.nearest(corner, &tests).1, cell.element, corner);
            }
            if cell.bound <= (self.farthest.0 * (1.0 + ACCURACY)).max(tolerance) || tests.get() > BASE_TESTS {
                return cell.bound.max(self.farthest.0);
            }
            for part in 0..4 {
                self.keep(self.target.cell(subdivision(cell.corners, 2, part), cell.element, &tests));
            }
        }
        self.cells.peek().map_or(0.0, |cell| cell.bound).max(self.farthest.0)
    }
}
