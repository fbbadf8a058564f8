//! Volume, centre of mass and inertia, in `f64`.
//!
//! A closed mesh is summed as tetrahedra, after Blow and Binstock, "How to find the inertia tensor (or other mass
//! properties) of a 3D solid body represented by a triangle mesh" (2004). Their apex lies in the mesh, so nothing
//! cancels however far it is from the origin.

use std::f64::consts::PI;

use glam::{DMat3, DVec3, Vec3};
use mesh_shapes::{Hull, MassProperties};

use crate::parallel::Jobs;
use crate::{Aabb, GRAIN};

fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

/// The inertia of a unit mass at `offset`.
pub fn of_point(offset: DVec3) -> DMat3 {
    DMat3::IDENTITY * offset.length_squared() - outer(offset, offset)
}

/// The properties of what a closed mesh encloses, whichever way it faces; `None` if that is nothing.
pub fn of_mesh(vertices: &[Vec3], triangles: &[[u32; 3]], density: f64) -> Option<MassProperties> {
    let bounds = Aabb::of(vertices);
    let apex = bounds.min.as_dvec3().midpoint(bounds.max.as_dvec3());
    let add = |a: (f64, f64, DVec3, DMat3), b: (f64, f64, DVec3, DMat3)| (a.0 + b.0, a.1 + b.1, a.2 + b.2, a.3 + b.3);
    let nothing = (0.0, 0.0, DVec3::ZERO, DMat3::ZERO);
    let tetrahedron = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|index| vertices[index as usize].as_dvec3() - apex);
        let (volume, sum) = (a.dot(b.cross(c)) / 6.0, a + b + c);
        (
            volume,
            volume.abs(),
            sum * (volume / 4.0),
            (outer(a, a) + outer(b, b) + outer(c, c) + outer(sum, sum)) * (volume / 20.0),
        )
    };
    let sums: Vec<_> =
        triangles.chunks(GRAIN).par_map(|chunk| chunk.iter().map(tetrahedron).fold(nothing, add)).collect();
    let (volume, unsigned, first_moment, second_moment) = sums.into_iter().fold(nothing, add);
    let center = first_moment / volume;
    let covariance = second_moment / volume - outer(center, center);
    let inertia = DMat3::IDENTITY * (covariance.x_axis.x + covariance.y_axis.y + covariance.z_axis.z) - covariance;
    (volume.abs() > 1e-9 * unsigned).then(|| properties(volume.abs(), apex + center, inertia, density))
}

pub fn of_hull(hull: &Hull, density: f64) -> Option<MassProperties> {
    of_mesh(bytemuck::cast_slice(&hull.vertices), &hull.triangles().collect::<Vec<_>>(), density)
}

/// The properties of solids that share their coordinates and move as one. Where they overlap, that counts twice, as it
/// does in an engine. `None` if there are none.
pub fn combined_mass(solids: &[MassProperties]) -> Option<MassProperties> {
    let [volume, mass] = solids.iter().fold([0.0; 2], |[volume, mass], it| [volume + it.volume, mass + it.mass]);
    let center = solids.iter().map(|it| DVec3::from(it.center) * it.mass).sum::<DVec3>() / mass;
    let about_center = |it: &MassProperties| {
        DMat3::from_cols_array_2d(&it.inertia) + of_point(DVec3::from(it.center) - center) * it.mass
    };
    (mass > 0.0)
        .then(|| properties(volume, center, solids.iter().map(about_center).sum::<DMat3>() / mass, mass / volume))
}

pub fn of_box(half_extents: Vec3, density: f64) -> MassProperties {
    let half = half_extents.as_dvec3();
    properties(
        8.0 * half.element_product(),
        DVec3::ZERO,
        DMat3::from_diagonal((half.length_squared() - half * half) / 3.0),
        density,
    )
}

pub fn of_capsule(radius: f32, half_height: f32, density: f64) -> MassProperties {
    let (r, h) = (f64::from(radius), f64::from(half_height));
    let (cylinder, caps) = (2.0 * PI * r * r * h, 4.0 / 3.0 * PI * r * r * r);
    let along = cylinder * r * r / 2.0 + caps * 0.4 * r * r;
    let across = cylinder * (r * r / 4.0 + h * h / 3.0) + caps * (0.4 * r * r + h * h + 0.75 * h * r);
    properties(
        cylinder + caps,
        DVec3::ZERO,
        DMat3::from_diagonal(DVec3::new(across, along, across) / (cylinder + caps)),
        density,
    )
}

/// `inertia` is about `center`, for a unit mass.
pub fn properties(volume: f64, center: DVec3, inertia: DMat3, density: f64) -> MassProperties {
    let (mass, (moments, axes)) = (volume * density, principal(inertia));
    let without_negative_zero = |matrix: DMat3| matrix.to_cols_array_2d().map(|column| column.map(|it| it + 0.0));
    MassProperties {
        volume,
        mass,
        center: (center + 0.0).into(),
        inertia: without_negative_zero(inertia * mass),
        principal_moments: (moments * mass).into(),
        principal_axes: without_negative_zero(axes),
    }
}

/// The eigenvalues of a symmetric matrix in ascending order, and its eigenvectors, by Jacobi's rotations.
pub fn principal(mut matrix: DMat3) -> (DVec3, DMat3) {
    let mut axes = DMat3::IDENTITY;
    for (p, q) in [(0, 1), (0, 2), (1, 2)].into_iter().cycle().take(36) {
        let (off, first, second) = (matrix.col(p)[q], matrix.col(p)[p], matrix.col(q)[q]);
        if off.abs() > 1e-15 * (first.abs() + second.abs()) {
            let ratio = (second - first) / (2.0 * off);
            let tangent = ratio.signum() / (ratio.abs() + (ratio * ratio + 1.0).sqrt());
            let cosine = (tangent * tangent + 1.0).sqrt().recip();
            let mut turn = DMat3::IDENTITY;
            (turn.col_mut(p)[p], turn.col_mut(q)[q]) = (cosine, cosine);
            (turn.col_mut(q)[p], turn.col_mut(p)[q]) = (tangent * cosine, -tangent * cosine);
            (matrix, axes) = (turn.transpose() * matrix * turn, axes * turn);
        }
    }
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| matrix.col(a)[a].total_cmp(&matrix.col(b)[b]));
    let [x, y, _] = order.map(|axis| axes.col(axis));
    (order.map(|axis| matrix.col(axis)[axis]).into(), DMat3::from_cols(x, y, x.cross(y)))
}
