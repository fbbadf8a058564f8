//! OBJ as real exporters write it.

use glam::{Vec2, Vec3, Vec4};
use serde_json::json;

use crate::support::viewer::{Viewer, area, volume};
use crate::support::{Scratch, TRIANGLE, assert_contains, column};

fn rewritten(text: impl AsRef<[u8]>) -> String {
    Scratch::with("a.obj", text).ok("convert a.obj -o - --to obj").text()
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let plain = "v 0 0 0\nv 1 0 0\nv 0 1 0\no Tür\nf 1 2 3\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2], start: &str| {
        format!("{start}{plain}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let variants = [
        format!("\u{feff}{plain}").into_bytes(),
        plain.replace('\n', "\r\n").into_bytes(),
        plain.replace('\n', "\r").into_bytes(),
        plain.replace(' ', " \t ").replace('\n', "\t\n  ").into_bytes(),
        plain.trim_end().into(),
        plain.replace('\n', " # note\n").into_bytes(),
        plain.replace("f 1 2", "f 1 \\\r\n2\\ \n").replace("v 1 0", "v 1\\\n0").into_bytes(),
        plain.replace("v 1 0 0", "# C:\\art\\\nv +1.0e0 .0 0. 1").into_bytes(),
        plain.replace("f 1 2 3", "f -3/ -2/ -1/").into_bytes(),
        plain.chars().map(|character| character as u8).collect(),
        utf16(u16::to_le_bytes, "\u{feff}"),
        utf16(u16::to_be_bytes, "\u{feff}"),
    ];
    for variant in variants {
        assert_eq!(rewritten(&variant), plain, "{}", String::from_utf8_lossy(&variant));
    }
    for unmarked in [utf16(u16::to_le_bytes, ""), utf16(u16::to_be_bytes, "")] {
        assert_contains(&Scratch::with("a.obj", unmarked).error("info a.obj"), "byte-order mark");
    }
}

#[test]
fn order_duplicates_unused_entries_and_polygons_stay() {
    let text = "v 9 9 9\nv 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 4 0\nv 0 0 0\nvt 0.1 0.000012345678\nvt 0.7 0.7\nvt 0.3 0.9\n\
        vn 0 0 1\nvn 0 0 1\no a\ng b\ns 2\nf 2/3/2 3/1/2 4/1/1 5/3/1\ns off\nf 6/1/1 4/3/1 5/1/1\ng c\nl 2 3 4\nl 5 2\ng d\np 3\n";
    assert_eq!(rewritten(text), text);
}

#[test]
fn a_cube_has_eight_positions_and_24_vertices() {
    let scratch = Scratch::with("a.obj", Scratch::new().text("props/crate.obj").replace("usemtl", "#"));
    let surface = &scratch.json("info a.obj")["surfaces"][0];
    assert_eq!([&surface["triangles"], &surface["positions"], &surface["vertices"]], [12, 8, 24]);
}

#[test]
fn concave_faces_are_not_fanned() {
    let scratch = Scratch::new();
    scratch.ok("convert levels/stairs.obj -o a.glb");
    let triangles = Viewer::open(&scratch.path("a.glb")).triangles(None);
    assert!((volume(&triangles) - 6.0).abs() < 1e-5 && (area(&triangles) - 24.0).abs() < 1e-5);
}

#[test]
fn faces_with_differing_attributes_stay_aligned() {
    let scratch = Scratch::with("a.obj", format!("vt 0.25 0.25\nvt 1\n{TRIANGLE}f 1/1 2/2 3/1\n"));
    let scene = scratch.scene("a.obj");
    let uvs: Vec<_> = scene.surfaces().map(|surface| surface.uv_set(0).map(|uvs| uvs.to_vec())).collect();
    assert_eq!(uvs, [None, Some(vec![Vec2::new(0.25, 0.75), Vec2::ONE, Vec2::new(0.25, 0.75)])]);
}

#[test]
fn vertex_colours_come_in_several_forms() {
    let colors = |text: &str| Scratch::with("a.obj", text).scene("a.obj").meshes[0].surfaces[0].color_sets[0].to_vec();
    let expected = [Vec4::new(1.0, 0.0, 0.2, 1.0), Vec4::ONE, Vec4::ONE];
    assert_eq!(colors(&TRIANGLE.replacen("0 0 0", "0 0 0 1 0 0.2", 1)), expected);
    assert_eq!(colors(&TRIANGLE.replacen("0 0 0", "0 0 0 255 0 51", 1)), expected);
    assert_eq!(colors(&format!("{TRIANGLE}#MRGB 00ff003300ffffffffffffff\n")), expected);
}

#[test]
fn positions_without_elements_are_a_point_cloud() {
    let scratch = Scratch::with("a.obj", "v 0 0 0\nv 1 2 3\n");
    scratch.ok("convert a.obj -o a.glb");
    assert_eq!(scratch.json("info a.glb")["points"], 2);
    assert_contains(&scratch.error("convert a.obj -o a.mesh"), "no-geometry");
}

