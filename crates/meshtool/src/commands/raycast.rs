//! `meshtool raycast`

use glam::DVec3;
use mesh_core::far;
use mesh_ops::Selection;
use mesh_ops::animation::pose::set_morph;
use mesh_ops::inspect::raycast::raycast;
use mesh_pipeline::{Asset, Context, Needs, Stage, Summary};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::{Space, SurfaceFlag, values};

pub const ENTRY: Entry = Entry::of::<Raycast>(
    "raycast",
    Writes::Never,
    "Cast a ray along a line segment, and report the first hit",
    "meshtool raycast level.cooked --start 0,10,0 --end 0,-10,0",
);

#[derive(Clone, clap::Args)]
struct Raycast {
    /// Where the segment starts
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    start: DVec3,
    /// Where the segment ends
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    end: DVec3,
    /// The coordinate space of the segment and of the result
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

impl Command for Raycast {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        if self.start == self.end {
            return Err("--start and --end are the same point".to_owned());
        }
        let flags = self.clone();
        Ok(Stage::from_fn(ENTRY.name, Needs::default(), move |asset, context| flags.cast(asset, context)).into())
    }
}

impl Raycast {
    fn cast(&self, asset: &mut Asset, context: &mut Context) -> mesh_pipeline::Result<Summary> {
        context.ignore_missing_materials();
        for (pattern, weight) in &self.morph {
            set_morph(&mut asset.scene, pattern, *weight)?;
        }
        let scene = &asset.scene;
        let selection = Selection::of_surfaces(scene, &self.surfaces.patterns())?;
        let Some(hit) = raycast(scene, &selection, self.space.into(), [self.start, self.end])? else {
            return Summary::new(&Report::default(), vec!["no hit".to_owned()]);
        };
        let point = far::for_report(hit.point);
        let normal = hit.normal.as_vec3().to_array();
        let surface = scene.surfaces().nth(hit.surface).map_or("", |surface| &surface.name);
        let report = Report {
            hit: true,
            point: Some(point),
            normal: Some(normal),
            distance: Some(hit.distance as f32),
            surface: Some(surface),
            surface_number: Some(hit.surface),
            triangle: Some(hit.triangle),
            node: hit.node.map(|node| &scene.nodes[node].name[..]),
        };
        let ([x, y, z], [nx, ny, nz]) = (point, normal);
        let place = format!("surface {} '{surface}', triangle {}", hit.surface, hit.triangle);
        Summary::new(&report, vec![format!("point {x},{y},{z}, normal {nx},{ny},{nz}, {place}")])
    }
}
