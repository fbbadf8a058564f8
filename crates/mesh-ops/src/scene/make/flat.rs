//! Shapes of flat faces. Each face has the whole square of UVs, or the largest polygon that fits in it.

use glam::{DVec2, DVec3};

use super::{Builder, Vertex, require_room};
use crate::Result;

fn cells(size: DVec3, step: Option<f64>) -> DVec3 {
    // A step that divides the size must not gain a cell by rounding.
    step.map_or(DVec3::ONE, |step| (size / step * (1.0 - 1e-9)).ceil().max(DVec3::ONE))
}

/// The face of a box that `normal` points out of, with U running along `right`.
fn face(builder: &mut Builder, size: DVec3, cells: DVec3, normal: DVec3, right: DVec3) {
    let down = right.cross(normal);
    let [columns, rows] = [right, down].map(|axis| axis.abs().dot(cells));
    builder.grid([columns as u32, rows as u32], |column, row| {
        let (column, row) = (f64::from(column), f64::from(row));
        // Counting from the middle gives a point on an edge the same digits in both its faces.
        let across = right * ((2.0 * column - columns) / columns) + down * ((2.0 * row - rows) / rows);
        Vertex { position: (normal + across) * size / 2.0, normal, uv: DVec2::new(column / columns, row / rows) }
    });
}

pub fn plane(builder: &mut Builder, size: DVec2, step: Option<f64>) -> Result<()> {
    let size = DVec3::new(size.x, 0.0, size.y);
    let cells = cells(size, step);
    require_room(2.0 * cells.element_product())?;
    face(builder, size, cells, DVec3::Y, DVec3::X);
    Ok(())
}

pub fn cuboid(builder: &mut Builder, size: DVec3, step: Option<f64>) -> Result<()> {
    let (cells, [x, y, z]) = (cells(size, step), DVec3::AXES);
    require_room(4.0 * (cells.x * cells.y + cells.y * cells.z + cells.z * cells.x))?;
    for (normal, right) in [(z, x), (x, -z), (-z, -x), (-x, z), (y, x), (-y, x)] {
        face(builder, size, cells, normal, right);
    }
    Ok(())
}

fn golden_ratio() -> f64 {
    (1.0 + 5f64.sqrt()) / 2.0
}

/// The corners of three rectangles at right angles.
fn rectangles(a: f64, b: f64) -> impl Iterator<Item = DVec3> {
    let corners = [(a, b), (a, -b), (-a, b), (-a, -b)].into_iter();
    corners.flat_map(|(a, b)| [DVec3::new(0.0, a, b), DVec3::new(a, b, 0.0), DVec3::new(b, 0.0, a)])
}

pub fn icosahedron() -> Vec<DVec3> {
    rectangles(1.0, golden_ratio()).map(DVec3::normalize).collect()
}

/// Its corners lie over the faces of the [`icosahedron`], and the other way round.
pub fn dodecahedron() -> Vec<DVec3> {
    let cube = (0..8).map(|corner| DVec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 })));
    cube.chain(rectangles(golden_ratio(), golden_ratio().recip())).map(DVec3::normalize).collect()
}

/// The regular solid with these unit `corners` and face `normals`.
pub fn regular(builder: &mut Builder, radius: f64, corners: &[DVec3], normals: &[DVec3]) {
    for &normal in normals {
        let height = corners.iter().map(|corner| corner.dot(normal)).fold(0.0, f64::max);
        let mut face: Vec<DVec3> =
            corners.iter().copied().filter(|corner| corner.dot(normal) > height - 1e-9).collect();
        let up = face[0].reject_from_normalized(normal);
        let across = |corner: &DVec3| DVec2::new(corner.dot(up.cross(normal)), corner.dot(up)) / up.length_squared();
        let angle = |corner: &DVec3| libm::atan2(across(corner).y, across(corner).x);
        face.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
        let uv = |corner: &DVec3| (0.5 + across(corner) * DVec2::new(0.5, -0.5)).clamp(DVec2::ZERO, DVec2::ONE);
        builder.polygon(face.iter().map(|corner| Vertex { position: corner * radius, normal, uv: uv(corner) }));
    }
}
