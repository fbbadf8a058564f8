//! Sorts a scene's triangles into the sources of shapes: all in one, node by node, or as an artist named them.

use std::borrow::Cow;

use foldhash::HashMap;
use glam::{DAffine3, DQuat, DVec3, Vec3};
use mesh_core::far::KEPT_DISTANCE;
use mesh_core::{
    Code, ErrorKind, MaterialId, NodeId, Placement, Remedy, Scene, Setting, Stream, Surface, Topology, Trs, Warning,
    Warnings, counted,
};
use mesh_geom::UnionFind;
use mesh_geom::dedup::{first_equal_positions, look_up};
use mesh_ops::{Selection, posed};

use crate::{Error, Kind, Options, Result, proxy_names};

/// What one shape is cooked from, in the shape's own coordinates.
#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub kind: Kind,
    pub translation: DVec3,
    pub rotation: DQuat,
    pub surfaces: Vec<Surface>,
    /// The number of each among the scene's, which instances share.
    pub origins: Vec<usize>,
}

/// The triangles of a source as one list.
pub struct Soup {
    pub positions: Stream<Vec3>,
    pub indices: Stream<u32>,
}

impl Source {
    pub fn no_hull_error(&self) -> Error {
        Error::refused(format!("no valid hull of '{}' was found within the limits", self.name))
    }

    pub fn triangle_surfaces(&self) -> impl Iterator<Item = &Surface> {
        self.surfaces.iter().filter(|surface| !surface.triangles().is_empty())
    }

    pub fn soup(&self) -> Soup {
        let mut surfaces = self.triangle_surfaces();
        let first = surfaces.next().cloned().unwrap_or_default();
        let mut soup = Soup { positions: first.positions, indices: first.position_indices };
        for surface in surfaces {
            let offset = soup.positions.len() as u32;
            soup.indices.edit().extend(surface.position_indices.iter().map(|index| offset + index));
            soup.positions.edit().extend_from_slice(&surface.positions);
        }
        soup
    }

    /// Those of its surfaces, in the order of the shape's list.
    pub fn materials(&self) -> Vec<Option<MaterialId>> {
        let mut materials: Vec<Option<MaterialId>> = self.surfaces.iter().map(|surface| surface.material).collect();
        materials.sort_unstable_by_key(|material| material.map_or(usize::MAX, MaterialId::index));
        materials.dedup();
        materials
    }

    /// Every position, those of lines and points too.
    pub fn points(&self) -> Stream<Vec3> {
        match &self.surfaces[..] {
            [only] => only.positions.clone(),
            all => all.iter().flat_map(|surface| surface.positions.iter().copied()).collect(),
        }
    }
}

/// For each node: whether it is to be cooked, and the proxy that it is. A proxy without a mesh is all below it.
fn survey(scene: &Scene, options: &Options) -> Result<Vec<(bool, Option<NodeId>)>> {
    let names: Vec<&str> = scene.nodes.iter().map(|node| &node.name[..]).collect();
    let select = |patterns: &[String]| Selection::by_patterns(patterns, &names, "node");
    let included = select(&options.nodes)?;
    // In a batch, most files have nothing to exclude, so a pattern that matches nothing is no error.
    let excluded: Vec<Selection> = options.exclude.chunks(1).filter_map(|pattern| select(pattern).ok()).collect();
    let (parents, mut states) = (scene.parents(), vec![(false, false, None); names.len()]);
    for node in scene.descend(&scene.roots()) {
        let (within, barred, proxy) = parents[node].map_or((false, false, None), |parent| states[parent]);
        let proxy = proxy.filter(|&above: &NodeId| scene.nodes[above].mesh.is_none());
        let is_excluded = excluded.iter().any(|it| it.contains(node.index()));
        states[node] = (
            within || included.contains(node.index()),
            barred || is_excluded,
            proxy_names::parse(names[node]).map(|_| node).or(proxy),
        );
    }
    Ok(states.into_iter().map(|(within, barred, proxy)| (within && !barred, proxy)).collect())
}

