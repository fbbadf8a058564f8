//! Warns of what a baked level cannot show.

use mesh_core::{Code, Material, MaterialId, Scene, Surface, Warnings};

use crate::Selection;

/// The material extensions whose effect is baked.
const BAKED: [&str; 3] = ["KHR_materials_unlit", "KHR_materials_pbrSpecularGlossiness", "KHR_materials_transmission"];

pub fn warn_of_losses(scene: &Scene, selection: &Selection, warnings: &mut Warnings) {
    let surfaces = || scene.surfaces().enumerate().filter(|&(number, _)| selection.contains(number)).map(|it| it.1);
    for surface in surfaces() {
        warn_of_surface(scene, surface, warnings);
    }
    let is_baked = scene.materials.mark(surfaces().filter_map(|surface| surface.material));
    for (_, material) in scene.materials.entries().filter(|&(id, _)| is_baked[id]) {
        warn_of_material(scene, material, warnings);
    }
    for clip in &scene.clips {
        let mut animated = clip.channels.iter().filter_map(|it| it.pointer.as_ref()?.object.id::<MaterialId>());
        if animated.any(|material| is_baked[material]) {
            let place = format!("clip '{}'", clip.name);
            warnings.add_at(Code::LostAnimation, place, "baking leaves out its animation of materials");
        }
    }
}

fn warn_of_surface(scene: &Scene, surface: &Surface, warnings: &mut Warnings) {
    if !surface.variants.is_empty() {
        warnings.add(Code::LostMaterial, "baking shows the default materials, and leaves out their variants");
    }
    let slots = surface.material.map_or(&[][..], |material| &scene.materials[material].textures);
    // The new UVs take the place of the first set, and the textures that of the sets that they were mapped by.
    let is_lost = |set: usize| surface.uv_set(set).is_some() && slots.iter().all(|slot| slot.uv_set != set);
    let uv_sets = (1..surface.uv_sets.len()).filter(|&set| is_lost(set)).map(|set| format!("uv{set}"));
    let color_sets = (1..surface.color_sets.len()).map(|set| format!("color{set}"));
    for name in uv_sets.chain(color_sets).chain(surface.custom.iter().map(|attribute| attribute.name.clone())) {
        warnings.add(Code::LostAttribute, format!("baking leaves out the attribute {name}"));
    }
}

fn warn_of_material(scene: &Scene, material: &Material, warnings: &mut Warnings) {
    let mut lost = material.carried.lost_in("");
    lost.retain(|name| name.starts_with("KHR_materials_") && !BAKED.contains(&&name[..]));
    for image in scene.textures_of(material).map(|texture| &scene.images[texture.image]) {
        if image.data.is_empty() {
            lost.push(format!("the missing texture '{}'", image.reference));
        }
    }
    if !lost.is_empty() {
        let message = format!("baking leaves out {}", lost.join(", "));
        warnings.add_at(Code::LostMaterial, format!("material '{}'", material.name), message);
    }
}
