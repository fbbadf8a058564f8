//! Cameras, and the lights of `KHR_lights_punctual`.
//!
//! Reading refuses nothing: a value that is missing or malformed takes its default. An object that the model has not
//! changed is written back as it came.

use std::f64::consts::FRAC_PI_4;

use mesh_core::glam::DVec3;
use mesh_core::{Camera, Light, LightKind, Projection};
use serde_json::Value;

use super::carried::{Original, patched};
use super::json::{Object, Patch, name_in, number};

pub fn read_camera(index: usize, json: &Value) -> Camera {
    Camera { name: name_in(json), projection: projection(json), carried: Original::carry(index, json) }
}

fn projection(camera: &Value) -> Projection {
    if camera["type"] == "orthographic" {
        let value = |key: &str| camera["orthographic"][key].as_f64().unwrap_or(1.0);
        Projection::Orthographic {
            half_width: value("xmag"),
            half_height: value("ymag"),
            near: value("znear"),
            far: value("zfar"),
        }
    } else {
        let value = |key: &str| camera["perspective"][key].as_f64();
        Projection::Perspective {
            vertical_fov: value("yfov").unwrap_or(1.0),
            aspect_ratio: value("aspectRatio"),
            near: value("znear").unwrap_or(1.0),
            far: value("zfar"),
        }
    }
}

pub fn write_camera(camera: &Camera) -> Value {
    let is_unchanged = |old: &Value| projection(old) == camera.projection;
    patched(&camera.carried, &camera.name, is_unchanged, |json| {
        let (kind, other_kind, values) = match camera.projection {
            Projection::Perspective { vertical_fov, aspect_ratio, near, far } => {
                let values =
                    [("aspectRatio", aspect_ratio), ("yfov", Some(vertical_fov)), ("znear", Some(near)), ("zfar", far)];
                ("perspective", "orthographic", values)
            }
            Projection::Orthographic { half_width, half_height, near, far } => {
                let values = [("xmag", half_width), ("ymag", half_height), ("znear", near), ("zfar", far)];
                ("orthographic", "perspective", values.map(|(key, value)| (key, Some(value))))
            }
        };
        json.set("type", kind);
        json.remove_key(other_kind);
        json.within(kind, |lens| {
            for (key, value) in values {
                lens.set_or_remove(key, value.map(number));
            }
        });
    })
}

pub fn read_light(index: usize, json: &Value) -> Light {
    let (kind, color, intensity, range) = light_settings(json);
    Light { name: name_in(json), kind, color, intensity, range, carried: Original::carry(index, json) }
}

/// The kind, colour, intensity and range of a light.
fn light_settings(light: &Value) -> (LightKind, DVec3, f64, Option<f64>) {
    let kind = match light["type"].as_str() {
        Some("directional") => LightKind::Directional,
        Some("spot") => LightKind::Spot {
            inner_angle: light["spot"]["innerConeAngle"].as_f64().unwrap_or(0.0),
            outer_angle: light["spot"]["outerConeAngle"].as_f64().unwrap_or(FRAC_PI_4),
        },
        _ => LightKind::Point,
    };
    let color = [0, 1, 2].map(|channel| light["color"][channel].as_f64().unwrap_or(1.0));
    (kind, color.into(), light["intensity"].as_f64().unwrap_or(1.0), light["range"].as_f64())
}

pub fn write_light(light: &Light) -> Value {
    let is_unchanged = |old: &Value| light_settings(old) == (light.kind, light.color, light.intensity, light.range);
    patched(&light.carried, &light.name, is_unchanged, |json| {
        set_light_kind(json, light.kind);
        json.set_numbers("color", light.color.into(), [1.0; 3]);
        json.set_or_remove("intensity", (light.intensity != 1.0).then(|| number(light.intensity)));
        json.set_or_remove("range", light.range.map(number));
    })
}

fn set_light_kind(json: &mut Object, kind: LightKind) {
    let LightKind::Spot { inner_angle, outer_angle } = kind else {
        json.set("type", if kind == LightKind::Directional { "directional" } else { "point" });
        json.remove_key("spot");
        return;
    };
    json.set("type", "spot");
    json.within("spot", |cone| {
        cone.set("innerConeAngle", number(inner_angle));
        cone.set("outerConeAngle", number(outer_angle));
    });
}
