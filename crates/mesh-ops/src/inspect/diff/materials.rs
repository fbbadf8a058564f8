//! Compares the materials of paired elements by their appearance, whatever their names.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::DVec3;
use mesh_core::{AlphaMode, Material, MaterialId, Scene, TextureRole, TextureUse, UvTransform, counted};
use mesh_geom::dedup::mix;

use super::findings::{Finding, Findings, SIDES, label, numbers};
use super::geometry::PiecePair;
use super::textures::{self, Comparison, Map, Part};
use super::{Context, gap};

/// The differences between two materials, as kind, message and amount; and notes on what could not
/// be compared.
#[derive(Default)]
struct Verdict {
    differences: Vec<(&'static str, String, Option<f64>)>,
    notes: Vec<String>,
}

type Pair = [Option<MaterialId>; 2];

pub struct MaterialComparer<'a> {
    context: &'a Context<'a>,
    /// Cached, so that textures are decoded once for each pair of materials.
    verdicts: Mutex<BTreeMap<Pair, Arc<OnceLock<Verdict>>>>,
    /// For each material of A, the last material of B that it was compared with, and in bit 0
    /// whether they agree. This avoids most of the locking.
    recent: Vec<AtomicUsize>,
    /// For each material of each side, whether the clamping of its textures counts. Between formats it does only where
    /// it shows, since an MTL states it only there.
    clamping_counts: [Vec<bool>; 2],
}

/// The pairs of materials that two pieces are shown with, each after the words that say when: their own, those in each
/// variant, and those at each lower level of detail. A format of another family has only the first.
pub(super) fn looks(context: &Context, pair: &PiecePair) -> Vec<(String, Pair)> {
    let own = pair.pieces.map(|piece| piece.surface.material);
    let mut looks = vec![(String::new(), own)];
    if context.sides[0].format.family != context.sides[1].format.family {
        return looks;
    }
    let mut by_variant = BTreeMap::<&str, Pair>::new();
    let mut by_level = BTreeMap::<usize, Pair>::new();
    for side in 0..2 {
        let scene = context.sides[side].scene;
        for mapping in &pair.pieces[side].surface.variants {
            for &variant in &mapping.variants {
                by_variant.entry(&scene.variants[variant].name).or_insert(own)[side] = Some(mapping.material);
            }
        }
        for (rank, &level) in own[side].iter().flat_map(|&material| &scene.materials[material].levels).enumerate() {
            by_level.entry(rank + 1).or_insert(own)[side] = Some(level);
        }
    }
    looks.extend(by_variant.into_iter().map(|(name, pair)| (format!(" in variant '{name}'"), pair)));
    looks.extend(by_level.into_iter().map(|(rank, pair)| (format!(" at level of detail {rank}"), pair)));
    looks
}

/// The textures of a material by their purpose, however a format packs them into images.
fn maps<'a>(scene: &'a Scene, material: &'a Material) -> [(&'static str, Option<Map<'a>>); 8] {
    use TextureRole::*;
    let map = |texture: TextureUse<'a>, part| Map { texture, image: &scene.images[texture.image], part };
    let any = |roles: &[TextureRole], part| {
        roles.iter().find_map(|&role| scene.texture_of(material, role)).map(|texture| map(texture, part))
    };
    let opacity = scene.separate_opacity_of(material);
    let opacity = opacity.map(|texture| map(texture, Part::Opacity)).or(any(&[BaseColor], Part::Channel(3)));
    // A factor of zero hides its map.
    let if_visible = |is_visible: bool, map: Option<Map<'a>>| if is_visible { map } else { None };
    [
        ("base colour", if_visible(material.base_color.truncate() != DVec3::ZERO, any(&[BaseColor], Part::Color))),
        ("opacity", if_visible(material.alpha_mode != AlphaMode::Opaque && material.base_color.w != 0.0, opacity)),
        ("normal", any(&[Normal, Bump], Part::Normal)),
        ("metalness", if_visible(material.metallic != 0.0, any(&[MetallicRoughness, Metallic], Part::Channel(2)))),
        ("roughness", if_visible(material.roughness != 0.0, any(&[MetallicRoughness, Roughness], Part::Channel(1)))),
        ("emission", if_visible(material.emissive != DVec3::ZERO, any(&[Emissive], Part::Color))),
        ("occlusion", any(&[Occlusion], Part::Channel(0))),
        ("specular", any(&[SpecularColor], Part::Color)),
    ]
}

