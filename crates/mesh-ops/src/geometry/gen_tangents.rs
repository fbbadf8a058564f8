//! Computes MikkTSpace tangents, the frame in which bakers store normal maps. Everything else is untouched; a vertex
//! is copied where it needs two tangents, as on a mirror seam.
//!
//! The method is from Mikkelsen, "Simulation of Wrinkled Surfaces Revisited" (2008). It is written here, rather than
//! taken from a port of the reference, because it is local to each vertex and can therefore run in parallel.

use glam::{DVec3, Vec2, Vec3, Vec4};
use mesh_core::{Material, Scene, Stream, Surface};
use mesh_geom::dedup::{first_equal_rows, look_up};
use mesh_geom::fans::{self, Fans, Output, Star, next_corner, previous_corner};
use mesh_geom::parallel::Jobs;
use mesh_geom::{GRAIN, NONE, Pairs, Rows};
use rayon::prelude::*;

use crate::Selection;
use crate::geometry::{gen_normals, sanitize};

/// A unit vector with less squared length than this left in the tangent plane is parallel to the normal.
const MIN_LENGTH_SQUARED: f32 = 1e-10;

/// Where the parts of a sum nearly cancel, rounding tilts what is left out of the tangent plane. Beyond this cosine
/// with the normal it is dropped.
const MAX_TILT: f32 = 1e-3;

/// How tangents are made.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The UV set to follow; with `None`, the one that each surface's normal map uses.
    pub uv_set: Option<usize>,
    /// Splits a vertex across an edge where the tangents differ by more than this many degrees.
    pub angle: Option<f64>,
    /// Whether to invert the sign of the bitangent.
    pub flip: bool,
}

/// What was made, and what was skipped.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Surfaces that got new tangents.
    pub generated: usize,
    /// The names of the surfaces that were skipped because they lack the UV set.
    pub skipped: Vec<String>,
    /// Surfaces that needed normals first.
    pub normals_generated: usize,
    /// Copies made of vertices on seams.
    pub vertices_added: usize,
    /// Tangents that slivers or collapsed UVs left without a direction, and that got a substitute.
    pub substituted: usize,
}

/// The axes of tangent space, as glTF builds them from an interpolated `normal` and `tangent`.
pub(crate) fn tangent_frame(normal: Vec3, tangent: Vec4) -> glam::Mat3 {
    let [normal, along] = [normal.normalize_or_zero(), tangent.truncate().normalize_or_zero()];
    glam::Mat3::from_cols(along, normal.cross(along) * tangent.w.signum(), normal)
}

/// The normal that a `texel` of a normal map, from 0 to 1, gives at this `strength`.
pub(crate) fn apply_normal_map(normal: Vec3, tangent: Vec4, texel: Vec3, strength: f32) -> Vec3 {
    (tangent_frame(normal, tangent) * ((texel * 2.0 - 1.0) * Vec3::new(strength, strength, 1.0))).normalize_or(normal)
}

/// Gives the selected triangle surfaces, and their morph targets, unit tangents.
pub fn gen_tangents(scene: &mut Scene, selection: &Selection, options: &Options) -> Report {
    let mut report = Report::default();
    let flat = scene.flat_without_normals;
    selection.unshare(scene);
    let materials = scene.materials.clone();
    let uv_set_of = |surface: &Surface| options.uv_set.unwrap_or_else(|| surface.tangent_uv_set(&materials));
    let mut meshes = selection.by_mesh(scene);
    for surfaces in &mut meshes {
        surfaces.retain(|surface| !surface.triangles().is_empty());
        let unmapped = surfaces.extract_if(.., |surface| surface.uv_set(uv_set_of(surface)).is_none());
        report.skipped.extend(unmapped.map(|surface| surface.name.clone()));
    }
    let supply =
        |mesh: &mut Vec<&mut Surface>| gen_normals::supply_missing(mesh.iter_mut().map(|it| &mut **it).collect(), flat);
    report.normals_generated = meshes.iter_mut().par_map(supply).sum();
    for (added, substituted) in meshes.into_iter().flatten().par_map(|it| for_surface(it, uv_set_of(it), options)) {
        report.generated += 1;
        report.vertices_added += added;
        report.substituted += substituted;
    }
    report
}

/// Generates tangents for a surface that has normals but no tangents. Without UVs, arbitrary ones will do.
/// `materials` are those of its scene.
pub(crate) fn supply_missing(surface: &mut Surface, materials: &[Material]) {
    let uv_set = surface.tangent_uv_set(materials);
    if surface.tangents.is_empty() && surface.uv_set(uv_set).is_some() && !surface.triangles().is_empty() {
        for_surface(surface, uv_set, &Options::default());
    } else if surface.tangents.is_empty() {
        surface.tangents = surface.normals.map(|normal| sanitize::any_tangent(normal).extend(1.0));
    }
}

