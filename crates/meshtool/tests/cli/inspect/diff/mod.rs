//! `diff`.

mod changes;
mod corpus;
mod folders;
mod lossless;
mod matching;

use mesh_core::Scene;
use mesh_ops::inspect::diff::{Options, Report, Side, Storage, diff};

/// Compares two scenes as if each were in a glTF.
fn compare(a: &Scene, b: &Scene, options: &Options) -> Report {
    let format = mesh_io::Format::Glb.capabilities(a, &Default::default()).unwrap();
    let side = |scene| Side { scene, format, storage: Storage::default(), shapes: &[], robot: &[] };
    diff(side(a), side(b), options).unwrap()
}

fn kinds(report: &Report) -> Vec<&'static str> {
    report.differences.iter().map(|finding| finding.kind).collect()
}
