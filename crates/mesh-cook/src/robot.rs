//! Cooks a robot link by link, with one tolerance for all of them.

use std::sync::atomic::{AtomicUsize, Ordering};

use glam::DQuat;
use mesh_core::{
    Aabb, Code, Collider, Link, LocalTransform, Node, Remedy, Scene, Setting, Space, Surface, Warning, Warnings,
    counted, inverse_or_identity,
};
use mesh_geom::mass;
use mesh_geom::parallel::Jobs;
use mesh_ops::robot::shapes;
use mesh_ops::{Length, Selection};
use mesh_shapes::Geometry;

use crate::object::nodes_of;
use crate::proxies::remove_holders;
use crate::{Error, Kind, Object, Options, Piece, Result, cook_objects};

/// How much the tolerance grows in each round, while there are too many hulls.
const GROWTH: f64 = 1.4;

/// The shapes of one link in its own coordinates, with what cooking them had to say.
#[derive(Clone, Default)]
struct Cooked {
    shapes: Vec<Piece>,
    size: f64,
    warnings: Vec<Warning>,
}

impl Cooked {
    fn overshoot(&self) -> f64 {
        self.shapes
            .iter()
            .filter_map(|piece| Some(f64::from(piece.report.decomposition?.overshoot)))
            .fold(0.0, f64::max)
    }
}

/// Triangles to cook, and the links that all have just those.
struct Job {
    surface: Surface,
    links: Vec<usize>,
}

