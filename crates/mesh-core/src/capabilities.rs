use crate::ColorSpace;

/// What an output format can hold and what it needs.
///
/// The same declaration says which operations must run before writing and which losses to warn of.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// The format's name in messages.
    pub name: &'static str,
    /// Formats of one family write back each other's [`Carried`](crate::Carried) data.
    pub family: &'static str,

    /// Supports geometry. A format without it holds only clips or bones.
    pub geometry: bool,
    /// Holds node transforms and instances.
    pub hierarchy: bool,
    /// Supports cameras and lights.
    pub cameras_and_lights: bool,
    /// Stores positions with more digits than 32-bit floats have.
    pub precise_positions: bool,
    /// Supports lines and points besides triangles.
    pub lines_and_points: bool,
    /// Supports tetrahedra.
    pub tetrahedra: bool,
    /// Supports vertex normals.
    pub normals: bool,
    /// Supports vertex tangents.
    pub tangents: bool,
    /// The most UV sets on one surface.
    pub uv_sets: usize,
    /// The most sets of vertex colours on one surface.
    pub color_sets: usize,
    /// The colour space of vertex colours; `None` if the format leaves that open.
    pub color_space: Option<ColorSpace>,
    /// Supports alpha in vertex colours.
    pub color_alpha: bool,
    /// Supports custom vertex attributes.
    pub custom_attributes: bool,
    /// Supports smoothing groups.
    pub smoothing_groups: bool,
    /// Stores bounding volumes besides the geometry.
    pub stored_bounds: bool,
    /// Supports materials and textures.
    pub materials: bool,
    /// Says whether the backs of triangles are drawn.
    pub double_sided: bool,
    /// Holds a UV transform for each texture, in a way that viewers honour.
    pub texture_transforms: bool,
    /// Supports morph targets.
    pub morphs: bool,
    /// The most bones that may move one position; 0 where there are no bones.
    pub influences: usize,
    /// Holds a pose to show the bones in, apart from the one that they are bound in.
    pub rest_pose: bool,
    /// Holds clips that move nodes or bones.
    pub clips: bool,
    /// Holds clips of morph weights and of anything else.
    pub other_channels: bool,

    /// Needs normals on every surface if any has them.
    pub needs_normals_throughout: bool,
    /// Needs a normal and a tangent at every vertex.
    pub needs_frames: bool,
    /// Needs a material on every surface, since viewers show one without as metal.
    pub needs_materials: bool,
    /// Needs data that a GPU can draw as it is: one index list, unit vectors, weights that sum to 1, a common root
    /// for each skin, UVs for each texture, and nothing empty.
    pub needs_drawable: bool,
}

impl Capabilities {
    /// A format that holds world-space triangles and nothing else.
    pub const fn triangles_only(name: &'static str, family: &'static str) -> Self {
        Self {
            name,
            family,
            geometry: true,
            hierarchy: false,
            cameras_and_lights: false,
            precise_positions: false,
            lines_and_points: false,
            tetrahedra: false,
            normals: false,
            tangents: false,
            uv_sets: 0,
            color_sets: 0,
            color_space: None,
            color_alpha: false,
            custom_attributes: false,
            smoothing_groups: false,
            stored_bounds: false,
            materials: false,
            double_sided: false,
            texture_transforms: false,
            morphs: false,
            influences: 0,
            rest_pose: false,
            clips: false,
            other_channels: false,
            needs_normals_throughout: false,
            needs_frames: false,
            needs_materials: false,
            needs_drawable: false,
        }
    }
}
