//! Triangle meshes and cloth: repairs, flags, mass and queries.

use glam::{DVec3, Vec3};
use mesh_cook::cooked::{AlignedBytes, Cooked, Geometry, OrientedBox, Ray, Shape, TriangleMesh};
use serde_json::{Value, json};

use crate::support::rays::assert_rays_agree;
use crate::support::viewer::{Viewer, obj_triangles, volume};
use crate::support::{Scratch, TRIANGLE, assert_contains, numbers};

pub const CUBE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nv 0 0 1\nv 1 0 1\nv 0 1 1\nv 1 1 1\n\
    f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n";

/// `obj` with each position changed.
pub fn map_positions(obj: &str, change: impl Fn(Vec3) -> Vec3) -> String {
    let line = |line: &str| match line.strip_prefix("v ") {
        Some(rest) => {
            let Vec3 { x, y, z } =
                change(Vec3::from_slice(&rest.split(' ').map(|it| it.parse().unwrap()).collect::<Vec<_>>()));
            format!("v {x} {y} {z}\n")
        }
        None => format!("{line}\n"),
    };
    obj.lines().map(line).collect()
}

/// The OBJ of boxes, each given by two opposite corners. One whose low and high X are swapped is inside out.
pub fn boxes(corners: &[[[f32; 3]; 2]]) -> String {
    let relative = "f -8 -6 -5 -7\nf -4 -3 -1 -2\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -4 -2 -6\nf -7 -5 -1 -3\n";
    let cube = CUBE[..CUBE.find('f').unwrap()].to_owned() + relative;
    corners
        .iter()
        .map(|&[low, high]| map_positions(&cube, |it| Vec3::select(it.cmpgt(Vec3::ZERO), high.into(), low.into())))
        .collect()
}

/// A level grid of quads facing up, with `colors` after each position.
pub fn floor(side: usize, colors: impl Fn(usize, usize) -> &'static str) -> String {
    let points =
        (0..=side).flat_map(|z| (0..=side).map(move |x| (x, z))).map(|(x, z)| format!("v {x} 0 {z}{}\n", colors(x, z)));
    let firsts = (0..side * side).map(|cell| cell / side * (side + 1) + cell % side + 1);
    points.chain(firsts.map(|at| format!("f {at} {} {} {}\n", at + side + 1, at + side + 2, at + 1))).collect()
}

/// Cooks `obj`, and gives `check` the first shape with its report.
pub fn with_cooked<T>(obj: &str, flags: &str, check: impl FnOnce(&Shape, &Value) -> T) -> T {
    let scratch = Scratch::with("a.obj", obj);
    let report = scratch.json(&format!("cook a.obj -o a.cooked {flags}"));
    check(&Cooked::load(&AlignedBytes::from(&scratch.read("a.cooked")[..])).unwrap().shapes[0], &report["shapes"][0])
}

pub fn report(obj: &str, flags: &str) -> Value {
    with_cooked(obj, flags, |_, report| report.clone())
}

fn mesh<'a>(shape: &'a Shape) -> &'a TriangleMesh<'a> {
    if let Geometry::TriangleMesh(mesh) = &shape.geometry { mesh } else { panic!("it is a {}", shape.geometry.kind()) }
}

fn is_hit_from_above(shape: &Shape) -> bool {
    shape
        .raycast(&Ray { origin: [0.3, 5.0, 0.6], direction: [0.0, -1.0, 0.0], reach: 4.5, both_sides: false })
        .is_some()
}

/// The cube with a repeated face, a collapsed one, a reversed one, and its top in two halves with vertices of their own.
fn damaged_cube() -> String {
    let halves = "f 3 7 10 9\nf 9 10 8 4\nf 1 3 4\nf 1 2 2\n";
    format!("{}v 0.5 1 0\nv 0.5 1 1\n", CUBE.replace("f 3 7 8 4\n", halves).replace("f 2 4 8 6", "f 2 6 8 4"))
}

#[test]
fn faults_are_mended_counted_refused_or_left() {
    let found = report(&damaged_cube(), "");
    let keys = [
        "degenerate_triangles",
        "duplicate_triangles",
        "t_junctions",
        "turned_triangles",
        "open_edges",
        "triangles",
        "volume",
    ];
    assert_eq!(json!(keys.map(|key| &found[key])), json!([1, 1, 2, 2, 0, 16, 1.0]));
    assert_contains(
        &Scratch::with("a.obj", damaged_cube()).error("cook a.obj --no-repair -o a.cooked"),
        "2 T-junctions",
    );
    assert_eq!(report(CUBE, "--no-repair")["triangles"], 12);
    let untouched = report(&damaged_cube(), "--as-is");
    assert_eq!(json!([untouched["triangles"], untouched["volume"]]), json!([16, null]));
}

