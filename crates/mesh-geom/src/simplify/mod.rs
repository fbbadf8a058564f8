//! Removes triangles by collapsing edges, the cheapest first, and never further from the source than a bound.
//!
//! The bound holds both ways, between whole surfaces, and in each of the given poses. The topology stays, so what is
//! closed or manifold remains so; only a small connected part may vanish. The order of the
//! collapses does not depend on the thread count, and one run gives every level of detail. Nor does it depend on the
//! target, except that a dense mesh is first thinned in pieces to near its first one.
//!
//! A collapse is ranked by the quadric of Garland and Heckbert, "Surface Simplification Using Quadric Error Metrics"
//! (1997), and by the change to the attributes. While triangles are far smaller than the bound, that is all, and the
//! bound follows from how far points have moved. After that each collapse is also measured against the source, as in
//! Klein, Liebich and Straßer, "Mesh Reduction with Error Control" (1996).

mod attributes;
mod collapse;
mod cover;
mod input;
mod measure;
mod mesh;
mod parts;
mod piece;
mod quadric;
mod queue;
mod rounds;
mod samples;
mod source;
mod thin;
mod topology;

use glam::Vec3;
pub use input::{Column, Input, Poses, SurfaceInfo};

use attributes::Attributes;
use collapse::Collapse;
use cover::Cover;
use mesh::Mesh;
use parts::Hosts;
use quadric::Quadric;
use queue::Queue;
use samples::Samples;
use source::Source;
use thin::History;

/// A mesh on its way to fewer triangles.
pub struct Simplifier<'a> {
    source: Source,
    poses: Option<&'a dyn Poses>,
    bound: f64,
    /// How far a point may move in the bulk stage.
    max_radius: f64,
    max_part_size: f64,
    mesh: Mesh,
    attributes: Attributes,
    /// For each point, the planes that it should stay near.
    quadrics: Vec<Quadric>,
    queue: Queue,
    stage: Stage,
    /// The collapses that the last round allowed and that are still to be made. They touch no common triangle.
    pending: Vec<Collapse>,
    /// The sides whose connected part the last round found worth trying to remove, the cheapest last.
    pending_removals: Vec<u32>,
    /// The highest cost that the last round allowed.
    threshold: f32,
    /// The points whose edges need new costs.
    changed_points: Vec<u32>,
}

/// How the bound is kept.
enum Stage {
    /// By the distance that points have moved. Every point of a source triangle moves no further than its corners do.
    Bulk {
        /// For each point, how far it is at most from the source points that were collapsed into it.
        radii: Vec<f32>,
        /// For each point, the one that it was collapsed into, or itself.
        successors: Vec<u32>,
    },
    /// By measuring against the source.
    Measured(Box<Measuring>),
}

/// What relates the mesh to the source.
struct Measuring {
    samples: Samples,
    /// `None` if the bound is too wide to matter.
    cover: Option<Cover>,
    hosts: Hosts,
}

/// A triangle that is left.
#[derive(Clone, Copy, Debug)]
pub struct Kept {
    /// Its index in the input.
    pub triangle: u32,
    /// Its points, as indices into [`Simplifier::positions`].
    pub points: [u32; 3],
    /// Its vertices, which were all vertices of its own surface.
    pub vertices: [u32; 3],
}

impl<'a> Simplifier<'a> {
    /// Prepares `input` for a `target` number of triangles, and then for lower ones. It may remove some already, but
    /// leaves at least that many. Triangles that have a point twice are dropped.
    pub fn new(mut input: Input<'a>, target: usize) -> Self {
        let source = Source::new(&mut input);
        let history = thin::thin(&mut input, &source, target);
        let max_radius = rounds::max_radius(input.bound, &source);
        Self::resume(input, source, history, max_radius)
    }

    /// Goes on from `input`, which is what the collapses of `history` have made of `source`.
    fn resume(mut input: Input<'a>, source: Source, history: History, max_radius: f64) -> Self {
        let History { mut quadrics, radii, successors } = history;
        let mesh = Mesh::new(&mut input);
        let attributes = Attributes { width: source.attribute_width(), values: input.attributes };
        quadric::fill_in(&mut quadrics, &mesh, &source, &attributes);
        let mut simplifier = Self {
            quadrics,
            queue: Queue::new(&mesh),
            stage: Stage::Bulk { radii, successors },
            poses: input.poses,
            bound: input.bound,
            max_radius,
            max_part_size: input.max_part_size,
            source,
            mesh,
            attributes,
            pending: Vec::new(),
            pending_removals: Vec::new(),
            threshold: 0.0,
            changed_points: Vec::new(),
        };
        simplifier.estimate_all_edges();
        simplifier
    }

    /// The number of triangles that are left.
    pub fn triangle_count(&self) -> usize {
        self.mesh.face_count
    }

    /// The triangles that are left, in their old order.
    pub fn triangles(&self) -> Vec<Kept> {
        let kept = |triangle: u32| {
            let face = self.mesh.face(triangle);
            Kept { triangle, points: face.points, vertices: face.vertices }
        };
        self.queue.faces.iter().copied().filter(|&face| self.mesh.is_alive(face)).map(kept).collect()
    }

    /// Where each point of the input is.
    pub fn positions(&self) -> &[Vec3] {
        &self.mesh.positions[0]
    }

    /// Where each point was in the input.
    pub fn source_positions(&self) -> &[Vec3] {
        &self.source.positions[0]
    }

    /// The attributes of a vertex, which are interpolated as its point moves.
    pub fn attributes_of(&self, vertex: u32) -> &[f32] {
        self.attributes.row(vertex)
    }
}
