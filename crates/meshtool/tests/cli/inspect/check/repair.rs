//! What `repair` keeps.

use mesh_core::glam::{Vec2, Vec3, Vec4};
use serde_json::json;

use super::{cube, cube_with, cube_with_t_junctions, face, finding_counts};
use crate::support::{Builder, Scratch};

fn faces(obj: &str) -> Vec<usize> {
    obj.lines().filter(|line| line.starts_with("f ")).map(|line| line.split(' ').count() - 1).collect()
}

#[test]
fn a_sound_file_comes_out_as_it_is_converted() {
    let scratch = Scratch::with("cube.obj", cube(0.0, 1.0, false));
    for source in ["cube.obj", "props/crate.obj", "characters/arm.gltf", "characters/arm_z_up.mesh"] {
        for format in ["obj", "glb", "mesh", "ply", "stl"] {
            scratch.ok(&format!("convert {source} -o a/out.{format}"));
            scratch.ok(&format!("repair {source} --orient solids -o b/out.{format}"));
            assert!(
                scratch.read(format!("a/out.{format}")) == scratch.read(format!("b/out.{format}")),
                "{source} as {format}"
            );
        }
    }
}

#[test]
fn polygons_and_smoothing_groups_stay_and_a_second_run_changes_nothing() {
    let obj = cube_with_t_junctions().replacen("f ", "s 3\nf ", 1).replace("f 9 6 7 10", "s 4\nf 10 7 6 9\nf 1 1 2");
    let scratch = Scratch::with("in.obj", obj);
    let report = scratch.json("repair in.obj -o a/out.obj");
    let counted = ["t_junctions", "turned_triangles", "degenerate_triangles"].map(|key| report[key].clone());
    assert_eq!(counted, [2, 2, 1]);
    let mended = scratch.text("a/out.obj");
    assert_eq!(faces(&mended), [4, 5, 4, 5, 4, 4, 4]);
    assert_eq!(mended.lines().filter(|line| line.starts_with("v ")).count(), 10);
    assert_eq!(scratch.scene("a/out.obj").meshes[0].surfaces[0].smoothing_groups[..], [&[3; 14][..], &[4; 2]].concat());
    assert_eq!(scratch.json("cook a/out.obj --no-repair -o out.cooked")["shapes"][0]["volume"], 1.0);
    for format in ["obj", "glb", "mesh", "ply", "stl"] {
        scratch.ok(&format!("repair in.obj -o a/out.{format}"));
        scratch.ok(&format!("repair a/out.{format} -o b/out.{format}"));
        assert!(scratch.read(format!("a/out.{format}")) == scratch.read(format!("b/out.{format}")), "{format}");
        assert_eq!(finding_counts(&scratch.json(&format!("check --warn all a/out.{format}"))), "", "{format}");
    }
}

#[test]
fn a_split_edge_gets_the_values_that_were_drawn_there() {
    let mut file = Builder::default();
    let points = [[0.0, 0.0], [4.0, 0.0], [0.0, 4.0], [0.0, 0.0], [1.0, -1.0], [1.0, 0.0]];
    let at_second = |other: f32, second: f32| [other, second, other, other, other, other];
    let attributes = json!({
        "POSITION": file.floats(&points.map(|[x, y]| [x, y, 0.0])),
        "NORMAL": file.floats(&at_second(0.0, 1.0).map(|it| [0.6 * it, 0.0, 1.0 - 0.2 * it])),
        "TANGENT": file.floats(&at_second(0.0, 1.0).map(|it| [1.0 - 0.2 * it, 0.0, -0.6 * it, -1.0])),
        "TEXCOORD_0": file.floats(&at_second(0.5, 1.0).map(|it| [it, 0.25])),
        "TEXCOORD_1": file.floats(&at_second(0.0, 8.0).map(|it| [1.0, it])),
        "COLOR_0": file.floats(&at_second(1.0, 0.0).map(|it| [it, 0.5, 0.0, 1.0])),
        "JOINTS_0": file.accessor(&at_second(0.0, 1.0).map(|it| [it as u8, 0, 0, 0]), 5121, "VEC4"),
        "WEIGHTS_0": file.floats(&[[1.0, 0.0, 0.0, 0.0]; 6]),
        "_HEAT": file.floats(&at_second(10.0, 50.0).map(|it| [it])),
        "_LABEL": file.accessor(&at_second(7.0, 99.0).map(|it| [it as u16; 2]), 5123, "VEC2"),
        "_SHARE": file.accessor(&at_second(-100.0, 100.0).map(|it| [it as i8; 4]), 5120, "VEC4"),
    });
    file.accessors.last_mut().unwrap()["normalized"] = true.into();
    let targets = json!([{"POSITION": file.floats(&at_second(0.0, 2.0).map(|it| [0.0, 0.0, it]))}]);
    let rig = json!({"nodes": [{"mesh": 0, "skin": 0}, {"children": [2]}, {}], "skins": [{"joints": [1, 2]}]});
    let scratch = Scratch::with("in.gltf", file.finish(json!({"attributes": attributes, "targets": targets}), rig));
    assert_eq!(scratch.json("repair in.gltf -o out.glb")["t_junctions"], 1);

    let surface = &scratch.scene("out.glb").meshes[0].surfaces[0];
    let new = *surface.triangles()[0].iter().find(|&&it| surface.positions[it as usize] == Vec3::X).unwrap() as usize;
    assert_eq!([surface.uv_sets[0][new], surface.uv_sets[1][new]], [Vec2::new(0.625, 0.25), Vec2::new(1.0, 2.0)]);
    assert_eq!(surface.color_sets[0][new], Vec4::new(0.75, 0.5, 0.0, 1.0));
    assert_eq!(surface.weights.as_ref().unwrap().of(new).collect::<Vec<_>>(), [(0, 0.75), (1, 0.25)]);
    assert_eq!(surface.morphs[0].positions[new], Vec3::Z * 0.5);
    assert!(surface.normals[new].abs_diff_eq(Vec3::new(0.15, 0.0, 0.95).normalize(), 1e-6));
    assert!(surface.tangents[new].abs_diff_eq(Vec3::new(0.95, 0.0, -0.15).normalize().extend(-1.0), 1e-6));
    let row = |name: &str| &surface.custom.iter().find(|it| it.name == name).unwrap().data[4 * new..][..4];
    assert_eq!([row("_HEAT"), row("_LABEL"), row("_SHARE")], [&20f32.to_le_bytes(), &[7, 0, 7, 0], &[-50i8 as u8; 4]]);
}

