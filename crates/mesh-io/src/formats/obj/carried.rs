//! OBJ-specific data that the reader keeps with the scene, so that the writer can reproduce the
//! file.

use mesh_core::glam::{Vec2, Vec3};
use mesh_core::{Carried, Carry, ImageId, Material, Reference, Scene, Stream, TextureRole, Warnings};

use super::FAMILY;
use crate::extra_digits::ExtraDigits;

/// Kept with the scene: the file's numbered lists, whose order and unused entries the writer
/// restores.
pub struct FileLists {
    pub surface_count: usize,
    pub position_count: usize,
    /// With V running down, as in the model.
    pub uvs: Stream<Vec2>,
    /// V as the file had it. Near 0 this has more digits than `1 - V` can hold.
    pub upward_vs: Vec<f32>,
    pub normals: Stream<Vec3>,
    /// Empty unless the output will replace the file and 32-bit floats would lose digits.
    pub uv_digits: ExtraDigits,
    pub normal_digits: ExtraDigits,
    /// The comments before the first statement, as whole lines.
    pub header_comments: Vec<u8>,
    /// The other comments, which are kept only if the output will replace the file.
    pub later_comments: Vec<u8>,
    pub libraries: Libraries,
}

/// The material libraries of a file, as they were read.
#[derive(Default)]
pub struct Libraries {
    /// The argument of each `mtllib` statement.
    pub lines: Vec<String>,
    /// The libraries that were not found. Their names are written back.
    pub missing: Vec<String>,
    pub comments: Vec<String>,
    /// The scene's materials just after reading, to tell later whether the libraries still describe
    /// them.
    pub materials: Vec<Material>,
    /// Whether a library is not UTF-8, so that its names would not match those in a newly written
    /// OBJ.
    pub has_other_encoding: bool,
    /// The warnings from reading the libraries.
    pub warnings: Warnings,
}

impl Libraries {
    pub fn still_describe(&self, materials: &[Material]) -> bool {
        let is_same = |(old, new): (&Material, &Material)| {
            old.name == new.name && old.carried.get::<MaterialOrigin>() == new.carried.get::<MaterialOrigin>()
        };
        let names_match = !self.has_other_encoding || materials.iter().all(|material| material.name.is_ascii());
        names_match && self.materials.len() == materials.len() && self.materials.iter().zip(materials).all(is_same)
    }
}

/// For each row of a surface's stream, its index in one of the file's lists.
#[derive(Clone)]
pub enum Numbers {
    /// This many rows, where row `i` has index `i`.
    Own(usize),
    Listed(Stream<u32>),
}

impl Numbers {
    pub fn count(&self) -> usize {
        match self {
            Self::Own(count) => *count,
            Self::Listed(numbers) => numbers.len(),
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> usize {
        match self {
            Self::Own(_) => row,
            Self::Listed(numbers) => numbers[row] as usize,
        }
    }
}

/// Kept with a surface: where in the file it came from.
pub struct SurfaceOrigin {
    /// The number of its `o` statement, and that statement's name.
    pub object: (usize, String),
    pub group: String,
    /// The surface's name when it was read, to tell whether it has been renamed.
    pub name: String,
    /// For positions, UVs and normals.
    pub numbers: [Numbers; 3],
    /// The position and vertex indices when it was read, to tell whether `numbers` still apply.
    pub indices: [Stream<u32>; 2],
}

/// One line of a material.
#[derive(Clone, PartialEq)]
pub enum Statement {
    Plain { keyword: String, arguments: String },
    Map { keyword: String, options: String, image: ImageId },
}

/// Kept with a material: its statements in the library.
#[derive(Clone, PartialEq)]
pub struct MaterialOrigin {
    /// `None` for a material that `usemtl` named and no library defines.
    pub statements: Option<Vec<Statement>>,
    /// The keywords that have no place in the model.
    pub unmodelled: Vec<String>,
    /// Whether the statements mean what they mean to Blender.
    pub is_from_blender: bool,
    /// The role of each texture slot that the statements gave the material.
    pub roles: Vec<TextureRole>,
}

impl MaterialOrigin {
    /// Whether `material` has the very textures that the statements name, so that they can be written again.
    pub fn still_describes(&self, scene: &Scene, material: &Material) -> bool {
        let is_named = |shown: ImageId| self.references().contains(&Reference::to(shown));
        material.textures.iter().map(|slot| &slot.role).eq(&self.roles)
            && scene.textures_of(material).all(|texture| is_named(texture.image))
    }
}

impl Carry for FileLists {
    fn family(&self) -> &'static str {
        FAMILY
    }
}

impl Carry for SurfaceOrigin {
    fn family(&self) -> &'static str {
        FAMILY
    }
}

impl Carry for MaterialOrigin {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn contents(&self) -> Vec<String> {
        self.unmodelled.clone()
    }

    fn matches(&self, other: &Carried) -> bool {
        other.get::<Self>() == Some(self)
    }

    fn references(&self) -> Vec<Reference> {
        let image_of = |statement: &Statement| match statement {
            Statement::Map { image, .. } => Some(Reference::to(*image)),
            Statement::Plain { .. } => None,
        };
        self.statements.iter().flatten().filter_map(image_of).collect()
    }

    fn remapped(&self, new_index: &dyn Fn(Reference) -> Option<usize>) -> Option<Carried> {
        let mut origin = self.clone();
        origin.statements.as_mut()?.retain_mut(|statement| {
            let Statement::Map { image, .. } = statement else { return true };
            let Some(index) = new_index(Reference::to(*image)) else { return false };
            *image = ImageId(index);
            true
        });
        Some(Carried::new(origin))
    }
}
