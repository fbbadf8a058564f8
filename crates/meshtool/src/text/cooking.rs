//! The report of `cook` as lines of text.

use mesh_pipeline::steps::{CookReport, CookedShape};

use super::robots::total_mass;
use super::shapes::{body_line, compound_line, shape_line};
use super::wording::{nonzero_counts, three_digits};

/// A line for each shape, but only one for all the hulls of a decomposition.
pub fn describe(report: &CookReport) -> Vec<String> {
    let mut compounds = report.compounds.iter().peekable();
    let mut lines = Vec::new();
    let mut next = 0;
    while let Some(shape) = report.shapes.get(next) {
        if let Some(compound) = compounds.next_if(|compound| compound.info.shapes[0] == next) {
            let fit = compound.fit;
            let percent = 100.0 * fit.overshoot / fit.diagonal;
            let members = &report.shapes[next..next + fit.hulls];
            let measure = match report.is_robot {
                true => format!("the tolerance is {}", three_digits(fit.tolerance)),
                false => format!("{percent:.2}% of the bounding-box diagonal"),
            };
            lines.push(format!(
                "{}; max error {} ({measure})",
                compound_line(&compound.info, &kinds_among(members)),
                three_digits(fit.overshoot)
            ));
            next += fit.hulls;
        } else {
            lines.push(describe_shape(shape));
            next += 1;
        }
    }
    if report.is_robot {
        let links = mesh_core::counted(report.bodies.len(), "link");
        let made =
            Some(kinds_among(&report.shapes)).filter(|made| !made.is_empty()).map(|made| format!("; cooked {made}"));
        lines.push(format!("robot: {links}, {}{}", total_mass(&report.bodies), made.unwrap_or_default()));
    } else {
        lines.extend(report.bodies.iter().map(body_line));
    }
    lines
}

/// Says how many of `shapes` are of each kind.
fn kinds_among(shapes: &[CookedShape]) -> String {
    let kinds = ["box", "cylinder", "capsule", "sphere", "convex"].map(|kind| {
        (shapes.iter().filter(|shape| shape.info.shape == kind).count(), if kind == "convex" { "hull" } else { kind })
    });
    Vec::from_iter(nonzero_counts(kinds)).join(", ")
}

fn describe_shape(CookedShape { info, report }: &CookedShape) -> String {
    let mut parts = vec![shape_line(info)];
    parts.extend(nonzero_counts([
        (report.merged_vertices, "merged vertex"),
        (report.open_edges, "open edge"),
        (report.non_manifold_edges, "non-manifold edge"),
    ]));
    if report.hull_error > 0.0 {
        parts.push(format!("within {} of the exact hull", three_digits(report.hull_error)));
    }
    parts.join("; ")
}
