//! Measures how far the vertices of a fitted scene are from those of its source.

use mesh_core::Scene;
use mesh_geom::parallel::Jobs;

use crate::animation::reduce::Worst;
use crate::animation::reduce::rig::max_of;

/// Clips are measured until this many positions and nodes have been posed, but for at least one.
const MAX_WORK: usize = 1 << 18;

/// The number of copies of one mesh that are measured.
const MAX_COPIES: usize = 8;

/// The farthest that a vertex of `result` is from the same one of `source`, and the number of poses that were looked
/// at: the stored one, and the `worst` frame of the clips with the highest bounds.
pub fn farthest_move(source: &Scene, result: &Scene, worst: &[Worst]) -> (f64, usize) {
    let work = source.nodes.len() + source.surfaces().map(|surface| surface.positions.len()).sum::<usize>();
    let mut clips = Vec::from_iter(0..worst.len());
    clips.sort_by(|&a, &b| worst[b].error.total_cmp(&worst[a].error));
    clips.truncate(MAX_WORK.div_ceil(work.max(1)));

    let stills = [source, result].map(|scene| Scene { clips: Vec::new(), ..scene.clone() });
    let poses = Vec::from_iter(std::iter::once(None).chain(clips.into_iter().map(Some)));
    let moves = poses.iter().par_map(|&clip| {
        let [mut before, mut after] = stills.clone();
        if let Some(clip) = clip {
            before.play(&source.clips[clip], worst[clip].time);
            after.play(&result.clips[clip], worst[clip].time);
        }
        farthest_in_pose(&before, &after)
    });
    (max_of(moves), poses.len())
}

fn farthest_in_pose(before: &Scene, after: &Scene) -> f64 {
    let [old_view, new_view] = [before, after].map(Scene::world);
    let mut copies = vec![0; before.meshes.len()];
    let mut farthest: f64 = 0.0;
    for (old, new) in old_view.placements().zip(new_view.placements()) {
        copies[old.mesh] += 1;
        if copies[old.mesh] > MAX_COPIES {
            continue;
        }
        for (old_surface, new_surface) in before.meshes[old.mesh].surfaces.iter().zip(&after.meshes[new.mesh].surfaces)
        {
            let moved =
                |row| old_view.position(&old, old_surface, row).distance(new_view.position(&new, new_surface, row));
            farthest = farthest.max(max_of((0..old_surface.positions.len()).map(moved)));
        }
    }
    farthest
}
