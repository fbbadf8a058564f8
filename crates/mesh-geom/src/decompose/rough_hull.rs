//! A fast Quickhull for the search, which builds a hundred thousand hulls. They have few vertices, and their points
//! have integer coordinates, so that plain `f64` decides exactly which side of a face a point is on.

use glam::{DVec3, Vec3};

use super::plane::Plane;
use super::solid::SIZE;
use crate::NONE;

/// A point no further than this in front of the hull is left out.
const NEGLIGIBLE: f32 = 3.0;

/// A triangle of a [`RoughHull`].
#[derive(Clone, Copy)]
pub struct Face {
    pub corners: [u8; 3],
    pub plane: Plane,
    /// The normal with twice the area as its length, and the dot product of that with any corner; both exact.
    cross: DVec3,
    level: f64,
}

impl Face {
    #[inline]
    fn new(vertices: &[Vec3], corners: [u8; 3]) -> Self {
        let corner = |at: usize| vertices[usize::from(corners[at])].as_dvec3();
        let [a, b, c] = [corner(0), corner(1), corner(2)];
        let cross = (b - a).cross(c - a);
        let level = cross.dot(a);
        let scale = cross.length().recip();
        Self { corners, plane: Plane { normal: cross * scale, distance: level * scale }, cross, level }
    }

    pub fn area(&self) -> f32 {
        (self.cross.dot(self.plane.normal) / 2.0) as f32
    }
}

/// A hull of 64 vertices has 124 faces, so the index of a face, its *slot*, fits in these bits.
const SLOT_BITS: u32 = 127;

/// A new face: its slot, and its plane as the normal and the distance.
type Added = (u32, [f32; 4]);

/// The points that are still outside the hull, each in the list of one face that it is in front of.
struct Waiting<'a> {
    points: &'a [Vec3],
    /// For each point, the next of its list; and for each slot, the first.
    next: Vec<u32>,
    first: [u32; 128],
    /// For each slot, the height of its farthest point in the high bits, and the index of that point in the low.
    farthest: [u64; 128],
    /// The points whose faces are gone.
    orphans: Vec<u32>,
}

impl<'a> Waiting<'a> {
    fn new(points: &'a [Vec3]) -> Self {
        let orphans = (0..points.len() as u32).collect();
        Self { points, next: vec![NONE; points.len()], first: [NONE; 128], farthest: [0; 128], orphans }
    }

    fn remove_face(&mut self, slot: usize) {
        self.farthest[slot] = 0;
        let mut point = std::mem::replace(&mut self.first[slot], NONE);
        while point != NONE {
            self.orphans.push(point);
            point = self.next[point as usize];
        }
    }

    /// Gives the orphans to the `added` faces, four at a time. No branch depends on a point, since none could be
    /// predicted: one that is inside now goes to the last slot, which no face has.
    #[inline]
    fn adopt(&mut self, added: &[Added]) {
        for indices in self.orphans.chunks(4) {
            let [mut x, mut y, mut z] = [[0f32; 4]; 3];
            for lane in 0..4 {
                let point = self.points[indices[lane.min(indices.len() - 1)] as usize];
                (x[lane], y[lane], z[lane]) = point.into();
            }
            // The low bits of a height hold its slot, so one comparison carries both.
            let mut highest = [f32::from_bits(NEGLIGIBLE.to_bits() | SLOT_BITS); 4];
            for &(slot, [a, b, c, distance]) in added {
                for lane in 0..4 {
                    let height = x[lane] * a + y[lane] * b + z[lane] * c - distance;
                    let tagged = f32::from_bits(height.to_bits() & !SLOT_BITS | slot);
                    highest[lane] = if tagged > highest[lane] { tagged } else { highest[lane] };
                }
            }
            for (&index, height) in indices.iter().zip(highest) {
                let slot = (height.to_bits() & SLOT_BITS) as usize;
                self.next[index as usize] = std::mem::replace(&mut self.first[slot], index);
                self.farthest[slot] = self.farthest[slot].max(u64::from(height.to_bits()) << 32 | u64::from(index));
            }
        }
        self.orphans.clear();
    }

    /// The point that is farthest in front of one of the first `slots` faces, and how far.
    fn farthest(&self, slots: usize) -> Option<(Vec3, f32)> {
        let key = self.farthest[..slots].iter().copied().max().filter(|&key| key > 0)?;
        Some((self.points[key as u32 as usize], f32::from_bits((key >> 32) as u32)))
    }
}

/// A hull of the outermost few of some points.
#[derive(Clone)]
pub struct RoughHull {
    pub vertices: Vec<Vec3>,
    pub faces: Vec<Face>,
    /// An estimate of how far points would still stand out with as many vertices as the finished hull may have.
    pub shortfall: f32,
}

impl RoughHull {
    /// Sets of vertices are the bits of a `u64`.
    pub const MAX_VERTICES: usize = 64;

