//! Cooks a source as a convex decomposition.

use mesh_geom::PlacedGeometry;
use mesh_geom::decompose::{self, Tolerance};
use mesh_ops::Length;

use crate::gather::Source;
use crate::trimesh::repair;
use crate::{Options, Report, Result, mass};

/// The hulls of `source`, each with its report. There are none if no triangle has an area.
pub fn cook(
    source: &Source,
    weld: f64,
    options: &Options,
    progress: &dyn Fn(f64),
) -> Result<Vec<(PlacedGeometry, Report)>> {
    let Some((mesh, edges)) = repair::prepare_silently(source, weld)? else { return Ok(Vec::new()) };
    let mut limits = decompose::Options::default();
    limits.tolerance = match options.tolerance {
        Length::Units(length) => Tolerance::Absolute(length),
        Length::Share(fraction) => Tolerance::Relative(fraction),
    };
    limits.max_hulls = options.max_hulls;
    limits.max_vertices = options.max_vertices;
    limits.max_polygons = options.max_polygons;
    limits.hollow = options.hollow;

    let no_hull = || source.no_hull_error();
    let result = decompose::decompose_repaired(&mesh, &edges, &limits, progress).map_err(|_| no_hull())?;
    let mut cooked = Vec::new();
    for (hull, fit) in result.hulls {
        let piece = PlacedGeometry::of_hull(hull, options.density).ok_or_else(no_hull)?;
        let report = Report {
            shape_volume: piece.mass.map(|own| own.volume),
            hull_error: fit.error as f32,
            thickened: fit.thickened,
            decomposition: cooked.is_empty().then_some(result.report),
            ..Report::default()
        };
        cooked.push((piece, report));
    }
    if !options.hollow
        && let Some(solid) = mass::of_repaired(source, &mesh, &edges, options.density)?
    {
        mass::share_among(&solid, &mut cooked);
    }
    Ok(cooked)
}
