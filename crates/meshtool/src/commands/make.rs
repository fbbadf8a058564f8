//! `meshtool make`

use clap::ValueEnum;
use glam::{DVec2, DVec3};
use mesh_core::counted;
use mesh_ops::scene::make::Shape;
use mesh_pipeline::Stage;
use mesh_pipeline::steps::{self, MakeReport};

use super::{Command, Entry, Reads, Request, Shared, Writes};
use crate::flags::values;

pub const ENTRY: Entry = Entry::of::<Make>(
    "make",
    Writes::Always,
    "Make a primitive shape with normals, tangents and UVs, centred on the origin with Y up",
    "meshtool make capsule --radius 0.3 --height 1.2 -o capsule.glb",
)
.reading(Reads::Never);

#[derive(clap::Args)]
struct Make {
    shape: Kind,
    /// The side lengths of a box (S or X,Y,Z) or a plane (S or X,Z) [default: 1]
    #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = values::positive)]
    size: Vec<f64>,
    /// Subdivide a plane or a box into equal cells that are at most this wide
    #[arg(long, value_name = "LENGTH", value_parser = values::positive)]
    step: Option<f64>,
    /// The radius; for a prism or a cylinder, that at the bottom [default: 0.5]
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
    /// Divisions around Y [default: 32, or 6 for a prism]
    #[arg(long, visible_alias = "sides", value_name = "N", value_parser = clap::value_parser!(u32).range(3..))]
    slices: Option<u32>,
    /// The name of the surface [default: the shape]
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

impl Make {
    fn kind_name(&self) -> String {
        self.shape.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    fn require_fitting_flags(&self) -> Result<(), String> {
        use Kind::{Box, Capsule, Cylinder, Plane, Prism, Sphere};
        let is_flat = matches!(self.shape, Box | Plane);
        let is_revolved = matches!(self.shape, Sphere | Capsule | Cylinder | Prism);
        let flags = [
            ("size", !self.size.is_empty(), is_flat),
            ("step", self.step.is_some(), is_flat),
            ("radius", self.radius.is_some(), !is_flat),
            ("top-radius", self.top_radius.is_some(), matches!(self.shape, Cylinder | Prism)),
            ("height", self.height.is_some(), is_revolved && self.shape != Sphere),
            ("stacks", self.stacks.is_some(), is_revolved),
            ("slices", self.slices.is_some(), is_revolved),
        ];
        let unfit = flags.into_iter().find(|&(_, is_given, fits)| is_given && !fits);
        unfit.map_or(Ok(()), |(flag, ..)| Err(format!("--{flag} does not apply to the {}", self.kind_name())))
    }

    fn shape(&self) -> Result<Shape, String> {
        self.require_fitting_flags()?;
        // The defaults are those that the help states.
        let radius = self.radius.unwrap_or(0.5);
        let radii = [radius, self.top_radius.unwrap_or(radius)];
        let height = self.height.unwrap_or(1.0);
        let step = self.step;
        let slices = self.slices.unwrap_or(32);
        let rings = self.stacks.unwrap_or(16);
        let stacks = self.stacks.unwrap_or(1);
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

impl Command for Make {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let surface_name = self.name.clone().unwrap_or(self.kind_name());
        let step = steps::Make { shape: self.shape()?, file_name: self.kind_name(), surface_name };
        Ok(Stage::described(step, describe).into())
    }
}

fn describe(report: &MakeReport) -> Vec<String> {
    let volume = report.volume.map_or(String::new(), |volume| format!(", volume {}", volume as f32));
    vec![format!("{}, area {}{volume}", counted(report.triangles, "triangle"), report.area as f32)]
}
