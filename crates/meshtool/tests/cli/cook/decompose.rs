//! Convex decomposition, against closed forms and brute force.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};
use mesh_cook::cooked::{AlignedBytes, Cooked, Geometry, Shape};
use serde_json::{Value, json};

use super::meshes::{CUBE, boxes, map_positions};
use super::solids::{point_cloud, tilt};
use crate::support::{Scratch, TRIANGLE, assert_contains, column, numbers};

/// A counter-clockwise outline in XY, drawn out from 0 to 1 along Z.
pub fn prism(outline: &[[f32; 2]]) -> String {
    let count = outline.len();
    let points: Vec<Vec3> =
        [0.0, 1.0].iter().flat_map(|&z| outline.iter().map(move |&[x, y]| Vec3::new(x, y, z))).collect();
    let face =
        |corners: Vec<usize>| format!("f{}\n", corners.iter().map(|it| format!(" {}", it + 1)).collect::<String>());
    let sides = (0..count).map(|at| face(vec![at, (at + 1) % count, count + (at + 1) % count, count + at]));
    point_cloud(&points)
        + &face((0..count).rev().collect())
        + &face((count..2 * count).collect())
        + &sides.collect::<String>()
}

fn l_shape() -> String {
    prism(&[[0.0, 0.0], [3.0, 0.0], [3.0, 1.0], [1.0, 1.0], [1.0, 2.0], [0.0, 2.0]])
}

/// A profile of radii and heights, turned about Y. One that runs upward faces outward.
pub fn lathe(profile: &[[f32; 2]], sides: usize) -> String {
    let around = |side: usize| Vec2::from_angle(side as f32 * TAU / sides as f32);
    let ring = |&[radius, y]: &[f32; 2]| {
        (0..sides).map(move |side| Vec3::new(around(side).x * radius, y, -around(side).y * radius))
    };
    let quads = (0..sides * (profile.len() - 1)).map(|at| {
        let next = at / sides * sides + (at + 1) % sides;
        format!("f {} {} {} {}\n", at + 1, next + 1, next + sides + 1, at + sides + 1)
    });
    point_cloud(&profile.iter().flat_map(ring).collect::<Vec<_>>()) + &quads.collect::<String>()
}

pub fn cup() -> String {
    lathe(&[[0.0, 0.0], [1.0, 0.0], [1.0, 2.0], [0.9, 2.0], [0.9, 0.1], [0.0, 0.1]], 24)
}

/// A ring of radius 2 round a tube of radius 0.6.
fn torus() -> String {
    let at = |step: usize| (Vec2::from_angle((step % 16) as f32 * TAU / 16.0) * 0.6 + Vec2::X * 2.0).to_array();
    lathe(&(0..=16).map(at).collect::<Vec<_>>(), 40)
}

/// `obj` with the corners of the faces that `is_chosen` by number reversed.
fn reversed(obj: &str, is_chosen: impl Fn(usize) -> bool) -> String {
    let (faces, rest): (Vec<&str>, Vec<&str>) = obj.lines().partition(|line| line.starts_with('f'));
    let face = |(number, line): (usize, &str)| match is_chosen(number) {
        true => format!("f {}\n", line[2..].split(' ').rev().collect::<Vec<_>>().join(" ")),
        false => format!("{line}\n"),
    };
    rest.join("\n") + "\n" + &faces.into_iter().enumerate().map(face).collect::<String>()
}

struct Decomposed {
    bytes: AlignedBytes,
    compound: Value,
    warnings: Value,
}

impl Decomposed {
    /// Also checks that the hulls cover the source's surface.
    #[track_caller]
    fn new(obj: &str, flags: &str) -> Self {
        let scratch = Scratch::with("a.obj", obj);
        let report = scratch.json(&format!("cook a.obj --shape decompose -o a.cooked {flags}"));
        let (bytes, compound) = (AlignedBytes::from(&scratch.read("a.cooked")[..]), report["compounds"][0].clone());
        let result = Self { bytes, compound, warnings: json!(column(&report["warnings"], "code")) };
        let (scene, shapes) = (scratch.scene("a.obj"), result.shapes());
        let (mut random, slack) = (fastrand::Rng::with_seed(1), 2e-5 * result.number("diagonal") as f32);
        for (surface, triangle) in
            scene.surfaces().flat_map(|it| it.triangles().iter().map(move |triangle| (it, triangle)))
        {
            let [a, b, c] = triangle.map(|index| surface.positions[index as usize]);
            let points = [a, a.lerp(b, random.f32()).lerp(c, random.f32())];
            for point in points.into_iter().filter(|_| (b - a).cross(c - a) != Vec3::ZERO) {
                assert!(gap(&shapes, point) <= slack + 3e-7 * point.length(), "{point} is not covered");
            }
        }
        drop(shapes);
        result
    }

