//! Compares what a viewer does not show: names, the way that things are grouped, and the kinds of collision shapes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use mesh_core::{NodeId, Scene, counted};

use super::findings::{Finding, Findings, SIDES, Worst, format_amount, label, node_label, numbers};
use super::geometry::PiecePair;
use super::view::{View, noun, stretch};
use super::{Context, gap, separation};

fn quoted<'a>(noun: &str, names: impl Iterator<Item = &'a String>) -> Vec<String> {
    names.map(|name| format!("{noun} '{name}'")).collect()
}

fn nodes(scene: &Scene) -> Vec<String> {
    let describe = |(node, parent): (&mesh_core::Node, Option<NodeId>)| {
        let parts = [
            parent.map(|parent| format!(" under '{}'", scene.nodes[parent].name)),
            node.mesh.map(|mesh| format!(" with mesh '{}'", scene.meshes[mesh].name)),
            node.instances.as_ref().map(|instances| format!(" in {}", counted(instances.count, "instance"))),
        ];
        format!("node '{}'{}", node.name, String::from_iter(parts.into_iter().flatten()))
    };
    scene.nodes.iter().zip(scene.parents()).map(describe).collect()
}

fn surfaces(scene: &Scene) -> Vec<String> {
    let all = scene.meshes.iter().flat_map(|mesh| mesh.surfaces.iter().map(move |surface| (mesh, surface)));
    all.map(|(mesh, surface)| format!("{} surface '{}' in mesh '{}'", noun(surface.topology), surface.name, mesh.name))
        .collect()
}

/// Reports the entries that only one list has, and returns the pairs of the others.
fn compare_lists(lists: [Vec<String>; 2], findings: &mut Findings) -> Vec<[usize; 2]> {
    let mut unclaimed = BTreeMap::<&String, VecDeque<usize>>::new();
    for (at, entry) in lists[1].iter().enumerate() {
        unclaimed.entry(entry).or_default().push_back(at);
    }
    let mut pairs = Vec::new();
    let mut unpaired = [Vec::new(), Vec::new()];
    for (at, entry) in lists[0].iter().enumerate() {
        match unclaimed.get_mut(entry).and_then(VecDeque::pop_front) {
            Some(other) => pairs.push([at, other]),
            None => unpaired[0].push(at),
        }
    }
    unpaired[1].extend(unclaimed.into_values().flatten());
    unpaired[1].sort_unstable();
    for (side, unpaired) in unpaired.iter().enumerate() {
        let finding = |&at: &usize| Finding::new("structure", format!("only {} has {}", SIDES[side], lists[side][at]));
        findings.differences.extend(unpaired.iter().map(finding));
    }
    pairs
}

pub(super) fn compare(context: &Context, views: &[View; 2], pieces: &[PiecePair], findings: &mut Findings) {
    let scenes = context.sides.map(|side| side.scene);
    let nodes = compare_lists(scenes.map(nodes), findings);
    compare_world_transforms(context, views, &nodes, findings);

    // Whether a format holds the list, the list's entries, and whether their order counts.
    type List = (fn(&mesh_core::Capabilities) -> bool, fn(&Scene) -> Vec<String>, bool);
    // Engines address surfaces, bones, targets and clips by number, so their order counts.
    let lists: [List; 7] = [
        (|format| format.geometry, surfaces, true),
        (
            |format| format.influences > 0,
            |scene| quoted("bone", scene.bones().iter().map(|&bone| &scene.nodes[bone].name)),
            true,
        ),
        (
            |format| format.morphs,
            |scene| quoted("morph target", scene.meshes.iter().flat_map(|mesh| mesh.morphs()).map(|morph| &morph.name)),
            true,
        ),
        (|format| format.clips, |scene| quoted("clip", scene.clips.iter().map(|clip| &clip.name)), true),
        (
            |format| format.materials,
            |scene| quoted("material", scene.materials.iter().map(|material| &material.name)),
            false,
        ),
        (
            |format| format.hierarchy,
            |scene| quoted("further scene", scene.root_sets.iter().skip(1).map(|set| &set.name)),
            false,
        ),
        (|format| format.hierarchy, |scene| scene.carried.lost_in(""), false),
    ];
    for (_, list, is_ordered) in lists.into_iter().filter(|(holds, ..)| context.side_lacking(holds).is_none()) {
        let entries = scenes.map(list);
        let pairs = compare_lists(entries.clone(), findings);
        let is_whole = entries.iter().all(|entries| entries.len() == pairs.len());
        if is_ordered
            && is_whole
            && let Some([a, b]) = pairs.into_iter().find(|[a, b]| a != b)
        {
            let message = format!("{} is number {a} in A and {b} in B", entries[0][a]);
            findings.differences.push(Finding::new("structure", message));
        }
    }

    // Two objects may have swapped names, or elements.
    let mut seen = BTreeSet::new();
    let has_materials = context.side_lacking(|format| format.materials).is_none();
    for PiecePair { pieces, count, first } in pieces {
        let names = [0, 1].map(|side| {
            let piece = pieces[side];
            let scene = scenes[side];
            let node = piece.node.map(|node| &scene.nodes[node].name);
            let material = match piece.surface.material {
                Some(material) if has_materials => Some(&scene.materials[material].name),
                _ => None,
            };
            [Some(&piece.surface.name), node, material].map(|name| name.map_or("", |name| name))
        });
        let Some(at) = (0..3).find(|&at| names[0][at] != names[1][at]) else { continue };
        if !seen.insert(names) {
            continue;
        }
        let what = ["surface", "node", "material"][at];
        let elements = counted(*count, "element");
        let message = format!("the {what} of {elements} is '{}' in A and '{}' in B", names[0][at], names[1][at]);
        let place = |side: usize| first[side].place(context, side, first[side].center());
        findings.differences.push(Finding::new("name", message).times(*count).at(0, place(0)).at(1, place(1)));
    }
}

