//! Lets instances that differ only by an even scale share the work on their hulls.

use foldhash::HashMap;
use glam::Vec3;
use mesh_geom::PlacedGeometry;
use mesh_geom::hull::convex_hull;
use mesh_geom::parallel::Jobs;
use mesh_ops::Length;
use mesh_shapes::Geometry;

use crate::gather::Source;
use crate::{Kind, Options, Report};

/// For each source of hulls that is an earlier one scaled evenly, as instances are: that one, and the factor.
pub fn find_instances(sources: &[Source], options: &Options) -> Vec<Option<(usize, f64)>> {
    let is_scale_free =
        matches!(options.tolerance, Length::Share(_) | Length::Units(0.0)) && options.weld.at(1.0) == 0.0;
    let mut firsts = HashMap::default();
    let candidates: Vec<usize> =
        (0..).zip(sources).map(|(number, it)| *firsts.entry(&it.origins).or_insert(number)).collect();
    let like = |(number, first): (usize, usize)| {
        let source =
            Some(&sources[number]).filter(|it| first != number && matches!(it.kind, Kind::Convex | Kind::Decompose))?;
        let scale = scale_between(source, &sources[first])?;
        (scale == 1.0 || is_scale_free || source.kind == Kind::Convex).then_some((first, scale))
    };
    candidates.into_iter().enumerate().par_map(like).collect()
}

/// A hull at another size, verified anew. `None` if it is better cooked anew.
pub fn scaled(
    (body, report): &(PlacedGeometry, Report),
    scale: f64,
    options: &Options,
) -> Option<(PlacedGeometry, Report)> {
    let Geometry::Convex(hull) = &body.geometry else { return None };
    if scale == 1.0 {
        return Some((PlacedGeometry::in_place(body.geometry.clone(), body.mass), report.clone()));
    }
    let points: Vec<Vec3> = hull.vertices.iter().map(|&vertex| Vec3::from(vertex) * scale as f32).collect();
    let (hull, _) =
        convex_hull(&points, &options.hull_options().without_thickening()).ok().filter(|(_, fit)| fit.error == 0.0)?;
    let mut report = Some(report.clone()).filter(|it| !it.thickened || options.kind == Kind::Decompose)?;
    let lengths =
        report.decomposition.iter_mut().flat_map(|it| [&mut it.overshoot, &mut it.tolerance, &mut it.diagonal]);
    lengths.chain([&mut report.hull_error]).for_each(|length| *length *= scale as f32);
    Some((PlacedGeometry::of_hull(hull, options.density)?, report))
}

/// The factor by which `source` is `other` scaled evenly about the origin, if it is.
fn scale_between(source: &Source, other: &Source) -> Option<f64> {
    let (points, others) = (source.points(), other.points());
    let reach = |points: &[Vec3]| points.iter().map(|point| point.abs().max_element()).fold(0.0, f32::max);
    let (scale, slack) = (reach(&points) / reach(&others), 4.0 * f32::EPSILON * reach(&points));
    let is_scaled = |(point, other): (&Vec3, &Vec3)| point.abs_diff_eq(other * scale, slack);
    let is_alike = source.kind == other.kind && source.origins == other.origins && points.len() == others.len();
    (is_alike && scale.is_normal() && points.iter().zip(others.iter()).all(is_scaled)).then_some(scale.into())
}
