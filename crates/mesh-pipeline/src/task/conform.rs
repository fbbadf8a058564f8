//! Makes a scene ready for the writer of its output format.

use glam::DVec3;
use mesh_cook::ProxyNaming;
use mesh_core::{Capabilities, Code, Preparation, Remedy, Scene, Setting, counted};
use mesh_io::{Contents, Format, Physics};
use mesh_ops::conform::{WhenFar, conform_with};
use mesh_ops::robot::inertia;

use crate::space::{Hint, HintKind};
use crate::step::{Context, OutputHints};
use crate::{Error, ErrorKind, Result};

/// Rotates `scene` if that was asked for, and fits it to `format`. Returns the offset that was taken from its
/// positions.
pub fn conform(
    scene: &mut Scene,
    format: Format,
    hints: &OutputHints,
    when_far: WhenFar,
    context: &mut Context,
) -> Result<DVec3> {
    fit_physics(scene, format, hints, context)?;
    if matches!(format, Format::Mujoco | Format::Usda | Format::Usdz) {
        make_simulable(scene, context);
    }
    context.match_axes(scene);
    if format.contents() == Contents::Colliders {
        require_colliders(scene, format, context)?;
    }
    match context.capabilities(scene) {
        Some(capabilities) => conform_meshes(scene, &capabilities, hints, when_far, context),
        None => Ok(DVec3::ZERO),
    }
}

/// What is done with a scene that lies too far from the origin for the output.
pub fn when_far(context: &Context) -> WhenFar {
    if context.input.read.recenter {
        WhenFar::Recenter
    } else if context.policy.allows(Code::PrecisionLoss.name()) {
        WhenFar::Round
    } else {
        WhenFar::Refuse
    }
}

/// Conforms the scene of `asset` ahead of its writing, for a step that must see it as it is written. `format` must hold
/// a hierarchy, so that no offset is taken from the positions.
#[cfg(feature = "meshopt")]
pub fn conform_now(asset: &mut crate::Asset, format: Format, context: &mut Context) -> Result<()> {
    let hints = OutputHints { quantize: false, compact: true, ..asset.hints.clone() };
    conform(&mut asset.scene, format, &hints, when_far(context), context).map(drop)
}

/// Turns the colliders into meshes unless `format` holds them as they are, and warns of the physics that it loses.
fn fit_physics(scene: &mut Scene, format: Format, hints: &OutputHints, context: &mut Context) -> Result<()> {
    let came_with_scene = !hints.has_cooked && context.source_format.physics() != Physics::None;
    let holds_physics = match format.physics() {
        Physics::None => false,
        // Without its joints, a robot would fall apart.
        Physics::Extension => (scene.has_bodies() || came_with_scene) && scene.joints.is_empty(),
        Physics::Native => true,
    };
    let holds_colliders = holds_physics || format.contents() == Contents::Colliders;
    let has_friction = scene.nodes.iter().flat_map(|node| &node.colliders).any(|it| it.friction.is_some());
    let leaves_colliders =
        scene.has_colliders() && !scene.meshes.is_empty() && hints.proxy_naming == ProxyNaming::Viewer;
    let losses = [
        ("colliders", leaves_colliders && !holds_colliders),
        ("rigid bodies", scene.has_bodies() && !holds_physics),
        ("friction", has_friction && !holds_physics),
        ("joints", !scene.joints.is_empty() && !format.holds_joints()),
    ];
    let lost = Vec::from_iter(losses.into_iter().filter(|&(_, is_lost)| is_lost).map(|(what, _)| what));
    if !lost.is_empty() {
        context.warnings.add(Code::LostData, format!("{} is written without its {}", format.name(), lost.join(", ")));
    }
    if holds_colliders { Ok(()) } else { mesh_cook::colliders_to_meshes(scene, hints.proxy_naming) }
}

/// Replaces the masses and tensors of a robot that an engine would refuse, and says if a mobile one is left fixed.
fn make_simulable(scene: &mut Scene, context: &mut Context) {
    for fault in inertia::repair(scene, &inertia::Kind::REFUSED) {
        context.warnings.add_at(
            Code::Repaired,
            format!("link '{}'", fault.link),
            format!("{}; {}", fault.cause, fault.fix),
        );
    }
    let links = scene.links();
    let mut limbs = vec![0; links.len()];
    for (parent, _) in links.iter().filter_map(|link| link.mount.as_ref()).filter(|(_, joint)| joint.kind.has_value()) {
        limbs[links[*parent].weld] += 1;
    }
    // An arm has one limb on its base.
    let bases = links.iter().zip(limbs).filter(|(link, limbs)| !link.is_moving && *limbs > 1);
    if let Some(name) = bases.map(|(link, _)| &scene.nodes[link.body.node].name).find(|name| *name != "world") {
        let message = format!("a URDF does not say what holds a robot, so '{name}' is fixed to the world");
        context.hints.push(Hint::new(HintKind::FixedBase, message, &[Setting::FloatingBase]));
    }
}

fn require_colliders(scene: &Scene, format: Format, context: &mut Context) -> Result<()> {
    let name = format.name();
    let keeps_joints = scene.is_robot() && format.holds_joints();
    if !scene.has_colliders() && !keeps_joints {
        let message = format!("{name} files hold collision shapes, and it has none");
        return Err(Error::cannot_hold(message).with_remedy(Remedy::Run(Preparation::Cook)));
    }
    if !scene.meshes.is_empty() && !format.holds_meshes() {
        let meshes = counted(scene.meshes.len(), "mesh");
        context.warnings.add(Code::LostGeometry, format!("{name} files hold collision shapes, and not the {meshes}"));
    }
    Ok(())
}

fn conform_meshes(
    scene: &mut Scene,
    format: &Capabilities,
    hints: &OutputHints,
    when_far: WhenFar,
    context: &mut Context,
) -> Result<DVec3> {
    let has_elements = |scene: &Scene| scene.surfaces().any(|surface| surface.element_count() > 0);
    let had_elements = has_elements(scene);
    // A skeleton, a set of clips or a rig of lights is a whole file too.
    let stays_whole = scene.carried.family() == Some(format.family) && !scene.nodes.is_empty();
    let offset = conform_with(scene, format, when_far, context.warnings)?;
    let has_motion = format.clips && !(scene.clips.is_empty() && scene.skins.is_empty());
    if format.geometry && !has_elements(scene) && !scene.has_colliders() && !scene.is_robot() {
        if had_elements {
            return Err(Error::new(ErrorKind::NoGeometry, format!("it has no geometry that {} can hold", format.name)));
        } else if !stays_whole && !has_motion {
            return Err(Error::no_geometry());
        }
    }
    if hints.sort_surfaces && format.geometry && !format.hierarchy {
        mesh_ops::scene::rename::sort(scene, true);
    }

    let meshes_to_quantize = if hints.quantize || context.output.write.quantize {
        vec![true; scene.meshes.len()]
    } else if context.read_options.for_replacing && !hints.compact {
        mesh_io::meshes_off_their_grid(scene)
    } else {
        Vec::new()
    };
    if meshes_to_quantize.contains(&true) {
        mesh_ops::scene::quantize::quantize(scene, &meshes_to_quantize);
    }
    Ok(offset)
}
