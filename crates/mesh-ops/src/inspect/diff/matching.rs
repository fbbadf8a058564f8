//! Pairs each element of A with at most one of B, so that duplicates count.
//!
//! Cheap steps come first: the same index, then the same bits. The remaining elements are looked up
//! in a k-d tree: first among those that agree in everything, then by position alone, then with
//! reversed winding.

use std::collections::VecDeque;

use glam::Vec3;
use mesh_core::{Aabb, Topology};
use mesh_geom::dedup::{first_equal, mix};
use mesh_geom::parallel::{Jobs, ranges};
use mesh_geom::{Buckets, GRAIN, NONE};
use rayon::prelude::*;

use super::corners::CornerComparer;
use super::separation;
use super::tree::{DIMENSIONS, Key, LENGTHS, Next, Tree};
use super::view::{Element, Elements};

/// For each corner of one element, the matching corner of the other.
pub type Order = [u8; 4];

/// The permutations of an element's corners that keep its orientation, or that reverse it. A line
/// has no orientation.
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

/// The largest distance from a corner of `a` to the matching corner of `b`.
pub fn distance(a: Element, b: Element, order: &Order) -> f64 {
    let apart = |corner: usize| separation(a.point(corner).as_dvec3(), b.point(order[corner].into()).as_dvec3());
    a.corners().map(apart).fold(0.0, f64::max)
}

/// What two elements must share to be paired.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Criterion {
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
    pub unpaired: [Vec<u32>; 2],
}

/// Finds pairs among the unpaired elements.
type Step<'a> = &'a dyn Fn(&[Vec<u32>; 2]) -> Vec<[u32; 2]>;

struct Matcher<'a> {
    elements: &'a [Elements<'a>; 2],
    comparer: &'a CornerComparer<'a>,
    tolerance: f64,
}

pub fn pair(elements: &[Elements; 2], comparer: &CornerComparer, tolerance: f64) -> Matching {
    let matcher = Matcher { elements, comparer, tolerance };
    let counts = elements.each_ref().map(Elements::count);
    let in_order = (0..counts[0].min(counts[1]) as u32).into_par_iter().with_min_len(GRAIN);
    let gaps: Vec<Option<bool>> =
        in_order.map(|element| matcher.fit(element, element, Criterion::Everything).map(|gap| gap == 0.0)).collect();
    if counts[0] == counts[1] && !gaps.contains(&None) {
        return Matching { partners: (0..counts[0] as u32).collect(), is_clean: true, ..Matching::default() };
    }
    let is_settled = |element: u32| gaps.get(element as usize) == Some(&Some(true));
    let mut matching = Matching {
        partners: (0..counts[0] as u32).map(|element| if is_settled(element) { element } else { NONE }).collect(),
        unpaired: counts.map(|count| (0..count as u32).filter(|&element| !is_settled(element)).collect()),
        ..Matching::default()
    };
    let steps: [Step; 5] = [
        &|unpaired| matcher.by_hash(unpaired, Criterion::Everything, false),
        &|unpaired| matcher.by_hash(unpaired, Criterion::Everything, true),
        &|unpaired| matcher.by_search(unpaired, Criterion::Everything),
        &|unpaired| matcher.by_hash(unpaired, Criterion::Place, false),
        &|unpaired| matcher.by_search(unpaired, Criterion::Place),
    ];
    let take = |unpaired: &mut [Vec<u32>; 2], step: Step| {
        if unpaired.iter().any(Vec::is_empty) {
            return Vec::new();
        }
        let pairs = step(unpaired);
        for (side, unpaired) in unpaired.iter_mut().enumerate() {
            let mut is_taken = vec![false; counts[side]];
            for pair in &pairs {
                is_taken[pair[side] as usize] = true;
            }
            unpaired.retain(|&element| !is_taken[element as usize]);
        }
        pairs
    };
    for step in steps {
        for [a, b] in take(&mut matching.unpaired, step) {
            matching.partners[a as usize] = b;
        }
    }
    if !orders(elements[0].topology, true).is_empty() {
        matching.reversed =
            take(&mut matching.unpaired, &|unpaired| matcher.by_search(unpaired, Criterion::PlaceReversed));
    }
    matching
}