fn factors(material: &Material) -> [(&'static str, Vec<f64>); 5] {
    [
        ("base colour", material.base_color.truncate().to_array().into()),
        ("opacity", vec![if material.alpha_mode == AlphaMode::Opaque { 1.0 } else { material.base_color.w }]),
        ("metalness", vec![material.metallic.clamp(0.0, 1.0)]),
        ("roughness", vec![material.roughness.clamp(0.0, 1.0)]),
        ("emission", material.emissive.to_array().into()),
    ]
}

impl<'a> MaterialComparer<'a> {
    pub(super) fn new(context: &'a Context) -> Self {
        let recent = (0..=context.sides[0].scene.materials.len()).map(|_| AtomicUsize::new(usize::MAX)).collect();
        let is_one_family = context.sides[0].format.family == context.sides[1].format.family;
        let clamping_counts = context.sides.each_ref().map(|side| {
            if is_one_family { vec![true; side.scene.materials.len()] } else { side.scene.shows_clamping() }
        });
        Self { context, verdicts: Mutex::default(), recent, clamping_counts }
    }

    fn with_verdict<T>(&self, pair: Pair, read: impl FnOnce(&Verdict) -> T) -> T {
        let cell = Arc::clone(self.verdicts.lock().unwrap_or_else(PoisonError::into_inner).entry(pair).or_default());
        read(cell.get_or_init(|| self.compare(pair)))
    }

    pub fn agree(&self, pair: Pair) -> bool {
        let [ours, theirs] = pair.map(|material| material.map_or(0, |number| number.index() + 1));
        let known = self.recent[ours].load(Relaxed);
        if known >> 1 == theirs {
            return known & 1 == 1;
        }
        let agree = self.with_verdict(pair, |verdict| verdict.differences.is_empty());
        self.recent[ours].store(theirs << 1 | usize::from(agree), Relaxed);
        agree
    }

    /// A hash that is usually equal for materials that agree, and usually different for others.
    pub fn hash(&self, side: usize, material: Option<MaterialId>) -> u64 {
        if self.context.side_lacking(|format| format.materials).is_some() {
            return 0;
        }
        let scene = self.context.sides[side].scene;
        let Some(material) = material.map(|material| &scene.materials[material]) else { return 0 };
        if material.is_blank() {
            return 0;
        }
        let sizes = scene.textures_of(material).map(|texture| scene.images[texture.image].data.len() as u32);
        material.base_color.as_vec4().to_array().map(f32::to_bits).into_iter().chain(sizes).fold(0, mix)
    }

    fn compare(&self, pair: Pair) -> Verdict {
        let mut verdict = Verdict::default();
        let sides = &self.context.sides;
        if pair == [None; 2] || self.context.side_lacking(|format| format.materials).is_some() {
            return verdict;
        }
        let plain = Material::named("");
        let materials = [0, 1].map(|side| pair[side].map_or(&plain, |number| &sides[side].scene.materials[number]));
        let [ours, theirs] = [0, 1].map(|side| maps(sides[side].scene, materials[side]));
        let all_maps = ours.into_iter().zip(theirs).map(|((slot, a), (_, b))| (slot, [a, b]));
        if sides.iter().any(|side| side.storage.only_base_texture) {
            for (slot, maps) in all_maps.take(1) {
                self.compare_maps(slot, maps, materials, &mut verdict);
            }
            return verdict;
        }

        // A writer drops the emissive factor of a missing texture.
        let lacks_emission = [ours, theirs]
            .iter()
            .flatten()
            .any(|(slot, map)| *slot == "emission" && map.is_some_and(|map| map.is_missing()));
        for ((what, a), (_, b)) in factors(materials[0]).into_iter().zip(factors(materials[1])) {
            if !(what == "emission" && lacks_emission) {
                self.compare_numbers(&format!("the {what}"), [&a, &b], &mut verdict);
            }
        }
        let last = |material: &'_ Material| material.phong.iter().cloned().collect::<BTreeMap<String, Vec<f64>>>();
        let [a, b] = materials.map(last);
        for (keyword, a, b) in a.iter().filter_map(|(keyword, a)| Some((keyword, a, b.get(keyword)?))) {
            self.compare_numbers(keyword, [a, b], &mut verdict);
        }
        let modes = materials.map(|material| material.alpha_mode);
        if modes[0] != modes[1] && modes.contains(&AlphaMode::Mask) {
            let [a, b] = modes.map(|mode| format!("{mode:?}").to_lowercase());
            verdict.differences.push(("material", format!("the alpha mode is {a} in A and {b} in B"), None));
        }
        let clamping_counts = (0..2).any(|side| pair[side].is_some_and(|id| self.clamping_counts[side][id]));
        for (slot, mut maps) in all_maps {
            for map in maps.iter_mut().flatten() {
                map.texture.clamp &= clamping_counts;
            }
            self.compare_maps(slot, maps, materials, &mut verdict);
        }
        if sides[0].format.family == sides[1].format.family {
            self.compare_extras(materials, &mut verdict);
        }
        verdict
    }

    /// Compares format-specific data: which extras are present, their values and their textures.
    fn compare_extras(&self, materials: [&Material; 2], verdict: &mut Verdict) {
        let extras = materials.map(|material| material.carried.lost_in(""));
        for side in 0..2 {
            for extra in extras[side].iter().filter(|extra| !extras[1 - side].contains(extra)) {
                verdict.differences.push(("material", format!("only {} has {extra}", SIDES[side]), None));
            }
        }
        if extras[0].iter().all(|extra| extras[1].contains(extra)) && extras[0].len() == extras[1].len() {
            self.compare_values(materials, verdict);
        }
        let mut others = [0, 1].map(|side| {
            let scene = self.context.sides[side].scene;
            let textures = scene.textures_of(materials[side]).filter(|texture| !texture.role.is_basic());
            textures.map(|texture| Map { texture, image: &scene.images[texture.image], part: Part::Whole })
        });
        while let maps @ ([Some(_), _] | [_, Some(_)]) = others.each_mut().map(Iterator::next) {
            self.compare_maps("extra", maps, materials, verdict);
        }
    }

    /// Compares the values in the extensions of two materials that have the same extensions.
    fn compare_values(&self, materials: [&Material; 2], verdict: &mut Verdict) {
        let values = materials.map(|material| BTreeMap::from_iter(material.carried.values()));
        for side in 0..2 {
            for (name, ours) in &values[side] {
                match values[1 - side].get(name).filter(|theirs| theirs.len() == ours.len()) {
                    Some(theirs) if side == 0 => self.compare_numbers(name, [ours, theirs], verdict),
                    Some(_) => {}
                    None => verdict.differences.push(("material", format!("only {} has {name}", SIDES[side]), None)),
                }
            }
        }
    }

    fn compare_numbers(&self, what: &str, [a, b]: [&[f64]; 2], verdict: &mut Verdict) {
        let amount = a.iter().zip(b).map(|(&a, &b)| gap(a, b)).fold(0.0, f64::max);
        if amount > self.context.options.attribute_tolerance {
            let message = format!("{what} is {} in A and {} in B", numbers(a), numbers(b));
            verdict.differences.push(("material", message, Some(amount)));
        }
    }

    fn compare_maps(&self, slot: &str, maps: [Option<Map>; 2], materials: [&Material; 2], verdict: &mut Verdict) {
        match textures::compare(maps, self.context.options.attribute_tolerance) {
            Comparison::Same => {}
            Comparison::Unknown(cause) => verdict.notes.push(format!("the {slot} texture is not compared: {cause}")),
            Comparison::Differs(how, amount) => {
                verdict.differences.push(("texture", format!("the {slot} texture {how}"), amount))
            }
        }
        let [Some(a), Some(b)] = maps else { return };
        let settings = [(a, materials[0]), (b, materials[1])].map(|(Map { texture, part, .. }, material)| {
            let is_applied = material.shared_transform(texture.uv_set).is_some();
            let transform = if is_applied { UvTransform::IDENTITY } else { texture.transform };
            [
                ("UV set", vec![texture.uv_set as f64]),
                ("transform", transform.matrix().to_cols_array().into()),
                ("strength", vec![if part == Part::Color { 1.0 } else { texture.strength }]),
                ("clamping", vec![f64::from(u8::from(texture.clamp))]),
            ]
        });
        if self.context.sides.iter().any(|side| side.storage.only_base_texture) {
            return;
        }
        for ((what, a), (_, b)) in settings[0].iter().zip(&settings[1]) {
            self.compare_numbers(&format!("the {what} of the {slot} texture"), [a, b], verdict);
        }
    }

    pub fn report(&self, pieces: &[PiecePair], findings: &mut Findings) {
        let mut pairs = BTreeMap::<(String, Pair), (&PiecePair, usize)>::new();
        for pair in pieces {
            for look in looks(self.context, pair) {
                pairs.entry(look).or_insert((pair, 0)).1 += pair.count;
            }
        }
        let has_some = |side: usize| {
            let materials = &self.context.sides[side].scene.materials;
            pairs.keys().any(|(_, pair)| pair[side].is_some_and(|id| !materials[id].is_blank()))
        };
        if let Some(side) = self.context.side_lacking(|format| format.materials) {
            if has_some(1 - side) && !has_some(side) {
                findings.note_unsupported("material", "materials", side);
            }
        } else if let Some(side) = self.context.sides.iter().position(|side| side.storage.only_base_texture)
            && has_some(1 - side)
            && !self.context.sides[1 - side].storage.only_base_texture
        {
            findings.note_unsupported("material", "more of a material than a base colour texture", side);
        }
        for ((occasion, pair), (PiecePair { first, .. }, count)) in pairs {
            let [a, b] = [0, 1].map(|side| {
                let materials = &self.context.sides[side].scene.materials;
                pair[side].map_or("no material".to_owned(), |id| label("material", id.index(), &materials[id].name))
            });
            let name = if a == b { a } else { format!("{a} against {b}") } + &occasion;
            self.with_verdict(pair, |verdict| {
                for (kind, message, amount) in &verdict.differences {
                    let finding = Finding::new(kind, format!("{name}, on {}: {message}", counted(count, "element")));
                    let place = |side: usize| first[side].place(self.context, side, first[side].center());
                    findings
                        .differences
                        .push(Finding { amount: *amount, count, ..finding }.at(0, place(0)).at(1, place(1)));
                }
                findings
                    .notes
                    .extend(verdict.notes.iter().map(|note| Finding::new("texture", format!("{name}: {note}"))));
            });
        }
    }
}
