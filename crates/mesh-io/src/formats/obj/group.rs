//! Sorts runs of elements into surfaces: one for each object, group, material, kind of element and set of attributes.

use foldhash::HashMap;
use mesh_core::Topology;

use super::block::{Block, Item, Run};

/// One run of a surface's elements.
pub struct Part<'a> {
    pub block: &'a Block,
    pub run: &'a Run,
    /// `None` before any `s` statement.
    pub smoothing: Option<u32>,
}

/// What the runs of one surface have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key<'a> {
    /// The object's number and name. Two objects may have the same name.
    pub object: (usize, &'a str),
    pub group: &'a str,
    pub material: &'a str,
    pub topology: Topology,
    /// Which lists the corners use.
    pub lists: [bool; 3],
}

/// The runs that will become one surface.
pub struct Plan<'a> {
    pub key: Key<'a>,
    pub parts: Vec<Part<'a>>,
}

#[derive(Default)]
pub struct Grouped<'a> {
    /// In order of first appearance.
    pub plans: Vec<Plan<'a>>,
    pub libraries: Vec<&'a str>,
}

/// `totals` are the lengths of the file's lists. Indices into an empty list are ignored.
pub fn group(blocks: &[Block], totals: [usize; 3]) -> Grouped<'_> {
    let mut grouped = Grouped::default();
    let mut numbers = HashMap::default();
    let mut object = (0, "");
    let mut group = "";
    let mut material = "";
    let mut smoothing = None;
    let mut group_is_used = false;
    for block in blocks {
        for item in &block.items {
            match item {
                Item::Object(name) => {
                    object = (object.0 + 1, name);
                    // Some exporters name the group before its object, so a group without elements
                    // stays in force.
                    if group_is_used {
                        group = "";
                    }
                }
                Item::Group(name) => {
                    group = name;
                    group_is_used = false;
                }
                Item::Material(name) => material = name,
                Item::Library(name) => grouped.libraries.push(name),
                Item::Smoothing(number) => smoothing = Some(*number),
                Item::Run(run) => {
                    let lists = [0, 1, 2].map(|list| run.starts[list].is_some() && totals[list] > 0);
                    let key = Key { object, group, material, topology: run.topology, lists };
                    let number = *numbers.entry(key).or_insert_with(|| {
                        grouped.plans.push(Plan { key, parts: Vec::new() });
                        grouped.plans.len() - 1
                    });
                    grouped.plans[number].parts.push(Part { block, run, smoothing });
                    group_is_used = true;
                }
            }
        }
    }
    grouped
}
