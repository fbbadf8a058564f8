//! Gathers surfaces into one mesh, each with its own material. Whatever moved one becomes a bone of the mesh's skin.

use mesh_core::{Attribute, Component, Scene, Shape, Surface, Warnings};
use mesh_geom::Buckets;

use crate::geometry::{gen_normals, gen_tangents};
use crate::scene::merge::{self, Grouping};
use crate::{Error, Result, Selection};

/// The attribute that says, while surfaces are joined, which one each vertex came from.
const ORIGIN: &str = "_meshtool origin";

/// The selected surfaces that a viewer shows and that have triangles.
pub fn bakeable(scene: &Scene, selection: &Selection) -> Result<Selection> {
    let view = scene.world();
    let is_shown = scene.meshes.mark(view.placements().map(|placement| placement.mesh));
    let mut flags = Vec::new();
    for mesh in scene.meshes.ids() {
        for (number, surface) in view.surfaces_of(mesh) {
            flags.push(is_shown[mesh] && selection.contains(number) && !surface.triangles().is_empty());
        }
    }
    if flags.contains(&true) { Ok(Selection::from_flags(flags)) } else { Err(Error::no_geometry()) }
}

/// `selection`, without the meshes that are shown several times if their copies would more than double the triangles.
fn joinable(scene: &Scene, selection: &Selection) -> Selection {
    let view = scene.world();
    let mut copies = vec![0; scene.meshes.len()];
    for placement in view.placements() {
        copies[placement.mesh] += 1;
    }
    let all = || scene.meshes.ids().flat_map(|mesh| view.surfaces_of(mesh).map(move |(number, it)| (mesh, number, it)));
    let mut triangles = 0;
    let mut with_copies = 0;
    for (mesh, _, surface) in all().filter(|&(_, number, _)| selection.contains(number)) {
        triangles += surface.element_count();
        with_copies += copies[mesh] * surface.element_count();
    }
    let may_join = |mesh: mesh_core::MeshId| copies[mesh] == 1 || with_copies <= 2 * triangles;
    Selection::from_flags(all().map(|(mesh, number, _)| selection.contains(number) && may_join(mesh)).collect())
}

/// Returns the new selection of the same surfaces. They stay in several meshes where merging would leave them so, or
/// where they have many instances.
pub fn into_one_mesh(scene: &mut Scene, selection: &Selection, warnings: &mut Warnings) -> Result<Selection> {
    let joinable = joinable(scene, selection);
    if joinable.by_mesh(scene).iter().filter(|surfaces| !surfaces.is_empty()).count() < 2 {
        return Ok(selection.clone());
    }
    let mut originals = Vec::new();
    for surface in selection.surfaces(scene) {
        originals.push(surface.clone());
        let numbers = vec![originals.len() as u32 - 1; surface.vertex_count()];
        let data = bytemuck::cast_slice(&numbers).to_vec().into();
        let shape = Shape::Vector(1);
        surface.custom.push(Attribute {
            name: ORIGIN.to_owned(),
            component: Component::U32,
            shape,
            normalized: false,
            data,
        });
    }
    // Tangents that joining would make for the wrong UV set are made here first, while each surface has its material.
    let materials = scene.materials.clone();
    let has_tangents = originals.iter().any(|surface| !surface.tangents.is_empty());
    let flat = scene.flat_without_normals;
    for mut surfaces in selection.by_mesh(scene) {
        gen_normals::supply_missing(surfaces.iter_mut().map(|it| &mut **it).collect(), flat);
        for surface in surfaces {
            if has_tangents {
                gen_tangents::supply_missing(surface, &materials);
            }
            surface.material = None;
            surface.variants.clear();
        }
    }
    merge::join_surfaces(scene, &joinable, Grouping::Single, None, warnings)?;

    let mut flags = Vec::new();
    for mesh in &mut scene.meshes {
        let first = flags.len();
        for mut surface in std::mem::take(&mut mesh.surfaces) {
            let origins = surface.custom.extract_if(.., |attribute| attribute.name == ORIGIN).next();
            match &origins {
                Some(origins) => mesh.surfaces.extend(split(&surface, origins, &originals)),
                None => mesh.surfaces.push(surface),
            }
            flags.resize(first + mesh.surfaces.len(), origins.is_some());
        }
    }
    Ok(Selection::from_flags(flags))
}

/// The triangles of `joined` that came from each of the `originals`, with that one's name, materials and streams.
fn split(joined: &Surface, origins: &Attribute, originals: &[Surface]) -> Vec<Surface> {
    let firsts = joined.corner_vertices().iter().step_by(3);
    let keys: Vec<u32> = firsts.map(|&vertex| origins.value(vertex as usize, 0) as u32).collect();
    let triangles = Buckets::new(&keys, originals.len());
    let mut surfaces = Vec::new();
    for (number, original) in originals.iter().enumerate().filter(|&(number, _)| !triangles.get(number).is_empty()) {
        let mut surface = Surface {
            name: original.name.clone(),
            material: original.material,
            variants: original.variants.clone(),
            carried: original.carried.clone(),
            ..joined.clone()
        };
        surface.uv_sets.truncate(original.uv_sets.len());
        surface.color_sets.truncate(original.color_sets.len());
        surface.custom.retain(|attribute| original.custom.iter().any(|own| own.name == attribute.name));
        surface.gather_elements(triangles.get(number));
        surface.drop_unused();
        surfaces.push(surface);
    }
    surfaces
}
