//! Finds which vertices are one point: within a mesh, across meshes that meet, and where they differ by rounding.
//!
//! Where surfaces meet that cannot be simplified as one, such as two instances of a mesh, the points are locked.

use glam::Vec3;
use mesh_core::WorldView;
use mesh_geom::dedup::{Numbering, first_equal_positions, first_equal_rows, look_up, mix};
use mesh_geom::{NONE, Rows, UnionFind, snap};

use super::pieces::Pieces;
use crate::{Result, Selection, posed};

/// Points on open edges meet if they are within this share of the model's size.
const ROUNDING: f64 = 1e-5;

/// They must also be this much nearer to each other than to their neighbours, or a fine border would be welded up.
const MAX_SHARE_OF_EDGE: f32 = 0.1;

/// How far the signatures of two vertices may differ by the rounding of their skin weights and morph offsets.
const SAME_MOTION: [f32; 2] = [0.02, 1e-4];

pub struct Points {
    /// For each vertex, its point.
    pub of_vertex: Vec<u32>,
    /// For each point, the vertex whose position it has.
    pub first_vertices: Vec<u32>,
    pub locked: Vec<u32>,
    /// The furthest that a vertex is from its point.
    pub shift: f64,
}

/// One appearance of a vertex in the world.
#[derive(Clone, Copy)]
struct Appearance {
    /// [`NONE`] for one of a surface that is not being simplified.
    vertex: u32,
    /// Equal for vertices that can be welded: the piece's group, and which instance it is.
    scope: [u32; 2],
}

/// For each vertex, the first of its mesh that has the same position and moves in the same way.
fn first_equal_vertices(pieces: &Pieces) -> Vec<u32> {
    let mut positions = Vec::with_capacity(pieces.positions.len());
    let mut meshes = Vec::with_capacity(pieces.positions.len());
    for piece in &pieces.all {
        // The common space has too few digits to tell apart the points of a small mesh in a large scene.
        positions.extend_from_slice(&piece.surface.positions);
        meshes.resize(positions.len(), 2 * piece.mesh.index() as u32 + u32::from(piece.skin.is_some()));
    }
    let mut rows = vec![Rows::of_floats(&positions), Rows::of_indices(&meshes), Rows::of_floats(&pieces.signatures)];
    rows.retain(|rows| !rows.is_empty());
    first_equal_rows(positions.len(), &rows)
}

/// For each vertex that is its own entry in `firsts`: the length of its shortest edge if one of its edges is open.
fn open_vertices(pieces: &Pieces, firsts: &[u32]) -> Vec<Option<f32>> {
    // Around a closed fan, each neighbour comes once before the point and once after it, so the hashes cancel.
    let mut sums = vec![0u64; firsts.len()];
    let mut shortest = vec![f32::INFINITY; firsts.len()];
    for triangle in &pieces.triangles {
        let [a, b, c] = triangle.map(|vertex| firsts[vertex as usize]);
        for [from, to] in [[a, b], [b, c], [c, a]] {
            if from != to {
                let length = pieces.positions[from as usize].distance_squared(pieces.positions[to as usize]);
                sums[from as usize] = sums[from as usize].wrapping_add(mix(0, to));
                sums[to as usize] = sums[to as usize].wrapping_sub(mix(0, from));
                for end in [from, to] {
                    shortest[end as usize] = shortest[end as usize].min(length);
                }
            }
        }
    }
    sums.into_iter().zip(shortest).map(|(sum, shortest)| (sum != 0).then(|| shortest.sqrt())).collect()
}

