//! Converts the `vertex` element to positions and vertex attributes.

use glam::{DVec3, Vec2, Vec3};
use mesh_core::{Attribute, Code, Component, Shape, Stream, Surface, UniqueNames, Warnings, counted};

use super::columns::Column;
use super::table::Table;
use super::{NORMALS, Origin, POSITION, UVS};
use crate::cursor::Scalar;
use crate::extra_digits::ExtraDigits;
use crate::{Error, ErrorKind, ReadOptions, Result, far};

/// Returns a surface with vertices but no elements, the origin that its positions are relative to,
/// and the indices of the vertices whose position is finite.
pub fn read_vertices(
    table: &mut Table,
    is_cloud: bool,
    origin: &mut Origin,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<(Surface, DVec3, Vec<u32>)> {
    let Some(coordinates) = table.take_group(&[POSITION]) else {
        return Err(Error::new(ErrorKind::Unsupported, "it has no 'vertex' element with x, y and z"));
    };
    let rows = 0..table.count;
    let vector = |columns: &[Column; 3], row| DVec3::from(columns.each_ref().map(|column| column.get(row)));
    let mut points: Vec<DVec3> = rows.clone().map(|row| vector(&coordinates, row)).collect();
    origin.has_double_positions = has_doubles(&coordinates);
    drop(coordinates);
    let present: Vec<u32> = (0..table.count as u32).filter(|&row| points[row as usize].as_vec3().is_finite()).collect();
    let first_missing = points.iter().position(|point| !point.as_vec3().is_finite());
    if let Some(first) = first_missing
        && (is_cloud || !options.keep_non_finite)
    {
        // A depth camera writes NaN for the pixels where it saw nothing, so a point cloud may have
        // them.
        if !is_cloud || present.is_empty() {
            return Err(Error::invalid("a position is not a finite 32-bit number").at(format!("vertex {first}")));
        }
        let stand_in = points[present[0] as usize];
        let missing = counted(points.len() - present.len(), "point");
        warnings.add(Code::IgnoredInput, format!("left out {missing} without a finite position"));
        for point in points.iter_mut().filter(|point| !point.as_vec3().is_finite()) {
            *point = stand_in;
        }
    }
    let stored = match origin.is_text {
        _ if origin.has_double_positions => far::Stored::Doubles,
        true => far::Stored::Text,
        false => far::Stored::Binary,
    };
    let far::Narrowed { positions, precise, origin: offset } = far::narrow(points, stored, options);
    let mut surface = Surface { positions, precise_positions: precise, ..Surface::default() };
    if let Some(normals) = table.take_group(&NORMALS) {
        surface.normals = rows.clone().map(|row| vector(&normals, row).as_vec3()).collect();
        // Writers that always declare normals fill in zeros where they have none.
        if surface.normals.iter().all(|&normal| normal == Vec3::ZERO) {
            surface.normals = Stream::default();
            origin.has_zero_normals = true;
        } else if has_doubles(&normals) {
            let stored = rows.clone().map(|row| vector(&normals, row));
            origin.normals = ExtraDigits::new(surface.normals.to_vec(), stored.collect());
        }
    }
    if let Some(columns) = table.take_group(&UVS) {
        let stored = rows.map(|row| DVec3::new(columns[0].get(row), columns[1].get(row), 0.0));
        let uvs: Stream<Vec2> = stored.clone().map(|uv| flipped_uv(uv.x, uv.y)).collect();
        if has_doubles(&columns) {
            origin.uvs = ExtraDigits::new(uvs.iter().map(|uv| uv.extend(0.0)).collect(), stored.collect());
        }
        surface.uv_sets.push(uvs);
    }
    surface.color_sets.extend(table.take_colors(origin).map(Stream::from));
    let mut names = UniqueNames::default();
    let numbers = table.columns.extract_if(.., |column| !column.is_list());
    surface.custom = numbers.map(|column| attribute(&column, &mut names, warnings)).collect();
    Ok((surface, offset, present))
}

fn has_doubles(columns: &[Column]) -> bool {
    columns.iter().any(|column| column.scalar == Scalar::F64)
}

/// V runs up in the file, and down in the model.
pub fn flipped_uv(u: f64, v: f64) -> Vec2 {
    Vec2::new(u as f32, (1.0 - v) as f32)
}

/// A column as a custom attribute. Its name gets the underscore that marks an application's own
/// attribute in glTF.
fn attribute(column: &Column, names: &mut UniqueNames, warnings: &mut Warnings) -> Attribute {
    let values = || (0..column.len()).map(|row| column.get(row));
    fn pack<T: bytemuck::Pod>(values: impl Iterator<Item = T>) -> Stream<u8> {
        bytemuck::cast_slice(&values.collect::<Vec<T>>()).to_vec().into()
    }
    let all = |convert: fn(f64) -> f64| values().all(|value| convert(value) == value);
    let (component, data) = match column.scalar {
        Scalar::I8 if all(|value| f64::from(value as i8)) => (Component::I8, pack(values().map(|value| value as i8))),
        Scalar::U8 if all(|value| f64::from(value as u8)) => (Component::U8, pack(values().map(|value| value as u8))),
        Scalar::I16 if all(|value| f64::from(value as i16)) => {
            (Component::I16, pack(values().map(|value| value as i16)))
        }
        Scalar::U16 if all(|value| f64::from(value as u16)) => {
            (Component::U16, pack(values().map(|value| value as u16)))
        }
        Scalar::I32 if all(|value| f64::from(value as i32)) => {
            (Component::I32, pack(values().map(|value| value as i32)))
        }
        scalar if !scalar.is_float() && all(|value| f64::from(value as u32)) => {
            (Component::U32, pack(values().map(|value| value as u32)))
        }
        Scalar::F32 => (Component::F32, pack(values().map(|value| value as f32))),
        scalar => {
            /// A double does not hold every integer from this size up.
            const MIN_INEXACT_INTEGER: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
            if !scalar.is_float() && values().any(|value| value.abs() >= MIN_INEXACT_INTEGER) {
                warnings.add(Code::PrecisionLoss, format!("property '{}' is rounded to doubles", column.name));
            }
            (Component::F64, pack(values()))
        }
    };
    let name = names.claim(&format!("_{}", column.name));
    Attribute { name, component, shape: Shape::Vector(1), normalized: false, data }
}
