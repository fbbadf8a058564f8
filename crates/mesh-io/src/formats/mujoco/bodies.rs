//! The `<worldbody>` of a MuJoCo model, and the sections that refer to its bodies.
//!
//! The scene is first sorted into [`Body`] values, each with its pose in the world. A link of a robot is written inside
//! the one that it is mounted on. All other bodies are at the top, since MuJoCo frees only those.

use glam::DAffine3;
use mesh_core::{
    Code, Joint, JointKind, Link, Motion, NodeId, PlacedCollider, Placement, Remedy, Scene, Setting, UniqueNames,
};
use mesh_geom::hull::{HullOptions, convex_hull};
use mesh_geom::mass::{combined_mass, nearest_principal_frame};
use mesh_geom::transform_shape::place_mass;
use mesh_shapes::{Geometry, MassProperties};

use super::assets::Assets;
use super::joints;
use super::pose::{as_primitive, posed, turned, without_rounding};
use crate::formats::resting_contacts::resting_pairs;
use crate::xml::Tag;
use crate::{Error, Result};

/// MuJoCo's parser reads 500 levels of elements, of which a few lie around the bodies.
const MAX_NESTING: usize = 490;

/// The name of the body that MuJoCo has of its own.
const WORLD: &str = "world";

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
    is_link: bool,
    /// The index of the body that it is written in.
    parent: Option<usize>,
    joint: Option<&'a Joint>,
    colliders: Vec<&'a PlacedCollider<'a>>,
    visuals: Vec<Placement<'a>>,
}

impl Body<'_> {
    fn is_written(&self) -> bool {
        self.is_link || !self.colliders.is_empty() || !self.visuals.is_empty()
    }

    /// Whether it is the link by which a URDF means the world.
    fn is_world(&self) -> bool {
        let is_at_origin = self.pose == DAffine3::IDENTITY && self.mass.is_none();
        self.is_link && self.name == WORLD && self.joint.is_none() && self.motion == Motion::Static && is_at_origin
    }
}

/// A body for each of `links`, and then a static one for whatever belongs to none.
fn sort_into_bodies<'a>(scene: &'a Scene, links: &'a [Link], colliders: &'a [PlacedCollider]) -> Vec<Body<'a>> {
    let loose = || Body {
        name: "static",
        motion: Motion::Static,
        pose: DAffine3::IDENTITY,
        mass: None,
        is_link: false,
        parent: None,
        joint: None,
        colliders: Vec::new(),
        visuals: Vec::new(),
    };
    let mut bodies = Vec::new();
    let mut index_of = vec![0; scene.nodes.len()];
    for Link { body, mount, .. } in links {
        index_of[body.node] = bodies.len();
        let node = &scene.nodes[body.node];
        bodies.push(Body {
            name: &node.name,
            motion: body.motion,
            pose: body.pose,
            mass: body.mass,
            is_link: node.body.as_ref().is_some_and(|body| body.is_link),
            parent: mount.as_ref().filter(|(_, joint)| joint.kind != JointKind::Floating).map(|&(parent, _)| parent),
            joint: mount.as_ref().map(|(_, joint)| joint),
            ..loose()
        });
    }
    bodies.push(loose());
    let body_of = scene.bodies_of_nodes();
    let index = |node: Option<NodeId>| node.and_then(|node| body_of[node]).map_or(links.len(), |body| index_of[body]);
    for collider in colliders {
        bodies[index(Some(collider.node))].colliders.push(collider);
    }
    for placement in scene.world().placements() {
        bodies[index(placement.node)].visuals.push(placement);
    }
    let rest = &mut bodies[links.len()];
    let masses = rest.colliders.iter().filter_map(|it| Some(place_mass(&it.shape.mass?, &it.shape.placement())));
    rest.mass = combined_mass(&Vec::from_iter(masses));
    bodies
}