fn compare_world_transforms(context: &Context, views: &[View; 2], nodes: &[[usize; 2]], findings: &mut Findings) {
    let deviation = |&[a, b]: &[usize; 2]| {
        let [x, y] = [views[0].worlds[a], views[1].worlds[b]];
        let moved = separation(x.translation, y.translation);
        let axis_change = (0..3).map(|axis| separation(x.matrix3.col(axis), y.matrix3.col(axis))).fold(0.0, f64::max);
        let allowed = context.options.attribute_tolerance.max(context.options.angle_tolerance.to_radians());
        (moved > context.length || axis_change > allowed * stretch(&x)).then(|| Worst::one(moved.max(axis_change), a))
    };
    if let Some(Worst { count, amount, at }) = nodes.iter().filter_map(deviation).reduce(Worst::join) {
        let nodes = counted(count, "node");
        let node = node_label("node", context.sides[0].scene, NodeId(at));
        let message = format!("the world transform of {nodes} differs, by up to {} at {node}", format_amount(amount));
        findings.differences.push(Finding::new("structure", message).times(count).by(amount));
    }
}

/// Compares the kinds and properties of collision shapes, which their triangles do not show: a box
/// looks like its hull, whatever its density.
pub(super) fn compare_shapes(context: &Context, findings: &mut Findings) {
    let [ours, theirs] = context.sides.map(|side| side.shapes);
    if ours.is_empty() || theirs.is_empty() {
        return;
    }
    if ours.len() != theirs.len() {
        let message = format!("A has {} and B has {}", counted(ours.len(), "shape"), theirs.len());
        return findings.differences.push(Finding::new("shape", message));
    }
    let has_one_format = context.sides[0].format.name == context.sides[1].format.name;
    for (number, (a, b)) in ours.iter().zip(theirs).enumerate() {
        let name = label("shape", number, &a.name);
        if a.kind != b.kind {
            let finding = Finding::new("shape", format!("{name} is a {} in A and a {} in B", a.kind, b.kind));
            if has_one_format {
                findings.differences.push(finding)
            } else {
                findings.add_if_exact(finding)
            }
            continue;
        }
        for ((what, x), (_, y)) in a.properties.iter().zip(&b.properties).filter(|(x, y)| has_one_format && x.0 == y.0)
        {
            if let ([x], [y]) = (&x[..], &y[..])
                && gap(*x, *y) > context.options.attribute_tolerance * x.abs().min(y.abs())
            {
                let message = format!("the {what} of {name} is {} in A and {} in B", numbers(&[*x]), numbers(&[*y]));
                findings.differences.push(Finding::new("shape", message).by(gap(*x, *y)));
            }
        }
    }
}