    fn shapes(&self) -> Vec<Shape<'_>> {
        Cooked::load(&self.bytes).unwrap().shapes
    }

    fn number(&self, key: &str) -> f64 {
        self.compound[key].as_f64().unwrap()
    }

    fn vertex_counts(&self) -> Vec<usize> {
        let count = |shape: &Shape| if let Geometry::Convex(hull) = &shape.geometry { hull.vertices.len() } else { 0 };
        self.shapes().iter().map(count).collect()
    }

    #[track_caller]
    fn assert_boxes(&self, count: usize, volume: f64) {
        let is_exact = (self.number("shape_volume") / volume - 1.0).abs() < 1e-4
            && self.number("overshoot") < 1e-4 * self.number("diagonal");
        assert!(is_exact && self.vertex_counts().len() == count, "{}", self.compound);
    }
}

fn gap(shapes: &[Shape], point: Vec3) -> f32 {
    shapes.iter().map(|shape| point.distance(shape.closest_point(point.into()).into())).fold(f32::MAX, f32::min)
}

#[test]
fn a_cube_is_one_hull_an_ell_two_and_a_wall_with_a_door_three_at_any_angle() {
    let door = [[0.0, 0.0], [2.0, 0.0], [2.0, 2.0], [3.0, 2.0], [3.0, 0.0], [6.0, 0.0], [6.0, 3.0], [0.0, 3.0]];
    let wall = map_positions(&prism(&door), |it| it * Vec3::new(1.0, 1.0, 0.25));
    for (obj, count, volume) in [(CUBE.to_owned(), 1, 1.0), (l_shape(), 2, 4.0), (wall, 3, 4.0)] {
        for (turn, flags) in [(Quat::IDENTITY, ""), (tilt(), ""), (Quat::IDENTITY, "--tolerance 0")] {
            Decomposed::new(&map_positions(&obj, |it| turn * it + 7.0), flags).assert_boxes(count, volume);
        }
    }
    assert_eq!(Decomposed::new(&l_shape(), "").vertex_counts().iter().sum::<usize>(), 16);
}

#[test]
fn a_table_of_separate_boxes_is_those_boxes_even_where_they_overlap() {
    for leg in [1.0, 1.05] {
        let legs =
            [[0.0, 0.0], [1.9, 0.0], [0.0, 0.9], [1.9, 0.9]].map(|[x, z]| [[x, 0.0, z], [x + 0.1, leg, z + 0.1]]);
        let table = Decomposed::new(&boxes(&[&legs[..], &[[[0.0, 1.0, 0.0], [2.0, 1.1, 1.0]]]].concat()), "");
        table.assert_boxes(5, 0.2 + 0.04 * f64::from(leg));
        assert_eq!(table.vertex_counts(), [8; 5]);
    }
}