/// Returns how many vertices were added, and how many tangents substituted.
fn for_surface(surface: &mut Surface, uv_set: usize, options: &Options) -> (usize, usize) {
    let sanitized = sanitize::normals(surface);
    let source = surface.clone();
    let shape = Shape::new(&source, &source.positions, &source.normals, uv_set);
    let (points, point_count) = weld(&source, uv_set);
    let min_cosine = options.angle.map(fans::cosine_limit);
    let fans = fans::build(&points, point_count, |star, scratch, output| {
        shape.resolve(star, &points, min_cosine, scratch, output);
    });
    let morph_offsets: Vec<Option<Vec<Vec3>>> =
        source.morphs.iter().par_map(|morph| morph_tangents(&source, morph, &fans, uv_set)).collect();
    drop((shape, points));
    let before = source.vertex_count();
    drop(source);

    surface.tangents = Stream::default();
    let labels = surface.split_vertices(&fans.labels);
    surface.tangents = fans::per_vertex(&labels, &fans.values, Vec4::W).into();
    let lacks_direction = |tangent: &Vec4| tangent.truncate() == Vec3::ZERO;
    let substituted = fans.values.iter().filter(|tangent| lacks_direction(tangent)).count();
    surface.tangents.update(|vertex, tangent| {
        let direction =
            if lacks_direction(&tangent) { sanitize::any_tangent(surface.normals[vertex]) } else { tangent.truncate() };
        direction.extend(if options.flip { -tangent.w } else { tangent.w })
    });
    for (morph, offsets) in surface.morphs.iter_mut().zip(morph_offsets) {
        morph.tangents = offsets
            .map(|offsets| fans::per_vertex(&labels, &offsets, Vec3::ZERO))
            .map_or_else(Stream::default, Stream::from);
    }
    (labels.len() - before, sanitized + substituted)
}

/// For each corner, an index that is the same where position, normal and UV are; and an upper bound of those indices.
fn weld(surface: &Surface, uv_set: usize) -> (Vec<u32>, usize) {
    let mut positions = surface.positions.clone();
    let mut normals = surface.normals.clone();
    let mut uvs = surface.uv_sets[uv_set].clone();
    let mut indices = surface.corner_vertices().clone();
    if surface.vertex_indices.is_some() {
        let mut pairs = Pairs::number(&indices, normals.len(), &surface.position_indices);
        if let Some(paired) = pairs.indices.take() {
            let vertices = pairs.firsts();
            indices = paired.into();
            normals = look_up(&normals, &vertices).into();
            uvs = look_up(&uvs, &vertices).into();
        }
        positions = fans::per_vertex(&pairs.seconds, &positions, Vec3::ZERO).into();
    }
    let rows = [Rows::of_floats(&positions), Rows::of_floats(&normals), Rows::of_floats(&uvs)];
    (look_up(&first_equal_rows(positions.len(), &rows), &indices), positions.len())
}

/// How each fan's tangent changes under a morph target; `None` if the target cannot change it.
fn morph_tangents(surface: &Surface, morph: &mesh_core::Morph, fans: &Fans<Vec4>, uv_set: usize) -> Option<Vec<Vec3>> {
    if morph.positions.is_empty() && morph.normals.is_empty() {
        return None;
    }
    let moved = |base: &Stream<Vec3>, offsets: &[Vec3]| {
        let mut moved = base.clone();
        moved.update(|row, value| value + offsets.get(row).unwrap_or(&Vec3::ZERO));
        moved
    };
    let positions = moved(&surface.positions, &morph.positions);
    let normals = moved(&surface.normals, &morph.normals);
    let shape = Shape::new(surface, &positions, &normals, uv_set);
    let sums = fans.sums(|corner| shape.contribution(corner, shape.normal(corner)));
    let offset = |(sum, base): (Vec3, &Vec4)| match (sanitize::unit(sum), base.truncate()) {
        (Some(tangent), base) if base != Vec3::ZERO => tangent - base,
        _ => Vec3::ZERO,
    };
    Some(sums.into_iter().zip(&fans.values).map(offset).collect())
}

/// How a triangle lies in UV space.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mapping {
    Regular,
    Mirrored,
    /// Its UVs have no area, so it takes the handedness of its neighbours.
    Collapsed,
    /// Two of its corners coincide, so it has no neighbours either.
    Degenerate,
}

#[derive(Clone, Copy)]
struct Face {
    /// The unit direction in which U grows; zero unless the mapping is regular or mirrored.
    along_u: Vec3,
    mapping: Mapping,
}

impl Face {
    fn new([a, b, c]: [Vec3; 3], uvs: [Vec2; 3]) -> Self {
        let without_direction = |mapping| Self { along_u: Vec3::ZERO, mapping };
        if a == b || b == c || a == c {
            return without_direction(Mapping::Degenerate);
        }
        let (first, second) = (b.as_dvec3() - a.as_dvec3(), c.as_dvec3() - a.as_dvec3());
        let first_uv = (uvs[1] - uvs[0]).as_dvec2();
        let second_uv = (uvs[2] - uvs[0]).as_dvec2();
        let area = first_uv.perp_dot(second_uv);
        let along_v = second * first_uv.x - first * second_uv.x;
        match ((first * second_uv.y - second * first_uv.y) * area.signum()).try_normalize() {
            // V runs down, so a chart that is not mirrored has a negative area.
            Some(along_u) if area != 0.0 && along_v != DVec3::ZERO => Self {
                along_u: along_u.as_vec3(),
                mapping: if area < 0.0 { Mapping::Regular } else { Mapping::Mirrored },
            },
            _ => without_direction(Mapping::Collapsed),
        }
    }
}

