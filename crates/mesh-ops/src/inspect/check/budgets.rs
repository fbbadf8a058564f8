//! The rules about how much a scene may hold.

use mesh_core::{MeshId, Scene, SkinId, Surface, Warnings, byte_size, counted};

use super::collector::{Collector, Details};
use super::{Context, Remedy, Rule};
use crate::inspect::extent;
use crate::scene::{join, prune};

/// How much a scene may hold. With `None` there is no limit.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Budgets {
    /// Triangles in the scene, with each mesh counted once.
    pub max_triangles: Option<usize>,
    /// Bones in one skin.
    pub max_bones: Option<usize>,
    /// The longest side of the bounding box, in metres. A unit that is not known counts as a metre.
    pub max_size: Option<f64>,
    /// The least that the same side may be.
    pub min_size: Option<f64>,
    /// The longer side of any image, in pixels. Only the images that are loaded are measured.
    pub max_texture: Option<usize>,
    /// See [`Options::bytes`](super::Options::bytes).
    pub max_bytes: Option<u64>,
    /// Materials that surfaces use.
    pub max_materials: Option<usize>,
    /// See [`join::draw_calls`].
    pub max_draw_calls: Option<usize>,
    /// Bones that move one position.
    pub max_influences: Option<usize>,
}

impl Budgets {
    /// Whether there is a budget for `rule`; `None` if it is not a rule about a budget.
    pub fn is_given(&self, rule: Rule) -> Option<bool> {
        Some(match rule {
            Rule::MaxTriangles => self.max_triangles.is_some(),
            Rule::MaxBones => self.max_bones.is_some(),
            Rule::MaxSize => self.max_size.is_some(),
            Rule::MinSize => self.min_size.is_some(),
            Rule::MaxTexture => self.max_texture.is_some(),
            Rule::MaxBytes => self.max_bytes.is_some(),
            Rule::MaxMaterials => self.max_materials.is_some(),
            Rule::MaxDrawCalls => self.max_draw_calls.is_some(),
            Rule::MaxInfluences => self.max_influences.is_some(),
            _ => return None,
        })
    }
}

pub fn check(Context { scene, options, .. }: &Context, found: &mut Collector) {
    let budgets = &options.budgets;
    if let Some(budget) = budgets.max_triangles {
        triangles(scene, budget, found);
    }
    if let Some(budget) = budgets.max_bones {
        bones(scene, budget, found);
    }
    if budgets.max_size.or(budgets.min_size).is_some() {
        size(scene, budgets, found);
    }
    if let Some(budget) = budgets.max_texture {
        images(scene, budget, found);
    }
    if let Some((bytes, budget)) = options.bytes.zip(budgets.max_bytes).filter(|(bytes, budget)| bytes > budget) {
        let [size, limit] = [bytes, budget].map(byte_size);
        let size = if size == limit { counted(bytes as usize, "byte") } else { size };
        let message = format!("it takes {size} with all its files, and the budget is {limit}");
        add(found, Rule::MaxBytes, bytes as f64, message, Some(Remedy::Pack));
    }
    if let Some(budget) = budgets.max_materials {
        materials(scene, budget, found);
    }
    if let Some(budget) = budgets.max_draw_calls {
        draw_calls(scene, budget, found);
    }
    if let Some(budget) = budgets.max_influences {
        influences(scene, budget, found);
    }
}

fn add(found: &mut Collector, rule: Rule, amount: f64, message: String, remedy: Option<Remedy>) {
    if !found.wants(rule) {
        return;
    }
    match found.amounts.last_mut().filter(|(last, _)| *last == rule) {
        Some((_, most)) => *most = most.max(amount),
        None => found.amounts.push((rule, amount)),
    }
    found.add(rule, None, || Details { message, remedy, ..Details::default() });
}

fn name_or_number(name: &str, number: usize) -> String {
    if name.is_empty() { number.to_string() } else { format!("'{name}'") }
}

fn triangles(scene: &Scene, budget: usize, found: &mut Collector) {
    let count = scene.triangle_count();
    if count > budget {
        let message = format!("there are {count} triangles, and the budget is {budget}");
        let remedy = (budget > 0).then(|| Remedy::Simplify(round_down(budget as f64 / count as f64)));
        add(found, Rule::MaxTriangles, count as f64, message, remedy);
    }
}

fn bones(scene: &Scene, budget: usize, found: &mut Collector) {
    for (number, skin) in scene.skins.iter().enumerate().filter(|(_, skin)| skin.bones.len() > budget) {
        let (name, count) = (name_or_number(&skin.name, number), skin.bones.len());
        let message = format!("skin {name} has {}, and the budget is {budget}", counted(count, "bone"));
        let remedy = can_split(scene, number, budget).then_some(Remedy::SplitSkin(budget));
        add(found, Rule::MaxBones, count as f64, message, remedy);
    }
}

