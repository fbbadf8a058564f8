//! Reduces the channels of one limb together. Each starts with a hopeful share of the tolerance, since errors seldom
//! all point one way. The result is played, and the channels above a node that strays too far get smaller shares.

use glam::{DQuat, DVec3, DVec4};
use mesh_core::{Channel, NodeId, Property, Trs};

use super::curve::{Curve, Form, Lever};
use super::frames::Frames;
use super::limb::Limb;
use super::rig::{farthest_apart, largest, max_of};
use super::timelines::{self, Timeline};
use super::{Budget, Reduced, Worst};
use crate::Result;

/// A channel that moves nothing by more than this share of the tolerance takes no share of it from the others.
const STILL: f64 = 0.05;

/// The first allowances are larger by this factor, since a limb is seldom stretched out and few errors are at their
/// limits at once. Allowances only ever shrink, so one that starts too small stays so.
const HOPE: f64 = 1.7;

/// The range of the factors by which an allowance shrinks in one round.
const LEAST_FACTOR: f64 = 0.5;
const MOST_FACTOR: f64 = 0.85;

/// After this many rounds, the channels above a node that still strays lose nothing at all.
const MAX_ROUNDS: usize = 16;

/// Returns the reduced channels in the limb's order, and where the error is largest. `start` is the clip's first time.
pub fn fit(limb: &Limb, budget: &Budget, start: f32) -> Result<(Vec<Reduced>, Worst)> {
    let frames = limb.frames()?;
    let mut curves = curves(limb, &frames, budget);
    let allowed = Vec::from_iter(limb.nodes().iter().map(|&node| (budget.limit - budget.spent[node]).max(0.0)));
    for (number, allowance) in first_allowances(limb, &curves, &allowed).into_iter().enumerate() {
        curves[number].fit(allowance);
    }
    let mut timelines = plan(&curves);
    let mut round = 0;
    loop {
        let channels = channels(&curves, &timelines, start);
        let errors = play(limb, &frames, &curves, &channels);
        let factors = shrinking_factors(limb, &errors, &allowed, round >= MAX_ROUNDS);
        let mut is_changed = vec![false; curves.len()];
        let mut needs_new_plan = false;
        for (number, curve) in curves.iter_mut().enumerate() {
            let factor = factors[limb.places[number]];
            if factor < 1.0 && curve.allowance > 0.0 {
                let had_keys = curve.form == Form::Keys;
                curve.fit(curve.allowance * factor);
                is_changed[number] = true;
                needs_new_plan |= had_keys != (curve.form == Form::Keys);
            }
        }
        if !is_changed.contains(&true) {
            let mut worst = Worst::default();
            for (error, &node) in errors.iter().zip(limb.nodes()) {
                worst = worst.or_worse(Worst { error: error.error + budget.spent[node], time: error.time });
            }
            let reduced = channels.into_iter().zip(&curves).map(|(channel, it)| Reduced { channel, form: it.form });
            return Ok((reduced.collect(), worst));
        }
        if needs_new_plan {
            timelines = plan(&curves);
        } else {
            for timeline in timelines.iter_mut().filter(|it| it.members.iter().any(|&member| is_changed[member])) {
                *timeline = Timeline::new(std::mem::take(&mut timeline.members), &curves);
            }
        }
        round += 1;
    }
}

fn curves<'a>(limb: &Limb<'a>, frames: &'a Frames, budget: &Budget) -> Vec<Curve<'a>> {
    let rig = limb.rig;
    let reaches = reaches(limb);
    let curve = |(&channel, &place): (&&'a Channel, &usize)| {
        let node = limb.nodes()[place];
        let rest = rig.scene.nodes[node].transform.trs();
        let (lever, rest) = match channel.property {
            Property::Rotation => (Lever::Rotation(reaches[place]), rest.unit_rotation().to_array().into()),
            Property::Translation => (Lever::Vector(rig.parent_stretch(node)), rest.translation.to_array().into()),
            _ => {
                let stretch = reaches[place] * rig.parent_stretch(node) / rig.stretches[node];
                (Lever::Vector(if stretch.is_finite() { stretch } else { rig.diagonal }), rest.scale.to_array().into())
            }
        };
        Curve::new(channel, frames, lever, Some(rest), budget.storage)
    };
    limb.channels.iter().zip(&limb.places).map(curve).collect()
}

