use std::collections::BTreeMap;
use std::f32::consts::TAU;

use glam::{DAffine3, DVec3, Quat, Vec2, Vec3};
use mesh_core::{Channel, Clip, LocalTransform, Morph, Node, Property, Scene, Skin, Surface, Trs, Warnings, Weights};
use mesh_geom::{area_normal, distance_squared_to_triangle, interpolate};
use mesh_ops::geometry::{gen_normals, weld};
use mesh_ops::lod::{Levels, Options, Report, Target, simplify};
use mesh_ops::{Length, Selection, posed};

use crate::shapes::{apply, cube, deformable, each_corner, grid, plane, sphere};

type Triangles = Vec<[Vec3; 3]>;

fn within(share: f64) -> Options {
    with!(Options::default(), tolerance: Some(Length::Share(share)))
}

fn simplified(source: &Scene, target: Target, options: &Options) -> (Scene, Report) {
    let mut scene = source.clone();
    let report = simplify(&mut scene, &Selection::ALL, target, options, &mut Warnings::default()).unwrap();
    scene.validate().unwrap();
    (scene, report)
}

fn shown(scene: &Scene) -> Triangles {
    let placed = posed::surfaces(scene, &Selection::ALL, posed::Space::World).unwrap();
    let of = |surface: &Surface| {
        Vec::from_iter(surface.triangles().iter().map(|it| it.map(|at| surface.positions[at as usize])))
    };
    placed.iter().flat_map(|placed| of(&placed.surface)).collect()
}

/// The Hausdorff distance by brute force, from a grid of points on every triangle, in percent of `diagonal`.
fn distance(a: &Triangles, b: &Triangles, diagonal: f64) -> f64 {
    const CUTS: usize = 4;
    let mut largest = 0.0f64;
    for (from, to) in [(a, b), (b, a)] {
        for (u, v) in (0..=CUTS).flat_map(|u| (0..=CUTS - u).map(move |v| (u, v))) {
            for &triangle in from {
                let point = interpolate(triangle, Vec3::new(u as f32, v as f32, (CUTS - u - v) as f32) / CUTS as f32);
                if to.iter().all(|&other| distance_squared_to_triangle(point, other) > largest) {
                    largest = to.iter().map(|&it| distance_squared_to_triangle(point, it)).fold(f64::MAX, f64::min);
                }
            }
        }
    }
    100.0 * largest.sqrt() / diagonal
}

fn diagonal(triangles: &Triangles) -> f64 {
    mesh_core::Aabb::of(triangles.as_flattened()).diagonal()
}

/// Whether each edge, by its exact positions, is run once each way.
fn is_closed_manifold(triangles: &Triangles) -> bool {
    let mut sides = BTreeMap::new();
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| (corner + 0.0).to_array().map(f32::to_bits));
        for side in [[a, b], [b, c], [c, a]] {
            *sides.entry(side).or_insert(0) += 1;
        }
    }
    sides.iter().all(|(&[from, to], &count)| count == 1 && sides.get(&[to, from]) == Some(&1))
}

/// A ring whose cross-section is an ellipse with these radii, with seeded bumps.
fn ring(side: u32, radii: Vec2, bumps: f32, seed: u64) -> Surface {
    grid(side, |uv| {
        let [around, across] = (uv.fract() * TAU).to_array().map(Vec2::from_angle);
        let cell = (uv.fract() * side as f32).round().to_array().map(|it| it as u64);
        let offset =
            across * radii * (1.0 + bumps * fastrand::Rng::with_seed(seed << 32 | cell[0] << 16 | cell[1]).f32());
        (around * (1.0 + offset.x)).extend(offset.y)
    })
}

fn moved(mut surface: Surface, scale: Vec3, offset: Vec3) -> Surface {
    surface.transform(&(DAffine3::from_translation(offset.as_dvec3()) * DAffine3::from_scale(scale.as_dvec3())));
    surface
}

