//! Appends one scene to another, and lists the images, textures and materials that both have only once.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;

use crate::{
    Id, Image, ImageId, List, Material, MaterialId, ObjectKind, Sampler, SamplerId, Scene, Texture, TextureId, Variant,
    VariantId,
};

/// Appends any number of scenes to one. It remembers what that scene has, so that each costs in proportion to its own
/// size, however many came before it.
pub struct Appender {
    images: Catalog<ImageId>,
    samplers: Catalog<SamplerId>,
    textures: Catalog<TextureId>,
    materials: Catalog<MaterialId>,
    variants: Catalog<VariantId>,
}

impl Appender {
    /// An appender for `scene`, whose images, samplers, textures, materials and variants nothing else may change while
    /// it is in use.
    pub fn new(scene: &Scene) -> Self {
        Self {
            images: Catalog::of(&scene.images),
            samplers: Catalog::of(&scene.samplers),
            textures: Catalog::of(&scene.textures),
            materials: Catalog::of_some(&scene.materials, &shareable_materials(scene)),
            variants: Catalog::of(&scene.variants),
        }
    }

    /// Moves the objects of `other` to the ends of the lists of `scene`, or refers to an equal one that is there.
    /// Samplers that no texture uses are left out. The settings of `scene`, such as its space, stay as they are.
    pub fn append(&mut self, scene: &mut Scene, mut other: Scene) {
        self.share_materials(scene, &mut other);
        other.remap_references(|reference| {
            use ObjectKind::*;
            match reference.kind {
                Image | Sampler | Texture | Material | Variant => Some(reference.index),
                Node | RootSet | Mesh | Skin | Camera | Light => Some(reference.index + scene.count(reference.kind)),
            }
        });
        scene.nodes.extend(other.nodes);
        scene.root_sets.extend(other.root_sets);
        scene.meshes.extend(other.meshes);
        scene.skins.extend(other.skins);
        scene.cameras.extend(other.cameras);
        scene.lights.extend(other.lights);
        scene.clips.extend(other.clips);
        scene.joints.extend(other.joints);
        scene.rebuilt = true;
    }

    /// Objects are compared by the ids that they hold, so what they refer to is moved first.
    fn share_materials(&mut self, scene: &mut Scene, other: &mut Scene) {
        let new_ids = self.images.add_all(&mut scene.images, std::mem::take(&mut other.images));
        other.remap(|image: ImageId| Some(new_ids[image]));

        let mut new_ids = vec![None; other.samplers.len()];
        for sampler in other.textures.iter().filter_map(|texture| texture.sampler) {
            if new_ids[sampler].is_none() {
                new_ids[sampler] =
                    Some(self.samplers.add(&mut scene.samplers, other.samplers[sampler].clone(), usize::MAX));
            }
        }
        other.remap(|sampler: SamplerId| new_ids[sampler]);

        let new_ids = self.textures.add_all(&mut scene.textures, std::mem::take(&mut other.textures));
        other.remap(|texture: TextureId| Some(new_ids[texture]));
        let new_ids = self.add_materials(scene, other);
        other.remap(|material: MaterialId| Some(new_ids[material]));
        let new_ids = self.variants.add_all(&mut scene.variants, std::mem::take(&mut other.variants));
        other.remap(|variant: VariantId| Some(new_ids[variant]));
    }

    /// Moves the materials of `other` to `scene`, and returns the id that each has there.
    fn add_materials(&mut self, scene: &mut Scene, other: &mut Scene) -> Vec<MaterialId> {
        let is_shareable = shareable_materials(other);
        let known = scene.materials.len();
        let mut new_ids = Vec::new();
        for (material, is_shareable) in std::mem::take(&mut other.materials).into_iter().zip(is_shareable) {
            new_ids.push(if is_shareable {
                self.materials.add(&mut scene.materials, material, known)
            } else {
                scene.materials.add(material)
            });
        }
        for level in scene.materials[known..].iter_mut().flat_map(|material| &mut material.levels) {
            *level = new_ids[*level];
        }
        new_ids
    }
}

/// For each material, whether its values say all about it. They do not if it is animated or has levels of detail.
fn shareable_materials(scene: &Scene) -> Vec<bool> {
    let is_animated =
        scene.materials.mark(scene.channels().filter_map(|channel| channel.pointer.as_ref()?.object.id()));
    scene.materials.entries().map(|(id, material)| !is_animated[id] && material.levels.is_empty()).collect()
}

