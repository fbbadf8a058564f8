//! Reads the rigid bodies and colliders of `OMI_physics_body` and `OMI_physics_shape`.
//!
//! They are taken into the model only if it can hold all that the file says of them. Otherwise, as with triggers,
//! velocities or joints, they stay in the JSON as extensions that are not understood, and nothing is lost.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use mesh_core::glam::{DAffine3, DMat3, DQuat, DVec3};
use mesh_core::{Carried, Collider, MeshId, Motion, NodeId, RigidBody, Scene, Trs};
use mesh_geom::faults::Mesh;
use mesh_geom::hull::{HullOptions, convex_hull};
use mesh_geom::mass::{self, DEFAULT_DENSITY, combined_mass};
use mesh_geom::solid::{mass_of_solid, share_mass};
use mesh_geom::transform_shape::place_mass;
use mesh_geom::trimesh::{self, IndexWidth};
use mesh_shapes::{Geometry, MassProperties};
use serde_json::Value;

use super::carried::{Document, Original, patchable};
use super::extensions::{ExtensionScan, PHYSICS_BODY, PHYSICS_SHAPE};
use super::json::{Patch, id_of, index_in, items_of};
use super::packed::{Json, Packed};
use super::write_physics::collider_name;

const EXTENSIONS: [&str; 2] = [PHYSICS_BODY, PHYSICS_SHAPE];

/// Takes the physics of `file` into `scene` and out of `document`, if all of it is understood.
pub fn take_physics(file: &Json, scene: &mut Scene, document: &mut Document) {
    // Another unknown extension may refer to the shapes, or to the meshes and nodes that go into them.
    let is_physics = |name: &String| EXTENSIONS.contains(&name.as_str());
    if document.unknown_extensions.is_empty() || !document.unknown_extensions.iter().all(is_physics) {
        return;
    }
    let Some(with_physics) = read(file, scene.clone()) else { return };
    *scene = with_physics;
    document.unknown_extensions.clear();
    document.unused_accessors.clear();
    document.unused_views.clear();
    document.contents.retain(|name| !is_physics(name));
    if let Some(Value::Object(extensions)) = document.root.get_mut("extensions") {
        extensions.retain(|name, _| !is_physics(name));
    }
    // The volume of a body is in its extras, and is then all that there is of them.
    let mut rest = file.clone();
    for node in rest.list_mut("nodes") {
        node.edit(|json| drop(json.get_mut("extensions").map(Value::take)));
    }
    if !ExtensionScan::of_document(&rest).has_extras {
        document.contents.retain(|name| name != "extras");
    }
}

/// `Some` if `value` is absent, or is an object with no other members than `keys`.
fn only(value: &Value, keys: &[&str]) -> Option<()> {
    (value.is_null() || value.as_object()?.keys().all(|key| keys.contains(&key.as_str()))).then_some(())
}

/// The numbers of an array, or `default` if it is absent.
fn numbers_or<const N: usize>(value: &Value, default: [f64; N]) -> Option<[f64; N]> {
    if value.is_null() {
        return Some(default);
    }
    value.as_array()?.iter().map(Value::as_f64).collect::<Option<Vec<f64>>>()?.try_into().ok()
}

/// `number` as a length, which must be positive and leave room for its cube in 32 bits.
fn length(number: f64) -> Option<f32> {
    (1e-12..1e12).contains(&number).then_some(number as f32)
}

fn read(file: &Json, mut scene: Scene) -> Option<Scene> {
    let [bodies, shapes] = EXTENSIONS.map(|name| &file.root["extensions"][name]);
    only(bodies, &["physicsMaterials"])?;
    only(shapes, &["shapes"])?;
    let frictions: Vec<f64> = items_of(&bodies["physicsMaterials"]).iter().map(friction).collect::<Option<_>>()?;
    let mut of_meshes = HashMap::default();
    let shapes = items_of(&shapes["shapes"]).iter().map(|json| shape(json, &scene, &mut of_meshes));
    let shapes: Vec<Collider> = shapes.collect::<Option<_>>()?;

    let worlds = scene.world_transforms();
    let mut motions = Vec::new();
    for (id, json) in scene.nodes.ids().zip(file.list("nodes").items.iter().map(Packed::value)) {
        let Some(physics) = json["extensions"].get(PHYSICS_BODY) else { continue };
        only(physics, &["motion", "collider"])?;
        let node = &mut scene.nodes[id];
        if let Some(json) = physics.get("collider") {
            only(json, &["shape", "physicsMaterial"])?;
            let mut collider = shapes.get(index_in(json, "shape")?)?.clone();
            if json.get("physicsMaterial").is_some() {
                collider.friction = Some(*frictions.get(index_in(json, "physicsMaterial")?)?);
            }
            can_take(&collider, &worlds[id]).then_some(())?;
            node.colliders.push(collider);
        }
        if let Some(json) = physics.get("motion") {
            node.body = Some(RigidBody::new(Motion::ALL.into_iter().find(|motion| json["type"] == motion.name())?));
            motions.push((id, json.clone()));
        }
        let mut original = node.carried.get::<Original>()?.clone();
        let mut rest = patchable(&original.json.value());
        rest.within("extensions", |all| all.remove_key(PHYSICS_BODY));
        original.json = rest.into();
        node.carried = Carried::new(original);
    }
    if !scene.has_colliders() {
        return None;
    }

    let mut members = HashMap::<NodeId, Vec<NodeId>>::default();
    for (id, body) in scene.nodes.ids().zip(scene.bodies_of_nodes()) {
        if let Some(body) = body.filter(|_| scene.nodes[id].colliders.iter().any(|it| it.mass.is_some())) {
            members.entry(body).or_default().push(id);
        }
    }
    for (id, json) in motions {
        give_mass(&mut scene, id, &json, members.get(&id).map_or(&[], Vec::as_slice), &worlds)?;
    }

    let is_shown = scene.meshes.mark(scene.nodes.iter().filter_map(|node| node.mesh));
    let is_shape = scene.meshes.mark(of_meshes.keys().map(|&(mesh, _)| mesh));
    scene.retain_meshes(|mesh, _| is_shown[mesh] || !is_shape[mesh]);
    gather_compounds(&mut scene);
    Some(scene)
}

