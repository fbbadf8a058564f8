//! Finds the surface between a mesh's material and empty space.
//!
//! Whatever the triangles enclose is material, whichever way they face, except the cavities that were modelled on
//! purpose. So overlapping shells are united, and inner shells, inner walls and accidental voids are dropped.

use foldhash::HashSet;
use glam::{DVec3, Vec3};

use super::arrangement::{Arrangement, Piece};
use super::nesting::{self, Shell};
use crate::UnionFind;

/// A closed surface that does not cross itself, though it may touch itself along edges and at points.
pub struct Boundary {
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    pub sources: Vec<u32>,
    /// The number of closed shells that were dropped for lying inside the material.
    pub inner_shells: usize,
}

#[derive(Clone, Default)]
struct Cell {
    /// Its walls, facing out of it.
    walls: Vec<[Vec3; 3]>,
    /// Six times its volume. It is negative for the cell around a connected set of pieces.
    volume: f64,
    origin: Option<DVec3>,
    is_before_cavity: bool,
    is_behind_piece: bool,
}

/// The boundary of the material in `arrangement`. `is_cavity` tells for each source whether it is part of a cavity.
pub fn boundary(arrangement: Arrangement, is_cavity: &[bool]) -> Boundary {
    let Arrangement { points, pieces, cell_count } = arrangement;
    let mut cells = vec![Cell::default(); cell_count];
    let mut connected = UnionFind::new(cell_count);
    let mut seen = HashSet::default();
    for piece in pieces.iter().filter(|piece| piece.cells[0] != piece.cells[1]) {
        let [front, back] = piece.cells;
        connected.join(front, back);
        cells[front as usize].is_before_cavity |= is_cavity[piece.source as usize];
        cells[back as usize].is_behind_piece = true;
        if seen.insert(sorted(piece)) {
            let [a, b, c] = piece.corners.map(|point| points[point as usize]);
            cells[front as usize].add_wall([a, c, b]);
            cells[back as usize].add_wall([a, b, c]);
        }
    }
    let (is_empty, inner_shells) = find_empty_cells(cells, &connected.numbering().numbers);

    // Of coincident pieces, one that faces outward has the attributes that were seen.
    let mut kept: Vec<(usize, [u32; 3])> = Vec::new();
    seen.clear();
    for is_reversed in [false, true] {
        for (at, piece) in pieces.iter().enumerate() {
            let [a, b, c] = piece.corners;
            if piece.cells.map(|cell| is_empty[cell as usize]) == [!is_reversed, is_reversed]
                && seen.insert(sorted(piece))
            {
                kept.push((at, if is_reversed { [a, c, b] } else { [a, b, c] }));
            }
        }
    }
    kept.sort_unstable();
    let (sources, triangles) = kept.into_iter().map(|(at, corners)| (pieces[at].source, corners)).unzip();
    Boundary { points, triangles, sources, inner_shells }
}

fn sorted(piece: &Piece) -> [u32; 3] {
    let mut corners = piece.corners;
    corners.sort_unstable();
    corners
}

impl Cell {
    fn add_wall(&mut self, [a, b, c]: [DVec3; 3]) {
        self.volume += (a - *self.origin.get_or_insert(a)).dot((b - a).cross(c - a));
        self.walls.push([a, b, c].map(DVec3::as_vec3));
    }
}

/// Whether each cell is empty, and how many sets of pieces lie wholly in material. `set_of` tells which connected set of
/// pieces each cell borders.
fn find_empty_cells(mut cells: Vec<Cell>, set_of: &[u32]) -> (Vec<bool>, usize) {
    let mut is_empty: Vec<bool> = cells.iter().map(|cell| cell.is_before_cavity && !cell.is_behind_piece).collect();
    let mut has_cavity = vec![false; cells.len()];
    let mut outer_cell_of: Vec<Option<usize>> = vec![None; cells.len()];
    let walled: Vec<usize> = (0..cells.len()).filter(|&cell| !cells[cell].walls.is_empty()).collect();
    for &cell in &walled {
        has_cavity[set_of[cell] as usize] |= is_empty[cell];
        let outer = &mut outer_cell_of[set_of[cell] as usize];
        if outer.is_none_or(|outer| cells[cell].volume < cells[outer].volume) {
            *outer = Some(cell);
        }
    }

    // The cell around a set is one region with the cell of another set that it lies in.
    let is_outer = |shell: usize| outer_cell_of[set_of[walled[shell]] as usize] == Some(walled[shell]);
    let shells: Vec<Shell> = walled.iter().map(|&cell| Shell::new(std::mem::take(&mut cells[cell].walls))).collect();
    let may_hold = |outer: usize, inner: usize| !is_outer(outer) && set_of[walled[outer]] != set_of[walled[inner]];
    let mut inner_shells = 0;
    let outer_shells: Vec<usize> = (0..shells.len()).filter(|&shell| is_outer(shell)).collect();
    for (&shell, parent) in outer_shells.iter().zip(nesting::parents_of(&outer_shells, &shells, may_hold)) {
        let cell = walled[shell];
        is_empty[cell] = parent.is_none_or(|parent| is_empty[walled[parent]]);
        inner_shells += usize::from(!is_empty[cell] && !has_cavity[set_of[cell] as usize]);
    }
    (is_empty, inner_shells)
}
