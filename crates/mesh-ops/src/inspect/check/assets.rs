//! The rule about missing textures.

use mesh_core::Image;

use super::collector::{Collector, Details};
use super::{Context, Element, Rule};

fn is_missing(image: &Image) -> bool {
    !image.reference.is_empty() && image.path.is_none() && image.data.is_empty()
}

/// Reports each missing image once, at the first surface that uses it.
pub fn check(Context { scene, options, .. }: &Context, found: &mut Collector) {
    let mut unreported: Vec<bool> = scene.images.iter().map(is_missing).collect();
    let mut report = |image: usize, surface: Option<usize>, found: &mut Collector| {
        if std::mem::take(&mut unreported[image]) {
            let message = format!("texture '{}' was not found", scene.images[image].reference);
            let details = Details { element: Some(Element::Image(image as u32)), message, ..Details::default() };
            found.add(Rule::MissingTexture, surface, || details);
        }
    };
    for (number, surface) in scene.surfaces().enumerate().filter(|&(number, _)| options.surfaces.contains(number)) {
        let Some(material) = surface.material.map(|material| &scene.materials[material]) else { continue };
        for texture in scene.textures_of(material) {
            report(texture.image.index(), Some(number), found);
        }
        let mut mapped =
            scene.textures_of(material).filter(|texture| texture.role.is_basic() && !surface.triangles().is_empty());
        if let Some(texture) = mapped.find(|texture| surface.uv_set(texture.uv_set).is_none()) {
            let message = format!("it lacks UV set {}, which material '{}' needs", texture.uv_set, material.name);
            found.add(Rule::MissingTexture, Some(number), || Details { message, ..Details::default() });
        }
    }
    if options.surfaces.is_all() {
        for image in 0..scene.images.len() {
            report(image, None, found);
        }
    }
}
