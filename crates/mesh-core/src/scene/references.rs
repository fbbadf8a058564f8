//! The one visitor over every reference that the objects of a scene hold.
//!
//! The table of `references!` below is the only place that knows which fields are references. Finding what is in use,
//! renumbering, removing, appending and validating all go through it, so a new field needs one word there.

use crate::{
    AlternativeImage, Carried, Channel, Clip, Id, Joint, Material, Mesh, Mimic, Node, ObjectKind, Reference, RootSet,
    Scene, Skin, Surface, Texture, TextureSlot, VariantMapping,
};

/// A part of a scene that holds references, directly or in its own parts.
trait HoldsReferences {
    /// Calls `visit` with each reference.
    fn visit(&self, visit: &mut impl FnMut(Reference));

    /// Gives each reference its `new_index`, which is `None` if its target is gone. Returns `false` if this part makes
    /// no sense without a target that is gone; the `Option` or the list that holds it then drops it.
    fn remap(&mut self, new_index: &impl Fn(Reference) -> Option<usize>) -> bool;
}

macro_rules! references {
    ($($holder:ty: $($field:ident),+;)*) => {$(
        impl HoldsReferences for $holder {
            fn visit(&self, visit: &mut impl FnMut(Reference)) {
                $(self.$field.visit(visit);)+
            }

            fn remap(&mut self, new_index: &impl Fn(Reference) -> Option<usize>) -> bool {
                $(self.$field.remap(new_index))&+
            }
        }
    )*};
}

references! {
    Scene: nodes, root_sets, default_root_set, meshes, materials, textures, skins, clips, joints;
    Node: children, levels, mesh, skin, camera, light;
    RootSet: nodes;
    Mesh: surfaces;
    Surface: material, variants;
    VariantMapping: material, variants;
    Material: textures, levels, carried;
    TextureSlot: texture;
    Texture: image, alternatives, sampler;
    AlternativeImage: image;
    Skin: bones;
    Joint: parent, child, mimic;
    Mimic: leader;
}

impl<I: Id> HoldsReferences for I {
    fn visit(&self, visit: &mut impl FnMut(Reference)) {
        visit(Reference::to(*self));
    }

    fn remap(&mut self, new_index: &impl Fn(Reference) -> Option<usize>) -> bool {
        let Some(index) = new_index(Reference::to(*self)) else { return false };
        *self = I::new(index);
        true
    }
}

impl<T: HoldsReferences> HoldsReferences for Option<T> {
    fn visit(&self, visit: &mut impl FnMut(Reference)) {
        if let Some(part) = self {
            part.visit(visit);
        }
    }

    fn remap(&mut self, new_index: &impl Fn(Reference) -> Option<usize>) -> bool {
        self.take_if(|part| !part.remap(new_index));
        true
    }
}

impl<T: HoldsReferences> HoldsReferences for Vec<T> {
    fn visit(&self, visit: &mut impl FnMut(Reference)) {
        for part in self {
            part.visit(visit);
        }
    }

    fn remap(&mut self, new_index: &impl Fn(Reference) -> Option<usize>) -> bool {
        self.retain_mut(|part| part.remap(new_index));
        true
    }
}

impl HoldsReferences for Clip {
    fn visit(&self, visit: &mut impl FnMut(Reference)) {
        self.channels.visit(visit);
    }

    fn remap(&mut self, new_index: &impl Fn(Reference) -> Option<usize>) -> bool {
        let was_empty = self.channels.is_empty();
        self.channels.remap(new_index);
        was_empty || !self.channels.is_empty()
    }
}

impl HoldsReferences for Channel {
    /// The pointer is not visited, since being animated is no use of a material, a camera or a light.
    fn visit(&self, visit: &mut impl FnMut(Reference)) {
        self.node.visit(visit);
    }

    fn remap(&mut self, new_index: &impl Fn(Reference) -> Option<usize>) -> bool {
        if let Some(pointer) = &mut self.pointer {
            let Some(index) = new_index(pointer.object) else { return false };
            pointer.object.index = index;
        }
        self.node.remap(new_index)
    }
}

impl HoldsReferences for Carried {
    fn visit(&self, visit: &mut impl FnMut(Reference)) {
        for reference in self.references() {
            visit(reference);
        }
    }

    fn remap(&mut self, new_index: &impl Fn(Reference) -> Option<usize>) -> bool {
        self.remap_references(new_index);
        true
    }
}

impl Scene {
    /// Calls `visit` with every reference that any object holds, except for the [pointers](crate::Pointer) of channels.
    pub fn visit_references(&self, mut visit: impl FnMut(Reference)) {
        HoldsReferences::visit(self, &mut visit);
    }

    /// Gives every reference its `new_index`, and leaves the lists as they are.
    ///
    /// Where that is `None`, an optional reference is cleared and one in a list is taken out of it. A part that needs
    /// its target, such as a joint or a texture slot, is removed.
    pub fn remap_references(&mut self, new_index: impl Fn(Reference) -> Option<usize>) {
        HoldsReferences::remap(self, &new_index);
    }

    /// As [`remap_references`](Self::remap_references), for the references of one type.
    pub fn remap<I: Id>(&mut self, new_id: impl Fn(I) -> Option<I>) {
        self.remap_references(|reference| match reference.id() {
            Some(id) => new_id(id).map(I::index),
            None => Some(reference.index),
        });
    }

    /// For each object that has an id of the type `I`, whether anything refers to it.
    pub fn used<I: Id>(&self) -> Vec<bool> {
        let mut used = vec![false; self.count(I::KIND)];
        self.visit_references(|reference| {
            if reference.kind == I::KIND {
                used[reference.index] = true;
            }
        });
        used
    }

    /// As [`used`](Self::used), but only the references from materials, and from the textures in their slots, count.
    pub(super) fn used_by_materials<I: Id>(&self) -> Vec<bool> {
        let mut used = vec![false; self.count(I::KIND)];
        let mut mark = |reference: Reference| {
            if reference.kind == I::KIND {
                used[reference.index] = true;
            }
        };
        for material in &self.materials {
            material.visit(&mut mark);
            for slot in &material.textures {
                self.textures[slot.texture].visit(&mut mark);
            }
        }
        used
    }

    /// The first reference to an object that does not exist.
    pub(super) fn find_dangling_reference(&self) -> Option<Reference> {
        let mut found = None;
        self.visit_references(|reference| {
            if reference.index >= self.count(reference.kind) {
                found.get_or_insert(reference);
            }
        });
        let mut animated = self.channels().filter_map(|channel| Some(channel.pointer.as_ref()?.object));
        found.or_else(|| animated.find(|object| object.index >= self.count(object.kind)))
    }

    /// The number of objects of one kind.
    pub fn count(&self, kind: ObjectKind) -> usize {
        match kind {
            ObjectKind::Node => self.nodes.len(),
            ObjectKind::RootSet => self.root_sets.len(),
            ObjectKind::Mesh => self.meshes.len(),
            ObjectKind::Skin => self.skins.len(),
            ObjectKind::Material => self.materials.len(),
            ObjectKind::Texture => self.textures.len(),
            ObjectKind::Sampler => self.samplers.len(),
            ObjectKind::Image => self.images.len(),
            ObjectKind::Variant => self.variants.len(),
            ObjectKind::Camera => self.cameras.len(),
            ObjectKind::Light => self.lights.len(),
        }
    }
}
