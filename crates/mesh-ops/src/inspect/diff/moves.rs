//! Explains elements that have no partner as vertices that moved, where that is what happened.

use std::collections::BTreeMap;

use glam::Vec3;
use mesh_core::{Aabb, counted};
use mesh_geom::bvh::Bvh;
use mesh_geom::dedup::first_equal_positions;
use mesh_geom::parallel::Jobs;

use super::findings::{Finding, Worst, short};
use super::view::Elements;
use super::{Context, separation};

/// Beyond this many elements in a new order, the nearest vertex says little about where one went.
const MOST_REORDERED: usize = 1 << 12;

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

    /// For each of `from`, the nearest of the corners `among` these, and how far it is.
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

/// `None` unless the same elements join the vertices on both sides, as far as can be told.
pub(super) fn find(context: &Context, elements: &[Elements; 2], left: &[Vec<u32>; 2]) -> Option<Vec<Finding>> {
    if left[0].is_empty() || left[0].len() != left[1].len() {
        return None;
    }
    let width = elements[0].topology.corners();
    let corners = [0, 1].map(|side| {
        let of = |&element: &u32| (0..width).map(move |corner| elements[side].get(element).point(corner));
        let points: Vec<Vec3> = left[side].iter().par_concat(of);
        Corners { firsts: first_equal_positions(&points), points }
    });
    let in_order = left[0] == left[1] && corners[0].firsts == corners[1].firsts;
    let apart = |[a, b]: [usize; 2]| separation(corners[0].points[a].as_dvec3(), corners[1].points[b].as_dvec3());
    let mut pairs = match in_order {
        true => (0..corners[0].points.len()).map(|corner| [corner; 2]).collect(),
        false if left[0].len() <= MOST_REORDERED => by_nearness(&corners, context.length)?,
        false => return None,
    };
    let mut is_seen = vec![false; corners[0].points.len()];
    pairs.retain(|&pair| {
        apart(pair) > context.length && !std::mem::replace(&mut is_seen[corners[0].firsts[pair[0]] as usize], true)
    });

    let element = |side: usize, corner: usize| elements[side].get(left[side][corner / width]);
    let mut surfaces = BTreeMap::<usize, Worst<[usize; 2]>>::new();
    for pair in pairs {
        let worst = Worst::one(apart(pair), pair);
        surfaces.entry(element(0, pair[0]).piece.number).and_modify(|it| *it = it.join(worst)).or_insert(worst);
    }
    let finding = |Worst { count, amount, at }: Worst<[usize; 2]>| {
        let message = format!("{} moved, by up to {}", counted(count, "vertex"), short(amount));
        (0..2).fold(Finding::new("position", message).times(count).by(amount), |finding, side| {
            finding.at(side, element(side, at[side]).place(context, side, corners[side].points[at[side]].as_dvec3()))
        })
    };
    Some(surfaces.into_values().map(finding).collect::<Vec<_>>()).filter(|found| !found.is_empty())
}

/// Pairs the vertices that the other side lacks, if they are few and each has its own nearest.
fn by_nearness(corners: &[Corners; 2], tolerance: f64) -> Option<Vec<[usize; 2]>> {
    if !corners.iter().flat_map(|it| &it.points).all(|point| point.is_finite()) {
        return None;
    }
    let distinct = corners.each_ref().map(|it| it.distinct().collect::<Vec<_>>());
    let nearest = |side: usize, sets: &[Vec<usize>; 2]| {
        corners[1 - side].nearest(&sets[1 - side], sets[side].iter().map(|&corner| corners[side].points[corner]))
    };
    let lone = [0, 1].map(|side| {
        let found = distinct[side].iter().zip(nearest(side, &distinct));
        found.filter(|(_, (_, distance))| *distance > tolerance).map(|(&corner, _)| corner).collect::<Vec<_>>()
    });
    if lone[0].is_empty()
        || lone[0].len() != lone[1].len()
        || (lone[0].len() > 1 && 2 * lone[0].len() > distinct[0].len())
    {
        return None;
    }
    let pairs: Vec<[usize; 2]> = lone[0].iter().zip(nearest(0, &lone)).map(|(&a, (b, _))| [a, b]).collect();
    let mut reached: Vec<usize> = pairs.iter().map(|pair| pair[1]).collect();
    reached.sort_unstable();
    (reached == lone[1]).then_some(pairs)
}
