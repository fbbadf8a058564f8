//! Fills flat holes, and leaves the islands in them open: the end of a pipe gets a ring, not a lid.

use glam::{DVec2, DVec3};

use super::Rim;
use crate::bvh::Bvh;
use crate::{Aabb, polygon};

/// The most islands in one hole. Joining each to the rim takes time in proportion to all the points.
const MAX_ISLANDS: usize = 1024;

/// A point as it is seen from the front of a plane with this `normal`.
fn project(point: DVec3, normal: DVec3) -> DVec2 {
    let (across, up) = normal.any_orthonormal_pair();
    DVec2::new(point.dot(across), point.dot(up))
}

/// Groups the rims into holes: each is an outer rim, followed by the rims of its islands.
pub fn with_islands(rims: &[Rim]) -> Vec<Vec<usize>> {
    let boxes: Vec<Aabb> = rims.iter().map(|rim| Aabb::around(rim.points.iter().map(|it| it.as_vec3()))).collect();
    let tree = Bvh::build(rims.len(), 4, |rim| boxes[rim]);
    let mut by_area: Vec<usize> = (0..rims.len()).collect();
    by_area.sort_by(|&a, &b| rims[b].area.total_cmp(&rims[a].area));

    let mut holes: Vec<Vec<usize>> = vec![Vec::new(); rims.len()];
    for inner in by_area {
        let rim = &rims[inner];
        let probe = (rim.points[0] + rim.points[1]) / 2.0;
        let mut around: Vec<usize> = Vec::new();
        if rim.is_flat {
            let near = boxes[inner].grown(rim.flatness as f32);
            tree.visit(|bounds| bounds.touches(&near), |outer| around.push(outer));
        }
        around.retain(|&outer| {
            let outer = &rims[outer];
            let is_in_plane = |point: &DVec3| (point - outer.points[0]).dot(outer.normal).abs() <= outer.flatness;
            outer.is_flat && outer.area > rim.area && rim.points.iter().all(is_in_plane) && encloses(outer, probe)
        });
        let parent = around.into_iter().min_by(|&a, &b| rims[a].area.total_cmp(&rims[b].area).then(a.cmp(&b)));
        // An island has no list of its own, so a rim inside one is a hole again.
        let has_room = |outer: usize| (1..=MAX_ISLANDS).contains(&holes[outer].len());
        let owner = parent.filter(|&outer| has_room(outer) && rims[outer].normal.dot(rim.normal) < 0.0);
        holes[owner.unwrap_or(inner)].push(inner);
    }
    holes.retain(|hole| !hole.is_empty());
    holes
}

fn encloses(rim: &Rim, point: DVec3) -> bool {
    let mut is_inside = false;
    let mut from = project(rim.points[rim.points.len() - 1] - point, rim.normal);
    for &to in &rim.points {
        let to = project(to - point, rim.normal);
        is_inside ^= (from.y > 0.0) != (to.y > 0.0) && (from.perp_dot(to) > 0.0) == (to.y > from.y);
        from = to;
    }
    is_inside
}

/// The triangles that fill the first of `loops` but not the others. Each loop lists indices into `points`.
pub fn triangulate(points: &[DVec3], mut loops: Vec<Vec<u32>>, normal: DVec3) -> Vec<[u32; 3]> {
    let flat: Vec<DVec2> = points.iter().map(|&point| project(point - points[0], normal)).collect();
    let mut outline = loops.remove(0);
    // Each island is joined at its rightmost point, from the right, so no later island is in the way.
    for island in &mut loops {
        let rightmost =
            (0..island.len()).max_by(|&a, &b| flat[island[a] as usize].x.total_cmp(&flat[island[b] as usize].x));
        island.rotate_left(rightmost.unwrap_or(0));
    }
    loops.sort_by(|a, b| flat[b[0] as usize].x.total_cmp(&flat[a[0] as usize].x));
    for island in loops {
        let at = visible_corner(&flat, &outline, flat[island[0] as usize]);
        let back = [island[0], outline[at]];
        outline.splice(at + 1..at + 1, island.into_iter().chain(back));
    }
    let mut triangles = Vec::new();
    polygon::triangulate(&Vec::from_iter(outline.iter().map(|&at| points[at as usize])), &mut triangles);
    triangles.into_iter().map(|triangle| triangle.map(|at| outline[at as usize])).collect()
}

/// The place in `outline` of the nearest corner to the right of `eye` that can be seen from there.
fn visible_corner(points: &[DVec2], outline: &[u32], eye: DVec2) -> usize {
    let count = outline.len();
    let at = |place: usize| points[outline[place % count] as usize] - eye;
    let is_visible = |&place: &usize| {
        let [before, corner, after] = [at(place + count - 1), at(place), at(place + 1)];
        let [faces_before, faces_after] = [before.perp_dot(corner) > 0.0, corner.perp_dot(after) > 0.0];
        let is_convex = (corner - before).perp_dot(after - corner) > 0.0;
        let faces_eye = if is_convex { faces_before && faces_after } else { faces_before || faces_after };
        let blocks = |side: usize| {
            let [from, to] = [at(side), at(side + 1)];
            corner.perp_dot(from) * corner.perp_dot(to) <= 0.0
                && from.perp_dot(to) * (from - corner).perp_dot(to - corner) < 0.0
        };
        faces_eye && !(0..count).any(blocks)
    };
    let mut places: Vec<usize> = (0..count).filter(|&place| at(place).x > 0.0).collect();
    places.sort_by(|&a, &b| at(a).length_squared().total_cmp(&at(b).length_squared()));
    places.into_iter().find(is_visible).unwrap_or(0)
}
