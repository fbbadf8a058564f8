//! Compares what two elements in one place have at their corners.

use glam::{DVec3, Vec3};
use mesh_core::{Attribute, Morph, Surface};
use mesh_geom::NONE;
use mesh_geom::dedup::mix;

use super::matching::Order;
use super::materials::Looks;
use super::skeleton::Rig;
use super::view::{Element, Piece, View};
use super::{Context, degrees, gap, separation};

/// What can differ at a corner. Numbers of attributes and targets are those of A, unless a side is given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    Normal,
    Tangent,
    TangentSign,
    /// A normal or a tangent that is zero on one side, which is as good as none.
    NoDirection,
    Uv(usize),
    Color(usize),
    Custom(usize),
    Smoothing,
    Region,
    Weights,
    BindPose,
    Morph {
        side: usize,
        target: usize,
        part: MorphPart,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MorphPart {
    Position,
    Direction,
    Other,
}

/// Skeletons that are bent by less than this share of the scene are bound anew without a word.
const BIND_SLACK: f64 = 1e-3;

/// A unit vector along no axis or diagonal, on which unlike attributes rarely look alike.
const ASKEW: Vec3 = Vec3::new(0.36, 0.48, 0.8);

pub struct Judge<'a> {
    context: &'a Context<'a>,
    views: &'a [View; 2],
    rig: &'a Rig,
    pub looks: Looks<'a>,
    /// Tolerances, with room for what the formats round away.
    direction: f64,
    color: f64,
    has_morphs: bool,
    has_bind_poses: bool,
    /// Whether every piece has normals, UVs and colours.
    everywhere: [bool; 3],
}

/// The largest gap between two rows, beyond what 32 bits round away.
fn row_gap(a: impl IntoIterator<Item = f64>, b: impl IntoIterator<Item = f64>) -> f64 {
    let is_rounding = |a: f64, gap: f64| gap.is_finite() && gap < f64::from(f32::EPSILON) * a.abs() && a.fract() != 0.0;
    a.into_iter()
        .zip(b)
        .map(|(a, b)| (a, gap(a, b)))
        .filter(|&(a, gap)| !is_rounding(a, gap))
        .fold(0.0, |most, it| it.1.max(most))
}

/// The degrees between two tangents, as a shader sees them: at right angles to their normals.
fn tangent_degrees(normals: [Option<DVec3>; 2], tangents: [DVec3; 2]) -> f64 {
    let upright = |side: usize| {
        let normal = normals[side].or(normals[1 - side])?.try_normalize()?;
        Some(tangents[side].try_normalize()?.reject_from_normalized(normal))
    };
    match upright(0).zip(upright(1)) {
        // A tangent along its normal has no direction to keep.
        Some((a, b)) if a.length_squared().min(b.length_squared()) < 1e-6 => 0.0,
        Some((a, b)) => degrees(a, b),
        None => degrees(tangents[0], tangents[1]),
    }
}

/// For each attribute of `ours` that `theirs` has too, its number and the gap between two rows.
fn custom_gaps<'a>(
    ours: &'a [Attribute],
    theirs: &'a [Attribute],
    rows: [usize; 2],
) -> impl Iterator<Item = (usize, f64)> {
    ours.iter().enumerate().filter_map(move |(number, ours)| {
        let theirs = theirs.iter().find(|it| it.name == ours.name && !it.data.is_empty() && !ours.data.is_empty())?;
        let fits = ours.shape.width() == theirs.shape.width();
        Some((number, if fits { row_gap(ours.row(rows[0]), theirs.row(rows[1])) } else { f64::INFINITY }))
    })
}

fn at(stream: &[Vec3], row: usize) -> Option<DVec3> {
    stream.get(row).map(|it| it.as_dvec3())
}

