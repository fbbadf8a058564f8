//! Gives each element of A at most one of B, so that duplicates count.
//!
//! Cheap steps come first: the same number, then the same bits. What remains is looked up in a tree, first among the
//! elements that agree in everything, then by place alone, then turned over.

use std::collections::VecDeque;

use glam::Vec3;
use mesh_core::{Aabb, Topology};
use mesh_geom::dedup::{first_equal, mix};
use mesh_geom::parallel::{Jobs, ranges};
use mesh_geom::{Buckets, GRAIN, NONE};
use rayon::prelude::*;

use super::corners::Judge;
use super::separation;
use super::tree::{DIMENSIONS, Key, LENGTHS, Next, Tree};
use super::view::{Element, Elements};

/// For each corner of one element, the corner of the other.
pub type Order = [u8; 4];

/// The ways to list an element's corners that keep its orientation, or that reverse it. A line has none to keep.
pub fn orders(topology: Topology, reversed: bool) -> &'static [Order] {
    const fn swapped<const N: usize>(mut orders: [Order; N]) -> [Order; N] {
        let mut at = 0;
        while at < N {
            orders[at].swap(0, 1);
            at += 1;
        }
        orders
    }
    #[rustfmt::skip]
    const EVEN: [Order; 12] = [
        [0, 1, 2, 3], [1, 2, 0, 3], [2, 0, 1, 3], [0, 2, 3, 1], [0, 3, 1, 2], [1, 0, 3, 2],
        [1, 3, 2, 0], [2, 1, 3, 0], [2, 3, 0, 1], [3, 0, 2, 1], [3, 1, 0, 2], [3, 2, 1, 0],
    ];
    const ODD: [Order; 12] = swapped(EVEN);
    match (topology, reversed) {
        (Topology::Points | Topology::Lines, true) => &[],
        (Topology::Points, _) => &EVEN[..1],
        (Topology::Lines, _) => &[[0, 1, 2, 3], [1, 0, 2, 3]],
        (Topology::Triangles, false) => &EVEN[..3],
        (Topology::Triangles, true) => &ODD[..3],
        (Topology::Tetrahedra, false) => &EVEN,
        (Topology::Tetrahedra, true) => &ODD,
    }
}

/// The farthest that a corner of `a` is from its corner of `b`.
pub fn distance(a: Element, b: Element, order: &Order) -> f64 {
    let apart = |corner: usize| separation(a.point(corner).as_dvec3(), b.point(order[corner].into()).as_dvec3());
    a.corners().map(apart).fold(0.0, f64::max)
}

/// What two elements must share to be paired.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Demand {
    Everything,
    Place,
    PlaceReversed,
}

#[derive(Default)]
pub struct Matching {
    /// The element of B for each of A, or [`NONE`].
    pub partners: Vec<u32>,
    /// Whether every pair is known to agree in everything.
    pub is_clean: bool,
    /// Pairs that face opposite ways. They are not among the partners.
    pub reversed: Vec<[u32; 2]>,
    /// The elements of each side that are in no pair, in order.
    pub left: [Vec<u32>; 2],
}

/// Finds pairs among the elements that are left.
type Step<'a> = &'a dyn Fn(&[Vec<u32>; 2]) -> Vec<[u32; 2]>;

struct Matcher<'a> {
    elements: &'a [Elements<'a>; 2],
    judge: &'a Judge<'a>,
    tolerance: f64,
}