pub fn gather(scene: &Scene, selection: &Selection, options: &Options, warnings: &mut Warnings) -> Result<Vec<Source>> {
    let mut nodes = survey(scene, options)?;
    // A far scene is cooked about its own centre, and the shapes' translations take the offset.
    let (origin, node_count) = (scene.far_origin(), nodes.len());
    let mut scene = Cow::Borrowed(scene);
    let has_far_part = scene.has_far_part();
    if has_far_part {
        // Only so can the rounding be measured afterwards.
        scene.to_mut().surfaces_mut().for_each(Surface::widen_positions);
        scene.to_mut().measure_from(origin);
    }
    let scene = &*scene;
    let worlds = scene.world_transforms();
    nodes.resize(scene.nodes.len(), (true, None));
    let proxy_of = |node: Option<NodeId>| node.and_then(|node| nodes[node].1);
    let is_drawn_proxy = |node: Option<NodeId>| {
        proxy_of(node).and_then(|it| proxy_names::parse(&scene.nodes[it].name)).map(|it| it.is_drawn)
    };
    let is_wanted = |node: Option<NodeId>| {
        let fits = match is_drawn_proxy(node) {
            None => !options.authored,
            Some(true) => !options.skip_drawn_proxies,
            Some(false) => options.authored || !options.skip_proxies,
        };
        fits && node.is_none_or(|node| nodes[node].0)
    };
    for (index, node) in scene.nodes[..node_count].iter().enumerate().filter(|_| options.skip_drawn_proxies) {
        if nodes[index].0 && node.mesh.is_some() && is_drawn_proxy(Some(NodeId(index))) == Some(true) {
            let message = "its name already has Godot make a collider, so it gets no second one";
            warnings.add_at(Code::Skipped, format!("node '{}'", node.name), message);
        }
    }
    // A shape of its own takes its node's place and angle, and only the scale is baked.
    let frame = |placement: &Placement| match placement.skin {
        None if options.per_node && options.authored => {
            proxy_of(placement.node).map(|node| Trs::nearest_to(&worlds[node]))
        }
        None if options.per_node => Some(Trs::nearest_to(&placement.world)),
        _ => None,
    };
    let rigid = |trs: Trs| DAffine3::from_rotation_translation(trs.rotation, trs.translation);
    let placed = posed::surfaces_in(scene, selection, |placement| {
        is_wanted(placement.node).then(|| frame(placement).map_or(DAffine3::IDENTITY, rigid))
    })?;

    let (mut sources, mut numbers) = (Vec::<Source>::new(), HashMap::default());
    for mut it in placed.into_iter().filter(|it| it.surface.element_count() > 0) {
        let proxy = proxy_of(it.node).filter(|_| options.authored);
        let key = match proxy {
            Some(node) => (node.index(), if scene.nodes[node].instances.is_some() { it.placement } else { 0 }),
            None => (0, if options.per_node { it.placement } else { 0 }),
        };
        let number = *numbers.entry((key, it.frame.translation.to_array().map(f64::to_bits))).or_insert_with(|| {
            let names = [proxy.or(it.node).map_or("", |node| &scene.nodes[node].name), &it.surface.name, &options.name];
            let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default().to_owned();
            let kind = proxy.and(proxy_names::parse(&name)).map_or(options.kind, |proxy| proxy.kind);
            let (translation, rotation) =
                (it.frame.translation + origin, DQuat::from_mat3(&it.frame.matrix3).normalize());
            sources.push(Source { name, kind, translation, rotation, surfaces: Vec::new(), origins: Vec::new() });
            sources.len() - 1
        });
        it.surface.drop_unused();
        sources[number].surfaces.push(it.surface);
        sources[number].origins.push(it.number);
    }
    if sources.is_empty() {
        return Err(if options.authored {
            Error::new(ErrorKind::NoMatch, "no node is named as a collision proxy, like UCX_Chair_00 or Chair-colonly")
        } else {
            Error::no_geometry()
        });
    }
    if has_far_part {
        check_rounding(&sources, options, warnings)?;
    }
    drop_what_is_not_triangles(&mut sources, warnings)?;
    let splits = |source: &Source| {
        options.authored
            && proxy_names::parse(&source.name).is_some_and(|proxy| proxy.splits && proxy.kind == Kind::Convex)
    };
    Ok(sources
        .into_iter()
        .flat_map(|source| if splits(&source) { connected_parts(source) } else { vec![source] })
        .collect())
}

/// Refuses or warns if a far scene is so wide that no centre keeps its digits.
fn check_rounding(sources: &[Source], options: &Options, warnings: &mut Warnings) -> Result<()> {
    let mut rounding = 0.0;
    for surface in sources.iter().flat_map(|source| &source.surfaces) {
        for (row, position) in surface.positions.iter().enumerate() {
            rounding = (surface.position(row) - position.as_dvec3()).abs().max_element().max(rounding);
        }
    }
    if rounding > KEPT_DISTANCE {
        let message = format!("it is so wide that a shape rounds its positions by up to {rounding:.1e}");
        let mut surfaces = sources.iter().flat_map(|source| &source.surfaces);
        if !options.allow_rounding && surfaces.any(Surface::is_distorted_by_rounding) {
            return Err(Error::cannot_hold(message)
                .with_remedy(Remedy::Use(Setting::PerNode))
                .with_remedy(Remedy::Allow(vec![Code::PrecisionLoss])));
        }
        warnings.push(Warning::new(Code::PrecisionLoss, message).with_remedy(Remedy::Use(Setting::PerNode)));
    }
    Ok(())
}

fn drop_what_is_not_triangles(sources: &mut Vec<Source>, warnings: &mut Warnings) -> Result<()> {
    let mut dropped = 0;
    for source in
        sources.iter_mut().filter(|source| matches!(source.kind, Kind::Trimesh | Kind::Cloth | Kind::Decompose))
    {
        dropped += source
            .surfaces
            .extract_if(.., |it| it.topology != Topology::Triangles)
            .map(|it| it.element_count())
            .sum::<usize>();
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

fn connected_parts(source: Source) -> Vec<Source> {
    let Soup { positions, indices } = source.soup();
    let mut groups = UnionFind::new(positions.len());
    let edges = indices.as_chunks().0.iter().flat_map(|&[a, b, c]| [(a, b), (a, c)]);
    for (a, b) in (0..).zip(first_equal_positions(&positions)).chain(edges) {
        groups.join(a, b);
    }
    let parts = groups.members();
    // Loose triangles are one hull that was never welded, not many.
    if parts.len() < 2 || positions.len() < 4 * parts.len() {
        return vec![source];
    }
    let part = |members: &Vec<u32>| {
        let surface = Surface {
            positions: look_up(&positions, members).into(),
            material: source.surfaces[0].material,
            ..Surface::default()
        };
        Source { name: source.name.clone(), surfaces: vec![surface], origins: Vec::new(), ..source }
    };
    parts.iter().map(part).collect()
}
