//! Computes vertex normals from the triangles. Positions, weights and the other attributes are untouched; a vertex
//! is copied where it needs two normals.
//!
//! Corners meet by equal position, so shading is smooth across UV seams and across the surfaces of one mesh.
//! Angle weighting is from Thürmer and Wüthrich, "Computing Vertex Normals from Polygonal Facets" (1998).

use glam::{DVec3, Vec3};
use mesh_core::{Aabb, Scene, Stream, Surface};
use mesh_geom::GRAIN;
use mesh_geom::dedup::{first_equal_positions, look_up};
use mesh_geom::fans::{self, Fans, Output, Star, next_corner, previous_corner};
use mesh_geom::parallel::Jobs;
use rayon::prelude::*;

use crate::Selection;
use crate::geometry::sanitize;

/// A sum that is shorter than this fraction of its parts comes from the two sides of a sheet.
const CANCELLED: f32 = 1e-3;

/// Normals this close are those of coplanar faces, and share a vertex.
const SAME_NORMAL: f32 = 2e-6;

/// A new normal is compared with this many of the latest at its point, so that the hub of a fan is not quadratic.
const MAX_COMPARED: usize = 16;

/// How the normals of the triangles at a vertex are weighted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Weighting {
    /// By its angle at the vertex, so that the result does not depend on how faces were cut into triangles.
    #[default]
    Angle,
    /// By its area, so that large faces look flat beside small bevels.
    Area,
}

/// Where shading is smooth.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Smoothing {
    /// Across every edge.
    #[default]
    Everywhere,
    /// Across edges whose faces differ by at most this many degrees.
    Within(f64),
    /// Nowhere: each face is flat.
    Nowhere,
}

/// How normals are made.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Which edges are shaded smoothly.
    pub smoothing: Smoothing,
    /// How the triangles at a vertex are weighted.
    pub weighting: Weighting,
    /// Whether to keep the normals that a surface has, replacing only zero and NaN ones.
    pub keep_existing: bool,
    /// Whether to smooth across the borders of smoothing groups, and faces that are in none.
    pub ignore_groups: bool,
}

/// What was made, and what was kept.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Surfaces that got new normals.
    pub generated: usize,
    /// Surfaces that kept theirs.
    pub kept: usize,
    /// Copies made of vertices on creases.
    pub vertices_added: usize,
    /// Normals that had no direction of their own, and got a substitute.
    pub substituted: usize,
}

/// Gives the selected triangle surfaces, and their morph targets, unit normals.
pub fn gen_normals(scene: &mut Scene, selection: &Selection, options: &Options) -> Report {
    selection.unshare(scene);
    let reports: Vec<Report> = selection.by_mesh(scene).into_iter().par_map(|mesh| for_mesh(mesh, options)).collect();
    reports.into_iter().fold(Report::default(), |all, one| Report {
        generated: all.generated + one.generated,
        kept: all.kept + one.kept,
        vertices_added: all.vertices_added + one.vertices_added,
        substituted: all.substituted + one.substituted,
    })
}

/// Generates normals for those surfaces of one mesh that have none, as the viewers of their source format would shade
/// them. Returns how many surfaces got them.
pub(crate) fn supply_missing(surfaces: Vec<&mut Surface>, flat_without_normals: bool) -> usize {
    /// In degrees. Without smoothing groups to say otherwise, this makes scans smooth and boxes sharp.
    const CREASE: f64 = 60.0;
    let mut lacking: Vec<&mut Surface> = surfaces.into_iter().filter(|surface| surface.normals.is_empty()).collect();
    for surface in lacking.iter_mut() {
        surface.tangents = Stream::default();
    }
    let smoothing = if lacking.iter().any(|surface| !surface.smoothing_groups.is_empty()) {
        Smoothing::Everywhere
    } else if flat_without_normals {
        Smoothing::Nowhere
    } else {
        Smoothing::Within(CREASE)
    };
    for_mesh(lacking, &Options { smoothing, ..Options::default() }).generated
}

