//! `repair --fill-holes` and `--solid`, and the rules that they mend.

use mesh_core::glam::{Vec2, Vec3};
use serde_json::json;

use super::{cube, finding_counts, open_cube, run_fix};
use crate::support::viewer::{obj_triangles, volume};
use crate::support::{Builder, Scratch, assert_contains, numbers};

const SOLID_RULES: &str = "--profile solid --allow normals";

fn findings(scratch: &Scratch, file: &str) -> String {
    finding_counts(&scratch.json(&format!("check {file} {SOLID_RULES}")))
}

fn assert_volume(scratch: &Scratch, file: &str, expected: f32) {
    scratch.ok(&format!("convert {file} -o volume.obj"));
    let actual = volume(&obj_triangles(&scratch.path("volume.obj")));
    assert!((actual - expected).abs() < 1e-4 * expected, "{file}: {actual}, not {expected}");
}

/// Two cubes with two materials, whose UVs are their X and Y, and a third inside the first.
fn overlapping_cubes() -> Scratch {
    let textured = |obj: String| {
        let line = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            ["v", x, y, _] => format!("{line}\nvt {x} {y}\n"),
            ["f", ref corners @ ..] => {
                format!("f {}\n", Vec::from_iter(corners.iter().map(|it| format!("{it}/{it}"))).join(" "))
            }
            _ => unreachable!(),
        };
        obj.lines().map(line).collect::<String>()
    };
    let [red, blue, inner] = [cube(0.0, 1.0, false), cube(0.5, 1.5, false), cube(0.1, 0.3, false)].map(textured);
    let obj = format!("mtllib in.mtl\no red\nusemtl red\n{red}o blue\nusemtl blue\n{blue}o inner\nusemtl red\n{inner}");
    let scratch = Scratch::with("in.obj", obj);
    scratch.write("in.mtl", "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\n");
    scratch
}

/// A glTF file that shows a unit cube at each of `nodes`.
fn cubes_at(nodes: serde_json::Value) -> Scratch {
    let scratch = Scratch::with("cube.obj", cube(0.0, 1.0, false));
    let corners = obj_triangles(&scratch.path("cube.obj")).concat();
    let mut file = Builder::default();
    let positions =
        crate::support::rigs::accessor_with_bounds(&mut file, &Vec::from_iter(corners.iter().map(Vec3::to_array)));
    let roots = Vec::from_iter(0..nodes.as_array().unwrap().len());
    let rest = json!({"nodes": nodes, "scenes": [{"nodes": roots}]});
    scratch.write("in.gltf", file.finish(json!({"attributes": {"POSITION": positions}}), rest));
    scratch
}

#[test]
fn overlapping_and_inner_shells_are_found_and_the_suggested_fix_unites_them() {
    let scratch = overlapping_cubes();
    assert_eq!(finding_counts(&scratch.json("check in.obj")), "");
    let report = scratch.json(&format!("check in.obj {SOLID_RULES}"));
    assert_eq!(finding_counts(&report), "self-intersections 6, inner-shells 1");
    for finding in &report["findings"].as_array().unwrap()[..6] {
        let point = numbers(&finding["position"]);
        assert!(
            [0.5, 1.0].iter().all(|side| point.iter().any(|it| (it - side).abs() < 1e-6)),
            "{point:?} is not on both cubes"
        );
    }
    let fixed = run_fix(&scratch, report["findings"][0]["fix"].as_str().unwrap());
    assert_eq!(findings(&scratch, &fixed), "");
    assert_volume(&scratch, &fixed, 1.875);
}

