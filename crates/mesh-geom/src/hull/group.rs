//! Small groups of points, stored as rows of X, Y and Z so that the compiler tests them with SIMD.

use glam::Vec3;

use crate::Aabb;

/// The number of points in a group.
pub const GROUP: usize = 32;

/// As many numbers as every CPU has in one register.
const LANES: usize = 4;

/// [`GROUP`] points. A group made from fewer repeats its last point.
pub struct Group([[f32; GROUP]; 3]);

impl Group {
    /// Up to [`GROUP`] points, relative to `origin`.
    pub fn of(points: &[Vec3], origin: Vec3) -> Self {
        let mut rows = [[0.0; GROUP]; 3];
        for at in 0..GROUP {
            (rows[0][at], rows[1][at], rows[2][at]) = (points[at.min(points.len() - 1)] - origin).into();
        }
        Self(rows)
    }

    pub fn bounds(&self) -> Aabb {
        let low = |axis: usize| -highest(&self.0[axis].map(|value| -value));
        let high = |axis: usize| highest(&self.0[axis]);
        Aabb { min: Vec3::new(low(0), low(1), low(2)), max: Vec3::new(high(0), high(1), high(2)) }
    }

    /// The height and the index of the first point that is highest along `direction`, if that is above `floor`.
    #[inline]
    pub fn highest_above(&self, floor: f32, direction: Vec3) -> Option<(f32, usize)> {
        first_highest_above(floor, &dots(&self.0, direction))
    }
}

/// The dot product of each point with `direction`.
#[inline]
pub fn dots<const N: usize>([x, y, z]: &[[f32; N]; 3], direction: Vec3) -> [f32; N] {
    let mut dots = [0.0; N];
    for at in 0..N {
        dots[at] = x[at] * direction.x + y[at] * direction.y + z[at] * direction.z;
    }
    dots
}

/// The highest of `values`, whose count is a multiple of [`LANES`]. NaN does not count.
#[inline]
fn highest(values: &[f32]) -> f32 {
    let higher = |known: f32, value: f32| if value > known { value } else { known };
    let mut lanes = [f32::NEG_INFINITY; LANES];
    for row in values.as_chunks::<LANES>().0 {
        for at in 0..LANES {
            lanes[at] = higher(lanes[at], row[at]);
        }
    }
    lanes.into_iter().fold(f32::NEG_INFINITY, higher)
}

/// The [`highest`] value and its first index, if it is above `floor`.
#[inline]
pub fn first_highest_above(floor: f32, values: &[f32]) -> Option<(f32, usize)> {
    let top = highest(values);
    if top > floor { Some((top, values.iter().position(|&value| value == top)?)) } else { None }
}

/// Finds the nearest of a thousand or so points, by brute force.
pub struct Nearest<'a> {
    points: &'a [Vec3],
    groups: Vec<Group>,
}

impl<'a> Nearest<'a> {
    pub fn among(points: &'a [Vec3]) -> Self {
        Self { points, groups: points.chunks(GROUP).map(|points| Group::of(points, Vec3::ZERO)).collect() }
    }

    /// The point nearest to `goal`; the first of them in a tie.
    pub fn to(&self, goal: Vec3) -> Vec3 {
        let mut best = (f32::NEG_INFINITY, 0);
        for (number, Group([x, y, z])) in self.groups.iter().enumerate() {
            let mut nearness = [0.0; GROUP];
            for at in 0..GROUP {
                nearness[at] = -Vec3::new(x[at], y[at], z[at]).distance_squared(goal);
            }
            if let Some((nearness, at)) = first_highest_above(best.0, &nearness) {
                best = (nearness, number * GROUP + at);
            }
        }
        self.points[best.1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_one_point_at_a_time() {
        let mut random = fastrand::Rng::with_seed(1);
        // On a coarse grid, so that there are ties.
        let mut point = || Vec3::from([(); 3].map(|()| f32::from(random.i8(-3..4))));
        for count in [1, 31, 32, 33, 100] {
            let points = Vec::from_iter((0..count).map(|_| point()));
            let goal = point();
            let nearest = points.iter().min_by_key(|it| it.distance_squared(goal) as u32);
            assert_eq!(Some(&Nearest::among(&points).to(goal)), nearest);

            let few = &points[..count.min(GROUP)];
            let group = Group::of(few, Vec3::ZERO);
            let at = (0..few.len()).min_by_key(|&at| -few[at].dot(goal) as i32);
            let top = few[at.unwrap()].dot(goal);
            assert_eq!([top - 1.0, top].map(|floor| group.highest_above(floor, goal)), [at.map(|at| (top, at)), None]);
            assert_eq!(group.bounds(), Aabb::of(few));
        }
    }
}