/// Replaces the colliders of each link that has something to cook, and returns what was made, placed in the world.
///
/// Joints and stated masses stay. A relative length in `options` is a share of the whole robot's diagonal.
pub fn cook_robot(
    scene: &mut Scene,
    selection: &Selection,
    options: &Options,
    warnings: &mut Warnings,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Vec<Object>> {
    if options.per_bone || options.authored || options.kind == Kind::Cloth {
        return Err(Error::refused("a robot is cooked link by link, as rigid shapes"));
    }
    let links = scene.links();
    let from_collision = options.from_collision || scene.meshes.is_empty();
    // A primitive is as good as it can be.
    let is_replaced = |collider: &Collider| {
        !from_collision || matches!(*collider.geometry, Geometry::TriangleMesh(_) | Geometry::Convex(_))
    };
    let mut sources = if from_collision {
        shapes::collisions(scene, &links, is_replaced)
    } else {
        shapes::visuals(scene, &links, selection)?
    };
    if from_collision && !scene.has_colliders() {
        return Err(Error::no_geometry().with_remedy(Remedy::Omit(Setting::FromCollision)));
    }
    let diagonal = diagonal_of(scene, &links, &sources);
    for (source, is_chosen) in sources.iter_mut().zip(chosen_links(scene, &links, options)?) {
        source.retain(|_| is_chosen);
    }
    let jobs = into_jobs(sources, diagonal);
    let link_of = shapes::links_of_nodes(scene, &links);
    let mut cooked_links = vec![false; links.len()];
    for &link in jobs.iter().flat_map(|job| &job.links) {
        cooked_links[link] = true;
    }
    let stays =
        |link: Option<usize>, collider: &Collider| !(link.is_some_and(|it| cooked_links[it]) && is_replaced(collider));
    let nodes = scene.nodes.iter().zip(&link_of);
    let staying: usize = nodes.map(|(node, &link)| node.colliders.iter().filter(|it| stays(link, it)).count()).sum();

    let cooker = Cooker { options, diagonal, unit: scene.space.meters_per_unit, jobs: &jobs };
    let mut results = cooker.cook_all(progress)?;
    if let Some(limit) = options.max_total_hulls {
        cooker.keep_within(limit, staying, &mut results, warnings)?;
    }

    let mut frictions = vec![options.friction; links.len()];
    let mut is_emptied = Vec::new();
    for (node, &link) in scene.nodes.iter_mut().zip(&link_of) {
        let had_colliders = !node.colliders.is_empty();
        for collider in &mut node.colliders {
            collider.friction = options.friction.or(collider.friction);
            if let Some(link) = link {
                frictions[link] = frictions[link].or(collider.friction);
            }
        }
        node.colliders.retain(|collider| stays(link, collider));
        is_emptied.push(had_colliders && node.colliders.is_empty());
    }
    let mut of_links = Vec::from_iter(
        jobs.iter().zip(results).flat_map(|(job, it)| job.links.iter().map(move |&link| (link, it.clone()))),
    );
    of_links.sort_by_key(|&(link, _)| link);
    set_masses(scene, &links, &mut of_links, options.mass);
    let worlds = scene.world_transforms();
    let mut objects = Vec::new();
    for (index, cooked) in of_links {
        let body = &links[index].body;
        let name = scene.nodes[body.node].name.clone();
        for warning in cooked.warnings {
            warnings.push(Warning { place: Some(format!("link '{name}'")), ..warning });
        }
        let unscale = inverse_or_identity(&worlds[body.node]) * body.pose;
        for node in nodes_of(&cooked.shapes, frictions[index]) {
            let transform = LocalTransform::of(&(unscale * node.transform.matrix()));
            scene.add_node(Some(body.node), Node { name: format!("{name}_collision"), transform, ..node });
        }
        let mut pieces = cooked.shapes;
        for piece in &mut pieces {
            let placement = body.pose * piece.placement();
            piece.name.clone_from(&name);
            piece.translation = placement.translation;
            piece.rotation = DQuat::from_affine3(&placement).normalize();
        }
        objects.push(Object { name, pose: body.pose, size: cooked.size, nodes: Vec::new(), pieces });
    }
    is_emptied.resize(scene.nodes.len(), false);
    remove_holders(scene, &is_emptied);
    Ok(objects)
}

/// Removes the render meshes of a robot, with the nodes that held nothing else.
pub fn remove_visuals(scene: &mut Scene) {
    let had_mesh = Vec::from_iter(scene.nodes.iter().map(|node| node.mesh.is_some()));
    let usage = mesh_core::Usage::of(scene);
    scene.retain_meshes(|_, _| false);
    scene.remove_orphans(&usage);
    remove_holders(scene, &had_mesh);
}

/// The diagonal of the box around the whole robot: its `sources`, and all its colliders.
fn diagonal_of(scene: &Scene, links: &[Link], sources: &[Vec<Surface>]) -> f64 {
    let colliders = shapes::collisions(scene, links, |_| true);
    let mut bounds = Aabb::EMPTY;
    for (link, surfaces) in links.iter().zip(sources).chain(links.iter().zip(&colliders)) {
        let points = surfaces.iter().flat_map(|surface| surface.positions.iter());
        bounds = bounds.union(Aabb::around(points.map(|it| link.body.pose.transform_point3(it.as_dvec3()).as_vec3())));
    }
    bounds.diagonal()
}

/// For each link, whether the patterns of nodes in `options` choose it or a link above it.
fn chosen_links(scene: &Scene, links: &[Link], options: &Options) -> Result<Vec<bool>> {
    let included = Selection::of_nodes(scene, &options.nodes)?;
    let excluded =
        Vec::from_iter(options.exclude.chunks(1).filter_map(|pattern| Selection::of_nodes(scene, pattern).ok()));
    let mut states: Vec<(bool, bool)> = Vec::new();
    for link in links {
        let node = link.body.node.index();
        let (is_included, is_excluded) = link.mount.as_ref().map_or((false, false), |&(parent, _)| states[parent]);
        states
            .push((is_included || included.contains(node), is_excluded || excluded.iter().any(|it| it.contains(node))));
    }
    Ok(states.into_iter().map(|(is_included, is_excluded)| is_included && !is_excluded).collect())
}

/// A job for each different source. The legs of a robot are often the same.
fn into_jobs(sources: Vec<Vec<Surface>>, diagonal: f64) -> Vec<Job> {
    /// The share of the diagonal by which the way to a link's coordinates rounds a position.
    const ROUNDING: f64 = 1e-7;
    let mut jobs: Vec<Job> = Vec::new();
    let mut alike = foldhash::HashMap::<Vec<u32>, Vec<usize>>::default();
    for (link, surfaces) in sources.into_iter().enumerate().filter(|(_, surfaces)| !surfaces.is_empty()) {
        let (positions, indices) = Surface::joined_triangles(&surfaces);
        let is_same = |job: &Job| {
            let known = &job.surface.positions;
            known.len() == positions.len()
                && known.iter().zip(&positions).all(|(a, &b)| a.abs_diff_eq(b, (ROUNDING * diagonal) as f32))
        };
        let candidates = alike.entry(indices.clone()).or_default();
        match candidates.iter().find(|&&job| is_same(&jobs[job])) {
            Some(&job) => jobs[job].links.push(link),
            None => {
                candidates.push(jobs.len());
                jobs.push(Job { surface: Surface::from_triangles(positions, indices), links: vec![link] });
            }
        }
    }
    jobs
}

struct Cooker<'a> {
    options: &'a Options,
    diagonal: f64,
    /// The length of a unit in metres.
    unit: Option<f64>,
    jobs: &'a [Job],
}

