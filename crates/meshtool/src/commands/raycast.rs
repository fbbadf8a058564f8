use glam::{DVec3, Vec3};
use mesh_core::far;
use mesh_ops::inspect::raycast;

use super::{Entry, Operation, Summary, Writes};
use crate::flags::{Space, SurfaceFlag};
use crate::job::Job;
use crate::values;

pub const ENTRY: Entry = Entry::of::<Raycast>(
    "raycast",
    Writes::Never,
    "Find where a segment first meets the triangles",
    "meshtool raycast level.cooked --start 0,10,0 --end 0,-10,0",
);

#[derive(clap::Args)]
struct Raycast {
    /// Where the segment starts
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    start: DVec3,
    /// Where it ends
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    end: DVec3,
    /// The coordinates of the segment and of the result
    #[arg(long, default_value = "world")]
    space: Space,
    /// Apply this morph target, fully unless a weight is given (repeatable)
    #[arg(long, value_name = "NAME[=WEIGHT]", value_parser = values::weighted_name)]
    morph: Vec<(String, f64)>,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(Default, serde::Serialize)]
struct Report<'a> {
    hit: bool,
    point: Option<[f64; 3]>,
    normal: Option<[f32; 3]>,
    distance: Option<f32>,
    surface: Option<&'a str>,
    surface_number: Option<usize>,
    triangle: Option<usize>,
    node: Option<&'a str>,
}

impl Operation for Raycast {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        job.ignore_looks();
        for morph in &self.morph {
            mesh_ops::animation::pose::set_morph(&mut job.scene, &morph.0, morph.1)?;
        }
        let scene = &job.scene;
        let Some(hit) =
            raycast::raycast(scene, &self.surfaces.select(scene)?, self.space.into(), [self.start, self.end])?
        else {
            return Summary::new(&Report::default(), ["no hit".to_owned()]);
        };
        let (point, normal) = (far::for_report(hit.point), hit.normal.as_vec3());
        let surface = scene.surfaces().nth(hit.surface).map_or("", |surface| &surface.name);
        let report = Report {
            hit: true,
            point: Some(point),
            normal: Some(normal.into()),
            distance: Some(hit.distance as f32),
            surface: Some(surface),
            surface_number: Some(hit.surface),
            triangle: Some(hit.triangle),
            node: hit.node.map(|node| &scene.nodes[node].name[..]),
        };
        let ([x, y, z], Vec3 { x: nx, y: ny, z: nz }) = (point, normal);
        let place = format!("surface {} '{surface}', triangle {}", hit.surface, hit.triangle);
        Summary::new(&report, [format!("point {x},{y},{z}, normal {nx},{ny},{nz}, {place}")])
    }

    fn check(&self) -> Result<(), String> {
        if self.start == self.end { Err("--start and --end are the same point".to_owned()) } else { Ok(()) }
    }
}
