//! Dumps materials and images.

use mesh_core::{Image, Material, Scene, TextureRole, UvTransform};

use super::text::{Text, quoted};

fn role(role: TextureRole) -> &'static str {
    match role {
        TextureRole::BaseColor => "base-color",
        TextureRole::Normal => "normal",
        TextureRole::Bump => "bump",
        TextureRole::Emissive => "emissive",
        TextureRole::Occlusion => "occlusion",
        TextureRole::SpecularColor => "specular-color",
        TextureRole::MetallicRoughness => "metallic-roughness",
        TextureRole::Metallic => "metallic",
        TextureRole::Roughness => "roughness",
        TextureRole::Opacity => "opacity",
        _ => "other",
    }
}

pub fn material(text: &mut Text, scene: &Scene, number: usize, material: &Material) {
    text.line(0, format_args!("material {number} {}", quoted(&material.name)));
    let default = Material::named("");
    let factors = |material: &Material| {
        [
            material.base_color.to_array().into(),
            vec![material.metallic],
            vec![material.roughness],
            material.emissive.to_array().into(),
        ]
    };
    let labelled = ["base-color", "metallic", "roughness", "emissive"].into_iter().zip(factors(material));
    for ((label, row), _) in labelled.zip(factors(&default)).filter(|((_, row), default)| row != default) {
        text.numbers(1, label, &row, 1.0);
    }
    if material.transmission != 0.0 {
        text.numbers(1, "transmission", &[material.transmission], 1.0);
    }
    if material.alpha_mode != default.alpha_mode {
        text.line(1, format_args!("alpha: {}", format!("{:?}", material.alpha_mode).to_lowercase()));
    }
    for (keyword, row) in &material.phong {
        text.numbers(1, &format!("mtl {}", quoted(keyword)), row, 1.0);
    }
    for texture in scene.textures_of(material) {
        let UvTransform { scale, rotation, offset } = texture.transform;
        let setting = |label: &str, row: &[f64], default: f64| {
            row.iter().any(|&value| value != default).then(|| format!(" {label} {}", text.rounding.text(row, 1.0)))
        };
        let settings = [
            setting("scale", &scale.to_array(), 1.0),
            setting("rotation", &[rotation.to_degrees()], 0.0),
            setting("offset", &offset.to_array(), 0.0),
            setting("strength", &[texture.strength], 1.0),
            texture.adjustment.channel.map(|channel| format!(" channel {channel:?}").to_lowercase()),
            setting("base", &[texture.adjustment.base.into()], 0.0),
            setting("gain", &[texture.adjustment.gain.into()], 1.0),
            texture.clamp.then(|| " clamp".to_owned()),
        ];
        let role = role(texture.role);
        let settings = String::from_iter(settings.into_iter().flatten());
        text.line(1, format_args!("texture {role}: image {} uv{}{settings}", texture.image, texture.uv_set));
    }
    super::extras(text, 1, &material.carried);
}

pub fn image(text: &mut Text, number: usize, image: &Image) {
    text.line(0, format_args!("image {number} {}", quoted(&image.name)));
    if !image.reference.is_empty() {
        text.line(1, format_args!("file: {}", quoted(&image.reference)));
    }
    if !image.data.is_empty() {
        text.line(1, format_args!("data: bytes {} crc32 {:08x}", image.data.len(), crc32fast::hash(&image.data)));
    }
}

/// Removes what `scene` got from external files, so that its dump does not depend on whether they
/// were found. If its materials are `in_library`, such as an MTL file, only the names that its
/// surfaces use remain.
pub fn forget_side_files(scene: &mut Scene, in_library: bool) {
    for image in scene.images.iter_mut().filter(|image| image.path.is_some()) {
        image.data = Default::default();
    }
    if in_library {
        let old = std::mem::take(&mut scene.materials);
        let mut numbers = vec![None; old.len()];
        for material in
            scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces).flat_map(|surface| &mut surface.material)
        {
            *material =
                *numbers[*material].get_or_insert_with(|| scene.materials.add(Material::named(&old[*material].name)));
        }
        scene.textures.clear();
        scene.samplers.clear();
        scene.images.clear();
    }
}
