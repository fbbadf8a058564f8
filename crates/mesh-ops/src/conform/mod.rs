//! Fits a scene to what a format holds and needs, and warns of everything that is lost on the way.

mod drawable;
mod far;
mod losses;
mod materials;
mod rest_pose;
mod still;

use glam::DVec3;
use mesh_core::{
    Capabilities, Code, ColorSpace, Material, Preparation, Remedy, Scene, Surface, Topology, UvTransform, Warnings,
    counted,
};
use mesh_geom::parallel::Jobs;

use crate::geometry::{gen_normals, gen_tangents, sanitize, weights};
use crate::hierarchy::flatten;
use crate::{Error, Result};
pub use far::WhenFar;

/// Makes `scene` ready for a writer with `format`'s capabilities.
pub fn conform(scene: &mut Scene, format: &Capabilities, warnings: &mut Warnings) -> Result<()> {
    conform_with(scene, format, WhenFar::Refuse, warnings).map(drop)
}

/// As [`conform`], with a choice for far scenes. Returns the offset that was taken from the positions.
pub fn conform_with(
    scene: &mut Scene,
    format: &Capabilities,
    when_far: WhenFar,
    warnings: &mut Warnings,
) -> Result<DVec3> {
    if format.hierarchy {
        far::keep_in_nodes(scene, format, when_far, warnings)?;
    }
    if format.hierarchy || format.tetrahedra || (!format.geometry && when_far != WhenFar::Recenter) {
        return fit(scene, format, warnings).map(|()| DVec3::ZERO);
    }
    let origin = far::move_to_origin(scene, format, when_far, warnings)?;
    fit(scene, format, warnings)?;
    if format.precise_positions {
        far::move_back(scene, origin);
        return Ok(DVec3::ZERO);
    }
    Ok(origin)
}

/// Bakes the transforms of `scene` now if `format` holds only still triangles, as STL does, for a step that must see the
/// coordinates that are written. A far scene is left as it is, since its offset has to stay in a node.
pub fn bake_early(scene: &mut Scene, format: &Capabilities, warnings: &mut Warnings) -> Result<()> {
    let is_still = format.geometry && !format.hierarchy && format.influences == 0 && !format.morphs;
    let is_moved = |placement: mesh_core::Placement| {
        let is_morphed = placement.morph_weights.iter().any(|&weight| weight != 0.0);
        placement.world != glam::DAffine3::IDENTITY || placement.skin.is_some() || is_morphed
    };
    if is_still && scene.world().placements().any(is_moved) && !scene.has_far_part() {
        bake_hierarchy(scene, format, warnings)?;
    }
    Ok(())
}

fn fit(scene: &mut Scene, format: &Capabilities, warnings: &mut Warnings) -> Result<()> {
    if scene.surfaces().any(|surface| surface.topology == Topology::Tetrahedra) {
        let error = Error::cannot_hold(format!("{} cannot hold tetrahedra", format.name));
        return if format.tetrahedra { Ok(()) } else { Err(error.with_remedy(Remedy::Run(Preparation::Boundary))) };
    }
    // What came from the same family goes back as it was, faults and all.
    let foreign = scene.carried.family() != Some(format.family);
    losses::warn_of_animation(scene, format, warnings);
    if !format.geometry {
        bake_hierarchy(scene, format, &mut Warnings::default())?;
        let keep: Vec<bool> = scene.nodes.iter().map(|node| node.mesh.is_none()).collect();
        scene.retain_nodes(&keep);
        scene.meshes.clear();
        return Ok(());
    }
    if foreign && !format.texture_transforms {
        bake_uv_transforms(scene);
    }
    if foreign && !format.needs_materials {
        materials::remove_blank(scene);
    }
    losses::warn_of_scene(scene, format, warnings);
    losses::drop_from_surfaces(scene, format, warnings);
    // sRGB is only a custom, so a file that breaks it keeps its numbers in its own format. Linear is glTF's rule.
    if let Some(space) = format.color_space
        && (foreign || space == ColorSpace::Linear)
    {
        scene.convert_colors(space);
    }
    if !format.hierarchy {
        bake_hierarchy(scene, format, warnings)?;
    } else if format.influences == 0 {
        scene.place_meshes();
        losses::warn_of_other_scenes(scene, format, warnings);
        still::apply_deformations(scene)?;
    }
    if !format.morphs {
        for surface in scene.surfaces_mut() {
            surface.morphs.clear();
        }
    }
    if !format.clips {
        scene.clips.clear();
    }
    if !format.materials {
        name_after_materials(scene);
    }
    limit_influences(scene, format, warnings);
    if foreign {
        let replaced: usize =
            scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces).par_map(sanitize::values).sum();
        if replaced > 0 {
            warnings.add(
                Code::Repaired,
                format!("replaced {} that had no direction or no finite value", counted(replaced, "attribute")),
            );
        }
    }
    if format.normals && !format.smoothing_groups {
        // Normals can say all that the groups do.
        let is_grouped = |surface: &&mut Surface| surface.smoothing_groups.iter().any(|&group| group != 0);
        scene.meshes.iter_mut().par_each(|mesh| {
            gen_normals::supply_missing(mesh.surfaces.iter_mut().filter(is_grouped).collect(), false);
        });
    }
    if format.needs_normals_throughout && scene.surfaces().any(|surface| !surface.normals.is_empty()) {
        let flat = scene.flat_without_normals;
        scene
            .meshes
            .iter_mut()
            .par_each(|mesh| _ = gen_normals::supply_missing(mesh.surfaces.iter_mut().collect(), flat));
    }
    if format.needs_frames {
        let flat = scene.flat_without_normals;
        scene.meshes.iter_mut().par_each(|mesh| {
            gen_normals::supply_missing(mesh.surfaces.iter_mut().collect(), flat);
            mesh.surfaces.iter_mut().par_each(|surface| supply_frames(surface, &scene.materials));
        });
    }
    if format.needs_drawable {
        drawable::make_drawable(scene, foreign, warnings);
    }
    if format.needs_materials {
        materials::supply_blank(scene, format);
    }
    Ok(())
}

