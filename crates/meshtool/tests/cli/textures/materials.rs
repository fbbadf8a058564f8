//! Flat images that become factors, loose images, and the maps of other formats.

use mesh_core::TextureRole::{BaseColor, Emissive, MetallicRoughness, Normal};

use super::*;
use crate::support::{TRIANGLE, assert_contains, numbers};

const OBJ: &str = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nusemtl m\nf 1/1 2/2 3/3\n";

fn flat(pixel: [u8; 4]) -> RgbaImage {
    RgbaImage::from_pixel(80, 80, Rgba(pixel))
}

#[track_caller]
fn assert_near(actual: &Value, expected: &[f64]) {
    let actual = actual.as_f64().map_or_else(|| numbers(actual), |number| vec![number]);
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3),
        "{actual:?}"
    );
}

#[test]
fn flat_images_become_factors() {
    let material = json!({
        "pbrMetallicRoughness": {
            "baseColorTexture": {"index": 0}, "baseColorFactor": [0.5, 1, 1, 1],
            "metallicRoughnessTexture": {"index": 1}, "roughnessFactor": 0.5,
        },
        "alphaMode": "BLEND",
        "normalTexture": {"index": 2},
        "occlusionTexture": {"index": 1},
        "emissiveTexture": {"index": 0},
        "emissiveFactor": [1, 1, 1],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    });
    let scratch = model(material, &[flat([255, 128, 0, 51]), flat([255, 102, 204, 255]), flat([128, 127, 255, 255])]);
    assert_eq!(scratch.json("textures a.gltf --strict -o b.glb")["bytes_after"], 0);
    let document = scratch.document("b.glb");
    assert!(!document.to_string().contains("exture") && document.get("images").is_none(), "{document}");
    let material = &document["materials"][0];
    // 128 in sRGB is 0.2159 of white's light.
    assert_near(&material["pbrMetallicRoughness"]["baseColorFactor"], &[0.5, 0.2159, 0.0, 0.2]);
    assert_near(&material["pbrMetallicRoughness"]["roughnessFactor"], &[0.2]);
    assert_near(&material["pbrMetallicRoughness"]["metallicFactor"], &[0.8]);
    assert_near(&material["emissiveFactor"], &[1.0, 0.2159, 0.0]);
    assert_near(&material["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"], &[4.0]);
}

#[test]
fn a_flat_image_that_no_factor_can_hold_becomes_one_block() {
    let scratch = model(json!({"normalTexture": {"index": 0}}), &[flat(normal(0.3, 0.0).0)]);
    scratch.ok("textures a.gltf -o b.glb");
    assert!(pixels(&scratch, "b.glb", Normal) == RgbaImage::from_pixel(4, 4, normal(0.3, 0.0)));

    let scratch = model(base_color(), &[flat([9, 8, 7, 255])]);
    edit(&scratch, |document| document["extensions"] = json!({"ACME_decals": {"texture": 0}}));
    scratch.ok("textures a.gltf -o b.glb");
    assert!(pixels(&scratch, "b.glb", BaseColor) == RgbaImage::from_pixel(4, 4, Rgba([9, 8, 7, 255])));
}

#[test]
fn the_maps_of_an_obj_are_combined_before_they_are_encoded() {
    let scratch = Scratch::with("a.obj", OBJ);
    scratch.write("a.mtl", "newmtl m\nKd 1 1 1\nmap_Kd color.png\nmap_d grey.png\nmap_Pr grey.png\nbump grey.png\n");
    photo(96).save(scratch.path("color.png")).unwrap();
    image::imageops::grayscale(&photo(96)).save(scratch.path("grey.png")).unwrap();
    scratch.ok("convert a.obj -o plain.glb");
    scratch.ok("textures a.obj --images webp --image-quality 100 --strict -o b.glb");
    scratch.ok("diff plain.glb b.glb");
    let document = scratch.document("b.glb");
    assert_eq!(crate::support::column(&document["images"], "mimeType"), ["image/webp"; 3]);
    assert_eq!(document["extensionsRequired"], json!(["EXT_texture_webp"]));
}

