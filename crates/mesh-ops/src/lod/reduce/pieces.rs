//! Brings the selected surfaces into one space that is about 1 across, and numbers their vertices in one list.

use glam::{DAffine3, DMat3, DVec3, Vec3};
use mesh_core::{Aabb, Channel, MeshId, NodeId, Placement, Property, Scene, SkinId, Stream, Surface, WorldView};
use mesh_geom::dedup::mix;
use mesh_geom::parallel::{Jobs, ranges};
use mesh_geom::{GRAIN, area_normal};

use crate::geometry::dedupe;
use crate::{Result, Selection, length, posed};

/// A selected triangle surface.
pub struct Piece {
    pub mesh: MeshId,
    /// Its place in the mesh.
    pub place: usize,
    /// The surface with one index list and no equal vertices. If it is faceted, it has no normals or tangents.
    pub surface: Surface,
    /// Whether each face is shaded flat, which is then done anew for the result.
    pub is_faceted: bool,
    /// The first node that shows it.
    pub node: Option<NodeId>,
    /// The skin that deforms it there.
    pub skin: Option<SkinId>,
    /// The transform into the common space. For a skinned surface, that is in its bind pose.
    pub frame: DAffine3,
    /// Equal for pieces that are always shown together, and in the same place as each other.
    pub group: u32,
    /// Whether its mesh is shown several times.
    pub is_instanced: bool,
    pub first_vertex: u32,
    pub first_triangle: u32,
}

/// Stands for how a vertex moves: a sum over its bones, and one over its morph offsets.
pub type Signature = [Vec3; 2];

pub struct Pieces {
    pub all: Vec<Piece>,
    /// The transform from the world into the common space.
    pub from_world: DAffine3,
    /// For each mesh, what is taken from its world positions first. One that is not shown is moved among the others,
    /// since it may lie so far off that 32 bits would not do for both.
    pub offsets: Vec<DVec3>,
    /// The length in the world of 1 in the common space.
    pub size: f64,
    /// For each vertex of each piece, its position in the common space.
    pub positions: Vec<Vec3>,
    /// For each vertex; empty if nothing deforms.
    pub signatures: Vec<Signature>,
    /// The vertices of each triangle.
    pub triangles: Vec<[u32; 3]>,
}

impl Piece {
    /// The least and the greatest corner of a box around it, after its frame.
    fn extent(&self) -> [DVec3; 2] {
        let Aabb { min, max } = Aabb::of(&self.surface.positions);
        let center = self.frame.transform_point3((min.as_dvec3() + max.as_dvec3()) / 2.0);
        let half = self.frame.matrix3.abs() * (max.as_dvec3() - min.as_dvec3()) / 2.0;
        [center - half, center + half]
    }

    /// How far a vertex that has moved may end up from its place, once it is stored in the mesh's own numbers.
    pub fn rounding(&self) -> f64 {
        if self.surface.has_precise_positions() {
            return 0.0;
        }
        f64::from(f32::EPSILON) * posed::largest_coordinate(&self.surface) * length::stretch(&self.frame.matrix3)
    }

    pub fn is_deformed(&self) -> bool {
        self.surface.weights.is_some() || self.surface.morphs.iter().any(|morph| !morph.positions.is_empty())
    }

    fn signature(&self, scene: &Scene, row: usize) -> Signature {
        let mut signature = [Vec3::ZERO; 2];
        for (bone, weight) in self.surface.weights.iter().flat_map(|weights| weights.of(row)) {
            // Two skins may number one bone differently.
            let node = self.skin.and_then(|skin| scene.skins[skin].bones.get(usize::from(bone)));
            signature[0] += direction_for(node.map_or(bone.into(), |node| node.index())) * weight;
        }
        for (target, morph) in self.surface.morphs.iter().enumerate() {
            if let Some(offset) = morph.positions.get(row) {
                // Each target is turned its own way, so that opposite ones do not cancel.
                signature[1] +=
                    self.frame.transform_vector3(offset.as_dvec3()).as_vec3().reflect(direction_for(target));
            }
        }
        signature
    }
}

/// A pseudo-random direction that stands for a bone or a morph target, so that any number of them fit in three values.
fn direction_for(number: usize) -> Vec3 {
    let [x, y, z, ..] = mix(mix(0, number as u32), 1).to_le_bytes();
    (Vec3::from([x, y, z].map(f32::from)) - 127.5).normalize()
}

