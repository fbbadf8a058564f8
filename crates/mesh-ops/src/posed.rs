//! The scene as a viewer shows it before any clip plays: stored node pose, default morph weights, world space.

use mesh_core::glam::{DAffine3, DVec3};
use mesh_core::{Aabb, Clip, List, Mesh, MeshId, Morph, NodeId, Placement, Scene, SkinId, Surface, byte_size};
use mesh_geom::GRAIN;
use mesh_geom::parallel::Jobs;

use crate::{Error, Result, Selection};

/// About what a mesh or a surface takes besides its streams, in bytes.
const UPKEEP: usize = 512;

/// Skin matrices this close, against the size of their mesh, differ by rounding alone.
const SAME_MATRIX: f64 = 1e-5;

/// Which coordinates to work in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Space {
    /// As a viewer shows the scene.
    #[default]
    World,
    /// Each mesh once, in its own coordinates, without its nodes or skin.
    Object,
}

/// One appearance of a surface.
pub struct Placed {
    /// The node that shows it, if any does.
    pub node: Option<NodeId>,
    /// The same for the surfaces of one appearance of a mesh.
    pub placement: usize,
    /// Its number among all the scene's surfaces.
    pub number: usize,
    /// From its coordinates to the world.
    pub frame: DAffine3,
    /// Positions, indices and colours, with no other attributes.
    pub surface: Surface,
}

/// Every appearance of the chosen surfaces.
pub fn surfaces(scene: &Scene, selection: &Selection, space: Space) -> Result<Vec<Placed>> {
    if space == Space::World {
        return surfaces_in(scene, selection, |_| Some(DAffine3::IDENTITY));
    }
    let library = Scene { meshes: scene.meshes.clone(), limits: scene.limits, ..Scene::default() };
    surfaces_in(&library, selection, |_| Some(DAffine3::IDENTITY))
}

/// The point to measure from, if `scene` lies far from the origin in that `space`; else zero.
pub fn far_origin(scene: &Scene, space: Space) -> DVec3 {
    if space == Space::World { scene.far_origin() } else { DVec3::ZERO }
}

/// Every appearance for which `frame_of` gives a frame, in that frame's coordinates. A skin ignores it.
pub fn surfaces_in(
    scene: &Scene,
    selection: &Selection,
    frame_of: impl Fn(&Placement) -> Option<DAffine3> + Sync,
) -> Result<Vec<Placed>> {
    place_all(&stripped(scene, selection), selection, frame_of)
}

/// `scene` with only what decides where the positions of the chosen surfaces lie, and their colours.
pub(crate) fn stripped(scene: &Scene, selection: &Selection) -> Scene {
    let mut scene = Scene { images: List::default(), materials: List::default(), clips: Vec::new(), ..scene.clone() };
    scene.surfaces_mut().for_each(|surface| *surface = bare(surface));
    selection.unshare(&mut scene);
    scene
}

/// Every appearance of the chosen surfaces of a [`stripped`] scene, in the world, at a `time` in `clip`.
pub(crate) fn surfaces_at(stripped: &Scene, selection: &Selection, clip: &Clip, time: f32) -> Result<Vec<Placed>> {
    let mut scene = stripped.clone();
    scene.play(clip, time);
    place_all(&scene, selection, |_| Some(DAffine3::IDENTITY))
}

fn place_all(
    scene: &Scene,
    selection: &Selection,
    frame_of: impl Fn(&Placement) -> Option<DAffine3> + Sync,
) -> Result<Vec<Placed>> {
    let (worlds, firsts) = (scene.world_transforms(), scene.first_surfaces());
    let place = |(index, placement): (usize, &Placement)| {
        let Some(frame) = frame_of(placement) else { return Vec::new() };
        let mut within = Placement { world: frame.inverse() * placement.world, ..*placement };
        // A frame that is the node's own must leave the mesh exactly as it is.
        if frame != DAffine3::IDENTITY && within.world.abs_diff_eq(DAffine3::IDENTITY, 1e-9) {
            within.world = DAffine3::IDENTITY;
        }
        let surfaces = (firsts[placement.mesh]..).zip(&scene.meshes[placement.mesh].surfaces);
        let placed = surfaces.filter(|&(number, _)| selection.contains(number)).map(|(number, surface)| {
            let mut surface = surface.clone();
            settle(&mut surface, scene, &within, &worlds)?;
            Ok(Placed { node: placement.node, placement: index, number, frame, surface })
        });
        placed.collect()
    };
    placements(scene, &worlds)?.iter().enumerate().par_concat(place).into_iter().collect()
}

/// The positions of `surface`, what deforms them, and its colours.
fn bare(surface: &Surface) -> Surface {
    let morph = |morph: &Morph| Morph { positions: morph.positions.clone(), ..Morph::default() };
    Surface {
        name: surface.name.clone(),
        material: surface.material,
        topology: surface.topology,
        positions: surface.positions.clone(),
        precise_positions: surface.precise_positions.clone(),
        position_indices: surface.position_indices.clone(),
        color_sets: surface.color_sets.clone(),
        vertex_indices: surface.vertex_indices.clone().filter(|_| !surface.color_sets.is_empty()),
        weights: surface.weights.clone(),
        morphs: surface.morphs.iter().map(morph).collect(),
        ..Surface::default()
    }
}

