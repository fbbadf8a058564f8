//! Measures what closed shells count more than once, along parallel lines.
//!
//! The winding number along a line follows exactly from the triangles that it crosses, so thin walls cost nothing. The
//! lines are spread over the triangles rather than over the bounding box, so that small parts far apart get their share.

use glam::{DMat3, DVec2, DVec3, Vec3, Vec3Swizzles};

use crate::bvh::Bvh;
use crate::mass::Moments;
use crate::parallel::Jobs;
use crate::{Aabb, GRAIN};

/// The direction of the lines, to which no face of a modelled part is likely to be parallel.
const DIRECTION: DVec3 = DVec3::new(0.481, 0.707, 0.519);

/// The first sample has this many lines for each triangle, within these limits.
const LINES_PER_TRIANGLE: usize = 16;
const FIRST_LINES: [usize; 2] = [256, 2048];

/// The second sample has enough lines for this standard error in the volume, if they were random. Being spread evenly,
/// they do several times better.
const STANDARD_ERROR: f64 = 0.004;

/// The limits on its lines, and on their crossings with triangles, which bound time and memory.
const MAX_LINES: f64 = 131_072.0;
const MAX_CROSSINGS: f64 = 4e6;

/// Steps of the golden ratio cover an interval evenly, however many are taken.
const GOLDEN_STEP: f64 = 0.618_033_988_749_895;

/// The mesh as it is seen along the lines, which run along Z.
struct View<'a> {
    vertices: Vec<DVec3>,
    triangles: &'a [[u32; 3]],
    /// From these coordinates to the mesh's axes.
    axes: DMat3,
    /// The area of the shadows of all the triangles.
    area: f64,
}

/// Where a line passes through a triangle.
struct Crossing {
    line: u32,
    depth: f64,
    /// The change of the winding number, along Z.
    step: i32,
}

/// What one sample of lines found.
struct Estimate {
    correction: Moments,
    /// The variance of its volume, if the lines were random.
    variance: f64,
    crossings: usize,
}

/// What to add to the moments of closed `triangles` about `origin`, which have `counted_volume`, so that each point
/// inside counts once. It is exactly zero if no line finds an overlap.
pub fn correction(vertices: &[Vec3], triangles: &[[u32; 3]], origin: DVec3, counted_volume: f64) -> Moments {
    let view = View::new(vertices, triangles, origin);
    if view.area <= 0.0 {
        return Moments::ZERO;
    }
    let lines = (LINES_PER_TRIANGLE * triangles.len()).clamp(FIRST_LINES[0], FIRST_LINES[1]);
    let first = view.estimate(lines);
    let allowed_variance = (STANDARD_ERROR * (counted_volume + first.correction.volume)).powi(2);
    if first.variance <= allowed_variance {
        return first.correction;
    }
    let growth = (first.variance / allowed_variance).min(MAX_CROSSINGS / first.crossings as f64);
    view.estimate((lines as f64 * growth).clamp(lines as f64, MAX_LINES) as usize).correction
}

/// Twice the signed area of a triangle's shadow.
fn shadow([a, b, c]: [DVec3; 3]) -> f64 {
    (b - a).xy().perp_dot((c - a).xy())
}

impl<'a> View<'a> {
    fn new(vertices: &[Vec3], triangles: &'a [[u32; 3]], origin: DVec3) -> Self {
        let along = DIRECTION.normalize();
        let across = along.any_orthonormal_vector();
        let axes = DMat3::from_cols(across, along.cross(across), along);
        let vertices = vertices.iter().map(|vertex| axes.transpose() * (vertex.as_dvec3() - origin)).collect();
        let mut view = Self { vertices, triangles, axes, area: 0.0 };
        view.area = triangles.iter().map(|triangle| shadow(view.corners(triangle)).abs() / 2.0).sum();
        view
    }

    fn corners(&self, triangle: &[u32; 3]) -> [DVec3; 3] {
        triangle.map(|vertex| self.vertices[vertex as usize])
    }