/// The one coefficient of a material that has no other properties.
fn friction(material: &Value) -> Option<f64> {
    only(material, &["staticFriction", "dynamicFriction"])?;
    let friction = material["staticFriction"].as_f64()?;
    (friction >= 0.0 && material["dynamicFriction"].as_f64()? == friction).then_some(friction)
}

/// Whether `collider` keeps its kind and a volume under the scale of a node with this transform to the `world`.
fn can_take(collider: &Collider, world: &DAffine3) -> bool {
    let scale = (Trs::rigid_part(world).inverse() * *world).matrix3;
    match *collider.geometry {
        Geometry::TriangleMesh(_) | Geometry::Convex(_) => scale.inverse().is_finite(),
        _ => collider.clone().transform(&scale).is_ok(),
    }
}

/// A shape, with its own mass. `of_meshes` has those that were made of each mesh so far, as a hull or not.
fn shape(json: &Value, scene: &Scene, of_meshes: &mut HashMap<(MeshId, bool), Collider>) -> Option<Collider> {
    let kind = json["type"].as_str()?;
    only(json, &["type", kind])?;
    let size = &json[kind];
    let half_height = || size.get("height").map_or(Some(2.0), Value::as_f64).map(|height| height / 2.0);
    let radius = || length(size.get("radius").map_or(Some(0.5), Value::as_f64)?);
    let is_untapered = || {
        only(size, &["radius", "radiusBottom", "radiusTop", "height"])?;
        let mut ends = ["radiusBottom", "radiusTop"].into_iter().filter_map(|key| size.get(key));
        ends.all(|end| *end == size["radius"]).then_some(())
    };
    let (geometry, mass) = match kind {
        "box" => {
            only(size, &["size"])?;
            let [x, y, z] = numbers_or(&size["size"], [1.0; 3])?.map(|side| length(side / 2.0));
            let half_extents = [x?, y?, z?];
            (Geometry::Box { half_extents }, mass::of_box(half_extents.into(), DEFAULT_DENSITY))
        }
        "sphere" => {
            only(size, &["radius"])?;
            (Geometry::Sphere { radius: radius()? }, mass::of_capsule(radius()?, 0.0, DEFAULT_DENSITY))
        }
        "capsule" => {
            is_untapered()?;
            let radius = radius()?;
            let reach = half_height().filter(|&reach| length(reach).is_some_and(|reach| reach >= radius))?;
            let half_height = (reach - f64::from(radius)).max(0.0) as f32;
            (Geometry::Capsule { radius, half_height }, mass::of_capsule(radius, half_height, DEFAULT_DENSITY))
        }
        "cylinder" => {
            is_untapered()?;
            let [radius, half_height] = [radius()?, length(half_height()?)?];
            (Geometry::Cylinder { radius, half_height }, mass::of_cylinder(radius, half_height, DEFAULT_DENSITY))
        }
        "convex" | "trimesh" => {
            only(size, &["mesh"])?;
            let key = (id_of(&size["mesh"], scene.meshes.len())?, kind == "convex");
            return Some(match of_meshes.entry(key) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(new) => new.insert(of_mesh(&scene.meshes[key.0], key.1)?).clone(),
            });
        }
        _ => return None,
    };
    Some(collider(geometry, Some(mass)))
}

fn collider(geometry: Geometry<'static>, mass: Option<MassProperties>) -> Collider {
    Collider { geometry: Arc::new(geometry), materials: vec![String::new()], mass, friction: None }
}

