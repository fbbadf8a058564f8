//! Lets instances of one size share all the work, and those that differ by a uniform scale that on their hulls.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DMat3, DVec3, Vec3};
use mesh_geom::PlacedGeometry;
use mesh_geom::hull::convex_hull;
use mesh_geom::parallel::Jobs;
use mesh_geom::transform_shape::transform_mass;
use mesh_ops::Length;
use mesh_shapes::Geometry;

use crate::source::Source;
use crate::{Kind, Options, Piece, Report};

/// For each source that is an earlier one again, or is cooked into hulls and is an earlier one scaled uniformly: the
/// index of that source, and the scale factor.
pub fn find_instances(sources: &[Source], options: &Options) -> Vec<Option<(usize, f64)>> {
    // A decomposition scales with its source only if no option is an absolute length.
    let is_scale_free = matches!(options.tolerance, Length::Share(_) | Length::Units(0.0))
        && !matches!(options.clearance, Some(Length::Units(_)))
        && options.weld.at(1.0) == 0.0;
    let mut firsts = HashMap::default();
    let candidates: Vec<usize> =
        (0..).zip(sources).map(|(number, it)| *firsts.entry(&it.origins).or_insert(number)).collect();
    let instance_of = |(number, first): (usize, usize)| {
        let source = &sources[number];
        if first == number || !matches!(source.kind, Kind::Convex | Kind::Decompose) {
            return None;
        }
        let scale = scale_between(source, &sources[first])?;
        (scale == 1.0 || is_scale_free || source.kind == Kind::Convex).then_some((first, scale))
    };
    let mut sharers = HashMap::default();
    let same = Vec::from_iter(
        (0..).zip(sources).map(|(number, it)| *sharers.entry(Arc::as_ptr(&it.surfaces)).or_insert(number)),
    );
    let distinct = candidates.into_iter().enumerate().filter(|&(number, _)| same[number] == number);
    let scaled = HashMap::from_iter(distinct.par_map(|pair| (pair.0, instance_of(pair))));
    (0..).zip(same).map(|(number, first)| scaled[&first].or((first != number).then_some((first, 1.0)))).collect()
}

/// A cooked hull at another size, verified again. Returns `None` if the instance has to be cooked on its own.
pub fn scaled(
    Piece { collider, report, .. }: &Piece,
    scale: f64,
    options: &Options,
) -> Option<(PlacedGeometry, Report)> {
    let Geometry::Convex(hull) = &*collider.geometry else { return None };
    // The thickness of a flat hull has an absolute limit, so it does not scale. In a decomposition it does.
    if report.thickened && options.kind != Kind::Decompose {
        return None;
    }
    let mass = transform_mass(&collider.mass?, &DMat3::from_diagonal(DVec3::splat(scale)));
    let scale = scale as f32;
    let points: Vec<Vec3> = hull.vertices.iter().map(|&vertex| Vec3::from(vertex) * scale).collect();
    let (hull, fit) = convex_hull(&points, &options.hull_options().without_thickening()).ok()?;
    if fit.error != 0.0 {
        return None;
    }
    let mut report = Report::clone(report);
    report.hull_error *= scale;
    report.shape_volume = report.shape_volume.map(|volume| volume * f64::from(scale * scale * scale));
    for passage in &mut report.closed_passages {
        passage.center = passage.center.map(|coordinate| coordinate * scale);
        passage.width *= scale;
    }
    if let Some(decomposition) = &mut report.decomposition {
        decomposition.overshoot *= scale;
        decomposition.tolerance *= scale;
        decomposition.diagonal *= scale;
    }
    Some((PlacedGeometry::in_place(Geometry::Convex(hull), Some(mass)), report))
}

/// The factor by which `source` is `other` scaled uniformly about the origin, to within rounding; `None` if it is not.
fn scale_between(source: &Source, other: &Source) -> Option<f64> {
    let points = source.points();
    let others = other.points();
    let reach = |points: &[Vec3]| points.iter().map(|point| point.abs().max_element()).fold(0.0, f32::max);
    let scale = reach(&points) / reach(&others);
    let slack = 4.0 * f32::EPSILON * reach(&points);
    let is_scaled = |(point, other): (&Vec3, &Vec3)| point.abs_diff_eq(other * scale, slack);
    let is_alike = source.kind == other.kind && source.origins == other.origins && points.len() == others.len();
    (is_alike && scale.is_normal() && points.iter().zip(others.iter()).all(is_scaled)).then_some(scale.into())
}
