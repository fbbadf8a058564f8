//! Box projection: each triangle is projected along the axis that it faces most.

use glam::DVec3;
use mesh_geom::parallel::Jobs;

use super::chart::Chart;
use super::sheet::Sheet;

/// Right and up for a viewer on +X, -X, +Y, -Y, +Z and -Z.
const VIEWS: [[DVec3; 2]; 6] = [
    [DVec3::NEG_Z, DVec3::Y],
    [DVec3::Z, DVec3::Y],
    [DVec3::X, DVec3::NEG_Z],
    [DVec3::X, DVec3::Z],
    [DVec3::X, DVec3::Y],
    [DVec3::NEG_X, DVec3::Y],
];

/// A triangle takes the view of its polygon unless that would leave it less than this fraction of its area.
const MIN_FACING: f64 = 0.5;

/// The view of each triangle; none for a sliver, which a projection could turn over.
fn views(sheet: &Sheet) -> Vec<Option<usize>> {
    let view_of = |normal: DVec3| {
        let axis = normal.abs().max_position();
        2 * axis + usize::from(normal[axis] < 0.0)
    };
    let mut views = Vec::new();
    for polygon in sheet.faces.chunk_by(|a, b| a.polygon == b.polygon) {
        let shared = view_of(polygon.iter().map(|face| face.normal * face.area).sum());
        let toward_viewer = VIEWS[shared][0].cross(VIEWS[shared][1]);
        views.extend(polygon.iter().map(|face| match face.normal {
            DVec3::ZERO => None,
            normal if normal.dot(toward_viewer) >= MIN_FACING => Some(shared),
            normal => Some(view_of(normal)),
        }));
    }
    views
}

/// A chart for each connected region of a view, cut further where it overlaps itself.
pub fn charts(sheet: &Sheet) -> Vec<Chart> {
    let views = views(sheet);
    let regions = sheet.connected(|a, b| views[a as usize].is_some() && views[a as usize] == views[b as usize]);
    let lay_out = |region: Vec<u32>| match views[region[0] as usize] {
        Some(view) => without_overlap(sheet, Chart::projected(sheet, &region, VIEWS[view])),
        None => vec![Chart::single(sheet, region[0])],
    };
    regions.into_iter().par_concat(lay_out)
}

fn without_overlap(sheet: &Sheet, chart: Chart) -> Vec<Chart> {
    if chart.triangles.len() > 1 && chart.overlaps(sheet) {
        chart.halves(sheet).into_iter().flat_map(|piece| without_overlap(sheet, piece)).collect()
    } else {
        vec![chart]
    }
}

/// One chart for each view, which cannot overlap itself if the shape is convex.
pub fn hull_charts(sheet: &Sheet) -> Vec<Chart> {
    let views = views(sheet);
    let seen_in = |view| (0..).zip(&views).filter(move |&(_, &own)| own == view).map(|(triangle, _)| triangle);
    let whole_view = |view: usize| {
        let triangles: Vec<u32> = seen_in(Some(view)).collect();
        (!triangles.is_empty()).then(|| Chart::projected(sheet, &triangles, VIEWS[view]))
    };
    (0..6).filter_map(whole_view).chain(seen_in(None).map(|sliver| Chart::single(sheet, sliver))).collect()
}
