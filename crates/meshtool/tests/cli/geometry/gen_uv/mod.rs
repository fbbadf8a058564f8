//! `gen-uv`, with each atlas read by another library and checked by brute force.

mod corpus;
mod judges;
mod shapes;

use glam::{DVec3, Vec2};
use serde_json::{Value, json};

use crate::support::atlas::{Page, Triangle};
use crate::support::viewer::{Viewer, assert_same};
use crate::support::{Builder, Scratch, TRIANGLE, assert_contains, column};

const MODES: [&str; 3] = ["charts", "box", "triangles"];

/// Unwraps `obj` at 256 texels, and checks the page and the report.
#[track_caller]
fn unwrap(obj: &str, flags: &str) -> (Page, Value) {
    let scratch = Scratch::with("in.obj", obj);
    let report = scratch.json(&format!("gen-uv in.obj -o out.obj --resolution 256 {flags}"));
    let page = Page::of_obj(&scratch.path("out.obj"));
    page.assert_sound(2.0 / 256.0);
    assert_eq!(report["charts"], page.charts().len());
    assert!((report["coverage"].as_f64().unwrap() - page.coverage()).abs() < 1e-6, "{report}");
    (page, report)
}

#[test]
fn every_mode_lays_curved_and_overlapping_shapes_apart() {
    for obj in [shapes::torus(), shapes::spiral_ramp(), shapes::double_sided(&shapes::tube())] {
        for (mode, most_stretch) in MODES.into_iter().zip([1.005, 1.06, 1.0001]) {
            let (page, report) = unwrap(&obj, &format!("--mode {mode}"));
            assert!((report["stretch"].as_f64().unwrap() - page.stretch()).abs() < 1e-5, "{report}");
            assert!(page.stretch() < most_stretch && page.coverage() > 0.25, "{mode}: {report}");
            assert_eq!(page.charts().len() == page.triangles.len(), mode == "triangles");
            let density = page.coverage() / page.triangles.iter().map(Triangle::area).sum::<f64>();
            for chart in page.charts() {
                let own = chart.coverage() / chart.triangles.iter().map(Triangle::area).sum::<f64>();
                assert!((own / density - 1.0).abs() < 1e-3, "{mode}");
            }
        }
    }
}

#[test]
fn a_tube_unrolls_without_stretch_within_the_chart_angle() {
    let counts = [10.0, 40.0, 100.0].map(|angle: f64| {
        let (page, _) = unwrap(&shapes::tube(), &format!("--chart-angle {angle}"));
        assert!(page.stretch() < 1.000_01);
        for chart in page.charts() {
            let mean = chart.triangles.iter().map(Triangle::facing).sum::<DVec3>();
            assert!(chart.triangles.iter().all(|it| it.facing().angle_between(mean).to_degrees() < angle + 0.01));
        }
        page.charts().len()
    });
    assert!(counts[0] > counts[1] && counts[1] > counts[2], "{counts:?}");
}

#[test]
fn a_square_fills_the_page_exactly_up_to_the_padding() {
    let scratch = Scratch::with("in.obj", "v 0 0 0\nv 3 0 0\nv 3 3 0\nv 0 3 0\nf 1 2 3 4\n");
    let report = scratch.json("gen-uv in.obj -o out.obj --resolution 100 --padding 5");
    assert!((Page::of_obj(&scratch.path("out.obj")).coverage() - 0.81).abs() < 1e-6);
    assert!((report["atlases"][0]["texels_per_unit"].as_f64().unwrap() - 30.0).abs() < 1e-9);
    assert_eq!(scratch.text("out.obj").lines().filter(|line| line.starts_with("f ")).count(), 1);
}

#[test]
fn a_long_strip_is_cut_to_fill_the_page() {
    let (page, _) = unwrap(&shapes::grid([64, 4], |u, v| DVec3::new(16.0 * u, v, 0.0)), "");
    assert!(page.coverage() > 0.8, "{}", page.coverage());
}