#[test]
fn the_compound_has_the_mass_of_the_solid() {
    // The L is a box of 3 by 1 with a unit cube on one end.
    let compound = Decomposed::new(&map_positions(&l_shape(), |it| it + 50.0), "--density 2").compound;
    let found =
        [&compound["center_of_mass"], &compound["inertia"][2], &json!([compound["mass"], compound["inertia"][0][1]])];
    let expected = [51.25, 50.75, 50.5, 0.0, 0.0, 2.0 * (2.5 + 1.0 / 6.0 + 1.5), 8.0, 1.5];
    assert!(found.map(numbers).concat().iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{compound}");
}

#[test]
fn a_cup_stays_hollow_and_so_does_a_sealed_cavity() {
    let cup = Decomposed::new(&cup(), "");
    assert!(cup.number("overshoot") <= cup.number("tolerance") && cup.number("hulls") < 16.0, "{}", cup.compound);
    assert!(gap(&cup.shapes(), Vec3::Y) > 0.89 - cup.number("tolerance") as f32);
    let safe = Decomposed::new(&boxes(&[[[0.0; 3], [3.0; 3]], [[2.0, 1.0, 1.0], [1.0, 2.0, 2.0]]]), "");
    assert!(
        gap(&safe.shapes(), Vec3::splat(1.5)) > 0.5 - safe.number("tolerance") as f32 && safe.number("hulls") <= 8.0
    );
}

#[test]
fn the_hulls_fill_a_torus_and_reach_as_far_beyond_it_as_is_reported() {
    let beyond = |point: Vec3| Vec2::new(point.with_y(0.0).length() - 2.0, point.y).length() - 0.6;
    let mut counts = Vec::new();
    for tolerance in [0.3, 0.06] {
        let torus = Decomposed::new(&torus(), &format!("--tolerance {tolerance}"));
        let (shapes, mut random, mut deepest) = (torus.shapes(), fastrand::Rng::with_seed(2), 0f32);
        for _ in 0..4000 {
            let point = (Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0) * Vec3::new(2.6, 0.6, 2.6);
            // The facets lie up to 0.02 inside the round shape, and 0.005 outside.
            assert!(beyond(point) > -0.02 || gap(&shapes, point) < 1e-4, "{point} is not covered");
            deepest = shapes.iter().map(|it| beyond(it.closest_point(point.into()).into())).fold(deepest, f32::max);
        }
        let reported = torus.number("overshoot");
        assert!(
            reported <= tolerance && (-0.007..0.025).contains(&(reported - f64::from(deepest))),
            "{reported} {deepest}"
        );
        counts.push(shapes.len());
    }
    // The chord of an nth of the hole's rim stands 1.4 (1 - cos(180/n)) off it, so 5 and 11 hulls are the fewest.
    assert!((5..=6).contains(&counts[0]) && (11..=15).contains(&counts[1]), "{counts:?}");
}

#[test]
fn ceilings_hold_and_say_when_they_override_the_tolerance() {
    let few = Decomposed::new(&torus(), "--max-hulls 3");
    assert_eq!(
        json!([few.compound["hulls"], few.compound["limited_by"], few.warnings]),
        json!([3, "max-hulls", ["target-missed"]])
    );
    let scratch = Scratch::with("a.obj", torus());
    assert_contains(&scratch.error("cook a.obj --shape decompose --max-hulls 1 --strict -o a.cooked"), "target-missed");
    assert_eq!(scratch.run("cook a.obj --max-hulls 3 -o a.cooked").code, 2);

    let best = Decomposed::new(&torus(), "--max-hulls 6 --tolerance 0");
    assert_eq!(json!([best.compound["hulls"], best.compound["limited_by"], best.warnings]), json!([6, null, []]));
    for most in [4, 12] {
        let coarse = Decomposed::new(&cup(), &format!("--max-vertices {most} --max-hulls 6 --tolerance 10%"));
        assert!(coarse.vertex_counts().iter().all(|count| (4..=most).contains(count)) && coarse.number("hulls") <= 6.0);
    }
    let cone = Decomposed::new(&lathe(&[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]], 40), "--max-vertices 6 --max-hulls 1");
    assert_eq!(cone.compound["limited_by"], "max-vertices");
}

#[test]
fn it_takes_what_artists_make() {
    let scratch = Scratch::with("a.obj", l_shape());
    let scene = scratch.scene("a.obj");
    let surface = scene.surfaces().next().unwrap();
    let loose = |triangle: &[u32; 3]| point_cloud(&triangle.map(|it| surface.positions[it as usize])) + "f -3 -2 -1\n";
    let unwelded: String = surface.triangles().iter().map(loose).collect();
    let open =
        l_shape().lines().filter(|line| *line != "f 2 3 9 8").map(|line| format!("{line}\n")).collect::<String>();
    assert!(open.len() < l_shape().len());
    let far = map_positions(&l_shape(), |it| it + 4096.0);
    for obj in [
        unwelded,
        reversed(&l_shape(), |_| true),
        reversed(&l_shape(), |face| face == 3),
        reversed(&open, |_| true),
        open,
        far,
    ] {
        Decomposed::new(&obj, "").assert_boxes(2, 4.0);
    }
    for scale in [1e-5, 1e6] {
        Decomposed::new(&map_positions(&l_shape(), |it| it * scale), "")
            .assert_boxes(2, 4.0 * f64::from(scale).powi(3));
    }
    // Two boxes through each other, and two that share an edge.
    Decomposed::new(&boxes(&[[[0.0, 1.0, 0.0], [3.0, 2.0, 1.0]], [[1.0, 0.0, 0.0], [2.0, 3.0, 1.0]]]), "")
        .assert_boxes(2, 6.0);
    Decomposed::new(&boxes(&[[[0.0; 3], [1.0; 3]], [[1.0, 1.0, 0.0], [2.0, 2.0, 1.0]]]), "").assert_boxes(2, 2.0);
}

