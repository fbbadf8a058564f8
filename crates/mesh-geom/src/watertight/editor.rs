//! Local edits of a closed manifold mesh, each of which is kept only if it adds no flaws.
//!
//! A *flaw* is a pair of triangles that intersect, a triangle without area, or a *blemish*: something that is sound in
//! exact arithmetic, but that the tolerances of a tetrahedral mesher take for one of those. The blemishes are a *fold*,
//! whose two triangles lie almost on each other, and a *needle*, which has almost no area.

use glam::{DVec3, Vec3};

use crate::bvh::Bvh;
use crate::faults::Mesh;
use crate::hausdorff::tree_over;
use crate::intersections::Triangle;
use crate::{Aabb, NONE, area_normal, longest_side};

/// The cosine between the normals of a fold, which is an angle of 0.8 degrees. TetGen needs a tenth of a degree, and
/// often fails a little above that.
const FOLDED: f64 = -0.9999;

/// What each kind of flaw counts for.
const BLEMISH: usize = 1;
const INTERSECTION: usize = 2;
const NO_AREA: usize = 12;

/// The corners of a triangle that has been removed.
const GONE: [u32; 3] = [NONE; 3];

/// Whether two triangles on one edge, with these normals, make a fold.
pub fn is_fold(first: DVec3, second: DVec3) -> bool {
    first.dot(second) < FOLDED * first.length() * second.length()
}

/// The height of a triangle over its longest side.
pub fn height(corners: [Vec3; 3]) -> f64 {
    area_normal(corners).length() / f64::from(longest_side(corners)).max(f64::MIN_POSITIVE)
}

/// Whether a triangle is far lower even than `grain`.
pub fn is_needle(corners: [Vec3; 3], grain: f64) -> bool {
    height(corners) < grain / 16.0
}

/// New values for a few triangles, and perhaps for a vertex.
#[derive(Default)]
pub struct Edit {
    /// Each with its corners and its source.
    triangles: Vec<(u32, [u32; 3], u32)>,
    vertex: Option<(u32, Vec3)>,
}

/// When an edit is kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    IfNoWorse,
    IfBetter,
}

pub struct Editor {
    pub mesh: Mesh,
    grain: f64,
    /// The triangles at each vertex.
    fans: Vec<Vec<u32>>,
    /// Its boxes grow as the triangles change.
    tree: Bvh,
    leaf_of: Vec<u32>,
    parent_of: Vec<u32>,
    /// The tree knows only the first triangles. Each starts a chain of those that were split off it.
    next_piece: Vec<u32>,
    /// The number of triangles whose flaws have been counted, as a measure of the work so far.
    pub work: usize,
}

impl Editor {
    pub fn new(mesh: Mesh, grain: f64) -> Self {
        let mut fans = vec![Vec::new(); mesh.vertices.len()];
        for (corner, &vertex) in mesh.triangles.as_flattened().iter().enumerate() {
            fans[vertex as usize].push(corner as u32 / 3);
        }
        let tree = tree_over(mesh.triangles.len(), |triangle| mesh.corners(triangle));
        let mut leaf_of = vec![0; mesh.triangles.len()];
        let mut parent_of = vec![NONE; tree.nodes.len()];
        for (index, node) in tree.nodes.iter().enumerate() {
            if node.count == 0 {
                parent_of[index + 1] = index as u32;
                parent_of[index + node.link as usize] = index as u32;
            } else {
                for &triangle in &tree.order[node.link as usize..][..node.count as usize] {
                    leaf_of[triangle as usize] = index as u32;
                }
            }
        }
        Self { next_piece: vec![NONE; mesh.triangles.len()], mesh, grain, fans, tree, leaf_of, parent_of, work: 0 }
    }

    pub fn finish(mut self) -> Mesh {
        let kept: Vec<u32> = (0..self.mesh.triangles.len() as u32).filter(|&it| self.exists(it)).collect();
        self.mesh.keep_triangles(&kept);
        self.mesh.drop_unused_vertices();
        self.mesh
    }

    pub fn exists(&self, triangle: u32) -> bool {
        self.mesh.triangles[triangle as usize] != GONE
    }

