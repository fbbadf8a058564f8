//! A fast Quickhull for the search, which builds a hundred thousand hulls. They have few vertices, and their points
//! have integer coordinates, so that plain `f64` decides exactly which side of a face a point is on.

use glam::{DVec3, Vec3};

use super::plane::Plane;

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
        let [a, b, c] = corners.map(|corner| vertices[usize::from(corner)].as_dvec3());
        let cross = (b - a).cross(c - a);
        let level = cross.dot(a);
        let scale = cross.length().recip();
        Self { corners, plane: Plane { normal: cross * scale, distance: level * scale }, cross, level }
    }

    pub fn area(&self) -> f32 {
        (self.cross.dot(self.plane.normal) / 2.0) as f32
    }
}

/// A point that is still outside the hull, followed by its height over a face. The low bits of the height hold that
/// face's slot (its index among the faces), so one comparison carries both.
type Waiting = [f32; 4];

/// The bits that hold the slot. A hull of 64 vertices has 124 faces.
const SLOT_BITS: u32 = 127;

/// A new face: its slot, and its plane as the normal and the distance.
type Added = (u32, [f32; 4]);

/// Gives the points whose faces are in the bit set `hidden` to the `added` faces, drops those that are inside now, and
/// returns the farthest. No branch depends on a point, since none could be predicted.
#[inline]
fn reassign(waiting: &mut Vec<Waiting>, orphans: &mut [Waiting], hidden: u128, added: &[Added]) -> Waiting {
    let hidden = [hidden as u64, (hidden >> 64) as u64];
    let mut kept = 0;
    let mut orphaned = 0;
    for at in 0..waiting.len() {
        let point = waiting[at];
        let slot = waiting[at][3].to_bits() & SLOT_BITS;
        let is_orphan = (hidden[slot as usize / 64] >> (slot % 64) & 1) as usize;
        waiting[kept] = point;
        orphans[orphaned] = point;
        kept = kept + 1 - is_orphan;
        orphaned += is_orphan;
    }
    for (first, four) in (0..orphaned).step_by(4).zip(orphans.as_chunks::<4>().0) {
        let [x, y, z] = [0, 1, 2].map(|axis| four.map(|point| point[axis]));
        let mut highest = [0f32; 4];
        for &(slot, [a, b, c, distance]) in added {
            for lane in 0..4 {
                let height = x[lane] * a + y[lane] * b + z[lane] * c - distance;
                let tagged = f32::from_bits(height.to_bits() & !SLOT_BITS | slot);
                highest[lane] = if tagged > highest[lane] { tagged } else { highest[lane] };
            }
        }
        for lane in 0..(orphaned - first).min(4) {
            waiting[kept] = [x[lane], y[lane], z[lane], highest[lane]];
            kept += usize::from(highest[lane] > NEGLIGIBLE);
        }
    }
    waiting.truncate(kept);
    let keys = waiting.iter().zip(0..).map(|(point, at)| u64::from(point[3].to_bits()) << 32 | at);
    keys.max().map_or([0.0; 4], |key| waiting[key as u32 as usize])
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
        let mut waiting: Vec<Waiting> = points.iter().map(|point| [point.x, point.y, point.z, 0.0]).collect();
        let mut orphans = vec![[0.0; 4]; points.len() + 4];
        let mut added = Vec::with_capacity(16);
        let mut hidden = 1u128;
        let mut horizon = Vec::with_capacity(48);
        let lanes = |slot: usize, face: &Face| {
            (slot as u32, face.plane.normal.extend(face.plane.distance).as_vec4().to_array())
        };
        added.extend(faces.iter().enumerate().map(|(slot, face)| lanes(slot, face)));
        // `free` is the bit set of slots whose faces are gone.
        let mut free = 0u128;
        let mut shortfall = 0.0;
        loop {
            let [x, y, z, height] = reassign(&mut waiting, &mut orphans, hidden, &added);
            if vertices.len() == most.min(allowed) {
                shortfall = height * vertices.len() as f32 / allowed as f32;
            }
            if waiting.is_empty() || vertices.len() >= most {
                break;
            }

            // `sides` has a bit for each directed edge of a hidden face. One without its reverse is on the horizon.
            let eye = Vec3::new(x, y, z).as_dvec3();
            let number = vertices.len() as u8;
            let mut sides = [0u64; 64];
            vertices.push(Vec3::new(x, y, z));
            hidden = 0;
            horizon.clear();
            for (slot, face) in faces.iter().enumerate() {
                if face.cross.dot(eye) > face.level && free >> slot & 1 == 0 {
                    hidden |= 1 << slot;
                    let [a, b, c] = face.corners;
                    for [from, to] in [[a, b], [b, c], [c, a]] {
                        sides[usize::from(from) % 64] |= 1 << to;
                        horizon.push([from, to]);
                    }
                }
            }
            free |= hidden;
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
        face.corners.map(|corner| self.vertices[usize::from(corner)])
    }

    pub fn center(&self) -> Vec3 {
        self.vertices.iter().sum::<Vec3>() / self.vertices.len() as f32
    }
}

/// Four points that are far apart, the last behind the first three. What flat input lacks is made up, one unit away.
fn tetrahedron(points: &[Vec3]) -> [Vec3; 4] {
    let farthest = |from: Vec3, measure: &dyn Fn(DVec3) -> f64| {
        let best = |best: (f64, Vec3), point: Vec3| {
            let value = measure((point - from).as_dvec3());
            if value > best.0 { (value, point) } else { best }
        };
        let found = points.iter().copied().fold((0.0, from), best);
        if found.0 > 0.0 { found.1 } else { Vec3::AXES.into_iter().map(|axis| from + axis).fold(found, best).1 }
    };
    let a = points.iter().fold(points[0], |best, &it| if it.element_sum() > best.element_sum() { it } else { best });
    let b = farthest(a, &DVec3::length_squared);
    let along = (b - a).as_dvec3();
    let c = farthest(a, &|offset| offset.cross(along).length_squared());
    let normal = along.cross((c - a).as_dvec3());
    let d = farthest(a, &|offset| offset.dot(normal).abs());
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