/// The convex hull of `mesh`, or its triangles.
fn of_mesh(mesh: &mesh_core::Mesh, is_convex: bool) -> Option<Collider> {
    let [surface] = &mesh.surfaces[..] else { return None };
    let is_in_range = |position: &glam::Vec3| position.abs().max_element() < 1e12 && position.is_finite();
    if surface.triangles().is_empty() || !surface.positions.iter().all(is_in_range) {
        return None;
    }
    if is_convex {
        let count = surface.positions.len();
        let (hull, _) =
            convex_hull(&surface.positions, &HullOptions::with_limits(count, 2 * count).without_thickening()).ok()?;
        let mass = mass::of_hull(&hull, DEFAULT_DENSITY)?;
        return Some(collider(Geometry::Convex(hull), Some(mass)));
    }
    let mesh = Mesh::merged(&surface.positions, &surface.position_indices);
    let mass = mass_of_solid(&mesh, &mesh.edges(), DEFAULT_DENSITY);
    Some(collider(Geometry::TriangleMesh(trimesh::build(mesh, &[], IndexWidth::Smallest)), mass))
}

/// Shares the mass that the `motion` of `body` states among the colliders of its `members`. What it leaves open follows
/// from their shapes, as in an engine.
fn give_mass(scene: &mut Scene, body: NodeId, motion: &Value, members: &[NodeId], worlds: &[DAffine3]) -> Option<()> {
    only(motion, &["type", "mass", "centerOfMass", "inertiaDiagonal", "inertiaOrientation", "extras"])?;
    only(&motion["extras"], &["volume"])?;
    let is_dynamic = motion["type"] == Motion::Dynamic.name();
    if motion.as_object()?.len() == 1 && !is_dynamic {
        return Some(());
    }
    let to_body = Trs::rigid_part(&worlds[body]).inverse();
    let mut shares: Vec<(DAffine3, MassProperties)> = Vec::new();
    for &member in members {
        shares.push((to_body * worlds[member], scene.nodes[member].colliders[0].mass?));
    }
    let own = combined_mass(&Vec::from_iter(shares.iter().map(|(transform, mass)| place_mass(mass, transform))))?;

    let mass = motion.get("mass").map_or(Some(1.0), Value::as_f64)?;
    let volume = motion["extras"].get("volume").map_or(Some(own.volume), Value::as_f64)?;
    let center = match motion.get("centerOfMass") {
        Some(center) => (to_body * worlds[body]).transform_point3(numbers_or(center, [0.0; 3])?.into()),
        None => own.center.into(),
    };
    let moments = DVec3::from(numbers_or(&motion["inertiaDiagonal"], [0.0; 3])?);
    let rotation = DQuat::from_array(numbers_or(&motion["inertiaOrientation"], DQuat::IDENTITY.into())?);
    let axes = DMat3::from_quat(Some(rotation.normalize()).filter(|it| it.is_finite())?);
    let inertia = if moments == DVec3::ZERO {
        DMat3::from_cols_array_2d(&own.inertia) / own.mass
    } else {
        axes * DMat3::from_diagonal(moments / mass) * axes.transpose()
    };
    let solid = mass::properties(volume, center, inertia, mass / volume);
    // No solid has one moment that is larger than the other two together. Rounding may bring a foil to that.
    const ROUNDING: f64 = 1e-6;
    let [least, middle, most] = solid.principal_moments;
    (volume > 0.0 && least > 0.0 && least + middle >= most * (1.0 - ROUNDING)).then_some(())?;

    share_mass(&solid, &mut Vec::from_iter(shares.iter_mut().map(|(transform, mass)| (*transform, mass))));
    for (&member, (_, share)) in members.iter().zip(shares) {
        let is_finite = DVec3::from(share.center).is_finite() && DMat3::from_cols_array_2d(&share.inertia).is_finite();
        scene.nodes[member].colliders[0].mass = Some(is_finite.then_some(share)?);
    }
    Some(())
}

/// Puts the colliders that the writer gave nodes of their own back on the node that had them.
fn gather_compounds(scene: &mut Scene) {
    let is_needed = scene.mark(scene.channels().filter_map(|channel| channel.node).chain(scene.bones()));
    let parents = scene.parents();
    let mut counts = vec![0; scene.nodes.len()];
    let mut is_added = vec![false; scene.nodes.len()];
    for (id, node) in scene.nodes.entries() {
        let Some(parent) = parents[id] else { continue };
        let has_only_name = Original::json(&node.carried).as_object().is_some_and(|json| json.len() == 1);
        is_added[id] = has_only_name
            && !is_needed[id]
            && node.body.is_none()
            && !node.colliders.is_empty()
            && node.name == collider_name(&scene.nodes[parent].name, counts[parent]);
        counts[parent] += usize::from(is_added[id]);
    }
    // Only the last nodes can go without changing the indices of others.
    let first = is_added.iter().rposition(|&is_added| !is_added).map_or(0, |last| last + 1);
    for id in scene.nodes.ids().skip(first) {
        let colliders = std::mem::take(&mut scene.nodes[id].colliders);
        if let Some(parent) = parents[id] {
            scene.nodes[parent].colliders.extend(colliders);
        }
    }
    scene.remove_trailing_nodes(&is_added);
}
