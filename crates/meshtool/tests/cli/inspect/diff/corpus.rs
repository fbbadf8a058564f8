//! Real files: a conversion that warns of nothing changes nothing.

use crate::support::corpus::{corpus_path, quoted};
use crate::support::{Scratch, files};

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn conversions_without_a_loss_are_the_same() {
    let (scratch, mut compared) = (Scratch::new(), 0);
    for path in files(&corpus_path(""), &["glb", "gltf", "obj", "fbx", "ply"]) {
        // Larger files add time and no cases.
        if mesh_io::Format::estimate_size(&path) > 200_000 || path.ends_with("24_gpu_instancing.gltf") {
            continue;
        }
        for format in ["glb", "mesh", "obj"] {
            let (path, output) = (quoted(&path), format!("{compared}/a.{format}"));
            if scratch.run(&format!("convert {path} -o {output} --match-axes --strict")).code == 0 {
                let run = scratch.run(&format!("diff {path} {output} --match-axes"));
                assert_eq!(run.code, 0, "{}{}", run.text(), run.stderr);
                compared += 1;
            }
        }
    }
    assert!(compared > 50, "{compared}");
}
