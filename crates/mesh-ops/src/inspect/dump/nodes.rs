//! Dumps nodes, and the skins and clips that refer to them.

use glam::{DAffine3, DQuat, DVec3};
use mesh_core::{Clip, Interpolation, LocalTransform, MeshId, NodeId, Property, Scene, Skin, SkinId, Trs};

use super::rounding::magnitude;
use super::text::{Spread, Text, median, quoted};

/// The model's size in each node's own space and in its parent's. Translations are rounded relative
/// to it, so that noise prints as 0.
pub struct Sizes {
    own: Vec<f64>,
    of_parent: Vec<f64>,
}

impl Sizes {
    /// `spreads` has an entry for each of the scene's surfaces.
    pub fn of(scene: &Scene, spreads: &[Spread]) -> Self {
        let worlds = scene.world_transforms();
        let firsts = scene.first_surfaces();
        let scales = crate::length::mesh_scales(scene);
        let of_meshes = scene.meshes.iter().enumerate().flat_map(|(number, mesh)| {
            let scale = scales[number];
            spreads[firsts[number]..][..mesh.surfaces.len()].iter().map(move |spread| spread.size * scale)
        });
        let size = match median(of_meshes.collect()) {
            0.0 => magnitude(worlds.iter().flat_map(|world| world.translation.to_array())),
            size => size,
        };
        let within = |world: &DAffine3| magnitude([size / magnitude(world.matrix3.to_cols_array())]);
        let own: Vec<f64> = worlds.iter().map(within).collect();
        Self {
            of_parent: scene.parents().into_iter().map(|parent| parent.map_or(size, |parent| own[parent])).collect(),
            own,
        }
    }
}

fn matrix(text: &Text, matrix: &DAffine3, size: f64) -> String {
    let linear = text.rounding.text(&matrix.matrix3.to_cols_array(), 0.0);
    format!("{linear} {}", text.rounding.text(&matrix.translation.to_array(), size))
}

pub fn node(text: &mut Text, scene: &Scene, number: usize, parent: Option<NodeId>, sizes: &Sizes) {
    let node = &scene.nodes[number];
    let size = sizes.of_parent[number];
    text.line(0, format_args!("node {number} {}", quoted(&node.name)));
    for (label, link) in [
        ("parent", parent.map(NodeId::index)),
        ("mesh", node.mesh.map(MeshId::index)),
        ("skin", node.skin.map(SkinId::index)),
    ] {
        if let Some(link) = link {
            text.line(1, format_args!("{label}: {link}"));
        }
    }
    let parts = match node.transform {
        LocalTransform::Trs(trs) => Some(trs),
        LocalTransform::Matrix(matrix) if matrix.is_finite() => Trs::exactly(&matrix),
        LocalTransform::Matrix(_) => None,
    };
    match parts {
        Some(Trs { translation, rotation, scale }) => {
            let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
            let rows: [(&str, &[f64], &[f64], f64); 3] = [
                ("translation", &translation.to_array(), &DVec3::ZERO.to_array(), size),
                ("rotation", &rotation.to_array(), &DQuat::IDENTITY.to_array(), 1.0),
                ("scale", &scale.to_array(), &DVec3::ONE.to_array(), 0.0),
            ];
            for (label, row, default, min_size) in rows {
                if text.rounding.text(row, min_size) != text.rounding.text(default, min_size) {
                    text.numbers(1, label, row, min_size);
                }
            }
        }
        None => text.line(1, format_args!("matrix: {}", matrix(text, &node.transform.matrix(), size))),
    }
    if !node.morph_weights.is_empty() {
        text.numbers(1, "morph-weights", &node.morph_weights, 1.0);
    }
    if let Some(instances) = &node.instances {
        text.line(1, format_args!("instances: {}", instances.count));
        text.vectors("translation", &instances.translations, Spread::around_zero(sizes.own[number]));
        text.vectors("rotation", &instances.rotations, Spread::UNIT);
        text.vectors("scale", &instances.scales, Spread::default());
        super::meshes::attributes(text, "", &instances.custom);
    }
}

pub fn skin(text: &mut Text, scene: &Scene, number: usize, skin: &Skin, sizes: &Sizes) {
    text.line(0, format_args!("skin {number} {}", quoted(&skin.name)));
    for (bone, (&node, inverse_bind)) in skin.bones.iter().zip(&skin.inverse_binds).enumerate() {
        text.line(1, format_args!("joint {bone}: node {node} {}", quoted(&scene.nodes[node].name)));
        text.line(2, format_args!("inverse-bind: {}", matrix(text, inverse_bind, sizes.own[node])));
    }
}

pub fn clip(text: &mut Text, scene: &Scene, number: usize, clip: &Clip, sizes: &Sizes) {
    let rounding = text.rounding;
    text.line(0, format_args!("clip {number} {}", quoted(&clip.name)));
    text.numbers(1, "duration", &[clip.duration().into()], 1.0);
    for channel in &clip.channels {
        let (property, min_size) = match channel.property {
            Property::Translation => ("translation", channel.node.map_or(0.0, |node| sizes.of_parent[node])),
            Property::Rotation => ("rotation", 1.0),
            Property::Scale => ("scale", 0.0),
            Property::MorphWeights => ("morph-weights", 1.0),
            Property::MorphWeight(_) | Property::Visibility | Property::Other => ("other", 0.0),
        };
        let interpolation = match channel.interpolation {
            Interpolation::Step => "step",
            Interpolation::Linear => "linear",
            Interpolation::Cubic => "cubic",
        };
        let node = channel.node.map(|node| format!(" node {node} {}", quoted(&scene.nodes[node].name)));
        text.line(1, format_args!("channel {property} {interpolation}{}", node.unwrap_or_default()));
        let width = channel.width() * channel.values_per_key();
        text.rows("key", channel.times.len(), false, |out, key| {
            let time = f64::from(channel.times[key]);
            rounding.write(out, &[time], time.abs().max(1.0));
            for value in channel.values[key * width..][..width].chunks(channel.width().max(1)) {
                let value: Vec<f64> = value.iter().map(|&number| number.into()).collect();
                out.push_str(" |");
                rounding.write(out, &value, magnitude(value.iter().copied()).max(min_size));
            }
        });
    }
}
