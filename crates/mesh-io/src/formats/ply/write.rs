//! All surfaces share one list of vertices, with every property that any of them has.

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

/// A surface with one index list.
struct Part {
    surface: Surface,
    first_vertex: u32,
    /// Empty unless UVs are written with the faces.
    corner_uvs: Vec<Vec2>,
    /// The number of its texture, or -1.
    texture: i32,
    /// The corners of all its faces, and where each face starts among them.
    corners: Vec<u32>,
    starts: Vec<u32>,
}

/// One number of a custom attribute.
struct Custom<'a> {
    property: String,
    attribute: &'a Attribute,
    lane: usize,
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
        out.extend(self.is_text.then_some(b' '));
    }

    fn floats<const N: usize>(self, out: &mut Vec<u8>, values: [f32; N]) {
        values.into_iter().for_each(|value| self.put(out, Scalar::F32, value.into()));
    }

    fn put_each<const N: usize>(self, out: &mut Vec<u8>, scalar: Scalar, values: [f64; N]) {
        for value in values {
            self.put(out, scalar, value);
        }
    }

    /// V runs upward in the file.
    fn uv(self, out: &mut Vec<u8>, uv: Vec2) {
        self.floats(out, [uv.x]);
        if self.is_text {
            number::write_flipped(out, uv.y);
            out.push(b' ');
        } else {
            self.floats(out, [1.0 - uv.y]);
        }
    }

    fn end_row(self, out: &mut [u8]) {
        out.last_mut().filter(|_| self.is_text).into_iter().for_each(|space| *space = b'\n');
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
    let mut parts: Vec<Part> = scene.surfaces().map(|it| Part::new(it, texture(it), uvs_on_faces)).collect();
    let mut vertex_count = 0;
    for part in &mut parts {
        part.first_vertex = vertex_count as u32;
        vertex_count += part.surface.positions.len();
    }
    if vertex_count > i32::MAX as usize {
        return Err(Error::new(ErrorKind::TooLarge, format!("PLY holds {} vertices", i32::MAX)));
    }
    warn_of_joining(&parts, warnings);

    let has_normals = parts.iter().any(|part| !part.surface.normals.is_empty());
    let colors = || parts.iter().filter_map(|part| part.surface.color_sets.first()).flat_map(|set| set.iter());
    let channels = colors().map(|color| if color.w == 1.0 { 3 } else { 4 }).max().unwrap_or(0);
    let is_fine =
        origin.has_fine_colors || colors().any(|color| color.min_element() < 0.0 || color.max_element() > 1.0);
    let color_type = if is_fine { Scalar::F32 } else { Scalar::U8 };
    let float_type = |is_double: bool| if is_double { Scalar::F64 } else { Scalar::F32 };
    let position_type =
        float_type(origin.has_double_positions || scene.surfaces().any(|it| needs_doubles(it, encoder)));
    let (normal_type, uv_type) = (float_type(!origin.normals.is_empty()), float_type(!origin.uvs.is_empty()));
    let customs = customs(&parts, warnings);
    let face_count: usize = parts.iter().map(|part| part.starts.len() - 1).sum();
    let lines = || parts.iter().filter(|part| part.surface.topology == Topology::Lines);
    let edge_count: usize = lines().map(|part| part.surface.element_count()).sum();

    let mut header = format!("ply\nformat {} 1.0\n", if encoder.is_text { "ascii" } else { "binary_little_endian" });
    origin.comments.iter().for_each(|line| _ = writeln!(header, "{}", on_one_line(line)));
    texture_paths.iter().for_each(|path| _ = writeln!(header, "comment TextureFile {path}"));
    _ = writeln!(header, "element vertex {vertex_count}");
    let mut declare = |scalar: Scalar, names: &[&str]| {
        let spelled = TYPES.iter().find(|(known, _)| *known == scalar).map_or("", |(_, names)| names[0]);
        names.iter().for_each(|name| _ = writeln!(header, "property {spelled} {name}"));
    };
    declare(position_type, &POSITION);
    declare(normal_type, if has_normals { &NORMALS[0] } else { &[] });
    declare(uv_type, if has_uvs && !uvs_on_faces { &UVS[0] } else { &[] });
    declare(color_type, &COLORS[0][..channels]);
    customs.iter().for_each(|custom| declare(custom.scalar(), &[&custom.property]));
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
        let own: Vec<_> = customs.iter().map(|it| surface.custom.iter().find(|own| alike(own, it.attribute))).collect();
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
            color.to_array()[..channels].iter().for_each(|&value| encoder.put(row, color_type, value.into()));
            for (custom, own) in customs.iter().zip(&own) {
                encoder.put(row, custom.scalar(), own.map_or(0.0, |own| own.value(vertex, custom.lane)));
            }
            encoder.end_row(row);
        })?;
    }
    for part in &parts {
        write_rows(out, part.starts.len() - 1, |row, face| {
            let corners = &part.corners[part.starts[face] as usize..part.starts[face + 1] as usize];
            encoder.put(row, Scalar::U8, corners.len() as f64);
            corners.iter().for_each(|&corner| encoder.put(row, Scalar::I32, part.vertex(corner as usize)));
            if uvs_on_faces {
                encoder.put(row, Scalar::U8, 2.0 * corners.len() as f64);
                let uv = |&corner: &u32| part.corner_uvs.get(corner as usize).copied().unwrap_or(Vec2::Y);
                corners.iter().for_each(|corner| encoder.uv(row, uv(corner)));
            }
            if numbers_textures {
                encoder.put(row, Scalar::I32, part.texture.into());
            }
            encoder.end_row(row);
        })?;
    }
    for part in lines() {
        write_rows(out, part.surface.element_count(), |row, line| {
            (0..2).for_each(|end| encoder.put(row, Scalar::I32, part.vertex(2 * line + end)));
            encoder.end_row(row);
        })?;
    }
    Ok(())
}