fn for_mesh(surfaces: Vec<&mut Surface>, options: &Options) -> Report {
    let mut report = Report::default();
    let surfaces = surfaces.into_iter().filter(|surface| !surface.triangles().is_empty());
    let (kept, mut surfaces): (Vec<_>, Vec<_>) =
        surfaces.partition(|it| options.keep_existing && !it.normals.is_empty());
    report.kept = kept.len();
    report.generated = surfaces.len();
    report.substituted = kept.into_iter().map(sanitize::normals).sum();
    if surfaces.is_empty() {
        return report;
    }

    let mesh = JoinedMesh::join(&surfaces, options);
    let shape = Shape::new(&mesh, &mesh.positions, options.weighting);
    let points = look_up(&first_equal_positions(&mesh.positions), &mesh.indices);
    let min_cosine = if let Smoothing::Within(angle) = options.smoothing { fans::cosine_limit(angle) } else { -1.0 };
    let mut fans = fans::build(&points, mesh.positions.len(), |star, sums, output| {
        mesh.join_corners(star, &shape, &points, options.smoothing, min_cosine);
        mesh.resolve(star, &shape, sums, output);
    });
    for normal in fans.values.iter_mut().filter(|normal| **normal == Vec3::ZERO) {
        *normal = Vec3::Z;
        report.substituted += 1;
    }
    let morph_offsets: Vec<Option<Vec<Vec3>>> = mesh
        .morphs
        .iter()
        .par_map(|offsets| Some(mesh.morph_normals(offsets.as_ref()?, &fans, options.weighting)))
        .collect();

    let mut labels = &fans.labels[..];
    for surface in &mut surfaces {
        let own = labels.split_off(..surface.position_indices.len()).unwrap_or_default();
        let before = surface.vertex_count();
        surface.normals = Stream::default();
        // Without the old normals, a surface of two index lists may have nothing left to address.
        if surface.vertex_rows().is_empty() {
            surface.vertex_indices = None;
        }
        let vertex_labels = surface.split_vertices(own);
        surface.normals = fans::per_vertex(&vertex_labels, &fans.values, Vec3::Z).into();
        for (morph, offsets) in surface.morphs.iter_mut().zip(&morph_offsets) {
            if let Some(offsets) = offsets {
                morph.normals = fans::per_vertex(&vertex_labels, offsets, Vec3::ZERO).into();
            }
        }
        report.vertices_added += vertex_labels.len().saturating_sub(before);
    }
    report
}

/// The surfaces of one mesh as a single list of triangles.
struct JoinedMesh {
    positions: Stream<Vec3>,
    indices: Stream<u32>,
    /// The position offsets of each morph target that has any.
    morphs: Vec<Option<Stream<Vec3>>>,
    /// The smoothing group of each triangle, or empty. Group 0 is flat.
    groups: Vec<u32>,
    /// The polygon of each triangle, or empty.
    polygons: Vec<u32>,
}

impl JoinedMesh {
    /// The group of a triangle whose surface has none, beside surfaces that have.
    const UNGROUPED: u32 = u32::MAX;

