//! Loads the mesh files of a robot. Each is baked into one mesh in metres, without turning it: a URDF uses a file's
//! coordinates whatever that says of its up axis.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use mesh_core::{Carried, ColorSpace, Mesh, Scene, Surface, Usage, Warnings};
use mesh_geom::faults;
use mesh_geom::trimesh::{self, IndexWidth};
use mesh_shapes::Geometry;

use crate::budget::Budget;
use crate::{Assets, Contents, Error, ErrorKind, Format, ReadOptions, Result, Source};

/// About what a vertex takes with its normal and its UV, and a corner with its two indices.
const VERTEX_BYTES: usize = 32;
const CORNER_BYTES: usize = 8;

/// A mesh file that the robot names.
pub struct Request {
    pub path: PathBuf,
    /// Follows the file's own references.
    pub assets: Assets,
    pub is_visual: bool,
    pub is_collision: bool,
}

pub struct MeshFile {
    /// One mesh, with its materials.
    pub scene: Scene,
    /// A triangle mesh for the file, or for each object of an OBJ, which is how Bullet takes a decomposition.
    pub colliders: Vec<Arc<Geometry<'static>>>,
    pub warnings: Warnings,
}

/// Looks for the mesh at `reference` and for what that refers to, so that `assets` knows them.
pub fn follow_references(reference: &str, assets: &Assets) {
    if let Ok((path, own)) = assets.find_mesh(reference)
        && open(&path).is_ok()
    {
        Format::references(&path, &own);
        assets.add_log_of(&own);
    }
}

fn not_a_mesh() -> Error {
    Error::new(ErrorKind::Reference, "it is not a mesh")
}

fn open(path: &Path) -> Result<(Source, Format)> {
    let source = Source::open(path)?;
    let format = Format::detect(&source, path)?;
    if format == Format::Urdf || format.contents() != Contents::Scene {
        Err(not_a_mesh())
    } else {
        Ok((source, format))
    }
}

pub fn load(request: &Request, options: &ReadOptions) -> Result<MeshFile> {
    let options = ReadOptions {
        load_images: options.load_images && request.is_visual,
        color_space: options.color_space,
        limits: options.limits,
        standard_axes: false,
        ..ReadOptions::default()
    };
    let mut warnings = Warnings::default();
    let read = open(&request.path).and_then(|(source, format)| {
        Ok((format.read(&source, &request.assets, &options, &mut warnings)?, format, source.size()))
    });
    // A parser's message quotes the file, which may be anything if not even its name says that it is a mesh.
    let (mut scene, format, size) =
        read.map_err(|error| if Format::of_path(&request.path).is_some() { error } else { not_a_mesh() })?;
    scene.convert_colors(ColorSpace::Srgb);
    let parts = baked_parts(&scene, &Budget::for_stored(size, &options.limits))?;
    if parts.iter().flatten().all(|surface| surface.triangles().is_empty()) {
        return Err(Error::new(ErrorKind::Reference, "it has no triangles"));
    }
    let colliders = match format {
        _ if !request.is_collision => Vec::new(),
        Format::Obj => parts.iter().filter_map(|part| collider_of(part.iter())).collect(),
        _ => Vec::from_iter(collider_of(parts.iter().flatten())),
    };
    if !request.is_visual {
        // How it looks does not matter.
        warnings = Warnings::default();
    }

    let name = request.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut surfaces = Vec::from_iter(parts.into_iter().flatten());
    for surface in surfaces.iter_mut().filter(|surface| surface.name.is_empty()) {
        surface.name.clone_from(&name);
    }
    let Scene { materials, textures, samplers, images, .. } = scene;
    let mut scene = Scene { materials, textures, samplers, images, ..Scene::default() };
    scene.meshes.add(Mesh { name, surfaces, ..Mesh::default() });
    remove_unused_materials(&mut scene);
    Ok(MeshFile { scene, colliders, warnings })
}

/// Removes the materials, textures and images that no surface shows.
pub fn remove_unused_materials(scene: &mut Scene) {
    let mut usage = Usage::of(scene);
    usage.include_all();
    scene.remove_orphans(&usage);
}

/// The surfaces of each mesh that `scene` shows, where it shows them.
fn baked_parts(scene: &Scene, budget: &Budget) -> Result<Vec<Vec<Surface>>> {
    let to_meters = DAffine3::from_scale(DVec3::splat(scene.space.meters_per_unit.unwrap_or(1.0)));
    let view = scene.world();
    let mut parts = Vec::new();
    for placement in view.placements() {
        let mut part = Vec::new();
        for surface in &scene.meshes[placement.mesh].surfaces {
            budget.spend(surface.vertex_count(), VERTEX_BYTES)?;
            budget.spend(surface.position_indices.len() + size_of::<Surface>(), CORNER_BYTES)?;
            let mut baked = Surface {
                weights: None,
                morphs: Vec::new(),
                variants: Vec::new(),
                stored_bounds: None,
                carried: Carried::default(),
                ..surface.clone()
            };
            baked.transform(&(to_meters * view.rough_transform(&placement)));
            if !baked
                .positions
                .iter()
                .all(|position| position.abs().max_element() < mesh_geom::MAX_COORDINATE && position.is_finite())
            {
                return Err(Error::too_large("its positions are too large for a robot"));
            }
            part.push(baked);
        }
        parts.push(part);
    }
    Ok(parts)
}

fn collider_of<'a>(surfaces: impl Iterator<Item = &'a Surface>) -> Option<Arc<Geometry<'static>>> {
    let (positions, indices) = Surface::joined_triangles(surfaces);
    let build = || trimesh::build(faults::Mesh::merged(&positions, &indices), &[], IndexWidth::Smallest);
    (!indices.is_empty()).then(|| Arc::new(Geometry::TriangleMesh(build())))
}
