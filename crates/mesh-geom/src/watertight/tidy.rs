//! Removes the slivers that cutting leaves, and the flaws that rounding to 32 bits makes of them.
//!
//! No method is known that rounds every mesh in reasonable time. This is a local search, whose result is verified.

use glam::DVec3;

use super::editor::{Editor, Keep, height, is_fold, is_needle};
use super::verify::shells_of;
use crate::faults::{Mesh, orient};
use crate::intersections;
use crate::parallel::indices_where;

/// One edit can make another possible, so the mesh is gone over up to this often.
const SLIVER_PASSES: usize = 6;

/// How far an edit may move the surface in each pass against flaws, in grains.
const REACHES: [f64; 8] = [1.0, 1.0, 2.0, 2.0, 4.0, 4.0, 8.0, 8.0];

/// The search against flaws ends after it has looked at this many triangles, and as many more as the mesh has.
const MAX_WORK: usize = 300_000;

/// Vertices with more triangles than this stay, since each try would test them all.
const MAX_FAN: usize = 64;

/// Tidies a closed manifold `mesh`. Features that are smaller than `grain` count as noise.
pub fn tidy(mesh: Mesh, grain: f64) -> Mesh {
    let mut editor = Editor::new(mesh, grain);
    for _ in 0..SLIVER_PASSES {
        let mut has_changed = false;
        for triangle in 0..editor.mesh.triangles.len() as u32 {
            has_changed |= editor.exists(triangle) && remove_sliver(&mut editor, triangle, grain, Keep::IfNoWorse);
        }
        if !has_changed {
            break;
        }
    }

    let mut mesh = editor.finish();
    let mut work_left = MAX_WORK + mesh.triangles.len();
    for reach in REACHES {
        let flawed = flawed_triangles(&mesh, grain);
        if flawed.is_empty() || work_left == 0 {
            break;
        }
        let mut editor = Editor::new(mesh, grain);
        for triangle in flawed {
            if editor.work < work_left && editor.flaws(&[triangle]) > 0 {
                fix(&mut editor, triangle, reach * grain);
            }
        }
        work_left = work_left.saturating_sub(editor.work);
        mesh = editor.finish();
    }
    drop_specks(mesh, grain)
}

/// Drops the shells that are thinner than `grain` on average.
pub fn drop_specks(mut mesh: Mesh, grain: f64) -> Mesh {
    let mut components = orient::components(&mesh, &mesh.edges());
    let mut shells = shells_of(&mesh, &components).into_iter();
    components.retain(|_| shells.next().is_some_and(|shell| 4.0 * shell.volume.abs() > grain * shell.area()));
    let mut kept: Vec<u32> = orient::triangles_of(&components).collect();
    kept.sort_unstable();
    mesh.keep_triangles(&kept);
    mesh.drop_unused_vertices();
    mesh
}

/// The triangles that are needles or have a fold.
pub fn blemished_triangles(mesh: &Mesh, grain: f64) -> Vec<u32> {
    let edges = mesh.edges();
    indices_where(mesh.triangles.len(), |triangle| {
        let normal = mesh.cross(triangle as usize);
        let has_fold = |side: u32| is_fold(normal, mesh.cross(edges.next(side) as usize / 3));
        is_needle(mesh.corners(triangle as usize), grain) || (3 * triangle..3 * triangle + 3).any(has_fold)
    })
}

/// The triangles that have a part in a flaw, or at least one in each cluster of flaws.
pub fn flawed_triangles(mesh: &Mesh, grain: f64) -> Vec<u32> {
    const PAIRS_EACH: usize = 4;
    let mut flawed = blemished_triangles(mesh, grain);
    flawed.extend(intersections::pairs(mesh, PAIRS_EACH, |_, _| true).into_flattened());
    flawed.sort_unstable();
    flawed.dedup();
    flawed
}

/// If the triangle is lower than `reach`, tries to collapse its short side or to flip its long one.
fn remove_sliver(editor: &mut Editor, triangle: u32, reach: f64, keep: Keep) -> bool {
    let [a, b, c] = editor.mesh.triangles[triangle as usize];
    let own_height = height(editor.mesh.corners(triangle as usize));
    if own_height >= reach {
        return false;
    }
    let mut sides =
        [[a, b, c], [b, c, a], [c, a, b]].map(|side| (editor.at(side[0]).distance(editor.at(side[1])), side));
    sides.sort_by(|first, second| first.0.total_cmp(&second.0));
    for (_, [from, to, _]) in sides.into_iter().filter(|&(length, _)| length < 2.0 * reach) {
        // The vertex with fewer triangles is more likely to come from a cut, and moves fewer of them.
        let ends = if editor.fan(from).len() <= editor.fan(to).len() { [from, to] } else { [to, from] };
        for [gone, kept] in [ends, [ends[1], ends[0]]] {
            if editor.fan(gone).len() <= MAX_FAN
                && editor.collapse(gone, kept).is_some_and(|it| editor.try_edit(it, keep))
            {
                return true;
            }
        }
    }
    let [from, to, apex] = sides[2].1;
    let Some((_, beyond)) = editor.wing(to, from) else { return false };
    let height_of = |corners: [u32; 3]| height(corners.map(|vertex| editor.at(vertex).as_vec3()));
    let lowest_after = height_of([from, beyond, apex]).min(height_of([to, apex, beyond]));
    let is_progress = keep == Keep::IfBetter || lowest_after > own_height.min(height_of([to, from, beyond]));
    is_progress && editor.flip(from, to).is_some_and(|edit| editor.try_edit(edit, keep))
}

/// Tries small edits around a triangle until one leaves fewer flaws.
fn fix(editor: &mut Editor, triangle: u32, reach: f64) {
    if remove_sliver(editor, triangle, reach, Keep::IfBetter) {
        return;
    }
    let normal = editor.mesh.cross(triangle as usize).normalize_or(DVec3::Z);
    let corners = editor.mesh.triangles[triangle as usize];
    let center = corners.map(|vertex| editor.at(vertex)).into_iter().sum::<DVec3>() / 3.0;
    for vertex in corners {
        if editor.fan(vertex).len() > MAX_FAN {
            continue;
        }
        let point = editor.at(vertex);
        let inward = (center - point).normalize_or_zero();
        let sideways = normal.cross(inward);
        for direction in [-normal, normal, inward, -inward, sideways, -sideways] {
            if editor.try_edit(editor.shift(vertex, point + direction * reach), Keep::IfBetter) {
                return;
            }
        }
    }
}
