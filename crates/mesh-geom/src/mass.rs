//! Mass properties: volume, centre of mass and inertia tensor, in `f64`. A density is mass for each cubic unit.
//!
//! A closed mesh is summed as tetrahedra, after Blow and Binstock, "How to find the inertia tensor (or other mass
//! properties) of a 3D solid body represented by a triangle mesh" (2004). Their apex lies in the mesh, so nothing
//! cancels however far it is from the origin.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3, Vec3};
use mesh_shapes::{Hull, MassProperties};

use crate::parallel::Jobs;
use crate::{Aabb, GRAIN};

/// The density of water in kg/m³, which solids have unless another is given.
pub const DEFAULT_DENSITY: f64 = 1000.0;

/// A mesh encloses nothing if its signed volume is below this fraction of the unsigned volumes that were summed.
const MIN_RELATIVE_VOLUME: f64 = 1e-9;

/// Sweeps of Jacobi rotations. They converge quadratically, so this is ample.
const JACOBI_SWEEPS: usize = 12;

/// Integrals over a region, about the origin: of 1, of the position, and of its outer product with itself.
#[derive(Clone, Copy)]
pub(crate) struct Moments {
    pub volume: f64,
    /// The sum of the absolute volumes of its pieces, which says how much has cancelled.
    unsigned_volume: f64,
    first: DVec3,
    second: DMat3,
}

impl Moments {
    pub const ZERO: Self = Self { volume: 0.0, unsigned_volume: 0.0, first: DVec3::ZERO, second: DMat3::ZERO };

    /// The tetrahedron between a triangle and the origin.
    #[inline]
    fn of_tetrahedron([a, b, c]: [DVec3; 3]) -> Self {
        let volume = a.dot(b.cross(c)) / 6.0;
        let sum = a + b + c;
        Self {
            volume,
            unsigned_volume: volume.abs(),
            first: sum * (volume / 4.0),
            second: (outer(a, a) + outer(b, b) + outer(c, c) + outer(sum, sum)) * (volume / 20.0),
        }
    }

    /// What closed `triangles` wind around, as often as they do, about `origin`.
    pub fn of_mesh(vertices: &[Vec3], triangles: &[[u32; 3]], origin: DVec3) -> Self {
        let tetrahedron = |triangle: &[u32; 3]| {
            Self::of_tetrahedron(triangle.map(|index| vertices[index as usize].as_dvec3() - origin))
        };
        let of_chunk = |chunk: &[[u32; 3]]| chunk.iter().map(tetrahedron).fold(Self::ZERO, Self::plus);
        triangles.chunks(GRAIN).par_map(of_chunk).fold(Self::ZERO, Self::plus)
    }

    /// A thin rod between two points. A negative `cross_section` takes it away.
    pub fn of_rod(from: DVec3, to: DVec3, cross_section: f64) -> Self {
        let volume = from.distance(to) * cross_section;
        let middle = from.midpoint(to);
        Self {
            volume,
            unsigned_volume: volume.abs(),
            first: middle * volume,
            second: (outer(middle, middle) + outer(to - from, to - from) / 12.0) * volume,
        }
    }

    #[inline]
    pub fn plus(self, other: Self) -> Self {
        Self {
            volume: self.volume + other.volume,
            unsigned_volume: self.unsigned_volume + other.unsigned_volume,
            first: self.first + other.first,
            second: self.second + other.second,
        }
    }

    /// The mass properties of the region, whatever its sign, where the moments are about `origin`. `None` if it has
    /// no volume.
    pub fn properties(self, origin: DVec3, density: f64) -> Option<MassProperties> {
        let center = self.first / self.volume;
        let covariance = self.second / self.volume - outer(center, center);
        let has_volume = self.volume.abs() > MIN_RELATIVE_VOLUME * self.unsigned_volume;
        has_volume.then(|| properties(self.volume.abs(), origin + center, inertia_of(&covariance), density))
    }
}

fn trace(matrix: &DMat3) -> f64 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}

