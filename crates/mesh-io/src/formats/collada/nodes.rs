//! Builds the node hierarchy. Each `<instance_node>` gets a copy of the nodes that it names.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use mesh_core::{Code, Limits, LocalTransform, Node, NodeId, Scene};

use super::document::{Document, Xml, child_at, name_of};
use super::transforms::Transforms;
use crate::text::excerpt;
use crate::{Error, Result};

/// A `<node>`, read once however many copies it has.
pub struct Template<'a> {
    pub element: Xml<'a>,
    pub transforms: Transforms<'a>,
    local: LocalTransform,
    /// Its child nodes, each with whether it is there by an `<instance_node>`.
    children: Vec<(Xml<'a>, bool)>,
    /// Its instances of geometries, controllers, cameras and lights.
    pub instances: Vec<Xml<'a>>,
}

/// A node of the scene, with where it came from.
pub struct Placed<'a> {
    pub template: Rc<Template<'a>>,
    /// The top node of the copy that it is part of; the first node if it is in no copy.
    pub copy: NodeId,
    /// One past the id of its last descendant. Descendants directly follow their ancestor.
    pub end: usize,
}

/// The nodes that stand for a `<node>`. They are the first of the scene, in the same order.
#[derive(Default)]
pub struct Hierarchy<'a> {
    pub nodes: Vec<Placed<'a>>,
    /// The nodes that have each value of the attributes `id`, `sid` and `name`, ascending.
    by_attribute: HashMap<(&'static str, &'a str), Vec<NodeId>>,
}

enum Visit<'a> {
    Enter { element: Xml<'a>, parent: Option<NodeId>, starts_copy: bool },
    Leave(NodeId),
}

impl<'a> Hierarchy<'a> {
    /// Adds the nodes of the visual scene that the file shows.
    pub fn read(document: &Document<'a>, scene: &mut Scene, limits: &Limits) -> Result<Self> {
        let mut hierarchy = Self::default();
        let named = child_at(document.root, &["scene", "instance_visual_scene"]);
        let shown = named.and_then(|instance| document.follow(instance, "url", "visual_scene"));
        let Some(shown) = shown.or_else(|| document.library("library_visual_scenes", "visual_scene").next()) else {
            return Ok(hierarchy);
        };
        let enter = |parent, &(element, starts_copy): &(Xml<'a>, bool)| Visit::Enter { element, parent, starts_copy };
        let mut stack: Vec<Visit> = child_nodes(document, shown).iter().rev().map(|root| enter(None, root)).collect();
        let mut templates = HashMap::<usize, Rc<Template>>::default();
        let mut ancestors = HashSet::default();
        while let Some(visit) = stack.pop() {
            let (element, parent, starts_copy) = match visit {
                Visit::Enter { element, parent, starts_copy } => (element, parent, starts_copy),
                Visit::Leave(node) => {
                    hierarchy.nodes[node.0].end = scene.nodes.len();
                    ancestors.remove(&hierarchy.nodes[node.0].template.element.span.start);
                    continue;
                }
            };
            let name = name_of(element);
            if !ancestors.insert(element.span.start) {
                return Err(
                    document.invalid(element, format!("the node '{}' holds an instance of itself", excerpt(name)))
                );
            }
            if ancestors.len() > limits.depth {
                return Err(Error::too_deep(limits));
            }
            let template = match templates.get(&element.span.start) {
                Some(template) => template.clone(),
                None => Rc::new(Template::read(document, element)?),
            };
            templates.insert(element.span.start, template.clone());
            // Instances of instances multiply, and each geometry, camera or light may need a node of its own.
            document.spend(
                element,
                1 + template.instances.len(),
                size_of::<Node>() + size_of::<Placed>() + name.len(),
            )?;

            let node =
                scene.add_node(parent, Node { name: name.to_owned(), transform: template.local, ..Node::default() });
            for key in ["id", "sid", "name"] {
                if let Some(value) = element.attribute(key) {
                    hierarchy.by_attribute.entry((key, value)).or_default().push(node);
                }
            }
            stack.push(Visit::Leave(node));
            stack.extend(template.children.iter().rev().map(|child| enter(Some(node), child)));
            let copy = if starts_copy { node } else { parent.map_or(NodeId(0), |it| hierarchy.nodes[it.0].copy) };
            hierarchy.nodes.push(Placed { template, copy, end: 0 });
        }
        Ok(hierarchy)
    }

    /// The nodes whose attribute `key` is `value`.
    pub fn all_with(&self, key: &'static str, value: &'a str) -> &[NodeId] {
        self.by_attribute.get(&(key, value)).map_or(&[], Vec::as_slice)
    }

    /// The first such node among `root` and its descendants.
    pub fn below(&self, root: NodeId, key: &'static str, value: &'a str) -> Option<NodeId> {
        let all = self.all_with(key, value);
        all.get(all.partition_point(|node| node.0 < root.0)).copied().filter(|node| node.0 < self.nodes[root.0].end)
    }

    /// The first such node, preferably in the same copy as `user`.
    pub fn near(&self, user: NodeId, key: &'static str, value: &'a str) -> Option<NodeId> {
        self.below(self.nodes[user.0].copy, key, value).or(self.all_with(key, value).first().copied())
    }
}

impl<'a> Template<'a> {
    fn read(document: &Document<'a>, element: Xml<'a>) -> Result<Self> {
        const INSTANCES: [&str; 4] = ["instance_geometry", "instance_controller", "instance_camera", "instance_light"];
        if element.child("asset").is_some_and(|asset| asset.child("unit").or(asset.child("up_axis")).is_some()) {
            document.warn(Code::IgnoredInput, element, "a node states a unit or an up axis, and the file's are used");
        }
        let transforms = Transforms::read(document, element)?;
        let instances = element.children.iter().filter(|child| INSTANCES.contains(&child.name)).collect();
        Ok(Self { element, local: transforms.local(), transforms, children: child_nodes(document, element), instances })
    }
}

fn child_nodes<'a>(document: &Document<'a>, parent: Xml<'a>) -> Vec<(Xml<'a>, bool)> {
    let mut children = Vec::new();
    for child in &parent.children {
        match child.name {
            "node" => children.push((child, false)),
            "instance_node" => children.extend(document.follow(child, "url", "node").map(|node| (node, true))),
            _ => {}
        }
    }
    children
}
