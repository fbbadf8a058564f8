//! STL, as text and as binary.

use glam::{Vec3, Vec4};

use super::float_bytes;
use crate::support::viewer::{Viewer, assert_same};
use crate::support::{Scratch, TRIANGLE, assert_contains};

const FACET: &str = "  facet normal 0 0 1\n    outer loop\n      vertex 0 0 0\n      vertex 1 0 0\n      vertex 0 1 0\n    \
                     endloop\n  endfacet\n";

fn text() -> String {
    format!("solid left wing\n{FACET}endsolid left wing\nsolid\n{FACET}{FACET}endsolid\n")
}

/// The same facet for each of `attributes`.
fn binary(header: &[u8], attributes: &[u16]) -> Vec<u8> {
    let mut bytes = [header, &vec![b' '; 80 - header.len()], &(attributes.len() as u32).to_le_bytes()].concat();
    for attribute in attributes {
        bytes.extend(float_bytes(&[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]));
        bytes.extend(attribute.to_le_bytes());
    }
    bytes
}

#[test]
fn both_encodings_are_written_to_the_byte() {
    let scratch = Scratch::with("a.obj", TRIANGLE);
    assert_eq!(scratch.ok("convert a.obj -o - --to stl").stdout, binary(b"binary STL", &[0]));
    assert_eq!(scratch.ok("convert a.obj -o - --to stl --encoding text").text(), format!("solid\n{FACET}endsolid\n"));
    scratch.write("b.stl", text());
    assert_eq!(scratch.ok("convert b.stl -o - --to stl").text(), text());
    assert_eq!(scratch.warnings("convert b.stl -o c.stl --encoding binary"), ["lost-data"]);
    assert_eq!(scratch.read("c.stl"), binary(b"binary STL", &[0; 3]));
}

#[test]
fn a_scene_is_baked_with_its_mirrors() {
    let scratch = Scratch::new();
    scratch.ok("convert levels/yard.gltf -o a.stl");
    scratch.ok("convert a.stl -o a.glb --strict");
    let [theirs, ours] = ["levels/yard.gltf", "a.glb"].map(|name| Viewer::open(&scratch.path(name)).triangles(None));
    assert_same(&ours, &theirs, 1e-6, "yard");
}

#[test]
fn keywords_and_numbers_take_any_form() {
    let scratch = Scratch::with("a.stl", text().replace("facet", "FACET").replace("1 0 0", "+1.0E+000 0. .0"));
    assert_eq!(scratch.ok("convert a.stl -o - --to stl").text(), text());
}

#[test]
fn a_binary_header_may_say_anything() {
    let scratch = Scratch::new();
    for header in [&b"solid facet"[..], b"ms12", b"{", b"# v", b""] {
        scratch.write("a.stl", binary(header, &[0, 0]));
        assert_eq!(scratch.scene("a.stl").meshes[0].surfaces[0].positions[3..], [Vec3::ZERO, Vec3::X, Vec3::Y]);
    }
    assert_eq!(scratch.pipe("info - --json", &binary(b"solid", &[0])).lines()[0]["format"], "stl");
}

#[test]
fn both_kinds_of_facet_colour_are_read() {
    let colors = |header: &[u8], attributes| {
        let surface =
            Scratch::with("a.stl", binary(header, attributes)).scene("a.stl").meshes.remove(0).surfaces.remove(0);
        [0, 3].map(|corner| surface.color_sets[0][surface.corner_vertices()[corner] as usize])
    };
    let [red, green, blue] = Vec3::AXES.map(|it| it.extend(1.0));
    assert_eq!(colors(b"", &[0x8000 | 31, 0]), [blue, Vec4::ONE]);
    assert_eq!(colors(b"COLOR=\x00\xff\x00\xff", &[31, 0x8000]), [red, green]);
}

#[test]
fn faults_are_named_with_their_place() {
    let cases = [
        (
            text().replace("vertex 1 0 0", "vertex 1,5 0 0").into_bytes(),
            "line 5 | expected a coordinate, but found '1,5'",
        ),
        (text().replace("      vertex 0 1 0\n", "").into_bytes(), "line 6 | a facet has fewer than 3"),
        (format!("solid\n{FACET}").into_bytes(), "the file ends before 'facet' or 'endsolid'"),
        (binary(b"solid", &[0, 0])[..150].to_vec(), "byte 80 | the file is too short for its 2 facets"),
    ];
    let scratch = Scratch::new();
    for (bytes, cause) in cases {
        scratch.write("a.stl", bytes);
        assert_contains(&scratch.error("info a.stl"), cause);
    }
    scratch.write("a.stl", text().replace("0 0 1", "0 0 -1"));
    assert_contains(&scratch.ok("info a.stl").stderr, "against the winding in 3 facets");
}

#[test]
fn a_name_cannot_start_a_line() {
    let scratch = Scratch::new();
    let mut document = scratch.document("levels/yard.gltf");
    for node in document["nodes"].as_array_mut().unwrap() {
        node["name"] = "a\nendsolid\rfacet".into();
    }
    scratch.write("a.gltf", document.to_string());
    scratch.ok("convert a.gltf -o a.stl --encoding text");
    assert!(scratch.scene("a.stl").surfaces().all(|surface| surface.name.starts_with("a_endsolid_facet")));
}
