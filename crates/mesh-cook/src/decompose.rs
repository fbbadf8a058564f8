//! Cooks a source as a convex decomposition.

use mesh_geom::PlacedGeometry;
use mesh_geom::decompose::{self, Tolerance};
use mesh_ops::Length;

use crate::gather::Source;
use crate::trimesh::repair;
use crate::{Options, Report, Result};

/// The hulls of `source`, each with its report. There are none if no triangle has an area.
pub fn cook(
    source: &Source,
    weld: f64,
    options: &Options,
    progress: &dyn Fn(f64),
) -> Result<Vec<(PlacedGeometry, Report)>> {
    // The repairs only help to tell inside from outside and reach no output, so they are always made and not reported.
    let Some((mesh, edges)) = repair::prepare(source, weld, &Options::default(), &mut Report::default())? else {
        return Ok(Vec::new());
    };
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
        let report = Report {
            hull_error: fit.error as f32,
            thickened: fit.thickened,
            decomposition: cooked.is_empty().then_some(result.report),
            ..Report::default()
        };
        cooked.push((PlacedGeometry::of_hull(hull, options.density).ok_or_else(no_hull)?, report));
    }
    Ok(cooked)
}
