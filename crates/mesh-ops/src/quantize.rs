//! Puts positions on a grid of 16-bit integers, for formats that can store those. The nodes, instances and skins
//! that place a mesh take up the scale and the offset, so the scene looks the same to within half a step.

use glam::{DAffine3, DVec3, Vec3};
use mesh_core::{Aabb, Instances, LocalTransform, Node, Property, Scene, Trs};

const STEPS: f64 = i16::MAX as f64;

/// From the grid back to a mesh's old coordinates. The scale is the same on every axis, so normals stay right.
#[derive(Clone, Copy)]
struct Grid {
    center: DVec3,
    step: f64,
}

impl Grid {
    fn over(bounds: Aabb) -> Option<Self> {
        let (low, high) = (bounds.min.as_dvec3(), bounds.max.as_dvec3());
        // Both must survive being stored as `f32`.
        let center = low.midpoint(high).as_vec3().as_dvec3();
        let step = f64::from((((high - center).max(center - low).max_element() / STEPS) as f32).next_up());
        (!bounds.is_empty() && step > 1e-30).then_some(Self { center, step })
    }

    fn trs(self) -> Trs {
        Trs { translation: self.center, scale: DVec3::splat(self.step), ..Trs::IDENTITY }
    }
}

/// Quantises every mesh that a node places, unless `keeps_scale` says that one of its materials depends on its units.
pub fn quantize(scene: &mut Scene, keeps_scale: impl Fn(&mesh_core::Material) -> bool) {
    let grids = grids(scene, keeps_scale);
    for (mesh, grid) in scene.meshes.iter_mut().zip(&grids) {
        let Some(Grid { center, step }) = *grid else { continue };
        for surface in &mut mesh.surfaces {
            surface.positions.update(|_, position| ((position.as_dvec3() - center) / step).round().as_vec3());
            for morph in &mut surface.morphs {
                morph.positions.update(|_, offset| (offset.as_dvec3() / step).round().as_vec3());
            }
        }
    }

    let mut is_busy: Vec<bool> = scene.nodes.iter().map(|node| node.oriented || !node.children.is_empty()).collect();
    let channels =
        scene.clips.iter().flat_map(|clip| &clip.channels).filter(|it| it.property != Property::MorphWeights);
    channels.filter_map(|channel| channel.node).chain(scene.bones()).for_each(|node| is_busy[node] = true);
    let mut skin_grids = vec![None; scene.skins.len()];
    for (index, is_busy) in is_busy.into_iter().enumerate() {
        let node = &mut scene.nodes[index];
        let Some(grid) = node.mesh.and_then(|mesh| grids[mesh]) else { continue };
        match (node.skin, &mut node.instances) {
            (Some(skin), _) => skin_grids[skin] = Some(grid),
            (None, Some(instances)) => fold_into_instances(instances, grid),
            (None, None) if is_busy => move_mesh_to_child(scene, index, grid),
            (None, None) => match &mut node.transform {
                LocalTransform::Matrix(matrix) => *matrix *= grid.trs().matrix(),
                LocalTransform::Trs(trs) => {
                    (trs.translation, trs.scale) = (trs.matrix().transform_point3(grid.center), trs.scale * grid.step)
                }
            },
        }
    }
    for (skin, grid) in scene.skins.iter_mut().zip(skin_grids) {
        let to_mesh = grid.map_or(DAffine3::IDENTITY, |grid| grid.trs().matrix());
        skin.inverse_binds.iter_mut().for_each(|inverse_bind| *inverse_bind *= to_mesh);
    }
}

/// A grid for each mesh. All skinned meshes have the same one, since they may share skins.
fn grids(scene: &Scene, keeps_scale: impl Fn(&mesh_core::Material) -> bool) -> Vec<Option<Grid>> {
    let bounds =
        |mesh: &mesh_core::Mesh| mesh.surfaces.iter().map(|it| Aabb::of(&it.positions)).fold(Aabb::EMPTY, Aabb::union);
    let must_stay = |mesh: &mesh_core::Mesh| {
        mesh.surfaces.iter().filter_map(|it| it.material).any(|it| keeps_scale(&scene.materials[it]))
    };
    // A mesh that is on a grid already would only lose precision.
    let is_whole = |position: &Vec3| position.round() == *position && position.abs().max_element() <= STEPS as f32;
    let is_done = |mesh: &mesh_core::Mesh| mesh.surfaces.iter().all(|surface| surface.positions.iter().all(is_whole));
    let (mut is_placed, mut is_skinned) = (vec![false; scene.meshes.len()], vec![false; scene.meshes.len()]);
    for (mesh, node) in scene.nodes.iter().filter_map(|node| Some((node.mesh?, node))) {
        is_placed[mesh] = true;
        is_skinned[mesh] |= node.skin.is_some();
    }
    let grid_of = |meshes: &[&mesh_core::Mesh]| {
        let wanted = !meshes.iter().any(|mesh| must_stay(mesh)) && !meshes.iter().all(|mesh| is_done(mesh));
        Grid::over(meshes.iter().map(|mesh| bounds(mesh)).fold(Aabb::EMPTY, Aabb::union)).filter(|_| wanted)
    };
    let skinned =
        grid_of(&scene.meshes.iter().zip(&is_skinned).filter(|(_, is)| **is).map(|(mesh, _)| mesh).collect::<Vec<_>>());
    let grid = |(index, mesh)| if is_skinned[index] { skinned } else { grid_of(&[mesh]).filter(|_| is_placed[index]) };
    scene.meshes.iter().enumerate().map(grid).collect()
}

fn fold_into_instances(instances: &mut Instances, grid: Grid) {
    let all = 0..instances.count;
    instances.translations =
        all.clone().map(|it| instances.matrix(it).transform_point3(grid.center).as_vec3()).collect();
    instances.scales = all.map(|it| instances.scales.get(it).unwrap_or(&Vec3::ONE) * grid.step as f32).collect();
}

/// Children, clips and cameras rely on the node's own transform, so the grid's goes below it.
fn move_mesh_to_child(scene: &mut Scene, parent: usize, grid: Grid) {
    let child = scene.nodes.len();
    let node = &mut scene.nodes[parent];
    node.children.push(child);
    let (mesh, morph_weights) = (node.mesh.take(), std::mem::take(&mut node.morph_weights));
    scene.nodes.push(Node { mesh, morph_weights, transform: LocalTransform::Trs(grid.trs()), ..Node::default() });
    let channels = scene.clips.iter_mut().flat_map(|clip| &mut clip.channels);
    channels
        .filter(|it| (it.node, it.property) == (Some(parent), Property::MorphWeights))
        .for_each(|it| it.node = Some(child));
}
