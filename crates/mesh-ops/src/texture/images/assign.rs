//! Puts a loose image file into materials.

use std::path::PathBuf;

use mesh_core::glam::{DVec3, DVec4};
use mesh_core::{
    Adjustment, AlphaMode, Image, Material, MaterialId, Preparation, Remedy, Scene, SourceChannel, Texture, TextureId,
    TextureRole, TextureSlot, Usage,
};

use super::factors::has_specular_glossiness;
use crate::{Error, Result, Selection};

/// The roles that [`assign`] can fill.
pub const ASSIGNABLE_ROLES: [TextureRole; 8] = {
    use TextureRole::*;
    [BaseColor, Normal, Emissive, Occlusion, MetallicRoughness, Metallic, Roughness, Opacity]
};

/// An image file for one role of some materials.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// A name, a glob or an index. `*` also gives a material to the surfaces that have none.
    pub material: String,
    /// One of the [`ASSIGNABLE_ROLES`].
    pub role: TextureRole,
    /// The image file.
    pub file: PathBuf,
}

/// Puts `image`, which is the file of `assignment`, into the materials that it names.
///
/// A texture that is replaced passes on its UV set, transform and sampler, and the factor stays. In a slot that was
/// empty, the factor becomes 1, so that the image shows as it is.
pub fn assign(scene: &mut Scene, assignment: &Assignment, image: Image) -> Result<()> {
    let role = assignment.role;
    if !ASSIGNABLE_ROLES.contains(&role) {
        return Err(Error::refused(format!("a texture cannot be given the role {}", role.name())));
    }
    super::decode(&image, mesh_image::ColorSpace::Linear).map_err(|cause| super::failure(&image.reference, cause))?;
    if assignment.material == "*" && scene.surfaces().any(|surface| surface.material.is_none()) {
        let material = scene.materials.add(Material::named(image.name.clone()));
        for surface in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces) {
            surface.material.get_or_insert(material);
        }
    }
    let names: Vec<&str> = scene.materials.iter().map(|material| material.name.as_str()).collect();
    let chosen = Selection::by_patterns(std::slice::from_ref(&assignment.material), &names, "material")?;

    if matches!(role, TextureRole::MetallicRoughness | TextureRole::Metallic | TextureRole::Roughness)
        && let Some(id) = chosen.ids(&scene.materials).find(|&id| has_specular_glossiness(&scene.materials[id]))
    {
        let error = Error::refused("it has specular and glossiness in place of metalness and roughness");
        return Err(error.at(format!("material '{}'", scene.materials[id].name)));
    }

    let usage = Usage::of(scene);
    let image = scene.images.add(image);
    let mut by_sampler = foldhash::HashMap::default();
    for id in chosen.ids(&scene.materials).collect::<Vec<_>>() {
        let material = &mut scene.materials[id];
        let sampler = take_apart_for(material, role).and_then(|old| scene.textures[old].sampler);
        let add = || scene.textures.add(Texture { image: Some(image), sampler, ..Texture::default() });
        fill_slot(material, role, *by_sampler.entry(sampler).or_insert_with(add));
    }
    check_uvs(scene, &chosen, role)?;
    scene.rebuilt = true;
    scene.remove_orphans(&usage);
    Ok(())
}

/// Removes or splits the slots that would override one for `role`. Returns the texture that has the role then.
fn take_apart_for(material: &mut Material, role: TextureRole) -> Option<TextureId> {
    use TextureRole::{Bump, Metallic, MetallicRoughness, Normal, Roughness};
    let slots = &mut material.textures;
    match role {
        Normal => slots.retain(|slot| slot.role != Bump),
        MetallicRoughness => slots.retain(|slot| ![Metallic, Roughness].contains(&slot.role)),
        Metallic | Roughness => {
            if let Some(index) = slots.iter().position(|slot| slot.role == MetallicRoughness) {
                let packed = slots.remove(index);
                for (role, channel) in [(Roughness, SourceChannel::Green), (Metallic, SourceChannel::Blue)] {
                    let adjustment = Adjustment { channel: Some(channel), ..Adjustment::NONE };
                    slots.push(TextureSlot { role, adjustment, ..packed.clone() });
                }
            }
        }
        _ => {}
    }
    material.slot(role).map(|slot| slot.texture)
}

fn fill_slot(material: &mut Material, role: TextureRole, texture: TextureId) {
    if role == TextureRole::Opacity && material.alpha_mode == AlphaMode::Opaque {
        material.alpha_mode = AlphaMode::Blend;
    }
    if let Some(slot) = material.textures.iter_mut().find(|slot| slot.role == role) {
        slot.texture = texture;
        slot.adjustment = Adjustment::NONE;
        return;
    }
    material.textures.push(TextureSlot::new(role, texture));
    match role {
        TextureRole::BaseColor => material.base_color = DVec4::ONE.with_w(material.base_color.w),
        TextureRole::Emissive => material.emissive = DVec3::ONE,
        TextureRole::Opacity => material.base_color.w = 1.0,
        TextureRole::Metallic => material.metallic = 1.0,
        TextureRole::Roughness => material.roughness = 1.0,
        TextureRole::MetallicRoughness => {
            material.metallic = 1.0;
            material.roughness = 1.0;
        }
        _ => {}
    }
}

/// Refuses a texture that a surface has no UVs for, since it would show as one colour and make a glTF file invalid.
fn check_uvs(scene: &Scene, chosen: &Selection, role: TextureRole) -> Result<()> {
    for surface in scene.surfaces() {
        let is_chosen = |id: &MaterialId| chosen.contains(id.index());
        for material in surface.possible_materials(&scene.materials).filter(is_chosen).map(|id| &scene.materials[id]) {
            if material.slot(role).is_some_and(|slot| surface.uv_set(slot.uv_set).is_none()) {
                let error = Error::refused(format!("its surface '{}' has no UVs for the texture", surface.name));
                return Err(error
                    .at(format!("material '{}'", material.name))
                    .with_remedy(Remedy::Run(Preparation::GenUv)));
            }
        }
    }
    Ok(())
}
