//! Writes a scene as a robot: a link for each rigid body, and one for all that belongs to none.

use foldhash::HashMap;
use glam::DAffine3;
use mesh_core::{Code, Joint, JointKind, Link, Motion, NodeId, Placement, Scene, UniqueNames, Warnings};
use mesh_geom::mass::combined_mass;
use mesh_geom::transform_shape::place_mass;
use mesh_shapes::MassProperties;

use super::carried::{File, Origin};
use super::read_shapes::friction_of;
use super::values::set_origin;
use super::write_meshes::MeshFiles;
use super::write_shapes::ShapeWriter;
use super::{WORLD, inertial, joint, material};
use crate::xml::Tag;
use crate::{Result, Sink, WriteOptions};

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"utf-8\"?>";

/// A link as it is written.
struct Part<'a> {
    tag: Tag,
    name: String,
    /// Its node. Links are written in their order, which is that of the file that they came from.
    node: Option<NodeId>,
    pose: DAffine3,
    /// In the coordinates of `pose`.
    mass: Option<MassProperties>,
    motion: Motion,
    /// The index of its parent, and its joint.
    mount: Option<(usize, Joint)>,
    visuals: Vec<Placement<'a>>,
    /// The nodes with its colliders.
    collisions: Vec<NodeId>,
}

impl Part<'_> {
    fn new(name: &str) -> Self {
        Self {
            tag: Tag::new("link"),
            name: name.to_owned(),
            node: None,
            pose: DAffine3::IDENTITY,
            mass: None,
            motion: Motion::Static,
            mount: None,
            visuals: Vec::new(),
            collisions: Vec::new(),
        }
    }
}

pub fn write(scene: &Scene, sink: &mut dyn Sink, options: &WriteOptions, warnings: &mut Warnings) -> Result<()> {
    let stem = sink.location().map_or("robot", |(_, stem)| stem).to_owned();
    let source = scene.carried.get::<File>();
    let mut robot = source.map_or_else(|| Tag::new("robot").with("name", &stem), |source| source.robot.clone());
    if !options.replaces_source {
        robot.retain_children(|tag| {
            if tag.name == "material" {
                material::remove_texture(tag);
            }
            true
        });
    }
    let mut parts = sort_into_parts(scene);
    give_one_root(scene, &mut parts);
    make_names_unique(&mut parts, warnings);
    follow_renames(&mut robot, &parts);

    let folder_uri = source.and_then(|source| source.folder_uri.as_deref()).filter(|_| options.replaces_source);
    let files = MeshFiles::new(scene, folder_uri.unwrap_or_default(), sink, options, warnings);
    let mut shapes = ShapeWriter::new(scene, &robot, files, options.replaces_source);
    let worlds = scene.world_transforms();
    let mut in_order = Vec::from_iter(&parts);
    in_order.sort_by_key(|part| part.node);
    let links = in_order.into_iter().map(|part| link_tag(scene, part, &worlds, &mut shapes));
    robot.replace_children("link", links.collect::<Result<Vec<Tag>>>()?);
    robot.replace_children("joint", joint_tags(scene, &parts));

    let [before, after] = source.map_or(["\n", "\n"], |source| source.around.each_ref().map(String::as_str));
    Ok(write!(sink.main()?, "{}{robot}{}", prolog(before), markup_or(after, "\n"))?)
}

/// `text` if it may stand outside the robot, as comments may.
fn markup_or<'a>(text: &'a str, otherwise: &'a str) -> &'a str {
    let trimmed = text.trim();
    if trimmed.is_empty() || (trimmed.starts_with("<!") && trimmed.ends_with('>')) { text } else { otherwise }
}

/// What stood `before` the robot, after a declaration that suits UTF-8.
fn prolog(before: &str) -> String {
    let Some((first, (declaration, rest))) =
        before.split_once("<?xml ").and_then(|(it, rest)| Some((it, rest.split_once("?>")?)))
    else {
        return format!("{DECLARATION}{}", markup_or(before, "\n"));
    };
    let lowered = declaration.to_lowercase();
    let is_right = lowered.contains("utf-8") || !lowered.contains("encoding");
    let declaration = if is_right { format!("<?xml {declaration}?>") } else { DECLARATION.to_owned() };
    format!("{declaration}{}{}", markup_or(first, ""), markup_or(rest, "\n"))
}

