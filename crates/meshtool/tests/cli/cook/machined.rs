//! Decompositions of machined parts, which must keep their holes, and primitives, bones and the GPU's limits.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};
use mesh_cook::cooked::{AlignedBytes, Cooked, Ray};
use serde_json::Value;

use super::decompose::{cup, lathe, prism};
use super::meshes::{boxes, map_positions};
use super::solids::point_cloud;
use crate::support::{Scratch, assert_contains, column};

/// A row of unit squares of this `thickness` along X, with a hole of each of `radii` and so many `sides` in each.
pub fn plate(radii: &[f32], sides: usize, thickness: f32) -> String {
    let mut triangles = Vec::new();
    for (cell, radius) in radii.iter().enumerate() {
        let center = Vec2::X * cell as f32;
        let direction = |side: usize| Vec2::from_angle(TAU * ((side % sides) as f32 / sides as f32 + 0.125));
        let inner = |side: usize, z: f32| (center + direction(side) * *radius).extend(z);
        let outer = |side: usize, z: f32| {
            let on_square = direction(side) / direction(side).abs().max_element() / 2.0;
            (center + (on_square * 4096.0).round() / 4096.0).extend(z)
        };
        for side in 0..sides {
            let mut quad = |[a, b, c, d]: [Vec3; 4]| triangles.extend([a, b, c, a, c, d]);
            quad([
                inner(side, thickness),
                outer(side, thickness),
                outer(side + 1, thickness),
                inner(side + 1, thickness),
            ]);
            quad([inner(side + 1, 0.0), outer(side + 1, 0.0), outer(side, 0.0), inner(side, 0.0)]);
            quad([inner(side, 0.0), inner(side, thickness), inner(side + 1, thickness), inner(side + 1, 0.0)]);
            let x = (outer(side, 0.0).x + outer(side + 1, 0.0).x) / 2.0;
            if x.fract().abs() != 0.5 || x < 0.0 || x > radii.len() as f32 - 1.0 {
                quad([outer(side, 0.0), outer(side + 1, 0.0), outer(side + 1, thickness), outer(side, thickness)]);
            }
        }
    }
    let faces = (0..triangles.len() / 3).map(|at| format!("f {} {} {}\n", 3 * at + 1, 3 * at + 2, 3 * at + 3));
    point_cloud(&triangles) + &faces.collect::<String>()
}

/// Whether the line through `point` along `axis` meets a shape of `a.cooked`.
fn is_hit(scratch: &Scratch, point: Vec3, axis: Vec3) -> bool {
    let bytes = AlignedBytes::from(&scratch.read("a.cooked")[..]);
    let ray = Ray { origin: (point - axis * 50.0).into(), direction: axis.into(), reach: 100.0, both_sides: true };
    Cooked::load(&bytes).unwrap().shapes.iter().any(|shape| shape.raycast(&ray).is_some())
}

fn turn(random: &mut fastrand::Rng) -> Quat {
    Quat::from_array([(); 4].map(|()| random.f32() - 0.5)).normalize()
}

fn decomposed(scratch: &Scratch, options: &str) -> Value {
    scratch.json(&format!("cook a.obj {options} --strict --allow repaired -o a.cooked"))
}

#[test]
fn seeded_plates_meet_the_tolerance_and_keep_every_hole_however_they_are_turned() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let radii = Vec::from_iter((0..random.usize(1..5)).map(|_| 0.03 + 0.25 * random.f32()));
        let turn = turn(&mut random);
        let source = plate(&radii, 4 * random.usize(2..9), 0.03 + 0.4 * random.f32());
        let scratch = Scratch::with("a.obj", map_positions(&source, |point| turn * point));
        let hulls = decomposed(&scratch, "--shape decompose")["compounds"][0]["hulls"].as_u64().unwrap();
        assert!(hulls as usize <= 2 + 6 * radii.len(), "seed {seed}: {hulls}");
        for (cell, radius) in radii.iter().enumerate() {
            let hits = |offset: Vec3| is_hit(&scratch, turn * (Vec3::X * cell as f32 + offset), turn * Vec3::Z);
            assert!([Vec3::ZERO, Vec3::X, Vec3::NEG_Y].iter().all(|it| !hits(it * radius * 0.3)), "seed {seed}");
            assert!(hits(Vec3::Y * 0.4));
        }
    }
}

