//! Reports unpaired elements as moved vertices, if the two sides connect their vertices in the same
//! way.

use std::collections::BTreeMap;

use glam::Vec3;
use mesh_core::{Aabb, counted};
use mesh_geom::bvh::Bvh;
use mesh_geom::dedup::first_equal_positions;
use mesh_geom::parallel::Jobs;

use super::findings::{Finding, Worst, format_amount};
use super::view::Elements;
use super::{Context, separation};

/// With more reordered elements than this, the nearest vertex is a poor guess for where one moved.
const MAX_REORDERED: usize = 1 << 12;

/// The corners of the unpaired elements of one side.
struct Corners {
    points: Vec<Vec3>,
    /// For each corner, the first at the same point.
    firsts: Vec<u32>,
}

impl Corners {
    fn distinct(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.points.len()).filter(|&corner| self.firsts[corner] as usize == corner)
    }

    /// For each point of `from`, the nearest of the corners listed in `among`, and its distance.
    fn nearest(&self, among: &[usize], from: impl Iterator<Item = Vec3>) -> Vec<(usize, f64)> {
        let tree = Bvh::build(among.len(), 4, |item| Aabb::around([self.points[among[item]]]));
        let find = |point: Vec3| {
            let (item, squared) =
                tree.nearest(point, 0.0, |item| self.points[among[item]].as_dvec3().distance_squared(point.as_dvec3()));
            (among[item], squared.sqrt())
        };
        from.map(find).collect()
    }
}

/// The findings for moved vertices. `None` if the two sides do not seem to have the same
/// connectivity.
pub(super) fn find(context: &Context, elements: &[Elements; 2], unpaired: &[Vec<u32>; 2]) -> Option<Vec<Finding>> {
    if unpaired[0].is_empty() || unpaired[0].len() != unpaired[1].len() {
        return None;
    }
    let width = elements[0].topology.corners();
    let corners = [0, 1].map(|side| {
        let of = |&element: &u32| (0..width).map(move |corner| elements[side].get(element).point(corner));
        let points: Vec<Vec3> = unpaired[side].iter().par_concat(of);
        Corners { firsts: first_equal_positions(&points), points }
    });
    let in_order = unpaired[0] == unpaired[1] && corners[0].firsts == corners[1].firsts;
    let apart = |[a, b]: [usize; 2]| separation(corners[0].points[a].as_dvec3(), corners[1].points[b].as_dvec3());
    let mut pairs = if in_order {
        (0..corners[0].points.len()).map(|corner| [corner; 2]).collect()
    } else if unpaired[0].len() <= MAX_REORDERED {
        pair_by_distance(&corners, context.length)?
    } else {
        return None;
    };
    let mut is_seen = vec![false; corners[0].points.len()];
    pairs.retain(|&pair| {
        apart(pair) > context.length && !std::mem::replace(&mut is_seen[corners[0].firsts[pair[0]] as usize], true)
    });

    let element = |side: usize, corner: usize| elements[side].get(unpaired[side][corner / width]);
    let mut surfaces = BTreeMap::<usize, Worst<[usize; 2]>>::new();
    for pair in pairs {
        let worst = Worst::one(apart(pair), pair);
        surfaces
            .entry(element(0, pair[0]).piece.number)
            .and_modify(|known| *known = known.join(worst))
            .or_insert(worst);
    }
    let finding = |Worst { count, amount, at }: Worst<[usize; 2]>| {
        let message = format!("{} moved, by up to {}", counted(count, "vertex"), format_amount(amount));
        let mut finding = Finding::new("position", message).times(count).by(amount);
        for (side, corner) in at.into_iter().enumerate() {
            finding =
                finding.at(side, element(side, corner).place(context, side, corners[side].points[corner].as_dvec3()));
        }
        finding
    };
    Some(surfaces.into_values().map(finding).collect::<Vec<_>>()).filter(|found| !found.is_empty())
}

/// Pairs the vertices that the other side lacks, if they are few and each has a different nearest
/// one.
fn pair_by_distance(corners: &[Corners; 2], tolerance: f64) -> Option<Vec<[usize; 2]>> {
    if !corners.iter().flat_map(|side| &side.points).all(|point| point.is_finite()) {
        return None;
    }
    let distinct = corners.each_ref().map(|side| side.distinct().collect::<Vec<_>>());
    let nearest = |side: usize, sets: &[Vec<usize>; 2]| {
        corners[1 - side].nearest(&sets[1 - side], sets[side].iter().map(|&corner| corners[side].points[corner]))
    };
    let unmatched = [0, 1].map(|side| {
        let found = distinct[side].iter().zip(nearest(side, &distinct));
        found.filter(|(_, (_, distance))| *distance > tolerance).map(|(&corner, _)| corner).collect::<Vec<_>>()
    });
    if unmatched[0].is_empty()
        || unmatched[0].len() != unmatched[1].len()
        || (unmatched[0].len() > 1 && 2 * unmatched[0].len() > distinct[0].len())
    {
        return None;
    }
    let pairs: Vec<[usize; 2]> = unmatched[0].iter().zip(nearest(0, &unmatched)).map(|(&a, (b, _))| [a, b]).collect();
    let mut reached: Vec<usize> = pairs.iter().map(|pair| pair[1]).collect();
    reached.sort_unstable();
    (reached == unmatched[1]).then_some(pairs)
}
