use super::*;
use crate::testing::{cuboid, height_over, merged, random_points};

/// An arch: the corners of the boxes of two posts and a lintel.
const ARCH: [[Vec3; 2]; 3] = [
    [Vec3::ZERO, Vec3::new(1.0, 4.0, 1.0)],
    [Vec3::new(3.0, 0.0, 0.0), Vec3::new(4.0, 4.0, 1.0)],
    [Vec3::new(0.0, 3.0, 0.0), Vec3::new(4.0, 4.0, 1.0)],
];

/// The arch as one closed prism.
fn arch() -> Mesh {
    let outline = [[0, 0], [1, 0], [1, 3], [3, 3], [3, 0], [4, 0], [4, 4], [0, 4]];
    let vertices = [0.0, 1.0].map(|z| outline.map(|[x, y]| Vec3::new(x as f32, y as f32, z))).concat();
    let mut cap = Vec::new();
    crate::polygon::triangulate(&Vec::from_iter(vertices[..8].iter().map(|vertex| vertex.as_dvec3())), &mut cap);
    let ends = cap.into_iter().flat_map(|[a, b, c]| [a, c, b, a + 8, b + 8, c + 8]);
    let sides = (0..8).map(|a| (a, (a + 1) % 8)).flat_map(|(a, b)| [a, b, a + 8, b, b + 8, a + 8]);
    Mesh::new(vertices, &Vec::from_iter(ends.chain(sides)))
}

fn run(mesh: &Mesh, options: Options) -> Decomposition {
    decompose(&mesh.vertices, &mesh.triangles, &options).unwrap()
}

fn covers(result: &Decomposition, point: Vec3) -> bool {
    result.hulls.iter().any(|(hull, _)| height_over(hull, point) <= 1e-4)
}

#[test]
fn the_hulls_of_an_arch_cover_it_and_keep_out_of_its_opening() {
    let result = run(&arch(), Options::default());
    assert_eq!((result.hulls.len(), result.report.limited_by), (3, None));
    for point in random_points(1, 3000).into_iter().map(|point| (point + 1.0) * Vec3::new(2.0, 2.0, 0.5)) {
        let distance =
            ARCH.map(|[min, max]| point.distance(point.clamp(min, max))).into_iter().fold(f32::MAX, f32::min);
        assert!(distance > 0.0 || covers(&result, point), "{point} is not covered");
        assert!(distance <= result.report.tolerance || !covers(&result, point), "{point} is covered");
    }
}

#[test]
fn one_hull_over_an_arch_overshoots_by_half_its_opening() {
    let Report { hulls, overshoot, limited_by, .. } =
        run(&arch(), Options { max_hulls: 1, ..Options::default() }).report;
    assert_eq!((hulls, limited_by), (1, Some(Limit::MaxHulls)));
    assert!((overshoot - 1.0).abs() < 0.02, "{overshoot}");
}

#[test]
fn separate_boxes_come_back_as_they_are_and_an_unused_position_does_not_count() {
    let mut mesh = merged(&ARCH[..2].iter().map(|&[min, max]| cuboid(min, max)).collect::<Vec<_>>());
    mesh.vertices.push(Vec3::splat(100.0));
    let result = run(&mesh, Options::default());
    let boxes = result.hulls.iter().map(|(hull, _)| crate::Aabb::of(bytemuck::cast_slice(&hull.vertices)));
    assert_eq!(Vec::from_iter(boxes.map(|bounds| [bounds.min, bounds.max])), ARCH[..2]);
}

#[test]
fn a_hollow_box_keeps_its_inside_free() {
    let mesh = cuboid(-Vec3::ONE, Vec3::ONE);
    assert!(covers(&run(&mesh, Options::default()), Vec3::ZERO));
    let walls = run(&mesh, Options { hollow: true, ..Options::default() });
    assert!(!covers(&walls, Vec3::ZERO));
    assert!(random_points(2, 200).into_iter().all(|point| covers(&walls, point / point.abs().max_element())));
}

#[test]
fn a_closed_box_with_two_sides_is_a_solid() {
    let mesh = cuboid(-Vec3::ONE, Vec3::ONE);
    let both = Vec::from_iter(mesh.triangles.iter().flat_map(|&[a, b, c]| [a, b, c, a, c, b]));
    assert_eq!(run(&Mesh::new(mesh.vertices, &both), Options::default()).hulls.len(), 1);
}

#[test]
fn the_hulls_of_a_coarse_copy_are_grown_to_hold_the_mesh() {
    // A wavy strip, so fine that most of its vertices are clustered, and with triangles from edge to edge.
    let at = |step: u32, z: f32| Vec3::new(step as f32 / 500.0, (step as f32 / 400.0).sin(), z);
    let vertices = Vec::from_iter((0..=2000).flat_map(|step| [at(step, 0.0), at(step, 1.0)]));
    let mesh =
        Mesh::new(vertices, &Vec::from_iter((0..2000).flat_map(|step| [0, 2, 1, 1, 2, 3].map(|it| 2 * step + it))));
    let copy = coarse::coarsened(&mesh);
    assert!(copy.triangles.len() < mesh.triangles.len() / 4);
    let options = Options::default();
    let model = Model::new(Solid::new(&copy, &copy.edges(), true), 64, 0.0, EXACT);
    let shapes = Covers::new(0.015 * SIZE, &model, &options, &|_| {}).best(SIZE).unwrap();
    let holds_all = |shapes: &[FinalShape]| {
        let points = (0..4000).zip(random_points(1, 4000)).map(|(triangle, shares)| {
            let [a, b, c] = mesh.corners(triangle);
            a.lerp(b, shares.x.abs()).lerp(c, shares.y.abs())
        });
        let mut points = points.chain(mesh.vertices.iter().copied());
        points.all(|point| shapes.iter().any(|shape| height_over(&shape.hull, point) <= 1e-5))
    };
    assert!(!holds_all(&shapes));
    let grown = coarse::grown(shapes, &mesh, 0.015 * SIZE, &model, &options).unwrap();
    assert!(holds_all(&grown) && grown.iter().all(|shape| shape.error < 0.015 * SIZE + coarse::GROWTH));
}

#[test]
fn the_thread_count_changes_nothing() {
    let vertices_with = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let result = pool.install(|| run(&arch(), Options { max_hulls: 2, ..Options::default() }));
        Vec::from_iter(result.hulls.into_iter().map(|(hull, _)| hull.vertices))
    };
    assert_eq!(vertices_with(1), vertices_with(3));
}

#[test]
fn malformed_meshes_are_typed_errors() {
    let error = |positions: &[Vec3], triangles: &[[u32; 3]]| decompose(positions, triangles, &Options::default()).err();
    assert_eq!(error(&Vec3::AXES, &[]), Some(Error::Empty));
    assert_eq!(error(&Vec3::AXES, &[[0, 1, 1]]), Some(Error::Empty));
    assert_eq!(error(&Vec3::AXES, &[[0, 1, 2], [0, 3, 1]]), Some(Error::IndexOutOfRange { triangle: 1, index: 3 }));
    assert_eq!(error(&[Vec3::X, Vec3::NAN, Vec3::Z], &[[0, 1, 2]]), Some(Error::InvalidPosition { index: 1 }));
}
