//! Prepares scenes from several files to become one. Materials and what they carry refer to images by number, so
//! only the formats can renumber them.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use mesh_core::{Carried, Code, Image, ImageId, Material, MaterialId, Scene, Warnings};

use crate::formats::{gltf, obj};

/// Moves the materials, images and carried data of all `scenes` into the first, for writing in a format of `family`.
/// The surfaces of the others then refer to its lists. A material or an image that an earlier scene has too is listed
/// once.
pub fn pool(scenes: &mut [Scene], family: &str, warnings: &mut Warnings) {
    let (mut images, mut materials) = (Shared::new(hash_image, same_image), Shared::new(hash_material, same_material));
    let mut documents = gltf::Pool::default();
    // For each image, how many before it came from glTF. A texture counts only those.
    let (mut gltf_ranks, mut gltf_count) = (Vec::new(), 0);
    for (index, scene) in scenes.iter_mut().enumerate() {
        let lost = scene.carried.lost_in(family);
        if !lost.is_empty() {
            warnings.add(Code::LostData, format!("the output cannot hold {}", lost.join(", ")));
        }
        documents.begin(scene, index == 0, warnings);
        let image_numbers = images.add(std::mem::take(&mut *scene.images));
        for image in &images.items[gltf_ranks.len()..] {
            gltf_ranks.push(gltf_count);
            gltf_count += usize::from(image.carried.family() == Some(gltf::CAPABILITIES.family));
        }
        scene.remap(|image: ImageId| Some(ImageId(image_numbers[image])));

        if index > 0 {
            documents.add_textures(scene, &Vec::from_iter(image_numbers.iter().map(|&image| gltf_ranks[image])));
            documents.add_variants(scene);
        }
        let numbers = materials.add(std::mem::take(&mut *scene.materials));
        scene.remap(|material: MaterialId| Some(MaterialId(numbers[material])));
    }
    let is_native = |scene: &Scene| scene.carried.family() == Some(family);
    let carried = match documents.finish() {
        Some(document) if document.family() == Some(family) => document,
        // An OBJ's lists number the rows of that file alone.
        _ if !scenes.is_empty() && scenes.iter().all(is_native) && family != obj::CAPABILITIES.family => {
            scenes[0].carried.clone()
        }
        _ => Carried::default(),
    };
    if let Some(first) = scenes.first_mut() {
        first.images = images.items.into();
        first.materials = materials.items.into();
        first.carried = carried;
    }
}

/// A list that several scenes add to.
struct Shared<T> {
    items: Vec<T>,
    /// The numbers of the items, by a hash that equal ones share.
    by_hash: HashMap<u64, Vec<usize>>,
    hash: fn(&T) -> u64,
    same: fn(&T, &T) -> bool,
}

impl<T> Shared<T> {
    fn new(hash: fn(&T) -> u64, same: fn(&T, &T) -> bool) -> Self {
        Self { items: Vec::new(), by_hash: HashMap::default(), hash, same }
    }

    /// Appends the `items` that no earlier scene had, and returns the number of each.
    fn add(&mut self, items: Vec<T>) -> Vec<usize> {
        let (earlier, mut numbers) = (self.items.len(), Vec::new());
        for item in items {
            let alike = self.by_hash.entry((self.hash)(&item)).or_default();
            let mut candidates = alike.iter().copied().take_while(|&number| number < earlier);
            let known = candidates.find(|&number| (self.same)(&self.items[number], &item));
            numbers.push(known.unwrap_or(self.items.len()));
            if known.is_none() {
                alike.push(self.items.len());
                self.items.push(item);
            }
        }
        numbers
    }
}

fn hash(value: impl Hash) -> u64 {
    foldhash::fast::FixedState::default().hash_one(value)
}

fn hash_image(image: &Image) -> u64 {
    if image.data.is_empty() { hash(&image.reference) } else { hash(&image.data[..]) }
}

fn hash_material(material: &Material) -> u64 {
    let images = Vec::from_iter(material.textures.iter().map(|texture| texture.image));
    let numbers = [material.base_color.element_sum(), material.base_color.x, material.base_color.y, material.roughness];
    // Adding zero turns -0 into 0, which is equal to it.
    hash((&material.name, images, numbers.map(|number| (number + 0.0).to_bits())))
}

fn same_image(a: &Image, b: &Image) -> bool {
    let is_known = !a.data.is_empty() || (!a.reference.is_empty() && a.reference == b.reference);
    is_known && a.data == b.data && a.carried.family() == b.carried.family()
}

fn same_material(a: &Material, b: &Material) -> bool {
    let numbers = |it: &Material| (it.base_color, it.metallic, it.roughness, it.emissive, it.alpha_mode);
    (&a.name, numbers(a), &a.textures, &a.phong) == (&b.name, numbers(b), &b.textures, &b.phong)
        && gltf::material_json(a) == gltf::material_json(b)
        && obj::same_statements(a, b)
}
