//! The rules about the mass and the inertia of a robot's links.

use super::collector::{Collector, Details};
use super::{Context, Remedy, Rule};
use crate::robot::inertia::{self, Kind};

fn rule_of(kind: Kind) -> Rule {
    match kind {
        Kind::Impossible => Rule::ImpossibleInertia,
        Kind::Implausible => Rule::ImplausibleInertia,
        Kind::Massless => Rule::MissingMass,
    }
}

pub fn check(Context { scene, .. }: &Context, found: &mut Collector) {
    let kinds = Vec::from_iter(Kind::ALL.into_iter().filter(|&kind| found.wants(rule_of(kind))));
    for fault in inertia::find(scene, &kinds) {
        let message = format!("link '{}': {}", fault.link, fault.cause);
        let details = Details { message, points: vec![fault.position], remedy: Some(Remedy::Repair), element: None };
        found.add(rule_of(fault.kind), None, || details);
    }
}
