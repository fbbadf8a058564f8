//! Removes a small connected part, where other parts lie near enough to stand in for it.

use foldhash::HashMap;

use super::collapse::cost_of;
use super::mesh::Mesh;
use super::source::Source;
use super::{Simplifier, Stage};
use crate::bvh::Bvh;
use crate::hausdorff::{Target, TreeSearch, tree_over};
use crate::{Aabb, area_normal};

/// A part with more faces than this is left to collapses.
const MAX_FACES: usize = 256;

/// The most samples of a part for which a face to stand in is looked up.
const MAX_LOOKUPS: usize = 64;

/// The parts that may go, and the faces that may stand in for them.
pub struct Hosts {
    /// The faces of each part that is small enough to go, some of which may be gone.
    removable: HashMap<u32, Vec<u32>>,
    /// For each group, the number of its parts that are left.
    part_counts: HashMap<u32, usize>,
    /// Faces, and a tree over them. Its boxes are outdated by collapses, so it finds near faces but not the nearest.
    tree: Option<(Vec<u32>, Bvh)>,
}

impl Hosts {
    pub fn new(source: &Source, mesh: &Mesh, max_size: f64) -> Self {
        let mut boxes = vec![Aabb::EMPTY; mesh.point_count()];
        let mut is_held = vec![false; mesh.point_count()];
        let mut part_counts = HashMap::default();
        for (triangle, points) in (0..).zip(&source.triangles).filter(|&(it, _)| source.is_sound(it)) {
            let part = source.part(triangle) as usize;
            if boxes[part].is_empty() {
                *part_counts.entry(source.surface(triangle).group).or_default() += 1;
            }
            boxes[part] = boxes[part].union(Aabb::around(source.corners(triangle, 0)));
            is_held[part] |= points.iter().any(|&point| mesh.is_locked[point as usize]);
        }
        let mut removable = HashMap::<u32, Vec<u32>>::default();
        for face in (0..mesh.face_capacity() as u32).filter(|&face| mesh.is_alive(face)) {
            let part = source.part(face);
            if !is_held[part as usize] && boxes[part as usize].diagonal() <= max_size {
                removable.entry(part).or_default().push(face);
            }
        }
        Self { removable, part_counts, tree: None }
    }

    /// Whether the part of `face` is small enough to go, and not the last of its group.
    pub fn may_remove(&self, source: &Source, face: u32) -> bool {
        self.removable.contains_key(&source.part(face)) && self.part_counts[&source.surface(face).group] > 1
    }

    /// Builds the tree anew if a tenth of its faces have gone.
    fn renew_tree(&mut self, mesh: &Mesh, faces: &[u32]) {
        if self.tree.as_ref().is_none_or(|(known, _)| 10 * mesh.face_count < 9 * known.len()) {
            let faces: Vec<u32> = faces.iter().copied().filter(|&face| mesh.is_alive(face)).collect();
            let tree = tree_over(faces.len(), |place| mesh.corners(faces[place], 0));
            self.tree = Some((faces, tree));
        }
    }
}

impl Simplifier<'_> {
    /// Removes the part of `side` if the round's threshold allows it; else gives the side the cost of doing so.
    pub(super) fn try_removal(&mut self, side: u32) {
        let Stage::Measured(measuring) = &mut self.stage else { return };
        let (mesh, source) = (&self.mesh, &self.source);
        if !mesh.is_alive(side / 3) || !measuring.hosts.may_remove(source, side / 3) {
            return;
        }
        let part = source.part(side / 3);
        let group = source.surface(side / 3).group;
        let Some(faces) = measuring.hosts.removable.get_mut(&part) else { return };
        faces.retain(|&face| mesh.is_alive(face));
        if faces.len() > MAX_FACES {
            return;
        }
        let faces = faces.clone();
        measuring.hosts.renew_tree(mesh, &self.queue.faces);
        let Stage::Measured(measuring) = &self.stage else { return };
        let Some((known, tree)) = &measuring.hosts.tree else { return };

        let mut search = TreeSearch::new(tree, |place| {
            let face = known[place];
            let may_host = mesh.is_alive(face) && source.part(face) != part && source.surface(face).group == group;
            may_host.then(|| mesh.corners(face, 0))
        });
        let points: Vec<_> = faces.iter().flat_map(|&face| measuring.samples.positions_on(face)).collect();
        let mut hosts = Vec::new();
        let mut sum_of_squares = 0.0;
        for &point in points.iter().step_by(points.len().div_ceil(MAX_LOOKUPS).max(1)) {
            let Some(found) = search.nearest(point, 0.0).filter(|found| found.distance <= self.bound) else { return };
            hosts.push(known[found.triangle]);
            sum_of_squares += found.distance * found.distance;
        }
        if hosts.is_empty() {
            return;
        }
        let area: f64 = faces.iter().map(|&face| area_normal(mesh.corners(face, 0)).length() / 2.0).sum();
        // A collapse saves two faces, so that is what costs are for.
        let mut cost = cost_of(area * sum_of_squares / hosts.len() as f64, area) * 2.0 / faces.len() as f32;
        hosts.sort_unstable();
        hosts.dedup();
        let in_pose = |pose| hosts.iter().map(|&face| (face, mesh.corners(face, pose))).collect();
        let hosts_in_poses = (0..source.pose_count()).map(in_pose).collect();
        let remeasured = self.remeasure(measuring, faces.clone(), hosts_in_poses, false, &mut cost, self.threshold);

        let Stage::Measured(measuring) = &mut self.stage else { return };
        let Some(remeasured) = remeasured else {
            if cost > self.threshold {
                self.queue.costs[side as usize] = cost;
            }
            return;
        };
        // The hosts may not move with the part, so they are measured in every pose from here on.
        measuring.samples.mark_bent(&hosts);
        measuring.apply(&remeasured);
        measuring.hosts.removable.remove(&part);
        measuring.hosts.part_counts.entry(group).and_modify(|count| *count -= 1);
        for face in faces {
            self.mesh.remove_face(face);
            self.queue.forget_face(face);
        }
    }
}
