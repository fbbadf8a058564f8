//! Real robots.

use super::total_mass;
use crate::support::corpus::{corpus_path, quoted};
use crate::support::{Scratch, files};

#[test]
#[ignore = "needs the corpus"]
fn a_copy_of_each_robot_equals_it_and_a_repair_keeps_its_mass() {
    let scratch = Scratch::new();
    for source in files(&corpus_path("robots"), &["urdf"]).iter().map(|source| quoted(source)) {
        scratch.ok(&format!("convert {source} -o copy/a.urdf"));
        scratch.ok(&format!("diff {source} copy/a.urdf"));
        scratch.ok(&format!("repair {source} -o repaired/a.urdf"));
        assert!(scratch.json("repair repaired/a.urdf -o again/a.urdf").get("inertia").is_none(), "{source}");
        let [before, after] =
            [&source[..], "repaired/a.urdf"].map(|file| total_mass(&scratch.json(&format!("info {file}"))));
        assert!(before == 0.0 || (after / before - 1.0).abs() < 1e-5, "{source}");
    }
}
