//! No vertex strays beyond the tolerance, and the report says no less than it does.

use glam::{Quat, Vec3};
use serde_json::json;

use super::{drift, frames, number, sheet, worm};
use crate::support::poses::ClipTime;
use crate::support::rigs::{bone_chain, random_rig};
use crate::support::{Builder, Scratch};

/// What the viewer's 32-bit arithmetic adds to an error, as a share of the diagonal.
const VIEWER_NOISE: f64 = 2e-6;

#[track_caller]
fn check(scratch: &Scratch, options: &str, frames: &[ClipTime]) -> f64 {
    let report = scratch.json(&format!("quantize a.gltf {options} -o b.glb"));
    let [bound, measured, tolerance] = ["max_error", "measured_error", "tolerance"].map(|key| number(&report, key));
    let found = drift(scratch, "a.gltf", "b.glb", frames);
    let noise = VIEWER_NOISE * number(&report, "diagonal");
    assert!(found <= tolerance + noise, "{options}: {found} in {report}");
    assert!(measured <= bound + noise && bound <= tolerance + noise, "{options}: {report}");
    found / tolerance
}

#[test]
fn a_baked_character_uses_much_of_any_tolerance_and_no_more() {
    let scratch = Scratch::with("a.gltf", worm());
    let mut sizes = Vec::new();
    for options in ["--tolerance 0", "--tolerance 0.002%", "", "--tolerance 1%"] {
        let used = check(&scratch, options, &frames(3, 1.5, 23));
        assert!(used > 0.2, "{options}: only {used} of the tolerance is used");
        sizes.push(scratch.read("b.glb").len());
    }
    assert!(sizes.is_sorted_by(|finer, coarser| finer > coarser), "{sizes:?}");
    check(&scratch, "--for plain", &frames(3, 1.5, 23));
}

#[test]
fn the_bound_holds_under_uneven_scales_morphs_steps_and_splines() {
    let scratch = Scratch::new();
    for seed in 0..12 {
        scratch.write("a.gltf", random_rig(seed));
        check(&scratch, ["", "--tolerance 0.5%", "--for plain --tolerance 2%"][seed as usize % 3], &frames(1, 1.0, 98));
    }
}

#[test]
fn errors_do_not_add_up_along_a_long_chain() {
    check(&Scratch::with("a.gltf", bone_chain(60)), "", &frames(1, 1.0, 30));
}

#[test]
fn a_socket_keeps_its_place_and_its_direction() {
    let scratch = Scratch::with("a.gltf", worm());
    let report = scratch.json("pack a.gltf --tolerance 0.3% -o b.glb");
    scratch.ok("convert b.glb -o c.glb");
    let sword = Vec3::ONE.normalize() * 0.25 * number(&report, "diagonal") as f32;
    for at in frames(3, 1.5, 7) {
        let [before, after] = ["a.gltf", "c.glb"].map(|file| scratch.world(file, "socket", at).transform_point3(sword));
        assert!(f64::from(before.distance(after)) <= number(&report, "tolerance"), "{at:?}");
    }
}

#[test]
fn instances_are_rounded_within_the_tolerance() {
    let mut builder = Builder::default();
    let mut random = fastrand::Rng::with_seed(2);
    let mut vectors = || Vec::from_iter((0..300).map(|_| Vec3::new(random.f32(), random.f32(), random.f32())));
    let attributes = json!({
        "TRANSLATION": builder.floats(&Vec::from_iter(vectors().into_iter().map(|it| (it * 9.0).to_array()))),
        "ROTATION": builder.floats(&Vec::from_iter(vectors().into_iter().map(|it| Quat::from_scaled_axis(it * 3.0).to_array()))),
        "SCALE": builder.floats(&Vec::from_iter(vectors().into_iter().map(|it| (it + 0.5).to_array()))),
    });
    let primitive = sheet(&mut builder, 3, |x, y| 0.3 * x * y);
    let node = json!({"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}});
    let scratch = Scratch::with("a.gltf", builder.finish(primitive, json!({"nodes": [node]})));
    let report = scratch.json("quantize a.gltf -o b.glb");
    assert!(number(&report, "max_error") <= number(&report, "tolerance"), "{report}");
    assert!(scratch.read("b.glb").len() < 300 * 40 * 2 / 3);
    let [before, after] = ["a.gltf", "b.glb"].map(|name| scratch.scene(name).nodes[0].instances.clone().unwrap());
    for corner in [glam::DVec3::ZERO, glam::dvec3(1.0, 1.0, 0.3)] {
        let apart = |it| before.matrix(it).transform_point3(corner).distance(after.matrix(it).transform_point3(corner));
        assert!((0..300).map(apart).all(|distance| distance <= number(&report, "max_error")));
    }
}
