//! Sums of squared distances to planes, weighted by area.

use glam::{DMat3, DVec3, Vec3};

use super::attributes::Attributes;
use super::mesh::{Mesh, Spoke, edges};
use super::source::Source;
use super::topology::is_rim;
use crate::parallel::Jobs;
use crate::{GRAIN, area_normal};

/// Two faces whose normals have a lower cosine than this meet in a knife edge, which their planes do not hold in place.
const KNIFE_EDGE: f64 = -0.85;

/// The weights of the planes that hold a border and a seam in place, as shares of the squared length of their edge.
const BORDER_WEIGHT: f64 = 0.5;
const SEAM_WEIGHT: f64 = 0.2;

/// A direction in which a quadric grows by less than this share of its steepest counts as flat.
const DAMPING: f64 = 3e-4;

/// A quadric as it is stored. It is taken about its point, so that 32 bits are enough however small the triangles are.
#[derive(Clone, Copy, Default)]
pub struct Quadric {
    diagonal: Vec3,
    /// The entries XY, XZ and YZ.
    off_diagonal: Vec3,
    linear: Vec3,
    constant: f32,
    area: f32,
}

/// The function `x · matrix x + 2 linear · x + constant` of an offset `x`.
#[derive(Clone, Copy)]
pub struct Form {
    matrix: DMat3,
    linear: DVec3,
    pub constant: f64,
    /// The area of the source that it stands for.
    pub area: f64,
}

impl Quadric {
    #[inline]
    pub fn form(&self) -> Form {
        let ([xx, yy, zz], [xy, xz, yz]) =
            (self.diagonal.as_dvec3().to_array(), self.off_diagonal.as_dvec3().to_array());
        let matrix = DMat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz]);
        Form { matrix, linear: self.linear.as_dvec3(), constant: self.constant.into(), area: self.area.into() }
    }
}

impl Form {
    const ZERO: Self = Self { matrix: DMat3::ZERO, linear: DVec3::ZERO, constant: 0.0, area: 0.0 };

    #[inline]
    pub fn stored(&self) -> Quadric {
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = self.matrix;
        Quadric {
            diagonal: DVec3::new(x.x, y.y, z.z).as_vec3(),
            off_diagonal: DVec3::new(x.y, x.z, y.z).as_vec3(),
            linear: self.linear.as_vec3(),
            constant: self.constant as f32,
            area: self.area as f32,
        }
    }

    /// Adds a plane through the origin, with a `normal` of unit length.
    fn add_plane(&mut self, normal: DVec3, weight: f64) {
        let scaled = normal * weight;
        self.matrix += DMat3::from_cols(scaled * normal.x, scaled * normal.y, scaled * normal.z);
    }

    #[inline]
    pub fn plus(&self, other: &Self) -> Self {
        Self {
            matrix: self.matrix + other.matrix,
            linear: self.linear + other.linear,
            constant: self.constant + other.constant,
            area: self.area + other.area,
        }
    }

    #[inline]
    pub fn at(&self, offset: DVec3) -> f64 {
        ((self.matrix * offset + 2.0 * self.linear).dot(offset) + self.constant).max(0.0)
    }

    /// The same function, taken about `offset`.
    #[inline]
    pub fn about(&self, offset: DVec3) -> Self {
        Self { linear: self.linear + self.matrix * offset, constant: self.at(offset), ..*self }
    }

    /// The offset at which it is least. Along a flat or a straight stretch, where many are, this is the shortest.
    #[inline]
    pub fn minimum(&self) -> DVec3 {
        let trace = self.matrix.x_axis.x + self.matrix.y_axis.y + self.matrix.z_axis.z;
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } =
            self.matrix + DMat3::from_diagonal(DVec3::splat(DAMPING * trace));
        // Cramer's rule.
        let determinant = x.dot(y.cross(z));
        let offset = -DVec3::new(y.cross(z).dot(self.linear), z.cross(x).dot(self.linear), x.cross(y).dot(self.linear));
        if determinant > 0.0 { offset / determinant } else { DVec3::ZERO }
    }

    /// The offset at which it is least on the line of steepest descent from `start`, which runs across the surface.
    #[inline]
    pub fn minimum_across(&self, start: DVec3) -> DVec3 {
        let slope = self.linear + self.matrix * start;
        let curvature = (self.matrix * slope).dot(slope);
        if curvature > 0.0 { start - slope * (slope.length_squared() / curvature) } else { start }
    }
}

/// Gives each point whose quadric is still empty the planes of its faces, and planes that hold its borders and seams in
/// place.
pub fn fill_in(quadrics: &mut [Quadric], mesh: &Mesh, source: &Source, attributes: &Attributes) {
    quadrics.chunks_mut(GRAIN).enumerate().par_each(|(chunk, quadrics)| {
        let mut spokes = Vec::new();
        for (point, quadric) in ((chunk * GRAIN) as u32..).zip(quadrics) {
            if mesh.valence(point) > 0 && quadric.area == 0.0 {
                *quadric = of_point(point, mesh, source, attributes, &mut spokes).stored();
            }
        }
    });
}

fn of_point(point: u32, mesh: &Mesh, source: &Source, attributes: &Attributes, spokes: &mut Vec<Spoke>) -> Form {
    let mut form = Form::ZERO;
    let mut normal_sum = DVec3::ZERO;
    for corner in mesh.star(point) {
        let normal = area_normal(mesh.corners(corner.face(), 0));
        let length = normal.length();
        if length > 0.0 {
            // Each of the three corners takes a third of the area.
            form.add_plane(normal / length, length / 6.0);
            form.area += length / 6.0;
            normal_sum += normal / 6.0;
        }
    }
    // Where the normals nearly agree, no edge needs testing for a fold.
    let may_fold = normal_sum.length() < 0.999 * form.area;
    let normal_of = |spoke: &Spoke| area_normal(mesh.corners(spoke.side / 3, 0)).normalize_or_zero();
    let mut vertices = mesh.star(point).map(|corner| corner.vertex);
    let first_vertex = vertices.next();
    if mesh.is_ordinary[point as usize] && !may_fold && vertices.all(|vertex| Some(vertex) == first_vertex) {
        // A seam that ends here is held by its other points.
        return form;
    }
    mesh.spokes(point, spokes);
    for sides in edges(spokes) {
        let weight = match sides {
            _ if is_rim(sides) => BORDER_WEIGHT,
            [a, b] if may_fold && normal_of(a).dot(normal_of(b)) < KNIFE_EDGE => BORDER_WEIGHT,
            [a, b] => SEAM_WEIGHT * attributes.seam_visibility(mesh, source, a.side, b.side),
            _ => 0.0,
        };
        if weight > 0.0 {
            let along = (mesh.position(sides[0].end) - mesh.position(point)).as_dvec3();
            for side in sides {
                let across = along.cross(normal_of(side)).normalize_or_zero();
                form.add_plane(across, weight * along.length_squared() / sides.len() as f64);
            }
        }
    }
    form
}
