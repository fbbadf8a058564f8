//! Rounding spoils nothing that the tolerance does not measure: UVs, colours, seams, decals and small parts.

use glam::{Vec2, Vec3};
use serde_json::{Value, json};

use super::sheet;
use crate::support::{Builder, Scratch};

fn quantized(text: String, options: &str) -> [mesh_core::Scene; 2] {
    let scratch = Scratch::with("a.gltf", text);
    scratch.write("wide.png", mesh_image::encode_png(4096, &[[9; 4]; 4096]).unwrap());
    scratch.ok(&format!("quantize a.gltf {options} -o b.glb"));
    ["a.gltf", "b.glb"].map(|name| scratch.scene(name))
}

/// A document with a node and a mesh for each primitive, which its `translations` place.
fn placed(builder: Builder, primitives: &[Value], translations: &[[f32; 3]]) -> String {
    let meshes = Vec::from_iter(primitives.iter().map(|primitive| json!({"primitives": [primitive]})));
    let nodes =
        Vec::from_iter(translations.iter().enumerate().map(|(mesh, it)| json!({"mesh": mesh, "translation": it})));
    builder.finish(Value::Null, json!({"meshes": meshes, "nodes": nodes}))
}

fn positions(scene: &mesh_core::Scene, mesh: usize) -> &[Vec3] {
    &scene.meshes[mesh].surfaces[0].positions
}

#[test]
fn uvs_stay_within_a_quarter_of_a_texel_also_when_tiled_or_transformed() {
    for (range, scale, options) in [
        (1.0, 1.0, ""),
        (37.0, 1.0, ""),
        (1.0, 20.0, ""),
        (1.0, 1.0, "--for plain"),
        (1.0, 20.0, "--for plain"),
        (37.0, 1.0, "--for plain"),
    ] {
        let mut builder = Builder::default();
        let mut random = fastrand::Rng::with_seed(1);
        let mut primitive = sheet(&mut builder, 20, |_, _| 0.0);
        let uvs = Vec::from_iter((0..400).map(|_| [random.f32() * range, 1.0 - random.f32() * range]));
        primitive["attributes"]["TEXCOORD_0"] = builder.floats(&uvs).into();
        primitive["material"] = 0.into();
        let slot = json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [scale, scale]}}});
        let rest = json!({"materials": [{"emissiveTexture": slot}], "textures": [{"source": 0}], "images": [{"uri": "wide.png"}]});
        let [_, result] = quantized(builder.finish(primitive, rest), options);
        let texels = Vec2::new(4096.0, 1.0) * scale;
        let moves = uvs.iter().zip(result.meshes[0].surfaces[0].uv_sets[0].iter());
        let farthest = moves.map(|(&old, &new)| ((Vec2::from(old) - new) * texels).length()).fold(0.0, f32::max);
        assert!(farthest <= 0.25 && (farthest > 0.05 || !options.is_empty()), "{range} {scale} {options}: {farthest}");
    }
}

#[test]
fn dark_colours_stay_within_a_step_of_srgb() {
    let mut builder = Builder::default();
    let mut primitive = sheet(&mut builder, 16, |_, _| 0.0);
    let ramp = Vec::from_iter((0..256).map(|it| [mesh_image::srgb_to_linear(it as f32 / 255.0); 3]));
    primitive["attributes"]["COLOR_0"] = builder.floats(&ramp).into();
    let text = builder.finish(primitive, Value::Null);
    for options in ["", "--for plain"] {
        let [_, result] = quantized(text.clone(), options);
        for (step, color) in result.meshes[0].surfaces[0].color_sets[0].iter().enumerate() {
            assert!((255.0 * mesh_image::linear_to_srgb(color.x) - step as f32).abs() <= 1.001, "{options} {step}");
        }
    }
}

#[test]
fn a_decal_stays_above_its_wall() {
    let mut builder = Builder::default();
    let [wall, decal] = [0.0, 0.0001].map(|lift| sheet(&mut builder, 4, |x, _| 0.123 + 0.31 * x + lift));
    let [_, result] = quantized(placed(builder, &[wall, decal], &[[0.0; 3]; 2]), "");
    assert!(positions(&result, 0).iter().zip(positions(&result, 1)).all(|(wall, decal)| wall.z < decal.z));
}

#[test]
fn meshes_that_share_an_edge_still_do() {
    let mut builder = Builder::default();
    // The dense one would get a finer grid on its own.
    let coarse = sheet(&mut builder, 4, |x, y| 0.777 + 0.3 * x + y);
    let dense = sheet(&mut builder, 250, |x, y| 0.777 + 0.3 * x - y);
    let [source, result] = quantized(placed(builder, &[coarse, dense], &[[0.0; 3]; 2]), "--tolerance 1%");
    assert_ne!(positions(&source, 0), positions(&result, 0));
    for corner in 0..4 {
        assert_eq!(positions(&result, 0)[corner], positions(&result, 1)[83 * corner]);
    }
}

#[test]
fn a_small_prop_in_a_large_scene_keeps_its_shape() {
    let mut builder = Builder::default();
    let props = [0.3, 0.7].map(|bulge| sheet(&mut builder, 7, |x, y| bulge * x * y));
    let [source, result] = quantized(placed(builder, &props, &[[0.0; 3], [900.0, 0.0, 0.0]]), "");
    assert!(positions(&source, 0).iter().zip(positions(&result, 0)).all(|(old, new)| old.distance(*new) < 0.003));
}

#[test]
fn see_through_triangles_keep_their_order() {
    let centres = |mode: &str| {
        let mut builder = Builder::default();
        let mut primitive = sheet(&mut builder, 17, |_, _| 0.0);
        primitive["material"] = 0.into();
        let scratch = Scratch::with("a.gltf", builder.finish(primitive, json!({"materials": [{"alphaMode": mode}]})));
        scratch.ok("pack a.gltf -o b.glb");
        scratch.ok("convert b.glb -o c.glb");
        let sums = |name| Vec::from_iter(scratch.viewer(name).triangles(None).iter().map(|it| it.iter().sum::<Vec3>()));
        sums("a.gltf") == sums("c.glb")
    };
    assert_eq!(["BLEND", "OPAQUE"].map(centres), [true, false]);
}