/// A part for each link, after its parent, and then one for what belongs to none, if anything does.
fn sort_into_parts(scene: &Scene) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    let mut index_of = vec![0; scene.nodes.len()];
    for Link { body, mount, .. } in scene.links() {
        index_of[body.node] = parts.len();
        let node = &scene.nodes[body.node];
        let tag = Origin::tag_or_new(&node.carried, "link");
        let (pose, mass, motion) = (body.pose, body.mass, body.motion);
        parts.push(Part { tag, node: Some(body.node), pose, mass, motion, mount, ..Part::new(&node.name) });
    }
    let loose = parts.len();
    parts.push(Part::new("base_link"));
    let body_of = scene.bodies_of_nodes();
    let index = |node: Option<NodeId>| node.and_then(|node| body_of[node]).map_or(loose, |body| index_of[body]);
    let view = scene.world();
    for placement in view.placements() {
        parts[index(placement.node)].visuals.push(placement);
    }
    let mut loose_masses = Vec::new();
    for node in scene.shown_nodes().into_iter().filter(|&node| !scene.nodes[node].colliders.is_empty()) {
        parts[index(Some(node))].collisions.push(node);
        let masses =
            scene.nodes[node].colliders.iter().filter_map(|collider| collider.mass.filter(|_| body_of[node].is_none()));
        loose_masses.extend(masses.map(|mass| place_mass(&mass, &view.transforms()[node])));
    }
    parts[loose].mass = combined_mass(&loose_masses);
    parts.pop_if(|rest| rest.visuals.is_empty() && rest.collisions.is_empty() && loose > 0);
    parts
}

/// A URDF has one root, which stands at the origin. Several are joined to a link for the world, and so is a body that
/// must not move.
fn give_one_root(scene: &Scene, parts: &mut Vec<Part>) {
    let roots = Vec::from_iter((0..parts.len()).filter(|&index| parts[index].mount.is_none()));
    let is_held = |part: &Part| {
        let body = part.node.and_then(|node| scene.nodes[node].body.as_ref());
        body.is_some_and(|body| body.motion != Motion::Dynamic && !body.is_link)
    };
    let root = match roots[..] {
        [only] if !is_held(&parts[only]) => only,
        _ => roots.iter().copied().find(|&root| parts[root].name == WORLD).unwrap_or_else(|| {
            parts.push(Part::new(WORLD));
            parts.len() - 1
        }),
    };
    let part = &mut parts[root];
    part.mass = part.mass.map(|mass| place_mass(&mass, &part.pose));
    part.pose = DAffine3::IDENTITY;
    for other in roots.into_iter().filter(|&other| other != root) {
        let part = &mut parts[other];
        let kind = if part.motion == Motion::Dynamic { JointKind::Floating } else { JointKind::Fixed };
        // Nothing refers to this joint, so its nodes do not matter.
        part.mount = Some((root, Joint::new(kind, NodeId(usize::MAX), NodeId(usize::MAX))));
    }
}

fn make_names_unique(parts: &mut [Part], warnings: &mut Warnings) {
    let [mut links, mut joints] = [UniqueNames::default(), UniqueNames::default()];
    let mut claim = |taken: &mut UniqueNames, name: &mut String, fallback: &str, matters: bool| {
        let unique = taken.claim(if name.is_empty() { fallback } else { name });
        if matters && unique != *name {
            warnings.add(Code::Renamed, format!("the name '{name}' is taken, so '{unique}' is written"));
        }
        *name = unique;
    };
    for part in parts {
        claim(&mut links, &mut part.name, "link", part.tag.attribute("name").is_some());
        if let Some((_, joint)) = &mut part.mount {
            let has_name = !joint.name.is_empty();
            claim(&mut joints, &mut joint.name, &format!("{}_joint", part.name), has_name);
        }
    }
}

