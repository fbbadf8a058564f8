//! Cooks a scene into collision shapes: gathers the sources, then cooks them in parallel.

use std::cell::Cell;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use glam::{DAffine3, DQuat, Vec3};
use mesh_core::{Code, Collider, MaterialId, Motion, Remedy, Scene, Setting, Warning, Warnings, counted};
use mesh_geom::parallel::Jobs;
use mesh_geom::{PlacedGeometry, hull, primitives};
use mesh_ops::Selection;

use crate::gather::gather;
use crate::instances::{find_instances, scaled};
use crate::source::Source;
use crate::{
    Decomposition, Error, Kind, Limit, Object, Options, Piece, Report, Result, authored, cloth, decompose, mass,
    trimesh,
};

/// What one source is cooked into: one shape for most kinds, several for a decomposition, and none if no triangle has
/// an area.
type Fits = Vec<(PlacedGeometry, Report)>;

/// Cooks the selected surfaces in the pose that a viewer shows before any animation plays. The shapes are grouped
/// as [`add_objects`](crate::add_objects) takes them.
///
/// During long work, `progress` is called with the fraction that is done.
pub fn cook_objects(
    scene: &Scene,
    selection: &Selection,
    options: &Options,
    warnings: &mut Warnings,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Vec<Object>> {
    let options =
        &Options { up: options.up.or(scene.space.up), ..mass::in_scene_units(options, scene.space.meters_per_unit) };
    let sources = gather(scene, selection, options, warnings)?;
    for source in &sources {
        require_within_reach(source)?;
        require_fit_for_body(source, options.body)?;
    }
    let weld = options.weld.in_scene(scene)?;
    let cooked = cook_sources(&sources, weld, options, progress)?;

    let mut objects = Vec::with_capacity(sources.len());
    for (source, cooked) in sources.into_iter().zip(cooked) {
        warn(&cooked, &source, warnings);
        let name_of = |material: Option<MaterialId>| material.map(|id| scene.materials[id].name.clone());
        let materials = Vec::from_iter(source.materials().into_iter().map(|id| name_of(id).unwrap_or_default()));
        let placed = |piece: &Piece| Piece {
            name: source.name.clone(),
            translation: source.translation + source.rotation * piece.translation,
            // Adding zero turns -0.0 into 0.0, so that equal rotations have equal bytes.
            rotation: DQuat::from_array((source.rotation * piece.rotation).to_array().map(|it| it + 0.0)),
            collider: Collider { materials: materials.clone(), ..piece.collider.clone() },
            report: piece.report.clone(),
        };
        let pieces = cooked.iter().map(placed).collect();
        let bounds = source.bounds();
        let size = (bounds.max - bounds.min).max_element().into();
        let pose = DAffine3::from_rotation_translation(source.rotation, source.translation);
        objects.push(Object { name: source.name, pose, size, nodes: source.nodes, pieces });
    }
    objects.retain(|object| !object.pieces.is_empty());
    if objects.is_empty() {
        return Err(Error::no_geometry());
    }
    if options.authored && options.body.is_some() {
        objects = authored::join_by_owner(scene, objects, weld, options)?;
    }
    if let Some(total) = options.mass {
        let pieces = objects.iter_mut().flat_map(|object| &mut object.pieces);
        mass::set_total(pieces.map(|piece| &mut piece.collider).collect(), total, warnings);
    } else if options.body == Some(Motion::Dynamic) && !options.authored {
        mass::warn_of_guesses(&objects, warnings);
    }
    Ok(objects)
}

fn require_fit_for_body(source: &Source, body: Option<Motion>) -> Result<()> {
    let cause = match (source.kind, body) {
        (Kind::Cloth, Some(_)) => "is cloth, which is no rigid body",
        (Kind::Trimesh, Some(Motion::Dynamic)) => "is a triangle mesh, which engines do not take for a dynamic body",
        _ => return Ok(()),
    };
    let remedy = Remedy::Set(Setting::Shape, "decompose".to_owned());
    Err(Error::refused(format!("'{}' {cause}", source.name)).with_remedy(remedy))
}

/// The pieces of every source, in its own coordinates and without names. An instance reuses those of its original where
/// it can.
fn cook_sources(
    sources: &[Source],
    weld: f64,
    options: &Options,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Vec<Arc<[Piece]>>> {
    let instance_of = find_instances(sources, options);
    let originals: Vec<usize> = (0..sources.len()).filter(|&index| instance_of[index].is_none()).collect();
    let done = Mutex::new(0.0);
    let cook_original = |&index: &usize| {
        let own = Cell::new(0.0);
        cook_source(&sources[index], weld, options, &|fraction| {
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            // A search that starts again does not take its progress back.
            *done += fraction.max(own.get()) - own.replace(fraction.max(own.get()));
            progress(*done / originals.len() as f64);
        })
    };
    let mut cooked: HashMap<usize, Arc<[Piece]>> = HashMap::default();
    for (&index, pieces) in originals.iter().zip(originals.iter().par_map(cook_original)) {
        cooked.insert(index, into_pieces(pieces?));
    }

    let pieces_of = |(index, instance_of): (usize, Option<(usize, f64)>)| {
        let (original, scale) = instance_of.unwrap_or((index, 1.0));
        if scale == 1.0 {
            return Ok(cooked[&original].clone());
        }
        let reused: Option<Fits> = cooked[&original].iter().map(|piece| scaled(piece, scale, options)).collect();
        reused.map_or_else(|| cook_source(&sources[index], weld, options, &|_| {}), Ok).map(into_pieces)
    };
    instance_of.into_iter().enumerate().par_map(pieces_of).collect()
}

fn into_pieces(fits: Fits) -> Arc<[Piece]> {
    let piece = |(placed, report): (PlacedGeometry, Report)| Piece {
        name: String::new(),
        translation: placed.center,
        rotation: placed.rotation,
        collider: Collider {
            geometry: placed.geometry.into(),
            materials: Vec::new(),
            mass: placed.mass,
            friction: None,
        },
        report: report.into(),
    };
    fits.into_iter().map(piece).collect()
}

fn require_within_reach(source: &Source) -> Result<()> {
    /// Beyond this, squares and cubes of lengths overflow in the engines that load the shape.
    const FARTHEST: f32 = 1e12;
    let bounds = source.bounds();
    if bounds.min.abs().max(bounds.max.abs()).max_element() > FARTHEST || !source.translation.as_vec3().is_finite() {
        let message = format!("'{}' reaches further than {FARTHEST:e} from its origin", source.name);
        return Err(Error::too_large(message));
    }
    Ok(())
}

/// Warns of the repairs that a source needed, and of a tolerance that its decomposition missed.
fn warn(pieces: &[Piece], source: &Source, warnings: &mut Warnings) {
    let place = &format!("shape '{}'", source.name);
    let Some(Piece { report, .. }) = pieces.first() else {
        return warnings.add_at(Code::LostGeometry, place, "none of its triangles has an area, so it is left out");
    };
    if !report.repairs().is_empty() {
        warnings.add_at(Code::Repaired, place, format!("fixed {}", report.repairs()));
    }
    decompose::warn_of_closed_ways(report, source, place, warnings);
    match report.decomposition {
        Some(Decomposition { overshoot, tolerance, diagonal, limited_by: Some(limit), hulls, .. }) => {
            let [error, allowed] = [overshoot, tolerance].map(|length| 100.0 * length / diagonal);
            let hulls = counted(hulls, "hull");
            let message = format!(
                "with {hulls}, the max error is {error:.2}% of the diagonal, above the tolerance of {allowed:.2}%"
            );
            let settings: &[Setting] = match limit {
                Limit::MaxHulls => &[Setting::MaxHulls],
                Limit::MaxVertices => &[Setting::MaxVertices, Setting::MaxHulls],
                Limit::Precision => &[Setting::Tolerance],
            };
            let mut warning = Warning::new(Code::TargetMissed, message).at(place);
            for &setting in settings {
                warning = warning.with_remedy(Remedy::Raise(setting));
            }
            warnings.push(warning);
        }
        None if report.thickened => {
            warnings.add_at(Code::Repaired, place, "it is flat, a line or a point, and is given a thickness");
        }
        _ => {}
    }
}

fn cook_source(source: &Source, weld: f64, options: &Options, progress: &dyn Fn(f64)) -> Result<Fits> {
    let mut report = Report::default();
    let piece = match source.kind {
        Kind::Trimesh => trimesh::cook(source, weld, options, &mut report)?,
        Kind::Cloth => cloth::cook(source, weld, options, &mut report)?,
        Kind::Decompose | Kind::Primitives => return decompose::cook(source, weld, options, progress),
        _ => return cook_bounding_shape(source, weld, options),
    };
    Ok(match piece {
        Some(piece) => vec![(piece, report)],
        None => Vec::new(),
    })
}

/// One convex shape around `source`.
fn cook_bounding_shape(source: &Source, weld: f64, options: &Options) -> Result<Fits> {
    let mut report = Report::default();
    let (piece, solid) = rayon::join(
        || cook_solid(source.kind, &source.points(), options, &mut report),
        // The mesh of a proxy only sketches the shape that its name asks for, and that of a bone is an open patch.
        || if options.authored || options.per_bone { Ok(None) } else { mass::of_source(source, weld, options.density) },
    );
    let piece = piece.ok_or_else(|| source.no_hull_error())?;
    report.shape_volume = piece.mass.map(|own| own.volume);
    let mut pieces = vec![(piece, report)];
    if let Some(solid) = solid? {
        mass::share_among(&solid, &mut pieces);
    }
    Ok(pieces)
}

/// Fits a convex hull, a box, a sphere, a capsule or a cylinder round `points`.
fn cook_solid(kind: Kind, points: &[Vec3], options: &Options, report: &mut Report) -> Option<PlacedGeometry> {
    if !matches!(kind, Kind::Box | Kind::Sphere | Kind::Capsule | Kind::Cylinder) {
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
        Kind::Cylinder => primitives::cylinder(points, options.density),
        _ => primitives::oriented_box(points, options.density),
    }
}
