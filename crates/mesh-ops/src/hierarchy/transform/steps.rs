//! The steps of a transform, and the one matrix that they make.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use mesh_core::{Axis, Remedy, Setting};
use mesh_geom::GRAIN;
use mesh_geom::parallel::Jobs;

use super::require_invertible;
use crate::posed::Placed;
use crate::{Error, Length, Result};

/// The parts of a transform. They apply in the order of the fields.
#[derive(Clone, Debug)]
pub struct Steps {
    /// The scale along each axis. Negative factors mirror.
    pub scale: DVec3,
    /// The rotation in degrees about X, then Y, then Z.
    pub rotate: DVec3,
    /// Any other affine map.
    pub matrix: DAffine3,
    /// Scales uniformly until the longest side of the bounding box has this length.
    pub fit: Option<f64>,
    /// The point that is moved to the origin.
    pub origin: Option<Origin>,
    /// The translation. A percentage is of the bounding-box diagonal after the earlier steps.
    pub translate: [Length; 3],
    /// A rotation that faces a target.
    pub look_at: Option<LookAt>,
}

impl Default for Steps {
    fn default() -> Self {
        Self {
            scale: DVec3::ONE,
            rotate: DVec3::ZERO,
            matrix: DAffine3::IDENTITY,
            fit: None,
            origin: None,
            translate: Default::default(),
            look_at: None,
        }
    }
}

/// The point that moves to the origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// The centre of the bounding box.
    Center,
    /// The centre of the box's lowest face, with this axis up.
    Bottom(Axis),
    /// A point, in the coordinates before any step.
    Point(DVec3),
}

/// Turns the subject about its origin until it faces a point.
#[derive(Clone, Copy, Debug)]
pub struct LookAt {
    /// The point to face.
    pub target: Target,
    /// Where the subject's top leans to. With none it is the world's `up_axis`, or the least turn if the target lies
    /// that way.
    pub up: Option<DVec3>,
    /// The subject's own direction that is to face the target.
    pub forward: DVec3,
    /// The subject's own top, unless that is its forward direction.
    pub up_axis: Axis,
}

/// Something to face.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// A point in the coordinates of the steps.
    Point(DVec3),
    /// A point in world space, whatever the coordinates of the steps are.
    WorldPoint(DVec3),
}

/// The geometry whose bounding box the steps depend on.
pub(super) struct Subject<'a> {
    pub placed: Vec<&'a Placed>,
    pub from_world: DAffine3,
}

impl Subject<'_> {
    /// The corners of the box after `matrix`.
    fn bounds(&self, matrix: &DAffine3) -> Result<[DVec3; 2]> {
        let matrix = *matrix * self.from_world;
        let empty = [DVec3::INFINITY, DVec3::NEG_INFINITY];
        let union = |a: [DVec3; 2], b: [DVec3; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let of_surface = |placed: &&Placed| {
            let surface = &placed.surface;
            if surface.has_precise_positions() {
                let used = surface.position_indices.iter().map(|&row| surface.position(row as usize));
                return used.map(|point| [matrix.transform_point3(point); 2]).fold(empty, union);
            }
            let used = surface.used_positions();
            let of_point = |point: &glam::Vec3| [matrix.transform_point3(point.as_dvec3()); 2];
            used.chunks(GRAIN).par_map(|chunk| chunk.iter().map(of_point).fold(empty, union)).fold(empty, union)
        };
        let [min, max] = self.placed.iter().map(of_surface).fold(empty, union);
        if min.x <= max.x { Ok([min + 0.0, max + 0.0]) } else { Err(Error::no_geometry()) }
    }
}

/// The sine and cosine, exact at quarter turns.
pub fn sin_cos_degrees(degrees: f64) -> (f64, f64) {
    let (sine, cosine) = libm::sincos((degrees % 360.0).to_radians());
    if degrees % 90.0 == 0.0 { (sine.round() + 0.0, cosine.round() + 0.0) } else { (sine, cosine) }
}

