//! Replaces hulls by boxes, cylinders, capsules and spheres, where those stay within the tolerance.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use foldhash::HashSet;
use glam::{Vec2, Vec3};
use mesh_shapes::{Geometry, Hull};

use super::Options;
use super::concavity::Effort;
use super::final_hull::FinalHull;
use super::fragment::{gap, rounded};
use super::model::Model;
use crate::parallel::Jobs;
use crate::{Aabb, PlacedGeometry, primitives};

/// A round shape is measured as a polyhedron around it, with this many sides, and so many rings in a cap.
const SLICES: usize = 32;
const RINGS: usize = 8;

/// A primitive around some hulls, with its mass at a density of 1.
pub struct Primitive {
    pub placed: PlacedGeometry,
    /// How far it reaches into empty space, in the coordinates of the search.
    pub error: f32,
    /// The triangles of a polyhedron around it, in the same coordinates.
    pub faces: Vec<[Vec3; 3]>,
}

/// The shapes that cover the solid.
pub struct Cover {
    pub hulls: Vec<FinalHull>,
    pub primitives: Vec<Primitive>,
}

/// A hull, or the primitive that stands for one or more.
struct Piece {
    id: usize,
    /// The vertices of those hulls, in the coordinates of the mesh.
    points: Vec<Vec3>,
    shape: Result<Primitive, FinalHull>,
}

/// The triangles of a polyhedron that holds `geometry`, in the shape's own coordinates.
fn faces_around(geometry: &Geometry) -> Vec<[Vec3; 3]> {
    let cap = |radius: f32, half_height: f32| {
        let ring = |ring: usize| Vec2::from_angle(FRAC_PI_2 * ring as f32 / RINGS as f32);
        let radius = radius / Vec2::from_angle(FRAC_PI_2 / (2 * RINGS) as f32).x;
        Vec::from_iter((0..=RINGS).map(|it| ring(it) * radius + Vec2::Y * half_height))
    };
    // The radii and heights of the upper half.
    let upper = match *geometry {
        Geometry::Sphere { radius } => cap(radius, 0.0),
        Geometry::Capsule { radius, half_height } => cap(radius, half_height),
        Geometry::Cylinder { radius, half_height } => vec![Vec2::new(radius, half_height), Vec2::Y * half_height],
        Geometry::Box { half_extents } => {
            let hull = Hull::of_box(half_extents);
            return hull.triangles().map(|corners| corners.map(|it| hull.vertices[it as usize].into())).collect();
        }
        _ => return Vec::new(),
    };
    let profile = Vec::from_iter(upper.iter().rev().map(|it| Vec2::new(it.x, -it.y)).chain(upper.iter().copied()));
    let widening = Vec2::from_angle(PI / SLICES as f32).x.recip();
    let at = |point: Vec2, slice: usize| {
        let around = Vec2::from_angle(TAU * slice as f32 / SLICES as f32) * point.x * widening;
        Vec3::new(around.x, point.y, around.y)
    };
    let mut faces = Vec::new();
    for pair in profile.windows(2).filter(|pair| pair[0] != pair[1]) {
        for slice in 0..SLICES {
            let [a, b, c, d] = [at(pair[0], slice), at(pair[0], slice + 1), at(pair[1], slice + 1), at(pair[1], slice)];
            faces.extend([[a, b, c], [a, c, d]]);
        }
    }
    faces
}

impl Primitive {
    /// The smallest primitive around `points` that reaches no further than `allowed` and closes no passage.
    fn around(points: &[Vec3], allowed: f32, model: &Model) -> Option<Self> {
        let fits = [primitives::sphere, primitives::capsule, primitives::oriented_box, primitives::cylinder];
        let mut candidates = Vec::from_iter(fits.into_iter().filter_map(|fit| fit(points, 1.0)));
        let volume = |placed: &PlacedGeometry| placed.mass.map_or(f64::MAX, |mass| mass.volume);
        candidates.sort_by(|a, b| volume(a).total_cmp(&volume(b)));
        candidates.into_iter().find_map(|placed| Self::measured(placed, allowed, model))
    }

