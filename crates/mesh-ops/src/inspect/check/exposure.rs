//! Tells which triangles with reversed winding show as holes.
//!
//! Artists reverse triangles on purpose, where a cuff or a brim folds back over itself. There the front is in view
//! and the back faces a narrow gap. So rays from both sides measure how much room each leaves for a camera.

use glam::DVec3;
use mesh_core::Aabb;
use mesh_geom::bvh::Bvh;
use mesh_geom::parallel::Jobs;
use mesh_geom::{UnionFind, cross_triangle};

use crate::geometry::mesh_groups::MeshGroup;

/// A camera has room if it can stand this share of the mesh's diagonal away.
const ROOM: f64 = 0.1;
/// How far rays start from their triangle, as a share of the diagonal.
const CLEARANCE: f64 = 1e-6;
/// The rays from each side: one straight out, and a ring at 45 degrees.
const RING_RAYS: usize = 8;
/// With more reversed triangles than this, some are sure to show.
const MAX_TESTED: usize = 50_000;
const TRIANGLES_PER_TASK: usize = 256;
const LEAF_SIZE: usize = 4;

/// Those of the `reversed` sources of `group`, which ascend, that are in a patch whose back is in view.
pub fn with_backs_in_view(group: &MeshGroup, reversed: &[u32]) -> Vec<u32> {
    if reversed.is_empty() || reversed.len() > MAX_TESTED {
        return reversed.to_vec();
    }
    let mesh = &group.mesh;
    let tree = Bvh::build(mesh.triangles.len(), LEAF_SIZE, |triangle| Aabb::of(&mesh.corners(triangle)));
    let diagonal = Aabb::of(&mesh.vertices).diagonal();
    // From 0 for a ray that is inside a solid or is stopped at once, to 1 for one that has room.
    let room_along = |origin: DVec3, direction: DVec3| {
        let crossing = |triangle| cross_triangle(origin, direction, mesh.corners(triangle).map(|it| it.as_dvec3()));
        let Some((triangle, distance)) = tree.first_hit(origin, direction, |it| Some(crossing(it)?.along)) else {
            return 1.0;
        };
        // The mesh has been repaired, whereas a viewer shows the triangles as they are stored.
        let was_turned = reversed.binary_search(&mesh.sources[triangle]).is_ok();
        let meets_back = crossing(triangle).is_some_and(|it| it.faces_along != was_turned);
        if meets_back { 0.0 } else { (distance / (ROOM * diagonal)).min(1.0) }
    };
    // The room in front of a triangle and behind it, and 1, each times its area.
    let weighted_room = |source: u32| {
        let [a, b, c] = group.corners(source).map(|(corner, _)| corner.as_dvec3());
        let cross = (b - a).cross(c - a);
        let Some(normal) = cross.try_normalize() else { return DVec3::ZERO };
        let [front, back] = [normal, -normal].map(|side| {
            let origin = (a + b + c) / 3.0 + side * CLEARANCE * diagonal;
            let (across, along) = side.any_orthonormal_pair();
            let ring = (0..RING_RAYS).map(|step| {
                let (sine, cosine) = libm::sincos(std::f64::consts::TAU * step as f64 / RING_RAYS as f64);
                (side + across * sine + along * cosine).normalize()
            });
            ring.chain([side]).map(|direction| room_along(origin, direction)).sum::<f64>() / (RING_RAYS + 1) as f64
        });
        DVec3::new(front, back, 1.0) * cross.length()
    };
    let rooms = reversed.chunks(TRIANGLES_PER_TASK).par_concat(|sources| sources.iter().map(|&it| weighted_room(it)));
    let mut in_view = Vec::new();
    for patch in patches(group, reversed) {
        let [front, back, area] = patch.iter().map(|&at| rooms[at as usize]).sum::<DVec3>().to_array();
        if back > front || back > area / 2.0 {
            in_view.extend(patch.iter().map(|&at| reversed[at as usize]));
        }
    }
    in_view.sort_unstable();
    in_view
}

/// The sets of `sources` that are joined by corners, as indices into `sources`.
fn patches(group: &MeshGroup, sources: &[u32]) -> Vec<Vec<u32>> {
    let mut sets = UnionFind::new(sources.len());
    let mut first_at = foldhash::HashMap::default();
    for (at, &source) in (0..).zip(sources) {
        for (corner, _) in group.corners(source) {
            sets.join(at, *first_at.entry((corner + 0.0).to_array().map(f32::to_bits)).or_insert(at));
        }
    }
    sets.members()
}
