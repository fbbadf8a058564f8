//! `boundary`, against brute force and closed forms.

mod corpus;
mod tet_mesh;

use glam::Vec3;
use serde_json::json;

use crate::support::atlas::Page;
use crate::support::viewer::{area, volume};
use crate::support::{Scratch, assert_contains, column};
use tet_mesh::{Solid, canonical, is_closed, triangles_of, wedge_keys};

const DEFAULT_ORDER: [[usize; 3]; 4] = [[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]];
/// Two of its faces wind inward.
const OTHER_ORDER: [[usize; 3]; 4] = [[0, 1, 2], [3, 1, 0], [2, 3, 1], [0, 3, 2]];
const OTHER_FLAG: &str = "--face-order 012,310,231,032";

#[test]
fn a_face_is_on_the_boundary_exactly_where_it_has_no_neighbour() {
    let mut random = fastrand::Rng::with_seed(5);
    for flags in ["", "--split", OTHER_FLAG] {
        let solid = Solid::of_cubes(4, |_| random.f32() < 0.7).shuffled(&mut random);
        let (report, triangles) = solid.boundary(flags);
        assert!(canonical(&triangles) == canonical(&solid.lone_faces()), "{flags}");
        for key in ["volume", "enclosed_volume"] {
            assert!((report[key].as_f64().unwrap() - solid.tets.len() as f64 / 6.0).abs() < 1e-9, "{report}");
        }
        assert_eq!(report["warnings"], json!([]));
    }
}

#[test]
fn a_tolerance_closes_inner_walls() {
    let (mut solid, mut random) = (Solid::of_cubes(2, |_| true), fastrand::Rng::with_seed(2));
    for corner in solid.tets.as_flattened_mut() {
        *corner += random.f32() * 1e-3;
    }
    assert_eq!(solid.boundary("").0["triangles"], 4 * 48);
    for tolerance in ["0.01", "0.5%"] {
        let (report, triangles) = solid.boundary(&format!("--weld {tolerance}"));
        assert!(report["triangles"] == 48 && report["welded"] == 4 * 48 - 27 && is_closed(&triangles), "{report}");
    }
    assert_contains(&solid.saved().error("boundary in.mesh -o out.glb --weld 10"), "48 collapsed");
}

#[test]
fn outer_only_drops_cavities_and_what_lies_in_them() {
    let depth = |cube: [usize; 3]| cube.iter().map(|it| it.abs_diff(2)).max().unwrap();
    // A shell of side 5, a loose cube inside, and one outside.
    let nested = Solid::of_cubes(7, |cube| depth(cube) == 0 || depth(cube) == 2 || cube == [6; 3]);
    // The cavity shares an edge with a notch in the outside.
    let notched = Solid::of_cubes(3, |cube| cube != [1, 1, 1] && cube != [0, 0, 1]);
    for (solid, volumes) in [(nested, [100.0, 126.0]), (notched, [25.0, 26.0])] {
        for (flags, expected) in ["", "--outer-only"].into_iter().zip(volumes) {
            let (report, triangles) = solid.boundary(flags);
            assert!(report["cavities"] == 1 && is_closed(&triangles), "{report}");
            assert!((volume(&triangles) - expected).abs() < 1e-2, "{report}");
        }
    }
}

#[test]
fn flat_and_tangled_tets_face_as_their_neighbours_do() {
    let [a, b, c, d] = [Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Y, Vec3::Y];
    let mut random = fastrand::Rng::with_seed(9);
    // A pyramid with a tet across its base, which is flat or else pushed in.
    for (lift, warnings) in [(0.0, 0), (0.1, 1)] {
        let b = b + Vec3::Z * lift;
        for _ in 0..4 {
            let solid = Solid { tets: vec![[a, b, c, Vec3::Z], [a, c, d, Vec3::Z], [a, b, c, d]] };
            let (report, triangles) = solid.shuffled(&mut random).boundary("");
            assert!(triangles.len() == 6 && is_closed(&triangles) && volume(&triangles) > 0.3, "{report}");
            assert_eq!(report["warnings"].as_array().unwrap().len(), warnings, "{report}");
        }
    }
}

#[test]
fn a_face_of_three_tets_is_reported() {
    let on_base = |height: f32| [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z * height];
    let (report, triangles) = Solid { tets: vec![on_base(1.0), on_base(-1.0), on_base(2.0)] }.boundary("");
    assert!(triangles.len() == 9 && report["non_manifold_faces"] == 1);
    assert_eq!(report["warnings"][0]["place"], "tets 0, 1 and 2");
}

#[test]
fn regions_become_named_surfaces() {
    let scratch = Scratch::new();
    for (input, names) in [("blocks.msh", ["soft", "hard"]), ("blocks.ele", ["region_7", "region_9"])] {
        scratch.ok(&format!("boundary tets/{input} --regions -o out.glb"));
        let info = scratch.json("info out.glb");
        let soft = info["surfaces"][0]["triangles"].as_u64().unwrap() as usize;
        let triangles = triangles_of(&scratch, "out.glb");
        assert!((area(&triangles[..soft]) - 5.0).abs() < 1e-4 && (area(&triangles[soft..]) - 9.0).abs() < 1e-4);
        scratch.ok(&format!("boundary tets/{input} --regions -o out.obj"));
        assert_eq!(column(&scratch.json("info out.obj")["surfaces"], "name"), names);
    }
}

