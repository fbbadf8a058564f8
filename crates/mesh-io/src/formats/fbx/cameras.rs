//! Converts cameras and lights. `ufbx` has turned their nodes already, so that each points along its -Z.

use std::f64::consts::{FRAC_PI_4, PI};

use glam::{DQuat, DVec3};
use mesh_core::{
    Axis, Camera, Code, Light, LightKind, LocalTransform, Node, NodeId, Projection, Scene, Trs, Warnings,
    inverse_or_identity,
};

use super::{node_index, user_properties, vector};
use crate::ReadOptions;
use crate::formats::authored::{DEFAULT_DEPTH, DEFAULT_NEAR, aim, positive, spot};

/// How the names of MotionBuilder's viewport cameras start, which old exporters put in every file.
const VIEWPORT_CAMERA_PREFIX: &str = "Producer ";
/// The lumens in a watt of light, by which Blender converts its lights for glTF.
const LUMENS_PER_WATT: f64 = 683.0;

/// Adds the cameras and lights of `file` to `scene`, which has its nodes, clips and space already.
pub fn read(file: &ufbx::Scene, scene: &mut Scene, options: &ReadOptions, warnings: &mut Warnings) {
    let meters_per_unit = scene.space.meters_per_unit.and_then(positive).unwrap_or(1.0);
    let mut cameras = vec![None; file.cameras.len()];
    let mut lights = vec![None; file.lights.len()];
    let mut world = None;
    for source in &file.nodes {
        let camera = source.camera.as_deref().filter(|_| !source.element.name.starts_with(VIEWPORT_CAMERA_PREFIX));
        let Some(mut node) = node_index(source) else { continue };
        if camera.is_none() && source.light.is_none() {
            continue;
        }
        let place = format!("node '{}'", source.element.name);
        if let Some(target) = target_of(file, source) {
            let world = world.get_or_insert_with(|| scene.world_transforms());
            let up = match scene.space.up {
                Some(Axis::X) => DVec3::X,
                Some(Axis::Z) => DVec3::Z,
                _ => DVec3::Y,
            };
            let to_local = inverse_or_identity(&world[node]);
            let axes = aim(to_local.transform_point3(world[target].translation), to_local.transform_vector3(up));
            let rotation = DQuat::from_mat3(&axes);
            let mut channels = scene.clips.iter().flat_map(|clip| &clip.channels);
            if channels.any(|channel| [Some(node), Some(target)].contains(&channel.node)) {
                warnings.add_at(Code::IgnoredInput, &place, "it is aimed at its target only in the stored pose");
            }
            let transform = LocalTransform::Trs(Trs { rotation, ..Trs::IDENTITY });
            let name = format!("{}_aim", source.element.name);
            node = scene.add_node(Some(node), Node { name, transform, ..Node::default() });
        }
        if let Some(camera) = camera {
            let add = || scene.cameras.add(read_camera(file, camera, meters_per_unit));
            scene.nodes[node].camera = Some(*cameras[camera.element.typed_id as usize].get_or_insert_with(add));
        }
        if let Some(light) = source.light.as_deref() {
            if matches!(light.type_, ufbx::LightType::Area | ufbx::LightType::Volume) {
                warnings.add_at(Code::IgnoredInput, &place, "its area or volume light is read as a point light");
            }
            let add = || scene.lights.add(read_light(file, light, options));
            scene.nodes[node].light = Some(*lights[light.element.typed_id as usize].get_or_insert_with(add));
        }
    }
}

/// The node that a target camera or a target light looks at, whatever its own rotation is.
fn target_of(file: &ufbx::Scene, node: &ufbx::Node) -> Option<NodeId> {
    let target = ufbx::find_prop_element(&node.element, "LookAtProperty", ufbx::ElementType::Node)?;
    node_index(&file.nodes[target.typed_id as usize])
}

fn is_from_blender(file: &ufbx::Scene) -> bool {
    matches!(file.metadata.exporter, ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii)
}

fn property(element: &ufbx::Element, name: &str) -> Option<f64> {
    element.props.find_prop(name).map(|property| property.value_vec4.x)
}

/// A length among the properties of `element`, in the scene's unit.
fn length(file: &ufbx::Scene, element: &ufbx::Element, name: &str) -> Option<f64> {
    positive(property(element, name)? * file.metadata.geometry_scale * file.metadata.root_scale)
}

fn read_camera(file: &ufbx::Scene, source: &ufbx::Camera, meters_per_unit: f64) -> Camera {
    let near = length(file, &source.element, "NearPlane").unwrap_or(DEFAULT_NEAR / meters_per_unit);
    let far = length(file, &source.element, "FarPlane").filter(|&far| far > near);
    let projection = if source.projection_mode == ufbx::ProjectionMode::Orthographic {
        // Blender gives the size of the view in metres, whatever the file's unit is.
        let scale = match property(&source.element, "OrthoZoom") {
            Some(zoom) if is_from_blender(file) => zoom / meters_per_unit / source.orthographic_extent,
            _ => file.metadata.root_scale,
        };
        let half = |size: f64| positive(size * scale / 2.0).unwrap_or(1.0);
        Projection::Orthographic {
            half_width: half(source.orthographic_size.x),
            half_height: half(source.orthographic_size.y),
            near,
            far: far.unwrap_or(near + DEFAULT_DEPTH / meters_per_unit),
        }
    } else {
        let fov = positive(source.field_of_view_deg.y.to_radians()).filter(|&fov| fov < PI);
        Projection::Perspective {
            vertical_fov: fov.unwrap_or(FRAC_PI_4),
            aspect_ratio: positive(source.field_of_view_tan.x / source.field_of_view_tan.y),
            near,
            far,
        }
    };
    let carried = user_properties::carry(&source.element, Vec::new());
    Camera { name: source.element.name.to_string(), projection, carried }
}

fn read_light(file: &ufbx::Scene, source: &ufbx::Light, options: &ReadOptions) -> Light {
    let kind = match source.type_ {
        ufbx::LightType::Directional => LightKind::Directional,
        ufbx::LightType::Spot => spot(source.inner_angle, source.outer_angle),
        _ => LightKind::Point,
    };
    // FBX has no unit of brightness, but Blender stores watts: for a sun, watts on a square metre.
    let unit = match kind {
        _ if !is_from_blender(file) => 1.0,
        LightKind::Directional => LUMENS_PER_WATT,
        _ => LUMENS_PER_WATT / (4.0 * PI),
    };
    let color = options.linear_color(vector(source.color).map(|channel| positive(channel).unwrap_or(0.0)));
    let excess = color.max_element().max(1.0);
    let has_range = kind != LightKind::Directional
        && property(&source.element, "EnableFarAttenuation").is_some_and(|flag| flag != 0.0);
    Light {
        name: source.element.name.to_string(),
        kind,
        color: color / excess,
        intensity: if source.cast_light { positive(source.intensity * unit * excess).unwrap_or(0.0) } else { 0.0 },
        range: if has_range { length(file, &source.element, "FarAttenuationEnd") } else { None },
        carried: user_properties::carry(&source.element, Vec::new()),
    }
}
