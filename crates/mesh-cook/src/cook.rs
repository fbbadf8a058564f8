//! A scene to collision shapes.

use glam::{DQuat, DVec3, Vec3};
use mesh_core::{Aabb, Code, Scene, Warnings, counted};
use mesh_ops::{Length, Selection};
use rayon::prelude::*;

use crate::cooked::{Geometry, MassProperties, Shape};
use crate::gather::{Source, gather};
use crate::{Error, Result, cloth, convex, fit, mass, trimesh};

/// What to cook.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    #[default]
    Trimesh,
    Convex,
    Box,
    Sphere,
    Capsule,
    Cloth,
}

/// What to do about a triangle mesh's faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Repair {
    #[default]
    Mend,
    /// Fail if it has any. Vertices are still merged.
    Refuse,
    /// Cook it untouched.
    Skip,
}

/// The size of a triangle mesh's indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IndexWidth {
    #[default]
    Smallest,
    U16,
    U32,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub kind: Kind,
    /// One shape for each node, in that node's coordinates, rather than one for the scene.
    pub per_node: bool,
    /// Only the nodes that are named as collision proxies, each as its name says.
    pub authored: bool,
    /// Whether to leave out the proxies that are not drawn, when cooking the rest.
    pub skip_proxies: bool,
    /// Names, globs or numbers of the nodes to cook, with all below them; every node if empty.
    pub nodes: Vec<String>,
    pub exclude: Vec<String>,
    /// For a shape whose source has no name.
    pub name: String,
    /// Mass for each unit of volume, or of area for cloth.
    pub density: f64,

    /// How far a vertex may move to meet another.
    pub weld: Length,
    pub repair: Repair,
    /// Whether to turn each connected part so that it faces outward.
    pub orient_outward: bool,
    /// Whether to reverse every triangle, last of all.
    pub flip_normals: bool,
    pub indices: IndexWidth,

    /// Ceilings for a hull; at least 4 each.
    pub max_vertices: usize,
    pub max_polygons: usize,

    /// The vertex colour that pins a particle of cloth.
    pub pin_color: [f32; 3],
}

impl Default for Options {
    fn default() -> Self {
        Self {
            kind: Kind::Trimesh,
            per_node: false,
            authored: false,
            skip_proxies: false,
            nodes: Vec::new(),
            exclude: Vec::new(),
            name: String::new(),
            density: 1.0,
            weld: Length::default(),
            repair: Repair::Mend,
            orient_outward: false,
            flip_normals: false,
            indices: IndexWidth::Smallest,
            max_vertices: 64,
            max_polygons: 255,
            pin_color: [1.0, 0.0, 0.0],
        }
    }
}

/// What cooking one shape found and did. A field that does not apply to its kind is zero.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    pub merged_vertices: usize,
    pub degenerate_triangles: usize,
    pub duplicate_triangles: usize,
    pub t_junctions: usize,
    /// Those that faced against most of their part.
    pub turned_triangles: usize,
    pub open_edges: usize,
    pub non_manifold_edges: usize,
    /// At most how far a hull reaches beyond the true one, in scene units.
    pub hull_error: f32,
    /// Whether flat, collinear or single-point input was given a thickness.
    pub thickened: bool,
}