#[test]
fn the_bound_holds_both_ways_and_the_report_gives_the_distance() {
    for seed in 0..4 {
        let hills = |uv: Vec2| uv.extend(0.1 * (uv.x * (5.0 + seed as f32)).sin() * (uv.y * 7.0).cos());
        let source = Scene::from_surfaces([ring(12, Vec2::splat(0.3), 0.4, seed), grid(10, hills)]);
        let before = shown(&source);
        let mut counts = Vec::new();
        for (options, percent) in [(within(0.003), 0.3), (Options::default(), 2.0), (within(0.05), 5.0)] {
            let (result, report) = simplified(&source, Target::Ratio(0.01), &options);
            let measured = distance(&before, &shown(&result), diagonal(&before));
            assert!(measured <= percent && measured > percent / 2.0, "{measured} for {percent}");
            let reported = f64::from(report.max_error_percent);
            assert!(reported >= 0.98 * measured && reported <= percent, "{reported} for {measured}");
            assert!(report.target_missed);
            counts.push(report.after.triangles);
        }
        assert!(counts.is_sorted_by(|a, b| a > b), "{counts:?}");
    }
}

#[test]
fn the_bound_holds_on_a_mesh_that_is_dense_enough_for_the_bulk_stage() {
    let (result, report) = simplified(&Scene::from_surfaces([sphere(130)]), Target::Fewest, &Options::default());
    let triangles = shown(&result);
    assert!(triangles.len() < 120 && is_closed_manifold(&triangles), "{}", triangles.len());
    // A closed form: the distance of a point from the unit sphere.
    let to_sphere = |triangle: &[Vec3; 3]| {
        let deepest = 1.0 - distance_squared_to_triangle(Vec3::ZERO, *triangle).sqrt();
        triangle.iter().map(|corner| f64::from(corner.length()) - 1.0).fold(deepest, f64::max)
    };
    let measured = triangles.iter().map(to_sphere).fold(0.0, f64::max);
    assert!(
        measured <= 0.02 * 12f64.sqrt() + 1e-3 && (f64::from(report.max_error) - measured).abs() < 3e-3,
        "{measured}"
    );
}

#[test]
fn a_mesh_that_is_thinned_in_pieces_stays_closed_near_its_source_and_meets_its_target() {
    let source = Scene::from_surfaces([sphere(260)]);
    let (result, report) = simplified(&source, Target::Triangles(30_000), &Options::default());
    let triangles = shown(&result);
    assert!(report.before.triangles > 4 << 15 && triangles.len() == 30_000 && is_closed_manifold(&triangles));
    // Equal triangles on the unit sphere would have this much between their centres and the plane of their corners.
    let sag = 4.0 * std::f64::consts::TAU / (30_000.0 * 27f64.sqrt());
    for triangle in &triangles {
        let center = triangle.iter().sum::<Vec3>() / 3.0;
        assert!(area_normal(*triangle).dot(center.as_dvec3()) > 0.0);
        assert!((f64::from(center.length()) - 1.0).abs() < 3.0 * sag);
    }
    assert!(f64::from(report.max_error) < 4.0 * sag, "{} for {sag}", report.max_error);
    let surface = &result.meshes[0].surfaces[0];
    for (position, vertex) in each_corner(surface).filter(|(position, _)| position.y.abs() < 0.9) {
        let turns = position.x.atan2(position.z) / TAU - surface.uv_sets[0][vertex].x;
        assert!((turns - turns.round()).abs() < 1e-3);
    }
}

#[test]
fn pieces_spend_their_triangles_where_they_count_and_keep_a_locked_border() {
    let half_flat = grid(260, |uv| uv.extend((uv.x - 0.5).max(0.0) * 0.1 * (uv.y * 40.0).sin()));
    let options = with!(Options::default(), lock_border: true);
    let (result, report) = simplified(&Scene::from_surfaces([half_flat]), Target::Ratio(0.3), &options);
    assert!((0.299..=0.3).contains(&report.ratio), "{}", report.ratio);
    let positions = &result.meshes[0].surfaces[0].positions;
    let is_on_border = |it: &&Vec3| [it.x, it.y].iter().any(|&value| value == 0.0 || value == 1.0);
    assert_eq!(positions.iter().filter(is_on_border).count(), 4 * 260);
    let on_flat = positions.iter().filter(|it| it.x < 0.49).count();
    assert!(4 * on_flat < positions.len(), "{on_flat} of {}", positions.len());
}

