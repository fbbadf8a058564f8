//! Compares the vertex attributes at the corners of two paired elements.

use glam::{DVec3, Vec3};
use mesh_core::{Attribute, Morph, SkinId, Surface, Weights};
use mesh_geom::NONE;
use mesh_geom::dedup::mix;

use super::matching::Order;
use super::materials::MaterialComparer;
use super::skeleton::Rig;
use super::view::{Element, Piece, View};
use super::{Context, degrees, gap, separation};

/// What can differ at a corner. Indices of attributes and targets are those of A, unless a side is
/// given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    Normal,
    Tangent,
    TangentSign,
    /// A normal or a tangent that is zero on one side, which counts as absent.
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

/// A bind pose may differ by this fraction of the scene's size, since conversions silently rebind
/// such skeletons.
const BIND_TOLERANCE: f64 = 1e-3;

/// The direction onto which attributes are projected for a signature. It is a unit vector along no
/// axis or diagonal, so that different values rarely project alike.
const PROJECTION: Vec3 = Vec3::new(0.36, 0.48, 0.8);
/// A unit tangent whose part across the normal has a smaller squared length than this has no
/// direction to compare.
const MIN_TANGENT_LENGTH_SQUARED: f64 = 1e-6;

pub struct CornerComparer<'a> {
    context: &'a Context<'a>,
    views: &'a [View; 2],
    rig: &'a Rig,
    pub materials: MaterialComparer<'a>,
    /// The tolerances for directions (in degrees) and colours, plus what the formats round away.
    direction: f64,
    color: f64,
    has_morphs: bool,
    has_bind_poses: bool,
    /// Whether every piece has normals, UVs and colours.
    all_pieces_have: [bool; 3],
}

/// The largest difference between two rows of numbers, ignoring 32-bit rounding.
fn row_gap(a: impl IntoIterator<Item = f64>, b: impl IntoIterator<Item = f64>) -> f64 {
    let is_rounding = |a: f64, gap: f64| gap.is_finite() && gap < f64::from(f32::EPSILON) * a.abs() && a.fract() != 0.0;
    a.into_iter()
        .zip(b)
        .map(|(a, b)| (a, gap(a, b)))
        .filter(|&(a, gap)| !is_rounding(a, gap))
        .fold(0.0, |largest, (_, gap)| gap.max(largest))
}

/// The angle in degrees between two tangents, after making them perpendicular to their normals as a
/// shader does.
fn tangent_degrees(normals: [Option<DVec3>; 2], tangents: [DVec3; 2]) -> f64 {
    let upright = |side: usize| {
        let normal = normals[side].or(normals[1 - side])?.try_normalize()?;
        Some(tangents[side].try_normalize()?.reject_from_normalized(normal))
    };
    match upright(0).zip(upright(1)) {
        Some((a, b)) if a.length_squared().min(b.length_squared()) < MIN_TANGENT_LENGTH_SQUARED => 0.0,
        Some((a, b)) => degrees(a, b),
        None => degrees(tangents[0], tangents[1]),
    }
}

/// For each custom attribute of `ours` that `theirs` has too, its index and the difference between
/// the two `rows`.
fn custom_gaps<'a>(
    ours: &'a [Attribute],
    theirs: &'a [Attribute],
    rows: [usize; 2],
) -> impl Iterator<Item = (usize, f64)> {
    ours.iter().enumerate().filter_map(move |(number, ours)| {
        let theirs =
            theirs.iter().find(|other| other.name == ours.name && !other.data.is_empty() && !ours.data.is_empty())?;
        let fits = ours.shape.width() == theirs.shape.width();
        Some((number, if fits { row_gap(ours.row(rows[0]), theirs.row(rows[1])) } else { f64::INFINITY }))
    })
}

fn at(stream: &[Vec3], row: usize) -> Option<DVec3> {
    stream.get(row).map(|vector| vector.as_dvec3())
}

