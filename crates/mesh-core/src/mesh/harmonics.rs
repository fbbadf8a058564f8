//! Rotates real spherical harmonics of the degrees 1 to 3, in the order and with the signs of Kerbl et al., "3D
//! Gaussian Splatting for Real-Time Radiance Field Rendering" (2023).
//!
//! The rotated function is projected onto the basis with the 26-point rule of Lebedev, "Quadratures on a Sphere"
//! (1976). That is exact up to degree 7, and so for every product of two of these functions.

use std::ops::Range;

use glam::{DMat3, DVec3};

/// The number of functions of the degrees 1 to 3.
pub const COUNT: usize = 15;

/// The functions of each degree. A rotation mixes only those of one.
pub const BANDS: [Range<usize>; 3] = [0..3, 3..8, 8..COUNT];

/// The weights of the rule for a cube's face centres, edge centres and corners.
const WEIGHTS: [f64; 3] = [1.0 / 21.0, 4.0 / 105.0, 9.0 / 280.0];

/// An entry of the matrix that is this close to a whole number differs from it by rounding alone.
const ROUNDING: f64 = 1e-12;

/// The functions in a unit `direction`, each scaled to a mean square of 1.
fn basis(direction: DVec3) -> [f64; COUNT] {
    let DVec3 { x, y, z } = direction;
    let root = f64::sqrt;
    [
        -root(3.0) * y,
        root(3.0) * z,
        -root(3.0) * x,
        root(15.0) * x * y,
        -root(15.0) * y * z,
        root(5.0 / 4.0) * (3.0 * z * z - 1.0),
        -root(15.0) * x * z,
        root(15.0 / 4.0) * (x * x - y * y),
        -root(35.0 / 8.0) * y * (3.0 * x * x - y * y),
        root(105.0) * x * y * z,
        -root(21.0 / 8.0) * y * (5.0 * z * z - 1.0),
        root(7.0 / 4.0) * z * (5.0 * z * z - 3.0),
        -root(21.0 / 8.0) * x * (5.0 * z * z - 1.0),
        root(105.0 / 4.0) * z * (x * x - y * y),
        -root(35.0 / 8.0) * x * (x * x - 3.0 * y * y),
    ]
}

/// The matrix, row by row, that takes the coefficients of a function to those of the function rotated by `rotation`,
/// which may also mirror.
pub fn rotation_matrix(rotation: &DMat3) -> [[f64; COUNT]; COUNT] {
    let mut matrix = [[0.0; COUNT]; COUNT];
    let grid = (0..27).map(|cell| DVec3::from([cell % 3, cell / 3 % 3, cell / 9].map(f64::from)) - 1.0);
    for point in grid.filter(|&point| point != DVec3::ZERO) {
        let weight = WEIGHTS[point.length_squared() as usize - 1];
        let new = basis(point.normalize());
        let old = basis(rotation.transpose() * point.normalize());
        for band in BANDS {
            for row in band.clone() {
                for column in band.clone() {
                    matrix[row][column] += weight * new[row] * old[column];
                }
            }
        }
    }
    for entry in matrix.as_flattened_mut() {
        if (*entry - entry.round()).abs() < ROUNDING {
            *entry = entry.round();
        }
    }
    matrix
}