    /// About `count` points, spread evenly over the shadows of the triangles.
    fn lines(&self, count: usize) -> Vec<DVec2> {
        let mut lines = Vec::with_capacity(count);
        // Areas are in units of one line's share.
        let mut passed = 0.0;
        for triangle in self.triangles {
            let corners = self.corners(triangle);
            let share = shadow(corners).abs() / 2.0 / self.area * count as f64;
            while lines.len() as f64 + 0.5 < passed + share {
                let number = lines.len() as f64 + 0.5;
                let [a, b, c] = corners.map(DVec3::xy);
                lines.push(a.lerp(b.lerp(c, (number * GOLDEN_STEP).fract()), ((number - passed) / share).sqrt()));
            }
            passed += share;
        }
        lines
    }

    /// Every crossing of `lines`, line by line and in order of depth.
    fn crossings(&self, lines: &[DVec2]) -> Vec<Crossing> {
        // The tree's 32-bit boxes must hold the 64-bit points.
        let around = |point: Vec3| Aabb { min: point.map(f32::next_down), max: point.map(f32::next_up) };
        let tree = Bvh::build(lines.len(), 4, |line| around(lines[line].extend(0.0).as_vec3()));
        let mut crossings = self.triangles.chunks(GRAIN).par_concat(|triangles| {
            let mut crossings = Vec::new();
            for triangle in triangles {
                cross(self.corners(triangle), lines, &tree, &mut crossings);
            }
            crossings
        });
        crossings.sort_by(|a, b| a.line.cmp(&b.line).then(a.depth.total_cmp(&b.depth)));
        crossings
    }

    fn estimate(&self, line_count: usize) -> Estimate {
        let lines = self.lines(line_count);
        let crossings = self.crossings(&lines);
        let mut estimate = Estimate { correction: Moments::ZERO, variance: 0.0, crossings: crossings.len() };
        for on_line in crossings.chunk_by(|a, b| a.line == b.line) {
            // A line through an edge or a vertex may miss a crossing, and then says nothing.
            if on_line.iter().map(|crossing| crossing.step).sum::<i32>() != 0 {
                continue;
            }
            // Each triangle that a line crosses could have chosen it, so lines are denser where there are more.
            let cross_section = self.area / (line_count * on_line.len()) as f64;
            let point = |crossing: &Crossing| self.axes * lines[crossing.line as usize].extend(crossing.depth);
            let mut of_line = Moments::ZERO;
            let mut winding = 0;
            for ends in on_line.windows(2) {
                winding += ends[0].step;
                let lacking = f64::from(i32::from(winding != 0) - winding);
                if lacking != 0.0 {
                    of_line = of_line.plus(Moments::of_rod(point(&ends[0]), point(&ends[1]), lacking * cross_section));
                }
            }
            estimate.variance += of_line.volume * of_line.volume;
            estimate.correction = estimate.correction.plus(of_line);
        }
        estimate
    }
}

/// Adds the crossings of one triangle with `lines`, which `tree` holds.
fn cross(corners: [DVec3; 3], lines: &[DVec2], tree: &Bvh, crossings: &mut Vec<Crossing>) {
    let facing = shadow(corners).signum();
    let [a, b, c] = corners.map(DVec3::xy);
    let low = a.min(b).min(c);
    let high = a.max(b).max(c);
    // Positive inside the edge. The two triangles of an edge get exactly opposite values, so no line slips between.
    let inside = |[from, to]: [DVec2; 2], point: DVec2| facing * (from - point).perp_dot(to - point);
    let edges = [[b, c], [c, a], [a, b]];
    let touches = |bounds: &Aabb| {
        let [min, max] = [bounds.min, bounds.max].map(|corner| corner.xy().as_dvec2());
        // The bounding box of a long sliver holds many lines that its edges rule out.
        let reaches = |&[from, to]: &[DVec2; 2]| {
            let inward = (to - from).perp() * facing;
            inward.dot(DVec2::select(inward.cmpgt(DVec2::ZERO), max, min) - from) >= 0.0
        };
        min.cmple(high).all() && max.cmpge(low).all() && edges.iter().all(reaches)
    };
    tree.visit(touches, |line| {
        let weights = DVec3::from(edges.map(|edge| inside(edge, lines[line])));
        if weights.min_element() > 0.0 {
            let depth = weights.dot(corners.map(|corner| corner.z).into()) / weights.element_sum();
            crossings.push(Crossing { line: line as u32, depth, step: -facing as i32 });
        }
    });
}
