//! Axis-aligned bounding boxes and smallest enclosing spheres.
//!
//! The sphere is found by pivoting, as in Gärtner, "Fast and Robust Smallest Enclosing Balls" (1999): keep the few
//! points that define the sphere, add the farthest outsider, and solve that small set exactly.

use glam::{DMat3, DVec2, DVec3, Vec3};

use crate::GRAIN;
use crate::parallel::Jobs;

/// Each pivot grows the sphere, and real inputs take about ten. The limit guards against rounding.
const MAX_PIVOTS: usize = 200;

/// A point counts as inside while its squared distance exceeds the squared radius by no more than this fraction.
const SPHERE_TOLERANCE: f64 = 1e-10;

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Aabb {
    /// The box that holds no point. A union with it changes nothing.
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// The bounding box of `points`, computed in parallel. [`Aabb::around`] is quicker for a few.
    pub fn of(points: &[Vec3]) -> Self {
        let chunks = points.chunks(4 * GRAIN).par_map(Self::of_chunk);
        let found = chunks.fold(Self::EMPTY, Self::union);
        // Adding zero turns -0 into 0: which of them wins a tie must not depend on how the work was split.
        Self { min: found.min + 0.0, max: found.max + 0.0 }
    }

    /// Takes four points at a time, whose twelve coordinates fill three vector registers.
    fn of_chunk(points: &[Vec3]) -> Self {
        let (fours, rest) = points.as_chunks::<4>();
        let (mut min, mut max) = ([f32::INFINITY; 12], [f32::NEG_INFINITY; 12]);
        for &four in fours {
            let values: [f32; 12] = bytemuck::cast(four);
            for lane in 0..12 {
                min[lane] = if min[lane] < values[lane] { min[lane] } else { values[lane] };
                max[lane] = if max[lane] > values[lane] { max[lane] } else { values[lane] };
            }
        }
        let [min, max]: [[Vec3; 4]; 2] = bytemuck::cast([min, max]);
        (0..4).fold(Self::around(rest.iter().copied()), |all, lane| all.union(Self { min: min[lane], max: max[lane] }))
    }

    /// The bounding box of a few points.
    #[inline]
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, point| all.union(Self { min: point, max: point }))
    }

    /// The smallest box that holds both boxes.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Whether the two boxes have a point in common.
    #[inline]
    pub fn touches(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    /// The box with `margin` added on every side.
    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Whether the box holds no point.
    pub fn is_empty(&self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    /// Half the surface area. The chance that a random ray hits the box is proportional to it.
    #[inline]
    pub fn half_area(&self) -> f64 {
        let size = self.max.as_dvec3() - self.min.as_dvec3();
        size.x * size.y + size.y * size.z + size.z * size.x
    }

    /// The length from corner to corner; 0 for an empty box.
    pub fn diagonal(&self) -> f64 {
        if self.is_empty() { 0.0 } else { self.max.as_dvec3().distance(self.min.as_dvec3()) }
    }
}

/// A bounding sphere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    /// The centre.
    pub center: Vec3,
    /// The radius, in the units of the points.
    pub radius: f32,
}

impl Sphere {
    /// The smallest sphere around all of `point_sets`, which still encloses them after rounding to `f32`. Returns
    /// `None` if there are no points.
    pub fn smallest(point_sets: &[&[Vec3]]) -> Option<Self> {
        let mut center = point_sets.iter().find_map(|points| points.first())?.as_dvec3();
        let mut support = vec![center];
        let mut radius_squared = 0.0;
        for _ in 0..MAX_PIVOTS {
            let (distance_squared, outsider) = farthest(point_sets, center);
            if distance_squared <= radius_squared * (1.0 + SPHERE_TOLERANCE) {
                break;
            }
            (center, radius_squared, support) = enclose_with(&support, outsider);
        }
        let center = center.as_vec3();
        let radius = round_up(farthest(point_sets, center.as_dvec3()).0.sqrt());
        // Adding zero turns -0 into 0.
        Some(Self { center: center + 0.0, radius })
    }
}

/// The smallest `f32` that is not below `value`.
pub(crate) fn round_up(value: f64) -> f32 {
    let rounded = value as f32;
    if f64::from(rounded) < value { rounded.next_up() } else { rounded }
}

