//! The pairing of elements and the surface distance, against brute force and closed forms.

use glam::{Vec2, Vec3};
use mesh_core::{Scene, Surface, Topology};
use mesh_ops::Length;
use mesh_ops::inspect::diff::Options;

use super::{compare, kinds};

fn random_triangles(topology: Topology, points: Vec<Vec3>) -> Surface {
    let indices = (0..points.len() as u32).collect();
    Surface { topology, ..Surface::from_triangles(points, indices) }
}

fn scene(topology: Topology, points: Vec<Vec3>) -> Scene {
    Scene::from_surfaces([random_triangles(topology, points)])
}

fn within(units: f64) -> Options {
    let mut options = Options::default();
    options.tolerance = Length::Units(units);
    options
}

fn point(random: &mut fastrand::Rng) -> Vec3 {
    Vec3::new(random.f32(), random.f32(), random.f32())
}

fn shuffle(surface: &mut Surface, random: &mut fastrand::Rng) {
    let triangles = surface.position_indices.edit().as_chunks_mut::<3>().0;
    random.shuffle(triangles);
    for triangle in triangles.iter_mut() {
        triangle.rotate_left(random.usize(..3));
    }
}

#[test]
fn crowded_points_pair_up_whenever_some_order_fits() {
    fn fits(a: &[Vec3], b: &[Vec3]) -> bool {
        let without = |at: usize| [&b[..at], &b[at + 1..]].concat();
        a.is_empty() || (0..b.len()).any(|at| a[0].distance(b[at]) <= 0.6 && fits(&a[1..], &without(at)))
    }
    let (mut random, mut same) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..300 {
        let [a, b] = [(); 2].map(|()| (0..7).map(|_| point(&mut random)).collect::<Vec<_>>());
        let report = compare(&scene(Topology::Points, a.clone()), &scene(Topology::Points, b.clone()), &within(0.6));
        assert_eq!(report.differences.is_empty(), fits(&a, &b), "{a:?} {b:?}");
        same += usize::from(report.differences.is_empty());
    }
    assert!((30..270).contains(&same), "{same}");
}

#[test]
fn shaken_and_shuffled_triangles_are_the_same_up_to_the_tolerance() {
    let mut random = fastrand::Rng::with_seed(2);
    for size in [1e-30, 1.0, 1e30] {
        // Points on a lattice, so that they lie on the cell borders of a search grid.
        let points: Vec<Vec3> = (0..600).map(|_| (point(&mut random) * 64.0).round() * size).collect();
        let shaken = points.iter().map(|&it| it + (point(&mut random) - 0.5).normalize() * 0.0099 * size).collect();
        let (a, mut b) = (scene(Topology::Triangles, points), random_triangles(Topology::Triangles, shaken));
        shuffle(&mut b, &mut random);
        let b = Scene::from_surfaces([b]);
        assert_eq!(kinds(&compare(&a, &b, &within(0.01 * f64::from(size)))), [""; 0]);
        assert_ne!(kinds(&compare(&a, &b, &within(0.0098 * f64::from(size)))), [""; 0]);
    }
}

#[test]
fn coincident_triangles_are_told_apart_by_their_attributes() {
    let (mut random, count) = (fastrand::Rng::with_seed(3), 20_000);
    let mut a = random_triangles(Topology::Triangles, [Vec3::ZERO, Vec3::X, Vec3::Y].repeat(count));
    a.uv_sets = vec![(0..3 * count).map(|_| Vec2::new(random.f32(), random.f32())).collect()];
    let mut b = a.clone();
    b.uv_sets[0].update(|_, uv| uv + 2e-5);
    shuffle(&mut b, &mut random);
    let a = Scene::from_surfaces([a]);
    assert_eq!(kinds(&compare(&a, &Scene::from_surfaces([b.clone()]), &Options::default())), [""; 0]);
    b.position_indices.edit().drain(..6);
    let report = compare(&a, &Scene::from_surfaces([b]), &Options::default());
    assert_eq!((kinds(&report), report.differences[0].count), (vec!["elements"], 2));
}

