//! Reads the links and the joints of a robot, and checks that they form a tree.

use foldhash::HashMap;
use mesh_core::{Carried, Code, JointKind, LocalTransform, Motion, Node, NodeId, RigidBody, Scene, Warnings, counted};

use super::carried::{File, Origin};
use super::values::{invalid, origin_of, required};
use super::{WORLD, geometry, inertial, joint, material, read_meshes, read_shapes, xacro};
use crate::text::{REENCODED, excerpt};
use crate::xml::{Document, Tag};
use crate::{Assets, Error, ReadOptions, Result, Source, decode_text};

/// The deepest element that is read is the `<mesh>` in the `<geometry>` in the `<visual>` in a `<link>`.
const LEVELS: usize = 4;

fn parse(source: &Source, options: &ReadOptions) -> Result<File> {
    let bytes = source.all()?;
    let text = decode_text(&bytes);
    let document = Document::parse(&text, &options.limits)?;
    let root = &document.root;
    if root.name != "robot" {
        return Err(
            Error::invalid(format!("it starts with <{}>, not <robot>", excerpt(root.name))).at(document.place(root))
        );
    }
    let around = [&text[..root.span.start], &text[root.span.end..]].map(str::to_owned);
    Ok(File { around, robot: Tag::copy_of(root, &document, LEVELS), folder_uri: None })
}

/// Each `<visual>` and `<collision>`.
pub fn shapes_in(robot: &Tag) -> impl Iterator<Item = &Tag> {
    let all = robot.children_named("link").flat_map(Tag::children);
    all.filter(|tag| ["visual", "collision"].contains(&&tag.name[..]))
}

fn mesh_names(robot: &Tag) -> impl Iterator<Item = &str> {
    shapes_in(robot).filter_map(|shape| geometry::shape_of(shape)?.attribute("filename"))
}

/// Looks for every mesh and texture, so that `assets` knows them.
pub fn follow_references(source: &Source, assets: &Assets) {
    let Ok(File { robot, .. }) = parse(source, &ReadOptions::default()) else { return };
    for file in std::collections::BTreeSet::from_iter(mesh_names(&robot)) {
        read_meshes::follow_references(file, assets);
    }
    let materials = shapes_in(&robot).chain([&robot]).flat_map(|holder| holder.children_named("material"));
    for file in materials.filter_map(material::texture_of) {
        _ = assets.find_robot_texture(file);
    }
}

pub fn read(source: &Source, assets: &Assets, options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    let mut file = parse(source, options)?;
    let robot = &file.robot;
    xacro::require_expanded(robot)?;
    if options.for_replacing
        && encoding_rs::Encoding::for_bom(&source.slice(0, 3)?).is_none()
        && str::from_utf8(&source.all()?).is_err()
    {
        warnings.add(Code::Renamed, format!("its text {REENCODED}"));
    }
    // STL is the usual mesh of a robot, and is shaded flat.
    let mut scene = Scene { flat_without_normals: true, ..Scene::default() };
    let links = add_links(robot, &mut scene)?;
    add_joints(robot, &links, &mut scene)?;
    add_mimics(robot, &mut scene, warnings)?;
    hold_roots(robot, &mut scene, options, warnings);
    read_shapes::add_all(robot, &mut scene, assets, options, warnings)?;
    scene.set_joint_values(&vec![0.0; scene.joints.len()]);

    if options.for_replacing && mesh_names(robot).any(|name| name.starts_with("package://")) {
        file.folder_uri = assets.folder_uri();
    }
    scene.carried = Carried::new(file);
    Ok(scene)
}

/// Adds a node for each link, in the order of the file, and returns them by name.
fn add_links<'a>(robot: &'a Tag, scene: &mut Scene) -> Result<HashMap<&'a str, NodeId>> {
    let mut links = HashMap::default();
    for tag in robot.children_named("link") {
        let name = required(tag, "name")?;
        let body = RigidBody { motion: Motion::Dynamic, mass: inertial::read(tag)?, is_link: true };
        let carried = Carried::new(Origin::of(tag));
        let node = Node { name: name.to_owned(), body: Some(Box::new(body)), carried, ..Node::default() };
        if links.insert(name, scene.add_node(None, node)).is_some() {
            return Err(invalid(tag, format!("there is a second link called '{}'", excerpt(name))));
        }
    }
    if links.is_empty() { Err(invalid(robot, "the robot has no <link>")) } else { Ok(links) }
}

