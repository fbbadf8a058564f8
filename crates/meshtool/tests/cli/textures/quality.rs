//! The bounds, and what resizing and encoding must keep.

use image::imageops::{FilterType, resize};
use mesh_core::TextureRole::{BaseColor, MetallicRoughness, Normal, Occlusion};

use super::*;

#[test]
fn a_higher_quality_is_reached_with_more_bytes_and_the_highest_is_lossless() {
    let scratch = model(base_color(), &[photo(384)]);
    let mut last = (0, f64::MAX);
    for quality in [40.0, 70.0, 90.0, 100.0] {
        let report =
            scratch.json(&format!("textures a.gltf --images webp --image-quality {quality} --strict -o b.glb"));
        let score = report["images"][0]["score"].as_f64().unwrap();
        assert!(score >= quality && (quality > 70.0 || score < quality + 10.0), "{report}");
        let bytes = image_file(&scratch, "b.glb", BaseColor).len();
        assert_eq!([&report["bytes_before"], &report["bytes_after"]], [scratch.read("0.png").len(), bytes]);
        let error =
            mean_error(&resize(&pixels(&scratch, "b.glb", BaseColor), 384, 384, FilterType::Triangle), &photo(384), 1);
        assert!(bytes > last.0 && error < last.1, "{report}");
        last = (bytes, error);
    }
    assert!(pixels(&scratch, "b.glb", BaseColor) == photo(384));
}

#[test]
fn an_image_without_fine_detail_is_shrunk() {
    let blurred = resize(&photo(16), 256, 256, FilterType::CatmullRom);
    let scratch = model(base_color(), &[blurred]);
    scratch.ok("textures a.gltf --images png -o b.glb");
    assert!(pixels(&scratch, "b.glb", BaseColor).width() <= 128);
    edit(&scratch, |document| {
        document["samplers"] = json!([{"magFilter": 9728}]);
        document["textures"][0]["sampler"] = 0.into();
    });
    scratch.ok("textures a.gltf --images webp -o b.glb");
    assert!(pixels(&scratch, "b.glb", BaseColor) == pixels(&scratch, "a.gltf", BaseColor));
}

#[test]
fn a_normal_map_is_within_its_angle_and_keeps_a_small_emblem() {
    let is_emblem = |x: u32, y: u32| (400..416).contains(&x) && (64..80).contains(&y);
    let map = RgbaImage::from_fn(512, 512, |x, y| match is_emblem(x, y) {
        true => normal(if x % 8 < 4 { 0.5 } else { -0.5 }, 0.0),
        false => normal(0.05 * (x as f32 / 40.0).sin(), 0.05 * (y as f32 / 30.0).sin()),
    });
    let scratch = model(json!({"normalTexture": {"index": 0}}), std::slice::from_ref(&map));
    let report = scratch.json("textures a.gltf -o b.glb");
    let result = resize(&pixels(&scratch, "b.glb", Normal), 512, 512, FilterType::Triangle);
    let angle =
        |x, y| f64::from(direction(map.get_pixel(x, y)).angle_between(direction(result.get_pixel(x, y))).to_degrees());
    let mean = map.enumerate_pixels().map(|(x, y, _)| angle(x, y)).sum::<f64>() / (512.0 * 512.0);
    assert!(
        mean <= 3.0 && (mean - report["images"][0]["angle"]["mean"].as_f64().unwrap()).abs() < 0.1,
        "{mean} {report}"
    );
    // The ridges lean by 26.6 degrees, half of which is allowed beside the bound.
    let in_emblem = (400..416).flat_map(|x| (64..80).map(move |y| (x, y))).map(|(x, y)| angle(x, y));
    assert!(in_emblem.sum::<f64>() / 256.0 <= 3.0 + 13.4);
}

#[test]
fn a_data_map_pays_only_for_the_channels_that_are_read() {
    let mut random = fastrand::Rng::with_seed(2);
    let map = RgbaImage::from_fn(128, 128, |x, y| Rgba([random.u8(..), 2 * x as u8, 2 * y as u8, random.u8(..)]));
    let mut bytes = Vec::new();
    for has_occlusion in [false, true] {
        let mut material = json!({"pbrMetallicRoughness": {"metallicRoughnessTexture": {"index": 0}}});
        if has_occlusion {
            material["occlusionTexture"] = json!({"index": 0});
        }
        let scratch = model(material, std::slice::from_ref(&map));
        bytes.push(scratch.json("textures a.gltf -o b.glb")["bytes_after"].as_u64().unwrap());
        let role = if has_occlusion { Occlusion } else { MetallicRoughness };
        let result = resize(&pixels(&scratch, "b.glb", role), 128, 128, FilterType::Triangle);
        for channel in usize::from(!has_occlusion)..3 {
            assert!(mean_error(&map, &result, channel) <= 9.1, "{channel}");
        }
    }
    assert!(10 * bytes[0] < bytes[1], "{bytes:?}");
}

/// The middle pixel of a checkerboard of two `colors`, after it is shrunk to a quarter.
fn shrunk_checkerboard(material: Value, role: TextureRole, colors: [Rgba<u8>; 2]) -> Rgba<u8> {
    let scratch = model(material, &[RgbaImage::from_fn(128, 64, |x, y| colors[((x + y) % 2) as usize])]);
    scratch.ok("textures a.gltf --images keep --max-texture 32 -o b.glb");
    let result = pixels(&scratch, "b.glb", role);
    assert_eq!(result.dimensions(), (32, 16));
    *result.get_pixel(16, 8)
}

