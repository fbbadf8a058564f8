//! Groups a scene's meshes by what is connected, finds the faults of each group, and traces them back to its surfaces.
//!
//! A [`MeshGroup`] is usually the surfaces of one mesh, in that mesh's own coordinates, so that instances and mirrors
//! change nothing. Formats that allow only one material for a mesh cut a solid into several, so meshes that lie in the
//! same [`Frame`] and close each other's open edges are one group too. Those that only touch or overlap, as levels of
//! detail do, stay apart.
//!
//! A *source* is the index of a triangle among all those of a group, before any repair.

use foldhash::{HashMap, HashSet};
use glam::Vec3;
use mesh_core::{Placement, Scene, Surface};
use mesh_geom::faults::{self, Faults, Mesh, orient};
use mesh_geom::parallel::Jobs;
use mesh_geom::{Edges, UnionFind};
use rayon::prelude::*;

use crate::Selection;
use crate::geometry::weld;

/// Identifies a triangle of the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The index of its surface among all those of the scene.
    pub surface: usize,
    /// Its index in that surface.
    pub triangle: u32,
}

/// One surface of a [`MeshGroup`].
pub struct Member<'a> {
    pub surface: &'a Surface,
    /// The index of the surface among all those of the scene.
    number: usize,
    /// The index of its mesh.
    pub mesh: usize,
    /// The source of its first triangle.
    first: u32,
    /// For each position, a hash of its weights and morph offsets; empty where nothing deforms them.
    deformations: Vec<u64>,
}

/// The triangles of one mesh, or of several that share edges, with their faults.
pub struct MeshGroup<'a> {
    members: Vec<Member<'a>>,
    /// The triangles after repair. Their sources count through the triangles of the members.
    pub mesh: Mesh,
    pub edges: Edges,
    /// What the repair found. It lists only those degenerate and duplicate triangles that can never be seen.
    pub faults: Faults,
    /// Pairs of a source and a *layer* on it, sorted. A layer is a duplicate that has another material or deforms in
    /// another way, and so has to stay.
    layers: Vec<[u32; 2]>,
}

/// The mesh groups that lie in one coordinate frame, because their nodes have the same world transform.
pub struct Frame<'a> {
    pub groups: Vec<MeshGroup<'a>>,
}

/// A value that is equal for meshes that lie in the same coordinates.
pub fn frame_key(placement: &Placement) -> Option<Option<[u64; 12]>> {
    // Skinned meshes are placed by their bones, and are taken to share the coordinates that they were bound in.
    let world = placement.skin.is_none().then_some(placement.world);
    // Adding zero turns -0 into 0, which has other bits.
    placement.node.map(|_| Some(world?.to_cols_array().map(|number| (number + 0.0).to_bits())))
}

/// The frames that hold a selected surface. `weld` gives, for a mesh's index, the distance that counts as on an edge.
pub fn frames<'a>(scene: &'a Scene, selection: &Selection, weld: &(dyn Fn(usize) -> f64 + Sync)) -> Vec<Frame<'a>> {
    let firsts = scene.first_surfaces();

    let mut numbers = HashMap::default();
    let mut frames = Vec::<Vec<usize>>::new();
    for (mesh, placement) in scene.world().first_placements().into_iter().enumerate() {
        let number = *numbers.entry(frame_key(&placement)).or_insert(frames.len());
        frames.resize_with(frames.len().max(number + 1), Vec::new);
        frames[number].push(mesh);
    }
    let is_chosen =
        |&mesh: &usize| (0..scene.meshes[mesh].surfaces.len()).any(|at| selection.contains(firsts[mesh] + at));
    frames.retain(|meshes| meshes.iter().any(is_chosen));

    let frame = |meshes: Vec<usize>| {
        let group = |meshes: &[usize]| MeshGroup::new(scene, &firsts, meshes, weld(meshes[0]));
        let alone: Vec<MeshGroup> = meshes.chunks(1).par_map(group).collect();
        let sets = sewn_together(&alone);
        let mut alone: Vec<Option<MeshGroup>> = alone.into_iter().map(Some).collect();
        // A mesh that stays alone is used as it is. The others are freed before their groups are built.
        let single = |set: &Vec<u32>| if let [only] = set[..] { alone[only as usize].take() } else { None };
        let singles: Vec<Option<MeshGroup>> = sets.iter().map(single).collect();
        drop(alone);
        let joined = |set: &[u32]| group(&set.iter().map(|&at| meshes[at as usize]).collect::<Vec<_>>());
        let groups = singles.into_iter().zip(sets).par_map(|(single, set)| single.unwrap_or_else(|| joined(&set)));
        Frame { groups: groups.collect() }
    };
    frames.into_iter().par_map(frame).collect()
}

