//! `gen-tangents`.

use serde_json::json;

use crate::support::Scratch;

#[test]
fn a_surface_without_uvs_is_skipped_with_a_warning() {
    let scratch = Scratch::new();
    assert_eq!(scratch.warnings("gen-tangents levels/stairs.obj -o a.glb"), ["skipped"]);
    assert_eq!(scratch.json("info a.glb")["surfaces"][0]["attributes"], json!([]));
}
