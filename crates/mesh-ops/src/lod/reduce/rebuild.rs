//! Makes surfaces of the triangles that the simplifier has left.

use glam::DVec3;
use mesh_core::{List, Mesh, MeshId, Scene, Surface, inverse_or_identity};
use mesh_geom::dedup::{Used, look_up};
use mesh_geom::parallel::Jobs;
use mesh_geom::simplify::{Kept, Simplifier};

use super::attributes::Layout;
use super::pieces::{Piece, Pieces};
use super::seams::Points;
use crate::geometry::weld::Counts;
use crate::geometry::{dedupe, gen_normals, gen_tangents};

struct Rebuilder<'a> {
    scene: &'a Scene,
    pieces: &'a Pieces,
    points: &'a Points,
    layout: &'a Layout,
    simplifier: &'a Simplifier<'a>,
}

/// The meshes of `scene` as they now are, and the counts of the selected surfaces, which were `before`.
pub fn meshes(
    scene: &Scene,
    pieces: &Pieces,
    points: &Points,
    layout: &Layout,
    simplifier: &Simplifier,
    before: Counts,
) -> (List<MeshId, Mesh>, Counts) {
    let rebuilder = Rebuilder { scene, pieces, points, layout, simplifier };
    let kept = simplifier.triangles();
    let surfaces = pieces.all.iter().par_map(|piece| {
        let first = kept.partition_point(|it| it.triangle < piece.first_triangle);
        let end = piece.first_triangle + piece.surface.element_count() as u32;
        rebuilder.surface(piece, &kept[first..kept.partition_point(|it| it.triangle < end)])
    });
    let mut meshes = scene.meshes.clone();
    let mut counts = before;
    // From the back, so that removing a surface moves none that is still to come.
    for (piece, surface) in pieces.all.iter().zip(surfaces).rev() {
        let surfaces = &mut meshes[piece.mesh].surfaces;
        counts = counts.with_replaced(&surfaces[piece.place], surface.as_ref());
        match surface {
            Some(surface) => surfaces[piece.place] = surface,
            None => drop(surfaces.remove(piece.place)),
        }
    }
    (meshes, counts)
}

impl Rebuilder<'_> {
    /// What is left of `piece`, if anything is.
    fn surface(&self, piece: &Piece, kept: &[Kept]) -> Option<Surface> {
        if kept.is_empty() {
            return None;
        }
        let source = &self.scene.meshes[piece.mesh].surfaces[piece.place];
        if kept.len() == source.element_count() && kept.iter().all(|it| self.is_as_it_was(it)) {
            return Some(source.clone());
        }
        let mut corners: Vec<u32> = kept.iter().flat_map(|it| it.vertices).map(|it| it - piece.first_vertex).collect();
        let rows = Used::by(&[&corners]);
        rows.renumber(&mut corners);
        let mut points = vec![0; rows.items.len()];
        for (&vertex, point) in corners.iter().zip(kept.iter().flat_map(|it| it.points)) {
            points[vertex as usize] = point;
        }

        let mut surface = Surface { polygons: Default::default(), stored_bounds: None, ..piece.surface.clone() };
        surface.gather_elements(&Vec::from_iter(kept.iter().map(|it| it.triangle - piece.first_triangle)));
        surface.position_indices = corners.into();
        surface.gather_vertices(&rows.items);
        surface.gather_positions(&self.deforming_rows(piece, &rows.items, &points));
        let from_common = inverse_or_identity(&piece.frame);
        let positions = Vec::from_iter(points.iter().map(|&point| self.position(piece, &from_common, point)));
        if surface.has_precise_positions() {
            surface.set_precise_positions(positions.into());
        } else {
            surface.positions =
                positions.iter().map(|it| it.as_vec3().clamp(glam::Vec3::MIN, glam::Vec3::MAX)).collect();
        }
        for (new, &old) in rows.items.iter().enumerate() {
            self.layout.write(&mut surface, new, self.simplifier.attributes_of(piece.first_vertex + old));
        }

        if source.vertex_indices.is_some() || piece.is_faceted {
            dedupe::separately(&mut surface);
            surface.drop_unused();
        }
        if piece.is_faceted {
            let groups = std::mem::take(&mut surface.smoothing_groups);
            gen_normals::supply_missing(vec![&mut surface], true);
            surface.smoothing_groups = groups;
            if !source.tangents.is_empty() {
                gen_tangents::supply_missing(&mut surface, &self.scene.materials);
            }
        }
        Some(surface)
    }

    fn is_as_it_was(&self, kept: &Kept) -> bool {
        let stays = |(point, vertex): (u32, u32)| {
            let first = self.points.first_vertices[point as usize];
            self.points.of_vertex[vertex as usize] == point
                && self.pieces.positions[vertex as usize] == self.pieces.positions[first as usize]
                && self.simplifier.positions()[point as usize] == self.simplifier.source_positions()[point as usize]
        };
        kept.points.into_iter().zip(self.pieces.triangles[kept.triangle as usize]).all(stays)
    }

    /// For each of the `rows` of `piece`, the row with the skin weights and morph offsets of the point that it is now at.
    fn deforming_rows(&self, piece: &Piece, rows: &[u32], points: &[u32]) -> Vec<u32> {
        if !piece.is_deformed() {
            return rows.to_vec();
        }
        let own_points = &self.points.of_vertex[piece.first_vertex as usize..][..piece.surface.positions.len()];
        let mut row_at = foldhash::HashMap::default();
        for (row, &point) in (0..).zip(own_points) {
            row_at.entry(point).or_insert(row);
        }
        let own = look_up(own_points, rows);
        (0..rows.len()).map(|at| *row_at.get(&points[at]).unwrap_or(&row_at[&own[at]])).collect()
    }

    /// Where `point` is in the coordinates of `piece`. A point that has not moved keeps all its digits, and all the
    /// pieces of one frame get the very same numbers.
    fn position(&self, piece: &Piece, from_common: &glam::DAffine3, point: u32) -> DVec3 {
        let (owner, row) = self.pieces.find(self.points.first_vertices[point as usize]);
        let owner = &self.pieces.all[owner];
        let mut position = owner.surface.position(row);
        if owner.frame != piece.frame {
            position = from_common.transform_point3(owner.frame.transform_point3(position));
        }
        let [now, before] =
            [self.simplifier.positions(), self.simplifier.source_positions()].map(|it| it[point as usize]);
        if now == before {
            position
        } else {
            position + from_common.transform_vector3(now.as_dvec3() - before.as_dvec3())
        }
    }
}
