//! Reads a `<geometry>`, and builds a surface from each of its primitives.

use std::rc::Rc;

use glam::{DVec3, Vec2, Vec3, Vec4};
use mesh_core::{Code, Stream, Surface, Topology};
use mesh_geom::dedup::{Used, look_up};
use mesh_geom::hull::{HullOptions, convex_hull};

use super::document::{Document, Xml, name_of};
use super::numbers::{NO_INDEX, are_finite};
use super::primitives::{self, Corners};
use super::sources::{Sources, Table, input};
use crate::faces::share_equal_vertices;
use crate::text::excerpt;
use crate::{ReadOptions, Result, far};

/// A vertex attribute of a primitive.
#[derive(Clone)]
struct Input<'a> {
    semantic: &'a str,
    /// The number by which materials pick a set of UVs.
    set: usize,
    /// Which of a corner's indices addresses it.
    offset: usize,
    table: Rc<Table>,
}

struct Primitive<'a> {
    element: Xml<'a>,
    corners: Corners<'a>,
    position_offset: usize,
    /// In the order of their sets.
    inputs: Vec<Input<'a>>,
}

/// A geometry as the file has it.
pub struct Geometry<'a> {
    pub element: Xml<'a>,
    pub points: Vec<DVec3>,
    /// The attributes that `<vertices>` gives for each position.
    shared_inputs: Vec<Input<'a>>,
    primitives: Vec<Primitive<'a>>,
    /// Whether it is the convex hull of its points.
    is_hull: bool,
}

/// A surface, with what binds a material to it.
#[derive(Clone)]
pub struct Part<'a> {
    pub surface: Surface,
    /// The name that each instance of the geometry maps to a material.
    pub symbol: Option<&'a str>,
    /// The number that the file gives each of the surface's UV sets.
    pub uv_numbers: Vec<usize>,
}

/// A morph target that has normals of its own.
pub struct TargetNormals<'g, 'a> {
    /// Index into the surface's morph targets.
    pub morph: usize,
    pub geometry: &'g Geometry<'a>,
    /// Whether its normals are offsets already.
    pub is_relative: bool,
}

impl<'a> Geometry<'a> {
    /// Returns `None`, with a warning, if it is not a mesh or its positions are not in the file.
    pub fn read(document: &Document<'a>, element: Xml<'a>) -> Result<Option<Self>> {
        let mesh_in = |geometry: Xml<'a>| geometry.child("mesh").or(geometry.child("convex_mesh"));
        document.spend(element, element.children.len(), size_of::<Xml>())?;
        let Some(own) = mesh_in(element) else {
            let message =
                format!("the geometry '{}' is not a mesh; export polygons instead", excerpt(name_of(element)));
            document.warn(Code::IgnoredInput, element, message);
            return Ok(None);
        };
        let borrows_points = own.attribute("convex_hull_of").is_some() && own.child("vertices").is_none();
        let mesh = if borrows_points {
            document.follow(own, "convex_hull_of", "geometry").and_then(mesh_in)
        } else {
            Some(own)
        };
        let Some((mesh, vertices)) = mesh.and_then(|mesh| Some((mesh, mesh.child("vertices")?))) else {
            return Ok(None);
        };
        document.spend(mesh, mesh.children.len() + vertices.children.len(), size_of::<Primitive>())?;

        let mut sources = Sources::of(document, mesh);
        let Some(position_input) = input(vertices, "POSITION") else {
            return Err(document.invalid(vertices, "<vertices> has no POSITION input"));
        };
        let Some(positions) = sources.table(position_input)? else { return Ok(None) };
        if !are_finite(&positions.values) {
            return Err(document.invalid(vertices, "a position is not a finite 32-bit number"));
        }
        let points = (0..positions.len()).map(|row| positions.row(row, [0.0; 3]).into()).collect();
        let shared_inputs = read_inputs(vertices, &mut sources)?;

        let mut primitives = Vec::new();
        for child in mesh.children.iter().filter(|child| primitives::TAGS.contains(&child.name) && !borrows_points) {
            primitives.extend(Primitive::read(child, &shared_inputs, &mut sources)?);
        }
        let is_hull = own.name == "convex_mesh" && primitives.is_empty();
        Ok(Some(Self { element, points, shared_inputs, primitives, is_hull }))
    }