#[test]
fn a_room_keeps_facing_inward_unless_asked() {
    let room = map_positions(CUBE, |it| it.with_x(1.0 - it.x));
    let flags = ["", "--orient outward", "--orient outward --flip-normals", "--flip-normals"];
    assert_eq!(
        flags.map(|flags| with_cooked(&room, flags, |shape, _| is_hit_from_above(shape))),
        [false, true, false, true]
    );
}

#[test]
fn a_part_that_faces_the_other_way_is_a_cavity_only_inside_another() {
    let (large, inner, apart) = ([[0.0; 3], [3.0; 3]], [[1.0; 3], [2.0; 3]], [[5.0; 3], [6.0; 3]]);
    let turned = |[[a, b, c], [x, y, z]]: [[f32; 3]; 2]| [[x, b, c], [a, y, z]];
    for (parts, volume) in [
        (vec![large, turned(apart)], 28.0),
        (vec![inner, turned(apart)], 2.0),
        (vec![large, turned(inner)], 26.0),
        (vec![turned(large), inner, apart], 27.0),
    ] {
        assert!((report(&boxes(&parts), "")["volume"].as_f64().unwrap() - volume).abs() < 1e-9, "{parts:?}");
    }
    let scratch = Scratch::with("a.obj", boxes(&[large, turned(inner), turned(apart)]));
    scratch.ok("cook a.obj --orient outward -o b.obj");
    assert!((volume(&obj_triangles(&scratch.path("b.obj"))) - 27.0).abs() < 1e-4);
}

#[test]
fn open_and_non_manifold_edges_are_reported_and_have_no_mass() {
    let fins = report(&format!("{TRIANGLE}v 0 0 1\nv 0 -1 0\nf 1 2 4\nf 2 1 5\n"), "");
    assert_eq!(json!([fins["open_edges"], fins["non_manifold_edges"], fins["mass"]]), json!([6, 1, null]));
    let gap = format!("{TRIANGLE}v 1.001 0 0\nv 1 1 0\nf 4 5 3\n");
    assert_eq!(["", "--weld 0.01"].map(|flags| report(&gap, flags)["open_edges"].clone()), [6, 4]);
}

#[test]
fn only_boundaries_and_convex_folds_are_active() {
    let active = |height: f32, back: &str| {
        let obj = format!("{TRIANGLE}v 0 -1 {height}\nf 2 1 4\n{back}");
        with_cooked(&obj, "", |shape, _| mesh(shape).active_edges.iter().map(|flags| flags.count_ones()).sum::<u32>())
    };
    assert_eq!([-0.11, -0.09, 0.0, 1.0].map(|height| active(height, "")), [6, 4, 4, 4]);
    assert_eq!([0.0, 1.0].map(|height| active(height, "f 3 2 1\nf 4 1 2\n")), [8, 12]);
}

#[test]
fn each_triangle_knows_its_source_and_its_material() {
    with_cooked(&Scratch::new().text("props/crate.obj"), "", |shape, _| {
        let hit = shape
            .raycast(&Ray { origin: [0.1, 5.0, 0.2], direction: [0.0, -1.0, 0.0], reach: 9.0, both_sides: false })
            .unwrap();
        let (mesh, face) = (mesh(shape), hit.face as usize);
        assert_eq!(
            (&shape.materials[usize::from(mesh.materials[face])][..], mesh.sources[face] / 2, hit.normal),
            ("paint", 5, [0.0, 1.0, 0.0])
        );
    });
}

#[test]
fn sixteen_bit_indices_refuse_a_mesh_that_does_not_fit() {
    assert_eq!(
        ["auto", "16", "32"].map(|bits| report(CUBE, &format!("--indices {bits}"))["index_bits"].clone()),
        [8, 16, 32]
    );
    assert_eq!(report(&floor(255, |_, _| ""), "--indices 16")["vertices"], 65536);
    assert_contains(
        &Scratch::with("a.obj", floor(256, |_, _| "")).error("cook a.obj --indices 16 -o a.physx"),
        "66049 vertices",
    );
}

#[test]
fn mass_matches_the_closed_form_far_from_the_origin() {
    let brick = map_positions(CUBE, |it| it * Vec3::new(1.0, 2.0, 3.0) + Vec3::new(65536.0, -131072.0, 0.0));
    for shape in ["trimesh", "convex", "box"] {
        let found = report(&brick, &format!("--shape {shape} --density 2"));
        let center =
            DVec3::from_slice(&numbers(&found["center_of_mass"])) + DVec3::from_slice(&numbers(&found["translation"]));
        assert!(
            (found["mass"].as_f64().unwrap() - 12.0).abs() < 1e-9
                && center.abs_diff_eq(DVec3::new(65536.5, -131071.0, 1.5), 1e-9),
            "{found}"
        );
        assert!(
            DVec3::from_slice(&numbers(&found["principal_moments"])).abs_diff_eq(DVec3::new(5.0, 10.0, 13.0), 1e-9),
            "{found}"
        );
    }
    let turn = glam::Quat::from_euler(glam::EulerRot::XYZ, 0.3, 0.7, 1.1);
    let found = report(&map_positions(CUBE, |it| turn * (it * Vec3::new(1.0, 2.0, 3.0))), "");
    assert!(
        DVec3::from_slice(&numbers(&found["principal_axes"][0])).dot((turn * Vec3::Z).as_dvec3()).abs() > 1.0 - 1e-9
    );
}

