//! A scene as a viewer shows it, as one list of elements for each topology.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Vec3};
use mesh_core::{Aabb, NodeId, Placement, RootSet, Scene, SkinId, Stream, Surface, Topology, WorldView, counted};
use mesh_geom::parallel::Jobs;

use super::{Context, Place, Side};
use crate::{Result, posed};

/// One instance of a surface, in world space.
pub struct Piece {
    /// The surface's index among all the scene's surfaces.
    pub number: usize,
    pub node: Option<NodeId>,
    /// The skin that deforms the surface, if any.
    pub skin: Option<SkinId>,
    pub surface: Surface,
    /// The transform from the mesh's coordinates to the world; for a skin, that of its first bone.
    pub to_world: DAffine3,
    /// The positions before skinning, if skinning moved them.
    pub bound: Option<Stream<Vec3>>,
    /// The index of each morph target, by a key that its counterpart in the other scene has too.
    pub morphs: BTreeMap<MorphKey, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MorphKey {
    /// The index of the target's name among the names that both scenes have.
    Name(usize),
    /// The target's position among the piece's targets that are not matched by name.
    Rank(usize),
}

pub struct View {
    /// The world transform of each node, relative to the comparison's origin.
    pub worlds: Vec<DAffine3>,
    /// The matrices of each skin's bones.
    pub skins: Vec<Vec<DAffine3>>,
    pub shown: Vec<Piece>,
    /// The pieces that are hidden, lower levels of detail, or not in the default scene.
    pub hidden: Vec<Piece>,
    /// The bounding-box diagonal of the shown pieces, or of the nodes if there are none.
    pub size: f64,
    /// How far rounding to 32 bits may have moved a point.
    pub rounding: f64,
}

/// The largest factor by which `matrix` scales an axis.
pub fn stretch(matrix: &DAffine3) -> f64 {
    (0..3).map(|axis| matrix.matrix3.col(axis).length()).fold(0.0, f64::max)
}

/// The point that coordinates are measured from. A model that a node places far away would lose
/// precision in world space.
pub fn origin(scenes: [&Scene; 2]) -> DVec3 {
    /// A model is far if its node is this many times its own size from the origin.
    const FAR_RATIO: f64 = 64.0;
    let far_node = |scene: &Scene| {
        let Placement { world, mesh, .. } =
            scene.world().placements().next().filter(|placement| placement.skin.is_none())?;
        let extent = scene.meshes[mesh].surfaces.iter().map(posed::largest_coordinate).fold(0.0, f64::max);
        Some(world.translation)
            .filter(|offset| offset.is_finite() && offset.length() > FAR_RATIO * extent * stretch(&world))
    };
    scenes.into_iter().find_map(far_node).unwrap_or_default()
}

fn finite_box(points: &[Vec3]) -> Aabb {
    let chunks = points.chunks(4 * mesh_geom::GRAIN);
    let finite_bounds = |chunk: &[Vec3]| Aabb::around(chunk.iter().copied().filter(|point| point.is_finite()));
    chunks.par_map(finite_bounds).fold(Aabb::EMPTY, Aabb::union)
}

/// The largest absolute coordinate in `bounds`.
fn extent(bounds: Aabb) -> f64 {
    if bounds.is_empty() { 0.0 } else { bounds.min.abs().max(bounds.max.abs()).max_element().into() }
}

fn morph_names(scene: &Scene) -> Vec<&str> {
    let mut names: Vec<&str> =
        scene.surfaces().flat_map(|surface| &surface.morphs).map(|morph| &morph.name[..]).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// A copy of `scene` that shows only what its default scene leaves out. `None` if nothing is left
/// out.
fn hidden_part(scene: &Scene) -> Option<Scene> {
    let shown = scene.mark(scene.shown_nodes());
    let mut is_placed = vec![false; scene.meshes.len()];
    for mesh in scene.nodes.iter().filter_map(|node| node.mesh) {
        is_placed[mesh] = true;
    }
    let is_library = !is_placed.contains(&true);
    let hides = |node: usize| !shown[node] && scene.nodes[node].mesh.is_some();
    if is_library || !(is_placed.contains(&false) || (0..scene.nodes.len()).any(hides)) {
        return None;
    }
    let mut rest = scene.clone();
    for (node, is_shown) in rest.nodes.iter_mut().zip(shown) {
        node.hidden = false;
        node.levels.clear();
        if is_shown {
            node.mesh = None;
        }
    }
    for mesh in scene.meshes.ids().filter(|&mesh| !is_placed[mesh]) {
        rest.add_node(None, mesh_core::Node { mesh: Some(mesh), ..Default::default() });
    }
    rest.root_sets = vec![RootSet { nodes: rest.roots(), ..RootSet::default() }].into();
    rest.default_root_set = None;
    Some(rest)
}

impl View {
    pub(super) fn of(side: &Side, other: &Side, origin: DVec3) -> Result<Self> {
        let scene = side.scene;
        let mut names = morph_names(scene);
        let theirs = morph_names(other.scene);
        names.retain(|name| !name.is_empty() && theirs.binary_search(name).is_ok());
        let builder =
            PieceBuilder { origin, names, keeps_tangents: other.format.texture_transforms, nodes: scene.nodes.len() };
        let (shown, stored_extent) = builder.pieces(scene)?;
        let hidden = hidden_part(scene).map(|rest| builder.pieces(&rest)).transpose()?.unwrap_or_default().0;

        let worlds = scene.world_about(origin).transforms().to_vec();
        let boxes = shown.iter().par_map(|piece| finite_box(&piece.surface.used_positions()));
        let mut bounds = boxes.fold(Aabb::EMPTY, Aabb::union);
        if bounds.is_empty() {
            bounds = finite_box(&worlds.iter().map(|world| world.translation.as_vec3()).collect::<Vec<_>>());
        }
        let rounding = f64::from(f32::EPSILON) * (stored_extent + extent(bounds));
        let skins = scene.skins.iter().map(|skin| skin.matrices(&worlds)).collect();
        Ok(Self { worlds, skins, shown, hidden, size: bounds.diagonal(), rounding })
    }
}

struct PieceBuilder<'a> {
    origin: DVec3,
    /// The names of morph targets that both scenes have, sorted.
    names: Vec<&'a str>,
    /// Whether the other side's format has texture transforms, and so needs no new tangents for
    /// rotated UVs.
    keeps_tangents: bool,
    /// The number of nodes in the original scene. [`hidden_part`] adds more.
    nodes: usize,
}

impl PieceBuilder<'_> {
    /// Returns the pieces, and the largest stored coordinate scaled to world units.
    fn pieces(&self, scene: &Scene) -> Result<(Vec<Piece>, f64)> {
        let world = scene.world_about(self.origin);
        let placements = posed::placements(&world)?;
        let surfaces: Vec<&Surface> = scene.surfaces().collect();
        let extents: Vec<f64> =
            surfaces.iter().par_map(|surface| extent(finite_box(&surface.used_positions()))).collect();
        let instances: Vec<(&Placement, usize)> = placements
            .iter()
            .flat_map(|placement| world.surfaces_of(placement.mesh).map(move |(number, _)| (placement, number)))
            .collect();
        let rigid = instances.iter().filter(|(placement, _)| placement.skin.is_none());
        let stored_extent =
            rigid.map(|&(placement, number)| extents[number] * stretch(&placement.world)).fold(0.0, f64::max);
        let pieces =
            instances.iter().par_map(|&(placement, number)| self.piece(&world, placement, number, surfaces[number]));
        Ok((pieces.collect::<Result<_>>()?, stored_extent))
    }

