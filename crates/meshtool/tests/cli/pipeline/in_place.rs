//! `--in-place` never loses data that the command was not asked to drop.

use serde_json::{Value, json};

use crate::support::contents::write_pixel_png;
use crate::support::judges::{assert_no_new_validator_errors, output_of};
use crate::support::{Builder, Scratch, TRIANGLE, assert_contains, column, numbers};

const PLY_HEAD: &str =
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n";
const PLY_FACES: &str = "element face 1\nproperty list uchar int vertex_indices\n";

#[test]
fn a_loss_is_refused_with_its_name_and_the_flag_that_accepts_it() {
    let label = format!("{PLY_HEAD}{PLY_FACES}property int label\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 7\n");
    let colors = "property double red\nproperty double green\nproperty double blue\n";
    let rows = "0 0 0 0.123456789012 0 0\n1 0 0 0 0 0\n0 1 0 0 0 0\n3 0 1 2\n";
    let bytes = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    let face_colors = format!("{PLY_HEAD}{PLY_FACES}{bytes}end_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 255 0 0\n");
    let cases = [
        ("a.obj", format!("{TRIANGLE}cstype bezier\ncurv 0 1 1 2 3\n"), "'cstype'", "ignored-input"),
        ("a.obj", format!("{TRIANGLE}v 1 1 1 # surveyed twice\n"), "comment", "ignored-input"),
        ("a.obj", format!("{TRIANGLE}v 1 1 1 0.5\n"), "weight", "ignored-input"),
        ("a.obj", format!("shadow_obj low.obj\n{TRIANGLE}"), "shadow_obj", "ignored-input"),
        ("a.obj", TRIANGLE.replace(" 0\n", " 0 1 1 1 0.5\n"), "alpha", "lost-attribute"),
        ("a.ply", face_colors, "colours of faces", "lost-attribute"),
        ("a.ply", label, "face.label", "ignored-input"),
        ("a.ply", format!("{PLY_HEAD}{colors}{PLY_FACES}end_header\n{rows}"), "'red'", "precision-loss"),
    ];
    for (name, text, loss, code) in cases {
        let scratch = Scratch::with(name, &text);
        let error = scratch.error(&format!("rename {name} --sort --in-place"));
        for part in ["lossy |", loss, &format!("--allow {code}")] {
            assert_contains(&error, part);
        }
        assert_eq!(scratch.text(name), text);
        scratch.ok(&format!("rename {name} --sort --in-place --allow {code}"));
        assert_ne!(scratch.text(name), text);
    }
}

#[test]
fn text_in_another_encoding_keeps_its_bytes_or_is_refused() {
    // "Model" and "wood" in Shift-JIS.
    let (comment, name) = (&b"# \x83\x82\x83\x66\x83\x8b\n"[..], &b"\x96\xd8\n"[..]);
    let scratch = Scratch::with("a.obj", [comment, TRIANGLE.as_bytes()].concat());
    scratch.ok("transform a.obj --scale 2 --in-place --strict");
    assert!(scratch.read("a.obj").starts_with(comment));

    let ply_rest = format!("{}{PLY_FACES}end_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n", &PLY_HEAD[4..]);
    let facet =
        "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n";
    for (file, start, rest) in
        [("b.obj", "g ", TRIANGLE), ("b.ply", "ply\ncomment ", &ply_rest), ("b.stl", "solid ", facet)]
    {
        scratch.write(file, [start.as_bytes(), name, rest.as_bytes()].concat());
        assert_contains(&scratch.error(&format!("transform {file} --scale 2 --in-place")), "is not UTF-8");
    }
}

#[test]
fn a_library_that_a_model_in_a_subfolder_uses_is_not_replaced() {
    let scratch = Scratch::with("art/a.obj", format!("mtllib a.mtl\nusemtl wood\n{TRIANGLE}"));
    scratch.write("art/a.mtl", "newmtl wood\n");
    scratch.write("art/lod/far.obj", format!("mtllib ../a.mtl\nusemtl wood\n{TRIANGLE}"));
    assert!(scratch.error("rename art/a.obj --material wood=oak --in-place").starts_with("replaces-input"));
    assert_eq!(scratch.text("art/a.mtl"), "newmtl wood\n");
}