/// For each node of the limb, no less than the distance in the world to all that it and its descendants carry.
fn reaches(limb: &Limb) -> Vec<f64> {
    let rig = limb.rig;
    let nodes = limb.nodes();
    let mut offsets =
        Vec::from_iter(nodes.iter().map(|&it| rig.scene.nodes[it].transform.matrix().translation.length()));
    for (channel, &place) in limb.channels.iter().zip(&limb.places) {
        if channel.property == Property::Translation {
            offsets[place] = offsets[place].max(largest(channel, |value| DVec3::from_slice(value).length()));
        }
    }
    let own_reach = |&node: &NodeId| {
        let extent = &rig.boxes[node];
        extent.min.abs().max(extent.max.abs()).length() * rig.stretches[node]
    };
    let mut reaches: Vec<f64> = nodes.iter().map(own_reach).collect();
    for place in (0..nodes.len()).rev() {
        if let Some(parent) = limb.parent_of(place) {
            reaches[parent] = reaches[parent].max(reaches[place] + offsets[place] * rig.stretches[nodes[parent]]);
        }
    }
    reaches
}

/// For each channel, the least that is `allowed` at or below its node, shared among the moving channels of the longest
/// chain through that node as if their errors were independent.
fn first_allowances(limb: &Limb, curves: &[Curve], allowed: &[f64]) -> Vec<f64> {
    let mut own = vec![0usize; allowed.len()];
    for (curve, &place) in curves.iter().zip(&limb.places) {
        own[place] += usize::from(curve.travel() > STILL * allowed[place]);
    }
    let mut down_to = own.clone();
    for place in 0..allowed.len() {
        down_to[place] += limb.parent_of(place).map_or(0, |parent| down_to[parent]);
    }
    let mut longest = down_to;
    let mut least = allowed.to_vec();
    for place in (0..allowed.len()).rev() {
        if let Some(parent) = limb.parent_of(place) {
            longest[parent] = longest[parent].max(longest[place]);
            least[parent] = least[parent].min(least[place]);
        }
    }
    let share = |place: usize| (HOPE / (longest[place].max(1) as f64).sqrt()).min(1.0);
    limb.places.iter().map(|&place| least[place] * share(place)).collect()
}

/// Stepped channels have their keys where they jump, so they share times only with each other.
fn plan(curves: &[Curve]) -> Vec<Timeline> {
    let with_keys = (0..curves.len()).filter(|&number| curves[number].form == Form::Keys);
    let (stepped, smooth) = with_keys.partition(|&number| curves[number].is_stepped());
    [smooth, stepped].into_iter().flat_map(|members| timelines::plan(members, curves)).collect()
}

fn channels(curves: &[Curve], timelines: &[Timeline], start: f32) -> Vec<Channel> {
    let mut keys: Vec<&[usize]> = vec![&[]; curves.len()];
    for timeline in timelines {
        for &member in &timeline.members {
            keys[member] = &timeline.keys;
        }
    }
    curves.iter().zip(keys).map(|(curve, keys)| curve.channel(keys, start)).collect()
}

/// For each node of the limb, the farthest that the reduced `channels` put what it carries from where the source does.
fn play(limb: &Limb, frames: &Frames, curves: &[Curve], channels: &[Channel]) -> Vec<Worst> {
    let mut errors = vec![Worst::default(); limb.span.len()];
    let mut sources = Vec::new();
    let mut results = Vec::new();
    for (frame, &time) in frames.times.iter().enumerate() {
        limb.pose(&mut sources, |number, trs| set(trs, curves[number].source.property, curves[number].exact(frame)));
        limb.pose(&mut results, |number, trs| channels[number].pose(time, trs));
        for (place, &node) in limb.nodes().iter().enumerate() {
            let error = farthest_apart(&sources[place], &results[place], &limb.rig.boxes[node]);
            errors[place] = errors[place].or_worse(Worst { error, time });
        }
    }
    let mut length_errors = vec![0.0; errors.len()];
    for (curve, &place) in curves.iter().zip(&limb.places) {
        length_errors[place] += curve.largest_length_error();
    }
    for place in 0..errors.len() {
        length_errors[place] += limb.parent_of(place).map_or(0.0, |parent| length_errors[parent]);
        errors[place].error += length_errors[place];
    }
    errors
}

fn set(trs: &mut Trs, property: Property, value: &[f64]) {
    match property {
        Property::Rotation => trs.rotation = DQuat::from_vec4(DVec4::from_slice(value)),
        Property::Translation => trs.translation = DVec3::from_slice(value),
        _ => trs.scale = DVec3::from_slice(value),
    }
}

/// For each node of the limb, the factor for the allowances of its channels: below 1 if it or a descendant strays.
fn shrinking_factors(limb: &Limb, errors: &[Worst], allowed: &[f64], is_last_resort: bool) -> Vec<f64> {
    let factor = |(worst, &allowed): (&Worst, &f64)| {
        if worst.error <= allowed {
            1.0
        } else if is_last_resort {
            0.0
        } else {
            max_of([allowed / worst.error, LEAST_FACTOR]).min(MOST_FACTOR)
        }
    };
    let mut factors: Vec<f64> = errors.iter().zip(allowed).map(factor).collect();
    for place in (0..factors.len()).rev() {
        if let Some(parent) = limb.parent_of(place) {
            factors[parent] = factors[parent].min(factors[place]);
        }
    }
    factors
}
