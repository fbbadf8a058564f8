//! Writes the mesh files of a robot beside it, as `STEM.NAME.stl` or `STEM.NAME.obj`.

use std::io::{self, Write};
use std::path::Path;

use mesh_core::{Image, Mesh, Scene, Surface, Topology, UniqueNames, Warnings};

use super::read_meshes::remove_unused_materials;
use crate::formats::{obj, stl};
use crate::textures::TextureFiles;
use crate::{Result, SharedTextures, Sink, WriteOptions, file_name_part};

pub struct MeshFiles<'a> {
    scene: &'a Scene,
    sink: &'a mut dyn Sink,
    options: WriteOptions,
    pub warnings: &'a mut Warnings,
    /// What goes before a file's name to refer to it.
    folder_uri: &'a str,
    names: UniqueNames,
    textures: SharedTextures,
}

impl<'a> MeshFiles<'a> {
    pub fn new(
        scene: &'a Scene,
        folder_uri: &'a str,
        sink: &'a mut dyn Sink,
        options: &WriteOptions,
        warnings: &'a mut Warnings,
    ) -> Self {
        let options = WriteOptions { text: Some(false), replaces_source: false, ..options.clone() };
        let names = UniqueNames::ignoring_case();
        Self { scene, sink, options, warnings, folder_uri, names, textures: SharedTextures::default() }
    }

    /// A sink for files of a new name that is made from `wanted`.
    fn files_named(&mut self, wanted: &str, extension: &'static str) -> (Files<'_>, &WriteOptions, &mut Warnings) {
        // Without dots, no name can be that of another mesh's texture.
        let name = file_name_part(wanted).replace('.', "_");
        let name = self.names.claim(if name.is_empty() { "mesh" } else { &name });
        let stem = format!("{}.{name}", self.sink.location().map_or("", |(_, stem)| stem));
        (Files { sink: self.sink, textures: &mut self.textures, name, stem, extension }, &self.options, self.warnings)
    }

    /// Writes `surfaces`, whose materials are the scene's, and returns the reference to the file.
    pub fn mesh(&mut self, name: &str, surfaces: Vec<Surface>) -> Result<String> {
        let fits_stl = matches!(&surfaces[..], [only] if is_bare(only));
        let mut own = Scene::default();
        if surfaces.iter().any(|surface| surface.material.is_some()) {
            own.materials.clone_from(&self.scene.materials);
            own.textures.clone_from(&self.scene.textures);
            own.samplers.clone_from(&self.scene.samplers);
            own.images.clone_from(&self.scene.images);
            own.variants.clone_from(&self.scene.variants);
        }
        for surface in surfaces {
            own.meshes.add(Mesh { name: surface.name.clone(), surfaces: vec![surface], ..Mesh::default() });
        }
        remove_unused_materials(&mut own);
        let folder_uri = self.folder_uri;
        let (mut files, options, warnings) = self.files_named(name, if fits_stl { "stl" } else { "obj" });
        let write = if fits_stl { stl::write } else { obj::write };
        write(&own, &mut files, options, warnings)?;
        Ok(format!("{folder_uri}{}.{}", files.stem, files.extension))
    }

    /// Places `image`, and returns the reference to it.
    pub fn texture(&mut self, image: &Image) -> Result<String> {
        let (scene, folder_uri) = (self.scene, self.folder_uri);
        let (mut files, options, _) = self.files_named("texture", "");
        Ok(format!("{folder_uri}{}", TextureFiles::new(scene, options).place(image, &mut files)?))
    }
}

fn is_bare(surface: &Surface) -> bool {
    let has_attributes = !surface.normals.is_empty() || !surface.uv_sets.is_empty() || surface.has_colors();
    surface.topology == Topology::Triangles && surface.material.is_none() && !has_attributes
}

/// The files of one mesh, as parts of the robot's.
struct Files<'a> {
    sink: &'a mut dyn Sink,
    textures: &'a mut SharedTextures,
    name: String,
    stem: String,
    extension: &'static str,
}

impl Sink for Files<'_> {
    fn main(&mut self) -> io::Result<&mut dyn Write> {
        self.part(self.extension)
    }

    fn part(&mut self, suffix: &str) -> io::Result<&mut dyn Write> {
        self.sink.part(&format!("{}.{suffix}", self.name))
    }

    fn location(&self) -> Option<(&Path, &str)> {
        Some((self.sink.location()?.0, &self.stem))
    }

    fn shared_textures(&mut self) -> Option<&mut SharedTextures> {
        Some(self.textures)
    }
}
