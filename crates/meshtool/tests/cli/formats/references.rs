//! An input may refer only to the buffers, materials and textures that belong to it.

use serde_json::json;

use crate::support::contents::{any_file_contains, contains_bytes, write_pixel_png};
use crate::support::{Builder, Scratch, TRIANGLE, assert_contains};

const SECRET: &str = "PASSWORD=correct horse battery staple, and more";

/// Writes `STEM.obj` and its library, with one textured triangle.
fn model(scratch: &Scratch, stem: &str, texture: &str) {
    let name = stem.rsplit('/').next().unwrap();
    let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n";
    scratch.write(format!("{stem}.obj"), format!("mtllib {name}.mtl\n{triangle}"));
    scratch.write(format!("{stem}.mtl"), format!("newmtl a\nmap_Kd {texture}\n"));
}

/// Converts in `folder` with `home` for the home folder, and returns the GLB and the messages.
fn convert_in(scratch: &Scratch, folder: &str, home: &str, arguments: &str) -> (Vec<u8>, String) {
    let mut command = scratch.command(&format!("convert {arguments} -o -"));
    command.current_dir(scratch.path(folder)).env("HOME", scratch.path(home)).env("USERPROFILE", scratch.path(home));
    let output = command.output().unwrap();
    assert!(output.status.success());
    (output.stdout, String::from_utf8(output.stderr).unwrap())
}

fn convert(scratch: &Scratch, arguments: &str) -> (Vec<u8>, String) {
    convert_in(scratch, ".", "nowhere", arguments)
}

#[test]
fn a_file_that_is_no_image_is_no_texture_wherever_it_lies() {
    for (file, reference) in
        [("notes.txt", "../notes.txt"), ("in/notes.png", "notes.png"), ("in/notes.tga", "notes.tga")]
    {
        let scratch = Scratch::with(file, SECRET);
        model(&scratch, "in/a", reference);
        for extension in ["obj", "gltf", "glb", "ply"] {
            assert_contains(&scratch.ok(&format!("convert in/a.obj -o out/a.{extension}")).stderr, "is not an image");
        }
        assert!(!any_file_contains(&scratch, "out", SECRET.as_bytes()));
    }
}