/// The covariance of the positions of a solid's mass. Unlike the inertia tensor, it follows any linear map.
pub(crate) fn covariance_of(solid: &MassProperties) -> DMat3 {
    let inertia = DMat3::from_cols_array_2d(&solid.inertia) / solid.mass;
    DMat3::IDENTITY * (trace(&inertia) / 2.0) - inertia
}

/// The inertia tensor of a unit mass that has this covariance.
pub(crate) fn inertia_of(covariance: &DMat3) -> DMat3 {
    DMat3::IDENTITY * trace(covariance) - *covariance
}

fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

/// The inertia tensor of a unit mass at `offset`, about the origin.
pub fn of_point(offset: DVec3) -> DMat3 {
    DMat3::IDENTITY * offset.length_squared() - outer(offset, offset)
}

/// The mass properties of what a closed mesh encloses, whichever way it faces; `None` if it has no volume. Where it
/// overlaps itself, that counts twice; see [`solid`](crate::solid) for meshes that may.
pub fn of_mesh(vertices: &[Vec3], triangles: &[[u32; 3]], density: f64) -> Option<MassProperties> {
    let apex = middle_of(vertices);
    Moments::of_mesh(vertices, triangles, apex).properties(apex, density)
}

/// The centre of the bounding box.
pub(crate) fn middle_of(vertices: &[Vec3]) -> DVec3 {
    let bounds = Aabb::of(vertices);
    bounds.min.as_dvec3().midpoint(bounds.max.as_dvec3())
}

/// The mass properties of a convex hull; `None` if it has no volume.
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

/// The mass properties of a box that is centred on the origin.
pub fn of_box(half_extents: Vec3, density: f64) -> MassProperties {
    let half = half_extents.as_dvec3();
    properties(
        8.0 * half.element_product(),
        DVec3::ZERO,
        DMat3::from_diagonal((half.length_squared() - half * half) / 3.0),
        density,
    )
}

/// The mass properties of a capsule along Y that is centred on the origin. With no `half_height` it is a sphere.
pub fn of_capsule(radius: f32, half_height: f32, density: f64) -> MassProperties {
    let (r, h) = (f64::from(radius), f64::from(half_height));
    let cylinder = 2.0 * PI * r * r * h;
    let caps = 4.0 / 3.0 * PI * r * r * r;
    // The caps are a sphere (2/5 r²), whose halves the parallel axis theorem moves to the ends of the cylinder.
    let along = cylinder * r * r / 2.0 + caps * 0.4 * r * r;
    let across = cylinder * (r * r / 4.0 + h * h / 3.0) + caps * (0.4 * r * r + h * h + 0.75 * h * r);
    properties(
        cylinder + caps,
        DVec3::ZERO,
        DMat3::from_diagonal(DVec3::new(across, along, across) / (cylinder + caps)),
        density,
    )
}

/// The mass properties of a cylinder along Y that is centred on the origin.
pub fn of_cylinder(radius: f32, half_height: f32, density: f64) -> MassProperties {
    let radius = f64::from(radius);
    let half_height = f64::from(half_height);
    let along = radius * radius / 2.0;
    let across = along / 2.0 + half_height * half_height / 3.0;
    let inertia = DMat3::from_diagonal(DVec3::new(across, along, across));
    properties(2.0 * PI * radius * radius * half_height, DVec3::ZERO, inertia, density)
}

/// The same solid at `factor` times its density.
pub fn times(solid: &MassProperties, factor: f64) -> MassProperties {
    MassProperties {
        mass: solid.mass * factor,
        inertia: solid.inertia.map(|column| column.map(|number| number * factor)),
        principal_moments: solid.principal_moments.map(|moment| moment * factor),
        ..*solid
    }
}

