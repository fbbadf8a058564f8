//! PhysX, qhull, libigl and MuJoCo judge what is cooked.

use std::path::PathBuf;

use glam::Vec3;
use mesh_cook::cooked::{AlignedBytes, Cooked, Geometry};
use serde_json::{Value, json};

use super::body_judges::mujoco;
use super::decompose::cup;
use super::meshes::{CUBE, floor, map_positions};
use super::solids::{assert_encloses, point_cloud};
use crate::support::corpus::{corpus_root, quoted};
use crate::support::judges::{output_of, python, script};
use crate::support::rays::{nearest_hit, rays_through};
use crate::support::viewer::{Triangle, Viewer, volume};
use crate::support::{Scratch, files, numbers, testdata};

fn models() -> Vec<PathBuf> {
    let real = corpus_root().into_iter().flat_map(|corpus| files(&corpus.join("collision"), &["obj"]));
    [testdata().join("levels/stairs.obj")].into_iter().chain(real).collect()
}

fn physx(scratch: &Scratch, job: &Value) -> Value {
    scratch.write("job.json", job.to_string());
    script("physx-judge.mjs", &[scratch.path("job.json")]).remove(0)
}

#[test]
#[ignore = "needs the outside judges"]
fn physx_loads_every_model_and_its_rays_agree_with_brute_force() {
    let scratch = Scratch::new();
    for (model, shape) in
        models().into_iter().flat_map(|model| ["trimesh", "convex"].map(|shape| (model.clone(), shape)))
    {
        let report = scratch.json(&format!("cook {} --shape {shape} -o a.physx", quoted(&model)));
        // By way of glTF, since the outside reader of OBJ fans concave polygons.
        let reference = if shape == "convex" { "a.physx".to_owned() } else { quoted(&model) };
        scratch.ok(&format!("convert {reference} -o a.glb"));
        let triangles = Viewer::open(&scratch.path("a.glb")).triangles(None);
        let size = mesh_core::Aabb::of(triangles.as_flattened()).diagonal();
        // From outside, since PhysX takes a hull for solid.
        let rays: Vec<[Vec3; 2]> = rays_through(&triangles, 300)
            .into_iter()
            .map(|[from, along]| [from - along * size as f32 * 2.0, along])
            .collect();
        let found = physx(
            &scratch,
            &json!({"file": scratch.path("a.physx"), "rays": bytemuck::cast_slice::<_, [f32; 6]>(&rays)}),
        );
        for ([origin, direction], distance) in
            rays.iter().zip(found["distances"].as_array().unwrap().iter().map(Value::as_f64))
        {
            let expected = nearest_hit(&triangles, origin.as_dvec3(), direction.as_dvec3());
            assert!(
                distance.zip(expected).map_or(distance == expected, |(a, b)| (a - b).abs() < 1e-3 * size),
                "{model:?} {shape}: {distance:?}, not {expected:?}"
            );
        }
        if let Some(theirs) = found["volume"].as_f64() {
            let [solid, hull] = ["volume", "shape_volume"].map(|key| report["shapes"][0][key].as_f64().unwrap());
            assert!((theirs / solid - 1.0).abs() < 1e-3, "{model:?}: {theirs}, not {solid}");
            assert!((f64::from(volume(&triangles)) / hull - 1.0).abs() < 1e-3, "{model:?}: {hull}");
        }
    }
}

#[test]
#[ignore = "needs the outside judges"]
fn physx_lands_a_hull_on_a_mesh_and_slides_it_over_the_inner_edges() {
    let scratch = Scratch::with("floor.obj", map_positions(&floor(40, |_, _| ""), |it| it - Vec3::new(5.0, 2.0, 5.0)));
    scratch.write("cube.obj", CUBE);
    scratch.ok("cook floor.obj -o floor.physx");
    scratch.ok("cook cube.obj --shape convex -o cube.physx");
    let end = numbers(&physx(
        &scratch,
        &json!({"floor": scratch.path("floor.physx"), "file": scratch.path("cube.physx"), "velocity": [5, 0, 1]}),
    ));
    assert!((end[0] - 25.0).abs() < 0.1 && (end[1] + 2.0).abs() < 0.01, "{end:?}");
}

/// qhull's hull of `points`, and its volume.
fn qhull(scratch: &Scratch, points: &[Vec3]) -> (Vec<Triangle>, f64) {
    let rows: String = points
        .iter()
        .map(|it| format!("{:e} {:e} {:e}\n", f64::from(it.x), f64::from(it.y), f64::from(it.z)))
        .collect();
    scratch.write("points.txt", format!("3\n{}\n{rows}", points.len()));
    let ask = |option: &str| {
        output_of("qconvex", &["Qt".as_ref(), option.as_ref(), "TI".as_ref(), scratch.path("points.txt").as_ref()])
    };
    let corners: Vec<Vec3> =
        ask("i").split_whitespace().skip(1).map(|index| points[index.parse::<usize>().unwrap()]).collect();
    (corners.as_chunks().0.to_vec(), ask("FS").split_whitespace().last().unwrap().parse().unwrap())
}

