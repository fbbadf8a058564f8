//! Models far from the origin keep their precision in every format.

use mesh_core::glam::{DMat3, DVec3};
use serde_json::json;

use crate::support::{Builder, Scratch, TRIANGLE, assert_contains, numbers};

const KEPT: f64 = 1e-4;

/// A tetrahedron in UTM coordinates, `size` metres wide and `east` metres from the others.
fn corners(size: f64, east: f64) -> [DVec3; 4] {
    let steps = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z];
    steps.map(|step| ((DVec3::new(500_123.456_7 + east, 5_400_000.123_4, 312.987_6) + step * size) * 1e4).round() / 1e4)
}

fn obj(objects: &[[DVec3; 4]]) -> String {
    let mut text = String::new();
    for (number, corners) in objects.iter().enumerate() {
        text += &format!("o part{number}\n");
        text.extend(corners.map(|DVec3 { x, y, z }| format!("v {x} {y} {z}\n")));
        text += "f -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1\n";
    }
    text
}

/// The world positions in a file. Text and PLY are parsed here, and a GLB by the `gltf` crate.
fn points(scratch: &Scratch, name: &str) -> Vec<DVec3> {
    let bytes = scratch.read(name);
    match name.rsplit('.').next().unwrap() {
        "obj" | "stl" => {
            let text = String::from_utf8(bytes).unwrap();
            let rows = text.lines().filter_map(|line| line.strip_prefix("v ").or(line.trim().strip_prefix("vertex ")));
            rows.map(|row| DVec3::from_slice(&Vec::from_iter(row.split(' ').map(|it| it.parse().unwrap())))).collect()
        }
        "ply" => {
            let start = bytes.windows(11).position(|it| it == b"end_header\n").unwrap() + 11;
            let header = std::str::from_utf8(&bytes[..start]).unwrap();
            assert_contains(header, "property double x");
            let count = header.split("element vertex ").nth(1).unwrap().lines().next().unwrap().parse().unwrap();
            let size = 24 + 4 * header.matches("property float").count();
            bytes[start..].chunks(size).take(count).map(|row| bytemuck::pod_read_unaligned(&row[..24])).collect()
        }
        _ => {
            let (file, document) = (gltf::Gltf::from_slice(&bytes).unwrap(), scratch.document(name));
            let mut pending = Vec::from_iter(file.scenes().next().unwrap().nodes().map(|node| (node, DVec3::ZERO)));
            let mut points = Vec::new();
            while let Some((node, above)) = pending.pop() {
                // The crate rounds a node's numbers to 32 bits, so they are taken from the JSON.
                let json = &document["nodes"][node.index()];
                assert!(["rotation", "scale", "matrix"].iter().all(|key| json.get(key).is_none()));
                let place = above + json.get("translation").map_or(DVec3::ZERO, |it| DVec3::from_slice(&numbers(it)));
                pending.extend(node.children().map(|child| (child, place)));
                for primitive in node.mesh().iter().flat_map(|mesh| mesh.primitives()) {
                    let accessor = primitive.get(&gltf::Semantic::Positions).unwrap();
                    let rows =
                        &file.blob.as_ref().unwrap()[accessor.view().unwrap().offset()..][..12 * accessor.count()];
                    let rows = rows.chunks(12).map(bytemuck::pod_read_unaligned::<[f32; 3]>);
                    points.extend(rows.map(|row| place + DVec3::from(row.map(f64::from))));
                }
            }
            points
        }
    }
}

#[track_caller]
fn assert_same(found: &[DVec3], expected: &[DVec3], context: &str) {
    for (these, those) in [(found, expected), (expected, found)] {
        for point in these {
            let gap = those.iter().map(|other| other.distance(*point)).fold(f64::INFINITY, f64::min);
            assert!(gap < KEPT, "{context}: {point} is off by {gap}");
        }
    }
}

#[test]
fn every_pair_of_formats_keeps_a_tenth_of_a_millimetre() {
    let expected = corners(700.0123, 0.0);
    let scratch = Scratch::with("in.obj", obj(&[expected]));
    let outputs = ["obj", "ply", "glb", "stl --encoding text"];
    for first in outputs {
        scratch.ok(&format!("convert in.obj --strict -o a.{first}"));
        for second in outputs {
            let line = format!("convert a.{} --strict -o b.{second}", &first[..3]);
            scratch.ok(&line);
            assert_same(&points(&scratch, &format!("b.{}", &second[..3])), &expected, &line);
        }
        scratch.ok(&format!("diff in.obj a.{}", &first[..3]));
    }
    for flag in ["", "--recenter"] {
        assert_contains(
            &scratch.ok(&format!("convert in.obj {flag} -o - --to obj")).text(),
            "v 500123.4567 5400000.1234 312.9876\n",
        );
    }
}

