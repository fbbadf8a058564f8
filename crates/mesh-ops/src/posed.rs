//! Copies of surfaces in world space, morphed and skinned as a viewer shows them before any clip plays.
//!
//! [`WorldView`] says where each mesh appears. This module makes the copies, within the scene's limit on instances.

use mesh_core::glam::{DAffine3, DVec3};
use mesh_core::{
    Aabb, Clip, Mesh, MeshId, Morph, NodeId, Placement, Remedy, Scene, Setting, SkinId, Surface, WorldView, byte_size,
};
use mesh_geom::GRAIN;
use mesh_geom::parallel::Jobs;

use crate::{Error, Result, Selection};

/// About how many bytes a mesh or a surface takes besides its streams.
const OBJECT_OVERHEAD: usize = 512;

/// Matrices that differ by less than this, relative to their size, differ by rounding alone.
const MATRIX_TOLERANCE: f64 = 1e-5;

/// A transform this close to the identity is what rounding leaves of a matrix times its inverse.
const IDENTITY_TOLERANCE: f64 = 1e-9;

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
    /// The node that shows the surface, if any does.
    pub node: Option<NodeId>,
    /// The number of the appearance, which the surfaces of one mesh share.
    pub placement: usize,
    /// The number of the surface among all the scene's surfaces.
    pub number: usize,
    /// The transform from the coordinates of `surface` to the world.
    pub frame: DAffine3,
    /// The positions, indices and colours, with no other attributes.
    pub surface: Surface,
}

/// Every appearance of the selected surfaces.
pub fn surfaces(scene: &Scene, selection: &Selection, space: Space) -> Result<Vec<Placed>> {
    if space == Space::World {
        return surfaces_in(scene, selection, |_| Some(DAffine3::IDENTITY));
    }
    let meshes_alone = Scene { meshes: scene.meshes.clone(), limits: scene.limits, ..Scene::default() };
    surfaces_in(&meshes_alone, selection, |_| Some(DAffine3::IDENTITY))
}

/// The point to measure from, if `scene` lies far from the origin in that `space`; else zero.
pub fn far_origin(scene: &Scene, space: Space) -> DVec3 {
    if space == Space::World { scene.far_origin() } else { DVec3::ZERO }
}

/// Every appearance for which `frame_of` gives a coordinate frame, in that frame's coordinates. Skinned surfaces
/// ignore the frame, and are in world space.
pub fn surfaces_in(
    scene: &Scene,
    selection: &Selection,
    frame_of: impl Fn(&Placement) -> Option<DAffine3> + Sync,
) -> Result<Vec<Placed>> {
    place_all(&stripped(scene, selection), selection, frame_of)
}

/// A copy of `scene` with only what decides where positions lie, and their colours. It is cheap to clone for each frame
/// of a clip. Its ids of materials, cameras and lights are those of `scene`.
pub(crate) fn stripped(scene: &Scene, selection: &Selection) -> Scene {
    let mut copy = Scene {
        nodes: scene.nodes.clone(),
        root_sets: scene.root_sets.clone(),
        default_root_set: scene.default_root_set,
        meshes: scene.meshes.clone(),
        skins: scene.skins.clone(),
        limits: scene.limits,
        ..Scene::default()
    };
    for surface in copy.surfaces_mut() {
        *surface = positions_and_colors(surface);
    }
    selection.unshare(&mut copy);
    copy
}

/// Every appearance of the selected surfaces of a [`stripped`] scene, in world space, at `time` seconds into `clip`.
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
    let view = scene.world();
    let place = |(index, placement): (usize, &Placement)| {
        let Some(frame) = frame_of(placement) else { return Vec::new() };
        let mut in_frame = Placement { world: frame.inverse() * placement.world, ..*placement };
        // A frame that is the node's own must leave the mesh exactly as it is.
        if frame != DAffine3::IDENTITY && in_frame.world.abs_diff_eq(DAffine3::IDENTITY, IDENTITY_TOLERANCE) {
            in_frame.world = DAffine3::IDENTITY;
        }
        let selected = view.surfaces_of(placement.mesh).filter(|&(number, _)| selection.contains(number));
        let placed = selected.map(|(number, surface)| {
            let mut surface = surface.clone();
            bake_into_world(&mut surface, &view, &in_frame)?;
            Ok(Placed { node: placement.node, placement: index, number, frame, surface })
        });
        placed.collect()
    };
    placements(&view)?.iter().enumerate().par_concat(place).into_iter().collect()
}

/// The positions of `surface`, what deforms them, and its colours.
fn positions_and_colors(surface: &Surface) -> Surface {
    let morph = |morph: &Morph| Morph { positions: morph.positions.clone(), ..Morph::default() };
    Surface {
        name: surface.name.clone(),
        material: surface.material,
        topology: surface.topology,
        positions: surface.positions.clone(),
        precise_positions: surface.precise_positions.clone(),
        position_indices: surface.position_indices.clone(),
        color_sets: surface.color_sets.clone(),
        color_space: surface.color_space,
        vertex_indices: if surface.color_sets.is_empty() { None } else { surface.vertex_indices.clone() },
        weights: surface.weights.clone(),
        morphs: surface.morphs.iter().map(morph).collect(),
        ..Surface::default()
    }
}

/// Limits the memory that copies of instanced meshes may take, since a small file can have millions of instances.
pub(crate) struct InstanceBudget {
    /// The bytes that one copy of each mesh takes.
    mesh_sizes: Vec<usize>,
    limit: u64,
    bytes_left: u64,
}