/// The squared distance to the farthest point, and the first point at that distance.
fn farthest(point_sets: &[&[Vec3]], center: DVec3) -> (f64, DVec3) {
    let none = (0.0, center);
    let farther = |a: (f64, DVec3), b: (f64, DVec3)| if b.0 > a.0 { b } else { a };
    let in_chunk = |chunk: &[Vec3]| {
        chunk.iter().map(|point| (point.as_dvec3().distance_squared(center), point.as_dvec3())).fold(none, farther)
    };
    let in_set = |points: &&[Vec3]| points.chunks(4 * GRAIN).par_map(in_chunk).fold(none, farther);
    point_sets.iter().map(in_set).fold(none, farther)
}

/// The smallest sphere round `support` and through `pivot`: its centre, squared radius and defining points.
fn enclose_with(support: &[DVec3], pivot: DVec3) -> (DVec3, f64, Vec<DVec3>) {
    let mut best = (pivot, f64::INFINITY, vec![pivot]);
    for subset in 1..1u32 << support.len() {
        let mut chosen: Vec<DVec3> =
            (0..support.len()).filter(|bit| subset >> bit & 1 == 1).map(|bit| support[bit]).collect();
        let offset = match chosen.iter().map(|point| point - pivot).collect::<Vec<_>>()[..] {
            [a] => a / 2.0,
            [a, b] => equidistant([a, b, a.cross(b)], DVec3::new(a.length_squared(), b.length_squared(), 0.0)),
            [a, b, c] => equidistant([a, b, c], DVec3::new(a.length_squared(), b.length_squared(), c.length_squared())),
            _ => continue,
        };
        let center = pivot + offset;
        let reach = support.iter().map(|point| point.distance_squared(center)).fold(offset.length_squared(), f64::max);
        if offset.is_finite() && reach < best.1 {
            chosen.push(pivot);
            best = (center, reach, chosen);
        }
    }
    best
}

/// Solves `2 row · x = right` for each row.
fn equidistant([a, b, c]: [DVec3; 3], right: DVec3) -> DVec3 {
    DMat3::from_cols(a, b, c).transpose().inverse() * right / 2.0
}

/// The minimum and the maximum corner of the bounding rectangle of `points`.
pub fn bounds_2d(points: impl Iterator<Item = DVec2>) -> [DVec2; 2] {
    points.fold([DVec2::INFINITY, DVec2::NEG_INFINITY], |[low, high], point| [low.min(point), high.max(point)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn radius(points: &[[f32; 3]]) -> f32 {
        Sphere::smallest(&[bytemuck::cast_slice(points)]).unwrap().radius
    }

    #[test]
    fn a_box_takes_in_a_point_at_any_place_in_the_list() {
        for (count, at) in (2..12).flat_map(|count| (0..count).map(move |at| (count, at))) {
            let mut points = vec![Vec3::new(1.0, 2.0, 3.0); count];
            points[at] = Vec3::new(4.0, -5.0, 6.0);
            assert_eq!(Aabb::of(&points), Aabb { min: Vec3::new(1.0, -5.0, 3.0), max: Vec3::new(4.0, 2.0, 6.0) });
        }
        assert!(Aabb::of(&[]).is_empty());
    }

    #[test]
    fn closed_forms() {
        assert_eq!(radius(&[[3.0; 3]; 4]), 0.0);
        assert_eq!(radius(&[[0.0, 0.1, 0.0], [-2.0, 0.0, 0.0], [2.0, 0.0, 0.0]]), 2.0);
        let equilateral = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        assert!((radius(&equilateral) - (2.0f32 / 3.0).sqrt()).abs() < 1e-6);
        let tetrahedron = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
        assert!((radius(&tetrahedron) - 3f32.sqrt()).abs() < 1e-6);
    }

    #[test]
    fn no_nearby_centre_does_better() {
        let mut random = fastrand::Rng::with_seed(2);
        for count in 2..60 {
            let mut point = || Vec3::new(random.f32(), random.f32() * 2.0, random.f32() * 0.5);
            let points: Vec<Vec3> = (0..count).map(|_| point()).collect();
            let sphere = Sphere::smallest(&[&points]).unwrap();
            let reach = |center: Vec3| farthest(&[&points], center.as_dvec3()).0.sqrt();
            assert!(reach(sphere.center) <= f64::from(sphere.radius));
            for _ in 0..200 {
                let moved = sphere.center + (point() - Vec3::new(0.5, 1.0, 0.25)) * 0.01;
                assert!(reach(moved) > f64::from(sphere.radius) - 1e-6);
            }
        }
    }
}
