//! Each rule reports its fault but no look-alike, and the command that it suggests fixes the fault.

use serde_json::{Value, json};

use super::{cube, cube_with, cube_with_t_junctions, face, finding_counts, open_cube, run_fix};
use crate::support::{Builder, Scratch, TRIANGLE, assert_contains, numbers};

fn findings_of(scratch: &Scratch, line: &str) -> String {
    finding_counts(&report_of(scratch, line))
}

/// With every rule on, unless the line says what becomes of them all.
fn report_of(scratch: &Scratch, line: &str) -> Value {
    let rules = if line.contains(" all") { "" } else { "--warn all" };
    scratch.run(&format!("check {line} {rules} --json")).lines().remove(0)
}

/// Runs `check`, then the fix that its first finding suggests, then `check` again. Returns that finding.
#[track_caller]
fn assert_fix_works(name: &str, contents: impl AsRef<[u8]>, flags: &str, expected: &str) -> Value {
    let scratch = Scratch::with(name, contents);
    let report = report_of(&scratch, &format!("{name} {flags}"));
    assert_eq!(finding_counts(&report), expected, "{report}");
    let finding = &report["findings"][0];
    let mended = run_fix(&scratch, finding["fix"].as_str().unwrap_or_else(|| panic!("{finding}")));
    assert_eq!(findings_of(&scratch, &format!("{mended} {flags}")), "", "{finding}");
    finding.clone()
}

#[track_caller]
fn assert_finds(obj: &str, flags: &str, expected: &str) {
    assert_eq!(findings_of(&Scratch::with("in.obj", obj), &format!("in.obj {flags}")), expected);
}

const SHEET: &str = "--allow open-edges";
const OVERLAPPING: &str = "--allow self-intersections --allow inner-shells";
pub const UP: [f32; 3] = [0.0, 0.0, 1.0];
pub const ALONG: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
pub const UVS: [[f32; 2]; 3] = [[0.0, 1.0], [1.0, 1.0], [0.0, 0.0]];

/// A triangle with a normal map, and sound attributes but for the last vertex's.
pub fn mapped_triangle(normal: [f32; 3], tangent: Option<[f32; 4]>, uv: [f32; 2]) -> String {
    let mut file = Builder::default();
    let mut attributes = json!({
        "POSITION": file.triangle(),
        "NORMAL": file.floats(&[UP, UP, normal]),
        "TEXCOORD_0": file.floats(&[UVS[0], UVS[1], uv]),
    });
    if let Some(tangent) = tangent {
        attributes["TANGENT"] = file.floats(&[ALONG, ALONG, tangent]).into();
    }
    let looks = json!({
        "materials": [{"normalTexture": {"index": 0}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "props/planks.png"}],
    });
    file.finish(json!({"attributes": attributes, "material": 0}), looks)
}

pub fn skinned_triangle(joints: [u8; 4], weights: [f32; 4]) -> String {
    let mut file = Builder::default();
    let attributes = json!({
        "POSITION": file.triangle(),
        "JOINTS_0": file.accessor(&[[0u8; 4], [0; 4], joints], 5121, "VEC4"),
        "WEIGHTS_0": file.floats(&[[1.0, 0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], weights]),
    });
    let nodes = json!([{"mesh": 0, "skin": 0}, {"children": [2, 3], "translation": [0, 0, 5]}, {}, {}]);
    file.finish(json!({"attributes": attributes}), json!({"nodes": nodes, "skins": [{"joints": [1, 2, 3]}]}))
}

#[test]
fn seams_materials_and_formats_make_no_faults() {
    let by_material = cube_with(0.0, 1.0, |at, corners| format!("usemtl m{}\n{}", at % 3, face(corners, false)));
    let scratch = Scratch::with("parts.obj", by_material);
    for (source, flags) in [("parts.obj", ""), ("props/crate.obj", "--allow uv-overlap")] {
        for format in ["obj", "glb", "mesh", "stl"] {
            scratch.ok(&format!("convert {source} -o out.{format}"));
            assert_eq!(findings_of(&scratch, &format!("out.{format} {flags}")), "", "{source} as {format}");
        }
    }
    assert_eq!(findings_of(&scratch, "parts.obj --surface 1"), "");
}

#[test]
fn walls_cavities_and_neighbours_are_no_faults() {
    let grid = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 2 0 1\nv 2 1 1\nf 1 2 3 4\nf 2 5 6 3\n";
    assert_finds(&format!("{grid}f 1 4 3 2\nf 2 3 6 5\n"), OVERLAPPING, "");
    assert_finds(&format!("{grid}f 4 3 2 1\nf 3 6 5 2\n"), OVERLAPPING, "");
    assert_finds(&(cube(0.0, 3.0, false) + &cube(1.0, 2.0, true)), "", "");
    assert_finds(&format!("o shell\n{}o cavity\n{}", cube(0.0, 3.0, false), cube(1.0, 2.0, true)), "", "");
    assert_finds(&format!("o near\n{0}o far\n{0}", cube(0.0, 1.0, false)), OVERLAPPING, "");
    assert_finds(&format!("o near\n{TRIANGLE}o far\nf 1 2 3\n"), OVERLAPPING, "open-edges 6");
}

