//! Scales, mirrors and shears collision shapes, with everything that is derived from their geometry.

use glam::{DAffine3, DMat3, DVec3, Vec3};
use mesh_shapes::{Cloth, Constraint, Geometry, Hull, MassProperties, TriangleMesh};

use crate::faults::Mesh;
use crate::hull::{HullOptions, convex_hull};
use crate::mass;
use crate::trimesh::{self, IndexWidth};

/// Two factors that differ by less than this fraction count as equal. Matrices are often rounded to 32 bits.
const TOLERANCE: f64 = 1e-6;

/// `geometry` with `linear` applied to it. A sheared box becomes a hull. `None` if the result would be flat, or is a
/// sphere, a capsule or a cylinder that is no longer round.
pub fn transform_geometry(geometry: &Geometry, linear: &DMat3) -> Option<Geometry<'static>> {
    if !linear.inverse().is_finite() {
        return None;
    }
    let factors = DVec3::new(linear.x_axis.x, linear.y_axis.y, linear.z_axis.z);
    let is_along_axes = linear.abs_diff_eq(DMat3::from_diagonal(factors), TOLERANCE * factors.abs().max_element());
    let is_round_about_y = (factors.x.abs() - factors.z.abs()).abs() <= TOLERANCE * factors.x.abs();
    let scaled = |length: f32, factor: f64| (f64::from(length) * factor.abs()) as f32;
    Some(match *geometry {
        Geometry::TriangleMesh(ref mesh) => Geometry::TriangleMesh(transform_mesh(mesh, linear)),
        Geometry::Convex(ref hull) => Geometry::Convex(transform_hull(hull, linear)?),
        Geometry::Cloth(ref cloth) => Geometry::Cloth(transform_cloth(cloth, linear)),
        Geometry::Box { half_extents } if is_along_axes => {
            Geometry::Box { half_extents: [0, 1, 2].map(|axis| scaled(half_extents[axis], factors[axis])) }
        }
        Geometry::Box { half_extents } => Geometry::Convex(transform_hull(&Hull::of_box(half_extents), linear)?),
        Geometry::Sphere { radius } => Geometry::Sphere { radius: scaled(radius, uniform_factor(linear)?) },
        Geometry::Capsule { radius, half_height } if is_along_axes => {
            let factor = uniform_factor(linear)?;
            Geometry::Capsule { radius: scaled(radius, factor), half_height: scaled(half_height, factor) }
        }
        Geometry::Cylinder { radius, half_height } if is_along_axes && is_round_about_y => {
            Geometry::Cylinder { radius: scaled(radius, factors.x), half_height: scaled(half_height, factors.y) }
        }
        Geometry::Capsule { .. } | Geometry::Cylinder { .. } => return None,
    })
}

/// The properties of the same solid, at the same density, after `linear` is applied to it.
pub fn transform_mass(solid: &MassProperties, linear: &DMat3) -> MassProperties {
    let covariance = *linear * mass::covariance_of(solid) * linear.transpose();
    if solid.volume == 0.0 {
        // The determinant of a rotation is 1 but for rounding, which must not show in a stated mass.
        let growth = linear.determinant().abs();
        let mass = if (growth - 1.0).abs() < TOLERANCE { solid.mass } else { solid.mass * growth };
        return mass::stated(mass, *linear * DVec3::from(solid.center), mass::inertia_of(&covariance) * mass);
    }
    mass::properties(
        solid.volume * linear.determinant().abs(),
        *linear * DVec3::from(solid.center),
        mass::inertia_of(&covariance),
        solid.mass / solid.volume,
    )
}

/// As [`transform_mass`], with a translation.
pub fn place_mass(solid: &MassProperties, matrix: &DAffine3) -> MassProperties {
    let mut placed = if matrix.matrix3 == DMat3::IDENTITY { *solid } else { transform_mass(solid, &matrix.matrix3) };
    placed.center = (DVec3::from(placed.center) + matrix.translation).into();
    placed
}

/// The factor by which `linear` scales every length, if there is one.
fn uniform_factor(linear: &DMat3) -> Option<f64> {
    let squares = linear.transpose() * *linear;
    let square = squares.x_axis.x;
    squares.abs_diff_eq(DMat3::IDENTITY * square, 2.0 * TOLERANCE * square).then(|| square.sqrt())
}

fn transform_points(points: &[[f32; 3]], linear: &DMat3) -> Vec<Vec3> {
    points.iter().map(|&point| (*linear * Vec3::from(point).as_dvec3()).as_vec3()).collect()
}

