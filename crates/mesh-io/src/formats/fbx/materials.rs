//! Converts materials, using the metallic-roughness values that `ufbx` derives from each shading
//! model.

use std::path::PathBuf;

use glam::{DVec2, DVec3};
use mesh_core::{
    Adjustment, AlphaMode, Image, Material, Scene, TextureId, TextureRole, TextureSlot, UvTransform, Warnings,
};
use ufbx::{MaterialMap, ShaderType};

use super::{matrix, user_properties};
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
        let material = material(file, source, options, |texture| {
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

/// Whether `source` is a Lambert or a Phong material that means what it says. Blender's only look like them.
fn is_classic(source: &ufbx::Material) -> bool {
    matches!(source.shader_type, ShaderType::Unknown | ShaderType::FbxLambert | ShaderType::FbxPhong)
}

fn finite(number: f64) -> Option<f64> {
    (number as f32).is_finite().then_some(number)
}

fn scalar(map: &MaterialMap) -> Option<f64> {
    if map.has_value { finite(map.value_vec4.x) } else { None }
}

fn color(map: &MaterialMap) -> Option<DVec3> {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    let [x, y, z] = if map.value_components == 1 { [x; 3] } else { [x, y, z] }.map(finite);
    map.has_value.then_some(DVec3::new(x?, y?, z?))
}

fn enabled_texture(map: &MaterialMap) -> Option<&ufbx::Texture> {
    if map.texture_enabled { map.texture.as_deref() } else { None }
}

/// The texture slots of `source`, and the names of the textures that have no place among them.
fn texture_slots(
    file: &ufbx::Scene,
    source: &ufbx::Material,
    mut add_texture: impl FnMut(&ufbx::Texture) -> TextureId,
) -> (Vec<TextureSlot>, Vec<String>) {
    let pbr = &source.pbr;
    let classic = &source.fbx;
    // A physical material may repeat its transmission map as the classic transparency, for older programs.
    let transmits = !is_classic(source) && enabled_texture(&pbr.transmission_factor).is_some();
    let opacity_maps = [&pbr.opacity, &classic.transparency_color, &classic.transparency_factor];
    let transmission_maps = [&pbr.transmission_factor];
    let candidates: [(TextureRole, &[&MaterialMap]); 10] = [
        (TextureRole::BaseColor, &[&pbr.base_color, &classic.diffuse_color]),
        (TextureRole::Normal, &[&pbr.normal_map, &classic.normal_map]),
        (TextureRole::Bump, &[&classic.bump]),
        (TextureRole::Emissive, &[&pbr.emission_color, &classic.emission_factor]),
        (TextureRole::Occlusion, &[&pbr.ambient_occlusion]),
        (TextureRole::SpecularColor, &[&pbr.specular_color, &classic.specular_factor]),
        (TextureRole::Metallic, &[&pbr.metalness]),
        (TextureRole::Roughness, &[&pbr.roughness, &pbr.glossiness]),
        (TextureRole::Opacity, if transmits { &opacity_maps[..1] } else { &opacity_maps }),
        (TextureRole::Transmission, if transmits { &transmission_maps } else { &[] }),
    ];
    let mut slots = Vec::new();
    let mut taken = Vec::new();
    let mut unmodelled = Vec::new();
    for (role, maps) in candidates {
        let Some(texture) = maps.iter().find_map(|map| enabled_texture(map)) else { continue };
        let mut files = texture.file_textures.iter().filter(|layer| layer.has_file);
        let Some(first) = files.next() else { continue };
        if files.next().is_some() {
            unmodelled.push("the further layers of an FBX texture".to_owned());
        }
        let mut slot = texture_slot(file, role, first, add_texture(first));
        // `ufbx` calls a Phong material's map of shininess its roughness.
        if role == TextureRole::Roughness && (is_classic(source) || enabled_texture(&pbr.roughness).is_none()) {
            slot.adjustment = Adjustment::NONE.gloss_to_roughness(1.0);
        }
        if role == TextureRole::Normal && source.shader_type == ShaderType::BlenderPhong {
            slot.strength = scalar(&classic.bump_factor).unwrap_or(1.0);
        }
        slots.push(slot);
        taken.push(first.file_index);
    }
    // Exporters link one file to several properties, such as the diffuse and the ambient colour.
    for other in &source.textures {
        let first = other.texture.file_textures.iter().find(|layer| layer.has_file);
        if first.is_none_or(|first| !taken.contains(&first.file_index)) {
            unmodelled.push(format!("the FBX texture for {}", other.material_prop));
        }
    }
    (slots, unmodelled)
}

/// The opacity of a Lambert or a Phong material, which exporters state in different ways.
fn classic_opacity(source: &ufbx::Material) -> f64 {
    // A default from the file's template says nothing, so only the material's own properties are searched.
    let stated = source.element.props.props.iter().find(|property| property.name == "Opacity");
    if let Some(opacity) = stated.and_then(|property| finite(property.value_vec4.x)) {
        return opacity;
    }
    let factor = scalar(&source.fbx.transparency_factor).unwrap_or(0.0);
    let filter = color(&source.fbx.transparency_color).map_or(0.0, |color| color.element_sum() / 3.0);
    // Maya leaves the factor at 1 and sets the colour. Others leave the colour black and set the factor.
    if filter == 0.0 && factor < 1.0 { 1.0 - factor } else { 1.0 - factor * filter }
}

/// The roughness of a material that has no map for it.
fn roughness(source: &ufbx::Material, has_specular_map: bool) -> f64 {
    let pbr = &source.pbr;
    let lacks_highlight = scalar(&pbr.specular_factor) == Some(0.0) || color(&pbr.specular_color) == Some(DVec3::ZERO);
    if is_classic(source) && lacks_highlight && !has_specular_map {
        return 1.0;
    }
    scalar(&pbr.roughness).or(scalar(&pbr.glossiness).map(|gloss| 1.0 - gloss)).unwrap_or(1.0)
}

/// `add_texture` puts one of the file's textures into the scene.
fn material(
    file: &ufbx::Scene,
    source: &ufbx::Material,
    options: &ReadOptions,
    add_texture: impl FnMut(&ufbx::Texture) -> TextureId,
) -> Material {
    let pbr = &source.pbr;
    let (textures, unmodelled) = texture_slots(file, source, add_texture);
    let has = |role| textures.iter().any(|slot| slot.role == role);
    let linear = |map| color(map).map(|color| options.linear_color(color));
    // In FBX a texture replaces its colour or its number, whereas the model multiplies the two.
    let mapped = |role| has(role).then_some(1.0);
    let tint = |role, map, factor, default: DVec3| match scalar(factor).unwrap_or(1.0) {
        0.0 if has(role) && is_classic(source) => DVec3::ONE,
        factor if has(role) => DVec3::splat(factor),
        factor => linear(map).unwrap_or(default) * factor,
    };

    let stated_opacity = if is_classic(source) { Some(classic_opacity(source)) } else { scalar(&pbr.opacity) };
    let opacity = mapped(TextureRole::Opacity).or(stated_opacity).unwrap_or(1.0).clamp(0.0, 1.0);
    let stated_transmission = if is_classic(source) { None } else { scalar(&pbr.transmission_factor) };
    let transmission = mapped(TextureRole::Transmission).or(stated_transmission).unwrap_or(0.0).clamp(0.0, 1.0);
    let mut base_color = tint(TextureRole::BaseColor, &pbr.base_color, &pbr.base_factor, DVec3::ONE);
    // In the model, the base colour also tints the light that passes through.
    if let Some(filter) = linear(&pbr.transmission_color)
        && transmission > 0.0
        && !has(TextureRole::BaseColor)
        && !has(TextureRole::Transmission)
    {
        base_color = base_color.lerp(filter, transmission);
    }
    Material {
        base_color: base_color.extend(opacity),
        emissive: tint(TextureRole::Emissive, &pbr.emission_color, &pbr.emission_factor, DVec3::ZERO),
        metallic: mapped(TextureRole::Metallic).or(scalar(&pbr.metalness)).unwrap_or(0.0),
        roughness: mapped(TextureRole::Roughness).unwrap_or_else(|| roughness(source, has(TextureRole::SpecularColor))),
        transmission,
        alpha_mode: if opacity < 1.0 || has(TextureRole::Opacity) { AlphaMode::Blend } else { AlphaMode::Opaque },
        carried: user_properties::carry(&source.element, unmodelled),
        textures,
        ..Material::named(&*source.element.name)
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