/// Limits how much the copies of meshes may add to a scene.
pub(crate) struct Room {
    /// Of each mesh, in bytes.
    sizes: Vec<usize>,
    limit: u64,
    left: u64,
}

impl Room {
    /// Room for each mesh once, and for copies.
    pub fn of(scene: &Scene) -> Self {
        let size = |surface: &Surface| {
            let streams = surface.position_rows().into_iter().chain(surface.vertex_rows());
            let names = surface.morphs.iter().map(|morph| size_of::<Morph>() + morph.name.len());
            let parts = streams.map(|rows| rows.count() * rows.size()).chain(names);
            UPKEEP + surface.name.len() + size_of_val(&surface.position_indices[..]) + parts.sum::<usize>()
        };
        // A copy takes its node's name for each surface, and works out the matrices of its skin for each.
        let mut extras = vec![0; scene.meshes.len()];
        for (node, mesh) in scene.nodes.iter().filter_map(|node| Some((node, node.mesh?))) {
            let matrices = node.skin.map_or(0, |skin| size_of_val(&scene.skins[skin].inverse_binds[..]));
            extras[mesh] = extras[mesh].max(node.name.len() + size_of_val(&node.morph_weights[..]) + matrices);
        }
        let whole = |(mesh, extra): (&Mesh, usize)| {
            UPKEEP + mesh.name.len() + mesh.surfaces.iter().map(|surface| size(surface) + extra).sum::<usize>()
        };
        let (sizes, limit) = (Vec::from_iter(scene.meshes.iter().zip(extras).map(whole)), scene.limits.instanced_bytes);
        Self { left: limit.saturating_add(sizes.iter().sum::<usize>() as u64), limit, sizes }
    }

    pub fn admit(&mut self, mesh: MeshId, copies: usize) -> Result<()> {
        self.left = self.left.checked_sub(self.sizes[mesh].saturating_mul(copies) as u64).ok_or_else(|| {
            let limit = byte_size(self.limit);
            Error::TooLarge(format!(
                "copies of its instances would pass the limit of {limit}; --max-instanced raises it"
            ))
        })?;
        Ok(())
    }
}

/// The scene's placements, unless there are too many to give each its own copy.
pub(crate) fn placements<'a>(scene: &'a Scene, worlds: &'a [DAffine3]) -> Result<Vec<Placement<'a>>> {
    let mut room = Room::of(scene);
    scene.placements(worlds).map(|placement| room.admit(placement.mesh, 1).map(|()| placement)).collect()
}

/// The largest coordinate of a surface.
pub(crate) fn reach(surface: &Surface) -> f64 {
    let bounds = Aabb::of(&surface.positions);
    if bounds.is_empty() { 0.0 } else { bounds.min.abs().max(bounds.max.abs()).max_element().into() }
}

/// Whether `a` and `b` take points within `reach` of the origin to the same places, but for rounding.
pub(crate) fn same_matrix(a: &DAffine3, b: &DAffine3, reach: f64) -> bool {
    let tolerance = SAME_MATRIX * a.matrix3.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max);
    a.matrix3.abs_diff_eq(b.matrix3, tolerance) && a.translation.abs_diff_eq(b.translation, tolerance * reach)
}

/// Takes `surface` into world space, and returns the skin that placed it, if one did.
pub(crate) fn pose(
    surface: &mut Surface,
    scene: &Scene,
    placement: &Placement,
    worlds: &[DAffine3],
) -> Result<Option<SkinId>> {
    let unmoved = surface.positions.clone();
    surface.morph(placement.morph_weights);
    let skin = placement.skin.filter(|_| surface.weights.is_some());
    if let Some(skin) = skin {
        let (matrices, reach) = (scene.skins[skin].matrices(worlds), reach(surface));
        if !matrices.iter().all(|matrix| same_matrix(&DAffine3::IDENTITY, matrix, reach)) {
            surface.skin(&matrices);
        }
    } else {
        surface.transform(&placement.world);
    }
    if surface.positions.identity() != unmoved.identity() {
        require_finite(surface)?;
    }
    Ok(skin)
}

/// As [`pose`], but the surface loses its morph targets and weights.
pub(crate) fn settle(surface: &mut Surface, scene: &Scene, placement: &Placement, worlds: &[DAffine3]) -> Result<()> {
    let is_morphed = !surface.morphs.is_empty();
    surface.bake_morphs(placement.morph_weights);
    if is_morphed {
        require_finite(surface)?;
    }
    pose(surface, scene, placement, worlds)?;
    surface.weights = None;
    Ok(())
}

/// Refuses a surface that an edit has taken out of the range of `f32`.
pub(crate) fn require_finite(surface: &Surface) -> Result<()> {
    let mut streams = [&surface.positions].into_iter().chain(surface.morphs.iter().map(|morph| &morph.positions));
    if streams.all(|stream| {
        stream.chunks(GRAIN).par_map(|chunk| chunk.iter().all(|it| it.is_finite())).all(|is_finite| is_finite)
    }) {
        return Ok(());
    }
    Err(Error::TooLarge(format!("surface '{}' would have positions beyond 32-bit numbers", surface.name)))
}
