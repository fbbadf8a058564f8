//! Writes a scene: the lists of positions, UVs and normals, then the elements of each surface.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

use mesh_core::glam::{DVec3, Vec2, Vec3};
use mesh_core::{Code, Scene, Stream, Surface, Topology, Warnings};
use mesh_geom::parallel::Jobs;
use mesh_geom::{Rows, polygon};

use super::block::{NORMAL, POSITION, UV};
use super::carried::{FileLists, SurfaceOrigin};
use super::lists::{Contribution, List};
use super::{safe_name, write_mtl};
use crate::{Error, ErrorKind, Result, Sink, WriteOptions, number};

/// Lines that one task formats.
const LINES_PER_TASK: usize = 1 << 12;

pub fn write(scene: &Scene, sink: &mut dyn Sink, options: &WriteOptions, warnings: &mut Warnings) -> Result<()> {
    if scene.surfaces().all(|surface| surface.element_count() == 0) {
        return Err(Error::new(ErrorKind::CannotHold, "no face, line or point is left, and an OBJ needs one"));
    }
    let library = write_mtl::write(scene, sink, options, warnings)?;
    let out = sink.main()?;
    let source = scene.carried.get::<FileLists>();
    out.write_all(source.map_or(&[], |source| &source.header_comments))?;
    for file in &library.files {
        writeln!(out, "mtllib {}", safe_name(file))?;
    }
    let surfaces: Vec<Cow<Surface>> = scene.surfaces().map(with_colors_by_position).collect();
    let original = source.filter(|lists| lists.surface_count == surfaces.len());
    let lists = Lists::join(&surfaces, original);
    lists.write(out, source)?;

    let mut state = State::default();
    let meshes = scene
        .meshes
        .iter()
        .enumerate()
        .flat_map(|(index, mesh)| mesh.surfaces.iter().map(move |_| (index, &mesh.name)));
    for (index, (surface, mesh)) in surfaces.iter().zip(meshes).enumerate() {
        let material = surface.material.map_or("", |material| &library.names[material]);
        state.begin(out, surface, mesh, material, warnings)?;
        let elements = Elements { surface, index, lists: &lists, smoothing_before: state.smoothing };
        write_lines(out, surface.element_count(), |text, range| elements.format(text, range))?;
        if surface.element_count() > 0 && surface.topology == Topology::Triangles {
            state.smoothing = elements.smoothing(surface.element_count() - 1);
        }
    }
    Ok(out.write_all(source.map_or(&[], |source| &source.later_comments))?)
}

/// Formats `count` items in parallel, and writes each batch while the next is formatted.
fn write_lines(out: &mut dyn Write, count: usize, format: impl Fn(&mut Vec<u8>, Range<usize>) + Sync) -> Result<()> {
    let tasks = count.div_ceil(LINES_PER_TASK).min(8 * rayon::current_num_threads());
    let mut ready = vec![Vec::new(); tasks];
    let mut next = vec![Vec::new(); tasks];
    let fill = |texts: &mut [Vec<u8>], first: usize| {
        texts.iter_mut().enumerate().par_each(|(task, text)| {
            let start = (first + task * LINES_PER_TASK).min(count);
            text.clear();
            format(text, start..(start + LINES_PER_TASK).min(count));
        });
    };
    fill(&mut ready, 0);
    for first in (0..count).step_by((tasks * LINES_PER_TASK).max(1)).map(|first| first + tasks * LINES_PER_TASK) {
        rayon::in_place_scope(|scope| {
            if first < count {
                scope.spawn(|_| fill(&mut next, first));
            }
            ready.iter().try_for_each(|text| out.write_all(text))
        })?;
        std::mem::swap(&mut ready, &mut next);
    }
    Ok(())
}

/// OBJ keeps colours with positions, so a position with two colours is written twice.
fn with_colors_by_position(surface: &Surface) -> Cow<'_, Surface> {
    if surface.vertex_indices.is_none() || colors_by_position(surface).is_some() {
        return Cow::Borrowed(surface);
    }
    let mut split = surface.clone();
    split.make_single_index();
    Cow::Owned(split)
}