    /// A surface with the positions alone, and the origin that they are relative to.
    pub fn take_positions(&mut self, options: &ReadOptions) -> (Surface, DVec3) {
        let points = std::mem::take(&mut self.points);
        let far::Narrowed { positions, precise, origin } = far::narrow(points, far::Stored::Text, options);
        let name = name_of(self.element).to_owned();
        (Surface { name, positions, precise_positions: precise, ..Surface::default() }, origin)
    }

    pub fn has_normals(&self) -> bool {
        self.primitives.iter().any(|primitive| primitive.input("NORMAL").is_some())
    }

    /// The surfaces. `whole` has the streams of all the positions: those, weights and morph offsets.
    pub fn parts(&self, document: &Document, whole: Surface, targets: &[TargetNormals]) -> Result<Vec<Part<'a>>> {
        if self.primitives.is_empty() {
            return self.without_primitives(document, whole);
        }
        let mut parts = Vec::new();
        for number in 0..self.primitives.len() {
            parts.extend(self.part(document, number, &whole, targets)?);
        }
        Ok(parts)
    }

    /// A convex hull, or else a point cloud.
    fn without_primitives(&self, document: &Document, mut surface: Surface) -> Result<Vec<Part<'a>>> {
        let count = surface.positions.len();
        if count == 0 {
            return Ok(Vec::new());
        }
        if self.is_hull {
            let (hull, _) = convex_hull(&surface.positions, &HullOptions::with_limits(usize::MAX, usize::MAX))
                .map_err(|cause| document.invalid(self.element, format!("<convex_mesh> has no hull: {cause}")))?;
            let positions = hull.vertices.iter().map(|&vertex| Vec3::from(vertex)).collect();
            let solid = Surface::from_triangles(positions, hull.triangles().flatten().collect());
            surface = Surface { name: surface.name, ..solid };
        } else {
            let indices: Vec<u32> = (0..count as u32).collect();
            let rows = |_: &Input| indices.clone();
            fill_vertices(document, self.element, &self.shared_inputs, &rows, &mut surface)?;
            surface.topology = Topology::Points;
            surface.position_indices = indices.into();
        }
        Ok(vec![Part { surface, symbol: None, uv_numbers: Vec::new() }])
    }

    fn part(
        &self,
        document: &Document,
        number: usize,
        whole: &Surface,
        targets: &[TargetNormals],
    ) -> Result<Option<Part<'a>>> {
        let primitive = &self.primitives[number];
        let Primitive { element, ref corners, position_offset, ref inputs } = *primitive;
        let mut indices = corners.column(position_offset, None);
        let count = whole.positions.len();
        if let Some(&index) = indices.iter().find(|&&index| index as usize >= count) {
            let index = if index == NO_INDEX { -1 } else { i64::from(index) };
            return Err(document.invalid(element, format!("a corner has position {index}, but there are {count}")));
        }
        let elements = corners.elements(document, &indices, &whole.positions)?;
        let picks = elements.picks.as_deref();
        if let Some(picks) = picks {
            indices = look_up(&indices, picks);
        }
        if indices.is_empty() {
            return Ok(None);
        }

        document.spend(element, 1 + whole.morphs.len(), size_of::<Surface>() + whole.name.len())?;
        let mut surface = Surface { topology: elements.topology, polygons: elements.polygons, ..whole.clone() };
        let targets = if primitive.input("NORMAL").is_some() { targets } else { &[] };
        let has_one_index = targets.is_empty()
            && inputs.iter().all(|it| it.offset == position_offset || corners.column(it.offset, picks) == indices);
        // A geometry's only surface keeps the positions that no corner uses, as with other formats.
        let used = (self.primitives.len() > 1).then(|| Used::by(&[&indices]));
        if let Some(used) = &used {
            let slots = whole.weights.as_ref().map_or(0, |weights| weights.per_position);
            document.spend(element, used.items.len(), size_of::<Vec3>() * (1 + whole.morphs.len()) + 6 * slots)?;
            surface.gather_positions(&used.items);
            used.renumber(&mut indices);
        }
        if has_one_index && (used.is_some() || inputs.iter().all(|input| input.table.len() >= count)) {
            let rows = |_: &Input| used.as_ref().map_or_else(|| (0..count as u32).collect(), |used| used.items.clone());
            fill_vertices(document, element, inputs, &rows, &mut surface)?;
            surface.position_indices = indices.into();
        } else {
            fill_vertices(document, element, inputs, &|input| corners.column(input.offset, picks), &mut surface)?;
            for target in targets {
                document.spend(element, indices.len(), size_of::<Vec3>())?;
                surface.morphs[target.morph].normals = target.offsets(number, corners.count(), picks, &surface.normals);
            }
            surface.vertex_indices = Some((0..indices.len() as u32).collect());
            surface.position_indices = indices.into();
            share_equal_vertices(&mut surface);
        }
        let uv_numbers = inputs.iter().filter(|input| input.semantic == "TEXCOORD").map(|input| input.set).collect();
        Ok(Some(Part { surface, symbol: element.attribute("material"), uv_numbers }))
    }
}

