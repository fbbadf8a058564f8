//! Writes a scene. All surfaces share one list of vertices, which has every property that any of
//! them has.

use std::fmt::Write as _;

use glam::{DVec3, DVec4, Vec2, Vec4};
use mesh_core::{
    Attribute, Code, Component, Material, Scene, Shape, Surface, TextureRole, Topology, UniqueNames, UvTransform,
    Warnings, counted,
};
use mesh_geom::dedup::look_up;
use mesh_geom::polygon;

use super::header::TYPES;
use super::{COLORS, NORMALS, Origin, POSITION, UVS};
use crate::cursor::Scalar;
use crate::faces::share_equal_vertices;
use crate::sink::write_rows;
use crate::text::on_one_line;
use crate::textures::TextureFiles;
use crate::{Error, ErrorKind, Result, Sink, WriteOptions, number};

/// A surface prepared for writing, with a single index list.
struct Part {
    surface: Surface,
    first_vertex: u32,
    /// Empty unless UVs are written with the faces.
    corner_uvs: Vec<Vec2>,
    /// The index of its texture, or -1.
    texture: i32,
    /// The corners of all its faces, and where each face starts among them.
    corners: Vec<u32>,
    starts: Vec<u32>,
}

/// One component of a custom attribute, which PLY stores as a property of its own.
struct CustomProperty<'a> {
    property: String,
    attribute: &'a Attribute,
    component_index: usize,
}

#[derive(Clone, Copy)]
struct Encoder {
    is_text: bool,
}

impl Encoder {
    fn put(self, out: &mut Vec<u8>, scalar: Scalar, value: f64) {
        match (self.is_text, scalar) {
            (true, Scalar::F32) => number::write(out, value as f32),
            (true, Scalar::F64) => number::write(out, value),
            (false, Scalar::F64) => out.extend(value.to_le_bytes()),
            (true, _) => out.extend_from_slice(itoa::Buffer::new().format(value as i64).as_bytes()),
            (false, Scalar::F32) => out.extend((value as f32).to_le_bytes()),
            (false, _) => out.extend_from_slice(&(value as i64).to_le_bytes()[..scalar.size()]),
        }
        if self.is_text {
            out.push(b' ');
        }
    }

    fn floats<const N: usize>(self, out: &mut Vec<u8>, values: [f32; N]) {
        for value in values {
            self.put(out, Scalar::F32, value.into());
        }
    }

    fn put_each<const N: usize>(self, out: &mut Vec<u8>, scalar: Scalar, values: [f64; N]) {
        for value in values {
            self.put(out, scalar, value);
        }
    }

    /// Appends a UV, with V flipped to run up.
    fn uv(self, out: &mut Vec<u8>, uv: Vec2) {
        self.floats(out, [uv.x]);
        if self.is_text {
            number::write_flipped(out, uv.y);
            out.push(b' ');
        } else {
            self.floats(out, [1.0 - uv.y]);
        }
    }

    /// In text, turns the space after the last value into a line end.
    fn end_row(self, out: &mut [u8]) {
        if self.is_text
            && let Some(space) = out.last_mut()
        {
            *space = b'\n';
        }
    }
}