/// The colour of each position; `None` if some position has two.
fn colors_by_position(surface: &Surface) -> Option<Stream<Vec3>> {
    let Some(colors) = surface.color_sets.first().filter(|colors| !colors.is_empty()) else {
        return Some(Stream::default());
    };
    let Some(vertices) = &surface.vertex_indices else { return Some(colors.map(|color| color.truncate())) };
    let mut found = vec![Vec3::ONE; surface.positions.len()];
    let corners = surface.position_indices.iter().zip(vertices.iter());
    let mut corners = corners.map(|(&position, &vertex)| (position as usize, colors[vertex as usize].truncate()));
    for (position, color) in corners.clone() {
        found[position] = color;
    }
    corners.all(|(position, color)| found[position] == color).then(|| found.into())
}

fn is_unchanged(surface: &Surface, origin: &SurfaceOrigin, list: usize) -> bool {
    if list == POSITION {
        origin.indices[0] == surface.position_indices
    } else {
        origin.indices[1] == *surface.corner_vertices()
    }
}

/// The object whose other surfaces may share positions with this one, as they did in the OBJ that it came from.
fn sharing_object(surface: &Surface) -> Option<usize> {
    let is_split = surface.positions.len() == surface.position_indices.len();
    if is_split { None } else { surface.carried.get::<SurfaceOrigin>().map(|origin| origin.object.0) }
}

struct Lists {
    /// Its `values` are empty if `precise_positions` holds them.
    positions: List<Vec3>,
    precise_positions: Stream<DVec3>,
    /// One for each position, or empty. Some readers need a colour on all positions or none, so
    /// missing ones are white.
    colors: Stream<Vec3>,
    uvs: List<Vec2>,
    normals: List<Vec3>,
}

fn contributions<'a, T>(
    surfaces: &'a [Cow<Surface>],
    list: usize,
    rows: impl Fn(&Surface) -> Stream<T>,
) -> Vec<Contribution<'a, T>> {
    let contribution = |surface: &'a Cow<Surface>| Contribution {
        rows: rows(surface),
        numbers: surface
            .carried
            .get::<SurfaceOrigin>()
            .filter(|origin| is_unchanged(surface, origin, list))
            .map(|origin| &origin.numbers[list]),
        merge: list != POSITION && surface.vertex_indices.is_some(),
    };
    surfaces.iter().map(contribution).collect()
}

/// Joins the `positions_of` each surface into one list, and returns it with a colour for each entry
/// if any has one.
fn join_positions<T: bytemuck::Pod + Send + Sync>(
    surfaces: &[Cow<Surface>],
    original: Option<&FileLists>,
    positions_of: fn(&Surface) -> Stream<T>,
    as_rows: fn(&[T]) -> Rows,
) -> (List<T>, Stream<Vec3>) {
    let position_rows = contributions(surfaces, POSITION, positions_of);
    let blank = original.map(|lists| bytemuck::zeroed_vec(lists.position_count).into());
    let mut positions = List::join(&position_rows, blank);
    let mut colors = Stream::default();
    if surfaces.iter().any(|surface| !surface.color_sets.is_empty()) {
        let color_rows = contributions(surfaces, POSITION, |surface| {
            let colors = colors_by_position(surface).filter(|colors| !colors.is_empty());
            colors.unwrap_or_else(|| vec![Vec3::ONE; surface.positions.len()].into())
        });
        let blank = positions.restored.then(|| vec![Vec3::ZERO; positions.values.len()].into());
        let joined = List::join(&color_rows, blank);
        if joined.restored != positions.restored {
            positions = List::join(&position_rows, None);
        }
        colors = joined.values;
    }
    let is_single_index =
        surfaces.iter().all(|surface| surface.vertex_indices.is_none() && !surface.vertex_rows().is_empty());
    if !positions.restored && colors.is_empty() && surfaces.len() > 1 && !is_single_index {
        positions.share_within(&surfaces.iter().map(|surface| sharing_object(surface)).collect::<Vec<_>>(), as_rows);
    }
    (positions, colors)
}

