//! Measures bounding boxes and tight bounding spheres, and sets the bounds that a file stores.
//!
//! Only positions that some element uses count. Animation is ignored.

use glam::Vec3;
use mesh_core::{Aabb, Bounds, Scene, Sphere, Stream};
use mesh_geom::parallel::Jobs;

use crate::posed::{self, Space};
use crate::{Error, Result, Selection};

/// The points of the selected surfaces: the surface's index and a set of points for each of its
/// instances.
pub struct Points(Vec<(usize, Stream<Vec3>)>);

impl Points {
    /// Gathers the points. It is an error if there are none.
    pub fn of(scene: &Scene, selection: &Selection, space: Space) -> Result<Self> {
        let surfaces = posed::surfaces(scene, selection, space)?;
        let mut points: Vec<_> =
            surfaces.iter().par_map(|placed| (placed.number, placed.surface.used_positions())).collect();
        points.retain(|(_, points)| !points.is_empty());
        points.sort_by_key(|&(number, _)| number);
        if points.is_empty() { Err(Error::no_geometry()) } else { Ok(Self(points)) }
    }

    /// The bounds of all the points.
    pub fn bounds(&self) -> Bounds {
        bounds_of(&self.0)
    }

    /// The index and the bounds of each surface.
    pub fn by_surface(&self) -> Vec<(usize, Bounds)> {
        self.0.chunk_by(|a, b| a.0 == b.0).par_map(|sets| (sets[0].0, bounds_of(sets))).collect()
    }
}

fn bounds_of(sets: &[(usize, Stream<Vec3>)]) -> Bounds {
    let sets: Vec<Stream<Vec3>> = sets.iter().map(|(_, points)| points.clone()).collect();
    Bounds::of(&sets).expect("no set of points is empty")
}

/// Bounds to store in place of the measured ones, in world space.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    /// The box, unless it is to be measured.
    pub aabb: Option<Aabb>,
    /// The sphere, unless it is to be measured.
    pub sphere: Option<Sphere>,
}

/// Sets the stored bounds of the selected surfaces, to measured ones or to `overrides`, and the
/// scene's to hold them all.
pub fn store(scene: &mut Scene, selection: &Selection, overrides: Overrides) -> Result<()> {
    scene.stored_bounds = None;
    for surface in selection.surfaces(scene) {
        surface.stored_bounds = None;
    }
    if overrides.aabb.is_none() && overrides.sphere.is_none() {
        return Ok(());
    }
    let points = Points::of(scene, &Selection::ALL, Space::World)?;
    let overridden = |measured: Bounds| Bounds {
        aabb: overrides.aabb.unwrap_or(measured.aabb),
        sphere: overrides.sphere.unwrap_or(measured.sphere),
    };
    let mut surfaces = Selection::ALL.surfaces(scene);
    for (number, measured) in points.by_surface().into_iter().filter(|&(number, _)| selection.contains(number)) {
        surfaces[number].stored_bounds = Some(overridden(measured));
    }
    let mut whole = points.bounds();
    if selection.is_all() {
        whole = overridden(whole);
    } else {
        whole.aabb = whole.aabb.union(overrides.aabb.unwrap_or(Aabb::EMPTY));
        let reach = overrides.sphere.map_or(0.0, |sphere| sphere.center.distance(whole.sphere.center) + sphere.radius);
        whole.sphere.radius = whole.sphere.radius.max(reach);
    }
    scene.stored_bounds = Some(whole);
    Ok(())
}