/// Joins the groups between which exactly two open edges meet, running opposite ways. Returns the indices in each set.
fn sewn_together(groups: &[MeshGroup]) -> Vec<Vec<u32>> {
    let open_edges = |(number, group): (usize, &MeshGroup)| {
        let edge = |side: u32| {
            let [from, to] = group.mesh.ends(side).map(|end| (end + 0.0).to_array().map(f32::to_bits));
            ([from.min(to), from.max(to)], from < to, number as u32)
        };
        group.mesh.open_sides(&group.edges).into_iter().map(edge).collect::<Vec<_>>()
    };
    let mut edges = if groups.len() > 1 { groups.iter().enumerate().par_concat(open_edges) } else { Vec::new() };
    edges.par_sort_unstable();
    let mut sets = UnionFind::new(groups.len());
    for meeting in edges.chunk_by(|a, b| a.0 == b.0) {
        if let [(_, false, one), (_, true, other)] = *meeting {
            sets.join(one, other);
        }
    }
    sets.members()
}

impl Member<'_> {
    /// The corners of a triangle, each with a hash that is the same for those that deform alike.
    fn corners(&self, triangle: u32) -> [(Vec3, u64); 3] {
        let corner = |at: usize| (self.surface.positions[at], self.deformations.get(at).copied().unwrap_or(0));
        self.surface.triangles()[triangle as usize].map(|position| corner(position as usize))
    }
}

impl<'a> MeshGroup<'a> {
    fn new(scene: &'a Scene, firsts: &[usize], meshes: &[usize], weld: f64) -> Self {
        let mut members = Vec::new();
        let mut positions = Vec::new();
        let mut indices = Vec::new();
        for &mesh in meshes {
            for (number, surface) in (firsts[mesh]..).zip(&scene.meshes[mesh].surfaces) {
                if !surface.triangles().is_empty() {
                    let own = surface.positions.clone();
                    let position_indices = surface.position_indices.clone();
                    let mut bare = Surface { positions: own, position_indices, ..Surface::default() };
                    bare.drop_unused();
                    let deforms = surface.weights.is_some() || !surface.morphs.is_empty();
                    let deformations = if deforms { weld::deformation_classes(surface) } else { Vec::new() };
                    let first = (indices.len() / 3) as u32;
                    members.push(Member { surface, number, mesh, first, deformations });
                    indices.extend(bare.position_indices.iter().map(|index| positions.len() as u32 + index));
                    positions.extend_from_slice(&bare.positions);
                }
            }
        }
        let mut mesh = Mesh::merged(&positions, &indices);
        drop((positions, indices));
        let (edges, faults) = faults::repair(&mut mesh, weld);
        let mut group = Self { members, mesh, edges, faults, layers: Vec::new() };
        group.keep_visible_triangles();
        group
    }