impl Lists {
    fn join(surfaces: &[Cow<Surface>], original: Option<&FileLists>) -> Self {
        let mut precise_positions = Stream::default();
        let (positions, colors) = if surfaces.iter().any(|surface| surface.has_precise_positions()) {
            let (list, colors) = join_positions(surfaces, original, Surface::all_positions, |rows| Rows::of_bits(rows));
            precise_positions = list.values;
            (List { values: Stream::default(), places: list.places, restored: list.restored }, colors)
        } else {
            join_positions(surfaces, original, |surface| surface.positions.clone(), |rows| Rows::of_floats(rows))
        };
        let uvs = contributions(surfaces, UV, |surface| surface.uv_sets.first().cloned().unwrap_or_default());
        let normals = contributions(surfaces, NORMAL, |surface| surface.normals.clone());
        Self {
            positions,
            precise_positions,
            colors,
            uvs: List::join(&uvs, original.map(|lists| lists.uvs.clone())),
            normals: List::join(&normals, original.map(|lists| lists.normals.clone())),
        }
    }

    fn write(&self, out: &mut dyn Write, source: Option<&FileLists>) -> Result<()> {
        write_lines(out, self.positions.values.len().max(self.precise_positions.len()), |text, range| {
            for row in range {
                text.push(b'v');
                match self.precise_positions.get(row) {
                    Some(precise) => number::write_each(text, precise.to_array()),
                    None => number::write_each(text, self.positions.values[row].to_array()),
                }
                if let Some(color) = self.colors.get(row) {
                    number::write_each(text, color.to_array());
                }
                text.push(b'\n');
            }
        })?;
        let upward_vs = match source {
            Some(lists) if self.uvs.restored => &lists.upward_vs[..],
            _ => &[],
        };
        write_lines(out, self.uvs.values.len(), |text, range| {
            for row in range {
                let uv = self.uvs.values[row];
                text.extend_from_slice(b"vt");
                match source.and_then(|source| source.uv_digits.find(row, uv.extend(0.0))) {
                    Some(stored) => number::write_each(text, stored.truncate().to_array()),
                    None => write_uv(text, uv, upward_vs.get(row).copied()),
                }
                text.push(b'\n');
            }
        })?;
        write_lines(out, self.normals.values.len(), |text, range| {
            for row in range {
                let normal = self.normals.values[row];
                text.extend_from_slice(b"vn");
                match source.and_then(|source| source.normal_digits.find(row, normal)) {
                    Some(stored) => number::write_each(text, stored.to_array()),
                    None => number::write_each(text, normal.to_array()),
                }
                text.push(b'\n');
            }
        })
    }
}

/// Appends U and the flipped V. `upward_v` is V as the source had it, which near 0 has digits that
/// `1 - V` lacks.
#[inline]
fn write_uv(text: &mut Vec<u8>, uv: Vec2, upward_v: Option<f32>) {
    number::write_each(text, [uv.x]);
    text.push(b' ');
    match upward_v.filter(|v| v.abs() < 0.5 && (1.0 - v - uv.y).abs() <= f32::EPSILON) {
        Some(upward) => number::write(text, upward),
        None => number::write_flipped(text, uv.y),
    }
}

/// The object, group, material and smoothing group that are in force.
#[derive(Default)]
struct State {
    /// Whether the object is one from the source OBJ, and its number there or else its mesh's
    /// index.
    object: Option<(bool, usize)>,
    group: String,
    material: String,
    smoothing: Option<u32>,
}

impl State {
    /// Writes the `o`, `g` and `usemtl` statements that start `surface`.
    fn begin(
        &mut self,
        out: &mut dyn Write,
        surface: &Surface,
        mesh: (usize, &String),
        material: &str,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let (object, object_name, group) =
            match surface.carried.get::<SurfaceOrigin>().filter(|origin| origin.name == surface.name) {
                Some(origin) => ((true, origin.object.0), &origin.object.1, &origin.group[..]),
                None => ((false, mesh.0), mesh.1, if surface.name == *mesh.1 { "" } else { &surface.name }),
            };
        let mut statement = |keyword: &str, name: &str| {
            let safe = safe_name(name);
            if safe != name.trim() {
                warnings.add(Code::Renamed, format!("OBJ cannot hold the name '{name}', which is written as '{safe}'"));
            }
            writeln!(out, "{}", format!("{keyword} {safe}").trim_end())
        };
        match self.object.replace(object) {
            Some(previous) if previous == object => {}
            None if object_name.is_empty() => {}
            _ if object_name.is_empty() => statement("o", &format!("object_{}", object.1))?,
            _ => statement("o", object_name)?,
        }
        if self.group != group || !group.is_empty() {
            // Readers differ on whether a group outlasts its object.
            statement("g", group)?;
            group.clone_into(&mut self.group);
        }
        if self.material != material || !material.is_empty() {
            statement("usemtl", if material.is_empty() { "(null)" } else { material })?;
            material.clone_into(&mut self.material);
        }
        Ok(())
    }
}

