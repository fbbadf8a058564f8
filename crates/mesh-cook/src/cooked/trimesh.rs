//! Queries on a triangle mesh.
//!
//! Rays use Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013), so none slips between two triangles.

use super::layout::{Child, MAX_DEPTH, ShapeRecord, TreeNode};
use super::{Hit, LoadError, Ray, Result, section};

/// Triangles with a tree over them.
pub struct TriangleMesh<'a> {
    pub vertices: &'a [[f32; 3]],
    pub triangles: &'a [[u32; 3]],
    nodes: &'a [TreeNode],
}

impl<'a> TriangleMesh<'a> {
    pub(super) fn load(bytes: &'a [u8], record: &ShapeRecord) -> Result<Self> {
        let mesh = Self {
            vertices: section(bytes, record.vertices)?,
            triangles: section(bytes, record.triangles)?,
            nodes: section(bytes, record.nodes)?,
        };
        if mesh.triangles.as_flattened().iter().any(|&index| index as usize >= mesh.vertices.len()) {
            return Err(LoadError::Damaged("a triangle names a missing vertex"));
        }
        // Each node has one parent, which comes before it, so a query visits it at most once.
        let mut depths = vec![0u8; mesh.nodes.len()];
        for (index, node) in mesh.nodes.iter().enumerate() {
            let depth = depths[index] + 1;
            let mut fits = |child: &Child| match child.triangles() {
                Some(run) => run.end <= mesh.triangles.len(),
                None => {
                    child.0 as usize > index
                        && depths.get_mut(child.0 as usize).is_some_and(|it| std::mem::replace(it, depth) == 0)
                }
            };
            if usize::from(depth) > MAX_DEPTH || !node.children.iter().all(&mut fits) {
                return Err(LoadError::Damaged("the tree is malformed"));
            }
        }
        if mesh.nodes.is_empty() { Err(LoadError::Damaged("the tree is missing")) } else { Ok(mesh) }
    }

    /// The first triangle that `ray` meets.
    pub fn raycast(&self, ray: &Ray) -> Option<Hit> {
        /// Makes up for the rounding of the box test.
        const SLACK: f32 = 1.0 + 4.0 * f32::EPSILON;
        let inverse = ray.direction.map(f32::recip);
        let near_side = inverse.map(|inverse| usize::from(inverse < 0.0));
        let shear = Shear::new(ray);
        let (mut reach, mut face) = (ray.reach, None);
        let mut stack = [(0.0, Child(0)); 3 * MAX_DEPTH + 1];
        let mut height = 1;
        while height > 0 {
            height -= 1;
            let (entry, child) = stack[height];
            if entry > reach * SLACK {
                continue;
            }
            if let Some(run) = child.triangles() {
                for triangle in run {
                    if let Some(distance) = shear.intersect(self.corners(triangle)).filter(|&it| it <= reach) {
                        (reach, face) = (distance, Some(triangle));
                    }
                }
                continue;
            }
            let node = &self.nodes[child.0 as usize];
            let (mut enter, mut leave) = ([0.0f32; 4], [reach; 4]);
            for axis in 0..3 {
                let [near, far] = [near_side[axis], 1 - near_side[axis]]
                    .map(|side| node.boxes[side][axis].map(|plane| (plane - ray.origin[axis]) * inverse[axis]));
                // A ray that lies in a box's side gives NaN, which these comparisons ignore.
                enter = std::array::from_fn(|at| if near[at] > enter[at] { near[at] } else { enter[at] });
                leave = std::array::from_fn(|at| if far[at] < leave[at] { far[at] } else { leave[at] });
            }
            let bottom = height;
            for at in (0..4).filter(|&at| enter[at] <= leave[at] * SLACK) {
                let mut place = height;
                while place > bottom && stack[place - 1].0 < enter[at] {
                    stack[place] = stack[place - 1];
                    place -= 1;
                }
                stack[place] = (enter[at], node.children[at]);
                height += 1;
            }
        }
        face.map(|face| Hit { distance: reach, normal: normal(self.corners(face)), face: face as u32 })
    }

    #[inline]
    fn corners(&self, triangle: usize) -> [&[f32; 3]; 3] {
        self.triangles[triangle].map(|index| &self.vertices[index as usize])
    }
}

fn normal([a, b, c]: [&[f32; 3]; 3]) -> [f32; 3] {
    let [u, v] = [b, c].map(|end| [0, 1, 2].map(|axis| f64::from(end[axis]) - f64::from(a[axis])));
    let cross = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
    let length = cross.iter().map(|part| part * part).sum::<f64>().sqrt();
    cross.map(|part| (part / length) as f32)
}

/// The change of coordinates after which a ray runs along Z from the origin.
struct Shear {
    origin: [f32; 3],
    axes: [usize; 3],
    factors: [f32; 3],
    both_sides: bool,
}

impl Shear {
    fn new(ray: &Ray) -> Self {
        let [x, y, z] = ray.direction.map(f32::abs);
        let along = if x > y && x > z { 0 } else { 1 + usize::from(z > y) };
        let (u, v) = ((along + 1) % 3, (along + 2) % 3);
        let axes = if ray.direction[along] < 0.0 { [v, u, along] } else { [u, v, along] };
        let factors = [ray.direction[axes[0]], ray.direction[axes[1]], 1.0].map(|part| part / ray.direction[along]);
        Self { origin: axes.map(|axis| ray.origin[axis]), axes, factors, both_sides: ray.both_sides }
    }

    #[inline]
    fn intersect(&self, corners: [&[f32; 3]; 3]) -> Option<f32> {
        let [a, b, c] = corners.map(|corner| {
            let [x, y, z] = [0, 1, 2].map(|at| corner[self.axes[at]] - self.origin[at]);
            [x - self.factors[0] * z, y - self.factors[1] * z, self.factors[2] * z].map(f64::from)
        });
        // Products of `f32` are exact in `f64`, so these signs are too.
        let [u, v, w] = [(c, b), (a, c), (b, a)].map(|(p, q)| p[0] * q[1] - p[1] * q[0]);
        let inside = (u >= 0.0 && v >= 0.0 && w >= 0.0) || (self.both_sides && u <= 0.0 && v <= 0.0 && w <= 0.0);
        inside.then(|| ((u * a[2] + v * b[2] + w * c[2]) / (u + v + w)) as f32).filter(|&distance| distance >= 0.0)
    }
}
