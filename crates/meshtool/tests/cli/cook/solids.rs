//! Hulls, boxes, spheres and capsules.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use mesh_cook::cooked::{Geometry, OrientedBox, Ray, Shape};
use serde_json::json;

use super::meshes::{CUBE, map_positions, report, with_cooked};
use crate::support::{Scratch, numbers};

pub fn point_cloud(points: &[Vec3]) -> String {
    points.iter().map(|Vec3 { x, y, z }| format!("v {x} {y} {z}\n")).collect()
}

pub fn on_sphere(count: usize) -> Vec<Vec3> {
    let height = |step: usize| 1.0 - (2 * step + 1) as f32 / count as f32;
    let around = |step: usize| {
        glam::Vec2::from_angle((step as f64 * 2.399_963_229_728_653 % f64::from(TAU)) as f32)
            * (1.0 - height(step).powi(2)).sqrt()
    };
    (0..count).map(|step| around(step).extend(height(step))).collect()
}

pub fn tilt() -> Quat {
    Quat::from_euler(glam::EulerRot::XYZ, 0.4, 0.9, -0.3)
}

#[track_caller]
pub fn assert_encloses(shape: &Shape, points: &[Vec3]) {
    let slack = 1e-5 * points.iter().map(|point| point.length()).fold(1e-3, f32::max);
    for point in points.iter().step_by(1 + points.len() / 3000) {
        assert!(point.distance(shape.closest_point((*point).into()).into()) <= slack, "{point} is outside");
    }
}

fn grid_in_cube() -> Vec<Vec3> {
    (0..4096).map(|at| Vec3::new((at % 16) as f32, (at / 16 % 16) as f32, (at / 256) as f32) / 15.0).collect()
}

#[test]
fn coplanar_faces_become_polygons_at_any_angle() {
    for turn in [Quat::IDENTITY, tilt()] {
        let points: Vec<Vec3> = grid_in_cube().into_iter().map(|it| turn * it + 3.0).collect();
        for limits in ["", "--max-vertices 8 --max-polygons 6"] {
            let found = report(&point_cloud(&points), &format!("--shape convex {limits}"));
            assert_eq!(json!([found["vertices"], found["polygons"], found["hull_error"]]), json!([8, 6, 0.0]));
            assert!((found["shape_volume"].as_f64().unwrap() - 1.0).abs() < 1e-5);
        }
    }
}

/// Each has a closed form for the distance to it, or a bound on that.
#[test]
fn reduced_hulls_enclose_within_two_percent() {
    let ring = |step: usize| glam::Vec2::from_angle(step as f32 * TAU / 200.0);
    let cylinder: Vec<Vec3> = (0..400).map(|step| ring(step / 2).extend((step % 2) as f32)).collect();
    let stretched = |scale: Vec3| on_sphere(6000).into_iter().map(|it| it * scale).collect::<Vec<_>>();
    let shapes = [
        on_sphere(500),
        on_sphere(30_000),
        cylinder,
        stretched(Vec3::new(9.0, 1.0, 1.0)),
        stretched(Vec3::new(1.0, 1.0, 0.01)),
    ];
    for points in shapes {
        with_cooked(&point_cloud(&points), "--shape convex", |shape, report| {
            let Geometry::Convex(hull) = &shape.geometry else { panic!() };
            assert_encloses(shape, &points);
            let (error, diagonal) = (report["hull_error"].as_f64().unwrap(), mesh_core::Aabb::of(&points).diagonal());
            println!("{} points: {:.2}%", points.len(), 100.0 * error / diagonal);
            assert!(hull.vertices.len() <= 64 && error < 0.02 * diagonal, "{report}");
            // The reported error is no less than the reach beyond the points in any vertex's own direction.
            for vertex in hull.vertices.iter().map(|&it| Vec3::from(it)) {
                let reach = points.iter().map(|point| point.dot(vertex.normalize())).fold(f32::MIN, f32::max);
                assert!(f64::from(vertex.length() - reach) <= error + 1e-5);
            }
        });
    }
}

#[test]
fn limits_are_ceilings_for_awkward_clouds() {
    let mut random = fastrand::Rng::with_seed(14);
    for case in 0..60 {
        let (vertices, polygons) =
            (*random.choice(&[4, 5, 8, 13, 64, 255]).unwrap(), *random.choice(&[4, 6, 11, 40, 255]).unwrap());
        let scale = Vec3::new(1.0, 10f32.powi(-random.i32(0..7)), 10f32.powi(-random.i32(0..2)))
            * 10f32.powi(random.i32(-2..4));
        let (turn, offset) = (
            if random.bool() { tilt() } else { Quat::IDENTITY },
            scale.x * *random.choice(&[0.0, 0.0, 300.0]).unwrap(),
        );
        let base = match case % 3 {
            0 => on_sphere(random.usize(1..600)),
            1 => (0..random.usize(1..300)).map(|_| Vec3::from([0; 3].map(|_| f32::from(random.u8(..4))))).collect(),
            _ => grid_in_cube().into_iter().map(|it| it + random.f32() * 1e-5).collect(),
        };
        let points: Vec<Vec3> = base.into_iter().map(|it| turn * (it * scale) + offset).collect();
        with_cooked(
            &point_cloud(&points),
            &format!("--shape convex --max-vertices {vertices} --max-polygons {polygons}"),
            |shape, report| {
                assert!(
                    report["vertices"].as_u64() <= Some(vertices) && report["polygons"].as_u64() <= Some(polygons),
                    "{case}: {report}"
                );
                assert_encloses(shape, &points);
                mesh_io::physx::read_stream(&mesh_io::physx::write_stream(shape, Default::default()).unwrap()).unwrap();
            },
        );
    }
}