#[test]
fn a_loss_that_the_command_asks_for_passes() {
    Scratch::new().ok("merge props/crate.obj --single --in-place");
}

#[test]
fn an_obj_keeps_its_comments_its_digits_and_its_shared_library() {
    let text = "# Copyright Example Studio\n# CC BY 4.0\nmtllib shared.mtl\nv 0.123456789012 0 123.45678\nv 1 0 0\nv 0 1 0\n\
        vt 0.333333333333 0.1234567891\nvn 0.577350269189 0.577350269189 0.577350269189\nusemtl a\nf 1/1/1 2/1/1 3/1/1\n# 1 face\n";
    let library = "# Licensed alike\nnewmtl a\n\tKd 1 0 0 # red\n\tNs high\n\tmap_Kd gone.png\n";
    let scratch = Scratch::with("in/a.obj", text);
    scratch.write("in/shared.mtl", library);
    scratch.ok("rename in/a.obj --sort --in-place");
    assert_eq!((scratch.text("in/a.obj"), scratch.text("in/shared.mtl")), (text.to_owned(), library.to_owned()));
    assert_eq!(scratch.listing("in"), ["a.obj", "shared.mtl"]);

    assert_contains(&scratch.error("rename in/a.obj --material a=b --in-place"), "'high' is not a valid value");
    scratch.ok("rename in/a.obj --material a=b --in-place --allow ignored-input");
    assert_eq!(scratch.text("in/a.mtl"), "# Licensed alike\n# red\nnewmtl b\nKd 1 0 0\nmap_Kd gone.png\n");
    scratch.ok("transform in/a.obj --scale 2 --in-place");
    assert_contains(&scratch.text("in/a.obj"), "v 0.246913578024 0 246.91356\n");
}

#[test]
fn a_gltf_keeps_its_references_and_its_embedded_data() {
    let mut builder = Builder::default();
    let primitive = json!({"attributes": {"POSITION": builder.triangle()}, "material": 0});
    let images = json!([{"uri": "../textures/wood.png"}, {"uri": "gone%20for%20now.png"}, {"uri": "own.png"}]);
    let slot = |index: usize| json!({"index": index});
    let materials = json!([{"normalTexture": slot(0), "emissiveTexture": slot(1), "occlusionTexture": slot(2)}]);
    let textures = json!([{"source": 0}, {"source": 1}, {"source": 2}]);
    let text = builder.finish(primitive, json!({"images": images, "textures": textures, "materials": materials}));
    // From `models`, the first texture is out of bounds.
    for (folder, input) in [(".", "models/a.gltf"), ("models", "a.gltf")] {
        let scratch = Scratch::with("models/a.gltf", &text);
        write_pixel_png(&scratch, "textures/wood.png", 1);
        write_pixel_png(&scratch, "models/own.png", 2);
        let mut command = scratch.command(&format!("rename {input} --sort --in-place -q"));
        assert!(command.current_dir(scratch.path(folder)).status().unwrap().success());
        let document = scratch.document("models/a.gltf");
        assert_eq!(
            [&document["images"], &document["textures"], &document["materials"]],
            [&images, &textures, &materials]
        );
        assert_eq!(scratch.listing("models"), ["a.gltf", "own.png"]);
    }
}

#[test]
fn a_glb_stays_compressed_and_quantised() {
    let scratch = Scratch::new();
    scratch.ok("optimize showcase/kettle.glb --compress --quantize -o a.glb");
    let (bytes, before) = (scratch.read("a.glb"), scratch.document("a.glb"));
    scratch.ok("convert a.glb --in-place");
    assert!(scratch.read("a.glb") == bytes);

    let types = |document: &Value| Vec::from_iter(column(&document["accessors"], "componentType").into_iter().cloned());
    for edit in ["rename --surface 0=pot", "transform --rotate 0,30,0 --translate 0.1,0,0"] {
        scratch.write("a.glb", &bytes);
        scratch.ok(&format!("{edit} a.glb -o floats.glb"));
        scratch.ok(&format!("{edit} a.glb --in-place"));
        let after = scratch.document("a.glb");
        assert_eq!((types(&after), &after["extensionsRequired"]), (types(&before), &before["extensionsRequired"]));
        assert!(scratch.read("a.glb").len() < bytes.len() * 11 / 10, "{edit}");
        let corner = |name: &str| numbers(&scratch.json(&format!("bounds {name}"))["max"]);
        assert!(corner("a.glb").iter().zip(corner("floats.glb")).all(|(a, b)| (a - b).abs() < 1e-4), "{edit}");
    }
}

