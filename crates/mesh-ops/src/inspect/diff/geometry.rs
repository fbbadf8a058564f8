//! Pairs the elements of two views, and reports what differs between them.

use std::collections::{BTreeMap, BTreeSet};

use mesh_core::{Capabilities, Topology, counted};
use mesh_geom::parallel::Jobs;
use mesh_geom::{GRAIN, NONE};

use super::corners::{Aspect, CornerComparer, MorphPart};
use super::distance::{self, SurfaceDistance};
use super::findings::{Finding, Findings, SIDES, Worst, format_amount, label};
use super::matching::{self, Matching};
use super::skeleton::Rig;
use super::view::{Element, Elements, Piece, View};
use super::{Context, moves};

/// Two pieces that have elements in common.
pub struct PiecePair<'a> {
    pub pieces: [&'a Piece; 2],
    /// The number of paired elements.
    pub count: usize,
    /// The first pair of elements.
    pub first: [Element<'a>; 2],
}

pub(super) fn compare<'a>(
    context: &Context,
    views: &'a [View; 2],
    rig: &Rig,
    findings: &mut Findings,
) -> (Vec<PiecePair<'a>>, Option<SurfaceDistance>) {
    let comparer = CornerComparer::new(context, views, rig);
    let mut pairs = Vec::new();
    let mut surface_distance = None;
    for topology in [Topology::Triangles, Topology::Lines, Topology::Points, Topology::Tetrahedra] {
        let holds = |format: &Capabilities| match topology {
            Topology::Triangles => format.geometry,
            Topology::Lines | Topology::Points => format.lines_and_points,
            // Tetrahedra are never excused, so a tetrahedral mesh never equals a triangle mesh.
            Topology::Tetrahedra => format.geometry,
        };
        let shown = views.each_ref().map(|view| Elements::of(&view.shown, topology));
        let hidden = views.each_ref().map(|view| Elements::of(&view.hidden, topology));
        for (elements, is_hidden) in [(shown, false), (hidden, true)] {
            let outside = if is_hidden { " hidden or outside the default scene" } else { "" };
            let limited_side = context.side_lacking(|format| holds(format) && (format.hierarchy || !is_hidden));
            // If these are the only elements, excusing them would make any two files equal.
            let is_all = |side: usize| {
                let others = views[1 - side].shown.iter().all(|piece| piece.surface.topology == topology);
                others && !is_hidden && context.sides[side].format.geometry
            };
            match limited_side.filter(|&side| elements[side].count() == 0 && !is_all(side)) {
                _ if elements.iter().all(|side| side.count() == 0) => {}
                Some(side) => {
                    let theirs = &elements[1 - side];
                    findings.note_unsupported("elements", &(theirs.counted(theirs.count()) + outside), side);
                }
                None => {
                    let known = findings.differences.len();
                    let matching = matching::pair(&elements, &comparer, context.length);
                    let unpaired = report_unpaired(context, &elements, &matching, findings);
                    if topology == Topology::Triangles && !is_hidden {
                        surface_distance = distance::measure(context, &elements, &unpaired);
                    }
                    report_corners(context, &comparer, &elements, &matching, findings);
                    for finding in &mut findings.differences[known..] {
                        finding.message += &outside.replacen(' ', "; ", 1);
                    }
                    pairs.extend(piece_pairs(&elements, &matching));
                }
            }
        }
    }
    comparer.materials.report(&pairs, findings);
    report_one_sided(context, &pairs, findings);
    (pairs, surface_distance)
}

fn piece_pairs<'a>(elements: &[Elements<'a>; 2], matching: &Matching) -> Vec<PiecePair<'a>> {
    let mut pairs = BTreeMap::new();
    for (a, &b) in (0..).zip(&matching.partners).filter(|(_, b)| **b != NONE) {
        let new = || {
            let first = [elements[0].get(a), elements[1].get(b)];
            PiecePair { pieces: first.map(|element| element.piece), count: 0, first }
        };
        pairs.entry((elements[0].owner(a), elements[1].owner(b))).or_insert_with(new).count += 1;
    }
    pairs.into_values().collect()
}

/// The first item of each surface, with that surface's number of items.
fn by_surface<T: Copy>(items: &[T], surface: impl Fn(T) -> usize) -> impl Iterator<Item = (T, usize)> {
    let mut groups = BTreeMap::new();
    for &item in items {
        groups.entry(surface(item)).or_insert((item, 0)).1 += 1;
    }
    groups.into_values()
}

