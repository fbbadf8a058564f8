//! A robot as an articulation of UsdPhysics: its links, their joints, and the pairs of links that do not collide.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use glam::{DAffine3, DMat3, DQuat, DVec3};
use mesh_core::{Joint, JointKind, Link, LocalTransform, Motion, NodeId, Scene, UniqueNames};
use mesh_geom::mass;

use super::text::{Layer, api_schemas, display_name, prim_name};
use crate::Result;
use crate::formats::resting_contacts::resting_pairs;

const ARTICULATION_ROOT: &str = "PhysicsArticulationRootAPI";

/// The robots of a scene. Each of their rigid bodies is a root node, since only recent engines take nested ones.
#[derive(Default)]
pub struct Robots {
    mounts: Vec<Mount>,
    /// The bodies that start an articulation and are held by nothing.
    floating: BTreeSet<NodeId>,
    /// The bodies that each does not collide with.
    filtered: BTreeMap<NodeId, BTreeSet<NodeId>>,
}

/// A joint between two rigid bodies.
struct Mount {
    joint: Joint,
    /// `None` for the world.
    parent: Option<NodeId>,
    /// The child's pose in the coordinates of the parent, where the joint's value is 0.
    origin: DAffine3,
}

/// For each link, whether it is a rigid body of its own. One that is only a frame, such as that of a tool, stays a plain
/// prim under its parent, since an engine would give it a kilogram.
fn choose_bodies(scene: &Scene, links: &[Link]) -> Vec<bool> {
    let members = scene.members_of_bodies();
    let mut holds_joint = vec![false; links.len()];
    for (parent, joint) in links.iter().filter_map(|link| link.mount.as_ref()) {
        holds_joint[*parent] |= !matches!(joint.kind, JointKind::Fixed | JointKind::Floating);
    }
    let mut is_body = Vec::new();
    let mut is_in_body = Vec::new();
    for (index, link) in links.iter().enumerate() {
        let is_carried = link.weld != index && link.mount.as_ref().is_some_and(|(parent, _)| is_in_body[*parent]);
        let has_colliders = members[link.body.node].iter().any(|&node| !scene.nodes[node].colliders.is_empty());
        let needs_one = link.is_moving || has_colliders || holds_joint[index];
        is_body.push(link.body.mass.is_some() || (needs_one && !is_carried));
        is_in_body.push(is_body[index] || is_carried);
    }
    is_body
}

impl Robots {
    /// Rearranges the robots of `scene` for writing.
    pub fn arrange(scene: &mut Scene) -> Result<Self> {
        bake_mirrors(scene)?;
        let links = scene.links();
        let is_body = choose_bodies(scene, &links);
        if links.iter().all(|link| !link.is_moving) {
            for body in
                scene.nodes.iter_mut().filter_map(|node| node.body.as_mut()).filter(|it| it.motion == Motion::Dynamic)
            {
                body.motion = Motion::Static;
            }
            return Ok(Self::default());
        }
        let jointed = scene.mark(scene.joints.iter().flat_map(|joint| [joint.parent, joint.child]));
        let total_mass = links.iter().filter_map(|link| Some(link.body.mass?.mass)).sum();
        let worlds = scene.world_transforms();
        let mut parents = scene.parents();
        let mut robots = Self::default();
        // For each link, the one whose rigid body it moves with.
        let mut carriers = vec![None; links.len()];
        for (index, link) in links.iter().enumerate().filter(|(_, link)| jointed[link.body.node]) {
            let above = link.mount.as_ref().and_then(|(parent, _)| carriers[*parent]);
            carriers[index] = if is_body[index] { Some(index) } else { above };
            if is_body[index] {
                robots.mount(link, above.map(|above| &links[above]));
            }
        }
        let is_one_body = |a: usize, b: usize| carriers[a] == carriers[b];
        for pair in resting_pairs(scene, &links, &scene.placed_colliders()?, is_one_body) {
            if let [Some(a), Some(b)] = pair.map(|link| Some(links[carriers[link]?].body.node)) {
                robots.filtered.entry(a).or_default().insert(b);
            }
        }

        for (link, is_body) in links.iter().zip(is_body).filter(|(link, _)| jointed[link.body.node]) {
            let node = &mut scene.nodes[link.body.node];
            node.body.take_if(|_| !is_body);
            let Some(body) = &mut node.body else { continue };
            body.motion = Motion::Dynamic;
            if link.body.mass.is_none() {
                body.mass = Some(mass::token(total_mass));
            }
            let world = worlds[link.body.node];
            node.transform = LocalTransform::of(&world);
            parents[link.body.node] = None;
        }
        scene.set_parents(&parents);
        Ok(robots)
    }