#[test]
fn a_turned_face_has_outward_normals_and_the_bitangent_that_it_had() {
    let scratch = Scratch::with(
        "stray.obj",
        Scratch::new().text("props/crate.obj").replace("8/1/6 7/2/6 6/3/6 5/4/6", "5/4/6 6/3/6 7/2/6 8/1/6"),
    );
    // In the first only the winding is wrong, and in the second the normal too.
    scratch.ok("gen-tangents stray.obj -o 0.glb");
    scratch.ok("run --step 'gen-normals --flat' --step gen-tangents stray.obj -o 1.glb");
    for name in ["0.glb", "1.glb"] {
        assert_eq!(
            finding_counts(&scratch.json(&format!("check --warn all {name} --allow uv-overlap,missing-texture"))),
            "winding 2"
        );
        scratch.ok(&format!("repair {name} -o out.glb"));
        let [before, after] = [name, "out.glb"].map(|name| scratch.scene(name).meshes[0].surfaces[1].clone());
        let bitangent = |it: &mesh_core::Surface| it.normals[0].cross(it.tangents[0].truncate()) * it.tangents[0].w;
        assert_eq!((&after.normals[..], bitangent(&after)), (&[Vec3::Y; 4][..], bitangent(&before)));
        assert_eq!(after.uv_sets, before.uv_sets);
    }
    scratch.ok("repair props/crate.obj --flip-normals -o flipped.glb");
    assert_eq!(scratch.scene("flipped.glb").meshes[0].surfaces[1].normals[0], -Vec3::Y);
    assert_eq!(finding_counts(&scratch.json("check --warn all flipped.glb --allow uv-overlap")), "inside-out 1");
}

#[test]
fn what_a_viewer_shows_is_not_dropped() {
    let mut file = Builder::default();
    let primitive =
        json!({"attributes": {"POSITION": file.floats(&[[0.0; 3]; 3])}, "targets": [{"POSITION": file.triangle()}]});
    let scratch = Scratch::with("opens.gltf", file.finish(primitive, json!({})));
    assert_eq!(finding_counts(&scratch.json("check --warn all opens.gltf")), "");
    scratch.ok("repair opens.gltf -o out.glb");
    assert_eq!(scratch.scene("out.glb").triangle_count(), 1);

    let stray = cube_with(0.0, 1.0, |at, corners| face(corners, at == 1));
    scratch.write("layered.obj", format!("usemtl wall\n{stray}usemtl decal\nf 7 6 8\nf 7 6 8\n"));
    assert_eq!(finding_counts(&scratch.json("check --warn all layered.obj")), "winding 2, degenerate 1");
    scratch.ok("repair layered.obj -o out.glb");
    let decal = &scratch.scene("out.glb").meshes[0].surfaces[1];
    let [[a, b, c]] = [decal.triangles()[0].map(|it| decal.positions[it as usize])];
    assert_eq!((decal.triangles().len(), (b - a).cross(c - a)), (1, Vec3::Z));
}

#[test]
fn only_the_chosen_surfaces_and_parts_are_turned() {
    let strays = cube_with(0.0, 1.0, |at, corners| format!("usemtl m{at}\n{}", face(corners, at < 2)));
    let scratch = Scratch::with("in.obj", strays);
    assert_eq!(scratch.json("repair in.obj --surface m1 -o out.obj")["turned_triangles"], 2);
    let report = scratch.json("check --warn all out.obj");
    assert_eq!(
        (finding_counts(&report), report["findings"][0]["surface"].as_str()),
        ("winding 2".to_owned(), Some("m0"))
    );

    let bowl = cube_with(2.0, 3.0, |at, corners| if at == 1 { String::new() } else { face(corners, true) });
    scratch.write("in.obj", cube(0.0, 1.0, true) + &bowl);
    let oriented = |orient: &str| {
        scratch.json(&format!("repair in.obj --orient {orient} -o out.obj"))["oriented_triangles"].clone()
    };
    assert_eq!(["keep", "solids", "outward"].map(oriented), [0, 12, 22]);
}