/// A hash of an element's positions. It sums over the corners, so that their order does not matter.
fn hash_of_positions(element: Element) -> u64 {
    // Adding zero turns -0 into 0.
    let of_point = |point: Vec3| (point + 0.0).to_array().into_iter().fold(0, |hash, value| mix(hash, value.to_bits()));
    element.corners().map(|corner| of_point(element.point(corner))).fold(0, u64::wrapping_add)
}

impl Matcher<'_> {
    /// The distance between two elements, if they meet `criterion`.
    fn fit(&self, a: u32, b: u32, criterion: Criterion) -> Option<f64> {
        let (a, b) = (self.elements[0].get(a), self.elements[1].get(b));
        orders(self.elements[0].topology, criterion == Criterion::PlaceReversed).iter().find_map(|order| {
            let gap = distance(a, b, order);
            (gap <= self.tolerance && (criterion != Criterion::Everything || self.comparer.agree(a, b, order)))
                .then_some(gap)
        })
    }

    /// Pairs, in their order, the elements with the same corners, and the same attributes if `with_attributes`.
    fn by_hash(&self, unpaired: &[Vec<u32>; 2], criterion: Criterion, with_attributes: bool) -> Vec<[u32; 2]> {
        let hash = |side: usize, element: u32| {
            let element = self.elements[side].get(element);
            hash_of_positions(element) ^ if with_attributes { self.comparer.hash(side, element) } else { 0 }
        };
        let of_side =
            |side: usize| unpaired[side].par_iter().with_min_len(GRAIN).map(move |&element| hash(side, element));
        let hashes: Vec<u64> = of_side(0).chain(of_side(1)).collect();
        let firsts = first_equal(hashes.len(), |item| hashes[item], |a, b| hashes[a] == hashes[b]);
        let groups = Buckets::new(&firsts, firsts.len());
        let split = unpaired[0].len();
        let pairs_of = |group: usize| {
            let members = groups.get(group);
            let (ours, theirs) = members.split_at(members.partition_point(|&item| (item as usize) < split));
            // If only two elements have these positions, they belong together whatever their
            // attributes.
            let criterion = if members.len() == 2 { Criterion::Place } else { criterion };
            let pairs =
                ours.iter().zip(theirs).map(|(&a, &b)| [unpaired[0][a as usize], unpaired[1][b as usize - split]]);
            pairs.filter(move |&[a, b]| self.fit(a, b, criterion).is_some())
        };
        ranges(split, GRAIN).par_concat(|groups| groups.flat_map(&pairs_of))
    }

    /// An element's key in the k-d tree: its bounding box, which does not depend on the order of
    /// its corners, and the signature of its attributes.
    fn key(&self, side: usize, element: u32, criterion: Criterion) -> Key {
        let element = self.elements[side].get(element);
        let mut key = [0.0; DIMENSIONS];
        let finite = |value: f32| if value.is_finite() { value } else { 0.0 };
        let bounds = Aabb::around(element.corners().map(|corner| element.point(corner).map(finite)));
        bounds.min.write_to_slice(&mut key);
        bounds.max.write_to_slice(&mut key[3..]);
        if criterion == Criterion::Everything {
            key[LENGTHS..].copy_from_slice(&self.comparer.signature(element).map(finite));
        }
        key
    }

    fn by_search(&self, unpaired: &[Vec<u32>; 2], criterion: Criterion) -> Vec<[u32; 2]> {
        /// Enough to see every candidate in a small heap of coincident elements, and to bound the time in a large one.
        const TOTAL_STEPS: usize = 1 << 25;
        const MIN_STEPS: usize = 256;
        /// Of the candidates that fit, the nearest among this many is taken.
        const MAX_CANDIDATES: usize = 16;
        let mut radii = [self.tolerance; DIMENSIONS];
        radii[LENGTHS..].copy_from_slice(&self.comparer.signature_radii());
        let items = unpaired[1]
            .par_iter()
            .with_min_len(GRAIN)
            .map(|&element| (self.key(1, element, criterion), element))
            .collect();
        let mut tree = Tree::new(items, radii);
        let nearest = |tree: &Tree, a: u32| {
            let mut best = (f64::INFINITY, NONE);
            let mut seen = 0;
            tree.search(&self.key(0, a, criterion), &mut (TOTAL_STEPS / unpaired[0].len()).max(MIN_STEPS), |slot| {
                let Some(gap) = self.fit(a, tree.item(slot), criterion) else { return Next::Continue };
                if gap < best.0 {
                    best = (gap, slot as u32);
                }
                seen += 1;
                if gap == 0.0 || seen == MAX_CANDIDATES { Next::Stop } else { Next::Within(best.0) }
            });
            best.1
        };

        // All elements choose a partner in parallel. Those whose choice is already taken then
        // choose again.
        let mut slots: Vec<u32> = unpaired[0].par_iter().with_min_len(256).map(|&a| nearest(&tree, a)).collect();
        let mut displaced = Vec::new();
        let mut without_partner = Vec::new();
        for (at, &slot) in slots.iter().enumerate().filter(|(_, slot)| **slot != NONE) {
            if tree.is_present(slot as usize) { tree.set_present(slot as usize, false) } else { displaced.push(at) }
        }
        for at in displaced {
            slots[at] = nearest(&tree, unpaired[0][at]);
            if slots[at] == NONE { without_partner.push(at) } else { tree.set_present(slots[at] as usize, false) }
        }
        if !without_partner.is_empty() && (0..tree.count()).any(|slot| tree.is_present(slot)) {
            self.augment(&mut tree, &unpaired[0], &mut slots, without_partner, criterion);
        }
        let paired = unpaired[0].iter().zip(slots).filter(|&(_, slot)| slot != NONE);
        paired.map(|(&a, slot)| [a, tree.item(slot as usize)]).collect()
    }

    /// Where elements are closer together than the tolerance, one may have taken the only partner of another. This
    /// moves such elements on to other partners, along the augmenting paths of Kuhn's method.
    fn augment(
        &self,
        tree: &mut Tree,
        ours: &[u32],
        slots: &mut [u32],
        without_partner: Vec<usize>,
        criterion: Criterion,
    ) {
        // The search is bounded, so that a large heap of coincident elements takes linear time.
        const BASE_STEPS: usize = 1 << 24;
        const STEPS_PER_ELEMENT: usize = 64;
        let mut steps = BASE_STEPS + STEPS_PER_ELEMENT * ours.len();
        let mut holders = vec![NONE; tree.count()];
        let mut reached_from = vec![0; tree.count()];
        for (at, &slot) in slots.iter().enumerate().filter(|(_, slot)| **slot != NONE) {
            holders[slot as usize] = at as u32;
            tree.set_present(slot as usize, true);
        }
        for start in without_partner {
            let mut waiting = VecDeque::from([start]);
            let mut visited = Vec::new();
            let mut free = None;
            while free.is_none()
                && let Some(at) = waiting.pop_front()
            {
                let known = visited.len();
                tree.search(&self.key(0, ours[at], criterion), &mut steps, |slot| {
                    if self.fit(ours[at], tree.item(slot), criterion).is_some() {
                        visited.push(slot);
                    }
                    Next::Continue
                });
                for &slot in &visited[known..] {
                    tree.set_present(slot, false);
                    reached_from[slot] = at;
                    if holders[slot] == NONE { free = Some(slot) } else { waiting.push_back(holders[slot] as usize) }
                }
            }
            // The slots that a failed search visited lead nowhere, so they stay out of the tree.
            if free.is_some() {
                for &slot in &visited {
                    tree.set_present(slot, true);
                }
            }
            while let Some(slot) = free {
                let at = reached_from[slot];
                holders[slot] = at as u32;
                let previous = std::mem::replace(&mut slots[at], slot as u32);
                free = (previous != NONE).then_some(previous as usize);
            }
        }
    }
}