#[test]
fn a_mesh_is_judged_once_where_it_first_appears() {
    let mut file = Builder::default();
    let primitive = json!({"attributes": {"POSITION": file.triangle()}});
    let node = |at: i32| json!({"mesh": 0, "translation": [10 + at, 0, 0], "scale": [-2, 1, 1]});
    let scratch =
        Scratch::with("in.gltf", file.finish(primitive, json!({"nodes": (0..1000).map(node).collect::<Value>()})));
    let report = scratch.json(&format!("check --warn all in.gltf {OVERLAPPING}"));
    assert_eq!(finding_counts(&report), "open-edges 3");
    assert_eq!(report["findings"][0]["points"], json!([[10.0, 0.0, 0.0], [8.0, 0.0, 0.0]]));

    scratch.write("cube.obj", cube(0.0, 1.0, false));
    scratch.ok("convert cube.obj -o cube.gltf");
    let mut document = scratch.document("cube.gltf");
    document["nodes"][0]["scale"] = json!([1, -1, 1]);
    scratch.write("cube.gltf", document.to_string());
    assert_eq!(findings_of(&scratch, "cube.gltf"), "");
}

#[test]
fn faults_of_topology_are_mended_by_their_commands() {
    let junction = assert_fix_works("in.obj", cube_with_t_junctions(), "", "t-junctions 2");
    assert_eq!(numbers(&junction["position"]), [0.25, 0.0, 1.0]);
    let stray = assert_fix_works("in.obj", cube_with(0.0, 1.0, |at, corners| face(corners, at == 3)), "", "winding 2");
    assert_eq!(stray["element"], json!({"kind": "triangle", "number": 6}));
    assert_fix_works("in.obj", cube(0.0, 1.0, true), "", "inside-out 1");
    assert_fix_works("in.obj", cube(0.0, 3.0, true) + &cube(1.0, 2.0, false), "", "inside-out 1");
    assert_fix_works("in.obj", cube(0.0, 1.0, false) + "f 1 1 2\nf 4 3 1\n", "", "degenerate 2");
    let twin = assert_fix_works("in.obj", open_cube() + "v 0 0 1\nf 9 6 7 8\n", "", "duplicate-vertices 1");
    assert_eq!(twin["message"], "it equals vertex 4");
}

#[test]
fn a_crack_has_a_command_and_a_hole_has_none() {
    let crack = assert_fix_works("in.obj", open_cube() + "v 0 0 1.00004\nf 9 6 7 8\n", "", "open-edges 4");
    assert_eq!(crack["fix"], "meshtool repair in.obj --weld 0.0001 --in-place");
    let report = Scratch::with("in.obj", open_cube()).json("check --warn all in.obj");
    assert_eq!((finding_counts(&report), &report["findings"][0]["fix"]), ("open-edges 4".to_owned(), &Value::Null));
}

#[test]
fn fins_pinches_and_one_sided_strips() {
    assert_finds(&(cube(0.0, 1.0, false) + "v -1 -1 0\nf 1 5 9\n"), SHEET, "non-manifold 1");
    assert_finds(&(cube(0.0, 1.0, false) + &cube(1.0, 2.0, false)), "--allow duplicate-vertices", "non-manifold 1");
    assert_finds(&(cube(0.0, 1.0, false) + "f 1 3 4\n"), "", "non-manifold 3, self-intersections 1");
    let points = "v 0 0 0\nv 2 0 1\nv 3 2 0\nv 1 3 2\nv -1 2 1\n";
    let scratch = Scratch::with("in.obj", format!("{points}f 1 2 3\nf 3 2 4\nf 3 4 5\nf 5 4 1\nf 5 1 2\n"));
    let report = scratch.json(&format!("check --warn all in.obj {SHEET}"));
    assert_eq!((finding_counts(&report), &report["findings"][0]["fix"]), ("winding 1".to_owned(), &Value::Null));
    assert_eq!(scratch.json("repair in.obj -o out.obj")["turned_triangles"], 0);
}

#[test]
fn faults_of_frames_are_mended_by_their_commands() {
    let sound = Scratch::with("in.gltf", mapped_triangle(UP, Some(ALONG), UVS[2]));
    assert_eq!(findings_of(&sound, "in.gltf"), "open-edges 3");
    for normal in [[0.0; 3], [0.0, 0.0, 2.0], [0.0, 0.6, -0.8]] {
        let finding = assert_fix_works("in.gltf", mapped_triangle(normal, Some(ALONG), UVS[2]), SHEET, "normals 1");
        assert_eq!(
            json!([finding["element"], finding["position"]]),
            json!([{"kind": "vertex", "number": 2}, [0.0, 1.0, 0.0]])
        );
    }
    let tangents = [[0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.0], [0.6, 0.0, 0.8, 1.0], [1.0, 0.0, 0.0, -1.0]];
    for tangent in tangents.map(Some).into_iter().chain([None]) {
        assert_fix_works("in.gltf", mapped_triangle(UP, tangent, UVS[2]), SHEET, "tangents 1");
    }
}