#[test]
fn resizing_averages_light_data_opacity_and_directions_each_in_its_own_way() {
    let black_and_white = [Rgba([0, 0, 0, 255]), Rgba([254, 254, 254, 255])];
    // Half of white's light is 187 in sRGB.
    assert_eq!(shrunk_checkerboard(base_color(), BaseColor, black_and_white)[0], 187);
    assert_eq!(shrunk_checkerboard(json!({"occlusionTexture": {"index": 0}}), Occlusion, black_and_white)[0], 127);

    let mut blended = base_color();
    blended["alphaMode"] = "BLEND".into();
    let Rgba([red, green, _, alpha]) =
        shrunk_checkerboard(blended, BaseColor, [Rgba([200, 0, 0, 254]), Rgba([0, 255, 0, 0])]);
    assert!(red == 200 && green <= 2 && alpha == 127, "{red} {green} {alpha}");

    let mean =
        shrunk_checkerboard(json!({"normalTexture": {"index": 0}}), Normal, [normal(1.0, 0.0), normal(-1.0, 0.0)]);
    assert!(direction(&mean).abs_diff_eq(glam::Vec3::Z, 0.01), "{mean:?}");
}

#[test]
fn a_palette_stays_exact_and_gains_no_colour_when_it_shrinks() {
    let swatch = |x: u32, y: u32| Rgba([(x * 36) as u8, (y * 36) as u8, ((x + y) % 2 * 255) as u8, 255]);
    let scratch = model(base_color(), &[RgbaImage::from_fn(256, 256, |x, y| swatch(x / 32, y / 32))]);
    for format in ["auto", "webp", "plain", "jpeg"] {
        scratch.ok(&format!("textures a.gltf --images {format} -o b.glb"));
        assert!(pixels(&scratch, "b.glb", BaseColor) == pixels(&scratch, "a.gltf", BaseColor), "{format}");
    }
    scratch.ok("textures a.gltf --max-texture 24 -o b.glb");
    assert!(pixels(&scratch, "b.glb", BaseColor) == RgbaImage::from_fn(24, 24, |x, y| swatch(x / 3, y / 3)));

    let looked_up = model_with_uvs(base_color(), &[photo(128)], [[0.3, 0.1], [0.3, 0.2], [0.3, 0.4]]);
    looked_up.ok("textures a.gltf -o b.glb");
    assert!(pixels(&looked_up, "b.glb", BaseColor) == photo(128));
}

#[test]
fn a_mask_keeps_its_edge_and_its_coverage_and_gets_no_fringe() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut leaves = photo(128);
    for (x, _, pixel) in leaves.enumerate_pixels_mut() {
        let is_solid = x < 32 || random.u8(..) < 64;
        *pixel = if is_solid { Rgba([0, pixel[1] / 4 + 128, 0, 255]) } else { Rgba([255, 0, 255, 0]) };
    }
    let mut material = base_color();
    material["alphaMode"] = "MASK".into();
    material["alphaCutoff"] = 0.8.into();
    let scratch = model(material, std::slice::from_ref(&leaves));
    scratch.ok("textures a.gltf --images webp -o b.glb");
    let result = pixels(&scratch, "b.glb", BaseColor);
    assert_eq!(mean_error(&leaves, &result, 3), 0.0);
    assert!(result.pixels().all(|pixel| pixel[0] < 64 && pixel[1] > 96));

    scratch.ok("textures a.gltf --max-texture 32 -o b.glb");
    let coverage =
        |image: &RgbaImage| image.pixels().filter(|it| it[3] >= 204).count() as f64 / image.pixels().len() as f64;
    assert!((coverage(&pixels(&scratch, "b.glb", BaseColor)) - coverage(&leaves)).abs() < 0.02);
}

#[test]
fn every_shape_of_image_is_encoded_within_the_bound() {
    for (width, height) in [(1, 1), (1, 300), (700, 3), (67, 129), (2050, 65), (501, 333)] {
        let mut image = resize(&photo(64), width, height, FilterType::Triangle);
        image.put_pixel(0, 0, Rgba([0, 0, 0, 0]));
        let mut material = base_color();
        material["alphaMode"] = "BLEND".into();
        material["normalTexture"] = json!({"index": 1});
        let scratch = model(material, &[image.clone(), image]);
        for options in ["", "--images jpeg --max-texture 99"] {
            scratch.ok(&format!("textures a.gltf {options} --strict -o b.glb"));
        }
    }
}

#[test]
fn the_bytes_are_the_same_at_any_thread_count() {
    let material =
        json!({"emissiveTexture": {"index": 0}, "normalTexture": {"index": 1}, "occlusionTexture": {"index": 2}});
    let scratch = model(material, &[photo(96), photo(128), photo(160)]);
    for format in ["auto", "plain"] {
        for threads in [1, 5] {
            scratch.ok(&format!("textures a.gltf --images {format} --jobs {threads} -o {threads}.glb"));
        }
        assert!(scratch.read("1.glb") == scratch.read("5.glb"));
    }
}
