//! Transforms the points of findings to world space, at each mesh's first instance.

use glam::{DVec3, Vec3};
use mesh_core::{Placement, Scene, Surface, WorldView};

use crate::geometry::mesh_groups::Place;

/// The first instance of each surface, by the surface's index.
pub struct World<'a> {
    view: WorldView<'a>,
    surfaces: Vec<(&'a Surface, Placement<'a>)>,
}

impl<'a> World<'a> {
    pub fn of(scene: &'a Scene) -> Self {
        let view = scene.world();
        let mut surfaces = Vec::new();
        for placement in view.first_placements() {
            surfaces.extend(view.surfaces_of(placement.mesh).map(|(_, surface)| (surface, placement)));
        }
        Self { view, surfaces }
    }

    pub fn surface(&self, number: usize) -> &'a Surface {
        self.surfaces[number].0
    }

    /// Whether a skin deforms the surface.
    pub fn is_skinned(&self, number: usize) -> bool {
        self.surfaces[number].1.skin.is_some()
    }

    pub fn position(&self, number: usize, position: u32) -> DVec3 {
        let (surface, placement) = &self.surfaces[number];
        self.view.position(placement, surface, position as usize)
    }

    pub fn corners(&self, place: Place) -> Vec<DVec3> {
        let triangle = self.surface(place.surface).triangles()[place.triangle as usize];
        triangle.map(|position| self.position(place.surface, position)).into()
    }

    /// The world position of `point`, which is in the mesh's space and inside the triangle.
    pub fn in_triangle(&self, place: Place, point: Vec3) -> DVec3 {
        let surface = self.surface(place.surface);
        let stored = surface.triangles()[place.triangle as usize].map(|at| surface.positions[at as usize]);
        let weights = mesh_geom::nearest_in_triangle(point, stored).weights.as_dvec3();
        let shown = self.corners(place);
        shown[0] + (shown[1] - shown[0]) * weights.y + (shown[2] - shown[0]) * weights.z
    }

    /// The world position of `point`, which is in the mesh's space and on a corner or a side of the triangle.
    pub fn on_triangle(&self, place: Place, point: Vec3) -> DVec3 {
        let surface = self.surface(place.surface);
        let shown = self.corners(place);
        let stored = surface.triangles()[place.triangle as usize].map(|at| surface.positions[at as usize].as_dvec3());
        let point = point.as_dvec3();
        let on_side = |side: usize| {
            let [from, to] = [stored[side], stored[(side + 1) % 3]];
            let along = ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
            (from.lerp(to, along).distance(point), shown[side].lerp(shown[(side + 1) % 3], along))
        };
        let nearest = (1..3).map(on_side).fold(on_side(0), |best, next| if next.0 < best.0 { next } else { best });
        nearest.1
    }
}
