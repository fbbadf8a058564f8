//! What to cook, and how.

use mesh_core::{Axis, Motion};
use mesh_geom::hull::HullOptions;
use mesh_geom::trimesh::IndexWidth;
use mesh_ops::Length;

/// The kind of collision shape to cook.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A triangle mesh, for things that do not move.
    #[default]
    Trimesh,
    /// One convex hull.
    Convex,
    /// Several convex hulls that cover a concave shape.
    Decompose,
    /// Several boxes, cylinders, capsules and spheres that cover it, with a hull where none of those fits.
    Primitives,
    /// A tight oriented bounding box.
    Box,
    /// The smallest bounding sphere.
    Sphere,
    /// A tight bounding capsule.
    Capsule,
    /// A tight bounding cylinder.
    Cylinder,
    /// Particles and distance constraints, for a cloth solver.
    Cloth,
}

/// What to do about degenerate and duplicate triangles, T-junctions and inconsistent winding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Repair {
    /// Fix them, and report what was done.
    #[default]
    Fix,
    /// Fail if the mesh has any. Equal vertices are still merged.
    Refuse,
    /// Cook the mesh as it is, without even merging vertices.
    Skip,
}

/// What to cook, and from what.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The kind of shape.
    pub kind: Kind,
    /// Whether to cook one shape for each node, in that node's coordinates, rather than one for the scene.
    pub per_node: bool,
    /// Whether to cook one shape for each bone, from the triangles that it moves most.
    pub per_bone: bool,
    /// Whether to cook only the nodes that are named as collision proxies, each as the kind that its name says.
    pub authored: bool,
    /// Whether a robot is cooked from its collision meshes, rather than from its visual ones.
    pub from_collision: bool,
    /// The most shapes of a whole robot.
    pub max_total_hulls: Option<usize>,
    /// Whether to leave out the proxies that are not drawn, when cooking the rest.
    pub skip_proxies: bool,
    /// Whether to leave out the drawn meshes for which Godot makes a collider itself, such as `Wall-col`.
    pub skip_drawn_proxies: bool,
    /// Whether to leave out what Godot does not import as a mesh, such as `Guide-noimp` and `Floor-navmesh`.
    pub skip_godot_helpers: bool,
    /// Names, globs or indices of the nodes to cook, with their descendants; every node if empty.
    pub nodes: Vec<String>,
    /// Patterns of nodes to leave out, with their descendants.
    pub exclude: Vec<String>,
    /// The name of a shape whose source has none.
    pub name: String,
    /// The density of solids in kg/m³. A scene whose unit is not known is taken to be in metres.
    pub density: f64,
    /// The density of cloth in kg/m².
    pub cloth_density: f64,
    /// The mass of all the shapes together in kilograms, in place of a density.
    pub mass: Option<f64>,
    /// Makes the shapes of the scene, or with `per_node` those of each node, a rigid body that moves in this way.
    pub body: Option<Motion>,
    /// The coefficient of friction of every collider; with `None`, the engine's default.
    pub friction: Option<f64>,
    /// Whether a shape that is too wide for 32-bit positions is distorted, with a warning, rather than refused.
    pub allow_rounding: bool,

    /// The weld distance: how far a vertex may move to be merged with another.
    pub weld: Length,
    /// What to do about a mesh's faults.
    pub repair: Repair,
    /// Whether to flip each connected component that faces inward.
    pub orient_outward: bool,
    /// Whether to flip every triangle, after all other steps.
    pub flip_normals: bool,
    /// The width of a triangle mesh's indices.
    pub indices: IndexWidth,

    /// The most vertices of a hull; at least 4.
    pub max_vertices: usize,
    /// The most polygons of a hull; at least 4.
    pub max_polygons: usize,
    /// Whether hulls keep the limits of PhysX's GPU code too.
    pub for_gpu: bool,

    /// How far the hulls of a decomposition may reach into empty space. A relative length is a fraction of the shape's
    /// own bounding-box diagonal.
    pub tolerance: Length,
    /// The most hulls of a decomposition; at least 1.
    pub max_hulls: usize,
    /// Whether a decomposition treats the surface as thin walls with nothing inside.
    pub hollow: bool,
    /// See [`mesh_geom::decompose::Options::quick`].
    pub(crate) quick: bool,
    /// Gaps narrower than this need not stay open in a decomposition. With `None`, every way through does.
    pub clearance: Option<Length>,
    /// The up axis, which tells a cup from a crate without a bottom. With `None`, it is the scene's.
    pub up: Option<Axis>,

    /// The vertex colour that pins a particle of cloth.
    pub pin_color: [f32; 3],
}

impl Options {
    /// The limits for each convex hull.
    pub fn hull_options(&self) -> HullOptions {
        let mut options = HullOptions::with_limits(self.max_vertices, self.max_polygons);
        options.for_gpu = self.for_gpu;
        options
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            kind: Kind::Trimesh,
            per_node: false,
            per_bone: false,
            authored: false,
            from_collision: false,
            max_total_hulls: None,
            skip_proxies: false,
            skip_drawn_proxies: false,
            skip_godot_helpers: false,
            nodes: Vec::new(),
            exclude: Vec::new(),
            name: String::new(),
            density: mesh_geom::mass::DEFAULT_DENSITY,
            cloth_density: 1.0,
            mass: None,
            body: None,
            friction: None,
            allow_rounding: false,
            weld: Length::default(),
            repair: Repair::Fix,
            orient_outward: false,
            flip_normals: false,
            indices: IndexWidth::Smallest,
            max_vertices: 64,
            max_polygons: 255,
            for_gpu: false,
            tolerance: Length::Share(0.015),
            max_hulls: 64,
            hollow: false,
            quick: false,
            clearance: None,
            up: None,
            pin_color: [1.0, 0.0, 0.0],
        }
    }
}