#[test]
fn so_does_every_command_even_across_a_city() {
    let objects = [corners(20.0123, 0.0), corners(30.0456, 1500.0)];
    let scratch = Scratch::with("in.obj", obj(&objects));
    let commands = [
        "weld",
        "repair",
        "optimize",
        "gen-normals",
        "gen-uv",
        "textures",
        "prune",
        "simplify --ratio 1",
        "pose",
        "transform --flatten",
        "merge --single",
        "rename --sort",
        "extract --surface *",
        "cook",
        "cook --per-node --shape convex",
    ];
    for input in ["in.obj", "in.glb"] {
        scratch.ok("convert in.obj -o in.glb");
        for command in commands {
            for output in ["a.obj", "a.glb"] {
                let line = format!("{command} {input} -o {output} --strict");
                scratch.ok(&line);
                assert_same(&points(&scratch, output), objects.as_flattened(), &line);
            }
        }
    }
    scratch.ok("cook in.obj -o a.cooked");
    scratch.ok("convert a.cooked -o a.obj");
    assert_same(&points(&scratch, "a.obj"), objects.as_flattened(), ".cooked");

    let city = [corners(20.0123, 0.0), corners(30.0456, 40_000.0)];
    scratch.write("city.obj", obj(&city));
    for output in ["a.obj", "a.ply", "a.glb"] {
        assert!(!scratch.warnings(&format!("weld city.obj -o {output}")).contains(&"precision-loss".to_owned()));
        assert_same(&points(&scratch, output), city.as_flattened(), output);
    }
    scratch.write("terrain.obj", obj(&[corners(40_000.012_3, 0.0)]));
    assert_eq!(scratch.warnings("convert terrain.obj -o a.glb"), ["precision-loss"]);
}

#[test]
fn moving_to_and_from_a_survey_rounds_nothing() {
    let (far, shift) = (corners(2.0123, 0.0), DVec3::new(500_000.0, 5_400_000.0, 0.0));
    let near = far.map(|point| point - shift);
    let scratch = Scratch::with("far.obj", obj(&[far]));
    scratch.write("near.obj", obj(&[near]));
    let turned = far.map(|point| DMat3::from_rotation_z(30f64.to_radians()) * point);
    let centered = far.map(|point| point - far[0] - 2.0123 / 2.0);
    let cases = [
        ("near.obj --translate 500000,5400000,0", far),
        ("far.obj --translate -500000,-5400000,0", near),
        ("far.obj --surface 0 --translate 0.001,0,0", far.map(|point| point + DVec3::X * 0.001)),
        ("far.obj --rotate 0,0,30", turned),
        ("far.obj --origin center", centered),
        ("far.obj --up-in z --up-out y --scale 2", far.map(|DVec3 { x, y, z }| DVec3::new(x, z, -y) * 2.0)),
    ];
    for (arguments, expected) in cases {
        for output in ["a.obj", "a.glb"] {
            scratch.ok(&format!("transform {arguments} -o {output} --strict"));
            assert_same(&points(&scratch, output), &expected, arguments);
        }
    }
}

#[test]
fn something_at_the_origin_changes_nothing() {
    let expected = corners(0.2123, 0.0);
    let scratch = Scratch::with("stray.obj", format!("v 0 0 0\n{}", obj(&[expected])));
    for output in ["a.obj", "a.glb"] {
        scratch.ok(&format!("weld stray.obj -o {output} --strict"));
        assert_same(&points(&scratch, output), &expected, output);
    }
    assert_contains(&scratch.error("convert stray.obj -o a.stl"), "--recenter");

    scratch.write("marker.obj", TRIANGLE);
    scratch.ok("merge a.glb marker.obj -o both.glb");
    let both = [&expected[..], &[DVec3::ZERO, DVec3::X, DVec3::Y]].concat();
    for line in [
        "convert -o b.obj",
        "pose -o b.glb",
        "transform --flatten -o b.glb",
        "merge -o b.obj",
        "cook --per-node -o b.glb",
    ] {
        scratch.ok(&format!("{line} both.glb --strict"));
        assert_same(&points(&scratch, &line[line.len() - 5..]), &both, line);
    }
    assert!(
        scratch.warnings("cook both.glb -o a.cooked --allow precision-loss").contains(&"precision-loss".to_owned())
    );
    assert_contains(&scratch.error("convert both.glb -o a.stl"), "cannot-hold");
}

#[test]
fn clips_and_skins_go_to_a_far_place_and_back() {
    let shift = DVec3::new(500_000.0, 5_400_000.0, 0.0);
    for input in ["characters/arm.gltf", "fbx/crane.fbx"] {
        let scratch = Scratch::new();
        let posed = |name: &str| {
            scratch.ok(&format!("pose {name} --animation 0 --time 0.4 -o posed.obj"));
            points(&scratch, "posed.obj")
        };
        let expected = posed(input);
        for flags in ["", "--flatten"] {
            scratch.ok(&format!("transform {input} --translate 500000,5400000,0 {flags} --keep-axes -o far.glb"));
            assert_same(&Vec::from_iter(posed("far.glb").iter().map(|it| it - shift)), &expected, input);
            scratch.ok("transform far.glb --translate -500000,-5400000,0 -o back.glb");
            assert_same(&posed("back.glb"), &expected, input);
        }
    }
}

