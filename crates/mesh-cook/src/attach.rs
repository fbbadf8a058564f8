//! Adds cooked shapes to a scene: on root nodes, under the nodes that they were cooked from, or as rigid bodies.

use glam::DAffine3;
use mesh_core::{Collider, Error, LocalTransform, Motion, Node, NodeId, RigidBody, Scene, Trs, orthogonalize};
use mesh_ops::hierarchy::move_mesh_to_children;
use mesh_ops::proxy_names;

use crate::object::nodes_of;
use crate::proxies::{remove_holders, remove_proxies};
use crate::{Object, Options, Result};

/// A transform this close to the identity is the identity, but for rounding.
const ROUNDING: f64 = 1e-9;

/// A scale or a shear this slight is left in a body's node. Files round their matrices to 32 bits.
const FILE_ROUNDING: f64 = 5e-7;

/// How cooked objects relate to the scene that they are added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Attachment {
    /// Each gets a root node, and the scene's own nodes are left alone.
    Root,
    /// They were cooked from this scene. A collider goes under the node that shows its mesh, and a rigid body takes
    /// that mesh with it.
    Source {
        /// Whether the undrawn proxies of those meshes go. They always give way to a body.
        replaces_proxies: bool,
    },
}

/// Adds `objects` to `scene` as colliders, with the body and the friction that `options` ask for.
pub fn add_objects(scene: &mut Scene, objects: Vec<Object>, attachment: Attachment, options: &Options) -> Result<()> {
    let mut owners = foldhash::HashSet::default();
    if let Attachment::Source { replaces_proxies } = attachment
        && (replaces_proxies || options.body.is_some())
    {
        for object in &objects {
            let names = object.nodes.iter().map(|&node| &scene.nodes[node].name[..]);
            for name in names.chain(object.pieces.iter().map(|piece| &piece.name[..])) {
                owners.insert(proxy_names::owner_of(name).to_owned());
            }
        }
    }
    // A list that grows would for a time hold its nodes twice.
    scene.nodes.reserve(objects.len());
    let mut builder = Builder::new(scene, options);
    match (options.body, attachment) {
        (None, _) => {
            for object in objects {
                let owner = if attachment == Attachment::Root { None } else { builder.owner_of(&object) };
                builder.add_loose(object, owner);
            }
        }
        (Some(motion), Attachment::Root) => {
            for object in objects {
                let node = builder.scene.add_independent_root(node_at(&object.name, &object.pose));
                let pose = object.pose;
                builder.make_body(node, &pose, motion, object);
            }
        }
        (Some(motion), Attachment::Source { .. }) => builder.add_bodies(objects, motion)?,
    }
    if !owners.is_empty() {
        remove_proxies(scene, &owners.iter().map(String::as_str).collect());
    }
    Ok(())
}

fn is_identity(matrix: &DAffine3) -> bool {
    matrix.abs_diff_eq(DAffine3::IDENTITY, ROUNDING)
}

fn local(matrix: &DAffine3) -> LocalTransform {
    if is_identity(matrix) { LocalTransform::default() } else { LocalTransform::Trs(Trs::nearest_to(matrix)) }
}

fn node_at(name: &str, transform: &DAffine3) -> Node {
    Node { name: name.to_owned(), transform: local(transform), ..Node::default() }
}

/// The transforms of the nested nodes that together apply `matrix`, the outermost first. A shear takes two.
fn nested(matrix: &DAffine3) -> Vec<DAffine3> {
    let size = matrix.matrix3.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max);
    if Trs::nearest_to(matrix).matrix().abs_diff_eq(*matrix, FILE_ROUNDING * size) {
        return vec![*matrix];
    }
    let (unsheared, rotation) = orthogonalize(&matrix.matrix3);
    vec![DAffine3::from_mat3_translation(unsheared, matrix.translation), DAffine3::from_mat3(rotation.transpose())]
}

/// A node's transform to the world, as a pose and the scale, mirror or shear that is left.
struct Frame {
    pose: DAffine3,
    /// `None` if nothing is left.
    scale: Option<DAffine3>,
}

impl Frame {
    /// `None` if `world` flattens, which no child can undo.
    fn of(world: &DAffine3) -> Option<Self> {
        let pose = Trs::rigid_part(world);
        let scale = DAffine3::from_mat3(pose.matrix3.transpose() * world.matrix3);
        let is_scaled = !scale.abs_diff_eq(DAffine3::IDENTITY, FILE_ROUNDING);
        world.inverse().is_finite().then_some(Self { pose, scale: is_scaled.then_some(scale) })
    }

