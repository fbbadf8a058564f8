//! Stores floats in the integer type that their accessor had, so that an edit in place keeps a file's quantisation.

use mesh_core::{Component, Mesh, Scene};

use super::accessors::Kind;
use super::carried::{Document, Primitive};
use super::json::index_in;

/// The rows of `floats` as `kind`, if that loses nothing. `unit_lanes` is how many of a row's first numbers the
/// reader scaled to unit length, as it does with normals and rotations; such a row is always stored.
pub fn narrow(floats: &[f32], kind: Kind, unit_lanes: usize) -> Option<Vec<u8>> {
    let (least, most) = match kind.component {
        Component::I8 => (f32::from(i8::MIN), f32::from(i8::MAX)),
        Component::U8 => (0.0, u8::MAX.into()),
        Component::I16 => (i16::MIN.into(), i16::MAX.into()),
        Component::U16 => (0.0, u16::MAX.into()),
        _ => return None,
    };
    let scale = if kind.normalized { most } else { 1.0 };
    let width = kind.shape.width();
    let mut bytes = Vec::new();
    for row in floats.chunks_exact(width) {
        let (direction, rest) = row.split_at(if kind.normalized { unit_lanes.min(width) } else { 0 });
        let factor = restoring_factor(direction, scale);
        let mut push = |whole: f32| bytes.extend(&(whole as i32).to_le_bytes()[..kind.component.size()]);
        for value in direction {
            push((value * factor).round().clamp(least, most));
        }
        for &value in rest {
            let whole = (value * scale).round();
            if whole / scale != value || !(least..=most).contains(&whole) {
                return None;
            }
            push(whole);
        }
    }
    Some(bytes)
}

/// The factor that takes a unit `direction` back to the integers that it was read from. Those were only about `scale`
/// long, so multiplying by `scale` itself could round to a neighbour. It is `scale` for a direction that an edit made.
fn restoring_factor(direction: &[f32], scale: f32) -> f32 {
    // Scaling to unit length and back moves an integer by less than this.
    let noise = 4.0 * f32::EPSILON * scale;
    let largest = direction.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let guess = (largest * scale).round();
    let candidates = [0.0, 1.0, -1.0, 2.0, -2.0].map(|step| guess + step).into_iter().filter(|&it| it <= scale);
    let miss = |factor: f32| direction.iter().map(|it| (it * factor - (it * factor).round()).abs()).fold(0.0, f32::max);
    let factors = candidates.map(|whole| whole / largest).filter(|&factor| factor.is_finite() && miss(factor) < noise);
    factors.min_by(|&a, &b| miss(a).total_cmp(&miss(b))).unwrap_or(scale)
}

/// For each mesh: whether its source stored its positions as integers, and an edit has moved them off that grid.
pub fn meshes_off_their_grid(scene: &Scene) -> Vec<bool> {
    let is_off = |mesh: &Mesh| {
        mesh.surfaces.iter().any(|surface| {
            let old =
                surface.carried.get::<Primitive>().and_then(|it| index_in(&it.json.value()["attributes"], "POSITION"));
            let kind = scene.carried.get::<Document>().zip(old).and_then(|(it, old)| it.integer_kind(old));
            kind.is_some_and(|kind| narrow(bytemuck::cast_slice(&surface.positions), kind, 0).is_none())
        })
    };
    scene.meshes.iter().map(is_off).collect()
}

#[test]
fn a_normal_goes_back_to_the_integers_that_it_came_from() {
    use mesh_core::glam::Vec3;
    let mut random = fastrand::Rng::with_seed(3);
    let kind = Kind { normalized: true, ..Kind::plain(Component::I8, 3) };
    for _ in 0..5000 {
        let unit = (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5).normalize();
        let stored = (unit * 127.0).round();
        let read = (stored / 127.0).normalize();
        let written = narrow(&read.to_array(), kind, 3).unwrap();
        assert_eq!(written, stored.to_array().map(|it| it as i8 as u8));
    }
}
