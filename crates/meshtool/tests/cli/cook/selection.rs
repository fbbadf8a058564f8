//! Which nodes are cooked, and as which shapes.

use serde_json::{Value, json};

use crate::support::viewer::{Viewer, assert_same};
use crate::support::{Scratch, assert_contains, column};

fn listed(scratch: &Scratch, arguments: &str, key: &str) -> Value {
    json!(column(&scratch.json(&format!("cook {arguments} -o a.cooked"))["shapes"], key))
}

#[test]
fn nodes_are_chosen_with_all_below_them_and_keep_their_places() {
    let scratch = Scratch::new();
    assert_eq!(
        listed(&scratch, "levels/yard.gltf --per-node --node rocks --exclude nothing", "name"),
        json!(["rock", "mirrored rock"])
    );
    assert_eq!(
        listed(&scratch, "levels/yard.gltf --per-node --exclude rocks", "translation"),
        json!([[0.0, 3.0, 0.0]])
    );
    assert_contains(&scratch.error("cook levels/yard.gltf --node roks -o a.cooked"), "'rocks'");
    scratch.ok("cook levels/yard.gltf --per-node -o a.cooked");
    scratch.ok("convert a.cooked -o a.glb");
    let [before, after] = ["levels/yard.gltf", "a.glb"].map(|name| Viewer::open(&scratch.path(name)).triangles(None));
    assert_same(&after, &before, 1e-6, "yard");
}

#[test]
fn authored_proxies_are_cooked_as_their_names_say() {
    let scratch = Scratch::new();
    assert_eq!(
        listed(&scratch, "collision --authored", "shape"),
        json!(["convex", "convex", "box", "sphere", "capsule", "trimesh"])
    );
    assert_eq!(column(&scratch.json("info a.cooked")["shapes"], "volume")[2], 6.0);
    assert_contains(&scratch.error("cook props --authored -o a.cooked"), "no node is named as a collision proxy");
    assert_contains(
        &scratch.error("cook collision --authored -o out/a.physx"),
        "is a sphere, and PhysX has streams for",
    );
    assert!(scratch.listing("out").is_empty());
}

#[test]
fn a_proxy_takes_in_the_meshes_below_it_only_if_it_has_none_itself() {
    let scratch = Scratch::new();
    let mut yard = scratch.document("levels/yard.gltf");
    let nodes = yard["nodes"].as_array_mut().unwrap();
    let group = nodes.iter().position(|node| node["name"] == "rocks").unwrap();
    nodes[group]["name"] = json!("rocks-colonly");
    scratch.write("group.gltf", yard.to_string());
    yard["nodes"][group]["mesh"] = json!(0);
    scratch.write("parent.gltf", yard.to_string());
    let triangles = ["group", "parent"].map(|name| listed(&scratch, &format!("{name}.gltf --authored"), "triangles"));
    assert_eq!(triangles, [json!([8]), json!([4])]);
}