impl<'a> Judge<'a> {
    pub(super) fn new(context: &'a Context, views: &'a [View; 2], rig: &'a Rig) -> Self {
        let [a, b] = context.sides.map(|side| side.storage);
        let all_have = |has: fn(&Surface) -> bool| {
            views.iter().flat_map(|view| view.shown.iter().chain(&view.hidden)).all(|piece| has(&piece.surface))
        };
        Self {
            context,
            views,
            rig,
            looks: Looks::new(context),
            direction: context.options.angle_tolerance + a.direction_error.max(b.direction_error),
            color: context.options.attribute_tolerance + a.color_error.max(b.color_error),
            has_morphs: context.unable(|format| format.morphs).is_none(),
            has_bind_poses: context.unable(|format| format.rest_pose).is_none(),
            everywhere: [
                all_have(|it| !it.normals.is_empty()),
                all_have(|it| it.uv_set(0).is_some()),
                all_have(|it| it.color_sets.first().is_some_and(|set| !set.is_empty())),
            ],
        }
    }

    pub fn agree(&self, a: Element, b: Element, order: &Order) -> bool {
        let mut agree = true;
        self.compare(a, b, order, &mut |_, _, _| agree = false);
        agree && self.looks.agree([a, b].map(|it| it.piece.surface.material))
    }

    /// Tells `found` each aspect that is beyond its tolerance, with the corner of `a` and the amount.
    pub fn compare(&self, a: Element, b: Element, order: &Order, found: &mut dyn FnMut(Aspect, usize, f64)) {
        let (pieces, number) = ([a.piece, b.piece], self.context.options.attribute_tolerance);
        let [ours, theirs] = pieces.map(|piece| &piece.surface);
        if ours.regions.get(a.number).zip(theirs.regions.get(b.number)).is_some_and(|(x, y)| x != y) {
            found(Aspect::Region, 0, 1.0);
        }
        let groups = ours.smoothing_groups.get(a.number).zip(theirs.smoothing_groups.get(b.number));
        if groups.is_some_and(|(&x, &y)| (x == 0) != (y == 0)) && ours.normals.is_empty() && theirs.normals.is_empty() {
            found(Aspect::Smoothing, 0, 1.0);
        }
        for corner in a.corners() {
            let mut judge = |aspect, amount: f64, tolerance: f64| {
                if amount > tolerance {
                    found(aspect, corner, amount);
                }
            };
            let rows @ [v, w] = [a.vertex(corner), b.vertex(order[corner].into())];
            let normals = [at(&ours.normals, v), at(&theirs.normals, w)];
            if let [Some(x), Some(y)] = normals {
                let aspect = if x == DVec3::ZERO || y == DVec3::ZERO { Aspect::NoDirection } else { Aspect::Normal };
                judge(aspect, degrees(x, y), self.direction);
            }
            if let Some((x, y)) = ours.tangents.get(v).zip(theirs.tangents.get(w)).filter(|(x, y)| x != y) {
                let tangents = [x, y].map(|it| it.truncate().as_dvec3());
                if tangents.contains(&DVec3::ZERO) {
                    judge(Aspect::NoDirection, degrees(tangents[0], tangents[1]), 0.0);
                } else {
                    judge(Aspect::Tangent, tangent_degrees(normals, tangents), self.direction);
                    judge(Aspect::TangentSign, gap(x.w.signum().into(), y.w.signum().into()), 0.0);
                }
            }
            for (set, (x, y)) in ours.uv_sets.iter().zip(&theirs.uv_sets).enumerate() {
                if let Some((x, y)) = x.get(v).zip(y.get(w)).filter(|(x, y)| x != y) {
                    judge(Aspect::Uv(set), row_gap(x.as_dvec2().to_array(), y.as_dvec2().to_array()), number);
                }
            }
            for (set, (x, y)) in ours.color_sets.iter().zip(&theirs.color_sets).enumerate() {
                if let Some((x, y)) = x.get(v).zip(y.get(w)).filter(|(x, y)| x != y) {
                    let lanes = if self.context.unable(|format| format.color_alpha).is_some() { 3 } else { 4 };
                    let amount = row_gap(x.as_dvec4().to_array().into_iter().take(lanes), y.as_dvec4().to_array());
                    judge(Aspect::Color(set), amount, self.color);
                }
            }
            custom_gaps(&ours.custom, &theirs.custom, rows)
                .for_each(|(it, gap)| judge(Aspect::Custom(it), gap, number));

            let positions = [a.position(corner), b.position(order[corner].into())];
            if self.rig.has_weights {
                let amount = self.weight_gap(pieces, positions);
                judge(Aspect::Weights, amount, number);
                if self.has_bind_poses && amount <= number && pieces.iter().any(|piece| piece.bound.is_some()) {
                    let tolerance = self.context.length.max(BIND_SLACK * self.context.size);
                    judge(Aspect::BindPose, self.bind_gap(pieces, positions), tolerance);
                }
            }
            if self.has_morphs && !(ours.morphs.is_empty() && theirs.morphs.is_empty()) {
                self.compare_morphs(pieces, positions, rows, &mut judge);
            }
        }
    }

