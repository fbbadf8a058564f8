//! The rules about how triangles meet.

use foldhash::HashMap;
use glam::Vec3;
use mesh_core::{Aabb, counted};
use mesh_geom::area_normal;
use mesh_geom::faults::Mesh;
use mesh_geom::parallel::{Jobs, indices_where};
use mesh_geom::{Edges, NONE};

use super::collector::{Collector, Details};
use super::{Context, Element, Remedy, Rule, exposure};
use crate::geometry::mesh_groups::{Frame, MeshGroup, Place};

pub const RULES: [Rule; 6] =
    [Rule::TJunctions, Rule::NonManifold, Rule::OpenEdges, Rule::Winding, Rule::InsideOut, Rule::Degenerate];

/// Open edges this close together are the two sides of a crack. A fraction of the mesh group's
/// bounding-box diagonal.
const MAX_CRACK_WIDTH: f64 = 1e-4;
/// A crack is longer than this many times its width. Otherwise it is a small hole.
const MIN_CRACK_ASPECT: f64 = 8.0;

/// Returns the findings, and the triangles that face the wrong way.
pub fn check<'a>(context: &Context<'a>, frame: &Frame) -> (Collector<'a>, Vec<Place>) {
    let of_group = |group: &MeshGroup| {
        let mut linter = Linter { context, group, found: Collector::new(context.options) };
        linter.repairable_faults();
        linter.non_manifold();
        linter.open_edges();
        linter.found
    };
    let (of_groups, (solids, mut backward)) =
        rayon::join(|| frame.groups.iter().par_map(of_group).collect::<Vec<_>>(), || frame.inside_out());
    let mut found = Collector::new(context.options);
    for solid in &solids {
        let Some(&place) = solid.iter().find(|place| context.options.surfaces.contains(place.surface)) else {
            continue;
        };
        if !found.is_thorough(Rule::InsideOut) && !solid.iter().any(|&place| needs_its_front(context, place)) {
            continue;
        }
        let message = || format!("its closed part of {} faces inward", counted(solid.len(), "triangle"));
        found.add(Rule::InsideOut, Some(place.surface), || triangle(context, place, message(), Remedy::TurnSolids));
    }
    for of_group in of_groups {
        found.absorb(of_group);
    }
    backward.extend(solids.into_iter().flatten());
    for group in &frame.groups {
        for source in group.faults.flipped.iter().flat_map(|&source| group.with_layers(source)) {
            backward.push(group.place(source));
        }
    }
    (found, backward)
}

/// Whether a triangle looks wrong from behind. A double-sided one is drawn with its normals reversed, so it looks right
/// if they lie on the side of its front.
fn needs_its_front(context: &Context, place: Place) -> bool {
    let Some(material) = context.material(place.surface).filter(|material| material.double_sided) else { return true };
    let surface = context.world.surface(place.surface);
    if material.unlit || surface.normals.is_empty() {
        return false;
    }
    let corners = surface.triangles()[place.triangle as usize].map(|position| surface.positions[position as usize]);
    let vertices = &surface.corner_vertices()[3 * place.triangle as usize..][..3];
    let normal: Vec3 = vertices.iter().map(|&vertex| surface.normals[vertex as usize]).sum();
    area_normal(corners).dot(normal.as_dvec3()) < 0.0
}

fn triangle(context: &Context, place: Place, message: String, remedy: Remedy) -> Details {
    let element = Some(Element::Triangle(place.triangle));
    Details { element, points: context.world.corners(place), message, remedy: Some(remedy) }
}

struct Linter<'a, 'b> {
    context: &'b Context<'a>,
    group: &'b MeshGroup<'b>,
    found: Collector<'a>,
}

impl Linter<'_, '_> {
    fn add_triangle(&mut self, rule: Rule, source: u32, message: impl FnOnce() -> String) {
        let place = self.group.place(source);
        self.found.add(rule, Some(place.surface), || triangle(self.context, place, message(), Remedy::Repair));
    }

    /// Reports the edge of `side` at the first of its triangles that is in a selected surface.
    fn add_edge(&mut self, rule: Rule, side: u32, remedy: Option<Remedy>, message: impl FnOnce() -> String) {
        let MeshGroup { mesh, edges, .. } = self.group;
        let context = self.context;
        let mut places = edges.ring(side).map(|side| self.group.place(mesh.sources[side as usize / 3]));
        let Some(place) = places.find(|place| context.options.surfaces.contains(place.surface)) else { return };
        self.found.add(rule, Some(place.surface), || Details {
            element: Some(Element::Edge(place.triangle)),
            points: mesh.ends(side).map(|end| context.world.on_triangle(place, end)).into(),
            message: message(),
            remedy,
        });
    }

