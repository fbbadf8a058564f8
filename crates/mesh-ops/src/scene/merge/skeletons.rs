//! Unites the skeletons of the scenes of a merge: a bone is replaced by an earlier scene's bone of its name, which
//! takes over its skins, children and channels.

use foldhash::{HashMap, HashSet};
use glam::DAffine3;
use mesh_core::{
    Channel, Clip, Code, LocalTransform, Node, NodeId, Remedy, Scene, Setting, SkinId, Warning, Warnings, counted,
};

use crate::hierarchy::placing;
use crate::hierarchy::similarity::Similarity;
use crate::posed;

/// Widens the tolerance between bone matrices, since files that were saved apart agree only roughly.
const SLACK: f64 = 100.0;

/// The hierarchy of the merged scene. The scene's own lists of children are brought up to date only at the end.
#[derive(Default)]
pub struct Skeletons {
    /// The parent of each node.
    parents: Vec<Option<NodeId>>,
    /// The world transform of each node.
    worlds: Vec<DAffine3>,
    /// Whether each node is a bone or is animated.
    moves: Vec<bool>,
    /// Whether an earlier node has taken the place of each node.
    is_replaced: Vec<bool>,
    /// The nodes of the scene that was added last, a node before its children.
    newest: Vec<NodeId>,
    bones: HashSet<NodeId>,
    bones_by_name: HashMap<String, Vec<NodeId>>,
    united: usize,
}

/// For each of the newest nodes that is replaced, the earlier one that takes its place.
type Counterparts = HashMap<NodeId, NodeId>;

impl Skeletons {
    pub fn of(scene: &Scene) -> Self {
        let mut skeletons = Self::default();
        skeletons.add_nodes(scene);
        skeletons.add_bones(scene, 0);
        skeletons
    }

    /// Takes note of the nodes of `other`, which are about to follow those of the merged scene.
    pub fn add_nodes(&mut self, other: &Scene) {
        let first = self.parents.len();
        self.parents
            .extend(other.parents().into_iter().map(|parent| parent.map(|parent| NodeId(first + parent.index()))));
        self.worlds.extend(other.world_transforms());
        let is_bone = other.mark(other.bones());
        self.moves
            .extend(other.moved_by_clips().into_iter().zip(is_bone).map(|(is_moved, is_bone)| is_moved || is_bone));
        self.is_replaced.resize(self.parents.len(), false);
        self.newest = other.descend(&other.roots()).into_iter().map(|node| NodeId(first + node.index())).collect();
    }

    fn add_bones(&mut self, scene: &Scene, first_skin: usize) {
        for &bone in scene.skins[first_skin..].iter().flat_map(|skin| &skin.bones) {
            let name = &scene.nodes[bone].name;
            if self.bones.insert(bone) && !name.is_empty() {
                self.bones_by_name.entry(name.clone()).or_default().push(bone);
            }
        }
    }

    /// Unites the scene that was appended last, from `first_node` and `first_skin` on, with those before it. `clips`
    /// are its own.
    pub fn unite(
        &mut self,
        scene: &mut Scene,
        first_node: usize,
        first_skin: usize,
        clips: &mut [Clip],
        warnings: &mut Warnings,
    ) {
        let mut seen = HashSet::default();
        let bones = scene.skins[first_skin..].iter().flat_map(|skin| &skin.bones).copied();
        let new_bones: Vec<NodeId> = bones.filter(|&bone| seen.insert(bone)).collect();
        let found = self.counterparts(scene, &new_bones);
        let united: Vec<(NodeId, NodeId)> =
            new_bones.iter().filter_map(|&bone| Some((bone, *found.get(&bone)?))).collect();
        self.united += united.len();
        self.warn_of_other_poses(scene, &united, warnings);

        for channel in clips.iter_mut().flat_map(|clip| &mut clip.channels) {
            if let Some((new, old)) = channel.moved_node().and_then(|new| Some((new, *found.get(&new)?))) {
                let [source, target] = [new, old].map(|node| (&scene.nodes[node], self.static_prefix(scene, node)));
                refit(channel, source, target);
                channel.node = Some(old);
                scene.nodes[old].transform = LocalTransform::Trs(scene.nodes[old].transform.trs());
            }
        }
        let successor = |node: NodeId| found.get(&node).copied().unwrap_or(node);
        for bone in scene.skins[first_skin..].iter_mut().flat_map(|skin| &mut skin.bones) {
            *bone = successor(*bone);
        }
        for index in (first_node..scene.nodes.len()).map(NodeId) {
            let node = &mut scene.nodes[index];
            let Some(&old) = found.get(&index) else {
                self.parents[index] = self.parents[index].map(successor);
                continue;
            };
            self.is_replaced[index] = true;
            self.moves[old] |= self.moves[index];
            if node.mesh.is_some() || node.relies_on_own_axes() {
                self.parents[index] = Some(old);
                node.transform = LocalTransform::default();
            }
        }
        for &node in &self.newest {
            let above = self.parents[node].map_or(DAffine3::IDENTITY, |parent| self.worlds[parent]);
            self.worlds[node] = above * scene.nodes[node].transform.matrix();
        }
        self.add_bones(scene, first_skin);
    }