impl<'a> CornerComparer<'a> {
    pub(super) fn new(context: &'a Context, views: &'a [View; 2], rig: &'a Rig) -> Self {
        let [a, b] = context.sides.map(|side| side.storage);
        let all_have = |has: fn(&Surface) -> bool| {
            views.iter().flat_map(|view| view.shown.iter().chain(&view.hidden)).all(|piece| has(&piece.surface))
        };
        Self {
            context,
            views,
            rig,
            materials: MaterialComparer::new(context),
            direction: context.options.angle_tolerance + a.direction_error.max(b.direction_error),
            color: context.options.attribute_tolerance + a.color_error.max(b.color_error),
            has_morphs: context.side_lacking(|format| format.morphs).is_none(),
            has_bind_poses: context.side_lacking(|format| format.rest_pose).is_none(),
            all_pieces_have: [
                all_have(|surface| !surface.normals.is_empty()),
                all_have(|surface| surface.uv_set(0).is_some()),
                all_have(|surface| surface.color_sets.first().is_some_and(|set| !set.is_empty())),
            ],
        }
    }

    pub fn agree(&self, a: Element, b: Element, order: &Order) -> bool {
        let mut agree = true;
        self.compare(a, b, order, &mut |_, _, _| agree = false);
        agree && self.materials.agree([a, b].map(|element| element.piece.surface.material))
    }

    /// Calls `found` with each aspect that is beyond its tolerance, the corner of `a` and the
    /// amount.
    pub fn compare(&self, a: Element, b: Element, order: &Order, found: &mut dyn FnMut(Aspect, usize, f64)) {
        let pieces = [a.piece, b.piece];
        let attribute_tolerance = self.context.options.attribute_tolerance;
        let [ours, theirs] = pieces.map(|piece| &piece.surface);
        if ours.regions.get(a.number).zip(theirs.regions.get(b.number)).is_some_and(|(x, y)| x != y) {
            found(Aspect::Region, 0, 1.0);
        }
        let groups = ours.smoothing_groups.get(a.number).zip(theirs.smoothing_groups.get(b.number));
        if groups.is_some_and(|(&x, &y)| (x == 0) != (y == 0)) && ours.normals.is_empty() && theirs.normals.is_empty() {
            found(Aspect::Smoothing, 0, 1.0);
        }
        for corner in a.corners() {
            let mut check = |aspect, amount: f64, tolerance: f64| {
                if amount > tolerance {
                    found(aspect, corner, amount);
                }
            };
            let rows @ [v, w] = [a.vertex(corner), b.vertex(order[corner].into())];
            let normals = [at(&ours.normals, v), at(&theirs.normals, w)];
            if let [Some(x), Some(y)] = normals {
                let aspect = if x == DVec3::ZERO || y == DVec3::ZERO { Aspect::NoDirection } else { Aspect::Normal };
                check(aspect, degrees(x, y), self.direction);
            }
            if let Some((x, y)) = ours.tangents.get(v).zip(theirs.tangents.get(w)).filter(|(x, y)| x != y) {
                let tangents = [x, y].map(|tangent| tangent.truncate().as_dvec3());
                if tangents.contains(&DVec3::ZERO) {
                    check(Aspect::NoDirection, degrees(tangents[0], tangents[1]), 0.0);
                } else {
                    check(Aspect::Tangent, tangent_degrees(normals, tangents), self.direction);
                    check(Aspect::TangentSign, gap(x.w.signum().into(), y.w.signum().into()), 0.0);
                }
            }
            for (set, (x, y)) in ours.uv_sets.iter().zip(&theirs.uv_sets).enumerate() {
                if let Some((x, y)) = x.get(v).zip(y.get(w)).filter(|(x, y)| x != y) {
                    check(
                        Aspect::Uv(set),
                        row_gap(x.as_dvec2().to_array(), y.as_dvec2().to_array()),
                        attribute_tolerance,
                    );
                }
            }
            for (set, (x, y)) in ours.color_sets.iter().zip(&theirs.color_sets).enumerate() {
                if let Some((x, y)) = x.get(v).zip(y.get(w)).filter(|(x, y)| x != y) {
                    let channels = if self.context.side_lacking(|format| format.color_alpha).is_some() { 3 } else { 4 };
                    let amount = row_gap(x.as_dvec4().to_array().into_iter().take(channels), y.as_dvec4().to_array());
                    check(Aspect::Color(set), amount, self.color);
                }
            }
            for (attribute, gap) in custom_gaps(&ours.custom, &theirs.custom, rows) {
                check(Aspect::Custom(attribute), gap, attribute_tolerance);
            }

            let positions = [a.position(corner), b.position(order[corner].into())];
            if self.rig.has_weights {
                let amount = self.weight_gap(pieces, positions);
                check(Aspect::Weights, amount, attribute_tolerance);
                if self.has_bind_poses
                    && amount <= attribute_tolerance
                    && pieces.iter().any(|piece| piece.bound.is_some())
                {
                    let tolerance = self.context.length.max(BIND_TOLERANCE * self.context.size);
                    check(Aspect::BindPose, self.bind_gap(pieces, positions), tolerance);
                }
            }
            if self.has_morphs && !(ours.morphs.is_empty() && theirs.morphs.is_empty()) {
                self.compare_morphs(pieces, positions, rows, &mut check);
            }
        }
    }

