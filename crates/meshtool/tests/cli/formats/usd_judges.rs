//! OpenUSD validates and measures the stages that are written.

use serde_json::{Value, json};

use crate::support::corpus::quoted;
use crate::support::judges::{models, python};
use crate::support::viewer::{Viewer, area};
use crate::support::{Scratch, column, numbers};

#[test]
#[ignore = "needs the outside judges"]
fn every_model_passes_all_validators_with_its_area_and_its_bounds() {
    let scratch = Scratch::new();
    let mut stages = Vec::new();
    let mut sources = Vec::new();
    for (number, model) in models(&["gltf", "glb", "obj", "fbx"]).into_iter().enumerate() {
        let output = format!("{number}.{}", ["usdz", "usda"][number % 2]);
        let [by_gltf, by_usd] =
            ["a.glb", &output].map(|name| scratch.run(&format!("convert {} -o {name}", quoted(&model))));
        if by_gltf.code == 0
            && let Some(viewer) = Viewer::try_open(&scratch.path("a.glb"))
        {
            let triangles = viewer.triangles(None);
            assert!(by_usd.code == 0 || triangles.is_empty(), "{model:?}: {}", by_usd.stderr);
            if by_usd.code == 0 {
                stages.push(scratch.path(output));
                sources.push((model, triangles));
            }
        }
    }
    assert!(stages.len() > 5);
    for (stage, (model, triangles)) in python("usd_stage.py", &stages).as_array().unwrap().iter().zip(sources) {
        assert_eq!(stage["faults"], json!([]), "{model:?}");
        let meshes = stage["meshes"].as_array().unwrap();
        let found: f64 = meshes.iter().map(|mesh| mesh["area"].as_f64().unwrap()).sum();
        assert!((found - f64::from(area(&triangles))).abs() <= 2e-3 * found, "{model:?}: {found}");
        let bounds = mesh_core::Aabb::of(triangles.as_flattened());
        let corners = meshes.iter().flat_map(|mesh| numbers(&mesh["bounds"]));
        let corners = Vec::from_iter(corners.map(|number| number as f32));
        let theirs = mesh_core::Aabb::of(bytemuck::cast_slice(&corners));
        let error = theirs.min.distance(bounds.min) + theirs.max.distance(bounds.max);
        assert!(
            meshes.is_empty() || f64::from(error) < 1e-4 * bounds.diagonal(),
            "{model:?}: {theirs:?}, not {bounds:?}"
        );
        for mesh in meshes {
            let finds_files = mesh["textures"].as_object().is_none_or(|inputs| inputs.values().all(|it| it == true));
            assert!(mesh["primvars_fit"] == true && finds_files, "{model:?}: {mesh}");
        }
    }
}

#[test]
#[ignore = "needs the outside judges"]
fn instances_materials_and_awkward_names_arrive() {
    let scratch = Scratch::new();
    let names = ["Materials", "1 \"a\" \\ é", "1 \"a\" \\ è"];
    let mut yard = scratch.document("levels/yard.gltf");
    for (node, name) in yard["nodes"].as_array_mut().unwrap().iter_mut().zip(names) {
        node["name"] = json!(name);
    }
    scratch.write("levels/yard.gltf", yard.to_string());
    scratch.ok("convert levels/yard.gltf -o yard.usda");
    scratch.ok("convert props/crate.obj -o 'out/9 crate@2.usda'");
    scratch.ok("convert props/crate.obj -o crate.usdz");
    let stages =
        python("usd_stage.py", &["yard.usda", "out/9 crate@2.usda", "crate.usdz"].map(|name| scratch.path(name)));
    assert_eq!(column(&stages, "faults"), [&json!([]); 3]);
    let instances: Vec<&Value> =
        stages[0]["meshes"].as_array().unwrap().iter().filter(|it| it["instanced"] == true).collect();
    assert!(instances.len() > 1 && instances.iter().all(|mesh| mesh["textures"].is_object()), "{stages}");
    for stage in 1..3 {
        assert_eq!(stages[stage]["meshes"][0]["textures"], json!({"diffuseColor": true}));
    }
}
