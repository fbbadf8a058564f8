//! Materials and textures, between MTL and glTF.

use image::{ImageFormat, Rgb, RgbImage};
use serde_json::{Value, json};

use crate::support::{Scratch, assert_contains, column};

const MAPPED: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n";

pub fn with_material(statements: &str) -> Scratch {
    let scratch = Scratch::with("in/a.obj", format!("mtllib a.mtl\n{MAPPED}"));
    scratch.write("in/a.mtl", format!("\u{feff}newmtl m\n{statements}\n"));
    scratch
}

pub fn paint(scratch: &Scratch, name: &str, color: [u8; 3]) {
    std::fs::create_dir_all(scratch.path(name).parent().unwrap()).unwrap();
    RgbImage::from_pixel(2, 2, Rgb(color)).save(scratch.path(name)).unwrap();
}

pub fn to_gltf(scratch: &Scratch) -> Value {
    scratch.ok("convert in/a.obj -o out/a.gltf");
    scratch.document("out/a.gltf")
}

/// A pixel of the PNG in a material's slot.
pub fn pixel(scratch: &Scratch, document: &Value, slot: &Value) -> [u8; 4] {
    let texture = &document["textures"][slot["index"].as_u64().unwrap() as usize];
    let uri = document["images"][texture["source"].as_u64().unwrap() as usize]["uri"].as_str().unwrap();
    image::load_from_memory_with_format(&scratch.read(format!("out/{uri}")), ImageFormat::Png).unwrap().to_rgba8()
        [(0, 0)]
        .0
}

#[test]
fn libraries_are_found_by_line_then_words_then_stem() {
    for (line, files) in [
        ("my lib.mtl", "my lib.mtl"),
        ("x y.mtl b c.mtl", "b c.mtl"),
        ("old.mtl", "a.mtl"),
        ("C:\\art\\LIB.MTL", "lib.mtl"),
    ] {
        let scratch = Scratch::with("in/a.obj", format!("mtllib {line}\n{MAPPED}"));
        scratch.write(format!("in/{files}"), "newmtl m\nKd 0.5\n");
        assert_eq!(
            to_gltf(&scratch)["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"],
            json!([0.5, 0.5, 0.5, 1]),
            "{line}"
        );
    }
}

#[test]
fn a_missing_library_keeps_its_names() {
    let scratch = Scratch::with("a.obj", format!("mtllib gone.mtl\n{MAPPED}"));
    assert_eq!(scratch.warnings("convert a.obj -o b.obj"), ["missing-material"]);
    assert_eq!(scratch.text("b.obj"), scratch.text("a.obj"));
}

#[test]
fn d_wins_over_tr_and_invisibility_is_warned_of() {
    let opacity = |statements: &str| {
        let scratch = with_material(statements);
        (scratch.scene("in/a.obj").materials[0].base_color.w, scratch.warnings("info in/a.obj").len())
    };
    assert_eq!(["Tr 0.25", "d 0,5\nTr 1", "Tr 1", "d 0"].map(opacity), [(0.75, 0), (0.5, 0), (1.0, 1), (0.0, 1)]);
}

#[test]
fn bmp_and_tga_become_png_whatever_the_path_looks_like() {
    let scratch =
        with_material("map_Kd -s 2 4 1 -o 0.5 0.25 0 -clamp on D:\\old\\Maps\\red.BMP\nmap_Ke -bm 1 maps\\green.tga");
    paint(&scratch, "in/maps/red.bmp", [200, 0, 0]);
    paint(&scratch, "in/maps/green.tga", [0, 200, 0]);
    let document = to_gltf(&scratch);
    let material = &document["materials"][0];
    let base = &material["pbrMetallicRoughness"]["baseColorTexture"];
    assert_eq!(pixel(&scratch, &document, base), [200, 0, 0, 255]);
    assert_eq!(pixel(&scratch, &document, &material["emissiveTexture"]), [0, 200, 0, 255]);
    assert_eq!(base["extensions"]["KHR_texture_transform"], json!({"offset": [0.5, -3.25], "scale": [2, 4]}));
    assert_eq!(document["samplers"], json!([{"wrapS": 33071, "wrapT": 33071}]));
}