    /// Takes those triangles off the list of faults that a physics engine can do without but a viewer may show: a
    /// degenerate one that a deformation opens, and a duplicate that looks different.
    fn keep_visible_triangles(&mut self) {
        let stays_without_area = |&source: &u32| {
            let [a, b, c] = self.corners(source);
            [a, b, c].iter().all(|it| it.0.is_finite()) && (a == b || b == c || c == a || (a.1 == b.1 && b.1 == c.1))
        };
        let degenerate = self.faults.degenerate.iter().copied().filter(stays_without_area).collect();
        let appearance = |source: u32| {
            let mut deformations = self.corners(source).map(|(_, deformation)| deformation);
            deformations.sort_unstable();
            (self.member(source).surface.material, deformations)
        };
        let mut seen = HashSet::default();
        let mut needless = Vec::new();
        let mut layers = Vec::new();
        for &[duplicate, first] in &self.faults.duplicates {
            if appearance(duplicate) == appearance(first) || !seen.insert((first, appearance(duplicate))) {
                needless.push([duplicate, first]);
            } else {
                layers.push([first, duplicate]);
            }
        }
        layers.sort_unstable();
        self.layers = layers;
        self.faults.degenerate = degenerate;
        self.faults.duplicates = needless;
    }

    /// The member that a source belongs to.
    pub fn member(&self, source: u32) -> &Member<'a> {
        &self.members[self.members.partition_point(|member| member.first <= source) - 1]
    }

    /// Where a source is in the scene.
    pub fn place(&self, source: u32) -> Place {
        let member = self.member(source);
        Place { surface: member.number, triangle: source - member.first }
    }

    /// The corners of a source, each with a hash that is the same for those that deform alike.
    pub fn corners(&self, source: u32) -> [(Vec3, u64); 3] {
        let member = self.member(source);
        member.corners(source - member.first)
    }

    /// A source and the layers on it, which must be edited alike.
    pub fn with_layers(&self, source: u32) -> impl Iterator<Item = u32> {
        let layers = self.layers[self.layers.partition_point(|layer| layer[0] < source)..].iter();
        std::iter::once(source).chain(layers.take_while(move |layer| layer[0] == source).map(|layer| layer[1]))
    }
}

impl Frame<'_> {
    /// The triangles of each closed solid that is inside out, and those of the cavities in them.
    pub fn inside_out(&self) -> (Vec<Vec<Place>>, Vec<Place>) {
        let mut are_negative =
            self.groups.iter().par_map(|group| orient::has_negative_volume(&group.mesh, &group.edges));
        if !are_negative.any(|is_negative| is_negative) {
            return Default::default();
        }
        self.as_one(|mesh, edges, places| {
            let [solids, cavities] = orient::inside_out_components(mesh, edges);
            let solids = solids.chunks(1).map(|solid| places(orient::triangles_of(solid).collect()));
            (solids.collect(), places(orient::triangles_of(&cavities).collect()))
        })
    }

    /// The triangles of the connected components that face inward and are not cavities.
    pub fn facing_inward(&self) -> Vec<Place> {
        self.as_one(|mesh, edges, places| places(orient::facing_inward(mesh, edges)))
    }

    /// Calls `work` with all the groups as one mesh, since a cavity may be a mesh of its own, and with a function that
    /// finds triangles of that mesh in the scene.
    fn as_one<T>(&self, work: impl FnOnce(&Mesh, &Edges, &dyn Fn(Vec<u32>) -> Vec<Place>) -> T) -> T {
        let counts = self.groups.iter().map(|group| group.mesh.triangles.len() as u32);
        let starts: Vec<u32> = counts.scan(0, |next, count| Some(std::mem::replace(next, *next + count))).collect();
        let places = |triangles: Vec<u32>| {
            let of_triangle = |triangle: u32| {
                let at = starts.partition_point(|&start| start <= triangle) - 1;
                let group = &self.groups[at];
                group
                    .with_layers(group.mesh.sources[(triangle - starts[at]) as usize])
                    .map(|source| group.place(source))
            };
            let mut places: Vec<Place> = triangles.into_iter().flat_map(of_triangle).collect();
            places.sort_unstable();
            places.dedup();
            places
        };
        if let [only] = &self.groups[..] {
            return work(&only.mesh, &only.edges, &places);
        }
        let mut all = Mesh::default();
        for MeshGroup { mesh, .. } in &self.groups {
            let offset = all.vertices.len() as u32;
            all.triangles.extend(mesh.triangles.iter().map(|triangle| triangle.map(|vertex| offset + vertex)));
            all.vertices.extend_from_slice(&mesh.vertices);
        }
        work(&all, &all.edges(), &places)
    }
}
