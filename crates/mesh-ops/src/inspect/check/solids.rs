//! The rules about how shells lie in and through each other.
//!
//! Each part is tested in its own coordinates. The parts and instances of one assembly are then tested against each
//! other in world space. Levels of detail, collision proxies and what moves on its own may overlap.

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, Vec3};
use mesh_core::Aabb;
use mesh_geom::bvh::Bvh;
use mesh_geom::faults::Mesh;
use mesh_geom::parallel::Jobs;
use mesh_geom::{intersections, watertight};

use super::collector::{Collector, Details};
use super::{Context, Element, Remedy, Rule};
use crate::geometry::assemblies::Assemblies;
use crate::geometry::mesh_groups::{Frame, MeshGroup, Place};

pub const RULES: [Rule; 2] = [Rule::SelfIntersections, Rule::InnerShells];

/// The most triangles of one assembly that are copied into world space.
const MAX_COPIED: usize = 20_000_000;

/// The triangles of a part, as `repair` would leave them.
#[derive(Default)]
struct Part {
    mesh: Mesh,
    places: Vec<Place>,
    /// The first triangle of each of its inner shells.
    inner_shells: Vec<u32>,
    /// Its triangles that intersect a later one, each with one such.
    intersections: Vec<[u32; 2]>,
}

/// One appearance of a part.
struct Instance<'a> {
    part: &'a Part,
    world: DAffine3,
}

pub fn check(context: &Context, frames: &[Frame], found: &mut Collector) {
    let assemblies = Assemblies::of(context.scene);
    let meshes_of_parts = assemblies.parts();
    let mut groups_at: HashMap<usize, Vec<&MeshGroup>> = HashMap::default();
    for group in frames.iter().flat_map(|frame| &frame.groups).filter(|group| !group.mesh.triangles.is_empty()) {
        groups_at.entry(group.member(0).mesh).or_default().push(group);
    }
    let wanted = RULES.map(|rule| found.wants(rule));
    let test = |meshes: &Vec<usize>| {
        Part::new(meshes.iter().filter_map(|mesh| groups_at.get(mesh)).flatten().copied(), wanted)
    };
    let parts: Vec<Part> = meshes_of_parts.iter().par_map(test).collect();
    for part in &parts {
        part.report(context, found);
    }

    let part_at: HashMap<usize, &Part> = meshes_of_parts.iter().map(|meshes| meshes[0]).zip(&parts).collect();
    let mut numbers = HashMap::default();
    let mut instances: Vec<Vec<Instance>> = Vec::new();
    // Skinned meshes that move together are one part already.
    for placement in context.scene.world().placements().filter(|placement| placement.skin.is_none()) {
        let part = part_at.get(&placement.mesh.index()).filter(|part| !part.places.is_empty());
        if let Some((&part, assembly)) = part.zip(assemblies.of_placement(&placement)) {
            let number = *numbers.entry(assembly).or_insert(instances.len());
            instances.resize_with(instances.len().max(number + 1), Vec::new);
            instances[number].push(Instance { part, world: placement.world });
        }
    }
    for instances in instances.iter().filter(|instances| instances.len() > 1) {
        check_between(instances, found);
    }
}

fn intersection(place: Place, other: Place, point: glam::DVec3, remedy: Option<Remedy>) -> Details {
    let whose = if remedy.is_none() {
        format!(" of surface {}, in another node", other.surface)
    } else if other.surface != place.surface {
        format!(" of surface {}", other.surface)
    } else {
        String::new()
    };
    let message = format!("it crosses or touches triangle {}{whose}", other.triangle);
    Details { element: Some(Element::Triangle(place.triangle)), points: vec![point], message, remedy }
}

fn inner_shell(place: Place, points: Vec<glam::DVec3>, remedy: Option<Remedy>) -> Details {
    let message = "its closed shell lies inside another, and is no cavity".to_owned();
    Details { element: Some(Element::Triangle(place.triangle)), points, message, remedy }
}

