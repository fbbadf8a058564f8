//! The rules about how much a scene may hold.

use mesh_core::{MeshId, Scene, SkinId, Surface, counted};

use super::collector::{Collector, Details};
use super::{Context, Remedy, Rule};

pub fn check(Context { scene, options, .. }: &Context, found: &mut Collector) {
    let triangles = scene.triangle_count();
    if let Some(budget) = options.max_triangles.filter(|&budget| triangles > budget) {
        let message = format!("there are {triangles} triangles, and the budget is {budget}");
        let remedy = (budget > 0).then(|| Remedy::Simplify(ratio_within(budget, triangles)));
        found.add(Rule::MaxTriangles, None, || Details { message, remedy, ..Details::default() });
    }
    let Some(budget) = options.max_bones else { return };
    for (number, skin) in scene.skins.iter().enumerate().filter(|(_, skin)| skin.bones.len() > budget) {
        found.add(Rule::MaxBones, None, || {
            let name = if skin.name.is_empty() { number.to_string() } else { format!("'{}'", skin.name) };
            let message = format!("skin {name} has {}, and the budget is {budget}", counted(skin.bones.len(), "bone"));
            let remedy = can_split(scene, number, budget).then_some(Remedy::SplitSkin(budget));
            Details { message, remedy, ..Details::default() }
        });
    }
}

/// The largest ratio with three significant digits that takes `count` to at most `budget`.
fn ratio_within(budget: usize, count: usize) -> f64 {
    let [budget, count] = [budget as u128, count as u128];
    let mut scale = 1000;
    while budget * scale / count < 100 {
        scale *= 10;
    }
    (budget * scale / count) as f64 / scale as f64
}

/// Whether the skin deforms some mesh, and no single element of those meshes needs more than
/// `budget` bones.
fn can_split(scene: &Scene, skin: usize, budget: usize) -> bool {
    let fits = |surface: &Surface| {
        let Some(weights) = &surface.weights else { return false };
        let mut bones = Vec::new();
        surface.position_indices.chunks(surface.topology.corners()).all(|element| {
            bones.clear();
            bones.extend(element.iter().flat_map(|&position| weights.of(position as usize)).map(|(bone, _)| bone));
            bones.sort_unstable();
            bones.dedup();
            bones.len() <= budget
        })
    };
    let mut meshes: Vec<MeshId> =
        scene.nodes.iter().filter(|node| node.skin == Some(SkinId(skin))).filter_map(|node| node.mesh).collect();
    meshes.sort_unstable();
    meshes.dedup();
    budget > 0 && !meshes.is_empty() && meshes.into_iter().all(|mesh| scene.meshes[mesh].surfaces.iter().all(fits))
}
