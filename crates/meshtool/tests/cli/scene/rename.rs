//! `rename`.

use serde_json::json;

use crate::support::rigs::random_rig;
use crate::support::{Builder, Scratch, assert_contains};

#[test]
fn everything_can_be_renamed_by_name_glob_or_number() {
    let scratch = Scratch::with("a.gltf", random_rig(2));
    let rules = "--bone b*=spine.* --node eye=camera --animation 0=walk --morph smile=frown --morph frown=smile --material r*=rust --surface lone=solo";
    let report = scratch.json(&format!("rename a.gltf {rules} -o b.glb"));
    assert_eq!(
        (&report["renamed"][0], &report["warnings"]),
        (&json!({"kind": "surface", "from": "lone", "to": "solo"}), &json!([]))
    );
    assert_eq!(scratch.names("b.glb", "bones"), ["spine.0", "spine.1", "spine.2"]);
    let document = scratch.document("b.glb");
    let names = [
        "/nodes/11/name",
        "/nodes/13/name",
        "/animations/0/name",
        "/materials/0/name",
        "/meshes/1/name",
        "/meshes/1/extras/targetNames/0",
    ];
    assert_eq!(
        names.map(|it| document.pointer(it).unwrap().as_str().unwrap()),
        ["body", "camera", "walk", "rust", "solo", "frown"]
    );
    scratch.assert_same_animation("b.glb", "a.gltf", "renamed");

    assert_eq!(scratch.warnings("rename a.gltf --bone *=same -o b.glb"), ["suspicious"]);
    assert_contains(&scratch.error("rename a.gltf --animation mov=x -o b.glb"), "nearest names are 'move'");
    assert_eq!(scratch.run("rename a.gltf --node eye -o b.glb").code, 2);
}

#[test]
fn a_surface_has_its_new_name_in_every_format() {
    let scratch = Scratch::new();
    for input in ["levels/yard.gltf", "props/crate.obj", "characters/arm_z_up.mesh"] {
        for output in ["a.obj", "a.mesh", "a.glb"] {
            scratch.ok(&format!("rename {input} --surface 0=new -o {output}"));
            assert_eq!(scratch.names(output, "surfaces")[0], "new", "{input} {output}");
        }
    }
    scratch.ok("rename props/crate.obj --surface '*=x\nv 1 2 3' -o a.obj");
    assert_eq!(scratch.json("info a.obj")["positions"], scratch.json("info props/crate.obj")["positions"]);
}

#[test]
fn custom_attributes_are_renamed() {
    let mut builder = Builder::default();
    let primitive = json!({"attributes": {"POSITION": builder.triangle(), "_HEAT": builder.triangle(), "_WET": builder.triangle()}});
    let scratch = Scratch::with("a.gltf", builder.finish(primitive, json!({})));
    scratch.ok("rename a.gltf --attribute _HEAT=_COLD -o b.glb");
    assert_eq!(scratch.json("info b.glb")["surfaces"][0]["attributes"], json!(["_COLD", "_WET"]));
    assert_contains(&scratch.error("rename a.gltf --attribute _HEAT=POSITION -o b.glb"), "starts with _");
    assert_contains(&scratch.error("rename a.gltf --attribute _HEAT=_WET -o b.glb"), "two attributes");
}

#[test]
fn sorting_orders_surfaces_and_clips_in_every_format() {
    let scratch = Scratch::with("a.gltf", random_rig(3));
    for output in ["b.obj", "b.mesh"] {
        scratch.ok(&format!("rename a.gltf --surface 0=z --surface 1=a --sort -o {output}"));
        let letters: Vec<char> =
            scratch.names(output, "surfaces").iter().map(|name| name.chars().next().unwrap()).collect();
        assert!(letters.is_sorted() && letters[0] == 'a' && letters.ends_with(&['z']), "{letters:?}");
    }
    scratch.ok("rename a.gltf --sort -o b.glb");
    assert_eq!(scratch.names("b.glb", "surfaces"), ["body", "lone", "pair", "pair"]);
    scratch.assert_same_animation("b.glb", "a.gltf", "sorted");
    scratch.ok("rename characters/arm.gltf --animation hop=a --sort -o b.mesh");
    assert_eq!(scratch.names("b.mesh", "animations"), ["a", "bend"]);
}

#[test]
fn a_rule_that_changes_nothing_says_why() {
    let scratch = Scratch::new();
    for (rule, cause) in [("elbow=elbow", "has that name already"), ("*l*w=*", "stands for the whole old name")] {
        let text = scratch.ok(&format!("rename characters/arm.gltf --bone {rule} -o a.glb")).text();
        assert!(text.contains("leaves bone 'elbow' as it is") && text.contains(cause), "{text}");
    }
    assert!(scratch.json("rename characters/arm.gltf --bone el*=* -o a.glb")["unchanged"].is_null());
}
