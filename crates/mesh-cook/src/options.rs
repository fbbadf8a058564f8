//! What to cook, and how.

use mesh_geom::hull::HullOptions;
use mesh_geom::trimesh::IndexWidth;
use mesh_ops::Length;

/// What to cook.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// The triangles themselves.
    #[default]
    Trimesh,
    /// One hull.
    Convex,
    /// Several hulls that cover a concave shape.
    Decompose,
    /// A tight box, turned to fit.
    Box,
    /// The smallest sphere.
    Sphere,
    /// A tight capsule, turned to fit.
    Capsule,
    /// Particles and constraints.
    Cloth,
}

/// What to do about a triangle mesh's faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Repair {
    /// Mend them, and report what was done.
    #[default]
    Fix,
    /// Fail if it has any. Vertices are still merged.
    Refuse,
    /// Cook it untouched.
    Skip,
}

/// What to cook, and from what.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The kind of shape.
    pub kind: Kind,
    /// One shape for each node, in that node's coordinates, rather than one for the scene.
    pub per_node: bool,
    /// Only the nodes that are named as collision proxies, each as its name says.
    pub authored: bool,
    /// Whether to leave out the proxies that are not drawn, when cooking the rest.
    pub skip_proxies: bool,
    /// Whether to leave out the drawn meshes for which Godot makes a collider itself, such as `Wall-col`.
    pub skip_drawn_proxies: bool,
    /// Names, globs or numbers of the nodes to cook, with all below them; every node if empty.
    pub nodes: Vec<String>,
    /// Patterns of nodes to leave out, with all below them.
    pub exclude: Vec<String>,
    /// For a shape whose source has no name.
    pub name: String,
    /// Mass for each unit of volume, or of area for cloth.
    pub density: f64,
    /// Whether a shape that is too wide for 32-bit positions is distorted, with a warning, rather than refused.
    pub allow_rounding: bool,

    /// How far a vertex may move to meet another.
    pub weld: Length,
    /// What to do about a mesh's faults.
    pub repair: Repair,
    /// Whether to turn each connected part so that it faces outward.
    pub orient_outward: bool,
    /// Whether to reverse every triangle, last of all.
    pub flip_normals: bool,
    /// The width of a triangle mesh's indices.
    pub indices: IndexWidth,

    /// Ceilings for a hull; at least 4 each.
    pub max_vertices: usize,
    /// The most polygons of a hull.
    pub max_polygons: usize,

    /// How far the hulls of a decomposition may reach into empty space. A share is of the shape's own diagonal.
    pub tolerance: Length,
    /// At least 1.
    pub max_hulls: usize,
    /// Whether to take the surface for thin walls with nothing inside.
    pub hollow: bool,

    /// The vertex colour that pins a particle of cloth.
    pub pin_color: [f32; 3],
}

impl Options {
    /// The limits for each convex hull.
    pub fn hull_options(&self) -> HullOptions {
        HullOptions::with_limits(self.max_vertices, self.max_polygons)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            kind: Kind::Trimesh,
            per_node: false,
            authored: false,
            skip_proxies: false,
            skip_drawn_proxies: false,
            nodes: Vec::new(),
            exclude: Vec::new(),
            name: String::new(),
            density: 1.0,
            allow_rounding: false,
            weld: Length::default(),
            repair: Repair::Fix,
            orient_outward: false,
            flip_normals: false,
            indices: IndexWidth::Smallest,
            max_vertices: 64,
            max_polygons: 255,
            tolerance: Length::Share(0.015),
            max_hulls: 64,
            hollow: false,
            pin_color: [1.0, 0.0, 0.0],
        }
    }
}
