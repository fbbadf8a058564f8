//! A scene as a viewer shows it, as one list of elements for each topology.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Vec3};
use mesh_core::{Aabb, NodeId, Placement, RootSet, Scene, SkinId, Stream, Surface, Topology, WorldView, counted};
use mesh_geom::parallel::Jobs;

use super::{Context, Place, Side};
use crate::{Result, posed};

/// One appearance of a surface, in world space.
pub struct Piece {
    /// Among all the scene's surfaces.
    pub number: usize,
    pub node: Option<NodeId>,
    /// The skin that places it, if one does.
    pub skin: Option<SkinId>,
    pub surface: Surface,
    /// The positions before skinning, if it moved them.
    pub bound: Option<Stream<Vec3>>,
    /// Its morph targets, by a key that their counterparts have too.
    pub morphs: BTreeMap<MorphKey, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MorphKey {
    /// The number of its name among those that both scenes have.
    Name(usize),
    /// Its place among the piece's other targets.
    Rank(usize),
}

pub struct View {
    pub worlds: Vec<DAffine3>,
    /// The matrices of each skin's joints.
    pub skins: Vec<Vec<DAffine3>>,
    pub shown: Vec<Piece>,
    /// What lies outside the default scene.
    pub hidden: Vec<Piece>,
    /// The diagonal of what is shown, or else of the nodes.
    pub size: f64,
    /// How far rounding to 32 bits may have moved a point.
    pub rounding: f64,
}

/// The most that `matrix` lengthens an axis.
pub fn stretch(matrix: &DAffine3) -> f64 {
    (0..3).map(|axis| matrix.matrix3.col(axis).length()).fold(0.0, f64::max)
}

/// The point to measure from. A model that a node puts far away would lose its digits in world space.
pub fn origin(scenes: [&Scene; 2]) -> DVec3 {
    const FAR: f64 = 64.0;
    let far_node = |scene: &Scene| {
        let Placement { world, mesh, .. } = scene.world().placements().next().filter(|it| it.skin.is_none())?;
        let reach = scene.meshes[mesh].surfaces.iter().map(posed::largest_coordinate).fold(0.0, f64::max);
        Some(world.translation).filter(|it| it.is_finite() && it.length() > FAR * reach * stretch(&world))
    };
    scenes.into_iter().find_map(far_node).unwrap_or_default()
}

fn finite_box(points: &[Vec3]) -> Aabb {
    let chunks = points.chunks(4 * mesh_geom::GRAIN);
    chunks.par_map(|it| Aabb::around(it.iter().copied().filter(|it| it.is_finite()))).fold(Aabb::EMPTY, Aabb::union)
}

fn reach(bounds: Aabb) -> f64 {
    if bounds.is_empty() { 0.0 } else { bounds.min.abs().max(bounds.max.abs()).max_element().into() }
}

fn morph_names(scene: &Scene) -> Vec<&str> {
    let mut names: Vec<&str> = scene.surfaces().flat_map(|it| &it.morphs).map(|it| &it.name[..]).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// `scene` with all that its default scene leaves out as the default scene.
fn hidden_part(scene: &Scene) -> Option<Scene> {
    let (shown, mut is_placed) = (scene.mark(scene.shown_nodes()), vec![false; scene.meshes.len()]);
    scene.nodes.iter().filter_map(|node| node.mesh).for_each(|mesh| is_placed[mesh] = true);
    let is_library = !is_placed.contains(&true);
    let hides = |node: usize| !shown[node] && scene.nodes[node].mesh.is_some();
    if is_library || !(is_placed.contains(&false) || (0..scene.nodes.len()).any(hides)) {
        return None;
    }
    let mut rest = scene.clone();
    rest.nodes.iter_mut().zip(shown).filter(|(_, shown)| *shown).for_each(|(node, _)| node.mesh = None);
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
        let (mut names, theirs) = (morph_names(scene), morph_names(other.scene));
        names.retain(|name| !name.is_empty() && theirs.binary_search(name).is_ok());
        let maker = Maker { origin, names, keeps_frames: other.format.texture_transforms, nodes: scene.nodes.len() };
        let (shown, stored_reach) = maker.pieces(scene)?;
        let hidden = hidden_part(scene).map(|rest| maker.pieces(&rest)).transpose()?.unwrap_or_default().0;

        let worlds = scene.world_about(origin).transforms().to_vec();
        let boxes = shown.iter().par_map(|piece| finite_box(&piece.surface.used_positions()));
        let mut bounds = boxes.fold(Aabb::EMPTY, Aabb::union);
        if bounds.is_empty() {
            bounds = finite_box(&worlds.iter().map(|world| world.translation.as_vec3()).collect::<Vec<_>>());
        }
        let rounding = f64::from(f32::EPSILON) * (stored_reach + reach(bounds));
        let skins = scene.skins.iter().map(|skin| skin.matrices(&worlds)).collect();
        Ok(Self { worlds, skins, shown, hidden, size: bounds.diagonal(), rounding })
    }
}

struct Maker<'a> {
    origin: DVec3,
    /// The names of morph targets that both scenes have, in order.
    names: Vec<&'a str>,
    /// Whether the other side can turn UVs without making new tangents.
    keeps_frames: bool,
    /// How many nodes the scene has of its own.
    nodes: usize,
}

