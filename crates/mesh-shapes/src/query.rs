//! Queries in world coordinates. A triangle mesh and a cloth are surfaces, and the other shapes solids.

use glam::{DMat3, DQuat, DVec3, Vec3};

use crate::triangle::{self, RayTest};
use crate::{Geometry, Hull, Shape, cylinder, solid};

/// A ray, which ends at `origin + direction * reach`.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    /// Where it starts.
    pub origin: [f32; 3],
    /// Its direction, of any length. That length is the unit of `reach` and of the distance of a hit.
    pub direction: [f32; 3],
    /// The greatest distance of a hit.
    pub reach: f32,
    /// Whether the back faces of triangles are hit too.
    pub both_sides: bool,
}

/// Where a ray first hits a shape. A ray that starts inside a solid hits it at distance 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The distance from the ray's origin, in lengths of its direction.
    pub distance: f32,
    /// The unit normal of the front of the face; against the ray if it starts inside a solid.
    pub normal: [f32; 3],
    /// The index of the triangle in stored order, or of the polygon; 0 for a round shape.
    pub face: u32,
}

/// An oriented box, for overlap queries.
#[derive(Clone, Copy, Debug)]
pub struct OrientedBox {
    /// Its centre.
    pub center: [f32; 3],
    /// The distances from the centre to the faces, along its own axes.
    pub half_extents: [f32; 3],
    /// Its rotation, as a unit quaternion: x, y, z, w.
    pub rotation: [f32; 4],
}

/// A box in a shape's coordinates.
pub(super) struct LocalBox {
    pub center: DVec3,
    pub half_extents: DVec3,
    /// From the shape's axes to the box's.
    pub to_box: DMat3,
}

impl LocalBox {
    /// A point of the shape, in the box's coordinates.
    pub fn to_local(&self, point: DVec3) -> DVec3 {
        self.to_box * (point - self.center)
    }

    pub fn touches(&self, corners: [Vec3; 3]) -> bool {
        triangle::overlaps_box(corners.map(|corner| self.to_local(corner.as_dvec3())), self.half_extents)
    }
}

impl Shape<'_> {
    fn rotate_to_local(&self, vector: DVec3) -> DVec3 {
        DQuat::from_array(self.rotation).conjugate() * vector
    }

    fn to_local(&self, point: [f32; 3]) -> DVec3 {
        self.rotate_to_local(Vec3::from(point).as_dvec3() - DVec3::from(self.translation))
    }

    /// The first place where `ray` meets the shape.
    pub fn raycast(&self, ray: &Ray) -> Option<Hit> {
        if !self.is_moved() {
            return self.geometry.raycast(ray);
        }
        let direction = self.rotate_to_local(Vec3::from(ray.direction).as_dvec3()).as_vec3().into();
        let hit =
            self.geometry.raycast(&Ray { origin: self.to_local(ray.origin).as_vec3().into(), direction, ..*ray })?;
        Some(Hit {
            normal: self.placement().transform_vector3(Vec3::from(hit.normal).as_dvec3()).as_vec3().into(),
            ..hit
        })
    }

    /// The point of the shape that is nearest to `point`: itself, if that is inside a solid.
    pub fn closest_point(&self, point: [f32; 3]) -> [f32; 3] {
        self.placement().transform_point3(self.geometry.closest_point(self.to_local(point))).as_vec3().into()
    }

    /// Whether the shape and `region` have a point in common.
    pub fn overlaps_box(&self, region: &OrientedBox) -> bool {
        let to_box = DQuat::from_array(region.rotation.map(f64::from)).conjugate() * DQuat::from_array(self.rotation);
        let half_extents = Vec3::from(region.half_extents).as_dvec3();
        self.geometry.overlaps(&LocalBox {
            center: self.to_local(region.center),
            half_extents,
            to_box: DMat3::from_quat(to_box),
        })
    }
}

fn corners<'a>(
    vertices: &'a [[f32; 3]],
    triangles: impl Iterator<Item = [u32; 3]> + 'a,
) -> impl Iterator<Item = [Vec3; 3]> + 'a {
    triangles.map(|triangle| triangle.map(|index| vertices[index as usize].into()))
}

fn nearest(triangles: impl Iterator<Item = [Vec3; 3]>, point: DVec3) -> DVec3 {
    let offsets = triangles.map(|corners| triangle::offset_to(corners, point));
    point + offsets.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default()
}

impl Geometry<'_> {
    fn raycast(&self, ray: &Ray) -> Option<Hit> {
        match *self {
            Self::TriangleMesh(ref mesh) => mesh.raycast(ray),
            Self::Convex(ref hull) => hull.raycast(ray),
            Self::Box { half_extents } => Hull::of_box(half_extents).raycast(ray),
            Self::Sphere { radius } => solid::raycast_capsule(radius, 0.0, ray),
            Self::Capsule { radius, half_height } => solid::raycast_capsule(radius, half_height, ray),
            Self::Cylinder { radius, half_height } => cylinder::raycast(radius.into(), half_height.into(), ray),
            Self::Cloth(ref cloth) => {
                let test = RayTest::new(ray);
                let hits = (0..).zip(corners(&cloth.particles, cloth.triangles.iter().copied())).filter_map(
                    |(face, corners)| {
                        let distance = test.intersect(corners).filter(|&distance| distance <= ray.reach)?;
                        Some(Hit { distance, normal: triangle::normal(corners), face })
                    },
                );
                hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
            }
        }
    }

    fn closest_point(&self, point: DVec3) -> DVec3 {
        match *self {
            Self::TriangleMesh(ref mesh) => mesh.closest_point(point),
            Self::Convex(ref hull) if hull.contains(point) => point,
            Self::Convex(ref hull) => nearest(corners(&hull.vertices, hull.triangles()), point),
            Self::Box { half_extents } => {
                point.clamp(-Vec3::from(half_extents).as_dvec3(), Vec3::from(half_extents).as_dvec3())
            }
            Self::Sphere { radius } => solid::closest_in_capsule(radius, 0.0, point),
            Self::Capsule { radius, half_height } => solid::closest_in_capsule(radius, half_height, point),
            Self::Cylinder { radius, half_height } => cylinder::closest_point(radius.into(), half_height.into(), point),
            Self::Cloth(ref cloth) => nearest(corners(&cloth.particles, cloth.triangles.iter().copied()), point),
        }
    }

    fn overlaps(&self, region: &LocalBox) -> bool {
        match *self {
            Self::TriangleMesh(ref mesh) => mesh.overlaps(region),
            Self::Convex(ref hull) => {
                hull.contains(region.center) || corners(&hull.vertices, hull.triangles()).any(|it| region.touches(it))
            }
            Self::Box { half_extents } => Self::Convex(Hull::of_box(half_extents)).overlaps(region),
            Self::Sphere { radius } => solid::capsule_overlaps(radius, 0.0, region),
            Self::Capsule { radius, half_height } => solid::capsule_overlaps(radius, half_height, region),
            Self::Cylinder { radius, half_height } => cylinder::overlaps(radius.into(), half_height.into(), region),
            Self::Cloth(ref cloth) => {
                corners(&cloth.particles, cloth.triangles.iter().copied()).any(|it| region.touches(it))
            }
        }
    }
}
