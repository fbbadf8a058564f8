//! The rules about the values at a surface's vertices.

use glam::{DVec3, Vec3};
use mesh_core::{Surface, TextureRole, TextureSlot, Weights};
use mesh_geom::parallel::indices_where;

use super::collector::{Collector, Details};
use super::{Context, Element, Remedy, Rule};
use crate::geometry::vertices::{self, Vertices};

const RULES: [Rule; 5] = [Rule::DuplicateVertices, Rule::NonFinite, Rule::Normals, Rule::Tangents, Rule::Weights];

/// A normal whose cosine to a triangle's is below this points behind it, by more than smoothing explains.
const BEHIND: f64 = -0.25;

/// The largest cosine between a tangent and its normal: about 6 degrees from a right angle.
const MOST_LEAN: f32 = 0.1;

/// How far weights may sum from 1. Rounding to 16 bits stays well within it.
const SUM_TOLERANCE: f64 = 1e-3;

/// `backward` are the triangles that face the wrong way, and so say nothing of the normals.
pub fn check(context: &Context, number: usize, backward: &[u32], found: &mut Collector) {
    if !RULES.into_iter().any(|rule| found.wants(rule)) {
        return;
    }
    let original = context.world.surface(number);
    let mut is_backward = vec![false; original.triangles().len()];
    backward.iter().for_each(|&triangle| is_backward[triangle as usize] = true);
    let mut textures = original.material.iter().flat_map(|&material| &context.scene.materials[material].textures);
    let normal_map = textures.find(|texture| texture.role == TextureRole::Normal);
    let linter = Linter { context, number, original, vertices: Vertices::of(original), is_backward, normal_map };
    let rules = [Linter::duplicates, Linter::non_finite, Linter::normals, Linter::tangents, Linter::weights];
    for (rule, apply) in RULES.into_iter().zip(rules) {
        if found.wants(rule) {
            apply(&linter, found);
        }
    }
}

struct Linter<'a> {
    context: &'a Context<'a>,
    number: usize,
    original: &'a Surface,
    vertices: Vertices,
    is_backward: Vec<bool>,
    normal_map: Option<&'a TextureSlot>,
}

