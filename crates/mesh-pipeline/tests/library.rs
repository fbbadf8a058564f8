//! The library as a game's build script uses it.

use std::path::Path;

use mesh_pipeline::batch::Plan;
use mesh_pipeline::mesh_core::glam::Vec3;
use mesh_pipeline::mesh_core::{Axis, Code, Motion, RigidBody, Surface};
use mesh_pipeline::steps::{Cook, ShapeKind, Simplify};
use mesh_pipeline::{
    Asset, Context, Destination, ErrorKind, Format, Outcome, Pipeline, Remedy, Result, Scene, Setting, Status, Step,
    load, save,
};

const CRATE: &str = "../../testdata/props/crate.obj";

/// A step from outside the library.
struct Count;

impl Step for Count {
    const NAME: &'static str = "count";
    type Report = serde_json::Value;

    fn apply(&self, asset: &mut Asset, _context: &mut Context) -> Result<Self::Report> {
        Ok(serde_json::json!({"triangles": asset.scene.triangle_count()}))
    }
}

#[test]
fn a_step_of_the_users_own_runs_among_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let pipeline = Pipeline::new().then(Simplify::to_ratio(1.0)).then(Count).then(Cook::new(ShapeKind::Box));
    let outcome = pipeline.run_file(CRATE, folder.path().join("a.cooked")).unwrap();
    assert_eq!(outcome.summary.fields["steps"][1], serde_json::json!({"step": "count", "triangles": 12}));
    let scene = load(&outcome.outputs[0]).unwrap().scene;
    assert_eq!(scene.nodes[0].colliders[0].mass.unwrap().volume, 1.0);
}

#[test]
fn an_error_has_a_kind_and_a_remedy_and_names_no_flag() {
    let mut pipeline = Pipeline::new();
    pipeline.input.read.limits.depth = 0;
    let error = pipeline.run_file(CRATE, "never.glb").unwrap_err();
    assert_eq!((error.kind, &error.remedies[..]), (ErrorKind::TooLarge, &[Remedy::Raise(Setting::MaxDepth)][..]));
    assert!(error.to_string().ends_with("raise the limit on depth"), "{error}");
}

#[test]
fn an_output_never_replaces_its_input() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.glb");
    save(load(CRATE).unwrap().scene, &path).unwrap();
    assert_eq!(Pipeline::new().run_file(&path, &path).unwrap_err().kind, ErrorKind::ReplacesInput);
}

#[test]
fn saving_checks_the_scene_and_tells_what_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let triangle =
        |last| Scene::from_surfaces([Surface::from_triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, last])]);
    assert_eq!(save(triangle(3), folder.path().join("a.stl")).unwrap_err().kind, ErrorKind::Invalid);

    let mut scene = triangle(2);
    scene.nodes[0].body = Some(Box::new(RigidBody { is_link: false, motion: Motion::Dynamic, mass: None }));
    let warnings = save(scene, folder.path().join("a.mesh")).unwrap();
    assert_eq!(Vec::from_iter(warnings.iter().map(|warning| warning.code)), [Code::LostData]);
    assert_eq!(load(folder.path().join("a.mesh")).unwrap().scene.space.up, Some(Axis::Z));
}

#[test]
fn a_batch_reports_in_order_and_goes_on_after_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    let mut pipeline = Pipeline::new();
    pipeline.output.destination = Destination::Folder(folder.path().to_owned());
    pipeline.output.format = Some(Format::Glb);
    let mut statuses = Vec::new();
    let plan = Plan::new(&pipeline, &["missing.obj".into(), CRATE.into()], &[]).unwrap();
    plan.run(&mut |_: &Path, outcome: &Outcome| statuses.push(outcome.status()));
    assert_eq!(statuses, [Status::Error, Status::Ok]);
    assert!(folder.path().join("crate.glb").is_file());
}
