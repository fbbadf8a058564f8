//! Converts the `face` and `tristrips` elements to triangles.

use mesh_core::{Code, Material, MaterialId, Surface, Warnings, counted};
use mesh_geom::NONE;
use mesh_geom::dedup::look_up;

use super::Origin;
use super::columns::Column;
use super::read_vertices::flipped_uv;
use super::table::Table;
use crate::faces::{Faces, share_equal_vertices};
use crate::{Error, Result};

/// Returns one surface, or one for each texture that the faces name.
pub fn read_faces(
    table: &mut Table,
    shared: &Surface,
    materials: &[Material],
    origin: &mut Origin,
    warnings: &mut Warnings,
) -> Result<Vec<Surface>> {
    let Some(indices) = table.take_indices()? else { return Ok(Vec::new()) };
    if table.count == 0 {
        return Ok(Vec::new());
    }
    let mut faces = Faces::default();
    for face in 0..table.count {
        faces.add(face, indices.row(face), indices.indices(), &shared.positions);
    }
    if let short @ 1.. = (0..table.count).filter(|&face| indices.row(face).len() < 3).count() {
        warnings.add(Code::IgnoredInput, format!("left out {} of fewer than 3 corners", counted(short, "face")));
    }
    let position_indices = look_up(indices.indices(), &faces.corners).into();
    let mut surface = Surface { position_indices, polygons: faces.runs(), ..shared.clone() };

    let corner_uvs = table.take("texcoord", true);
    let face_colors = if surface.color_sets.is_empty() { table.take_colors(origin) } else { None };
    if corner_uvs.is_some() || face_colors.is_some() {
        surface.gather_vertices(&surface.position_indices.clone());
        surface.vertex_indices = Some((0..faces.corners.len() as u32).collect());
        let face_of = |corner: usize| faces.polygons[corner / 3] as usize;
        if let Some(colors) = face_colors {
            surface.color_sets.push((0..faces.corners.len()).map(|corner| colors[face_of(corner)]).collect());
        }
        if let Some(lists) = corner_uvs {
            let read = |(corner, &number): (usize, &u32)| {
                let own = indices.row(face_of(corner));
                let values = lists.row(face_of(corner));
                let at = values.start + 2 * (number as usize - own.start);
                match values.len() {
                    0 => Ok(flipped_uv(0.0, 0.0)),
                    length if length == 2 * own.len() => Ok(flipped_uv(lists.get(at), lists.get(at + 1))),
                    length => {
                        Err(Error::invalid(format!("{length} texture coordinates do not fit {} corners", own.len()))
                            .at(format!("face {}", face_of(corner))))
                    }
                }
            };
            surface.uv_sets.insert(0, faces.corners.iter().enumerate().map(read).collect::<Result<_>>()?);
            origin.has_corner_uvs = true;
        }
        share_equal_vertices(&mut surface);
    }

    let Some(numbers) = table.take("texnumber", false) else { return Ok(vec![surface]) };
    let mut triangles = vec![Vec::new(); materials.len() + 1];
    for (triangle, &face) in (0..).zip(&faces.polygons) {
        let number = numbers.get(face as usize);
        triangles[if number >= 0.0 { materials.len().min(number as usize) } else { materials.len() }].push(triangle);
    }
    let part = |(number, picks): (usize, &Vec<u32>)| {
        let name = materials.get(number).map(|material| material.name.clone());
        let mut part = Surface {
            material: name.is_some().then_some(MaterialId(number)),
            name: name.unwrap_or_default(),
            ..surface.clone()
        };
        part.gather_elements(picks);
        part
    };
    Ok(triangles.iter().enumerate().filter(|(_, picks)| !picks.is_empty()).map(part).collect())
}

/// The triangles of strips, without the degenerate ones that join strips. An index of -1 also ends
/// a strip.
pub fn strips_to_triangles(column: &Column) -> Vec<u32> {
    let rows = (0..column.starts.len() - 1).map(|row| &column.indices()[column.row(row)]);
    let mut triangles = Vec::new();
    for strip in rows.flat_map(|row| row.split(|&index| index == NONE)) {
        for (step, window) in strip.windows(3).enumerate() {
            let [a, b, c] = [window[0], window[1], window[2]];
            if a != b && b != c && a != c {
                triangles.extend(if step % 2 == 0 { [a, b, c] } else { [b, a, c] });
            }
        }
    }
    triangles
}
