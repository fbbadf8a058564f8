//! Brings the vertex colours of two scenes into one colour space.

use std::borrow::Cow;

use mesh_core::{ColorSpace, Scene};

/// The scenes with sRGB colours if they have both sRGB and linear ones, since a file rounds to 8 bits in sRGB. Colours
/// of no known space are compared by their numbers.
pub fn in_one_space(scenes: [&Scene; 2]) -> [Cow<'_, Scene>; 2] {
    let has = |scene: &Scene, space| scene.surfaces().any(|it| it.has_colors() && it.color_space == Some(space));
    let has_srgb = scenes.iter().any(|scene| has(scene, ColorSpace::Srgb));
    scenes.map(|scene| {
        let mut scene = Cow::Borrowed(scene);
        if has_srgb && has(&scene, ColorSpace::Linear) {
            scene.to_mut().convert_colors(ColorSpace::Srgb);
        }
        scene
    })
}
