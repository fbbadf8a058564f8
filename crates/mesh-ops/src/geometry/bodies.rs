//! Sorts a scene's triangles into what hangs together, and traces the faults of each back to its surfaces.
//!
//! A *body* is the surfaces of a mesh, in its own coordinates, so that instances and mirrors change nothing. Formats
//! without materials in a mesh cut a solid into several, so meshes that lie in the same *frame* and close each other's
//! open edges are one body too. Those that only touch or overlap, as levels of detail do, stay apart.

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, Vec3};
use mesh_core::{NodeId, Scene, Surface};
use mesh_geom::faults::{self, Faults, Mesh, orient};
use mesh_geom::parallel::Jobs;
use mesh_geom::{Edges, UnionFind};
use rayon::prelude::*;

use crate::Selection;
use crate::geometry::weld;

/// A triangle of the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub surface: usize,
    pub triangle: u32,
}

/// A surface of a body.
pub struct Member<'a> {
    pub surface: &'a Surface,
    number: usize,
    pub mesh: usize,
    /// The source number of its first triangle.
    first: u32,
    /// For each position; empty where nothing deforms them.
    deformations: Vec<u64>,
}

pub struct Body<'a> {
    members: Vec<Member<'a>>,
    /// As it is once mended. Its sources run through the members' triangles.
    pub mesh: Mesh,
    pub edges: Edges,
    /// Of its degenerate triangles and repeats, only those that nobody would miss.
    pub faults: Faults,
    /// Each source, ascending, with a repeat of it that has another material or moves in another way.
    layers: Vec<[u32; 2]>,
}

/// Bodies that share their coordinates.
pub struct Frame<'a> {
    pub bodies: Vec<Body<'a>>,
}

/// For each mesh, the first node that shows it, or else that has it.
pub fn first_nodes(scene: &Scene) -> Vec<Option<NodeId>> {
    let mut firsts = vec![None; scene.meshes.len()];
    for node in scene.shown_nodes().into_iter().chain(scene.nodes.ids()) {
        scene.nodes[node].mesh.into_iter().for_each(|mesh| _ = firsts[mesh].get_or_insert(node));
    }
    firsts
}

/// Where `node` puts its mesh, or the first instance of it.
pub fn first_world(scene: &Scene, worlds: &[DAffine3], node: NodeId) -> DAffine3 {
    scene.nodes[node].instances.as_ref().map_or(worlds[node], |instances| worlds[node] * instances.matrix(0))
}

/// The frames that hold a chosen surface. `weld` gives for each mesh how near counts as on an edge.
pub fn frames<'a>(scene: &'a Scene, selection: &Selection, weld: &(dyn Fn(usize) -> f64 + Sync)) -> Vec<Frame<'a>> {
    let (firsts, worlds) = (scene.first_surfaces(), scene.world_transforms());
    let (mut numbers, mut frames) = (HashMap::default(), Vec::<Vec<usize>>::new());
    for (mesh, node) in first_nodes(scene).into_iter().enumerate() {
        // Skinned meshes are placed by their joints, and are taken to share the coordinates that they were bound in.
        let unskinned = |node: NodeId| scene.nodes[node].skin.is_none().then(|| first_world(scene, &worlds, node));
        let key = node.map(|node| Some(unskinned(node)?.to_cols_array().map(|number| (number + 0.0).to_bits())));
        let number = *numbers.entry(key).or_insert(frames.len());
        frames.resize_with(frames.len().max(number + 1), Vec::new);
        frames[number].push(mesh);
    }
    let is_chosen =
        |&mesh: &usize| (0..scene.meshes[mesh].surfaces.len()).any(|at| selection.contains(firsts[mesh] + at));
    frames.retain(|meshes| meshes.iter().any(is_chosen));

    let frame = |meshes: Vec<usize>| {
        let body = |meshes: &[usize]| Body::new(scene, &firsts, meshes, weld(meshes[0]));
        let alone: Vec<Body> = meshes.chunks(1).par_map(body).collect();
        let groups = sewn_together(&alone);
        let mut alone: Vec<Option<Body>> = alone.into_iter().map(Some).collect();
        let single = |group: &Vec<u32>| alone[group[0] as usize].take().filter(|_| group.len() == 1);
        let singles: Vec<Option<Body>> = groups.iter().map(single).collect();
        drop(alone);
        let joined = |group: &[u32]| body(&group.iter().map(|&at| meshes[at as usize]).collect::<Vec<_>>());
        let bodies =
            singles.into_iter().zip(groups).par_map(|(single, group)| single.unwrap_or_else(|| joined(&group)));
        Frame { bodies: bodies.collect() }
    };
    frames.into_iter().par_map(frame).collect()
}

/// Groups the bodies between which exactly two open edges meet, running opposite ways.
fn sewn_together(bodies: &[Body]) -> Vec<Vec<u32>> {
    let open_edges = |(number, body): (usize, &Body)| {
        let edge = |side: u32| {
            let [from, to] = body.mesh.ends(side).map(|end| (end + 0.0).to_array().map(f32::to_bits));
            ([from.min(to), from.max(to)], from < to, number as u32)
        };
        body.mesh.open_sides(&body.edges).into_iter().map(edge).collect::<Vec<_>>()
    };
    let mut edges: Vec<_> = bodies.iter().enumerate().filter(|_| bodies.len() > 1).par_concat(open_edges);
    edges.par_sort_unstable();
    let mut groups = UnionFind::new(bodies.len());
    for meeting in edges.chunk_by(|a, b| a.0 == b.0) {
        if let [(_, false, one), (_, true, other)] = *meeting {
            groups.join(one, other);
        }
    }
    groups.members()
}

