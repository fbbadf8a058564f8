use glam::{Quat, Vec3};

use super::*;
use crate::faults::orient;
use crate::testing::{cuboid, enclosed_volume, lathe, merged, without};

fn cube(low: [f32; 3], size: f32) -> Mesh {
    cuboid(low.into(), Vec3::from(low) + size)
}

fn inverted(mut mesh: Mesh) -> Mesh {
    let all = Vec::from_iter(0..mesh.triangles.len() as u32);
    orient::reverse(&mut mesh.triangles, &all);
    mesh
}

fn solid_within(meshes: &[Mesh], tolerance: f64) -> Solid {
    let solid = make_solid(&merged(meshes), Options { tolerance, max_hole: f64::INFINITY }).unwrap();
    assert!(is_solid(&solid.mesh) && solid.distance <= tolerance);
    solid
}

fn assert_volume(solid: &Solid, expected: f64, error: f64) {
    let volume = enclosed_volume(&solid.mesh);
    assert!((volume - expected).abs() <= error, "{volume}, not {expected}");
}

#[test]
fn each_kind_of_fault_fails_the_test_for_a_solid() {
    let unit = || cube([0.0; 3], 1.0);
    let inner = || cube([0.25; 3], 0.5);
    assert!(is_solid(&unit()) && is_solid(&merged(&[unit(), inverted(inner()), cube([0.4; 3], 0.1)])));
    let faulty = [
        ("open", without(&unit(), |center| center.x == 1.0)),
        ("inside out", inverted(unit())),
        ("crossing", merged(&[unit(), cube([0.5; 3], 1.0)])),
        ("inner shell", merged(&[unit(), inner()])),
        ("shared edge", merged(&[unit(), cube([1.0, 1.0, 0.0], 1.0)])),
        ("shared corner", merged(&[unit(), cube([1.0; 3], 1.0)])),
    ];
    for (fault, mesh) in faulty {
        assert!(!is_solid(&mesh), "{fault}");
    }
}

#[test]
fn boxes_are_united_exactly() {
    let unit = || cube([0.0; 3], 1.0);
    let cases = [
        (cube([0.5; 3], 1.0), 1.875),
        (inverted(cube([0.5; 3], 1.0)), 1.875),
        (cube([0.5, 0.0, 0.0], 1.0), 1.5),
        (cube([1.0, 0.0, 0.0], 1.0), 2.0),
        (cube([1.0, 0.25, 0.25], 0.5), 1.125),
        (without(&cube([0.75, 0.25, 0.25], 0.5), |center| center.x == 0.75), 1.0625),
        (cube([0.25; 3], 0.5), 1.0),
    ];
    for (other, volume) in cases {
        let solid = solid_within(&[unit(), other], 0.02);
        assert_volume(&solid, volume, 1e-6);
        assert!(solid.distance < 1e-6 && !solid.is_wrapped);
    }
}

#[test]
fn a_cavity_stays_and_an_inner_shell_goes() {
    let shells = [cube([0.0; 3], 4.0), inverted(cube([1.0; 3], 2.0)), cube([0.25; 3], 0.5)];
    let solid = solid_within(&shells, 0.05);
    assert_volume(&solid, 56.0, 1e-6);
    assert_eq!(solid.inner_shells, 1);
    let mesh = merged(&shells);
    assert_eq!(inner_shells(&mesh, &mesh.edges()), [24]);

    let rod = cuboid(Vec3::new(-1.0, 1.5, 1.5), Vec3::new(5.0, 2.5, 2.5));
    assert_volume(&solid_within(&[merged(&shells), rod], 0.05), 60.0, 1e-5);
}

#[test]
fn boxes_that_touch_at_an_edge_or_a_corner_are_parted() {
    for other in [[1.0, 1.0, 0.0], [1.0; 3], [1.0, 1.0, 0.5]] {
        let solid = solid_within(&[cube([0.0; 3], 1.0), cube(other, 1.0)], 0.02);
        assert_volume(&solid, 2.0, 1e-3);
        assert!(solid.distance > 0.0 && solid.distance < 1e-3);
    }
}

/// Rotating rounds the faces that touch, so they nearly coincide, which is the hardest case for rounding.
#[test]
fn rotated_piles_of_bricks_have_the_volume_of_their_cells() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let rotation = Quat::from_euler(glam::EulerRot::XYZ, random.f32(), random.f32(), random.f32());
        let mut cells = std::collections::BTreeSet::new();
        let mut bricks = Vec::new();
        for _ in 0..5 {
            let [x, y, z] = [(); 3].map(|()| random.u8(..3));
            let length = random.u8(1..4);
            cells.extend((0..length).flat_map(|step| [[x + step, y, z], [x + step, y + 1, z]]));
            let low = Vec3::new(x.into(), y.into(), z.into());
            let mut brick = cuboid(low, low + Vec3::new(length.into(), 2.0, 1.0));
            brick.vertices = brick.vertices.iter().map(|&vertex| rotation * vertex).collect();
            bricks.push(brick);
        }
        let solid = solid_within(&bricks, 0.07);
        assert!(!solid.is_wrapped && solid.thickened_sheets == 0, "{seed}");
        assert_volume(&solid, cells.len() as f64, 0.005 * cells.len() as f64);
    }
}

#[test]
fn sheets_get_a_thickness() {
    let square = without(&cube([0.0; 3], 1.0), |center| center.z < 1.0);
    assert_volume(&solid_within(std::slice::from_ref(&square), 0.04), 0.01, 1e-6);
    let fin = solid_within(&[square, cube([0.9, 0.25, 0.75], 0.5)], 0.04);
    assert_volume(&fin, 0.135, 1e-3);

    // The mouth of a two-sided cup is no hole.
    let cup = without(&cube([0.0; 3], 1.0), |center| center.z == 1.0);
    assert_volume(&solid_within(&[cup.clone(), inverted(cup.clone())], 0.04), 0.05, 0.005);
    let walls = make_solid(&cup, Options { tolerance: 0.04, max_hole: 1.0 }).unwrap();
    assert_volume(&walls, 0.05, 0.005);
}

#[test]
fn a_soup_with_gaps_is_wrapped_and_not_left_hollow() {
    let ball = lathe(
        &Vec::from_iter((0..=10).map(|step| step as f32 * 0.1 * std::f32::consts::PI).map(|it| [it.sin(), -it.cos()])),
        16,
    );
    let shrunk = |corners: [Vec3; 3]| corners.map(|corner| corner.lerp(corners.iter().sum::<Vec3>() / 3.0, 0.25));
    let soup = Mesh::of_corners(&Vec::from_iter(ball.all_corners().into_iter().map(shrunk)));
    let solid = solid_within(std::slice::from_ref(&soup), 0.16);
    assert!(solid.is_wrapped);
    assert!(solid.mesh.vertices.iter().all(|vertex| (0.9..1.16).contains(&vertex.length())));
    let too_fine = make_solid(&soup, Options { tolerance: 1e-4, max_hole: f64::INFINITY });
    assert!(matches!(too_fine, Err(Failure::ToleranceBelow(least)) if least > 1e-3));
}
