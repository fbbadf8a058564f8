use glam::{DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};

use super::*;
use crate::mass::{combined_mass, of_box};
use crate::testing::{cuboid, random_points};
use crate::transform_shape::place_mass;

type Triangles = Vec<[Vec3; 3]>;

fn block(low: Vec3, high: Vec3) -> Triangles {
    let mesh = cuboid(low, high);
    (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle)).collect()
}

fn cube(half: f32) -> Triangles {
    block(Vec3::splat(-half), Vec3::splat(half))
}

fn reversed(triangles: Triangles) -> Triangles {
    triangles.into_iter().map(|[a, b, c]| [a, c, b]).collect()
}

/// Without the triangles that lie flat at this height.
fn without_level(mut triangles: Triangles, height: f32) -> Triangles {
    triangles.retain(|corners| corners.iter().any(|corner| corner.y != height));
    triangles
}

fn weigh(parts: &[Triangles]) -> Option<MassProperties> {
    let positions = parts.concat().into_flattened();
    let mesh = Mesh::merged(&positions, &Vec::from_iter(0..positions.len() as u32));
    mass_of_solid(&mesh, &mesh.edges(), 1.0)
}

#[track_caller]
fn assert_close(found: &MassProperties, expected: &MassProperties, tolerance: f64) {
    assert!((found.mass / expected.mass - 1.0).abs() < tolerance, "{found:?}\n{expected:?}");
    assert!(DVec3::from(found.center).distance(expected.center.into()) < tolerance * expected.volume.cbrt());
    let [a, b] = [found, expected].map(|solid| DMat3::from_cols_array_2d(&solid.inertia));
    assert!(a.abs_diff_eq(b, tolerance * expected.principal_moments[2]), "{a}\n{b}");
}

#[test]
fn holes_cavities_and_facing_give_exact_volumes() {
    let tube = |radius: f32| {
        let corner = Vec3::new(radius, 1.0, radius);
        without_level(without_level(block(-corner, corner), 1.0), -1.0)
    };
    let lid = |height: f32| {
        let mut top = block(-Vec3::ONE, Vec3::new(1.0, height, 1.0));
        top.retain(|corners| corners.iter().all(|corner| corner.y == height));
        top
    };
    let mut pierced = cube(1.0);
    let [a, b, c] = pierced.remove(0);
    let [d, e, f] = [a, b, c].map(|corner| ((a + b + c) / 3.0).lerp(corner, 1.0 / 64.0));
    pierced.extend([[a, b, e], [a, e, d], [b, c, f], [b, f, e], [c, a, d], [c, d, f]]);
    for (name, parts, volume) in [
        ("inside out", vec![reversed(cube(1.0))], 8.0),
        ("a missing triangle", vec![cube(1.0)[1..].to_vec()], 8.0),
        ("no bottom", vec![without_level(cube(1.0), -1.0)], 8.0),
        ("a tile without a bottom", vec![without_level(block(Vec3::ZERO, Vec3::new(4.0, 0.125, 4.0)), 0.0)], 2.0),
        ("a cavity", vec![cube(1.0), reversed(cube(0.5))], 7.0),
        ("a cavity and a hole", vec![cube(1.0)[1..].to_vec(), reversed(cube(0.5))], 7.0),
        ("a cavity, inside out", vec![reversed(cube(1.0)), cube(0.5)], 7.0),
        ("a pipe without its ends", vec![tube(1.0), reversed(tube(0.5))], 6.0),
        ("two-sided", vec![cube(1.0), reversed(cube(1.0))], 8.0),
        ("two-sided, with a pinhole", vec![pierced.clone(), reversed(pierced)], 8.0),
        (
            "two-sided, beside a plain one",
            vec![cube(1.0), reversed(cube(1.0)), block(Vec3::splat(2.0), Vec3::splat(3.0))],
            9.0,
        ),
        ("a lid above its hole", vec![without_level(cube(1.0), 1.0), lid(1.25)], 9.0),
        ("a lid below its hole", vec![without_level(cube(1.0), 1.0), lid(0.75)], 7.0),
        ("a label", vec![cube(1.0), cube(1.1)[..2].to_vec()], 8.0),
    ] {
        let found = weigh(&parts).unwrap().volume;
        assert!((found - volume).abs() < 1e-6, "{name}: {found}");
    }
}