#[test]
fn measurements_keep_their_digits_too() {
    let expected = corners(1.0, 0.0);
    let scratch = Scratch::with("a.obj", obj(&[expected]).replace("f -3 -2 -1\n", "f -3 -2 -1\nf -3 -2 -1\n"));
    assert_eq!(scratch.json("bounds a.obj")["min"], json!([500_123.456_7, 5_400_000.123_4, 312.987_6]));
    let hit = scratch.json("raycast a.obj --start 500123.5567,5400000.3234,400 --end 500123.5567,5400000.3234,0");
    assert_same(&[DVec3::from_slice(&numbers(&hit["point"]))], &[expected[0] + DVec3::new(0.1, 0.2, 0.7)], "hit");
    let findings = scratch.json("check --warn all a.obj")["findings"].clone();
    let repeat = findings.as_array().unwrap().iter().find(|it| it["points"].as_array().unwrap().len() == 3).unwrap();
    let shown = Vec::from_iter(repeat["points"].as_array().unwrap().iter().map(|it| DVec3::from_slice(&numbers(it))));
    assert_same(&shown, &expected[1..], "finding");

    scratch
        .write("b.obj", scratch.text("a.obj").replace("500123.", "0.").replace("500124.", "1.").replace("540000", ""));
    scratch.ok("preview a.obj -o a.png --size 64");
    scratch.ok("preview b.obj -o b.png --size 64");
    let [far, near] = ["a.png", "b.png"].map(|name| image::load_from_memory(&scratch.read(name)).unwrap().into_rgb8());
    assert!(far.pixels().zip(near.pixels()).filter(|(a, b)| a[0].abs_diff(b[0]) > 20).count() < 5);
}

#[test]
fn a_format_without_the_digits_is_refused_or_recentred() {
    let expected = corners(2.0123, 0.0);
    let scratch = Scratch::with("in.obj", obj(&[expected]));
    for output in ["a.stl", "a.mesh"] {
        let error = scratch.error(&format!("convert in.obj -o {output}"));
        assert!(error.starts_with("cannot-hold") && error.contains("--recenter") && !scratch.path(output).exists());
        assert_eq!(scratch.warnings(&format!("convert in.obj -o {output} --allow precision-loss")), ["precision-loss"]);

        let report = scratch.json(&format!("simplify in.obj --lods 1 -o {output} --recenter --strict"));
        let offset = DVec3::from_slice(&numbers(&report["offset"]));
        for name in [output.to_owned(), output.replace('.', ".lod1.")] {
            let scene = scratch.scene(&name);
            let stored = Vec::from_iter(scene.surfaces().flat_map(|it| it.positions.iter()).map(|it| it.as_dvec3()));
            assert!(stored.iter().all(|point| point.length() < 4.0));
            assert_same(&Vec::from_iter(stored.iter().map(|point| point + offset)), &expected, &name);
        }
    }
}

#[test]
fn far_floats_that_were_never_rounded_pass_and_keep_all_their_digits() {
    let scratch = Scratch::with("a.obj", "v 500000.125 0 0\nv 500001.03125 0 0\nv 500000 1 0\nf 1 2 3\n");
    scratch.ok("convert a.obj -o a.stl --strict");
    assert_contains(&scratch.ok("convert a.stl -o - --to obj").text(), "v 500000.125 0 0\nv 500001.03125 0 0\n");
}

#[test]
fn a_node_at_a_scale_near_zero_grows_to_its_full_size_in_a_mesh_file() {
    for scale in [[1.0, 1.0, 0.0], [1.0, 1.0, 1e-12], [1e-12; 3], [1e-4; 3]] {
        let mut builder = Builder::default();
        let positions = builder.floats(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 1.0]]);
        let sampler = json!({"input": builder.floats(&[[0.0], [1.0]]), "output": builder.floats(&[scale, [1.0; 3]])});
        let rest = json!({
            "nodes": [{"mesh": 0, "translation": [0, 0, 10], "scale": scale}],
            "animations": [{"samplers": [sampler], "channels": [{"sampler": 0, "target": {"node": 0, "path": "scale"}}]}],
        });
        let scratch = Scratch::with("a.gltf", builder.finish(json!({"attributes": {"POSITION": positions}}), rest));
        assert_eq!(scratch.warnings("convert a.gltf -o a.mesh"), ["lost-skin"]);
        scratch.ok("pose a.mesh --time 1 --match-axes -o a.obj");
        let expected = [[0.0, 0.0, 10.0], [1.0, 0.0, 10.0], [0.0, 1.0, 11.0]].map(DVec3::from);
        assert_same(&points(&scratch, "a.obj"), &expected, &format!("{scale:?}"));
    }
}

#[test]
fn one_mesh_that_spans_the_origin_and_a_survey_is_refused() {
    let scratch = Scratch::with("a.obj", obj(&[[DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z], corners(10.0, 0.0)]));
    for line in ["merge a.obj -o a.glb", "cook a.obj -o a.cooked"] {
        assert!(scratch.error(line).starts_with("cannot-hold"), "{line}");
        scratch.ok(&format!("{line} --allow precision-loss"));
    }
}
