//! `info`, `bounds`, `flip-yz` and `cook`.

use glam::{DVec3, Vec3};
use mesh_cook::cooked::{AlignedBytes, Cooked, Ray};
use serde_json::json;

use crate::support::{Scratch, assert_contains, column};
use crate::viewer::{Triangle, Viewer, assert_same, turned_up};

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
fn info_measures_tetrahedra() {
    let scratch = Scratch::new();
    let info = scratch.json("info tets/blocks.ele");
    assert_eq!(
        [&info["tets"], &info["surfaces"][0]["tets"], &info["inverted_tets"], &info["flat_tets"]],
        [12, 12, 0, 0]
    );
    assert_contains(&scratch.ok("info tets/blocks.ele").text(), "12 tets of volume 3, 0 inverted, 0 flat");
}

#[test]
fn stored_bounds_are_set_and_refreshed() {
    let scratch = Scratch::new();
    let stored = || bytemuck::pod_read_unaligned::<[f32; 10]>(&scratch.read("a.mesh")[4..44]);
    scratch.ok("bounds levels/yard.gltf -o a.mesh --set-box -1,-2,-3,4,5,6 --set-sphere -7,8,9,10");
    assert_eq!(stored(), [-1.0, -2.0, -3.0, 4.0, 5.0, 6.0, -7.0, 8.0, 9.0, 10.0]);
    assert!(scratch.scene("a.mesh").surfaces().all(|surface| surface.stored_bounds.unwrap().sphere.radius == 10.0));
    scratch.ok("bounds a.mesh --in-place");
    assert_eq!(stored()[..6], [-4.0, 0.0, 0.0, 1.0, 4.0, 1.0]);
    assert_eq!(scratch.warnings("bounds props/crate.obj -o a.glb --set-sphere 0,0,0,1"), ["lost-data"]);
    assert_eq!(scratch.run("bounds a.mesh --set-sphere 0,0,0,1").code, 2);
}

#[test]
fn flipping_then_posing_is_posing_then_flipping() {
    let scratch = Scratch::new();
    for input in ["characters/arm.gltf", "levels/yard.gltf"] {
        scratch.ok(&format!("flip-yz {input} -o a.glb"));
        let (before, after) = (Viewer::open(&scratch.path(input)), Viewer::open(&scratch.path("a.glb")));
        for at in [None, Some((0, 0.4))] {
            assert_same(&after.triangles(at), &turned_up(before.triangles(at)), 1e-6, input);
        }
        assert_eq!(after.gltf.nodes().len(), before.gltf.nodes().len());
    }
}

#[test]
fn a_flipped_camera_still_looks_at_the_scene() {
    let scratch = Scratch::new();
    let mut document = scratch.document("levels/yard.gltf");
    document["nodes"][0]["camera"] = 0.into();
    scratch.write("a.gltf", document.to_string());
    scratch.ok("flip-yz a.gltf -o a.glb");
    let viewer = Viewer::open(&scratch.path("a.glb"));
    let cameras = viewer.gltf.nodes().filter(|node| node.camera().is_some());
    let looks: Vec<Vec3> =
        cameras.map(|node| viewer.worlds(None)[node.index()].transform_vector3(Vec3::NEG_Z)).collect();
    assert!(looks.len() == 2 && looks.iter().all(|look| look.abs_diff_eq(Vec3::Y, 1e-6)), "{looks:?}");
}

#[test]
fn the_inverse_flip_restores_the_bytes() {
    let scratch = Scratch::new();
    scratch.ok("convert props/crate.obj -o props/a.obj");
    scratch.ok("convert characters/arm.gltf -o a.glb");
    for file in ["characters/arm_z_up.mesh", "props/a.obj", "a.glb"] {
        // The frames of a `.mesh` are quantised anew, so there only the positions count.
        let bytes = || match file.ends_with(".mesh") {
            true => scratch.scene(file).meshes[0].surfaces[0].positions.bytes().to_vec(),
            false => scratch.read(file),
        };
        let before = bytes();
        scratch.ok(&format!("flip-yz {file} --in-place"));
        assert_ne!(bytes(), before);
        scratch.ok(&format!("flip-yz {file} --in-place --inverse"));
        assert!(bytes() == before, "{file}");
    }
}

#[test]
fn flipping_one_surface_leaves_the_rest() {
    let scratch = Scratch::new();
    scratch.ok("flip-yz props/crate.obj --surface 1 -o a.obj");
    let bounds = scratch.json("bounds a.obj --per-surface");
    assert_eq!(column(&bounds["surfaces"], "max"), [&json!([0.5, 1.0, 0.5]), &json!([0.5, 0.5, 1.0])]);
    assert_contains(&scratch.error("flip-yz characters/arm.gltf --surface a* -o a.glb"), "is skinned");
    assert_contains(&scratch.error("flip-yz props/crate.obj --surface crat -o a.glb"), "nearest names are 'crate'");
}

/// The nearest hit from either side, by Möller and Trumbore's test in `f64`.
pub fn brute_force(triangles: &[Triangle], origin: DVec3, direction: DVec3) -> Option<f64> {
    let distance = |triangle: &Triangle| {
        let [a, b, c] = triangle.map(Vec3::as_dvec3);
        let (p, q) = (direction.cross(c - a), (origin - a).cross(b - a));
        let [u, v, t] = [(origin - a).dot(p), direction.dot(q), (c - a).dot(q)].map(|it| it / (b - a).dot(p));
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && t >= 0.0).then_some(t)
    };
    triangles.iter().filter_map(distance).min_by(f64::total_cmp)
}

/// Seeded rays from around `triangles` to points among them, each of unit direction.
pub fn rays_through(triangles: &[Triangle], count: usize) -> Vec<[Vec3; 2]> {
    let (bounds, mut random) = (mesh_core::Aabb::of(triangles.as_flattened()), fastrand::Rng::with_seed(5));
    let mut point = |spread: f32| {
        let offset = (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5) * spread;
        bounds.min.midpoint(bounds.max) + offset * (bounds.max - bounds.min)
    };
    (0..count).map(|_| (point(2.0), point(1.0))).map(|(origin, aim)| [origin, (aim - origin).normalize()]).collect()
}

#[track_caller]
pub fn assert_rays_agree(cooked: &[u8], triangles: &[Triangle]) {
    let bytes = AlignedBytes::from(cooked);
    let (mesh, mut hits) = (&Cooked::load(&bytes).unwrap().shapes[0], 0);
    let size = mesh_core::Aabb::of(triangles.as_flattened()).diagonal();
    for [origin, direction] in rays_through(triangles, 300) {
        let ray = Ray { origin: origin.into(), direction: direction.into(), reach: f32::INFINITY, both_sides: true };
        let found = mesh.raycast(&ray).map(|hit| f64::from(hit.distance));
        let expected = brute_force(triangles, origin.as_dvec3(), direction.as_dvec3());
        assert!(
            found.zip(expected).map_or(found == expected, |(a, b)| (a - b).abs() < 1e-4 * size),
            "{found:?}, not {expected:?}"
        );
        hits += usize::from(found.is_some());
    }
    assert!(hits > 20, "only {hits} rays hit");
}

#[test]
fn cooked_triangles_are_merged_in_world_space() {
    let scratch = Scratch::new();
    assert_eq!(scratch.json("cook props/crate.obj -o a.cooked")["vertices"], 8);
    for input in ["levels/yard.gltf", "characters/arm.gltf"] {
        assert_rays_agree(
            &scratch.ok(&format!("cook {input} -o -")).stdout,
            &Viewer::open(&scratch.path(input)).triangles(None),
        );
    }
}
