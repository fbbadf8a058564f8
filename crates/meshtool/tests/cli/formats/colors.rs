//! The colour space of vertex colours, and the material that a mesh without one gets in glTF.

use glam::Vec4;
use serde_json::json;

use crate::support::judges::script;
use crate::support::{Scratch, TRIANGLE, numbers};

/// The linear value of the sRGB byte 128.
const MID_GREY: f32 = 0.21586;

/// A text PLY with these colours on its vertices, and a triangle for each three.
fn painted(colors: &[[u8; 4]]) -> String {
    let face_count = colors.len() / 3;
    let mut text = format!("ply\nformat ascii 1.0\nelement vertex {}\n", colors.len());
    text += "property float x\nproperty float y\nproperty float z\n";
    text += "property uchar red\nproperty uchar green\nproperty uchar blue\nproperty uchar alpha\n";
    text += &format!("element face {face_count}\nproperty list uchar int vertex_indices\nend_header\n");
    for (index, [red, green, blue, alpha]) in colors.iter().enumerate() {
        text += &format!("{} {} {} {red} {green} {blue} {alpha}\n", index % 3 % 2, index % 3 / 2, index / 3);
    }
    for face in 0..face_count {
        text += &format!("3 {} {} {}\n", 3 * face, 3 * face + 1, 3 * face + 2);
    }
    text
}

fn grey_scan() -> Scratch {
    Scratch::with("a.ply", painted(&[[128, 128, 128, 255]; 3]))
}

fn colors(scratch: &Scratch, name: &str) -> Vec<Vec4> {
    scratch.scene(name).surfaces().flat_map(|surface| surface.color_sets[0].to_vec()).collect()
}

#[track_caller]
fn assert_grey(scratch: &Scratch, name: &str, expected: f32) {
    let found = colors(scratch, name);
    assert!(!found.is_empty() && found.iter().all(|color| (color.x - expected).abs() < 1e-4), "{name}: {found:?}");
}

#[test]
fn srgb_formats_become_linear_in_gltf_unless_told_otherwise() {
    let scratch = grey_scan();
    scratch.ok("convert a.ply -o a.obj");
    let mut stl = [&b"COLOR=\x80\x80\x80\xff"[..], &[b' '; 70], &1u32.to_le_bytes()].concat();
    stl.extend(super::float_bytes(&[0., 0., 1., 0., 0., 0., 1., 0., 0., 0., 1., 0.]));
    scratch.write("a.stl", [stl, vec![0, 0]].concat());
    let layer = "LayerElementColor: 0 {\nMappingInformationType: \"AllSame\"\nReferenceInformationType: \"Direct\"\n\
                 Colors: *4 {\na: 0.5019608,0.5019608,0.5019608,1\n}\n}";
    scratch.write("a.fbx", super::fbx_looks::fbx(layer, "", "", ""));
    for input in ["a.ply", "a.obj", "a.stl", "a.fbx"] {
        scratch.ok(&format!("convert {input} -o b.glb --strict"));
        assert_grey(&scratch, "b.glb", MID_GREY);
        scratch.ok(&format!("diff {input} b.glb"));
        scratch.ok(&format!("convert {input} -o c.glb --colors-in linear"));
        assert_grey(&scratch, "c.glb", 128.0 / 255.0);
        assert_eq!(scratch.run(&format!("diff {input} c.glb")).code, 1);
    }
    scratch.ok("convert c.glb -o d.glb --colors-in srgb");
    assert_grey(&scratch, "d.glb", MID_GREY);
}

#[test]
fn every_byte_survives_the_way_to_gltf_and_back() {
    let bytes = Vec::from_iter((0..=u8::MAX).flat_map(|byte| [[byte, !byte, byte / 2, byte]; 3]));
    let scratch = Scratch::with("a.ply", painted(&bytes));
    scratch.ok("convert a.ply -o a.glb --strict");
    scratch.ok("convert a.glb -o b.ply --strict");
    assert_eq!(colors(&scratch, "b.ply"), colors(&scratch, "a.ply"));
    scratch.ok("convert a.glb -o b.obj");
    scratch.ok("convert a.ply -o a.obj");
    assert_eq!(colors(&scratch, "b.obj"), colors(&scratch, "a.obj"));
}

#[test]
fn a_file_keeps_its_numbers_in_its_own_format() {
    let text = "v 0 0 0 0.123 0.5 1.75\nv 1 0 0 0.001 0.999 0\nv 0 1 0 0.3 0.2 0.1\nf 1 2 3\n";
    let scratch = Scratch::with("a.obj", text);
    for option in ["", "--colors-in linear"] {
        scratch.ok(&format!("convert a.obj --in-place {option}"));
        assert_eq!(scratch.text("a.obj"), text);
    }
}