    /// The bones that move a position: each one's number in the rig, its normalised weight, and its
    /// index in the skin if there is one.
    fn influences(
        &self,
        side: usize,
        piece: &'a Piece,
        position: usize,
    ) -> impl Iterator<Item = (u32, f64, Option<usize>)> {
        let bones = &self.rig.bones[side];
        let skins = &self.context.sides[side].scene.skins;
        let skinned = piece.skin.zip(piece.surface.weights.as_ref());
        let all = move |skinned: Option<(SkinId, &'a Weights)>| {
            skinned.into_iter().flat_map(move |(skin, weights)| {
                weights.of(position).map(move |(skin_bone, weight)| (skin, usize::from(skin_bone), f64::from(weight)))
            })
        };
        let total: f64 = all(skinned).map(|(_, _, weight)| weight).sum();
        // Without weights, the position moves with its node.
        let carrier = match piece.node {
            Some(node) if skinned.is_none() => bones[node],
            _ => NONE,
        };
        let shares = all(if total == 0.0 { None } else { skinned });
        let shares = shares.map(move |(skin, skin_bone, weight)| {
            (bones[skins[skin].bones[skin_bone]], weight / total, Some(skin_bone))
        });
        shares.chain((total == 0.0).then_some((carrier, 1.0, None)))
    }

