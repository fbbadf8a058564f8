//! Columns to a scene.

use glam::{DVec3, Vec2, Vec3, Vec4};
use mesh_core::{
    Attribute, Carried, Code, Component, Material, MaterialId, Mesh, Scene, Shape, Stream, Surface, Texture,
    TextureRole, TextureSlot, Topology, UniqueNames, Warnings, counted,
};
use mesh_geom::NONE;
use mesh_geom::dedup::{Used, look_up};

use super::body::{self, Column};
use super::{COLORS, NORMALS, Origin, POSITION, UVS, header};
use crate::budget::Budget;
use crate::cursor::{self, Cursor, Scalar};
use crate::extra_digits::ExtraDigits;
use crate::faces::{Faces, share_equal_vertices};
use crate::text::{REENCODED, excerpt, is_utf16};
use crate::{Assets, Error, ErrorKind, ReadOptions, Result, Source, decode_text, far, textures};

/// An element whose columns are taken out as they find a meaning.
#[derive(Default)]
struct Table {
    name: String,
    count: usize,
    columns: Vec<Column>,
}

impl Table {
    fn find(&self, name: &str, is_list: bool) -> Option<usize> {
        self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name) && column.is_list() == is_list)
    }

    fn take(&mut self, name: &str, is_list: bool) -> Option<Column> {
        self.find(name, is_list).map(|found| self.columns.remove(found))
    }

    /// The columns of the first of `spellings` that is there in full.
    fn take_group<const N: usize>(&mut self, spellings: &[[&str; N]]) -> Option<[Column; N]> {
        let names = spellings.iter().find(|names| names.iter().all(|name| self.find(name, false).is_some()))?;
        names.iter().filter_map(|name| self.take(name, false)).collect::<Vec<_>>().try_into().ok()
    }

    fn take_indices(&mut self) -> Result<Option<Column>> {
        match self.take("vertex_indices", true).or_else(|| self.take("vertex_index", true)) {
            None if self.count > 0 => Err(Error::invalid(format!("'{}' has no list 'vertex_indices'", self.name))),
            indices => Ok(indices),
        }
    }

    fn take_colors(&mut self, origin: &mut Origin) -> Option<Vec<Vec4>> {
        let [red, green, blue] = self.take_group(&COLORS.map(|[red, green, blue, _]| [red, green, blue]))?;
        let alpha = COLORS.iter().find_map(|names| self.take(names[3], false));
        let channels = [Some(&red), Some(&green), Some(&blue), alpha.as_ref()];
        let most = |column: &Column| (0..self.count).map(|row| column.get(row)).fold(0.0, f64::max);
        let is_bytes = |column: &Column| (0..self.count).all(|row| column.get(row) == f64::from(column.get(row) as u8));
        let rgb = [&red, &green, &blue];
        let floats_are_bytes = rgb.into_iter().all(is_bytes) && rgb.into_iter().any(|column| most(column) > 1.0);
        let full = channels.map(|column| match column {
            Some(column) if column.scalar == Scalar::U16 => 65535.0,
            Some(column) if !column.scalar.is_float() => 255.0,
            Some(column) if floats_are_bytes && (most(column) > 1.0 || rgb.iter().any(|it| it.name == column.name)) => {
                255.0
            }
            _ => 1.0,
        });
        origin.has_fine_colors |= full[0] != 255.0;
        let color = |row| Vec4::from(channels.map(|it| it.map_or(1.0, |it| it.get(row) as f32))) / Vec4::from(full);
        Some((0..self.count).map(color).collect())
    }
}

pub fn follow_references(source: &Source, assets: &Assets) {
    let Ok(head) = source.slice(0, 1 << 20) else { return };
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
        let columns = body::read(cursor, element, vertex_count)?;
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
        found.iter().try_for_each(|path| budget.add_file(path))?;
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
    surfaces.extend(strips.take_indices()?.map(|indices| with(Topology::Triangles, unstrip(&indices))));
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
        surfaces.iter_mut().for_each(Surface::drop_unused);
    }
    let unread = known.iter().chain(&tables).filter(|table| table.count > 0);
    let unread: Vec<String> =
        unread.flat_map(|table| table.columns.iter().map(|it| format!("{}.{}", table.name, it.name))).collect();
    if !unread.is_empty() {
        warnings.add(Code::IgnoredInput, format!("properties are left out: {}", excerpt(&unread.join(", "))));
    }
    scene.add_mesh(Mesh { surfaces, ..Mesh::default() });
    far::place_at(&mut scene, offset);
    scene.carried = Carried::new(origin);
    Ok(scene)
}

