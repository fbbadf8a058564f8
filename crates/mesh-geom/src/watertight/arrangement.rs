//! Cuts triangles along their intersections, and finds the cells into which they divide space.
//!
//! `manifold-rust` does both in exact rational arithmetic, after Zhou, Grinspun, Zorin and Jacobson, "Mesh Arrangements
//! for Solid Geometry" (2016). Its own booleans are not used: they refuse open meshes, and their results may touch
//! themselves, or cross once they are rounded.

use glam::DVec3;
use manifold_rust::linalg;
use manifold_rust::robust::{cells, intersection_graph};

use crate::faults::Mesh;
use crate::{Edges, UnionFind, intersections};

/// A mesh with more pairs of intersecting triangles than this, besides one for each triangle, is not cut.
const MAX_PAIRS: usize = 100_000;

/// Nor is one in which a triangle is crossed by this many others, if those might all cross each other on it.
const MAX_PAIRS_EACH: usize = 4096;

/// A part of a triangle that no other crosses.
#[derive(Clone, Copy)]
pub struct Piece {
    /// Indices into [`Arrangement::points`].
    pub corners: [u32; 3],
    /// The source of the triangle.
    pub source: u32,
    /// The cells in front of it and behind it.
    pub cells: [u32; 2],
}

/// Triangles that meet only at their edges and corners.
///
/// A *cell* is a connected wall of a region of space, so the room between two nested shells is two cells.
pub struct Arrangement {
    pub points: Vec<DVec3>,
    /// Where triangles coincide, each gives a piece with the same corners.
    pub pieces: Vec<Piece>,
    pub cell_count: usize,
}

/// The arrangement of `mesh`, whose equal vertices must be merged. `None` if it is too tangled to be cut in good time.
pub fn arrange(mesh: &Mesh) -> Option<Arrangement> {
    let pairs = intersections::pairs(mesh, MAX_PAIRS_EACH, |_, _| true);
    if pairs.len() > MAX_PAIRS + mesh.triangles.len() {
        return None;
    }
    let exact = |point: glam::Vec3| linalg::Vec3::new(point.x.into(), point.y.into(), point.z.into());
    let triangles: Vec<[linalg::Vec3; 3]> = mesh.all_corners().into_iter().map(|corners| corners.map(exact)).collect();
    let graph = intersection_graph::build_graph(&triangles, &[]);
    let complex = cells::build_cells(&graph);

    // The library expects closed meshes. Space is also connected around the open edge of a sheet.
    let mut joined = UnionFind::new(complex.num_cells);
    let cells_of = |piece: usize| [cells::NORMAL, cells::ANTI].map(|side| complex.cell(piece, side) as u32);
    let walls: Vec<[u32; 3]> = complex.walls.iter().map(|wall| graph.pieces[wall.rep].vi).collect();
    let edges = Edges::new(&walls, graph.verts_f64.len());
    for side in (0..3 * walls.len() as u32).filter(|&side| edges.next(side) == side) {
        let [front, back] = cells_of(complex.walls[side as usize / 3].rep);
        joined.join(front, back);
    }
    let numbering = joined.numbering();

    let piece = |(at, piece): (usize, &intersection_graph::Piece)| Piece {
        corners: piece.vi,
        source: mesh.sources[piece.tri],
        cells: cells_of(at).map(|cell| numbering.numbers[cell as usize]),
    };
    Some(Arrangement {
        points: graph.verts_f64.iter().map(|point| DVec3::new(point.x, point.y, point.z)).collect(),
        pieces: graph.pieces.iter().enumerate().map(piece).collect(),
        cell_count: numbering.kept.len(),
    })
}
