//! Gathers everything that will be drawn, and projects it.

use mesh_core::glam::{DMat3, DVec3, Vec2, Vec3, Vec4};
use mesh_core::{Material, MaterialId, Preparation, Remedy, Scene, Stream, Surface, TextureRole, TextureUse, Topology};
use mesh_geom::Edges;
use mesh_geom::parallel::Jobs;
use mesh_image::{ColorSpace, Mipmaps};

use super::band::SAMPLES;
use super::camera::Camera;
use super::{Extras, Mode, Options, color};
use crate::geometry::{gen_normals, gen_tangents};
use crate::inspect::check::Finding;
use crate::posed::{self, Space};
use crate::{Error, Result, Selection};

/// The side of a pixel, in samples.
const PIXEL: f32 = SAMPLES as f32;

/// An edge is not a crease if the dot product of its triangles' normals is at least this.
const COPLANAR: f64 = 0.99999;

/// One instance of a surface.
pub struct Item {
    /// The surface in world space. For a UV layout, its positions are its UVs.
    pub surface: Surface,
    /// The surface's positions, projected to samples.
    pub points: Stream<Vec3>,
    /// The colour of an overlay, or of a UV layout.
    pub tint: Vec3,
    /// For each triangle of an overlay, whether the side across from each corner is a crease.
    pub creases: Vec<[bool; 3]>,
}

impl Item {
    fn new(mut surface: Surface, tint: Vec3) -> Self {
        if surface.topology == Topology::Tetrahedra {
            let faces = |&[a, b, c, d]: &[u32; 4]| [a, c, b, a, b, d, b, c, d, a, d, c];
            let indices = surface.position_indices.as_chunks().0.iter().flat_map(faces).collect();
            surface = Surface { positions: surface.positions, ..Surface::from_triangles(Vec::new(), indices) };
        }
        Self { surface, points: Stream::default(), tint, creases: Vec::new() }
    }

    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.surface.triangles()[triangle].map(|position| self.points[position as usize])
    }

    /// The world-space normal of a triangle.
    pub fn face_normal(&self, triangle: usize) -> DVec3 {
        let [a, b, c] =
            self.surface.triangles()[triangle].map(|index| self.surface.positions[index as usize].as_dvec3());
        (b - a).cross(c - a).normalize_or_zero()
    }

    fn with_creases(mut self) -> Self {
        let triangles = self.surface.triangles();
        // Some formats give each triangle corners of its own.
        let firsts = mesh_geom::dedup::first_equal_positions(&self.surface.positions);
        let welded = Vec::from_iter(triangles.iter().map(|triangle| triangle.map(|corner| firsts[corner as usize])));
        let edges = Edges::new(&welded, firsts.len());
        let is_crease = |triangle: usize, corner: usize| {
            let twin = edges.twin((3 * triangle + (corner + 1) % 3) as u32);
            twin.is_none_or(|twin| self.face_normal(triangle).dot(self.face_normal(twin as usize / 3)) < COPLANAR)
        };
        self.creases =
            (0..triangles.len()).map(|triangle| [0, 1, 2].map(|corner| is_crease(triangle, corner))).collect();
        self
    }
}

/// A line with round ends.
pub struct Stroke {
    pub ends: [Vec3; 2],
    pub radius: f32,
    pub color: Vec3,
    /// Its opacity where it is behind a surface.
    pub when_hidden: f32,
}

pub struct Stage<'a> {
    pub options: &'a Options,
    pub scene: &'a Scene,
    pub materials: &'a [Material],
    pub textures: Vec<Option<Mipmaps<'a>>>,
    pub camera: Camera,
    pub items: Vec<Item>,
    pub overlays: Vec<Item>,
    pub strokes: Vec<Stroke>,
}

impl<'a> Stage<'a> {
    pub fn new(scene: &'a Scene, selection: &Selection, extras: Extras<'a>, options: &'a Options) -> Result<Self> {
        let mut items = Vec::new();
        let mut overlays = Vec::new();
        let mut frame = Vec::new();
        let origin = scene.far_origin();
        let rotation = if let Mode::Uv(set) = options.mode {
            items = layouts(scene, selection, set)?;
            frame = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(on_page).to_vec();
            DMat3::IDENTITY
        } else {
            let shown = in_world(&scene.measured_from(origin), selection)?;
            items.extend(shown.into_iter().map(|surface| Item::new(surface, Vec3::ONE)));
            let mut pieces = 0;
            for overlay in extras.overlays {
                let placed = posed::surfaces(&overlay.measured_from(origin), &Selection::ALL, Space::World)?;
                let first = pieces;
                for placed in placed {
                    pieces = first + placed.placement + 1;
                    overlays.push(Item::new(placed.surface, color::of_piece(pieces - 1)).with_creases());
                }
            }
            Camera::rotation(options)
        };
        if items.iter().all(|item| item.surface.element_count() == 0) {
            return Err(Error::no_geometry());
        }
        let used = Vec::from_iter(items.iter().chain(&overlays).map(|item| item.surface.used_positions()));
        let points = used.iter().flat_map(|points| points.iter()).chain(&frame).copied();
        let camera = Camera::fitted(rotation, points, options).ok_or_else(Error::no_geometry)?;
        items.iter_mut().chain(&mut overlays).par_each(|item| {
            item.points = item.surface.positions.map(|position| camera.project(position.as_dvec3()));
        });

        let mut strokes = Vec::from_iter(items.iter().flat_map(|item| lines_and_points(item, &scene.materials)));
        let frame = Vec::from_iter(frame.iter().map(|corner| camera.project(corner.as_dvec3())));
        let side = |ends| Stroke { ends, radius: PIXEL / 2.0, color: Vec3::splat(0.4), when_hidden: 1.0 };
        strokes.extend(outline(&frame).map(side));
        if frame.is_empty() {
            for finding in extras.findings.iter().flat_map(|report| report.findings.iter().rev()) {
                strokes.extend(mark(finding, origin, &camera));
            }
        }
        let textures = extras.images.iter().par_map(|image| Mipmaps::new(image.as_ref()?)).collect();
        Ok(Self { options, scene, materials: &scene.materials, textures, camera, items, overlays, strokes })
    }