impl Report {
    /// The repairs in words; empty if there were none.
    pub(crate) fn repairs(&self) -> String {
        let counts = [
            (self.degenerate_triangles, "degenerate triangle"),
            (self.duplicate_triangles, "duplicate triangle"),
            (self.t_junctions, "T-junction"),
            (self.turned_triangles, "reversed triangle"),
        ];
        counts
            .into_iter()
            .filter(|&(count, _)| count > 0)
            .map(|(count, noun)| counted(count, noun))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// A shape's geometry, and where it lies in its source's coordinates.
pub(crate) struct Body {
    pub geometry: Geometry<'static>,
    pub mass: Option<MassProperties>,
    pub center: DVec3,
    pub rotation: DQuat,
}

impl Body {
    pub fn in_place(geometry: Geometry<'static>, mass: Option<MassProperties>) -> Self {
        Self { geometry, mass, center: DVec3::ZERO, rotation: DQuat::IDENTITY }
    }
}

/// Cooks the chosen surfaces as a viewer shows them before any clip plays.
pub fn cook(
    scene: &Scene,
    selection: &Selection,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Vec<(Shape<'static>, Report)>> {
    let sources = gather(scene, selection, options, warnings)?;
    let weld = options.weld.in_scene(scene)?;
    let cooked: Vec<_> = sources.par_iter().map(|source| cook_source(source, scene, weld, options)).collect();
    let mut shapes = Vec::new();
    for (source, cooked) in sources.iter().zip(cooked) {
        let place = format!("shape '{}'", source.name);
        let Some((shape, report)) = cooked? else {
            warnings.add_at(Code::LostGeometry, place, "none of its triangles has an area, so it is left out");
            continue;
        };
        if !report.repairs().is_empty() {
            warnings.add_at(Code::Repaired, &place, format!("mended {}", report.repairs()));
        }
        if report.thickened {
            warnings.add_at(Code::Repaired, &place, "it is flat, a line or a point, and is given a thickness");
        }
        shapes.push((shape, report));
    }
    if shapes.is_empty() { Err(mesh_ops::Error::NoGeometry.into()) } else { Ok(shapes) }
}

fn cook_source(
    source: &Source,
    scene: &Scene,
    weld: f64,
    options: &Options,
) -> Result<Option<(Shape<'static>, Report)>> {
    /// Beyond this, squares and cubes of lengths overflow in the engines that load the shape.
    const FARTHEST: f32 = 1e12;
    let bounds = source.surfaces.iter().map(|surface| Aabb::of(&surface.positions)).fold(Aabb::EMPTY, Aabb::union);
    if bounds.min.abs().max(bounds.max.abs()).max_element() > FARTHEST || !source.translation.as_vec3().is_finite() {
        return Err(mesh_ops::Error::TooLarge(format!(
            "'{}' reaches further than {FARTHEST:e} from its origin",
            source.name
        ))
        .into());
    }
    let mut materials: Vec<Option<usize>> = source.surfaces.iter().map(|surface| surface.material).collect();
    materials.sort_unstable_by_key(|material| material.unwrap_or(usize::MAX));
    materials.dedup();

    let mut report = Report::default();
    let body = match source.kind {
        Kind::Trimesh => trimesh::cook(source, &materials, weld, options, &mut report)?,
        Kind::Cloth => cloth::cook(source, weld, options, &mut report)?,
        solid => Some(
            cook_solid(solid, &source.points(), options, &mut report)
                .ok_or_else(|| Error::NoHull(source.name.clone()))?,
        ),
    };
    let name_of =
        |material: Option<usize>| material.map(|it| scene.materials[it].name.clone()).unwrap_or_default().into();
    let shape = body.map(|body| Shape {
        name: source.name.clone().into(),
        translation: (source.translation + source.rotation * body.center).into(),
        rotation: (source.rotation * body.rotation).to_array().map(|it| it + 0.0),
        materials: materials.into_iter().map(name_of).collect(),
        mass: body.mass,
        geometry: body.geometry,
    });
    Ok(shape.map(|shape| (shape, report)))
}

fn cook_solid(kind: Kind, points: &[Vec3], options: &Options, report: &mut Report) -> Option<Body> {
    // A sphere or a capsule round a flat thing has a volume anyway.
    let least_dimensions = match kind {
        Kind::Sphere => 1,
        Kind::Capsule => 2,
        _ => 3,
    };
    let thickened = convex::thicken(points, least_dimensions);
    report.thickened = thickened.is_some();
    let points = thickened.as_deref().unwrap_or(points);
    match kind {
        Kind::Box => fit::oriented_box(points, options.density),
        Kind::Sphere => fit::sphere(points, options.density),
        Kind::Capsule => fit::capsule(points, options.density),
        _ => {
            let (hull, error) = convex::hull(points, options.max_vertices.max(4), options.max_polygons.max(4))?;
            report.hull_error = error as f32;
            let mass = mass::of_mesh(
                bytemuck::cast_slice(&hull.vertices),
                &hull.triangles().collect::<Vec<_>>(),
                options.density,
            )?;
            Some(Body::in_place(Geometry::Convex(hull), Some(mass)))
        }
    }
}
