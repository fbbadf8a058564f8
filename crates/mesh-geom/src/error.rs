//! Why a hull or a decomposition could not be made.

use glam::Vec3;

use crate::GRAIN;
use crate::parallel::Jobs;

/// The largest coordinate of a collision shape. Beyond it, squares and cubes of lengths overflow `f32`.
pub const MAX_COORDINATE: f32 = 1e12;

/// Why a hull or a decomposition could not be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no points, or no triangle has an area.
    #[error("there are no points, or no triangle has an area")]
    Empty,
    /// A coordinate is NaN, infinite or beyond [`MAX_COORDINATE`].
    #[error("position {index} is not finite, or is further than {MAX_COORDINATE:e} from the origin")]
    InvalidPosition {
        /// The index of the first such position.
        index: usize,
    },
    /// A triangle refers to a position that does not exist.
    #[error("triangle {triangle} uses position {index}, which does not exist")]
    IndexOutOfRange {
        /// The index of the first such triangle.
        triangle: usize,
        /// The position index that it holds.
        index: u32,
    },
    /// No closed, convex hull was found within the limits on vertices and polygons.
    #[error("no valid convex hull was found within the limits on vertices and polygons")]
    NoHull,
}

/// Checks that there is at least one position, and that all are finite and in range.
pub(crate) fn check_positions(positions: &[Vec3]) -> Result<(), Error> {
    if positions.is_empty() {
        return Err(Error::Empty);
    }
    // Without an early exit, so that the loop is vectorised.
    let are_valid = |chunk: &[Vec3]| {
        let coordinates: &[f32] = bytemuck::cast_slice(chunk);
        coordinates.iter().fold(true, |valid, coordinate| valid & (coordinate.abs() <= MAX_COORDINATE))
    };
    if positions.chunks(4 * GRAIN).par_map(are_valid).all(|valid| valid) {
        return Ok(());
    }
    let index = positions.iter().take_while(|&&position| are_valid(&[position])).count();
    Err(Error::InvalidPosition { index })
}