#[test]
fn separate_maps_are_packed_for_gltf_and_parted_again() {
    let scratch = with_material("Ka 0.1 0.2 0.3\nmap_Kd c.png\nmap_d d.png\nmap_Pr r.png\nmap_Pm m.png\nbump d.png");
    for (name, color) in [("c", [1, 2, 3]), ("d", [40; 3]), ("r", [50; 3]), ("m", [60; 3])] {
        paint(&scratch, &format!("in/{name}.png"), color);
    }
    let document = to_gltf(&scratch);
    let material = &document["materials"][0];
    assert_eq!(pixel(&scratch, &document, &material["pbrMetallicRoughness"]["baseColorTexture"]), [1, 2, 3, 40]);
    assert_eq!(
        pixel(&scratch, &document, &material["pbrMetallicRoughness"]["metallicRoughnessTexture"]),
        [255, 50, 60, 255]
    );
    assert_eq!(pixel(&scratch, &document, &material["normalTexture"]), [128, 128, 255, 255]);
    assert_eq!(material["alphaMode"], "BLEND");

    scratch.ok("convert out/a.gltf -o back/a.obj");
    assert_contains(&scratch.text("back/a.mtl"), "Ka 0.1 0.2 0.3\n");
    assert_contains(&scratch.text("back/a.mtl"), "map_Pm a.metallic.png\n");
    assert_eq!(image::open(scratch.path("back/a.metallic.png")).unwrap().to_luma8()[(0, 0)].0, [60]);
}

#[test]
fn a_texture_survives_a_trip_through_glb() {
    let scratch = Scratch::new();
    scratch.ok("convert props/crate.obj -o a.glb");
    scratch.ok("convert a.glb -o out/b.obj");
    let materials = tobj::load_mtl(scratch.path("out/b.mtl")).unwrap().0;
    assert_eq!(
        scratch.read(format!("out/{}", materials[0].diffuse_texture.as_ref().unwrap())),
        scratch.read("props/planks.png")
    );
    assert_eq!((materials[1].diffuse, materials[1].shininess), (Some([0.8, 0.1, 0.1]), Some(250.0)));
}

#[test]
fn a_missing_texture_leaves_no_dangling_reference() {
    let scratch = with_material("map_Kd a.png\nmap_Ke b.png");
    paint(&scratch, "in/a.png", [1; 3]);
    paint(&scratch, "in/b.png", [2; 3]);
    to_gltf(&scratch);
    for (input, texture) in [("in/a.obj", "in/a.png"), ("out/a.gltf", "out/a.a.png")] {
        std::fs::remove_file(scratch.path(texture)).unwrap();
        assert_eq!(scratch.warnings(&format!("convert {input} -o b.glb")), ["missing-texture"]);
        let document = scratch.document("b.glb");
        assert_eq!(
            (column(&document["images"], "name"), &document["textures"]),
            (vec![&json!("b")], &json!([{"source": 0}]))
        );
        assert_eq!(document["materials"][0]["emissiveTexture"]["index"], 0);
        assert!(document["materials"][0]["pbrMetallicRoughness"].get("baseColorTexture").is_none());
    }
}

#[test]
fn textures_can_be_referred_to_where_they_are() {
    let scratch = Scratch::new();
    scratch.ok("convert props --out-dir out --to gltf --textures reference");
    assert_eq!(scratch.document("out/crate.gltf")["images"][0]["uri"], "../props/planks.png");
    assert_eq!(scratch.listing("out"), ["crate.bin", "crate.gltf"]);
}

#[test]
fn options_may_follow_the_file_and_a_cut_image_is_left_out() {
    let scratch = with_material("bump n.png -bm 0.5\nmap_Kd cut.png");
    paint(&scratch, "in/n.png", [128, 128, 255]);
    scratch.write("in/cut.png", &scratch.read("in/n.png")[..30]);
    assert_eq!(scratch.warnings("convert in/a.obj -o a.glb"), ["lost-material"]);
    assert_eq!(scratch.document("a.glb")["materials"][0]["normalTexture"], json!({"index": 0, "scale": 0.5}));
}

#[test]
fn the_copy_of_a_texture_does_not_take_the_name_of_another() {
    for line in ["convert in/a.obj --in-place --textures copy", "convert in/a.obj -o in/a.gltf"] {
        let scratch = with_material("map_Kd ../wood.png\nmap_Ke a.wood.png");
        paint(&scratch, "wood.png", [255, 0, 0]);
        paint(&scratch, "in/a.wood.png", [0, 255, 0]);
        let (red, green) = (scratch.read("wood.png"), scratch.read("in/a.wood.png"));
        scratch.ok(line);
        assert_eq!([scratch.read("in/a.wood_2.png"), scratch.read("in/a.wood.png")], [red, green], "{line}");
    }
}
