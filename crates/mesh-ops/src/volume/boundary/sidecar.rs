//! The `.tetuv` sidecar file, which holds UVs by wedge key: a pair of little-endian `f32` for each of the twelve wedges
//! of every tet, and nothing else.

use glam::Vec2;
use mesh_core::{Attribute, Code, Component, Scene, Shape, Surface, Warnings, counted};

use super::face_order::WEDGES_IN_TET;
use crate::texture::gen_uv;
use crate::{Error, Result};

const KEY_NAME: &str = "_WEDGE_KEY";
const PAIR_SIZE: usize = size_of::<Vec2>();

/// glTF has no 32-bit integer attributes, so a key is two halves, the low one first.
pub(super) fn key_attribute(keys: impl Iterator<Item = u32>) -> Attribute {
    let data = keys.flat_map(u32::to_le_bytes).collect();
    Attribute { name: KEY_NAME.to_owned(), component: Component::U16, shape: Shape::Vector(2), normalized: false, data }
}

/// The wedge key of each corner; none where the surface is no split boundary.
fn corner_keys(surface: &Surface) -> Vec<u32> {
    let Some(keys) = surface.custom.iter().find(|attribute| attribute.name == KEY_NAME) else { return Vec::new() };
    let key = |&vertex: &u32| u32::from_le_bytes(keys.data.as_chunks().0[vertex as usize]);
    surface.corner_vertices().iter().map(key).collect()
}

/// The sidecar for a split boundary of a mesh of `tets` tetrahedra. Wedges that are not on it are zero.
pub fn write_uvs(scene: &Scene, tets: usize, uv_set: usize) -> Vec<u8> {
    let mut bytes = vec![0; tets * WEDGES_IN_TET * PAIR_SIZE];
    for (surface, uvs) in scene.surfaces().filter_map(|surface| Some((surface, surface.uv_set(uv_set)?))) {
        for (key, &vertex) in corner_keys(surface).into_iter().zip(surface.corner_vertices().iter()) {
            let pair = uvs[vertex as usize].to_array().map(f32::to_le_bytes);
            bytes[key as usize * PAIR_SIZE..][..PAIR_SIZE].copy_from_slice(pair.as_flattened());
        }
    }
    bytes
}

/// Gives a split boundary of a mesh of `tets` tetrahedra the UVs of a sidecar.
pub fn apply_uvs(scene: &mut Scene, tets: usize, uv_set: usize, bytes: &[u8], warnings: &mut Warnings) -> Result<()> {
    let size = bytes.len();
    let expected = tets * WEDGES_IN_TET * PAIR_SIZE;
    if size != expected {
        let tets = counted(tets, "tet");
        return Err(Error::refused(format!("it has {size} bytes, and a sidecar for {tets} has {expected}")));
    }
    let number = |at: usize| f32::from_le_bytes(bytes.as_chunks().0[at]);
    let mut unmapped = 0;
    for surface in scene.surfaces_mut() {
        let keys = corner_keys(surface);
        let uvs: Vec<Vec2> =
            keys.iter().map(|&key| Vec2::new(number(2 * key as usize), number(2 * key as usize + 1))).collect();
        if let Some(corner) = uvs.iter().position(|uv| !uv.is_finite()) {
            let byte = keys[corner] as usize * PAIR_SIZE;
            return Err(Error::refused(format!("the UV at byte {byte} is not a finite number")));
        }
        unmapped += uvs.as_chunks().0.iter().filter(|&&face| face == [Vec2::ZERO; 3]).count();
        if !keys.is_empty() {
            gen_uv::set_uvs(surface, uv_set, &Vec::from_iter(0..keys.len() as u32), &uvs);
        }
    }
    if unmapped > 0 {
        let faces = counted(unmapped, "face");
        let causes = "either a cut has exposed inner faces, or it was made with a different face order";
        warnings.add(Code::Suspicious, format!("the sidecar has only zeros for {faces}: {causes}"));
    }
    Ok(())
}
