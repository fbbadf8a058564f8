//! File formats, how glTF declares them, who can read them, and bad images.

use image::ImageFormat;
use image::imageops::{FilterType, resize};
use mesh_core::TextureRole::{BaseColor, Occlusion};

use super::*;
use crate::support::assert_contains;

fn format_of(scratch: &Scratch, file: &str, role: TextureRole) -> ImageFormat {
    image::guess_format(&image_file(scratch, file, role)).unwrap()
}

#[test]
fn webp_is_declared_as_required_and_plain_formats_take_the_declaration_away() {
    let scratch = model(base_color(), &[photo(128)]);
    scratch.ok("textures a.gltf -o b.glb");
    let document = scratch.document("b.glb");
    assert_eq!(document["textures"], json!([{"extensions": {"EXT_texture_webp": {"source": 0}}}]));
    assert_eq!([&document["extensionsUsed"], &document["extensionsRequired"]], [&json!(["EXT_texture_webp"]); 2]);
    assert_eq!(document["images"][0]["mimeType"], "image/webp");

    for (option, format) in [("png", ImageFormat::Png), ("jpeg", ImageFormat::Jpeg), ("plain", ImageFormat::Jpeg)] {
        scratch.ok(&format!("textures b.glb --images {option} -o c.glb"));
        assert_eq!(format_of(&scratch, "c.glb", BaseColor), format);
        assert!(!scratch.document("c.glb").to_string().contains("xtensions"), "{option}");
    }
}

#[test]
fn jpeg_leaves_an_image_with_opacity_a_png() {
    let mut image = photo(96);
    image::imageops::replace(&mut image, &RgbaImage::new(32, 32), 0, 0);
    let scratch = model(base_color(), &[image]);
    scratch.ok("textures a.gltf --images jpeg -o b.glb");
    assert_eq!(format_of(&scratch, "b.glb", BaseColor), ImageFormat::Jpeg);
    edit(&scratch, |document| document["materials"][0]["alphaMode"] = "BLEND".into());
    scratch.ok("textures a.gltf --images jpeg -o b.glb");
    assert_eq!(pixels(&scratch, "b.glb", BaseColor).get_pixel(3, 3)[3], 0);
}

#[test]
fn keep_and_role_leave_the_other_images_byte_for_byte() {
    let mut material = base_color();
    material["occlusionTexture"] = json!({"index": 1});
    let scratch = model(material, &[photo(96), photo(128)]);
    for (options, format) in
        [("--images keep --max-texture 100", ImageFormat::Png), ("--role occlusion", ImageFormat::WebP)]
    {
        scratch.ok(&format!("textures a.gltf {options} -o b.glb"));
        assert!(image_file(&scratch, "b.glb", BaseColor) == scratch.read("0.png"));
        assert!(pixels(&scratch, "b.glb", Occlusion) != photo(128));
        assert_eq!(format_of(&scratch, "b.glb", Occlusion), format);
    }
}

#[test]
fn a_source_that_is_smaller_than_any_result_stays() {
    let scratch = model(base_color(), &[photo(128)]);
    scratch.ok("textures a.gltf --images jpeg -o b.glb");
    for format in ["auto", "plain", "jpeg"] {
        let report = scratch.json(&format!("textures b.glb --images {format} --image-quality 95 -o c.glb"));
        assert!(image_file(&scratch, "b.glb", BaseColor) == image_file(&scratch, "c.glb", BaseColor), "{report}");
    }
}

#[test]
fn in_place_the_model_points_at_the_new_image_and_the_old_file_stays() {
    let scratch = model(base_color(), &[photo(128)]);
    let original = scratch.read("0.png");
    scratch.ok("textures a.gltf --in-place");
    assert_eq!(scratch.document("a.gltf")["images"][0]["uri"], "a.0.webp");
    assert_eq!(format_of(&scratch, "a.gltf", BaseColor), ImageFormat::WebP);
    assert!(scratch.read("0.png") == original);
}

#[test]
fn preview_diff_and_obj_read_webp() {
    let scratch = model(base_color(), &[photo(128)]);
    scratch.ok("textures a.gltf --images webp --image-quality 100 -o b.glb");
    scratch.ok("diff a.gltf b.glb");
    scratch.ok("preview a.gltf --size 64 -o a.png");
    scratch.ok("preview b.glb --size 64 --strict -o b.png");
    assert!(scratch.read("a.png") == scratch.read("b.png"));
    scratch.ok("convert b.glb -o out/c.obj");
    assert_eq!(format_of(&scratch, "out/c.obj", BaseColor), ImageFormat::Png);
    assert!(pixels(&scratch, "out/c.obj", BaseColor) == photo(128));

    scratch.ok("textures a.gltf -o out/d.obj");
    assert_eq!(format_of(&scratch, "out/d.obj", BaseColor), ImageFormat::Jpeg);
}

#[test]
fn a_damaged_or_oversized_image_is_an_error_that_names_it() {
    let scratch = model(base_color(), &[photo(96)]);
    for format in ["png", "jpeg", "webp"] {
        photo(96).save(scratch.path("0.png")).unwrap();
        scratch.ok(&format!("textures a.gltf --images {format} -o whole.glb"));
        let whole = image_file(&scratch, "whole.glb", BaseColor);
        for length in [40, whole.len() / 2] {
            scratch.write("0.png", &whole[..length]);
            assert_contains(
                &scratch.error("textures a.gltf -o b.glb"),
                "invalid-input | image '0.png' | it is damaged",
            );
        }
    }
    let side = 20_000u16.to_le_bytes();
    scratch.write(
        "0.png",
        [&b"GIF89a"[..], &side, &side, &[0, 0, 0, b',', 0, 0, 0, 0], &side, &side, &[0, 2, 0, b';']].concat(),
    );
    assert_contains(&scratch.error("textures a.gltf -o b.glb"), "too-large | image '0.png' | its 20000 x 20000 pixels");

    resize(&photo(64), 17_000, 2, FilterType::Nearest).save(scratch.path("0.png")).unwrap();
    assert_contains(&scratch.error("textures a.gltf --images webp -o b.glb"), "--max-texture");
    assert!(!scratch.path("b.glb").exists());
}
