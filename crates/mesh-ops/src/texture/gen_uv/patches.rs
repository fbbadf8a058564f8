//! Gathers triangles into compact patches that are nearly flat, from which charts are then joined.
//!
//! Neighbours merge cheapest first, as in Garland, Willmott and Heckbert, "Hierarchical Face Clustering on Polygonal
//! Surfaces" (2001), but in rounds rather than from a queue.

use glam::DVec3;
use mesh_geom::{GRAIN, NONE, UnionFind};
use rayon::prelude::*;

use super::sheet::Sheet;
use super::straighten::straighten;

/// The widest angle, in degrees, between a triangle and the middle of its patch.
const PATCH_ANGLE: f64 = 20.0;
/// The same for a triangle that is taken in to straighten the border.
const TOOTH_ANGLE: f64 = 30.0;
/// A squared difference of normals that counts as none, so that shape decides on a plane.
const FLAT: f64 = 4e-3;
/// Relaxing a curved chart takes more than linear time and memory, so its size is limited.
/// The triangles of a polygon stay together up to this angle, since a seam through it would break it up.
const POLYGON_ANGLE: f64 = 45.0;
/// A patch whose normals spread no further than this is planar, and may grow to any size.
const PLANAR_SPREAD: f64 = 1e-6;
pub const MAX_TRIANGLES: usize = 1 << 17;

#[derive(Clone, Copy)]
struct Patch {
    /// The sum of the normals, by area.
    facing: DVec3,
    area: f64,
    perimeter: f64,
    /// The centre and the radius of a ball that holds all the normals; `None` for slivers alone.
    normals: Option<(DVec3, f64)>,
    triangles: usize,
}

impl Patch {
    /// The border between the two still counts towards the perimeter, until [`unite`] takes it off.
    fn merged(&self, other: &Self) -> Self {
        let enclose = |((a, a_radius), (b, b_radius)): ((DVec3, f64), (DVec3, f64))| match a.distance(b) {
            apart if apart + b_radius <= a_radius => (a, a_radius),
            apart if apart + a_radius <= b_radius => (b, b_radius),
            apart => (a.lerp(b, (apart + b_radius - a_radius) / (2.0 * apart)), (apart + a_radius + b_radius) / 2.0),
        };
        Self {
            facing: self.facing + other.facing,
            area: self.area + other.area,
            perimeter: self.perimeter + other.perimeter,
            normals: self.normals.zip(other.normals).map(enclose).or(self.normals).or(other.normals),
            triangles: self.triangles + other.triangles,
        }
    }

    /// A bound on the distance from the unit mean normal to any of the normals.
    fn spread(&self) -> f64 {
        self.normals.map_or(0.0, |(center, radius)| self.facing.normalize_or_zero().distance(center) + radius)
    }
}

/// The border between two patches.
#[derive(Clone, Copy)]
struct Contact {
    patches: [u32; 2],
    length: f64,
    cost: f64,
}

/// The cost of merging two patches whose border has the length `shared`; infinite where they may not merge.
fn cost([a, b]: [&Patch; 2], shared: f64, max_spread: f64) -> f64 {
    let merged = a.merged(b);
    let spread = merged.spread();
    if spread > max_spread || (merged.triangles > MAX_TRIANGLES / 4 && spread > PLANAR_SPREAD) {
        return f64::INFINITY;
    }
    let bend = a.facing.normalize_or_zero().distance_squared(b.facing.normalize_or_zero());
    let exposure = a.perimeter.min(b.perimeter) / shared;
    (bend + FLAT) * (a.area * b.area / merged.area).max(0.0) * exposure * exposure
}

/// The distance between unit vectors that are `degrees` apart, and a little for rounding.
fn chord(degrees: f64) -> f64 {
    2.0 * libm::sin(degrees.to_radians() / 2.0) + 1e-6
}