    /// Joins the body of `link` to that of `parent`, or to the world.
    fn mount(&mut self, link: &Link, parent: Option<&Link>) {
        let node = link.body.node;
        let joint = match &link.mount {
            Some((_, joint)) => joint.clone(),
            None if link.is_moving => Joint::new(JointKind::Floating, node, node),
            None => Joint { name: "root_joint".to_owned(), ..Joint::new(JointKind::Fixed, node, node) },
        };
        if joint.kind == JointKind::Floating {
            self.floating.insert(node);
            return;
        }
        let to_parent = parent.map_or(DAffine3::IDENTITY, |parent| parent.body.pose.inverse());
        let origin = to_parent * link.body.pose * joint.motion(-joint.value);
        self.mounts.push(Mount { joint, parent: parent.map(|parent| parent.body.node), origin });
    }

    /// The API schemas that the prim of `node` has as a link.
    pub fn schemas_of(&self, node: NodeId) -> impl Iterator<Item = &'static str> {
        let filters = self.filtered.contains_key(&node).then_some("PhysicsFilteredPairsAPI");
        self.floating.contains(&node).then_some(ARTICULATION_ROOT).into_iter().chain(filters)
    }

    /// Writes the attributes of those schemas. `paths` has the prim of each root node.
    pub fn write_link(&self, layer: &mut Layer, node: NodeId, paths: &HashMap<NodeId, String>) {
        if let Some(others) = self.filtered.get(&node) {
            let targets = Vec::from_iter(others.iter().filter_map(|other| Some(format!("<{}>", paths.get(other)?))));
            layer.set_array("rel physics:filteredPairs", targets.iter().map(String::as_str), None);
        }
    }

    /// Writes the scope at `path`, whose last part is `name`, with a prim for each joint.
    pub fn write_joints(&self, layer: &mut Layer, path: &str, name: &str, paths: &HashMap<NodeId, String>) {
        if self.mounts.is_empty() {
            return;
        }
        let mut names = UniqueNames::default();
        let mounts = Vec::from_iter(self.mounts.iter().map(|it| (it, prim_name(&it.joint.name, "joint", &mut names))));
        let of_child = HashMap::from_iter(mounts.iter().map(|(mount, name)| (mount.joint.child, (mount, name))));
        layer.open("def Scope", name, &[]);
        for (mount, name) in &mounts {
            let leader = mount.joint.mimic.and_then(|mimic| of_child.get(&mimic.leader));
            mount.write(layer, name, paths, leader.map(|(leader, name)| (&leader.joint, format!("{path}/{name}"))));
        }
        layer.close();
    }
}

/// The factor from a joint's value to USD's, which has angles in degrees.
fn unit_of(joint: &Joint) -> f64 {
    if joint.kind == JointKind::Revolute { 1.0_f64.to_degrees() } else { 1.0 }
}

/// The axis that USD is told, and the rotation from there to the joint's.
fn axis_of(joint: &Joint) -> (&'static str, DQuat) {
    match [("Y", DVec3::Y), ("Z", DVec3::Z)].into_iter().find(|&(_, axis)| joint.kind.has_value() && axis == joint.axis)
    {
        Some((name, _)) => (name, DQuat::IDENTITY),
        None => ("X", DQuat::from_rotation_arc(DVec3::X, joint.axis)),
    }
}

