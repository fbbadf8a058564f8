//! Turns the 64-bit coordinates of a file into a surface's positions. See [`mesh_core::far`].

use glam::{DVec3, Vec3};
use mesh_core::far::{Extent, SURVEY_DISTANCE};
use mesh_core::{LocalTransform, Scene, Stream, Trs};
use mesh_geom::GRAIN;
use rayon::prelude::*;

use crate::{ReadOptions, number};

/// A file's points as 32-bit positions, with what is needed to keep their precision.
#[derive(Default)]
pub struct Narrowed {
    pub positions: Stream<Vec3>,
    /// Empty if `positions` has all the digits that matter.
    pub precise: Stream<DVec3>,
    /// The point that both are relative to. It becomes a node's translation.
    pub origin: DVec3,
}

/// How the file stored the points. This decides whether their 64-bit digits are kept near the
/// origin too.
#[derive(Clone, Copy, PartialEq)]
pub enum Stored {
    /// As decimal text: the digits are kept if the output replaces the file.
    Text,
    /// As doubles, in a format that also offers floats: the digits are always kept.
    Doubles,
    /// As doubles, in a format that offers nothing else: the digits are dropped.
    Binary,
}

/// Rounds `points` to 32 bits, relative to a nearby origin if they are far from zero.
pub fn narrow(points: Vec<DVec3>, stored: Stored, options: &ReadOptions) -> Narrowed {
    let points = Stream::from(points);
    let positions = points.map(|point| point.as_vec3());
    let pairs = || points.par_iter().zip(&positions[..]).with_min_len(GRAIN).filter(|(point, _)| point.is_finite());
    let is_rounded = pairs().any(|(point, position)| *point != position.as_dvec3());
    if !is_rounded && !options.recenter {
        return Narrowed { positions, ..Narrowed::default() };
    }
    let extent = points.par_chunks(GRAIN).map(|chunk| Extent::of(chunk.iter().copied()));
    let mut extent = extent.reduce(|| Extent::EMPTY, Extent::union);
    if !extent.is_far() && reaches_far(&extent) {
        // Exporters leave stray points at zero, which must not decide the origin of a georeferenced
        // model.
        let distant = || points.iter().copied().filter(|point| point.abs().max_element() >= SURVEY_DISTANCE);
        let bulk = Extent::of(distant());
        if bulk.is_far() && 2 * distant().count() >= points.len() {
            extent = bulk;
        }
    }
    let origin = match (options.recenter, extent.is_far()) {
        (true, _) => extent.whole_center(),
        (false, true) => extent.origin(),
        (false, false) => DVec3::ZERO,
    };
    let keeps_digits = match stored {
        _ if extent.is_far() => true,
        Stored::Doubles => is_rounded,
        Stored::Text if options.for_replacing => {
            pairs().any(|(point, _)| !point.to_array().into_iter().all(number::survives_as_text))
        }
        Stored::Text | Stored::Binary => false,
    };
    if origin == DVec3::ZERO {
        return Narrowed { positions, precise: if keeps_digits { points } else { Stream::default() }, origin };
    }
    let points = points.map(|point| point - origin);
    let positions = points.map(|point| point.as_vec3());
    Narrowed { positions, precise: if keeps_digits { points } else { Stream::default() }, origin }
}

/// Whether some points in `extent` may be far from the origin, so that [`narrow`] needs them in 64
/// bits.
pub fn reaches_far(extent: &Extent) -> bool {
    extent.is_far()
        || (extent.diagonal() > 0.0 && extent.min.abs().max(extent.max.abs()).max_element() >= SURVEY_DISTANCE)
}

/// Translates the root nodes of a scene whose positions are relative to `origin`.
pub fn place_at(scene: &mut Scene, origin: DVec3) {
    if origin != DVec3::ZERO {
        for root in scene.roots() {
            scene.nodes[root].transform = LocalTransform::Trs(Trs { translation: origin, ..Trs::IDENTITY });
        }
    }
}
