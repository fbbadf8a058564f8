//! Compares the cameras and the lights of the default scenes: where they are, where they point, and their settings.

use glam::{DAffine3, DVec3};
use mesh_core::{Camera, Light, LightKind, NodeId, Projection, Scene, counted};

use super::findings::{Finding, Findings, SIDES, format_amount, node_label, numbers};
use super::view::View;
use super::{Context, degrees, gap, lengths_differ, pair_by_name, separation};

/// A camera or a light on its node.
struct Attachment {
    node: NodeId,
    position: DVec3,
    /// Its type, such as `spot`.
    kind: &'static str,
    /// The directions in the world that matter for that type.
    directions: Vec<(&'static str, DVec3)>,
    /// Its settings, each of which is compared relative to its size.
    settings: Vec<(&'static str, f64)>,
}

fn camera(node: NodeId, camera: &Camera, world: &DAffine3) -> Attachment {
    let (kind, settings) = match camera.projection {
        Projection::Perspective { vertical_fov, aspect_ratio, near, far } => (
            "perspective",
            vec![
                ("field of view", vertical_fov.to_degrees()),
                ("aspect ratio", aspect_ratio.unwrap_or(0.0)),
                ("near plane", near),
                ("far plane", far.unwrap_or(f64::INFINITY)),
            ],
        ),
        Projection::Orthographic { half_width, half_height, near, far } => (
            "orthographic",
            vec![("half width", half_width), ("half height", half_height), ("near plane", near), ("far plane", far)],
        ),
    };
    let directions = vec![("direction", -world.matrix3.z_axis), ("up direction", world.matrix3.y_axis)];
    Attachment { node, position: world.translation, kind, directions, settings }
}

fn light(node: NodeId, light: &Light, world: &DAffine3) -> Attachment {
    let mut settings = vec![
        ("intensity", light.intensity),
        ("red", light.color.x),
        ("green", light.color.y),
        ("blue", light.color.z),
        ("range", light.range.unwrap_or(f64::INFINITY)),
    ];
    let mut position = world.translation;
    let mut directions = vec![("direction", -world.matrix3.z_axis)];
    let kind = match light.kind {
        LightKind::Directional => {
            position = DVec3::ZERO;
            "directional"
        }
        LightKind::Point => {
            directions.clear();
            "point"
        }
        LightKind::Spot { inner_angle, outer_angle } => {
            settings.extend([("inner angle", inner_angle.to_degrees()), ("outer angle", outer_angle.to_degrees())]);
            "spot"
        }
    };
    Attachment { node, position, kind, directions, settings }
}

/// Hiding a node does not turn off its camera.
fn cameras(scene: &Scene, view: &View) -> Vec<Attachment> {
    let of_node = |node: NodeId| Some(camera(node, &scene.cameras[scene.nodes[node].camera?], &view.worlds[node]));
    scene.loaded_nodes().into_iter().filter_map(of_node).collect()
}

fn lights(scene: &Scene, view: &View) -> Vec<Attachment> {
    let of_node = |node: NodeId| Some(light(node, &scene.lights[scene.nodes[node].light?], &view.worlds[node]));
    scene.shown_nodes().into_iter().filter_map(of_node).collect()
}

pub(super) fn compare(context: &Context, views: &[View; 2], findings: &mut Findings) {
    compare_all("camera", [0, 1].map(|side| cameras(context.sides[side].scene, &views[side])), context, findings);
    compare_all("light", [0, 1].map(|side| lights(context.sides[side].scene, &views[side])), context, findings);
}

fn compare_all(noun: &'static str, all: [Vec<Attachment>; 2], context: &Context, findings: &mut Findings) {
    if let Some(side) = context.side_lacking(|format| format.hierarchy) {
        if !all[1 - side].is_empty() {
            findings.note_unsupported(noun, &counted(all[1 - side].len(), noun), side);
        }
        return;
    }
    let label = |side: usize, index: usize| node_label(noun, context.sides[side].scene, all[side][index].node);
    let (pairs, unpaired) = pair(&all, context);
    for [a, b] in pairs {
        for (message, amount) in differences(&all[0][a], &all[1][b], context) {
            findings.differences.push(Finding { amount, ..Finding::new(noun, format!("{}: {message}", label(0, a))) });
        }
    }
    for (side, indices) in unpaired.into_iter().enumerate() {
        for index in indices {
            findings.differences.push(Finding::new(noun, format!("only {} has {}", SIDES[side], label(side, index))));
        }
    }
}

/// Pairs by the names of the nodes, else by being the same, else in order. Returns the pairs, and the rest of each
/// side.
fn pair(all: &[Vec<Attachment>; 2], context: &Context) -> (Vec<[usize; 2]>, [Vec<usize>; 2]) {
    let names =
        [0, 1].map(|side| all[side].iter().map(|it| &context.sides[side].scene.nodes[it.node].name[..]).collect());
    let (mut pairs, [mut ours, mut theirs]) = pair_by_name(names);
    ours.retain(|&a| {
        let a = &all[0][a];
        let is_same = |b: &Attachment| is_in_place(a, b, context) && differences(a, b, context).is_empty();
        let twin = theirs.iter().position(|&b| is_same(&all[1][b]));
        twin.map(|twin| theirs.remove(twin)).is_none()
    });
    let count = ours.len().min(theirs.len());
    pairs.extend(ours.drain(..count).zip(theirs.drain(..count)).map(|(a, b)| [a, b]));
    (pairs, [ours, theirs])
}

/// A camera often stands far outside the model, where rounding moves it by more than it moves the model.
fn is_in_place(a: &Attachment, b: &Attachment, context: &Context) -> bool {
    let share = if context.size > 0.0 { context.length / context.size } else { 0.0 };
    separation(a.position, b.position) <= context.length.max(share.min(f32::EPSILON.into()) * a.position.length())
}

/// Each difference in words, with its amount.
fn differences(a: &Attachment, b: &Attachment, context: &Context) -> Vec<(String, Option<f64>)> {
    if a.kind != b.kind {
        return vec![(format!("its type is {} in A and {} in B", a.kind, b.kind), None)];
    }
    let mut found = Vec::new();
    if !is_in_place(a, b, context) {
        let [x, y] = [a, b].map(|it| numbers(&(it.position + context.origin).to_array()));
        found.push((format!("it is at {x} in A and {y} in B"), Some(separation(a.position, b.position))));
    }
    for (&(what, x), &(_, y)) in a.directions.iter().zip(&b.directions) {
        let angle = degrees(x, y);
        if angle > context.options.angle_tolerance {
            found.push((format!("the {what} differs by {} degrees", format_amount(angle)), Some(angle)));
        }
    }
    for (&(what, x), &(_, y)) in a.settings.iter().zip(&b.settings) {
        if lengths_differ(x, y, context.options.attribute_tolerance) {
            found.push((format!("the {what} is {} in A and {} in B", numbers(&[x]), numbers(&[y])), Some(gap(x, y))));
        }
    }
    found
}
