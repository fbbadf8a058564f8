//! `meshtool transform`

use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};
use mesh_core::{Axis, counted};
use mesh_ops::Length;
use mesh_ops::hierarchy::transform::{self, Ellipsoid, Origin, Report, Steps};
use mesh_pipeline::Stage;
use mesh_pipeline::steps::{self, LookAt, LookTarget};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::{SurfaceFlag, values};

pub const ENTRY: Entry = Entry::of::<Transform>(
    "transform",
    Writes::Always,
    "Scale, mirror, rotate, apply a matrix, fit, set the origin, translate, look at, bend and flatten, in that order",
    "meshtool transform statue.glb --rotate 0,90,0 --fit 2 --origin bottom -o out/statue.glb",
);

const ACTIONS: [&str; 10] =
    ["scale", "mirror", "rotate", "matrix", "fit", "origin", "translate", "look_at", "geodetic", "flatten"];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").args(ACTIONS).required(true).multiple(true))]
struct Transform {
    /// Scale by one factor, or by one for each axis
    #[arg(long, value_name = "S|X,Y,Z", value_parser = values::factors, allow_hyphen_values = true)]
    scale: Option<DVec3>,
    /// Mirror along these axes
    #[arg(long, value_name = "AXES", value_delimiter = ',', value_parser = values::axis)]
    mirror: Vec<Axis>,
    /// Rotate by these degrees about X, then Y, then Z
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    rotate: Option<DVec3>,
    /// Multiply by this matrix: 9, 12 or 16 numbers, row by row
    #[arg(long, value_name = "NUMBERS", value_parser = matrix, allow_hyphen_values = true)]
    matrix: Option<DAffine3>,
    /// Scale uniformly until the longest side of the bounding box has this length
    #[arg(long, value_name = "SIZE", value_parser = values::positive)]
    fit: Option<f64>,
    /// Set the pivot: move this point to the origin
    #[arg(long, value_name = "center|bottom|X,Y,Z", value_parser = origin, allow_hyphen_values = true)]
    origin: Option<Origin>,
    /// Move by these lengths: scene units, or percentages of the bounding-box diagonal such as 50%
    #[arg(long, value_name = "X,Y,Z", value_parser = offset, allow_hyphen_values = true)]
    translate: Option<[Length; 3]>,
    /// Rotate to face this point or node
    #[arg(long, value_name = "X,Y,Z|NODE", allow_hyphen_values = true)]
    look_at: Option<String>,
    /// The up direction, as an axis or X,Y,Z [default: the input's up axis]
    #[arg(long, value_name = "V", value_parser = values::direction, allow_hyphen_values = true)]
    up: Option<DVec3>,
    /// The forward axis of what --look-at rotates [default: z]
    #[arg(long, value_name = "V", value_parser = values::direction, allow_hyphen_values = true, requires = "look_at")]
    forward: Option<DVec3>,
    /// Bend flat ground over an ellipsoid, with the origin at this place
    #[arg(long, value_name = "LAT,LON,ALT", value_parser = place, allow_hyphen_values = true, conflicts_with_all = ["node", "morph"])]
    geodetic: Option<DVec3>,
    /// wgs84, grs80, the radius of a sphere, or the equatorial and the polar radius [default: wgs84]
    #[arg(long, value_name = "NAME|A,B", value_parser = ellipsoid, requires = "geodetic")]
    ellipsoid: Option<Ellipsoid>,
    /// Bake the hierarchy into world space
    #[arg(long)]
    flatten: bool,
    /// Move the nodes with this name, glob or index, and not the geometry (repeatable)
    #[arg(long, value_name = "NAME", conflicts_with_all = ["surface", "morph"])]
    node: Vec<String>,
    /// Change only the shapes of the morph targets with this name, glob or index (repeatable)
    #[arg(long, value_name = "NAME")]
    morph: Vec<String>,
    /// The coordinate space of the transform [default: parent with --node, else world]
    #[arg(long)]
    space: Option<Space>,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Space {
    /// World space
    World,
    /// The space of the node's parent
    Parent,
    /// The local space of each node or mesh
    Object,
}

fn matrix(text: &str) -> Result<DAffine3, String> {
    let mut numbers = values::list(text)?;
    match numbers.len() {
        9 => return Ok(DAffine3::from_mat3(DMat3::from_cols_slice(&numbers).transpose())),
        12 => numbers.extend(DVec4::W.to_array()),
        16 if DVec4::from_slice(&numbers[12..]) == DVec4::W => {}
        16 => return Err("the last row must be 0,0,0,1; the numbers go row by row, not by columns".to_owned()),
        _ => return Err("it takes 9, 12 or 16 numbers, with commas between them".to_owned()),
    }
    Ok(DAffine3::from_mat4(DMat4::from_cols_slice(&numbers).transpose()))
}

/// The axis of `bottom` is a stand-in until the input is known.
fn origin(text: &str) -> Result<Origin, &'static str> {
    match text {
        "center" | "centre" => Ok(Origin::Center),
        "bottom" => Ok(Origin::Bottom(Axis::Y)),
        _ => values::point(text).map(Origin::Point).map_err(|_| "it is center, bottom or X,Y,Z"),
    }
}