pub fn pair(elements: &[Elements; 2], judge: &Judge, tolerance: f64) -> Matching {
    let (matcher, counts) = (Matcher { elements, judge, tolerance }, elements.each_ref().map(Elements::count));
    let in_order = (0..counts[0].min(counts[1]) as u32).into_par_iter().with_min_len(GRAIN);
    let gaps: Vec<Option<bool>> =
        in_order.map(|it| matcher.fit(it, it, Demand::Everything).map(|gap| gap == 0.0)).collect();
    if counts[0] == counts[1] && !gaps.contains(&None) {
        return Matching { partners: (0..counts[0] as u32).collect(), is_clean: true, ..Matching::default() };
    }
    let is_settled = |element: u32| gaps.get(element as usize) == Some(&Some(true));
    let mut matching = Matching {
        partners: (0..counts[0] as u32).map(|it| if is_settled(it) { it } else { NONE }).collect(),
        left: counts.map(|count| (0..count as u32).filter(|&it| !is_settled(it)).collect()),
        ..Matching::default()
    };
    let steps: [Step; 5] = [
        &|left| matcher.by_bits(left, Demand::Everything, false),
        &|left| matcher.by_bits(left, Demand::Everything, true),
        &|left| matcher.by_search(left, Demand::Everything),
        &|left| matcher.by_bits(left, Demand::Place, false),
        &|left| matcher.by_search(left, Demand::Place),
    ];
    let take = |left: &mut [Vec<u32>; 2], step: Step| {
        let pairs = if left.iter().any(Vec::is_empty) { return Vec::new() } else { step(left) };
        for (side, left) in left.iter_mut().enumerate() {
            let mut is_taken = vec![false; counts[side]];
            pairs.iter().for_each(|pair| is_taken[pair[side] as usize] = true);
            left.retain(|&element| !is_taken[element as usize]);
        }
        pairs
    };
    for step in steps {
        take(&mut matching.left, step).into_iter().for_each(|[a, b]| matching.partners[a as usize] = b);
    }
    if !orders(elements[0].topology, true).is_empty() {
        matching.reversed = take(&mut matching.left, &|left| matcher.by_search(left, Demand::PlaceReversed));
    }
    matching
}

/// Sums over the corners, so that their order does not matter.
fn hash_of_place(element: Element) -> u64 {
    let of_point = |point: Vec3| (point + 0.0).to_array().into_iter().fold(0, |hash, it| mix(hash, it.to_bits()));
    element.corners().map(|corner| of_point(element.point(corner))).fold(0, u64::wrapping_add)
}

