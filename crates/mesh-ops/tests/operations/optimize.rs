use glam::Vec3;
use mesh_core::{Scene, Surface};
use mesh_ops::geometry::optimize::{Options, Order, optimize, statistics};
use mesh_ops::geometry::{gen_normals, gen_tangents, weld};
use mesh_ops::lod;
use mesh_ops::{Length, Selection};

use crate::shapes::{apply, corners, deformable, fan, plane, sphere};

fn shuffled(mut surface: Surface) -> Surface {
    let mut order: Vec<u32> = (0..surface.element_count() as u32).collect();
    fastrand::Rng::with_seed(12).shuffle(&mut order);
    surface.gather_elements(&order);
    surface
}

fn optimized(surface: &Surface, options: &Options) -> Surface {
    apply(surface, |scene| optimize(scene, &Selection::ALL, options)).0
}

fn miss_ratio(surface: &Surface) -> f32 {
    statistics(&Scene::from_surfaces([surface.clone()]), &Selection::ALL).cache_miss_ratio
}

#[test]
fn the_same_triangles_come_out_with_their_groups() {
    let mut source = apply(&shuffled(deformable(sphere(12))), |scene| weld::split(scene, &Selection::ALL)).0;
    source.gather_elements(&(0..288).chain([5, 5]).collect::<Vec<_>>());
    source.smoothing_groups = (0..290).collect();
    let triangles = |surface: &Surface| {
        let mut all: Vec<_> =
            surface.smoothing_groups.iter().copied().zip(corners(surface).chunks(3).map(<[_]>::to_vec)).collect();
        all.sort();
        all
    };
    for order in [Order::Cache, Order::BackToFront] {
        let result = optimized(&source, &with!(Options::default(), order: order, single_index: true));
        assert!(triangles(&result) == triangles(&source) && result.positions.len() == 13 * 13);
        // Each vertex is first used just after the one before it.
        assert_eq!(
            result.position_indices.iter().try_fold(0, |next, &index| (index <= next).then_some(next.max(index + 1))),
            Some(169)
        );
    }
}

#[test]
fn back_to_front_ends_at_the_centre() {
    let result = optimized(&plane(9), &with!(Options::default(), order: Order::BackToFront, single_index: true));
    let distance = |triangle: &[u32; 3]| {
        (triangle.map(|it| result.positions[it as usize]).iter().sum::<Vec3>() / 3.0)
            .distance(Vec3::new(0.5, -0.5, 0.0))
    };
    assert!(result.triangles().windows(2).all(|pair| distance(&pair[0]) >= distance(&pair[1]) - 1e-6));
}

#[test]
fn a_large_shuffled_surface_is_ordered_in_chunks_at_any_thread_count() {
    let source = shuffled(plane(370));
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| optimized(&source, &Options::default()))
    };
    let result = on(1);
    assert!(miss_ratio(&source) > 2.9 && miss_ratio(&result) < 0.72, "{}", miss_ratio(&result));
    assert!(result.element_count() == source.element_count() && result.position_indices == on(3).position_indices);
}

/// A quadratic step would take many minutes here.
#[test]
fn a_huge_fan_and_a_million_coincident_points_go_through_every_step() {
    let mut coincident = Surface::from_triangles(vec![Vec3::ONE; 999_999], (0..999_999).collect());
    coincident.uv_sets = vec![(0..999_999).map(|it| glam::Vec2::splat(it as f32)).collect()];
    for (source, welded_triangles) in [(shuffled(fan(100_000)), 100_000), (coincident, 0)] {
        let all = &Selection::ALL;
        let (result, ()) = apply(&source, |scene| {
            let smoothing = gen_normals::Smoothing::Within(30.0);
            gen_normals::gen_normals(scene, all, &with!(gen_normals::Options::default(), smoothing: smoothing));
            gen_tangents::gen_tangents(scene, all, &with!(gen_tangents::Options::default(), angle: Some(30.0)));
            optimize(scene, all, &Options::default());
            lod::simplify(
                &mut scene.clone(),
                all,
                lod::Target::Ratio(0.5),
                &Default::default(),
                &mut Default::default(),
            )
            .unwrap();
            let options = with!(weld::Options::default(), tolerance: Length::Units(1e-6), normal_angle: 1.0);
            weld::weld(scene, all, &options).unwrap();
        });
        assert_eq!(result.element_count(), welded_triangles);
    }
}