struct Elements<'a> {
    surface: &'a Surface,
    index: usize,
    lists: &'a Lists,
    smoothing_before: Option<u32>,
}

impl Elements<'_> {
    /// The smoothing group of an element. A surface without groups turns off any group that is in
    /// force.
    fn smoothing(&self, element: usize) -> Option<u32> {
        self.surface.smoothing_groups.get(element).copied().or(self.smoothing_before.map(|_| 0))
    }

    /// A corner's one-based indices into the three lists, with 0 for a list that is not used.
    #[inline]
    fn corner(&self, corner: usize) -> [u32; 3] {
        let surface = self.surface;
        let lists = self.lists;
        let vertex = surface.corner_vertices()[corner];
        [
            lists.positions.index(self.index, surface.position_indices[corner]),
            if surface.uv_set(0).is_some() { lists.uvs.index(self.index, vertex) } else { 0 },
            if surface.normals.is_empty() { 0 } else { lists.normals.index(self.index, vertex) },
        ]
    }

    fn continues_polygon(&self, element: usize) -> bool {
        let polygons = &self.surface.polygons;
        (1..polygons.len()).contains(&element)
            && polygons[element] == polygons[element - 1]
            && self.smoothing(element) == self.smoothing(element - 1)
    }

    /// Writes the polygons that start in `range`.
    fn format(&self, text: &mut Vec<u8>, range: Range<usize>) {
        for first in range.filter(|&element| !self.continues_polygon(element)) {
            let end = (first + 1..).find(|&element| !self.continues_polygon(element)).unwrap_or(first + 1);
            match self.surface.topology {
                Topology::Points => statement(text, b'p', &[self.corner(first)]),
                Topology::Lines => {
                    let lines: Vec<[[u32; 3]; 2]> =
                        (first..end).map(|line| [0, 1].map(|at| self.corner(2 * line + at))).collect();
                    for chain in lines.chunk_by(|a, b| a[1] == b[0]) {
                        statement(
                            text,
                            b'l',
                            &[chain[0][0]].into_iter().chain(chain.iter().map(|line| line[1])).collect::<Vec<_>>(),
                        );
                    }
                }
                Topology::Triangles | Topology::Tetrahedra => self.format_face(text, first..end),
            }
        }
    }

    #[inline]
    fn format_face(&self, text: &mut Vec<u8>, triangles: Range<usize>) {
        let before = triangles.start.checked_sub(1).map_or(self.smoothing_before, |previous| self.smoothing(previous));
        match self.smoothing(triangles.start).filter(|&group| Some(group) != before) {
            Some(0) => text.extend_from_slice(b"s off\n"),
            Some(group) => text.extend_from_slice(format!("s {group}\n").as_bytes()),
            None => {}
        }
        let triangle = |triangle: usize| [0, 1, 2].map(|at| self.corner(3 * triangle + at));
        if triangles.len() == 1 {
            return statement(text, b'f', &triangle(triangles.start));
        }
        let triangles: Vec<_> = triangles.map(triangle).collect();
        match polygon::outline(&triangles) {
            Some(outline) => statement(text, b'f', &outline),
            None => {
                for triangle in &triangles {
                    statement(text, b'f', triangle);
                }
            }
        }
    }
}

#[inline]
fn statement(text: &mut Vec<u8>, keyword: u8, corners: &[[u32; 3]]) {
    text.push(keyword);
    for &[position, uv, normal] in corners {
        text.push(b' ');
        number::write_whole(text, position);
        if uv > 0 || normal > 0 {
            text.push(b'/');
        }
        if uv > 0 {
            number::write_whole(text, uv);
        }
        if normal > 0 {
            text.push(b'/');
            number::write_whole(text, normal);
        }
    }
    text.push(b'\n');
}
