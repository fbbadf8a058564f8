//! The `<material>` of a visual: a colour in sRGB, and a texture.

use glam::{DVec4, Vec4};
use mesh_core::{AlphaMode, ColorSpace, Material};

use super::values::numbers_or;
use crate::Result;
use crate::xml::Tag;

/// Whether `tag` says how it looks, rather than only name a material that is defined elsewhere.
pub fn is_definition(tag: &Tag) -> bool {
    tag.child("color").is_some() || texture_of(tag).is_some()
}

pub fn texture_of(tag: &Tag) -> Option<&str> {
    tag.child("texture")?.attribute("filename").filter(|file| !file.is_empty())
}

/// The linear colour and the opacity that `tag` gives.
pub fn color_of(tag: &Tag) -> Result<DVec4> {
    let Some(color) = tag.child("color") else { return Ok(DVec4::ONE) };
    let with_alpha = numbers_or(color, "rgba", [1.0; 4]);
    let rgba = with_alpha.or_else(|_| numbers_or(color, "rgba", [1.0; 3]).map(|[r, g, b]| [r, g, b, 1.0]))?;
    let rgba = DVec4::from(rgba).as_vec4().clamp(Vec4::ZERO, Vec4::ONE);
    Ok(ColorSpace::Srgb.convert(rgba, ColorSpace::Linear).as_dvec4())
}

/// The material of a definition, without its texture.
pub fn read(tag: &Tag) -> Result<Material> {
    let base_color = color_of(tag)?;
    let alpha_mode = if base_color.w < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
    Ok(Material { base_color, alpha_mode, ..Material::named(tag.attribute("name").unwrap_or_default()) })
}

fn shown_color(material: &Material) -> DVec4 {
    let opacity = if material.alpha_mode == AlphaMode::Opaque { 1.0 } else { material.base_color.w };
    material.base_color.with_w(opacity)
}

/// Whether the definition `tag` gives the colour of `material`.
pub fn has_color_of(tag: &Tag, material: &Material) -> bool {
    color_of(tag).is_ok_and(|color| color == shown_color(material))
}

pub fn set_color(tag: &mut Tag, material: &Material) {
    if tag.child("color").is_none() || !has_color_of(tag, material) {
        let rgba = ColorSpace::Linear.convert(shown_color(material).as_vec4(), ColorSpace::Srgb);
        // Rounding keeps white at 1.
        tag.child_mut("color").set("rgba", rgba.to_array().map(|it| ((it * 1e4).round() / 1e4).to_string()).join(" "));
    }
}

/// Takes the texture from a definition whose file is not copied.
pub fn remove_texture(tag: &mut Tag) {
    if texture_of(tag).is_some() {
        tag.replace_children("texture", []);
        if tag.child("color").is_none() {
            tag.child_mut("color").set("rgba", "1 1 1 1");
        }
    }
}
