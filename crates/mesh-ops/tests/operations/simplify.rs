use glam::Vec3;
use mesh_core::{Morph, Scene, Surface};
use mesh_geom::{Edges, distance_squared_to_triangle};
use mesh_ops::geometry::simplify::{Options, Report, simplify};
use mesh_ops::geometry::{gen_normals, weld};
use mesh_ops::{Length, Selection};

use crate::shapes::{apply, corners, deformable, grid, plane, sphere};

fn simplified(surface: &Surface, options: &Options) -> (Surface, Report) {
    apply(surface, |scene| simplify(scene, &Selection::ALL, options).unwrap())
}

fn ratio(ratio: f64) -> Options {
    with!(Options::default(), ratio: Some(ratio))
}

fn farthest(source: &Surface, result: &Surface) -> f64 {
    let triangles = result.triangles().iter().map(|triangle| triangle.map(|it| result.positions[it as usize]));
    let nearest =
        |&point: &Vec3| triangles.clone().map(|it| distance_squared_to_triangle(point, it)).fold(f64::MAX, f64::min);
    source.positions.iter().map(nearest).fold(0.0, f64::max).sqrt()
}

#[test]
fn the_ratio_is_met_with_vertices_and_seams_intact() {
    let source = deformable(sphere(24));
    let (result, report) = simplified(&source, &ratio(0.25));
    assert!((280..=288).contains(&result.element_count()) && !report.target_missed);
    assert!((f64::from(report.max_error) - farthest(&source, &result)).abs() < 1e-6);
    let known = corners(&source);
    assert!(corners(&result).iter().all(|corner| known.contains(corner)));
    let us = |vertices: &[u32]| vertices.iter().map(|&it| result.uv_sets[0][it as usize].x).collect::<Vec<_>>();
    assert!(result.corner_vertices().chunks(3).map(us).all(|us| us.iter().all(|u| (u - us[0]).abs() < 0.6)));

    let closed = apply(&result, |scene| weld::weld(scene, &Selection::ALL, &Default::default())).0;
    let edges = Edges::new(closed.triangles(), closed.positions.len());
    assert!((0..closed.position_indices.len() as u32).all(|side| edges.twin(side).is_some()));
}

#[test]
fn the_tolerance_holds_by_brute_force() {
    let source = Surface { uv_sets: Vec::new(), ..sphere(24) };
    let sizes = [0.01, 0.03, 0.1].map(|tolerance| {
        let result = simplified(&source, &with!(Options::default(), tolerance: Some(Length::Units(tolerance)))).0;
        assert!(farthest(&source, &result) <= tolerance);
        result.element_count()
    });
    assert!(sizes[0] > sizes[1] && sizes[1] > sizes[2] && sizes[2] < 200, "{sizes:?}");
}

#[test]
fn a_faceted_soup_simplifies_too() {
    let (faceted, _) = apply(&sphere(24), |scene| {
        let flat = with!(gen_normals::Options::default(), smoothing: gen_normals::Smoothing::Nowhere);
        gen_normals::gen_normals(scene, &Selection::ALL, &flat);
        weld::split(scene, &Selection::ALL)
    });
    assert!(!simplified(&faceted, &ratio(0.3)).1.target_missed);
}

#[test]
fn a_flat_surface_keeps_the_vertex_that_a_morph_lifts() {
    let mut source = plane(10);
    let lifted = (0..121).map(|position| Vec3::Z * if position == 58 { 0.3 } else { 0.0 }).collect();
    source.morphs = vec![Morph { positions: lifted, ..Morph::default() }];
    assert!(simplified(&source, &ratio(0.2)).0.morphs[0].positions.contains(&(Vec3::Z * 0.3)));
}

#[test]
fn no_crack_opens_between_the_surfaces_of_a_mesh() {
    let half = |shift: f32| grid(8, |uv| Vec3::new(uv.x + shift, -uv.y, (uv.y * 5.0).sin() * 0.1));
    let mut scene = Scene::from_surfaces([half(0.0)]);
    scene.meshes[0].surfaces.push(half(1.0));
    assert!(simplify(&mut scene, &Selection::ALL, &ratio(0.2)).unwrap().ratio <= 0.2);
    assert!(scene.surfaces().all(|surface| surface.positions.iter().filter(|it| it.x == 1.0).count() == 9));
}

#[test]
fn a_small_part_never_vanishes() {
    assert!(simplified(&crate::shapes::cube(), &ratio(0.01)).0.element_count() > 0);
}