impl<'a> Primitive<'a> {
    /// Returns `None` if it has no corners.
    fn read(element: Xml<'a>, shared_inputs: &[Input<'a>], sources: &mut Sources<'_, 'a>) -> Result<Option<Self>> {
        let document = sources.document;
        document.spend(element, element.children.len() + shared_inputs.len(), size_of::<Input>())?;
        let mut stride = 1;
        for input in element.children_named("input") {
            stride = stride.max(document.count_attribute(input, "offset")?.unwrap_or(0) + 1);
        }
        let corners = Corners::read(document, element, stride)?;
        if corners.count() == 0 {
            return Ok(None);
        }
        let Some(vertex) = input(element, "VERTEX") else {
            return Err(document.invalid(element, format!("<{}> has no VERTEX input", element.name)));
        };
        let position_offset = document.count_attribute(vertex, "offset")?.unwrap_or(0);
        let mut inputs = read_inputs(element, sources)?;
        let own: foldhash::HashSet<_> = inputs.iter().map(|input| (input.semantic, input.set)).collect();
        let shared = shared_inputs.iter().filter(|input| !own.contains(&(input.semantic, input.set)));
        inputs.extend(shared.map(|input| Input { offset: position_offset, ..input.clone() }));
        inputs.sort_by_key(|input| input.set);
        Ok(Some(Self { element, corners, position_offset, inputs }))
    }

    fn input(&self, semantic: &str) -> Option<&Input<'a>> {
        self.inputs.iter().find(|input| input.semantic == semantic)
    }
}

impl TargetNormals<'_, '_> {
    /// The offsets from `normals`, which are those of the `picks` of primitive `number` of the base mesh. There are
    /// none unless the target's primitive has as many corners as that one.
    fn offsets(&self, number: usize, corner_count: usize, picks: Option<&[u32]>, normals: &[Vec3]) -> Stream<Vec3> {
        let primitive = self.geometry.primitives.get(number).filter(|it| it.corners.count() == corner_count);
        let Some((primitive, input)) = primitive.and_then(|it| Some((it, it.input("NORMAL")?))) else {
            return Stream::default();
        };
        let offset = |(&row, &base): (&u32, &Vec3)| match input.value(row, [0.0; 3]) {
            Some(normal) if self.is_relative => DVec3::from(normal).as_vec3(),
            Some(normal) => DVec3::from(normal).as_vec3() - base,
            None => Vec3::ZERO,
        };
        primitive.corners.column(input.offset, picks).iter().zip(normals).map(offset).collect()
    }
}

