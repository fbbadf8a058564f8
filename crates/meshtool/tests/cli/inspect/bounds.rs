//! `bounds`.

use glam::Vec3;
use serde_json::{Value, json};

use crate::support::poses::{points, vector};
use crate::support::rigs::random_rig;
use crate::support::{Scratch, TRIANGLE, assert_contains, column};

/// The reported bounds must hold the points of many `times`, and be no larger than those need.
#[track_caller]
pub fn assert_tight(scratch: &Scratch, file: &str, clip: usize, times: impl Iterator<Item = f32>, slack: f32) {
    let (report, viewer) = (scratch.json(&format!("bounds '{file}' --animation {clip}")), scratch.viewer(file));
    let all: Vec<Vec3> = times.flat_map(|time| points(&viewer.shaded(Some((clip, time))))).collect();
    let (sampled, sphere) = (mesh_core::Aabb::of(&all), mesh_core::Sphere::smallest(&[&all]).unwrap());
    let size = sampled.diagonal() as f32;
    let reach = all.iter().map(|point| point.distance(vector(&report["center"]))).fold(0.0, f32::max);
    let radius = report["radius"].as_f64().unwrap() as f32;
    let spare =
        [sampled.min - vector(&report["min"]), vector(&report["max"]) - sampled.max, Vec3::splat(radius - reach)];
    assert!(
        spare.iter().all(|it| it.min_element() > -1.2e-4 * size && it.max_element() < slack * size),
        "{file}: {spare:?}"
    );
    assert!(radius < sphere.radius + slack * size, "{file}: {radius}, not {}", sphere.radius);
}

#[test]
fn the_bounds_of_a_clip_cover_it_between_its_keys() {
    let scratch = Scratch::new();
    for seed in 0..5 {
        scratch.write("a.gltf", random_rig(seed));
        assert_tight(
            &scratch,
            "a.gltf",
            0,
            (0..=200).flat_map(|it| [it as f32 / 200.0, it as f32 / 200.0 - 1e-6]),
            3e-4,
        );
    }
    assert_tight(&scratch, "levels/yard.gltf", 0, (0..=400).map(|it| it as f32 / 200.0), 3e-4);
}

#[test]
fn the_bounds_of_clips_can_be_stored() {
    let scratch = Scratch::new();
    let report = scratch.json("bounds characters/arm.gltf --animation * --per-surface --keep-axes -o a.mesh");
    assert_ne!(report["max"], scratch.json("bounds characters/arm.gltf")["max"]);
    assert_eq!(report["max"], report["surfaces"][0]["max"]);
    let stored: [f32; 6] = bytemuck::pod_read_unaligned(&scratch.read("a.mesh")[4..28]);
    assert_eq!(stored, *[vector(&report["min"]).to_array(), vector(&report["max"]).to_array()].as_flattened());
}

/// An OBJ object: a polygon in X and Z, from height 0 to 3. Its first corner must see all the others.
fn room(name: &str, outline: &[[f32; 2]]) -> String {
    let count = outline.len() as i32;
    let mut text = format!("o {name}\n");
    for y in [0, 3] {
        for [x, z] in outline.iter() {
            text += &format!("v {x} {y} {z}\n");
        }
    }
    let (low, high) = (|at: i32| at % count - 2 * count, |at: i32| at % count - count);
    for at in 0..count {
        text += &format!("f {} {} {} {}\n", low(at), low(at + 1), high(at + 1), high(at));
    }
    for at in 1..count - 1 {
        text += &format!("f {} {} {}\nf {} {} {}\n", low(0), low(at + 1), low(at), high(0), high(at), high(at + 1));
    }
    text
}

/// An L-shaped hall, a kitchen in its notch, and a cellar that lies apart.
fn house() -> String {
    room("hall", &[[0.0, 0.0], [8.0, 0.0], [8.0, 4.0], [4.0, 4.0], [4.0, 8.0], [0.0, 8.0]])
        + &room("kitchen", &[[4.0, 4.0], [8.0, 4.0], [8.0, 8.0], [4.0, 8.0]])
        + &room("cellar", &[[20.0, 0.0], [21.0, 0.0], [21.0, 1.0], [20.0, 1.0]])
}