/// Keeps the front faces outside where `linear` mirrors.
fn oriented(triangles: impl Iterator<Item = [u32; 3]>, linear: &DMat3) -> Vec<[u32; 3]> {
    let is_mirror = linear.determinant() < 0.0;
    triangles.map(|[a, b, c]| if is_mirror { [a, c, b] } else { [a, b, c] }).collect()
}

fn transform_hull(hull: &Hull, linear: &DMat3) -> Option<Hull<'static>> {
    /// What PhysX holds. Rounding may split a polygon, which must not take a hull past this.
    const USUAL_MAX_POLYGONS: usize = 255;
    let points = transform_points(&hull.vertices, linear);
    let limits = HullOptions::with_limits(points.len(), hull.polygons.len().max(USUAL_MAX_POLYGONS));
    let (hull, _) = convex_hull(&points, &limits.without_thickening()).ok()?;
    Some(hull)
}

fn transform_mesh(old: &TriangleMesh, linear: &DMat3) -> TriangleMesh<'static> {
    let mesh = Mesh {
        vertices: transform_points(&old.vertices, linear),
        triangles: oriented(old.triangles.iter(), linear),
        sources: old.sources.to_vec(),
    };
    let width = match old.triangles.index_size() {
        1 => IndexWidth::Smallest,
        2 => IndexWidth::U16,
        _ => IndexWidth::U32,
    };
    trimesh::build(mesh, &old.materials, width)
}

fn transform_cloth(old: &Cloth, linear: &DMat3) -> Cloth<'static> {
    let particles = transform_points(&old.particles, linear);
    // A particle has the mass of the cloth around it, whose density stays.
    let old_areas = areas_around(bytemuck::cast_slice(&old.particles), &old.triangles);
    let new_areas = areas_around(&particles, &old.triangles);
    let mut masses = old.masses.to_vec();
    for (particle, mass) in masses.iter_mut().enumerate() {
        if old_areas[particle] > 0.0 {
            *mass = (f64::from(*mass) * new_areas[particle] / old_areas[particle]) as f32;
        }
    }
    let with_new_length = |constraint: &Constraint| {
        let [a, b] = constraint.particles.map(|particle| particles[particle as usize].as_dvec3());
        Constraint { rest_length: a.distance(b) as f32, ..*constraint }
    };
    Cloth {
        constraints: old.constraints.iter().map(with_new_length).collect(),
        particles: bytemuck::cast_vec(particles).into(),
        triangles: oriented(old.triangles.iter().copied(), linear).into(),
        masses: masses.into(),
        pins: old.pins.to_vec().into(),
        groups: old.groups.to_vec().into(),
    }
}

/// For each point, the summed area of its triangles.
fn areas_around(points: &[Vec3], triangles: &[[u32; 3]]) -> Vec<f64> {
    let mut areas = vec![0.0; points.len()];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| points[corner as usize].as_dvec3());
        for &corner in triangle {
            areas[corner as usize] += (b - a).cross(c - a).length() / 2.0;
        }
    }
    areas
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mass_of_a_sheared_box_is_that_of_its_hull() {
        let shear = DMat3::from_cols_array(&[2.0, 0.5, 0.0, 0.0, -1.0, 0.25, 1.0, 0.0, 3.0]);
        let half_extents = [1.0, 2.0, 0.5];
        let Some(Geometry::Convex(hull)) = transform_geometry(&Geometry::Box { half_extents }, &shear) else {
            panic!("a sheared box is a hull")
        };
        let expected = mass::of_hull(&hull, 7.0).unwrap();
        let found = transform_mass(&mass::of_box(half_extents.into(), 7.0), &shear);
        assert!((found.mass / expected.mass - 1.0).abs() < 1e-9);
        let [found, expected] = [found, expected].map(|solid| DMat3::from_cols_array_2d(&solid.inertia));
        assert!(found.abs_diff_eq(expected, 1e-6), "{found} {expected}");
    }

    #[test]
    fn round_shapes_take_only_a_uniform_scale() {
        let capsule = Geometry::Capsule { radius: 1.0, half_height: 3.0 };
        let scaled = transform_geometry(&capsule, &DMat3::from_diagonal(DVec3::new(-2.0, 2.0, 2.0)));
        assert!(matches!(scaled, Some(Geometry::Capsule { radius: 2.0, half_height: 6.0 })));
        for round in [capsule, Geometry::Sphere { radius: 1.0 }] {
            assert!(transform_geometry(&round, &DMat3::from_diagonal(DVec3::new(1.0, 2.0, 1.0))).is_none());
        }
    }
}
