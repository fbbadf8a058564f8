//! The mesh as it was given, which results are measured against.

use std::sync::OnceLock;

use glam::Vec3;

use super::{Input, SurfaceInfo};
use crate::bvh::Bvh;
use crate::hausdorff::{Target, TreeSearch, tree_over};
use crate::{Aabb, NONE, UnionFind, area_normal};

pub struct Source {
    /// For each pose, the position of each point.
    pub positions: Vec<Vec<Vec3>>,
    pub triangles: Vec<[u32; 3]>,
    pub motions: Vec<u32>,
    pub area: f64,
    /// The diagonal of its bounding box at rest.
    pub diagonal: f64,
    pub surface_of: Vec<u32>,
    pub surfaces: Vec<SurfaceInfo>,
    /// For each point, the lowest point of its connected part.
    parts: Vec<u32>,
    /// For each pose, a tree over the triangles.
    trees: Vec<OnceLock<Bvh>>,
}

impl Source {
    pub fn new(input: &mut Input) -> Self {
        let mut parts = UnionFind::new(input.positions.len());
        let mut area = 0.0;
        for &[a, b, c] in input.points.iter().filter(|&&[a, b, c]| a != b && b != c && a != c) {
            parts.join(a, b);
            parts.join(a, c);
            area += area_normal([a, b, c].map(|point| input.positions[point as usize])).length() / 2.0;
        }
        let positions = input.posed_positions();
        Self {
            triangles: input.points.clone(),
            motions: std::mem::take(&mut input.motions),
            area,
            diagonal: Aabb::of(&input.positions).diagonal(),
            surface_of: std::mem::take(&mut input.surface_of),
            surfaces: std::mem::take(&mut input.surfaces),
            parts: (0..input.positions.len() as u32).map(|point| parts.root(point)).collect(),
            trees: positions.iter().map(|_| OnceLock::new()).collect(),
            positions,
        }
    }

    /// The number of attribute values that each vertex has.
    pub fn attribute_width(&self) -> usize {
        self.surfaces.first().map_or(0, |surface| surface.columns.len())
    }

    /// The number of poses, with the rest pose.
    pub fn pose_count(&self) -> usize {
        self.positions.len()
    }

    #[inline]
    pub fn corners(&self, triangle: u32, pose: usize) -> [Vec3; 3] {
        let ([a, b, c], positions) = (self.triangles[triangle as usize], &self.positions[pose]);
        [positions[a as usize], positions[b as usize], positions[c as usize]]
    }

    /// Whether `triangle` has three different points. The others are dropped at the start.
    #[inline]
    pub fn is_sound(&self, triangle: u32) -> bool {
        let [a, b, c] = self.triangles[triangle as usize];
        a != b && b != c && a != c
    }

    #[inline]
    pub fn surface_number(&self, triangle: u32) -> u32 {
        self.surface_of[triangle as usize]
    }

    #[inline]
    pub fn surface(&self, triangle: u32) -> &SurfaceInfo {
        &self.surfaces[self.surface_number(triangle) as usize]
    }

    /// The connected part of a triangle, or of the face of the same number.
    #[inline]
    pub fn part(&self, triangle: u32) -> u32 {
        self.parts[self.triangles[triangle as usize][0] as usize]
    }

    /// Whether the distance between two points is the same in every pose.
    #[inline]
    pub fn move_alike(&self, a: u32, b: u32) -> bool {
        self.motions.is_empty()
            || (self.motions[a as usize] == self.motions[b as usize] && self.motions[a as usize] != NONE)
    }

    /// Builds the trees. Each is built in parallel, so this must not be left to a parallel job, which could be handed
    /// another job that waits for the same tree.
    pub fn build_trees(&self) {
        for pose in 0..self.pose_count() {
            self.tree(pose);
        }
    }

    fn tree(&self, pose: usize) -> &Bvh {
        self.trees[pose].get_or_init(|| tree_over(self.triangles.len(), |it| self.corners(it as u32, pose)))
    }

    /// The connected part of the source that `face` comes from, in a pose.
    pub fn part_around(&self, face: u32, pose: usize) -> impl Target + '_ {
        let part = self.part(face);
        let corners_of = move |it: usize| (self.part(it as u32) == part).then(|| self.corners(it as u32, pose));
        TreeSearch::new(self.tree(pose), corners_of).starting_at(face as usize)
    }

    /// The triangles of one group, in a pose.
    pub fn group(&self, group: u32, pose: usize) -> impl Target + '_ {
        let corners_of =
            move |it: usize| (self.surface(it as u32).group == group).then(|| self.corners(it as u32, pose));
        TreeSearch::new(self.tree(pose), corners_of)
    }
}