/// The shortest text of a far float may lie millimetres from it, so text needs doubles even for those.
fn needs_doubles(surface: &Surface, encoder: Encoder) -> bool {
    let is_rounded = |row: usize| surface.position(row) != surface.positions[row].as_dvec3();
    surface.has_precise_positions() && (encoder.is_text || (0..surface.positions.len()).any(is_rounded))
}

impl Part {
    fn new(source: &Surface, texture: i32, uvs_on_faces: bool) -> Self {
        let (mut surface, mut corner_uvs) = (source.clone(), Vec::new());
        if let Some(uvs) = source.uv_set(0).filter(|_| uvs_on_faces) {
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

/// The corners of the surface's polygons, whole where they still fit together, and where each polygon starts.
fn faces(surface: &Surface) -> (Vec<u32>, Vec<u32>) {
    /// Twice this fits the byte that counts a face's texture coordinates.
    const MOST_CORNERS: usize = 127;
    let (count, mut first) = (surface.triangles().len(), 0);
    let (mut corners, mut starts) = (Vec::with_capacity(3 * count), vec![0]);
    let key = |corner: usize| (surface.position_indices[corner], surface.corner_vertices()[corner]);
    while first < count {
        let same =
            surface.polygons.get(first..).unwrap_or_default().iter().take_while(|&&it| it == surface.polygons[first]);
        let run = first..first + same.count().max(1);
        let own = 3 * run.start..3 * run.end;
        let whole = (2..=MOST_CORNERS - 2).contains(&run.len()).then(|| {
            polygon::outline(&run.clone().map(|it| [0, 1, 2].map(|corner| key(3 * it + corner))).collect::<Vec<_>>())
        });
        if let Some(outline) = whole.flatten() {
            corners.extend(
                outline.iter().filter_map(|&wanted| own.clone().find(|&it| key(it) == wanted)).map(|it| it as u32),
            );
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

/// The path of each base colour texture, and each material's number among them or -1.
fn place_textures(
    scene: &Scene,
    sink: &mut dyn Sink,
    options: &WriteOptions,
    warnings: &mut Warnings,
) -> Result<(Vec<String>, Vec<i32>)> {
    let (mut files, mut images, mut paths, mut numbers) =
        (TextureFiles::new(scene, options), vec![None; scene.images.len()], Vec::new(), Vec::new());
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
        warnings.add(Code::LostMaterial, format!("of {materials}, PLY holds at most a base colour texture, in a file"));
    }
    Ok((paths, numbers))
}

fn is_only_a_texture(material: &Material) -> bool {
    let numbers = (material.base_color, material.metallic, material.roughness, material.emissive);
    numbers == (DVec4::ONE, 0.0, 1.0, DVec3::ZERO) && material.textures.len() == 1 && material.phong.is_empty()
}

fn alike(a: &Attribute, b: &Attribute) -> bool {
    (&a.name, a.component, a.shape, a.normalized) == (&b.name, b.component, b.shape, b.normalized)
}

/// A property for each number of each custom attribute, named so that none takes another's meaning.
fn customs<'a>(parts: &'a [Part], warnings: &mut Warnings) -> Vec<Custom<'a>> {
    let mut names = UniqueNames::ignoring_case();
    let reserved = [&POSITION[..], &NORMALS[0], &UVS[0], &COLORS[0]].concat();
    reserved.into_iter().for_each(|name| drop(names.claim(name)));
    let mut customs: Vec<Custom> = Vec::new();
    for attribute in parts.iter().flat_map(|part| &part.surface.custom) {
        let Shape::Vector(width) = attribute.shape else {
            warnings.add(Code::LostAttribute, format!("PLY cannot hold attribute {}, a matrix", attribute.name));
            continue;
        };
        if customs.iter().any(|known| alike(known.attribute, attribute)) {
            continue;
        }
        let bare = attribute.name.strip_prefix('_').filter(|rest| !rest.is_empty()).unwrap_or(&attribute.name);
        let word = on_one_line(bare).replace(char::is_whitespace, "_");
        for lane in 0..width {
            let wanted = if width == 1 && !word.is_empty() { word.clone() } else { format!("{word}_{lane}") };
            let property = names.claim(&wanted);
            if word != bare || property != wanted {
                warnings.add(Code::Renamed, format!("attribute {} is written as '{property}'", attribute.name));
            }
            customs.push(Custom { property, attribute, lane });
        }
    }
    customs
}

impl Custom<'_> {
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
