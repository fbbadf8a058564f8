//! Sorts a scene's triangles into the sources of shapes: all in one, node by node, or as an artist named them.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use glam::{DAffine3, DQuat, DVec3};
use mesh_core::far::KEPT_DISTANCE;
use mesh_core::{
    Code, ErrorKind, MeshId, NodeId, Placement, Remedy, Scene, Setting, Surface, Topology, Trs, Warning, Warnings,
    counted,
};
use mesh_ops::Selection;
use mesh_ops::posed::{self, Placed};
use mesh_ops::proxy_names;

use crate::roles::{NodeRole, node_roles};
use crate::source::{Source, connected_parts};
use crate::{Error, Kind, Options, Result};

/// Decides which instances of meshes are cooked, and in which coordinates.
struct Sorter<'a> {
    scene: &'a Scene,
    options: &'a Options,
    roles: Vec<NodeRole>,
    world_transforms: Vec<DAffine3>,
}

impl Sorter<'_> {
    fn proxy_of(&self, node: Option<NodeId>) -> Option<NodeId> {
        self.roles[node?].proxy
    }

    /// Whether the engine renders the proxy that `node` belongs to; `None` if it belongs to none.
    fn is_drawn_proxy(&self, node: Option<NodeId>) -> Option<bool> {
        let proxy = self.proxy_of(node)?;
        Some(proxy_names::parse(&self.scene.nodes[proxy].name)?.is_drawn)
    }

    fn is_cooked(&self, node: Option<NodeId>) -> bool {
        let options = self.options;
        let is_wanted_kind = match self.is_drawn_proxy(node) {
            None => !options.authored,
            Some(true) => !options.skip_drawn_proxies,
            Some(false) => options.authored || !options.skip_proxies,
        };
        is_wanted_kind && node.is_none_or(|node| self.roles[node].is_selected())
    }

    /// The coordinates in which an instance is cooked; `None` if it is not cooked. A shape of its own takes its node's
    /// translation and rotation, and only the scale is baked.
    fn frame_of(&self, placement: &Placement) -> Option<DAffine3> {
        if !self.is_cooked(placement.node) {
            return None;
        }
        let world = if !self.options.per_node || placement.skin.is_some() {
            None
        } else if self.options.authored {
            self.proxy_of(placement.node).map(|proxy| &self.world_transforms[proxy])
        } else {
            Some(&placement.world)
        };
        Some(world.map_or(DAffine3::IDENTITY, Trs::rigid_part))
    }

    fn warn_of_skipped_proxies(&self, node_count: usize, warnings: &mut Warnings) {
        for (index, node) in self.scene.nodes[..node_count].iter().enumerate() {
            let is_drawn_proxy = self.is_drawn_proxy(Some(NodeId(index))) == Some(true);
            if is_drawn_proxy && self.roles[index].is_selected() && node.mesh.is_some() {
                let message = "its name already has Godot make a collider, so it gets no second one";
                warnings.add_at(Code::Skipped, format!("node '{}'", node.name), message);
            }
        }
    }

    /// Groups the selected surfaces into sources. `origin` is added to their translations.
    fn sources(&self, selection: &Selection, origin: DVec3) -> Result<Vec<Source>> {
        let Self { scene, options, .. } = *self;
        // Of the instances that look alike in their own coordinates, only the first is copied.
        let view = scene.world();
        // Lazily, so that too many instances are refused before they are all looked at.
        let firsts = LazyLock::new(|| {
            let mut firsts = HashMap::default();
            for (index, placement) in view.placements().enumerate() {
                if let Some(look) = self.look_of(&placement) {
                    firsts.entry(look).or_insert((index, placement.node, placement.world));
                }
            }
            firsts
        });
        let original_of = |placement: &Placement| {
            let (index, node, world) = firsts[&self.look_of(placement)?];
            (node != placement.node || world != placement.world).then_some(index)
        };
        let frame_of = |placement: &Placement| self.frame_of(placement).filter(|_| original_of(placement).is_none());
        let all_placed = posed::surfaces_in(scene, selection, frame_of)?;
        if options.per_bone {
            return crate::bones::sources(scene, &all_placed, options, origin);
        }
        let (sources, placements) = self.grouped(all_placed, origin);
        if firsts.is_empty() {
            return Ok(sources);
        }

        let mut all = Vec::new();
        for (index, placement) in view.placements().enumerate() {
            let Ok(place) = placements.binary_search(&original_of(&placement).unwrap_or(index)) else { continue };
            let mut source = sources[place].clone();
            if let Some(frame) = self.frame_of(&placement) {
                source.name = self.name_of(placement.node, &source.surfaces[0]).to_owned();
                source.translation = frame.translation + origin;
                source.rotation = DQuat::from_mat3(&frame.matrix3).normalize();
                source.nodes = Vec::from_iter(placement.node);
            }
            all.push(source);
        }
        Ok(all)
    }

    /// What decides the shape of an instance that is cooked in its own coordinates: its mesh, and its scale but for
    /// rounding. `None` for any other, and for one that is deformed.
    fn look_of(&self, placement: &Placement) -> Option<(MeshId, u32, [i32; 9])> {
        const STEPS: f64 = 1e7;
        let is_rigid = placement.skin.is_none() && placement.morph_weights.iter().all(|&weight| weight == 0.0);
        if !self.options.per_node || self.options.authored || self.options.per_bone || !is_rigid {
            return None;
        }
        let scale = (self.frame_of(placement)?.matrix3.transpose() * placement.world.matrix3).to_cols_array();
        let size = scale.into_iter().map(f64::abs).fold(0.0, f64::max);
        Some((placement.mesh, (size as f32).to_bits(), scale.map(|entry| (entry / size * STEPS).round() as i32)))
    }

    fn name_of<'a>(&'a self, node: Option<NodeId>, surface: &'a Surface) -> &'a str {
        let names = [node.map_or("", |node| &self.scene.nodes[node].name), &surface.name, &self.options.name];
        names.into_iter().find(|name| !name.is_empty()).unwrap_or_default()
    }

    /// The sources that `all_placed` make, and the index of the placement that each starts with.
    fn grouped(&self, all_placed: Vec<Placed>, origin: DVec3) -> (Vec<Source>, Vec<usize>) {
        let Self { scene, options, .. } = *self;
        let mut sources: Vec<Source> = Vec::new();
        let mut placements = Vec::new();
        let mut index_of_key = HashMap::default();
        for mut placed in all_placed {
            if placed.surface.element_count() == 0 {
                continue;
            }
            let proxy = if options.authored { self.proxy_of(placed.node) } else { None };
            let is_one_per_instance = match proxy {
                Some(node) => scene.nodes[node].instances.is_some(),
                None => options.per_node,
            };
            let key = (
                proxy.map_or(0, NodeId::index),
                if is_one_per_instance { placed.placement } else { 0 },
                placed.frame.translation.to_array().map(f64::to_bits),
            );
            let index = *index_of_key.entry(key).or_insert(sources.len());
            if index == sources.len() {
                let name = self.name_of(proxy.or(placed.node), &placed.surface);
                placements.push(placed.placement);
                sources.push(Source {
                    name: name.to_owned(),
                    kind: proxy.and(proxy_names::parse(name)).map_or(options.kind, |proxy| proxy.kind.into()),
                    translation: placed.frame.translation + origin,
                    rotation: DQuat::from_mat3(&placed.frame.matrix3).normalize(),
                    surfaces: Arc::new(Vec::with_capacity(1)),
                    origins: Vec::new(),
                    nodes: Vec::new(),
                });
            }
            placed.surface.drop_unused();
            Arc::make_mut(&mut sources[index].surfaces).push(placed.surface);
            sources[index].origins.push(placed.number);
            sources[index].nodes.extend(placed.node);
        }
        (sources, placements)
    }
}

