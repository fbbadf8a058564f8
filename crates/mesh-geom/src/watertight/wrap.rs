//! Wraps any triangles in a surface at a small distance from them.
//!
//! The surface is a level set of the distance, found by marching tetrahedra (Doi and Koide, 1991), which is closed,
//! manifold and free of self-intersections whatever the input is. It is then simplified.

use foldhash::HashMap;
use glam::{DVec3, Vec3};

use super::close::Closed;
use crate::bvh::Bvh;
use crate::distance_field::{DistanceField, SolidQueries};
use crate::faults::Mesh;
use crate::hausdorff::tree_over;
use crate::simplify::{Input, Simplifier, SurfaceInfo};
use crate::winding_number::WindingNumber;
use crate::{Aabb, distance_squared_to_triangle, interpolate, nearest_in_triangle};

/// The step of the grid, as a fraction of the tolerance.
const STEP: f64 = 0.5;

/// The distance of the surface, in steps. It is over half the diagonal of a cell, so no sheet slips between two nodes.
const OFFSET: f32 = 0.88;

/// The empty steps around the triangles.
const MARGIN: f32 = 2.0;

/// The most nodes in the grid. Each takes 20 bytes.
const MAX_NODES: f64 = 64e6;

/// A vertex stays this fraction of its edge away from the nodes, so that no triangle is tiny.
const CLEARANCE: f32 = 0.03;

/// The six tetrahedra of a cell, all of the same handedness. Bits 0, 1 and 2 of a corner are its X, Y and Z.
const TETRAHEDRA: [[u32; 4]; 6] = [[0, 1, 3, 7], [0, 3, 2, 7], [0, 2, 6, 7], [0, 6, 4, 7], [0, 4, 5, 7], [0, 5, 1, 7]];

/// The orders of a tetrahedron's corners that keep its handedness, one for each choice of the first two.
#[rustfmt::skip]
const TURNS: [[usize; 4]; 12] = [
    [0, 1, 2, 3], [0, 2, 3, 1], [0, 3, 1, 2], [1, 0, 3, 2], [1, 2, 0, 3], [1, 3, 2, 0],
    [2, 0, 1, 3], [2, 1, 3, 0], [2, 3, 0, 1], [3, 0, 2, 1], [3, 1, 0, 2], [3, 2, 1, 0],
];

/// The least tolerance at which triangles in `bounds` can be wrapped.
pub fn least_tolerance(bounds: Aabb) -> f64 {
    let size = (bounds.max - bounds.min).as_dvec3();
    let mut step = size.max_element() / MAX_NODES.sqrt();
    while (size / step + f64::from(2.0 * MARGIN + 4.0)).element_product() > MAX_NODES {
        step *= 1.05;
    }
    step / STEP
}

/// The triangles to wrap, in the coordinates of the grid.
struct Soup<'a> {
    triangles: Vec<[Vec3; 3]>,
    tree: Bvh,
    origin: Vec3,
    enclosure: Option<&'a WindingNumber>,
}

impl SolidQueries for Soup<'_> {
    fn distance(&self, point: Vec3, enough: f32) -> f32 {
        let to = |triangle: usize| distance_squared_to_triangle(point, self.triangles[triangle]);
        self.tree.nearest(point, f64::from(enough * enough), to).1.sqrt() as f32
    }

    fn nearest(&self, point: Vec3) -> Vec3 {
        let to = |triangle: usize| distance_squared_to_triangle(point, self.triangles[triangle]);
        let corners = self.triangles[self.tree.nearest(point, 0.0, to).0];
        interpolate(corners, nearest_in_triangle(point, corners).weights)
    }

    fn contains(&self, point: DVec3) -> bool {
        self.enclosure.is_some_and(|winding| winding.at(point + self.origin.as_dvec3()).abs() > 0.5)
    }

    fn is_closed(&self) -> bool {
        self.enclosure.is_none()
    }
}

/// The distance from the wrap at each node, negative inside it.
struct Grid {
    origin: Vec3,
    step: f32,
    counts: [u32; 3],
    values: Vec<f32>,
}

/// The wrap of `closed`, without sources. With an `enclosure`, what that mostly surrounds is inside too, however wide
/// the gaps in it are.
pub fn wrap(closed: &Closed, enclosure: Option<&WindingNumber>, tolerance: f64) -> Mesh {
    let step = (STEP * tolerance) as f32;
    let bounds = Aabb::of(&closed.mesh.vertices).grown(MARGIN * step);
    let triangles: Vec<[Vec3; 3]> = closed.mesh.all_corners().iter().map(|it| it.map(|at| at - bounds.min)).collect();
    let tree = tree_over(triangles.len(), |triangle| triangles[triangle]);
    let field =
        DistanceField::new(&Soup { triangles, tree, origin: bounds.min, enclosure }, bounds.max - bounds.min, step);

    let counts = ((bounds.max - bounds.min) / step).to_array().map(|count| count as u32 + 2);
    let mut grid = Grid { origin: bounds.min, step, counts, values: Vec::new() };
    let value = |index: u32| {
        let node = grid.node(index);
        let is_on_border = (0..3).any(|axis| node[axis] == 0.0 || node[axis] as u32 + 1 == counts[axis]);
        if is_on_border { step } else { field.at(node * step) - OFFSET * step }
    };
    grid.values = (0..counts.iter().product()).map(value).collect();
    drop(field);

    let walls = closed.originals.iter().zip(&closed.is_cavity).filter(|(_, is_cavity)| **is_cavity);
    let cavities = WindingNumber::new(&Vec::from_iter(walls.map(|(corners, _)| *corners)));
    grid.fill_voids(|point| cavities.at(point.as_dvec3()).abs() > 0.5);
    grid.surface()
}