impl Part {
    /// Joins `groups`, and applies those of [`RULES`] that are `wanted`.
    fn new<'a>(groups: impl Iterator<Item = &'a MeshGroup<'a>>, wanted: [bool; 2]) -> Self {
        let mut part = Self::default();
        for group in groups {
            let first = part.mesh.vertices.len() as u32;
            part.mesh.vertices.extend(&group.mesh.vertices);
            part.mesh.triangles.extend(group.mesh.triangles.iter().map(|triangle| triangle.map(|it| first + it)));
            part.places.extend(group.mesh.sources.iter().map(|&source| group.place(source)));
        }
        part.mesh.merge_equal_vertices();
        if wanted[0] {
            part.intersections = intersections::pairs(&part.mesh, 1, |_, _| true);
        }
        if wanted[1] {
            part.inner_shells = watertight::inner_shells(&part.mesh, &part.mesh.edges());
        }
        part
    }

    fn report(&self, context: &Context, found: &mut Collector) {
        for pair in &self.intersections {
            let [place, other] = pair.map(|triangle| self.places[triangle as usize]);
            found.add(Rule::SelfIntersections, Some(place.surface), || {
                let [first, second] = pair.map(|triangle| self.mesh.corners(triangle as usize));
                let point = context.world.in_triangle(place, intersections::meeting_point(first, second));
                intersection(place, other, point, Some(Remedy::MakeSolid))
            });
        }
        for place in self.inner_shells.iter().map(|&triangle| self.places[triangle as usize]) {
            found.add(Rule::InnerShells, Some(place.surface), || {
                inner_shell(place, context.world.corners(place), Some(Remedy::MakeSolid))
            });
        }
    }
}

/// Tests the instances of one assembly against each other. No one command unites them, so the findings have no remedy.
fn check_between(instances: &[Instance], found: &mut Collector) {
    // Measuring from one of them keeps the digits of a far scene.
    let origin = instances[0].world.translation;
    let place_point =
        |instance: &Instance, point: Vec3| (instance.world.transform_point3(point.as_dvec3()) - origin).as_vec3();
    let count: usize = instances.iter().map(|instance| instance.part.places.len()).sum();
    if count > MAX_COPIED {
        let message =
            format!("its nodes show {count} triangles, and over {MAX_COPIED} are not tested against each other");
        for rule in RULES {
            found.add(rule, None, || Details { message: message.clone(), ..Details::default() });
        }
        return;
    }
    let box_of =
        |instance: &Instance| Aabb::around(instance.part.mesh.vertices.iter().map(|&it| place_point(instance, it)));
    let boxes: Vec<Aabb> = instances.iter().par_map(box_of).collect();
    let tree = Bvh::build(boxes.len(), 4, |instance| boxes[instance]);

    let mut mesh = Mesh::default();
    let mut owners: Vec<(usize, u32)> = Vec::new();
    for (number, instance) in instances.iter().enumerate() {
        let has_neighbour = std::cell::Cell::new(false);
        let look = |other: usize| {
            has_neighbour.set(has_neighbour.get() || (other != number && boxes[other].touches(&boxes[number])))
        };
        tree.visit(|bounds| !has_neighbour.get() && bounds.touches(&boxes[number]), look);
        if has_neighbour.get() && boxes[number].diagonal().is_finite() {
            let first = mesh.vertices.len() as u32;
            let is_mirrored = instance.world.matrix3.determinant() < 0.0;
            let triangle = |&[a, b, c]: &[u32; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|it| first + it);
            mesh.vertices.extend(instance.part.mesh.vertices.iter().map(|&vertex| place_point(instance, vertex)));
            mesh.triangles.extend(instance.part.mesh.triangles.iter().map(triangle));
            owners.extend((0..instance.part.places.len() as u32).map(|triangle| (number, triangle)));
        }
    }
    mesh.merge_equal_vertices();
    let place =
        |triangle: u32| instances[owners[triangle as usize].0].part.places[owners[triangle as usize].1 as usize];

    if found.wants(Rule::SelfIntersections) {
        for pair in intersections::pairs(&mesh, 1, |a, b| owners[a as usize].0 != owners[b as usize].0) {
            found.add(Rule::SelfIntersections, Some(place(pair[0]).surface), || {
                let [first, second] = pair.map(|triangle| mesh.corners(triangle as usize));
                let point = origin + intersections::meeting_point(first, second).as_dvec3();
                intersection(place(pair[0]), place(pair[1]), point, None)
            });
        }
    }
    if found.wants(Rule::InnerShells) {
        let own = |(number, instance): (usize, &Instance)| {
            Vec::from_iter(instance.part.inner_shells.iter().map(|&it| (number, it)))
        };
        let known: HashSet<(usize, u32)> = instances.iter().enumerate().flat_map(own).collect();
        for triangle in watertight::inner_shells(&mesh, &mesh.edges()) {
            if !known.contains(&owners[triangle as usize]) {
                let corners = mesh.corners(triangle as usize).map(|corner| origin + corner.as_dvec3());
                found.add(Rule::InnerShells, Some(place(triangle).surface), || {
                    inner_shell(place(triangle), corners.into(), None)
                });
            }
        }
    }
}
