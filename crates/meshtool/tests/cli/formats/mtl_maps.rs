//! What the maps of an MTL mean, and how they are written so that other programs read them rightly.

use image::{Rgba, RgbaImage};
use serde_json::{Value, json};

use super::materials::{paint, pixel, to_gltf, with_material};
use crate::support::judges::script;
use crate::support::{Scratch, assert_contains};

/// The metallic-roughness part of the glTF material for `statements`, where `c.png` is (200, 100, 50) with alpha 20.
/// The result must also be the same as the OBJ to `diff`.
fn converted(header: &str, statements: &str) -> (Scratch, Value) {
    let scratch = with_material(statements);
    scratch.write("in/a.mtl", format!("{header}\nnewmtl m\n{statements}\n"));
    RgbaImage::from_pixel(2, 2, Rgba([200, 100, 50, 20])).save(scratch.path("in/c.png")).unwrap();
    scratch.ok("convert in/a.obj -o out/a.gltf --strict");
    scratch.ok("diff in/a.obj out/a.gltf");
    let core = scratch.document("out/a.gltf")["materials"][0]["pbrMetallicRoughness"].clone();
    (scratch, core)
}

fn texel(header: &str, statements: &str, slot: &str) -> [u8; 4] {
    let (scratch, core) = converted(header, statements);
    pixel(&scratch, &scratch.document("out/a.gltf"), &core[slot])
}

#[test]
fn a_map_takes_its_channel_and_its_range() {
    for (options, alpha) in [("", 20), ("-imfchan r", 200), ("-imfchan b", 50), ("-imfchan m", 20), ("-mm 0.2 2", 91)] {
        assert_eq!(texel("", &format!("map_d {options} c.png"), "baseColorTexture")[3], alpha, "{options}");
    }
    assert_eq!(texel("", "map_Kd c.png\nmap_d c.png -imfchan g", "baseColorTexture"), [200, 100, 50, 100]);
    assert_eq!(texel("", "map_Kd -mm 0 0.5 c.png", "baseColorTexture"), [100, 50, 25, 20]);
    let packed = "map_Pr -imfchan r c.png\nmap_Pm -imfchan g -mm 1 -1 c.png";
    assert_eq!(texel("", packed, "metallicRoughnessTexture"), [255, 200, 155, 255]);
}

#[test]
fn a_material_without_a_highlight_is_matte() {
    let roughness = |statements: &str| converted("", &format!("Ns 250\n{statements}")).1["roughnessFactor"].clone();
    let cases = ["Ks 0.5\nillum 2", "Ks 0 0 0", "Ks 0.5\nillum 1", "Ks 0\nPr 0.25", "Ks 0\nmap_Ks c.png"];
    assert_eq!(json!(cases.map(roughness)), json!([0.5, 1, 1, 0.25, 0.5]));
}

#[test]
fn a_factor_of_zero_does_not_hide_its_map() {
    let (_, core) = converted("", "Kd 0\nd 0\nPr 0\nPm 0\nmap_Kd c.png\nmap_d c.png\nmap_Pr c.png\nmap_Pm c.png");
    assert_eq!(json!([core["baseColorFactor"], core["roughnessFactor"], core["metallicFactor"]]), json!([null, 1, 1]));
}

#[test]
fn map_ns_is_gloss_except_from_blender() {
    let slot = "metallicRoughnessTexture";
    assert_eq!(texel("", "map_Ns c.png", slot)[1], 155);
    assert_eq!(texel("", "Ns 250\nmap_Ns c.png", slot)[1], 205);
    let header = "# Blender 3.4.1 MTL File: 'None'";
    assert_eq!(texel(header, "Ns 250\nmap_Ns c.png\nmap_refl c.png", slot), [255, 100, 50, 255]);

    // A merge drops the header that gives these statements their meaning.
    let (scratch, core) = converted(header, "Ka 0.75 0.75 0.75\nillum 3\nmap_Ns c.png");
    assert_eq!(core["metallicFactor"], 0.75);
    scratch.write("b.obj", crate::support::TRIANGLE);
    scratch.ok("merge in/a.obj b.obj -o out/m.obj");
    assert_contains(&scratch.text("out/m.mtl"), "map_Pr m.c.png\nPm 0.75\n");
}

/// Writes `back/a.obj` from a glTF with a dark, half transparent, clamped texture and a normal map.
fn written_from_gltf() -> Scratch {
    let scratch = with_material("map_Kd -clamp on c.png\nmap_d -clamp on c.png\nnorm n.png");
    RgbaImage::from_pixel(2, 2, Rgba([10, 10, 10, 128])).save(scratch.path("in/c.png")).unwrap();
    paint(&scratch, "in/n.png", [128, 128, 255]);
    to_gltf(&scratch);
    scratch.ok("convert out/a.gltf -o back/a.obj --strict");
    scratch
}

#[test]
fn each_written_map_holds_just_its_values() {
    let scratch = written_from_gltf();
    let maps = "map_Kd a.c.png\nmap_d a.opacity.png\nnorm a.n.png\nmap_Bump a.n.png\n";
    assert_contains(&scratch.text("back/a.mtl"), maps);
    let texel = |name: &str| image::open(scratch.path(name)).unwrap().to_rgba8()[(0, 0)].0;
    assert_eq!([texel("back/a.c.png"), texel("back/a.opacity.png")], [[10, 10, 10, 255], [128; 4]]);
    scratch.ok("diff out/a.gltf back/a.obj");
    scratch.ok("convert back/a.obj -o again.glb --strict");

    // Beyond the image's edge, clamping shows.
    scratch.write("in/a.obj", scratch.text("in/a.obj").replace("vt 0 0", "vt 2 0"));
    to_gltf(&scratch);
    scratch.ok("convert out/a.gltf -o back/a.obj");
    assert_contains(&scratch.text("back/a.mtl"), "map_Kd -clamp on ");
}

#[test]
fn tiff_and_dds_become_png() {
    let scratch = with_material("map_Kd red.tif\nmap_Ke blue.dds");
    paint(&scratch, "in/red.tif", [200, 0, 0]);
    // One BC1 block, all in its first colour.
    let mut words = [0u32; 34];
    words[..5].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x1007, 4, 4]);
    words[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DXT1")]);
    words[32] = 0x1f;
    scratch.write("in/blue.dds", bytemuck::cast_slice::<u32, u8>(&words));
    let document = to_gltf(&scratch);
    let material = &document["materials"][0];
    assert_eq!(pixel(&scratch, &document, &material["pbrMetallicRoughness"]["baseColorTexture"]), [200, 0, 0, 255]);
    assert_eq!(pixel(&scratch, &document, &material["emissiveTexture"]), [0, 0, 255, 255]);
}

mod by_judges {
    use super::*;

    #[test]
    #[ignore = "needs the outside judges"]
    fn three_js_finds_each_map_of_a_written_library() {
        let scratch = written_from_gltf();
        let look = script("looks.mjs", &[scratch.path("back/a.mtl")]).remove(0);
        assert_eq!(
            look,
            json!({"map": "a.c.png", "alphaMap": "a.opacity.png", "normalMap": "a.n.png", "transparent": true})
        );
    }
}
