//! The planes along which a modelled object comes apart exactly: those of its large faces, and those that halve its
//! creases.

use foldhash::HashMap;
use glam::DVec3;
use mesh_geom::dedup::first_equal_positions;
use mesh_geom::{Edges, NONE};

use super::plane::Plane;
use super::solid::{SIZE, Solid};

/// A face counts from the square of this, and a crease from this length.
const LEAST_LENGTH: f64 = 0.025 * SIZE as f64;

/// The cosine of 6 degrees: a flatter edge is no crease.
const FLAT: f64 = 0.9945;

#[derive(Clone, Copy)]
pub struct Guide {
    pub plane: Plane,
    /// Whether triangles lie in it.
    pub is_face: bool,
    /// Whether those bound no solid, so that the plane can take them off a part that lies all on one side.
    pub is_sheet: bool,
    /// How much of the model follows it, as an area.
    pub weight: f64,
}

pub struct Guides {
    pub all: Vec<Guide>,
    /// For each triangle, the guide of its plane and one for each side; or [`NONE`].
    by_triangle: Vec<[u32; 4]>,
    facings: Vec<u8>,
}

impl Guides {
    pub fn new(solid: &Solid) -> Self {
        let (mut all, mut numbers) = (Vec::<Guide>::new(), HashMap::default());
        let mut claim = |plane: Plane, is_face: bool, weight: f64| {
            let key = (
                (plane.normal * 4096.0).to_array().map(|it| it.round() as i32),
                (plane.distance / 2.0).round() as i32,
                is_face,
            );
            let number = *numbers.entry(key).or_insert(all.len());
            all.extend((number == all.len()).then_some(Guide { plane, is_face, is_sheet: false, weight: 0.0 }));
            all[number].weight += weight;
            number as u32
        };
        let crosses: Vec<DVec3> = solid.triangles.iter().map(|&[a, b, c]| (b - a).cross(c - a)).collect();
        let faces = solid.triangles.iter().zip(&crosses);
        let mut by_triangle: Vec<[u32; 4]> = faces
            .map(|(it, &cross)| [claim(Plane::through(it[0], cross), true, cross.length() / 2.0), NONE, NONE, NONE])
            .collect();

        let corners = solid.triangles.as_flattened();
        let points = first_equal_positions(&corners.iter().map(|it| it.as_vec3()).collect::<Vec<_>>());
        let edges = Edges::new(points.as_chunks().0, points.len());
        for (side, twin) in (0..points.len()).filter_map(|side| Some((side, edges.twin(side as u32)? as usize))) {
            let at = |side: usize, step: usize| corners[side / 3 * 3 + (side + step) % 3];
            let along = at(side, 1) - at(side, 0);
            let [here, there] = [side, twin].map(|it| (at(it, 2) - at(it, 0)).reject_from(along).normalize_or_zero());
            let between = (here + there).normalize_or_zero();
            let is_hollow = || !solid.surely_holds(at(side, 0) + along / 2.0 + between * 2.0);
            if side < twin && along.length() > LEAST_LENGTH && here.dot(there) > -FLAT && is_hollow() {
                let weight = along.length_squared() * (here + there).length();
                let number = claim(Plane::through(at(side, 0), here - there), false, weight);
                [side, twin].into_iter().for_each(|it| by_triangle[it / 3][1 + it % 3] = number);
            }
        }

        let mut is_probed = vec![false; all.len()];
        for (numbers, corners) in by_triangle.iter_mut().zip(&solid.triangles) {
            let face = &mut all[numbers[0] as usize];
            if face.weight < LEAST_LENGTH * LEAST_LENGTH {
                numbers[0] = NONE;
            } else if !std::mem::replace(&mut is_probed[numbers[0] as usize], true) {
                let center = corners.iter().sum::<DVec3>() / 3.0;
                face.is_sheet = [-0.5, 0.5].iter().all(|step| !solid.surely_holds(center + face.plane.normal * step));
            }
        }
        let facing = |cross: &DVec3| {
            let axis = cross.abs().max_position();
            2 * axis as u8 + u8::from(cross[axis] < 0.0)
        };
        Self { all, by_triangle, facings: crosses.iter().map(facing).collect() }
    }

    pub fn of(&self, triangle: u32) -> impl Iterator<Item = u32> {
        self.by_triangle[triangle as usize].into_iter().filter(|&guide| guide != NONE)
    }

    /// Which of six ways a triangle faces.
    pub fn facing(&self, triangle: u32) -> u8 {
        self.facings[triangle as usize]
    }
}
