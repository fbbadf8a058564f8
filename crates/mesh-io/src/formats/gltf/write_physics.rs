//! Writes rigid bodies and colliders as `OMI_physics_body` and `OMI_physics_shape`, which Godot 4 imports.
//!
//! A node holds one shape, and Godot wants those of a body as its direct children. The nodes and meshes that this takes
//! come after the scene's own, which keep their indices.

use std::sync::Arc;

use foldhash::HashMap;
use mesh_core::glam::{DAffine3, DVec3};
use mesh_core::{Collider, Mesh, PlacedBody, Scene, Surface, Warnings, inverse_or_identity};
use mesh_geom::mass::nearest_principal_frame;
use mesh_shapes::Geometry;
use serde_json::{Value, json};

use super::extensions::{PHYSICS_BODY, PHYSICS_SHAPE};
use super::json::{Object, Patch, number, numbers};
use super::pack::Packer;
use super::packed::Packed;
use super::write_meshes;
use crate::{Error, Result};

/// The name of the node that is added for one of the colliders of the node `holder`.
pub fn collider_name(holder: &str, index: usize) -> String {
    format!("{holder}_{index:02}_collision")
}

/// The document-level lists that colliders refer to.
#[derive(Default)]
struct Lists {
    shapes: Vec<Value>,
    shape_of_geometry: HashMap<*const Geometry<'static>, usize>,
    meshes: Vec<Mesh>,
    frictions: Vec<f64>,
    material_of_friction: HashMap<u64, usize>,
}

/// Adds the physics of `scene` to `root`, and to the JSON of its nodes and meshes.
pub fn write(
    scene: &Scene,
    root: &mut Object,
    [nodes, meshes]: [&mut Vec<Packed>; 2],
    packer: &mut Packer,
    warnings: &mut Warnings,
) -> Result<()> {
    if !scene.has_colliders() && !scene.has_bodies() {
        return Ok(());
    }
    let worlds = scene.world_transforms();
    for body in scene.placed_bodies() {
        set_physics(&mut nodes[body.node], "motion", motion(&body, &worlds[body.node]));
    }

    let mut lists = Lists::default();
    for ((id, node), parent) in scene.nodes.entries().zip(scene.parents()) {
        let is_bare = node.body.is_none() && node.mesh.is_none() && node.children.is_empty();
        let body_above = parent.filter(|&parent| is_bare && scene.nodes[parent].body.is_some());
        for (index, collider) in node.colliders.iter().enumerate() {
            let json = lists.collider(collider, scene, &node.name, index)?;
            let is_own = node.body.is_none() && (node.colliders.len() == 1 || (body_above.is_some() && index == 0));
            if is_own {
                set_physics(&mut nodes[id], "collider", json);
                continue;
            }
            let (parent, mut holder) = match body_above {
                Some(body) => (body, nodes[id].clone()),
                None => (id, json!({"name": collider_name(&node.name, index)}).into()),
            };
            set_physics(&mut holder, "collider", json);
            let child = nodes.len().into();
            nodes.push(holder);
            nodes[parent].edit(|parent| push(&mut parent["children"], child));
        }
    }

    for mesh in &lists.meshes {
        meshes.push(write_meshes::mesh(mesh, packer, warnings).into());
    }
    let material = |&friction: &f64| json!({"staticFriction": number(friction), "dynamicFriction": number(friction)});
    root.within("extensions", |all| {
        all.within(PHYSICS_SHAPE, |it| it.set_list("shapes", lists.shapes));
        all.within(PHYSICS_BODY, |it| it.set_list("physicsMaterials", lists.frictions.iter().map(material)));
    });
    Ok(())
}

fn set_physics(node: &mut Packed, key: &str, value: Value) {
    node.edit(|node| {
        if let Some(node) = node.as_object_mut() {
            node.within("extensions", |all| all.within(PHYSICS_BODY, |physics| physics.set(key, value)));
        }
    });
}

/// Appends `item` to an array, which may be null so far.
fn push(array: &mut Value, item: Value) {
    match array {
        Value::Array(items) => items.push(item),
        _ => *array = json!([item]),
    }
}