#[test]
fn more_hulls_or_a_tighter_tolerance_never_fit_a_seeded_part_worse() {
    for seed in 0..2 {
        let mut random = fastrand::Rng::with_seed(seed);
        // A turned shaft of random steps, or a plate with a hole.
        let steps = (0..4).map(|step| [0.3 + random.f32(), step as f32 * 0.6]);
        let shaft = lathe(&Vec::from_iter([[0.0, 0.0]].into_iter().chain(steps).chain([[0.0, 1.3]])), 7);
        let source = if seed == 0 { plate(&[0.3], 8, 0.2) } else { shaft };
        let turn = turn(&mut random);
        let scratch = Scratch::with("a.obj", map_positions(&source, |point| turn * point));
        let error = |tolerance: &str, hulls: usize| {
            let limits = format!("--tolerance {tolerance} --max-hulls {hulls}");
            let report = scratch.json(&format!("cook a.obj --shape decompose {limits} -o a.cooked"));
            report["compounds"][0]["overshoot"].as_f64().unwrap()
        };
        let best = error("0", 5);
        let tighter = ["12%", "6%", "5%", "3%"].map(|tolerance| error(tolerance, 5));
        let more = [1, 2, 3, 4].map(|hulls| error("0", hulls));
        for errors in [tighter, more] {
            let never_rises = errors.is_sorted_by(|a, b| a >= b) && errors[3] >= best;
            assert!(never_rises && best < errors[0], "seed {seed}: {errors:?}, then {best}");
        }
    }
}

#[test]
fn the_clearance_fills_narrower_slots_and_leaves_the_rest_as_tight() {
    // A comb with three slots of 0.3 and one of 1, and a step at its end.
    let mut outline = vec![[0.0, 0.0], [8.0, 0.0], [8.0, 1.0], [7.0, 1.0], [7.0, 3.0]];
    for [right, left] in [[6.0, 5.0], [4.0, 3.7], [2.7, 2.4], [1.4, 1.1]] {
        outline.extend([[right, 3.0], [right, 1.0], [left, 1.0], [left, 3.0]]);
    }
    outline.push([0.0, 3.0]);
    let scratch = Scratch::with("a.obj", prism(&outline));
    let count = |options: &str| {
        let report = decomposed(&scratch, &format!("--shape decompose --tolerance 0.05 {options}"));
        report["compounds"][0]["hulls"].as_u64().unwrap()
    };
    let is_filled = |x: f32, y: f32| is_hit(&scratch, Vec3::new(x, y, 0.0), Vec3::Z);
    assert_eq!(count(""), 6);
    assert!(!is_filled(2.55, 2.0));
    assert_eq!(count("--clearance 0.9"), 3);
    assert!(is_filled(2.55, 2.0));
    // The corners of the wide slot and of the step, and the mouth of a narrow one.
    assert!([[5.1, 1.1], [5.9, 1.1], [7.1, 1.1], [2.55, 3.1]].iter().all(|&[x, y]| !is_filled(x, y)));
}

#[test]
fn a_cup_is_boxes_around_a_cylinder() {
    let scratch = Scratch::with("a.obj", cup());
    let report = decomposed(&scratch, "--shape primitives");
    let kinds = column(&report["shapes"], "shape");
    assert!(kinds.len() <= 18 && kinds.iter().all(|kind| *kind != "convex"), "{kinds:?}");
    let sideways = |point: Vec3| is_hit(&scratch, point, Vec3::Y);
    for step in 0..100 {
        let around = Quat::from_rotation_y(step as f32) * Vec3::X;
        assert!(sideways(around * 0.98) && !sideways(around * 1.06));
    }
}

#[test]
fn a_bore_within_the_tolerance_stays_open_unless_a_limit_or_the_clearance_closes_it() {
    let pipe = lathe(&[[0.012, 0.0], [0.015, 0.0], [0.015, 1.0], [0.012, 1.0], [0.012, 0.0]], 20);
    let scratch = Scratch::with("a.obj", pipe);
    decomposed(&scratch, "--shape decompose");
    assert!(!is_hit(&scratch, Vec3::ZERO, Vec3::Y));
    assert_eq!(decomposed(&scratch, "--shape decompose --clearance 0.03")["compounds"][0]["hulls"], 1);
    let warning = &scratch.json("cook a.obj --shape decompose --max-hulls 1 -o a.cooked")["warnings"][0];
    assert_eq!(warning["code"], "target-missed");
    assert_contains(warning["message"].as_str().unwrap(), "close 1 hole, of which the widest is 0.023");
}

#[test]
fn a_bellows_is_cut_at_its_waists_whatever_the_limit() {
    let mut profile = vec![[0.0, 0.0]];
    profile.extend(
        (0..11).map(|step| [if step % 2 == 0 { 0.7 } else { 1.0 }, step as f32 * 0.2 + (step % 2) as f32 * 0.05]),
    );
    profile.push([0.0, 2.0]);
    let turn = turn(&mut fastrand::Rng::with_seed(1));
    let scratch = Scratch::with("a.obj", map_positions(&lathe(&profile, 16), |point| turn * point));
    for limit in [5, 8] {
        let fit =
            &decomposed(&scratch, &format!("--shape decompose --tolerance 0 --max-hulls {limit}"))["compounds"][0];
        assert!(fit["overshoot"].as_f64().unwrap() < 1e-3, "{fit}");
    }
}

