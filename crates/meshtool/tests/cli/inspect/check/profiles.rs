//! The default reports what shows, and the other profiles add their rules.

use serde_json::{Value, json};

use super::rules::{ALONG, UP, UVS, mapped_triangle, skinned_triangle};
use super::{cube, cube_with, cube_with_t_junctions, face, finding_counts, open_cube};
use crate::support::{Scratch, assert_contains};

fn findings(scratch: &Scratch, line: &str) -> String {
    finding_counts(&scratch.json(&format!("check {line}")))
}

/// The findings of a file by default, and with every rule named.
fn shown_and_all(name: &str, contents: impl AsRef<[u8]>) -> [String; 2] {
    let scratch = Scratch::with(name, contents);
    ["", "--warn all --allow open-edges"].map(|flags| findings(&scratch, &format!("{name} {flags}")))
}

fn edited(gltf: &str, edit: impl Fn(&mut Value)) -> String {
    let mut document = serde_json::from_str(gltf).unwrap();
    edit(&mut document);
    document.to_string()
}

#[test]
fn each_profile_adds_its_rules() {
    let scratch = Scratch::with("open.obj", open_cube());
    scratch.write("junctions.obj", cube_with_t_junctions());
    for (line, expected) in [
        ("open.obj", ""),
        ("open.obj --profile collision", ""),
        ("open.obj --profile solid", "open-edges 4"),
        ("open.obj --profile solid --allow open-edges", ""),
        ("open.obj --profile lightmap,solid", "open-edges 4, uv-overlap 1"),
        ("junctions.obj", ""),
        ("junctions.obj --profile collision", "t-junctions 2"),
        ("props/crate.obj", ""),
        ("props/crate.obj --profile lightmap", "uv-overlap 10"),
        ("props/crate.obj --uv-set 0", "uv-overlap 10"),
    ] {
        assert_eq!(findings(&scratch, line), expected, "{line}");
    }
    let report = scratch.json("check open.obj --profile lightmap");
    assert_contains(report["findings"][0]["message"].as_str().unwrap(), "no UVs for a lightmap");
    let fixed = super::run_fix(&scratch, report["findings"][0]["fix"].as_str().unwrap());
    assert_eq!(findings(&scratch, &format!("{fixed} --profile lightmap")), "");
}

#[test]
fn a_reversed_face_shows_from_outside_and_inside_a_room() {
    let stray = cube_with(0.0, 1.0, |at, corners| face(corners, at == 3));
    assert_eq!(shown_and_all("a.obj", &stray), ["winding 2", "winding 2"]);
    let room = cube_with(0.0, 1.0, |at, corners| if at == 1 { String::new() } else { face(corners, at != 3) });
    assert_eq!(shown_and_all("a.obj", room)[0], "winding 2");
    assert_eq!(shown_and_all("a.obj", cube(0.0, 1.0, true))[0], "inside-out 1");

    // Both sides of these are drawn and lit.
    for (obj, fault) in [(stray, "winding 2"), (cube(0.0, 1.0, true), "inside-out 1")] {
        let scratch = Scratch::with("a.obj", obj);
        let gltf = edited(&scratch.ok("convert a.obj -o - --to gltf").text(), |it| {
            it["materials"][0]["doubleSided"] = true.into();
            it["meshes"][0]["primitives"][0]["attributes"].as_object_mut().unwrap().remove("NORMAL");
        });
        let [shown, all] = shown_and_all("a.gltf", gltf);
        assert!(shown.is_empty() && all.contains(fault), "{shown}; {all}");
    }
}

#[test]
fn a_cuff_that_folds_back_is_reversed_on_purpose() {
    // A square sleeve of two lengths, and a cuff from its end back over it. All faces look outward.
    let ring = |radius: f32, height: f32| {
        [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]]
            .map(|[x, y]| format!("v {} {} {height}\n", x * radius, y * radius))
            .concat()
    };
    let band = |low: usize, high: usize| {
        let quad = |at: usize| format!("f {} {} {} {}\n", low + at, low + (at + 1) % 4, high + (at + 1) % 4, high + at);
        String::from_iter((0..4).map(quad))
    };
    let rings = [ring(1.0, 0.0), ring(1.0, 5.0), ring(1.0, 10.0), ring(1.1, 7.0)].concat();
    assert_eq!(shown_and_all("a.obj", rings + &band(1, 5) + &band(5, 9) + &band(13, 9)), ["", "winding 8"]);
}

#[test]
fn frames_and_weights_count_where_an_engine_would_show_them() {
    let triangle = |normal, tangent| mapped_triangle(normal, tangent, UVS[2]);
    let unmapped = |gltf: String| edited(&gltf, |it| it["materials"][0] = json!({}));
    for (gltf, expected) in [
        (triangle([0.0, 0.0, -1.0], Some(ALONG)), ["normals 1", "normals 1"]),
        (triangle([0.0, 0.0, 2.0], Some(ALONG)), ["normals 1", "normals 1"]),
        (triangle(UP, Some([1.0, 0.0, 0.0, -1.0])), ["tangents 1", "tangents 1"]),
        (triangle(UP, Some([0.0, 0.0, 1.0, 1.0])), ["tangents 1", "tangents 1"]),
        (unmapped(triangle(UP, Some([0.0, 0.0, 1.0, 1.0]))), ["", "tangents 1"]),
        (triangle(UP, Some([0.6, 0.0, 0.8, 1.0])), ["", "tangents 1"]),
        (triangle(UP, None), ["", "tangents 1"]),
        (skinned_triangle([0, 1, 0, 0], [0.5, 0.25, 0.0, 0.0]), ["weights 1", "weights 1"]),
    ] {
        assert_eq!(shown_and_all("a.gltf", gltf), expected);
    }
    // An importer of OBJ normalises, and a sliver is too small to see.
    let large = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1e-4 0\nvn 0 0 1\nvn 0 0 2\nvn 0 0 -1\n";
    assert_eq!(shown_and_all("a.obj", format!("{large}f 1//1 2//1 3//2\n")), ["", "normals 1"]);
    assert_eq!(shown_and_all("a.obj", format!("{large}f 1//1 2//1 3//1\nf 2//1 4//3 3//1\n")), ["", "normals 1"]);
    assert_eq!(shown_and_all("a.obj", format!("{large}f 1//1 2//1 3//3\n")), ["normals 1", "normals 1"]);
}