fn locate(scratch: &Scratch, triangles: &[[[f32; 3]; 3]]) -> Value {
    let object = |(number, corners): (usize, &[[f32; 3]; 3])| {
        format!("o t{number}\n{}f -3 -2 -1\n", corners.map(|[x, y, z]| format!("v {x} {y} {z}\n")).concat())
    };
    scratch.write("things.obj", triangles.iter().enumerate().map(object).collect::<String>());
    scratch.json("bounds things.obj --sectors house.obj")["objects"].clone()
}

#[test]
fn objects_are_in_the_rooms_that_their_triangles_reach() {
    let scratch = Scratch::with("house.obj", house());
    let cases = [
        ([[5.0, 0.0, 5.0], [6.0, 1.0, 5.0], [5.0, 1.0, 6.0]], json!([["kitchen"], []])),
        ([[3.0, 1.0, 6.0], [5.0, 1.0, 6.0], [5.0, 2.0, 6.0]], json!([["hall", "kitchen"], []])),
        // Flush against the wall between two rooms, and wholly in it.
        ([[4.0, 1.0, 6.0], [4.0, 2.0, 6.0], [5.0, 1.0, 6.0]], json!([["kitchen"], ["hall"]])),
        ([[4.0, 1.0, 6.0], [4.0, 2.0, 6.0], [4.0, 1.0, 7.0]], json!([[], ["hall", "kitchen"]])),
        // Through a room with no corner in it, and past one that its box holds.
        ([[15.0, 1.0, -5.0], [30.0, 1.0, -5.0], [20.0, 1.0, 9.0]], json!([["cellar"], []])),
        ([[15.0, 1.0, -3.0], [15.0, 1.0, 9.0], [24.0, 1.0, 9.0]], json!([[], []])),
        // Level with the diagonals of the walls and with the room's corners.
        ([[1.0, 1.5, 2.0]; 3], json!([["hall"], []])),
        ([[1.0, 1.0, 4.0]; 3], json!([["hall"], []])),
    ];
    let found = locate(&scratch, &cases.each_ref().map(|case| case.0));
    for (object, (corners, expected)) in found.as_array().unwrap().iter().zip(&cases) {
        assert_eq!(&json!([object["sectors"], object["touches"]]), expected, "{corners:?}");
    }
    assert_eq!(found.as_array().unwrap().len(), cases.len());
    assert_contains(
        &scratch.ok("bounds things.obj --sectors house.obj").text(),
        "object 't2' is in kitchen; touches hall",
    );
}

/// Whether a triangle overlaps a box, by the separating axis theorem.
fn overlaps(corners: [Vec3; 3], min: [f32; 3], max: [f32; 3]) -> bool {
    let (middle, half) = (Vec3::from(min).midpoint(max.into()), (Vec3::from(max) - Vec3::from(min)) / 2.0);
    let sides = [0, 1, 2].map(|at| corners[(at + 1) % 3] - corners[at]);
    let mut axes = Vec3::AXES
        .into_iter()
        .flat_map(|axis| sides.map(|side| side.cross(axis)))
        .chain(Vec3::AXES)
        .chain([sides[0].cross(sides[1])]);
    axes.all(|axis| {
        let along = Vec3::from(corners.map(|corner| (corner - middle).dot(axis)));
        along.min_element() <= half.dot(axis.abs()) && along.max_element() >= -half.dot(axis.abs())
    })
}