    /// The transforms of the nested nodes that undo the scale; none if there is no scale.
    fn unscaling(&self) -> Vec<DAffine3> {
        self.scale.map(|scale| nested(&scale.inverse())).unwrap_or_default()
    }
}

/// A scene that gains nodes, with what is known of those that it had.
struct Builder<'a> {
    scene: &'a mut Scene,
    options: &'a Options,
    parents: Vec<Option<NodeId>>,
    worlds: Vec<DAffine3>,
}

impl<'a> Builder<'a> {
    fn new(scene: &'a mut Scene, options: &'a Options) -> Self {
        Self { parents: scene.parents(), worlds: scene.world_transforms(), scene, options }
    }

    /// `node` and the nodes above it.
    fn lineage(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self.parents[node])
    }

    /// The nodes that place the meshes of `object`: those that show them, and the bones of their skins.
    fn placing_nodes(&self, object: &Object) -> Vec<NodeId> {
        let mut skins = Vec::from_iter(object.nodes.iter().filter_map(|&node| self.scene.nodes[node].skin));
        skins.sort_unstable();
        skins.dedup();
        object.nodes.iter().chain(skins.iter().flat_map(|&skin| &self.scene.skins[skin].bones)).copied().collect()
    }

    /// The lowest node that is at or above all of `nodes`.
    fn common_ancestor(&self, nodes: &[NodeId]) -> Option<NodeId> {
        let lineage = Vec::from_iter(self.lineage(*nodes.first()?));
        let heights = foldhash::HashMap::from_iter(lineage.iter().copied().zip(0..));
        let mut height = 0;
        for &node in nodes {
            height = self.lineage(node).find_map(|above| heights.get(&above).copied())?.max(height);
        }
        Some(lineage[height])
    }

    /// The node that the colliders of `object` are to move with. A proxy that is not drawn gives way to its parent.
    fn owner_of(&self, object: &Object) -> Option<NodeId> {
        let is_replaced =
            |node: NodeId| proxy_names::parse(&self.scene.nodes[node].name).is_some_and(|it| !it.is_drawn);
        self.lineage(self.common_ancestor(&self.placing_nodes(object))?).find(|&node| !is_replaced(node))
    }

    /// Adds the shapes of `object` as colliders without a body, under `owner` if there is one.
    fn add_loose(&mut self, object: Object, owner: Option<NodeId>) {
        let nodes = nodes_of(&object.pieces, self.options.friction);
        let Some((mut parent, frame)) = owner.and_then(|owner| Some((owner, Frame::of(&self.worlds[owner])?))) else {
            for node in nodes {
                self.scene.add_independent_root(node);
            }
            return;
        };
        for transform in frame.unscaling() {
            parent = self.scene.add_node(Some(parent), node_at("", &transform));
        }
        for node in nodes {
            let transform = local(&(frame.pose.inverse() * node.transform.matrix()));
            self.scene.add_node(Some(parent), Node { transform, ..node });
        }
    }

    /// Makes `node`, which stands at `pose`, a rigid body with the shapes of `object`.
    fn make_body(&mut self, node: NodeId, pose: &DAffine3, motion: Motion, object: Object) {
        self.scene.nodes[node].body = Some(RigidBody::new(motion));
        for piece in object.pieces {
            let in_body = pose.inverse() * piece.placement();
            let name = if proxy_names::parse(&piece.name).is_some() { &object.name } else { &piece.name };
            let holder =
                if is_identity(&in_body) { node } else { self.scene.add_node(Some(node), node_at(name, &in_body)) };
            self.scene.nodes[holder].colliders.push(Collider { friction: self.options.friction, ..piece.collider });
        }
    }

    /// Makes each of `objects` a rigid body that holds its meshes. Earlier bodies of those meshes go.
    fn add_bodies(&mut self, objects: Vec<Object>, motion: Motion) -> Result<()> {
        // Cooking twice adds nothing: an earlier body that holds one object and no other is used again.
        let earlier = self.scene.bodies_of_nodes();
        let mut users = vec![Vec::new(); self.scene.nodes.len()];
        for (index, object) in objects.iter().enumerate() {
            for body in object.nodes.iter().filter_map(|&node| earlier[node]) {
                users[body].push(index);
            }
        }
        let is_outdated = Vec::from_iter(earlier.iter().map(|body| body.is_some_and(|body| !users[body].is_empty())));
        let mut had_colliders = Vec::new();
        for (node, &is_outdated) in self.scene.nodes.iter_mut().zip(&is_outdated) {
            had_colliders.push(is_outdated && !std::mem::take(&mut node.colliders).is_empty());
            node.body.take_if(|_| is_outdated);
        }

        for (index, object) in objects.into_iter().enumerate() {
            let reusable = object.nodes.first().and_then(|&node| earlier[node]).filter(|&body| {
                let is_alone = users[body].len() == object.nodes.len() && users[body].iter().all(|&it| it == index);
                is_alone && self.scene.nodes[body].mesh.is_none() && self.frame(body).is_ok_and(|it| it.scale.is_none())
            });
            let is_skinned = object.nodes.iter().any(|&node| self.scene.nodes[node].skin.is_some());
            let (node, pose) = match (reusable, &object.nodes[..]) {
                (Some(body), _) => (body, self.frame(body)?.pose),
                (None, &[node]) if self.options.per_node && !is_skinned => self.make_room_in(node)?,
                (None, [_, ..]) if !self.options.per_node => self.make_room_above(&object)?,
                _ => (self.scene.add_root(node_at(&format!("{}_body", object.name), &object.pose)), object.pose),
            };
            self.make_body(node, &pose, motion, object);
        }
        had_colliders.resize(self.scene.nodes.len(), false);
        remove_holders(self.scene, &had_colliders);
        Ok(())
    }

    fn frame(&self, node: NodeId) -> Result<Frame> {
        Frame::of(&self.worlds[node]).ok_or_else(|| {
            let name = &self.scene.nodes[node].name;
            Error::refused(format!("node '{name}' has a scale of 0, which a body cannot have"))
        })
    }

    /// A node for the body of what `node` shows, and its pose. It is `node` itself unless that is scaled. The mesh goes
    /// to a child, since some importers make a node either a body or a mesh.
    fn make_room_in(&mut self, node: NodeId) -> Result<(NodeId, DAffine3)> {
        let frame = self.frame(node)?;
        let name = self.scene.nodes[node].name.clone();
        let mut hand_down = |mut holder: NodeId, transforms: Vec<DAffine3>, suffix: &str| {
            for (index, transform) in transforms.iter().enumerate() {
                let child = self.scene.nodes.next_id();
                move_mesh_to_children(self.scene, holder, [local(transform)].into_iter());
                let is_last = index + 1 == transforms.len();
                self.scene.nodes[child].name = if is_last { format!("{name}_{suffix}") } else { String::new() };
                holder = child;
            }
            holder
        };
        let body = hand_down(node, frame.unscaling(), "body");
        hand_down(body, nested(&frame.scale.unwrap_or(DAffine3::IDENTITY)), "mesh");
        Ok((body, frame.pose))
    }

    /// A new node for a body above all that shows `object`, and its pose.
    fn make_room_above(&mut self, object: &Object) -> Result<(NodeId, DAffine3)> {
        let nodes = self.placing_nodes(object);
        let top = self.common_ancestor(&nodes);
        // The transform from the body's coordinates to those of the nodes' parent.
        let (pose, to_parent) = match top.and_then(|top| self.parents[top]) {
            Some(parent) => {
                let frame = self.frame(parent)?;
                (frame.pose, frame.scale.map_or(DAffine3::IDENTITY, |scale| scale.inverse()))
            }
            None => (object.pose, object.pose),
        };
        let is_held = self.scene.with_ancestors(self.scene.mark(nodes));
        let held = match top {
            Some(top) => vec![top],
            None => Vec::from_iter(self.scene.roots().into_iter().filter(|&root| is_held[root])),
        };

        // A new parent comes after all other nodes, so the last child keeps the order.
        let last = held[held.len() - 1];
        let mut insert = |matrix: &DAffine3| {
            for transform in nested(matrix) {
                self.scene.insert_parents([(last, node_at("", &transform))]);
            }
            NodeId(self.scene.nodes.len() - 1)
        };
        let body = insert(&to_parent);
        let holder = if is_identity(&to_parent) { body } else { insert(&to_parent.inverse()) };
        self.scene.nodes[body].name = format!("{}_body", object.name);
        let mut parents = self.scene.parents();
        for node in held {
            parents[node] = Some(holder);
        }
        self.scene.set_parents(&parents);
        Ok((body, pose))
    }
}
