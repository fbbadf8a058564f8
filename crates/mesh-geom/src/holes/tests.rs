use glam::{Quat, Vec3};

use super::*;
use crate::testing::{cuboid, enclosed_volume, lathe, without};

fn filled(mesh: &Mesh) -> (Mesh, Holes) {
    let holes = fill(mesh, &mesh.edges(), f64::INFINITY);
    let mut corners = mesh.all_corners();
    for patch in &holes.patches {
        corners.extend((0..patch.triangles.len()).map(|triangle| patch.corners(triangle)));
    }
    (Mesh::of_corners(&corners), holes)
}

fn assert_closed(mesh: &Mesh) {
    let edges = mesh.edges();
    assert_eq!(mesh.sides_where(|side| edges.twin(side).is_none_or(|twin| mesh.runs_with(side, twin))), [0; 0]);
    assert_eq!(crate::intersections::pairs(mesh, 1, |_, _| true), [[0; 2]; 0]);
}

fn ball() -> Mesh {
    lathe(
        &Vec::from_iter((0..=24).map(|step| step as f32 / 24.0 * std::f32::consts::PI).map(|it| [it.sin(), -it.cos()])),
        48,
    )
}

#[test]
fn a_patch_in_a_ball_stays_on_the_ball() {
    // The rim of the first hole is flat, and that of the second is ragged. A flat patch would be 0.13 off or more.
    for axis in [Vec3::Z, Vec3::new(0.6, 0.64, 0.48)] {
        let (mesh, holes) = filled(&without(&ball(), |center| center.dot(axis) > 0.866));
        assert_closed(&mesh);
        let [patch] = &holes.patches[..] else { panic!("{} patches", holes.patches.len()) };
        assert!(patch.points.len() > patch.rim.len() + 20);
        let error = patch.points.iter().map(|point| (point.length() - 1.0).abs()).fold(0.0, f64::max);
        assert!(error < 0.025, "{error}");
    }
}

#[test]
fn machined_ends_are_flat() {
    let ends: [&[[f32; 2]]; 3] = [
        &[[1.0, 2.0]],
        &[[1.0, 1.8], [0.8, 2.0]],
        &[[1.0, 1.9], [0.9924, 1.9383], [0.9707, 1.9707], [0.9383, 1.9924], [0.9, 2.0]],
    ];
    for end in ends {
        let (mesh, holes) = filled(&lathe(&[&[[0.0, 0.0], [1.0, 0.0]], end].concat(), 32));
        assert_closed(&mesh);
        assert!(holes.patches[0].points.iter().all(|point| point.z == 2.0), "{end:?}");
    }
}

#[test]
fn a_pipe_keeps_its_bore() {
    let pipe = lathe(&[[0.5, 0.0], [1.0, 0.0], [1.0, 2.0], [0.5, 2.0], [0.5, 0.0]], 24);
    let mut open = without(&pipe, |center| center.z < 0.01 || center.z > 1.99);
    for vertex in &mut open.vertices {
        *vertex = Quat::from_rotation_x(0.7) * *vertex;
    }
    let (mesh, holes) = filled(&open);
    assert_closed(&mesh);
    assert_eq!(holes.patches.len(), 2);
    assert!((enclosed_volume(&mesh) - enclosed_volume(&pipe)).abs() < 1e-5);
}

#[test]
fn a_hole_across_a_crease_gets_the_crease_back() {
    let (mesh, _) = filled(&without(&cuboid(Vec3::ZERO, Vec3::ONE), |center| center.x == 1.0 || center.y == 1.0));
    assert_closed(&mesh);
    assert!((enclosed_volume(&mesh) - 1.0).abs() < 1e-9);
}

#[test]
fn the_border_of_a_sheet_is_no_hole_but_a_hole_in_it_is() {
    let (mesh, holes) = filled(&lathe(&[[2.0, 0.0], [1.5, 0.0], [1.0, 0.0]], 16));
    assert_eq!((holes.patches.len(), holes.borders.len()), (1, 1));
    assert!((0..mesh.triangles.len()).all(|triangle| mesh.cross(triangle).z > 0.0));

    let mut terrain = lathe(&[[2.0, 0.0], [1.5, 0.0], [1.0, 0.0], [0.0, 0.0]], 16);
    for vertex in &mut terrain.vertices {
        vertex.z = 0.05 * (3.0 * vertex.x).sin() * (2.0 * vertex.y).cos();
    }
    assert_eq!(filled(&terrain).1.patches.len(), 0);
    let low_cone = lathe(&[[2.0, 0.0], [0.0, 0.2]], 16);
    assert_closed(&filled(&low_cone).0);
}

#[test]
fn a_long_wavy_rim_and_holes_that_touch_are_closed() {
    let mut can = lathe(&[[0.0, 0.0], [1.0, 0.0], [1.0, 2.0]], 400);
    for vertex in can.vertices.iter_mut().filter(|vertex| vertex.z == 2.0) {
        vertex.z += 0.2 * vertex.x * vertex.y;
    }
    assert_closed(&filled(&can).0);

    let mut ball = ball();
    let fan: Vec<u32> =
        (0..ball.triangles.len() as u32).filter(|&it| ball.triangles[it as usize].contains(&500)).collect();
    let shared = |one: u32, other: u32| {
        ball.triangles[one as usize].iter().filter(|it| ball.triangles[other as usize].contains(it)).count()
    };
    let across = fan.iter().copied().find(|&other| shared(fan[0], other) == 1).unwrap();
    ball.keep_triangles(&Vec::from_iter((0..ball.triangles.len() as u32).filter(|&it| it != fan[0] && it != across)));
    let (mesh, holes) = filled(&ball);
    assert_closed(&mesh);
    assert_eq!(holes.patches.len(), 2);
}
