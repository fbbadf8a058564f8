//! Sorts the boundary into closed shells, and tells cavities from the outside.

use std::f64::consts::TAU;

use glam::{DVec3, Vec3};
use mesh_core::Aabb;
use mesh_geom::bvh::Bvh;
use mesh_geom::parallel::Jobs;
use mesh_geom::{Edges, UnionFind};
use rayon::prelude::*;

use crate::volume::tets::signed_volume;

/// Connected triangles that face the same empty space.
pub struct Shell {
    pub triangles: Vec<u32>,
    /// Negative for a cavity.
    pub volume: f64,
}

pub struct Boundary<'a> {
    pub positions: &'a [Vec3],
    /// Facing away from the solid.
    pub triangles: &'a [[u32; 3]],
}

impl Boundary<'_> {
    fn corners(&self, triangle: u32) -> [DVec3; 3] {
        self.triangles[triangle as usize].map(|point| self.positions[point as usize].as_dvec3())
    }

    pub fn shells(&self) -> Vec<Shell> {
        let edges = Edges::new(self.triangles, self.positions.len());
        let mut groups = UnionFind::new(self.triangles.len());
        let mut ring = Vec::new();
        for last in (0..3 * self.triangles.len() as u32).filter(|&side| edges.next(side) < side) {
            ring.clear();
            ring.extend(std::iter::successors(Some(edges.next(last)), |&it| (it != last).then(|| edges.next(it))));
            let start = |side| Edges::ends(self.triangles, side)[0];
            if ring.len() > 2 {
                let mut by_angle: Vec<_> = ring.iter().map(|&side| (self.angle_around(last, side), side)).collect();
                by_angle.sort_by(|a, b| a.0.total_cmp(&b.0));
                ring = by_angle.into_iter().map(|(_, side)| side).collect();
            }
            // A triangle whose side runs the same way as `last` faces the next one around the edge.
            for (at, &side) in ring.iter().enumerate().filter(|&(_, &side)| start(side) == start(last)) {
                groups.join(side / 3, ring[(at + 1) % ring.len()] / 3);
            }
        }
        let shell = |triangles: Vec<u32>| {
            let apex = self.corners(triangles[0])[0];
            let cones = triangles.iter().map(|&it| self.corners(it)).map(|[a, b, c]| signed_volume([apex, a, b, c]));
            Shell { volume: cones.sum(), triangles }
        };
        groups.members().into_iter().par_map(shell).collect()
    }

    /// The dihedral angle from the triangle of `axis` to that of `side`, which are sides on the same edge.
    fn angle_around(&self, axis: u32, side: u32) -> f64 {
        let [from, to] = Edges::ends(self.triangles, axis).map(|point| self.positions[point as usize].as_dvec3());
        let direction = (to - from).normalize();
        let [first, own] = [axis, side].map(|it| direction.cross(self.corners(it / 3)[(it as usize + 2) % 3] - from));
        libm::atan2(first.cross(own).dot(direction), first.dot(own))
    }

    /// The shells that can be seen from outside: no cavity, and nothing that lies loose in one.
    pub fn outer(&self, shells: Vec<Shell>) -> Vec<Shell> {
        let (cavities, solids): (Vec<Shell>, Vec<Shell>) = shells.into_iter().partition(|shell| shell.volume < 0.0);
        if cavities.is_empty() || solids.len() == 1 {
            return solids;
        }
        let bounds = |shell: &Shell| {
            let points = shell.triangles.iter().flat_map(|&triangle| self.triangles[triangle as usize]);
            Aabb::around(points.map(|point| self.positions[point as usize]))
        };
        let tree = Bvh::build(cavities.len(), 1, |cavity| bounds(&cavities[cavity]));
        let is_outside = |solid: &Shell| {
            let own = bounds(solid);
            let point = self.corners(solid.triangles[0]).into_iter().sum::<DVec3>() / 3.0;
            let holds_box = |outer: &Aabb| outer.min.cmple(own.min).all() && outer.max.cmpge(own.max).all();
            let mut is_enclosed = false;
            tree.visit(holds_box, |cavity| is_enclosed = is_enclosed || self.encloses(&cavities[cavity], point));
            !is_enclosed
        };
        solids.into_par_iter().filter(is_outside).collect()
    }

    /// By solid angles, as in Van Oosterom and Strackee, "The Solid Angle of a Plane Triangle" (1983).
    fn encloses(&self, shell: &Shell, point: DVec3) -> bool {
        let half_angle = |&triangle: &u32| {
            let [a, b, c] = self.corners(triangle).map(|corner| (corner - point).normalize_or_zero());
            libm::atan2(a.cross(b).dot(c), 1.0 + a.dot(b) + b.dot(c) + c.dot(a))
        };
        shell.triangles.iter().map(half_angle).sum::<f64>().abs() > TAU / 2.0
    }
}
