//! Generated OBJ files.

use std::f64::consts::{PI, TAU};

use glam::DVec3;

/// Two triangles for each cell, with both parameters running from 0 to 1.
pub fn grid([columns, rows]: [usize; 2], place: impl Fn(f64, f64) -> DVec3) -> String {
    let mut obj = String::new();
    for point in 0..(columns + 1) * (rows + 1) {
        let [u, v] = [(point % (columns + 1)) as f64 / columns as f64, (point / (columns + 1)) as f64 / rows as f64];
        // Rounded, so that the ends of a full turn meet.
        let DVec3 { x, y, z } = (place(u, v) * 1e6).round() / 1e6;
        obj += &format!("v {x} {y} {z}\n");
    }
    for cell in 0..columns * rows {
        let low = cell / columns * (columns + 1) + cell % columns + 1;
        let high = low + columns + 1;
        obj += &format!("f {low} {} {}\nf {low} {} {high}\n", low + 1, high + 1, high + 1);
    }
    obj
}

fn round_z(turns: f64, radius: f64, z: f64) -> DVec3 {
    DVec3::new(radius * (turns * TAU).cos(), radius * (turns * TAU).sin(), z)
}

pub fn torus() -> String {
    grid([24, 12], |u, v| round_z(u, 2.0 + (v * TAU).cos(), (v * TAU).sin()))
}

pub fn ball() -> String {
    grid([16, 8], |u, v| round_z(u, (v * PI).sin(), -(v * PI).cos()))
}

pub fn tube() -> String {
    grid([36, 3], |u, v| round_z(u, 1.0, 3.0 * v))
}

/// Nearly flat, and three layers deep when seen from above.
pub fn spiral_ramp() -> String {
    grid([72, 3], |u, v| round_z(3.0 * u, 3.0 - 2.0 * v, u))
}

pub fn double_sided(obj: &str) -> String {
    let reversed = |face: &str| format!("f {}\n", face.split(' ').rev().collect::<Vec<_>>().join(" "));
    obj.to_owned() + &obj.lines().filter_map(|line| line.strip_prefix("f ")).map(reversed).collect::<String>()
}