    fn repairable_faults(&mut self) {
        let group = self.group;
        let world = &self.context.world;
        let degenerate = group.faults.degenerate.iter().map(|&source| [source, NONE]);
        let mut dropped: Vec<[u32; 2]> = degenerate.chain(group.faults.duplicates.iter().copied()).collect();
        dropped.sort_unstable();
        for [source, first] in dropped {
            self.add_triangle(Rule::Degenerate, source, || match (first != NONE).then(|| group.place(first)) {
                None => "it has no area".to_owned(),
                Some(first) if first.surface == group.place(source).surface => {
                    format!("it repeats triangle {}", first.triangle)
                }
                Some(first) => format!("it repeats triangle {} of surface {}", first.triangle, first.surface),
            });
        }
        for junction in &group.faults.junctions {
            let place = group.place(junction.triangle);
            self.found.add(Rule::TJunctions, Some(place.surface), || Details {
                element: Some(Element::Edge(place.triangle)),
                points: vec![world.on_triangle(place, junction.point)],
                message: "another triangle's corner lies on it".to_owned(),
                remedy: Some(Remedy::Repair),
            });
        }
        let mut flipped = group.faults.flipped.clone();
        flipped.sort_unstable();
        flipped.dedup();
        let is_thorough = self.found.is_thorough(Rule::Winding);
        let mut remedy = Some(Remedy::Repair);
        if !is_thorough && self.found.wants(Rule::Winding) {
            let in_view = exposure::with_backs_in_view(group, &flipped);
            // A repair would also turn the others, which are right as they are.
            remedy = remedy.filter(|_| in_view.len() == flipped.len());
            flipped = in_view;
            flipped.retain(|&source| needs_its_front(self.context, group.place(source)));
        }
        for place in flipped.into_iter().map(|source| group.place(source)) {
            let message = "its winding is opposite to most of its connected part";
            let details = || Details { remedy, ..triangle(self.context, place, message.to_owned(), Remedy::Repair) };
            self.found.add(Rule::Winding, Some(place.surface), details);
        }
        let MeshGroup { mesh, edges, .. } = group;
        for side in
            mesh.sides_where(|side| edges.twin(side).is_some_and(|twin| twin > side && mesh.runs_with(side, twin)))
        {
            let message = "its triangles have opposite windings, in a one-sided part like a Möbius strip";
            if is_thorough || needs_its_front(self.context, group.place(mesh.sources[side as usize / 3])) {
                self.add_edge(Rule::Winding, side, None, || message.to_owned());
            }
        }
    }

    fn non_manifold(&mut self) {
        if !self.found.wants(Rule::NonManifold) {
            return;
        }
        let MeshGroup { mesh, edges, .. } = self.group;
        let world = &self.context.world;
        // Each edge is represented by the last side in its ring.
        let crowded = mesh.sides_where(|side| edges.next(side) < side && edges.twin(side).is_none());
        for &side in crowded.iter().filter(|&&side| mesh.is_non_manifold(edges, side)) {
            let message = || format!("{} triangles share it", edges.ring(side).count());
            self.add_edge(Rule::NonManifold, edges.next(side), None, message);
        }
        for corner in pinched_corners(mesh, edges, &crowded) {
            let place = self.group.place(mesh.sources[corner as usize / 3]);
            let point = mesh.ends(corner)[0];
            self.found.add(Rule::NonManifold, Some(place.surface), || Details {
                element: Some(Element::Triangle(place.triangle)),
                points: vec![world.on_triangle(place, point)],
                message: "another fan of triangles touches it only at this point".to_owned(),
                remedy: None,
            });
        }
    }

    fn open_edges(&mut self) {
        if !self.found.wants(Rule::OpenEdges) {
            return;
        }
        let open = self.group.mesh.open_sides(&self.group.edges);
        for (&side, gap) in open.iter().zip(crack_widths(self.group, &open)) {
            let Some(gap) = gap else {
                self.add_edge(Rule::OpenEdges, side, None, || "no other triangle shares it".to_owned());
                continue;
            };
            let gap = gap * self.context.scales[self.group.member(self.group.mesh.sources[side as usize / 3]).mesh];
            self.found.weld = self.found.weld.max(round_up(2.0 * gap));
            let message = || format!("a crack of {gap:.1e} separates it from its neighbour");
            self.add_edge(Rule::OpenEdges, side, Some(Remedy::CloseCracks(0.0)), message);
        }
    }
}