#[test]
fn a_solid_keeps_materials_and_uvs_in_every_format_and_a_second_run_changes_nothing() {
    let scratch = overlapping_cubes();
    let report = scratch.json("repair in.obj --solid -o out.obj");
    assert_eq!(["rebuilt_solids", "inner_shells", "wrapped_solids"].map(|key| report[key].clone()), [1, 1, 0]);
    assert!(report["distance"].as_f64().unwrap() < 1e-6);
    let scene = scratch.scene("out.obj");
    assert_eq!(scene.surfaces().count(), 2);
    for (surface, (name, low)) in scene.surfaces().zip([("red", 0.0), ("blue", 0.5)]) {
        assert_eq!(scene.materials[surface.material.unwrap()].name, name);
        for (&position, &vertex) in surface.position_indices.iter().zip(surface.corner_vertices().iter()) {
            let (point, uv) = (surface.positions[position as usize], surface.uv_sets[0][vertex as usize]);
            assert!(point.min_element() >= low && point.max_element() <= low + 1.0);
            assert!(uv.abs_diff_eq(Vec2::new(point.x, 1.0 - point.y), 1e-6), "{uv} at {point}");
        }
    }
    for format in ["obj", "glb", "ply", "stl"] {
        scratch.ok(&format!("repair in.obj --solid -o a/out.{format}"));
        assert_eq!(findings(&scratch, &format!("a/out.{format}")), "", "{format}");
        assert_eq!(scratch.json(&format!("repair a/out.{format} --solid -o b/out.{format}"))["rebuilt_solids"], 0);
        scratch.ok(&format!("convert a/out.{format} -o c/out.{format}"));
        let is_unchanged = scratch.read(format!("b/out.{format}")) == scratch.read(format!("c/out.{format}"));
        // PLY has no materials, so the vertices on the border of two are read back as duplicates, and merged.
        assert_eq!(is_unchanged, format != "ply", "{format}");
    }
}

#[test]
fn a_good_solid_beside_a_bad_one_keeps_its_quads() {
    let hollow = cube(5.0, 8.0, false) + &cube(6.0, 7.0, true);
    let scratch = Scratch::with("in.obj", hollow + &open_cube());
    assert_eq!(scratch.json("repair in.obj --solid -o out.obj")["filled_holes"], 1);
    assert_eq!(
        scratch.text("out.obj").lines().filter(|line| line.starts_with("f ") && line.split(' ').count() == 5).count(),
        12
    );
    assert_volume(&scratch, "out.obj", 27.0);
}

#[test]
fn nodes_are_compared_in_world_space_and_united_for_a_format_that_has_none() {
    let scratch = cubes_at(json!([{"mesh": 0}, {"mesh": 0, "translation": [1.5, 0.5, 0.5], "scale": [-1, 1, 1]},
        {"mesh": 0, "translation": [0.1, 0.1, 0.1], "scale": [0.2, 0.2, 0.2]}]));
    assert_eq!(findings(&scratch, "in.gltf"), "self-intersections 6, inner-shells 1");
    scratch.ok("repair in.gltf --solid -o out.stl");
    assert_eq!(findings(&scratch, "out.stl"), "");
    assert_volume(&scratch, "out.stl", 1.875);
}

#[test]
fn levels_of_detail_and_collision_proxies_may_overlap() {
    let objects = [("rock_LOD0", 0.0), ("rock_LOD1", 0.1), ("UCX_rock_00", 0.2)];
    let scratch = Scratch::with(
        "in.obj",
        objects.map(|(name, low)| format!("o {name}\n{}", cube(low, low + 1.0, false))).concat(),
    );
    assert_eq!(findings(&scratch, "in.obj"), "");
    assert_eq!(scratch.json("repair in.obj --solid -o out.obj")["rebuilt_solids"], 0);
}

#[test]
fn a_lid_is_flat_shaded_and_a_wide_hole_can_be_left() {
    let scratch = Scratch::with("open.obj", open_cube());
    scratch.ok("gen-normals open.obj --angle 30 -o in.obj");
    let report = scratch.json("repair in.obj --fill-holes --max-hole 1.4 -o out.obj");
    assert_eq!([&report["filled_holes"], &report["wide_holes"]], [0, 1]);
    assert_eq!(scratch.json("repair in.obj --fill-holes --max-hole 1.5 -o out.obj")["filled_holes"], 1);
    assert_eq!(finding_counts(&scratch.json("check out.obj --warn all")), "");
    assert_eq!(scratch.text("out.obj").lines().filter(|line| line.starts_with("v ")).count(), 8);
    let scene = scratch.scene("out.obj");
    let surface = scene.surfaces().next().unwrap();
    assert!(surface.corner_vertices()[30..].iter().all(|&vertex| surface.normals[vertex as usize] == Vec3::Z));
}