#[test]
fn smoothing_groups_decide_the_frames_of_a_mesh() {
    let roof = "v 0 1 0\nv 0 1 1\nv 1 0 0\nv -1 0 0\ns 1\nf 1 2 3\ns GROUP\nf 2 1 4\n";
    let ridge_normal = |group: &str| {
        let scratch = Scratch::with("a.obj", roof.replace("GROUP", group));
        scratch.ok("convert a.obj -o a.mesh");
        let surface = scratch.scene("a.mesh").meshes.remove(0).surfaces.remove(0);
        surface.normals[surface.corner_vertices()[0] as usize]
    };
    assert!(ridge_normal("1").abs_diff_eq(Vec3::Y, 1e-3));
    assert!(ridge_normal("2").abs_diff_eq(Vec3::new(1.0, 1.0, 0.0).normalize(), 1e-3));
}

#[test]
fn errors_give_the_line_and_the_cause() {
    let cases = [
        ("v 1,5 0 0", "decimal comma"),
        ("v 1 2", "three numbers"),
        ("v 1 nan 2", "not a finite"),
        ("v 1 -1.#IND00 2", "not a finite"),
        ("v 1 1e39 2", "not a finite"),
        ("f 1 2 4", "position 4 does not exist: there are 3"),
        ("f 1 2 -4", "position -4 does not exist"),
        ("f 1 2 0", "counts from 1"),
        ("f 1 2 99999999999999999999999", "does not exist"),
        ("f 1 2 3x", "'3x' is not a corner"),
        ("f 1", "too few corners"),
    ];
    for (line, cause) in cases {
        let error = Scratch::with("a.obj", format!("{TRIANGLE}{line}\n").replace('\n', "\r\n")).error("info a.obj");
        assert!(error.starts_with("invalid-input | line 5 |") && error.contains(cause), "{line}: {error}");
    }
}

#[test]
fn what_is_not_understood_is_counted() {
    let scratch = Scratch::with("a.obj", format!("{TRIANGLE}curv 0 1 1 2\ncurv 0 1 2 3\n"));
    let expected =
        json!([{"code": "ignored-input", "message": "'curv' statements are ignored (2 lines)", "place": "line 5"}]);
    assert_eq!(scratch.json("info a.obj")["warnings"], expected);
}

/// Several blocks, with relative indices and continuations that fall on their borders.
#[test]
fn a_large_file_reads_the_same_in_blocks() {
    const FACES: usize = 40_000;
    let face = |at: usize| format!("v {at} 0 0\nv {at} 1 0\nv {at} 0 1\nvt 0.5 {at}\nf -3/-1 \\\n -2/-1 \\\n -1/1\n");
    let scratch = Scratch::with("a.obj", (0..FACES).map(face).collect::<String>());
    let surface = scratch.scene("a.obj").meshes.remove(0).surfaces.remove(0);
    assert!(surface.position_indices.iter().copied().eq(0..3 * FACES as u32));
    let vs = surface.corner_vertices().iter().map(|&vertex| surface.uv_sets[0][vertex as usize].y);
    assert!(vs.eq((0..FACES).flat_map(|at| [1.0 - at as f32, 1.0 - at as f32, 1.0])));
    assert_eq!(scratch.ok("convert a.obj -o - -j 1").stdout, scratch.ok("convert a.obj -o - -j 3").stdout);

    scratch.write("b.obj", scratch.text("a.obj") + "f 1/1 2/1 3/40001\n");
    assert_contains(&scratch.error("info b.obj"), "line 280001 | texture coordinate 40001");
}

#[test]
fn names_stay_names() {
    let scratch = Scratch::new();
    let mut document = scratch.document("levels/yard.gltf");
    document["nodes"][1]["name"] = "a\nv 9 9 9\u{1b}[31m\\".into();
    document["materials"][0]["name"] = "m\r\nmap_Kd x.png # y".into();
    scratch.write("a.gltf", document.to_string());
    let run = scratch.ok("convert a.gltf -o a.obj");
    assert!(run.stderr.contains("[renamed]") && !run.stderr.contains('\u{1b}'));
    let info = scratch.json("info a.obj");
    assert_eq!((&info["positions"], column(&info["surfaces"], "name")[0]), (&json!(12), &json!("a_v 9 9 9_[31m_")));
    assert_eq!(info["materials"], json!([{"name": "m__map_Kd x.png _ y", "textures": []}]));

    scratch.ok("convert a.gltf -o a.mesh");
    assert_contains(&scratch.ok("info a.mesh").text(), "a\\nv 9 9 9\\u{1b}[31m");
}

#[test]
fn a_name_that_ends_in_a_backslash_swallows_no_face() {
    let scratch =
        Scratch::with("a.obj", [TRIANGLE.as_bytes(), b"usemtl \x95\\\nf 3 2 1\ng a \\\n b\nf 1 3 2\n"].concat());
    assert_eq!(column(&scratch.json("info a.obj")["surfaces"], "name"), ["", "•\\", "a b"]);
}

#[test]
fn smoothing_groups_reach_gltf_as_normals() {
    let scratch = Scratch::with("a.obj", format!("s 1\n{TRIANGLE}"));
    assert!(scratch.warnings("convert a.obj -o a.glb").is_empty());
    assert_eq!(scratch.scene("a.glb").meshes[0].surfaces[0].normals[..], [Vec3::Z; 3]);
}