fn bake_hierarchy(scene: &mut Scene, format: &Capabilities, warnings: &mut Warnings) -> Result<()> {
    if format.rest_pose {
        rest_pose::flatten_keeping_pose(scene, warnings)
    } else {
        flatten::flatten(scene, format.influences > 0, warnings)
    }
}

fn supply_frames(surface: &mut Surface, materials: &[Material]) {
    // Only a surface without triangles can still lack normals.
    if surface.normals.is_empty() {
        surface.normals = vec![glam::Vec3::Z; surface.vertex_count()].into();
    }
    gen_tangents::supply_missing(surface, materials);
}

fn limit_influences(scene: &mut Scene, format: &Capabilities, warnings: &mut Warnings) {
    let all = scene.surfaces_mut().filter_map(|surface| surface.weights.as_mut());
    let too_wide = all.filter(|weights| weights.per_position > format.influences);
    let dropped = too_wide.map(|it| weights::normalize(it, format.influences)).fold(0.0, f32::max);
    if dropped > 0.0 {
        let name = format.name;
        let most = format.influences;
        let share = 100.0 * dropped;
        warnings.add(
            Code::LostSkin,
            format!(
                "{name} holds the {most} strongest weights of a vertex, which drops up to {share:.1}% of one's weight"
            ),
        );
    }
}

/// With the materials gone, the surfaces of one mesh would differ in nothing but their number.
fn name_after_materials(scene: &mut Scene) {
    for mesh in scene.meshes.iter_mut().filter(|mesh| mesh.surfaces.len() > 1) {
        for surface in mesh.surfaces.iter_mut().filter(|surface| surface.name == mesh.name) {
            if let Some(material) = surface.material.map(|it| &scene.materials[it].name).filter(|name| !name.is_empty())
            {
                surface.name =
                    if mesh.name.is_empty() { material.clone() } else { format!("{}_{material}", mesh.name) };
            }
        }
    }
}

/// Where all the textures on a UV set share a transform, applies it to the UVs. Quantised UVs mean nothing without it.
fn bake_uv_transforms(scene: &mut Scene) {
    let mut baked: Vec<Vec<(usize, UvTransform)>> = Vec::new();
    for material in &mut scene.materials {
        let sets = std::collections::BTreeSet::from_iter(material.textures.iter().map(|texture| texture.uv_set));
        let shared = Vec::from_iter(sets.into_iter().filter_map(|set| Some((set, material.shared_transform(set)?))));
        for texture in
            material.textures.iter_mut().filter(|texture| shared.iter().any(|&(set, _)| set == texture.uv_set))
        {
            texture.transform = UvTransform::IDENTITY;
        }
        baked.push(shared);
    }
    for surface in scene.surfaces_mut() {
        for (set, transform) in surface.material.iter().flat_map(|&material| &baked[material]) {
            if let Some(uvs) = surface.uv_sets.get_mut(*set) {
                let matrix = transform.matrix();
                uvs.update(|_, uv| matrix.transform_point2(uv.as_dvec2()).as_vec2());
                // Turning or mirroring the UVs turns the frame of the normal map with them.
                if *set == 0 && (transform.rotation != 0.0 || transform.scale.min_element() < 0.0) {
                    surface.tangents = Default::default();
                }
            }
        }
    }
}