#[test]
fn sectors_agree_with_separating_axes() {
    let (scratch, mut random) = (Scratch::with("house.obj", house()), fastrand::Rng::with_seed(3));
    let mut point = |size: f32| (Vec3::new(random.f32(), random.f32() * 0.6, random.f32()) - 0.3) * size;
    let triangles: Vec<[Vec3; 3]> = (0..400)
        .map(|_| (point(14.0), [0; 3].map(|_| point(6.0))))
        .map(|(at, corners)| corners.map(|it| at + it))
        .collect();
    let found = locate(&scratch, &triangles.iter().map(|corners| corners.map(Into::into)).collect::<Vec<_>>());
    let expected = triangles.iter().map(|&it| {
        let hall = overlaps(it, [0.0; 3], [8.0, 3.0, 4.0]) || overlaps(it, [0.0; 3], [4.0, 3.0, 8.0]);
        let rooms = [("hall", hall), ("kitchen", overlaps(it, [4.0, 0.0, 4.0], [8.0, 3.0, 8.0]))];
        json!(rooms.iter().filter(|room| room.1).map(|room| room.0).collect::<Vec<_>>())
    });
    let expected: Vec<Value> = expected.collect();
    assert_eq!(column(&found, "sectors"), Vec::from_iter(&expected));
    assert!([json!([]), json!(["kitchen"]), json!(["hall", "kitchen"])].iter().all(|kind| expected.contains(kind)));
}

#[test]
fn sectors_must_be_closed_and_are_never_overwritten() {
    let scratch = Scratch::with("open.obj", format!("o porch\n{}", TRIANGLE));
    assert_contains(&scratch.error("bounds props/crate.obj --sectors open.obj"), "sector 'porch' is not closed");
    assert_contains(&scratch.error("bounds props/crate.obj --sectors gone.obj"), "the sectors of 'gone.obj'");
    scratch.write("house.obj", house().replacen("\nf ", "\ng wall\nf ", 1).replacen("\nf -11", "\ng rest\nf -11", 1));
    assert_eq!(scratch.json("bounds props/crate.obj --sectors house.obj")["objects"][0]["sectors"], json!(["hall"]));
    assert_contains(&scratch.error("bounds props/crate.obj --sectors house.obj -o house.obj"), "replaces-input");
}

#[test]
fn bounds_are_tight_in_either_space() {
    let scratch = Scratch::new();
    let whole = scratch.json("bounds props/crate.obj --per-surface");
    assert_eq!([&whole["min"], &whole["center"]], [&json!([-0.5, 0.0, -0.5]), &json!([0.0, 0.5, 0.0])]);
    assert!((whole["radius"].as_f64().unwrap() - 0.75f64.sqrt()).abs() < 1e-6);
    assert_eq!(column(&whole["surfaces"], "min")[1], &json!([-0.5, 1.0, -0.5]));
    assert_eq!(scratch.json("bounds levels/yard.gltf")["max"], json!([1.0, 4.0, 1.0]));
    assert_eq!(scratch.json("bounds levels/yard.gltf --space object")["max"], json!([1.0, 1.0, 1.0]));
}

#[test]
fn stored_bounds_are_set_and_refreshed() {
    let scratch = Scratch::new();
    let stored = || bytemuck::pod_read_unaligned::<[f32; 10]>(&scratch.read("a.mesh")[4..44]);
    scratch.ok("bounds levels/yard.gltf --keep-axes -o a.mesh --set-box -1,-2,-3,4,5,6 --set-sphere -7,8,9,10");
    assert_eq!(stored(), [-1.0, -2.0, -3.0, 4.0, 5.0, 6.0, -7.0, 8.0, 9.0, 10.0]);
    assert!(scratch.scene("a.mesh").surfaces().all(|surface| surface.stored_bounds.unwrap().sphere.radius == 10.0));
    scratch.ok("bounds a.mesh --in-place");
    assert_eq!(stored()[..6], [-4.0, 0.0, 0.0, 1.0, 4.0, 1.0]);
    assert_eq!(scratch.warnings("bounds props/crate.obj -o a.glb --set-sphere 0,0,0,1"), ["lost-data"]);
    assert_eq!(scratch.run("bounds a.mesh --set-sphere 0,0,0,1").code, 2);
}
