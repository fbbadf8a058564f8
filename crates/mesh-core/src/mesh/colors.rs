//! Converts vertex colours between sRGB and linear.
//!
//! A surface keeps the numbers that its file had, and says which colour space they are in. So nothing is rounded
//! unless a format or an operation needs the other space.

use foldhash::HashMap;
use glam::Vec4;

use crate::{ColorSpace, Scene, Stream, Surface};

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

impl Scene {
    /// Brings all vertex colours of a known space into the `target` space. Shared streams stay shared.
    pub fn convert_colors(&mut self, target: ColorSpace) {
        // Holding the old stream keeps a new one from getting its address, and so its identity.
        let mut old_and_new = HashMap::<usize, [Stream<Vec4>; 2]>::default();
        for surface in self.surfaces_mut() {
            let Some(space) = surface.color_space.filter(|&space| space != target) else { continue };
            for colors in &mut surface.color_sets {
                let convert = || [colors.clone(), colors.map(|color| space.convert(color, target))];
                let [_, new] = old_and_new.entry(colors.identity()).or_insert_with(convert);
                *colors = new.clone();
            }
            surface.color_space = Some(target);
        }
    }
}
