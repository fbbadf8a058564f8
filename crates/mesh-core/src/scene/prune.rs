//! Removes the materials, textures, images, cameras and so on that an edit has left without a user.

use super::rearrange::{blank_out, compact};
use crate::{
    Camera, CameraId, Id, Image, ImageId, Light, LightId, List, Material, MaterialId, Sampler, SamplerId, Scene,
    Texture, TextureId, Variant, VariantId,
};

/// For each object that exists only to be referred to, whether it is in use. It is taken before an edit, and tells
/// [`Scene::remove_orphans`] afterwards which objects have lost their users and which never had any.
#[derive(Clone, Debug)]
pub struct Usage {
    materials: Vec<bool>,
    textures: Vec<bool>,
    samplers: Vec<bool>,
    images: Vec<bool>,
    variants: Vec<bool>,
    cameras: Vec<bool>,
    lights: Vec<bool>,
}

impl Usage {
    /// What is in use in `scene`.
    pub fn of(scene: &Scene) -> Self {
        Self {
            materials: scene.used::<MaterialId>(),
            textures: scene.used::<TextureId>(),
            samplers: scene.used_by_materials::<SamplerId>(),
            images: scene.used_by_materials::<ImageId>(),
            variants: scene.used::<VariantId>(),
            cameras: scene.used::<CameraId>(),
            lights: scene.used::<LightId>(),
        }
    }

    /// Counts every material as used, so that those which never had a user are removed too.
    pub fn include_all_materials(&mut self) {
        self.materials.fill(true);
    }

    /// Counts every object as used, so that those which never had a user are removed too.
    pub fn include_all(&mut self) {
        let Self { materials, textures, samplers, images, variants, cameras, lights } = self;
        for flags in [materials, textures, samplers, images, variants, cameras, lights] {
            flags.fill(true);
        }
    }

    /// Counts every variant as never used, so that all stay. One that no surface maps shows the default materials.
    pub fn exclude_variants(&mut self) {
        self.variants.fill(false);
    }
}

/// For each object, whether it is in use or never was. An object that was added in between counts as never used.
fn not_orphaned(was_used: &[bool], is_used: Vec<bool>) -> Vec<bool> {
    is_used.into_iter().enumerate().map(|(index, is_used)| is_used || was_used.get(index) != Some(&true)).collect()
}

impl Scene {
    /// Removes each object that was in use `before` and has no user any more. The lists concerned must not have lost
    /// or reordered any object since then.
    ///
    /// With [pinned indices](Self::has_pinned_indices), a removed object leaves a blank.
    pub fn remove_orphans(&mut self, before: &Usage) {
        // Users come before what they use.
        let keep = not_orphaned(&before.materials, self.used::<MaterialId>());
        self.retain_materials_and_levels(&keep);
        let keep = not_orphaned(&before.textures, self.used::<TextureId>());
        self.retain(|scene| &mut scene.textures, &keep, Texture::default);
        let keep = not_orphaned(&before.samplers, self.used_by_materials::<SamplerId>());
        self.retain(|scene| &mut scene.samplers, &keep, Sampler::default);
        let keep = not_orphaned(&before.images, self.used_by_materials::<ImageId>());
        self.retain_images(&keep);
        let keep = not_orphaned(&before.variants, self.used::<VariantId>());
        self.retain(|scene| &mut scene.variants, &keep, Variant::default);
        let keep = not_orphaned(&before.cameras, self.used::<CameraId>());
        self.retain(|scene| &mut scene.cameras, &keep, Camera::default);
        let keep = not_orphaned(&before.lights, self.used::<LightId>());
        self.retain(|scene| &mut scene.lights, &keep, Light::default);
    }

    /// Removes the materials whose flag in `keep` is not set, and the images that only they showed.
    ///
    /// With [pinned indices](Self::has_pinned_indices), such a material leaves a blank and such an image loses its
    /// data.
    pub fn retain_materials(&mut self, keep: &[bool]) {
        let was_shown = self.shown_images();
        self.retain_materials_and_levels(keep);
        let keep = not_orphaned(&was_shown, self.shown_images());
        if !self.has_pinned_indices() {
            return self.retain_images(&keep);
        }
        for (image, is_kept) in self.images.iter_mut().zip(keep) {
            if !is_kept {
                image.data = Default::default();
            }
        }
    }

    /// Removes the images whose flag in `keep` is not set. Their textures stay, without them.
    ///
    /// With [pinned indices](Self::has_pinned_indices), a removed image leaves a blank, which its textures then show.
    pub fn retain_images(&mut self, keep: &[bool]) {
        self.retain(|scene| &mut scene.images, keep, Image::default);
    }

    /// Removes the materials whose flag in `keep` is not set, and the lower levels of detail that only they had.
    fn retain_materials_and_levels(&mut self, keep: &[bool]) {
        let is_shown = self.materials.mark(self.surfaces().flat_map(|it| it.possible_materials(&self.materials)));
        let mut keep = keep.to_vec();
        for (id, material) in self.materials.entries() {
            if !keep[id] {
                for &level in &material.levels {
                    keep[level] &= is_shown[level];
                }
            }
        }
        self.retain(|scene| &mut scene.materials, &keep, || Material::named(""));
    }

    fn shown_images(&self) -> Vec<bool> {
        self.images.mark(self.materials.iter().flat_map(|it| self.textures_of(it)).map(|texture| texture.image))
    }

    /// Removes the objects of one `list` whose flag in `keep` is not set, or puts a `blank` in their places.
    fn retain<I: Id, T>(&mut self, list: fn(&mut Self) -> &mut List<I, T>, keep: &[bool], blank: fn() -> T) {
        if !keep.contains(&false) {
            return;
        }
        if self.has_pinned_indices() {
            blank_out(list(self), keep, blank);
            self.retain_channels(|channel| {
                channel.pointer.as_ref().and_then(|pointer| pointer.object.id::<I>()).is_none_or(|id| keep[id.index()])
            });
        } else {
            let new_ids = compact(list(self), keep);
            self.remap(|id: I| new_ids[id.index()]);
        }
    }
}