/// Whether the corners of every face have one normal, which is about the face's own.
fn is_faceted(surface: &Surface) -> bool {
    const SAME_NORMAL: f32 = 1e-3;
    /// The triangles of a warped polygon share its normal.
    const MIN_COSINE: f64 = 0.9;
    let vertices = surface.corner_vertices().as_chunks::<3>().0;
    let mut has_two_normals = false;
    !surface.normals.is_empty()
        && surface.triangles().iter().zip(vertices).all(|(positions, vertices)| {
            let [a, b, c] = vertices.map(|vertex| surface.normals[vertex as usize].normalize_or_zero());
            let own = area_normal(positions.map(|position| surface.positions[position as usize])).try_normalize();
            has_two_normals |= !a.abs_diff_eq(surface.normals[0].normalize_or_zero(), SAME_NORMAL);
            let is_flat = a.abs_diff_eq(b, SAME_NORMAL) && a.abs_diff_eq(c, SAME_NORMAL);
own.is_none_or(|own| is_flat && own.dot(a.as_dvec3()) > MIN_COSINE)
        })
        // Grass and cards have one normal throughout, whichever way their faces lean.
        && has_two_normals
}

fn prepared(source: &Surface) -> (Surface, bool) {
    let mut surface = source.clone();
    let is_faceted = is_faceted(source);
    if is_faceted {
        surface.normals = Stream::default();
        surface.tangents = Stream::default();
        for morph in &mut surface.morphs {
            morph.normals = Stream::default();
            morph.tangents = Stream::default();
        }
    }
    dedupe::together(&mut surface);
    surface.drop_unused();
    (surface, is_faceted)
}

/// For each node, the nearest node at or above it that a clip moves or that can be hidden.
fn carriers(scene: &Scene) -> Vec<Option<NodeId>> {
    let is_moved = scene.mark(scene.channels().filter_map(Channel::moved_node).chain(scene.bones()));
    let is_switch = scene.switches();
    let mut carriers = vec![None; scene.nodes.len()];
    for node in scene.descend(&scene.roots()) {
        if is_moved[node] || is_switch[node] {
            carriers[node] = Some(node);
        }
        for &child in &scene.nodes[node].children {
            carriers[child] = carriers[node];
        }
    }
    carriers
}

/// For each mesh that a clip scales up, the largest scale that it may reach in the world; 0 for the others.
fn grown_scales(scene: &Scene) -> Vec<f64> {
    /// Less growth than this is noise in the keys.
    const NOTABLE: f64 = 1.02;
    let stored: Vec<f64> = scene.nodes.iter().map(|node| length::stretch(&node.transform.matrix().matrix3)).collect();
    let mut largest = stored.clone();
    for channel in scene.channels().filter(|channel| channel.property == Property::Scale) {
        let Some(node) = channel.node else { continue };
        // A cubic key is its value between two tangents.
        let keys = channel.values.chunks(3).skip(channel.values_per_key() / 2).step_by(channel.values_per_key());
        largest[node] = keys.flatten().fold(largest[node], |largest, &scale| largest.max(scale.abs().into()));
    }
    let mut grows: Vec<bool> =
        largest.iter().zip(stored).map(|(largest, stored)| *largest > NOTABLE * stored).collect();
    let mut scales = vec![0.0f64; scene.meshes.len()];
    for id in scene.descend(&scene.roots()) {
        for &child in &scene.nodes[id].children {
            largest[child] *= largest[id];
            grows[child] |= grows[id];
        }
        if let Some(mesh) = scene.nodes[id].mesh.filter(|_| grows[id] && largest[id].is_finite()) {
            scales[mesh] = scales[mesh].max(largest[id]);
        }
    }
    scales
}

/// Whether `matrix` flattens a mesh so much that it cannot be undone in 32 bits.
fn is_degenerate(matrix: &DMat3) -> bool {
    const MIN_VOLUME_SHARE: f64 = 1e-8;
    let stretch = length::stretch(matrix);
    !(matrix.determinant().abs() > MIN_VOLUME_SHARE * stretch.powi(3) && stretch > 1e-9 && stretch.is_finite())
}

/// What the pieces of a group have in common.
#[derive(PartialEq, Eq, Hash)]
enum GroupKey {
    Skinned,
    CarriedBy(Option<NodeId>),
    Alone(MeshId),
}