    fn measured(placed: PlacedGeometry, allowed: f32, model: &Model) -> Option<Self> {
        let to_search = |point: Vec3| {
            model.solid.frame.to_search((placed.center + placed.rotation * point.as_dvec3()).as_vec3()).as_vec3()
        };
        let faces = Vec::from_iter(faces_around(&placed.geometry).into_iter().map(|face| face.map(to_search)));
        let vertices = faces.as_flattened();
        let mut error = 0.0;
        for &[vertex, .., last] in &faces {
            error = model.exact_depth(last, error).max(model.exact_depth(vertex, error)).max(error);
            if error > allowed {
                return None;
            }
        }
        let center = to_search(Vec3::ZERO);
        let contains = |point: Vec3| {
            let side = |&[a, b, c]: &[Vec3; 3], point: Vec3| (b - a).cross(c - a).dot(point - a);
            faces.iter().all(|face| side(face, point) * side(face, center) >= 0.0)
        };
        error =
            error.max(model.peak(vertices, faces.iter().copied(), contains, f32::MAX, Effort::FINAL, f32::MAX).depth);
        let closes_passage = model.passage_error(vertices, faces.iter().copied()) > 0.0;
        (error <= allowed && !closes_passage).then_some(Self { placed, error, faces })
    }
}

impl Cover {
    /// Replaces `hulls` by primitives where they fit, and then unites neighbours that one shape can stand for.
    pub fn of_primitives(hulls: Vec<FinalHull>, allowed: f32, model: &Model, options: &Options) -> Self {
        let piece = |(id, hull): (usize, FinalHull)| {
            let points: Vec<Vec3> = hull.hull.vertices.iter().map(|&vertex| vertex.into()).collect();
            Piece { id, shape: Primitive::around(&points, allowed, model).ok_or(hull), points }
        };
        let mut pieces: Vec<Piece> = hulls.into_iter().enumerate().par_map(piece).collect();
        let mut next_id = pieces.len();
        let mut tried = HashSet::default();
        let in_search = |piece: &Piece| {
            Vec::from_iter(piece.points.iter().map(|&it| rounded(model.solid.frame.to_search(it).as_vec3())))
        };
        loop {
            let outlines: Vec<Vec<Vec3>> = pieces.iter().map(in_search).collect();
            let boxes: Vec<Aabb> = outlines.iter().map(|outline| Aabb::of(outline)).collect();
            let pairs = (0..pieces.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
            let near = pairs
                .filter(|&[a, b]| gap(&boxes[a], &boxes[b]) <= allowed && tried.insert([pieces[a].id, pieces[b].id]));
            let unite = |[a, b]: [usize; 2]| {
                let estimate =
                    model.trial_error(&[&outlines[a][..], &outlines[b]].concat(), allowed + model.field.step);
                if estimate > allowed + model.field.step {
                    return None;
                }
                let points = [&pieces[a].points[..], &pieces[b].points].concat();
                let shape = match Primitive::around(&points, allowed, model) {
                    Some(primitive) => Ok(primitive),
                    // Two primitives are still cheaper than one hull.
                    None if pieces[a].shape.is_ok() && pieces[b].shape.is_ok() => return None,
                    None => Err(FinalHull::new(&points, allowed, model, options).filter(|hull| hull.cost <= allowed)?),
                };
                Some((estimate, [a, b], points, shape))
            };
            let mut unions = Vec::from_iter(near.par_map(unite).flatten());
            if unions.is_empty() {
                break;
            }
            unions.sort_by(|a, b| a.3.is_err().cmp(&b.3.is_err()).then(a.0.total_cmp(&b.0)));
            let mut is_gone = vec![false; pieces.len()];
            for (_, [a, b], points, shape) in unions {
                if !is_gone[a] && !is_gone[b] {
                    is_gone[b] = true;
                    is_gone[a] = true;
                    pieces.push(Piece { id: next_id, points, shape });
                    next_id += 1;
                }
            }
            let mut is_gone = is_gone.into_iter();
            pieces.retain(|_| is_gone.next() != Some(true));
        }
        let mut cover = Self { hulls: Vec::new(), primitives: Vec::new() };
        for piece in pieces {
            match piece.shape {
                Ok(primitive) => cover.primitives.push(primitive),
                Err(hull) => cover.hulls.push(hull),
            }
        }
        cover
    }

    /// The furthest that a shape reaches into empty space.
    pub fn error(&self) -> f32 {
        let errors = self.hulls.iter().map(|hull| hull.error).chain(self.primitives.iter().map(|it| it.error));
        errors.fold(0.0, f32::max)
    }

    /// About what it costs an engine to collide with, where a primitive counts 1.
    pub fn cost(&self) -> usize {
        const HULL: usize = 2;
        HULL * self.hulls.len() + self.primitives.len()
    }

    /// The triangles of each shape.
    pub fn faces(&self) -> impl Iterator<Item = &Vec<[Vec3; 3]>> {
        self.hulls.iter().map(|hull| &hull.faces).chain(self.primitives.iter().map(|primitive| &primitive.faces))
    }
}
