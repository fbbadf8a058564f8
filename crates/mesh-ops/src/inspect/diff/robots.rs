//! Compares the links and the joints of two robots, which are paired by name.

use std::collections::BTreeSet;

use super::findings::{Finding, Findings, SIDES, numbers};
use super::{Context, gap, pair_by_name};
use crate::inspect::robot::{PLACES, Part};

pub fn compare(context: &Context, findings: &mut Findings) {
    let sides = context.sides.map(|side| side.robot);
    match sides.map(<[Part]>::is_empty) {
        [true, true] => return,
        [false, false] => {}
        [is_first_plain, _] => {
            return findings.note_unsupported("joint", "links and joints", usize::from(!is_first_plain));
        }
    }
    for noun in ["link", "joint"] {
        let parts = sides.map(|parts| Vec::from_iter(parts.iter().filter(|part| part.noun == noun)));
        let (pairs, unpaired) =
            pair_by_name(parts.each_ref().map(|parts| parts.iter().map(|it| &it.name[..]).collect()));
        for (side, indices) in unpaired.iter().enumerate() {
            let only = |&index: &usize| {
                Finding::new(noun, format!("only {} has {noun} '{}'", SIDES[side], parts[side][index].name))
            };
            findings.differences.extend(indices.iter().map(only));
        }
        for [a, b] in pairs {
            compare_pair(context, [parts[0][a], parts[1][b]], findings);
        }
    }
}

fn labelled<'a, T>(rows: &'a [(&str, T)], label: &str) -> Option<&'a T> {
    rows.iter().find(|(own, _)| *own == label).map(|(_, row)| row)
}

fn compare_pair(context: &Context, parts: [&Part; 2], findings: &mut Findings) {
    let Part { noun, name, .. } = parts[0];
    let mut differs = |label: &str, texts: [Option<String>; 2]| {
        let [a, b] = texts.map(|text| text.unwrap_or_else(|| "none".to_owned()));
        findings.differences.push(Finding::new(noun, format!("{noun} '{name}' has {label} {a} in A and {b} in B")));
    };
    for label in BTreeSet::from_iter(parts.iter().flat_map(|part| &part.words).map(|(label, _)| *label)) {
        let words = parts.map(|part| labelled(&part.words, label).map(|word| format!("'{word}'")));
        if words[0] != words[1] {
            differs(label, words);
        }
    }
    for label in BTreeSet::from_iter(parts.iter().flat_map(|part| &part.numbers).map(|(label, _)| *label)) {
        let rows = parts.map(|part| labelled(&part.numbers, label));
        let is_same = rows[0].zip(rows[1]).is_some_and(|(a, b)| {
            let largest = a.iter().fold(0.0, |largest: f64, number| largest.max(number.abs()));
            let tolerance =
                if PLACES.contains(&label) { context.length } else { context.options.attribute_tolerance * largest };
            a.iter().zip(b).all(|(&a, &b)| gap(a, b) <= tolerance)
        });
        if !is_same {
            differs(label, rows.map(|row| row.map(|row| numbers(row))));
        }
    }
}
