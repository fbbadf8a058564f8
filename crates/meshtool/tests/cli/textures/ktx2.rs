//! KTX2, which needs the feature `ktx2`. `cargo xtask ktx2` runs these tests with it, and with the judges.

use super::*;
use crate::support::assert_contains;

#[test]
#[cfg(not(feature = "ktx2"))]
fn without_the_feature_ktx2_is_refused_as_a_target_and_kept_as_a_source() {
    let scratch = model(base_color(), &[photo(96)]);
    assert_contains(&scratch.error("textures a.gltf --images ktx2 -o b.glb"), "lacks the Cargo feature `ktx2`");
    let file = [&b"\xabKTX 20\xbb\r\n\x1a\n"[..], &[0; 100]].concat();
    scratch.write("0.png", &file);
    scratch.ok("textures a.gltf --strict -o b.glb");
    assert_eq!(scratch.warnings("textures a.gltf --images png -o b.glb"), ["skipped"]);
    assert_eq!(image_file(&scratch, "b.glb", TextureRole::BaseColor), file);
}

#[cfg(feature = "ktx2")]
mod built {
    use mesh_core::TextureRole::{BaseColor, Normal, Occlusion};

    use super::*;
    use crate::support::judges::{assert_no_new_validator_errors, script};

    fn ripples(width: u32, height: u32) -> RgbaImage {
        RgbaImage::from_fn(width, height, |x, y| normal((x as f32 * 0.8).sin(), y as f32 * 0.002))
    }

    /// A model with a colour, a normal map whose sides are no multiples of four, and a map of one channel.
    fn three_roles() -> Scratch {
        let mut material = base_color();
        material["normalTexture"] = json!({"index": 1});
        material["occlusionTexture"] = json!({"index": 2});
        model(material, &[photo(128), ripples(90, 61), photo(96)])
    }

    /// What three.js makes of the image in `role`, and the pixels of each level.
    fn transcoded(scratch: &Scratch, role: TextureRole) -> (Value, Vec<RgbaImage>) {
        scratch.write("image.ktx2", image_file(scratch, "b.glb", role));
        let facts = script("transcode.mjs", &[scratch.path("image.ktx2")]).remove(0);
        let sizes: Vec<[u32; 2]> = serde_json::from_value(facts["levels"].clone()).unwrap();
        let level = |(index, [width, height]): (usize, [u32; 2])| {
            RgbaImage::from_raw(width, height, scratch.read(format!("image.ktx2.{index}")))
        };
        (facts, sizes.into_iter().enumerate().map(level).map(Option::unwrap).collect())
    }

    #[test]
    #[ignore = "needs the judges"]
    fn three_js_reads_every_level_as_meshtool_does() {
        let scratch = three_roles();
        scratch.ok("textures a.gltf --images ktx2 --strict -o b.glb");
        assert_eq!(scratch.document("b.glb")["extensionsRequired"], json!(["KHR_texture_basisu"]));
        scratch.ok("textures b.glb --images png --image-quality 100 -o c.glb");
        for role in [BaseColor, Normal, Occlusion] {
            let (facts, levels) = transcoded(&scratch, role);
            // BT.709 and sRGB for colour; unspecified and linear for data.
            let color_space = if role == BaseColor { [1, 2] } else { [0, 1] };
            assert_eq!([&facts["colorPrimaries"], &facts["transferFunction"]], color_space);
            assert!(levels[0].width() % 4 == 0 && levels[0].height() % 4 == 0, "{facts}");
            assert_eq!(levels.last().unwrap().dimensions(), (1, 1));
            assert_eq!(mean_error(&levels[0], &pixels(&scratch, "c.glb", role), 0), 0.0);
            if role == Normal {
                assert_eq!(facts["encoding"], "UASTC");
                // Ripples that cancel out would leave the mean a sixth shorter.
                assert!(levels[3].pixels().all(|pixel| (direction(pixel).length() - 1.0).abs() < 0.05));
            }
        }
        assert_no_new_validator_errors(&[[scratch.path("a.gltf"), scratch.path("b.glb")]]);
    }

    #[test]
    #[ignore = "needs the judges"]
    fn the_mipmaps_of_a_mask_keep_its_coverage() {
        let mut random = fastrand::Rng::with_seed(4);
        let leaves = RgbaImage::from_fn(128, 128, |_, _| Rgba([20, 160, 40, if random.u8(..) < 64 { 255 } else { 0 }]));
        let mut material = base_color();
        material["alphaMode"] = "MASK".into();
        let scratch = model(material, &[leaves]);
        scratch.ok("textures a.gltf --images ktx2 -o b.glb");
        for level in &transcoded(&scratch, BaseColor).1[..4] {
            let coverage = level.pixels().filter(|pixel| pixel[3] >= 128).count() as f64 / level.pixels().len() as f64;
            assert!((coverage - 0.25).abs() < 0.1, "{coverage} at {}", level.width());
        }
    }

    #[test]
    fn a_low_quality_takes_etc1s_and_a_high_one_uastc() {
        let scratch = model(base_color(), &[photo(128)]);
        for (quality, encoding) in [(20, "ETC1S"), (80, "UASTC"), (100, "lossless")] {
            let report = scratch.json(&format!("textures a.gltf --images ktx2 --image-quality {quality} -o b.glb"));
            assert_contains(report["images"][0]["setting"].as_str().unwrap(), encoding);
            assert!(report["images"][0]["score"].as_f64().unwrap() >= f64::from(quality));
        }
    }

    #[test]
    fn preview_diff_and_obj_read_it_and_the_bytes_are_the_same_at_any_thread_count() {
        let scratch = three_roles();
        scratch.ok("textures a.gltf --images ktx2 --jobs 1 -o b.glb");
        scratch.ok("textures a.gltf --images ktx2 --jobs 4 -o again.glb");
        assert!(scratch.read("b.glb") == scratch.read("again.glb"));
        scratch.ok("textures b.glb -o again.glb");
        assert!(scratch.read("b.glb") == scratch.read("again.glb"));

        scratch.ok("textures b.glb --images png --image-quality 100 -o c.glb");
        scratch.ok("diff b.glb c.glb");
        scratch.ok("preview b.glb c.glb --size 64 --strict --out-dir .");
        assert!(scratch.read("b.png") == scratch.read("c.png"));
        scratch.ok("convert b.glb -o out/d.obj");
        assert!(pixels(&scratch, "out/d.obj", BaseColor) == pixels(&scratch, "c.glb", BaseColor));
    }

    #[test]
    fn a_damaged_file_is_an_error_and_no_crash() {
        let scratch = model(base_color(), &[photo(72)]);
        let mut random = fastrand::Rng::with_seed(5);
        for quality in [20, 80] {
            photo(72).save(scratch.path("0.png")).unwrap();
            scratch.ok(&format!("textures a.gltf --images ktx2 --image-quality {quality} -o b.glb"));
            let whole = image_file(&scratch, "b.glb", BaseColor);
            scratch.write("0.png", &whole[..whole.len() / 2]);
            assert_contains(&scratch.error("textures a.gltf --images png -o c.glb"), "it is damaged");
            for round in 0..200 {
                let mut damaged = whole.clone();
                damaged[random.usize(12..if round % 2 == 0 { 320 } else { whole.len() })] = random.u8(..);
                scratch.write("0.png", damaged);
                let run = scratch.run("textures a.gltf --images keep -o c.glb");
                assert!(run.code <= 1 && !run.stderr.contains("panicked"), "{}", run.stderr);
            }
        }
    }
}