#[test]
fn unigine_states_no_colour_space_so_its_numbers_stay() {
    let scratch = grey_scan();
    scratch.ok("convert a.ply -o a.mesh");
    scratch.ok("convert a.mesh -o a.glb");
    assert_grey(&scratch, "a.glb", 128.0 / 255.0);
    scratch.ok("diff a.mesh a.glb");
    scratch.ok("convert a.mesh -o b.glb --colors-in srgb");
    assert_grey(&scratch, "b.glb", MID_GREY);
}

#[test]
fn merging_previewing_and_pinning_see_one_colour_in_both_spaces() {
    let scratch = grey_scan();
    scratch.ok("convert a.ply -o a.glb");
    for (output, expected) in [("m.glb", MID_GREY), ("m.ply", 128.0 / 255.0)] {
        scratch.ok(&format!("merge a.ply a.glb -o {output}"));
        assert_grey(&scratch, output, expected);
    }
    for input in ["a.ply", "a.glb"] {
        scratch.ok(&format!("preview {input} --mode base-color --view front -o a.png"));
        let picture = image::open(scratch.path("a.png")).unwrap().to_rgb8();
        assert!(picture.pixels().filter(|pixel| pixel.0 == [128; 3]).count() > picture.pixels().len() / 10, "{input}");
        scratch.ok(&format!("cook {input} --shape cloth --pin-color 0.7,0.7,0.7 -o {input}.cooked"));
        scratch.ok(&format!("convert {input}.cooked -o pins.ply"));
        assert_eq!(colors(&scratch, "pins.ply"), [Vec4::new(1.0, 0.0, 0.0, 1.0); 3], "{input}");
    }
}

#[test]
fn material_colours_are_linear_unless_told_otherwise() {
    let scratch = super::materials::with_material("Kd 0.5019608 0 1\nKe 0.5019608 0 1");
    let diffuse = "P: \"DiffuseColor\", \"Color\", \"\", \"A\",0.5019608,0,1";
    scratch.write("in/a.fbx", super::fbx_looks::with_material("phong", diffuse, ""));
    for input in ["in/a.obj", "in/a.fbx"] {
        for (option, expected) in [("", 0.50196), ("--colors-in srgb", f64::from(MID_GREY))] {
            scratch.ok(&format!("convert {input} -o a.glb {option}"));
            let color = scratch.scene("a.glb").materials[0].base_color;
            assert!(color.abs_diff_eq([expected, 0.0, 1.0, 1.0].into(), 1e-4), "{input} {option}: {color}");
        }
    }
}

#[test]
fn a_mesh_without_a_material_is_no_metal_in_gltf() {
    let scratch = Scratch::with("a.obj", TRIANGLE);
    let matte = json!({"metallicFactor": 0, "roughnessFactor": 1});
    scratch.ok("convert a.obj -o a.gltf");
    let mut document = scratch.document("a.gltf");
    assert_eq!(document["materials"], json!([{"pbrMetallicRoughness": matte}]));
    scratch.write("a.ply", painted(&[[9, 9, 9, 100]; 3]));
    scratch.ok("convert a.ply -o b.glb");
    assert_eq!(scratch.document("b.glb")["materials"], json!([{"pbrMetallicRoughness": matte, "alphaMode": "BLEND"}]));

    // The material is no loss elsewhere.
    for format in ["obj", "ply", "stl", "mesh"] {
        scratch.ok(&format!("convert a.gltf -o out/a.{format} --strict"));
    }
    assert_eq!(scratch.listing("out"), ["a.mesh", "a.obj", "a.ply", "a.stl"]);

    document.as_object_mut().unwrap().remove("materials");
    document["meshes"][0]["primitives"][0].as_object_mut().unwrap().remove("material");
    scratch.write("a.gltf", document.to_string());
    for command in ["convert", "weld", "optimize", "simplify --ratio 0.5", "gen-uv", "merge", "flip-yz"] {
        scratch.ok(&format!("{command} a.gltf -o c.glb"));
        assert!(scratch.document("c.glb").get("materials").is_none(), "{command}");
    }
}

mod by_judges {
    use super::*;

    #[test]
    #[ignore = "needs the outside judges"]
    fn three_js_shows_a_scan_and_its_glb_in_one_colour() {
        // three.js keeps a PLY's colours as linear bytes, which only bright ones survive.
        let scratch = Scratch::with("a.ply", painted(&[[230, 128, 188, 255]; 3]));
        scratch.ok("convert a.ply -o a.glb");
        scratch.ok("convert a.glb -o a.obj");
        let looks = script("looks.mjs", &["a.ply", "a.glb", "a.obj"].map(|name| scratch.path(name)));
        for look in &looks {
            assert_eq!(numbers(&look["color"]), [230.0, 128.0, 188.0]);
        }
        assert_eq!(looks[1]["metalness"], 0);
    }
}