#[test]
fn nor_is_it_one_by_way_of_a_buffer_view() {
    let mut builder = Builder::default();
    let (positions, view) = (builder.triangle(), builder.view(SECRET.as_bytes()));
    let rest = json!({
        "images": [{"bufferView": view, "mimeType": "image/png"}],
        "textures": [{"source": 0}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
    });
    let scratch =
        Scratch::with("a.gltf", builder.finish(json!({"attributes": {"POSITION": positions}, "material": 0}), rest));
    assert_contains(&scratch.ok("convert a.gltf -o out/a.obj").stderr, "not an image");
    assert!(!any_file_contains(&scratch, "out", SECRET.as_bytes()));
}

#[test]
fn buffers_and_libraries_stay_under_the_folders_that_were_named() {
    let scratch = Scratch::with("art/shared.bin", [0; 36]);
    let mut builder = Builder::default();
    let primitive = json!({"attributes": {"POSITION": builder.triangle()}});
    let buffers = json!({"buffers": [{"uri": "../shared.bin", "byteLength": 36}]});
    scratch.write("art/models/a.gltf", builder.finish(primitive, buffers));
    for input in ["art/models/a.gltf", "art/models", "'*/*/a.gltf'"] {
        assert_contains(&scratch.error(&format!("convert {input} --out-dir out")), "bad-reference");
    }
    scratch.ok("convert art --out-dir out");
    scratch.ok("convert art/models/a.gltf --asset-root art --out-dir out");

    scratch.write("art/shared.mtl", "newmtl a\nKd 0.125 0 0\n");
    scratch.write("art/models/b.obj", format!("mtllib ../shared.mtl\nusemtl a\n{}", TRIANGLE));
    assert_eq!(scratch.warnings("convert art/models/b.obj -o out/b.glb"), ["missing-material"]);
    assert!(!contains_bytes(&scratch.read("out/b.glb"), b"0.125"));
}

#[test]
fn the_working_directory_admits_images_for_its_own_inputs_unless_it_is_home() {
    let scratch = Scratch::new();
    let png = write_pixel_png(&scratch, "project/textures/wood.png", 1);
    model(&scratch, "project/models/a", "../textures/wood.png");
    model(&scratch, "download/a", "../project/textures/wood.png");
    let is_taken =
        |folder: &str, home: &str, input: &str| contains_bytes(&convert_in(&scratch, folder, home, input).0, &png);
    assert!(is_taken("project", ".", "models/a.obj"));
    assert!(!is_taken("project", "project", "models/a.obj"));
    assert!(!is_taken("project", ".", "../download/a.obj"));
    assert!(!is_taken("project/models", ".", "a.obj"));
    assert!(is_taken("project/models", ".", "a.obj --asset-root .."));
    assert!(!is_taken("/", "nowhere", &format!("'{}'", scratch.path("project/models/a.obj").display())));
}

#[test]
fn no_reference_enters_what_is_hidden_unless_the_user_named_it() {
    let scratch = Scratch::new();
    let png = write_pixel_png(&scratch, "in/.private/id.png", 1);
    write_pixel_png(&scratch, "in/.id.png", 1);
    for reference in [".id.png", ".private/id.png", "C:\\id.png"] {
        model(&scratch, "in/a", reference);
        assert!(!contains_bytes(&convert(&scratch, "in/a.obj --asset-root in").0, &png), "{reference}");
    }
    assert!(contains_bytes(&convert(&scratch, "in/a.obj --asset-root in/.private").0, &png));

    write_pixel_png(&scratch, ".cache/textures/id.png", 1);
    model(&scratch, ".cache/models/a", "../textures/id.png");
    assert!(contains_bytes(&convert(&scratch, ".cache/models/a.obj").0, &png));
    scratch.ok("convert levels/stairs.obj -o .draft.gltf");
    scratch.ok("info .draft.gltf");
}

#[cfg(unix)]
#[test]
fn a_link_or_an_address_leads_nowhere_else() {
    let (scratch, outside) = (Scratch::new(), Scratch::new());
    let png = write_pixel_png(&outside, "photo.png", 1);
    model(&scratch, "in/a", "link.png");
    std::os::unix::fs::symlink(outside.path("photo.png"), scratch.path("in/link.png")).unwrap();
    model(&scratch, "in/b", &outside.path("photo.png").display().to_string());
    for input in ["in/a.obj", "in/b.obj"] {
        let (glb, messages) = convert(&scratch, input);
        assert_contains(&messages, "use --asset-root");
        assert!(!contains_bytes(&glb, &png));
        assert!(contains_bytes(
            &convert(&scratch, &format!("{input} --asset-root '{}'", outside.path("").display())).0,
            &png
        ));
    }
    model(&scratch, "in/c", "https://example.com/a.png");
    assert_contains(&convert(&scratch, "in/c.obj").1, "network address");
}

#[test]
fn a_stale_path_is_searched_for_where_packs_keep_their_textures() {
    let stale = r"C:\Users\artist\pack\texture\Wood.png";
    for place in ["pack/texture", "pack/Images", "pack/fbx/a.fbm", "pack", "texture"] {
        let scratch = Scratch::new();
        let png = write_pixel_png(&scratch, &format!("{place}/wood.png"), 1);
        model(&scratch, "pack/fbx/a", stale);
        assert!(contains_bytes(&convert(&scratch, "pack/fbx/a.obj --strict").0, &png), "{place}");
    }
    let scratch = Scratch::new();
    let png = write_pixel_png(&scratch, "library/natural/oak/wood.png", 1);
    model(&scratch, "pack/fbx/a", stale);
    assert!(!contains_bytes(&convert(&scratch, "pack/fbx/a.obj").0, &png));
    assert!(contains_bytes(&convert(&scratch, "pack/fbx/a.obj --asset-root library --strict").0, &png));
}

#[test]
fn the_texture_of_another_model_is_not_taken_for_a_missing_one() {
    let scratch = Scratch::new();
    write_pixel_png(&scratch, "art/chair/diffuse.png", 1);
    model(&scratch, "art/chair/model", "diffuse.png");
    model(&scratch, "art/table/model", "diffuse.png");
    assert_eq!(scratch.warnings("convert art/table/model.obj -o a.glb"), ["missing-texture"]);
}

#[test]
fn two_candidates_are_named_unless_one_fits_better_or_they_are_copies() {
    let scratch = Scratch::new();
    let (day, night) =
        (write_pixel_png(&scratch, "pack/day/wood.png", 200), write_pixel_png(&scratch, "pack/night/wood.png", 20));
    model(&scratch, "pack/models/a", r"D:\wood.png");
    let (glb, messages) = convert(&scratch, "pack/models/a.obj");
    assert_contains(&messages, "ambiguous: it could be 'day/wood.png' or 'night/wood.png'");
    assert!(!contains_bytes(&glb, &day) && !contains_bytes(&glb, &night));
    assert!(contains_bytes(&convert(&scratch, "pack/models/a.obj --asset-root pack/night").0, &night));

    model(&scratch, "pack/models/b", r"D:\night\wood.png");
    assert!(contains_bytes(&convert(&scratch, "pack/models/b.obj --strict").0, &night));
    write_pixel_png(&scratch, "pack/night/wood.png", 200);
    assert!(contains_bytes(&convert(&scratch, "pack/models/a.obj --strict").0, &day));
}

#[test]
fn a_message_keeps_the_name_of_the_file() {
    for depth in [10, 1000] {
        let scratch = Scratch::new();
        model(&scratch, "a", &format!("C:\\{}the_wood_itself.png", "a long folder\\".repeat(depth)));
        assert_contains(&convert(&scratch, "a.obj").1, "\\the_wood_itself.png' was not found");
    }
}

#[test]
fn a_build_notices_a_texture_that_appears_where_it_searched() {
    let scratch = Scratch::with("meshtool.toml", "[[rule]]\ninputs = 'pack/models'\nout-dir = 'out'\nto = 'glb'\n");
    model(&scratch, "pack/models/a", r"D:\wood.png");
    let is_built = || scratch.json("build")["built"] == true;
    assert_eq!([is_built(), is_built()], [true, false]);
    let png = write_pixel_png(&scratch, "pack/maps/wood.png", 1);
    assert_eq!([is_built(), is_built()], [true, false]);
    assert!(contains_bytes(&scratch.read("out/a.glb"), &png));
}

#[cfg(target_os = "linux")]
#[test]
fn two_textures_that_differ_only_in_case_are_an_ambiguity() {
    let scratch = Scratch::with("art/a.obj", format!("mtllib a.mtl\nusemtl a\n{TRIANGLE}"));
    scratch.write("art/a.mtl", "newmtl a\nmap_Kd wood.png\n");
    write_pixel_png(&scratch, "art/Wood.png", 1);
    write_pixel_png(&scratch, "art/WOOD.png", 2);
    let report = scratch.json("convert art/a.obj -o a.glb");
    assert_contains(&report["warnings"].to_string(), "could be 'WOOD.png' or 'Wood.png'");
}