    fn join(surfaces: &[&mut Surface], options: &Options) -> Self {
        let joined = |stream: &dyn Fn(&Surface) -> Stream<Vec3>| match surfaces {
            [only] => stream(only),
            _ => surfaces.iter().flat_map(|surface| stream(surface).to_vec()).collect(),
        };
        let offsets = |surface: &Surface, target: usize| {
            surface.morphs.get(target).map(|it| it.positions.clone()).filter(|it| !it.is_empty())
        };
        let morph = |target: usize| {
            let or_still =
                |surface: &Surface| offsets(surface, target).unwrap_or_else(|| surface.positions.map(|_| Vec3::ZERO));
            surfaces.iter().any(|surface| offsets(surface, target).is_some()).then(|| joined(&or_still))
        };
        let mut mesh = Self {
            positions: joined(&|surface| surface.positions.clone()),
            indices: surfaces[0].position_indices.clone(),
            morphs: (0..surfaces.iter().map(|surface| surface.morphs.len()).max().unwrap_or(0)).map(morph).collect(),
            groups: Vec::new(),
            polygons: Vec::new(),
        };
        let has_groups = !options.ignore_groups && surfaces.iter().any(|surface| !surface.smoothing_groups.is_empty());
        let has_polygons = surfaces.iter().any(|surface| !surface.polygons.is_empty());
        let mut first_position = 0;
        for (index, surface) in surfaces.iter().enumerate() {
            if index > 0 {
                mesh.indices.edit().extend(surface.position_indices.iter().map(|position| first_position + position));
            }
            first_position += surface.positions.len() as u32;
            if !has_groups && !has_polygons {
                continue;
            }
            for triangle in 0..surface.element_count() {
                if has_groups {
                    mesh.groups.push(surface.smoothing_groups.get(triangle).copied().unwrap_or(Self::UNGROUPED));
                }
                if has_polygons {
                    let continues = triangle > 0
                        && surface.polygons.get(triangle).is_some_and(|it| *it == surface.polygons[triangle - 1]);
                    mesh.polygons.push(mesh.polygons.last().map_or(0, |last| last + u32::from(!continues)));
                }
            }
        }
        mesh
    }

    /// Joins the corners at one point that are to share a normal.
    fn join_corners(&self, star: &mut Star, shape: &Shape, points: &[u32], smoothing: Smoothing, min_cosine: f32) {
        if !self.polygons.is_empty() {
            star.join_by_key(|corner| Some(self.polygons[corner / 3]));
        }
        let group = |corner: usize| self.groups.get(corner / 3).map_or(Some(1), |&group| (group != 0).then_some(group));
        match smoothing {
            Smoothing::Nowhere => {}
            Smoothing::Everywhere if self.groups.is_empty() => {
                for place in 1..star.corners.len() {
                    star.join(0, place);
                }
            }
            Smoothing::Everywhere => star.join_by_key(group),
            Smoothing::Within(_) => {
                star.for_each_shared_edge(points, |star, a, b| {
                    let [first, second] = [a, b].map(|spoke| star.corners[spoke.place] as usize);
                    let [one, other] = [first, second].map(|corner| shape.face_normals[corner / 3]);
                    let both_real = one != Vec3::ZERO && other != Vec3::ZERO;
                    if both_real
                        && one.dot(other) >= min_cosine
                        && group(first).is_some()
                        && group(first) == group(second)
                    {
                        star.join(a.place, b.place);
                    }
                });
            }
        }
    }

    /// Turns the joined corners into normals. A point with only degenerate triangles gets a zero one.
    fn resolve(&self, star: &mut Star, shape: &Shape, sums: &mut Vec<Sum>, output: &mut Output<Vec3>) {
        sums.clear();
        sums.resize(star.corners.len(), Sum::default());
        for place in 0..star.corners.len() {
            let part = shape.contribution(star.corners[place] as usize);
            let sum = &mut sums[star.root(place)];
            if sum.first == Vec3::ZERO {
                sum.first = part;
            }
            sum.sides[usize::from(part.dot(sum.first) < 0.0)] += part;
        }

        let start = output.values.len();
        let mut add = |normal: Vec3| {
            // Equal normals may part under a morph target, so they are shared only without any.
            if self.morphs.is_empty() {
                for known in output.values.len().saturating_sub(MAX_COMPARED).max(start)..output.values.len() {
                    if output.values[known].abs_diff_eq(normal, SAME_NORMAL) {
                        return known;
                    }
                }
            }
            output.values.push(normal);
            output.values.len() - 1
        };
        for sum in sums.iter_mut().filter(|sum| sum.first != Vec3::ZERO) {
            let [front, back] = sum.sides;
            let cancelled = back != Vec3::ZERO && (front + back).length() < CANCELLED * front.length();
            let mut label = |direction: Vec3| add(sanitize::unit(direction).unwrap_or(Vec3::ZERO));
            sum.labels = Some(if cancelled { [label(front), label(back)] } else { [label(front + back); 2] });
        }
        if output.values.len() == start {
            output.values.push(Vec3::ZERO);
        }
        for place in 0..star.corners.len() {
            let corner = star.corners[place];
            let sum = &sums[star.root(place)];
            let side = || usize::from(shape.face_normals[corner as usize / 3].dot(sum.first) < 0.0);
            output.assign(corner, sum.labels.map_or(start, |labels| labels[side()]));
        }
    }

