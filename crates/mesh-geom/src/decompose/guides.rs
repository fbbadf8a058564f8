//! *Guides* are the planes along which a modelled object comes apart exactly: those of its large faces, and those that
//! bisect its concave creases. The search tries them as cuts first.

use foldhash::HashMap;
use glam::{DVec3, Mat3};

use super::plane::Plane;
use super::solid::{SIZE, Solid};
use super::waists::{self, Waist};
use crate::dedup::first_equal_positions;
use crate::{Edges, NONE};

/// Planes are one guide if their normals agree in steps of 1 / `NORMAL_STEPS`, and their distances in `DISTANCE_STEP`.
const NORMAL_STEPS: f64 = 4096.0;
const DISTANCE_STEP: f64 = 2.0;

/// The shortest crease that gives a guide. The smallest face that does has the square of this as its area.
const MIN_LENGTH: f64 = 0.025 * SIZE as f64;

/// The cosine of 6 degrees: a flatter edge is no crease.
const FLAT: f64 = 0.9945;

#[derive(Clone, Copy)]
pub struct Guide {
    pub plane: Plane,
    /// Whether triangles lie in the plane, as opposed to its bisecting a crease.
    pub is_face: bool,
    /// Whether those triangles bound no solid, so that the plane can take them off a part that lies all on one side.
    pub is_sheet: bool,
    /// How much of the model follows it, as an area.
    pub weight: f64,
}

pub struct Guides {
    pub all: Vec<Guide>,
    pub waists: Vec<Waist>,
    /// The axes that the model is built along: the normal of its largest face, and that of the largest across it.
    pub axes: Mat3,
    /// For each triangle, the guide of its plane and one for each side; or [`NONE`].
    by_triangle: Vec<[u32; 4]>,
    /// For each triangle, the axis direction nearest to its normal.
    facings: Vec<u8>,
}

impl Guides {
    pub fn new(solid: &Solid) -> Self {
        let mut all = Vec::<Guide>::new();
        let mut numbers = HashMap::default();
        let mut claim = |plane: Plane, is_face: bool, weight: f64| {
            let key = (
                (plane.normal * NORMAL_STEPS).to_array().map(|it| it.round() as i32),
                (plane.distance / DISTANCE_STEP).round() as i32,
                is_face,
            );
            let number = *numbers.entry(key).or_insert(all.len());
            if number == all.len() {
                all.push(Guide { plane, is_face, is_sheet: false, weight: 0.0 });
            }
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
        let mut creases = Vec::new();
        for (side, twin) in (0..points.len()).filter_map(|side| Some((side, edges.twin(side as u32)? as usize))) {
            let at = |side: usize, step: usize| corners[side / 3 * 3 + (side + step) % 3];
            let along = at(side, 1) - at(side, 0);
            let [here, there] = [side, twin].map(|it| (at(it, 2) - at(it, 0)).reject_from(along).normalize_or_zero());
            let between = (here + there).normalize_or_zero();
            let is_concave = || !solid.surely_contains(at(side, 0) + along / 2.0 + between * 2.0);
            if side > twin || here.dot(there) <= -FLAT {
                continue;
            }
            // The quick test needs consistent winding, which an open mesh may lack; it then has fewer waists.
            if crosses[side / 3].dot(there) > 0.0 {
                creases.push([points[side], points[side / 3 * 3 + (side + 1) % 3]]);
            }
            if along.length() > MIN_LENGTH && is_concave() {
                let weight = along.length_squared() * (here + there).length();
                let number = claim(Plane::through(at(side, 0), here - there), false, weight);
                for it in [side, twin] {
                    by_triangle[it / 3][1 + it % 3] = number;
                }
            }
        }

        let mut is_probed = vec![false; all.len()];
        for (numbers, corners) in by_triangle.iter_mut().zip(&solid.triangles) {
            let face = &mut all[numbers[0] as usize];
            if face.weight < MIN_LENGTH * MIN_LENGTH {
                numbers[0] = NONE;
            } else if !std::mem::replace(&mut is_probed[numbers[0] as usize], true) {
                let center = corners.iter().sum::<DVec3>() / 3.0;
                face.is_sheet =
                    [-0.5, 0.5].iter().all(|step| !solid.surely_contains(center + face.plane.normal * step));
            }
        }
        let facing = |cross: &DVec3| {
            let axis = cross.abs().max_position();
            2 * axis as u8 + u8::from(cross[axis] < 0.0)
        };
        Self {
            axes: main_axes(&all),
            all,
            waists: waists::find(solid, &creases),
            by_triangle,
            facings: crosses.iter().map(facing).collect(),
        }
    }

    /// The indices of the guides of a triangle's plane and sides.
    pub fn of(&self, triangle: u32) -> impl Iterator<Item = u32> {
        self.by_triangle[triangle as usize].into_iter().filter(|&guide| guide != NONE)
    }

    /// Which of the six axis directions a triangle faces.
    pub fn facing(&self, triangle: u32) -> u8 {
        self.facings[triangle as usize]
    }
}

fn main_axes(guides: &[Guide]) -> Mat3 {
    let largest = |across: DVec3| {
        let faces = guides.iter().filter(|guide| guide.is_face && guide.plane.normal.dot(across).abs() < 0.7);
        faces.max_by(|a, b| a.weight.total_cmp(&b.weight)).map(|guide| guide.plane.normal)
    };
    let first = largest(DVec3::ZERO).unwrap_or(DVec3::X);
    let third = largest(first).map_or(first.any_orthonormal_vector(), |second| first.cross(second).normalize());
    Mat3::from_cols(first.as_vec3(), third.cross(first).as_vec3(), third.as_vec3())
}
