//! `raycast`.

use serde_json::json;

use crate::support::{Scratch, assert_contains};

#[test]
fn raycast_finds_the_first_hit_in_any_input() {
    let scratch = Scratch::new();
    scratch.ok("cook props -o a.cooked");
    scratch.ok("cook props -o a.physx");
    let hit = |arguments: &str| {
        let found = scratch.json(&format!("raycast {arguments}"));
        json!(["point", "normal", "surface_number", "triangle"].map(|key| &found[key]))
    };
    for input in ["props", "a.cooked", "a.physx"] {
        assert_eq!(
            hit(&format!("{input} --start 0.25,5,0 --end 0.25,-5,0")),
            json!([[0.25, 1.0, 0.0], [0.0, 1.0, 0.0], 1, 0])
        );
    }
    assert_eq!(hit("props --start 0.25,5,0 --end 0.25,-5,0 --surface 0")[0], json!([0.25, 0.0, 0.0]));
    assert_eq!(hit("props --start 0.25,5,0 --end 0.25,2,0"), json!([null, null, null, null]));
    let arm = "characters/arm.gltf --start -4,1,0 --end 4,1,0 --space object";
    assert_eq!(
        ["", "--morph flex", "--morph 0=0.5"].map(|morph| hit(&format!("{arm} {morph}"))[0][0].clone()),
        [-0.25, -0.375, -0.3125]
    );
    assert_contains(&scratch.error(&format!("raycast {arm} --morph flux")), "'flex'");
}
