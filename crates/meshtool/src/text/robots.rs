//! A robot as lines of text.

use mesh_core::{BodyInfo, JointInfo, JointKind, ShapeInfo, counted};

use super::shapes::{body_line, shape_line};
use super::terminal::table;

/// The totals, and a table of the joints that move. `verbose` adds the other joints, the links and the shapes.
pub fn robot_lines(links: &[BodyInfo], joints: &[JointInfo], shapes: &[ShapeInfo], verbose: bool) -> Vec<String> {
    let moving = joints.iter().filter(|joint| joint.kind != JointKind::Fixed).count();
    let mut lines = vec![format!(
        "robot: {}, {} and {} fixed, {}, {}",
        counted(links.len(), "link"),
        counted(moving, "moving joint"),
        joints.len() - moving,
        counted(shapes.len(), "collider"),
        total_mass(links)
    )];
    let mut rows = vec![["joint", "type", "parent", "child", "limits", "mimics"].map(str::to_owned).to_vec()];
    for joint in joints.iter().filter(|joint| verbose || joint.kind != JointKind::Fixed) {
        let limits = joint.limits.map(|[low, high]| format!("{} to {}", low as f32, high as f32));
        let named = [&joint.name, joint.kind.name(), &joint.parent, &joint.child].map(str::to_owned);
        let optional = [limits, joint.mimics.clone()].map(|cell| cell.unwrap_or_else(|| "-".to_owned()));
        rows.push(named.into_iter().chain(optional).collect());
    }
    if rows.len() > 1 {
        lines.extend(table(&rows));
    }
    if verbose {
        lines.extend(links.iter().map(body_line).chain(shapes.iter().map(shape_line)));
    }
    lines
}

pub fn total_mass(links: &[BodyInfo]) -> String {
    let total: f64 = links.iter().filter_map(|link| link.mass.mass).sum();
    if total > 0.0 { format!("{} kg", total as f32) } else { "no mass".to_owned() }
}