/// Has the elements that are not modelled follow the links and joints that they name, or go with them.
fn follow_renames(robot: &mut Tag, parts: &[Part]) {
    let old_names = |kind: &'static str| {
        let names = robot.children_named(kind).filter_map(|tag| tag.attribute("name"));
        HashMap::from_iter(names.map(|name| (name.to_owned(), None)))
    };
    let [mut links, mut joints] = ["link", "joint"].map(old_names);
    for part in parts.iter().rev() {
        links.extend(part.tag.attribute("name").map(|old| (old.to_owned(), Some(&part.name))));
        if let Some((_, joint)) = &part.mount {
            let old = Origin::named(&joint.carried, "joint").and_then(|origin| origin.tag.attribute("name"));
            joints.extend(old.map(|old| (old.to_owned(), Some(&joint.name))));
        }
    }
    let follow = |tag: &mut Tag, key: &str, tables: &[&HashMap<String, Option<&String>>]| {
        match tag.attribute(key).and_then(|old| tables.iter().find_map(|table| table.get(old))) {
            Some(Some(new)) => tag.set(key, new),
            Some(None) => return false,
            None => {}
        }
        true
    };
    robot.retain_children(|tag| match &tag.name[..] {
        "gazebo" => follow(tag, "reference", &[&links, &joints]),
        "transmission" | "ros2_control" => {
            let had_joints = tag.child("joint").is_some();
            tag.retain_children(|child| child.name != "joint" || follow(child, "name", &[&joints]));
            !had_joints || tag.child("joint").is_some()
        }
        _ => true,
    });
}

fn link_tag(scene: &Scene, part: &Part, worlds: &[DAffine3], shapes: &mut ShapeWriter) -> Result<Tag> {
    let mut tag = part.tag.clone().with("name", &part.name);
    let to_link = part.pose.inverse();
    inertial::set(&mut tag, part.mass.as_ref());
    let mut visuals = Vec::new();
    for placement in &part.visuals {
        visuals.extend(shapes.visuals(placement, &(to_link * placement.world))?);
    }
    tag.replace_children("visual", visuals);
    let mut collisions = Vec::new();
    for &node in &part.collisions {
        collisions.extend(shapes.collisions(node, &(to_link * worlds[node]))?);
    }
    tag.replace_children("collision", collisions);

    let mut frictions = part.collisions.iter().flat_map(|&node| &scene.nodes[node].colliders).map(|it| it.friction);
    if let Some(Some(friction)) = frictions.next() {
        if friction_of(&tag) != Ok(Some(friction)) {
            tag.child_mut("contact").child_mut("lateral_friction").set("value", friction);
        }
        if frictions.any(|other| other != Some(friction)) {
            let place = format!("link '{}'", part.name);
            shapes.files.warnings.add_at(Code::LostData, place, "URDF holds one friction for all its colliders");
        }
    }
    Ok(tag)
}

/// The elements of the joints, in the order of the scene's.
///
/// A URDF holds no pose. So where a joint has been moved, that becomes its zero, and its limits shift with it.
fn joint_tags(scene: &Scene, parts: &[Part]) -> Vec<Tag> {
    let mut mounted = Vec::from_iter(parts.iter().filter_map(|part| Some((part, part.mount.as_ref()?))));
    let order = scene.joints_of_nodes();
    mounted.sort_by_key(|(_, (_, joint))| order.get(joint.child.index()).copied().flatten());
    let names = HashMap::from_iter(mounted.iter().map(|(_, (_, joint))| (joint.child, &joint.name)));
    // At zero, a joint that mimics another stands at its offset.
    let at_zero = scene.with_followers(&vec![0.0; scene.joints.len()]);

    let mut tags = Vec::new();
    for &(part, (parent, joint)) in &mounted {
        let rest = order.get(joint.child.index()).copied().flatten().map_or(0.0, |index| at_zero[index]);
        let mut tag = Origin::tag_or_new(&joint.carried, "joint").with("name", &joint.name);
        tag.child_mut("parent").set("link", &parts[*parent].name);
        tag.child_mut("child").set("link", &part.name);
        set_origin(&mut tag, &(parts[*parent].pose.inverse() * part.pose * joint.motion(-rest)));
        let limits = joint.limits.map(|limits| limits.map(|limit| limit - (joint.value - rest)));
        joint::set(&mut tag, &Joint { limits, ..joint.clone() });
        match joint.mimic.and_then(|mimic| Some((mimic, names.get(&mimic.leader)?))) {
            Some((mimic, leader)) => joint::set_mimic(&mut tag, &mimic, leader),
            None => {
                let is_known = |name: &str| names.values().any(|known| *known == name);
                tag.retain_children(|it| it.name != "mimic" || it.attribute("joint").is_some_and(is_known));
            }
        }
        tags.push(tag);
    }
    tags
}