    fn piece(&self, world: &WorldView, at: &Placement, number: usize, source: &Surface) -> Result<Piece> {
        let scene = world.scene();
        let mut surface = source.clone();
        surface.morph(at.morph_weights);
        let unposed = surface.positions.clone();
        let skin = posed::move_into_world(&mut surface, world, &Placement { morph_weights: &[], ..*at })?;
        let bound = (skin.is_some() && unposed.identity() != surface.positions.identity()).then_some(unposed);
        for (set, uvs) in surface.uv_sets.iter_mut().enumerate() {
            let Some(transform) = surface.material.and_then(|material| scene.materials[material].shared_transform(set))
            else {
                continue;
            };
            let matrix = transform.matrix();
            uvs.update(|_, uv| matrix.transform_point2(uv.as_dvec2()).as_vec2());
            if set == 0 && !self.keeps_tangents && (transform.rotation != 0.0 || transform.scale.min_element() < 0.0) {
                surface.tangents = Stream::default();
            }
        }
        let mut morphs = BTreeMap::new();
        let mut ranks = 0..;
        for (target, morph) in surface.morphs.iter().enumerate() {
            let named = self.names.binary_search(&&morph.name[..]).ok().map(MorphKey::Name);
            let key = named.filter(|key| !morphs.contains_key(key)).or_else(|| ranks.next().map(MorphKey::Rank));
            morphs.extend(key.map(|key| (key, target)));
        }
        Ok(Piece {
            number,
            node: at.node.filter(|node| node.index() < self.nodes),
            skin,
            surface,
            to_world: world.rough_transform(at),
            bound,
            morphs,
        })
    }
}

