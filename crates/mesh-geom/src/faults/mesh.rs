//! Triangles that meet by index, and what can be told of one or two of them.

use glam::{DVec3, Vec3};

use crate::Edges;
use crate::dedup::{Numbering, Used, first_equal_positions, look_up};
use crate::parallel::indices_where;

/// Below this cosine, two triangles on an edge lie back to back.
const BACK_TO_BACK: f64 = -0.999;

/// Triangles with no attributes.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// Their positions.
    pub vertices: Vec<Vec3>,
    /// Vertex numbers.
    pub triangles: Vec<[u32; 3]>,
    /// The number that each triangle, or the one that it was cut from, had at first.
    pub sources: Vec<u32>,
}

impl Mesh {
    /// The triangles as they are indexed.
    pub fn new(vertices: Vec<Vec3>, indices: &[u32]) -> Self {
        Self { vertices, triangles: indices.as_chunks().0.to_vec(), sources: (0..indices.len() as u32 / 3).collect() }
    }

    /// With one vertex for all the `positions` at one point.
    pub fn merged(positions: &[Vec3], indices: &[u32]) -> Self {
        let merged = Numbering::from_firsts(first_equal_positions(positions));
        Self::new(look_up(positions, &merged.kept), &look_up(&merged.numbers, indices))
    }

    /// The positions of a triangle.
    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|index| self.vertices[index as usize])
    }

    /// Twice the area, along the normal.
    #[inline]
    pub fn cross(&self, triangle: usize) -> DVec3 {
        let [a, b, c] = self.corners(triangle).map(Vec3::as_dvec3);
        (b - a).cross(c - a)
    }

    /// The corner that is not on `side`.
    #[inline]
    pub fn opposite(&self, side: u32) -> u32 {
        self.triangles[side as usize / 3][(side as usize + 2) % 3]
    }

    /// Which sides meet.
    pub fn edges(&self) -> Edges {
        Edges::new(&self.triangles, self.vertices.len())
    }

    /// Whether more than two triangles share the edge of `side`, unless they are the four of a two-sided sheet.
    pub fn is_non_manifold(&self, edges: &Edges, side: u32) -> bool {
        let ring: Vec<u32> = edges.ring(side).take(5).collect();
        let normal = |side: u32| self.cross(side as usize / 3).normalize_or_zero();
        let are_one = |a: usize, b: usize| {
            !self.runs_with(ring[a], ring[b]) && normal(ring[a]).dot(normal(ring[b])) < BACK_TO_BACK
        };
        match ring.len() {
            ..=2 => false,
            4 => ![[1, 2, 3], [2, 1, 3], [3, 1, 2]].into_iter().any(|[a, b, c]| are_one(0, a) && are_one(b, c)),
            _ => true,
        }
    }

    /// Whether two sides of one edge run the same way, so that their triangles face against each other.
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

    /// The sides that meet no other.
    pub fn open_sides(&self, edges: &Edges) -> Vec<u32> {
        self.sides_where(|side| edges.next(side) == side)
    }

    /// `dropped` must ascend.
    fn drop_triangles(&mut self, dropped: &[u32]) {
        let mut dropped = dropped.iter().copied().peekable();
        let kept: Vec<u32> = (0..self.triangles.len() as u32).filter(|it| dropped.next_if_eq(it).is_none()).collect();
        (self.triangles, self.sources) = (look_up(&self.triangles, &kept), look_up(&self.sources, &kept));
    }

    /// Returns the sources of those that it dropped. A corner that is not finite leaves a triangle no area either.
    pub(super) fn drop_degenerate(&mut self) -> Vec<u32> {
        let lacks_area = |triangle: u32| !self.cross(triangle as usize).abs().element_sum().is_normal();
        let dropped = indices_where(self.triangles.len(), lacks_area);
        let sources = look_up(&self.sources, &dropped);
        if !dropped.is_empty() {
            self.drop_triangles(&dropped);
            let used = Used::by(&[self.triangles.as_flattened()]);
            self.vertices = look_up(&self.vertices, &used.items);
            used.renumber(self.triangles.as_flattened_mut());
        }
        sources
    }

    /// A triangle and its reverse are no repeats: together they are a wall that is solid from both sides.
    pub(super) fn drop_repeats(&mut self, edges: &Edges) -> Vec<[u32; 2]> {
        // Only a triangle on a crowded edge, or with a twin on the same three corners, can be one.
        let suspects = indices_where(self.triangles.len(), |triangle| {
            let (side, other) = (3 * triangle, edges.next(3 * triangle));
            other != side && (edges.twin(side).is_none() || self.opposite(other) == self.opposite(side))
        });
        let (mut firsts, mut dropped, mut repeats) = (foldhash::HashMap::default(), Vec::new(), Vec::new());
        for triangle in suspects {
            let [a, b, c] = self.triangles[triangle as usize];
            let first = *firsts.entry([a, b, c].min([b, c, a]).min([c, a, b])).or_insert(triangle);
            if first != triangle {
                dropped.push(triangle);
                repeats.push([triangle, first].map(|it| self.sources[it as usize]));
            }
        }
        if !dropped.is_empty() {
            self.drop_triangles(&dropped);
        }
        repeats
    }
}