#[test]
fn a_lower_target_never_gives_more_triangles_and_levels_are_what_single_runs_give() {
    let source = Scene::from_surfaces([ring(16, Vec2::splat(0.3), 0.3, 9)]);
    let targets = Vec::from_iter((1..40).map(|step| Target::Triangles(13 * step)));
    let levels = Levels::of(&source, &Selection::ALL, &targets, &Options::default(), &mut Warnings::default()).unwrap();
    assert!(levels.reports().map(|report| report.after.triangles).is_sorted());
    for (level, report) in levels.reports().enumerate().step_by(5) {
        assert_eq!(shown(&levels.scene(level)), shown(&simplified(&source, targets[level], &Options::default()).0));
        assert!(report.target_missed || (13 * (level + 1) - report.after.triangles) <= 1);
    }
}

#[test]
fn a_thin_wall_stays_closed_and_manifold_without_any_bound() {
    let source = Scene::from_surfaces([ring(16, Vec2::new(0.01, 1.0), 0.0, 0)]);
    for ratio in [0.3, 0.1, 0.001] {
        let triangles = shown(&simplified(&source, Target::Ratio(ratio), &within(1.0)).0);
        // No torus has fewer triangles.
        assert!(triangles.len() >= 14 && is_closed_manifold(&triangles));
    }
}

#[test]
fn meshes_that_meet_stay_closed_though_their_seam_differs_by_rounding() {
    let whole = ring(16, Vec2::splat(0.4), 0.0, 0);
    let half = |triangles: std::ops::Range<u32>, noise: f32| {
        let mut half = whole.clone();
        half.gather_elements(&Vec::from_iter(triangles));
        half.drop_unused();
        half.positions.update(|row, position| position + noise * (row % 3) as f32);
        half
    };
    let source = Scene::from_surfaces([half(0..256, 0.0), half(256..512, 3e-7)]);
    assert!(!is_closed_manifold(&shown(&source)));
    let (result, report) = simplified(&source, Target::Ratio(0.3), &Options::default());
    assert!(!report.target_missed && is_closed_manifold(&shown(&result)));
}

#[test]
fn instances_and_unselected_surfaces_keep_the_points_where_they_meet() {
    let tile = grid(8, |uv| uv.extend((uv.y * 5.0).sin() * 0.05));
    let on_line = |scene: &Scene, x: f32| scene.meshes[0].surfaces[0].positions.iter().filter(|it| it.x == x).count();
    let mut row = Scene::from_surfaces([tile.clone()]);
    let transform = LocalTransform::Trs(Trs { translation: DVec3::X, ..Trs::IDENTITY });
    row.add_root(Node { mesh: row.nodes[0].mesh, transform, ..Node::default() });
    let (result, report) = simplified(&row, Target::Ratio(0.2), &Options::default());
    assert_eq!([on_line(&result, 0.0), on_line(&result, 1.0)], [9, 9]);
    assert!(report.ratio < 0.25);

    let mut pair = Scene::from_surfaces([tile.clone(), moved(tile, Vec3::ONE, Vec3::X)]);
    simplify(&mut pair, &Selection::only(0), Target::Ratio(0.1), &Options::default(), &mut Warnings::default())
        .unwrap();
    assert!(on_line(&pair, 1.0) == 9 && on_line(&pair, 0.0) < 9);
}

#[test]
fn the_triangles_go_where_they_count() {
    let source = Scene::from_surfaces([plane(16), moved(sphere(16), Vec3::ONE, Vec3::Z * 3.0)]);
    let (result, report) = simplified(&source, Target::Triangles(482), &Options::default());
    assert_eq!(Vec::from_iter(result.surfaces().map(Surface::element_count)), [2, 480]);
    assert_eq!(report.max_error, 0.0);
}

#[test]
fn only_a_part_that_is_small_and_near_another_vanishes() {
    let slab = moved(cube(), Vec3::new(1.0, 0.1, 1.0), Vec3::ZERO);
    let pebble = |size: f32, height: f32| moved(cube(), Vec3::splat(size), Vec3::Y * height);
    let names = ["slab", "pebble", "rock", "firefly"];
    let parts = [slab, pebble(0.01, 0.11), pebble(0.03, -0.1), pebble(0.01, 0.5)];
    let source =
        Scene::from_surfaces(names.into_iter().zip(parts).map(|(name, it)| Surface { name: name.into(), ..it }));
    let result = simplified(&source, Target::Ratio(0.01), &Options::default()).0;
    assert_eq!(Vec::from_iter(result.surfaces().map(|surface| &surface.name[..])), ["slab", "rock", "firefly"]);
    assert_eq!(result.meshes[0].surfaces[0].element_count(), 12);
}