/// A surface without elements, the origin of its positions, and the vertices that have a position.
fn read_vertices(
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
    if let Some(first) = first_missing.filter(|_| is_cloud || !options.keep_non_finite) {
        // A depth camera marks the pixels where it saw nothing so.
        let Some(stand_in) = present.first().filter(|_| is_cloud).map(|&row| points[row as usize]) else {
            return Err(Error::invalid("a position is not a finite 32-bit number").at(format!("vertex {first}")));
        };
        let missing = counted(points.len() - present.len(), "point");
        warnings.add(Code::IgnoredInput, format!("left out {missing} without a finite position"));
        points.iter_mut().filter(|point| !point.as_vec3().is_finite()).for_each(|point| *point = stand_in);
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
        } else if has_doubles(&normals) {
            let stored = rows.clone().map(|row| vector(&normals, row));
            origin.normals = ExtraDigits::new(surface.normals.to_vec(), stored.collect());
        }
    }
    if let Some(columns) = table.take_group(&UVS) {
        let stored = rows.map(|row| DVec3::new(columns[0].get(row), columns[1].get(row), 0.0));
        let uvs: Stream<Vec2> = stored.clone().map(|it| uv(it.x, it.y)).collect();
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

/// Colours and the UVs of faces are held in 32 bits, whatever the file has.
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

/// V runs upward in the file.
fn uv(u: f64, v: f64) -> Vec2 {
    Vec2::new(u as f32, (1.0 - v) as f32)
}

/// Its name gets the underscore that marks an application's own attribute in glTF.
fn attribute(column: &Column, names: &mut UniqueNames, warnings: &mut Warnings) -> Attribute {
    let values = || (0..column.len()).map(|row| column.get(row));
    fn pack<T: bytemuck::Pod>(values: impl Iterator<Item = T>) -> Stream<u8> {
        bytemuck::cast_slice(&values.collect::<Vec<T>>()).to_vec().into()
    }
    let all = |convert: fn(f64) -> f64| values().all(|value| convert(value) == value);
    let (component, data) = match column.scalar {
        Scalar::I8 if all(|it| f64::from(it as i8)) => (Component::I8, pack(values().map(|it| it as i8))),
        Scalar::U8 if all(|it| f64::from(it as u8)) => (Component::U8, pack(values().map(|it| it as u8))),
        Scalar::I16 if all(|it| f64::from(it as i16)) => (Component::I16, pack(values().map(|it| it as i16))),
        Scalar::U16 if all(|it| f64::from(it as u16)) => (Component::U16, pack(values().map(|it| it as u16))),
        Scalar::I32 if all(|it| f64::from(it as i32)) => (Component::I32, pack(values().map(|it| it as i32))),
        scalar if !scalar.is_float() && all(|it| f64::from(it as u32)) => {
            (Component::U32, pack(values().map(|it| it as u32)))
        }
        Scalar::F32 => (Component::F32, pack(values().map(|it| it as f32))),
        scalar => {
            /// From here on, a double no longer holds every whole number.
            const LEAST_ROUNDED: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
            if !scalar.is_float() && values().any(|it| it.abs() >= LEAST_ROUNDED) {
                warnings.add(Code::PrecisionLoss, format!("property '{}' is rounded to doubles", column.name));
            }
            (Component::F64, pack(values()))
        }
    };
    let name = names.claim(&format!("_{}", column.name));
    Attribute { name, component, shape: Shape::Vector(1), normalized: false, data }
}

/// One surface, or one for each texture that the faces name.
fn read_faces(
    table: &mut Table,
    shared: &Surface,
    materials: &[Material],
    origin: &mut Origin,
    warnings: &mut Warnings,
) -> Result<Vec<Surface>> {
    let Some(indices) = table.take_indices()?.filter(|_| table.count > 0) else { return Ok(Vec::new()) };
    let mut faces = Faces::default();
    (0..table.count).for_each(|face| faces.add(face, indices.row(face), indices.indices(), &shared.positions));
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
        surface.color_sets.extend(face_colors.map(|all| (0..faces.corners.len()).map(|it| all[face_of(it)]).collect()));
        if let Some(lists) = corner_uvs {
            let read = |(corner, &number): (usize, &u32)| {
                let (own, values) = (indices.row(face_of(corner)), lists.row(face_of(corner)));
                let at = values.start + 2 * (number as usize - own.start);
                match values.len() {
                    0 => Ok(uv(0.0, 0.0)),
                    length if length == 2 * own.len() => Ok(uv(lists.get(at), lists.get(at + 1))),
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

/// The triangles of strips, which -1 also separates, without those that only turn a strip round.
fn unstrip(column: &Column) -> Vec<u32> {
    let rows = (0..column.starts.len() - 1).map(|row| &column.indices()[column.row(row)]);
    let windows = rows.flat_map(|row| row.split(|&index| index == NONE)).flat_map(|strip| strip.windows(3).enumerate());
    let triangles = windows.map(|(step, it)| if step % 2 == 0 { [it[0], it[1], it[2]] } else { [it[1], it[0], it[2]] });
    triangles.filter(|[a, b, c]| a != b && b != c && a != c).flatten().collect()
}