#[test]
fn flat_collinear_and_single_points_get_a_thickness_and_a_warning() {
    let flat = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::X + Vec3::Y].map(|it| tilt() * it);
    for points in [&flat[..], &flat[..2], &flat[1..2]] {
        assert_eq!(
            Scratch::with("a.obj", point_cloud(points)).warnings("cook a.obj --shape convex -o a.physx"),
            ["repaired"]
        );
        for kind in ["convex", "box", "sphere", "capsule"] {
            with_cooked(&point_cloud(points), &format!("--shape {kind}"), |shape, _| {
                assert_encloses(shape, points);
                assert!(shape.mass.unwrap().volume > 0.0);
            });
        }
    }
}

#[test]
fn a_box_finds_its_angle() {
    let brick = map_positions(CUBE, |it| tilt() * (it * Vec3::new(1.0, 2.0, 3.0)));
    let tetrahedron = point_cloud(
        &[Vec3::ZERO, Vec3::new(1.0, 1.0, 0.0), Vec3::new(1.0, 0.0, 1.0), Vec3::new(0.0, 1.0, 1.0)]
            .map(|it| tilt() * it),
    );
    for (obj, volume) in [(brick, 6.0), (tetrahedron, 1.0)] {
        assert!((report(&obj, "--shape box")["shape_volume"].as_f64().unwrap() / volume - 1.0).abs() < 1e-4);
    }
    assert_eq!(report(CUBE, "--shape box")["rotation"], json!([0.0, 0.0, 0.0, 1.0]));
}

#[test]
fn a_capsule_and_a_sphere_are_recovered_with_the_mass_of_their_hulls() {
    for (kind, half_height) in [("capsule", 2.0), ("sphere", 0.0)] {
        let points: Vec<Vec3> =
            on_sphere(3000).into_iter().map(|it| tilt() * (it + Vec3::Y * half_height * it.y.signum()) + 5.0).collect();
        let hull = report(&point_cloud(&points), "--shape convex --max-vertices 9000 --max-polygons 9000");
        with_cooked(&point_cloud(&points), &format!("--shape {kind}"), |shape, found| {
            assert_encloses(shape, &points);
            assert!((found["radius"].as_f64().unwrap() - 1.0).abs() < 0.01, "{found}");
            let [ours, summed] = [found, &hull].map(|it| numbers(&it["principal_moments"]));
            assert!(
                ours.iter().zip(summed).all(|(ours, summed)| (1.0..1.03).contains(&(ours / summed))),
                "{found} {hull}"
            );
        });
    }
}

/// Marching by the distance to the closest point must end where the ray does, and a small box there must overlap.
#[test]
fn the_three_queries_agree_on_every_solid() {
    let (brick, mut random) =
        (map_positions(CUBE, |it| tilt() * (it * Vec3::new(1.0, 3.0, 1.0)) + 2.0), fastrand::Rng::with_seed(15));
    for kind in ["convex", "box", "sphere", "capsule"] {
        with_cooked(&brick, &format!("--shape {kind}"), |shape, _| {
            let center = tilt() * Vec3::new(0.5, 1.5, 0.5) + 2.0;
            for origin in on_sphere(40).into_iter().map(|it| center + it * 6.0) {
                let direction = (center + random.f32() * 0.2 - origin).normalize();
                let gap = |point: Vec3| point.distance(shape.closest_point(point.into()).into());
                let marched = (0..300).fold(0.0, |along, _| along + gap(origin + direction * along));
                let hit = shape
                    .raycast(&Ray { origin: origin.into(), direction: direction.into(), reach: 9.0, both_sides: false })
                    .unwrap();
                assert!((hit.distance - marched).abs() < 1e-3, "{kind}: {hit:?} and {marched}");
                let above = |height: f32| (origin + direction * marched + Vec3::from(hit.normal) * height).into();
                let overlaps = |height| {
                    shape.overlaps_box(&OrientedBox {
                        center: above(height),
                        half_extents: [0.01; 3],
                        rotation: tilt().into(),
                    })
                };
                assert_eq!([-0.1, 0.009, 0.018].map(overlaps), [true, true, false], "{kind}");
            }
        });
    }
}

#[test]
fn a_thin_slab_keeps_its_thickness_and_a_flat_one_gains_little() {
    let slab = |thickness: f32| map_positions(CUBE, |it| it * Vec3::new(1000.0, thickness, 1000.0));
    for kind in ["convex", "box"] {
        let [thin, flat] = [0.01, 0.0].map(|it| report(&slab(it), &format!("--shape {kind}")));
        let thickness = |report: &serde_json::Value| report["shape_volume"].as_f64().unwrap() / 1e6;
        assert!(thin["thickened"] == false && (thickness(&thin) - 0.01).abs() < 1e-5, "{thin}");
        assert!(flat["thickened"] == true && thickness(&flat) < 0.025, "{flat}");
    }
}

#[test]
fn among_few_vertices_one_more_never_fits_worse() {
    let error = |most| report(CUBE, &format!("--shape convex --max-vertices {most}"))["hull_error"].as_f64().unwrap();
    let errors = [4, 5, 6, 7, 8].map(error);
    // The wedge round a unit cube reaches 1 beyond it.
    assert!(errors.is_sorted_by(|a, b| a >= b) && errors[2] < 1.01, "{errors:?}");
}