/// The triangles of each patch, which face the same way to within about `chart_angle` degrees or less.
pub fn gather(sheet: &Sheet, chart_angle: f64) -> Vec<Vec<u32>> {
    let patch = |triangle: u32| {
        let face = sheet.face(triangle);
        Patch {
            facing: face.normal * face.area,
            area: face.area,
            perimeter: (0..3).map(|corner| sheet.side_length(3 * triangle + corner)).sum(),
            normals: (face.normal != DVec3::ZERO).then_some((face.normal, 0.0)),
            triangles: 1,
        }
    };
    let mut patches: Vec<Patch> = (0..sheet.triangles.len() as u32).map(patch).collect();
    let mut groups = UnionFind::new(patches.len());
    let mut contacts = Vec::new();
    let max_spread = chord(chart_angle.min(PATCH_ANGLE));
    let max_polygon_spread = chord(chart_angle.min(POLYGON_ANGLE));
    for (side, other) in sheet.paired_sides() {
        let [a, b] = [side, other].map(|side| groups.root(side / 3));
        let length = sheet.side_length(side);
        let merged = patches[a as usize].merged(&patches[b as usize]);
        let is_inside_polygon = sheet.face(side / 3).polygon == sheet.face(other / 3).polygon;
        if a != b && is_inside_polygon && merged.spread() <= max_polygon_spread {
            patches[groups.join(a, b) as usize] = merged;
        }
        contacts.push(Contact { patches: [a, b], length, cost: 0.0 });
    }

    while !contacts.is_empty() {
        unite(&mut contacts, &mut groups, &mut patches);
        contacts.par_iter_mut().with_min_len(GRAIN).for_each(|contact| {
            contact.cost = cost(contact.patches.map(|patch| &patches[patch as usize]), contact.length, max_spread);
        });
        let mut cheapest: Vec<Contact> = contacts.iter().copied().filter(|it| it.cost.is_finite()).collect();
        if cheapest.is_empty() {
            break;
        }
        let by_cost = |a: &Contact, b: &Contact| a.cost.total_cmp(&b.cost).then(a.patches.cmp(&b.patches));
        // A round takes the cheapest quarter, and enough of all contacts that the rounds stay few.
        let last = (cheapest.len() / 4).max(contacts.len() / 16).min(cheapest.len() - 1);
        let limit = cheapest.select_nth_unstable_by(last, by_cost).1.cost;
        cheapest.truncate(last + 1);
        cheapest.par_sort_unstable_by(by_cost);
        for contact in cheapest {
            let [a, b] = contact.patches.map(|patch| groups.root(patch));
            let pair = [&patches[a as usize], &patches[b as usize]];
            if a != b && cost(pair, contact.length, max_spread) <= limit {
                let merged = pair[0].merged(pair[1]);
                patches[groups.join(a, b) as usize] = merged;
            }
        }
    }

    let mut labels: Vec<u32> = (0..patches.len() as u32).map(|triangle| groups.root(triangle)).collect();
    let neighbours = |triangle: usize| {
        [0, 1, 2]
            .map(|corner| Some(sheet.across[3 * triangle + corner]).filter(|&it| it != NONE).map(|it| it as usize / 3))
    };
    let max_tooth_spread = chord((chart_angle / 2.0).min(TOOTH_ANGLE));
    straighten(&mut labels, neighbours, |triangle, patch| {
        let facing = patches[patch as usize].facing.normalize_or_zero();
        !sheet.is_in_polygon(triangle as u32) && facing.distance(sheet.faces[triangle].normal) <= max_tooth_spread
    });
    sheet.connected(|a, b| labels[a as usize] == labels[b as usize])
}

/// Leaves one contact between each two patches, and takes those inside a patch off its perimeter.
fn unite(contacts: &mut Vec<Contact>, groups: &mut UnionFind, patches: &mut [Patch]) {
    contacts.retain_mut(|contact| {
        let [a, b] = contact.patches.map(|patch| groups.root(patch));
        contact.patches = [a.min(b), a.max(b)];
        if a == b {
            patches[a as usize].perimeter -= 2.0 * contact.length;
        }
        a != b
    });
    contacts.par_sort_by_key(|contact| contact.patches);
    contacts.dedup_by(|next, kept| {
        let is_same = next.patches == kept.patches;
        kept.length += if is_same { next.length } else { 0.0 };
        is_same
    });
}