/// Reports the unpaired and the reversed elements. Returns the unpaired ones, without collapsed
/// triangles.
fn report_unpaired(
    context: &Context,
    elements: &[Elements; 2],
    matching: &Matching,
    findings: &mut Findings,
) -> [Vec<u32>; 2] {
    let place = |side: usize, element: u32| {
        let element = elements[side].get(element);
        element.place(context, side, element.center())
    };
    let mut unpaired = matching.unpaired.clone();
    if let Some(moved) = moves::find(context, elements, &unpaired) {
        findings.differences.extend(moved);
    } else {
        for (side, all) in elements.iter().enumerate() {
            let only = |count: usize| format!("only {} has {}", SIDES[side], all.counted(count));
            let is_invisible =
                |element: &mut u32| all.topology == Topology::Triangles && all.get(*element).is_collapsed();
            let collapsed: Vec<u32> = unpaired[side].extract_if(.., is_invisible).collect();
            for (first, count) in by_surface(&unpaired[side], |element| all.get(element).piece.number) {
                findings
                    .differences
                    .push(Finding::new("elements", only(count)).times(count).at(side, place(side, first)));
            }
            if let Some(&first) = collapsed.first() {
                let finding = Finding::new("collapsed", only(collapsed.len()) + " with two corners at one point");
                findings.add_if_exact(finding.times(collapsed.len()).at(side, place(side, first)));
            }
        }
    }
    for ([a, b], count) in by_surface(&matching.reversed, |[a, _]| elements[0].get(a).piece.number) {
        let finding = Finding::new("winding", format!("the winding of {} is reversed", elements[0].counted(count)));
        findings.differences.push(finding.times(count).at(0, place(0, a)).at(1, place(1, b)));
    }
    unpaired
}

/// The worst deviation for each aspect and surface. Its location is the two elements, and the
/// corner of the first.
type Deviations = BTreeMap<(Aspect, usize), Worst<(u32, u32, usize)>>;

fn add(all: &mut Deviations, key: (Aspect, usize), worst: Worst<(u32, u32, usize)>) {
    all.entry(key).and_modify(|known| *known = known.join(worst)).or_insert(worst);
}

fn deviations(context: &Context, comparer: &CornerComparer, elements: &[Elements; 2], partners: &[u32]) -> Deviations {
    let of_chunk = |(chunk, partners): (usize, &[u32])| {
        let mut all = Deviations::new();
        for (ours, &theirs) in ((chunk * GRAIN) as u32..).zip(partners).filter(|(_, partner)| **partner != NONE) {
            let a = elements[0].get(ours);
            let b = elements[1].get(theirs);
            // The corners of a tiny element may fit in several ways.
            let orders = matching::orders(elements[0].topology, false).iter();
            let found = orders.filter(|order| matching::distance(a, b, order) <= context.length).map(|order| {
                let mut found = Vec::new();
                comparer.compare(a, b, order, &mut |aspect, corner, amount| found.push((aspect, corner, amount)));
                found
            });
            let mut found = found.min_by_key(Vec::len).unwrap_or_default();
            found.sort_by(|x, y| x.0.cmp(&y.0).then(y.2.total_cmp(&x.2)));
            found.dedup_by_key(|&mut (aspect, ..)| aspect);
            for (aspect, corner, amount) in found {
                add(&mut all, (aspect, a.piece.number), Worst::one(amount, (ours, theirs, corner)));
            }
        }
        all
    };
    let mut all = Deviations::new();
    for (key, worst) in partners.chunks(GRAIN).enumerate().par_map(of_chunk).flatten() {
        add(&mut all, key, worst);
    }
    all
}

