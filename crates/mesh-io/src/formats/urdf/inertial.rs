//! The `<inertial>` of a link.

use glam::{DAffine3, DMat3, DVec3};
use mesh_geom::mass;
use mesh_shapes::MassProperties;

use super::values::{invalid, is_near, number_or, origin_of, set_origin, short};
use crate::Result;
use crate::xml::Tag;

/// The attribute of each entry of the tensor, with its row and its column.
const ENTRIES: [(&str, usize, usize); 6] =
    [("ixx", 0, 0), ("ixy", 0, 1), ("ixz", 0, 2), ("iyy", 1, 1), ("iyz", 1, 2), ("izz", 2, 2)];

/// A lighter link has no mass. Dividing by this one would overflow.
const MIN_MASS: f64 = 1e-100;

/// The mass of `link` in its own coordinates, whether or not a body can have it; `None` if it is 0 or not stated.
pub fn read(link: &Tag) -> Result<Option<MassProperties>> {
    let Some(inertial) = link.child("inertial") else { return Ok(None) };
    let Some(mass_tag) = inertial.child("mass") else { return Ok(None) };
    let mass = number_or(mass_tag, "value", 0.0)?;
    if mass < 0.0 {
        return Err(invalid(mass_tag, "the mass is negative"));
    }
    let mut tensor = [[0.0; 3]; 3];
    if let Some(inertia) = inertial.child("inertia") {
        for (key, row, column) in ENTRIES {
            tensor[row][column] = number_or(inertia, key, 0.0)?;
            tensor[column][row] = tensor[row][column];
        }
    }
    let DAffine3 { matrix3: rotation, translation: center } = origin_of(inertial)?;
    let in_link = rotation * DMat3::from_cols_array_2d(&tensor) * rotation.transpose();
    Ok((mass > MIN_MASS).then(|| mass::stated(mass, center, in_link)))
}

/// Makes `link` state `wanted`.
pub fn set(link: &mut Tag, wanted: Option<&MassProperties>) {
    /// Entries that are this small beside the largest are rounding.
    const ROUNDING: f64 = 1e-10;
    let old = read(link).ok().flatten();
    let Some(wanted) = wanted else {
        if old.is_some() {
            link.replace_children("inertial", []);
        }
        return;
    };
    let inertial = link.child_mut("inertial");
    let tensor = DMat3::from_cols_array_2d(&wanted.inertia);
    let noise = ROUNDING * DVec3::from(wanted.principal_moments).abs().max_element();
    let keeps_tensor = old.is_some_and(|old| DMat3::from_cols_array_2d(&old.inertia).abs_diff_eq(tensor, noise));
    let rotation = origin_of(inertial).ok().filter(|_| keeps_tensor).map_or(DMat3::IDENTITY, |origin| origin.matrix3);
    set_origin(inertial, &DAffine3::from_mat3_translation(rotation, wanted.center.into()));
    if !old.is_some_and(|old| is_near(old.mass, wanted.mass)) {
        inertial.child_mut("mass").set("value", short(wanted.mass));
    }
    if !keeps_tensor {
        for (key, row, column) in ENTRIES {
            let entry = wanted.inertia[row][column];
            inertial.child_mut("inertia").set(key, if entry.abs() < noise { 0.0 } else { short(entry) });
        }
    }
}
