//! Converts vertex colours between sRGB and linear.
//!
//! A surface keeps the numbers that its file had, and says which colour space they are in. So nothing is rounded
//! unless a format or an operation needs the other space.

use glam::Vec4;

use crate::{ColorSpace, Stream, Surface};

impl Surface {
    /// Whether it has any vertex colours.
    pub fn has_colors(&self) -> bool {
        self.color_sets.iter().any(|colors| !colors.is_empty())
    }

    /// Whether any vertex is less than opaque in the first colour set, which is the one that viewers show.
    pub fn has_vertex_alpha(&self) -> bool {
        self.color_sets.first().is_some_and(|colors| colors.iter().any(|color| color.w < 1.0))
    }

    /// Colour set `set` in the `target` space, unless it is missing. Colours of no known space come as they are.
    pub fn colors_in(&self, set: usize, target: ColorSpace) -> Option<Stream<Vec4>> {
        let colors = self.color_sets.get(set)?;
        Some(match self.color_space {
            Some(space) if space != target => colors.map(|color| space.convert(color, target)),
            _ => colors.clone(),
        })
    }
}