    pub fn at(&self, vertex: u32) -> DVec3 {
        self.mesh.vertices[vertex as usize].as_dvec3()
    }

    pub fn fan(&self, vertex: u32) -> &[u32] {
        &self.fans[vertex as usize]
    }

    /// The corners of a triangle, starting from `vertex`.
    fn corners_from(&self, triangle: u32, vertex: u32) -> [u32; 3] {
        let [a, b, c] = self.mesh.triangles[triangle as usize];
        if vertex == a {
            [a, b, c]
        } else if vertex == b {
            [b, c, a]
        } else {
            [c, a, b]
        }
    }

    fn neighbours(&self, vertex: u32) -> impl Iterator<Item = u32> {
        self.fan(vertex).iter().map(move |&triangle| self.corners_from(triangle, vertex)[1])
    }

    /// The triangle that runs from `from` to `to`, and its third corner.
    pub fn wing(&self, from: u32, to: u32) -> Option<(u32, u32)> {
        let smaller = if self.fan(from).len() <= self.fan(to).len() { self.fan(from) } else { self.fan(to) };
        smaller.iter().find_map(|&triangle| {
            let [a, b, c] = self.corners_from(triangle, from);
            ([a, b] == [from, to]).then_some((triangle, c))
        })
    }

    fn unchanged(&self, triangle: u32) -> (u32, [u32; 3], u32) {
        (triangle, self.mesh.triangles[triangle as usize], self.mesh.sources[triangle as usize])
    }

    /// The edit that merges `from` into its neighbour `to`; `None` if the mesh would not stay manifold.
    pub fn collapse(&self, from: u32, to: u32) -> Option<Edit> {
        let common = self.neighbours(from).filter(|&vertex| self.wing(to, vertex).is_some()).count();
        let is_tetrahedron = self.fan(from).len() == 3 && self.fan(to).len() == 3;
        if common != 2 || is_tetrahedron || self.wing(from, to).is_none() {
            return None;
        }
        let merged = |&triangle: &u32| {
            let (_, corners, source) = self.unchanged(triangle);
            (
                triangle,
                if corners.contains(&to) { GONE } else { corners.map(|it| if it == from { to } else { it }) },
                source,
            )
        };
        Some(Edit { triangles: self.fan(from).iter().map(merged).collect(), vertex: None })
    }

    /// The edit that flips the edge from `a` to `b`. Both new triangles get the source of the one on its right. `None`
    /// if the new edge exists already.
    pub fn flip(&self, a: u32, b: u32) -> Option<Edit> {
        let [(left, c), (right, d)] = [self.wing(a, b)?, self.wing(b, a)?];
        let source = self.mesh.sources[right as usize];
        let triangles = vec![(left, [a, d, c], source), (right, [b, c, d], source)];
        (c != d && self.wing(c, d).is_none()).then_some(Edit { triangles, vertex: None })
    }

    /// The edit that splits the edge from `a` to `b` at `point`, and the new vertex. The triangle on its left has the
    /// third corner `c`, and the one on its right `d`.
    pub fn split(&mut self, [a, b, c, d]: [u32; 4], [left, right]: [u32; 2], point: DVec3) -> (Edit, u32) {
        let middle = self.mesh.vertices.len() as u32;
        self.mesh.vertices.push(point.as_vec3());
        self.fans.push(Vec::new());
        let mut edit = Edit::default();
        for (triangle, [from, to, apex]) in [(left as usize, [a, b, c]), (right as usize, [b, a, d])] {
            let piece = self.mesh.triangles.len() as u32;
            let source = self.mesh.sources[triangle];
            self.mesh.triangles.push(GONE);
            self.mesh.sources.push(source);
            self.leaf_of.push(self.leaf_of[triangle]);
            self.next_piece.push(self.next_piece[triangle]);
            self.next_piece[triangle] = piece;
            edit.triangles
                .extend([(triangle as u32, [from, middle, apex], source), (piece, [middle, to, apex], source)]);
        }
        (edit, middle)
    }

    /// The edit that moves `vertex` to `point`.
    pub fn shift(&self, vertex: u32, point: DVec3) -> Edit {
        let triangles = self.fan(vertex).iter().map(|&triangle| self.unchanged(triangle)).collect();
        Edit { triangles, vertex: Some((vertex, point.as_vec3())) }
    }