#[test]
fn a_line_has_no_direction_and_a_tetrahedron_has_a_handedness() {
    let corners = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
    let kinds_of = |topology: Topology, order: &[usize]| {
        let [a, b] = [corners[..order.len()].to_vec(), order.iter().map(|&at| corners[at]).collect()];
        kinds(&compare(&scene(topology, a), &scene(topology, b), &Options::default()))
    };
    assert_eq!(kinds_of(Topology::Lines, &[1, 0]), [""; 0]);
    assert_eq!(kinds_of(Topology::Lines, &[0, 2]), ["position"]);
    for order in (0..256).map(|code| [0, 2, 4, 6].map(|shift| code >> shift & 3)) {
        let [a, b, c, d] = order.map(|at| corners[at]);
        let volume = (b - a).cross(c - a).dot(d - a);
        if volume != 0.0 {
            assert_eq!(kinds_of(Topology::Tetrahedra, &order), if volume > 0.0 { vec![] } else { vec!["winding"] });
        }
    }
}

#[test]
fn the_distance_between_a_square_and_a_pyramid_over_it() {
    let [a, b, c, d] = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|(x, y)| Vec3::new(x, y, 0.0));
    let apex = Vec3::Z * 0.75;
    let square = scene(Topology::Triangles, vec![a, b, c, a, c, d]);
    let pyramid = scene(Topology::Triangles, vec![a, b, apex, b, c, apex, c, d, apex, d, a, apex]);
    let found = compare(&square, &pyramid, &Options::default()).surface_distance.unwrap();
    // A side is 1.25 high, so a point of the square is 0.6 times as far from it as from its edge.
    let expected = [0.6, 0.2, 0.75, 0.25, 0.75, (0.2 * 4.0 + 0.25 * 5.0) / 9.0];
    let got = [found.a_to_b.max, found.a_to_b.mean, found.b_to_a.max, found.b_to_a.mean, found.max, found.mean];
    assert!(got.iter().zip(expected).all(|(got, expected)| (got / expected - 1.0).abs() < 2e-3), "{found:#?}");
    assert_eq!(found.b_to_a.place.unwrap().position, [0.0, 0.0, 0.75]);

    let recut = compare(&square, &scene(Topology::Triangles, vec![a, b, d, b, c, d]), &Options::default());
    assert!(kinds(&recut) == ["elements"; 2] && recut.surface_distance.unwrap().max < 1e-6);
}

#[test]
fn the_distance_between_random_triangles_is_that_of_dense_samples() {
    let mut random = fastrand::Rng::with_seed(4);
    let [ours, theirs] = [12, 15].map(|count| (0..count).map(|_| point(&mut random)).collect::<Vec<_>>());
    let (mut most, mut sum, mut area) = (0.0f64, 0.0, 0.0);
    for &[a, b, c] in ours.as_chunks().0 {
        let weight = f64::from((b - a).cross(c - a).length());
        for (u, v) in (0..=300).flat_map(|u| (0..=300 - u).map(move |v| (u as f32 / 300.0, v as f32 / 300.0))) {
            let to = |&triangle| mesh_geom::distance_squared_to_triangle(a + (b - a) * u + (c - a) * v, triangle);
            let distance = theirs.as_chunks().0.iter().map(to).fold(f64::INFINITY, f64::min).sqrt();
            (most, sum, area) = (most.max(distance), sum + distance * weight, area + weight);
        }
    }
    let report = compare(&scene(Topology::Triangles, ours), &scene(Topology::Triangles, theirs), &Options::default());
    let found = report.surface_distance.unwrap().a_to_b;
    assert!((found.max / most - 1.0).abs() < 0.01 && found.at_most.unwrap() > most - 1e-6, "{found:?} {most}");
    assert!((found.mean * area / sum - 1.0).abs() < 0.01, "{found:?} {}", sum / area);
}

#[test]
fn the_farthest_corner_of_a_fine_mesh_is_found() {
    let quad = |at: usize| [(0, 0), (1, 0), (0, 1), (1, 0), (1, 1), (0, 1)].map(|(x, y)| (at / 120 + x, at % 120 + y));
    let sheet = |shift: f32| {
        let points = (0..120 * 120).flat_map(quad).map(|(x, y)| Vec3::new(x as f32, y as f32, 0.0) + shift);
        scene(Topology::Triangles, points.collect())
    };
    let report = compare(&sheet(0.0), &sheet(0.25), &Options::default());
    assert_eq!((kinds(&report), report.differences[0].count), (vec!["position"], 121 * 121));
    assert!((report.surface_distance.unwrap().max - 0.25 * 3f64.sqrt()).abs() < 1e-6);
}
