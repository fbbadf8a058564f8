use glam::Vec3;
use mesh_core::{Aabb, Code, Sphere};
use mesh_ops::bounds::{self, Overrides, Points};

use super::{Entry, Operation, Summary, Writes};
use crate::flags::{Space, SurfaceFlag};
use crate::job::Job;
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
    min: [f32; 3],
    max: [f32; 3],
    center: [f32; 3],
    radius: f32,
}

impl From<mesh_core::Bounds> for Measured {
    fn from(mesh_core::Bounds { aabb, sphere }: mesh_core::Bounds) -> Self {
        Self { min: aabb.min.into(), max: aabb.max.into(), center: sphere.center.into(), radius: sphere.radius }
    }
}

impl Measured {
    fn lines(&self, indent: &str) -> [String; 2] {
        let point = |[x, y, z]: [f32; 3]| format!("{x},{y},{z}");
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
}

impl Operation for Bounds {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let selection = self.surfaces.select(&job.scene)?;
        let points = Points::of(&job.scene, &selection, self.space.into())?;
        let names: Vec<&String> = job.scene.surfaces().map(|surface| &surface.name).collect();
        let each = if self.per_surface { points.by_surface() } else { Vec::new() };
        let surfaces =
            each.into_iter().map(|(number, bounds)| OfSurface { name: names[number].clone(), measured: bounds.into() });
        let report = Report { space: self.space, measured: points.bounds().into(), surfaces: surfaces.collect() };

        if let Some(format) = job.capabilities() {
            if self.needs_output() && !format.stored_bounds {
                job.warnings
                    .add(Code::LostData, format!("{} cannot hold bounds other than the measured ones", format.name));
            }
            bounds::store(&mut job.scene, &selection, Overrides { aabb: self.set_box, sphere: self.set_sphere })?;
        } else {
            job.ignore_looks();
        }
        let mut lines = report.measured.lines("").to_vec();
        for surface in &report.surfaces {
            lines.push(format!("surface '{}'", surface.name));
            lines.extend(surface.measured.lines("  "));
        }
        Summary::new(&report, lines)
    }

    fn needs_output(&self) -> bool {
        self.set_box.is_some() || self.set_sphere.is_some()
    }
}
