//! Hands the selected surfaces of a scene to the simplifier as one mesh, and makes surfaces of what comes back.

mod attributes;
mod pieces;
mod poses;
mod rebuild;
mod seams;

use mesh_core::{List, Mesh, MeshId, Remedy, Scene, Setting};
use mesh_geom::dedup::{first_equal_rows, look_up};
use mesh_geom::simplify::{Input, Simplifier, SurfaceInfo};
use mesh_geom::{NONE, Rows};

use crate::geometry::weld::Counts;
use crate::{Error, Length, Result, Selection};
use attributes::Layout;
use pieces::{Piece, Pieces};
use poses::Poses;

/// Distances under this share of the model's size are the rounding of 32-bit numbers.
const ROUNDING: f64 = 1e-6;

/// The share of the bound that chosen poses may use. The rest is for the frames between them.
const POSED_SHARE: f64 = 0.95;

/// What a result must keep to.
#[derive(Clone, Copy)]
pub struct Limits {
    pub tolerance: Length,
    /// The diagonal of the scene's bounding box.
    pub diagonal: f64,
    pub lock_border: bool,
    /// Whether a part stays, however near to others it lies, unless it is smaller than the tolerance.
    pub keeps_parts: bool,
}

/// The result for one target.
pub struct Reduced {
    /// What takes the place of each mesh of the scene. A surface with nothing left is gone.
    pub meshes: List<MeshId, Mesh>,
    pub after: Counts,
    /// The Hausdorff distance from the source, in scene units.
    pub error: f64,
    /// The diagonal that a relative tolerance was taken of.
    pub diagonal: f64,
    pub poses: usize,
}

/// Simplifies the selected triangle surfaces to each of `targets`, which are numbers of triangles.
pub fn reduce(scene: &Scene, selection: &Selection, targets: &[usize], limits: Limits) -> Result<Vec<Reduced>> {
    let before = Counts::of(scene, selection);
    let unchanged =
        || Reduced { meshes: scene.meshes.clone(), after: before, error: 0.0, diagonal: limits.diagonal, poses: 0 };
    let mut results: Vec<Reduced> = targets.iter().map(|_| unchanged()).collect();
    let mut order: Vec<usize> = (0..targets.len()).filter(|&level| targets[level] < before.triangles).collect();
    order.sort_by_key(|&level| std::cmp::Reverse(targets[level]));
    if order.is_empty() {
        return Ok(results);
    }

    let view = scene.world();
    let pieces = Pieces::of(&view, selection)?;
    // A scene that shows nothing has no box of its own.
    let diagonal = if limits.diagonal > 0.0 { limits.diagonal } else { pieces.size };
    let bound = limits.tolerance.at(diagonal) / pieces.size;
    if bound > 0.0 && bound < 2.0 * ROUNDING {
        let message = "the tolerance is under two millionths of the space that its meshes span, which is rounding";
        return Err(Error::refused(message)
            .with_remedy(Remedy::Raise(Setting::Tolerance))
            .with_remedy(Remedy::Use(Setting::Surface)));
    }
    let rounding = pieces.all.iter().map(Piece::rounding).fold(0.0, f64::max);
    let points = seams::weld(&view, selection, &pieces, bound)?;
    let poses = Poses::choose(scene, &pieces, &points.first_vertices, bound);
    let layout = Layout::of(&pieces);

    let mut input = input_of(&pieces, &points, &layout, &poses);
    input.lock_border = limits.lock_border;
    input.poses = Some(&poses);
    let share = if poses.is_empty() { 1.0 } else { POSED_SHARE };
    input.bound = (share * bound - points.shift - rounding - ROUNDING).max(ROUNDING);
    input.max_part_size = if limits.keeps_parts { input.bound } else { f64::INFINITY };
    let mut simplifier = Simplifier::new(input, targets[order[0]]);
    for level in order {
        simplifier.reduce_to(targets[level]);
        let result = &mut results[level];
        result.diagonal = diagonal;
        if simplifier.triangle_count() < before.triangles {
            (result.meshes, result.after) = rebuild::meshes(scene, &pieces, &points, &layout, &simplifier, before);
            let error = simplifier.error();
            result.error = if error < ROUNDING { 0.0 } else { (error + rounding.min(error)) * pieces.size };
            result.poses = poses.len();
        }
    }
    Ok(results)
}

fn input_of<'a>(pieces: &Pieces, points: &seams::Points, layout: &Layout, poses: &Poses) -> Input<'a> {
    let mut input = Input {
        positions: look_up(&pieces.positions, &points.first_vertices),
        points: look_up(&points.of_vertex, pieces.triangles.as_flattened()).as_chunks().0.to_vec(),
        vertices: pieces.triangles.clone(),
        attributes: layout.rows(pieces),
        locked: points.locked.clone(),
        ..Input::default()
    };
    for (number, piece) in (0..).zip(&pieces.all) {
        input.surface_of.extend(std::iter::repeat_n(number, piece.surface.element_count()));
        input.surfaces.push(SurfaceInfo {
            look: piece.surface.material.map_or(NONE, |material| material.index() as u32),
            group: piece.group,
            is_deformed: piece.is_deformed(),
            columns: layout.columns(piece),
        });
    }
    if !pieces.signatures.is_empty() {
        let signatures = look_up(&pieces.signatures, &points.first_vertices);
        input.motions = first_equal_rows(signatures.len(), &[Rows::of_floats(&signatures)]);
        for (motion, &vertex) in input.motions.iter_mut().zip(&points.first_vertices) {
            if poses.stretches(pieces.find(vertex).0) {
                *motion = NONE;
            }
        }
    }
    input
}
