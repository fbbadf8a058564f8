//! Compares what two scenes mean, whatever their formats and the order of their vertices and elements.
//!
//! Each scene is taken into world space as a viewer shows it. Elements are paired by where their corners lie, and
//! each pair is compared corner by corner. Bones are paired by name or by place, and clips compared by their effect.
//! What the format of one side cannot hold is noted, and is no difference.

mod clips;
mod corners;
mod distance;
mod findings;
mod geometry;
mod matching;
mod materials;
mod moves;
mod skeleton;
mod structure;
mod textures;
mod tree;
mod view;

use glam::DVec3;
use mesh_core::{Capabilities, Scene};

pub use distance::{OneWay, SurfaceDistance};
pub use findings::{Finding, Place};
pub(crate) use view::noun;

use crate::inspect::dump::Shape;
use crate::{Length, Result};
use findings::Findings;
use view::View;

/// One of the two things to compare.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// As it was read.
    pub scene: &'a Scene,
    /// What its format could have held.
    pub format: Capabilities,
    /// What its format holds and rounds.
    pub storage: Storage,
    /// The collision shapes that the scene shows, if it shows any.
    pub shapes: &'a [Shape],
}

/// What a format does to the data that it holds. The default changes nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Storage {
    /// The most degrees by which rounding turns a normal or a tangent.
    pub direction_error: f64,
    /// The most by which rounding changes a vertex colour.
    pub color_error: f64,
    /// Frames per second, where clips are evenly spaced frames rather than keys.
    pub frame_rate: Option<f64>,
    /// Whether the pose of its bones outside the clips means nothing.
    pub lacks_pose: bool,
    /// Whether a material is no more than a base colour texture.
    pub only_base_texture: bool,
}

/// How alike the scenes must be.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How far apart two points may be. A share is of the smaller scene, and is raised to what 32-bit coordinates
    /// can tell apart, unless it is 0.
    pub tolerance: Length,
    /// Degrees, for normals, tangents and bones.
    pub angle_tolerance: f64,
    /// For numbers without a unit: UVs, colours, weights, scales and the numbers of materials.
    pub attribute_tolerance: f64,
    /// Whether names, structure and attributes on one side only count.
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
    /// None if the two mean the same.
    pub differences: Vec<Finding>,
    /// What was not compared, or did not count.
    pub notes: Vec<Finding>,
    /// Present where the triangles differ and both sides have some.
    pub surface_distance: Option<SurfaceDistance>,
}

/// What every step needs to know.
struct Context<'a> {
    sides: [Side<'a>; 2],
    options: &'a Options,
    /// The tolerance in scene units.
    length: f64,
    /// The diagonal that a share is taken of.
    size: f64,
    /// The point of the world that all coordinates are measured from.
    origin: DVec3,
}

impl Context<'_> {
    /// The first side whose format fails `holds`.
    fn unable(&self, holds: impl Fn(&Capabilities) -> bool) -> Option<usize> {
        self.sides.iter().position(|side| !holds(&side.format))
    }
}

/// Compares `a` with `b`, which messages call A and B.
pub fn diff(a: Side, b: Side, options: &Options) -> Result<Report> {
    let (sides, origin) = ([a, b], view::origin([a.scene, b.scene]));
    let (first, second) = rayon::join(|| View::of(&a, &b, origin), || View::of(&b, &a, origin));
    let views = [first?, second?];
    let size = views.iter().map(|view| view.size).filter(|&size| size > 0.0).reduce(f64::min).unwrap_or(0.0);
    let length = match options.tolerance {
        Length::Share(share) if share > 0.0 => (share * size).max(views[0].rounding).max(views[1].rounding),
        length => length.at(size),
    };
    let context = Context { sides, options, length, size, origin };

    let (mut findings, mut of_bones) = (Findings::new(&context), Findings::new(&context));
    let rig = skeleton::compare(&context, &views, &mut of_bones);
    let (pieces, surface_distance) = geometry::compare(&context, &views, &rig, &mut findings);
    findings.append(of_bones);
    clips::compare(&context, &views, &rig, &pieces, &mut findings);
    structure::compare_shapes(&context, &mut findings);
    if options.exact {
        structure::compare(&context, &views, &pieces, &mut findings);
    }
    Ok(Report { tolerance: length, differences: findings.differences, notes: findings.notes, surface_distance })
}

/// How far apart two numbers are. NaN is as far from any number as can be, and no distance from itself.
fn gap(a: f64, b: f64) -> f64 {
    match (a - b).abs() {
        _ if a == b || (a.is_nan() && b.is_nan()) => 0.0,
        gap if gap.is_nan() => f64::INFINITY,
        gap => gap,
    }
}

/// The distance between two points, by [`gap`].
fn separation(a: DVec3, b: DVec3) -> f64 {
    if a == b { 0.0 } else { DVec3::new(gap(a.x, b.x), gap(a.y, b.y), gap(a.z, b.z)).length() }
}

/// The degrees between two directions. What has no direction equals only itself.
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
    let mut holders = foldhash::HashMap::<&str, [Vec<usize>; 2]>::default();
    for (side, names) in names.iter().enumerate() {
        names.iter().enumerate().for_each(|(item, name)| holders.entry(name).or_default()[side].push(item));
    }
    let is_paired = |name: &str| !name.is_empty() && holders[name].iter().all(|items| items.len() == 1);
    let pairs = names[0].iter().filter(|name| is_paired(name)).map(|name| holders[name].each_ref().map(|it| it[0]));
    (pairs.collect(), names.each_ref().map(|names| (0..names.len()).filter(|&it| !is_paired(names[it])).collect()))
}