#[test]
fn sheets_get_thin_hulls() {
    let flat_ell = "v 0 0 0\nv 3 0 0\nv 3 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nf 1 2 3 4 5 6\n";
    let folded = format!("{TRIANGLE}v 0 0 1\nf 2 1 4\n");
    for (obj, count) in
        [(format!("{TRIANGLE}v 1 1 0\nf 2 4 3\n"), 1), (flat_ell.to_owned(), 2), (reversed(&folded, |_| true), 2)]
    {
        let sheet = Decomposed::new(&obj, "");
        assert!(
            sheet.compound["hulls"] == count && sheet.number("overshoot") <= sheet.number("tolerance"),
            "{}",
            sheet.compound
        );
    }
    // One that faces inward is a room, one with two faces has no inside, and one that faces outward is a solid.
    let bowl = lathe(&[[0.0, 0.0], [1.0, 0.0], [1.0, 2.0]], 8);
    let inward = reversed(&bowl, |_| true);
    let both = bowl.clone() + &inward[inward.find('f').unwrap()..];
    for (obj, flags, is_hollow) in
        [(&inward, "", true), (&both, "", true), (&bowl, "--hollow", true), (&bowl, "", false)]
    {
        assert_eq!(gap(&Decomposed::new(obj, flags).shapes(), Vec3::Y * 0.8) > 0.7, is_hollow, "{flags}");
    }
}

#[test]
fn random_triangles_are_covered_within_the_ceilings() {
    let mut random = fastrand::Rng::with_seed(4);
    for case in 0..12 {
        let scale = Vec3::new(1.0, [1.0, 1e-3, 0.0][case % 3], [1.0, 0.02][case / 6]);
        let mut point =
            || Vec3::from([0; 3].map(|_| if case % 2 == 0 { f32::from(random.u8(..3)) } else { random.f32() }));
        let soup: String =
            (0..3 + case).map(|_| point_cloud(&[0; 3].map(|_| point() * scale)) + "f -3 -2 -1\n").collect();
        assert!(
            Decomposed::new(&soup, "--max-hulls 4 --max-vertices 10").vertex_counts().iter().all(|&count| count <= 10)
        );
    }
}

#[test]
fn the_bytes_do_not_depend_on_threads() {
    let scratch = Scratch::with("a.obj", torus());
    let cook = |threads| {
        scratch.ok(&format!("cook a.obj --shape decompose --max-hulls 7 --tolerance 0 -j {threads} -o -")).stdout
    };
    assert!(cook(1) == cook(5));
}

#[test]
fn every_output_holds_the_pieces() {
    let scratch = Scratch::with("ell.obj", l_shape());
    let cook = |arguments: &str| drop(scratch.ok(&format!("cook ell.obj --shape decompose {arguments}")));
    cook("--out-dir physx --to physx");
    assert_eq!(scratch.listing("physx"), ["ell.0.physx", "ell.1.physx", "ell.json"]);
    let compound = &scratch.document("physx/ell.json")["compounds"][0];
    assert_eq!(json!([compound["shapes"], compound["volume"]]), json!([[0, 1], 4.0]));
    for (engine, names) in
        [("unreal", ["UCX_ell_00", "UCX_ell_01"]), ("godot", ["ell_00-convcolonly", "ell_01-convcolonly"])]
    {
        cook(&format!("--engine {engine} -o a.glb"));
        assert_eq!(column(&scratch.document("a.glb")["nodes"], "name"), names);
    }
    cook("--engine mujoco --out-dir mujoco");
    assert_eq!(scratch.listing("mujoco"), ["ell.0.obj", "ell.1.obj", "ell.xml"]);
    cook("-o a.cooked");
    assert_eq!(&scratch.json("info a.cooked")["compounds"][0], compound);
    cook("-o a.obj");
    assert_eq!(scratch.text("a.obj").lines().filter(|line| line.starts_with("o ")).count(), 2);
}

#[test]
fn scaled_instances_get_their_own_size_and_mass() {
    let scratch = Scratch::with("ell.obj", l_shape());
    scratch.ok("convert ell.obj -o ell.gltf");
    let mut document = scratch.document("ell.gltf");
    document["nodes"] =
        json!([[1, 1, 1], [2, 2, 2], [1, 3, 1], [1, 1, 1]].map(|scale| json!({"mesh": 0, "scale": scale})));
    document["scenes"] = json!([{"nodes": [0, 1, 2, 3]}]);
    scratch.write("ell.gltf", document.to_string());
    let report = scratch.json("cook ell.gltf --shape decompose --per-node -o a.cooked");
    let rounded = |key| {
        numbers(&json!(column(&report["compounds"], key))).iter().map(|it| (it * 100.0).round()).collect::<Vec<_>>()
    };
    assert_eq!(
        [rounded("volume"), rounded("diagonal")],
        [[400.0, 3200.0, 1200.0, 400.0], [374.0, 748.0, 678.0, 374.0]]
    );
}
