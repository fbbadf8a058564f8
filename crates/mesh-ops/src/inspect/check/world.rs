//! Takes single points to where a viewer first shows them.

use glam::{DAffine3, DVec3, Vec3};
use mesh_core::{NodeId, Scene, SkinId, Surface};

use crate::geometry::mesh_groups::{self, Place};

struct Appearance<'a> {
    world: DAffine3,
    skin: Option<SkinId>,
    morph_weights: &'a [f64],
}

pub struct World<'a> {
    /// Each with its mesh.
    surfaces: Vec<(&'a Surface, usize)>,
    /// For each mesh.
    appearances: Vec<Appearance<'a>>,
    skins: Vec<Vec<DAffine3>>,
}

impl<'a> World<'a> {
    pub fn of(scene: &'a Scene) -> Self {
        let worlds = scene.world_transforms();
        let appearance = |(mesh, node): (usize, Option<NodeId>)| match node {
            Some(node) => Appearance {
                world: mesh_groups::first_world(scene, &worlds, node),
                skin: scene.nodes[node].skin,
                morph_weights: scene.morph_weights_of(node),
            },
            None => {
                Appearance { world: DAffine3::IDENTITY, skin: None, morph_weights: &scene.meshes[mesh].morph_weights }
            }
        };
        let meshes = scene.meshes.iter().enumerate();
        Self {
            surfaces: meshes.flat_map(|(number, mesh)| mesh.surfaces.iter().map(move |it| (it, number))).collect(),
            appearances: mesh_groups::first_nodes(scene).into_iter().enumerate().map(appearance).collect(),
            skins: scene.skins.iter().map(|skin| skin.matrices(&worlds)).collect(),
        }
    }

    pub fn surface(&self, number: usize) -> &'a Surface {
        self.surfaces[number].0
    }

    /// Whether a skin places the surface.
    pub fn is_skinned(&self, number: usize) -> bool {
        self.appearances[self.surfaces[number].1].skin.is_some()
    }

    pub fn position(&self, number: usize, position: u32) -> DVec3 {
        let ((surface, mesh), position) = (self.surfaces[number], position as usize);
        let Appearance { world, skin, morph_weights } = self.appearances[mesh];
        let morphs = surface.morphs.iter().zip(morph_weights).filter(|(_, weight)| **weight != 0.0);
        let offsets = morphs.filter_map(|(morph, weight)| Some(morph.positions.get(position)?.as_dvec3() * *weight));
        let matrix =
            skin.zip(surface.weights.as_ref()).map_or(world, |(skin, it)| it.blend(position, &self.skins[skin]));
        matrix.transform_point3(surface.position(position) + offsets.sum::<DVec3>())
    }

    pub fn corners(&self, place: Place) -> Vec<DVec3> {
        let triangle = self.surface(place.surface).triangles()[place.triangle as usize];
        triangle.map(|position| self.position(place.surface, position)).into()
    }

    /// `point` is in the mesh's coordinates, at a corner of the triangle or on a side.
    pub fn on_triangle(&self, place: Place, point: Vec3) -> DVec3 {
        let (surface, shown) = (self.surface(place.surface), self.corners(place));
        let stored = surface.triangles()[place.triangle as usize].map(|at| surface.positions[at as usize].as_dvec3());
        let on_side = |side: usize| {
            let (from, to, point) = (stored[side], stored[(side + 1) % 3], point.as_dvec3());
            let along = ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
            (from.lerp(to, along).distance(point), shown[side].lerp(shown[(side + 1) % 3], along))
        };
        let nearest = (1..3).map(on_side).fold(on_side(0), |best, it| if it.0 < best.0 { it } else { best });
        nearest.1
    }
}