/// `value` with the digits of a 32-bit float. More would only show the rounding of the sums behind it.
fn short(value: f64) -> f64 {
    (value as f32).to_string().parse().ok().filter(|short: &f64| short.is_normal()).unwrap_or(value)
}

/// The motion of a body, whose node has this transform to the `world`.
fn motion(body: &PlacedBody, world: &DAffine3) -> Value {
    /// A centre this near to an axis, relative to the body's size, lies on it.
    const ROUNDING: f64 = 1e-12;
    let mut json = Object::new();
    json.set("type", body.motion.name());
    if let Some(mass) = &body.mass {
        let (moments, rotation) = nearest_principal_frame(mass);
        let center = (inverse_or_identity(world) * body.pose).transform_point3(mass.center.into());
        let is_rounding = center.abs().cmplt(DVec3::splat(ROUNDING * (moments.max_element() / mass.mass).sqrt()));
        json.set("mass", number(short(mass.mass)));
        json.set("centerOfMass", numbers(&DVec3::select(is_rounding, DVec3::ZERO, center).to_array().map(short)));
        json.set("inertiaDiagonal", numbers(&moments.to_array().map(short)));
        json.set("inertiaOrientation", numbers(&rotation.to_array().map(short)));
        json.set("extras", json!({"volume": number(short(mass.volume))}));
    }
    json.into()
}

impl Lists {
    /// The JSON of collider `index` of the node called `holder`.
    fn collider(&mut self, collider: &Collider, scene: &Scene, holder: &str, index: usize) -> Result<Value> {
        let key = Arc::as_ptr(&collider.geometry);
        if !self.shape_of_geometry.contains_key(&key) {
            let shape = self.shape(&collider.geometry, scene, collider_name(holder, index))?;
            self.shape_of_geometry.insert(key, self.shapes.len());
            self.shapes.push(shape);
        }
        let mut json = json!({"shape": self.shape_of_geometry[&key]});
        if let Some(friction) = collider.friction {
            let material = *self.material_of_friction.entry(friction.to_bits()).or_insert(self.frictions.len());
            if material == self.frictions.len() {
                self.frictions.push(friction);
            }
            json["physicsMaterial"] = material.into();
        }
        Ok(json)
    }

    fn shape(&mut self, geometry: &Geometry, scene: &Scene, name: String) -> Result<Value> {
        let length = |value: f32| number(short(value.into()));
        // Godot reads `radius`. The later schemas have one for each end, and take a missing one for half a metre.
        let round = |radius: f32, height: Value| {
            let radius = length(radius);
            json!({"radius": radius, "radiusBottom": radius, "radiusTop": radius, "height": height})
        };
        let mut mesh = |vertices: &[[f32; 3]], triangles: Vec<[u32; 3]>| {
            let surface = Surface::from_triangles(bytemuck::cast_slice(vertices).to_vec(), triangles.into_flattened());
            let surfaces = vec![Surface { name: name.clone(), ..surface }];
            self.meshes.push(Mesh { name: name.clone(), surfaces, ..Mesh::default() });
            json!({"mesh": scene.meshes.len() + self.meshes.len() - 1})
        };
        let size = match *geometry {
            Geometry::Box { half_extents } => json!({"size": half_extents.map(|half| length(2.0 * half))}),
            Geometry::Sphere { radius } => json!({"radius": length(radius)}),
            // Godot takes the height for the whole capsule's, with its caps.
            Geometry::Capsule { radius, half_height } => {
                round(radius, number(2.0 * (f64::from(half_height) + f64::from(radius))))
            }
            Geometry::Cylinder { radius, half_height } => round(radius, length(2.0 * half_height)),
            Geometry::Convex(ref hull) => mesh(&hull.vertices, hull.triangles().collect()),
            Geometry::TriangleMesh(ref stored) => {
                let mut order = Vec::from_iter(0..stored.triangles.count());
                order.sort_by_key(|&triangle| stored.sources[triangle]);
                mesh(&stored.vertices, order.into_iter().map(|triangle| stored.triangles.get(triangle)).collect())
            }
            Geometry::Cloth(_) => {
                return Err(Error::cannot_hold(format!("'{name}' is cloth, whose constraints only .cooked can hold")));
            }
        };
        Ok(json!({"type": geometry.kind(), geometry.kind(): size}))
    }
}
