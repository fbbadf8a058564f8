//! The rotation (x, y, z) to (x, -z, y), which takes Y up to Z up. Its inverse restores every position exactly.

use mesh_core::{Axis, AxisTurn, Remedy, Scene, Setting};

use crate::{Error, Result, Selection, posed};

/// Rotates the whole scene, or only the selected surfaces, each in its own space. Skinned ones are refused.
pub fn flip_yz(scene: &mut Scene, selection: &Selection, inverse: bool) -> Result<()> {
    let turn = if inverse { AxisTurn::between(Axis::Z, Axis::Y) } else { AxisTurn::between(Axis::Y, Axis::Z) };
    for (_, surface) in scene.surfaces().enumerate().filter(|&(number, _)| selection.contains(number)) {
        posed::require_known_splats(surface, &turn.matrix())?;
    }
    if selection.is_all() {
        scene.turn(turn);
        return Ok(());
    }
    let surfaces = selection.surfaces(scene);
    if let Some(skinned) = surfaces.iter().find(|surface| surface.weights.is_some()) {
        let message = format!("surface '{}' is skinned, and would come away from its skeleton", skinned.name);
        return Err(Error::refused(message).with_remedy(Remedy::Omit(Setting::Surface)));
    }
    for surface in surfaces {
        surface.transform(&turn.matrix());
    }
    scene.stored_bounds = None;
    Ok(())
}