fn report_corners(
    context: &Context,
    comparer: &CornerComparer,
    elements: &[Elements; 2],
    matching: &Matching,
    findings: &mut Findings,
) {
    let partners = if matching.is_clean { &[][..] } else { &matching.partners };
    for ((aspect, _), Worst { count, amount, at: (a, b, corner) }) in deviations(context, comparer, elements, partners)
    {
        let pair @ [a, b] = [elements[0].get(a), elements[1].get(b)];
        let (kind, what, unit) = match aspect {
            Aspect::Normal => ("normal", "the normal".to_owned(), Some(" degrees")),
            Aspect::Tangent => ("tangent", "the tangent".to_owned(), Some(" degrees")),
            Aspect::TangentSign => ("tangent", "the sign of the tangent".to_owned(), None),
            Aspect::NoDirection => ("one-sided", "whether a normal or tangent is zero".to_owned(), None),
            Aspect::Uv(set) => ("uv", format!("uv{set}"), Some("")),
            Aspect::Color(set) => ("color", format!("color{set}"), Some("")),
            Aspect::Custom(index) => {
                ("attribute", format!("attribute '{}'", a.piece.surface.custom[index].name), Some(""))
            }
            Aspect::Smoothing => ("smoothing", "the choice of flat or smooth shading".to_owned(), None),
            Aspect::Region => ("region", "the region".to_owned(), None),
            Aspect::Weights => ("weights", "the weight of a bone".to_owned(), Some("")),
            Aspect::BindPose => ("bind-pose", "the bind pose".to_owned(), Some("")),
            Aspect::Morph { side, target, part } => {
                let name = label("morph target", target, &pair[side].piece.surface.morphs[target].name);
                match part {
                    MorphPart::Position => ("morph", name, Some("")),
                    MorphPart::Direction => ("morph", format!("the normal or tangent of {name}"), Some(" degrees")),
                    MorphPart::Other => ("morph", format!("an attribute of {name}"), Some("")),
                }
            }
        };
        let by = match unit {
            Some(_) if amount.is_infinite() => ", where one side has no usable value".to_owned(),
            Some(unit) => format!(", by up to {}{unit}", format_amount(amount)),
            None => String::new(),
        };
        let finding = Finding::new(kind, format!("{what} differs on {}{by}", elements[0].counted(count)));
        let point =
            if matches!(aspect, Aspect::Smoothing | Aspect::Region) { a.center() } else { a.point(corner).as_dvec3() };
        let finding = Finding { amount: unit.map(|_| amount), ..finding.times(count) };
        let finding = finding.at(0, a.place(context, 0, point)).at(1, b.place(context, 1, point));
        if aspect == Aspect::NoDirection { findings.add_if_exact(finding) } else { findings.differences.push(finding) }
    }
}

/// Whether `format` can hold the attribute that users call `name`.
fn can_hold(format: &Capabilities, name: &str) -> bool {
    let set = |prefix: &str| name.strip_prefix(prefix)?.parse::<usize>().ok();
    match (name, set("uv"), set("color")) {
        ("normal", ..) => format.normals,
        ("tangent", ..) => format.tangents,
        (_, Some(set), _) => set < format.uv_sets,
        (_, _, Some(set)) => set < format.color_sets,
        _ => format.custom_attributes,
    }
}

/// Reports the attributes, morph targets and vertex alpha that only one side has.
fn report_one_sided(context: &Context, pairs: &[PiecePair], findings: &mut Findings) {
    let mut lacking = BTreeMap::<_, BTreeSet<usize>>::new();
    let mut seen = BTreeSet::new();
    for pair in pairs.iter().filter(|pair| seen.insert(pair.pieces.map(|piece| piece.number))) {
        let names = pair.pieces.map(|piece| piece.surface.attribute_names());
        for side in 0..2 {
            for name in names[side].iter().filter(|name| *name != "weights" && !names[1 - side].contains(name)) {
                lacking.entry((side, name.clone())).or_default().insert(pair.pieces[side].number);
            }
        }
    }
    for ((side, name), surfaces) in lacking {
        if can_hold(&context.sides[1 - side].format, &name) {
            let message =
                format!("only {} has attribute {name}, on {}", SIDES[side], counted(surfaces.len(), "surface"));
            findings.add_if_exact(Finding::new("one-sided", message).times(surfaces.len()));
        } else {
            findings.note_unsupported("one-sided", &format!("attribute {name}"), 1 - side);
        }
    }
    let theirs = |side: usize| pairs.iter().map(move |pair| &pair.pieces[1 - side].surface);
    let has_morphs = |side: usize| theirs(side).any(|surface| !surface.morphs.is_empty());
    if let Some(side) = context.side_lacking(|format| format.morphs).filter(|&side| has_morphs(side)) {
        findings.note_unsupported("morph", "morph targets", side);
    }
    let has_alpha = |side: usize| {
        let is_colored = context.sides[side].scene.surfaces().any(|surface| !surface.color_sets.is_empty());
        let sets = context.sides[1 - side].scene.surfaces().filter_map(|surface| surface.color_sets.first());
        is_colored && sets.flat_map(|set| set.iter()).any(|color| color.w != 1.0)
    };
    if let Some(side) = context.side_lacking(|format| format.color_alpha).filter(|&side| has_alpha(side)) {
        findings.note_unsupported("one-sided", "alpha in its vertex colours", side);
    }
}