pub fn write(scene: &Scene, sink: &mut dyn Sink, options: &WriteOptions, warnings: &mut Warnings) -> Result<()> {
    let new = Origin::default();
    let origin = scene.carried.get::<Origin>().unwrap_or(&new);
    let encoder = Encoder { is_text: options.text.unwrap_or(origin.is_text) };
    let (texture_paths, texture_of) = place_textures(scene, sink, options, warnings)?;
    let texture = |surface: &Surface| surface.material.map_or(-1, |material| texture_of[material]);
    let numbers_textures = !texture_paths.is_empty() && scene.surfaces().any(|surface| texture(surface) != 0);
    let has_uvs = scene.surfaces().any(|surface| surface.uv_set(0).is_some());
    let only_faces = scene.surfaces().all(|surface| surface.topology == Topology::Triangles);
    let uvs_on_faces = has_uvs && only_faces && (origin.has_corner_uvs || numbers_textures);
    let mut parts: Vec<Part> =
        scene.surfaces().map(|surface| Part::new(surface, texture(surface), uvs_on_faces)).collect();
    let mut vertex_count = 0;
    for part in &mut parts {
        part.first_vertex = vertex_count as u32;
        vertex_count += part.surface.positions.len();
    }
    if vertex_count > i32::MAX as usize {
        return Err(Error::new(ErrorKind::TooLarge, format!("PLY holds {} vertices", i32::MAX)));
    }
    warn_of_joining(&parts, warnings);

    let has_normals = parts
        .iter()
        .any(|part| !part.surface.normals.is_empty() || (origin.has_zero_normals && part.surface.has_splats()));
    let colors = || parts.iter().filter_map(|part| part.surface.color_sets.first()).flat_map(|set| set.iter());
    let channels = colors().map(|color| if color.w == 1.0 { 3 } else { 4 }).max().unwrap_or(0);
    let is_fine =
        origin.has_fine_colors || colors().any(|color| color.min_element() < 0.0 || color.max_element() > 1.0);
    let color_type = if is_fine { Scalar::F32 } else { Scalar::U8 };
    let float_type = |is_double: bool| if is_double { Scalar::F64 } else { Scalar::F32 };
    let position_type =
        float_type(origin.has_double_positions || scene.surfaces().any(|surface| needs_doubles(surface, encoder)));
    let normal_type = float_type(!origin.normals.is_empty());
    let uv_type = float_type(!origin.uvs.is_empty());
    let customs = customs(&parts, warnings);
    let face_count: usize = parts.iter().map(|part| part.starts.len() - 1).sum();
    let lines = || parts.iter().filter(|part| part.surface.topology == Topology::Lines);
    let edge_count: usize = lines().map(|part| part.surface.element_count()).sum();

    let mut header = format!("ply\nformat {} 1.0\n", if encoder.is_text { "ascii" } else { "binary_little_endian" });
    for line in &origin.comments {
        _ = writeln!(header, "{}", on_one_line(line));
    }
    for path in &texture_paths {
        _ = writeln!(header, "comment TextureFile {path}");
    }
    _ = writeln!(header, "element vertex {vertex_count}");
    let mut declare = |scalar: Scalar, names: &[&str]| {
        let spelled = TYPES.iter().find(|(known, _)| *known == scalar).map_or("", |(_, names)| names[0]);
        for name in names {
            _ = writeln!(header, "property {spelled} {name}");
        }
    };
    declare(position_type, &POSITION);
    declare(normal_type, if has_normals { &NORMALS[0] } else { &[] });
    declare(uv_type, if has_uvs && !uvs_on_faces { &UVS[0] } else { &[] });
    declare(color_type, &COLORS[0][..channels]);
    for custom in &customs {
        declare(custom.scalar(), &[&custom.property]);
    }
    if face_count > 0 {
        _ = writeln!(header, "element face {face_count}\nproperty list uchar int vertex_indices");
        header += if uvs_on_faces { "property list uchar float texcoord\n" } else { "" };
        header += if numbers_textures { "property int texnumber\n" } else { "" };
    }
    if edge_count > 0 {
        _ = writeln!(header, "element edge {edge_count}\nproperty int vertex1\nproperty int vertex2");
    }
    let out = sink.main()?;
    writeln!(out, "{header}end_header")?;

    for Part { surface, .. } in &parts {
        let own: Vec<_> = customs
            .iter()
            .map(|custom| surface.custom.iter().find(|own| is_same_attribute(own, custom.attribute)))
            .collect();
        write_rows(out, surface.positions.len(), |row, vertex| {
            encoder.put_each(row, position_type, surface.position(vertex).into());
            if has_normals {
                let normal = surface.normals.get(vertex).copied().unwrap_or_default();
                encoder.put_each(row, normal_type, origin.normals.find(vertex, normal).unwrap_or(normal.into()).into());
            }
            if has_uvs && !uvs_on_faces {
                let uv = surface.uv_set(0).map_or(Vec2::Y, |uvs| uvs[vertex]);
                match origin.uvs.find(vertex, uv.extend(0.0)) {
                    Some(stored) => encoder.put_each(row, uv_type, stored.truncate().into()),
                    None if uv_type == Scalar::F64 => {
                        encoder.put_each(row, uv_type, [uv.x.into(), 1.0 - f64::from(uv.y)])
                    }
                    None => encoder.uv(row, uv),
                }
            }
            let color = surface.color_sets.first().and_then(|set| set.get(vertex)).copied().unwrap_or(Vec4::ONE);
            let color = if is_fine { color } else { (color * 255.0).round() };
            for &value in &color.to_array()[..channels] {
                encoder.put(row, color_type, value.into());
            }
            for (custom, own) in customs.iter().zip(&own) {
                encoder.put(row, custom.scalar(), own.map_or(0.0, |own| own.value(vertex, custom.component_index)));
            }
            encoder.end_row(row);
        })?;
    }
    for part in &parts {
        write_rows(out, part.starts.len() - 1, |row, face| {
            let corners = &part.corners[part.starts[face] as usize..part.starts[face + 1] as usize];
            encoder.put(row, Scalar::U8, corners.len() as f64);
            for &corner in corners {
                encoder.put(row, Scalar::I32, part.vertex(corner as usize));
            }
            if uvs_on_faces {
                encoder.put(row, Scalar::U8, 2.0 * corners.len() as f64);
                for &corner in corners {
                    encoder.uv(row, part.corner_uvs.get(corner as usize).copied().unwrap_or(Vec2::Y));
                }
            }
            if numbers_textures {
                encoder.put(row, Scalar::I32, part.texture.into());
            }
            encoder.end_row(row);
        })?;
    }
    for part in lines() {
        write_rows(out, part.surface.element_count(), |row, line| {
            encoder.put_each(row, Scalar::I32, [part.vertex(2 * line), part.vertex(2 * line + 1)]);
            encoder.end_row(row);
        })?;
    }
    Ok(())
}

