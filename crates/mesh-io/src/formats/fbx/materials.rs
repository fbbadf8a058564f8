//! Converts materials, using the metallic-roughness values that `ufbx` derives from each shading
//! model.

use std::path::PathBuf;

use glam::{DVec2, DVec3};
use mesh_core::{
    AlphaMode, Carried, Image, Material, Scene, TextureId, TextureRole, TextureSlot, UvTransform, Warnings,
};
use ufbx::{MaterialMap, ShaderType};

use super::{Unmodelled, matrix};
use crate::{Assets, ReadOptions, Result, textures};

fn reference(file: &ufbx::TextureFile) -> &str {
    let spellings = [&file.relative_filename, &file.absolute_filename, &file.filename];
    spellings.into_iter().find(|path| !path.is_empty()).map_or("", |path| path)
}

pub fn locate(file: &ufbx::TextureFile, assets: &Assets) -> Result<PathBuf> {
    let find = |path: &str| assets.find_texture(assets.folder(), path);
    match find(reference(file)) {
        Err(error) if !file.absolute_filename.is_empty() => find(&file.absolute_filename).map_err(|_| error),
        found => found,
    }
}

/// Material `i` of the file becomes material `i` of the scene.
pub fn read(file: &ufbx::Scene, scene: &mut Scene, assets: &Assets, options: &ReadOptions, warnings: &mut Warnings) {
    let mut images = vec![None; file.texture_files.len()];
    let mut table = textures::TextureTable::default();
    for source in &file.materials {
        let place = format!("material '{}'", source.element.name);
        let material = material(file, source, |texture| {
            let stored = texture.file_index as usize;
            let image = *images[stored].get_or_insert_with(|| {
                scene.images.add(image(&file.texture_files[stored], &place, assets, options, warnings))
            });
            table.texture(scene, image, [texture.wrap_u, texture.wrap_v] == [ufbx::WrapMode::Clamp; 2])
        });
        scene.materials.push(material);
    }
}

