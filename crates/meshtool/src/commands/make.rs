use clap::ValueEnum;
use glam::{DVec2, DVec3};
use mesh_core::{Scene, counted};
use mesh_ops::scene::make::{self, Shape};

use super::{Entry, Operation, Reads, Summary, Writes};
use crate::job::Job;
use crate::values;

pub const ENTRY: Entry = Entry::of::<Make>(
    "make",
    Writes::Always,
    "Make a simple shape with normals, tangents and UVs, centred on the origin with Y up",
    "meshtool make capsule --radius 0.3 --height 1.2 -o capsule.glb",
)
.reading(Reads::Never);

#[derive(clap::Args)]
struct Make {
    shape: Kind,
    /// The sides of a box (S or X,Y,Z) or a plane (S or X,Z) [default: 1]
    #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = values::positive)]
    size: Vec<f64>,
    /// Divide a plane or a box into equal cells that are at most this wide
    #[arg(long, value_name = "LENGTH", value_parser = values::positive)]
    step: Option<f64>,
    /// The distance from the axis or the centre to the corners; at the bottom, where there are two [default: 0.5]
    #[arg(long, value_parser = values::not_negative)]
    radius: Option<f64>,
    /// The radius at the top of a prism or a cylinder; 0 makes a point [default: --radius]
    #[arg(long, value_name = "RADIUS", value_parser = values::not_negative)]
    top_radius: Option<f64>,
    /// The length along Y; for a capsule, between the centres of its caps [default: 1]
    #[arg(long, value_parser = values::positive)]
    height: Option<f64>,
    /// Divisions from top to bottom [default: 16 for a sphere or a capsule, else 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    stacks: Option<u32>,
    /// Divisions round Y [default: 32, or 6 for a prism]
    #[arg(long, visible_alias = "sides", value_name = "N", value_parser = clap::value_parser!(u32).range(3..))]
    slices: Option<u32>,
    /// What to call the surface [default: the shape]
    #[arg(long)]
    name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    Box,
    Plane,
    Sphere,
    Capsule,
    Cylinder,
    Prism,
    Icosahedron,
    Dodecahedron,
}

#[derive(serde::Serialize)]
struct Report {
    triangles: usize,
    positions: usize,
    vertices: usize,
    area: f64,
    /// `None` for a plane.
    volume: Option<f64>,
}

impl Make {
    fn kind_name(&self) -> String {
        self.shape.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    fn require_fitting_flags(&self) -> Result<(), String> {
        use Kind::{Box, Capsule, Cylinder, Plane, Prism, Sphere};
        let (is_flat, is_turned) =
            (matches!(self.shape, Box | Plane), matches!(self.shape, Sphere | Capsule | Cylinder | Prism));
        let flags = [
            ("size", !self.size.is_empty(), is_flat),
            ("step", self.step.is_some(), is_flat),
            ("radius", self.radius.is_some(), !is_flat),
            ("top-radius", self.top_radius.is_some(), matches!(self.shape, Cylinder | Prism)),
            ("height", self.height.is_some(), is_turned && self.shape != Sphere),
            ("stacks", self.stacks.is_some(), is_turned),
            ("slices", self.slices.is_some(), is_turned),
        ];
        let unfit = flags.into_iter().find(|&(_, is_given, fits)| is_given && !fits);
        unfit.map_or(Ok(()), |(flag, ..)| Err(format!("--{flag} does not apply to the {}", self.kind_name())))
    }

    fn shape(&self) -> Result<Shape, String> {
        self.require_fitting_flags()?;
        let (radius, height, step) = (self.radius.unwrap_or(0.5), self.height.unwrap_or(1.0), self.step);
        let (radii, slices) = ([radius, self.top_radius.unwrap_or(radius)], self.slices.unwrap_or(32));
        let (rings, stacks) = (self.stacks.unwrap_or(16), self.stacks.unwrap_or(1));
        Ok(match (self.shape, if self.size.is_empty() { &[1.0] } else { &self.size[..] }) {
            _ if radii == [0.0; 2] => return Err("a radius must be above 0".to_owned()),
            (Kind::Box, &[size]) => Shape::Box { size: DVec3::splat(size), step },
            (Kind::Box, &[x, y, z]) => Shape::Box { size: DVec3::new(x, y, z), step },
            (Kind::Plane, &[size]) => Shape::Plane { size: DVec2::splat(size), step },
            (Kind::Plane, &[x, z]) => Shape::Plane { size: DVec2::new(x, z), step },
            (Kind::Box | Kind::Plane, _) => {
                return Err("--size is one number, or X,Y,Z for a box, or X,Z for a plane".to_owned());
            }
            (Kind::Sphere, _) if rings < 2 => return Err("a sphere needs at least 2 stacks".to_owned()),
            (Kind::Sphere, _) => Shape::Sphere { radius, stacks: rings, slices },
            (Kind::Capsule, _) => Shape::Capsule { radius, height, stacks: rings, slices },
            (Kind::Cylinder, _) => Shape::Cylinder { radii, height, stacks, slices },
            (Kind::Prism, _) => Shape::Prism { radii, height, stacks, sides: self.slices.unwrap_or(6) },
            (Kind::Icosahedron, _) => Shape::Icosahedron { radius },
            (Kind::Dodecahedron, _) => Shape::Dodecahedron { radius },
        })
    }
}

impl Operation for Make {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let mut surface = make::make(self.shape().map_err(mesh_ops::Error::Refused)?)?;
        surface.name = self.name.clone().unwrap_or(self.kind_name());
        let (area, volume) = make::measure(&surface);
        let report = Report {
            triangles: surface.element_count(),
            positions: surface.positions.len(),
            vertices: surface.vertex_count(),
            area,
            volume: (self.shape != Kind::Plane).then_some(volume),
        };
        if job.capabilities().is_some_and(|format| !format.tangents) {
            // Nobody asked for them, so their loss is not worth a warning.
            surface.tangents = Default::default();
        }
        job.scene = Scene::from_surfaces([surface]);
        let volume = report.volume.map_or(String::new(), |volume| format!(", volume {}", volume as f32));
        Summary::new(&report, [format!("{}, area {}{volume}", counted(report.triangles, "triangle"), area as f32)])
    }

    fn check(&self) -> Result<(), String> {
        self.shape().map(drop)
    }

    fn generates(&self) -> Option<String> {
        Some(self.kind_name())
    }
}
