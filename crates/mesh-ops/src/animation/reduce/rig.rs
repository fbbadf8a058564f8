//! What each node of a scene carries, and how far a change of its transform can move that.

use std::ops::Range;

use glam::{DAffine3, DMat3, DVec3};
use mesh_core::far::Extent;
use mesh_core::{Channel, Interpolation, Mesh, MeshId, NodeId, Property, Scene, Surface};

/// Every node is held in place as if it carried something of this size, as a share of the scene's diagonal. It keeps
/// the direction of a node that carries little or nothing, since a game may attach something to any.
pub const LEAST_REACH: f64 = 0.05;

/// The same for a socket, which may hold a sword.
const SOCKET_REACH: f64 = 0.25;

/// The same for a camera or a light, which reach across the scene.
const VIEW_REACH: f64 = 1.0;

/// A game may set morph weights itself, so this many targets are taken to be fully applied at once.
const LEAST_MORPH_LOAD: usize = 4;

/// The hierarchy of a scene, with upper bounds on its sizes that hold in every clip.
pub struct Rig<'a> {
    pub scene: &'a Scene,
    pub parents: Vec<Option<NodeId>>,
    /// The nodes in depth-first order.
    pub order: Vec<NodeId>,
    /// For each node, the places in `order` of itself and its descendants.
    pub spans: Vec<Range<usize>>,
    /// Each node's transform to the world in the stored pose.
    pub rest_worlds: Vec<DAffine3>,
    /// For each node, the most that a length in its coordinates grows on the way to the world.
    pub stretches: Vec<f64>,
    /// The same for each mesh, over all the nodes that show it. It is 0 for one that none does.
    pub mesh_stretches: Vec<f64>,
    /// For each mesh, the largest sum of the sizes of its morph weights.
    pub morph_loads: Vec<f64>,
    /// For each node, a box in its coordinates around all that it carries: its mesh, the vertices that it weights as a
    /// bone, and the space in which something may be attached.
    pub boxes: Vec<Extent>,
    /// For each node, the meshes that it carries.
    pub carried_meshes: Vec<Vec<MeshId>>,
    /// The diagonal of the scene's box.
    pub diagonal: f64,
}

impl<'a> Rig<'a> {
    pub fn new(scene: &'a Scene, diagonal: f64) -> Self {
        let order = scene.descend(&scene.roots());
        let mut spans = vec![0..0; scene.nodes.len()];
        for (place, &node) in order.iter().enumerate().rev() {
            spans[node] = place..scene.nodes[node].children.last().map_or(place + 1, |&last| spans[last].end);
        }
        let parents = scene.parents();
        let mut stretches = Vec::from_iter(scene.nodes.iter().map(|node| stretch(&node.transform.matrix().matrix3)));
        for channel in scene.channels().filter(|channel| channel.property == Property::Scale) {
            if let Some(node) = channel.node {
                stretches[node] = stretches[node].max(largest(channel, |key| max_of(key.iter().map(|it| it.abs()))));
            }
        }
        for &node in &order {
            stretches[node] *= parents[node].map_or(1.0, |parent| stretches[parent]);
        }
        let mut rig = Self {
            scene,
            parents,
            order,
            spans,
            rest_worlds: scene.world_transforms(),
            stretches,
            mesh_stretches: vec![0.0; scene.meshes.len()],
            morph_loads: morph_loads(scene),
            boxes: vec![Extent::EMPTY; scene.nodes.len()],
            carried_meshes: vec![Vec::new(); scene.nodes.len()],
            diagonal,
        };
        rig.add_meshes();
        rig.add_attachments();
        rig
    }

    fn add_meshes(&mut self) {
        let scene = self.scene;
        let mut known: Vec<Option<MeshBoxes>> = Vec::from_iter(scene.meshes.iter().map(|_| None));
        for (id, node) in scene.nodes.entries() {
            let Some(mesh) = node.mesh else { continue };
            let boxes = known[mesh].get_or_insert_with(|| MeshBoxes::of(&scene.meshes[mesh], self.morph_loads[mesh]));
            let mut rigid = boxes.unweighted;
            if let Some(skin) = node.skin.map(|skin| &scene.skins[skin]) {
                for ((&bone, inverse_bind), &extent) in skin.bones.iter().zip(&skin.inverse_binds).zip(&boxes.of_bones)
                {
                    self.carry(bone, mesh, extent, inverse_bind);
                }
            } else {
                rigid = boxes.of_bones.iter().copied().fold(rigid, Extent::union);
            }
            match &node.instances {
                None => self.carry(id, mesh, rigid, &DAffine3::IDENTITY),
                Some(instances) => {
                    for instance in 0..instances.count {
                        self.carry(id, mesh, rigid, &instances.matrix(instance));
                    }
                }
            }
        }
    }

    /// Notes that `node` carries the part of `mesh` within `extent`, which `matrix` takes to the node's coordinates.
    fn carry(&mut self, node: NodeId, mesh: MeshId, extent: Extent, matrix: &DAffine3) {
        if extent == Extent::EMPTY {
            return;
        }
        self.boxes[node] = self.boxes[node].union(extent.transformed(matrix));
        self.mesh_stretches[mesh] = self.mesh_stretches[mesh].max(self.stretches[node] * stretch(&matrix.matrix3));
        if self.carried_meshes[node].last() != Some(&mesh) {
            self.carried_meshes[node].push(mesh);
        }
    }

