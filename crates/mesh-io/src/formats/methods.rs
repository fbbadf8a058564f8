//! What can be done with a [`Format`]. All of it follows from the format's description.

use std::path::{Path, PathBuf};

use mesh_core::glam::DAffine3;
use mesh_core::{Axis, Capabilities, ColorSpace, Component, Scene, Space, Warnings};

use crate::formats::description::Text;
use crate::formats::{detect, gltf};
use crate::{Assets, Contents, Error, ErrorKind, Format, Physics, ReadOptions, Result, Sink, Source, WriteOptions};

impl Format {
    /// The format's name, which is also the file extension of one that is written.
    pub fn name(self) -> &'static str {
        self.description().name
    }

    /// The format with this name or file extension, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.name().eq_ignore_ascii_case(name) || format.has_extension(name))
    }

    /// The format that the extension of `path` stands for, in any letter case.
    pub fn of_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?;
        Self::ALL.iter().copied().find(|format| format.has_extension(extension))
    }

    fn has_extension(self, extension: &str) -> bool {
        self.description().extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
    }

    /// Tells the format by content, then by the extension of `path`.
    pub fn detect(source: &Source, path: &Path) -> Result<Self> {
        detect::detect(source, Self::of_path(path))
    }

    /// What its files hold.
    pub fn contents(self) -> Contents {
        self.description().contents
    }

    /// How it holds rigid bodies.
    pub fn physics(self) -> Physics {
        self.description().physics
    }

    /// Whether it holds the joints of a robot.
    pub fn holds_joints(self) -> bool {
        self.description().holds_joints
    }

    /// Whether the file of this format at `path` may hold colliders, as far as a search of its bytes tells.
    pub fn may_hold_colliders(self, path: &Path) -> bool {
        let names_physics = |bytes: Vec<u8>| memchr::memmem::find(&bytes, gltf::PHYSICS_SHAPE.as_bytes()).is_some();
        self.contents() == Contents::Colliders
            || self.physics() == Physics::Native
            || (self.physics() == Physics::Extension
                && (!path.is_file() || std::fs::read(path).is_ok_and(names_physics)))
    }

    /// Whether its files can hold render meshes.
    pub fn holds_meshes(self) -> bool {
        self.capabilities(&Scene::default(), &WriteOptions::default()).is_some_and(|format| format.geometry)
    }

    /// The up axis and the unit that the format's specification gives all its files.
    pub fn space(self) -> Space {
        self.description().space
    }

    /// Whether each file declares an up axis and a unit of its own, as in FBX.
    pub fn declares_space(self) -> bool {
        self.description().declares_space
    }

    /// The up axis that most files have, in a format that does not state one.
    pub fn usual_up(self) -> Option<Axis> {
        self.description().usual_up
    }

    /// Whether a file that is written with `options` is text.
    pub fn is_text(self, options: &WriteOptions) -> bool {
        match self.description().text {
            Text::Never => false,
            Text::Always => true,
            Text::OnRequest => options.text == Some(true),
        }
    }

    /// False if each triangle has its own corners, as in STL, so that equal vertices are no fault.
    pub fn shares_vertices(self) -> bool {
        self.description().shares_vertices
    }

    /// Whether meshtool reads it.
    pub fn is_readable(self) -> bool {
        self.description().read.is_some()
    }

    /// Whether meshtool writes it.
    pub fn is_writable(self) -> bool {
        self.description().write.is_ok()
    }

    /// An error that says what to do instead, if meshtool does not write it.
    pub fn require_writable(self) -> Result<()> {
        self.writer().map(drop)
    }

    fn writer(self) -> Result<crate::formats::description::Writer> {
        self.description().write.map_err(|remedies| Error {
            remedies: remedies.to_vec(),
            ..Error::cannot_hold(format!("{} files are read but not written", self.name()))
        })
    }

    /// Whether the number of files in an output depends on the scene, as with one for each clip.
    pub fn writes_many_files(self) -> bool {
        self.description().writes_many_files
    }

    /// Whether numbered files may be written in place of the main one.
    pub fn may_omit_main_file(self) -> bool {
        self.description().may_omit_main_file
    }

    /// The files that an earlier output at `main` lists as its own. Fails if one of the `new_files` would replace
    /// something that only has the name of such a list.
    pub fn earlier_files(self, main: &Path, new_files: &[PathBuf]) -> Result<Vec<PathBuf>> {
        self.description().earlier_files.map_or(Ok(Vec::new()), |list| list(main, new_files))
    }

    /// Roughly how many bytes of data the file at `path` leads to, for planning a batch.
    pub fn estimate_size(path: &Path) -> u64 {
        let size = path.metadata().map_or(0, |metadata| metadata.len());
        match Self::of_path(path).and_then(|format| format.description().declared_size) {
            Some(declared_size) if size > 0 => size.max(declared_size(path).unwrap_or(0)),
            _ => size,
        }
    }

    /// The files that the file at `path` refers to, found without reading its geometry; none if it cannot be read.
    pub fn references(path: &Path, assets: &Assets) -> Vec<PathBuf> {
        if path.is_file()
            && let Ok(source) = Source::open(path)
            && let Ok(format) = Self::detect(&source, path)
            && let Some(follow_references) = format.description().follow_references
        {
            follow_references(&source, assets);
        }
        assets.found()
    }

    /// What this format holds and needs when `scene` is written with `options`; `None` unless it holds meshes or clips.
    pub fn capabilities(self, scene: &Scene, options: &WriteOptions) -> Option<Capabilities> {
        self.description().capabilities.map(|capabilities| capabilities(scene, options))
    }

    /// Reads a scene, fetching the files that it refers to through `assets`.
    pub fn read(
        self,
        source: &Source,
        assets: &Assets,
        options: &ReadOptions,
        warnings: &mut Warnings,
    ) -> Result<Scene> {
        let Some(read) = self.description().read else {
            return Err(Error::new(ErrorKind::Unsupported, format!("{} files are written but not read", self.name())));
        };
        let mut scene = read(source, assets, options, warnings)?;
        scene.validate().map_err(Error::invalid)?;
        if scene.depth() > options.limits.depth {
            return Err(Error::too_deep(&options.limits));
        }
        let own_color_space = self.capabilities(&scene, &WriteOptions::default()).and_then(|format| format.color_space);
        for surface in scene.surfaces_mut() {
            surface.color_space = options.color_space.or(own_color_space);
        }
        scene.limits = options.limits;
        scene.space = scene.space.or(self.space());
        Ok(scene)
    }

    /// Reads a file for the sake of its colliders. That also works for the files that meshtool has written in a format
    /// of rigid bodies that it does not otherwise read.
    pub fn read_colliders(self, source: &Source, assets: &Assets, options: &ReadOptions) -> Result<Scene> {
        let Some(read) = self.description().read_colliders else {
            return self.read(source, assets, options, &mut Warnings::default());
        };
        let scene = read(source, assets, options, &mut Warnings::default())?;
        if !scene.has_colliders() {
            return Err(Error::new(ErrorKind::NoGeometry, "it has no colliders"));
        }
        Ok(Scene { limits: options.limits, space: scene.space.or(self.space()), ..scene })
    }

    /// Writes a scene that meets this format's [`capabilities`](Self::capabilities).
    pub fn write(
        self,
        scene: &Scene,
        sink: &mut dyn Sink,
        options: &WriteOptions,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let write = self.writer()?;
        if let Some(capabilities) = self.capabilities(scene, options) {
            require_conformed(scene, &capabilities)?;
        }
        write(scene, sink, options, warnings)
    }
}

