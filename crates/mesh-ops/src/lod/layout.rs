//! Puts all the levels of detail into one scene, on one skeleton and with one copy of each clip and texture.

use mesh_core::{Mesh, MeshId, Node, NodeId, Scene};

use super::Levels;
use crate::hierarchy::placing;
use crate::{Error, Result, length};

/// The pixels of the screen that `MSFT_lod`'s shares are worked out for.
const SCREEN_PIXELS: f64 = 1920.0 * 1080.0;

/// How the levels in one scene are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// By name alone: each node's mesh moves to the children `NAME_LOD0`, `NAME_LOD1` and so on.
    Nodes,
    /// As well, the later children are the [`levels`](Node::levels) of the first, so that a viewer shows only one.
    Switched,
}

/// `mesh`, with `suffix` after its name and after those of its surfaces. Formats without nodes keep only these.
fn with_suffix(mesh: &Mesh, suffix: &str) -> Mesh {
    let mut mesh = mesh.clone();
    for name in mesh.surfaces.iter_mut().map(|surface| &mut surface.name).chain([&mut mesh.name]) {
        if !name.is_empty() {
            name.push_str(suffix);
        }
    }
    mesh
}

impl Levels {
    /// The source and all its levels in one scene. `name` is for a node that has none, and whose mesh has none.
    pub fn in_one_scene(&self, layout: Layout, name: &str) -> Result<Scene> {
        let mut scene = self.base.clone();
        if !scene.level_nodes().is_empty() {
            return Err(Error::refused("it has levels of detail already, and those cannot be nested"));
        }
        scene.place_meshes();
        let scales = length::mesh_scales(&scene);

        // For each mesh of the source that has levels: its mesh at each of them, if anything is left.
        let mut chains: Vec<Vec<Option<MeshId>>> = vec![Vec::new(); scene.meshes.len()];
        for (id, mesh) in self.base.meshes.entries() {
            if self.is_simplified[id] {
                scene.meshes[id] = with_suffix(mesh, "_LOD0");
                chains[id].push(Some(id));
            }
        }
        for level in 0..self.levels.len() {
            let suffix = format!("_LOD{}", level + 1);
            for (id, mesh) in self.meshes_for(&mut scene, level, &format!("baked{suffix}")).entries() {
                if self.is_simplified[id] {
                    chains[id].push((!mesh.surfaces.is_empty()).then(|| scene.meshes.add(with_suffix(mesh, &suffix))));
                }
            }
        }

        let mut children_of = vec![Vec::new(); scene.nodes.len()];
        for id in scene.nodes.ids() {
            let Some(mesh) = scene.nodes[id].mesh.filter(|&mesh| self.is_simplified[mesh]) else { continue };
            let names = [&scene.nodes[id].name[..], &self.base.meshes[mesh].name];
            let stem = names.into_iter().find(|name| !name.is_empty()).unwrap_or(name).to_owned();
            children_of[id] = hand_mesh_to_levels(&mut scene, id, &stem, &chains[mesh], layout);
            if layout == Layout::Switched {
                let size = scales[mesh] * length::mesh_bounds(&self.base.meshes[mesh]).diagonal();
                scene.nodes[children_of[id][0]].screen_coverage = self.coverage(size);
            }
        }
        for clip in &mut scene.clips {
            for channel in std::mem::take(&mut clip.channels) {
                match channel.morphed_node().map(|node| &children_of[node]).filter(|children| !children.is_empty()) {
                    Some(children) => clip.channels.extend(
                        children.iter().map(|&child| mesh_core::Channel { node: Some(child), ..channel.clone() }),
                    ),
                    None => clip.channels.push(channel),
                }
            }
        }
        placing::remove_unused_morphing(&mut scene);
        scene.stored_bounds = None;
        Ok(scene)
    }

    /// For a mesh of this `size`: the share of the screen that its bounding sphere covers when the error of each level
    /// comes to one pixel, and then 0, so that the last level never disappears.
    fn coverage(&self, size: f64) -> Vec<f64> {
        let mut shares = Vec::new();
        let mut share = 1.0f64;
        for report in self.reports() {
            let diameter = size / f64::from(report.max_error);
            share = share.min(std::f64::consts::FRAC_PI_4 * diameter * diameter / SCREEN_PIXELS);
            shares.push(f64::from(share as f32));
        }
        shares.push(0.0);
        shares
    }
}

/// Replaces the mesh of `node` by a new node for each of `meshes`, and returns those.
fn hand_mesh_to_levels(
    scene: &mut Scene,
    node: NodeId,
    stem: &str,
    meshes: &[Option<MeshId>],
    layout: Layout,
) -> Vec<NodeId> {
    let holder = &mut scene.nodes[node];
    holder.mesh = None;
    let shown = Node {
        skin: holder.skin.take(),
        morph_weights: std::mem::take(&mut holder.morph_weights),
        instances: holder.instances.take(),
        ..Node::default()
    };
    let mut added = Vec::new();
    for (level, &mesh) in meshes.iter().enumerate() {
        let name = format!("{stem}_LOD{level}");
        let child =
            if mesh.is_some() { Node { name, mesh, ..shown.clone() } } else { Node { name, ..Node::default() } };
        added.push(match layout {
            Layout::Switched if level > 0 => scene.add_node(None, child),
            _ => scene.add_child(node, child),
        });
    }
    if layout == Layout::Switched {
        scene.nodes[added[0]].levels = added[1..].to_vec();
    }
    added
}
