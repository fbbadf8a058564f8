//! Closes flat holes, such as the missing bottom of a crate. The winding number is exactly one half all over such a
//! hole, so it cannot tell whether a hull that spans it is inside.

use std::collections::BTreeMap;

use glam::DVec3;

use super::plane::Plane;
use super::solid::SIZE;
use super::winding::Winding;
use crate::{Edges, polygon};

/// How far the rim of a flat hole may stand off its plane.
const FLAT: f64 = 2e-3 * SIZE as f64;

/// Just behind a hole in a solid the winding number is a half, and just behind a mere opening it is much less.
const SOLID_BEHIND: f64 = 0.4;

/// The triangles that close each flat hole among `triangles`, and whether that closes every hole.
pub fn caps(triangles: &[[u32; 3]], vertices: &[DVec3], winding: &Winding) -> (Vec<Vec<[u32; 3]>>, bool) {
    let mut caps = Vec::new();
    let mut are_all = true;
    for rim in rims(triangles, vertices.len()) {
        let corners = crate::dedup::look_up(vertices, &rim);
        let mut cap = Vec::new();
        polygon::triangulate(&corners, &mut cap);
        let points = |triangle: &[u32; 3]| triangle.map(|corner| corners[corner as usize]);
        let cross = |triangle: &[u32; 3]| {
            let [a, b, c] = points(triangle);
            (b - a).cross(c - a)
        };
        let plane = Plane::through(corners.iter().sum::<DVec3>() / rim.len() as f64, cap.iter().map(cross).sum());
        // The mouth of a pipe with thick walls has nothing behind it, and stays open.
        let has_solid_behind = |triangle: &[u32; 3]| {
            winding.at(points(triangle).iter().sum::<DVec3>() / 3.0 - plane.normal * 0.5) > SOLID_BEHIND
        };
        let is_flat = corners.iter().all(|&corner| plane.height(corner).abs() <= FLAT);
        if is_flat && cap.iter().filter(|triangle| cross(triangle).length() > FLAT).all(has_solid_behind) {
            caps.push(cap.iter().map(|triangle| triangle.map(|corner| rim[corner as usize])).collect());
        } else {
            are_all = false;
        }
    }
    (caps, are_all)
}

/// The boundary loops, along which more triangles run one way than the other. Each runs the way that its cap would.
pub fn rims(triangles: &[[u32; 3]], vertex_count: usize) -> Vec<Vec<u32>> {
    let edges = Edges::new(triangles, vertex_count);
    let mut lacking = BTreeMap::<u32, Vec<u32>>::new();
    // Each edge is counted once, at the last side of its ring.
    for last in (0..3 * triangles.len() as u32).filter(|&side| edges.next(side) <= side) {
        let [a, b] = Edges::ends(triangles, last);
        let ring = std::iter::successors(Some(edges.next(last)), |&it| (it != last).then(|| edges.next(it)));
        let surplus: i32 = ring.map(|side| if Edges::ends(triangles, side)[0] == a { 1 } else { -1 }).sum();
        let [from, to] = if surplus > 0 { [b, a] } else { [a, b] };
        for _ in 0..surplus.abs() {
            lacking.entry(from).or_default().push(to);
        }
    }
    let mut rims = Vec::new();
    for start in lacking.keys().copied().collect::<Vec<_>>() {
        while !lacking[&start].is_empty() {
            let next = |at: &u32| lacking.get_mut(at)?.pop().filter(|&next| next != start);
            rims.push(std::iter::successors(Some(start), next).collect());
        }
    }
    rims
}
