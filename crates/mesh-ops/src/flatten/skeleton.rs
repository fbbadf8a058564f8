//! Chooses the bones of a flattened scene, and folds the nodes between them into their transforms and clips.

use glam::{DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};
use mesh_core::{Channel, LocalTransform, Node, Property, Scene, Skin, Trs, Weights};

/// A transform that scales the same along every axis, and so can be folded into a bone without shearing it.
#[derive(Clone, Copy, PartialEq)]
struct Similarity {
    translation: DVec3,
    rotation: DQuat,
    scale: f64,
}

impl Similarity {
    const IDENTITY: Self = Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: 1.0 };

    fn of(matrix: &DAffine3) -> Option<Self> {
        if *matrix == DAffine3::IDENTITY {
            return Some(Self::IDENTITY);
        }
        let scale = matrix.matrix3.x_axis.length() * matrix.matrix3.determinant().signum();
        let rotation = matrix.matrix3 / scale;
        let is_rotation = (rotation.transpose() * rotation).abs_diff_eq(DMat3::IDENTITY, 1e-5);
        is_rotation.then(|| Self {
            translation: matrix.translation,
            rotation: DQuat::from_mat3(&rotation).normalize(),
            scale,
        })
    }

    fn vector(&self, vector: DVec3) -> DVec3 {
        self.rotation * vector * self.scale
    }

    fn then(&self, inner: &Self) -> Self {
        let translation = self.translation + self.vector(inner.translation);
        Self { translation, rotation: self.rotation * inner.rotation, scale: self.scale * inner.scale }
    }

    fn fold_into(&self, trs: Trs) -> Trs {
        if *self == Self::IDENTITY {
            return trs;
        }
        let translation = self.translation + self.vector(trs.translation);
        Trs { translation, rotation: self.rotation * trs.unit_rotation(), scale: trs.scale * self.scale }
    }

    fn fold_into_keys(&self, channel: &mut Channel) {
        if *self == Self::IDENTITY {
            return;
        }
        let (per_key, width) = (channel.values_per_key(), channel.width());
        for (index, value) in channel.values.edit().chunks_exact_mut(width).enumerate() {
            match channel.property {
                Property::Translation => {
                    // The tangents of a spline are directions.
                    let shift = if index % per_key == per_key / 2 { self.translation } else { DVec3::ZERO };
                    (shift + self.vector(Vec3::from_slice(value).as_dvec3())).as_vec3().write_to_slice(value);
                }
                Property::Rotation => {
                    (self.rotation * Quat::from_slice(value).as_dquat()).as_quat().write_to_slice(value)
                }
                _ => value.iter_mut().for_each(|factor| *factor *= self.scale as f32),
            }
        }
    }
}

pub struct Skeleton {
    /// The node of each bone.
    nodes: Vec<usize>,
    /// For each node: its own bone, the nearest bone above it, and the transform from its parent to that bone.
    bones: Vec<Option<usize>>,
    bones_above: Vec<Option<usize>>,
    prefixes: Vec<Similarity>,
}

pub fn moves_node(channel: &Channel) -> Option<usize> {
    channel.node.filter(|_| Property::TRS.contains(&channel.property))
}

impl Skeleton {
    pub fn none(scene: &Scene) -> Self {
        let count = scene.nodes.len();
        Self {
            nodes: Vec::new(),
            bones: vec![None; count],
            bones_above: vec![None; count],
            prefixes: vec![Similarity::IDENTITY; count],
        }
    }

    /// The joints, the nodes that clips move, and those of their ancestors that cannot be folded away.
    pub fn of(scene: &Scene) -> Self {
        let mut skeleton = Self::none(scene);
        let mut animated: Vec<usize> =
            scene.clips.iter().flat_map(|clip| &clip.channels).filter_map(moves_node).collect();
        animated.sort_unstable();
        scene.bones().into_iter().chain(animated).for_each(|node| skeleton.add(node));

        let order = scene.descend(&scene.roots());
        let locals: Vec<Option<Similarity>> =
            scene.nodes.iter().map(|node| Similarity::of(&node.transform.matrix())).collect();
        let mut leads_to_bone = vec![false; scene.nodes.len()];
        for &node in order.iter().rev() {
            leads_to_bone[node] =
                skeleton.bones[node].is_some() || scene.nodes[node].children.iter().any(|&it| leads_to_bone[it]);
        }
        for node in order {
            if leads_to_bone[node] && locals[node].is_none() {
                skeleton.add(node);
            }
            let (above, prefix) = match (skeleton.bones[node], locals[node]) {
                (None, Some(local)) => (skeleton.bones_above[node], skeleton.prefixes[node].then(&local)),
                (bone, _) => (bone.or(skeleton.bones_above[node]), Similarity::IDENTITY),
            };
            for &child in &scene.nodes[node].children {
                (skeleton.bones_above[child], skeleton.prefixes[child]) = (above, prefix);
            }
        }
        skeleton
    }

    fn add(&mut self, node: usize) {
        if self.bones[node].is_none() {
            self.bones[node] = Some(self.nodes.len());
            self.nodes.push(node);
        }
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// The bone that `node` moves with.
    pub fn carrier(&self, node: usize) -> Option<u16> {
        self.bones[node].or(self.bones_above[node]).map(|bone| bone as u16)
    }

    /// `weights` with the joints of `skin` renumbered as bones; `None` if no bones are kept.
    pub fn rebind(&self, mut weights: Weights, skin: &Skin) -> Option<Weights> {
        let bones = skin.joints.iter().map(|&node| Some(self.bones[node]? as u16)).collect::<Option<Vec<u16>>>()?;
        if bones.iter().enumerate().any(|(joint, &bone)| usize::from(bone) != joint) {
            weights.joints.update(|_, joint| bones.get(usize::from(joint)).copied().unwrap_or(0));
        }
        (!bones.is_empty()).then_some(weights)
    }

    /// Makes the bones the scene's only nodes, with its one skin and the channels that move them.
    pub fn replace_hierarchy(&self, scene: &mut Scene) {
        let bone = |&node: &usize| {
            let Node { name, transform, carried, .. } = &scene.nodes[node];
            let transform = LocalTransform::Trs(self.prefixes[node].fold_into(transform.trs()));
            Node { name: name.clone(), transform, carried: carried.clone(), ..Node::default() }
        };
        scene.nodes = self.nodes.iter().map(bone).collect();
        for (bone, &node) in self.nodes.iter().enumerate() {
            self.bones_above[node].into_iter().for_each(|parent| scene.nodes[parent].children.push(bone));
        }
        (scene.root_sets, scene.default_root_set, scene.skins) = (Vec::new(), None, Vec::new());
        if self.nodes.is_empty() {
            scene.clips.retain(|clip| clip.channels.is_empty());
            return;
        }
        scene.skins.push(Skin::bound_at((0..self.nodes.len()).collect(), &scene.world_transforms()));
        scene.clips.retain_mut(|clip| {
            let was_empty = clip.channels.is_empty();
            clip.channels.retain_mut(|channel| {
                let Some(node) = moves_node(channel) else { return false };
                self.prefixes[node].fold_into_keys(channel);
                channel.node = self.bones[node];
                true
            });
            was_empty || !clip.channels.is_empty()
        });
    }
}