fn image(
    file: &ufbx::TextureFile,
    place: &str,
    assets: &Assets,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Image {
    if mesh_image::is_image(&file.content) {
        return Image { data: file.content.to_vec().into(), ..textures::named(reference(file)) };
    }
    textures::fetch(reference(file), locate(file, assets), place, options, warnings)
}

/// `add_texture` puts one of the file's textures into the scene.
fn material(
    file: &ufbx::Scene,
    source: &ufbx::Material,
    mut add_texture: impl FnMut(&ufbx::Texture) -> TextureId,
) -> Material {
    let pbr = &source.pbr;
    let classic = &source.fbx;
    let is_classic = matches!(source.shader_type, ShaderType::Unknown | ShaderType::FbxLambert | ShaderType::FbxPhong);
    let slots: [(TextureRole, &[&MaterialMap]); 9] = [
        (TextureRole::BaseColor, &[&pbr.base_color, &classic.diffuse_color]),
        (TextureRole::Normal, &[&pbr.normal_map, &classic.normal_map]),
        (TextureRole::Bump, &[&classic.bump]),
        (TextureRole::Emissive, &[&pbr.emission_color, &classic.emission_factor]),
        (TextureRole::Occlusion, &[&pbr.ambient_occlusion]),
        (TextureRole::SpecularColor, &[&pbr.specular_color]),
        (TextureRole::Metallic, &[&pbr.metalness]),
        (TextureRole::Roughness, &[&pbr.roughness]),
        (TextureRole::Opacity, &[&pbr.opacity, &classic.transparency_color, &classic.transparency_factor]),
    ];
    let mut material = Material::named(&*source.element.name);
    let mut taken = Vec::new();
    let mut unmodelled = Vec::new();
    for (role, maps) in slots {
        let enabled = maps.iter().filter(|map| map.texture_enabled).find_map(|map| map.texture.as_deref());
        let Some(texture) = enabled else { continue };
        let mut files = texture.file_textures.iter().filter(|layer| layer.has_file);
        let Some(first) = files.next() else { continue };
        if files.next().is_some() {
            unmodelled.push("the further layers of an FBX texture".to_owned());
        }
        material.textures.push(texture_slot(file, role, first, add_texture(first)));
        taken.push(texture.element.element_id);
    }
    let others = source.textures.iter().filter(|slot| !taken.contains(&slot.texture.element.element_id));
    unmodelled.extend(others.map(|slot| format!("the FBX texture for {}", slot.material_prop)));

    let has = |role| material.slot(role).is_some();
    let finite = |number: f64| (number as f32).is_finite().then_some(number);
    let scalar = |map: &MaterialMap| if map.has_value { finite(map.value_vec4.x) } else { None };
    let color = |map: &MaterialMap| {
        let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
        let [x, y, z] = if map.value_components == 1 { [x; 3] } else { [x, y, z] }.map(finite);
        map.has_value.then_some(DVec3::new(x?, y?, z?))
    };
    // In FBX a texture replaces its colour, whereas the model multiplies the two.
    let tint = |role, map, factor, default: DVec3| {
        let color = if has(role) { DVec3::ONE } else { color(map).unwrap_or(default) };
        color * scalar(factor).unwrap_or(1.0)
    };
    let mapped = |role| has(role).then_some(1.0);
    let stated = source
        .element
        .props
        .props
        .iter()
        .find(|property| property.name == "Opacity")
        .and_then(|property| finite(property.value_vec4.x));
    let transparency = scalar(&classic.transparency_factor).unwrap_or(0.0)
        * color(&classic.transparency_color).map_or(1.0, |color| color.element_sum() / 3.0);
    let opacity = mapped(TextureRole::Opacity).or(scalar(&pbr.opacity));
    let opacity = opacity.or(is_classic.then(|| stated.unwrap_or(1.0 - transparency))).unwrap_or(1.0).clamp(0.0, 1.0);
    Material {
        base_color: tint(TextureRole::BaseColor, &pbr.base_color, &pbr.base_factor, DVec3::ONE).extend(opacity),
        emissive: tint(TextureRole::Emissive, &pbr.emission_color, &pbr.emission_factor, DVec3::ZERO),
        metallic: mapped(TextureRole::Metallic).or(scalar(&pbr.metalness)).unwrap_or(0.0),
        roughness: mapped(TextureRole::Roughness).or(scalar(&pbr.roughness)).unwrap_or(1.0),
        alpha_mode: if opacity < 1.0 || has(TextureRole::Opacity) { AlphaMode::Blend } else { AlphaMode::Opaque },
        carried: Carried::new(Unmodelled(unmodelled)),
        ..material
    }
}

fn texture_slot(file: &ufbx::Scene, role: TextureRole, texture: &ufbx::Texture, id: TextureId) -> TextureSlot {
    let set_of = |mesh: &ufbx::Mesh| mesh.uv_sets.iter().position(|set| *set.name == *texture.uv_set);
    let placed = matrix(&texture.texture_to_uv);
    let transform =
        if texture.has_uv_transform && placed.to_cols_array().iter().all(|&number| (number as f32).is_finite()) {
            // V runs upward in the file, so the model's origin is the file's (0, 1).
            let corner = placed.transform_point3(DVec3::Y);
            let ufbx::Transform { rotation, scale, .. } = texture.uv_transform;
            let rotation = 2.0 * libm::atan2(rotation.z, rotation.w);
            UvTransform { scale: DVec2::new(scale.x, scale.y), rotation, offset: DVec2::new(corner.x, 1.0 - corner.y) }
        } else {
            UvTransform::IDENTITY
        };
    TextureSlot {
        uv_set: (&file.meshes).into_iter().find_map(set_of).unwrap_or(0),
        transform,
        ..TextureSlot::new(role, id)
    }
}
