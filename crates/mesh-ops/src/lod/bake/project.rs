//! Finds the point of the source that a point of the simplified surface stands for.
//!
//! A ray runs along the smoothed normal, a little way to each side. Only triangles that face the same way count, so the
//! far side of a thin wall never does. The outermost of them is what a viewer saw there, unless another part of the
//! simplified surface lies in front to stand for that one; then the nearest is taken.

use glam::{Mat3, Vec3};
use mesh_core::{Aabb, ColorSpace, Scene, Surface, TextureRole};
use mesh_geom::bvh::Bvh;
use mesh_geom::dedup::first_equal_positions;
use mesh_geom::hausdorff::{Target, TreeSearch, tree_over};
use mesh_geom::{Crossing, area_normal, cross_triangle, interpolate, nearest_in_triangle};

use super::shading::{Look, Shaders, Spot};
use crate::geometry::{gen_normals, gen_tangents};

/// A ray reaches this many times the distance between the two surfaces, since it may meet them at a slant.
const REACH: f64 = 1.5;

/// Distances under this share of the mesh's size are rounding.
const ROUNDING: f64 = 1e-4;

/// A sum of normals, weighted by their angles, that is shorter than this comes from the two sides of a sheet.
const CANCELLED: f32 = 0.3;

/// A layer that is less opaque than this lets the one under it be baked.
const MIN_OPACITY: f32 = 0.5;

/// Triangles with a tree over them.
struct Triangles {
    corners: Vec<[Vec3; 3]>,
    tree: Bvh,
}

/// Where a ray meets a triangle.
#[derive(Clone, Copy)]
pub struct Hit {
    triangle: usize,
    /// The distance along the ray, which is negative behind its origin.
    along: f32,
    weights: Vec3,
    /// Whether the triangle's front faces the way that the ray runs.
    faces_out: bool,
}

impl Triangles {
    fn of<'a>(surfaces: impl IntoIterator<Item = &'a Surface>) -> Self {
        let mut corners = Vec::new();
        for surface in surfaces {
            corners.extend(surface.triangles().iter().map(|it| it.map(|at| surface.positions[at as usize])));
        }
        Self { tree: tree_over(corners.len(), |triangle| corners[triangle]), corners }
    }

    /// Calls `each` with every hit from `span[0]` to `span[1]` along the ray.
    fn cast(&self, origin: Vec3, direction: Vec3, span: [f32; 2], mut each: impl FnMut(Hit)) {
        let inverse = direction.recip().clamp(Vec3::splat(-1e20), Vec3::splat(1e20));
        let meets = |bounds: &Aabb| {
            let [a, b] = [(bounds.min - origin) * inverse, (bounds.max - origin) * inverse];
            a.min(b).max_element().max(span[0]) <= a.max(b).min_element().min(span[1]) + f32::EPSILON * span[1]
        };
        self.tree.visit(meets, |triangle| {
            let corners = self.corners[triangle].map(Vec3::as_dvec3);
            if let Some(Crossing { along, weights, faces_along }) =
                cross_triangle(origin.as_dvec3(), direction.as_dvec3(), corners)
                && (span[0]..=span[1]).contains(&(along as f32))
            {
                each(Hit { triangle, along: along as f32, weights: weights.as_vec3(), faces_out: faces_along });
            }
        });
    }
}

/// The source surfaces of one mesh.
pub struct High {
    surfaces: Vec<Surface>,
    /// For each surface, the number of its first triangle.
    firsts: Vec<usize>,
    triangles: Triangles,
}