    fn weight_gap(&self, pieces: [&'a Piece; 2], positions: [usize; 2]) -> f64 {
        let of = |side: usize| self.influences(side, pieces[side], positions[side]);
        let share =
            |side: usize, bone: u32| of(side).filter(|&(other, ..)| other == bone).map(|(_, weight, _)| weight).sum();
        of(0).chain(of(1)).map(|(bone, ..)| gap(share(0, bone), share(1, bone))).fold(0.0, f64::max)
    }

    /// The largest difference in how far one bone displaces the position. Away from the bind pose
    /// each bone displaces it differently, so two positions that agree in the stored pose animate
    /// alike only if these displacements agree.
    fn bind_gap(&self, pieces: [&'a Piece; 2], positions: [usize; 2]) -> f64 {
        let of = |side: usize| self.influences(side, pieces[side], positions[side]);
        let pull = |side: usize, bone: u32| {
            let piece = pieces[side];
            let position = positions[side];
            let Some((skin, bound)) = piece.skin.zip(piece.bound.as_ref()) else { return DVec3::ZERO };
            let from = bound[position].as_dvec3();
            let now = piece.surface.positions[position].as_dvec3();
            let pulled = |skin_bone: usize| self.views[side].skins[skin][skin_bone].transform_point3(from) - now;
            of(side)
                .filter(|&(other, ..)| other == bone)
                .filter_map(|(_, weight, skin_bone)| Some(pulled(skin_bone?) * weight))
                .sum()
        };
        of(0).map(|(bone, ..)| separation(pull(0, bone), pull(1, bone))).fold(0.0, f64::max)
    }

    /// A morph target that one piece lacks counts as one that moves nothing.
    fn compare_morphs(
        &self,
        pieces: [&Piece; 2],
        positions: [usize; 2],
        rows: [usize; 2],
        check: &mut dyn FnMut(Aspect, f64, f64),
    ) {
        let ours = pieces[0].morphs.iter().map(|(key, &target)| (0, key, target));
        let others = pieces[1].morphs.iter().filter(|(key, _)| !pieces[0].morphs.contains_key(key));
        for (side, key, target) in ours.chain(others.map(|(key, &target)| (1, key, target))) {
            let aspect = |part| Aspect::Morph { side, target, part };
            let morphs = pieces.map(|piece| piece.morphs.get(key).map(|&target| &piece.surface.morphs[target]));
            let [x, y] = [0, 1].map(|side| morphs[side].and_then(|morph| at(&morph.positions, positions[side])));
            check(
                aspect(MorphPart::Position),
                separation(x.unwrap_or_default(), y.unwrap_or_default()),
                self.context.length,
            );

            let [Some(first), Some(second)] = morphs else { continue };
            let morphs: [&Morph; 2] = [first, second];
            let normals = [0, 1].map(|side| {
                Some(
                    at(&pieces[side].surface.normals, rows[side])?
                        + at(&morphs[side].normals, rows[side]).unwrap_or_default(),
                )
            });
            if let ([Some(x), Some(y)], true) = (normals, morphs.iter().all(|morph| !morph.normals.is_empty())) {
                check(aspect(MorphPart::Direction), degrees(x, y), self.direction);
            }
            let tangent = |side: usize| {
                Some(
                    pieces[side].surface.tangents.get(rows[side])?.truncate().as_dvec3()
                        + at(&morphs[side].tangents, rows[side])?,
                )
            };
            if let Some((x, y)) = tangent(0).zip(tangent(1)) {
                check(aspect(MorphPart::Direction), tangent_degrees(normals, [x, y]), self.direction);
            }
            for (_, gap) in custom_gaps(&first.custom, &second.custom, rows) {
                check(aspect(MorphPart::Other), gap, self.context.options.attribute_tolerance);
            }
        }
    }

    /// A hash that is equal for elements with bit-identical attributes, whatever the order of their
    /// corners.
    pub fn hash(&self, side: usize, element: Element<'a>) -> u64 {
        let surface = &element.piece.surface;
        let of_corner = |corner: usize| {
            let (position, vertex) = (element.position(corner), element.vertex(corner));
            let offsets = surface.morphs.iter().filter_map(|morph| morph.positions.get(position));
            let vectors = offsets.chain(surface.normals.get(vertex)).flat_map(|value| value.to_array());
            let uvs = surface.uv_sets.iter().filter_map(|set| set.get(vertex)).flat_map(|value| value.to_array());
            let wide = surface.color_sets.iter().chain([&surface.tangents]).filter_map(|set| set.get(vertex));
            let custom = surface.custom.iter().flat_map(|value| value.row(vertex)).map(|value| value as f32);
            let numbers = vectors.chain(uvs).chain(wide.flat_map(|value| value.to_array())).chain(custom);
            let hash = numbers.fold(0, |hash, value| mix(hash, value.to_bits()));
            let influences = self.influences(side, element.piece, position);
            influences.map(|(bone, share, _)| mix(bone.into(), (share as f32).to_bits())).fold(hash, u64::wrapping_add)
        };
        element.corners().map(of_corner).fold(self.materials.hash(side, surface.material), u64::wrapping_add)
    }

    /// A number each for normals, UVs and colours. For elements that agree, they differ by at most
    /// [`signature_radii`](Self::signature_radii).
    pub fn signature(&self, element: Element) -> [f32; 3] {
        let surface = &element.piece.surface;
        let value = |attribute: usize, vertex: usize| match attribute {
            _ if !self.all_pieces_have[attribute] => DVec3::ZERO,
            0 => surface.normals[vertex].as_dvec3().normalize_or_zero(),
            1 => surface.uv_sets[0][vertex].extend(0.0).as_dvec3(),
            _ => surface.color_sets[0][vertex].truncate().as_dvec3(),
        };
        [0, 1, 2].map(|attribute| {
            let sum: DVec3 = element.corners().map(|corner| value(attribute, element.vertex(corner))).sum();
            (sum.dot(PROJECTION.as_dvec3()) / element.corners().end as f64) as f32
        })
    }

    pub fn signature_radii(&self) -> [f64; 3] {
        let max_factor = f64::from(PROJECTION.element_sum());
        [self.direction.to_radians(), max_factor * self.context.options.attribute_tolerance, max_factor * self.color]
    }
}
