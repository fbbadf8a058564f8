//! Each budget passes a file that just meets it, fails one that does not, and names a command that meets it.

use super::{finding_counts, run_fix};
use crate::support::{Scratch, assert_contains};

#[test]
fn each_budget_has_its_edge_and_its_fix() {
    let scratch = Scratch::new();
    scratch.ok("convert collada/cart.dae -o cart.glb");
    let bytes = scratch.read("showcase/kettle.glb").len() as f64;
    for (file, rule, value, broken, fix) in [
        ("collada/cart.dae", "max-size", 1.0, 0.7, "--scale 0.7 "),
        ("collada/cart.dae", "max-size", 1.0, 0.05, "--scale 0.01 "),
        ("cart.glb", "min-size", 1.0, 1.234, "--scale 1.24 "),
        ("cart.glb", "min-size", 1.0, 500.0, "--scale 1000 "),
        ("props/crate.obj", "max-texture", 16.0, 8.0, "textures"),
        ("showcase/kettle.glb", "max-bytes", bytes, bytes - 1.0, "pack"),
        ("cart.glb", "max-materials", 2.0, 1.0, "--bake"),
        ("cart.glb", "max-draw-calls", 4.0, 3.0, "join"),
        ("cart.glb", "max-draw-calls", 4.0, 1.0, "--bake"),
        ("characters/arm.gltf", "max-influences", 2.0, 1.0, "skin"),
    ] {
        let original = scratch.read(file);
        assert_eq!(finding_counts(&scratch.json(&format!("check {file} --{rule} {value}"))), "", "{rule}");
        let run = scratch.run(&format!("check {file} --{rule} {broken} --json"));
        let finding = &run.lines()[0]["findings"][0];
        assert_eq!((run.code, finding["rule"].as_str()), (1, Some(rule)));
        let command = finding["fix"].as_str().unwrap();
        assert_contains(command, fix);
        let fixed = run_fix(&scratch, command);
        assert_eq!(finding_counts(&scratch.json(&format!("check {fixed} --{rule} {broken}"))), "", "{command}");
        scratch.write(file, original);
    }
    assert_eq!(scratch.run("check cart.glb --min-size 2 --max-size 1").code, 2);
}

#[test]
fn bytes_are_those_of_all_the_files_and_in_a_step_those_of_the_output() {
    let scratch = Scratch::new();
    let passes = |line: &str, bytes: usize| scratch.run(&line.replace("SIZE", &bytes.to_string())).code == 0;
    let total = ["obj", "mtl"].map(|it| scratch.read(format!("props/crate.{it}")).len()).iter().sum::<usize>();
    let total = total + scratch.read("props/planks.png").len();
    let line = "check props/crate.obj --max-bytes SIZE";
    assert!(passes(line, total) && !passes(line, total - 1));

    scratch.ok("pack showcase/kettle.glb -o packed.glb");
    let packed = scratch.read("packed.glb").len();
    let line = "run showcase/kettle.glb --step pack --step 'check --max-bytes SIZE' -o a.glb";
    assert!(passes(line, packed) && !passes(line, packed - 1));
}