impl High {
    /// Gives `surfaces` the normals, tangents and linear colours that a viewer would shade them with.
    pub fn new(mut surfaces: Vec<&mut Surface>, scene: &Scene) -> Self {
        gen_normals::supply_missing(surfaces.iter_mut().map(|it| &mut **it).collect(), scene.flat_without_normals);
        let mut high = Vec::new();
        let mut firsts = Vec::new();
        let mut count = 0;
        for surface in surfaces {
            let mut slots = surface.material.iter().flat_map(|&material| &scene.materials[material].textures);
            if slots.any(|slot| matches!(slot.role, TextureRole::Normal | TextureRole::Bump)) {
                gen_tangents::supply_missing(surface, &scene.materials);
            }
            surface.color_sets = Vec::from_iter(surface.colors_in(0, ColorSpace::Linear));
            firsts.push(count);
            count += surface.element_count();
            high.push(surface.clone());
        }
        Self { triangles: Triangles::of(&high), surfaces: high, firsts }
    }

    /// How many texels its detail comes to, if a triangle counts as `texels_per_triangle`.
    pub fn detail(&self, shaders: &Shaders, texels_per_triangle: f64) -> f64 {
        let of_surface = |it: &Surface| shaders.texels_of(it) + texels_per_triangle * it.element_count() as f64;
        self.surfaces.iter().map(of_surface).sum()
    }

    fn spot(&self, triangle: usize, weights: Vec3, footprint: f32) -> Spot<'_> {
        let surface = self.firsts.partition_point(|&first| first <= triangle) - 1;
        Spot { surface: &self.surfaces[surface], triangle: triangle - self.firsts[surface], weights, footprint }
    }
}

/// Projects the source onto one simplified surface.
pub struct Projector<'a> {
    /// It has normals, tangents and a UV set.
    pub low: &'a Surface,
    low_triangles: Triangles,
    /// For each of its positions, the direction of rays. Unlike the normals, it is the same on both sides of a crease.
    directions: Vec<Vec3>,
    high: &'a High,
    shaders: &'a Shaders,
    reach: f32,
    rounding: f32,
}

impl<'a> Projector<'a> {
    /// `error` is the greatest distance between `low` and `high`.
    pub fn new(low: &'a Surface, high: &'a High, shaders: &'a Shaders, error: f64) -> Self {
        let low_triangles = Triangles::of([low]);
        let firsts = first_equal_positions(&low.positions);
        let mut sums = vec![Vec3::ZERO; low.positions.len()];
        for (triangle, &corners) in low.triangles().iter().zip(&low_triangles.corners) {
            let normal = area_normal(corners).normalize_or_zero().as_vec3();
            for corner in 0..3 {
                let [a, b] = [1, 2].map(|step| (corners[(corner + step) % 3] - corners[corner]).normalize_or_zero());
                sums[firsts[triangle[corner] as usize] as usize] += normal * mesh_geom::fans::arc_cosine(a.dot(b));
            }
        }
        let direction = |sum: Vec3| if sum.length() > CANCELLED { sum.normalize() } else { Vec3::ZERO };
        let directions = firsts.iter().map(|&first| direction(sums[first as usize])).collect();
        let rounding = ROUNDING * Aabb::of(&low.positions).diagonal();
        Self {
            low,
            low_triangles,
            directions,
            high,
            shaders,
            reach: (REACH * error + rounding) as f32,
            rounding: rounding as f32,
        }
    }

    /// The area of a triangle of the simplified surface.
    pub fn area(&self, triangle: usize) -> f32 {
        area_normal(self.low_triangles.corners[triangle]).length() as f32 / 2.0
    }

    /// The direction of the ray at a point. It leans from the face's normal only as far as a low ridge calls for: on a
    /// sharp edge, smoothing would slide the texture by as much as the surfaces are apart.
    fn direction(&self, triangle: usize, weights: Vec3) -> Vec3 {
        let face = area_normal(self.low_triangles.corners[triangle]).normalize_or_zero().as_vec3();
        let smooth = interpolate(self.low.triangles()[triangle].map(|it| self.directions[it as usize]), weights);
        (face + smooth).normalize_or(face)
    }