    fn add_attachments(&mut self) {
        for (id, node) in self.scene.nodes.entries() {
            let share = if node.camera.is_some() || node.light.is_some() {
                VIEW_REACH
            } else if node.children.is_empty() && self.carried_meshes[id].is_empty() {
                SOCKET_REACH
            } else {
                LEAST_REACH
            };
            let reach = if self.stretches[id] > 0.0 { share * self.diagonal / self.stretches[id] } else { 0.0 };
            let corner = DVec3::ONE.normalize() * reach;
            self.boxes[id] = self.boxes[id].union(Extent { min: -corner, max: corner });
        }
    }

    /// The most that a length in the coordinates of the parent of `node` grows on the way to the world.
    pub fn parent_stretch(&self, node: NodeId) -> f64 {
        self.parents[node].map_or(1.0, |parent| self.stretches[parent])
    }
}

/// Boxes around the positions of a mesh, however it is morphed.
struct MeshBoxes {
    /// Around those of the surfaces without skin weights.
    unweighted: Extent,
    /// Around those that each bone weights.
    of_bones: Vec<Extent>,
}

impl MeshBoxes {
    fn of(mesh: &Mesh, morph_load: f64) -> Self {
        let mut boxes = Self { unweighted: Extent::EMPTY, of_bones: Vec::new() };
        for surface in &mesh.surfaces {
            if surface.weights.is_none() && surface.morphs.is_empty() {
                boxes.unweighted = boxes.unweighted.union(Extent::of_positions(&surface.positions));
                continue;
            }
            for row in 0..surface.positions.len() {
                let extent = morphed_extent(surface, row, morph_load);
                let Some(weights) = &surface.weights else {
                    boxes.unweighted = boxes.unweighted.union(extent);
                    continue;
                };
                for bone in weights.of(row).map(|(bone, _)| usize::from(bone)) {
                    boxes.of_bones.resize(boxes.of_bones.len().max(bone + 1), Extent::EMPTY);
                    boxes.of_bones[bone] = boxes.of_bones[bone].union(extent);
                }
            }
        }
        boxes
    }
}

/// A box around one position of `surface`, under morph weights whose sizes sum to no more than `morph_load`.
pub fn morphed_extent(surface: &Surface, row: usize, morph_load: f64) -> Extent {
    let offsets = surface.morphs.iter().filter_map(|morph| morph.positions.get(row));
    let reach = offsets.fold(DVec3::ZERO, |most, offset| most.max(offset.as_dvec3().abs())) * morph_load;
    let position = surface.position(row);
    Extent { min: position - reach, max: position + reach }
}

fn morph_loads(scene: &Scene) -> Vec<f64> {
    let sum = |weights: &[f64]| weights.iter().map(|weight| weight.abs()).sum::<f64>();
    let of_mesh = |mesh: &Mesh| sum(&mesh.morph_weights).max(mesh.morphs().len().min(LEAST_MORPH_LOAD) as f64);
    let mut loads = Vec::from_iter(scene.meshes.iter().map(of_mesh));
    let mut note = |node: NodeId, load: f64| {
        if let Some(mesh) = scene.nodes[node].mesh {
            loads[mesh] = loads[mesh].max(load);
        }
    };
    for node in scene.nodes.ids() {
        note(node, sum(scene.morph_weights_of(node)));
    }
    for clip in &scene.clips {
        // Channels of single weights add to each other, and to the stored weights.
        let mut of_nodes = foldhash::HashMap::<NodeId, f64>::default();
        for channel in &clip.channels {
            let Some(node) = channel.morphed_node() else { continue };
            let stored =
                if channel.property == Property::MorphWeights { 0.0 } else { sum(scene.morph_weights_of(node)) };
            let load = of_nodes.entry(node).or_insert(stored);
            *load += largest(channel, sum);
            note(node, *load);
        }
    }
    loads
}

/// The largest `size` that a value of `channel` has.
pub fn largest(channel: &Channel, size: impl Fn(&[f64]) -> f64) -> f64 {
    /// A spline overshoots its keys, so it is looked at this often from one to the next.
    const SPLINE_SAMPLES: usize = 8;
    let samples = if channel.interpolation == Interpolation::Cubic { SPLINE_SAMPLES } else { 1 };
    let mut value = vec![0.0; channel.width()];
    let mut most = 0.0;
    for (key, &time) in channel.times.iter().enumerate() {
        let span = channel.times.get(key + 1).map_or(0.0, |next| next - time);
        for sample in 0..samples {
            most = size(channel.sample(time + span * sample as f32 / samples as f32, &mut value)).max(most);
        }
    }
    most
}

pub fn max_of(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}

/// No less than the most that `matrix` stretches a length, and exactly that if it has no shear.
fn stretch(matrix: &DMat3) -> f64 {
    let products = (matrix.transpose() * *matrix).abs();
    (products * DVec3::ONE).max_element().sqrt()
}

/// The farthest apart that two transforms put a point of `extent`. That is at one of its corners.
pub fn farthest_apart(a: &DAffine3, b: &DAffine3, extent: &Extent) -> f64 {
    let linear = a.matrix3 - b.matrix3;
    let size = extent.max - extent.min;
    let low = linear * extent.min + (a.translation - b.translation);
    let [x, y, z] = [linear.x_axis * size.x, linear.y_axis * size.y, linear.z_axis * size.z];
    let mut most: f64 = 0.0;
    for corner in [low, low + x, low + y, low + x + y] {
        most = most.max(corner.length_squared()).max((corner + z).length_squared());
    }
    most.sqrt()
}
