/// What an output format can hold and what it needs.
///
/// The same declaration says which operations must run before writing and which losses to warn of.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// The format's name in messages.
    pub name: &'static str,
    /// Formats of one family write back each other's [`Carried`](crate::Carried) data.
    pub family: &'static str,

    /// Holds surfaces at all, rather than clips alone.
    pub geometry: bool,
    /// Holds node transforms, instances and several root sets.
    pub hierarchy: bool,
    /// Stores positions with more digits than 32-bit floats have.
    pub precise_positions: bool,
    /// Whether it holds those besides triangles.
    pub lines_and_points: bool,
    /// Whether it holds volumes.
    pub tetrahedra: bool,
    /// Whether it holds a normal for each vertex.
    pub normals: bool,
    /// Whether it holds a tangent for each vertex.
    pub tangents: bool,
    /// The most that it holds.
    pub uv_sets: usize,
    /// The most that it holds.
    pub color_sets: usize,
    /// Whether its vertex colours have an opacity.
    pub color_alpha: bool,
    /// Whether it holds attributes that the model has no name for.
    pub custom_attributes: bool,
    /// Whether it holds one for each triangle.
    pub smoothing_groups: bool,
    /// Whether it holds bounds apart from the geometry.
    pub stored_bounds: bool,
    /// Whether it holds colours and textures.
    pub materials: bool,
    /// Holds a UV transform for each texture, in a way that viewers honour.
    pub texture_transforms: bool,
    /// Whether it holds morph targets.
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
            precise_positions: false,
            lines_and_points: false,
            tetrahedra: false,
            normals: false,
            tangents: false,
            uv_sets: 0,
            color_sets: 0,
            color_alpha: false,
            custom_attributes: false,
            smoothing_groups: false,
            stored_bounds: false,
            materials: false,
            texture_transforms: false,
            morphs: false,
            influences: 0,
            rest_pose: false,
            clips: false,
            other_channels: false,
            needs_normals_throughout: false,
            needs_frames: false,
            needs_drawable: false,
        }
    }
}