    /// The hull of the `most` outermost of `points`, which must not be empty. `most` is at most
    /// [`Self::MAX_VERTICES`], and `allowed` is the vertex limit of the finished hull.
    pub fn new(points: &[Vec3], most: usize, allowed: usize) -> Self {
        let mut vertices = Vec::with_capacity(most);
        vertices.extend(tetrahedron(points));
        let mut faces = Vec::with_capacity(2 * most);
        faces.extend([[0, 1, 2], [1, 0, 3], [2, 1, 3], [0, 2, 3]].map(|corners| Face::new(&vertices, corners)));
        let mut waiting = Waiting::new(points);
        let mut added = Vec::with_capacity(16);
        let mut horizon = Vec::with_capacity(48);
        let lanes = |slot: usize, face: &Face| {
            (slot as u32, face.plane.normal.extend(face.plane.distance).as_vec4().to_array())
        };
        added.extend(faces.iter().enumerate().map(|(slot, face)| lanes(slot, face)));
        // `free` is the bit set of slots whose faces are gone.
        let mut free = 0u128;
        let mut shortfall = 0.0;
        loop {
            waiting.adopt(&added);
            let Some((point, height)) = waiting.farthest(faces.len()) else { break };
            if vertices.len() == most.min(allowed) {
                shortfall = height * vertices.len() as f32 / allowed as f32;
            }
            if vertices.len() >= most {
                break;
            }

            // `sides` has a bit for each directed edge of a hidden face. One without its reverse is on the horizon.
            let eye = point.as_dvec3();
            let number = vertices.len() as u8;
            let mut sides = [0u64; 64];
            vertices.push(point);
            horizon.clear();
            for (slot, face) in faces.iter().enumerate() {
                if face.cross.dot(eye) > face.level && free >> slot & 1 == 0 {
                    free |= 1 << slot;
                    waiting.remove_face(slot);
                    let [a, b, c] = face.corners;
                    for [from, to] in [[a, b], [b, c], [c, a]] {
                        sides[usize::from(from) % 64] |= 1 << to;
                        horizon.push([from, to]);
                    }
                }
            }
            added.clear();
            for &[from, to] in horizon.iter().filter(|[from, to]| sides[usize::from(*to) % 64] >> from & 1 == 0) {
                let face = Face::new(&vertices, [from, to, number]);
                let slot = free.trailing_zeros() as usize;
                added.push(lanes(slot.min(faces.len()), &face));
                match faces.get_mut(slot) {
                    Some(old) => (*old, free) = (face, free & (free - 1)),
                    None => faces.push(face),
                }
            }
        }
        let mut slots = 0..;
        faces.retain(|_| slots.next().is_some_and(|slot| free >> slot & 1 == 0));
        Self { vertices, faces, shortfall }
    }

    #[inline]
    pub fn corners(&self, face: &Face) -> [Vec3; 3] {
        let corner = |at: usize| self.vertices[usize::from(face.corners[at])];
        [corner(0), corner(1), corner(2)]
    }

    pub fn area(&self) -> f32 {
        self.faces.iter().map(Face::area).sum()
    }

    pub fn center(&self) -> Vec3 {
        self.vertices.iter().sum::<Vec3>() / self.vertices.len() as f32
    }
}

/// The point with the greatest `measure`, which is never negative.
#[inline(always)]
fn highest(points: &[Vec3], measure: impl Fn(Vec3) -> f32) -> Vec3 {
    // Such floats order as their bits do.
    let keys = points.iter().zip(0..).map(|(&point, index)| u64::from(measure(point).to_bits()) << 32 | index);
    points[keys.fold(0, u64::max) as u32 as usize]
}

/// Four points that are far apart, the last behind the first three. What flat input lacks is made up, one unit away.
fn tetrahedron(points: &[Vec3]) -> [Vec3; 4] {
    let a = highest(points, |point| point.element_sum() + 8.0 * SIZE);
    let or_made_up = |found: Vec3, is_apart: &dyn Fn(DVec3) -> bool| {
        let candidates = [found, a + Vec3::X, a + Vec3::Y, a + Vec3::Z];
        candidates.into_iter().find(|&point| is_apart((point - a).as_dvec3())).unwrap_or(found)
    };
    let b = or_made_up(highest(points, |point| point.distance_squared(a)), &|offset| offset != DVec3::ZERO);
    let along = (b - a).as_dvec3();
    let c = highest(points, |point| (point - a).cross(b - a).length_squared());
    let c = or_made_up(c, &|offset| offset.cross(along) != DVec3::ZERO);
    let normal = along.cross((c - a).as_dvec3());
    let across = normal.as_vec3();
    let d = or_made_up(highest(points, |point| (point - a).dot(across).abs()), &|offset| offset.dot(normal) != 0.0);
    if (d - a).as_dvec3().dot(normal) < 0.0 { [a, b, c, d] } else { [a, c, b, d] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_closed_and_holds_its_points_however_degenerate() {
        let mut random = fastrand::Rng::with_seed(3);
        for case in 0..300 {
            let spans = [0; 3].map(|_| random.u32(1..5));
            let point = |_| Vec3::from(spans.map(|span| (random.u32(..span) * 8000) as f32));
            let points: Vec<Vec3> = (0..1 + case % 60).map(point).collect();
            let hull = RoughHull::new(&points, 64, 64);
            let mut sides: Vec<[u8; 2]> = hull
                .faces
                .iter()
                .flat_map(|face| [0, 1, 2].map(|at| [face.corners[at], face.corners[(at + 1) % 3]]))
                .collect();
            sides.sort_unstable();
            assert!(sides.iter().all(|&[from, to]| sides.binary_search(&[to, from]).is_ok()));
            let is_held = |point: &Vec3| hull.faces.iter().all(|face| face.plane.height(point.as_dvec3()) <= 4.0);
            assert!(hull.vertices.iter().all(is_held) && (spans.contains(&1) || points.iter().all(is_held)));
        }
    }
}