fn size(scene: &Scene, budgets: &Budgets, found: &mut Collector) {
    /// Positions have 32 bits, so a model that is built to its budget may measure this much more or less.
    const ROUNDING: f64 = 1e-6;
    /// Off by more than this factor, a model is taken to be in the wrong unit.
    const WRONG_UNIT: f64 = 10.0;
    let Some(sides) = extent(scene) else { return };
    let length = sides.max_element() * scene.space.meters_per_unit.unwrap_or(1.0);
    let (least, most) = (budgets.min_size.unwrap_or(0.0), budgets.max_size.unwrap_or(f64::INFINITY));
    let (rule, bound, units, factor) = if length > most * (1.0 + ROUNDING) {
        (Rule::MaxSize, format!("at most {most}"), [0.01, 0.001], round_down(most / length))
    } else if length < least * (1.0 - ROUNDING) {
        (Rule::MinSize, format!("at least {least}"), [100.0, 1000.0], -round_down(-least / length))
    } else {
        return;
    };
    let is_far_off = factor.max(factor.recip()) > WRONG_UNIT;
    let unit = units.into_iter().find(|unit| is_far_off && (least..=most).contains(&(length * unit)));
    let remedy = Some(unit.unwrap_or(factor)).filter(|&factor| (factor as f32).is_normal()).map(Remedy::Scale);
    let doubt = if scene.space.meters_per_unit.is_none() { " if its unit is the metre" } else { "" };
    let shown: f64 = format!("{length:.4e}").parse().unwrap_or(length);
    add(found, rule, shown, format!("it is {shown} m long{doubt}, and the budget is {bound} m"), remedy);
}

fn images(scene: &Scene, budget: usize, found: &mut Collector) {
    for (number, image) in scene.images.iter().enumerate() {
        let Ok([width, height]) = mesh_image::dimensions(&image.data, &image.reference) else { continue };
        if width.max(height) > budget {
            let name = name_or_number(if image.reference.is_empty() { &image.name } else { &image.reference }, number);
            let message = format!("image {name} has {width} x {height} pixels, and the budget is {budget}");
            let remedy = (budget > 0).then_some(Remedy::ShrinkImages(budget));
            add(found, Rule::MaxTexture, width.max(height) as f64, message, remedy);
        }
    }
}

fn materials(scene: &Scene, budget: usize, found: &mut Collector) {
    let count_in = |scene: &Scene| foldhash::HashSet::from_iter(scene.surfaces().filter_map(|it| it.material)).len();
    let count = count_in(scene);
    if count > budget {
        let mut pruned = scene.clone();
        prune::prune(&mut pruned, &prune::Options::default());
        let remedy = if count_in(&pruned) <= budget { Remedy::Prune } else { Remedy::Bake };
        let message = format!("it uses {}, and the budget is {budget}", counted(count, "material"));
        add(found, Rule::MaxMaterials, count as f64, message, (budget > 0).then_some(remedy));
    }
}

fn draw_calls(scene: &Scene, budget: usize, found: &mut Collector) {
    let count = join::draw_calls(scene);
    if count > budget {
        let joined = join::join(&mut scene.clone(), &join::Options::default(), &mut Warnings::default());
        let remedy = if joined.draw_calls_after <= budget { Remedy::Join } else { Remedy::Bake };
        let message = format!("it takes {}, and the budget is {budget}", counted(count, "draw call"));
        add(found, Rule::MaxDrawCalls, count as f64, message, (budget > 0).then_some(remedy));
    }
}

fn influences(scene: &Scene, budget: usize, found: &mut Collector) {
    let most = scene.surfaces().filter_map(|surface| Some(surface.weights.as_ref()?.most_influences())).max();
    if let Some(most) = most.filter(|&most| most > budget) {
        let message = format!("a position has weights for {}, and the budget is {budget}", counted(most, "bone"));
        let remedy = (budget > 0).then_some(Remedy::LimitInfluences(budget));
        add(found, Rule::MaxInfluences, most as f64, message, remedy);
    }
}

/// The largest number of three significant digits that is not above `value`.
fn round_down(value: f64) -> f64 {
    let nearest = format!("{value:.2e}");
    let Some((digits, exponent)) = nearest.split_once('e') else { return value };
    let lower = format!("{:.2}e{exponent}", digits.parse().unwrap_or(0.0) - 0.01);
    [nearest, lower].iter().filter_map(|text| text.parse().ok()).find(|&rounded| rounded <= value).unwrap_or(value)
}

/// Whether the skin deforms some mesh, and no single element of those meshes needs more than
/// `budget` bones.
fn can_split(scene: &Scene, skin: usize, budget: usize) -> bool {
    let fits = |surface: &Surface| {
        let Some(weights) = &surface.weights else { return false };
        let mut bones = Vec::new();
        surface.position_indices.chunks(surface.topology.corners()).all(|element| {
            bones.clear();
            bones.extend(element.iter().flat_map(|&position| weights.of(position as usize)).map(|(bone, _)| bone));
            bones.sort_unstable();
            bones.dedup();
            bones.len() <= budget
        })
    };
    let mut meshes: Vec<MeshId> =
        scene.nodes.iter().filter(|node| node.skin == Some(SkinId(skin))).filter_map(|node| node.mesh).collect();
    meshes.sort_unstable();
    meshes.dedup();
    budget > 0 && !meshes.is_empty() && meshes.into_iter().all(|mesh| scene.meshes[mesh].surfaces.iter().all(fits))
}
