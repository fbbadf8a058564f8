use std::path::PathBuf;

use anyhow::Context;
use glam::{DVec3, Vec3};
use mesh_core::{Aabb, Code, Scene, Sphere, far};
use mesh_ops::animation::clip_bounds::clip_bounds;
use mesh_ops::inspect::bounds::{self, Overrides, Points};
use mesh_ops::scene::sectors::{Object, Sectors};
use mesh_ops::{Selection, posed};

use super::{Entry, Operation, Summary, Writes};
use crate::flags::{Space, SurfaceFlag};
use crate::job::Job;
use crate::path_text::PathText;
use crate::values;

pub const ENTRY: Entry = Entry::of::<Bounds>(
    "bounds",
    Writes::OnRequest,
    "Measure the box and the tight sphere; given an output, store them",
    "meshtool bounds tree.mesh --set-box -2,-2,0,2,2,9 --in-place",
);

#[derive(clap::Args)]
struct Bounds {
    /// Also measure each surface
    #[arg(long)]
    per_surface: bool,
    /// The coordinates to measure in
    #[arg(long, default_value = "world")]
    space: Space,
    /// Cover the whole of the clips with this name, glob or number (repeatable)
    #[arg(long, value_name = "NAME")]
    animation: Vec<String>,
    /// List the closed volumes of this file, such as rooms, that each object is in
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

#[derive(serde::Serialize)]
struct Measured {
    min: [f64; 3],
    max: [f64; 3],
    center: [f64; 3],
    radius: f32,
}

impl Measured {
    /// The bounds are measured from `origin`.
    fn new(mesh_core::Bounds { aabb, sphere }: mesh_core::Bounds, origin: DVec3) -> Self {
        let in_world = |point: Vec3| far::for_report(origin + point.as_dvec3());
        Self {
            min: in_world(aabb.min),
            max: in_world(aabb.max),
            center: in_world(sphere.center),
            radius: sphere.radius,
        }
    }

    fn lines(&self, indent: &str) -> [String; 2] {
        let point = |[x, y, z]: [f64; 3]| format!("{x},{y},{z}");
        [
            format!("{indent}box     {} to {}", point(self.min), point(self.max)),
            format!("{indent}sphere  {} radius {}", point(self.center), self.radius),
        ]
    }
}

#[derive(serde::Serialize)]
struct OfSurface {
    name: String,
    #[serde(flatten)]
    measured: Measured,
}

#[derive(serde::Serialize)]
struct Report {
    space: Space,
    #[serde(flatten)]
    measured: Measured,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    surfaces: Vec<OfSurface>,
    #[serde(skip_serializing_if = "Option::is_none")]
    objects: Option<Vec<Object>>,
}

type OfEach = Vec<(usize, mesh_core::Bounds)>;

impl Bounds {
    /// The bounds of the whole, and of each surface if they are asked for.
    fn measure(&self, scene: &Scene, selection: &Selection) -> anyhow::Result<(mesh_core::Bounds, OfEach)> {
        let clips = Selection::of_clips(scene, &self.animation)?;
        let points = Points::of(scene, selection, self.space.into())?;
        let mut each = if self.per_surface { points.by_surface() } else { Vec::new() };
        if clips.is_all() {
            return Ok((points.bounds(), each));
        }
        for (number, bounds) in &mut each {
            *bounds = clip_bounds(scene, &Selection::only(*number), &clips)?;
        }
        Ok((clip_bounds(scene, selection, &clips)?, each))
    }
}

fn object_line(object: &Object) -> String {
    let inside = if object.sectors.is_empty() { "no sector".to_owned() } else { object.sectors.join(", ") };
    let touches =
        if object.touches.is_empty() { String::new() } else { format!("; touches {}", object.touches.join(", ")) };
    format!("object '{}' is in {inside}{touches}", object.name)
}

impl Operation for Bounds {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let selection = self.surfaces.select(&job.scene)?;
        let origin = posed::far_origin(&job.scene, self.space.into());
        let (whole, each) = self.measure(&job.scene.measured_from(origin), &selection)?;
        let names: Vec<&String> = job.scene.surfaces().map(|surface| &surface.name).collect();
        let surfaces = each
            .into_iter()
            .map(|(number, bounds)| OfSurface { name: names[number].clone(), measured: Measured::new(bounds, origin) });
        let mut report = Report {
            space: self.space,
            measured: Measured::new(whole, origin),
            surfaces: surfaces.collect(),
            objects: None,
        };
        if let Some(path) = &self.sectors {
            let sectors = job.read_beside(path, "the sectors").and_then(|it| Ok(Sectors::of(&it.scene)?));
            let sectors = sectors.with_context(|| format!("the sectors of '{}'", path.shown()))?;
            report.objects = Some(sectors.locate(&job.scene, &selection)?);
        }

        if let Some(format) = job.capabilities() {
            let swept = match (self.animation.is_empty(), origin) {
                (true, _) => None,
                (false, DVec3::ZERO) => Some(whole),
                // Stored bounds are in the world's own coordinates.
                (false, _) => Some(self.measure(&job.scene, &selection)?.0),
            };
            if (self.needs_output() || swept.is_some()) && !format.stored_bounds {
                job.warnings
                    .add(Code::LostData, format!("{} cannot hold bounds other than the measured ones", format.name));
            }
            let (aabb, sphere) =
                (self.set_box.or(swept.map(|it| it.aabb)), self.set_sphere.or(swept.map(|it| it.sphere)));
            bounds::store(&mut job.scene, &selection, Overrides { aabb, sphere })?;
        } else {
            job.ignore_looks();
        }
        let mut lines = report.measured.lines("").to_vec();
        for surface in &report.surfaces {
            lines.push(format!("surface '{}'", surface.name));
            lines.extend(surface.measured.lines("  "));
        }
        lines.extend(report.objects.iter().flatten().map(object_line));
        Summary::new(&report, lines)
    }

    fn check(&self) -> Result<(), String> {
        if matches!(self.space, Space::Object) && (self.sectors.is_some() || !self.animation.is_empty()) {
            return Err("--animation and --sectors work in world space only".to_owned());
        }
        Ok(())
    }

    fn other_inputs(&self) -> Vec<PathBuf> {
        Vec::from_iter(self.sectors.clone())
    }

    fn needs_output(&self) -> bool {
        self.set_box.is_some() || self.set_sphere.is_some()
    }
}
