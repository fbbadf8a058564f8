//! Finds the straight ways through a solid, such as bolt holes and bores, and tells how far a hull keeps from one.
//!
//! The distance from the solid cannot guide the search here: a hull over a hole is as deep as the hole is wide until
//! several cuts have been made, and a narrow hole is within the tolerance however useless the part is without it.

use glam::{DVec2, DVec3, Vec3};

use super::model::USUAL_TOLERANCE;
use super::solid::{SIZE, Solid};
use crate::Aabb;
use crate::distance_field::SolidQueries;

/// The radii that are looked for. Narrower holes are cracks between parts, and wider ones are ordinary hollows.
const RADII: std::ops::RangeInclusive<f64> = 0.002 * SIZE as f64..=0.15 * SIZE as f64;

/// The most triangles that are tried as part of the wall of a passage.
const MAX_SEEDS: usize = 4096;

/// The rays that must all meet the wall, and how much longer than the shortest they may be.
const RING_RAYS: usize = 24;
const MAX_ELONGATION: f64 = 6.0;

/// A passage has ended where the solid is this many radii away, and is blocked where it is nearer than `BLOCKED`.
const OPEN: f64 = 1.25;
const BLOCKED: f64 = 0.5;

/// A passage counts as open if no hull comes nearer to its axis than this share of its radius. Three hulls can do that.
pub const KEPT_FREE: f64 = 0.4;

/// The search aims at this share, since a final hull is a little larger than its estimate.
pub const AIMED_FREE: f64 = 0.43;

/// A straight way through the solid.
#[derive(Clone, Copy, Debug)]
pub struct Passage {
    /// A point of its axis, with the wall all around.
    pub center: DVec3,
    pub axis: DVec3,
    /// How far it reaches along the axis from the centre, backward and forward.
    pub span: [f64; 2],
    /// Where it is narrowest.
    pub radius: f64,
    /// Two directions across the axis.
    across: (DVec3, DVec3),
}

impl Passage {
    /// The offset of `point` from the axis, and its height along that.
    pub fn locate(&self, point: DVec3) -> (DVec2, f64) {
        let (right, up) = self.across;
        let offset = point - self.center;
        (DVec2::new(offset.dot(right), offset.dot(up)), offset.dot(self.axis))
    }

    /// Whether `point` is beside the passage, within so many `radii` of the axis.
    pub fn is_near(&self, point: DVec3, radii: f64) -> bool {
        let (offset, height) = self.locate(point);
        (self.span[0]..=self.span[1]).contains(&height) && offset.length() <= radii * self.radius
    }

    /// Whether a hull within `bounds` could reach into it.
    pub fn may_meet(&self, bounds: &Aabb) -> bool {
        let [from, to] = self.span.map(|height| self.center + self.axis * height);
        (from.min(to) - self.radius).cmple(bounds.max.as_dvec3()).all()
            && (from.max(to) + self.radius).cmpge(bounds.min.as_dvec3()).all()
    }

    /// Whether the hull of `vertices` comes too near to the axis, here or beyond the ends. This is a quick first test.
    pub fn may_be_narrowed(&self, vertices: &[Vec3]) -> bool {
        let outline = Vec::from_iter(vertices.iter().map(|vertex| self.locate(vertex.as_dvec3()).0));
        distance_to_hull(&outline) < AIMED_FREE * self.radius
    }

    /// How near to the axis the hull with these `faces` comes, in radii, and at most 1.
    pub fn free_share(&self, faces: impl Iterator<Item = [Vec3; 3]>) -> f64 {
        // The hull is clipped to the length of the passage, and seen along the axis.
        let mut outline = Vec::new();
        for face in faces {
            let corners = face.map(|corner| self.locate(corner.as_dvec3()));
            for (side, &(from, from_height)) in corners.iter().enumerate() {
                let (to, to_height) = corners[(side + 1) % 3];
                if (self.span[0]..=self.span[1]).contains(&from_height) {
                    outline.push(from);
                }
                for end in self.span.into_iter().filter(|&end| from_height < end && end < to_height) {
                    outline.push(from.lerp(to, (end - from_height) / (to_height - from_height)));
                }
            }
        }
        (distance_to_hull(&outline) / self.radius).min(1.0)
    }
}