#[test]
fn sheets_have_no_mass() {
    let sheet = cube(5.0)[..2].to_vec();
    assert_eq!(weigh(&[sheet.clone(), cube(0.5)]), None);
    assert_eq!(weigh(&[sheet.clone(), reversed(sheet)]), None);
    let bowl = without_level(cube(1.0), 1.0);
    assert_eq!(weigh(&[bowl.clone(), reversed(bowl)]), None);
}

#[test]
fn an_inner_shell_counts_once() {
    assert_close(&weigh(&[cube(0.5), cube(0.4)]).unwrap(), &of_box(Vec3::splat(0.5), 1.0), 0.005);
}

/// The union of boxes, summed exactly over the cells between all their faces.
fn union_of(boxes: &[[Vec3; 2]]) -> MassProperties {
    let cuts = [0, 1, 2].map(|axis| {
        let mut cuts = Vec::from_iter(boxes.as_flattened().iter().map(|corner| corner[axis]));
        cuts.sort_by(f32::total_cmp);
        cuts
    });
    let mut cells = Vec::new();
    for x in cuts[0].windows(2) {
        for y in cuts[1].windows(2) {
            for z in cuts[2].windows(2) {
                let [low, high] = [0, 1].map(|end| Vec3::new(x[end], y[end], z[end]));
                if boxes.iter().any(|[min, max]| min.cmple(low).all() && max.cmpge(high).all()) {
                    let center = low.midpoint(high).as_dvec3().into();
                    cells.push(MassProperties { center, ..of_box((high - low) / 2.0, 1.0) });
                }
            }
        }
    }
    combined_mass(&cells).unwrap()
}

#[test]
fn piles_of_boxes_and_plates_weigh_what_their_union_does() {
    for seed in 0..40 {
        let points = random_points(seed, 2 * (2 + seed as usize % 7));
        let mut boxes = Vec::new();
        for (number, pair) in points.chunks(2).enumerate() {
            let mut half = pair[1].abs() + 0.1;
            if seed % 2 == 1 {
                half[number % 3] *= 0.05;
            }
            boxes.push([pair[0] / 2.0 - half, pair[0] / 2.0 + half]);
        }
        let turn = Quat::from_scaled_axis(points[0] * 3.0);
        let mut parts = Vec::from_iter(boxes.iter().map(|&[low, high]| block(low, high)));
        for corner in parts.iter_mut().flat_map(|part| part.as_flattened_mut()) {
            *corner = turn * *corner;
        }
        let expected = place_mass(&union_of(&boxes), &DAffine3::from_quat(turn.as_dquat()));
        assert_close(&weigh(&parts).unwrap(), &expected, 0.005);
    }
}

#[test]
fn a_mirrored_part_and_a_distant_pair_count_once_too() {
    let boxes = [0.0, 0.5, 900.0, 900.25].map(|start| [Vec3::splat(start), Vec3::splat(start + 1.0) + Vec3::X]);
    let mut parts = boxes.map(|[low, high]| block(low, high));
    parts[1] = reversed(parts[1].clone());
    assert!((weigh(&parts).unwrap().volume / union_of(&boxes).volume - 1.0).abs() < 0.005);
}

#[test]
fn the_shares_add_up_to_the_solid() {
    let solid = union_of(&[[Vec3::ZERO, Vec3::new(3.0, 0.2, 1.0)], [Vec3::splat(0.1), Vec3::new(0.3, 2.0, 0.9)]]);
    let poses = [DVec3::X, DVec3::Y].map(|at| DAffine3::from_rotation_translation(DQuat::from_scaled_axis(at), at));
    let mut shares = [of_box(Vec3::new(2.0, 0.3, 0.6), 5.0), of_box(Vec3::new(0.3, 1.0, 0.6), 5.0)];
    share_mass(&solid, &mut Vec::from_iter(poses.into_iter().zip(&mut shares)));
    let sum = combined_mass(&[0, 1].map(|shape| place_mass(&shares[shape], &poses[shape]))).unwrap();
    assert_close(&sum, &solid, 1e-12);
    for [least, middle, most] in shares.map(|share| share.principal_moments) {
        assert!(least > 0.0 && least + middle >= most);
    }
}
