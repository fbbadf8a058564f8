//! Joins what several robots carry, for a merge: elements such as `<gazebo>` and `<transmission>`.

use foldhash::HashSet;
use mesh_core::{Carried, Carry, Code, Scene, Warnings};

use super::carried::File;

/// What the merge of `scenes` is to carry; `None` if none of them is from a URDF.
///
/// Those elements refer to links and joints by name, so a robot's come along only if none of its names is taken.
pub fn pool(scenes: &[Scene], warnings: &mut Warnings) -> Option<Carried> {
    let mut files = scenes.iter().filter_map(|scene| scene.carried.get::<File>());
    let first = files.next()?;
    let mut robot = first.robot.clone();
    let mut taken = names(first);
    for file in files {
        let own = names(file);
        if own.is_disjoint(&taken) {
            // Its materials are written where they are used.
            for child in file.robot.children().filter(|child| child.name != "material") {
                robot.push(child.clone());
            }
        } else if !file.contents().is_empty() {
            let lost = file.contents().join(", ");
            let message =
                format!("two robots have a link or a joint of the same name, so the later one loses its {lost}");
            warnings.add(Code::LostData, message);
        }
        taken.extend(own);
    }
    Some(Carried::new(File { robot, around: first.around.clone(), folder_uri: None }))
}

/// The kind and the name of each link and joint. All robots may be mounted on the world.
fn names(file: &File) -> HashSet<(&str, &str)> {
    let named = file.robot.children().filter_map(|tag| Some((&tag.name[..], tag.attribute("name")?)));
    named.filter(|&(kind, name)| kind == "joint" || (kind == "link" && name != super::WORLD)).collect()
}
