//! Compares what a viewer does not show: names, the way that things are grouped, and the kinds of collision shapes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use mesh_core::{NodeId, Scene, counted};

use super::findings::{Finding, Findings, SIDES, Worst, called, node_called, numbers, short};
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
    all.map(|(mesh, it)| format!("{} surface '{}' in mesh '{}'", noun(it.topology), it.name, mesh.name)).collect()
}

/// Reports the entries that only one list has, and returns the pairs of the others.
fn compare_lists(lists: [Vec<String>; 2], findings: &mut Findings) -> Vec<[usize; 2]> {
    let mut free = BTreeMap::<&String, VecDeque<usize>>::new();
    lists[1].iter().enumerate().for_each(|(at, entry)| free.entry(entry).or_default().push_back(at));
    let (mut pairs, mut lone) = (Vec::new(), [Vec::new(), Vec::new()]);
    for (at, entry) in lists[0].iter().enumerate() {
        match free.get_mut(entry).and_then(VecDeque::pop_front) {
            Some(other) => pairs.push([at, other]),
            None => lone[0].push(at),
        }
    }
    lone[1].extend(free.into_values().flatten());
    lone[1].sort_unstable();
    for (side, lone) in lone.iter().enumerate() {
        let finding = |&at: &usize| Finding::new("structure", format!("only {} has {}", SIDES[side], lists[side][at]));
        findings.differences.extend(lone.iter().map(finding));
    }
    pairs
}

pub(super) fn compare(context: &Context, views: &[View; 2], pieces: &[PiecePair], findings: &mut Findings) {
    let scenes = context.sides.map(|side| side.scene);
    let nodes = compare_lists(scenes.map(nodes), findings);
    compare_placing(context, views, &nodes, findings);

    type List = (fn(&mesh_core::Capabilities) -> bool, fn(&Scene) -> Vec<String>, bool);
    // Engines address surfaces, bones, targets and clips by number, so their order counts.
    let lists: [List; 7] = [
        (|it| it.geometry, surfaces, true),
        (|it| it.influences > 0, |it| quoted("bone", it.bones().iter().map(|&bone| &it.nodes[bone].name)), true),
        (
            |it| it.morphs,
            |it| quoted("morph target", it.meshes.iter().flat_map(|it| it.morphs()).map(|it| &it.name)),
            true,
        ),
        (|it| it.clips, |it| quoted("clip", it.clips.iter().map(|clip| &clip.name)), true),
        (|it| it.materials, |it| quoted("material", it.materials.iter().map(|material| &material.name)), false),
        (|it| it.hierarchy, |it| quoted("further scene", it.root_sets.iter().skip(1).map(|set| &set.name)), false),
        (|it| it.hierarchy, |it| it.carried.lost_in(""), false),
    ];
    for (_, list, is_ordered) in lists.into_iter().filter(|(holds, ..)| context.unable(holds).is_none()) {
        let entries = scenes.map(list);
        let pairs = compare_lists(entries.clone(), findings);
        let is_whole = entries.iter().all(|entries| entries.len() == pairs.len());
        if let Some([a, b]) = pairs.into_iter().find(|[a, b]| a != b).filter(|_| is_ordered && is_whole) {
            let message = format!("{} is number {a} in A and {b} in B", entries[0][a]);
            findings.differences.push(Finding::new("structure", message));
        }
    }

    // Two objects may have traded names, or elements.
    let (mut seen, has_materials) = (BTreeSet::new(), context.unable(|format| format.materials).is_none());
    for PiecePair { pieces, count, first } in pieces {
        let names = [0, 1].map(|side| {
            let (piece, scene) = (pieces[side], scenes[side]);
            let node = piece.node.map(|node| &scene.nodes[node].name);
            let material = piece.surface.material.filter(|_| has_materials).map(|it| &scene.materials[it].name);
            [Some(&piece.surface.name), node, material].map(|name| name.map_or("", |name| name))
        });
        let Some(at) = (0..3).find(|&at| names[0][at] != names[1][at]).filter(|_| seen.insert(names)) else { continue };
        let (what, elements) = (["surface", "node", "material"][at], counted(*count, "element"));
        let message = format!("the {what} of {elements} is '{}' in A and '{}' in B", names[0][at], names[1][at]);
        let place = |side: usize| first[side].place(context, side, first[side].center());
        findings.differences.push(Finding::new("name", message).times(*count).at(0, place(0)).at(1, place(1)));
    }
}

fn compare_placing(context: &Context, views: &[View; 2], nodes: &[[usize; 2]], findings: &mut Findings) {
    let deviation = |&[a, b]: &[usize; 2]| {
        let [x, y] = [views[0].worlds[a], views[1].worlds[b]];
        let moved = separation(x.translation, y.translation);
        let bent = (0..3).map(|axis| separation(x.matrix3.col(axis), y.matrix3.col(axis))).fold(0.0, f64::max);
        let allowed = context.options.attribute_tolerance.max(context.options.angle_tolerance.to_radians());
        (moved > context.length || bent > allowed * stretch(&x)).then(|| Worst::one(moved.max(bent), a))
    };
    if let Some(Worst { count, amount, at }) = nodes.iter().filter_map(deviation).reduce(Worst::join) {
        let (nodes, node) = (counted(count, "node"), node_called("node", context.sides[0].scene, NodeId(at)));
        let message = format!("the world transform of {nodes} differs, by up to {} at {node}", short(amount));
        findings.differences.push(Finding::new("structure", message).times(count).by(amount));
    }
}

/// A box and the hull of a box show the same triangles, and so do two solids of different density.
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
        let name = called("shape", number, &a.name);
        if a.kind != b.kind {
            let finding = Finding::new("shape", format!("{name} is a {} in A and a {} in B", a.kind, b.kind));
            if has_one_format {
                findings.differences.push(finding)
            } else {
                findings.if_exact(finding)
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