/// The elements of one topology, numbered consecutively across all pieces.
pub struct Elements<'a> {
    pub topology: Topology,
    pub pieces: &'a [Piece],
    /// The piece of each element.
    owners: Vec<u32>,
    /// The first element of each piece.
    starts: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub piece: &'a Piece,
    /// The element's index within the piece.
    pub number: usize,
}

impl<'a> Elements<'a> {
    pub fn of(pieces: &'a [Piece], topology: Topology) -> Self {
        let (mut owners, mut starts) = (Vec::new(), Vec::new());
        for (number, Piece { surface, .. }) in (0..).zip(pieces) {
            starts.push(owners.len() as u32);
            if surface.topology == topology {
                owners.resize(owners.len() + surface.element_count(), number);
            }
        }
        Self { topology, pieces, owners, starts }
    }

    pub fn count(&self) -> usize {
        self.owners.len()
    }

    pub fn owner(&self, element: u32) -> usize {
        self.owners[element as usize] as usize
    }

    pub fn get(&self, element: u32) -> Element<'a> {
        let owner = self.owner(element);
        Element { piece: &self.pieces[owner], number: (element - self.starts[owner]) as usize }
    }

    /// A count of these elements for a message, such as "3 triangles".
    pub fn counted(&self, count: usize) -> String {
        match self.topology {
            Topology::Tetrahedra if count != 1 => format!("{count} tetrahedra"),
            topology => counted(count, noun(topology)),
        }
    }
}

pub fn noun(topology: Topology) -> &'static str {
    match topology {
        Topology::Points => "point",
        Topology::Lines => "line",
        Topology::Triangles => "triangle",
        Topology::Tetrahedra => "tetrahedron",
    }
}

impl Element<'_> {
    pub fn corners(&self) -> std::ops::Range<usize> {
        0..self.piece.surface.topology.corners()
    }

    pub fn position(&self, corner: usize) -> usize {
        self.piece.surface.position_indices[self.number * self.corners().end + corner] as usize
    }

    pub fn vertex(&self, corner: usize) -> usize {
        self.piece.surface.corner_vertices()[self.number * self.corners().end + corner] as usize
    }

    pub fn point(&self, corner: usize) -> Vec3 {
        self.piece.surface.positions[self.position(corner)]
    }

    pub fn center(&self) -> DVec3 {
        self.corners().map(|corner| self.point(corner).as_dvec3()).sum::<DVec3>() / self.corners().end as f64
    }

    /// Whether two of its corners are at one point.
    pub fn is_collapsed(&self) -> bool {
        self.corners().any(|corner| (0..corner).any(|earlier| self.point(earlier) == self.point(corner)))
    }

    pub(super) fn place(&self, context: &Context, side: usize, point: DVec3) -> Place {
        Place {
            surface: self.piece.surface.name.clone(),
            surface_number: self.piece.number,
            node: self.piece.node.map(|node| context.sides[side].scene.nodes[node].name.clone()),
            element: noun(self.piece.surface.topology),
            element_number: self.number,
            position: (point + context.origin).into(),
        }
    }
}