/// The state of one fan, which is kept at the place of its root.
#[derive(Clone, Copy)]
struct Fan {
    mapping: Mapping,
    sum: Vec3,
    label: u32,
}

/// The geometry of a surface, at rest or under one morph target.
struct Shape<'a> {
    positions: &'a [Vec3],
    normals: &'a [Vec3],
    position_indices: &'a [u32],
    vertex_indices: &'a [u32],
    faces: Vec<Face>,
}

impl<'a> Shape<'a> {
    fn new(surface: &'a Surface, positions: &'a [Vec3], normals: &'a [Vec3], uv_set: usize) -> Self {
        let uvs = &surface.uv_sets[uv_set][..];
        let vertex_indices = &surface.corner_vertices()[..];
        let triangles = surface.triangles().par_iter().zip(vertex_indices.as_chunks::<3>().0).with_min_len(GRAIN);
        let faces = triangles
            .map(|(at, vertices)| Face::new(at.map(|it| positions[it as usize]), vertices.map(|it| uvs[it as usize])));
        Self { positions, normals, position_indices: &surface.position_indices, vertex_indices, faces: faces.collect() }
    }

    fn normal(&self, corner: usize) -> Vec3 {
        sanitize::unit(self.normals[self.vertex_indices[corner] as usize]).unwrap_or(Vec3::Z)
    }

    /// The direction of U in the plane of `normal`; zero if it has none there.
    fn direction(&self, corner: usize, normal: Vec3) -> Vec3 {
        let flattened = self.faces[corner / 3].along_u.reject_from_normalized(normal);
        if flattened.length_squared() > MIN_LENGTH_SQUARED { flattened.normalize() } else { Vec3::ZERO }
    }

    /// The direction of U, weighted by the corner's angle in the plane of `normal`.
    fn contribution(&self, corner: usize, normal: Vec3) -> Vec3 {
        /// The tip of a sliver still has a direction to give.
        const MIN_WEIGHT: f32 = 1e-12;
        let at = |corner: usize| self.positions[self.position_indices[corner] as usize].as_dvec3();
        let edge = |end: usize| (at(end) - at(corner)).reject_from_normalized(normal.as_dvec3());
        let next = edge(next_corner(corner));
        let previous = edge(previous_corner(corner));
        let cosine = next.dot(previous) / (next.length_squared() * previous.length_squared()).sqrt();
        self.direction(corner, normal) * fans::arc_cosine(cosine as f32).max(MIN_WEIGHT)
    }

    /// Joins the corners at one point into fans of the same handedness, and gives each fan a tangent.
    fn resolve(
        &self,
        star: &mut Star,
        points: &[u32],
        min_cosine: Option<f32>,
        fans: &mut Vec<Fan>,
        output: &mut Output<Vec4>,
    ) {
        let normal = self.normal(star.corners[0] as usize);
        fans.clear();
        fans.extend(star.corners.iter().map(|&it| Fan {
            mapping: self.faces[it as usize / 3].mapping,
            sum: Vec3::ZERO,
            label: NONE,
        }));
        star.for_each_shared_edge(points, |star, a, b| {
            let [one, other] = [a, b].map(|spoke| fans[star.root(spoke.place)].mapping);
            let mapping = match (one, other) {
                (Mapping::Degenerate, _) | (_, Mapping::Degenerate) => return,
                (Mapping::Collapsed, mapping) | (mapping, Mapping::Collapsed) => mapping,
                _ if one == other => one,
                _ => return,
            };
            let within_angle = min_cosine.is_none_or(|least| {
                let [one, other] = [a, b].map(|spoke| self.direction(star.corners[spoke.place] as usize, normal));
                one == Vec3::ZERO || other == Vec3::ZERO || one.dot(other) >= least
            });
            if a.outgoing != b.outgoing && within_angle {
                star.join(a.place, b.place);
                fans[star.root(a.place)].mapping = mapping;
            }
        });
        for place in 0..fans.len() {
            fans[star.root(place)].sum += self.contribution(star.corners[place] as usize, normal);
        }

        let start = output.values.len();
        for fan in fans.iter_mut().filter(|fan| fan.sum != Vec3::ZERO) {
            let direction = sanitize::unit(fan.sum).filter(|direction| direction.dot(normal).abs() < MAX_TILT);
            let tangent =
                direction.unwrap_or(Vec3::ZERO).extend(if fan.mapping == Mapping::Mirrored { -1.0 } else { 1.0 });
            fan.label = output.values.len() as u32;
            output.values.push(tangent);
        }
        if output.values.len() == start {
            // The reference implementation and UNIGINE give this sign where the UVs have no handedness.
            output.values.push(Vec4::NEG_W);
        }
        for place in 0..fans.len() {
            let label = fans[star.root(place)].label;
            output.assign(star.corners[place], if label == NONE { start } else { label as usize });
        }
    }
}
