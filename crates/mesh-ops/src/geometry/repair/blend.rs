//! Adds positions and vertices between two others, interpolated as a renderer would have drawn them there.

use std::ops::{Add, Mul, Sub};

use mesh_core::{Attribute, Component, Stream, Surface, Weights};

/// A blended tangent is put at right angles to its normal again if their cosine is greater than this.
const MAX_TILT: f32 = 1e-4;

/// A new row that is the fraction `along` of the way from the old row `from` to the old row `to`.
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

/// Linear interpolation, in the form that gives exactly the value of two equal ends.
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
    for morph in surface.morphs.iter_mut() {
        append(&mut morph.positions, blends, mix);
    }
    if let Some(weights) = &mut surface.weights {
        for &blend in blends.iter() {
            append_weights(weights, blend);
        }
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
        // A blended tangent and a blended normal need not be at right angles, even if those at both ends are.
        for (tangent, normal) in surface.tangents.edit().iter_mut().zip(surface.normals.iter()).skip(first) {
            if tangent.truncate().dot(*normal).abs() > MAX_TILT {
                *tangent = tangent.truncate().reject_from(*normal).normalize_or(tangent.truncate()).extend(tangent.w);
            }
        }
    }
    for set in surface.uv_sets.iter_mut() {
        append(set, blends, mix);
    }
    for set in surface.color_sets.iter_mut() {
        append(set, blends, mix);
    }
    for attribute in surface.custom.iter_mut() {
        append_attribute(attribute, blends);
    }
    for morph in &mut surface.morphs {
        append(&mut morph.normals, blends, mix);
        append(&mut morph.tangents, blends, mix);
        for attribute in morph.custom.iter_mut() {
            append_attribute(attribute, blends);
        }
    }
}

/// Where the two ends have more bones than a row holds, the strongest share the weight of the rest.
fn append_weights(weights: &mut Weights, blend: Blend) {
    let mut ends: Vec<(u16, [f32; 2])> = Vec::new();
    for (end, position) in [blend.from, blend.to].into_iter().enumerate() {
        for (bone, weight) in weights.of(position) {
            let at = ends.iter().position(|known| known.0 == bone).unwrap_or(ends.len());
            ends.resize(ends.len().max(at + 1), (bone, [0.0; 2]));
            ends[at].1[end] += weight;
        }
    }
    let mut row: Vec<(u16, f32)> = ends.into_iter().map(|(bone, [a, b])| (bone, mix(a, b, blend.along))).collect();
    row.sort_by(|a, b| b.1.total_cmp(&a.1));
    let sum = |row: &[(u16, f32)]| row.iter().map(|&(_, weight)| weight).sum::<f32>();
    let whole = sum(&row);
    row.resize(weights.per_position, (0, 0.0));
    let scale = whole / sum(&row);
    let scale = if scale.is_finite() { scale } else { 1.0 };
    weights.bones.edit().extend(row.iter().map(|&(bone, _)| bone));
    weights.values.edit().extend(row.iter().map(|&(_, weight)| weight * scale));
}

/// Integers that are not normalised are taken for labels, and come from the nearer end.
fn append_attribute(attribute: &mut Attribute, blends: &[Blend]) {
    if attribute.data.is_empty() {
        return;
    }
    let size = attribute.row_size();
    let component = attribute.component;
    let is_label = component != Component::F32 && !attribute.normalized;
    let mut added = Vec::with_capacity(size * blends.len());
    for &blend in blends {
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

/// The value of one little-endian component.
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
