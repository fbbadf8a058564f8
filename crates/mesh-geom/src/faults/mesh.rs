//! An indexed triangle mesh, with the tests on single triangles and edges that fault finding needs.

use glam::{DVec3, Vec3};

use crate::Edges;
use crate::dedup::{Numbering, Used, first_equal_positions, look_up};
use crate::parallel::indices_where;

/// Below this cosine, two triangles on an edge lie back to back.
const BACK_TO_BACK: f64 = -0.999;

/// An indexed triangle mesh with positions only. Its *sides* are numbered as in [`Edges`].
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// The position of each vertex.
    pub vertices: Vec<Vec3>,
    /// The vertex indices of each triangle.
    pub triangles: Vec<[u32; 3]>,
    /// For each triangle, the index that it (or the triangle that it was cut from) had before any repair.
    pub sources: Vec<u32>,
}

impl Mesh {
    /// A mesh with three of `indices` for each triangle, and with the vertices as they are.
    pub fn new(vertices: Vec<Vec3>, indices: &[u32]) -> Self {
        Self { vertices, triangles: indices.as_chunks().0.to_vec(), sources: (0..indices.len() as u32 / 3).collect() }
    }

    /// A mesh in which equal `positions` are merged into one vertex.
    pub fn merged(positions: &[Vec3], indices: &[u32]) -> Self {
        let merged = Numbering::from_firsts(first_equal_positions(positions));
        Self::new(look_up(positions, &merged.kept), &look_up(&merged.numbers, indices))
    }

    /// A mesh of triangles that are given by their corners, in which equal corners are one vertex.
    pub fn of_corners(triangles: &[[Vec3; 3]]) -> Self {
        Self::merged(triangles.as_flattened(), &Vec::from_iter(0..3 * triangles.len() as u32))
    }

    /// The positions of a triangle.
    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|index| self.vertices[index as usize])
    }

    /// The positions of every triangle.
    pub fn all_corners(&self) -> Vec<[Vec3; 3]> {
        (0..self.triangles.len()).map(|triangle| self.corners(triangle)).collect()
    }

    /// Merges equal vertices, and removes those that no triangle uses.
    pub fn merge_equal_vertices(&mut self) {
        let firsts = first_equal_positions(&self.vertices);
        for vertex in self.triangles.as_flattened_mut() {
            *vertex = firsts[*vertex as usize];
        }
        self.drop_unused_vertices();
    }

    /// Removes the vertices that no triangle uses.
    pub fn drop_unused_vertices(&mut self) {
        let used = Used::by(&[self.triangles.as_flattened()]);
        self.vertices = look_up(&self.vertices, &used.items);
        used.renumber(self.triangles.as_flattened_mut());
    }

    /// Keeps only the triangles whose indices are in `kept`, in that order.
    pub fn keep_triangles(&mut self, kept: &[u32]) {
        self.triangles = look_up(&self.triangles, kept);
        self.sources = look_up(&self.sources, kept);
    }

    /// The normal of a triangle, with twice its area as the length.
    #[inline]
    pub fn cross(&self, triangle: usize) -> DVec3 {
        let [a, b, c] = self.corners(triangle).map(Vec3::as_dvec3);
        (b - a).cross(c - a)
    }

    /// The vertex of the triangle of `side` that is not on that side.
    #[inline]
    pub fn opposite(&self, side: u32) -> u32 {
        self.triangles[side as usize / 3][(side as usize + 2) % 3]
    }

    /// Computes the edge adjacency.
    pub fn edges(&self) -> Edges {
        Edges::new(&self.triangles, self.vertices.len())
    }

    /// Whether more than two triangles share the edge of `side`, unless they are the four of a two-sided sheet.
    pub fn is_non_manifold(&self, edges: &Edges, side: u32) -> bool {
        let ring: Vec<u32> = edges.ring(side).take(5).collect();
        let are_back_to_back = |a: usize, b: usize| self.are_back_to_back(ring[a], ring[b]);
        match ring.len() {
            ..=2 => false,
            4 => ![[1, 2, 3], [2, 1, 3], [3, 1, 2]]
                .into_iter()
                .any(|[a, b, c]| are_back_to_back(0, a) && are_back_to_back(b, c)),
            _ => true,
        }
    }

    /// Whether the triangles of two sides of one edge lie on each other and face opposite ways.
    pub fn are_back_to_back(&self, side: u32, other: u32) -> bool {
        let normal = |side: u32| self.cross(side as usize / 3).normalize_or_zero();
        !self.runs_with(side, other) && normal(side).dot(normal(other)) < BACK_TO_BACK
    }

    /// Whether two sides of one edge run the same way, which means that their triangles disagree in winding.
    #[inline]
    pub fn runs_with(&self, side: u32, other: u32) -> bool {
        self.triangles.as_flattened()[side as usize] == self.triangles.as_flattened()[other as usize]
    }

    /// The points that `side` runs from and to.
    pub fn ends(&self, side: u32) -> [Vec3; 2] {
        Edges::ends(&self.triangles, side).map(|vertex| self.vertices[vertex as usize])
    }

    /// The sides that pass `test`, in order.
    pub fn sides_where(&self, test: impl Fn(u32) -> bool + Sync) -> Vec<u32> {
        indices_where(3 * self.triangles.len(), test)
    }

    /// The sides on the boundary: those whose edge has only one triangle.
    pub fn open_sides(&self, edges: &Edges) -> Vec<u32> {
        self.sides_where(|side| edges.next(side) == side)
    }

    /// Removes the triangles whose indices are in `dropped`, which must be sorted.
    fn drop_triangles(&mut self, dropped: &[u32]) {
        let mut dropped = dropped.iter().copied().peekable();
        let kept: Vec<u32> = (0..self.triangles.len() as u32).filter(|it| dropped.next_if_eq(it).is_none()).collect();
        self.keep_triangles(&kept);
    }

    /// Removes the triangles that have no area or a corner that is not finite, and returns their sources.
    pub(super) fn drop_degenerate(&mut self) -> Vec<u32> {
        let lacks_area = |triangle: u32| !self.cross(triangle as usize).abs().element_sum().is_normal();
        let dropped = indices_where(self.triangles.len(), lacks_area);
        let sources = look_up(&self.sources, &dropped);
        if !dropped.is_empty() {
            self.drop_triangles(&dropped);
            self.drop_unused_vertices();
        }
        sources
    }

    /// Removes duplicate triangles, and returns the source of each with that of the one that it repeats. A triangle
    /// and its reverse are not duplicates: together they are a wall that is solid from both sides.
    pub(super) fn drop_duplicates(&mut self, edges: &Edges) -> Vec<[u32; 2]> {
        // Only a triangle on a non-manifold edge, or with a twin on the same three corners, can be a duplicate.
        let suspects = indices_where(self.triangles.len(), |triangle| {
            let side = 3 * triangle;
            let other = edges.next(3 * triangle);
            other != side && (edges.twin(side).is_none() || self.opposite(other) == self.opposite(side))
        });
        let mut firsts = foldhash::HashMap::default();
        let mut dropped = Vec::new();
        let mut duplicates = Vec::new();
        for triangle in suspects {
            let [a, b, c] = self.triangles[triangle as usize];
            let first = *firsts.entry([a, b, c].min([b, c, a]).min([c, a, b])).or_insert(triangle);
            if first != triangle {
                dropped.push(triangle);
                duplicates.push([triangle, first].map(|it| self.sources[it as usize]));
            }
        }
        if !dropped.is_empty() {
            self.drop_triangles(&dropped);
        }
        duplicates
    }
}
