//! Colliders are part of the scene, so they pass through steps and between formats as meshes do.

use mesh_cook::cooked::{AlignedBytes, Cooked, Ray};
use serde_json::{Value, json};

use crate::support::{Scratch, assert_contains, column, numbers};

fn shapes(scratch: &Scratch, file: &str) -> Vec<Value> {
    scratch.json(&format!("info {file}"))["shapes"].as_array().unwrap().clone()
}

#[track_caller]
fn assert_near(found: &Value, expected: &[f64]) {
    let found = if found.is_array() { numbers(found) } else { vec![found.as_f64().unwrap()] };
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= 1e-5 * expected.abs().max(1.0), "{found} is not {expected}");
    }
}

#[test]
fn each_level_of_detail_is_cooked() {
    let scratch = Scratch::new();
    scratch.ok("make sphere -o ball.glb");
    scratch.ok("run ball.glb --step 'simplify --lods 0.5,0.1' --step cook -o out/ball.cooked");
    assert_eq!(scratch.listing("out"), ["ball.cooked", "ball.lod1.cooked", "ball.lod2.cooked"]);
    scratch.ok("run ball.glb --step 'simplify --ratio 0.1' --step cook -o alone.cooked");
    assert!(scratch.read("out/ball.lod2.cooked") == scratch.read("alone.cooked"));
}

#[test]
fn a_step_after_cooking_edits_the_render_mesh_and_spares_the_colliders() {
    let scratch = Scratch::new();
    scratch.ok("make sphere -o ball.glb");
    let cook = "cook --keep-render-mesh --engine unreal";
    scratch.ok(&format!("{cook} ball.glb -o cooked.glb"));
    scratch.ok(&format!(
        "run ball.glb --step '{cook}' --step 'simplify --ratio 0.1' --step optimize -o both.glb --strict"
    ));
    let [cooked, both] = ["cooked", "both"].map(|name| scratch.json(&format!("info {name}.glb"))["surfaces"].clone());
    assert_eq!(column(&both, "name"), [&json!("sphere"), &json!("UCX_sphere_00")]);
    assert!(both[0]["triangles"].as_u64().unwrap() * 5 < cooked[0]["triangles"].as_u64().unwrap());
    assert_eq!(both[1], cooked[1]);
}

#[test]
fn converting_a_cooked_file_gives_what_cooking_to_that_format_does() {
    for (shape, format) in [("trimesh", "physx"), ("convex", "physx"), ("convex", "xml"), ("capsule", "cooked")] {
        let scratch = Scratch::new();
        let cook = format!("cook levels/yard.gltf --per-node --shape {shape} --keep-axes");
        scratch.ok(&format!("{cook} -o a.cooked"));
        scratch.ok(&format!("{cook} -o direct/a.{format}"));
        scratch.ok(&format!("convert a.cooked -o converted/a.{format} --strict"));
        assert_eq!(scratch.listing("converted"), scratch.listing("direct"));
        for file in scratch.listing("direct") {
            assert!(scratch.read(format!("converted/{file}")) == scratch.read(format!("direct/{file}")), "{file}");
        }
    }
}

#[test]
fn a_physx_stream_is_read_where_its_manifest_puts_it() {
    let scratch = Scratch::new();
    scratch.ok("run --step 'make box' --step 'transform --node 0 --translate 5,6,7' --step 'cook --per-node --shape convex' -o a.physx");
    scratch.ok("convert a.physx -o a.cooked");
    assert_near(&shapes(&scratch, "a.cooked")[0]["translation"], &[5.0, 6.0, 7.0]);
    scratch.ok("transform a.physx --translate -5,-6,-7 --in-place");
    assert_near(&shapes(&scratch, "a.physx")[0]["translation"], &[0.0; 3]);
}

#[test]
fn a_transformed_primitive_stays_one_and_its_mass_follows() {
    let scratch = Scratch::new();
    scratch.ok("run --step 'make box --size 2,4,6' --step 'cook --shape box --density 10' -o a.cooked");
    scratch.ok("transform a.cooked --scale 2 --rotate 0,90,0 --translate 1,2,3 -o b.cooked --strict");
    let moved = &shapes(&scratch, "b.cooked")[0];
    assert_eq!(moved["shape"], "box");
    assert_near(&moved["translation"], &[1.0, 2.0, 3.0]);
    // A box of 4 by 8 by 12, whose moments are m (a² + b²) / 12.
    assert_near(&moved["mass"], &[3840.0]);
    assert_near(&moved["principal_moments"], &[320.0 * 80.0, 320.0 * 160.0, 320.0 * 208.0]);
    assert_near(&scratch.json("bounds b.cooked")["max"], &[7.0, 6.0, 5.0]);

    scratch.ok("transform a.cooked --fit 3 --origin bottom -o c.cooked");
    assert_near(&scratch.json("bounds c.cooked")["max"], &[0.5, 2.0, 1.5]);
}