/// Refuses a scene that a writer would get wrong without noticing.
fn require_conformed(scene: &Scene, format: &Capabilities) -> Result<()> {
    let unbaked = || {
        let view = scene.world();
        let mut placements = view.placements();
        let in_place = |mesh| placements.next().is_some_and(|it| it.mesh == mesh && it.world == DAffine3::IDENTITY);
        !scene.meshes.ids().all(in_place) || placements.next().is_some() || scene.skins.len() > 1
    };
    let unfit = |surface: &mesh_core::Surface| {
        let has_frames =
            surface.normals.len() == surface.vertex_count() && surface.tangents.len() == surface.normals.len();
        (format.needs_frames && !has_frames)
            || (format.needs_drawable && (surface.vertex_indices.is_some() || surface.element_count() == 0))
            || (format.needs_drawable
                && surface.custom.iter().any(|it| matches!(it.component, Component::I32 | Component::F64)))
            || (format.color_space == Some(ColorSpace::Linear)
                && surface.color_space == Some(ColorSpace::Srgb)
                && surface.has_colors())
            || surface.topology == mesh_core::Topology::Tetrahedra
            || (!format.lines_and_points && surface.topology != mesh_core::Topology::Triangles)
    };
    if (!format.hierarchy && unbaked()) || scene.surfaces().any(unfit) {
        return Err(Error::new(ErrorKind::CannotHold, format!("the scene was not conformed to {}", format.name)));
    }
    Ok(())
}
