//! The `<worldbody>` of a MuJoCo model.
//!
//! The scene is first sorted into [`Body`] values, each with its pose in the world. A body's element is relative to a
//! parent's pose, which is the world's for all of them, since MuJoCo frees only the bodies at the top.

use glam::{DAffine3, DQuat};
use mesh_core::{Code, Motion, NodeId, PlacedCollider, Placement, Remedy, Scene, Setting, UniqueNames};
use mesh_geom::mass::{combined_mass, nearest_principal_frame};
use mesh_geom::transform_shape::place_mass;
use mesh_shapes::{Geometry, MassProperties};

use super::assets::Assets;
use super::xml::Element;
use crate::{Error, Result};

/// MuJoCo refuses a moving body whose mass or inertia is under 1e-15.
const MIN_INERTIA: f64 = 2e-15;

/// The viewer shows groups 0 to 2 at first. Beside visual meshes, colliders go to the group that is usual for them.
const VISUAL_GROUP: u8 = 2;
const HIDDEN_COLLIDER_GROUP: u8 = 3;

/// All that moves as one.
struct Body<'a> {
    name: &'a str,
    motion: Motion,
    pose: DAffine3,
    /// In the coordinates of `pose`.
    mass: Option<MassProperties>,
    colliders: Vec<PlacedCollider<'a>>,
    visuals: Vec<Placement<'a>>,
}

/// The scene's rigid bodies, and a static one for whatever belongs to none.
fn sort_into_bodies(scene: &Scene) -> Result<Vec<Body<'_>>> {
    let empty =
        |name, motion, pose, mass| Body { name, motion, pose, mass, colliders: Vec::new(), visuals: Vec::new() };
    let mut bodies = vec![empty("static", Motion::Static, DAffine3::IDENTITY, None)];
    let mut index_of = vec![0; scene.nodes.len()];
    for body in scene.placed_bodies() {
        index_of[body.node] = bodies.len();
        bodies.push(empty(&scene.nodes[body.node].name, body.motion, body.pose, body.mass));
    }
    let body_of = scene.bodies_of_nodes();
    let index = |node: Option<NodeId>| node.and_then(|node| body_of[node]).map_or(0, |body| index_of[body]);
    for collider in scene.placed_colliders()? {
        bodies[index(Some(collider.node))].colliders.push(collider);
    }
    for placement in scene.world().placements() {
        bodies[index(placement.node)].visuals.push(placement);
    }
    let loose = bodies[0].colliders.iter().filter_map(|it| Some(place_mass(&it.shape.mass?, &it.shape.placement())));
    bodies[0].mass = combined_mass(&Vec::from_iter(loose));
    bodies.retain(|body| !body.colliders.is_empty() || !body.visuals.is_empty());
    Ok(bodies)
}

pub fn world_body(scene: &Scene, assets: &mut Assets) -> Result<Element> {
    let bodies = sort_into_bodies(scene)?;
    let mut world = Element::new("worldbody");
    let mut writer = BodyWriter { scene, assets, geom_count: 0 };
    let mut names = UniqueNames::default();
    for body in &bodies {
        let name = match writer.assets.model_name() {
            // MuJoCo keeps this name for itself.
            "world" if bodies.len() == 1 => "world_body".to_owned(),
            model if bodies.len() == 1 => model.to_owned(),
            _ => names.claim(&writer.assets.name(body.name)),
        };
        world.children.push(writer.body(body, &name, &DAffine3::IDENTITY)?);
    }
    Ok(world)
}

struct BodyWriter<'a, 'b> {
    scene: &'a Scene,
    assets: &'a mut Assets<'b>,
    geom_count: usize,
}

