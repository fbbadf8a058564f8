use super::quickhull::side_of;
use super::*;
use crate::testing::{cuboid, height_over, random_points, sphere_points};

/// The hull of `points`, checked to be closed, within its limits and around them all.
fn check(points: &[Vec3], options: HullOptions) -> (Hull<'static>, HullReport) {
    let (hull, report) = convex_hull(points, &options).unwrap();
    assert!(is_closed(&hull));
    assert!(hull.vertices.len() <= options.max_vertices && hull.polygons.len() <= options.max_polygons);
    assert!(points.iter().all(|&point| height_over(&hull, point) < 2e-5));
    (hull, report)
}

#[test]
fn the_exact_hull_has_the_faces_that_brute_force_finds() {
    for seed in 0..10 {
        let points = random_points(seed, 20);
        let mut faces = 0;
        for a in 0..points.len() {
            for b in 0..a {
                for c in 0..b {
                    let sides = points.iter().map(|&point| side_of([points[a], points[b], points[c]], point));
                    faces +=
                        usize::from(sides.clone().all(|side| side <= 0.0) || sides.clone().all(|side| side >= 0.0));
                }
            }
        }
        let (hull, report) = check(&points, HullOptions::default());
        assert_eq!((hull.polygons.len(), report.error), (faces, 0.0));
        assert!(hull.vertices.iter().all(|&vertex| points.contains(&vertex.into())));
    }
}

#[test]
fn points_in_a_box_and_on_its_faces_leave_six_quads() {
    let mut points: Vec<Vec3> =
        random_points(1, 5000).iter().map(|point| (point * 1.2).clamp(-Vec3::ONE, Vec3::ONE)).collect();
    points.extend(cuboid(-Vec3::ONE, Vec3::ONE).vertices);
    let (hull, _) = check(&points, HullOptions::default());
    assert_eq!((hull.vertices.len(), hull.polygons.len(), hull.corners.len()), (8, 6, 24));
}

#[test]
fn a_reduced_hull_encloses_a_sphere_and_reports_how_far_it_stands_off() {
    let points = sphere_points(2, 4000);
    for (max_vertices, max_polygons, max_error) in [(64, 255, 0.1), (64, 30, 0.4), (8, 255, 0.8), (4, 4, 4.0)] {
        let (hull, report) = check(&points, HullOptions::with_limits(max_vertices, max_polygons));
        let beyond_sphere = hull.vertices.iter().map(|&vertex| Vec3::from(vertex).length() - 1.0).fold(0.0, f32::max);
        let excess = report.error - f64::from(beyond_sphere);
        assert!((-1e-5..0.02).contains(&excess) && report.error < max_error, "{report:?} {beyond_sphere}");
    }
}

#[test]
fn a_point_a_line_and_a_plane_are_thickened_unless_that_is_forbidden() {
    for scale in [Vec3::ZERO, Vec3::X, Vec3::new(1.0, 1.0, 0.0)] {
        let points: Vec<Vec3> = random_points(3, 30).into_iter().map(|point| point * scale).collect();
        let (hull, report) = check(&points, HullOptions::default());
        assert!(report.thickened && hull.vertices.iter().all(|vertex| vertex[2].abs() < 0.01));
        assert_eq!(convex_hull(&points, &HullOptions::default().without_thickening()).err(), Some(Error::NoHull));
    }
}

#[test]
fn unusable_points_are_typed_errors() {
    assert_eq!(convex_hull(&[], &HullOptions::default()).err(), Some(Error::Empty));
    for bad in [f32::NAN, f32::NEG_INFINITY, 1e30] {
        let mut points = random_points(4, 10);
        points[7].y = bad;
        assert_eq!(convex_hull(&points, &HullOptions::default()).err(), Some(Error::InvalidPosition { index: 7 }));
    }
}