#[test]
fn a_texture_stays_in_place_and_on_its_side_of_the_seam() {
    let (result, report) = simplified(&Scene::from_surfaces([sphere(32)]), Target::Ratio(0.2), &Options::default());
    assert!(!report.target_missed);
    let surface = &result.meshes[0].surfaces[0];
    for (position, vertex) in each_corner(surface).filter(|(position, _)| position.y.abs() < 0.9) {
        let uv = surface.uv_sets[0][vertex];
        let turns = position.x.atan2(position.z) / TAU - uv.x;
        assert!(
            (turns - turns.round()).abs() < 0.01 && (position.normalize().y.acos() / TAU * 2.0 - uv.y).abs() < 0.01
        );
    }
    let us = |vertices: &[u32]| Vec::from_iter(vertices.iter().map(|&it| surface.uv_sets[0][it as usize].x));
    assert!(surface.corner_vertices().chunks(3).map(us).all(|us| us.iter().all(|u| (u - us[0]).abs() < 0.6)));
}

#[test]
fn a_faceted_model_with_a_palette_cell_for_each_face_reaches_its_target() {
    let (mut faceted, _) = apply(&sphere(24), |scene| {
        let flat = with!(gen_normals::Options::default(), smoothing: gen_normals::Smoothing::Nowhere);
        gen_normals::gen_normals(scene, &Selection::ALL, &flat);
        weld::split(scene, &Selection::ALL)
    });
    let cell = |face: usize| Vec2::new((face % 7) as f32, (face % 5) as f32) / 8.0;
    let mut uvs = vec![Vec2::ZERO; faceted.vertex_count()];
    for (corner, &vertex) in faceted.corner_vertices().iter().enumerate() {
        uvs[vertex as usize] = cell(corner / 3);
    }
    faceted.uv_sets = vec![uvs.into()];
    let (result, report) = simplified(&Scene::from_surfaces([faceted]), Target::Ratio(0.15), &Options::default());
    assert!(!report.target_missed);
    let surface = &result.meshes[0].surfaces[0];
    for (corners, vertices) in shown(&result).into_iter().zip(surface.corner_vertices().chunks(3)) {
        for &vertex in vertices {
            assert_eq!(surface.uv_sets[0][vertex as usize], surface.uv_sets[0][vertices[0] as usize]);
            assert!(surface.normals[vertex as usize].abs_diff_eq(area_normal(corners).normalize().as_vec3(), 1e-4));
        }
    }
}

#[test]
fn a_flat_surface_keeps_the_vertex_that_a_morph_lifts() {
    let mut source = plane(10);
    let lifted = (0..121).map(|position| Vec3::Z * if position == 58 { 0.3 } else { 0.0 }).collect();
    source.morphs = vec![Morph { positions: lifted, ..Morph::default() }];
    let result = simplified(&Scene::from_surfaces([source]), Target::Fewest, &Options::default()).0;
    assert!(result.meshes[0].surfaces[0].morphs[0].positions.contains(&(Vec3::Z * 0.3)));
}

#[test]
fn a_seam_does_not_open_under_a_skin_or_a_morph() {
    let mut result =
        simplified(&Scene::from_surfaces([deformable(sphere(24))]), Target::Ratio(0.2), &Options::default()).0;
    let surface = &mut result.meshes[0].surfaces[0];
    surface.bake_morphs(&[1.0]);
    surface.skin(&[DAffine3::IDENTITY, DAffine3::from_rotation_x(0.5)]);
    surface.weights = None;
    assert!(is_closed_manifold(&shown(&result)));
}