/// Whether positions must be written as doubles. Far from the origin, the shortest text of a float
/// may be millimetres from its value, so text needs doubles even where floats are exact.
fn needs_doubles(surface: &Surface, encoder: Encoder) -> bool {
    let is_rounded = |row: usize| surface.position(row) != surface.positions[row].as_dvec3();
    surface.has_precise_positions() && (encoder.is_text || (0..surface.positions.len()).any(is_rounded))
}

impl Part {
    fn new(source: &Surface, texture: i32, uvs_on_faces: bool) -> Self {
        let mut surface = source.clone();
        let mut corner_uvs = Vec::new();
        if uvs_on_faces && let Some(uvs) = source.uv_set(0) {
            corner_uvs = look_up(uvs, source.corner_vertices());
            surface.uv_sets.clear();
            if surface.vertex_indices.is_some() {
                share_equal_vertices(&mut surface);
            }
        }
        surface.make_single_index();
        if surface.topology == Topology::Points {
            let points = surface.position_indices.clone();
            surface.gather_positions(&points);
            surface.gather_vertices(&points);
        }
        let (corners, starts) = faces(source);
        Self { surface, first_vertex: 0, corner_uvs, texture, corners, starts }
    }

    fn vertex(&self, corner: usize) -> f64 {
        (self.first_vertex + self.surface.position_indices[corner]).into()
    }
}

/// The corners of the surface's faces, and where each face starts among them. The triangles of a
/// polygon are joined again if they still fit together.
fn faces(surface: &Surface) -> (Vec<u32>, Vec<u32>) {
    /// Twice this must fit the byte that counts a face's texture coordinates.
    const MAX_CORNERS: usize = 127;
    let count = surface.triangles().len();
    let mut corners = Vec::with_capacity(3 * count);
    let mut starts = vec![0];
    let mut first = 0;
    let key = |corner: usize| (surface.position_indices[corner], surface.corner_vertices()[corner]);
    while first < count {
        let same = surface
            .polygons
            .get(first..)
            .unwrap_or_default()
            .iter()
            .take_while(|&&polygon| polygon == surface.polygons[first]);
        let run = first..first + same.count().max(1);
        let own = 3 * run.start..3 * run.end;
        let mut outline = None;
        if (2..=MAX_CORNERS - 2).contains(&run.len()) {
            let triangles: Vec<_> =
                run.clone().map(|triangle| [0, 1, 2].map(|corner| key(3 * triangle + corner))).collect();
            outline = polygon::outline(&triangles);
        }
        if let Some(outline) = outline {
            for wanted in outline {
                corners.extend(own.clone().find(|&corner| key(corner) == wanted).map(|corner| corner as u32));
            }
            starts.push(corners.len() as u32);
        } else {
            starts.extend((1..=run.len()).map(|triangle| (corners.len() + 3 * triangle) as u32));
            corners.extend(own.map(|corner| corner as u32));
        }
        first = run.end;
    }
    (corners, starts)
}

fn warn_of_joining(parts: &[Part], warnings: &mut Warnings) {
    let mut kinds: Vec<_> = parts.iter().map(|part| (part.surface.topology.corners(), part.texture)).collect();
    kinds.sort_unstable();
    kinds.dedup();
    if kinds.len() < parts.len() {
        warnings.add(Code::LostData, format!("PLY joins the {} surfaces", parts.len()));
    }
    let points = parts.iter().filter(|part| part.surface.topology == Topology::Points);
    let points: usize = points.map(|part| part.surface.element_count()).sum();
    if points > 0 && parts.iter().any(|part| part.surface.topology != Topology::Points) {
        let points = counted(points, "point");
        warnings
            .add(Code::LostGeometry, format!("beside faces or lines, PLY holds the {points} only as unused vertices"));
    }
}

