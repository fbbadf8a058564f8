//! Other people's programs on the results.

use super::*;
use crate::support::judges::{assert_no_new_validator_errors, judges_folder, output_of};

#[test]
#[ignore = "needs the judges"]
fn pillow_decodes_each_format_to_the_reported_error_and_the_validator_accepts_it() {
    let scratch = model(json!({"occlusionTexture": {"index": 0}, "emissiveTexture": {"index": 0}}), &[photo(200)]);
    let python = judges_folder().join("python/bin/python");
    let mut pairs = Vec::new();
    for format in ["webp", "jpeg", "png"] {
        let output = format!("{format}.glb");
        let report = scratch.json(&format!("textures a.gltf --images {format} --image-quality 75 -o {output}"));
        scratch.write("image", image_file(&scratch, &output, TextureRole::Occlusion));
        let arguments = [judges_folder().join("red_error.py"), scratch.path("0.png"), scratch.path("image")];
        let found = output_of(python.to_str().unwrap(), &arguments.each_ref().map(|it| it.as_os_str()));
        let reported = report["images"][0]["data_error"]["mean"].as_f64().unwrap();
        assert!((found.trim().parse::<f64>().unwrap() - reported).abs() < 0.1, "{found} {report}");
        pairs.push([scratch.path("a.gltf"), scratch.path(output)]);
    }
    assert_no_new_validator_errors(&pairs);
}