#[test]
fn a_loose_image_fills_an_empty_slot_or_takes_over_a_full_one() {
    let slot = json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [2, 2]}}});
    let material = json!({"name": "rig:skin", "pbrMetallicRoughness": {"baseColorTexture": slot, "baseColorFactor": [0.5, 1, 1, 1]}});
    let scratch = model(material, &[photo(8)]);
    photo(96).save(scratch.path("a=b.png")).unwrap();
    scratch.ok("textures a.gltf --set rig:skin:base-color=a=b.png --set 0:emissive=0.png --depfile b.d -o b.glb");
    assert!(image_file(&scratch, "b.glb", BaseColor) == scratch.read("a=b.png"));
    assert!(image_file(&scratch, "b.glb", Emissive) == scratch.read("0.png"));
    assert_contains(&scratch.text("b.d"), "b.png");
    let document = scratch.document("b.glb");
    assert_eq!(document["images"].as_array().unwrap().len(), 2);
    let material = &document["materials"][0];
    assert_eq!(material["pbrMetallicRoughness"]["baseColorTexture"]["extensions"], slot["extensions"]);
    assert_near(&material["pbrMetallicRoughness"]["baseColorFactor"], &[0.5, 1.0, 1.0, 1.0]);
    assert_near(&material["emissiveFactor"], &[1.0; 3]);
}

#[test]
fn loose_roughness_and_opacity_join_the_channels_that_are_there() {
    let mut material = base_color();
    material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = json!({"index": 0});
    let scratch = model(material, &[photo(80)]);
    flat([77, 77, 77, 255]).save(scratch.path("grey.png")).unwrap();
    scratch.ok("textures a.gltf --set *:roughness=grey.png --set *:opacity=grey.png -o b.glb");
    let [color, packed] = [BaseColor, MetallicRoughness].map(|role| pixels(&scratch, "b.glb", role));
    assert!(packed.pixels().all(|pixel| pixel[1] == 77) && color.pixels().all(|pixel| pixel[3] == 77));
    assert_eq!([mean_error(&packed, &photo(80), 2), mean_error(&color, &photo(80), 0)], [0.0; 2]);
    assert_eq!(scratch.document("b.glb")["materials"][0]["alphaMode"], "BLEND");
}

#[test]
fn a_loose_image_needs_a_material_a_file_and_uvs() {
    let scratch = model(base_color(), &[photo(8)]);
    scratch.write("bare.obj", TRIANGLE);
    for (arguments, expected) in [
        ("a.gltf --set wood:normal=0.png", "no-match"),
        ("a.gltf --set 0:normal=gone.png", "gone.png"),
        ("a.gltf --set 0:normal=bare.obj", "'bare.obj' is not an image"),
        ("bare.obj --set *:normal=0.png", "gen-uv"),
    ] {
        assert_contains(&scratch.error(&format!("textures {arguments} -o b.glb")), expected);
    }
    let glossy = model(json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": {}}}), &[photo(8)]);
    assert_contains(&glossy.error("textures a.gltf --set 0:roughness=0.png -o b.glb"), "specular and glossiness");
    assert_eq!(scratch.run("textures a.gltf --set 0:shiny=0.png -o b.glb").code, 2);
    scratch.ok("run bare.obj --step gen-uv --step 'textures --set *:normal=0.png' -o b.glb");
    assert!(image_file(&scratch, "b.glb", Normal) == scratch.read("0.png"));
}

#[test]
fn an_obj_that_stays_an_obj_gets_its_new_textures_and_factors() {
    let scratch = Scratch::with("a.obj", OBJ);
    scratch.write("a.mtl", "newmtl m\nKd 1 1 1\nmap_Kd color.png\n");
    flat([255, 0, 0, 255]).save(scratch.path("color.png")).unwrap();
    photo(96).save(scratch.path("loose.png")).unwrap();

    scratch.ok("textures a.obj --strict -o factor.obj");
    assert!(scratch.text("factor.mtl").contains("Kd 1 0 0") && !scratch.text("factor.mtl").contains("map_"));
    for (name, role) in [("base-color", BaseColor), ("emissive", Emissive)] {
        scratch.ok(&format!("textures a.obj --set m:{name}=loose.png --strict -o set.obj"));
        assert!(image_file(&scratch, "set.obj", role) == scratch.read("loose.png"));
    }
    scratch.ok("textures a.obj --images keep --max-texture 10 --in-place");
    assert_eq!(pixels(&scratch, "a.obj", BaseColor).dimensions(), (10, 10));
}
