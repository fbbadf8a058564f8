//! The levels of detail of `MSFT_lod`, for nodes and for materials.

use mesh_core::{Carried, Id, MaterialId, NodeId, Scene};
use serde_json::Value;

use super::carried::Original;
use super::extensions::LOD;
use super::json::{Object, Patch, id_of, items_of, numbers};

/// The member of `extras` that has, for each level, the share of the screen below which it is no longer shown.
const COVERAGE: &str = "MSFT_screencoverage";

/// Takes the levels of every node and material into the model, and returns `true`. If any are not as the model
/// [needs them](mesh_core::Node::levels), all stay in the JSON, as an extension that is not understood.
pub fn take_levels(scene: &mut Scene) -> bool {
    let of_nodes: Option<Vec<Vec<NodeId>>> =
        scene.nodes.iter().map(|node| listed(&node.carried, scene.nodes.len())).collect();
    let of_materials: Option<Vec<Vec<MaterialId>>> =
        scene.materials.iter().map(|material| listed(&material.carried, scene.materials.len())).collect();
    let Some((of_nodes, of_materials)) = of_nodes.zip(of_materials) else { return false };
    let are_nested = of_materials.iter().flatten().any(|&level| !of_materials[level].is_empty());
    if are_nested || !stand_apart(scene, &of_nodes) {
        return false;
    }
    for (node, levels) in scene.nodes.iter_mut().zip(of_nodes).filter(|(_, levels)| !levels.is_empty()) {
        node.levels = levels;
        leave_placeholder(&mut node.carried);
    }
    for (material, levels) in scene.materials.iter_mut().zip(of_materials).filter(|(_, levels)| !levels.is_empty()) {
        material.levels = levels;
        leave_placeholder(&mut material.carried);
    }
    true
}

/// The levels that an object lists; `None` if one of them is not among the `count` objects of its kind.
fn listed<I: Id>(carried: &Carried, count: usize) -> Option<Vec<I>> {
    let json = carried.get::<Original>().map(|original| original.json.value_with(LOD)).unwrap_or_default();
    items_of(&json["extensions"][LOD]["ids"]).iter().map(|index| id_of(index, count)).collect()
}

/// Whether each of the `levels` of each node is used for nothing else, and holds no node with levels of its own.
fn stand_apart(scene: &Scene, levels: &[Vec<NodeId>]) -> bool {
    let children = scene.nodes.iter().flat_map(|node| &node.children);
    let mut is_used = scene.mark(children.chain(scene.root_sets.iter().flat_map(|set| &set.nodes)).copied());
    let all = levels.concat();
    all.iter().all(|&level| !std::mem::replace(&mut is_used[level], true))
        && scene.descend(&all).into_iter().all(|node| levels[node].is_empty())
}

fn leave_placeholder(carried: &mut Carried) {
    if let Some(mut original) = carried.get::<Original>().cloned() {
        original.json.edit(|json| json["extensions"][LOD]["ids"] = Value::Null);
        *carried = Carried::new(original);
    }
}

/// Whether the JSON of the extension has the placeholder that [`take_levels`] leaves.
pub fn is_in_model(extension: &Value) -> bool {
    extension.get("ids") == Some(&Value::Null)
}

/// Writes the screen coverage of a node's levels into its JSON, if the model has it.
pub fn put_coverage(json: &mut Object, shares: &[f64]) {
    if !shares.is_empty() {
        json.within_extras(|extras| extras.set(COVERAGE, numbers(shares)));
    }
}

/// Writes `levels` into the JSON of their node or material.
pub fn put_levels(json: &mut Object, levels: &[impl Id]) {
    let had_levels = json.get("extensions").is_some_and(|all| is_in_model(&all[LOD]));
    if !had_levels && levels.is_empty() {
        return;
    }
    json.within("extensions", |all| all.within(LOD, |extension| extension.set_ids("ids", levels)));
    json.within_extras(|extras| {
        if levels.is_empty() {
            extras.remove_key(COVERAGE);
        } else if let Some(Value::Array(shares)) = extras.get_mut(COVERAGE)
            && shares.len() > levels.len() + 1
        {
            // The last share says when the object disappears altogether.
            shares.drain(levels.len()..shares.len() - 1);
        }
    });
}
