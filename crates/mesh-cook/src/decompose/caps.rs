//! Closes flat holes, such as the missing bottom of a crate. The winding number is exactly one half all over such a
//! hole, so it cannot tell whether a hull that spans it is inside.

use std::collections::BTreeMap;

use glam::DVec3;
use mesh_geom::faults::Winding;
use mesh_geom::{Edges, polygon};

use super::plane::Plane;
use super::solid::SIZE;

/// How far the rim of a flat hole may stand off its plane.
const FLAT: f64 = 2e-3 * SIZE as f64;

/// The triangles that close the flat holes among `triangles`, and whether that closes them all.
pub fn caps(triangles: &[[u32; 3]], vertices: &[DVec3], winding: &Winding) -> (Vec<[u32; 3]>, bool) {
    let (rims, mut caps, mut are_all) = (rims(triangles, vertices.len()), Vec::new(), true);
    for rim in rims {
        let (corners, mut numbers) = (mesh_geom::dedup::look_up(vertices, &rim), Vec::new());
        polygon::triangulate(&corners, &mut numbers);
        let of = |numbers: &[u32; 3]| numbers.map(|number| corners[number as usize]);
        let cross = |numbers: &[u32; 3]| (of(numbers)[1] - of(numbers)[0]).cross(of(numbers)[2] - of(numbers)[0]);
        let plane = Plane::through(corners.iter().sum::<DVec3>() / rim.len() as f64, numbers.iter().map(cross).sum());
        // The mouth of a pipe with thick walls has nothing behind it, and stays open.
        let has_solid_behind =
            |numbers: &[u32; 3]| winding.at(of(numbers).iter().sum::<DVec3>() / 3.0 - plane.normal * 0.5) > 0.4;
        let is_flat = corners.iter().all(|&corner| plane.height(corner).abs() <= FLAT);
        if is_flat && numbers.iter().filter(|it| cross(it).length() > FLAT).all(has_solid_behind) {
            caps.extend(numbers.iter().map(|numbers| numbers.map(|number| rim[number as usize])));
        } else {
            are_all = false;
        }
    }
    (caps, are_all)
}

/// The loops along which more triangles run one way than the other, each in the direction of the lack.
fn rims(triangles: &[[u32; 3]], vertex_count: usize) -> Vec<Vec<u32>> {
    let (edges, mut lacking) = (Edges::new(triangles, vertex_count), BTreeMap::<u32, Vec<u32>>::new());
    // The last side of a ring speaks for the edge.
    for last in (0..3 * triangles.len() as u32).filter(|&side| edges.next(side) <= side) {
        let [a, b] = Edges::ends(triangles, last);
        let ring = std::iter::successors(Some(edges.next(last)), |&it| (it != last).then(|| edges.next(it)));
        let surplus: i32 = ring.map(|side| if Edges::ends(triangles, side)[0] == a { 1 } else { -1 }).sum();
        let [from, to] = if surplus > 0 { [b, a] } else { [a, b] };
        (0..surplus.abs()).for_each(|_| lacking.entry(from).or_default().push(to));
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
