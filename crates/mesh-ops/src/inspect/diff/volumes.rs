//! Compares the thickness and the attenuation distance of materials, as lengths in the world.

use std::collections::BTreeSet;

use super::findings::{Finding, Findings, label, numbers};
use super::geometry::PiecePair;
use super::materials::looks;
use super::{Context, gap, lengths_differ};
use crate::hierarchy::lengths::mean_scale;

pub(super) fn compare(context: &Context, pieces: &[PiecePair], findings: &mut Findings) {
    if context.sides[0].format.family != context.sides[1].format.family {
        return;
    }
    let mut reported = BTreeSet::new();
    for pair in pieces {
        for (occasion, ids) in looks(context, pair) {
            let [Some(a), Some(b)] = ids else { continue };
            let materials = [&context.sides[0].scene.materials[a], &context.sides[1].scene.materials[b]];
            let thickness = |side: usize| match materials[side].thickness {
                0.0 => 0.0,
                thickness => thickness * mean_scale(&pair.pieces[side].to_world),
            };
            let lengths = [
                ("thickness in the world", [0, 1].map(thickness)),
                ("attenuation distance", materials.map(|it| it.attenuation_distance.unwrap_or(f64::INFINITY))),
            ];
            for (what, [x, y]) in lengths {
                if lengths_differ(x, y, context.options.attribute_tolerance) && reported.insert((ids, what)) {
                    let name = label("material", a.index(), &materials[0].name);
                    let message =
                        format!("{name}{occasion}: the {what} is {} in A and {} in B", numbers(&[x]), numbers(&[y]));
                    let place = |side: usize| pair.first[side].place(context, side, pair.first[side].center());
                    let finding = Finding::new("material", message).times(pair.count).by(gap(x, y));
                    findings.differences.push(finding.at(0, place(0)).at(1, place(1)));
                }
            }
        }
    }
}
