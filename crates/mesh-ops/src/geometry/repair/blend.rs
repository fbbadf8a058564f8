//! Adds positions and vertices between others, interpolated as a renderer would have drawn them there.

use std::ops::{Add, Mul, Sub};

use glam::Vec3;
use mesh_core::{Attribute, Component, Stream, Surface, Weights};
use mesh_geom::dedup::first_equal_rows;

use crate::geometry::weights;

/// A blended tangent is put at right angles to its normal again if their cosine is greater than this.
const MAX_TILT: f32 = 1e-4;

/// A new row: the old row `from`, moved a fraction of the way towards each of some others.
#[derive(Clone)]
pub struct Blend {
    pub from: usize,
    pub towards: Vec<(usize, f32)>,
}

impl Blend {
    /// The mean of several blends, each with its share. There is at least one, and the shares sum to 1.
    pub fn mean(blends: impl Iterator<Item = (Self, f32)>) -> Self {
        let mut shares = Vec::new();
        for (blend, share) in blends {
            shares.extend(blend.shares().map(|(row, own)| (row, own * share)));
        }
        Self { from: shares.remove(0).0, towards: shares }
    }

    /// The same blend of the rows that `indices` has in the places of these.
    pub fn through(&self, indices: &[u32]) -> Self {
        let towards = self.towards.iter().map(|&(row, along)| (indices[row] as usize, along)).collect();
        Self { from: indices[self.from] as usize, towards }
    }

    /// Each row with its share.
    fn shares(&self) -> impl Iterator<Item = (usize, f32)> {
        let own = 1.0 - self.towards.iter().map(|&(_, along)| along).sum::<f32>();
        std::iter::once((self.from, own)).chain(self.towards.iter().copied())
    }

    /// The first row with the largest share.
    fn nearest(&self) -> usize {
        self.shares().fold((self.from, f32::MIN), |best, next| if next.1 > best.1 { next } else { best }).0
    }

    /// The blend of `values`, in the form that gives exactly the value of equal rows.
    pub fn of<T: Mixable>(&self, values: &[T]) -> T {
        let from = values[self.from];
        self.towards.iter().fold(from, |sum, &(row, along)| sum + (values[row] - from) * along)
    }

    fn has_one_value<T: PartialEq>(&self, values: &[T]) -> bool {
        self.towards.iter().all(|&(row, _)| values[row] == values[self.from])
    }
}

pub trait Mixable: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<f32, Output = Self> {}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>> Mixable for T {}

fn append<T: Copy>(stream: &mut Stream<T>, blends: &[Blend], mix: impl Fn(&Blend, &[T]) -> T) {
    if !stream.is_empty() {
        let added: Vec<T> = blends.iter().map(|blend| mix(blend, stream)).collect();
        stream.edit().extend(added);
    }
}

/// Adds a position at each of `points`, which deforms as its blend says, and returns their indices. An earlier position
/// at the same point is used instead, if it deforms alike.
pub fn add_positions_at(surface: &mut Surface, blends: &[Blend], points: &[Vec3]) -> Vec<u32> {
    let count = surface.positions.len();
    surface.positions.edit().extend(points);
    for morph in surface.morphs.iter_mut() {
        append(&mut morph.positions, blends, Blend::of);
    }
    if let Some(weights) = &mut surface.weights {
        for blend in blends {
            append_weights(weights, blend);
        }
    }
    let comparable = Surface { weights: surface.weights.as_ref().map(weights::sorted), ..surface.clone() };
    first_equal_rows(comparable.positions.len(), &comparable.position_rows()).split_off(count)
}

/// Appends a row to every vertex stream for each of `blends`.
pub fn add_vertices(surface: &mut Surface, blends: &[Blend]) {
    let first = surface.normals.len();
    append(&mut surface.normals, blends, |blend, normals| {
        let from = normals[blend.from];
        if blend.has_one_value(normals) { from } else { blend.of(normals).normalize_or(from) }
    });
    append(&mut surface.tangents, blends, |blend, tangents| {
        let nearest = tangents[blend.nearest()];
        let mixed = blend.of(tangents).truncate().normalize_or(nearest.truncate()).extend(nearest.w);
        if blend.has_one_value(tangents) { nearest } else { mixed }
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
        append(set, blends, Blend::of);
    }
    for set in surface.color_sets.iter_mut() {
        append(set, blends, Blend::of);
    }
    for attribute in surface.custom.iter_mut() {
        append_attribute(attribute, blends);
    }
    for morph in &mut surface.morphs {
        append(&mut morph.normals, blends, Blend::of);
        append(&mut morph.tangents, blends, Blend::of);
        for attribute in morph.custom.iter_mut() {
            append_attribute(attribute, blends);
        }
    }
}

/// Where the rows have more bones than one holds, the strongest share the weight of the rest.
fn append_weights(weights: &mut Weights, blend: &Blend) {
    let mut row: Vec<(u16, f32)> = Vec::new();
    for (bone, _) in blend.shares().flat_map(|(position, _)| weights.of(position)) {
        if row.iter().all(|known| known.0 != bone) {
            let at = |position: usize| weights.of(position).filter(|it| it.0 == bone).map(|it| it.1).sum::<f32>();
            let from = at(blend.from);
            row.push((
                bone,
                blend.towards.iter().fold(from, |sum, &(other, along)| sum + (at(other) - from) * along).max(0.0),
            ));
        }
    }
    row.sort_by(|a, b| b.1.total_cmp(&a.1));
    let sum = |row: &[(u16, f32)]| row.iter().map(|&(_, weight)| weight).sum::<f32>();
    let whole = sum(&row);
    row.resize(weights.per_position, (0, 0.0));
    let scale = whole / sum(&row);
    let scale = if scale.is_finite() { scale } else { 1.0 };
    weights.bones.edit().extend(row.iter().map(|&(bone, _)| bone));
    weights.values.edit().extend(row.iter().map(|&(_, weight)| weight * scale));
}

/// Integers that are not normalised are taken for labels, and come from the nearest row.
fn append_attribute(attribute: &mut Attribute, blends: &[Blend]) {
    if attribute.data.is_empty() {
        return;
    }
    let size = attribute.row_size();
    let component = attribute.component;
    let is_label = component != Component::F32 && !attribute.normalized;
    let mut added = Vec::with_capacity(size * blends.len());
    for blend in blends {
        if is_label {
            added.extend(&attribute.data[blend.nearest() * size..][..size]);
            continue;
        }
        for offset in (0..size).step_by(component.size()) {
            let at = |row: usize| number(component, &attribute.data[row * size + offset..][..component.size()]);
            let from = at(blend.from);
            let mixed = blend.towards.iter().fold(from, |sum, &(row, along)| sum + (at(row) - from) * f64::from(along));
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
