//! Models that lie too far from the origin for 32-bit floats, such as surveys in UTM coordinates.
//!
//! At a northing of 5,400 km a 32-bit float has steps of half a metre. So such a model keeps small positions, and its
//! offset lies in a node, whose numbers have 64 bits. A step that works in world space measures from
//! [`Scene::far_origin`], or works on [`Surface::precise_positions`].

use glam::{DAffine3, DVec3, Vec3};
use mesh_geom::parallel::Jobs;

pub use crate::mesh::precise::KEPT_DISTANCE;
use crate::{Aabb, LocalTransform, Mesh, Node, Placement, Scene, Surface, Trs};

/// From this distance on, rounding to 32 bits can move a coordinate by more than half of [`KEPT_DISTANCE`].
pub const COARSE_DISTANCE: f64 = 1024.0;

/// Beyond this, 64 bits are too coarse for [`KEPT_DISTANCE`] too.
pub const FARTHEST: f64 = 1e11;

/// From this distance on, rounding to 32 bits nears a hundredth of a unit.
pub const SURVEY_DISTANCE: f64 = 131_072.0;

/// A model is far if its centre is at least some distance from the origin, and some multiple of its own diagonal.
const FAR: [(f64, f64); 3] = [
    // Rounding reaches a ten-thousandth of its size, whatever its unit.
    (1.0, 2000.0),
    // Rounding nears `KEPT_DISTANCE`, and is two millionths of its size.
    (COARSE_DISTANCE, 50.0),
    // Rounding passes a thousandth of a unit.
    (32768.0, 4.0),
];

/// An axis-aligned box in 64-bit numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
    pub max: DVec3,
}

impl Extent {
    /// The empty box.
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The bounding box of those of `points` that are finite.
    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        let finite = points.into_iter().filter(|point| point.is_finite());
        finite.fold(Self::EMPTY, |all, point| all.union(Self { min: point, max: point }))
    }

    /// The bounding box of the finite ones of 32-bit `positions`.
    pub fn of_positions(positions: &[Vec3]) -> Self {
        match Aabb::of(positions) {
            Aabb { min, max } if min.is_finite() && max.is_finite() => Self { min: min.into(), max: max.into() },
            _ => Self::of(positions.iter().map(|position| position.as_dvec3())),
        }
    }

    /// The bounding box of the positions of `mesh`, in its own coordinates. Of precise ones only those in use count,
    /// since surveys often have a stray one at zero.
    pub fn of_mesh(mesh: &Mesh) -> Self {
        let of_surface = |surface: &Surface| {
            if surface.has_precise_positions() {
                Self::of(surface.position_indices.iter().map(|&row| surface.position(row as usize)))
            } else {
                Self::of_positions(&surface.positions)
            }
        };
        mesh.surfaces.iter().map(of_surface).fold(Self::EMPTY, Self::union)
    }

    /// The bounding box of both boxes.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    /// The bounding box of this box after `matrix`.
    pub fn transformed(self, matrix: &DAffine3) -> Self {
        if self.is_empty() {
            return self;
        }
        let center = matrix.transform_point3(self.min.midpoint(self.max));
        let half = matrix.matrix3.abs() * (self.max - self.min) / 2.0;
        Self::of([center - half, center + half])
    }

    /// The length from corner to corner; 0 for an empty box.
    pub fn diagonal(&self) -> f64 {
        if self.is_empty() { 0.0 } else { self.min.distance(self.max) }
    }

    /// The largest coordinate of the centre, without its sign.
    pub fn distance(&self) -> f64 {
        if self.is_empty() { 0.0 } else { self.min.midpoint(self.max).abs().max_element() }
    }

    /// Whether 32-bit floats would round the points in it noticeably, and much less about its centre.
    pub fn is_far(&self) -> bool {
        /// A box that is smaller than this share of its distance is a point, as a mesh at a scale of 0 is.
        const POINT: f64 = 1e-10;
        let distance = self.distance();
        let diagonal = self.diagonal();
        let has_digits_to_lose = diagonal > POINT * distance || distance >= COARSE_DISTANCE;
        has_digits_to_lose
            && distance < FARTHEST
            && FAR.iter().any(|&(least, diagonals)| distance >= least.max(diagonals * diagonal))
    }

    /// The centre, in whole numbers.
    pub fn whole_center(&self) -> DVec3 {
        // Adding zero turns -0 into 0.
        if self.is_empty() { DVec3::ZERO } else { self.min.midpoint(self.max).round() + 0.0 }
    }

    /// As [`whole_center`](Self::whole_center), but 0 along each axis where some point lies nearer to zero than to the
    /// centre. Subtracting it from a point in the box is then exact, and so is adding it back.
    pub fn origin(&self) -> DVec3 {
        let center = self.whole_center();
        let nearest_to_zero = DVec3::ZERO.max(self.min).min(self.max).abs();
        DVec3::select((2.0 * nearest_to_zero).cmpge(center.abs()), center, DVec3::ZERO)
    }
}