/// The sources of the shapes that `options` ask for, from the selected surfaces. There is at least one.
pub fn gather(scene: &Scene, selection: &Selection, options: &Options, warnings: &mut Warnings) -> Result<Vec<Source>> {
    let mut roles = node_roles(scene, options)?;
    let node_count = scene.nodes.len();
    // A far scene is cooked about its own centre, and the shapes' translations take the offset.
    let origin = scene.far_origin();
    let has_far_part = scene.has_far_part();
    let mut scene = Cow::Borrowed(scene);
    if has_far_part {
        // With 64-bit positions, the rounding can be measured afterwards.
        for surface in scene.to_mut().surfaces_mut() {
            surface.widen_positions();
        }
        scene.to_mut().measure_from(origin);
        roles.resize(scene.nodes.len(), NodeRole::PLAIN);
    }
    let sorter = Sorter { scene: &scene, options, roles, world_transforms: scene.world_transforms() };
    if options.skip_drawn_proxies {
        sorter.warn_of_skipped_proxies(node_count, warnings);
    }

    let mut sources = sorter.sources(selection, origin)?;
    for source in &mut sources {
        source.nodes.dedup();
        source.nodes.retain(|node| node.index() < node_count);
    }
    if sources.is_empty() && options.authored {
        let message = "no node is named as a collision proxy, like UCX_Chair_00 or Chair-colonly";
        return Err(Error::new(ErrorKind::NoMatch, message));
    }
    if has_far_part {
        check_rounding(&sources, options, warnings)?;
    }
    drop_what_is_not_triangles(&mut sources, warnings)?;

    if !options.authored {
        return Ok(sources);
    }
    let mut split = Vec::new();
    for source in sources {
        if proxy_names::parse(&source.name).is_some_and(|proxy| proxy.splits && proxy.kind == proxy_names::Kind::Convex)
        {
            split.extend(connected_parts(source));
        } else {
            split.push(source);
        }
    }
    Ok(split)
}

