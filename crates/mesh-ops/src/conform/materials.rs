//! Gives a material to surfaces that lack one, for glTF, and takes it away again for other formats.

use mesh_core::{AlphaMode, Capabilities, Material, Scene};

/// Gives each surface without a material a [blank](Material::is_blank) one, which is blended if its vertices have
/// alpha. A surface that came from `format` without one stays so, as its author left it.
pub fn supply_blank(scene: &mut Scene, format: &Capabilities) {
    let mut opaque = None;
    let mut blended = None;
    for surface in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces) {
        if surface.material.is_some() || surface.carried.family() == Some(format.family) {
            continue;
        }
        let (known, alpha_mode) = if surface.has_vertex_alpha() {
            (&mut blended, AlphaMode::Blend)
        } else {
            (&mut opaque, AlphaMode::Opaque)
        };
        let add = || scene.materials.add(Material { alpha_mode, ..Material::named("") });
        surface.material = Some(*known.get_or_insert_with(add));
    }
}

/// Removes the [blank](Material::is_blank) materials, which are neither worth a material library nor a loss.
pub fn remove_blank(scene: &mut Scene) {
    let keep: Vec<bool> = scene.materials.iter().map(|material| !material.is_blank()).collect();
    if keep.contains(&false) {
        scene.retain_materials(&keep);
    }
}
