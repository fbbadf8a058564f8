//! Outside programs judge the atlases.

use serde_json::Value;

use super::{MODES, shapes};
use crate::support::Scratch;
use crate::support::judges::{assert_no_new_validator_errors, judges_folder, output_of};

#[test]
#[ignore = "needs the outside judges"]
fn geos_finds_no_overlap_and_the_padding_kept() {
    let scratch = Scratch::with("in.obj", shapes::spiral_ramp());
    let reports = MODES.map(|mode| scratch.json(&format!("gen-uv in.obj -o {mode}.obj --mode {mode} --padding 3")));
    let mut arguments = vec![judges_folder().join("measure_atlas.py")];
    arguments.extend(MODES.map(|mode| scratch.path(format!("{mode}.obj"))));
    let python = judges_folder().join("python/bin/python");
    let text = output_of(python.to_str().unwrap(), &arguments.iter().map(|it| it.as_os_str()).collect::<Vec<_>>());
    assert_eq!(text.lines().count(), MODES.len());
    for (line, report) in text.lines().zip(reports) {
        let found: Value = serde_json::from_str(line).unwrap();
        assert!(found["overlaps"] == 0 && found["flipped"] == 0 && found["collapsed"] == 0, "{found}");
        assert!(["gap", "margin"].iter().all(|key| found[key].as_f64().unwrap() * 1024.0 > 2.999), "{found}");
        for key in ["charts", "coverage", "stretch", "max_stretch"] {
            assert!((found[key].as_f64().unwrap() - report[key].as_f64().unwrap()).abs() < 1e-4, "{found} {report}");
        }
    }
}

#[test]
#[ignore = "needs the outside judges"]
fn the_validator_accepts_atlases_and_wedge_keys() {
    let scratch = Scratch::new();
    let runs = [
        ("gen-uv --uv-set 1", "characters/arm.gltf", "arm.glb"),
        ("gen-uv --uv-set 1", "levels/yard.gltf", "yard.glb"),
        ("boundary --regions --tetuv blocks.tetuv", "tets/blocks.msh", "blocks.glb"),
    ];
    assert_no_new_validator_errors(&runs.map(|(command, input, output)| {
        scratch.ok(&format!("{command} {input} -o {output}"));
        [scratch.path(input), scratch.path(output)]
    }));
}
