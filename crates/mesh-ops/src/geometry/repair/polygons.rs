//! Keeps a surface's polygons through drops and splits: a quad with a T-junction becomes a pentagon.

use foldhash::HashMap;
use glam::{DVec3, Vec3};
use mesh_core::Surface;
use mesh_geom::polygon;

use super::cut::{Corner, Piece};

/// Returns the polygon of each piece, and puts those of one in the order that a writer can join them in.
pub fn regroup(surface: &Surface, is_edited: &[bool], mut pieces: &mut [Piece]) -> Vec<u32> {
    let mut numbers = Vec::with_capacity(pieces.len());
    let mut first = 0;
    for run in surface.polygons.chunk_by(|a, b| a == b) {
        let end = first + run.len();
        let count = pieces.iter().take_while(|piece| (piece.source as usize) < end).count();
        let own = pieces.split_off_mut(..count).unwrap_or_default();
        let is_whole = !is_edited[first..end].contains(&true) || (run.len() > 1 && rejoin(&surface.positions, own));
        let start = numbers.len() as u32;
        numbers.extend((start..start + count as u32).map(|piece| if is_whole { start } else { piece }));
        first = end;
    }
    numbers
}

/// Whether the pieces make one polygon, which a reader will cut into triangles that all have an area.
fn rejoin(positions: &[Vec3], pieces: &mut [Piece]) -> bool {
    let sides = |piece: &Piece| [0, 1, 2].map(|at| [piece.corners[at], piece.corners[(at + 1) % 3]]);
    let mut waiting: HashMap<[Corner; 2], usize> =
        pieces.iter().enumerate().flat_map(|(at, piece)| sides(piece).map(|side| (side, at))).collect();
    let mut order = Vec::new();
    let mut visited = 0;
    let mut take = |side: [Corner; 2], order: &mut Vec<Piece>| {
        if let Some(at) = waiting.get(&side).copied() {
            for side in sides(&pieces[at]) {
                waiting.remove(&side);
            }
            order.push(pieces[at]);
        }
    };
    if let Some(first) = pieces.first() {
        take(sides(first)[0], &mut order);
    }
    while let Some(piece) = order.get(visited).copied() {
        for [from, to] in sides(&piece) {
            take([to, from], &mut order);
        }
        visited += 1;
    }
    let triangles: Vec<[Corner; 3]> = order.iter().map(|piece| piece.corners).collect();
    if order.len() != pieces.len() {
        return false;
    }
    let Some(outline) = polygon::outline(&triangles) else { return false };
    pieces.copy_from_slice(&order);

    let points: Vec<DVec3> = outline.iter().map(|corner| positions[corner[0] as usize].as_dvec3()).collect();
    let mut cut = Vec::new();
    polygon::triangulate(&points, &mut cut);
    cut.into_iter().map(|it| it.map(|at| points[at as usize])).all(|[a, b, c]| has_width(a, b, c))
}

/// Whether a triangle is more than a sliver. A corner that was put on an edge is off it by rounding, and would be cut
/// off as one.
fn has_width(a: DVec3, b: DVec3, c: DVec3) -> bool {
    /// The least height, as a fraction of the longest side.
    const THINNEST: f64 = 1e-4;
    let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
    (b - a).cross(c - a).length() > THINNEST * longest
}
