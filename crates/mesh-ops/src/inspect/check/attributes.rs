//! The rules about the values at a surface's vertices.

use glam::{DVec3, Vec3};
use mesh_core::{AlphaMode, Material, Surface, TextureRole, TextureSlot, Weights};
use mesh_geom::area_normal;
use mesh_geom::parallel::indices_where;

use super::collector::{Collector, Details};
use super::{Context, Element, Remedy, Rule};
use crate::geometry::vertices::{self, Vertices};

const RULES: [Rule; 5] = [Rule::DuplicateVertices, Rule::NonFinite, Rule::Normals, Rule::Tangents, Rule::Weights];

/// A normal points behind a triangle if its cosine to the face normal is below this, which
/// smoothing does not explain.
const MIN_NORMAL_COSINE: f64 = -0.25;

/// The largest cosine between a tangent and its normal: about 6 degrees from a right angle.
const MAX_TANGENT_COSINE: f32 = 0.1;

/// Shaders straighten a tangent, unless its cosine to the normal is above this.
const MAX_STRAIGHTENED_COSINE: f32 = 0.99;

/// A vector that is shorter than this has no direction for an importer to keep.
const MIN_LENGTH: f32 = 1e-6;

/// Wrong vectors show if their vertices shade this share of their surface, or one shades as much as a mean triangle.
/// Shipped models have a few on slivers, which are too small to see.
const MIN_SHOWN_SHARE: f64 = 1e-2;

/// How far weights may sum from 1. Rounding to 16 bits stays well within it.
const SUM_TOLERANCE: f64 = 1e-3;

