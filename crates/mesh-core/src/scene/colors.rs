//! Converts the vertex colours of a whole scene.

use foldhash::HashMap;
use glam::Vec4;

use crate::{ColorSpace, Scene, Stream};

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
