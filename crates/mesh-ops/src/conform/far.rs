//! Fits a scene that lies far from the origin to a format: as offsets in nodes, as precise positions, or not at all.

use std::borrow::Cow;

use glam::{DAffine3, DVec3};
use mesh_core::far::{Extent, KEPT_DISTANCE};
use mesh_core::{Capabilities, Code, Remedy, Scene, Setting, Surface, Warning, Warnings};
use mesh_geom::parallel::Jobs;

use crate::hierarchy::{flatten, recenter};
use crate::{Error, Result};

/// The unit is not known. Rounding of a few ten-thousandths is ordinary for a car's part in millimetres, so it is
/// refused only from this distance on, or from this share of the model's diagonal.
const REFUSED_DISTANCE: f64 = 2e-3;
const REFUSED_SHARE: f64 = 1e-4;

/// What to do with a far scene that the format has neither nodes nor digits for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum WhenFar {
    /// Return an error, unless the rounding is slight.
    #[default]
    Refuse,
    /// Round the positions, with a warning.
    Round,
    /// Write it about the origin.
    Recenter,
    /// Take this offset from it whether it is far or not, as for another part of a recentred output.
    Subtract(DVec3),
}

/// The origin to bake the hierarchy about, for a format that has none. The scene is measured from it on return.
pub fn move_to_origin(
    scene: &mut Scene,
    format: &Capabilities,
    when_far: WhenFar,
    warnings: &mut Warnings,
) -> Result<DVec3> {
    let mut opened = Cow::Borrowed(&*scene);
    if format.influences > 0 && !flatten::collapsed_axes(scene).is_empty() {
        // What is stored as a speck and grown by a clip is baked at full size.
        flatten::expand_collapsed(opened.to_mut());
    }
    let is_forced = matches!(when_far, WhenFar::Subtract(_)) && !format.precise_positions;
    if !is_forced && !opened.has_far_part() {
        return Ok(DVec3::ZERO);
    }
    let extent = opened.extent();
    let origin = match when_far {
        _ if format.precise_positions => opened.far_origin(),
        WhenFar::Subtract(offset) => offset,
        WhenFar::Recenter => extent.whole_center(),
        WhenFar::Refuse | WhenFar::Round => DVec3::ZERO,
    };
    if !format.precise_positions {
        check_rounding(world_rounding(&opened, origin), &extent, format, when_far, warnings)?;
    }
    if format.precise_positions || origin != DVec3::ZERO {
        recenter::widen_positions(scene);
        scene.measure_from(origin);
    }
    Ok(origin)
}

/// Puts a flat scene that was baked about `origin` back in its place.
pub fn move_back(scene: &mut Scene, origin: DVec3) {
    if origin != DVec3::ZERO {
        scene.surfaces_mut().collect::<Vec<_>>().into_iter().par_each(|surface| surface.shift(origin));
    }
}

/// For a format with nodes: gives each mesh its own origin, and refuses or warns of one that is too wide for any.
pub fn keep_in_nodes(
    scene: &mut Scene,
    format: &Capabilities,
    when_far: WhenFar,
    warnings: &mut Warnings,
) -> Result<()> {
    if !scene.surfaces().any(Surface::has_precise_positions) {
        return Ok(());
    }
    recenter::recenter_meshes(scene);
    let rounding = scene.surfaces().map(|surface| rounding(surface, &DAffine3::IDENTITY)).fold(0.0, f64::max);
    if rounding > REFUSED_DISTANCE || (rounding > KEPT_DISTANCE && scene.has_far_part()) {
        if when_far == WhenFar::Refuse && scene.surfaces().any(Surface::is_distorted_by_rounding) {
            let message = format!(
                "one mesh is so wide that {} rounds its positions by up to {rounding:.1e}; keep its parts as separate \
                 meshes",
                format.name
            );
            return Err(Error::cannot_hold(message).with_remedy(Remedy::Allow(vec![Code::PrecisionLoss])));
        }
        warn_of_width(rounding, format, warnings);
    }
    Ok(())
}

fn warn_of_width(rounding: f64, format: &Capabilities, warnings: &mut Warnings) {
    let cause = format!("it is so wide that {} rounds its positions by up to {rounding:.1e}", format.name);
    warnings.add(Code::PrecisionLoss, format!("{cause} about any origin; PLY and OBJ keep every digit"));
}

/// The most that storing the positions of `surface` in 32 bits, after `matrix`, changes a coordinate.
fn rounding(surface: &Surface, matrix: &DAffine3) -> f64 {
    let points = surface.position_indices.iter().map(|&row| matrix.transform_point3(surface.position(row as usize)));
    points.map(|point| (point - point.as_vec3().as_dvec3()).abs().max_element()).fold(0.0, f64::max)
}

/// The same for all that a viewer shows, measured from `origin`.
fn world_rounding(scene: &Scene, origin: DVec3) -> f64 {
    /// The copies of a forest are all rounded alike, and there may be millions.
    const MOST_COPIES: usize = 16;
    let view = scene.world();
    let mut copies = vec![0; scene.meshes.len()];
    let mut largest = 0.0;
    for placement in view.placements() {
        copies[placement.mesh] += 1;
        if copies[placement.mesh] <= MOST_COPIES {
            let surfaces = &scene.meshes[placement.mesh].surfaces;
            let world = view.rough_transform(&placement);
            let world = DAffine3 { translation: world.translation - origin, ..world };
            largest = surfaces.iter().map(|surface| rounding(surface, &world)).fold(largest, f64::max);
        }
    }
    largest
}

fn check_rounding(
    rounding: f64,
    extent: &Extent,
    format: &Capabilities,
    when_far: WhenFar,
    warnings: &mut Warnings,
) -> Result<()> {
    if matches!(when_far, WhenFar::Recenter | WhenFar::Subtract(_)) {
        if rounding > KEPT_DISTANCE {
            warn_of_width(rounding, format, warnings);
        }
        return Ok(());
    }
    let is_serious = rounding > REFUSED_DISTANCE.min(REFUSED_SHARE * extent.diagonal());
    let message =
        format!("it lies so far from the origin that {} rounds its positions by up to {rounding:.1e}", format.name);
    if is_serious && when_far == WhenFar::Refuse {
        return Err(Error::cannot_hold(message)
            .with_remedy(Remedy::Use(Setting::Recenter))
            .with_remedy(Remedy::Allow(vec![Code::PrecisionLoss])));
    }
    if is_serious || rounding > KEPT_DISTANCE {
        warnings.push(Warning::new(Code::PrecisionLoss, message).with_remedy(Remedy::Use(Setting::Recenter)));
    }
    Ok(())
}
