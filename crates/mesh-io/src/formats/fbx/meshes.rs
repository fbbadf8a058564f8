//! Converts an FBX geometry to a mesh, with a surface for each material and kind of element.

use glam::{DVec3, Vec2, Vec3, Vec4};
use mesh_core::{Code, MaterialId, Mesh, Stream, Surface, Topology, Warnings, counted};
use mesh_geom::dedup::{Used, look_up};

use super::{morphs, skins, vector};
use crate::budget::Budget;
use crate::faces::{Faces, share_equal_vertices};
use crate::{Error, ReadOptions, Result, far};

/// Returns the mesh, and the origin that its positions are relative to. `materials` has an entry
/// for each material slot.
pub fn read(
    source: &ufbx::Mesh,
    node_name: &str,
    materials: &[MaterialId],
    budget: &Budget,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<(Mesh, DVec3)> {
    let points: Vec<DVec3> = source.vertices.iter().map(|&point| vector(point)).collect();
    if !points.iter().all(|point| point.as_vec3().is_finite()) {
        return Err(Error::invalid("a position is not a finite 32-bit number"));
    }
    let sets = source.uv_sets.len() + source.color_sets.len();
    // Each corner takes two indices, and up to four floats for each set.
    budget.spend(3 * source.num_triangles, 8 + 16 * sets)?;
    let point_count = points.len();
    let far::Narrowed { positions, precise, origin } = far::narrow(points, far::Stored::Binary, options);
    let name = if source.element.name.is_empty() { node_name } else { &source.element.name }.to_owned();
    let place = format!("mesh '{node_name}'");
    let shapes = morphs::shapes(source);
    let whole = Surface {
        name: name.clone(),
        positions,
        precise_positions: precise,
        weights: skins::weights(source, budget, &place, warnings)?,
        morphs: shapes.iter().map(|shape| shape.morph(point_count, budget)).collect::<Result<_>>()?,
        ..Surface::default()
    };
    if source.face_hole.iter().any(|&is_hole| is_hole) {
        warnings.add_at(Code::IgnoredInput, &place, "faces that are marked as holes are read as ordinary faces");
    }

    let mut surfaces = Vec::new();
    for part in &source.material_parts {
        let mut faces = Faces::default();
        let mut lines = Vec::new();
        let mut point_corners = Vec::new();
        for &number in &part.face_indices {
            let ufbx::Face { index_begin: first, num_indices: count } = source.faces[number as usize];
            let corners = first as usize..(first + count) as usize;
            match count {
                1 => point_corners.push(first),
                2 => lines.extend([first, first + 1]),
                _ => faces.add(number as usize, corners, &source.vertex_indices, &whole.positions),
            }
        }
        let material = materials.get(part.index as usize).copied();
        let kinds = [
            (Topology::Triangles, faces.runs(), faces.corners),
            (Topology::Lines, Stream::default(), lines),
            (Topology::Points, Stream::default(), point_corners),
        ];
        for (topology, polygons, corners) in kinds.into_iter().filter(|(.., corners)| !corners.is_empty()) {
            let mut surface = Surface { material, topology, polygons, ..whole.clone() };
            fill_corners(&mut surface, source, &corners);
            surfaces.push(surface);
        }
    }
    if surfaces.len() > 1 {
        let mut is_used = vec![false; point_count];
        for &index in surfaces.iter().flat_map(|surface| surface.position_indices.iter()) {
            is_used[index as usize] = true;
        }
        if let unused @ 1.. = is_used.iter().filter(|&&is_used| !is_used).count() {
            let message =
                format!("it becomes several surfaces, which leaves out {}", counted(unused, "unused position"));
            warnings.add_at(Code::IgnoredInput, &place, message);
        }
        for surface in &mut surfaces {
            let used = Used::by(&[&surface.position_indices]);
            surface.gather_positions(&used.items);
            used.renumber(surface.position_indices.edit());
        }
    } else if surfaces.is_empty() && point_count > 0 {
        let position_indices = (0..point_count as u32).collect();
        let mut cloud = Surface { topology: Topology::Points, position_indices, ..whole };
        for morph in &mut cloud.morphs {
            morph.normals = Stream::default();
        }
        surfaces.push(cloud);
    }
    let morph_weights = shapes.iter().map(|shape| shape.weight(shape.channel.weight)).collect();
    Ok((Mesh { name, surfaces, morph_weights, ..Mesh::default() }, origin))
}

/// Fills in the indices and vertex attributes of `surface` from these `corners` of the file's mesh.
fn fill_corners(surface: &mut Surface, source: &ufbx::Mesh, corners: &[u32]) {
    fn per_corner<S: Copy + Default, T>(
        corners: &[u32],
        indices: &[u32],
        values: &[S],
        convert: impl Fn(S) -> T,
    ) -> Stream<T> {
        let value = |&corner: &u32| values.get(*indices.get(corner as usize)? as usize).copied();
        let corners = if values.is_empty() { &[] } else { corners };
        corners.iter().map(|corner| convert(value(corner).unwrap_or_default())).collect()
    }
    let directions = |attribute: &ufbx::VertexVec3| {
        per_corner(corners, &attribute.indices, &attribute.values, |value| vector(value).as_vec3())
    };
    surface.position_indices = look_up(&source.vertex_indices, corners).into();
    surface.vertex_indices = Some((0..corners.len() as u32).collect());
    surface.normals = directions(&source.vertex_normal);
    let tangents = directions(&source.vertex_tangent);
    let bitangents = directions(&source.vertex_bitangent);
    if !surface.normals.is_empty() {
        // The file's bitangent points up the image, as does the one that a positive sign implies.
        let signed = |((normal, tangent), bitangent): ((&Vec3, &Vec3), &Vec3)| {
            tangent.extend(if normal.cross(*tangent).dot(*bitangent) < 0.0 { -1.0 } else { 1.0 })
        };
        surface.tangents = surface.normals.iter().zip(tangents.iter()).zip(bitangents.iter()).map(signed).collect();
    }
    let uv = |uv: ufbx::Vec2| Vec2::new(uv.x as f32, (1.0 - uv.y) as f32);
    let uvs = source.uv_sets.iter().map(|set| per_corner(corners, &set.vertex_uv.indices, &set.vertex_uv.values, uv));
    surface.uv_sets = uvs.collect();
    while surface.uv_sets.pop_if(|set| set.is_empty()).is_some() {}
    let color = |rgba: ufbx::Vec4| Vec4::from([rgba.x, rgba.y, rgba.z, rgba.w].map(|channel| channel as f32));
    let colors = source
        .color_sets
        .iter()
        .map(|set| per_corner(corners, &set.vertex_color.indices, &set.vertex_color.values, color));
    surface.color_sets = colors.filter(|set| !set.is_empty()).collect();
    // The file gives a morph's normals by position.
    for morph in surface.morphs.iter_mut().filter(|morph| !morph.normals.is_empty()) {
        let picks = if surface.normals.is_empty() { &[][..] } else { &surface.position_indices };
        morph.normals = look_up(&morph.normals, picks).into();
    }
    share_equal_vertices(surface);
}