impl Matcher<'_> {
    /// How far apart two elements are, if they meet `demand`.
    fn fit(&self, a: u32, b: u32, demand: Demand) -> Option<f64> {
        let (a, b) = (self.elements[0].get(a), self.elements[1].get(b));
        orders(self.elements[0].topology, demand == Demand::PlaceReversed).iter().find_map(|order| {
            let gap = distance(a, b, order);
            (gap <= self.tolerance && (demand != Demand::Everything || self.judge.agree(a, b, order))).then_some(gap)
        })
    }

    /// Pairs, in their order, the elements with the same corners, and the same attributes if `with_attributes`.
    fn by_bits(&self, left: &[Vec<u32>; 2], demand: Demand, with_attributes: bool) -> Vec<[u32; 2]> {
        let hash = |side: usize, element: u32| {
            let element = self.elements[side].get(element);
            hash_of_place(element) ^ if with_attributes { self.judge.hash(side, element) } else { 0 }
        };
        let of_side = |side: usize| left[side].par_iter().with_min_len(GRAIN).map(move |&it| hash(side, it));
        let hashes: Vec<u64> = of_side(0).chain(of_side(1)).collect();
        let firsts = first_equal(hashes.len(), |item| hashes[item], |a, b| hashes[a] == hashes[b]);
        let (groups, split) = (Buckets::new(&firsts, firsts.len()), left[0].len());
        let pairs_of = |group: usize| {
            let members = groups.get(group);
            let (ours, theirs) = members.split_at(members.partition_point(|&item| (item as usize) < split));
            // Two elements that are alone in their place belong together, whatever their attributes.
            let demand = if members.len() == 2 { Demand::Place } else { demand };
            let pairs = ours.iter().zip(theirs).map(|(&a, &b)| [left[0][a as usize], left[1][b as usize - split]]);
            pairs.filter(move |&[a, b]| self.fit(a, b, demand).is_some())
        };
        ranges(split, GRAIN).par_concat(|groups| groups.flat_map(&pairs_of))
    }

    /// The corners of its box, which no order of its corners changes, and what its attributes sum to.
    fn key(&self, side: usize, element: u32, demand: Demand) -> Key {
        let (element, mut key) = (self.elements[side].get(element), [0.0; DIMENSIONS]);
        let finite = |value: f32| if value.is_finite() { value } else { 0.0 };
        let bounds = Aabb::around(element.corners().map(|corner| element.point(corner).map(finite)));
        bounds.min.write_to_slice(&mut key);
        bounds.max.write_to_slice(&mut key[3..]);
        if demand == Demand::Everything {
            key[LENGTHS..].copy_from_slice(&self.judge.signature(element).map(finite));
        }
        key
    }

    fn by_search(&self, left: &[Vec<u32>; 2], demand: Demand) -> Vec<[u32; 2]> {
        /// Enough to see every candidate in a small heap of coincident elements, and to bound the time in a large one.
        const STEPS: usize = 1 << 25;
        const LEAST_STEPS: usize = 256;
        /// Of the candidates that fit, the nearest among this many is taken.
        const CHOICE: usize = 16;
        let mut radii = [self.tolerance; DIMENSIONS];
        radii[LENGTHS..].copy_from_slice(&self.judge.signature_radii());
        let items = left[1].par_iter().with_min_len(GRAIN).map(|&it| (self.key(1, it, demand), it)).collect();
        let mut tree = Tree::new(items, radii);
        let nearest = |tree: &Tree, a: u32| {
            let (mut best, mut seen) = ((f64::INFINITY, NONE), 0);
            tree.search(&self.key(0, a, demand), &mut (STEPS / left[0].len()).max(LEAST_STEPS), |slot| {
                let Some(gap) = self.fit(a, tree.item(slot), demand) else { return Next::Continue };
                (best, seen) = (if gap < best.0 { (gap, slot as u32) } else { best }, seen + 1);
                if gap == 0.0 || seen == CHOICE { Next::Stop } else { Next::Within(best.0) }
            });
            best.1
        };

        // All choose at once, and those whose choice is taken choose again.
        let mut slots: Vec<u32> = left[0].par_iter().with_min_len(256).map(|&a| nearest(&tree, a)).collect();
        let (mut beaten, mut unlucky) = (Vec::new(), Vec::new());
        for (at, &slot) in slots.iter().enumerate().filter(|(_, slot)| **slot != NONE) {
            if tree.is_present(slot as usize) { tree.set_present(slot as usize, false) } else { beaten.push(at) }
        }
        for at in beaten {
            slots[at] = nearest(&tree, left[0][at]);
            if slots[at] == NONE { unlucky.push(at) } else { tree.set_present(slots[at] as usize, false) }
        }
        if !unlucky.is_empty() && (0..tree.count()).any(|slot| tree.is_present(slot)) {
            self.make_room(&mut tree, &left[0], &mut slots, unlucky, demand);
        }
        let paired = left[0].iter().zip(slots).filter(|&(_, slot)| slot != NONE);
        paired.map(|(&a, slot)| [a, tree.item(slot as usize)]).collect()
    }

    /// Where elements are closer together than the tolerance, one may have taken the only partner of another. This
    /// moves such elements on to other partners, along the augmenting paths of Kuhn's method.
    fn make_room(&self, tree: &mut Tree, ours: &[u32], slots: &mut [u32], unlucky: Vec<usize>, demand: Demand) {
        let mut steps = (1 << 24) + 64 * ours.len();
        let (mut holders, mut reached_from) = (vec![NONE; tree.count()], vec![0; tree.count()]);
        for (at, &slot) in slots.iter().enumerate().filter(|(_, slot)| **slot != NONE) {
            holders[slot as usize] = at as u32;
            tree.set_present(slot as usize, true);
        }
        for start in unlucky {
            let (mut waiting, mut visited, mut free) = (VecDeque::from([start]), Vec::new(), None);
            while let Some(at) = waiting.pop_front().filter(|_| free.is_none()) {
                let known = visited.len();
                tree.search(&self.key(0, ours[at], demand), &mut steps, |slot| {
                    visited.extend(self.fit(ours[at], tree.item(slot), demand).map(|_| slot));
                    Next::Continue
                });
                for &slot in &visited[known..] {
                    tree.set_present(slot, false);
                    reached_from[slot] = at;
                    if holders[slot] == NONE { free = Some(slot) } else { waiting.push_back(holders[slot] as usize) }
                }
            }
            // What a failed search saw leads nowhere, and stays out of the tree.
            visited.iter().filter(|_| free.is_some()).for_each(|&slot| tree.set_present(slot, true));
            while let Some(slot) = free {
                let at = reached_from[slot];
                holders[slot] = at as u32;
                free =
                    Some(std::mem::replace(&mut slots[at], slot as u32)).filter(|&it| it != NONE).map(|it| it as usize);
            }
        }
    }
}