/// Every appearance of the open vertices and of the other surfaces' positions, in sets that lie in one place.
fn meetings(
    view: &WorldView,
    selection: &Selection,
    pieces: &Pieces,
    open: &[Option<f32>],
    tolerance: f64,
) -> Result<Vec<Vec<Appearance>>> {
    let scene = view.scene();
    let mut open_rows = vec![Vec::new(); scene.meshes.len()];
    for piece in &pieces.all {
        let rows = (0..piece.surface.positions.len()).filter(|row| open[piece.first_vertex as usize + row].is_some());
        open_rows[piece.mesh].push((piece, Vec::from_iter(rows)));
    }
    let mut placements = posed::placements(view)?;
    let shown_count = placements.len();
    let is_shown = scene.meshes.mark(placements.iter().map(|placement| placement.mesh));
    placements.extend(view.first_placements().into_iter().filter(|placement| !is_shown[placement.mesh]));

    let mut appearances = Vec::new();
    let mut positions: Vec<Vec3> = Vec::new();
    let mut classes = Vec::new();
    for (number, placement) in placements.iter().enumerate() {
        let mut add = |surface, row, appearance| {
            let in_world = view.position(placement, surface, row) - pieces.offsets[placement.mesh];
            let position = pieces.from_world.transform_point3(in_world).as_vec3();
            if position.is_finite() {
                appearances.push(appearance);
                positions.push(position);
                // A mesh that is not shown meets only itself.
                classes.push(if number < shown_count { 0 } else { number as u64 + 1 });
            }
        };
        for (piece, rows) in &open_rows[placement.mesh] {
            let scope = [piece.group, if piece.is_instanced { number as u32 } else { 0 }];
            for &row in rows {
                add(&piece.surface, row, Appearance { vertex: piece.first_vertex + row as u32, scope });
            }
        }
        for (_, surface) in view.surfaces_of(placement.mesh).filter(|&(number, _)| !selection.contains(number)) {
            for row in 0..if surface.triangles().is_empty() { 0 } else { surface.positions.len() } {
                add(surface, row, Appearance { vertex: NONE, scope: [NONE; 2] });
            }
        }
    }
    snap(&mut positions, &classes, tolerance);
    let firsts = first_equal_positions(&positions);
    let mut order: Vec<usize> = (0..positions.len()).collect();
    let place_of = |&at: &usize| (firsts[at], classes[at]);
    order.sort_by_key(|at| (place_of(at), appearances[*at].scope));
    let sets = order.chunk_by(|a, b| place_of(a) == place_of(b)).filter(|set| set.len() > 1);
    Ok(sets.map(|set| set.iter().map(|&at| appearances[at]).collect()).collect())
}

/// `bound` is the error that is allowed, of which welding takes a quarter at most.
pub fn weld(view: &WorldView, selection: &Selection, pieces: &Pieces, bound: f64) -> Result<Points> {
    let firsts = first_equal_vertices(pieces);
    let open = open_vertices(pieces, &firsts);
    let tolerance = ROUNDING.min(bound / 4.0).max(f32::EPSILON.into());
    let mut sets = UnionFind::new(firsts.len());
    let mut locked = Vec::new();
    let meetings = if open.iter().any(Option::is_some) {
        meetings(view, selection, pieces, &open, tolerance)?
    } else {
        Vec::new()
    };
    for meeting in meetings {
        let mut is_held = meeting[0].scope != meeting[meeting.len() - 1].scope;
        for alike in meeting.chunk_by(|a, b| a.scope == b.scope).filter(|alike| alike[0].vertex != NONE) {
            let leader = alike[0].vertex as usize;
            for vertex in alike[1..].iter().map(|appearance| appearance.vertex as usize) {
                let gap = pieces.positions[leader].distance(pieces.positions[vertex]);
                let moves_alike = pieces.signatures.is_empty()
                    || (0..2).all(|at| {
                        pieces.signatures[leader][at].distance(pieces.signatures[vertex][at]) <= SAME_MOTION[at]
                    });
                if !moves_alike || f64::from(gap) > 2.0 * tolerance {
                    is_held = true;
                } else if [leader, vertex]
                    .iter()
                    .all(|&it| open[it].is_some_and(|edge| gap <= MAX_SHARE_OF_EDGE * edge))
                {
                    sets.join(leader as u32, vertex as u32);
                }
            }
        }
        if is_held {
            locked.extend(meeting.iter().map(|appearance| appearance.vertex).filter(|&vertex| vertex != NONE));
        }
    }

    let roots: Vec<u32> = firsts.iter().map(|&first| sets.root(first)).collect();
    let gaps =
        roots.iter().zip(&pieces.positions).map(|(&root, at)| at.distance_squared(pieces.positions[root as usize]));
    let shift = gaps.fold(0.0, f32::max).sqrt().into();
    let Numbering { numbers, kept } = Numbering::from_firsts(roots);
    Ok(Points { locked: look_up(&numbers, &locked), of_vertex: numbers, first_vertices: kept, shift })
}
