//! As-rigid-as-possible (ARAP) flattening: each triangle of a chart keeps its shape and size as nearly as it can.
//!
//! The method is from Liu, Zhang, Xu, Gotsman and Gortler, "A Local/Global Approach to Mesh Parameterization" (2008).

use glam::{DMat2, DVec2};
use mesh_geom::cholesky::{Cholesky, SymmetricMatrix};

use super::chart::{Chart, signed_area};
use super::sheet::Sheet;

/// No length in any triangle may shrink or grow by more than this factor.
const MAX_SCALE: f64 = 2.0;
/// A mean squared strain that is only rounding.
const NO_STRAIN: f64 = 1e-9;
const MAX_STEPS: usize = 12;
/// The iteration stops when a step takes off less than this fraction of the strain.
const MIN_GAIN: f64 = 0.02;

/// A triangle's true shape.
struct Element {
    /// The gradient of each corner's barycentric coordinate.
    gradients: [DVec2; 3],
    area: f64,
}

impl Element {
    fn new(shape: [DVec2; 3]) -> Self {
        let area = signed_area(shape);
        let gradient = |corner: usize| (shape[(corner + 2) % 3] - shape[(corner + 1) % 3]).perp() / (2.0 * area);
        Self { gradients: [0, 1, 2].map(gradient), area }
    }

    /// The map onto `uvs`, as the sum of a scaled rotation and a scaled reflection.
    fn map(&self, [a, b, c]: [DVec2; 3]) -> [DVec2; 2] {
        let [_, to_b, to_c] = self.gradients;
        let map = DMat2::from_cols((b - a) * to_b.x + (c - a) * to_c.x, (b - a) * to_b.y + (c - a) * to_c.y);
        [(map.x_axis - map.y_axis.perp()) / 2.0, (map.x_axis + map.y_axis.perp()) / 2.0]
    }
}

/// How far a layout is from the true shapes.
struct Fit {
    strain: f64,
    is_within_scale: bool,
    /// The right-hand side of the system for the next layout.
    pulls: Vec<DVec2>,
}

fn fit(chart: &Chart, elements: &[Element], uvs_of: impl Fn(usize) -> [DVec2; 3]) -> Fit {
    let mut fit = Fit { strain: 0.0, is_within_scale: true, pulls: vec![DVec2::ZERO; chart.uvs.len()] };
    for (at, (element, corners)) in elements.iter().zip(&chart.corners).enumerate() {
        let [rotation, reflection] = element.map(uvs_of(at));
        let (rotation, scale) = rotation.normalize_and_length();
        let skew = reflection.length();
        fit.strain += 2.0 * element.area * ((scale - 1.0) * (scale - 1.0) + skew * skew);
        fit.is_within_scale &= scale + skew < MAX_SCALE && scale - skew > MAX_SCALE.recip();
        for (&vertex, gradient) in corners.iter().zip(element.gradients) {
            fit.pulls[vertex as usize] += rotation.rotate(gradient) * element.area;
        }
    }
    fit
}

/// The cotangent Laplacian of the chart.
fn stiffness(chart: &Chart, elements: &[Element]) -> SymmetricMatrix {
    let mut matrix =
        SymmetricMatrix { diagonal: vec![0.0; chart.uvs.len()], coordinates: Vec::new(), values: Vec::new() };
    for (Element { gradients, area }, corners) in elements.iter().zip(&chart.corners) {
        for [a, b] in [[0, 1], [1, 2], [2, 0]] {
            matrix.diagonal[corners[a] as usize] += area * gradients[a].length_squared();
            matrix.coordinates.push([corners[a], corners[b]]);
            matrix.values.push(area * gradients[a].dot(gradients[b]));
        }
    }
    // Pins one vertex to the origin, or the whole chart could slide.
    matrix.diagonal[0] *= 2.0;
    matrix
}

/// Relaxes a connected `chart`, starting from the way that `first_uvs` turns each triangle. It fails if the result
/// has more than `max_strain`, distorts any one triangle badly, or overlaps.
///
/// Returns the *strain*: the squared changes of length along the two main directions of each triangle, summed by area.
pub fn relax(
    sheet: &Sheet,
    chart: &mut Chart,
    first_uvs: impl Fn(&Chart, usize) -> [DVec2; 3],
    max_strain: f64,
) -> Option<f64> {
    let elements: Vec<Element> = chart.triangles.iter().map(|&it| Element::new(sheet.flat_shape(it))).collect();
    let mut current = fit(chart, &elements, |at| chart.corner_uvs(at));
    if !(current.is_within_scale && current.strain <= NO_STRAIN * chart.area) {
        let factors = Cholesky::new(&stiffness(chart, &elements), &chart.uvs);
        current = Fit { strain: f64::INFINITY, ..fit(chart, &elements, |at| first_uvs(chart, at)) };
        for steps_left in (0..MAX_STEPS).rev() {
            chart.uvs = current.pulls;
            factors.solve(&mut chart.uvs);
            let before = current.strain;
            current = fit(chart, &elements, |at| chart.corner_uvs(at));
            let gain = before - current.strain;
            let is_hopeless = current.strain - gain * steps_left as f64 / 2.0 > max_strain;
            if is_hopeless || gain < MIN_GAIN * current.strain + NO_STRAIN * chart.area {
                break;
            }
        }
    }
    (current.is_within_scale && current.strain <= max_strain && !chart.overlaps(sheet)).then_some(current.strain)
}