impl Linter<'_> {
    /// The rows that a vertex has in the original: that of its position, and its own.
    fn rows(&self, vertex: u32) -> [u32; 2] {
        let corner = self.vertices.first_corner(vertex);
        [self.original.position_indices[corner], self.original.corner_vertices()[corner]]
    }

    fn at_position(&self, position: u32, message: String, remedy: Option<Remedy>) -> Details {
        let points = vec![self.context.world.position(self.number, position)];
        Details { element: Some(Element::Position(position)), points, message, remedy }
    }

    fn at_vertex(&self, vertex: u32, message: String, remedy: Remedy) -> Details {
        let [position, row] = self.rows(vertex);
        Details { element: Some(Element::Vertex(row)), ..self.at_position(position, message, Some(remedy)) }
    }

    /// The vertices that every triangle which has a say objects to. `objects` gives a triangle's say on its corners.
    fn outvoted(&self, objects: impl Fn([u32; 3]) -> Option<[bool; 3]>) -> Vec<u32> {
        let mut verdicts: Vec<Option<bool>> = vec![None; self.vertices.count()];
        for (&triangle, _) in self.vertices.surface.triangles().iter().zip(&self.is_backward).filter(|(_, it)| !**it) {
            for (vertex, objects) in triangle.into_iter().zip(objects(triangle).into_iter().flatten()) {
                *verdicts[vertex as usize].get_or_insert(true) &= objects;
            }
        }
        indices_where(verdicts.len(), |vertex| verdicts[vertex as usize] == Some(true))
    }

    fn facing(&self, triangle: [u32; 3]) -> Option<DVec3> {
        let [a, b, c] = triangle.map(|vertex| self.vertices.surface.positions[vertex as usize].as_dvec3());
        (b - a).cross(c - a).try_normalize()
    }

    /// The set that tangents are made from, if the surface has it.
    fn tangent_set(&self) -> Option<usize> {
        let set = self.normal_map.map_or(0, |texture| texture.uv_set);
        self.original.uv_set(set).filter(|_| !self.original.triangles().is_empty()).map(|_| set)
    }

    fn duplicates(&self, found: &mut Collector) {
        for [vertex, first] in self.vertices.duplicates() {
            found.add(Rule::DuplicateVertices, Some(self.number), || match (self.rows(vertex), self.rows(first)) {
                ([position, row], [other, same]) if row == same => {
                    self.at_position(position, format!("it equals position {other}"), Some(Remedy::Weld))
                }
                (_, [_, other]) => self.at_vertex(vertex, format!("it equals vertex {other}"), Remedy::Weld),
            });
        }
    }

    fn non_finite(&self, found: &mut Collector) {
        for (name, positions) in vertices::non_finite_positions(self.original) {
            for position in positions {
                let message = || format!("it has {name} that is not finite");
                found.add(Rule::NonFinite, Some(self.number), || {
                    self.at_position(position, message(), Some(Remedy::Repair))
                });
            }
        }
        for (name, vertices) in self.vertices.non_finite() {
            for vertex in vertices {
                let message = || format!("its {name} is not finite");
                found.add(Rule::NonFinite, Some(self.number), || self.at_vertex(vertex, message(), Remedy::Repair));
            }
        }
    }

    fn normals(&self, found: &mut Collector) {
        let normals = &self.vertices.surface.normals;
        if normals.is_empty() {
            return;
        }
        for vertex in self.vertices.unscaled_normals() {
            let message = || format!("its normal has a length of {}", length(normals[vertex as usize]));
            found.add(Rule::Normals, Some(self.number), || self.at_vertex(vertex, message(), Remedy::Repair));
        }
        let points_behind = |triangle: [u32; 3]| {
            let facing = self.facing(triangle)?;
            Some(triangle.map(|vertex| normals[vertex as usize].as_dvec3().normalize_or_zero().dot(facing) < BEHIND))
        };
        let remedy = Remedy::GenNormals { tangents: self.tangent_set().filter(|_| !self.original.tangents.is_empty()) };
        for vertex in self.outvoted(points_behind) {
            let message = "its normal points behind its triangles";
            found.add(Rule::Normals, Some(self.number), || self.at_vertex(vertex, message.to_owned(), remedy));
        }
    }

    fn tangents(&self, found: &mut Collector) {
        let (Surface { normals, tangents, uv_sets, .. }, set) = (&self.vertices.surface, self.tangent_set());
        let remedy = set.map_or(Remedy::Repair, Remedy::GenTangents);
        if tangents.is_empty() {
            if self.normal_map.is_some() && set.is_some() && self.context.options.expects_tangents {
                let message = "it has a normal map and no tangents, so each engine makes its own".to_owned();
                let details = Details { message, remedy: Some(remedy), ..Details::default() };
                found.add(Rule::Tangents, Some(self.number), || details);
            }
            return;
        }
        let unscaled = self.vertices.unscaled_tangents();
        for &vertex in &unscaled {
            let tangent = tangents[vertex as usize];
            let message =
                || format!("its tangent has a length of {} and a sign of {}", length(tangent.truncate()), tangent.w);
            found.add(Rule::Tangents, Some(self.number), || self.at_vertex(vertex, message(), remedy));
        }
        // Without UVs a tangent's direction means nothing.
        let Some(set) = set else { return };
        let mut add = |vertices: Vec<u32>, message: &str| {
            for vertex in vertices.into_iter().filter(|vertex| unscaled.binary_search(vertex).is_err()) {
                found.add(Rule::Tangents, Some(self.number), || self.at_vertex(vertex, message.to_owned(), remedy));
            }
        };
        let leans = |vertex: u32| {
            let [normal, tangent] = [normals[vertex as usize], tangents[vertex as usize].truncate()];
            normal.normalize_or_zero().dot(tangent.normalize_or_zero()).abs() > MOST_LEAN
        };
        add(indices_where(normals.len(), leans), "its tangent is not at right angles to its normal");

        // Only a normal map says which UVs the sign must agree with.
        if self.normal_map.is_some_and(|texture| texture.transform.scale.element_product() > 0.0) {
            let contradicts = |triangle: [u32; 3]| {
                let [a, b, c] = triangle.map(|vertex| uv_sets[set][vertex as usize].as_dvec2());
                // V runs down, so a chart that is not mirrored has a negative area.
                let area = self.facing(triangle).and(Some((b - a).perp_dot(c - a))).filter(|area| area.is_normal())?;
                Some(triangle.map(|vertex| area * f64::from(tangents[vertex as usize].w) > 0.0))
            };
            add(self.outvoted(contradicts), "its tangent's sign contradicts the UVs, which inverts the normal map");
        }
    }

    fn weights(&self, found: &mut Collector) {
        let Some(weights) = self.vertices.surface.weights.as_ref() else { return };
        if !self.context.world.is_skinned(self.number) {
            return;
        }
        for vertex in indices_where(self.vertices.position_count, |it| weight_fault(weights, it).is_some()) {
            found.add(Rule::Weights, Some(self.number), || {
                let can_normalize = weights.of(vertex as usize).any(|(_, weight)| weight > 0.0);
                let message = weight_fault(weights, vertex).map(WeightFault::message).unwrap_or_default();
                self.at_position(self.rows(vertex)[0], message, can_normalize.then_some(Remedy::NormalizeWeights))
            });
        }
    }
}

enum WeightFault {
    Unweighted,
    Negative(f32),
    Repeats(u16),
    Sum(f64),
}

impl WeightFault {
    fn message(self) -> String {
        match self {
            Self::Unweighted => "it has no weight, so no bone moves it".to_owned(),
            Self::Negative(weight) => format!("it has a weight of {weight}"),
            Self::Repeats(joint) => format!("it has two weights for bone {joint} of its skin"),
            Self::Sum(sum) => format!("its weights sum to {sum:.4}"),
        }
    }
}

fn weight_fault(weights: &Weights, position: u32) -> Option<WeightFault> {
    let all = || weights.of(position as usize);
    let sum = Some(all().map(|(_, weight)| f64::from(weight)).sum::<f64>()).filter(|sum| sum.is_finite())?;
    if let Some((_, weight)) = all().find(|&(_, weight)| weight < 0.0) {
        return Some(WeightFault::Negative(weight));
    }
    if let Some((_, (joint, _))) = all().enumerate().find(|&(at, (joint, _))| all().take(at).any(|it| it.0 == joint)) {
        return Some(WeightFault::Repeats(joint));
    }
    ((sum - 1.0).abs() > SUM_TOLERANCE).then_some(if sum == 0.0 {
        WeightFault::Unweighted
    } else {
        WeightFault::Sum(sum)
    })
}

fn length(direction: Vec3) -> String {
    match direction.as_dvec3().length() {
        0.0 => "0".to_owned(),
        length if (1e-3..1e6).contains(&length) => format!("{length:.3}"),
        length => format!("{length:.1e}"),
    }
}
