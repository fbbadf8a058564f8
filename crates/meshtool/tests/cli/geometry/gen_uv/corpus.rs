//! Atlases of real models, against xatlas's figures.

use crate::support::Scratch;
use crate::support::atlas::Page;
use crate::support::corpus::{corpus_path, quoted};

/// The charts, coverage and stretch of xatlas 0.0.11, as `cargo xtask bench atlases` measures them.
const XATLAS: [(&str, usize, f64, f64); 3] =
    [("cow", 93, 0.622, 1.0240), ("fandisk", 15, 0.629, 1.0010), ("rocker-arm", 43, 0.579, 1.0046)];

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn atlases_are_as_good_as_those_of_xatlas() {
    let scratch = Scratch::new();
    for (name, charts, coverage, stretch) in XATLAS {
        scratch.ok(&format!("gen-uv {} -o out.glb", quoted(&corpus_path(&format!("obj/{name}.obj")))));
        let page = Page::of_glb(&scratch.path("out.glb"), 0).remove(0);
        page.assert_sound(2.0 / 1024.0);
        assert!(2 * page.charts().len() <= 3 * charts, "{name}: {} charts", page.charts().len());
        assert!(page.coverage() >= coverage, "{name}: coverage {}", page.coverage());
        assert!(page.stretch() <= stretch, "{name}: stretch {}", page.stretch());
    }
}