    /// Makes an edit if it passes `keep`, and tells whether it did.
    pub fn try_edit(&mut self, mut edit: Edit, keep: Keep) -> bool {
        let triangles: Vec<u32> = edit.triangles.iter().map(|&(triangle, ..)| triangle).collect();
        self.exchange(&mut edit);
        let after = self.flaws(&triangles);
        if after == 0 && keep == Keep::IfNoWorse {
            return true;
        }
        self.exchange(&mut edit);
        let before = self.flaws(&triangles);
        let is_kept = after < before || (after == before && keep == Keep::IfNoWorse);
        if is_kept {
            self.exchange(&mut edit);
        }
        is_kept
    }

    /// Makes an edit whatever its flaws.
    pub fn force(&mut self, mut edit: Edit) {
        self.exchange(&mut edit);
    }

    /// Swaps the values of `edit` with those of the mesh, so a second call undoes the first.
    fn exchange(&mut self, edit: &mut Edit) {
        if let Some((vertex, point)) = &mut edit.vertex {
            std::mem::swap(point, &mut self.mesh.vertices[*vertex as usize]);
        }
        for (triangle, corners, source) in &mut edit.triangles {
            let at = *triangle as usize;
            std::mem::swap(corners, &mut self.mesh.triangles[at]);
            std::mem::swap(source, &mut self.mesh.sources[at]);
            let [old, new] = [*corners, self.mesh.triangles[at]];
            for vertex in old.into_iter().filter(|vertex| *vertex != NONE && !new.contains(vertex)) {
                self.fans[vertex as usize].retain(|other| other != triangle);
            }
            for vertex in new.into_iter().filter(|vertex| *vertex != NONE && !old.contains(vertex)) {
                self.fans[vertex as usize].push(*triangle);
            }
            if new != GONE {
                self.grow_boxes(at);
            }
        }
    }

    fn grow_boxes(&mut self, triangle: usize) {
        let bounds = Aabb::around(self.mesh.corners(triangle));
        let mut index = self.leaf_of[triangle];
        while let Some(node) = self.tree.nodes.get_mut(index as usize).filter(|it| it.bounds.union(bounds) != it.bounds)
        {
            node.bounds = node.bounds.union(bounds);
            index = self.parent_of[index as usize];
        }
    }

    /// The weighted count of the flaws that any of `triangles` has a part in.
    pub fn flaws(&mut self, triangles: &[u32]) -> usize {
        self.work += triangles.len();
        let mut flaws = 0;
        for &triangle in triangles.iter().filter(|&&triangle| self.exists(triangle)) {
            let [a, b, c] = self.mesh.triangles[triangle as usize];
            let Some(prepared) = Triangle::new([a, b, c], &self.mesh.vertices) else {
                flaws += NO_AREA;
                continue;
            };
            if is_needle(self.mesh.corners(triangle as usize), self.grain) {
                flaws += BLEMISH;
            }
            let counts = |other: u32| other > triangle || (other < triangle && !triangles.contains(&other));
            let normal = self.mesh.cross(triangle as usize);
            for (other, _) in [[b, a], [c, b], [a, c]].into_iter().filter_map(|[from, to]| self.wing(from, to)) {
                if counts(other) && is_fold(normal, self.mesh.cross(other as usize)) {
                    flaws += BLEMISH;
                }
            }
            let bounds = Aabb::around(self.mesh.corners(triangle as usize));
            let mut test = |other: usize| {
                if self.exists(other as u32)
                    && bounds.touches(&Aabb::around(self.mesh.corners(other)))
                    && counts(other as u32)
                    && Triangle::new(self.mesh.triangles[other], &self.mesh.vertices)
                        .is_some_and(|it| prepared.intersects(&it))
                {
                    flaws += INTERSECTION;
                }
            };
            let test_pieces = |mut piece: usize| {
                while piece != NONE as usize {
                    test(piece);
                    piece = self.next_piece[piece] as usize;
                }
            };
            self.tree.visit(|node| bounds.touches(node), test_pieces);
        }
        flaws
    }
}
