//! What one block of statements holds.

use std::ops::Range;

use mesh_core::glam::{DVec3, Vec2, Vec3, Vec4};
use mesh_core::{Code, Topology};

/// The three numbered lists, as indices into arrays of three.
pub const POSITION: usize = 0;
pub const UV: usize = 1;
pub const NORMAL: usize = 2;

/// The colour of a position that has none.
pub const NO_COLOR: Vec4 = Vec4::NAN;

#[derive(Clone, Default)]
pub struct Block {
    pub positions: Vec<Vec3>,
    /// Up to the last position that has one.
    pub colors: Vec<Vec4>,
    /// From ZBrush's `#MRGB` comments.
    pub painted: Vec<Vec4>,
    pub uvs: Vec<Vec2>,
    pub upward_vs: Vec<f32>,
    pub normals: Vec<Vec3>,
    /// Indices from 0 into each list, for the corners that have one.
    pub corners: [Vec<u32>; 3],
    /// Lists whose corners are not stored, because they repeat those of the positions.
    pub repeats_positions: [bool; 3],
    /// The corners that count from the start of this block's part of a list, and may have wrapped below 0.
    pub relative: [Vec<u32>; 3],
    /// Corners in each face or line, except in runs of triangles.
    pub sizes: Vec<u32>,
    pub items: Vec<Item>,
    pub notes: Vec<Note>,
    /// Each list's numbers as they were written, if the [settings](super::scan::Settings) ask for them. A UV has 0 for its third.
    pub stored: [Vec<DVec3>; 3],
    /// The comments that have a line to themselves, if the [settings](super::scan::Settings) ask for them.
    pub comments: Vec<Vec<u8>>,
}

#[derive(Clone)]
pub enum Item {
    Object(String),
    Group(String),
    Material(String),
    Library(String),
    Smoothing(u32),
    Run(Run),
}

/// Consecutive elements of one kind, with the same attributes.
#[derive(Clone)]
pub struct Run {
    pub topology: Topology,
    /// Where its corners start in each list that it uses.
    pub starts: [Option<usize>; 3],
    pub corner_count: usize,
    /// Empty if every element is a triangle.
    pub sizes: Range<usize>,
}

/// Something to warn of, once for all the lines that have it.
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
        self.corners.iter_mut().chain(&mut self.relative).chain([&mut self.sizes]).for_each(Vec::clear);
        self.items.clear();
        self.notes.clear();
        self.stored.iter_mut().for_each(Vec::clear);
        self.comments.clear();
    }
}