impl Input<'_> {
    /// The numbers in `row`, if there is such a row and they are finite.
    #[inline]
    fn value<const N: usize>(&self, row: u32, defaults: [f64; N]) -> Option<[f64; N]> {
        let is_there = (row as usize + 1) * self.table.width <= self.table.values.len();
        is_there.then(|| self.table.row(row as usize, defaults)).filter(|value| are_finite(value))
    }

    /// The value in each of `rows`. One that is missing or not finite becomes `defaults`, with a warning.
    fn stream<const N: usize, T>(
        &self,
        document: &Document,
        element: Xml,
        rows: &[u32],
        defaults: [f64; N],
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Stream<T>> {
        document.spend(element, rows.len(), size_of::<T>())?;
        let mut has_faults = false;
        let value = |&row: &u32| {
            let value = self.value(row, defaults);
            has_faults |= value.is_none() && row != NO_INDEX;
            convert(value.unwrap_or(defaults))
        };
        let stream = rows.iter().map(value).collect();
        if has_faults {
            let message = format!("replaced {} values that are missing or not finite", self.semantic);
            document.warn(Code::Repaired, element, message);
        }
        Ok(stream)
    }
}

/// The inputs of `parent` that give vertex attributes.
fn read_inputs<'a>(parent: Xml<'a>, sources: &mut Sources<'_, 'a>) -> Result<Vec<Input<'a>>> {
    let document = sources.document;
    let mut inputs = Vec::new();
    for input in parent.children_named("input") {
        let semantic = match input.attribute("semantic").unwrap_or("") {
            "POSITION" | "VERTEX" => continue,
            "TEXCOORD" | "UV" => "TEXCOORD",
            "TEXTANGENT" | "TANGENT" => "TANGENT",
            "TEXBINORMAL" | "BINORMAL" => "BINORMAL",
            known @ ("NORMAL" | "COLOR") => known,
            other => {
                document.warn(Code::IgnoredInput, input, format!("the input '{}' is not read", excerpt(other)));
                continue;
            }
        };
        // Exporters declare empty sources for attributes that a mesh lacks.
        let Some(table) = sources.table(input)?.filter(|table| table.len() > 0) else { continue };
        // Some write a set of -1 for none.
        let set = input.attribute("set").and_then(|set| set.trim().parse().ok()).unwrap_or(0);
        inputs.push(Input { semantic, set, offset: document.count_attribute(input, "offset")?.unwrap_or(0), table });
    }
    Ok(inputs)
}

/// Sets the vertex streams of `surface`. `rows_of` gives, for an input, its row for each vertex.
fn fill_vertices(
    document: &Document,
    element: Xml,
    inputs: &[Input],
    rows_of: &dyn Fn(&Input) -> Vec<u32>,
    surface: &mut Surface,
) -> Result<()> {
    let all = |semantic: &'static str| inputs.iter().filter(move |input| input.semantic == semantic);
    let directions = |semantic| match all(semantic).next() {
        Some(input) => input.stream(document, element, &rows_of(input), [0.0; 3], |it| DVec3::from(it).as_vec3()),
        None => Ok(Stream::default()),
    };
    surface.normals = directions("NORMAL")?;
    let tangents = directions("TANGENT")?;
    let bitangents = directions("BINORMAL")?;
    // The file's bitangent points up the image, as does the one that a positive sign implies.
    let signed = |((normal, tangent), bitangent): ((&Vec3, &Vec3), &Vec3)| {
        tangent.extend(if normal.cross(*tangent).dot(*bitangent) < 0.0 { -1.0 } else { 1.0 })
    };
    surface.tangents = surface.normals.iter().zip(tangents.iter()).zip(bitangents.iter()).map(signed).collect();
    for input in all("TEXCOORD") {
        // V runs upward in the file.
        let uv = |[u, v]: [f64; 2]| Vec2::new(u as f32, (1.0 - v) as f32);
        surface.uv_sets.push(input.stream(document, element, &rows_of(input), [0.0; 2], uv)?);
    }
    for input in all("COLOR") {
        let color = |rgba: [f64; 4]| Vec4::from(rgba.map(|channel| channel as f32));
        surface.color_sets.push(input.stream(document, element, &rows_of(input), [1.0; 4], color)?);
    }
    Ok(())
}
