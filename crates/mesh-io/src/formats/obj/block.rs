//! The parsed contents of one block of statements.

use std::ops::Range;

use mesh_core::glam::{DVec3, Vec2, Vec3, Vec4};
use mesh_core::{Code, Topology};

/// The file's three numbered lists (`v`, `vt` and `vn`), as indices into the arrays that have an
/// entry for each.
pub const POSITION: usize = 0;
pub const UV: usize = 1;
pub const NORMAL: usize = 2;

/// The colour of a position that has none.
pub const NO_COLOR: Vec4 = Vec4::NAN;

#[derive(Clone, Default)]
pub struct Block {
    pub positions: Vec<Vec3>,
    /// Vertex colours, up to the last position that has one.
    pub colors: Vec<Vec4>,
    /// Vertex colours from ZBrush's `#MRGB` (polypaint) comments.
    pub painted: Vec<Vec4>,
    /// With V running down, as in the model.
    pub uvs: Vec<Vec2>,
    /// Each UV's V as the file has it, running up.
    pub upward_vs: Vec<f32>,
    pub normals: Vec<Vec3>,
    /// Zero-based indices into each list, for the face corners that have one.
    pub corners: [Vec<u32>; 3],
    /// Whether a list's indices equal the position indices, and so are not stored.
    pub repeats_positions: [bool; 3],
    /// The entries of `corners` that came from negative indices. They are relative to the start of
    /// this block's part of the list, and may have wrapped below 0.
    pub relative: [Vec<u32>; 3],
    /// The number of corners in each face or line, except in runs that hold only triangles.
    pub sizes: Vec<u32>,
    pub items: Vec<Item>,
    pub notes: Vec<Note>,
    /// Each list's numbers in 64 bits, if the [settings](super::scan::Settings) ask for them. A
    /// UV's third number is 0.
    pub stored: [Vec<DVec3>; 3],
    /// The comments that have a line to themselves, if the [settings](super::scan::Settings) ask for them.
    pub comments: Vec<Vec<u8>>,
}

/// A statement that changes the state, or a run of elements, in file order.
#[derive(Clone)]
pub enum Item {
    Object(String),
    Group(String),
    Material(String),
    Library(String),
    Smoothing(u32),
    Run(Run),
}

/// Consecutive faces, lines or points that use the same lists.
#[derive(Clone)]
pub struct Run {
    pub topology: Topology,
    /// Where the run starts in [`Block::corners`], for each list that it uses.
    pub starts: [Option<usize>; 3],
    pub corner_count: usize,
    /// The run's range of [`Block::sizes`]. Empty if every element is a triangle.
    pub sizes: Range<usize>,
}

/// A warning that is given once for all `count` lines that cause it. `offset` is the first one's,
/// in bytes.
#[derive(Clone)]
pub struct Note {
    pub code: Code,
    pub message: String,
    pub offset: usize,
    pub count: usize,
}

impl Block {
    pub fn counts(&self) -> [usize; 3] {
        [self.positions.len(), self.uvs.len(), self.normals.len()]
    }

    pub fn corners_of(&self, run: &Run, list: usize) -> &[u32] {
        let stored = &self.corners[if self.repeats_positions[list] { POSITION } else { list }];
        run.starts[list].map_or(&[], |start| &stored[start..][..run.corner_count])
    }

    pub fn clear(&mut self) {
        self.positions.clear();
        self.colors.clear();
        self.painted.clear();
        self.uvs.clear();
        self.upward_vs.clear();
        self.normals.clear();
        for indices in self.corners.iter_mut().chain(&mut self.relative) {
            indices.clear();
        }
        self.sizes.clear();
        self.items.clear();
        self.notes.clear();
        for numbers in &mut self.stored {
            numbers.clear();
        }
        self.comments.clear();
    }
}