impl Mount {
    /// `leader` is the joint that it mimics, with the path of that one's prim.
    fn write(&self, layer: &mut Layer, name: &str, paths: &HashMap<NodeId, String>, leader: Option<(&Joint, String)>) {
        /// What a planar joint, whose normal is X, does not allow.
        const LOCKED_IN_PLANE: [&str; 3] = ["transX", "rotY", "rotZ"];
        let joint = &self.joint;
        let (axis, turn) = axis_of(joint);
        let unit = unit_of(joint);
        let drive = if joint.kind == JointKind::Revolute { "angular" } else { "linear" };
        let has_drive = joint.kind.has_value() && (joint.damping > 0.0 || joint.max_effort.is_some_and(|it| it > 0.0));
        let max_velocity = joint.max_velocity.filter(|&it| it > 0.0 && joint.kind.has_value());
        let locked = if joint.kind == JointKind::Planar { &LOCKED_IN_PLANE[..] } else { &[] };

        let mut schemas = Vec::from_iter(locked.iter().map(|freedom| format!("PhysicsLimitAPI:{freedom}")));
        schemas.extend(self.parent.is_none().then(|| ARTICULATION_ROOT.to_owned()));
        schemas.extend(has_drive.then(|| format!("PhysicsDriveAPI:{drive}")));
        schemas.extend(max_velocity.map(|_| "PhysxJointAPI".to_owned()));
        schemas.extend(leader.as_ref().map(|_| format!("PhysxMimicJointAPI:rot{axis}")));
        let mut metadata = api_schemas(&Vec::from_iter(schemas.iter().map(String::as_str)));
        metadata.extend(display_name(&joint.name, name));
        let kind = match joint.kind {
            JointKind::Fixed => "def PhysicsFixedJoint",
            JointKind::Revolute => "def PhysicsRevoluteJoint",
            JointKind::Prismatic => "def PhysicsPrismaticJoint",
            JointKind::Spherical => "def PhysicsSphericalJoint",
            JointKind::Planar | JointKind::Floating => "def PhysicsJoint",
        };
        layer.open(kind, name, &metadata);
        for (relationship, body) in [("rel physics:body0", self.parent), ("rel physics:body1", Some(joint.child))] {
            if let Some(path) = body.and_then(|body| paths.get(&body)) {
                layer.set_target(relationship, path);
            }
        }
        layer.set("point3f physics:localPos0", self.origin.translation.as_vec3().to_array());
        layer.set("quatf physics:localRot0", (DQuat::from_affine3(&self.origin) * turn).normalize());
        layer.set("point3f physics:localPos1", [0.0_f32; 3]);
        layer.set("quatf physics:localRot1", turn);
        if joint.kind.has_value() {
            layer.set_text("uniform token physics:axis", axis);
            if let Some([low, high]) = joint.limits {
                layer.set("float physics:lowerLimit", (low * unit) as f32);
                layer.set("float physics:upperLimit", (high * unit) as f32);
            }
        }
        for freedom in locked {
            // A limit whose low end is above its high end locks.
            layer.set(&format!("float limit:{freedom}:physics:low"), 1.0_f32);
            layer.set(&format!("float limit:{freedom}:physics:high"), -1.0_f32);
        }
        if has_drive {
            // A drive without stiffness, whose target is to stand still, is a damper.
            layer.set(&format!("float drive:{drive}:physics:damping"), (joint.damping / unit) as f32);
            if let Some(effort) = joint.max_effort.filter(|&effort| effort > 0.0) {
                layer.set(&format!("float drive:{drive}:physics:maxForce"), effort as f32);
            }
        }
        if let Some(velocity) = max_velocity {
            layer.set("float physxJoint:maxJointVelocity", (velocity * unit) as f32);
        }
        if joint.friction > 0.0 {
            layer.set("custom float urdf:dynamics:friction", joint.friction as f32);
        }
        if let Some((mimic, (leader, path))) = joint.mimic.zip(leader) {
            // UsdPhysics has no mimic joints. PhysX keeps `value + gearing * leader + offset` at 0.
            let prefix = format!("physxMimicJoint:rot{axis}");
            layer.set(&format!("float {prefix}:gearing"), (-mimic.multiplier * unit / unit_of(leader)) as f32);
            layer.set(&format!("float {prefix}:offset"), (-mimic.offset * unit) as f32);
            layer.set_target(&format!("rel {prefix}:referenceJoint"), &path);
            layer.set_text(&format!("uniform token {prefix}:referenceJointAxis"), &format!("rot{}", axis_of(leader).0));
        }
        layer.close();
    }
}

/// Moves each mirroring scale of a leaf into its mesh and its colliders, since engines turn such shapes inside out.
fn bake_mirrors(scene: &mut Scene) -> Result<()> {
    let mirror = DMat3::from_diagonal(DVec3::new(-1.0, 1.0, 1.0));
    let mut mirrored_meshes = HashMap::default();
    for node in &mut scene.nodes {
        let local = node.transform.matrix();
        if local.matrix3.determinant() >= 0.0
            || !node.children.is_empty()
            || node.body.is_some()
            || node.instances.is_some()
        {
            continue;
        }
        let unmirrored = local * DAffine3::from_mat3(mirror);
        node.transform = LocalTransform::of(&unmirrored);
        for collider in &mut node.colliders {
            collider.transform(&mirror)?;
        }
        if let Some(mesh) = &mut node.mesh {
            *mesh = *mirrored_meshes.entry(*mesh).or_insert_with(|| {
                let mut copy = scene.meshes[*mesh].clone();
                for surface in &mut copy.surfaces {
                    surface.transform(&DAffine3::from_mat3(mirror));
                }
                scene.meshes.add(copy)
            });
        }
    }
    Ok(())
}
