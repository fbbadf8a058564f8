//! `make`.

use std::collections::HashMap;
use std::f32::consts::{PI, TAU};

use glam::Vec3;

use crate::support::viewer::{Triangle, area, volume};
use crate::support::{Scratch, assert_contains};

/// Whether every edge is run once in each direction.
fn is_closed(triangles: &[Triangle]) -> bool {
    let mut edges = HashMap::<_, usize>::new();
    for [a, b, c] in triangles.iter().map(|corners| corners.map(|it| it.to_array().map(f32::to_bits))) {
        for edge in [(a, b), (b, c), (c, a)] {
            *edges.entry(edge).or_default() += 1;
        }
    }
    edges.iter().all(|(&(a, b), &count)| count == 1 && edges.get(&(b, a)) == Some(&1))
}

fn frustum(sides: f32, [bottom, top]: [f32; 2], height: f32) -> f32 {
    sides / 2.0 * (TAU / sides).sin() * height * (bottom * bottom + bottom * top + top * top) / 3.0
}

/// The sum of the frustums between the rings of a sphere.
fn sphere(radius: f32, stacks: f32, slices: f32) -> f32 {
    2.0 / 3.0 * radius.powi(3) * slices * (TAU / slices).sin() * (PI / (2.0 * stacks)).cos().powi(2)
}

pub fn solids() -> [(&'static str, f32); 12] {
    let root5 = 5f32.sqrt();
    let (icosahedron_side, dodecahedron_side) = (2.0 / (TAU / 5.0).sin(), 8.0 / (3f32.sqrt() * (1.0 + root5)));
    [
        ("box", 1.0),
        ("box --size 1,2,3.5 --step 0.3", 7.0),
        ("sphere --radius 2 --stacks 5 --slices 7", sphere(2.0, 5.0, 7.0)),
        ("sphere --radius 1 --stacks 2 --slices 4", 4.0 / 3.0),
        ("capsule --radius 2 --height 3 --stacks 8 --slices 9", sphere(2.0, 8.0, 9.0) + frustum(9.0, [2.0; 2], 3.0)),
        ("capsule --stacks 5", sphere(0.5, 6.0, 32.0) + frustum(32.0, [0.5; 2], 1.0)),
        ("cylinder --radius 2 --height 3 --stacks 3 --slices 11", frustum(11.0, [2.0; 2], 3.0)),
        ("cylinder --top-radius 0", frustum(32.0, [0.5, 0.0], 1.0)),
        ("prism --radius 2 --top-radius 1 --sides 5 --height 3 --stacks 2", frustum(5.0, [2.0, 1.0], 3.0)),
        ("prism --radius 0 --top-radius 1 --sides 4", 2.0 / 3.0),
        ("icosahedron --radius 2", 5.0 / 12.0 * (3.0 + root5) * icosahedron_side.powi(3)),
        ("dodecahedron --radius 2", (15.0 + 7.0 * root5) / 4.0 * dodecahedron_side.powi(3)),
    ]
}

#[test]
fn solids_are_closed_and_have_their_volume_and_outward_frames() {
    let scratch = Scratch::new();
    for (shape, expected) in solids() {
        let report = scratch.json(&format!("make {shape} -o a.glb"));
        let triangles = scratch.viewer("a.glb").triangles(None);
        assert!(is_closed(&triangles), "{shape}");
        for measured in [volume(&triangles), report["volume"].as_f64().unwrap() as f32] {
            assert!((measured / expected - 1.0).abs() < 2e-5, "{shape}: {measured}, not {expected}");
        }
        assert_eq!(2 * report["positions"].as_u64().unwrap() - 4, triangles.len() as u64, "{shape}");

        let scene = scratch.scene("a.glb");
        let surface = &scene.meshes[0].surfaces[0];
        let is_flat = !["sphere", "capsule", "cylinder"].iter().any(|round| shape.starts_with(round));
        for corners in surface.triangles().iter().map(|corners| corners.map(|it| it as usize)) {
            let ([a, b, c], [u, v, w]) =
                (corners.map(|it| surface.positions[it]), corners.map(|it| surface.uv_sets[0][it]));
            let (front, along_u) = ((b - a).cross(c - a).normalize(), (c - a) * (v - u).y - (b - a) * (w - u).y);
            // V runs down, so an image that is not mirrored has clockwise UVs.
            assert!((v - u).perp_dot(w - u) < 0.0, "{shape}");
            for (normal, tangent) in corners.map(|it| (surface.normals[it], surface.tangents[it])) {
                assert!(normal.is_normalized() && normal.dot(front) > if is_flat { 0.9999 } else { 0.5 }, "{shape}");
                assert!(
                    tangent.w == 1.0
                        && tangent.truncate().dot(normal).abs() < 1e-4
                        && tangent.truncate().dot(along_u) > 0.0,
                    "{shape}"
                );
            }
        }
    }
}

#[test]
fn a_plane_has_cells_no_wider_than_its_step() {
    let scratch = Scratch::new();
    for (flags, cells) in [("", 1), ("--size 3,0.9 --step 0.3", 30), ("--size 1 --step 0.4", 9)] {
        assert_eq!(scratch.json(&format!("make plane {flags} -o a.glb"))["triangles"], 2 * cells);
    }
    assert!((area(&scratch.viewer("a.glb").triangles(None)) - 1.0).abs() < 1e-6);
    assert!(scratch.posed("a.glb", None).as_flattened().iter().all(|it| (it.normal, it.tangent) == (Vec3::Y, Vec3::X)));
}

#[test]
fn make_goes_through_the_runner() {
    let scratch = Scratch::new();
    assert_eq!(scratch.json("make box --out-dir out")["outputs"][0], "out/box.glb");
    assert!(scratch.warnings("make cylinder --height 4 --name pole -o a.mesh --match-axes").is_empty());
    assert_eq!(
        (scratch.json("bounds a.mesh")["max"][2].as_f64(), scratch.names("a.mesh", "surfaces")),
        (Some(2.0), vec!["pole".to_owned()])
    );
    assert!(scratch.ok("make sphere -o -").stdout.starts_with(b"glTF"));
    scratch.ok("run --step 'make box --size 2' --step 'transform --origin bottom' -o a.obj --strict");
    assert_eq!(scratch.json("bounds a.obj")["max"][1], 2.0);

    let wrong = [
        "box --radius 1",
        "box --size 1,2",
        "sphere --stacks 1",
        "prism --sides 2",
        "prism --radius 0",
        "box --size 0",
        "box a.obj",
    ];
    for flags in wrong {
        assert_eq!(scratch.run(&format!("make {flags} -o b.glb")).code, 2, "{flags}");
    }
    for line in [
        "make box --in-place",
        "run --step weld -o b.glb",
        "run --step 'make box' a.obj -o b.glb",
        "run --step weld --step 'make box' a.obj -o b.glb",
    ] {
        assert_eq!(scratch.run(line).code, 2, "{line}");
    }
    assert_contains(&scratch.error("make plane --size 1e9 --step 1e-9 -o b.glb"), "too-large");
    assert_contains(&scratch.error("make box --size 1,1,1e-46 -o b.glb"), "32-bit");
}