impl InstanceBudget {
    /// A budget for each mesh of `scene` once, and for further copies up to the scene's limit.
    pub fn of(scene: &Scene) -> Self {
        let surface_size = |surface: &Surface| {
            let streams = surface.position_rows().into_iter().chain(surface.vertex_rows());
            let names = surface.morphs.iter().map(|morph| size_of::<Morph>() + morph.name.len());
            let parts = streams.map(|rows| rows.count() * rows.size()).chain(names);
            OBJECT_OVERHEAD + surface.name.len() + size_of_val(&surface.position_indices[..]) + parts.sum::<usize>()
        };
        // Each surface of a copy takes its node's name, and is posed by all the matrices of its skin.
        let mut extras = vec![0; scene.meshes.len()];
        for (node, mesh) in scene.nodes.iter().filter_map(|node| Some((node, node.mesh?))) {
            let matrices = node.skin.map_or(0, |skin| size_of_val(&scene.skins[skin].inverse_binds[..]));
            extras[mesh] = extras[mesh].max(node.name.len() + size_of_val(&node.morph_weights[..]) + matrices);
        }
        let mesh_size = |(mesh, extra): (&Mesh, usize)| {
            let surfaces: usize = mesh.surfaces.iter().map(|surface| surface_size(surface) + extra).sum();
            OBJECT_OVERHEAD + mesh.name.len() + surfaces
        };
        let mesh_sizes: Vec<usize> = scene.meshes.iter().zip(extras).map(mesh_size).collect();
        let limit = scene.limits.instanced_bytes;
        Self { bytes_left: limit.saturating_add(mesh_sizes.iter().sum::<usize>() as u64), limit, mesh_sizes }
    }

    /// Takes the size of so many `copies` of `mesh` from the budget, or fails if too little is left.
    pub fn spend(&mut self, mesh: MeshId, copies: usize) -> Result<()> {
        let bytes = self.mesh_sizes[mesh].saturating_mul(copies) as u64;
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(|| {
            let limit = byte_size(self.limit);
            Error::too_large(format!("copies of its instances would pass the limit of {limit}"))
                .with_remedy(Remedy::Raise(Setting::MaxInstanced))
        })?;
        Ok(())
    }
}

/// The view's placements, or an error if there are too many to give each its own copy of its mesh.
pub(crate) fn placements<'a>(view: &WorldView<'a>) -> Result<Vec<Placement<'a>>> {
    let mut budget = InstanceBudget::of(view.scene());
    view.placements().map(|placement| budget.spend(placement.mesh, 1).map(|()| placement)).collect()
}

/// The largest absolute coordinate of the positions of `surface`.
pub(crate) fn largest_coordinate(surface: &Surface) -> f64 {
    let bounds = Aabb::of(&surface.positions);
    if bounds.is_empty() { 0.0 } else { bounds.min.abs().max(bounds.max.abs()).max_element().into() }
}

/// Whether `a` and `b` take points within `radius` of the origin to the same places, but for rounding.
pub(crate) fn same_matrix(a: &DAffine3, b: &DAffine3, radius: f64) -> bool {
    let tolerance = MATRIX_TOLERANCE * a.matrix3.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max);
    a.matrix3.abs_diff_eq(b.matrix3, tolerance) && a.translation.abs_diff_eq(b.translation, tolerance * radius)
}

/// Morphs `surface` and takes it into world space. It keeps its morph targets and weights. Returns the skin that
/// placed it, if one did.
pub(crate) fn move_into_world(
    surface: &mut Surface,
    view: &WorldView,
    placement: &Placement,
) -> Result<Option<SkinId>> {
    let unmoved = surface.positions.clone();
    surface.morph(placement.morph_weights);
    let skin = if surface.weights.is_some() { placement.skin } else { None };
    if let Some(skin) = skin {
        let matrices = view.skin_matrices(skin);
        let radius = largest_coordinate(surface);
        if !matrices.iter().all(|matrix| same_matrix(&DAffine3::IDENTITY, matrix, radius)) {
            surface.skin(matrices);
        }
    } else {
        surface.transform(&placement.world);
    }
    if surface.positions.identity() != unmoved.identity() {
        require_finite(surface)?;
    }
    Ok(skin)
}

/// As [`move_into_world`], but the surface loses its morph targets and weights.
pub(crate) fn bake_into_world(surface: &mut Surface, view: &WorldView, placement: &Placement) -> Result<()> {
    let is_morphed = !surface.morphs.is_empty();
    surface.bake_morphs(placement.morph_weights);
    if is_morphed {
        require_finite(surface)?;
    }
    move_into_world(surface, view, placement)?;
    surface.weights = None;
    Ok(())
}

/// Refuses to rotate or scale `surface` by `matrix` if it has Gaussian splats that would not follow.
pub(crate) fn require_known_splats(surface: &Surface, matrix: &DAffine3) -> Result<()> {
    if !surface.has_unknown_splats() || matrix.matrix3.abs_diff_eq(glam::DMat3::IDENTITY, IDENTITY_TOLERANCE) {
        return Ok(());
    }
    let cause = "has Gaussian splats that are incomplete or in an unknown form, and cannot be rotated or scaled";
    Err(Error::refused(format!("surface '{}' {cause}", surface.name)))
}

/// Refuses a surface that an edit has taken out of the range of `f32`.
pub(crate) fn require_finite(surface: &Surface) -> Result<()> {
    let mut streams = [&surface.positions].into_iter().chain(surface.morphs.iter().map(|morph| &morph.positions));
    if streams.all(|stream| {
        stream.chunks(GRAIN).par_map(|chunk| chunk.iter().all(|it| it.is_finite())).all(|is_finite| is_finite)
    }) {
        return Ok(());
    }
    Err(Error::too_large(format!("surface '{}' would have positions beyond 32-bit numbers", surface.name)))
}
