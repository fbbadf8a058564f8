//! `info`.

use insta::assert_snapshot;

use crate::support::Scratch;

#[test]
fn info_as_text_and_json() {
    let scratch = Scratch::new();
    assert_snapshot!(
        scratch.ok("info characters props").text() + &scratch.ok("info characters/arm.gltf --json").text()
    );
}