/// Places the base colour textures. Returns their paths, and for each material its index among them
/// or -1.
fn place_textures(
    scene: &Scene,
    sink: &mut dyn Sink,
    options: &WriteOptions,
    warnings: &mut Warnings,
) -> Result<(Vec<String>, Vec<i32>)> {
    let mut files = TextureFiles::new(scene, options);
    let mut images = vec![None; scene.images.len()];
    let mut paths = Vec::new();
    let mut numbers = Vec::new();
    let mut reduced = 0;
    for material in &scene.materials {
        let texture = scene.texture_of(material, TextureRole::BaseColor).filter(|texture| {
            let image = &scene.images[texture.image];
            let can_be_named =
                if image.data.is_empty() { !image.reference.is_empty() } else { sink.location().is_some() };
            can_be_named && texture.uv_set == 0 && texture.transform == UvTransform::IDENTITY
        });
        reduced += usize::from(texture.is_none() || !is_only_a_texture(material));
        let Some(number) = texture.map(|texture| texture.image) else {
            numbers.push(-1);
            continue;
        };
        if images[number].is_none() {
            let image = &scene.images[number];
            paths.push(if image.data.is_empty() { on_one_line(&image.reference) } else { files.place(image, sink)? });
            images[number] = Some(paths.len() as i32 - 1);
        }
        numbers.push(images[number].unwrap_or(-1));
    }
    if reduced > 0 {
        let materials = counted(reduced, "material");
        warnings.add(
            Code::LostMaterial,
            format!("PLY holds only a base colour texture, in a file, so the rest of {materials} is left out"),
        );
    }
    Ok((paths, numbers))
}

fn is_only_a_texture(material: &Material) -> bool {
    let numbers = (material.base_color, material.metallic, material.roughness, material.emissive);
    let has_one_plain_texture =
        matches!(&material.textures[..], [slot] if slot.adjustment == mesh_core::Adjustment::NONE);
    numbers == (DVec4::ONE, 0.0, 1.0, DVec3::ZERO)
        && has_one_plain_texture
        && material.transmission == 0.0
        && material.phong.is_empty()
}

fn is_same_attribute(a: &Attribute, b: &Attribute) -> bool {
    (&a.name, a.component, a.shape, a.normalized) == (&b.name, b.component, b.shape, b.normalized)
}

/// A property for each component of each custom attribute, named so that it cannot be taken for a
/// standard one.
fn customs<'a>(parts: &'a [Part], warnings: &mut Warnings) -> Vec<CustomProperty<'a>> {
    let mut names = UniqueNames::ignoring_case();
    let reserved = [&POSITION[..], &NORMALS[0], &UVS[0], &COLORS[0]].concat();
    for name in reserved {
        names.claim(name);
    }
    let mut customs: Vec<CustomProperty> = Vec::new();
    for attribute in parts.iter().flat_map(|part| &part.surface.custom) {
        let Shape::Vector(width) = attribute.shape else {
            warnings.add(Code::LostAttribute, format!("PLY cannot hold attribute {}, a matrix", attribute.name));
            continue;
        };
        if customs.iter().any(|known| is_same_attribute(known.attribute, attribute)) {
            continue;
        }
        let bare = attribute.name.strip_prefix('_').filter(|rest| !rest.is_empty()).unwrap_or(&attribute.name);
        let word = on_one_line(bare).replace(char::is_whitespace, "_");
        for component_index in 0..width {
            let wanted =
                if width == 1 && !word.is_empty() { word.clone() } else { format!("{word}_{component_index}") };
            let property = names.claim(&wanted);
            if word != bare || property != wanted {
                warnings.add(Code::Renamed, format!("attribute {} is written as '{property}'", attribute.name));
            }
            customs.push(CustomProperty { property, attribute, component_index });
        }
    }
    customs
}

impl CustomProperty<'_> {
    fn scalar(&self) -> Scalar {
        match self.attribute.component {
            _ if self.attribute.normalized => Scalar::F32,
            Component::I8 => Scalar::I8,
            Component::U8 => Scalar::U8,
            Component::I16 => Scalar::I16,
            Component::U16 => Scalar::U16,
            Component::I32 => Scalar::I32,
            Component::U32 => Scalar::U32,
            Component::F64 => Scalar::F64,
            Component::F32 => Scalar::F32,
        }
    }
}