/// Rounds up to 1, 2 or 5 times a power of ten.
fn round_up(length: f64) -> f64 {
    let exponent = libm::log10(length).floor();
    let mut steps = [1, 2, 5, 10].into_iter().filter_map(|digit| format!("{digit}e{exponent}").parse().ok());
    steps.find(|&step| step >= length).unwrap_or(length)
}

/// For each of the `open` sides, the width of the crack there, or `None` if welding would not close
/// it.
fn crack_widths(group: &MeshGroup, open: &[u32]) -> Vec<Option<f64>> {
    let mesh = &group.mesh;
    let mut ends: Vec<Vec3> = open.iter().flat_map(|&side| mesh.ends(side)).collect();
    if !ends.is_empty() {
        mesh_geom::snap(&mut ends, &[], MAX_CRACK_WIDTH * Aabb::of(&mesh.vertices).diagonal());
    }
    let mut meetings = HashMap::<_, (usize, [usize; 2])>::default();
    for (at, ends) in ends.as_chunks::<2>().0.iter().enumerate().filter(|(_, [from, to])| from != to) {
        let [from, to] = ends.map(|end| end.to_array().map(f32::to_bits));
        let (count, pair) = meetings.entry([from.min(to), from.max(to)]).or_default();
        pair[*count % 2] = at;
        *count += 1;
    }
    // Welding stays within a mesh, and joins only points that deform in the same way.
    let class = |side: u32, end: Vec3| {
        let source = mesh.sources[side as usize / 3];
        let deformation = group.corners(source).into_iter().find_map(|(point, class)| (point == end).then_some(class));
        (group.member(source).mesh, deformation)
    };
    let mut crack_widths = vec![None; open.len()];
    for (_, [a, b]) in meetings.into_values().filter(|&(count, [a, b])| count == 2 && open[a] / 3 != open[b] / 3) {
        let one = mesh.ends(open[a]);
        let mut other = mesh.ends(open[b]);
        if ends[2 * a] != ends[2 * b] {
            other.reverse();
        }
        let gap = (0..2).map(|end| one[end].as_dvec3().distance(other[end].as_dvec3())).fold(0.0, f64::max);
        let is_narrow = MIN_CRACK_ASPECT * gap < one[0].as_dvec3().distance(one[1].as_dvec3());
        if is_narrow && (0..2).all(|end| class(open[a], one[end]) == class(open[b], other[end])) {
            crack_widths[a] = Some(gap);
            crack_widths[b] = Some(gap);
        }
    }
    crack_widths
}

/// One corner at each vertex whose triangles form several fans, unless the vertex is on one of the
/// `crowded` sides.
fn pinched_corners(mesh: &Mesh, edges: &Edges, crowded: &[u32]) -> Vec<u32> {
    let corners = mesh.triangles.as_flattened();
    // For each vertex, the number of corners at it and the first of them.
    let mut fans = vec![(0, NONE); mesh.vertices.len()];
    for (corner, &vertex) in corners.iter().enumerate().rev() {
        fans[vertex as usize] = (fans[vertex as usize].0 + 1, corner as u32);
    }
    for end in crowded.iter().flat_map(|&side| Edges::ends(&mesh.triangles, side)) {
        fans[end as usize].0 = 0;
    }
    let step = |side: u32, by: u32| side - side % 3 + (side + by) % 3;
    let is_pinched = |vertex: u32| {
        let (count, first): (usize, u32) = fans[vertex as usize];
        // Enters the next triangle of the fan, and gives its other side at the vertex.
        let across = |&side: &u32| {
            let twin = edges.twin(side).filter(|twin| twin / 3 != first / 3)?;
            Some(step(twin, if corners[twin as usize] == vertex { 2 } else { 1 }))
        };
        let walk =
            |side: u32| std::iter::successors(Some(side), across).fold((0, side), |(steps, _), last| (steps + 1, last));
        count > 1
            && match walk(first) {
                (reached, last) if edges.twin(last).is_some() => reached < count,
                (reached, _) => reached + walk(step(first, 2)).0 - 1 < count,
            }
    };
    indices_where(fans.len(), is_pinched).into_iter().map(|vertex| fans[vertex as usize].1).collect()
}