/// Refuses or warns if a far scene is so wide that 32-bit positions round it about any centre.
fn check_rounding(sources: &[Source], options: &Options, warnings: &mut Warnings) -> Result<()> {
    let mut rounding = 0.0;
    for surface in sources.iter().flat_map(|source| source.surfaces.iter()) {
        for (row, position) in surface.positions.iter().enumerate() {
            rounding = (surface.position(row) - position.as_dvec3()).abs().max_element().max(rounding);
        }
    }
    if rounding > KEPT_DISTANCE {
        let message = format!("it is so wide that a shape rounds its positions by up to {rounding:.1e}");
        let mut surfaces = sources.iter().flat_map(|source| source.surfaces.iter());
        if !options.allow_rounding && surfaces.any(Surface::is_distorted_by_rounding) {
            return Err(Error::cannot_hold(message)
                .with_remedy(Remedy::Use(Setting::PerNode))
                .with_remedy(Remedy::Allow(vec![Code::PrecisionLoss])));
        }
        warnings.push(Warning::new(Code::PrecisionLoss, message).with_remedy(Remedy::Use(Setting::PerNode)));
    }
    Ok(())
}

/// Leaves lines and points out of the sources whose kind is made from triangles. Fails if no source is left.
fn drop_what_is_not_triangles(sources: &mut Vec<Source>, warnings: &mut Warnings) -> Result<()> {
    let mut dropped = 0;
    for source in sources
        .iter_mut()
        .filter(|source| matches!(source.kind, Kind::Trimesh | Kind::Cloth | Kind::Decompose | Kind::Primitives))
    {
        let is_dropped = |surface: &Surface| surface.topology != Topology::Triangles;
        if source.surfaces.iter().any(is_dropped) {
            let others = Arc::make_mut(&mut source.surfaces).extract_if(.., |surface| is_dropped(surface));
            dropped += others.map(|surface| surface.element_count()).sum::<usize>();
        }
    }
    sources.retain(|source| !source.surfaces.is_empty());
    if dropped > 0 {
        warnings.add(
            Code::LostGeometry,
            format!("only triangles are cooked, which leaves out {}", counted(dropped, "other element")),
        );
    }
    if sources.is_empty() { Err(Error::no_geometry()) } else { Ok(()) }
}

impl From<proxy_names::Kind> for Kind {
    fn from(kind: proxy_names::Kind) -> Self {
        match kind {
            proxy_names::Kind::Trimesh => Self::Trimesh,
            proxy_names::Kind::Convex => Self::Convex,
            proxy_names::Kind::Box => Self::Box,
            proxy_names::Kind::Sphere => Self::Sphere,
            proxy_names::Kind::Capsule => Self::Capsule,
        }
    }
}
