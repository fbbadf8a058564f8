//! Groups the corners at each point into *fans* that share one value, such as a normal. Points are independent,
//! so they go in parallel, and the work at one is never worse than sorting its corners.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::Vec3;
use rayon::prelude::*;

use crate::parallel::{Jobs, ranges};
use crate::{Buckets, GRAIN};

const POINTS_PER_TASK: usize = 1 << 12;

/// On an edge with many triangles, each is compared with this many others.
const MAX_NEIGHBOURS: usize = 8;

/// The next corner of the same triangle, where corner `3t + k` is corner `k` of triangle `t`.
#[inline]
pub fn next_corner(corner: usize) -> usize {
    if corner % 3 == 2 { corner - 2 } else { corner + 1 }
}

/// The previous corner of the same triangle.
#[inline]
pub fn previous_corner(corner: usize) -> usize {
    if corner.is_multiple_of(3) { corner + 2 } else { corner - 1 }
}

/// The angle with this cosine, in radians; 0 for NaN, which an edge without length gives.
#[inline]
pub fn arc_cosine(cosine: f32) -> f32 {
    if cosine.is_nan() { 0.0 } else { libm::acosf(cosine.clamp(-1.0, 1.0)) }
}

/// The cosine of an angle in degrees, lowered a little so that a fold of exactly that angle is within it.
pub fn cosine_limit(degrees: f64) -> f32 {
    libm::cos(degrees.to_radians()) as f32 - 1e-6
}

/// The triangle corners at one point, and a union-find that joins them into fans. A *place* is an index into `corners`.
#[derive(Default)]
pub struct Star {
    /// The corner indices, in ascending order.
    pub corners: Vec<u32>,
    parents: Vec<u32>,
    /// Scratch space for sorting.
    keyed: Vec<u64>,
}

/// One triangle's edge at the point of a [`Star`].
#[derive(Clone, Copy)]
pub struct Spoke {
    /// The triangle's corner at the point, as an index into [`Star::corners`].
    pub place: usize,
    /// Whether the triangle runs away from the point along it.
    pub outgoing: bool,
}

impl Star {
    /// The lowest place in the fan of `place`, which stands for that fan.
    #[inline]
    pub fn root(&mut self, mut place: usize) -> usize {
        while self.parents[place] as usize != place {
            self.parents[place] = self.parents[self.parents[place] as usize];
            place = self.parents[place] as usize;
        }
        place
    }

    /// Joins the fans of the places `a` and `b`.
    #[inline]
    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b)] = a.min(b) as u32;
    }

    /// Joins the corners for which `key` gives the same value, unless that is `None`.
    pub fn join_by_key(&mut self, key: impl Fn(usize) -> Option<u32>) {
        let mut keyed = std::mem::take(&mut self.keyed);
        keyed.clear();
        keyed.extend(
            (0..self.corners.len()).filter_map(|it| Some(u64::from(key(self.corners[it] as usize)?) << 32 | it as u64)),
        );
        keyed.sort_unstable();
        for pair in keyed.windows(2).filter(|pair| pair[0] >> 32 == pair[1] >> 32) {
            self.join(pair[0] as u32 as usize, pair[1] as u32 as usize);
        }
        self.keyed = keyed;
    }

    /// Calls `meet` with each pair of triangles that share an edge here. `points` gives each corner's point.
    pub fn for_each_shared_edge(&mut self, points: &[u32], mut meet: impl FnMut(&mut Self, Spoke, Spoke)) {
        let mut keyed = std::mem::take(&mut self.keyed);
        keyed.clear();
        for (place, &corner) in (0u64..).zip(&self.corners) {
            let [next, previous] = [next_corner, previous_corner].map(|step| u64::from(points[step(corner as usize)]));
            keyed.extend([next << 32 | place << 1 | 1, previous << 32 | place << 1]);
        }
        keyed.sort_unstable();
        let spoke = |key: u64| Spoke { place: (key as u32 >> 1) as usize, outgoing: key & 1 == 1 };
        for edge in keyed.chunk_by(|a, b| a >> 32 == b >> 32) {
            for later in 1..edge.len() {
                for earlier in later.saturating_sub(MAX_NEIGHBOURS)..later {
                    meet(self, spoke(edge[earlier]), spoke(edge[later]));
                }
            }
        }
        self.keyed = keyed;
    }
}

/// The fans of a whole mesh.
pub struct Fans<V> {
    /// For each corner, the index of its fan.
    pub labels: Vec<u32>,
    /// The value of each fan.
    pub values: Vec<V>,
}

/// Receives the fans that are found at each point.
pub struct Output<'a, V> {
    /// The value of each fan so far; push one to start a new fan.
    pub values: Vec<V>,
    labels: &'a [AtomicU32],
}

impl<V> Output<'_, V> {
    /// Puts `corner` in the fan at `index` of [`values`](Self::values).
    pub fn assign(&self, corner: u32, index: usize) {
        self.labels[corner as usize].store(index as u32, Relaxed);
    }
}

/// Finds the fans by calling `resolve` at each point. `points` gives the point of each corner. `resolve` gets a
/// [`Star`] with every corner in a fan of its own, scratch space `S`, and the [`Output`] to assign each corner in.
pub fn build<V: Send + Clone, S: Default>(
    points: &[u32],
    point_count: usize,
    resolve: impl Fn(&mut Star, &mut S, &mut Output<V>) + Sync,
) -> Fans<V> {
    let (buckets, labels) = rayon::join(
        || Buckets::new(points, point_count),
        || points.iter().map(|_| AtomicU32::new(0)).collect::<Vec<_>>(),
    );
    let task = |range: Range<usize>| {
        let mut star = Star::default();
        let mut scratch = S::default();
        let mut output = Output { values: Vec::with_capacity(POINTS_PER_TASK.min(point_count)), labels: &labels };
        for point in range {
            buckets.get(point).clone_into(&mut star.corners);
            star.parents.clear();
            star.parents.extend(0..star.corners.len() as u32);
            if !star.corners.is_empty() {
                resolve(&mut star, &mut scratch, &mut output);
            }
        }
        output.values
    };
    let values: Vec<Vec<V>> = ranges(point_count, POINTS_PER_TASK).par_map(task).collect();
    let offsets: Vec<u32> =
        values.iter().scan(0, |next, it| Some(std::mem::replace(next, *next + it.len() as u32))).collect();
    let mut labels: Vec<u32> = labels.into_iter().map(AtomicU32::into_inner).collect();
    labels.chunks_mut(GRAIN).zip(points.chunks(GRAIN)).par_each(|(labels, points)| {
        for (label, &point) in labels.iter_mut().zip(points) {
            *label += offsets[point as usize / POINTS_PER_TASK];
        }
    });
    Fans { labels, values: values.concat() }
}

impl<V> Fans<V> {
    /// The sum of each fan's `contribution`s, added in the order of the corners.
    pub fn sums(&self, contribution: impl Fn(usize) -> Vec3) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; self.values.len()];
        for (corner, &label) in self.labels.iter().enumerate() {
            sums[label as usize] += contribution(corner);
        }
        sums
    }
}

/// The entry of `table` for each vertex's label, and `unused` for a vertex that has none.
pub fn per_vertex<T: Copy + Send + Sync>(labels: &[u32], table: &[T], unused: T) -> Vec<T> {
    let values = labels.par_iter().with_min_len(GRAIN).map(|&label| *table.get(label as usize).unwrap_or(&unused));
    values.collect()
}
