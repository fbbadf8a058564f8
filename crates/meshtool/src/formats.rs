//! The one table of formats: those that hold a scene, collision shapes or a picture.

use std::path::Path;

use mesh_core::{Axis, Capabilities, Scene};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Scene(mesh_io::Format),
    Cooked,
    Physx,
    /// An XML model, with an OBJ for each hull.
    Mujoco,
    Png,
}

impl Format {
    pub fn all() -> impl Iterator<Item = Self> {
        mesh_io::Format::ALL.iter().copied().map(Self::Scene).chain([
            Self::Cooked,
            Self::Physx,
            Self::Mujoco,
            Self::Png,
        ])
    }

    /// The name for `--to` and `--from`, which is also the file extension of a format that is written.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scene(format) => format.name(),
            Self::Cooked => "cooked",
            Self::Physx => "physx",
            Self::Mujoco => "xml",
            Self::Png => "png",
        }
    }

    fn has_extension(self, extension: &str) -> bool {
        match self {
            Self::Scene(format) => format.has_extension(extension),
            _ => self.name().eq_ignore_ascii_case(extension),
        }
    }

    /// The format with this name or extension.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|format| format.name().eq_ignore_ascii_case(name) || format.has_extension(name))
    }

    pub fn of_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?;
        Self::all().find(|format| format.has_extension(extension))
    }

    /// Why this format cannot be written, and what to do instead; `None` if it can.
    pub fn read_only_cause(self) -> Option<String> {
        if let Self::Scene(format) = self { format.read_only_cause() } else { None }
    }

    pub fn is_writable(self) -> bool {
        self.read_only_cause().is_none()
    }

    pub fn is_readable(self) -> bool {
        !matches!(self, Self::Mujoco | Self::Png)
    }

    pub fn holds_shapes(self) -> bool {
        matches!(self, Self::Cooked | Self::Physx | Self::Mujoco)
    }

    /// `asked` is whether text was asked for, where there is a choice.
    pub fn is_text(self, asked: Option<bool>) -> bool {
        match self {
            Self::Scene(mesh_io::Format::Stl | mesh_io::Format::Ply) => asked == Some(true),
            Self::Scene(format) => format.is_text(),
            _ => self == Self::Mujoco,
        }
    }

    /// Whether a folder's files of this format are inputs. Clips and skeletons belong to a mesh.
    pub fn is_taken_from_folders(self) -> bool {
        self.is_readable() && !matches!(self, Self::Scene(mesh_io::Format::Anim | mesh_io::Format::Skeleton))
    }

    /// What it holds and needs, if it is a format of scenes.
    pub fn capabilities(self, scene: &Scene, options: &mesh_io::WriteOptions) -> Option<Capabilities> {
        if let Self::Scene(format) = self { Some(format.capabilities(scene, options)) } else { None }
    }

    /// The up axis of a `scene` that was just read from this format, which FBX declares file by file.
    pub fn up_of(self, scene: &Scene) -> Option<Axis> {
        if let Self::Scene(format) = self { format.up_of(scene) } else { self.up() }
    }

    pub fn up(self) -> Option<Axis> {
        match self {
            Self::Scene(format) => format.up(),
            Self::Mujoco => Some(Axis::Z),
            Self::Cooked | Self::Physx | Self::Png => None,
        }
    }
}
