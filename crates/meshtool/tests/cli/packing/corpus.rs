//! Real models.

use crate::support::Scratch;
use crate::support::corpus::{corpus_path, quoted};

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn every_sample_packs_within_its_bound_to_no_more_than_it_converts_to() {
    let scratch = Scratch::new();
    let run = scratch.ok(&format!("pack {} --images keep --out-dir out --json", quoted(&corpus_path("gltf"))));
    let reports = Vec::from_iter(run.lines().into_iter().filter(|line| line.get("before").is_some()));
    assert!(reports.len() > 20);
    for report in reports {
        let [bound, measured, tolerance] =
            ["max_error", "measured_error", "tolerance"].map(|key| super::number(&report, key));
        assert!(bound <= tolerance && measured <= tolerance, "{report}");
        let size = scratch.read(report["outputs"][0].as_str().unwrap()).len();
        assert!(size <= super::total(&report["before"]), "{report}");
    }
}