#[test]
fn transforming_commutes_with_cooking() {
    for shape in ["trimesh", "convex", "cloth"] {
        for change in ["--scale 2,3,0.5", "--mirror x --rotate 10,20,30", "--matrix 1,0.5,0,0,1,0,0,0,1 --flatten"] {
            let scratch = Scratch::new();
            scratch.ok(&format!(
                "run props/crate.obj --step 'cook --shape {shape}' --step 'transform {change}' -o after.cooked"
            ));
            scratch.ok(&format!(
                "run props/crate.obj --step 'transform {change}' --step 'cook --shape {shape}' -o before.cooked"
            ));
            let [after, before] =
                ["after", "before"].map(|name| shapes(&scratch, &format!("{name}.cooked"))[0].clone());
            assert_near(&after["mass"], &[before["mass"].as_f64().unwrap()]);

            let bytes = ["after", "before"].map(|name| AlignedBytes::from(&scratch.read(format!("{name}.cooked"))[..]));
            let center = numbers(&scratch.json("bounds before.cooked")["center"]);
            for direction in [[1.0, 0.0, 0.0], [0.0, -0.6, 0.8], [0.48, 0.6, -0.64]] {
                let origin = [0, 1, 2].map(|axis| center[axis] as f32 - 20.0 * direction[axis]);
                let ray = Ray { origin, direction, reach: 100.0, both_sides: false };
                let [after, before] = bytes
                    .each_ref()
                    .map(|bytes| Cooked::load(bytes).unwrap().shapes[0].raycast(&ray).unwrap().distance);
                assert!((after - before).abs() < 1e-4, "{shape} {change}: {after} is not {before}");
            }
        }
    }
}

#[test]
fn what_a_collider_cannot_follow_is_refused() {
    let scratch = Scratch::new();
    scratch.ok("cook props/crate.obj --shape sphere -o a.cooked");
    assert_contains(&scratch.error("transform a.cooked --scale 1,2,1 -o b.cooked"), "a sphere collider cannot take");
    assert_contains(&scratch.error("transform a.cooked --geodetic 50,10,0 -o b.cooked"), "before cooking");
}

#[test]
fn collision_files_are_merged_renamed_taken_apart_and_turned() {
    let scratch = Scratch::new();
    scratch.ok("cook props/crate.obj --shape box -o a.cooked");
    scratch.ok("cook levels/stairs.obj -o b.cooked");
    scratch.ok("merge a.cooked b.cooked -o all.cooked --strict");
    assert_eq!(shapes(&scratch, "all.cooked"), [shapes(&scratch, "a.cooked"), shapes(&scratch, "b.cooked")].concat());
    scratch
        .ok("run all.cooked --step 'rename --node crate=chest' --step 'extract --node chest' -o one.cooked --strict");
    assert_eq!(column(&json!(shapes(&scratch, "one.cooked")), "name"), [&json!("chest")]);

    scratch.ok("flip-yz b.cooked -o turned.cooked --strict");
    let [old, new] = ["b", "turned"].map(|name| scratch.json(&format!("bounds {name}.cooked")));
    let (min, max) = (numbers(&old["min"]), numbers(&old["max"]));
    assert_near(&new["max"], &[max[0], -min[2], max[1]]);
    assert_eq!(scratch.warnings("merge a.cooked props/crate.obj -o mixed.cooked"), ["lost-geometry"]);
}

#[test]
fn every_step_after_cooking_keeps_the_colliders_where_they_are() {
    let scratch = Scratch::new();
    let proxies = |steps: &str| {
        scratch.ok(&format!(
            "run levels/yard.gltf --step 'cook --keep-render-mesh --per-node --engine unreal' {steps} -o a.glb"
        ));
        scratch.ok("extract a.glb --node 'UCX_*' -o proxies.obj");
        let bounds = scratch.json("bounds proxies.obj");
        (scratch.json("info proxies.obj")["triangles"].clone(), numbers(&bounds["min"]), bounds["max"].clone())
    };
    let (triangles, min, max) = proxies("");
    for step in
        ["weld", "repair", "gen-normals", "gen-uv", "merge --single", "rename --sort", "transform --flatten", "bounds"]
    {
        let (found_triangles, found_min, found_max) = proxies(&format!("--step '{step}'"));
        assert_eq!(found_triangles, triangles, "{step}");
        assert_near(&json!(found_min), &min);
        assert_near(&found_max, &numbers(&max));
    }
}
