use glam::{Vec2, Vec3};
use mesh_core::{Scene, Surface};
use mesh_ops::Selection;
use mesh_ops::geometry::gen_normals::{Options, Smoothing, Weighting, gen_normals};

use crate::shapes::{apply, corners, cube, deformable, each_corner, grid, sphere};

fn with_normals(surface: &Surface, options: &Options) -> Surface {
    let result = apply(surface, |scene| gen_normals(scene, &Selection::ALL, options)).0;
    assert_eq!(corners(&result), corners(surface));
    assert!(result.normals.iter().all(|normal| normal.is_normalized()));
    result
}

fn smoothing(smoothing: Smoothing) -> Options {
    with!(Options::default(), smoothing: smoothing)
}

#[test]
fn a_sphere_is_smooth_across_its_seam_and_poles() {
    for options in [Options::default(), smoothing(Smoothing::Within(40.0))] {
        let result = with_normals(&sphere(32), &options);
        assert!(each_corner(&result).all(|(position, vertex)| result.normals[vertex].distance(position) < 0.06));
        assert!(result.normals[16 * 33] == result.normals[16 * 33 + 32] && result.vertex_count() == 33 * 33);
    }
}

#[test]
fn a_cube_splits_below_its_angle() {
    let kinds = [Smoothing::Nowhere, Smoothing::Within(89.0), Smoothing::Within(90.0), Smoothing::Everywhere];
    assert_eq!(kinds.map(|kind| with_normals(&cube(), &smoothing(kind)).vertex_count()), [24, 24, 8, 8]);
    let smooth = with_normals(&cube(), &Options::default());
    assert!(
        each_corner(&smooth).all(|(position, vertex)| smooth.normals[vertex].abs_diff_eq(position.normalize(), 1e-6))
    );
}

#[test]
fn area_weighting_favours_the_larger_face() {
    let corner = Surface::from_triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y * 3.0, Vec3::Z], vec![0, 1, 2, 0, 3, 1]);
    let normal = |weighting| with_normals(&corner, &with!(Options::default(), weighting: weighting)).normals[0];
    assert!(normal(Weighting::Area).abs_diff_eq(Vec3::new(0.0, 1.0, 3.0).normalize(), 1e-6));
    assert!(normal(Weighting::Angle).abs_diff_eq(Vec3::new(0.0, 1.0, 1.0).normalize(), 1e-6));
}

#[test]
fn smoothing_groups_are_honoured_unless_ignored() {
    let grouped =
        Surface { smoothing_groups: [[0; 2], [1; 2], [2; 2], [2; 2], [2; 2], [2; 2]].concat().into(), ..cube() };
    assert_eq!(with_normals(&grouped, &Options::default()).vertex_count(), 16);
    assert_eq!(with_normals(&grouped, &with!(Options::default(), ignore_groups: true)).vertex_count(), 8);
}

#[test]
fn only_broken_normals_are_replaced_when_keeping() {
    let source = Surface {
        normals: vec![Vec3::X, Vec3::NAN, Vec3::ZERO].into(),
        ..Surface::from_triangles(Vec3::AXES.map(|it| it * (1.0 - it.z)).to_vec(), vec![0, 1, 2])
    };
    assert_eq!(
        with_normals(&source, &with!(Options::default(), keep_existing: true)).normals[..],
        [Vec3::X, Vec3::Z, Vec3::Z]
    );
}

#[test]
fn a_morph_target_gets_the_normals_of_its_own_shape() {
    // The target shears by x += y, which tilts a wall that faces +X.
    let result = with_normals(&deformable(grid(2, |uv| Vec3::new(0.0, -uv.y, -uv.x))), &Options::default());
    assert!((result.normals[4] + result.morphs[0].normals[4]).abs_diff_eq(Vec3::new(1.0, -1.0, 0.0).normalize(), 1e-6));
}

#[test]
fn both_sides_of_a_sheet_and_extreme_sizes_get_real_normals() {
    for (size, weighting) in
        [1e-30, 1.0, 1e30].into_iter().flat_map(|size| [(size, Weighting::Angle), (size, Weighting::Area)])
    {
        let positions =
            [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::splat(3.0)].map(|it| Vec3::new(it.x, 0.0, it.y) * size).to_vec();
        let sheet = Surface::from_triangles(positions, vec![0, 1, 2, 0, 2, 1, 3, 3, 3]);
        let result = with_normals(&sheet, &with!(Options::default(), weighting: weighting));
        assert_eq!(
            [0, 3].map(|corner| result.normals[result.corner_vertices()[corner] as usize]),
            [Vec3::NEG_Y, Vec3::Y]
        );
    }
}

#[test]
fn shading_is_smooth_across_the_surfaces_of_a_mesh() {
    let half = |range: std::ops::Range<usize>| Surface {
        position_indices: cube().position_indices[range].to_vec().into(),
        ..cube()
    };
    let mut scene = Scene::from_surfaces([half(0..18)]);
    scene.meshes[0].surfaces.push(half(18..36));
    gen_normals(&mut scene, &Selection::ALL, &Options::default());
    assert!(scene.surfaces().all(|it| {
        each_corner(it).all(|(position, vertex)| it.normals[vertex].abs_diff_eq(position.normalize(), 1e-6))
    }));
}
