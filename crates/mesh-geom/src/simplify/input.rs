//! What the simplifier is given.

use glam::Vec3;

use crate::parallel::Jobs;

/// A mesh to simplify. Its coordinates should be scaled so that it is about 1 across.
///
/// Each corner of a triangle has a *point*, which it shares with all the triangles that meet there, and a *vertex*,
/// which holds attributes and belongs to one point and one surface.
#[derive(Default)]
pub struct Input<'a> {
    /// The position of each point.
    pub positions: Vec<Vec3>,
    /// The points of each triangle.
    pub points: Vec<[u32; 3]>,
    /// The vertices of each triangle.
    pub vertices: Vec<[u32; 3]>,
    /// For each triangle, an index into `surfaces`.
    pub surface_of: Vec<u32>,
    /// What the triangles of each surface have in common.
    pub surfaces: Vec<SurfaceInfo>,
    /// A row for each vertex, with a value for each of a surface's columns.
    pub attributes: Vec<f32>,
    /// The points that may neither move nor go.
    pub locked: Vec<u32>,
    /// Whether that also holds for the points on open edges.
    pub lock_border: bool,
    /// Further poses in which the bound must hold.
    pub poses: Option<&'a dyn Poses>,
    /// For each point, a number that is equal for points that always move as one rigid piece, or
    /// [`NONE`](crate::NONE) if that is not known. Empty if nothing deforms.
    pub motions: Vec<u32>,
    /// The greatest distance that any point of the source or of the result may have from the other.
    pub bound: f64,
    /// The diagonal of the largest connected part that may vanish, where others lie within the bound of it.
    pub max_part_size: f64,
}

impl Input<'_> {
    /// For each pose, the position of each point. The first is the rest pose.
    pub(super) fn posed_positions(&self) -> Vec<Vec<Vec3>> {
        let mut positions = vec![self.positions.clone()];
        if let Some(poses) = self.poses {
            let posed = |pose| (0..).zip(&self.positions).map(|(point, &at)| poses.place(pose, point, at)).collect();
            positions.extend((0..poses.count()).par_map(posed));
        }
        positions
    }
}

/// A set of triangles with their own vertices.
#[derive(Clone, Debug, Default)]
pub struct SurfaceInfo {
    /// Equal for surfaces whose common border cannot be seen, as when they have one material.
    pub look: u32,
    /// Equal for surfaces that are always shown together and in the same place. No point belongs to two groups.
    pub group: u32,
    /// Whether a skin or a morph target moves it. Its corners then go only to points that it already has.
    pub is_deformed: bool,
    /// What each attribute is worth. All surfaces have the same number.
    pub columns: Vec<Column>,
}

/// What a change of 1 in an attribute is worth. With all zeros it is only carried along.
#[derive(Clone, Copy, Debug, Default)]
pub struct Column {
    /// As a distance, which suits texture coordinates.
    pub as_distance: f32,
    /// As a share of the size of the triangles concerned, which suits normals and colours.
    pub as_share: f32,
    /// A jump of the inverse of this across an edge makes a seam that is fully visible.
    pub as_seam: f32,
}

/// The shapes that a mesh takes when it is animated.
pub trait Poses: Sync {
    /// The number of poses.
    fn count(&self) -> usize;

    /// Where `point` is in a pose, if it is at `position` at rest.
    fn place(&self, pose: usize, point: u32, position: Vec3) -> Vec3;
}