impl BodyWriter<'_, '_> {
    /// The element of `body`, for a parent that stands at `parent_pose`.
    fn body(&mut self, body: &Body, name: &str, parent_pose: &DAffine3) -> Result<Element> {
        let mut element = Element::new("body").with("name", name).posed(&(parent_pose.inverse() * body.pose));
        match body.motion {
            Motion::Static => {}
            Motion::Kinematic => element = element.with("mocap", true),
            Motion::Dynamic => element.children.push(Element::new("freejoint").with("name", name)),
        }
        element.children.extend(body.mass.map(|mass| self.inertial(&mass, body)));
        let to_body = body.pose.inverse();
        for collider in &body.colliders {
            let geom = self.collider(collider, &to_body)?;
            element.children.push(if body.visuals.is_empty() {
                geom
            } else {
                geom.with("group", HIDDEN_COLLIDER_GROUP)
            });
        }
        for placement in &body.visuals {
            for index in 0..self.scene.meshes[placement.mesh].surfaces.len() {
                let Some(geom) = self.assets.visual(placement.mesh, index, &(to_body * placement.world))? else {
                    continue;
                };
                let geom = geom.with("contype", 0).with("conaffinity", 0).with("mass", 0);
                element.children.push(geom.with("group", VISUAL_GROUP));
            }
        }
        Ok(element)
    }

    fn inertial(&mut self, mass: &MassProperties, body: &Body) -> Element {
        /// The moments of a thin plate only just satisfy the triangle inequality, which rounding must not break.
        const MARGIN: f64 = 1e-9;
        let (moments, rotation) = nearest_principal_frame(mass);
        let lacking = (MIN_INERTIA - moments.min_element()).max(0.0);
        if lacking > 0.0 && body.motion == Motion::Dynamic {
            let message = format!("MuJoCo needs more inertia than it has, so {lacking:.1e} kg m² is added");
            self.assets.warnings.add_at(Code::Repaired, format!("body '{}'", body.name), message);
        }
        let excess = 2.0 * moments.max_element() - (1.0 - MARGIN) * moments.element_sum();
        Element::new("inertial")
            .with_numbers("pos", mass.center)
            .turned(rotation)
            .with("mass", mass.mass.max(MIN_INERTIA))
            .with_numbers("diaginertia", (moments + lacking.max(excess)).to_array())
    }

    fn collider(&mut self, collider: &PlacedCollider, to_body: &DAffine3) -> Result<Element> {
        let shape = &collider.shape;
        let mut pose = *to_body * shape.placement();
        let geom = Element::new("geom").with("name", self.assets.name(&format!("{}_{}", shape.name, self.geom_count)));
        self.geom_count += 1;
        let geom = match shape.geometry {
            Geometry::Convex(ref hull) => geom.with("type", "mesh").with("mesh", self.assets.hull(&shape.name, hull)?),
            Geometry::Box { half_extents } => geom.with("type", "box").with_numbers("size", half_extents),
            Geometry::Sphere { radius } | Geometry::Capsule { radius, half_height: 0.0 } => {
                geom.with("type", "sphere").with("size", radius)
            }
            Geometry::Capsule { radius, half_height } | Geometry::Cylinder { radius, half_height } => {
                // MuJoCo's run along Z, and ours along Y.
                pose *= DAffine3::from_quat(DQuat::from_rotation_x(std::f64::consts::FRAC_PI_2));
                geom.with("type", shape.geometry.kind()).with_numbers("size", [radius, half_height])
            }
            Geometry::TriangleMesh(_) | Geometry::Cloth(_) => {
                let kind = shape.geometry.kind();
                let message = format!("'{}' is a {kind}, and MuJoCo collides only with convex shapes", shape.name);
                return Err(Error::cannot_hold(message).with_remedy(Remedy::Set(Setting::Shape, "convex".to_owned())));
            }
        };
        Ok(match collider.friction {
            // A contact takes the higher friction of its two geoms, unless one has priority.
            Some(friction) => geom.posed(&pose).with("friction", friction).with("priority", 1),
            None => geom.posed(&pose),
        })
    }
}