/// `backward` lists the triangles that face the wrong way, which are no evidence about the normals.
pub fn check(context: &Context, number: usize, backward: &[u32], found: &mut Collector) {
    if !RULES.into_iter().any(|rule| found.wants(rule)) {
        return;
    }
    let original = context.world.surface(number);
    let mut is_backward = vec![false; original.triangles().len()];
    for &triangle in backward {
        is_backward[triangle as usize] = true;
    }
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
    /// The position index and the vertex index that `vertex` has in the original surface.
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

    /// The vertices that all their triangles reject. `rejects` gives a verdict for each corner of a
    /// triangle, or `None` to abstain.
    fn rejected_by_all_triangles(&self, rejects: impl Fn([u32; 3]) -> Option<[bool; 3]>) -> Vec<u32> {
        let mut verdicts: Vec<Option<bool>> = vec![None; self.vertices.count()];
        for (&triangle, _) in
            self.vertices.surface.triangles().iter().zip(&self.is_backward).filter(|(_, is_backward)| !**is_backward)
        {
            for (vertex, rejects) in triangle.into_iter().zip(rejects(triangle).into_iter().flatten()) {
                *verdicts[vertex as usize].get_or_insert(true) &= rejects;
            }
        }
        indices_where(verdicts.len(), |vertex| verdicts[vertex as usize] == Some(true))
    }

    /// The `vertices`, or none if `rule` reports only what shows and they shade too little for that.
    fn if_large_enough(&self, vertices: Vec<u32>, rule: Rule, found: &Collector) -> Vec<u32> {
        if vertices.is_empty() || found.is_thorough(rule) {
            return vertices;
        }
        let surface = &self.vertices.surface;
        let mut shaded = vec![0.0; self.vertices.count()];
        for triangle in surface.triangles() {
            let area = area_normal(triangle.map(|vertex| surface.positions[vertex as usize])).length();
            for &vertex in triangle.iter().filter(|_| area.is_finite()) {
                shaded[vertex as usize] += area / 3.0;
            }
        }
        let total: f64 = shaded.iter().sum();
        let areas = || vertices.iter().map(|&vertex| shaded[vertex as usize]);
        let shows = areas().sum::<f64>() > MIN_SHOWN_SHARE * total
            || areas().any(|area| area * surface.triangles().len() as f64 > total);
        if shows { vertices } else { Vec::new() }
    }

    /// Whether `rule` reports values that only need normalising.
    fn expects_unit_values(&self, rule: Rule, found: &Collector) -> bool {
        found.is_thorough(rule) || self.context.options.expects_unit_values
    }

    fn face_normal(&self, triangle: [u32; 3]) -> Option<DVec3> {
        let [a, b, c] = triangle.map(|vertex| self.vertices.surface.positions[vertex as usize].as_dvec3());
        (b - a).cross(c - a).try_normalize()
    }

    /// The UV set that tangents are computed from, if the surface has it and has triangles.
    fn tangent_set(&self) -> Option<usize> {
        let set = self.normal_map.map_or(0, |texture| texture.uv_set);
        (self.original.uv_set(set).is_some() && !self.original.triangles().is_empty()).then_some(set)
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
        let mut unscaled = self.vertices.unscaled_normals();
        if !self.expects_unit_values(Rule::Normals, found) {
            unscaled.retain(|&vertex| normals[vertex as usize].length() < MIN_LENGTH);
            unscaled = self.if_large_enough(unscaled, Rule::Normals, found);
        }
        for vertex in unscaled {
            let message = || format!("its normal has a length of {}", length(normals[vertex as usize]));
            found.add(Rule::Normals, Some(self.number), || self.at_vertex(vertex, message(), Remedy::Repair));
        }
        // Cards of leaves or hair are given the normals of the volume that they stand for.
        let is_card = |material: &Material| material.double_sided && material.alpha_mode != AlphaMode::Opaque;
        let may_point_anywhere = self.context.material(self.number).is_some_and(|it| it.unlit || is_card(it));
        if may_point_anywhere && !found.is_thorough(Rule::Normals) {
            return;
        }
        let points_behind = |triangle: [u32; 3]| {
            let face_normal = self.face_normal(triangle)?;
            Some(triangle.map(|vertex| {
                normals[vertex as usize].as_dvec3().normalize_or_zero().dot(face_normal) < MIN_NORMAL_COSINE
            }))
        };
        let tangents = if self.original.tangents.is_empty() { None } else { self.tangent_set() };
        let remedy = Remedy::GenNormals { tangents };
        for vertex in self.if_large_enough(self.rejected_by_all_triangles(points_behind), Rule::Normals, found) {
            let message = "its normal points behind its triangles";
            found.add(Rule::Normals, Some(self.number), || self.at_vertex(vertex, message.to_owned(), remedy));
        }
    }

    fn tangents(&self, found: &mut Collector) {
        let Surface { normals, tangents, uv_sets, .. } = &self.vertices.surface;
        let set = self.tangent_set();
        let remedy = set.map_or(Remedy::Repair, Remedy::GenTangents);
        let is_thorough = found.is_thorough(Rule::Tangents);
        if tangents.is_empty() {
            if is_thorough && self.normal_map.is_some() && set.is_some() && self.context.options.expects_tangents {
                let message = "it has a normal map and no tangents, so each engine makes its own".to_owned();
                let details = Details { message, remedy: Some(remedy), ..Details::default() };
                found.add(Rule::Tangents, Some(self.number), || details);
            }
            return;
        }
        let mut unscaled = self.vertices.unscaled_tangents();
        if !self.expects_unit_values(Rule::Tangents, found) {
            unscaled.retain(|&it| self.normal_map.is_some() && tangents[it as usize].truncate().length() < MIN_LENGTH);
            unscaled = self.if_large_enough(unscaled, Rule::Tangents, found);
        }
        for &vertex in &unscaled {
            let tangent = tangents[vertex as usize];
            let message =
                || format!("its tangent has a length of {} and a sign of {}", length(tangent.truncate()), tangent.w);
            found.add(Rule::Tangents, Some(self.number), || self.at_vertex(vertex, message(), remedy));
        }
        // Without UVs a tangent's direction means nothing.
        let Some(set) = set.filter(|_| is_thorough || self.normal_map.is_some()) else { return };
        let mut add = |vertices: Vec<u32>, message: &str| {
            let vertices = self.if_large_enough(vertices, Rule::Tangents, found);
            for vertex in vertices.into_iter().filter(|vertex| unscaled.binary_search(vertex).is_err()) {
                found.add(Rule::Tangents, Some(self.number), || self.at_vertex(vertex, message.to_owned(), remedy));
            }
        };
        let max_cosine = if is_thorough { MAX_TANGENT_COSINE } else { MAX_STRAIGHTENED_COSINE };
        let is_skewed = |vertex: u32| {
            let [normal, tangent] = [normals[vertex as usize], tangents[vertex as usize].truncate()];
            normal.normalize_or_zero().dot(tangent.normalize_or_zero()).abs() > max_cosine
        };
        add(indices_where(normals.len(), is_skewed), "its tangent is not at right angles to its normal");

        // Only a normal map says which UVs the sign must agree with.
        if self.normal_map.is_some_and(|texture| texture.transform.scale.element_product() > 0.0) {
            let contradicts = |triangle: [u32; 3]| {
                let [a, b, c] = triangle.map(|vertex| uv_sets[set][vertex as usize].as_dvec2());
                // V runs down, so a chart that is not mirrored has a negative area.
                let area =
                    self.face_normal(triangle).and(Some((b - a).perp_dot(c - a))).filter(|area| area.is_normal())?;
                Some(triangle.map(|vertex| area * f64::from(tangents[vertex as usize].w) > 0.0))
            };
            add(
                self.rejected_by_all_triangles(contradicts),
                "its tangent's sign contradicts the UVs, which inverts the normal map",
            );
        }
    }

    fn weights(&self, found: &mut Collector) {
        let Some(weights) = self.vertices.surface.weights.as_ref() else { return };
        if !self.context.world.is_skinned(self.number) {
            return;
        }
        let expects_unit_sums = self.expects_unit_values(Rule::Weights, found);
        let is_reported = |position| match weight_fault(weights, position) {
            Some(WeightFault::Sum(_) | WeightFault::Repeats(_)) => expects_unit_sums,
            fault => fault.is_some(),
        };
        for vertex in indices_where(self.vertices.position_count, is_reported) {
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
            Self::Repeats(bone) => format!("it has two weights for bone {bone} of its skin"),
            Self::Sum(sum) => format!("its weights sum to {sum:.4}"),
        }
    }
}

fn weight_fault(weights: &Weights, position: u32) -> Option<WeightFault> {
    let all = || weights.of(position as usize);
    let sum: f64 = all().map(|(_, weight)| f64::from(weight)).sum();
    if !sum.is_finite() {
        return None;
    }
    if let Some((_, weight)) = all().find(|&(_, weight)| weight < 0.0) {
        return Some(WeightFault::Negative(weight));
    }
    for (index, (bone, _)) in all().enumerate() {
        if all().take(index).any(|(earlier, _)| earlier == bone) {
            return Some(WeightFault::Repeats(bone));
        }
    }
    if sum == 0.0 {
        return Some(WeightFault::Unweighted);
    }
    ((sum - 1.0).abs() > SUM_TOLERANCE).then_some(WeightFault::Sum(sum))
}

/// The length of `direction`, as text for a message.
fn length(direction: Vec3) -> String {
    match direction.as_dvec3().length() {
        0.0 => "0".to_owned(),
        length if (1e-3..1e6).contains(&length) => format!("{length:.3}"),
        length => format!("{length:.1e}"),
    }
}