impl Grid {
    fn node(&self, index: u32) -> Vec3 {
        let [width, height, _] = self.counts;
        Vec3::new((index % width) as f32, (index / width % height) as f32, (index / width / height) as f32)
    }

    fn position(&self, index: u32) -> Vec3 {
        self.origin + self.node(index) * self.step
    }

    /// How far each corner of a cell is from its first in `values`.
    fn corner_offsets(&self) -> [u32; 8] {
        std::array::from_fn(|corner| corner as u32)
            .map(|it| (it & 1) + self.counts[0] * ((it >> 1 & 1) + self.counts[1] * (it >> 2)))
    }

    /// Puts the empty regions that the outside does not reach inside the wrap, unless they lie in a cavity.
    fn fill_voids(&mut self, is_in_cavity: impl Fn(Vec3) -> bool) {
        let offsets = self.corner_offsets();
        let mut is_reached = vec![false; self.values.len()];
        for seed in 0..self.values.len() as u32 {
            if is_reached[seed as usize] || self.values[seed as usize] < 0.0 {
                continue;
            }
            let is_void = seed > 0 && !is_in_cavity(self.position(seed));
            is_reached[seed as usize] = true;
            let mut waiting = std::collections::VecDeque::from([seed]);
            while let Some(node) = waiting.pop_front() {
                // A step that wraps around the grid leads from its border to its border, which is all outside.
                for next in offsets[1..].iter().flat_map(|&offset| [node + offset, node.wrapping_sub(offset)]) {
                    if self.values.get(next as usize).is_some_and(|&value| value >= 0.0) && !is_reached[next as usize] {
                        is_reached[next as usize] = true;
                        waiting.push_back(next);
                    }
                }
                if is_void {
                    self.values[node as usize] = -self.step;
                }
            }
        }
    }

    fn surface(&self) -> Mesh {
        let offsets = self.corner_offsets();
        let is_inside = |node: u32| self.values[node as usize] < 0.0;
        let mut vertices = Vec::new();
        let mut numbers: HashMap<[u32; 2], u32> = HashMap::default();
        let mut vertex = |edge @ [inside, outside]: [u32; 2]| {
            *numbers.entry(edge).or_insert_with(|| {
                let [below, above] = edge.map(|node| self.values[node as usize]);
                let along = (below / (below - above)).clamp(CLEARANCE, 1.0 - CLEARANCE);
                vertices.push(self.position(inside) + (self.position(outside) - self.position(inside)) * along);
                vertices.len() as u32 - 1
            })
        };
        let mut indices = Vec::new();
        for cell in 0..self.values.len() as u32 - offsets[7] {
            if offsets.iter().all(|offset| is_inside(cell + offset) == is_inside(cell)) {
                continue;
            }
            for tetrahedron in TETRAHEDRA {
                let nodes = tetrahedron.map(|corner| cell + offsets[corner as usize]);
                for [a, b, c, d] in TURNS.map(|turn| turn.map(|at| nodes[at])) {
                    let edges: &[[u32; 2]] = match [a, b, c, d].map(is_inside) {
                        [true, false, false, false] => &[[a, b], [a, c], [a, d]],
                        [false, true, true, true] => &[[b, a], [d, a], [c, a]],
                        [true, true, false, false] => &[[a, c], [a, d], [b, d], [a, c], [b, d], [b, c]],
                        _ => continue,
                    };
                    indices.extend(edges.iter().map(|&edge| vertex(edge)));
                    break;
                }
            }
        }
        Mesh::new(vertices, &indices)
    }
}

/// The wrap at several levels of detail, the coarsest first. They may intersect themselves.
///
/// The caller measures them. The simplifier's own bound would give fewer triangles, but takes ten times as long on so
/// dense a mesh.
pub fn levels(wrap: &Mesh) -> Vec<Mesh> {
    /// Below this many triangles the simplifier slows down.
    const FEWEST: usize = 16_000;
    let bounds = Aabb::of(&wrap.vertices);
    let size = bounds.diagonal() as f32;
    let input = Input {
        positions: wrap.vertices.iter().map(|vertex| (vertex - bounds.min) / size).collect(),
        points: wrap.triangles.clone(),
        vertices: wrap.triangles.clone(),
        surface_of: vec![0; wrap.triangles.len()],
        surfaces: vec![SurfaceInfo::default()],
        bound: 1.0,
        ..Input::default()
    };
    let next_target = |count: usize| FEWEST.max(count / 3);
    let mut simplifier = Simplifier::new(input, next_target(wrap.triangles.len()));
    let mut levels = Vec::new();
    let mut target = wrap.triangles.len();
    while target > FEWEST {
        target = next_target(target);
        simplifier.reduce_to(target);
        let vertices = simplifier.positions().iter().map(|position| bounds.min + position * size).collect();
        let mut mesh = Mesh::new(vertices, &Vec::from_iter(simplifier.triangles().iter().flat_map(|kept| kept.points)));
        mesh.merge_equal_vertices();
        levels.insert(0, mesh);
    }
    levels
}