#[test]
fn wedge_keys_name_their_corners_even_after_a_cut() {
    // Enough tets for keys that need both halves.
    let solid = Solid::of_cubes(10, |_| true).shuffled(&mut fastrand::Rng::with_seed(1));
    let scratch = solid.saved();
    let list: String = (0..solid.tets.len()).step_by(50).map(|tet| format!("{tet},\r\n")).collect();
    scratch.write("cut.txt", format!("\u{feff}# a cut\n0 {list}"));
    let rest = Solid { tets: solid.tets.chunks(50).flat_map(|chunk| &chunk[1..]).copied().collect() };
    for (flag, order) in [("", DEFAULT_ORDER), (OTHER_FLAG, OTHER_ORDER)] {
        let report = scratch.json(&format!("boundary in.mesh --split --without-tets cut.txt -o out.glb {flag}"));
        assert!(report["tets"] == 6000 && report["left_out"] == 120);
        let triangles = triangles_of(&scratch, "out.glb");
        assert!(canonical(&triangles) == canonical(&rest.lone_faces()));
        let keys = wedge_keys(&scratch, "out.glb");
        let named: Vec<Vec3> = keys.iter().map(|key| solid.tets[key / 12][order[key % 12 / 3][key % 3]]).collect();
        assert!(named == triangles.as_flattened() && keys.iter().any(|&key| key > 65535));
    }
}

#[test]
fn the_sidecar_holds_each_corners_uv_under_its_key_and_comes_back() {
    let solid = Solid::of_cubes(3, |cube| cube != [1, 1, 2]).shuffled(&mut fastrand::Rng::with_seed(4));
    let scratch = solid.saved();
    for (flags, mode) in [("", ""), (OTHER_FLAG, "--mode charts")] {
        scratch.ok(&format!("boundary in.mesh --tetuv a.tetuv -o a.glb --resolution 128 {mode} {flags}"));
        let page = Page::of_glb(&scratch.path("a.glb"), 0).remove(0);
        page.assert_sound(2.0 / 128.0);
        let mut expected = vec![[0.0; 2]; 12 * solid.tets.len()];
        for (key, uv) in wedge_keys(&scratch, "a.glb").into_iter().zip(page.triangles.iter().flat_map(|it| it.uvs)) {
            expected[key] = [uv.x as f32, (1.0 - uv.y) as f32];
        }
        assert!(
            scratch.read("a.tetuv") == Vec::from_iter(expected.as_flattened().iter().flat_map(|it| it.to_le_bytes()))
        );
        assert!(scratch.warnings(&format!("boundary in.mesh --apply-tetuv a.tetuv -o b.glb {flags}")).is_empty());
        assert!(scratch.read("a.glb") == scratch.read("b.glb"));
    }
    assert_eq!(scratch.warnings("boundary in.mesh --apply-tetuv a.tetuv -o b.glb"), ["suspicious"]);
}

#[test]
fn bad_side_files_and_flags_are_refused_and_nothing_is_written() {
    let scratch = Solid::of_cubes(1, |_| true).saved();
    scratch.write("short.tetuv", [0; 6 * 96 - 8]);
    scratch.write("nan.tetuv", [0xff; 6 * 96]);
    scratch.write("past.txt", "1\n6\n");
    scratch.write("all.txt", "0 1 2 3 4 5");
    for (flags, part) in [
        ("--apply-tetuv short.tetuv", "568 bytes, and a sidecar for 6 tets has 576"),
        ("--apply-tetuv nan.tetuv", "not a finite number"),
        ("--apply-tetuv absent", "io | - | reading 'absent'"),
        ("--without-tets past.txt", "line 2 | reading 'past.txt': '6' is no tet"),
        ("--without-tets all.txt", "no tet remains"),
        ("--tetuv in.mesh", "replaces-input"),
        ("--tetuv out.glb", "output-collision"),
        ("--tetuv out.tetuv --resolution 4", "use --resolution 11"),
    ] {
        assert_contains(&scratch.error(&format!("boundary in.mesh -o out.glb {flags}")), part);
    }
    assert_contains(&scratch.error("boundary props/crate.obj -o out.glb"), "no tetrahedra");
    assert_eq!(scratch.run("boundary in.mesh tets/blocks.msh --tetuv a.tetuv --out-dir out --to glb").code, 2);
    scratch.write("list", "0");
    assert_contains(&scratch.error("boundary in.mesh --without-tets list -o list --to glb"), "replaces-input");
    for flags in [
        "--face-order 012,013,023",
        "--face-order 012,013,023,210",
        "--face-order 012,013,023,113",
        "--face-order 123,124,134,234",
        "--padding 3",
        "--tetuv a --apply-tetuv b",
        "--tetuv all.txt --without-tets ./all.txt",
    ] {
        assert_eq!(scratch.run(&format!("boundary in.mesh -o out.glb {flags}")).code, 2, "{flags}");
    }
    assert!(!scratch.path("out.glb").exists() && !scratch.path("out.tetuv").exists());
}
