//! A scene to collision shapes.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use glam::Vec3;
use mesh_core::{Aabb, Code, MaterialId, Scene, Warnings, counted};
use mesh_geom::parallel::Jobs;
use mesh_geom::{PlacedGeometry, hull, primitives};
use mesh_ops::Selection;
use mesh_shapes::Shape;

use crate::gather::{Source, gather};
use crate::instances::{find_instances, scaled};
use crate::{Decomposition, Error, Kind, Limit, Options, Report, Result, cloth, decompose, trimesh};

/// A body for most kinds, and several for a decomposition. None if no triangle has an area.
pub(crate) type Bodies = Vec<(PlacedGeometry, Report)>;

/// Cooks the chosen surfaces as a viewer shows them before any clip plays. Long work calls `progress` with the share
/// that is done.
pub fn cook(
    scene: &Scene,
    selection: &Selection,
    options: &Options,
    warnings: &mut Warnings,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Vec<(Shape<'static>, Report)>> {
    let sources = gather(scene, selection, options, warnings)?;
    sources.iter().try_for_each(require_within_reach)?;
    let weld = options.weld.in_scene(scene)?;
    let likes = find_instances(&sources, options);
    let originals: Vec<usize> = (0..sources.len()).filter(|&number| likes[number].is_none()).collect();
    let shares = Mutex::new(vec![0.0; sources.len()]);
    let cook_original = |&number: &usize| {
        cook_source(&sources[number], weld, options, &|share| {
            let mut shares = shares.lock().unwrap_or_else(PoisonError::into_inner);
            shares[number] = share;
            progress(shares.iter().sum::<f64>() / originals.len() as f64);
        })
    };
    let cooked: Vec<Result<Bodies>> = originals.iter().par_map(cook_original).collect();
    let mut cooked: HashMap<usize, Bodies> =
        originals.iter().zip(cooked).map(|(&number, bodies)| Ok((number, bodies?))).collect::<Result<_>>()?;
    let copy = |(number, like): (usize, &Option<(usize, f64)>)| {
        let (original, scale) = (*like)?;
        let scaled: Option<Bodies> = cooked[&original].iter().map(|it| scaled(it, scale, options)).collect();
        Some((number, scaled.map_or_else(|| cook_source(&sources[number], weld, options, &|_| {}), Ok)))
    };
    for (number, bodies) in likes.iter().enumerate().par_map(copy).flatten() {
        cooked.insert(number, bodies?);
    }

    let mut shapes = Vec::new();
    for (number, source) in sources.iter().enumerate() {
        let bodies = cooked.remove(&number).unwrap_or_default();
        warn(&bodies, &format!("shape '{}'", source.name), warnings);
        let name_of =
            |material: Option<MaterialId>| material.map(|it| scene.materials[it].name.clone()).unwrap_or_default();
        let materials: Vec<_> = source.materials().into_iter().map(|material| name_of(material).into()).collect();
        shapes.extend(bodies.into_iter().map(|(body, report)| {
            let shape = Shape {
                name: source.name.clone().into(),
                translation: (source.translation + source.rotation * body.center).into(),
                rotation: (source.rotation * body.rotation).to_array().map(|it| it + 0.0),
                materials: materials.clone(),
                mass: body.mass,
                geometry: body.geometry,
            };
            (shape, report)
        }));
    }
    if shapes.is_empty() { Err(mesh_ops::Error::NoGeometry.into()) } else { Ok(shapes) }
}

fn require_within_reach(source: &Source) -> Result<()> {
    /// Beyond this, squares and cubes of lengths overflow in the engines that load the shape.
    const FARTHEST: f32 = 1e12;
    let bounds = source.surfaces.iter().map(|surface| Aabb::of(&surface.positions)).fold(Aabb::EMPTY, Aabb::union);
    if bounds.min.abs().max(bounds.max.abs()).max_element() > FARTHEST || !source.translation.as_vec3().is_finite() {
        let message = format!("'{}' reaches further than {FARTHEST:e} from its origin", source.name);
        return Err(mesh_ops::Error::TooLarge(message).into());
    }
    Ok(())
}

fn warn(bodies: &Bodies, place: &str, warnings: &mut Warnings) {
    let Some((_, first)) = bodies.first() else {
        return warnings.add_at(Code::LostGeometry, place, "none of its triangles has an area, so it is left out");
    };
    if !first.repairs().is_empty() {
        warnings.add_at(Code::Repaired, place, format!("mended {}", first.repairs()));
    }
    match first.decomposition {
        Some(Decomposition { overshoot, tolerance, diagonal, limited_by: Some(ceiling), hulls, .. }) => {
            let [reached, allowed] = [overshoot, tolerance].map(|length| 100.0 * length / diagonal);
            let flags = match ceiling {
                Limit::MaxHulls => "--max-hulls",
                Limit::MaxVertices => "--max-vertices or --max-hulls",
                Limit::Precision => "--tolerance",
            };
            let hulls = counted(hulls, "hull");
            let message =
                format!("with {hulls} it reaches {reached:.2}% into empty space, not {allowed:.2}%; raise {flags}");
            warnings.add_at(Code::TargetMissed, place, message);
        }
        None if first.thickened => {
            warnings.add_at(Code::Repaired, place, "it is flat, a line or a point, and is given a thickness");
        }
        _ => {}
    }
}

fn cook_source(source: &Source, weld: f64, options: &Options, progress: &dyn Fn(f64)) -> Result<Bodies> {
    let (mut report, no_hull) = (Report::default(), || Error::NoHull(source.name.clone()));
    let body = match source.kind {
        Kind::Trimesh => trimesh::cook(source, weld, options, &mut report)?,
        Kind::Cloth => cloth::cook(source, weld, options, &mut report)?,
        Kind::Decompose => return decompose::cook(source, weld, options, progress),
        solid => Some(cook_solid(solid, &source.points(), options, &mut report).ok_or_else(no_hull)?),
    };
    Ok(body.map(|body| (body, report)).into_iter().collect())
}

fn cook_solid(kind: Kind, points: &[Vec3], options: &Options, report: &mut Report) -> Option<PlacedGeometry> {
    if !matches!(kind, Kind::Box | Kind::Sphere | Kind::Capsule) {
        let (hull, fit) = hull::convex_hull(points, &options.hull_options()).ok()?;
        report.hull_error = fit.error as f32;
        report.thickened = fit.thickened;
        return PlacedGeometry::of_hull(hull, options.density);
    }
    // A sphere or a capsule round a flat thing has a volume anyway.
    let least_dimensions = match kind {
        Kind::Sphere => 1,
        Kind::Capsule => 2,
        _ => 3,
    };
    let thickened = hull::thicken(points, least_dimensions);
    report.thickened = thickened.is_some();
    let points = thickened.as_deref().unwrap_or(points);
    match kind {
        Kind::Sphere => primitives::sphere(points, options.density),
        Kind::Capsule => primitives::capsule(points, options.density),
        _ => primitives::oriented_box(points, options.density),
    }
}
