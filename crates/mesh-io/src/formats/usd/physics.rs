//! UsdPhysics: rigid bodies, their mass, colliders and friction.
//!
//! A body is its node's own prim and its colliders are prims below that, so a joint can name the prims of two nodes.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Vec3};
use mesh_core::{Collider, LocalTransform, Motion, NodeId, Scene, Trs, UniqueNames, inverse_or_identity};
use mesh_geom::mass::{combined_mass, nearest_principal_frame};
use mesh_geom::transform_shape::place_mass;
use mesh_shapes::{Geometry, MassProperties};

use super::meshes::{write_extent, write_triangles};
use super::stage::write_transform;
use super::text::{Layer, api_schemas, prim_name};
use crate::{Error, Result};

pub struct Physics<'a> {
    scene: &'a Scene,
    /// For each body, and each node of colliders that belong to none: its mass, with the centre in its own coordinates.
    masses: Vec<Option<MassProperties>>,
    /// For each node, whether it is part of a robot's link.
    is_in_link: Vec<bool>,
    /// The path of the scope of the physics materials.
    scope: String,
    /// The number of the material for each friction, by its bits.
    materials: BTreeMap<u64, usize>,
}

impl<'a> Physics<'a> {
    pub fn new(scene: &'a Scene, scope: &str) -> Self {
        let worlds = scene.world_transforms();
        let mut masses = vec![None; scene.nodes.len()];
        for ((id, node), body) in scene.nodes.entries().zip(scene.bodies_of_nodes()) {
            if body.is_none() && !node.colliders.is_empty() {
                let own = combined_mass(&Vec::from_iter(node.colliders.iter().filter_map(|collider| collider.mass)));
                masses[id] = own.map(|own| place_mass(&own, &(Trs::rigid_part(&worlds[id]).inverse() * worlds[id])));
            }
        }
        for body in scene.placed_bodies() {
            masses[body.node] = body.mass;
        }
        // A prim's scale applies to its centre of mass, and not to its mass or its inertia.
        for (mass, world) in masses.iter_mut().zip(&worlds) {
            if let Some(mass) = mass {
                let unscale: DAffine3 = inverse_or_identity(world) * Trs::rigid_part(world);
                mass.center = unscale.transform_vector3(mass.center.into()).into();
            }
        }
        let is_link = |body: NodeId| scene.nodes[body].body.as_ref().is_some_and(|body| body.is_link);
        let is_in_link = scene.bodies_of_nodes().into_iter().map(|body| body.is_some_and(is_link)).collect();
        Self { scene, masses, is_in_link, scope: scope.to_owned(), materials: BTreeMap::new() }
    }

    fn motion_of(&self, node: NodeId) -> Motion {
        self.scene.nodes[node].body.as_ref().map_or(Motion::Static, |body| body.motion)
    }