impl Cooker<'_> {
    fn cook(&self, job: &Job, tolerance: f64, max_hulls: usize) -> Result<Cooked> {
        let in_units = |length: Length| Length::Units(length.at(self.diagonal));
        let options = Options {
            tolerance: Length::Units(tolerance),
            // The bolt holes of a link do not matter to a robot, and each would cost hulls.
            clearance: Some(self.options.clearance.map_or(Length::Units(tolerance), in_units)),
            weld: in_units(self.options.weld),
            max_hulls,
            quick: true,
            per_node: false,
            nodes: Vec::new(),
            exclude: Vec::new(),
            mass: None,
            body: None,
            up: None,
            ..self.options.clone()
        };
        let space = Space { up: None, meters_per_unit: self.unit };
        let source = Scene { space, ..Scene::from_surfaces([job.surface.clone()]) };
        let mut warnings = Warnings::default();
        let object = match cook_objects(&source, &Selection::ALL, &options, &mut warnings, &|_| {}) {
            Ok(mut objects) => objects.pop(),
            Err(error) if error.kind == mesh_core::ErrorKind::NoGeometry => None,
            Err(error) => return Err(error),
        };
        // Visual meshes are often open, and a link is solid all the same.
        warnings.retain(|warning| warning.code != Code::Suspicious);
        let (shapes, size) = object.map_or((Vec::new(), 0.0), |object| (object.pieces, object.size));
        Ok(Cooked { shapes, size, warnings: warnings.to_vec() })
    }

    fn cook_all(&self, progress: &(dyn Fn(f64) + Sync)) -> Result<Vec<Cooked>> {
        let done = AtomicUsize::new(0);
        let cook = |job: &Job| {
            let cooked = self.cook(job, self.options.tolerance.at(self.diagonal), self.options.max_hulls);
            progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / self.jobs.len() as f64);
            cooked
        };
        self.jobs.iter().par_map(cook).collect()
    }

    fn count(&self, results: &[Cooked]) -> usize {
        self.jobs.iter().zip(results).map(|(job, cooked)| job.links.len() * cooked.shapes.len()).sum()
    }

    /// Raises the tolerance of all links alike until their shapes, with the `staying` ones, are no more than `limit`.
    fn keep_within(&self, limit: usize, staying: usize, results: &mut [Cooked], warnings: &mut Warnings) -> Result<()> {
        /// A best fit has a tolerance of 0, which no factor raises. It starts from this share of the diagonal.
        const FINEST: f64 = 1e-3;
        let least = staying + self.jobs.iter().map(|job| job.links.len()).sum::<usize>();
        if limit < least {
            let message = format!("its links need at least {}", counted(least, "shape"));
            return Err(Error::refused(message).with_remedy(Remedy::Raise(Setting::MaxTotalHulls)));
        }
        let room = limit - staying;
        let asked = self.options.tolerance.at(self.diagonal);
        let mut tolerance = asked.max(FINEST * self.diagonal);
        let mut finer = Vec::new();
        while self.count(results) > room {
            tolerance *= GROWTH;
            let coarser = |(job, cooked): (&Job, &Cooked)| match cooked.shapes.len() {
                0 | 1 => Ok(cooked.clone()),
                count => self.cook(job, tolerance, if tolerance > self.diagonal { 1 } else { count }),
            };
            let next = self.jobs.iter().zip(results.iter()).par_map(coarser).collect::<Result<Vec<Cooked>>>()?;
            finer = results.to_vec();
            results.clone_from_slice(&next);
        }
        // The room that is left goes to the links that fit worst.
        let mut worst_first = Vec::from_iter(0..finer.len());
        worst_first.sort_by(|&a, &b| results[b].overshoot().total_cmp(&results[a].overshoot()));
        for job in worst_first {
            std::mem::swap(&mut results[job], &mut finer[job]);
            if self.count(results) > room {
                std::mem::swap(&mut results[job], &mut finer[job]);
            }
        }
        let worst = results.iter().map(Cooked::overshoot).fold(0.0, f64::max);
        if !finer.is_empty() && asked > 0.0 && worst > asked {
            let [error, allowed] = [worst, asked].map(|length| 100.0 * length / self.diagonal);
            let shapes = counted(staying + self.count(results), "shape");
            let message = format!(
                "with {shapes}, the max error is {error:.2}% of the robot's diagonal, above the tolerance of {allowed:.2}%"
            );
            warnings.push(Warning::new(Code::TargetMissed, message).with_remedy(Remedy::Raise(Setting::MaxTotalHulls)));
        }
        Ok(())
    }
}

