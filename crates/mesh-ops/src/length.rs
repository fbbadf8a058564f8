use mesh_core::far::Extent;
use mesh_core::{Aabb, Mesh, Scene};

use crate::{Result, Selection, posed};

/// A distance in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    /// In scene units.
    Units(f64),
    /// As a share of the diagonal of the scene's box: 0.005 is half a percent.
    Share(f64),
}

impl Default for Length {
    fn default() -> Self {
        Self::Units(0.0)
    }
}

impl Length {
    /// The distance in scene units, for a box with this `diagonal`.
    pub fn at(self, diagonal: f64) -> f64 {
        match self {
            Self::Units(units) => units,
            Self::Share(share) => share * diagonal,
        }
    }

    /// The distance in scene units.
    pub fn in_scene(self, scene: &Scene) -> Result<f64> {
        Ok(self.at(if matches!(self, Self::Share(_)) { diagonal(scene)? } else { 0.0 }))
    }
}

/// The box around the positions of `mesh`, in its own coordinates.
pub(crate) fn mesh_bounds(mesh: &Mesh) -> Aabb {
    mesh.surfaces.iter().map(|surface| Aabb::of(&surface.positions)).fold(Aabb::EMPTY, Aabb::union)
}

/// The diagonal of the scene's box.
pub(crate) fn diagonal(scene: &Scene) -> Result<f64> {
    let placed = posed::surfaces(&scene.measured_from(scene.far_origin()), &Selection::ALL, posed::Space::World)?;
    Ok(placed.iter().map(|it| Aabb::of(&it.surface.positions)).fold(Aabb::EMPTY, Aabb::union).diagonal())
}

/// The same, or for a file of clips without meshes, the diagonal of the box around its nodes.
pub(crate) fn diagonal_with_nodes(scene: &Scene) -> Result<f64> {
    let of_meshes = diagonal(scene)?;
    if of_meshes > 0.0 {
        return Ok(of_meshes);
    }
    Ok(Extent::of(scene.world_transforms().iter().map(|world| world.translation)).diagonal())
}

/// The most that `matrix` makes a length along one of its axes grow.
pub(crate) fn stretch(matrix: &glam::DMat3) -> f64 {
    (0..3).map(|axis| matrix.col(axis).length()).fold(0.0, f64::max)
}

/// For each mesh, the most that a length in it grows on the way to the world.
pub(crate) fn mesh_scales(scene: &Scene) -> Vec<f64> {
    let view = scene.world();
    let stretch = |matrix: &glam::DAffine3| stretch(&matrix.matrix3);
    let skins: Vec<f64> =
        scene.skins.ids().map(|skin| view.skin_matrices(skin).iter().map(stretch).fold(0.0, f64::max)).collect();
    let mut scales = vec![0.0; scene.meshes.len()];
    for placement in view.placements() {
        scales[placement.mesh] =
            placement.skin.map_or(stretch(&placement.world), |skin| skins[skin]).max(scales[placement.mesh]);
    }
    scales.into_iter().map(|scale| if scale > 0.0 && scale.is_finite() { scale } else { 1.0 }).collect()
}