    fn counterparts(&self, scene: &Scene, new_bones: &[NodeId]) -> Counterparts {
        let mut found = Counterparts::default();
        let mut namesakes = HashMap::<&str, usize>::default();
        for &bone in new_bones {
            // Bones that share a name pair up in their order.
            let name = &scene.nodes[bone].name;
            let earlier = namesakes.entry(name).or_default();
            found.extend(self.bones_by_name.get(name).and_then(|all| all.get(*earlier)).map(|&old| (bone, old)));
            *earlier += 1;
        }
        // The nodes above the bones may be animated too, or be bones in one file only.
        let mut taken: HashSet<NodeId> = found.values().copied().collect();
        for node in self.newest.iter().rev() {
            if let Some((new, old)) =
                self.parents[*node].zip(found.get(node).and_then(|&earlier| self.parents[earlier]))
                && !found.contains_key(&new)
                && scene.nodes[new].name == scene.nodes[old].name
                && scene.nodes[new].hidden == scene.nodes[old].hidden
                && taken.insert(old)
            {
                found.insert(new, old);
            }
        }
        found
    }

    fn warn_of_other_poses(&self, scene: &Scene, united: &[(NodeId, NodeId)], warnings: &mut Warnings) {
        let worlds = &self.worlds;
        let reach = united.iter().map(|&(new, _)| worlds[new].translation.length()).fold(0.0, f64::max);
        let apart: Vec<_> = united
            .iter()
            .filter(|(new, old)| !posed::same_matrix(&worlds[*new], &worlds[*old], SLACK * reach))
            .collect();
        if let Some((first, _)) = apart.first() {
            let count = counted(apart.len(), "bone");
            let name = &scene.nodes[*first].name;
            let message =
                format!("the files pose {count} differently, such as '{name}', and the meshes follow the first");
            warnings.push(Warning::new(Code::Suspicious, message).with_remedy(Remedy::Use(Setting::KeepSkeletons)));
        }
    }

    /// The static, uniformly scaled nodes directly above `node`, as one transform.
    fn static_prefix(&self, scene: &Scene, node: NodeId) -> Similarity {
        let ancestors = std::iter::successors(self.parents[node], |&above| self.parents[above]);
        let unmoving = ancestors.take_while(|&above| !self.moves[above]);
        let locals: Vec<Similarity> =
            unmoving.map_while(|above| Similarity::of(&scene.nodes[above].transform.matrix())).collect();
        locals.iter().rev().fold(Similarity::IDENTITY, |prefix, local| prefix.then(local))
    }

    /// Gives the scene its united hierarchy, and returns how many bones were replaced.
    pub fn finish(self, scene: &mut Scene) -> usize {
        if self.united > 0 {
            scene.set_parents(&self.parents);
            placing::remove_unused_nodes(scene, &self.is_replaced);
            share_equal_skins(scene);
        }
        self.united
    }
}

fn share_equal_skins(scene: &mut Scene) {
    let mut known = HashMap::default();
    let mut firsts = Vec::new();
    for (number, skin) in scene.skins.entries() {
        // Adding zero turns -0 into 0, which is equal to it.
        let binds = skin.inverse_binds.iter().flat_map(DAffine3::to_cols_array).map(|it| (it + 0.0).to_bits());
        firsts.push(*known.entry((skin.bones.clone(), Vec::from_iter(binds))).or_insert(number));
    }
    scene.remap(|skin: SkinId| Some(firsts[skin]));
    scene.retain_skins(|skin, _| firsts[skin] == skin);
}

/// Fits a channel to another file's bone. Each bone comes with the static nodes above it.
///
/// One file may have the static nodes above a bone folded into it, where the other keeps them. But they may also just
/// place the character in its scene, which a clip must not undo. The rest poses tell which it is.
fn refit(channel: &mut Channel, source: (&Node, Similarity), target: (&Node, Similarity)) {
    let change = target.1.inverse().then(&source.1);
    if brings_closer(&change, source.0, target.0) {
        change.fold_into_keys(channel);
    }
}

/// Whether `change` makes the rest transform of `source` more like that of `target`.
fn brings_closer(change: &Similarity, source: &Node, target: &Node) -> bool {
    /// Keeps two bones at the origin from dividing by zero.
    const MIN_LENGTH: f64 = 1e-9;
    let wanted = target.transform.matrix();
    let distance = |trs: mesh_core::Trs| {
        let difference = mesh_core::inverse_or_identity(&wanted) * trs.matrix();
        let linear: f64 = (difference.matrix3 - glam::DMat3::IDENTITY).to_cols_array().iter().map(|it| it.abs()).sum();
        linear
            + trs.translation.distance(wanted.translation)
                / (trs.translation.length() + wanted.translation.length()).max(MIN_LENGTH)
    };
    distance(change.fold_into(source.transform.trs())) < distance(source.transform.trs())
}