#[test]
fn a_patch_carries_uvs_and_colours_over_a_curved_hole() {
    // A dome whose UVs are its X and Y, and whose red is its X.
    let mut obj = String::new();
    for (x, y) in (0..441).map(|at| ((at % 21) as f32 / 20.0, (at / 21) as f32 / 20.0)) {
        obj += &format!("v {x} {y} {} {x} 0 1\nvt {x} {y}\n", -0.5 * Vec2::new(x - 0.5, y - 0.5).length_squared());
    }
    for at in (0..420_i32).filter(|at| at % 21 < 20 && (at % 21 - 10).pow(2) + (at / 21 - 10).pow(2) > 16) {
        obj += &format!("f {}\n", [1, 2, 23, 22].map(|step| format!("{0}/{0}", at + step)).join(" "));
    }
    let scratch = Scratch::with("in.obj", obj);
    scratch.ok("repair in.obj --fill-holes --max-hole 1 -o out.obj");
    let scene = scratch.scene("out.obj");
    let surface = scene.surfaces().next().unwrap();
    assert!(surface.positions.iter().any(|point| point.truncate().distance(Vec2::splat(0.525)) < 0.08));
    for (&position, &vertex) in surface.position_indices.iter().zip(surface.corner_vertices().iter()) {
        let point = surface.positions[position as usize];
        assert!((point.z + 0.5 * (point.truncate() - 0.5).length_squared()).abs() < 0.004, "{point}");
        assert!(surface.uv_sets[0][vertex as usize].abs_diff_eq(Vec2::new(point.x, 1.0 - point.y), 0.01), "{point}");
        assert!((surface.color_sets[0][vertex as usize].x - point.x).abs() < 0.01, "{point}");
    }
}

#[test]
fn a_skinned_solid_is_still_skinned() {
    let scratch = Scratch::new();
    scratch.ok("repair characters/arm.gltf --solid -o out.glb");
    assert_eq!(findings(&scratch, "out.glb"), "");
    assert!(scratch.scene("out.glb").surfaces().all(|surface| surface.weights.is_some()));
}

#[test]
fn what_cannot_be_made_a_solid_is_refused_and_nothing_is_written() {
    let soup = (0..300).map(|at| format!("v {at}e-3 0 0\nv {at}e-3 1 0\nv {at}e-3 0 1\nf -3 -2 -1\n"));
    let scratch = Scratch::with("soup.obj", soup.collect::<String>());
    scratch.write("line.obj", "v 0 0 0\nv 1 0 0\nl 1 2\n");
    assert_contains(&scratch.error("repair soup.obj --solid --tolerance 0.0006 -o out.stl"), "use --tolerance 3.8e-3");
    assert_contains(&scratch.error("repair line.obj --solid -o out.stl"), "no triangles");
    assert!(!scratch.path("out.stl").exists());
}

mod judges {
    use super::*;
    use crate::support::judges::python;

    #[test]
    #[ignore = "needs the outside judges"]
    fn tetgen_and_manifold_accept_the_solids() {
        let scratch = overlapping_cubes();
        scratch.write("touching.obj", cube(0.0, 1.0, false) + &cube(1.0, 2.0, true));
        scratch.write("open.obj", open_cube());
        scratch.ok("convert in.obj -o broken.stl");
        scratch.ok("transform in.obj --rotate 10,20,30 -o turned.obj");
        scratch.ok("repair turned.obj touching.obj open.obj --solid --out-dir out --to stl");
        let files = ["broken.stl", "out/turned.stl", "out/touching.stl", "out/open.stl"].map(|file| scratch.path(file));
        let verdicts = python("judge_solids.py", &files);
        assert!(verdicts[0]["tetgen_volume"].is_null());
        for (verdict, expected) in verdicts.as_array().unwrap()[1..].iter().zip([1.875, 2.0, 1.0]) {
            assert_eq!(verdict["manifold"], true);
            assert!((verdict["tetgen_volume"].as_f64().unwrap() - expected).abs() < 1e-3, "{verdict}");
        }
    }
}