/// The principal moments, with the smallest rotation that takes the coordinate axes to their axes. An engine that
/// ignores the rotation then has nearly the right moment about each axis.
pub fn nearest_principal_frame(solid: &MassProperties) -> (DVec3, DQuat) {
    const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    /// Products of inertia below this fraction of the least moment are rounding, and would turn the axes of a
    /// symmetric solid at random.
    const NEGLIGIBLE: f64 = 1e-6;
    let [[xx, xy, xz], [_, yy, yz], [_, _, zz]] = solid.inertia;
    if xy.abs().max(xz.abs()).max(yz.abs()) <= NEGLIGIBLE * solid.principal_moments[0] {
        return (DVec3::new(xx, yy, zz), DQuat::IDENTITY);
    }
    let axes = solid.principal_axes.map(DVec3::from);
    let alignment = |order: &[usize; 3]| (0..3).map(|axis| axes[order[axis]][axis].abs()).sum::<f64>();
    // Axes at 45 degrees tie, which rounding must not decide.
    let best = ORDERS.iter().map(alignment).fold(0.0, f64::max);
    let order = ORDERS.into_iter().find(|order| alignment(order) > best - NEGLIGIBLE).unwrap_or(ORDERS[0]);
    let [x, y] = [0, 1].map(|axis| axes[order[axis]] * axes[order[axis]][axis].signum());
    let rotation = DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))).normalize();
    (order.map(|axis| solid.principal_moments[axis]).into(), rotation)
}

/// The mass properties that a file states for a body, whose volume is not known and counts as 0. `inertia` is about
/// `center`.
pub fn stated(mass: f64, center: DVec3, inertia: DMat3) -> MassProperties {
    let without_volume = MassProperties { volume: 0.0, ..properties(1.0, center, inertia, 1.0) };
    MassProperties { mass, ..without_volume }
}

/// What an engine gets for a body that must have a mass and has none, such as the cross of a universal joint: a ball a
/// millionth as heavy as the `whole` that it is a part of, or a milligram.
pub fn token(whole: f64) -> MassProperties {
    const SHARE: f64 = 1e-6;
    /// The square of its radius of gyration, which is a centimetre.
    const SPREAD: f64 = 1e-4;
    let mass = SHARE * if whole > 0.0 { whole } else { 1.0 };
    stated(mass, DVec3::ZERO, DMat3::IDENTITY * (mass * SPREAD))
}