impl Maker<'_> {
    /// Also returns the largest stored coordinate, at the scale of the world.
    fn pieces(&self, scene: &Scene) -> Result<(Vec<Piece>, f64)> {
        let world = scene.world_about(self.origin);
        let placements = posed::placements(&world)?;
        let surfaces: Vec<&Surface> = scene.surfaces().collect();
        let reaches: Vec<f64> = surfaces.iter().par_map(|it| reach(finite_box(&it.used_positions()))).collect();
        let appearances: Vec<(&Placement, usize)> =
            placements.iter().flat_map(|it| world.surfaces_of(it.mesh).map(move |(number, _)| (it, number))).collect();
        let rigid = appearances.iter().filter(|(placement, _)| placement.skin.is_none());
        let stored_reach = rigid.map(|&(it, number)| reaches[number] * stretch(&it.world)).fold(0.0, f64::max);
        let pieces = appearances.iter().par_map(|&(it, number)| self.piece(&world, it, number, surfaces[number]));
        Ok((pieces.collect::<Result<_>>()?, stored_reach))
    }

    fn piece(&self, world: &WorldView, at: &Placement, number: usize, source: &Surface) -> Result<Piece> {
        let scene = world.scene();
        let mut surface = source.clone();
        surface.morph(at.morph_weights);
        let unposed = surface.positions.clone();
        let skin = posed::move_into_world(&mut surface, world, &Placement { morph_weights: &[], ..*at })?;
        let bound = (skin.is_some() && unposed.identity() != surface.positions.identity()).then_some(unposed);
        for (set, uvs) in surface.uv_sets.iter_mut().enumerate() {
            let Some(transform) = surface.material.and_then(|it| scene.materials[it].shared_transform(set)) else {
                continue;
            };
            let matrix = transform.matrix();
            uvs.update(|_, uv| matrix.transform_point2(uv.as_dvec2()).as_vec2());
            if set == 0 && !self.keeps_frames && (transform.rotation != 0.0 || transform.scale.min_element() < 0.0) {
                surface.tangents = Stream::default();
            }
        }
        let (mut morphs, mut ranks) = (BTreeMap::new(), 0..);
        for (target, morph) in surface.morphs.iter().enumerate() {
            let named = self.names.binary_search(&&morph.name[..]).ok().map(MorphKey::Name);
            let key = named.filter(|key| !morphs.contains_key(key)).or_else(|| ranks.next().map(MorphKey::Rank));
            morphs.extend(key.map(|key| (key, target)));
        }
        Ok(Piece { number, node: at.node.filter(|node| node.index() < self.nodes), skin, surface, bound, morphs })
    }
}

/// The elements of one topology, numbered through all the pieces.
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
    /// Within the piece.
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

    /// A number of these elements in words.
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