/// Shares each link's stated mass among its new shapes. A link without one gets that of its shapes only if it would
/// otherwise move without any mass. With a `total`, all masses are then scaled to add up to it.
fn set_masses(scene: &mut Scene, links: &[Link], cooked: &mut [(usize, Cooked)], total: Option<f64>) {
    let stated =
        Vec::from_iter(links.iter().map(|link| scene.nodes[link.body.node].body.as_ref().and_then(|it| it.mass)));
    let mut weld_has_mass = vec![false; links.len()];
    for (link, mass) in links.iter().zip(&stated) {
        weld_has_mass[link.weld] |= mass.is_some();
    }
    let mass_of = |cooked: &Cooked| cooked.shapes.iter().map(Piece::mass).sum::<f64>();
    let mut masses = Vec::from_iter(stated.iter().map(|mass| mass.map(|it| it.mass)));
    for (index, cooked) in cooked.iter() {
        if links[*index].is_moving && !weld_has_mass[links[*index].weld] {
            masses[*index] = Some(mass_of(cooked));
        }
    }
    let factor =
        total.map(|total| total / masses.iter().flatten().sum::<f64>()).filter(|it| it.is_finite()).unwrap_or(1.0);
    for (index, cooked) in cooked {
        let share = masses[*index].map(|wanted| factor * wanted / mass_of(cooked)).filter(|share| share.is_finite());
        for Piece { collider, .. } in &mut cooked.shapes {
            collider.mass = collider.mass.zip(share).map(|(own, share)| mass::times(&own, share));
        }
    }
    for body in scene.nodes.iter_mut().filter_map(|node| node.body.as_mut()) {
        body.mass = body.mass.map(|own| mass::times(&own, factor));
    }
}
