//! Compares what two scenes mean, whatever their formats and the order of their vertices and elements.
//!
//! Each scene is transformed into world space, as a viewer shows it. Elements are paired by the
//! positions of their corners, and each pair is compared corner by corner. Bones are paired by name
//! or by position, and clips are compared by their effect. Data that one side's format cannot hold
//! gives a note, not a difference.

mod attachments;
mod clips;
mod colors;
mod corners;
mod distance;
mod findings;
mod geometry;
mod matching;
mod materials;
mod moves;
mod robots;
mod skeleton;
mod structure;
mod textures;
mod tree;
mod view;
mod volumes;

use std::borrow::Cow;

use glam::DVec3;
use mesh_core::{Capabilities, Scene};

pub use distance::{OneWay, SurfaceDistance};
pub use findings::{Finding, Place};
pub(crate) use view::noun;

use crate::inspect::dump::Shape;
use crate::inspect::robot::Part;
use crate::{Length, Result};
use findings::Findings;
use view::View;

/// One of the two things to compare.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// The scene as it was read.
    pub scene: &'a Scene,
    /// What its file format can hold.
    pub format: Capabilities,
    /// How its file format rounds and reduces data.
    pub storage: Storage,
    /// The collision shapes that the scene shows, if it shows any.
    pub shapes: &'a [Shape],
    /// Its links and joints, if it is a robot.
    pub robot: &'a [Part],
}

/// What a format does to the data that it holds. The default changes nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Storage {
    /// The largest angle, in degrees, by which rounding turns a normal or a tangent.
    pub direction_error: f64,
    /// The largest amount by which rounding changes a channel of a vertex colour.
    pub color_error: f64,
    /// Frames per second, if clips are stored as evenly spaced frames rather than as keys.
    pub frame_rate: Option<f64>,
    /// Whether the file stores no rest pose, so that its bones' transforms mean nothing outside a
    /// clip.
    pub lacks_pose: bool,
    /// Whether a material is no more than a base colour texture.
    pub only_base_texture: bool,
}

/// How alike the scenes must be.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How far apart two points may be. A percentage is of the smaller scene's bounding-box
    /// diagonal, and unless it is 0 it is raised to the precision of 32-bit coordinates.
    pub tolerance: Length,
    /// The tolerance in degrees for normals, tangents and bone rotations.
    pub angle_tolerance: f64,
    /// The tolerance for numbers without a unit: UVs, colours, weights, scales and material
    /// factors.
    pub attribute_tolerance: f64,
    /// Whether names, structure and attributes that only one side has count as differences.
    pub exact: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { tolerance: Length::Share(1e-5), angle_tolerance: 0.01, attribute_tolerance: 1e-4, exact: false }
    }
}

/// What was found. The scenes are the same if there are no `differences`.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The tolerance in scene units.
    pub tolerance: f64,
    /// Empty if the two scenes are equivalent.
    pub differences: Vec<Finding>,
    /// What was not compared, or did not count as a difference.
    pub notes: Vec<Finding>,
    /// The distance between the surfaces, if the triangles differ and both sides have some.
    pub surface_distance: Option<SurfaceDistance>,
}

/// What every step needs to know.
struct Context<'a> {
    sides: [Side<'a>; 2],
    options: &'a Options,
    /// The tolerance in scene units.
    length: f64,
    /// The bounding-box diagonal of the smaller scene.
    size: f64,
    /// The world-space point that all coordinates are relative to.
    origin: DVec3,
}

impl Context<'_> {
    /// The first side whose format cannot hold a feature. `holds` tests a format for it.
    fn side_lacking(&self, holds: impl Fn(&Capabilities) -> bool) -> Option<usize> {
        self.sides.iter().position(|side| !holds(&side.format))
    }
}