#[test]
fn a_ply_keeps_its_doubles_and_its_integers() {
    let text = "ply\nformat ascii 1.0\ncomment scanned in spring\nelement vertex 2\n\
        property double x\nproperty double y\nproperty double z\nproperty double nx\nproperty double ny\nproperty double nz\n\
        property double s\nproperty double t\nproperty double gps_time\nproperty int offset\nend_header\n\
        0.123456789012345 0 0 0.6000000000001 0.8 0 0.1234567890123 0.5 1300000000.000001 -2000000001\n\
        1 0 0 0 0 1 0 0.9876543210987 1300000000.000002 7\n";
    let scratch = Scratch::with("a.ply", text);
    for encoding in ["binary", "text"] {
        scratch.ok(&format!("rename a.ply --sort --in-place --strict --encoding {encoding}"));
    }
    assert_eq!(scratch.text("a.ply"), text);
    assert_eq!(scratch.warnings("convert a.ply -o a.glb"), ["precision-loss", "lost-attribute"]);
}

#[test]
fn a_binary_stl_keeps_its_header_and_its_colours() {
    let facet = |attribute: u16| {
        let vectors: [f32; 12] = [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
        [bytemuck::cast_slice(&vectors), &attribute.to_le_bytes()[..]].concat()
    };
    let cases = [
        ("solid, in inches", [0x2020; 2]),
        ("COLOR=abcd", [0; 2]),
        ("COLOR=abcd", [0x8000, 0x1234]),
        ("", [0x9234, 0xfc00]),
    ];
    for (header, attributes) in cases {
        let bytes = [format!("{header:80}").as_bytes(), &2u32.to_le_bytes(), &attributes.map(facet).concat()].concat();
        let scratch = Scratch::with("a.stl", &bytes);
        scratch.ok("rename a.stl --sort --in-place --strict");
        assert_eq!(scratch.read("a.stl"), bytes, "{header}");
    }
}

mod by_judges {
    use super::*;

    #[test]
    #[ignore = "needs the judges"]
    fn what_gltfpack_wrote_is_valid_and_no_larger_after_an_edit_in_place() {
        let scratch = Scratch::new();
        let mut pairs = Vec::new();
        for (source, flag) in
            ["showcase/kettle.glb", "characters/arm.gltf"].into_iter().flat_map(|it| [(it, "-c"), (it, "-cc")])
        {
            let [packed, edited] = ["packed", "edited"].map(|name| scratch.path(format!("{name}{}.glb", pairs.len())));
            output_of(
                "gltfpack",
                &["-i".as_ref(), scratch.path(source).as_ref(), "-o".as_ref(), packed.as_ref(), flag.as_ref()],
            );
            std::fs::copy(&packed, &edited).unwrap();
            scratch.ok(&format!("rename '{}' --sort --in-place", edited.display()));
            scratch.ok(&format!("diff '{}' '{}' --tolerance 0", packed.display(), edited.display()));
            let [before, after] = [&packed, &edited].map(|path| scratch.document(path));
            assert_eq!(before["extensionsRequired"], after["extensionsRequired"]);
            let [before, after] =
                [before, after].map(|document| document["buffers"][0]["byteLength"].as_f64().unwrap());
            // Each accessor gets a view of its own, whose stream has a tail of 32 bytes.
            assert!(after < 1.1 * before + 1000.0, "{source} {flag}: {before} to {after} bytes");
            pairs.push([packed, edited]);
        }
        assert_no_new_validator_errors(&pairs);
    }
}
