//! Moves the joints of a robot.

use mesh_core::{Code, Scene, Warnings};

use crate::{Error, Result, Selection};

/// The value of each joint once `settings` apply. Each is the name, glob or number of joints, with their value.
fn values(scene: &Scene, settings: &[(String, f64)]) -> Result<Vec<f64>> {
    let names = Vec::from_iter(scene.joints.iter().map(|joint| &joint.name[..]));
    let joint_of = scene.joints_of_nodes();
    let mut values = Vec::from_iter(scene.joints.iter().map(|joint| joint.value));
    for (pattern, value) in settings {
        let chosen = Selection::by_patterns(std::slice::from_ref(pattern), &names, "joint")?;
        let (free, bound): (Vec<usize>, Vec<usize>) = chosen
            .numbers(names.len())
            .partition(|&index| scene.joints[index].kind.has_value() && scene.joints[index].mimic.is_none());
        if let ([], [first, ..]) = (&free[..], &bound[..]) {
            let joint = &scene.joints[*first];
            let cause = match joint.mimic.and_then(|mimic| joint_of[mimic.leader]) {
                Some(leader) => format!("follows '{}', so set that one", names[leader]),
                None => format!("is {}, and only a revolute or a prismatic joint has a value", joint.kind.name()),
            };
            return Err(Error::refused(format!("joint '{}' {cause}", joint.name)));
        }
        for index in free {
            values[index] = *value;
        }
    }
    Ok(values)
}

/// Moves the joints that `settings` name, and those that mimic them.
pub fn set(scene: &mut Scene, settings: &[(String, f64)]) -> Result<()> {
    if !settings.is_empty() {
        let values = values(scene, settings)?;
        scene.set_joint_values(&values);
    }
    Ok(())
}

/// Warns of each joint that `settings` take past its limits.
pub fn warn_of_limits(scene: &Scene, settings: &[(String, f64)], warnings: &mut Warnings) -> Result<()> {
    /// Limits are written with few digits, so a right angle may pass one by this much.
    const SLACK: f64 = 1e-3;
    for (joint, value) in scene.joints.iter().zip(values(scene, settings)?) {
        if let Some([low, high]) = joint.limits
            && value != joint.value
            && (value - value.clamp(low, high)).abs() > SLACK * (high - low)
        {
            let message = format!("{value} is outside its limits of {low} to {high}, in radians or metres");
            warnings.add_at(Code::Suspicious, format!("joint '{}'", joint.name), message);
        }
    }
    Ok(())
}