impl Pieces {
    pub fn of(view: &WorldView, selection: &Selection) -> Result<Self> {
        let scene = view.scene();
        let mut shown = vec![0usize; scene.meshes.len()];
        for placement in posed::placements(view)? {
            shown[placement.mesh] += 1;
        }
        let scales = length::mesh_scales(scene);
        let grown_scales = grown_scales(scene);
        let carriers = carriers(scene);
        let is_switched = scene.switched_nodes();
        let firsts = view.first_placements();
        let mut sources: Vec<(&Placement, usize, &Surface)> = Vec::new();
        for placement in &firsts {
            for (place, (number, surface)) in view.surfaces_of(placement.mesh).enumerate() {
                if selection.contains(number) && !surface.triangles().is_empty() {
                    sources.push((placement, place, surface));
                }
            }
        }

        let mut groups = foldhash::HashMap::default();
        let mut all = Vec::new();
        let [mut first_vertex, mut first_triangle] = [0, 0];
        for (&(placement, place, _), (surface, is_faceted)) in
            sources.iter().zip(sources.iter().par_map(|&(.., surface)| prepared(surface)))
        {
            let mesh = placement.mesh;
            let skin = placement.skin.filter(|_| surface.weights.is_some());
            let mut frame = if skin.is_some() { view.rough_transform(placement) } else { placement.world };
            let can_hide = placement.node.is_some_and(|node| is_switched[node]);
            let mut key = match skin {
                _ if shown[mesh] != 1 => GroupKey::Alone(mesh),
                Some(_) if can_hide => GroupKey::Alone(mesh),
                Some(_) => GroupKey::Skinned,
                None => GroupKey::CarriedBy(placement.node.and_then(|node| carriers[node])),
            };
            let grown_scale = if skin.is_some() { 0.0 } else { grown_scales[mesh] };
            if shown[mesh] > 1 || is_degenerate(&frame.matrix3) || grown_scale > 0.0 {
                // No appearance is larger than this one.
                frame.matrix3 = DMat3::from_diagonal(DVec3::splat(scales[mesh].max(grown_scale)));
                key = GroupKey::Alone(mesh);
            }
            let next_group = groups.len() as u32;
            let group = *groups.entry(key).or_insert(next_group);
            let counts = [surface.positions.len() as u32, surface.element_count() as u32];
            let is_instanced = shown[mesh] > 1;
            let node = placement.node;
            all.push(Piece {
                mesh,
                place,
                surface,
                is_faceted,
                node,
                skin,
                frame,
                group,
                is_instanced,
                first_vertex,
                first_triangle,
            });
            first_vertex += counts[0];
            first_triangle += counts[1];
        }
        Ok(Self::in_common_space(scene, all, &shown))
    }

    /// `shown` says how often each mesh is shown.
    fn in_common_space(scene: &Scene, mut all: Vec<Piece>, shown: &[usize]) -> Self {
        let center_of = |piece: &Piece| piece.extent().iter().sum::<DVec3>() / 2.0;
        let anchor = all.iter().find(|piece| shown[piece.mesh] > 0).map_or(DVec3::ZERO, center_of);
        let mut offsets = vec![DVec3::ZERO; scene.meshes.len()];
        for piece in all.iter().filter(|piece| shown[piece.mesh] == 0) {
            offsets[piece.mesh] = center_of(piece) - anchor;
        }
        let [mut low, mut high] = [DVec3::INFINITY, DVec3::NEG_INFINITY];
        for piece in &mut all {
            piece.frame.translation -= offsets[piece.mesh];
            let [min, max] = piece.extent();
            low = low.min(min);
            high = high.max(max);
        }
        let size = Some(low.distance(high)).filter(|size| size.is_normal()).unwrap_or(1.0);
        let from_world =
            DAffine3::from_scale(DVec3::splat(1.0 / size)) * DAffine3::from_translation(-(low + high) / 2.0);
        for piece in &mut all {
            piece.frame = from_world * piece.frame;
        }
        let rows =
            || all.iter().flat_map(|piece| ranges(piece.surface.positions.len(), GRAIN).map(move |it| (piece, it)));
        let positions = rows().par_concat(|(piece, rows)| {
            rows.map(|row| {
                piece.frame.transform_point3(piece.surface.position(row)).as_vec3().clamp(-Vec3::ONE, Vec3::ONE)
            })
        });
        let mut signatures = Vec::new();
        if all.iter().any(Piece::is_deformed) {
            signatures = rows().par_concat(|(piece, rows)| rows.map(|row| piece.signature(scene, row)));
        }
        let mut triangles = Vec::new();
        for piece in &all {
            triangles.extend(piece.surface.triangles().iter().map(|it| it.map(|row| piece.first_vertex + row)));
        }
        Self { all, from_world, offsets, size, positions, signatures, triangles }
    }

    /// The index of the piece that has `vertex`, and the vertex's row there.
    pub fn find(&self, vertex: u32) -> (usize, usize) {
        let piece = self.all.partition_point(|piece| piece.first_vertex <= vertex) - 1;
        (piece, (vertex - self.all[piece].first_vertex) as usize)
    }
}
