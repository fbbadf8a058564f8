//! Gives shapes the mass of the solid that they were cooked from, rather than their own.

use glam::DAffine3;
use mesh_core::{Aabb, Code, Collider, Remedy, Setting, Warning, Warnings};
use mesh_geom::faults::Mesh;
use mesh_geom::solid::{mass_of_solid, share_mass};
use mesh_geom::{Edges, PlacedGeometry, mass};
use mesh_shapes::{Geometry, MassProperties};

use crate::source::Source;
use crate::trimesh::repair;
use crate::{Object, Options, Report, Result};

/// Cracks up to this fraction of the diagonal are closed in a mesh that they divide into sheets.
const MAX_CRACK: f64 = 1e-3;

/// The solid that the triangles of `source` enclose, if they do.
pub fn of_source(source: &Source, weld: f64, density: f64) -> Result<Option<MassProperties>> {
    match repair::prepare_silently(source, weld)? {
        Some((mesh, edges)) => of_repaired(source, &mesh, &edges, density),
        None => Ok(None),
    }
}

/// As [`of_source`], where `mesh` is the repaired source.
pub fn of_repaired(source: &Source, mesh: &Mesh, edges: &Edges, density: f64) -> Result<Option<MassProperties>> {
    if let Some(solid) = mass_of_solid(mesh, edges, density) {
        return Ok(Some(solid));
    }
    let welded = repair::prepare_silently(source, MAX_CRACK * Aabb::of(&mesh.vertices).diagonal())?;
    Ok(welded.and_then(|(mesh, edges)| mass_of_solid(&mesh, &edges, density)))
}

/// Divides `solid` among the `pieces` that cover it.
pub fn share_among(solid: &MassProperties, pieces: &mut [(PlacedGeometry, Report)]) {
    let mut shares = Vec::new();
    for (piece, report) in pieces {
        report.solid = true;
        let pose = DAffine3::from_rotation_translation(piece.rotation, piece.center);
        shares.extend(piece.mass.as_mut().map(|own| (pose, own)));
    }
    share_mass(solid, &mut shares);
}

/// `options` with its densities for each cubic or square unit of a scene, whose unit is `meters_per_unit`.
pub fn in_scene_units(options: &Options, meters_per_unit: Option<f64>) -> Options {
    let unit = meters_per_unit.unwrap_or(1.0);
    let cloth_density = options.cloth_density * unit * unit;
    Options { density: options.density * unit * unit * unit, cloth_density, ..options.clone() }
}

/// Scales the densities of `colliders` so that they weigh `total` together.
pub fn set_total(colliders: Vec<&mut Collider>, total: f64, warnings: &mut Warnings) {
    let mass_of = |collider: &&mut Collider| match &*collider.geometry {
        Geometry::Cloth(cloth) => cloth.masses.iter().map(|&mass| f64::from(mass)).sum(),
        _ => collider.mass.map_or(0.0, |solid| solid.mass),
    };
    let factor = total / colliders.iter().map(mass_of).sum::<f64>();
    if !factor.is_finite() {
        return warnings.add(Code::Skipped, "it encloses no volume, so it cannot be given a mass");
    }
    for collider in colliders {
        collider.mass = collider.mass.map(|solid| mass::times(&solid, factor));
        if let Geometry::Cloth(cloth) = &*collider.geometry {
            let mut cloth = cloth.clone();
            for mass in cloth.masses.to_mut() {
                *mass = (f64::from(*mass) * factor) as f32;
            }
            collider.geometry = Geometry::Cloth(cloth).into();
        }
    }
}

/// Warns of each of `objects` whose mesh did not tell its mass.
pub fn warn_of_guesses(objects: &[Object], warnings: &mut Warnings) {
    for object in objects.iter().filter(|object| object.pieces.iter().any(|piece| !piece.report.solid)) {
        let warning = Warning::new(Code::Suspicious, "it encloses no solid, so it has the mass of its colliders");
        warnings.push(warning.at(format!("body '{}'", object.name)).with_remedy(Remedy::Use(Setting::Mass)));
    }
}
