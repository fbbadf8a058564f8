//! Cameras and lights. Like the model's, they point along their node's -Z.

use std::f64::consts::{FRAC_PI_4, PI};

use foldhash::HashMap;
use glam::DVec3;
use mesh_core::{Camera, Light, LightKind, Node, NodeId, Projection, Scene};

use super::document::{Document, Xml, child_at, name_of};
use super::nodes::Hierarchy;
use super::numbers::are_finite;
use crate::formats::authored::{DEFAULT_DEPTH, DEFAULT_NEAR, positive, spot};
use crate::{ReadOptions, Result};

/// Adds the cameras and lights that the nodes hold. Returns whether an ambient light was left out.
pub fn read(document: &Document, hierarchy: &Hierarchy, scene: &mut Scene, options: &ReadOptions) -> Result<bool> {
    let meters_per_unit = scene.space.meters_per_unit.unwrap_or(1.0);
    let mut cameras = HashMap::default();
    for element in document.library("library_cameras", "camera") {
        let camera = read_camera(document, element, meters_per_unit)?;
        cameras.insert(element.span.start, camera.map(|camera| scene.cameras.add(camera)));
    }
    let mut lights = HashMap::default();
    for element in document.library("library_lights", "light") {
        lights.insert(element.span.start, read_light(document, element, options)?.map(|light| scene.lights.add(light)));
    }

    for (index, placed) in hierarchy.nodes.iter().enumerate() {
        for instance in &placed.template.instances {
            let offset_of = |tag| Some(document.follow(instance, "url", tag)?.span.start);
            let (camera, light) = match instance.name {
                "instance_camera" => (offset_of("camera").and_then(|offset| *cameras.get(&offset)?), None),
                "instance_light" => (None, offset_of("light").and_then(|offset| *lights.get(&offset)?)),
                _ => continue,
            };
            let node = &mut scene.nodes[NodeId(index)];
            if camera.and(node.camera).is_some() || light.and(node.light).is_some() {
                let name = node.name.clone();
                scene.add_node(Some(NodeId(index)), Node { name, camera, light, ..Node::default() });
            } else {
                node.camera = node.camera.or(camera);
                node.light = node.light.or(light);
            }
        }
    }
    Ok(lights.values().any(Option::is_none))
}

fn read_camera(document: &Document, element: Xml, meters_per_unit: f64) -> Result<Option<Camera>> {
    let Some(optics) = child_at(element, &["optics", "technique_common"]) else { return Ok(None) };
    let Some(lens) = optics.child("perspective").or(optics.child("orthographic")) else { return Ok(None) };
    let number = |tag| document.number_in(lens, tag).map(|value| value.and_then(positive));
    let near = number("znear")?.unwrap_or(DEFAULT_NEAR / meters_per_unit);
    let far = number("zfar")?.filter(|&far| far > near);

    // A lens gives one or two of its half width, its half height and their ratio.
    let is_perspective = lens.name == "perspective";
    let tangent = |degrees: f64| positive(libm::tan(degrees.to_radians() / 2.0));
    let (width, height) = match is_perspective {
        true => (number("xfov")?.and_then(tangent), number("yfov")?.and_then(tangent)),
        false => (number("xmag")?, number("ymag")?),
    };
    let aspect_ratio =
        width.zip(height).and_then(|(width, height)| positive(width / height)).or(number("aspect_ratio")?);
    let height = height.or(width.and_then(|width| positive(width / aspect_ratio.unwrap_or(1.0))));
    let projection = if is_perspective {
        let fov = height.map(|height| 2.0 * libm::atan(height)).filter(|&fov| fov < PI);
        Projection::Perspective { vertical_fov: fov.unwrap_or(FRAC_PI_4), aspect_ratio, near, far }
    } else {
        let half_height = height.unwrap_or(1.0);
        let half_width = positive(half_height * aspect_ratio.unwrap_or(1.0)).unwrap_or(half_height);
        let far = far.unwrap_or(near + DEFAULT_DEPTH / meters_per_unit);
        Projection::Orthographic { half_width, half_height, near, far }
    };
    Ok(Some(Camera { name: name_of(element).to_owned(), projection, ..Camera::default() }))
}

/// Returns `None` for an ambient light, which the model lacks.
fn read_light(document: &Document, element: Xml, options: &ReadOptions) -> Result<Option<Light>> {
    let Some(source) = element.child("technique_common").and_then(|it| it.children.first()) else { return Ok(None) };
    let kind = match source.name {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => spot(0.0, document.number_in(source, "falloff_angle")?.unwrap_or(180.0)),
        _ => return Ok(None),
    };
    let stored = source.child("color").map_or(Ok(Vec::new()), |color| document.floats(color))?;
    let stored = stored.get(..3).filter(|rgb| are_finite(rgb)).map_or(DVec3::ONE, DVec3::from_slice);
    // The colour includes the brightness.
    let color = options.linear_color(stored.max(DVec3::ZERO));
    let intensity = color.max_element().max(1.0);
    Ok(Some(Light { name: name_of(element).to_owned(), kind, color: color / intensity, intensity, ..Light::default() }))
}
