//! Which nodes are cooked, and which belong to a collision proxy.

use mesh_core::{NodeId, Scene};
use mesh_ops::{Selection, proxy_names};

use crate::{Options, Result};

/// What the options and the names in the hierarchy say of one node.
#[derive(Clone, Copy, Default)]
pub struct NodeRole {
    /// Whether it or an ancestor is among the nodes to cook.
    is_included: bool,
    /// Whether it or an ancestor is among the nodes to leave out.
    is_excluded: bool,
    /// Whether the engine makes something of its own mesh that is neither drawn nor solid.
    is_helper: bool,
    /// The collision proxy that it belongs to: itself, or an ancestor that is named as one and has no mesh.
    pub proxy: Option<NodeId>,
}

impl NodeRole {
    /// That of a node which is cooked and is no proxy.
    pub const PLAIN: Self = Self { is_included: true, is_excluded: false, is_helper: false, proxy: None };

    pub fn is_selected(&self) -> bool {
        self.is_included && !self.is_excluded && !self.is_helper
    }
}

pub fn node_roles(scene: &Scene, options: &Options) -> Result<Vec<NodeRole>> {
    let names: Vec<&str> = scene.nodes.iter().map(|node| &node.name[..]).collect();
    let select = |patterns: &[String]| Selection::by_patterns(patterns, &names, "node");
    let included = select(&options.nodes)?;
    // In a batch, most files have nothing to exclude, so a pattern that matches nothing is no error.
    let excluded: Vec<Selection> = options.exclude.chunks(1).filter_map(|pattern| select(pattern).ok()).collect();
    let parents = scene.parents();
    let mut roles = vec![NodeRole::default(); names.len()];
    for node in scene.descend(&scene.roots()) {
        let parent = parents[node].map_or(NodeRole::default(), |parent| roles[parent]);
        let proxy = match proxy_names::parse(names[node]) {
            Some(_) => Some(node),
            None => parent.proxy.filter(|&above| scene.nodes[above].mesh.is_none()),
        };
        let is_helper = |suffix| options.skip_godot_helpers && proxy_names::has_godot_suffix(names[node], suffix);
        roles[node] = NodeRole {
            is_helper: is_helper("navmesh") || is_helper("occonly"),
            is_included: parent.is_included || included.contains(node.index()),
            is_excluded: parent.is_excluded
                || is_helper("noimp")
                || excluded.iter().any(|pattern| pattern.contains(node.index())),
            proxy,
        };
    }
    Ok(roles)
}