/// The rotation by `degrees` about X, then Y, then Z, with the axes staying fixed.
pub fn rotation_from_degrees(degrees: DVec3) -> DMat3 {
    (0..3).fold(DMat3::IDENTITY, |so_far, axis| {
        let (sine, cosine) = sin_cos_degrees(degrees[axis]);
        let mut columns = DVec3::AXES;
        let from = (axis + 1) % 3;
        let to = (axis + 2) % 3;
        columns[from] = DVec3::AXES[from] * cosine + DVec3::AXES[to] * sine;
        columns[to] = DVec3::AXES[to] * cosine - DVec3::AXES[from] * sine;
        DMat3::from_cols(columns[0], columns[1], columns[2]) * so_far
    })
}

impl Steps {
    fn has_shares(&self) -> bool {
        self.translate.iter().any(|length| matches!(length, Length::Share(_)))
    }

    /// Whether some step depends on the size or the place of its subject.
    pub fn measures(&self) -> bool {
        self.fit.is_some() || self.has_shares() || matches!(self.origin, Some(Origin::Center | Origin::Bottom(_)))
    }

    /// All the steps but the last.
    pub(super) fn matrix(&self, subject: &Subject) -> Result<DAffine3> {
        let linear = rotation_from_degrees(self.rotate) * DMat3::from_diagonal(self.scale);
        let mut matrix = self.matrix * DAffine3::from_mat3(linear);
        require_invertible(&matrix)?;
        let [mut min, mut max] = if self.measures() { subject.bounds(&matrix)? } else { [DVec3::ZERO; 2] };
        if let Some(size) = self.fit {
            let factor = size / (max - min).max_element();
            if !factor.is_finite() {
                return Err(Error::refused("it is a single point, which no scale fits to a size"));
            }
            matrix = DAffine3::from_scale(DVec3::splat(factor)) * matrix;
            min *= factor;
            max *= factor;
        }
        matrix.translation -= match self.origin {
            None => DVec3::ZERO,
            Some(Origin::Center) => min.midpoint(max),
            Some(Origin::Bottom(up)) => {
                DVec3::select(DVec3::AXES[up as usize].cmpeq(DVec3::ONE), min, min.midpoint(max))
            }
            Some(Origin::Point(point)) => matrix.transform_point3(point),
        };
        matrix.translation += DVec3::from(self.translate.map(|length| length.at(min.distance(max))));
        require_invertible(&matrix)?;
        Ok(matrix)
    }
}

/// Axes with Z along `forward` and Y towards `up`, unless those are parallel.
pub(super) fn frame(forward: DVec3, up: DVec3) -> Option<DMat3> {
    /// Directions are parallel if the sine of their angle is no more than this.
    const PARALLEL_SINE: f64 = 1e-9;
    let z = forward.try_normalize()?;
    let x = Some(up.try_normalize()?.cross(z)).filter(|x| x.length() > PARALLEL_SINE)?.normalize();
    Some(DMat3::from_cols(x, z.cross(x), z))
}

impl LookAt {
    /// The turn of a subject that lies at `subject`. `into` leads to that space from that of the steps.
    pub(super) fn turn(&self, subject: &DAffine3, into: &DAffine3, from_world: &DAffine3) -> Result<DAffine3> {
        let refuse = |cause: &str| Error::refused(cause.to_owned());
        let eye = subject.translation;
        let up_axis = DVec3::AXES[self.up_axis as usize];
        let target = match self.target {
            Target::Point(point) => into.transform_point3(point),
            Target::WorldPoint(point) => from_world.transform_point3(point),
        };
        let ahead = (target - eye).try_normalize();
        let ahead = ahead.ok_or_else(|| refuse("the target to look at is where the subject stands"))?;
        let forward = subject.transform_vector3(self.forward);
        let own =
            [up_axis, DVec3::Y, DVec3::Z].into_iter().find_map(|top| frame(forward, subject.transform_vector3(top)));
        let own = own.ok_or_else(|| refuse("a node with a scale of 0 faces nowhere"))?;
        let up = self.up.map_or(from_world.transform_vector3(up_axis), |up| into.transform_vector3(up));
        let rotation = match frame(ahead, up) {
            Some(wanted) => wanted * own.transpose(),
            None if self.up.is_none() => DMat3::from_quat(DQuat::from_rotation_arc(own.z_axis, ahead)),
            None => {
                return Err(
                    refuse("the up direction is parallel to the line of sight").with_remedy(Remedy::Use(Setting::Up))
                );
            }
        };
        Ok(DAffine3::from_mat3_translation(rotation, eye - rotation * eye))
    }
}
