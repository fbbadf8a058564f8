//! The hierarchy, as `info --tree` shows it.

use glam::{DAffine3, DVec3};
use mesh_core::{MeshId, NodeId, Scene, Trs};
use serde::Serialize;

/// Deeper nodes are indented no further, or the text of a long chain would be quadratic.
const MAX_INDENT: usize = 40;

#[derive(Serialize)]
pub struct NodeInfo<'a> {
    node: usize,
    name: &'a str,
    parent: Option<usize>,
    depth: usize,
    mesh: Option<usize>,
    bone: bool,
    local: Transform,
    world: Transform,
    /// The direction that it faces, in world space.
    forward: [f64; 3],
}

#[derive(Serialize)]
struct Transform {
    translation: [f64; 3],
    rotation: [f64; 4],
    scale: [f64; 3],
    /// Whether the matrix holds more than the three parts do.
    sheared: bool,
    matrix: [f64; 16],
}

impl Transform {
    fn new(parts: Trs, matrix: &DAffine3) -> Self {
        Self {
            translation: (parts.translation + 0.0).into(),
            rotation: parts.unit_rotation().to_array().map(|it| it + 0.0),
            scale: parts.scale.into(),
            sheared: Trs::exactly(matrix).is_none(),
            matrix: mesh_ops::hierarchy::transform::rows(matrix),
        }
    }

    fn text(&self) -> String {
        let (z, y, x) = glam::DQuat::from_array(self.rotation).to_euler(glam::EulerRot::ZYX);
        let translation = rounded(self.translation);
        let angles = rounded([x, y, z].map(f64::to_degrees));
        let shear = if self.sheared { ", sheared" } else { "" };
        format!("translate {translation} rotate {angles} scale {}{shear}", rounded(self.scale))
    }
}

fn rounded(numbers: [f64; 3]) -> String {
    let largest = DVec3::from(numbers).abs().max_element();
    let steps = if largest < 0.01 { 1e9 } else { 1e4 };
    numbers.map(|number| ((number * steps).round() / steps + 0.0).to_string()).join(",")
}

/// Every node, before its children.
pub fn nodes(scene: &Scene, forward: DVec3) -> Vec<NodeInfo<'_>> {
    let parents = scene.parents();
    let worlds = scene.world_transforms();
    let is_bone = scene.mark(scene.bones());
    let mut depths = vec![0; scene.nodes.len()];
    let describe = |index: usize| {
        let node = &scene.nodes[index];
        let world = &worlds[index];
        depths[index] = parents[index].map_or(0, |parent| depths[parent] + 1);
        NodeInfo {
            node: index,
            name: &node.name,
            parent: parents[index].map(NodeId::index),
            depth: depths[index],
            mesh: node.mesh.map(MeshId::index),
            bone: is_bone[index],
            local: Transform::new(node.transform.trs(), &node.transform.matrix()),
            world: Transform::new(Trs::nearest_to(world), world),
            forward: (world.transform_vector3(forward).normalize_or_zero() + 0.0).into(),
        }
    };
    scene.descend(&scene.roots()).into_iter().map(NodeId::index).map(describe).collect()
}

impl NodeInfo<'_> {
    pub fn lines(&self) -> [String; 3] {
        let indent = "  ".repeat(self.depth.min(MAX_INDENT));
        let mesh = self.mesh.map_or(String::new(), |mesh| format!(", mesh {mesh}"));
        [
            format!("{indent}node {} '{}'{}{mesh}", self.node, self.name, if self.bone { ", bone" } else { "" }),
            format!("{indent}| local  {}", self.local.text()),
            format!("{indent}| world  {} forward {}", self.world.text(), rounded(self.forward)),
        ]
    }
}