/// An object that two scenes can share.
trait Shareable {
    /// Whether equal objects of one scene stay apart, as an author may have meant them to.
    const KEEPS_OWN_DUPLICATES: bool = false;

    /// A hash that objects share if they are [the same](Self::is_same).
    fn content_hash(&self) -> u64;

    fn is_same(&self, other: &Self) -> bool;
}

/// The ids of the objects of one list, by their content hash.
struct Catalog<I>(HashMap<u64, Vec<I>>);

impl<I: Id> Catalog<I> {
    fn of<T: Shareable>(list: &List<I, T>) -> Self {
        Self::of_some(list, &vec![true; list.len()])
    }

    fn of_some<T: Shareable>(list: &List<I, T>, is_listed: &[bool]) -> Self {
        let mut by_hash = HashMap::<u64, Vec<I>>::default();
        for (id, object) in list.entries().filter(|(id, _)| is_listed[id.index()]) {
            by_hash.entry(object.content_hash()).or_default().push(id);
        }
        Self(by_hash)
    }

    /// Returns the id that each of `objects` has in `list` afterwards.
    fn add_all<T: Shareable>(&mut self, list: &mut List<I, T>, objects: List<I, T>) -> Vec<I> {
        let searched = if T::KEEPS_OWN_DUPLICATES { list.len() } else { usize::MAX };
        objects.into_iter().map(|object| self.add(list, object, searched)).collect()
    }

    /// Appends `object`, unless one of the first `searched` objects of `list` is the same.
    fn add<T: Shareable>(&mut self, list: &mut List<I, T>, object: T, searched: usize) -> I {
        let alike = self.0.entry(object.content_hash()).or_default();
        let mut candidates = alike.iter().copied().take_while(|id| id.index() < searched);
        if let Some(known) = candidates.find(|&id| list[id].is_same(&object)) {
            return known;
        }
        alike.push(list.next_id());
        list.add(object)
    }
}

fn hash(value: impl Hash) -> u64 {
    foldhash::fast::FixedState::default().hash_one(value)
}

impl Shareable for Image {
    const KEEPS_OWN_DUPLICATES: bool = true;

    fn content_hash(&self) -> u64 {
        if self.data.is_empty() { hash(&self.reference) } else { hash(&self.data[..]) }
    }

    fn is_same(&self, other: &Self) -> bool {
        let is_comparable = !self.data.is_empty() || (!self.reference.is_empty() && self.reference == other.reference);
        is_comparable && self.data == other.data && self.carried.family() == other.carried.family()
    }
}

impl Shareable for Sampler {
    fn content_hash(&self) -> u64 {
        hash((&self.name, self.settings()))
    }

    fn is_same(&self, other: &Self) -> bool {
        self.name == other.name && self.settings() == other.settings() && self.carried.matches(&other.carried)
    }
}

impl Shareable for Texture {
    fn content_hash(&self) -> u64 {
        hash((&self.name, self.shown_image(), self.sampler))
    }

    fn is_same(&self, other: &Self) -> bool {
        self.name == other.name
            && self.image == other.image
            && self.alternatives == other.alternatives
            && self.sampler == other.sampler
            && self.carried.matches(&other.carried)
    }
}

impl Shareable for Material {
    fn content_hash(&self) -> u64 {
        let textures = Vec::from_iter(self.textures.iter().map(|slot| slot.texture));
        let factors = [self.base_color.element_sum(), self.base_color.x, self.base_color.y, self.roughness];
        // Adding zero turns -0 into 0, which is equal to it.
        hash((&self.name, textures, factors.map(|factor| (factor + 0.0).to_bits())))
    }

    fn is_same(&self, other: &Self) -> bool {
        let factors =
            |it: &Self| (it.base_color, it.metallic, it.roughness, it.transmission, it.emissive, it.alpha_mode);
        self.name == other.name
            && factors(self) == factors(other)
            && (self.thickness, self.attenuation_distance) == (other.thickness, other.attenuation_distance)
            && (self.alpha_cutoff, self.double_sided, self.unlit)
                == (other.alpha_cutoff, other.double_sided, other.unlit)
            && self.textures == other.textures
            && self.phong == other.phong
            && self.carried.matches(&other.carried)
    }
}

impl Shareable for Variant {
    fn content_hash(&self) -> u64 {
        hash(&self.name)
    }

    fn is_same(&self, other: &Self) -> bool {
        self.name == other.name && self.carried.matches(&other.carried)
    }
}
