//! Converts shapes for the parry collision library, which the rapier physics engine uses.

use parry3d::mass_properties::MassProperties;
use parry3d::math::{Pose, Rotation, Vector};
use parry3d::shape::{SharedShape, TriMeshFlags};

use crate::{Geometry, Shape};

impl Shape<'_> {
    /// The shape for parry and rapier, with its place in the world. `None` for cloth, or if parry refuses it.
    pub fn to_parry(&self) -> Option<(Pose, SharedShape)> {
        let points = |vertices: &[[f32; 3]]| vertices.iter().copied().map(Vector::from).collect();
        let shape = match &self.geometry {
            Geometry::TriangleMesh(mesh) => {
                let flags = TriMeshFlags::FIX_INTERNAL_EDGES;
                SharedShape::trimesh_with_flags(points(&mesh.vertices), mesh.triangles.iter().collect(), flags).ok()?
            }
            Geometry::Convex(hull) => {
                SharedShape::convex_mesh(points(&hull.vertices), &hull.triangles().collect::<Vec<_>>())?
            }
            &Geometry::Box { half_extents: [x, y, z] } => SharedShape::cuboid(x, y, z),
            &Geometry::Sphere { radius } => SharedShape::ball(radius),
            &Geometry::Capsule { radius, half_height } => SharedShape::capsule_y(half_height, radius),
            &Geometry::Cylinder { radius, half_height } => SharedShape::cylinder(half_height, radius),
            Geometry::Cloth(_) => return None,
        };
        let translation = self.translation.map(|it| it as f32);
        let rotation = self.rotation.map(|it| it as f32);
        Some((Pose::from_parts(translation.into(), Rotation::from_array(rotation)), shape))
    }

    /// The mass properties for the shape's collider, in its own coordinates. Without them, rapier weighs the shape
    /// itself rather than the solid that it stands for.
    pub fn mass_for_parry(&self) -> Option<MassProperties> {
        let mass = self.mass?;
        let vector = |numbers: [f64; 3]| Vector::from(numbers.map(|it| it as f32));
        let axes = glam::DQuat::from_mat3(&glam::DMat3::from_cols_array_2d(&mass.principal_axes)).normalize();
        let frame = Rotation::from_array(axes.as_quat().to_array());
        let moments = vector(mass.principal_moments);
        Some(MassProperties::with_principal_inertia_frame(vector(mass.center), mass.mass as f32, moments, frame))
    }
}