    /// The API schemas of the prim of `node`. A collider with no rigid body above it is static.
    pub fn schemas_of(&self, node: NodeId) -> Vec<&'static str> {
        let mut schemas = Vec::new();
        if self.motion_of(node) != Motion::Static {
            schemas.push("PhysicsRigidBodyAPI");
        }
        if self.masses[node].is_some() {
            schemas.push("PhysicsMassAPI");
        }
        schemas
    }

    /// Writes the attributes of the [schemas](Self::schemas_of) of `node`, and its colliders.
    pub fn write_node(&mut self, layer: &mut Layer, id: NodeId, siblings: &mut UniqueNames) -> Result<()> {
        if self.motion_of(id) == Motion::Kinematic {
            layer.set("bool physics:kinematicEnabled", "true");
        }
        if let Some(mass) = &self.masses[id] {
            let (moments, rotation) = nearest_principal_frame(mass);
            layer.set("float physics:mass", mass.mass as f32);
            layer.set("point3f physics:centerOfMass", mass.center.map(|number| number as f32));
            layer.set("float3 physics:diagonalInertia", moments.as_vec3().to_array());
            layer.set("quatf physics:principalAxes", rotation.as_quat().as_dquat());
        }
        let node = &self.scene.nodes[id];
        for collider in &node.colliders {
            self.write_collider(layer, collider, &prim_name("collider", "", siblings), self.is_in_link[id])
                .map_err(|error| error.at(format!("node '{}'", node.name)))?;
        }
        Ok(())
    }

    fn write_collider(&mut self, layer: &mut Layer, collider: &Collider, name: &str, is_in_link: bool) -> Result<()> {
        let mut schemas = vec!["PhysicsCollisionAPI"];
        if matches!(*collider.geometry, Geometry::Convex(_) | Geometry::TriangleMesh(_)) {
            schemas.push("PhysicsMeshCollisionAPI");
        }
        if collider.friction.is_some() {
            schemas.push("MaterialBindingAPI");
        }
        let metadata = api_schemas(&schemas);
        let mut mesh = |vertices: &[[f32; 3]], indices: Vec<u32>, approximation: &str| {
            layer.open("def Mesh", name, &metadata);
            write_triangles(layer, bytemuck::cast_slice(vertices), &indices);
            layer.set_text("uniform token physics:approximation", approximation);
        };
        match *collider.geometry {
            Geometry::Convex(ref hull) => mesh(&hull.vertices, hull.triangles().flatten().collect(), "convexHull"),
            Geometry::TriangleMesh(ref it) => {
                let approximation = if is_in_link { "convexHull" } else { "none" };
                mesh(&it.vertices, it.triangles.iter().flatten().collect(), approximation);
            }
            Geometry::Box { half_extents } => {
                layer.open("def Cube", name, &metadata);
                layer.set("double size", 2.0_f64);
                write_extent(layer, Vec3::NEG_ONE, Vec3::ONE);
                let scale: DVec3 = Vec3::from(half_extents).as_dvec3();
                write_transform(layer, &LocalTransform::Trs(Trs { scale, ..Trs::IDENTITY }));
            }
            Geometry::Sphere { radius } => {
                layer.open("def Sphere", name, &metadata);
                layer.set("double radius", radius);
                write_extent(layer, Vec3::splat(-radius), Vec3::splat(radius));
            }
            Geometry::Capsule { radius, half_height } => {
                layer.open("def Capsule", name, &metadata);
                write_along_y(layer, radius, half_height, half_height + radius);
            }
            Geometry::Cylinder { radius, half_height } => {
                layer.open("def Cylinder", name, &metadata);
                write_along_y(layer, radius, half_height, half_height);
            }
            Geometry::Cloth(_) => return Err(Error::cannot_hold("only .cooked can hold the constraints of cloth")),
        }
        layer.set_text("uniform token purpose", "guide");
        if let Some(friction) = collider.friction {
            let next = self.materials.len();
            let number = *self.materials.entry(friction.to_bits()).or_insert(next);
            layer.set_target("rel material:binding:physics", &format!("{}/friction_{number}", self.scope));
        }
        layer.close();
        Ok(())
    }

    /// Writes the scope called `name`, with a material for each friction that the colliders so far have.
    pub fn write_materials(&self, layer: &mut Layer, name: &str) {
        if self.materials.is_empty() {
            return;
        }
        layer.open("def Scope", name, &[]);
        for (&bits, number) in &self.materials {
            layer.open("def Material", &format!("friction_{number}"), &api_schemas(&["PhysicsMaterialAPI"]));
            layer.set("float physics:staticFriction", f64::from_bits(bits) as f32);
            layer.set("float physics:dynamicFriction", f64::from_bits(bits) as f32);
            layer.close();
        }
        layer.close();
    }
}

/// The size of a capsule or a cylinder, which reaches `reach` from its centre along its axis.
fn write_along_y(layer: &mut Layer, radius: f32, half_height: f32, reach: f32) {
    layer.set_text("uniform token axis", "Y");
    layer.set("double radius", radius);
    layer.set("double height", 2.0 * half_height);
    let corner = Vec3::new(radius, reach, radius);
    write_extent(layer, -corner, corner);
}