/// Compares `a` with `b`, which messages call A and B.
pub fn diff(a: Side, b: Side, options: &Options) -> Result<Report> {
    let attached = [a.scene, b.scene].map(with_levels_in_place);
    let converted = colors::in_one_space([&attached[0], &attached[1]]);
    let a = Side { scene: &converted[0], ..a };
    let b = Side { scene: &converted[1], ..b };
    let sides = [a, b];
    let origin = view::origin([a.scene, b.scene]);
    let (first, second) = rayon::join(|| View::of(&a, &b, origin), || View::of(&b, &a, origin));
    let views = [first?, second?];
    let size = views.iter().map(|view| view.size).filter(|&size| size > 0.0).reduce(f64::min).unwrap_or(0.0);
    let length = match options.tolerance {
        Length::Share(share) if share > 0.0 => (share * size).max(views[0].rounding).max(views[1].rounding),
        length => length.at(size),
    };
    let context = Context { sides, options, length, size, origin };

    let mut findings = Findings::new(&context);
    let mut bone_findings = Findings::new(&context);
    let rig = skeleton::compare(&context, &views, &mut bone_findings);
    let (pieces, surface_distance) = geometry::compare(&context, &views, &rig, &mut findings);
    findings.append(bone_findings);
    clips::compare(&context, &views, &rig, &pieces, &mut findings);
    attachments::compare(&context, &views, &mut findings);
    volumes::compare(&context, &pieces, &mut findings);
    structure::compare_shapes(&context, &mut findings);
    robots::compare(&context, &mut findings);
    if options.exact {
        structure::compare(&context, &views, &pieces, &mut findings);
    }
    Ok(Report { tolerance: length, differences: findings.differences, notes: findings.notes, surface_distance })
}

/// `scene` with each lower level of detail under the parent that a viewer shows it under.
fn with_levels_in_place(scene: &Scene) -> Cow<'_, Scene> {
    if scene.level_nodes().is_empty() {
        return Cow::Borrowed(scene);
    }
    Cow::Owned(scene.clone().with_levels_attached(|attached| attached.clone()))
}

/// The absolute difference of two numbers. NaN is infinitely far from any number, and equal to
/// itself.
fn gap(a: f64, b: f64) -> f64 {
    match (a - b).abs() {
        _ if a == b || (a.is_nan() && b.is_nan()) => 0.0,
        gap if gap.is_nan() => f64::INFINITY,
        gap => gap,
    }
}

/// Whether two lengths differ by more than the share `tolerance` of the smaller. Infinity equals only itself.
fn lengths_differ(a: f64, b: f64, tolerance: f64) -> bool {
    a != b && gap(a, b) > tolerance * a.abs().min(b.abs())
}

/// The distance between two points, by [`gap`].
fn separation(a: DVec3, b: DVec3) -> f64 {
    if a == b { 0.0 } else { DVec3::new(gap(a.x, b.x), gap(a.y, b.y), gap(a.z, b.z)).length() }
}

/// The angle between two directions, in degrees. A zero or non-finite vector equals only itself.
fn degrees(a: DVec3, b: DVec3) -> f64 {
    if a == b {
        return 0.0;
    }
    match a.try_normalize().zip(b.try_normalize()) {
        Some((a, b)) => 2.0 * libm::atan2(a.distance(b), (a + b).length()).to_degrees(),
        None if separation(a, b) == 0.0 => 0.0,
        None => f64::INFINITY,
    }
}

/// Pairs the items whose name occurs once on each side. Returns the pairs, and the other items of each side.
fn pair_by_name(names: [Vec<&str>; 2]) -> (Vec<[usize; 2]>, [Vec<usize>; 2]) {
    let mut items_by_name = foldhash::HashMap::<&str, [Vec<usize>; 2]>::default();
    for (side, names) in names.iter().enumerate() {
        for (item, name) in names.iter().enumerate() {
            items_by_name.entry(name).or_default()[side].push(item);
        }
    }
    let is_paired = |name: &str| !name.is_empty() && items_by_name[name].iter().all(|items| items.len() == 1);
    let pairs =
        names[0].iter().filter(|name| is_paired(name)).map(|name| items_by_name[name].each_ref().map(|items| items[0]));
    (pairs.collect(), names.each_ref().map(|names| (0..names.len()).filter(|&item| !is_paired(names[item])).collect()))
}