    /// The bones that move a position: each with its share, and its number in the skin if there is one.
    fn influences(
        &self,
        side: usize,
        piece: &'a Piece,
        position: usize,
    ) -> impl Iterator<Item = (u32, f64, Option<usize>)> {
        let (bones, skins) = (&self.rig.bones[side], &self.context.sides[side].scene.skins);
        let skinned = piece.skin.zip(piece.surface.weights.as_ref());
        let all = move || {
            skinned.into_iter().flat_map(move |(skin, weights)| {
                weights.of(position).map(move |(joint, weight)| (skin, usize::from(joint), f64::from(weight)))
            })
        };
        let total: f64 = all().map(|(_, _, weight)| weight).sum();
        let carrier = piece.node.filter(|_| skinned.is_none()).map_or(NONE, |node| bones[node]);
        let shares = all().filter(move |_| total != 0.0);
        let shares =
            shares.map(move |(skin, joint, weight)| (bones[skins[skin].bones[joint]], weight / total, Some(joint)));
        shares.chain((total == 0.0).then_some((carrier, 1.0, None)))
    }

    fn weight_gap(&self, pieces: [&'a Piece; 2], positions: [usize; 2]) -> f64 {
        let of = |side: usize| self.influences(side, pieces[side], positions[side]);
        let share = |side: usize, bone: u32| of(side).filter(|it| it.0 == bone).map(|it| it.1).sum();
        of(0).chain(of(1)).map(|(bone, ..)| gap(share(0, bone), share(1, bone))).fold(0.0, f64::max)
    }

    /// In a bent skeleton each bone pulls a position its own way, and a clip moves each pull on its own. So positions
    /// that agree now move alike only if the pulls agree.
    fn bind_gap(&self, pieces: [&'a Piece; 2], positions: [usize; 2]) -> f64 {
        let of = |side: usize| self.influences(side, pieces[side], positions[side]);
        let pull = |side: usize, bone: u32| {
            let (piece, position) = (pieces[side], positions[side]);
            let Some((skin, bound)) = piece.skin.zip(piece.bound.as_ref()) else { return DVec3::ZERO };
            let (from, now) = (bound[position].as_dvec3(), piece.surface.positions[position].as_dvec3());
            let pulled = |joint: usize| self.views[side].skins[skin][joint].transform_point3(from) - now;
            of(side).filter(|it| it.0 == bone).filter_map(|(_, share, joint)| Some(pulled(joint?) * share)).sum()
        };
        of(0).map(|(bone, ..)| separation(pull(0, bone), pull(1, bone))).fold(0.0, f64::max)
    }

    /// A target that one piece lacks is one that moves nothing.
    fn compare_morphs(
        &self,
        pieces: [&Piece; 2],
        positions: [usize; 2],
        rows: [usize; 2],
        judge: &mut dyn FnMut(Aspect, f64, f64),
    ) {
        let ours = pieces[0].morphs.iter().map(|(key, &target)| (0, key, target));
        let others = pieces[1].morphs.iter().filter(|(key, _)| !pieces[0].morphs.contains_key(key));
        for (side, key, target) in ours.chain(others.map(|(key, &target)| (1, key, target))) {
            let aspect = |part| Aspect::Morph { side, target, part };
            let morphs = pieces.map(|piece| piece.morphs.get(key).map(|&target| &piece.surface.morphs[target]));
            let [x, y] = [0, 1].map(|it| morphs[it].and_then(|morph| at(&morph.positions, positions[it])));
            judge(
                aspect(MorphPart::Position),
                separation(x.unwrap_or_default(), y.unwrap_or_default()),
                self.context.length,
            );

            let [Some(first), Some(second)] = morphs else { continue };
            let morphs: [&Morph; 2] = [first, second];
            let normals = [0, 1].map(|it| {
                Some(at(&pieces[it].surface.normals, rows[it])? + at(&morphs[it].normals, rows[it]).unwrap_or_default())
            });
            if let ([Some(x), Some(y)], true) = (normals, morphs.iter().all(|morph| !morph.normals.is_empty())) {
                judge(aspect(MorphPart::Direction), degrees(x, y), self.direction);
            }
            let tangent = |it: usize| {
                Some(
                    pieces[it].surface.tangents.get(rows[it])?.truncate().as_dvec3()
                        + at(&morphs[it].tangents, rows[it])?,
                )
            };
            if let Some((x, y)) = tangent(0).zip(tangent(1)) {
                judge(aspect(MorphPart::Direction), tangent_degrees(normals, [x, y]), self.direction);
            }
            for (_, gap) in custom_gaps(&first.custom, &second.custom, rows) {
                judge(aspect(MorphPart::Other), gap, self.context.options.attribute_tolerance);
            }
        }
    }

    /// The same for elements with the same attributes to the bit, whatever the order of their corners.
    pub fn hash(&self, side: usize, element: Element<'a>) -> u64 {
        let surface = &element.piece.surface;
        let of_corner = |corner: usize| {
            let (position, vertex) = (element.position(corner), element.vertex(corner));
            let offsets = surface.morphs.iter().filter_map(|morph| morph.positions.get(position));
            let vectors = offsets.chain(surface.normals.get(vertex)).flat_map(|it| it.to_array());
            let uvs = surface.uv_sets.iter().filter_map(|set| set.get(vertex)).flat_map(|it| it.to_array());
            let wide = surface.color_sets.iter().chain([&surface.tangents]).filter_map(|set| set.get(vertex));
            let custom = surface.custom.iter().flat_map(|it| it.row(vertex)).map(|it| it as f32);
            let numbers = vectors.chain(uvs).chain(wide.flat_map(|it| it.to_array())).chain(custom);
            let hash = numbers.fold(0, |hash, it| mix(hash, it.to_bits()));
            let influences = self.influences(side, element.piece, position);
            influences.map(|(bone, share, _)| mix(bone.into(), (share as f32).to_bits())).fold(hash, u64::wrapping_add)
        };
        element.corners().map(of_corner).fold(self.looks.hash(side, surface.material), u64::wrapping_add)
    }

    /// Numbers that are within [`signature_radii`](Self::signature_radii) for elements that agree.
    pub fn signature(&self, element: Element) -> [f32; 3] {
        let surface = &element.piece.surface;
        let value = |attribute: usize, vertex: usize| match attribute {
            _ if !self.everywhere[attribute] => DVec3::ZERO,
            0 => surface.normals[vertex].as_dvec3().normalize_or_zero(),
            1 => surface.uv_sets[0][vertex].extend(0.0).as_dvec3(),
            _ => surface.color_sets[0][vertex].truncate().as_dvec3(),
        };
        [0, 1, 2].map(|attribute| {
            let sum: DVec3 = element.corners().map(|corner| value(attribute, element.vertex(corner))).sum();
            (sum.dot(ASKEW.as_dvec3()) / element.corners().end as f64) as f32
        })
    }

    pub fn signature_radii(&self) -> [f64; 3] {
        let most = f64::from(ASKEW.element_sum());
        [self.direction.to_radians(), most * self.context.options.attribute_tolerance, most * self.color]
    }
}