/// The distance from the origin to the convex hull of `points`, by the method of Gilbert, Johnson and Keerthi (1988).
fn distance_to_hull(points: &[DVec2]) -> f64 {
    const MAX_STEPS: usize = 32;
    let nearest_on = |[a, b]: [DVec2; 2]| {
        let along = -a.dot(b - a) / a.distance_squared(b);
        a.lerp(b, if along > 0.0 { along.min(1.0) } else { 0.0 })
    };
    let Some(&first) = points.first() else { return f64::INFINITY };
    let mut side = [first; 2];
    for _ in 0..MAX_STEPS {
        let nearest = nearest_on(side);
        let next = points.iter().copied().min_by(|a, b| a.dot(nearest).total_cmp(&b.dot(nearest))).unwrap_or(first);
        if next.dot(nearest) >= nearest.length_squared() * (1.0 - 1e-6) {
            break;
        }
        let [a, b] = side;
        let turns = [a.perp_dot(b), b.perp_dot(next), next.perp_dot(a)];
        if turns.iter().all(|&turn| turn > 0.0) || turns.iter().all(|&turn| turn < 0.0) {
            return 0.0;
        }
        let is_first_nearer = nearest_on([a, next]).length_squared() < nearest_on([b, next]).length_squared();
        side = [if is_first_nearer { a } else { b }, next];
    }
    nearest_on(side).length()
}

/// The passages of `solid` that are at least `clearance` wide, the widest first. Each reaches on until the solid is
/// more than the usual tolerance beyond its wall, if it can, since few hulls get further than that.
pub fn find(solid: &Solid, clearance: f64) -> Vec<Passage> {
    let mut found: Vec<Passage> = Vec::new();
    // A chord that starts at a flat of the wall is a little shorter than the passage is wide.
    let shortest = f64::max(2.0 * RADII.start(), 0.8 * clearance);
    // An odd step does not see only one triangle of each quad.
    for &[a, b, c] in solid.triangles.iter().step_by((solid.triangles.len() / MAX_SEEDS) | 1) {
        let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
        let start = (a + b + c) / 3.0 + normal;
        let Some(chord) = solid.cast(start, normal, 2.0 * RADII.end()).filter(|it| *it > shortest) else {
            continue;
        };
        let middle = start + normal * chord / 2.0;
        if found.iter().any(|passage| passage.is_near(middle, 1.0) && chord < 2.0 * OPEN * passage.radius) {
            continue;
        }
        // In the wall of a hole, some side of every triangle runs along the axis or around it.
        let sides = [b - a, c - b, a - c].map(DVec3::normalize_or_zero);
        let axes = sides.into_iter().chain(sides.map(|side| side.cross(normal)));
        let passages = axes.filter_map(|axis| passage_at(solid, middle, axis, chord));
        // The true axis leaves the most room, and the longest way.
        if let Some(passage) = passages.max_by(|a, b| a.radius.total_cmp(&b.radius))
            && !found.iter().any(|known| known.is_near(passage.center, 1.0) && passage.radius < OPEN * known.radius)
        {
            found.push(passage);
        }
    }
    found.retain(|passage| 2.0 * passage.radius >= clearance);
    found.sort_by(|a, b| b.radius.total_cmp(&a.radius));
    found
}

/// The passage along `axis` that `point` is in, if there is one. `width` is how wide the gap is there one way.
fn passage_at(solid: &Solid, point: DVec3, axis: DVec3, width: f64) -> Option<Passage> {
    let (right, up) = axis.any_orthonormal_pair();
    let mut center = point;
    for _ in 0..2 {
        let mut sum = DVec3::ZERO;
        // A stride of a quarter turn and a bit finds an open side early.
        for ray in (0..RING_RAYS).map(|ray| ray * 7 % RING_RAYS) {
            let turn = DVec2::from_angle(std::f64::consts::TAU * ray as f64 / RING_RAYS as f64);
            let direction = right * turn.x + up * turn.y;
            sum += direction * solid.cast(center, direction, MAX_ELONGATION * width / 2.0)?;
        }
        // From a point off the centre of a circle, the hits average to half the way back.
        center += 2.0 * sum / RING_RAYS as f64;
    }
    let clearance = |height: f64| f64::from(solid.distance((center + axis * height).as_vec3(), 0.0));
    let first_radius = clearance(0.0);
    if !RADII.contains(&first_radius) || solid.contains(center) {
        return None;
    }
    let mut radius = first_radius;
    let mut span = [0.0; 2];
    for (end, direction) in span.iter_mut().zip([-1.0, 1.0]) {
        let mut exit = None;
        for height in (1..).map(|step| direction * f64::from(step) * first_radius / 2.0) {
            let clearance = clearance(height);
            if clearance < BLOCKED * first_radius || (exit.is_some() && clearance < first_radius) {
                break;
            }
            radius = radius.min(clearance);
            if clearance > OPEN * first_radius + f64::from(USUAL_TOLERANCE) {
                exit = Some(height);
                break;
            } else if clearance > OPEN * first_radius {
                exit.get_or_insert(height);
            }
        }
        *end = exit?;
    }
    Some(Passage { center, axis, span, radius, across: (right, up) })
}
