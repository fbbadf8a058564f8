//! Reads a file into a scene.

use mesh_core::{
    Carried, Code, Material, MaterialId, Mesh, Scene, Surface, Texture, TextureRole, TextureSlot, Topology, Warnings,
    counted,
};
use mesh_geom::dedup::Used;

use super::read_faces::{read_faces, strips_to_triangles};
use super::read_vertices::read_vertices;
use super::table::Table;
use super::{COLORS, Origin, columns, header};
use crate::budget::Budget;
use crate::cursor::{self, Cursor, Scalar};
use crate::text::{REENCODED, excerpt, is_utf16};
use crate::{Assets, ReadOptions, Result, Source, decode_text, far, textures};

/// How much of a file is searched for texture references.
const MAX_HEADER_BYTES: usize = 1 << 20;

pub fn follow_references(source: &Source, assets: &Assets) {
    let Ok(head) = source.slice(0, MAX_HEADER_BYTES) else { return };
    let head = if is_utf16(&head) { decode_text(&head).into_owned().into_bytes().into() } else { head };
    let Ok(header) = header::parse(&mut Cursor::new(&head)) else { return };
    for reference in header.textures {
        drop(assets.find_texture(assets.folder(), &reference));
    }
}

pub fn read(source: &Source, assets: &Assets, options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    let bytes = cursor::load(source)?;
    let cursor = &mut Cursor::new(&bytes);
    let header = header::parse(cursor)?;
    let header_bytes = &bytes[..bytes.len() - cursor.rest().len()];
    if options.for_replacing && std::str::from_utf8(header_bytes).is_err() {
        warnings.add(Code::Renamed, format!("the header {REENCODED}"));
    }
    let vertices = header.elements.iter().find(|element| element.name.eq_ignore_ascii_case("vertex"));
    let vertex_count = vertices.map_or(0, |element| element.count);
    let mut tables = Vec::new();
    for element in &header.elements {
        let columns = columns::read(cursor, element, vertex_count)?;
        tables.push(Table { name: element.name.clone(), count: element.count, columns });
    }
    if !cursor.word().is_empty() {
        warnings.add_at(Code::IgnoredInput, cursor.place(), "the file goes on after the elements that it declares");
    }
    let mut origin = Origin { is_text: cursor.is_text(), comments: header.comments, ..Origin::default() };
    drop(bytes);
    if options.for_replacing {
        warn_of_rounded_doubles(&tables, warnings);
    }

    let mut known = ["vertex", "face", "tristrips", "edge"].map(|name| {
        let found = tables.iter().position(|table| table.name.eq_ignore_ascii_case(name));
        found.map(|found| tables.remove(found)).unwrap_or_default()
    });
    let [vertices, faces, strips, edges] = &mut known;
    let is_cloud = faces.count + strips.count + edges.count == 0;
    let (shared, offset, present) = read_vertices(vertices, is_cloud, &mut origin, options, warnings)?;
    let mut scene = Scene::default();
    let budget = Budget::for_stored(source.size(), &options.limits);
    for reference in &header.textures {
        let found = assets.find_texture(assets.folder(), reference);
        if let Ok(path) = &found {
            budget.add_file(path)?;
        }
        let image = textures::fetch(reference, found, "comment TextureFile", options, warnings);
        let name = image.name.clone();
        let texture = Texture { image: Some(scene.images.add(image)), ..Texture::default() };
        let textures = vec![TextureSlot::new(TextureRole::BaseColor, scene.textures.add(texture))];
        scene.materials.push(Material { textures, ..Material::named(name) });
    }
    let shared = Surface { material: (!scene.materials.is_empty()).then_some(MaterialId(0)), ..shared };

    if options.for_replacing && COLORS.iter().any(|names| faces.find(names[0], false).is_some()) {
        warnings.add(Code::LostAttribute, "the colours of faces become vertex colours, which splits the vertices");
    }
    let mut surfaces = read_faces(faces, &shared, &scene.materials, &mut origin, warnings)?;
    let with = |topology, indices: Vec<u32>| Surface { topology, position_indices: indices.into(), ..shared.clone() };
    surfaces.extend(strips.take_indices()?.map(|indices| with(Topology::Triangles, strips_to_triangles(&indices))));
    if let Some([from, to]) = edges.take_group(&[["vertex1", "vertex2"]]) {
        let ends = from.indices().iter().zip(to.indices()).flat_map(|(&from, &to)| [from, to]);
        surfaces.push(with(Topology::Lines, ends.collect()));
    }
    surfaces.retain(|surface| surface.element_count() > 0);
    if surfaces.is_empty() {
        surfaces.push(with(Topology::Points, present));
    }
    if surfaces.len() > 1 {
        let lists: Vec<&[u32]> = surfaces.iter().map(|surface| &surface.position_indices[..]).collect();
        if let unused @ 1.. = vertex_count - Used::by(&lists).items.len() {
            let message = format!("it becomes several surfaces, which leaves out {}", counted(unused, "unused vertex"));
            warnings.add(Code::IgnoredInput, message);
        }
    }
    if surfaces.len() > 1 || (is_cloud && surfaces[0].element_count() < vertex_count) {
        for surface in &mut surfaces {
            surface.drop_unused();
        }
    }
    let unread = known.iter().chain(&tables).filter(|table| table.count > 0);
    let unread: Vec<String> =
        unread.flat_map(|table| table.columns.iter().map(|column| format!("{}.{}", table.name, column.name))).collect();
    if !unread.is_empty() {
        warnings.add(Code::IgnoredInput, format!("properties are left out: {}", excerpt(&unread.join(", "))));
    }
    scene.add_mesh(Mesh { surfaces, ..Mesh::default() });
    far::place_at(&mut scene, offset);
    scene.carried = Carried::new(origin);
    Ok(scene)
}

/// Warns about colours and face UVs that lose digits, since the model holds them in 32 bits.
fn warn_of_rounded_doubles(tables: &[Table], warnings: &mut Warnings) {
    for column in tables.iter().flat_map(|table| &table.columns).filter(|column| column.scalar == Scalar::F64) {
        let mut names = COLORS.as_flattened().iter().chain(&["texcoord"]);
        let is_rounded = |value: f64| f64::from(value as f32) != value;
        if names.any(|name| column.name.eq_ignore_ascii_case(name))
            && (0..column.len()).any(|at| is_rounded(column.get(at)))
        {
            warnings.add(Code::PrecisionLoss, format!("property '{}' is rounded to 32-bit floats", column.name));
        }
    }
}