#[test]
fn a_flat_strip_keeps_its_elbow_in_every_frame_of_its_clip() {
    let mut strip = grid(24, |uv| Vec3::new(uv.x * 4.0 - 2.0, -uv.y, 0.0));
    let values = strip.positions.iter().map(|it| (it.x + 0.5).clamp(0.0, 1.0)).flat_map(|it| [1.0 - it, it]).collect();
    strip.weights = Some(Weights { per_position: 2, bones: [0, 1].repeat(strip.positions.len()).into(), values });
    let mut source = Scene::from_surfaces([strip]);
    let bones = [(); 2].map(|()| source.add_root(Node::default()));
    source.nodes[0].skin = Some(source.skins.add(Skin::bound_at(bones.into(), &source.world_transforms())));
    let keys = [0.0, 1.6, -1.0].into_iter().flat_map(|angle| Quat::from_rotation_y(angle).to_array()).collect();
    let channels = vec![Channel::linear(bones[1], Property::Rotation, vec![0.0, 1.0, 2.0].into(), keys)];
    source.clips.push(Clip { channels, ..Clip::default() });

    let (result, report) = simplified(&source, Target::Fewest, &Options::default());
    assert!(report.poses > 1 && (6..16).contains(&report.after.triangles), "{report:?}");
    let mut largest = 0.0f64;
    for time in [0.3, 0.77, 1.0, 1.41, 2.0] {
        let [a, b] = [&source, &result].map(|scene| {
            let mut posed = scene.clone();
            posed.play(&scene.clips[0], time);
            shown(&posed)
        });
        largest = largest.max(distance(&a, &b, 17f64.sqrt()));
    }
    assert!(
        largest <= 2.0 && largest > 0.1 && f64::from(report.max_error_percent) >= 0.9 * largest,
        "{largest} {report:?}"
    );
}

#[test]
fn a_collision_proxy_is_left_alone() {
    let named = |name: &str| Surface { name: name.into(), ..sphere(12) };
    let result =
        simplified(&Scene::from_surfaces([named("Rock"), named("UCX_Rock_00")]), Target::Ratio(0.5), &within(1.0)).0;
    assert_eq!(Vec::from_iter(result.surfaces().map(Surface::element_count)), [144, 288]);
}

#[test]
fn a_distant_mesh_that_is_not_shown_does_not_loosen_the_bound() {
    let mut source = Scene::from_surfaces([ring(12, Vec2::splat(0.3), 0.2, 1), sphere(8)]);
    source.nodes[0].transform = LocalTransform::Trs(Trs { translation: DVec3::X * 4e6, ..Trs::IDENTITY });
    source.nodes[1].hidden = true;
    let (result, report) = simplified(&source, Target::Fewest, &Options::default());
    let [before, after] = [&source, &result].map(|it| shown(&Scene::from_surfaces([it.meshes[0].surfaces[0].clone()])));
    let measured = distance(&before, &after, diagonal(&before));
    assert!((1.0..=2.0).contains(&measured) && report.max_error_percent > 1.0, "{measured}");

    source.nodes[1].hidden = false;
    let fine = with!(Options::default(), tolerance: Some(Length::Units(0.01)));
    assert!(simplify(&mut source, &Selection::ALL, Target::Fewest, &fine, &mut Warnings::default()).is_err());
}

#[test]
fn a_mesh_that_a_clip_scales_up_is_judged_at_its_largest() {
    let mut source = Scene::from_surfaces([ring(12, Vec2::splat(0.3), 0.0, 1), moved(cube(), Vec3::ONE, Vec3::X)]);
    source.nodes[0].transform = LocalTransform::Trs(Trs { scale: DVec3::splat(1e-3), ..Trs::IDENTITY });
    let keys = [[1e-3; 3], [1.0; 3]].concat().into();
    let channels = vec![Channel::linear(mesh_core::NodeId(0), Property::Scale, vec![0.0, 1.0].into(), keys)];
    source.clips.push(Clip { channels, ..Clip::default() });
    let mut result = simplified(&source, Target::Fewest, &Options::default()).0;
    result.play(&source.clips[0], 1.0);
    source.play(&result.clips[0], 1.0);
    assert!(distance(&shown(&source), &shown(&result), 12f64.sqrt()) <= 2.0);
}

#[test]
fn the_bound_allows_for_the_rounding_of_large_coordinates() {
    let source = Scene::from_surfaces([moved(ring(16, Vec2::splat(0.3), 0.2, 1), Vec3::splat(4.0), Vec3::splat(1e6))]);
    let result = simplified(&source, Target::Fewest, &Options::default()).0;
    let near = |scene: &Scene| {
        let mut surface = scene.meshes[0].surfaces[0].clone();
        surface.positions.update(|_, position| position - 1e6);
        shown(&Scene::from_surfaces([surface]))
    };
    assert!(distance(&near(&source), &near(&result), diagonal(&near(&source))) <= 2.0);
}
