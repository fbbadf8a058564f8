//! Cooks a source as a convex decomposition.

use glam::{DVec3, Vec3};
use mesh_core::{Code, Remedy, Setting, Warning, Warnings, counted};
use mesh_geom::PlacedGeometry;
use mesh_geom::decompose::{self, Opening, Tolerance};
use mesh_ops::Length;

use crate::source::Source;
use crate::trimesh::repair;
use crate::{Kind, Options, Report, Result, mass};

fn as_tolerance(length: Length) -> Tolerance {
    match length {
        Length::Units(length) => Tolerance::Absolute(length),
        Length::Share(fraction) => Tolerance::Relative(fraction),
    }
}

/// The hulls of `source`, each with its report. There are none if no triangle has an area.
pub fn cook(
    source: &Source,
    weld: f64,
    options: &Options,
    progress: &dyn Fn(f64),
) -> Result<Vec<(PlacedGeometry, Report)>> {
    let Some((mesh, edges)) = repair::prepare_silently(source, weld)? else { return Ok(Vec::new()) };
    let mut limits = decompose::Options::default();
    limits.tolerance = as_tolerance(options.tolerance);
    limits.clearance = options.clearance.map(as_tolerance);
    limits.up = options.up.map(|up| (source.rotation.inverse() * DVec3::AXES[up as usize]).as_vec3());
    limits.max_hulls = options.max_hulls;
    limits.max_vertices = options.max_vertices;
    limits.max_polygons = options.max_polygons;
    limits.hollow = options.hollow;
    limits.quick = options.quick;
    limits.for_gpu = options.for_gpu;
    limits.primitives = source.kind == Kind::Primitives;

    let no_hull = || source.no_hull_error();
    let result = decompose::decompose_repaired(&mesh, &edges, &limits, progress).map_err(|_| no_hull())?;
    let mut cooked = Vec::new();
    for (hull, fit) in result.hulls {
        let piece = PlacedGeometry::of_hull(hull, options.density).ok_or_else(no_hull)?;
        let report = Report {
            shape_volume: piece.mass.map(|own| own.volume),
            hull_error: fit.error as f32,
            thickened: fit.thickened,
            ..Report::default()
        };
        cooked.push((piece, report));
    }
    for mut piece in result.primitives {
        piece.mass = piece.mass.map(|own| mesh_geom::mass::times(&own, options.density));
        let report = Report { shape_volume: piece.mass.map(|own| own.volume), ..Report::default() };
        cooked.push((piece, report));
    }
    if let Some((_, first)) = cooked.first_mut() {
        first.decomposition = Some(result.report);
        first.closed_passages = result.closed_passages;
    }
    if !options.hollow
        && result.report.opening != Some(Opening::Cup)
        && let Some(solid) = mass::of_repaired(source, &mesh, &edges, options.density)?
    {
        mass::share_among(&solid, &mut cooked);
    }
    Ok(cooked)
}

/// Warns of the holes and the openings that the hulls close. `report` is that of the first hull.
pub fn warn_of_closed_ways(report: &Report, source: &Source, place: &str, warnings: &mut Warnings) {
    if let Some(widest) = report.closed_passages.first() {
        let short = |length: f64| format!("{length:.3e}").parse().unwrap_or(length) + 0.0;
        let center = source.translation + source.rotation * Vec3::from(widest.center).as_dvec3();
        let ([x, y, z], width) = (center.to_array().map(short), short(widest.width.into()));
        let ways = counted(report.closed_passages.len(), "hole");
        let message = format!("the hulls close {ways}, of which the widest is {width} across, at ({x}, {y}, {z})");
        let remedies = vec![Remedy::Raise(Setting::MaxHulls), Remedy::Use(Setting::Clearance)];
        warnings.push(Warning { remedies, ..Warning::new(Code::TargetMissed, message).at(place) });
    }
    if report.decomposition.is_some_and(|fit| fit.opening == Some(Opening::Plugged)) {
        let message = "it has a large opening and walls without thickness, and is taken for a solid";
        warnings.push(Warning::new(Code::Suspicious, message).at(place).with_remedy(Remedy::Use(Setting::Hollow)));
    }
}