/// Completes the mass properties of a solid. `inertia` is about `center`, for a unit mass.
pub fn properties(volume: f64, center: DVec3, inertia: DMat3, density: f64) -> MassProperties {
    let mass = volume * density;
    let (moments, axes) = principal(inertia);
    // Adding zero turns -0 into 0.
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
    for (p, q) in [(0, 1), (0, 2), (1, 2)].into_iter().cycle().take(3 * JACOBI_SWEEPS) {
        let off = matrix.col(p)[q];
        let first = matrix.col(p)[p];
        let second = matrix.col(q)[q];
        // Anything smaller is rounding.
        if off.abs() > 1e-15 * (first.abs() + second.abs()) {
            let ratio = (second - first) / (2.0 * off);
            let tangent = ratio.signum() / (ratio.abs() + (ratio * ratio + 1.0).sqrt());
            let cosine = (tangent * tangent + 1.0).sqrt().recip();
            let mut turn = DMat3::IDENTITY;
            turn.col_mut(p)[p] = cosine;
            turn.col_mut(q)[q] = cosine;
            turn.col_mut(q)[p] = tangent * cosine;
            turn.col_mut(p)[q] = -tangent * cosine;
            matrix = turn.transpose() * matrix * turn;
            axes *= turn;
        }
    }
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| matrix.col(a)[a].total_cmp(&matrix.col(b)[b]));
    let [x, y, _] = order.map(|axis| axes.col(axis));
    (order.map(|axis| matrix.col(axis)[axis]).into(), DMat3::from_cols(x, y, x.cross(y)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cuboid;

    fn inertia(properties: &MassProperties) -> DMat3 {
        DMat3::from_cols_array_2d(&properties.inertia)
    }

    #[test]
    fn a_box_far_from_the_origin_has_the_textbook_values_whichever_way_it_faces() {
        let half = Vec3::new(1.0, 2.0, 3.0);
        let mut mesh = cuboid(1e6 - half, 1e6 + half);
        // m (b² + c²) / 12, with m = 96 and sides of 2, 4 and 6.
        let expected = DMat3::from_diagonal(DVec3::new(416.0, 320.0, 160.0));
        assert!(inertia(&of_box(half, 2.0)).abs_diff_eq(expected, 1e-9));
        for _ in 0..2 {
            let found = of_mesh(&mesh.vertices, &mesh.triangles, 2.0).unwrap();
            assert!((found.mass - 96.0).abs() < 1e-9 && DVec3::from(found.center).distance(DVec3::splat(1e6)) < 1e-9);
            assert!(inertia(&found).abs_diff_eq(expected, 1e-9));
            crate::faults::orient::reverse(&mut mesh.triangles, &Vec::from_iter(0..12));
        }
    }

    #[test]
    fn a_two_sided_triangle_has_no_mass() {
        assert_eq!(of_mesh(&Vec3::AXES, &[[0, 1, 2], [0, 2, 1]], 1.0), None);
    }

    #[test]
    fn a_capsule_agrees_with_a_stack_of_discs() {
        const DISCS: u32 = 10_000;
        let radius = 0.5;
        let half_height = 1.5;
        let thickness = 2.0 * (radius + half_height) / f64::from(DISCS);
        let mut mass = 0.0;
        let mut along = 0.0;
        let mut across = 0.0;
        for disc in 0..DISCS {
            let y = (f64::from(disc) + 0.5) * thickness - radius - half_height;
            let squared = radius * radius - (y.abs() - half_height).max(0.0).powi(2);
            let disc_mass = PI * squared * thickness;
            mass += disc_mass;
            along += disc_mass * squared / 2.0;
            across += disc_mass * (squared / 4.0 + y * y);
        }
        let found = of_capsule(radius as f32, half_height as f32, 1.0);
        assert!((found.mass - mass).abs() < 1e-5);
        assert!(inertia(&found).abs_diff_eq(DMat3::from_diagonal(DVec3::new(across, along, across)), 1e-5));
    }

    #[test]
    fn two_unequal_parts_of_a_box_combine_into_the_box() {
        let parts = [cuboid(-Vec3::ONE, Vec3::new(0.5, 1.0, 1.0)), cuboid(Vec3::new(0.5, -1.0, -1.0), Vec3::ONE)];
        let found = combined_mass(&parts.map(|part| of_mesh(&part.vertices, &part.triangles, 3.0).unwrap())).unwrap();
        assert!((found.mass - 24.0).abs() < 1e-12 && DVec3::from(found.center).length() < 1e-12);
        assert!(inertia(&found).abs_diff_eq(inertia(&of_box(Vec3::ONE, 3.0)), 1e-12));
    }

    #[test]
    fn the_nearest_principal_frame_is_the_small_turn_that_was_made() {
        let turn = DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 2.0) / 3.0, 0.3);
        let moments = DVec3::new(5.0, 3.0, 4.0);
        let tensor = DMat3::from_quat(turn) * DMat3::from_diagonal(moments) * DMat3::from_quat(turn.inverse());
        let (found, rotation) = nearest_principal_frame(&properties(1.0, DVec3::ZERO, tensor, 1.0));
        assert!(found.abs_diff_eq(moments, 1e-12) && rotation.dot(turn).abs() > 1.0 - 1e-12);
    }

    #[test]
    fn principal_axes_undo_a_rotation() {
        let rotation = DMat3::from_quat(DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 2.0) / 3.0, 1.0));
        let matrix = rotation * DMat3::from_diagonal(DVec3::new(5.0, 1.0, 3.0)) * rotation.transpose();
        let (moments, axes) = principal(matrix);
        assert!(moments.abs_diff_eq(DVec3::new(1.0, 3.0, 5.0), 1e-12) && axes.determinant() > 0.0);
        assert!((axes * DMat3::from_diagonal(moments) * axes.transpose()).abs_diff_eq(matrix, 1e-12));
    }
}