    /// The texture that has `role` in a material, if its image was decoded.
    pub fn texture_of(&self, material: &'a Material, role: TextureRole) -> Option<(TextureUse<'a>, &Mipmaps<'a>)> {
        let usage = self.scene.texture_of(material, role)?;
        Some((usage, self.textures.get(usage.image.index())?.as_ref()?))
    }
}

/// Every instance of the selected surfaces in world space, with its attributes and with linear colours.
fn in_world(scene: &Scene, selection: &Selection) -> Result<Vec<Surface>> {
    let view = scene.world();
    let mut surfaces = Vec::new();
    for placement in posed::placements(&view)? {
        for (_, surface) in view.surfaces_of(placement.mesh).filter(|&(number, _)| selection.contains(number)) {
            let mut surface = surface.clone();
            if surface.material.is_some_and(|material| scene.materials[material].slot(TextureRole::Normal).is_some()) {
                gen_normals::supply_missing(vec![&mut surface], scene.flat_without_normals);
                gen_tangents::supply_missing(&mut surface, &scene.materials);
            } else {
                surface.tangents = Stream::default();
            }
            surface.color_sets = Vec::from_iter(surface.colors_in(0, ColorSpace::Linear));
            surface.color_space = Some(ColorSpace::Linear);
            surface.material = surface.material.filter(|&material| !scene.materials[material].is_blank());
            for morph in &mut surface.morphs {
                morph.tangents = Stream::default();
            }
            posed::bake_into_world(&mut surface, &view, &placement)?;
            surfaces.push(surface);
        }
    }
    Ok(surfaces)
}

/// A UV as a point to draw. V runs down the picture.
fn on_page(uv: Vec2) -> Vec3 {
    Vec3::new(uv.x, -uv.y, 0.0)
}

fn layouts(scene: &Scene, selection: &Selection, set: usize) -> Result<Vec<Item>> {
    let chosen = scene.surfaces().enumerate().filter(|&(number, _)| selection.contains(number));
    let layout = |(_, surface): (usize, &Surface)| {
        if surface.topology != Topology::Triangles {
            return None;
        }
        let flat = Surface {
            material: surface.material,
            positions: surface.uv_set(set)?.map(on_page),
            position_indices: surface.corner_vertices().clone(),
            ..Surface::default()
        };
        // Red is reduced, so that no layout looks like an overlap.
        Some(Item::new(flat, color::of_piece(surface.material.map_or(0, MaterialId::index)) * Vec3::new(0.5, 1.0, 1.0)))
    };
    let items: Vec<Item> = chosen.filter_map(layout).collect();
    if items.is_empty() {
        return Err(Error::refused(format!("no surface has UV set {set}")).with_remedy(Remedy::Run(Preparation::GenUv)));
    }
    Ok(items)
}

fn lines_and_points<'a>(item: &'a Item, materials: &[Material]) -> impl Iterator<Item = Stroke> + 'a {
    let surface = &item.surface;
    let corners = surface.topology.corners();
    let base = surface.material.map_or(Vec4::splat(0.8), |material| materials[material].base_color.as_vec4());
    (0..if corners < 3 { surface.element_count() } else { 0 }).map(move |element| {
        let [first, last] = [element * corners, (element + 1) * corners - 1];
        let painted =
            surface.color_sets.first().and_then(|colors| colors.get(surface.corner_vertices()[first] as usize));
        Stroke {
            ends: [first, last].map(|corner| item.points[surface.position_indices[corner] as usize]),
            radius: PIXEL * if corners == 1 { 1.25 } else { 0.7 },
            color: (base * painted.unwrap_or(&Vec4::ONE)).truncate(),
            when_hidden: 0.0,
        }
    })
}

/// The sides of a polygon, or its one edge or point.
fn outline(corners: &[Vec3]) -> impl Iterator<Item = [Vec3; 2]> + '_ {
    let sides = if corners.len() == 2 { 1 } else { corners.len() };
    (0..sides).map(|side| [corners[side], corners[(side + 1) % corners.len()]])
}

fn mark(finding: &Finding, origin: DVec3, camera: &Camera) -> Vec<Stroke> {
    let color = ColorSpace::Srgb.to_linear(color::of_rule(finding.rule)).truncate();
    let corners = Vec::from_iter(finding.points.iter().map(|point| camera.project(point - origin)));
    // A finding too small to see gets a dot.
    let is_tiny = outline(&corners).all(|[a, b]| (a - b).truncate().length() < 2.0 * PIXEL);
    let radius = PIXEL * if is_tiny { 2.5 } else { 1.1 };
    outline(&corners).map(|ends| Stroke { ends, radius, color, when_hidden: 0.3 }).collect()
}
