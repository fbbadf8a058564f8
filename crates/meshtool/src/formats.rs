//! The one table of formats: those that hold a scene, and those that hold collision shapes.

use std::path::Path;

use mesh_core::Axis;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Scene(mesh_io::Format),
    Cooked,
}

impl Format {
    pub fn all() -> impl Iterator<Item = Self> {
        mesh_io::Format::ALL.iter().copied().map(Self::Scene).chain([Self::Cooked])
    }

    /// The name for `--to` and `--from`, which is also the file extension.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scene(format) => format.name(),
            Self::Cooked => "cooked",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|format| format.name().eq_ignore_ascii_case(name))
    }

    pub fn of_path(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }

    pub fn is_readable(self) -> bool {
        self != Self::Cooked
    }

    pub fn is_writable(self) -> bool {
        true
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Scene(format) if format.is_text())
    }

    /// Whether a folder's files of this format are inputs. Clips belong to a mesh.
    pub fn is_taken_from_folders(self) -> bool {
        matches!(self, Self::Scene(format) if format != mesh_io::Format::Anim)
    }

    pub fn up(self) -> Option<Axis> {
        match self {
            Self::Scene(format) => format.up(),
            Self::Cooked => None,
        }
    }
}
