//! Each real change is caught, located and measured.

use glam::{DQuat, Quat, Vec3};
use mesh_core::{Interpolation, LocalTransform, NodeId, Scene, Surface};
use mesh_ops::inspect::diff::{Finding, Options};

use super::{compare, kinds};
use crate::support::{Scratch, assert_contains};

fn arm() -> Scene {
    Scratch::new().scene("characters/arm.gltf")
}

fn skin(scene: &mut Scene) -> &mut Surface {
    &mut scene.meshes[0].surfaces[0]
}

/// The one difference that `edit` makes.
#[track_caller]
fn only_difference(mut a: Scene, edit: impl Fn(&mut Scene)) -> Finding {
    let b = a.clone();
    edit(&mut a);
    let (mut report, back) = (compare(&b, &a, &Options::default()), compare(&a, &b, &Options::default()));
    assert_eq!((report.differences.len(), kinds(&back)), (1, kinds(&report)), "{report:#?}");
    report.differences.remove(0)
}

#[track_caller]
fn assert_found(finding: &Finding, kind: &str, amount: f64) {
    assert!(finding.kind == kind && (finding.amount.unwrap() - amount).abs() < 1e-4 * amount, "{finding:#?}");
}

#[test]
fn a_moved_vertex_in_any_order() {
    for reorder in [false, true] {
        let found = only_difference(arm(), |scene| {
            skin(scene).positions.edit()[7].y += 0.01;
            if reorder {
                skin(scene).gather_elements(&(0..16).rev().collect::<Vec<_>>());
            }
        });
        // The rig doubles every length, turns a quarter about Y, and moves by 1 along X.
        assert_found(&found, "position", 0.02);
        assert_eq!(found.count, 1);
        assert!(glam::DVec3::from(found.a.unwrap().position).distance([1.0, 2.0, 0.5].into()) < 1e-6);
    }
}

#[test]
fn attributes() {
    assert_found(&only_difference(arm(), |it| skin(it).uv_sets[0].edit()[3].x += 0.001), "uv", 0.001);
    let turn = |it: &mut Scene| skin(it).normals.edit()[0] = Quat::from_rotation_y(2f32.to_radians()) * Vec3::X;
    assert_found(&only_difference(arm(), turn), "normal", 2.0);
    assert_found(&only_difference(arm(), |it| skin(it).morphs[0].positions.edit()[6].x += 0.25), "morph", 0.5);
    let swap = |it: &mut Scene| skin(it).weights.as_mut().unwrap().bones.edit()[0] = 1;
    assert_found(&only_difference(arm(), swap), "weights", 1.0);
}

#[test]
fn nan_equals_no_number() {
    let spoil = |it: &mut Scene| skin(it).uv_sets[0].edit()[3].x = f32::NAN;
    assert_eq!(only_difference(arm(), spoil).amount, Some(f64::INFINITY));
    assert_eq!(only_difference(arm(), |it| skin(it).normals.edit()[3].x = f32::NAN).kind, "normal");
    let mut scene = Scene::from_surfaces([Surface::from_triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2])]);
    assert_eq!(
        only_difference(scene.clone(), |it| skin(it).positions.edit()[0].x = f32::NAN).amount,
        Some(f64::INFINITY)
    );
    skin(&mut scene).positions.edit()[0].x = f32::NAN;
    assert!(compare(&scene, &scene, &Options::default()).differences.is_empty());
}

#[test]
fn triangles_that_are_flipped_missing_or_doubled() {
    let flipped = only_difference(arm(), |it| skin(it).position_indices.edit().swap(15, 16));
    assert_eq!((flipped.kind, flipped.a.unwrap().element_number), ("winding", 5));
    let missing = only_difference(arm(), |it| drop(skin(it).position_indices.edit().drain(9..12)));
    assert_eq!((missing.kind, missing.a.unwrap().element_number), ("elements", 3));
    let doubled = only_difference(arm(), |it| skin(it).position_indices.edit().extend_from_within(9..12));
    assert_eq!((doubled.count, doubled.b.unwrap().element_number), (1, 16));
}