#[test]
fn a_cup_of_one_sheet_is_told_from_a_crate_without_a_bottom() {
    let scratch = Scratch::with("a.obj", lathe(&[[0.0, 0.0], [1.0, 0.0], [1.0, 2.0]], 12));
    let warnings = &scratch.json("cook a.obj --shape decompose --allow repaired -o a.cooked")["warnings"];
    assert_contains(&warnings.to_string(), "use --hollow");
    assert_eq!(decomposed(&scratch, "--shape decompose --up-in y")["compounds"][0]["opening"], "cup");
    scratch.write("a.obj", lathe(&[[1.0, 0.0], [1.0, 2.0], [0.0, 2.0]], 12));
    assert_eq!(decomposed(&scratch, "--shape decompose")["compounds"][0]["hulls"], 1);
}

#[test]
fn a_table_is_five_boxes_whichever_way_it_is_turned() {
    let leg = |x: f32, z: f32| [[x, 0.0, z], [x + 0.08, 0.72, z + 0.08]];
    let table = boxes(&[
        [[0.0, 0.7, 0.0], [1.6, 0.75, 0.9]],
        leg(0.05, 0.05),
        leg(1.47, 0.05),
        leg(0.05, 0.77),
        leg(1.47, 0.77),
    ]);
    let mut random = fastrand::Rng::with_seed(2);
    for turn in [Quat::IDENTITY, turn(&mut random)] {
        let scratch = Scratch::with("a.obj", map_positions(&table, |point| turn * point));
        let report = decomposed(&scratch, "--shape primitives");
        assert_eq!(column(&report["shapes"], "shape"), ["box"; 5]);
        let compound = &report["compounds"][0];
        let [top, legs] = [1.6 * 0.05 * 0.9, 4.0 * 0.08 * 0.08 * 0.7];
        assert!((compound["volume"].as_f64().unwrap() / (top + legs) - 1.0).abs() < 0.01);
        let center = turn * Vec3::new(0.8, ((0.725 * top + 0.35 * legs) / (top + legs)) as f32, 0.45);
        assert!(
            (0..3).all(
                |axis| (compound["center_of_mass"][axis].as_f64().unwrap() - f64::from(center[axis])).abs() < 0.005
            )
        );
    }
}

#[test]
fn a_stepped_shaft_is_two_cylinders_and_a_cone_stays_a_hull() {
    let scratch =
        Scratch::with("a.obj", lathe(&[[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.4, 1.0], [0.4, 3.0], [0.0, 3.0]], 24));
    assert_eq!(column(&decomposed(&scratch, "--shape primitives")["shapes"], "shape"), ["cylinder"; 2]);
    scratch.write("a.obj", lathe(&[[0.0, 0.0], [1.0, 0.0], [0.0, 2.0]], 24));
    assert_eq!(column(&decomposed(&scratch, "--shape primitives")["shapes"], "shape"), ["convex"]);
}

#[test]
fn shapes_on_bones_move_with_the_character() {
    let scratch = Scratch::new();
    let report = scratch.json("cook characters/arm.gltf --per-bone --shape convex --strict -o shapes.glb");
    let source = scratch.scene("characters/arm.gltf");
    let bones = Vec::from_iter(source.bones().into_iter().map(|bone| source.nodes[bone].name.clone()));
    let names = column(&report["shapes"], "name");
    assert!(names.len() > 1 && names.iter().all(|name| bones.iter().any(|bone| *name == bone)), "{names:?}");
    let bounds = |file: &str, time: f32| {
        scratch.ok(&format!("pose {file} --animation bend --time {time} -o posed.obj"));
        let points = Vec::from_iter(scratch.scene("posed.obj").surfaces().flat_map(|it| it.positions.to_vec()));
        mesh_core::Aabb::of(&points)
    };
    let [rest, bent, shapes] =
        [bounds("characters/arm.gltf", 0.0), bounds("characters/arm.gltf", 0.5), bounds("shapes.glb", 0.5)];
    let gap = |a: mesh_core::Aabb, b: mesh_core::Aabb| a.min.distance(b.min).max(a.max.distance(b.max));
    assert!(gap(bent, shapes) < 0.3 * gap(bent, rest), "{bent:?} {shapes:?} {rest:?}");
    assert_contains(&scratch.error("cook props/crate.obj --per-bone -o a.cooked"), "no bones");
}

mod by_judges {
    use super::*;

    #[test]
    #[ignore = "needs the outside judges"]
    fn physx_takes_every_hull_for_the_gpu() {
        let scratch = Scratch::with("cone.obj", lathe(&[[0.0, 0.0], [1.0, 0.0], [0.0, 2.0]], 48));
        scratch.write("sheet.obj", boxes(&[[[0.0; 3], [2.0, 0.005, 2.0]]]));
        scratch.write("needle.obj", boxes(&[[[0.0; 3], [0.001, 0.002, 2.0]]]));
        for name in ["cone", "sheet", "needle"] {
            let jobs = [("plain", "--max-polygons 64"), ("gpu", "--gpu")].map(|(job, option)| {
                scratch.ok(&format!("cook {name}.obj --shape convex {option} -o {job}.physx"));
                let file = scratch.path(format!("{job}.physx"));
                scratch.write(job, serde_json::json!({"gpu": file}).to_string());
                scratch.path(job)
            });
            assert_eq!(crate::support::judges::script("physx-judge.mjs", &jobs), [false, true], "{name}");
        }
    }
}
