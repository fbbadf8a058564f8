//! Replaces a texture whose image has one value by a factor of its material.

use mesh_core::{Adjustment, AlphaMode, ColorSpace, Material, MaterialId, Scene, TextureRole, TextureSlot};

/// Takes each image that has a value in `flats` out of the materials that can hold the value as a factor.
pub fn fold_flat_images(scene: &mut Scene, flats: &[Option<[u8; 4]>]) {
    // An extension that is not understood may rely on any texture.
    if scene.has_pinned_indices() {
        return;
    }
    // A clip would overwrite the factor, or move a texture that is gone.
    let is_animated = scene
        .materials
        .mark(scene.channels().filter_map(|channel| channel.pointer.as_ref()?.object.id::<MaterialId>()));
    for (id, material) in scene.materials.entries_mut() {
        if is_animated[id] || has_specular_glossiness(material) {
            continue;
        }
        let mut slots = std::mem::take(&mut material.textures);
        let has_opacity_map = slots.iter().any(|slot| slot.role == TextureRole::Opacity);
        slots.retain(|slot| {
            let flat = scene.textures[slot.texture].shown_image().and_then(|image| flats[image]);
            let may_fold =
                slot.adjustment == Adjustment::NONE && !(slot.role == TextureRole::BaseColor && has_opacity_map);
            !(may_fold && flat.is_some_and(|value| fold(material, slot, value)))
        });
        material.textures = slots;
    }
}

/// Whether the material has the older specular-glossiness model, which viewers show in place of its own factors.
pub fn has_specular_glossiness(material: &Material) -> bool {
    material.carried.values().iter().any(|(path, _)| path.starts_with("KHR_materials_pbrSpecularGlossiness"))
}

/// Gives `material` the look that `slot` gives it with an image of this one `value`. Returns whether it can.
fn fold(material: &mut Material, slot: &TextureSlot, value: [u8; 4]) -> bool {
    let linear = slot.color_space().unwrap_or(ColorSpace::Linear).to_linear(value).as_dvec4();
    match slot.role {
        TextureRole::BaseColor if material.alpha_mode == AlphaMode::Opaque => {
            material.base_color *= linear.with_w(1.0);
        }
        TextureRole::BaseColor => material.base_color *= linear,
        TextureRole::Emissive => material.emissive *= linear.truncate(),
        TextureRole::MetallicRoughness => {
            material.roughness *= linear.y;
            material.metallic *= linear.z;
        }
        // These have no factor, but can go if they have no effect.
        TextureRole::Normal => return matches!(value, [127 | 128, 127 | 128, 128..=255, _]),
        TextureRole::Occlusion => return value[0] == u8::MAX,
        _ => return false,
    }
    true
}
