use glam::{Vec2, Vec3};
use mesh_core::{Scene, Surface};
use mesh_geom::snap;
use mesh_ops::geometry::weld::{Options, split, weld};
use mesh_ops::{Length, Selection};

use crate::shapes::{apply, corners, deformable, plane, sphere};

fn welded(surface: &Surface, options: &Options) -> Surface {
    apply(surface, |scene| weld(scene, &Selection::ALL, options).unwrap()).0
}

fn within(units: f64) -> Options {
    with!(Options::default(), tolerance: Length::Units(units))
}

fn soup(surface: &Surface) -> Surface {
    apply(surface, |scene| split(scene, &Selection::ALL)).0
}

#[test]
fn a_soup_welds_back_with_every_corner_as_it_was() {
    let source = deformable(plane(5));
    let (soup, result) = (soup(&source), welded(&soup(&source), &Options::default()));
    assert_eq!([soup.positions.len(), result.positions.len(), result.vertex_count()], [150, 36, 36]);
    assert_eq!(corners(&result), corners(&source));
}

#[test]
fn positions_are_shared_across_a_seam_and_collapsed_triangles_go() {
    let (result, report) = apply(&sphere(8), |scene| weld(scene, &Selection::ALL, &Options::default()).unwrap());
    assert_eq!([result.positions.len(), result.vertex_count(), report.collapsed], [8 * 7 + 2, 81 - 2, 16]);
    let single = welded(&sphere(8), &with!(Options::default(), single_index: true));
    assert!(single.vertex_indices.is_none() && corners(&single) == corners(&result));
}

#[test]
fn points_whose_weights_or_morphs_differ_stay_apart() {
    let edits: [fn(&mut Surface); 2] = [
        |surface| surface.morphs[0].positions.edit()[1].z = 1e-6,
        |surface| surface.weights.as_mut().unwrap().bones.edit()[2..4].fill(7),
    ];
    for (edit, options) in edits.into_iter().flat_map(|edit| [(edit, within(0.0)), (edit, within(0.1))]) {
        let mut source = soup(&deformable(plane(1)));
        edit(&mut source);
        assert_eq!(welded(&source, &options).positions.len(), 5);
    }
}

#[test]
fn a_row_of_close_points_does_not_chain() {
    let mut row: Vec<Vec3> = (0..100).map(|step| Vec3::X * step as f32).collect();
    snap(&mut row, &[], 1.5);
    assert!(row.iter().enumerate().all(|(step, point)| point.x == (step / 2 * 2) as f32));
}

/// Enough points for several slabs, so many pairs lie across the borders of cells and slabs.
#[test]
fn no_point_moves_too_far_and_no_two_stay_too_near() {
    const TOLERANCE: f32 = 0.3;
    let mut random = fastrand::Rng::with_seed(10);
    let before: Vec<Vec3> =
        (0..140_000).map(|_| Vec3::new(random.f32() * 2000.0 - 1000.0, random.f32(), random.f32())).collect();
    let mut after = before.clone();
    snap(&mut after, &[], TOLERANCE.into());
    assert!(before.iter().zip(&after).all(|(a, b)| a.distance(*b) <= TOLERANCE * 1.001));
    after.sort_by(|a, b| a.to_array().partial_cmp(&b.to_array()).unwrap());
    after.dedup();
    for (index, point) in after.iter().enumerate() {
        let mut near = after[index + 1..].iter().take_while(|other| other.x - point.x <= TOLERANCE);
        assert!(near.all(|other| other.distance(*point) > TOLERANCE * 0.999));
    }
}

#[test]
fn normals_and_uvs_have_tolerances_of_their_own() {
    let mut source = soup(&plane(1));
    source.normals = vec![Vec3::Z; 6].into();
    source.normals.edit()[1] = Vec3::new(5f32.to_radians().sin(), 0.0, 5f32.to_radians().cos());
    source.uv_sets[0].edit()[2] += Vec2::X * 0.01;
    let vertices = |(normal_angle, uv_tolerance)| {
        welded(&source, &with!(within(0.1), normal_angle: normal_angle, uv_tolerance: uv_tolerance)).vertex_count()
    };
    assert_eq!([(0.0, 0.0), (4.0, 0.005), (6.0, 0.0), (0.0, 0.02), (6.0, 0.02)].map(vertices), [6, 6, 5, 5, 4]);
}

#[test]
fn the_surfaces_of_a_mesh_snap_to_the_same_points() {
    let triangle = |shift: f32| {
        Surface::from_triangles(vec![Vec3::Z * shift, Vec3::X, Vec3::Y * (1.0 + 100.0 * shift)], vec![0, 1, 2])
    };
    let mut scene = Scene::from_surfaces([triangle(0.0)]);
    scene.meshes[0].surfaces.push(triangle(0.01));
    weld(&mut scene, &Selection::ALL, &within(0.02)).unwrap();
    assert_eq!(scene.meshes[0].surfaces[1].positions[..], [Vec3::ZERO, Vec3::X, Vec3::Y * 2.0]);
}