impl Member<'_> {
    /// The points of a triangle, each with a number that is the same for those that deform alike.
    fn corners(&self, triangle: u32) -> [(Vec3, u64); 3] {
        let corner = |at: usize| (self.surface.positions[at], self.deformations.get(at).copied().unwrap_or(0));
        self.surface.triangles()[triangle as usize].map(|position| corner(position as usize))
    }
}

impl<'a> Body<'a> {
    fn new(scene: &'a Scene, firsts: &[usize], meshes: &[usize], weld: f64) -> Self {
        let (mut members, mut positions, mut indices) = (Vec::new(), Vec::new(), Vec::new());
        for &mesh in meshes {
            for (number, surface) in (firsts[mesh]..).zip(&scene.meshes[mesh].surfaces) {
                if !surface.triangles().is_empty() {
                    let (own, position_indices) = (surface.positions.clone(), surface.position_indices.clone());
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
        let mut body = Self { members, mesh, edges, faults, layers: Vec::new() };
        body.spare_what_shows();
        body
    }

    /// Takes from the faults what only a physics engine can do without.
    fn spare_what_shows(&mut self) {
        let stays_without_area = |&source: &u32| {
            let [a, b, c] = self.corners(source);
            [a, b, c].iter().all(|it| it.0.is_finite()) && (a == b || b == c || c == a || (a.1 == b.1 && b.1 == c.1))
        };
        let degenerate = self.faults.degenerate.iter().copied().filter(stays_without_area).collect();
        let look = |source: u32| {
            let mut deformations = self.corners(source).map(|(_, deformation)| deformation);
            deformations.sort_unstable();
            (self.member(source).surface.material, deformations)
        };
        let mut seen = HashSet::default();
        let is_needless =
            |&[repeat, first]: &[u32; 2]| look(repeat) == look(first) || !seen.insert((first, look(repeat)));
        let (repeats, layers): (Vec<_>, Vec<_>) = self.faults.duplicates.iter().copied().partition(is_needless);
        self.layers = layers.into_iter().map(|[repeat, first]| [first, repeat]).collect();
        self.layers.sort_unstable();
        (self.faults.degenerate, self.faults.duplicates) = (degenerate, repeats);
    }

    pub fn member(&self, source: u32) -> &Member<'a> {
        &self.members[self.members.partition_point(|member| member.first <= source) - 1]
    }

    pub fn place(&self, source: u32) -> Place {
        let member = self.member(source);
        Place { surface: member.number, triangle: source - member.first }
    }

    /// The points of a source, each with a number that is the same for those that deform alike.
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
        if !self
            .bodies
            .iter()
            .par_map(|body| orient::has_negative_volume(&body.mesh, &body.edges))
            .any(|is_negative| is_negative)
        {
            return Default::default();
        }
        self.as_one(|mesh, edges, places| {
            let [solids, cavities] = orient::inside_out_components(mesh, edges);
            let solids = solids.chunks(1).map(|solid| places(orient::triangles_of(solid).collect()));
            (solids.collect(), places(orient::triangles_of(&cavities).collect()))
        })
    }

    /// The triangles of the parts that face inward and are no cavities.
    pub fn facing_inward(&self) -> Vec<Place> {
        self.as_one(|mesh, edges, places| places(orient::facing_inward(mesh, edges)))
    }

    /// Gives `work` all the bodies as one mesh, since a cavity may be a mesh of its own, and a way back from its
    /// triangles.
    fn as_one<T>(&self, work: impl FnOnce(&Mesh, &Edges, &dyn Fn(Vec<u32>) -> Vec<Place>) -> T) -> T {
        let counts = self.bodies.iter().map(|body| body.mesh.triangles.len() as u32);
        let starts: Vec<u32> = counts.scan(0, |next, count| Some(std::mem::replace(next, *next + count))).collect();
        let places = |triangles: Vec<u32>| {
            let of_triangle = |triangle: u32| {
                let at = starts.partition_point(|&start| start <= triangle) - 1;
                let body = &self.bodies[at];
                body.with_layers(body.mesh.sources[(triangle - starts[at]) as usize]).map(|source| body.place(source))
            };
            let mut places: Vec<Place> = triangles.into_iter().flat_map(of_triangle).collect();
            places.sort_unstable();
            places.dedup();
            places
        };
        if let [only] = &self.bodies[..] {
            return work(&only.mesh, &only.edges, &places);
        }
        let mut all = Mesh::default();
        for Body { mesh, .. } in &self.bodies {
            let offset = all.vertices.len() as u32;
            all.triangles.extend(mesh.triangles.iter().map(|triangle| triangle.map(|vertex| offset + vertex)));
            all.vertices.extend_from_slice(&mesh.vertices);
        }
        work(&all, &all.edges(), &places)
    }
}