#[test]
fn closest_points_and_overlaps_agree_with_brute_force() {
    let hills = map_positions(&floor(20, |_, _| ""), |it| it.with_y((it.x * 0.7).sin() + (it.z * it.x * 0.1).cos()));
    with_cooked(&hills, "", |shape, _| {
        let (mesh, mut random, mut touching) = (mesh(shape), fastrand::Rng::with_seed(13), 0);
        for _ in 0..200 {
            let point = Vec3::new(random.f32() * 24.0 - 2.0, random.f32() * 8.0 - 4.0, random.f32() * 24.0 - 2.0);
            let to = |it: [u32; 3]| {
                mesh_geom::distance_squared_to_triangle(point, it.map(|index| mesh.vertices[index as usize].into()))
            };
            let distance = mesh.triangles.iter().map(to).fold(f64::MAX, f64::min).sqrt() as f32;
            assert!((point.distance(shape.closest_point(point.into()).into()) - distance).abs() < 1e-4);
            // A cube holds the ball within its faces, and lies in the ball through its corners.
            let rotation = glam::Quat::from_rotation_y(random.f32()).into();
            let overlaps = shape.overlaps_box(&OrientedBox { center: point.into(), half_extents: [1.0; 3], rotation });
            assert!(if overlaps { distance <= 3f32.sqrt() } else { distance >= 1.0 });
            touching += usize::from(overlaps);
        }
        assert!((20..180).contains(&touching));
    });
}

#[test]
fn cloth_hangs_from_its_pins_in_one_piece() {
    let soup = Scratch::with("a.obj", floor(8, |x, z| if z == 0 && x % 8 == 0 { " 1 0 0" } else { " 1 1 1" }))
        .ok("weld a.obj --split -o - --to obj");
    with_cooked(&soup.text(), "--shape cloth --density 0.5", |shape, report| {
        let Geometry::Cloth(cloth) = &shape.geometry else { panic!() };
        assert_eq!((cloth.particles.len(), cloth.pins.len(), cloth.constraints.len()), (81, 2, 208 + 176));
        assert!((report["mass"].as_f64().unwrap() - 32.0).abs() < 1e-4);
        let ends: Vec<usize> = [0].into_iter().chain(cloth.groups.iter().map(|group| group[0] as usize)).collect();
        for group in ends.windows(2).map(|ends| &cloth.constraints[ends[0]..ends[1]]) {
            assert_eq!(
                group.iter().flat_map(|it| it.particles).collect::<std::collections::HashSet<_>>().len(),
                2 * group.len()
            );
        }

        let mobility = |particle: usize| {
            if cloth.pins.contains(&(particle as u32)) { 0.0 } else { cloth.masses[particle].recip() }
        };
        let mut points: Vec<Vec3> = cloth.particles.iter().map(|&it| it.into()).collect();
        let mut before = points.clone();
        for _ in 0..3000 {
            for (particle, (now, before)) in
                points.iter_mut().zip(&mut before).enumerate().filter(|(it, _)| mobility(*it) > 0.0)
            {
                (*now, *before) = (*now + (*now - *before) * 0.995 - Vec3::Y * 2e-4, *now);
                assert!(now.is_finite(), "{particle}");
            }
            for constraint in cloth.constraints.iter() {
                let [a, b] = constraint.particles.map(|it| it as usize);
                let gap = points[b] - points[a];
                let push = gap * (1.0 - constraint.rest_length / gap.length()) / (mobility(a) + mobility(b));
                (points[a], points[b]) = (points[a] + push * mobility(a), points[b] - push * mobility(b));
            }
        }
        let sides = cloth
            .triangles
            .iter()
            .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]])
            .map(|side| side.map(|it| it as usize));
        assert!(sides.into_iter().all(|[a, b]| points[a].distance(points[b])
            < 1.05 * Vec3::from(cloth.particles[a]).distance(cloth.particles[b].into())));
        assert!(
            points.iter().any(|point| point.y < -7.0) && cloth.pins.iter().all(|&pin| points[pin as usize].y == 0.0)
        );
    });
}

#[test]
fn cooked_triangles_are_merged_in_world_space() {
    let scratch = Scratch::new();
    assert_eq!(scratch.json("cook props/crate.obj -o a.cooked")["vertices"], 8);
    for input in ["levels/yard.gltf", "characters/arm.gltf"] {
        assert_rays_agree(
            &scratch.ok(&format!("cook {input} -o -")).stdout,
            &Viewer::open(&scratch.path(input)).triangles(None),
        );
    }
}
