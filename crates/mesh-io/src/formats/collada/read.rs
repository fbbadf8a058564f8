//! Converts a file to a scene, part by part.

use mesh_core::{Axis, Carried, Limits, Scene, Space, Warnings};

use super::document::{Document, child_at, descendants};
use super::materials::{self, Materials};
use super::meshes::Meshes;
use super::nodes::Hierarchy;
use super::{FAMILY, cameras, clips};
use crate::budget::Budget;
use crate::formats::authored::{Losses, positive};
use crate::text::excerpt;
use crate::{Assets, ReadOptions, Result, Source, decode_text, xml};

pub fn follow_references(source: &Source, assets: &Assets) {
    let Ok(bytes) = source.all() else { return };
    let text = decode_text(&bytes);
    let Ok(file) = xml::Document::parse(&text, &Limits::DEFAULT) else { return };
    for image in descendants(&file.root).filter(|element| element.name == "image") {
        materials::locate(image, assets);
    }
}

pub fn read(source: &Source, assets: &Assets, options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    let bytes = source.all()?;
    let text = decode_text(&bytes);
    let file = xml::Document::parse(&text, &options.limits)?;
    let root = &file.root;
    let document = Document::new(&file, Budget::for_stored(source.size(), &options.limits));
    if root.name != "COLLADA" {
        return Err(document.invalid(root, format!("the top element is <{}>, not <COLLADA>", excerpt(root.name))));
    }

    let mut scene = Scene { space: space(&document, options)?, ..Scene::default() };
    let hierarchy = Hierarchy::read(&document, &mut scene, &options.limits)?;
    let materials = Materials::read(&document, &mut scene, assets, options, warnings)?;
    let mut meshes = Meshes::new(&document, materials, options);
    let nodes_show_meshes = meshes.place_all(&hierarchy, &mut scene)?;
    if !nodes_show_meshes {
        meshes.place_unshown(&hierarchy, &mut scene)?;
    }
    meshes.warn_of_unused();
    let has_ambient_light = cameras::read(&document, &hierarchy, &mut scene, options)?;
    clips::read(&document, &hierarchy, &meshes.morphed, &mut scene)?;
    document.hand_over_warnings(warnings);

    let has_bodies =
        document.library("library_physics_models", "physics_model").any(|it| it.child("rigid_body").is_some());
    let has_kinematics = document.library("library_kinematics_models", "kinematics_model").next().is_some();
    let present = |kinds: &[(bool, &str)]| kinds.iter().filter(|kind| kind.0).map(|kind| kind.1.to_owned()).collect();
    scene.carried = Carried::new(Losses {
        family: FAMILY,
        everywhere: present(&[
            (has_ambient_light, "ambient lights"),
            (has_bodies && nodes_show_meshes, "COLLADA physics"),
            (has_kinematics, "COLLADA kinematics"),
        ]),
        outside_gltf: present(&[(!scene.cameras.is_empty(), "cameras"), (!scene.lights.is_empty(), "lights")]),
    });
    Ok(scene)
}

/// The file's up axis and unit, which are Y and the metre unless it states others.
fn space(document: &Document, options: &ReadOptions) -> Result<Space> {
    let mut space = Space::meters(Axis::Y);
    if let Some(element) = child_at(document.root, &["asset", "up_axis"]) {
        space.up = Some(match element.text.trim().to_ascii_uppercase().as_str() {
            "X_UP" => Axis::X,
            "Y_UP" | "" => Axis::Y,
            "Z_UP" => Axis::Z,
            other => {
                let message = format!("the up axis is '{}', and not X_UP, Y_UP or Z_UP", excerpt(other));
                return Err(document.invalid(element, message));
            }
        });
    }
    if options.meters_per_unit.is_some() {
        space.meters_per_unit = options.meters_per_unit;
    } else if let Some(unit) = child_at(document.root, &["asset", "unit"])
        && let Some(meters) = document.number_attribute(unit, "meter")?
    {
        let meters = positive(meters).ok_or_else(|| document.invalid(unit, format!("the unit is {meters} metres")))?;
        space.meters_per_unit = Some(meters);
    }
    Ok(space)
}
