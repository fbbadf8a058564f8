//! Numbers and poses in attributes.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::text::{DECIMAL_COMMA_HINT, excerpt};
use crate::xml::Tag;
use crate::{Error, Result, number};

/// Numbers that differ by less than this share differ by the rounding of transforms alone.
const ROUNDING: f64 = 1e-10;

/// Beyond this, the cube of a length overflows 32 bits. Limits may be larger, since some files write infinity so.
const MAX_LENGTH: f64 = 1e12;

pub fn invalid(tag: &Tag, message: impl Into<String>) -> Error {
    Error::invalid(message).at(&tag.place)
}

pub fn required<'a>(tag: &'a Tag, key: &str) -> Result<&'a str> {
    tag.attribute(key).ok_or_else(|| invalid(tag, format!("<{}> has no {key}", tag.name)))
}

/// The numbers of an attribute; none if it is absent.
fn list(tag: &Tag, key: &str) -> Result<Vec<f64>> {
    let parse = |word: &str| {
        // A comma before a space can only separate numbers.
        number::parse(word.strip_suffix(',').unwrap_or(word).as_bytes()).filter(|number| !number.is_nan()).ok_or_else(
            || {
                let hint = if word.contains(',') { DECIMAL_COMMA_HINT } else { "" };
                invalid(tag, format!("'{}' in the {key} of <{}> is not a number{hint}", excerpt(word), tag.name))
            },
        )
    };
    tag.attribute(key).unwrap_or_default().split_whitespace().map(parse).collect()
}

/// The number of an attribute, which may be infinite.
pub fn bound(tag: &Tag, key: &str) -> Result<Option<f64>> {
    match list(tag, key)?[..] {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        _ => Err(invalid(tag, format!("the {key} of <{}> must be one number", tag.name))),
    }
}

pub fn number_or(tag: &Tag, key: &str, default: f64) -> Result<f64> {
    Ok(numbers_or(tag, key, [default])?[0])
}

/// The first `N` numbers of an attribute. Robots are published with more, which other readers ignore too.
pub fn numbers_or<const N: usize>(tag: &Tag, key: &str, default: [f64; N]) -> Result<[f64; N]> {
    let numbers = list(tag, key)?;
    match numbers.first_chunk::<N>() {
        None if numbers.is_empty() => Ok(default),
        None => Err(invalid(tag, format!("the {key} of <{}> must be {N} numbers", tag.name))),
        Some(first) if first.iter().all(|number| number.abs() < MAX_LENGTH) => Ok(*first),
        Some(_) => Err(invalid(tag, format!("the {key} of <{}> is past the limit of {MAX_LENGTH:e}", tag.name))),
    }
}

/// A mesh's scale, which some files give as one number.
pub fn scale_of(mesh: &Tag) -> Result<DVec3> {
    match list(mesh, "scale")?.len() {
        1 => Ok(DVec3::splat(number_or(mesh, "scale", 1.0)?)),
        _ => Ok(numbers_or(mesh, "scale", [1.0; 3])?.into()),
    }
}

/// The pose that the `<origin>` in `holder` gives.
pub fn origin_of(holder: &Tag) -> Result<DAffine3> {
    let Some(origin) = holder.child("origin") else { return Ok(DAffine3::IDENTITY) };
    let [roll, pitch, yaw] = numbers_or(origin, "rpy", [0.0; 3])?;
    let rotation = DQuat::from_rotation_z(yaw) * DQuat::from_rotation_y(pitch) * DQuat::from_rotation_x(roll);
    Ok(DAffine3::from_rotation_translation(rotation, numbers_or(origin, "xyz", [0.0; 3])?.into()))
}

/// Makes the `<origin>` in `holder` give `pose`, which has no scale.
pub fn set_origin(holder: &mut Tag, pose: &DAffine3) {
    let old = origin_of(holder).unwrap_or(DAffine3::NAN);
    if !old.translation.abs_diff_eq(pose.translation, ROUNDING) {
        holder.child_mut("origin").set("xyz", coordinates(pose.translation));
    }
    if !old.matrix3.abs_diff_eq(pose.matrix3, ROUNDING) {
        holder.child_mut("origin").set("rpy", coordinates(roll_pitch_yaw(&pose.matrix3)));
    }
}

fn roll_pitch_yaw(rotation: &DMat3) -> DVec3 {
    let forward = rotation.x_axis;
    let yaw = if forward.truncate().length() < ROUNDING { 0.0 } else { libm::atan2(forward.y, forward.x) };
    // Taking the yaw out first keeps the roll exact where the pitch is near a right angle.
    let rest = DMat3::from_rotation_z(-yaw) * *rotation;
    DVec3::new(libm::atan2(-rest.z_axis.y, rest.y_axis.y), libm::atan2(-rest.x_axis.z, rest.x_axis.x), yaw)
}

/// Whether two numbers are equal but for rounding.
pub fn is_near(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= ROUNDING * a.abs().max(b.abs())
}

/// `number` with twelve significant digits, which leaves out the rounding of the sums behind it.
pub fn short(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number) + 0.0
}

/// Lengths or angles, to twelve decimals.
pub fn coordinates(vector: DVec3) -> String {
    let rounded = |number: f64| format!("{number:.12}").parse().unwrap_or(number) + 0.0;
    vector.to_array().map(|number| rounded(number).to_string()).join(" ")
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use super::*;

    #[test]
    fn an_origin_reads_as_it_was_written_even_at_gimbal_lock() {
        for pitch in [0.0, 0.7, FRAC_PI_2, -FRAC_PI_2, FRAC_PI_2 - 1e-9, 2.5] {
            let origin = Tag::new("origin").with_numbers("rpy", [0.3, pitch, -2.0]).with("xyz", "1 -2 0.5");
            let pose = origin_of(&Tag::new("joint").with_children([origin])).unwrap();
            let mut written = Tag::new("joint");
            set_origin(&mut written, &pose);
            assert!(origin_of(&written).unwrap().abs_diff_eq(pose, 1e-10), "{written}");
        }
    }
}