/// `point` for a report: with the digits of a 32-bit float, or with more where those fall short of [`KEPT_DISTANCE`].
pub fn for_report(point: DVec3) -> [f64; 3] {
    const STEPS_PER_UNIT: f64 = 10.0 / KEPT_DISTANCE;
    point.to_array().map(|exact| {
        let short = (exact as f32).to_string().parse().unwrap_or(exact);
        let is_enough = (short - exact).abs() < KEPT_DISTANCE / 2.0 || exact.abs() >= FARTHEST;
        0.0 + if is_enough { short } else { (exact * STEPS_PER_UNIT).round() / STEPS_PER_UNIT }
    })
}

impl Scene {
    /// A bounding box of all that a viewer shows. It is loose for a rotated mesh, and approximate for a skinned one.
    pub fn extent(&self) -> Extent {
        let view = self.world();
        let meshes: Vec<Extent> = self.meshes.iter().par_map(Extent::of_mesh).collect();
        let of_placement = |placement: Placement| meshes[placement.mesh].transformed(&view.rough_transform(&placement));
        view.placements().map(of_placement).fold(Extent::EMPTY, Extent::union)
    }

    /// Whether baking the scene into world space in 32 bits would round it noticeably: it is far, or some part of it
    /// is, as a survey's tile beside a marker at the origin.
    pub fn has_far_part(&self) -> bool {
        /// This many times its own size from the origin, a mesh keeps only three or four digits.
        const MOST_DIAGONALS: f64 = 1e4;
        let view = self.world();
        let meshes: Vec<Extent> = self.meshes.iter().par_map(Extent::of_mesh).collect();
        let mut whole = Extent::EMPTY;
        for placement in view.placements() {
            let world = view.rough_transform(&placement);
            let extent = meshes[placement.mesh].transformed(&world);
            let is_speck = extent.distance() >= COARSE_DISTANCE.max(MOST_DIAGONALS * extent.diagonal());
            let is_precise = || self.meshes[placement.mesh].surfaces.iter().any(Surface::has_precise_positions);
            if (extent.is_far() && (is_speck || extent.distance() >= SURVEY_DISTANCE))
                || (world.translation.abs().max_element() >= SURVEY_DISTANCE && is_precise())
            {
                return true;
            }
            whole = whole.union(extent);
        }
        whole.is_far()
    }

    /// The point to measure from, if the scene is far; else zero.
    pub fn far_origin(&self) -> DVec3 {
        let extent = self.extent();
        if extent.is_far() { extent.origin() } else { DVec3::ZERO }
    }

    /// Moves the world so that `origin` lies at zero, by a new parent above each root. The nodes keep their numbers.
    pub fn measure_from(&mut self, origin: DVec3) {
        if origin != DVec3::ZERO {
            self.place_meshes();
            let transform = LocalTransform::Trs(Trs { translation: -origin, ..Trs::IDENTITY });
            let roots = self.roots().into_iter();
            self.insert_parents(roots.map(|root| (root, Node { transform, ..Node::default() })));
        }
    }

    /// A copy that is [measured from](Self::measure_from) `origin`, unless that is zero.
    pub fn measured_from(&self, origin: DVec3) -> std::borrow::Cow<'_, Self> {
        let mut scene = std::borrow::Cow::Borrowed(self);
        if origin != DVec3::ZERO {
            scene.to_mut().measure_from(origin);
        }
        scene
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cube(center: f64, side: f64) -> Extent {
        Extent::of([DVec3::new(center - side / 2.0, 0.0, 0.0), DVec3::new(center + side / 2.0, side, side)])
    }

    #[test]
    fn surveys_are_far_and_levels_and_machine_parts_are_not() {
        for (center, side) in [(5_400_000.0, 0.1), (5_400_000.0, 100_000.0), (-155_000.0, 2_000.0), (13.4, 0.001)] {
            assert!(cube(center, side).is_far(), "{center} {side}");
        }
        for (center, side) in [(0.0, 1e-6), (100.0, 1.0), (1_500.0, 100.0), (40_000.0, 50_000.0)] {
            assert!(!cube(center, side).is_far(), "{center} {side}");
        }
        assert!(!Extent::EMPTY.is_far());
    }

    #[test]
    fn going_to_the_origin_and_back_changes_no_bit() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..200 {
            let corner = DVec3::new(500_000.0, -30.0, 10.0) * random.f64();
            let points: Vec<DVec3> = (0..20).map(|_| corner + DVec3::splat(50.0 * random.f64())).collect();
            let origin = Extent::of(points.iter().copied()).origin();
            assert!(points.iter().all(|&point| point - origin + origin == point));
        }
    }
}