/// The name of each body, and that of its joint.
fn name_all(bodies: &[Body], assets: &Assets) -> [Vec<String>; 2] {
    let is_articulated = bodies.iter().any(|body| body.joint.is_some_and(|joint| joint.kind != JointKind::Fixed));
    let is_alone = bodies.iter().filter(|body| body.is_written()).count() == 1;
    let mut taken = [UniqueNames::default(), UniqueNames::default()];
    taken[0].claim(WORLD);
    let mut names = [Vec::new(), Vec::new()];
    for body in bodies {
        let name = match assets.model_name() {
            _ if body.is_world() => WORLD.to_owned(),
            _ if !body.is_written() => String::new(),
            _ if is_articulated && body.is_link => taken[0].claim(body.name),
            WORLD if is_alone => "world_body".to_owned(),
            model if is_alone => model.to_owned(),
            _ => taken[0].claim(&assets.name(body.name)),
        };
        let own = body.joint.map(|joint| &joint.name).filter(|own| !own.is_empty());
        names[1].push(taken[1].claim(own.unwrap_or(&name)));
        names[0].push(name);
    }
    names
}

/// The `<worldbody>`, and those of the later sections that are not empty.
pub fn sections(scene: &Scene, links: &[Link], assets: &mut Assets) -> Result<Vec<Tag>> {
    let colliders = scene.placed_colliders()?;
    let bodies = sort_into_bodies(scene, links, &colliders);
    let [names, joint_names] = name_all(&bodies, assets);
    let mut writer = BodyWriter { scene, assets, geom_count: 0 };
    let mut elements = Vec::new();
    let mut depths: Vec<usize> = Vec::new();
    for (index, body) in bodies.iter().enumerate() {
        depths.push(body.parent.map_or(1, |parent| depths[parent] + 1));
        if depths[index] > MAX_NESTING {
            return Err(Error::cannot_hold(format!("MuJoCo reads no chain of more than {MAX_NESTING} links")));
        }
        let to_parent = body.parent.map_or(DAffine3::IDENTITY, |parent| bodies[parent].pose.inverse());
        let element = posed(Tag::new("body").with("name", &names[index]), &(to_parent * body.pose));
        elements.push(writer.fill(element, body, &joint_names[index])?);
    }
    let mut sections = vec![nest(&bodies, elements)];

    // MuJoCo keeps welded bodies apart, and also a parent and its child unless the parent is fixed to the world.
    let is_filtered = |a: usize, b: usize| {
        let hangs_on = |child: usize, parent: usize| {
            links[parent].is_moving
                && bodies[links[child].weld].parent.is_some_and(|it| links[it].weld == links[parent].weld)
        };
        links[a].weld == links[b].weld || hangs_on(a, b) || hangs_on(b, a)
    };
    let exclude = |[a, b]: [usize; 2]| Tag::new("exclude").with("body1", &names[a]).with("body2", &names[b]);
    let pairs = resting_pairs(scene, links, &colliders, is_filtered);
    let contact = Tag::new("contact").with_children(pairs.into_iter().map(exclude));
    let later = [contact].into_iter().chain(joints::sections(links, &joint_names));
    sections.extend(later.filter(|section| section.children().next().is_some()));
    Ok(sections)
}

/// The `<worldbody>`, with the element of each body inside that of its parent.
fn nest(bodies: &[Body], elements: Vec<Tag>) -> Tag {
    // Children come after their parents, so going backward finishes each before it is needed.
    let mut children = vec![Vec::new(); bodies.len()];
    let mut top = Vec::new();
    for (index, element) in elements.into_iter().enumerate().rev().filter(|&(index, _)| bodies[index].is_written()) {
        let element = element.with_children(std::mem::take(&mut children[index]).into_iter().rev());
        match bodies[index].parent {
            Some(parent) => children[parent].push(element),
            None if bodies[index].is_world() => {
                top.extend(Vec::from_iter(element.children().cloned()).into_iter().rev())
            }
            None => top.push(element),
        }
    }
    Tag::new("worldbody").with_children(top.into_iter().rev())
}

struct BodyWriter<'a, 'b> {
    scene: &'a Scene,
    assets: &'a mut Assets<'b>,
    geom_count: usize,
}

