//! Names what a format cannot hold.

use std::collections::BTreeSet;

use mesh_core::{Capabilities, Code, Material, Property, Scene, Stream, Surface, Topology, Warnings, counted};

/// Warns that `format` cannot hold `what`, unless that is empty.
fn lose(warnings: &mut Warnings, code: Code, format: &Capabilities, what: impl IntoIterator<Item = String>) {
    let what: BTreeSet<String> = what.into_iter().collect();
    if !what.is_empty() {
        warnings.add(code, format!("{} cannot hold {}", format.name, Vec::from_iter(what).join(", ")));
    }
}

/// "the 3 clips", if there are any.
fn some(count: usize, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("the {}", counted(count, noun)))
}

/// Warns of the clips and channels that `format` cannot hold.
pub fn warn_of_animation(scene: &Scene, format: &Capabilities, warnings: &mut Warnings) {
    if !format.clips {
        lose(warnings, Code::LostAnimation, format, some(scene.clips.len(), "clip"));
    } else if !format.other_channels {
        let lost = scene.clips.iter().flat_map(|clip| &clip.channels).filter_map(|channel| match channel.property {
            Property::MorphWeights | Property::MorphWeight(_) => Some("the animation of morph weights".to_owned()),
            Property::Visibility | Property::Other => {
                Some("the animation of properties other than transforms".to_owned())
            }
            _ => None,
        });
        lose(warnings, Code::LostAnimation, format, lost);
    }
}

/// Warns of the carried data, materials, bones and morph targets that `format` cannot hold.
pub fn warn_of_scene(scene: &Scene, format: &Capabilities, warnings: &mut Warnings) {
    let carried = std::iter::once(&scene.carried).chain(scene.surfaces().map(|surface| &surface.carried));
    lose(warnings, Code::LostData, format, carried.flat_map(|carried| carried.lost_in(format.family)));
    // The cameras and lights that a file came with are named by its carried data.
    if !format.cameras_and_lights && scene.carried.family().is_none() {
        let cameras = scene.cameras.iter().filter(|camera| camera.carried.family().is_none()).count();
        let lights = scene.lights.iter().filter(|light| light.carried.family().is_none()).count();
        lose(warnings, Code::LostData, format, some(cameras, "camera").into_iter().chain(some(lights, "light")));
    }
    if format.materials {
        let lost = scene.materials.iter().flat_map(|material| material.carried.lost_in(format.family));
        let lost = lost.filter(|what| !format.double_sided || what != Material::DOUBLE_SIDEDNESS);
        lose(warnings, Code::LostMaterial, format, lost);
    } else {
        lose(warnings, Code::LostMaterial, format, some(scene.materials.len(), "material"));
    }
    if format.influences == 0 {
        lose(warnings, Code::LostSkin, format, some(scene.bones().len(), "bone"));
    }
    let targets =
        scene.meshes.iter().map(|mesh| mesh.surfaces.iter().map(|it| it.morphs.len()).max().unwrap_or(0)).sum();
    let weights =
        scene.meshes.iter().map(|mesh| &mesh.morph_weights).chain(scene.nodes.iter().map(|node| &node.morph_weights));
    if !format.morphs {
        lose(warnings, Code::LostMorph, format, some(targets, "morph target"));
    } else if !format.hierarchy && targets > 0 && weights.flatten().any(|&weight| weight != 0.0) {
        warnings
            .add(Code::LostMorph, format!("{} cannot hold default morph weights, so they shape the base", format.name));
    }
}

/// Warns of the root sets besides the one that a viewer shows.
pub fn warn_of_other_scenes(scene: &Scene, format: &Capabilities, warnings: &mut Warnings) {
    lose(warnings, Code::LostGeometry, format, some(scene.root_sets.len().saturating_sub(1), "further scene"));
}

/// Removes the lines, points and attributes that `format` cannot hold, with a warning.
pub fn drop_from_surfaces(scene: &mut Scene, format: &Capabilities, warnings: &mut Warnings) {
    if !format.lines_and_points {
        let count = |topology| scene.surfaces().filter(|it| it.topology == topology).map(Surface::element_count).sum();
        let lost = [some(count(Topology::Lines), "line"), some(count(Topology::Points), "point")];
        lose(warnings, Code::LostGeometry, format, lost.into_iter().flatten());
        for mesh in &mut scene.meshes {
            mesh.surfaces.retain(|surface| surface.topology == Topology::Triangles);
        }
    }
    let mut lost = Vec::new();
    for surface in scene.surfaces_mut() {
        drop_attributes(surface, format, &mut lost);
    }
    if !format.hierarchy {
        let custom = scene.nodes.iter().flat_map(|node| &node.instances).flat_map(|instances| &instances.custom);
        lost.extend(custom.map(|attribute| format!("instance attribute {}", attribute.name)));
    }
    lose(warnings, Code::LostAttribute, format, lost);
}

fn drop_attributes(surface: &mut Surface, format: &Capabilities, lost: &mut Vec<String>) {
    if !format.normals && !std::mem::take(&mut surface.normals).is_empty() {
        lost.push("normals".to_owned());
    }
    if !format.tangents && !std::mem::take(&mut surface.tangents).is_empty() {
        lost.push("tangents".to_owned());
    }
    fn drop_sets<T>(sets: &mut Vec<Stream<T>>, most: usize, name: &str, lost: &mut Vec<String>) {
        let dropped = sets.iter().enumerate().skip(most).filter(|(_, set)| !set.is_empty());
        lost.extend(dropped.map(|(number, _)| format!("{name} set {number}")));
        sets.truncate(most);
    }
    drop_sets(&mut surface.uv_sets, format.uv_sets, "UV", lost);
    drop_sets(&mut surface.color_sets, format.color_sets, "colour", lost);
    if !format.color_alpha && surface.color_sets.iter().any(|colors| colors.iter().any(|color| color.w != 1.0)) {
        lost.push("the alpha of vertex colours".to_owned());
    }
    if !format.custom_attributes {
        lost.extend(surface.custom.drain(..).map(|attribute| format!("attribute {}", attribute.name)));
        let morphed = surface.morphs.iter_mut().flat_map(|morph| morph.custom.drain(..));
        for attribute in morphed {
            if format.morphs {
                lost.push(format!("the morphing of {}", attribute.name));
            }
        }
    }
}