#[test]
fn values_that_are_not_finite_are_found_and_mended() {
    assert_fix_works("in.gltf", mapped_triangle([f32::NAN; 3], Some(ALONG), UVS[2]), SHEET, "non-finite 1");
    assert_fix_works("in.gltf", mapped_triangle(UP, Some([1.0, 0.0, 0.0, f32::NAN]), UVS[2]), SHEET, "non-finite 1");
    assert_fix_works("in.gltf", mapped_triangle(UP, Some(ALONG), [f32::INFINITY, 0.0]), SHEET, "non-finite 1");
    let points = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
    assert_fix_works("in.obj", format!("{points}vn 0 0 1\nvn nan 0 0\nf 1//1 2//1 3//2\n"), SHEET, "non-finite 1");
    assert_fix_works("in.obj", format!("{points}vt 0 0\nvt nan 0\nf 1/1 2/1 3/2\n"), SHEET, "non-finite 1");
    let lost = assert_fix_works("in.obj", cube(0.0, 1.0, false) + "v nan 0 0\nf 1 2 9\n", "", "non-finite 1");
    assert_eq!(json!([lost["element"], lost["position"]]), json!([{"kind": "position", "number": 8}, null]));
    assert_fix_works("in.obj", cube(0.0, 1.0, false) + "v 0 inf 0\n", "", "non-finite 1");

    let scratch = Scratch::with("cube.obj", cube(0.0, 7.0, false));
    for format in ["stl", "ply"] {
        let text = scratch.ok(&format!("convert cube.obj -o - --to {format} --encoding text")).text();
        assert_fix_works(&format!("in.{format}"), text.replacen("7 7 0", "7 nan 0", 1), SHEET, "non-finite 1");
    }
}

#[test]
fn weights() {
    for (joints, weights) in [([0, 1], [0.5, 0.25]), ([0, 1], [1.5, -0.5]), ([1, 1], [0.5, 0.5])] {
        let file = skinned_triangle([joints[0], joints[1], 0, 0], [weights[0], weights[1], 0.0, 0.0]);
        assert_eq!(numbers(&assert_fix_works("in.gltf", file, SHEET, "weights 1")["position"]), [0.0, 1.0, 5.0]);
    }
    let report =
        Scratch::with("in.gltf", skinned_triangle([0; 4], [0.0; 4])).json(&format!("check --warn all in.gltf {SHEET}"));
    assert_eq!((finding_counts(&report), &report["findings"][0]["fix"]), ("weights 1".to_owned(), &Value::Null));
}

#[test]
fn uvs_overlap_unless_they_tile_or_a_second_set_is_sound() {
    let scratch = Scratch::new();
    let painted = scratch.text("props/crate.obj");
    let finding = assert_fix_works("props/in.obj", &painted, "", "uv-overlap 10");
    assert_eq!(finding["fix"], "meshtool gen-uv props/in.obj --uv-set 1 -o props/in.mended.glb");
    scratch.ok("gen-uv props/crate.obj --uv-set 1 -o lit.glb");
    assert_eq!(findings_of(&scratch, "lit.glb --uv-set 0"), "uv-overlap 10");
    scratch.write("props/tiled.obj", painted.replace("0.9", "4"));
    assert_eq!(findings_of(&scratch, "props/tiled.obj"), "");
    assert_eq!(findings_of(&scratch, "props/tiled.obj --uv-set 0"), "uv-overlap 10");
}

#[test]
fn a_missing_texture_is_told_once() {
    let scratch = Scratch::new();
    std::fs::remove_file(scratch.path("props/planks.png")).unwrap();
    let report = scratch.json("check --warn all props/crate.obj --allow uv-overlap");
    assert_eq!((finding_counts(&report), &report["warnings"]), ("missing-texture 1".to_owned(), &json!([])));
    assert_contains(report["findings"][0]["message"].as_str().unwrap(), "planks.png");
    assert_eq!(scratch.ok("check props/crate.obj --allow uv-overlap,missing-texture --strict").stderr, "");
}

#[test]
fn budgets() {
    let scratch = Scratch::new();
    scratch.ok("make sphere -o ball.glb");
    let triangles = scratch.json("info ball.glb")["triangles"].as_u64().unwrap();
    let only = "--allow all --deny max-triangles --max-triangles";
    assert_eq!(findings_of(&scratch, &format!("ball.glb {only} {triangles}")), "");
    assert_fix_works("in.glb", scratch.read("ball.glb"), &format!("{only} {}", triangles / 2), "max-triangles 1");
    let rig = skinned_triangle([1, 0, 0, 0], [1.0, 0.0, 0.0, 0.0]);
    assert_fix_works("in.gltf", &rig, &format!("{SHEET} --max-bones 2"), "max-bones 1");
    scratch.write("rig.gltf", rig);
    assert_eq!(findings_of(&scratch, &format!("rig.gltf {SHEET} --max-bones 3")), "");
    assert!(
        scratch.run(&format!("check rig.gltf {SHEET} --max-bones 1 --json")).lines()[0]["findings"][0]["fix"].is_null()
    );
}