    /// How each fan's normal changes when the positions move by `offsets`.
    fn morph_normals(&self, offsets: &[Vec3], fans: &Fans<Vec3>, weighting: Weighting) -> Vec<Vec3> {
        let mut moved = self.positions.clone();
        moved.update(|position, base| base + offsets[position]);
        let shape = Shape::new(self, &moved, weighting);
        let sums = fans.sums(|corner| shape.contribution(corner));
        let offset = |(sum, &base): (Vec3, &Vec3)| {
            sanitize::unit(sum)
                .filter(|normal| !normal.abs_diff_eq(base, SAME_NORMAL))
                .map_or(Vec3::ZERO, |normal| normal - base)
        };
        sums.into_iter().zip(&fans.values).map(offset).collect()
    }
}

/// What the corners of one fan add up to.
#[derive(Clone, Copy, Default)]
struct Sum {
    /// The first contribution that is not zero.
    first: Vec3,
    /// The sums of the corners that face with the first, and against it.
    sides: [Vec3; 2],
    /// The index of the normal for each of those.
    labels: Option<[usize; 2]>,
}

/// The geometry of a [`JoinedMesh`], at rest or under one morph target.
struct Shape<'a> {
    positions: &'a [Vec3],
    indices: &'a [u32],
    /// For each triangle, the unit normal of its whole polygon, or zero if that has no area.
    face_normals: Vec<Vec3>,
    weighting: Weighting,
    /// Keeps areas within `f32`, whatever the size of the mesh.
    area_scale: f64,
}

impl<'a> Shape<'a> {
    fn new(mesh: &'a JoinedMesh, positions: &'a [Vec3], weighting: Weighting) -> Self {
        let area_scale = if weighting == Weighting::Area { Aabb::of(positions).diagonal().recip() } else { 1.0 };
        let mut shape = Self {
            positions,
            indices: &mesh.indices,
            face_normals: Vec::new(),
            weighting,
            area_scale: area_scale * area_scale,
        };
        let unit = |sum: DVec3| sum.normalize_or_zero().as_vec3();
        let triangles = (0..mesh.indices.len() / 3).into_par_iter().with_min_len(GRAIN);
        shape.face_normals = if mesh.polygons.is_empty() {
            triangles.map(|triangle| unit(shape.cross(3 * triangle))).collect()
        } else {
            let mut sums = vec![DVec3::ZERO; mesh.polygons.last().map_or(0, |&last| last as usize + 1)];
            for (triangle, &polygon) in mesh.polygons.iter().enumerate() {
                sums[polygon as usize] += shape.cross(3 * triangle);
            }
            triangles.map(|triangle| unit(sums[mesh.polygons[triangle] as usize])).collect()
        };
        shape
    }

    fn edges(&self, corner: usize) -> [DVec3; 2] {
        let at = |corner: usize| self.positions[self.indices[corner] as usize].as_dvec3();
        [at(next_corner(corner)) - at(corner), at(previous_corner(corner)) - at(corner)]
    }

    fn cross(&self, corner: usize) -> DVec3 {
        let [next, previous] = self.edges(corner);
        next.cross(previous)
    }

    /// A corner's weighted contribution to its vertex's normal.
    fn contribution(&self, corner: usize) -> Vec3 {
        /// The tip of a sliver still has a direction to give.
        const MIN_WEIGHT: f32 = 1e-18;
        let weight = match self.weighting {
            Weighting::Angle => {
                let [next, previous] = self.edges(corner);
                let cosine = next.dot(previous) / (next.length_squared() * previous.length_squared()).sqrt();
                fans::arc_cosine(cosine as f32)
            }
            Weighting::Area => (self.cross(corner).length() * self.area_scale) as f32,
        };
        self.face_normals[corner / 3] * weight.max(MIN_WEIGHT)
    }
}
