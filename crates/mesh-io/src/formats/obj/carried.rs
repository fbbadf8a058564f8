//! What travels from the reader to the writer.

use mesh_core::glam::{Vec2, Vec3};
use mesh_core::{Carried, Carry, ImageId, Material, Reference, Stream, Warnings};

use super::FAMILY;
use crate::extra_digits::ExtraDigits;

/// On the scene: the file's lists, whose order and unused entries the writer restores.
pub struct FileLists {
    pub surface_count: usize,
    pub position_count: usize,
    /// With V running down, as in the model.
    pub uvs: Stream<Vec2>,
    /// V as the file had it, which has more digits near 0 than its complement.
    pub upward_vs: Vec<f32>,
    pub normals: Stream<Vec3>,
    /// Empty unless the output is to replace the file, and 32 bits lack some of its digits.
    pub uv_digits: ExtraDigits,
    pub normal_digits: ExtraDigits,
    /// The comments before the first statement, as whole lines.
    pub header_comments: Vec<u8>,
    /// Those further on, which are kept only where the output is to replace the file.
    pub later_comments: Vec<u8>,
    pub libraries: Libraries,
}

/// The material libraries of a file, as they were read.
#[derive(Default)]
pub struct Libraries {
    /// What followed each `mtllib`.
    pub lines: Vec<String>,
    /// The names that led nowhere, which are all that is left of those libraries.
    pub missing: Vec<String>,
    pub comments: Vec<String>,
    /// The materials that the scene had then, to tell whether the files still describe it.
    pub materials: Vec<Material>,
    /// Whether some file is not UTF-8, so that its names would not match those of an OBJ that is written now.
    pub has_other_encoding: bool,
    /// What reading them left out.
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

/// For each row of a stream, its number in one of the file's lists.
#[derive(Clone)]
pub enum Numbers {
    /// Rows 0 to this count have their own numbers.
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

/// On a surface.
pub struct SurfaceOrigin {
    /// Which `o` statement it came under, and that statement's name.
    pub object: (usize, String),
    pub group: String,
    /// The name that it was given from those.
    pub name: String,
    /// For positions, UVs and normals.
    pub numbers: [Numbers; 3],
    /// The position and vertex indices, to tell whether the numbers still apply.
    pub indices: [Stream<u32>; 2],
}

/// One line of a material.
#[derive(Clone, PartialEq)]
pub enum Statement {
    Plain { keyword: String, arguments: String },
    Map { keyword: String, options: String, image: ImageId },
}

/// On a material.
#[derive(Clone, PartialEq)]
pub struct MaterialOrigin {
    /// `None` for a material that only `usemtl` named.
    pub statements: Option<Vec<Statement>>,
    /// The keywords that have no place in the model.
    pub unmodelled: Vec<String>,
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
