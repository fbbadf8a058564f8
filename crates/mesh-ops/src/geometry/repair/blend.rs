//! Adds positions and vertices between two others, with the values that a renderer drew there.

use std::ops::{Add, Mul, Sub};

use mesh_core::{Attribute, Component, Stream, Surface, Weights};

/// A new row, part of the way from one old row to another.
#[derive(Clone, Copy)]
pub struct Blend {
    pub from: usize,
    pub to: usize,
    pub along: f32,
}

impl Blend {
    fn nearer(self) -> usize {
        if self.along <= 0.5 { self.from } else { self.to }
    }
}

/// Equal ends give exactly that value.
fn mix<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>>(from: T, to: T, along: f32) -> T {
    from + (to - from) * along
}

fn append<T: Copy>(stream: &mut Stream<T>, blends: &[Blend], mix: impl Fn(T, T, f32) -> T) {
    if !stream.is_empty() {
        let added: Vec<T> = blends.iter().map(|it| mix(stream[it.from], stream[it.to], it.along)).collect();
        stream.edit().extend(added);
    }
}

/// Appends a row to every position stream for each of `blends`.
pub fn add_positions(surface: &mut Surface, blends: &[Blend]) {
    append(&mut surface.positions, blends, mix);
    surface.morphs.iter_mut().for_each(|morph| append(&mut morph.positions, blends, mix));
    if let Some(weights) = &mut surface.weights {
        blends.iter().for_each(|&blend| append_weights(weights, blend));
    }
}

/// Appends a row to every vertex stream for each of `blends`.
pub fn add_vertices(surface: &mut Surface, blends: &[Blend]) {
    let first = surface.normals.len();
    append(&mut surface.normals, blends, |a, b, along| if a == b { a } else { mix(a, b, along).normalize_or(a) });
    append(&mut surface.tangents, blends, |a, b, along| {
        let nearer = if along <= 0.5 { a } else { b };
        if a == b { a } else { mix(a, b, along).truncate().normalize_or(nearer.truncate()).extend(nearer.w) }
    });
    if !surface.tangents.is_empty() {
        // Two frames at right angles do not blend into one.
        for (tangent, normal) in surface.tangents.edit().iter_mut().zip(surface.normals.iter()).skip(first) {
            if tangent.truncate().dot(*normal).abs() > 1e-4 {
                *tangent = tangent.truncate().reject_from(*normal).normalize_or(tangent.truncate()).extend(tangent.w);
            }
        }
    }
    surface.uv_sets.iter_mut().for_each(|set| append(set, blends, mix));
    surface.color_sets.iter_mut().for_each(|set| append(set, blends, mix));
    surface.custom.iter_mut().for_each(|attribute| append_attribute(attribute, blends));
    for morph in &mut surface.morphs {
        append(&mut morph.normals, blends, mix);
        append(&mut morph.tangents, blends, mix);
        morph.custom.iter_mut().for_each(|attribute| append_attribute(attribute, blends));
    }
}

/// Where the two have more joints than a row holds, the strongest share the weight of the rest.
fn append_weights(weights: &mut Weights, blend: Blend) {
    let mut ends: Vec<(u16, [f32; 2])> = Vec::new();
    for (end, position) in [blend.from, blend.to].into_iter().enumerate() {
        for (joint, weight) in weights.of(position) {
            let at = ends.iter().position(|known| known.0 == joint).unwrap_or(ends.len());
            ends.resize(ends.len().max(at + 1), (joint, [0.0; 2]));
            ends[at].1[end] += weight;
        }
    }
    let mut row: Vec<(u16, f32)> = ends.into_iter().map(|(joint, [a, b])| (joint, mix(a, b, blend.along))).collect();
    row.sort_by(|a, b| b.1.total_cmp(&a.1));
    let sum = |row: &[(u16, f32)]| row.iter().map(|&(_, weight)| weight).sum::<f32>();
    let whole = sum(&row);
    row.resize(weights.per_position, (0, 0.0));
    let scale = Some(whole / sum(&row)).filter(|scale| scale.is_finite()).unwrap_or(1.0);
    weights.bones.edit().extend(row.iter().map(|&(joint, _)| joint));
    weights.values.edit().extend(row.iter().map(|&(_, weight)| weight * scale));
}

/// Whole numbers that stand for no fraction are taken for labels, and come from the nearer end.
fn append_attribute(attribute: &mut Attribute, blends: &[Blend]) {
    let (size, component) = (attribute.row_size(), attribute.component);
    let is_label = component != Component::F32 && !attribute.normalized;
    let mut added = Vec::with_capacity(size * blends.len());
    for &blend in blends.iter().filter(|_| !attribute.data.is_empty()) {
        let numbers = |row: usize| attribute.data[row * size..][..size].chunks_exact(component.size());
        if is_label {
            added.extend(numbers(blend.nearer()).flatten());
            continue;
        }
        for (from, to) in numbers(blend.from).zip(numbers(blend.to)) {
            let [from, to] = [from, to].map(|bytes| number(component, bytes));
            let mixed = from + (to - from) * f64::from(blend.along);
            match component {
                Component::F32 => added.extend((mixed as f32).to_le_bytes()),
                Component::F64 => added.extend(mixed.to_le_bytes()),
                _ => added.extend(&(mixed.round() as i64).to_le_bytes()[..component.size()]),
            }
        }
    }
    attribute.data.edit().extend(added);
}

fn number(component: Component, bytes: &[u8]) -> f64 {
    let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    match component {
        Component::I8 => (word as i8).into(),
        Component::I16 => (word as i16).into(),
        Component::I32 => (word as i32).into(),
        Component::U8 | Component::U16 | Component::U32 => word as f64,
        Component::F32 => f32::from_bits(word as u32).into(),
        Component::F64 => f64::from_bits(word),
    }
}