#[test]
#[ignore = "needs the outside judges"]
fn hulls_equal_qhulls_or_lie_within_two_percent_of_them() {
    let scratch = Scratch::new();
    let more = corpus_root().into_iter().flat_map(|corpus| files(&corpus.join("obj"), &["obj"]));
    for model in models().into_iter().chain(more) {
        let points: Vec<Vec3> =
            scratch.scene(&model).surfaces().flat_map(|surface| surface.used_positions().to_vec()).collect();
        let whole = scratch.json(&format!(
            "cook {} --shape convex --max-vertices 99999 --max-polygons 99999 -o a.cooked",
            quoted(&model)
        ));
        if whole["shapes"][0]["thickened"] == true {
            continue;
        }
        let (triangles, volume) = qhull(&scratch, &points);
        assert!(
            (whole["shapes"][0]["shape_volume"].as_f64().unwrap() / volume - 1.0).abs() < 1e-4,
            "{model:?}: {whole}"
        );

        let bytes = AlignedBytes::from(&scratch.ok(&format!("cook {} --shape convex -o -", quoted(&model))).stdout[..]);
        let shape = &Cooked::load(&bytes).unwrap().shapes[0];
        let Geometry::Convex(hull) = &shape.geometry else { panic!() };
        assert_encloses(shape, triangles.as_flattened());
        let distance = |vertex: Vec3| {
            triangles.iter().map(|it| mesh_geom::distance_squared_to_triangle(vertex, *it)).fold(f64::MAX, f64::min)
        };
        let error = hull.vertices.iter().map(|&it| distance(it.into())).fold(0.0, f64::max).sqrt()
            / mesh_core::Aabb::of(&points).diagonal();
        println!("{:.2}% {model:?}", 100.0 * error);
        assert!(error < 0.02 && hull.vertices.len() <= 64, "{model:?}: {error}");
    }
}

#[test]
#[ignore = "needs the outside judges"]
fn mujoco_loads_every_piece_with_its_mass() {
    let scratch = Scratch::new();
    let inputs = models()
        .into_iter()
        .map(|model| quoted(&model))
        .chain(["collision --authored --exclude Floor*", "levels/stairs.obj --shape decompose"].map(str::to_owned));
    for (number, input) in inputs.enumerate() {
        let shapes =
            scratch.json(&format!("cook {input} --engine mujoco --match-axes --density 3 -o 'out/<a> & {number}.obj'"))
                ["shapes"]
                .clone();
        let found = mujoco(&scratch, &json!({"files": [format!("out/<a> & {number}.xml")]}));
        let masses: Vec<f64> = shapes.as_array().unwrap().iter().map(|shape| shape["mass"].as_f64().unwrap()).collect();
        assert!(
            found["geoms"].as_array().unwrap().len() == masses.len()
                && (found["bodies"][0]["mass"].as_f64().unwrap() / masses.iter().sum::<f64>() - 1.0).abs() < 1e-6,
            "{found}"
        );
    }
}

#[test]
#[ignore = "needs the outside judges"]
fn decompositions_cover_their_source_fit_as_reported_and_load_in_physx() {
    let scratch = Scratch::with("cup.obj", cup());
    for model in models().into_iter().chain([scratch.path("cup.obj")]) {
        scratch.ok(&format!("convert {} -o source.glb", quoted(&model)));
        scratch.ok("convert source.glb -o source.obj");
        let report = scratch.json("cook source.obj --shape decompose --tolerance 2.5% -o pieces/a.physx");
        let (compound, shapes) = (&report["compounds"][0], report["shapes"].as_array().unwrap());
        let streams: Vec<PathBuf> = files(&scratch.path("pieces"), &["physx"]);
        let loaded = physx(&scratch, &json!({"pieces": streams}));
        let [ours, theirs] = [&compound["volume"], &loaded["volume"]].map(|it| it.as_f64().unwrap());
        assert!(streams.len() == shapes.len() && (theirs / ours - 1.0).abs() < 1e-4, "{model:?}: {loaded}, not {ours}");

        // The hulls are read back from the PhysX streams, so that the score is of the stored data.
        let (mut obj, mut first) = (String::new(), 1);
        for stream in streams {
            let shape = mesh_io::physx::read_stream(&std::fs::read(stream).unwrap()).unwrap();
            let Geometry::Convex(hull) = &shape.geometry else { panic!() };
            obj += &format!("o hull\n{}", point_cloud(bytemuck::cast_slice(&hull.vertices)));
            obj.extend(hull.triangles().map(|it| it.map(|it| it + first)).map(|[a, b, c]| format!("f {a} {b} {c}\n")));
            first += hull.vertices.len() as u32;
        }
        scratch.write("hulls.obj", obj);
        let score = python("score_hulls.py", &["source.obj", "hulls.obj"].map(|name| scratch.path(name)));
        let number = |of: &Value, key: &str| of[key].as_f64().unwrap();
        let reported = 100.0 * number(compound, "overshoot") / number(compound, "diagonal");
        assert!(number(&score, "uncovered") < 1e-3 && number(&score, "most_vertices") <= 64.0, "{model:?}: {score}");
        // The score is a percentile, and the report a maximum.
        let expected = 0.4 * reported - 0.01..reported + 0.01;
        assert!(reported <= 2.5 && expected.contains(&number(&score, "overshoot")), "{model:?}: {reported}, {score}");
    }
}