#[test]
fn clips_count_by_their_effect() {
    let turned = only_difference(arm(), |it| {
        Quat::from_rotation_z(93f32.to_radians()).write_to_slice(&mut it.clips[0].channels[0].values.edit()[4..])
    });
    assert_found(&turned, "clip", 3.0);
    assert_contains(&turned.message, "at bone 'elbow', 0.5 s");
    assert_found(&only_difference(arm(), |it| it.clips[1].channels[0].values.edit()[4] += 0.1), "clip", 0.2);
    assert_eq!(only_difference(arm(), |it| it.clips[1].channels[0].interpolation = Interpolation::Step).kind, "clip");
    assert_eq!(only_difference(arm(), |it| drop(it.clips.remove(0))).message, "only A has clip 'bend'");

    let mut same = arm();
    for it in same.clips[0].channels[0].values.edit()[4..8].iter_mut() {
        *it = -*it;
    }
    let hop = &mut same.clips[1].channels[0];
    hop.times.edit().insert(1, 0.25);
    hop.values.edit().splice(3..3, [0.0, 0.25, 0.0]);
    same.clips.reverse();
    for clip in &mut same.clips {
        clip.name.clear();
    }
    assert_eq!(kinds(&compare(&arm(), &same, &Options::default())), [""; 0]);
}

#[test]
fn a_changed_key_shows_through_frames() {
    let scratch = Scratch::new();
    scratch.ok("convert characters/arm.gltf -o arm.mesh --fps 7");
    let between = scratch.ok("diff characters/arm.gltf arm.mesh --fps 7").text();
    assert_contains(&between, "note: clip 'bend' differs between frames");
    scratch
        .write("b.gltf", scratch.text("characters/arm.gltf").replace(r#""node": 2, "path""#, r#""node": 1, "path""#));
    assert_contains(
        &scratch.run("diff b.gltf arm.mesh --fps 7").text(),
        "clip 'bend' differs in the rotation of 2 bones",
    );
}

#[test]
fn a_bone_that_is_bound_elsewhere() {
    let mut still = arm();
    still.clips.clear();
    let found = only_difference(still.clone(), |scene| {
        scene.nodes[2].transform = LocalTransform::Matrix(glam::DAffine3::from_translation([0.0, 1.25, 0.0].into()));
        scene.skins[0].inverse_binds[1].translation.y = -1.25;
    });
    assert_found(&found, "skeleton", 0.5);

    // Binding anew in a bent pose changes nothing to be seen, until the arm moves.
    still.nodes[2].transform =
        LocalTransform::Matrix(glam::DAffine3::from_rotation_translation(DQuat::from_rotation_z(1.0), glam::DVec3::Y));
    skin(&mut still).morphs.clear();
    let rebound = only_difference(still, |scene| {
        let worlds = scene.world_transforms();
        let matrices = scene.skins[0].matrices(&worlds);
        skin(scene).skin(&matrices);
        scene.skins[0] = mesh_core::Skin::bound_at(vec![NodeId(1), NodeId(2)], &worlds);
    });
    assert_eq!(rebound.kind, "bind-pose");
}

#[test]
fn materials_and_what_is_not_shown() {
    let mut model = Scratch::new().scene("props/crate.obj");
    assert_found(&only_difference(model.clone(), |it| it.materials[1].base_color.y += 0.05), "material", 0.05);
    assert_eq!(only_difference(model.clone(), |it| it.materials[0].textures.clear()).kind, "texture");
    model.meshes.push(model.meshes[0].clone());
    let hidden = only_difference(model, |it| it.meshes[1].surfaces[1].reverse_winding());
    assert_contains(&hidden.message, "outside the default scene");
}

#[test]
fn a_model_far_from_the_origin_keeps_its_digits() {
    let mut far = Scratch::new().scene("props/crate.obj");
    far.nodes[0].transform = LocalTransform::Matrix(glam::DAffine3::from_translation(glam::DVec3::splat(4.5e6)));
    assert_found(&only_difference(far, |it| skin(it).positions.edit()[0].x += 0.01), "position", 0.01);
}

#[test]
fn the_report_as_text_and_json() {
    let scratch = Scratch::new();
    let edited =
        scratch.text("props/crate.obj").replace("v 0.5 0 -0.5", "v 0.5 -0.25 -0.5").replace("vt 0.1 0.9", "vt 0.1 0.8");
    scratch.write("props/b.obj", edited);
    let [text, json] = ["", "--json"].map(|flag| scratch.run(&format!("diff props/crate.obj props/b.obj {flag}")));
    assert_eq!([text.code, json.code], [1, 1]);
    assert_eq!(scratch.run("diff props/crate.obj props/b.obj --json -j 3").stdout, json.stdout);
    insta::assert_snapshot!(text.text() + &json.text());
    scratch.ok("diff props/crate.obj props/b.obj --tolerance 0.26 --attribute-tolerance 0.11");
}