fn add_joints(robot: &Tag, links: &HashMap<&str, NodeId>, scene: &mut Scene) -> Result<()> {
    let tags = Vec::from_iter(robot.children_named("joint"));
    let mut joint_of = vec![None; scene.nodes.len()];
    for (index, &tag) in tags.iter().enumerate() {
        let name = excerpt(tag.attribute("name").unwrap_or_default());
        let link = |role: &str| {
            let end = tag.child(role).ok_or_else(|| invalid(tag, format!("joint '{name}' has no <{role}>")))?;
            let link = required(end, "link")?;
            let unknown =
                || invalid(end, format!("the {role} of joint '{name}' is the unknown link '{}'", excerpt(link)));
            links.get(link).copied().ok_or_else(unknown)
        };
        let (parent, child) = (link("parent")?, link("child")?);
        if joint_of[child].replace(index).is_some() {
            let link = excerpt(&scene.nodes[child].name);
            return Err(invalid(
                tag,
                format!("joint '{name}' gives link '{link}' a second parent, which closes a cycle"),
            ));
        }
        scene.nodes[parent].children.push(child);
        scene.nodes[child].transform = LocalTransform::of(&origin_of(tag)?);
        scene.joints.push(joint::read(tag, parent, child)?);
    }
    match find_cycle(tags.len(), |joint| joint_of[scene.joints[joint].parent]) {
        Some(joint) => {
            let [name, link] =
                [&scene.joints[joint].name, &scene.nodes[scene.joints[joint].child].name].map(|it| excerpt(it));
            Err(invalid(tags[joint], format!("joint '{name}' closes a cycle: link '{link}' is its own ancestor")))
        }
        None => Ok(()),
    }
}

/// Ties the joints that mimic another to it. A `<mimic>` on a fixed joint, or of one, means nothing.
fn add_mimics(robot: &Tag, scene: &mut Scene, warnings: &mut Warnings) -> Result<()> {
    let tags = Vec::from_iter(robot.children_named("joint"));
    let by_name = HashMap::from_iter(tags.iter().enumerate().rev().map(|(index, tag)| (tag.attribute("name"), index)));
    let mut leaders = vec![None; tags.len()];
    for (index, tag) in tags.iter().enumerate() {
        let Some(mimic) = tag.child("mimic").filter(|_| scene.joints[index].kind.has_value()) else { continue };
        let name = required(mimic, "joint")?;
        match by_name.get(&Some(name)) {
            Some(&leader) if scene.joints[leader].kind.has_value() => {
                scene.joints[index].mimic = Some(joint::read_mimic(mimic, scene.joints[leader].child)?);
                leaders[index] = Some(leader);
            }
            Some(_) => {}
            None => warnings.add_at(
                Code::Suspicious,
                &mimic.place,
                format!("there is no joint '{}' to mimic", excerpt(name)),
            ),
        }
    }
    if let Some(joint) = find_cycle(tags.len(), |joint| leaders[joint]) {
        let message =
            format!("joint '{}' closes a cycle of joints that mimic each other", excerpt(&scene.joints[joint].name));
        return Err(invalid(tags[joint], message));
    }
    let mut values = scene.with_followers(&vec![0.0; tags.len()]).into_iter();
    match values.position(|value| !(value as f32).is_finite()) {
        Some(joint) => Err(invalid(tags[joint], "the joints that it mimics multiply to more than a number can hold")),
        None => Ok(()),
    }
}

/// One of `count` items from which following `next` leads back to it, if there is one.
fn find_cycle(count: usize, next: impl Fn(usize) -> Option<usize>) -> Option<usize> {
    let mut reached_from = vec![None; count];
    for first in 0..count {
        let mut at = Some(first);
        while let Some(item) = at.filter(|&item| reached_from[item].is_none()) {
            reached_from[item] = Some(first);
            at = next(item);
        }
        if let Some(item) = at.filter(|&item| reached_from[item] == Some(first)) {
            return Some(item);
        }
    }
    None
}

/// Decides what holds each root, which a URDF says only by custom.
fn hold_roots(robot: &Tag, scene: &mut Scene, options: &ReadOptions, warnings: &mut Warnings) {
    let roots = scene.roots();
    if let [first, second, ..] = roots[..] {
        let [first, second] = [first, second].map(|root| excerpt(&scene.nodes[root].name));
        let message = format!("{} have no parent, such as '{first}' and '{second}'", counted(roots.len(), "link"));
        warnings.add(Code::Suspicious, message);
    }
    let is_articulated = scene.joints.iter().any(|joint| joint.kind != JointKind::Fixed);
    let has_mass = scene.nodes.iter().any(|node| node.body.as_ref().is_some_and(|body| body.mass.is_some()));
    let tags = Vec::from_iter(robot.children_named("link"));
    for root in roots {
        let node = &mut scene.nodes[root];
        let Some(body) = &mut node.body else { continue };
        // Bullet's files pin a root by giving it a mass of 0.
        let is_pinned = node.name == WORLD || (body.mass.is_none() && tags[root].child("inertial").is_some());
        let is_loose_object = has_mass && !is_articulated && !is_pinned;
        if !is_loose_object && !options.floating_base {
            body.motion = Motion::Static;
        }
    }
}