    /// What the source shows at a point of the simplified surface, with the normal in that surface's tangent space.
    /// The sample stands for an area of `footprint`. `hits` is scratch space.
    pub fn look(&self, triangle: usize, weights: Vec3, footprint: f32, hits: &mut Vec<Hit>) -> Look {
        let origin = interpolate(self.low_triangles.corners[triangle], weights);
        let direction = self.direction(triangle, weights);
        self.find_layers(triangle, origin, direction, hits);
        let mut shown = None;
        for hit in hits.iter() {
            let spot = self.high.spot(hit.triangle, hit.weights, footprint);
            let color = self.shaders.color(&spot);
            shown = Some((spot, color));
            if color.w >= MIN_OPACITY {
                break;
            }
        }
        let Some((spot, color)) = shown else { return Look::default() };
        let mut look = self.shaders.look(&spot, color);

        let vertices = self.low.corner_vertices().as_chunks::<3>().0[triangle].map(|vertex| vertex as usize);
        let normal = interpolate(vertices.map(|vertex| self.low.normals[vertex]), weights);
        let tangent = interpolate(vertices.map(|vertex| self.low.tangents[vertex]), weights);
        let frame: Mat3 = gen_tangents::tangent_frame(normal, tangent);
        let local = if frame.determinant().abs() > f32::EPSILON { frame.inverse() * look.normal } else { Vec3::Z };
        // Many engines store only X and Y, and take Z to be positive.
        look.normal = local.with_z(local.z.max(0.0)).normalize_or(Vec3::Z);
        look
    }

    /// Fills `hits` with the layers of the source that show at `origin`, from the outside in. There is at least one.
    fn find_layers(&self, own_triangle: usize, origin: Vec3, direction: Vec3, hits: &mut Vec<Hit>) {
        hits.clear();
        self.high.triangles.cast(origin, direction, [-self.reach, self.reach], |hit| hits.push(hit));
        // Of two triangles in one place, the later is on top, as a decal is.
        hits.sort_unstable_by(|a, b| b.along.total_cmp(&a.along).then(b.triangle.cmp(&a.triangle)));
        let outward = hits.iter().enumerate().filter(|(_, hit)| hit.faces_out);
        let Some((nearest, &Hit { along, .. })) = outward.min_by(|a, b| a.1.along.abs().total_cmp(&b.1.along.abs()))
        else {
            hits.clear();
            return hits.extend(self.nearest(origin, direction, f32::INFINITY));
        };
        // Beside a hole or an overhang, the ray passes the surface that it is meant for and finds a deeper one.
        if along < -self.reach / 2.0
            && let Some(near) = self.nearest(origin, direction, -along / 4.0)
        {
            hits.clear();
            return hits.push(near);
        }
        hits.truncate(nearest + 1);
        hits.retain(|hit| hit.faces_out);
        if hits.len() > 1 {
            let mut is_covered = false;
            let span = [self.rounding, 2.0 * self.reach];
            self.low_triangles.cast(origin, direction, span, |hit| is_covered |= hit.triangle != own_triangle);
            if is_covered {
                hits.drain(..hits.len() - 1);
            }
        }
    }

    /// The nearest point of the source within `limit` of `origin` that faces along `direction`. Without a limit, any
    /// point will do where none within reach faces that way.
    fn nearest(&self, origin: Vec3, direction: Vec3, limit: f32) -> Option<Hit> {
        let Triangles { corners, tree } = &self.high.triangles;
        let distance_if_facing = |triangle: usize| match area_normal(corners[triangle]).dot(direction.as_dvec3()) > 0.0
        {
            true => nearest_in_triangle(origin, corners[triangle]).distance_squared,
            false => f64::INFINITY,
        };
        let none = (usize::MAX, f64::from(limit.min(2.0 * self.reach)).powi(2));
        let triangle = match tree.nearer_than(none, origin, 0.0, distance_if_facing).0 {
            usize::MAX if limit.is_finite() => return None,
            usize::MAX => TreeSearch::new(tree, |it| Some(corners[it])).nearest(origin, 0.0)?.triangle,
            triangle => triangle,
        };
        Some(Hit {
            triangle,
            along: 0.0,
            weights: nearest_in_triangle(origin, corners[triangle]).weights,
            faces_out: true,
        })
    }
}