#[test]
fn specks_get_the_least_cell() {
    let obj = format!("{TRIANGLE}v 0 0 1\nv 0.0001 0 1\nv 0 0.0001 1\nv 1 0 1.00001\nf 4 5 6\nf 4 7 5\n");
    for mode in MODES {
        for (flag, least) in [("", 1.0 / 256.0), ("--min-cell 0.05", 0.05)] {
            let (page, report) = unwrap(&obj, &format!("--mode {mode} {flag}"));
            assert!(page.charts().iter().all(|chart| chart.extent().min_element() >= least), "{mode} {flag}");
            assert_eq!(report["atlases"][0]["enlarged"], page.charts().len() - 1);
        }
    }
}

#[test]
fn what_cannot_fit_names_the_least_resolution_that_does() {
    let scratch = Scratch::with("in.obj", shapes::torus());
    for flags in ["--padding 4", "--padding 3 --min-cell 0.02"] {
        let line =
            |resolution: u32| format!("gen-uv in.obj -o out.obj --mode triangles {flags} --resolution {resolution}");
        let error = scratch.error(&line(16));
        let enough: u32 = error.split("--resolution ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        assert_contains(&scratch.error(&line(enough - 1)), &format!("use --resolution {enough}"));
        scratch.ok(&line(enough));
        Page::of_obj(&scratch.path("out.obj")).assert_sound(3.0 / f64::from(enough));
    }
    assert_contains(&scratch.error("gen-uv in.obj -o a.obj --mode triangles --min-cell 0.3"), "lower --min-cell");
    assert!(!scratch.path("a.obj").exists());
}

#[test]
fn assume_hull_gives_six_charts_or_refuses() {
    assert_eq!(unwrap(&shapes::ball(), "--mode box --assume-hull").1["charts"], 6);
    let scratch = Scratch::with("in.obj", shapes::torus());
    assert_contains(&scratch.error("gen-uv in.obj -o out.obj --mode box --assume-hull"), "not convex");
    for flags in ["--assume-hull", "--mode box --chart-angle 30", "--min-cell 4", "--resolution 0"] {
        assert_eq!(scratch.run(&format!("gen-uv in.obj -o out.obj {flags}")).code, 2, "{flags}");
    }
}

/// Few points on a coarse grid give repeated, collapsed, collinear and crossing triangles, and crowded edges.
#[test]
fn tangles_of_triangles_are_laid_apart() {
    let mut random = fastrand::Rng::with_seed(11);
    for round in 0..24 {
        let mut obj = String::new();
        for _ in 0..14 {
            let [x, y, z] = [4, 4, 1 + round % 3].map(|size| f64::from(random.u32(..size)));
            obj += &format!("v {x} {y} {}\n", z + if random.bool() { 1e-6 } else { 0.0 });
        }
        for _ in 0..60 {
            obj += &format!("f {} {} {}\n", random.u32(1..=14), random.u32(1..=14), random.u32(1..=14));
        }
        let scratch = Scratch::with("in.obj", obj);
        scratch.ok(&format!("gen-uv in.obj -o out.obj --resolution 200 --mode {}", MODES[round as usize / 8]));
        Page::of_obj(&scratch.path("out.obj")).assert_sound(2.0 / 200.0);
    }
}

#[test]
fn only_the_chosen_set_changes_on_a_skinned_and_morphed_mesh() {
    let scratch = Scratch::new();
    let report = scratch.json("gen-uv characters/arm.gltf --uv-set 1 -o out.glb");
    assert!(report["vertices_added"].as_u64().unwrap() > 0);
    let [before, after] = ["characters/arm.gltf", "out.glb"].map(|name| Viewer::open(&scratch.path(name)));
    for at in [None, Some((0, 0.5)), Some((1, 0.5))] {
        assert_same(&after.triangles(at), &before.triangles(at), 0.0, at);
    }
    let by_corner = |name: &str| {
        let surface = scratch.scene(name).meshes.remove(0).surfaces.remove(0);
        let row = |&it: &u32| {
            let it = it as usize;
            (surface.uv_sets[0][it], surface.normals[it], surface.morphs[0].positions[it])
        };
        surface.position_indices.iter().map(row).collect::<Vec<(Vec2, _, _)>>()
    };
    assert_eq!(by_corner("out.glb"), by_corner("characters/arm.gltf"));
    Page::of_glb(&scratch.path("out.glb"), 1)[0].assert_sound(2.0 / 1024.0);
    assert_eq!(scratch.json("gen-uv out.glb --uv-set 1 -o again.glb")["vertices_added"], 0);
}

#[test]
fn density_is_even_as_the_node_scales_the_mesh_and_sets_have_no_gap() {
    let mut builder = Builder::default();
    let primitive = json!({"attributes": {"POSITION": builder.triangle()}});
    let nodes = json!({"nodes": [{"mesh": 0, "scale": [5, 1, 1]}]});
    let scratch = Scratch::with("in.gltf", builder.finish(primitive, nodes));
    scratch.ok("gen-uv in.gltf --uv-set 1 -o out.glb");
    let [corner, right, up] = Page::of_glb(&scratch.path("out.glb"), 1)[0].triangles[0].uvs;
    assert!((corner.distance(right) / corner.distance(up) - 5.0).abs() < 1e-4);
    assert!(scratch.document("out.glb")["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_0"].is_u64());
}

#[test]
fn surfaces_share_their_meshs_atlas_unless_asked() {
    let obj = "o pair\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nusemtl a\nf 1 2 3\nusemtl b\nf 1 4 2\no wire\nl 3 4\n";
    let scratch = Scratch::with("in.obj", obj);
    let names =
        |flags: &str| json!(column(&scratch.json(&format!("gen-uv in.obj -o out.glb {flags}"))["atlases"], "name"));
    assert_eq!(names("--per-surface"), json!(["pair", "pair"]));
    assert_eq!(names("--surface 1"), json!(["pair"]));
    let attributes = scratch.document("out.glb")["meshes"][0]["primitives"].clone();
    assert!(attributes[0]["attributes"]["TEXCOORD_0"].is_null() && attributes[1]["attributes"]["TEXCOORD_0"].is_u64());
    assert_eq!(scratch.warnings("gen-uv in.obj -o out.obj").last().unwrap(), "skipped");
    Page::of_obj(&scratch.path("out.obj")).assert_sound(2.0 / 1024.0);
    assert_contains(&scratch.error("gen-uv in.obj -o out.obj --surface wire"), "no-geometry");
}

#[test]
fn per_file_puts_meshes_on_one_page_at_one_density() {
    let obj = format!("o small\n{TRIANGLE}o large\nv 0 0 1\nv 3 0 1\nv 0 3 1\nf 4 5 6\n");
    let (page, report) = unwrap(&obj, "--per-file");
    assert!(page.stretch() < 1.000_01 && report["atlases"].as_array().unwrap().len() == 1);
}

#[test]
fn an_atlas_that_is_of_little_use_gets_a_warning() {
    let scratch = Scratch::with("line.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\nf 1 1 2\n");
    assert_eq!(scratch.warnings("gen-uv line.obj -o out.obj"), ["suspicious"]);
    scratch.write("ball.obj", shapes::ball());
    assert_eq!(scratch.warnings("gen-uv ball.obj -o out.obj --mode triangles --resolution 50"), ["target-missed"]);
}

#[test]
fn stale_tangents_are_named() {
    let scratch = Scratch::new();
    scratch.ok("gen-tangents characters/arm.gltf -o in.glb");
    assert_eq!(scratch.warnings("gen-uv in.glb -o out.glb"), ["suspicious"]);
    assert!(scratch.warnings("gen-uv in.glb -o out.glb --uv-set 1").is_empty());
}

#[test]
fn the_thread_count_changes_no_byte() {
    let scratch = Scratch::with("in.obj", shapes::torus());
    for mode in MODES {
        let [one, five] = [1, 5].map(|threads| scratch.ok(&format!("gen-uv in.obj -o - --mode {mode} -j {threads}")));
        assert!(one.stdout == five.stdout, "{mode}");
    }
}
