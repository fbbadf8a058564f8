//! Finds which closed surfaces lie inside which others.

use std::cell::OnceCell;

use glam::{DVec3, Vec3};

use crate::bvh::Bvh;
use crate::winding_number::WindingNumber;
use crate::{Aabb, area_normal};

/// The most points of a shell that are tested. A vote outweighs those that lie within rounding of the other shell.
const PROBES: usize = 7;

/// A closed surface, which may face either way.
pub struct Shell {
    /// The corners of each triangle.
    pub triangles: Vec<[Vec3; 3]>,
    /// The volume that it encloses, negative if it faces inward.
    pub volume: f64,
    bounds: Aabb,
    winding: OnceCell<WindingNumber>,
}

impl Shell {
    /// A shell of `triangles`, of which there is at least one.
    pub fn new(triangles: Vec<[Vec3; 3]>) -> Self {
        let origin = triangles[0][0].as_dvec3();
        let cone = |corners: &[Vec3; 3]| (corners[0].as_dvec3() - origin).dot(area_normal(*corners)) / 6.0;
        let volume = triangles.iter().map(cone).sum();
        let bounds = Aabb::around(triangles.as_flattened().iter().copied());
        Self { triangles, volume, bounds, winding: OnceCell::new() }
    }

    /// The area of its surface.
    pub fn area(&self) -> f64 {
        self.triangles.iter().map(|&corners| area_normal(corners).length() / 2.0).sum()
    }

    /// Whether `other`, which does not cross this shell, is inside it.
    fn holds(&self, other: &Self) -> bool {
        if self.bounds.union(other.bounds) != self.bounds || self.volume.abs() <= other.volume.abs() {
            return false;
        }
        let winding = self.winding.get_or_init(|| WindingNumber::new(&self.triangles));
        let mut votes = 0;
        for corners in other.triangles.iter().step_by(other.triangles.len().div_ceil(PROBES)) {
            let center = corners.iter().map(|corner| corner.as_dvec3()).sum::<DVec3>() / 3.0;
            votes += if winding.at(center).abs() > 0.5 { 1 } else { -1 };
        }
        votes > 0
    }
}

/// For each shell, the smallest one around it. Only the pairs that pass `may_hold(outer, inner)` are tried, and these
/// must not cross each other.
pub fn parents(shells: &[Shell], may_hold: impl Fn(usize, usize) -> bool) -> Vec<Option<usize>> {
    parents_of(&Vec::from_iter(0..shells.len()), shells, may_hold)
}

/// As [`parents`], for the `chosen` shells only.
pub fn parents_of(chosen: &[usize], shells: &[Shell], may_hold: impl Fn(usize, usize) -> bool) -> Vec<Option<usize>> {
    let boxes: Vec<Aabb> = shells.iter().map(|shell| shell.bounds).collect();
    let tree = Bvh::build(shells.len(), 4, |shell| boxes[shell]);
    let parent = |&inner: &usize| {
        let shell = &shells[inner];
        let mut candidates = Vec::new();
        tree.visit(|bounds| bounds.union(shell.bounds) == *bounds, |outer| candidates.push(outer));
        candidates.retain(|&outer| outer != inner && may_hold(outer, inner));
        candidates.sort_by(|&a, &b| shells[a].volume.abs().total_cmp(&shells[b].volume.abs()).then(a.cmp(&b)));
        candidates.into_iter().find(|&outer| shells[outer].holds(shell))
    };
    chosen.iter().map(parent).collect()
}
