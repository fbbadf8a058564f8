//! Changes the geometry of some surfaces or morph targets, while every node stays where it is.

use glam::{DAffine3, DMat3, DVec3};
use mesh_core::{Code, MeshId, Node, NodeId, Remedy, Scene, Setting, Surface, Warnings};
use mesh_geom::parallel::Jobs;

use super::Geodetic;
use crate::hierarchy::lengths::{self, Factors};
use crate::hierarchy::placing::{self, matrix_key};
use crate::posed::{self, Space};
use crate::{Error, Result, Selection};

/// A matrix, and then perhaps a bend.
pub struct Change<'a> {
    pub matrix: DAffine3,
    pub geodetic: Option<&'a Geodetic>,
    /// Whether each [tile](tile_shift) is about to be moved, so that its geometry need not go all the way.
    pub shifts_tiles: bool,
}

impl Change<'_> {
    fn point(&self, point: DVec3) -> DVec3 {
        let moved = self.matrix.transform_point3(point);
        self.geodetic.map_or(moved, |geodetic| geodetic.bend(moved))
    }

    fn slope(&self, point: DVec3) -> DMat3 {
        let bent = self.geodetic.map_or(DMat3::IDENTITY, |it| it.slope(self.matrix.transform_point3(point)));
        bent * self.matrix.matrix3
    }
}

/// How far the ground moves under a node that places a mesh and nothing else. Moving the node that far leaves its
/// 32-bit positions small, however distant it is.
pub fn tile_shift(node: &Node, world: &DAffine3, geodetic: &Geodetic) -> Option<DVec3> {
    let is_tile = node.mesh.is_some() && node.skin.is_none() && node.children.is_empty();
    (is_tile && world.translation != DVec3::ZERO).then(|| geodetic.bend(world.translation) - world.translation)
}

/// From a mesh's coordinates to those of the change.
struct Frame {
    world: DAffine3,
    /// How far its node is about to move in the world.
    shift: DVec3,
    bones: Option<Vec<DAffine3>>,
}

/// Applies `change` to the selected surfaces, or with `morphs` only to the selected morph targets of each mesh.
pub fn change(
    scene: &mut Scene,
    selection: &Selection,
    morphs: Option<&[Selection]>,
    space: Space,
    change: &Change,
    warnings: &mut Warnings,
) -> Result<()> {
    if morphs.is_some() && change.matrix.matrix3.determinant() < 0.0 {
        return Err(
            Error::refused("a mirror would turn a morph target inside out").with_remedy(Remedy::Omit(Setting::Morph))
        );
    }
    let firsts = scene.first_surfaces();
    let targets =
        |mesh: MeshId, surface: &Surface| Some(morphs?[mesh].numbers(surface.morphs.len()).collect::<Vec<_>>());
    let is_chosen = |mesh: MeshId, (at, surface): (usize, &Surface)| {
        selection.contains(firsts[mesh] + at) && targets(mesh, surface).is_none_or(|targets| !targets.is_empty())
    };
    let touched: Vec<bool> = (scene.meshes.entries())
        .map(|(mesh, it)| it.surfaces.iter().enumerate().any(|surface| is_chosen(mesh, surface)))
        .collect();
    if morphs.is_some() && !touched.contains(&true) {
        return Err(Error::refused("none of those surfaces has that morph target"));
    }
    selection.unshare(scene);
    if space == Space::World {
        placing::expand_instances(scene, |mesh| touched[mesh], warnings)?;
    }
    let worlds = scene.world_transforms();
    let shift = |scene: &Scene, node: NodeId| {
        if change.shifts_tiles { tile_shift(&scene.nodes[node], &worlds[node], change.geodetic?) } else { None }
    };
    let users = placing::split_shared_meshes(scene, |scene, index| {
        let node = &scene.nodes[index];
        let world = worlds[index];
        let own = if change.geodetic.is_some() { world } else { world.inverse() * change.matrix * world };
        let matters = space == Space::World && node.mesh.is_some_and(|mesh| touched[mesh]);
        matters.then(|| (node.skin, matrix_key(&own), shift(scene, index).is_some()))
    })?;

    let frame_of = |node: Option<NodeId>| match node {
        Some(node) if space == Space::World => Frame {
            world: worlds[node],
            shift: shift(scene, node).unwrap_or_default(),
            bones: scene.nodes[node].skin.map(|it| scene.skins[it].matrices(&worlds)),
        },
        _ => Frame { world: DAffine3::IDENTITY, shift: DVec3::ZERO, bones: None },
    };
    let frames: Vec<Option<Frame>> = users.iter().map(|&(mesh, node)| touched[mesh].then(|| frame_of(node))).collect();
    if morphs.is_none() {
        let factors = Factors::of_world(&change.matrix).and(Factors::of_positions(lengths::mean_scale(&change.matrix)));
        lengths::scale_volumes(
            scene,
            |mesh, at, surface| {
                if is_chosen(users[mesh].0, (at, surface)) { factors } else { Factors::ONE }
            },
        );
    }
    let mut work = Vec::new();
    for ((mesh, &(original, _)), frame) in scene.meshes.iter_mut().zip(&users).zip(&frames) {
        let Some(frame) = frame else { continue };
        for (_, surface) in mesh.surfaces.iter_mut().enumerate().filter(|(at, it)| is_chosen(original, (*at, it))) {
            if surface.weights.is_some() && morphs.is_none() {
                let message = "it is skinned, and its bones stay where they were";
                warnings.add_at(Code::Suspicious, format!("surface '{}'", surface.name), message);
            }
            work.push((targets(original, surface), surface, frame));
        }
    }
    let results = work.into_iter().par_map(|(targets, surface, frame)| change_surface(surface, targets, frame, change));
    results.collect()
}

fn change_surface(surface: &mut Surface, targets: Option<Vec<usize>>, frame: &Frame, change: &Change) -> Result<()> {
    posed::require_known_splats(surface, &change.matrix)?;
    let skin = surface.weights.clone().zip(frame.bones.as_ref());
    let undone = frame.world.inverse();
    if skin.is_none() && !undone.is_finite() {
        let error = Error::refused(format!("surface '{}' has a scale of 0 in the world", surface.name));
        return Err(error.with_remedy(Remedy::Set(Setting::Space, "object".to_owned())));
    }
    let there_and_back = |position: usize| match &skin {
        Some((weights, bones)) => {
            let blend = weights.blend(position, bones);
            (blend, mesh_core::inverse_or_identity(&blend))
        }
        None => (frame.world, undone),
    };
    let own_matrix = |position: usize| {
        let (there, back) = there_and_back(position);
        back * change.matrix * there
    };
    match targets {
        Some(targets) => {
            for target in targets {
                surface.transform_morph(target, own_matrix);
            }
        }
        None if skin.is_none() && change.geodetic.is_none() => surface.transform(&own_matrix(0)),
        None => surface.warp(
            |position, point| {
                let (there, back) = there_and_back(position);
                back.transform_point3(change.point(there.transform_point3(point)) - frame.shift)
            },
            |position, point| {
                let (there, back) = there_and_back(position);
                back.matrix3 * change.slope(there.transform_point3(point)) * there.matrix3
            },
        ),
    }
    surface.stored_bounds = None;
    posed::require_finite(surface)
}