impl BodyWriter<'_, '_> {
    /// `element` with the joint, the mass and the geoms of `body`.
    fn fill(&mut self, mut element: Tag, body: &Body, joint_name: &str) -> Result<Tag> {
        match (body.joint, body.motion) {
            (Some(joint), _) => element = element.with_children(joints::elements(joint, joint_name)),
            (None, Motion::Static) => {}
            (None, Motion::Kinematic) => element.set("mocap", true),
            (None, Motion::Dynamic) => element.push(Tag::new("freejoint").with("name", joint_name)),
        }
        if let Some(mass) = &body.mass {
            element.push(self.inertial(mass, body));
        }
        let to_body = body.pose.inverse();
        for collider in &body.colliders {
            let mut geom = self.collider(collider, &to_body, body.is_link)?;
            if body.is_link && body.mass.is_none() {
                // MuJoCo would work out a mass for the link.
                geom.set("mass", 0);
            }
            if !body.visuals.is_empty() || (body.is_link && !self.scene.meshes.is_empty()) {
                geom.set("group", HIDDEN_COLLIDER_GROUP);
            }
            element.push(geom);
        }
        for placement in &body.visuals {
            for index in 0..self.scene.meshes[placement.mesh].surfaces.len() {
                let Some(geom) = self.assets.visual(placement.mesh, index, &(to_body * placement.world))? else {
                    continue;
                };
                let geom = geom.with("contype", 0).with("conaffinity", 0).with("mass", 0);
                element.push(geom.with("group", VISUAL_GROUP));
            }
        }
        Ok(element)
    }

    fn inertial(&mut self, mass: &MassProperties, body: &Body) -> Tag {
        /// The moments of a thin plate only just satisfy the triangle inequality, which rounding must not break.
        const MARGIN: f64 = 1e-9;
        let (moments, rotation) = nearest_principal_frame(mass);
        let lacking = (MIN_INERTIA - moments.min_element()).max(0.0);
        if lacking > 0.0 && body.motion == Motion::Dynamic && !body.is_link {
            let message = format!("MuJoCo needs more inertia than it has, so {lacking:.1e} kg m² is added");
            self.assets.warnings.add_at(Code::Repaired, format!("body '{}'", body.name), message);
        }
        let excess = 2.0 * moments.max_element() - (1.0 - MARGIN) * moments.element_sum();
        turned(Tag::new("inertial").with_numbers("pos", mass.center.map(without_rounding)), rotation)
            .with("mass", mass.mass.max(MIN_INERTIA))
            .with_numbers("diaginertia", (moments + lacking.max(excess)).to_array())
    }

    fn collider(&mut self, collider: &PlacedCollider, to_body: &DAffine3, is_on_link: bool) -> Result<Tag> {
        let shape = &collider.shape;
        let mut pose = *to_body * shape.placement();
        let geom = Tag::new("geom").with("name", self.assets.name(&format!("{}_{}", shape.name, self.geom_count)));
        self.geom_count += 1;
        let geom = match shape.geometry {
            Geometry::Convex(ref hull) => geom.with("type", "mesh").with("mesh", self.assets.hull(&shape.name, hull)?),
            Geometry::TriangleMesh(ref mesh) if is_on_link => {
                // MuJoCo would take the hull itself, but refuses a mesh that is flat.
                let count = mesh.vertices.len().max(8);
                let (hull, _) =
                    convex_hull(bytemuck::cast_slice(&mesh.vertices), &HullOptions::with_limits(count, 2 * count))
                        .map_err(|_| Error::cannot_hold(format!("'{}' has no convex hull", shape.name)))?;
                geom.with("type", "mesh").with("mesh", self.assets.hull(&shape.name, &hull)?)
            }
            Geometry::TriangleMesh(_) | Geometry::Cloth(_) => {
                let kind = shape.geometry.kind();
                let message = format!("'{}' is a {kind}, and MuJoCo collides only with convex shapes", shape.name);
                return Err(Error::cannot_hold(message).with_remedy(Remedy::Set(Setting::Shape, "convex".to_owned())));
            }
            ref primitive => as_primitive(geom, primitive, &mut pose),
        };
        Ok(match collider.friction {
            // A contact takes the higher friction of its two geoms, unless one has priority.
            Some(friction) => posed(geom, &pose).with("friction", friction).with("priority", 1),
            None => posed(geom, &pose),
        })
    }
}
