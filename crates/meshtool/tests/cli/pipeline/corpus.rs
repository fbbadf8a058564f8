//! Batches of real files.

use crate::support::Scratch;
use crate::support::corpus::{corpus_path, quoted};

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn the_main_job_gives_the_same_bytes_at_any_thread_count() {
    let scratch = Scratch::new();
    let [unigine, obj, gltf, collision] =
        ["unigine", "obj", "gltf", "collision"].map(|name| quoted(&corpus_path(name)));
    for threads in [1, 3] {
        scratch.ok(&format!("convert {unigine} {obj} --out-dir {threads}/glb --to glb --match-axes -j {threads}"));
        scratch.ok(&format!("convert {gltf} --out-dir {threads}/mesh --to mesh --match-axes -j {threads}"));
        scratch.ok(&format!("cook {collision} --out-dir {threads}/collision --json -j {threads}"));
    }
    assert!(scratch.listing("1").len() > 100 && scratch.listing("1") == scratch.listing("3"));
    for name in scratch.listing("1") {
        assert!(scratch.read(format!("1/{name}")) == scratch.read(format!("3/{name}")), "{name}");
    }
}
