//! `meshtool bounds`

use std::path::PathBuf;

use glam::Vec3;
use mesh_core::{Aabb, Sphere};
use mesh_ops::inspect::bounds::Overrides;
use mesh_ops::scene::sectors::Object;
use mesh_pipeline::Stage;
use mesh_pipeline::steps::{self, BoundsReport, MeasuredBounds};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::{Space, SurfaceFlag, values};

pub const ENTRY: Entry = Entry::of::<Bounds>(
    "bounds",
    Writes::OnRequest,
    "Measure the bounding box and the smallest bounding sphere; with an output, store them",
    "meshtool bounds tree.mesh --set-box -2,-2,0,2,2,9 --in-place",
);

#[derive(clap::Args)]
struct Bounds {
    /// Also measure each surface
    #[arg(long)]
    per_surface: bool,
    /// The coordinate space to measure in
    #[arg(long, default_value = "world")]
    space: Space,
    /// Cover every frame of the animations with this name, glob or index (repeatable)
    #[arg(long, value_name = "NAME")]
    animation: Vec<String>,
    /// For each object, list the closed volumes of this file (such as rooms) that contain it
    #[arg(long, value_name = "FILE", conflicts_with = "animation")]
    sectors: Option<PathBuf>,
    /// Store this box instead of the measured one
    #[arg(long, value_name = "MINX,MINY,MINZ,MAXX,MAXY,MAXZ", value_parser = aabb, allow_hyphen_values = true)]
    set_box: Option<Aabb>,
    /// Store this sphere instead of the measured one
    #[arg(long, value_name = "X,Y,Z,RADIUS", value_parser = sphere, allow_hyphen_values = true)]
    set_sphere: Option<Sphere>,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

fn aabb(text: &str) -> Result<Aabb, String> {
    let numbers = values::numbers::<6>(text)?;
    let aabb = Aabb { min: Vec3::from_slice(&numbers), max: Vec3::from_slice(&numbers[3..]) };
    if aabb.is_empty() { Err("the minimum exceeds the maximum".to_owned()) } else { Ok(aabb) }
}

fn sphere(text: &str) -> Result<Sphere, String> {
    let [x, y, z, radius] = values::numbers(text)?;
    if radius < 0.0 {
        Err("the radius is negative".to_owned())
    } else {
        Ok(Sphere { center: Vec3::new(x, y, z), radius })
    }
}

impl Command for Bounds {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        if matches!(self.space, Space::Object) && (self.sectors.is_some() || !self.animation.is_empty()) {
            return Err("--animation and --sectors work in world space only".to_owned());
        }
        let step = steps::Bounds {
            surfaces: self.surfaces.patterns(),
            per_surface: self.per_surface,
            space: self.space.into(),
            animations: self.animation.clone(),
            sectors: self.sectors.clone(),
            overrides: Overrides { aabb: self.set_box, sphere: self.set_sphere },
        };
        let needs_output = self.set_box.is_some() || self.set_sphere.is_some();
        Ok(Request { needs_output, ..Stage::described(step, describe).into() })
    }
}

fn describe(report: &BoundsReport) -> Vec<String> {
    let mut lines = bounds_lines(&report.whole, "").to_vec();
    for surface in &report.surfaces {
        lines.push(format!("surface '{}'", surface.name));
        lines.extend(bounds_lines(&surface.bounds, "  "));
    }
    lines.extend(report.objects.iter().flatten().map(object_line));
    lines
}

fn bounds_lines(bounds: &MeasuredBounds, indent: &str) -> [String; 2] {
    let point = |[x, y, z]: [f64; 3]| format!("{x},{y},{z}");
    [
        format!("{indent}box     {} to {}", point(bounds.min), point(bounds.max)),
        format!("{indent}sphere  {} radius {}", point(bounds.center), bounds.radius),
    ]
}

fn object_line(object: &Object) -> String {
    let inside = if object.sectors.is_empty() { "no sector".to_owned() } else { object.sectors.join(", ") };
    let mut line = format!("object '{}' is in {inside}", object.name);
    if !object.touches.is_empty() {
        line += &format!("; touches {}", object.touches.join(", "));
    }
    line
}