fn offset(text: &str) -> Result<[Length; 3], String> {
    let length = |text: &str| match text.strip_suffix('%') {
        Some(percent) => values::number(percent).map(|percent| Length::Share(percent / 100.0)),
        None => values::number(text).map(Length::Units),
    };
    let lengths = text.split(',').map(length).collect::<Result<Vec<_>, _>>()?;
    lengths.try_into().map_err(|_| "it takes 3 lengths, with commas between them".to_owned())
}

fn place(text: &str) -> Result<DVec3, String> {
    let is_on_globe = |place: &DVec3| place.x.abs() <= 90.0 && place.y.abs() <= 360.0;
    Some(values::point(text)?).filter(is_on_globe).ok_or_else(|| "latitude runs to 90 and longitude to 360".to_owned())
}

fn ellipsoid(text: &str) -> Result<Ellipsoid, &'static str> {
    /// The series for geodesics are for nearly round planets; Saturn's flattening is 0.098.
    const FLATTEST: f64 = 0.1;
    let (equatorial, polar) = match (&text.to_lowercase().replace([' ', '-'], "")[..], values::list(text).as_deref()) {
        ("wgs84", _) => return Ok(Ellipsoid::WGS84),
        ("grs80", _) => return Ok(Ellipsoid::GRS80),
        (_, Ok(&[radius])) => (radius, radius),
        (_, Ok(&[equatorial, polar])) => (equatorial, polar),
        _ => return Err("it is wgs84, grs80, one radius or two"),
    };
    let ellipsoid = Ellipsoid { equatorial_radius: equatorial, flattening: 1.0 - polar / equatorial };
    let is_round = equatorial > 0.0 && ellipsoid.flattening.abs() <= FLATTEST;
    is_round.then_some(ellipsoid).ok_or("the radii must be above 0, and within a tenth of each other")
}

impl Command for Transform {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let up_axis = [Axis::X, Axis::Y, Axis::Z].into_iter().find(|&axis| self.up == Some(DVec3::AXES[axis as usize]));
        let needs_up_axis = self.geodetic.is_some() || matches!(self.origin, Some(Origin::Bottom(_)));
        if self.space == Some(Space::Parent) && self.node.is_empty() {
            return Err("--space parent needs --node".to_owned());
        }
        if self.up.is_some() && self.look_at.is_none() && !(needs_up_axis && up_axis.is_some()) {
            return Err("--up goes with --look-at, or as x, y or z with --origin bottom or --geodetic".to_owned());
        }

        let mut scale = self.scale.unwrap_or(DVec3::ONE);
        for &axis in &self.mirror {
            scale[axis as usize] *= -1.0;
        }
        let look_at = self.look_at.as_ref().map(|target| LookAt {
            target: values::point(target).map_or_else(|_| LookTarget::Node(target.clone()), LookTarget::Point),
            up: self.up,
            forward: self.forward.unwrap_or(DVec3::Z),
        });
        let space = match self.space.unwrap_or(if self.node.is_empty() { Space::World } else { Space::Parent }) {
            Space::World => transform::Space::World,
            Space::Parent => transform::Space::Parent,
            Space::Object => transform::Space::Object,
        };
        let step = steps::Transform {
            steps: Steps {
                scale,
                rotate: self.rotate.unwrap_or_default(),
                matrix: self.matrix.unwrap_or_default(),
                fit: self.fit,
                origin: self.origin,
                translate: self.translate.unwrap_or_default(),
                look_at: None,
            },
            look_at,
            geodetic: self.geodetic.map(|place| (self.ellipsoid.unwrap_or(Ellipsoid::WGS84), place)),
            up_axis,
            flatten: self.flatten,
            space,
            nodes: self.node.clone(),
            surfaces: self.surfaces.patterns(),
            morphs: self.morph.clone(),
        };
        Ok(Stage::described(step, describe).into())
    }
}

fn describe(report: &Report) -> Vec<String> {
    match report.meshes_copied {
        0 => Vec::new(),
        count => vec![format!("made {} of shared ones", counted(count, "new mesh"))],
    }
}
