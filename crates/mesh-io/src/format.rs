use std::path::{Path, PathBuf};

use mesh_core::glam::DAffine3;
use mesh_core::{Axis, Capabilities, Component, MeshId, Scene, Warnings};

use crate::formats::{fbx, gltf, obj, ply, stl, tets, unigine};
use crate::{Assets, Error, ErrorKind, ReadOptions, Result, Sink, Source, WriteOptions, cursor, detect};

/// A file format that holds a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// UNIGINE `.mesh`.
    Mesh,
    /// UNIGINE `.anim`.
    Anim,
    /// UNIGINE `.mesh_skinned`.
    MeshSkinned,
    /// UNIGINE `.skeleton`.
    Skeleton,
    /// glTF as JSON.
    Gltf,
    /// Binary glTF.
    Glb,
    /// Wavefront OBJ, with its MTL.
    Obj,
    /// Text or binary STL.
    Stl,
    /// Text or binary PLY.
    Ply,
    /// Text or binary FBX.
    Fbx,
    /// A `.node` and an `.ele` file.
    Tetgen,
    /// Gmsh's `.msh`.
    Gmsh,
    /// Medit's `.mesh`, which only its content tells from UNIGINE's.
    Medit,
    /// Legacy VTK.
    Vtk,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Mesh,
        Self::Anim,
        Self::MeshSkinned,
        Self::Skeleton,
        Self::Gltf,
        Self::Glb,
        Self::Obj,
        Self::Stl,
        Self::Ply,
        Self::Fbx,
        Self::Tetgen,
        Self::Gmsh,
        Self::Medit,
        Self::Vtk,
    ];

    /// The format's name, which is also the file extension of one that is written.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mesh => "mesh",
            Self::Anim => "anim",
            Self::MeshSkinned => "mesh_skinned",
            Self::Skeleton => "skeleton",
            Self::Gltf => "gltf",
            Self::Glb => "glb",
            Self::Obj => "obj",
            Self::Stl => "stl",
            Self::Ply => "ply",
            Self::Fbx => "fbx",
            Self::Tetgen => "tetgen",
            Self::Gmsh => "gmsh",
            Self::Medit => "medit",
            Self::Vtk => "vtk",
        }
    }

    /// Whether `extension` names this format, in any letter case.
    pub fn has_extension(self, extension: &str) -> bool {
        let is = |known: &str| extension.eq_ignore_ascii_case(known);
        match self {
            Self::Tetgen => is("node") || is("ele"),
            Self::Gmsh => is("msh"),
            Self::Medit => false,
            _ => is(self.name()),
        }
    }

    /// Why this format cannot be written, and what to do instead; `None` if it can.
    pub fn read_only_cause(self) -> Option<String> {
        let way_out = match self {
            Self::Fbx => "choose another format, as with -o FILE.glb or --out-dir DIR --to glb",
            Self::Tetgen | Self::Gmsh | Self::Medit | Self::Vtk => {
                "`meshtool boundary` with -o FILE.glb or --to glb writes their surface"
            }
            _ => return None,
        };
        Some(format!("{} files are read but not written; {way_out}", self.name()))
    }

    /// The format that the extension of `path` names, in any letter case.
    pub fn of_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?;
        Self::ALL.iter().copied().find(|format| format.has_extension(extension))
    }

    /// Tells the format by content, then by the extension of `path`.
    pub fn detect(source: &Source, path: &Path) -> Result<Self> {
        detect::detect(source, Self::of_path(path))
    }

    /// The axis that points up by the format's convention.
    pub fn up(self) -> Option<Axis> {
        self.capabilities(&Scene::default(), &WriteOptions::default()).up
    }

    /// The axis that points up in a `scene` that was just read from this format: as it declares, or by convention.
    pub fn up_of(self, scene: &Scene) -> Option<Axis> {
        fbx::declared_up(scene).or(self.up())
    }

    /// The length in metres of the unit of a `scene` that was just read, if its file declares one.
    pub fn unit_of(scene: &Scene) -> Option<f64> {
        fbx::unit_meters(scene)
    }

    /// Whether files of this format are always text.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Gltf | Self::Obj)
    }

    /// The version of the file that `scene` was read from, such as "ms12".
    pub fn version_of(scene: &Scene) -> Option<String> {
        unigine::source_version(scene).map(|version| version.to_string())
    }

    /// The tag and the name of each named region of the tetrahedral file that `scene` was read from.
    pub fn region_names(scene: &Scene) -> Vec<(i32, String)> {
        tets::region_names(scene)
    }

    /// Roughly how many bytes of data the file at `path` leads to, for planning a batch.
    pub fn estimate_size(path: &Path) -> u64 {
        let size = path.metadata().map_or(0, |metadata| metadata.len());
        match Self::of_path(path) {
            Some(Self::Gltf | Self::Glb) if size > 0 => size.max(gltf::declared_size(path).unwrap_or(0)),
            _ => size,
        }
    }

    /// The files that the file at `path` refers to, found without reading its geometry; none if it cannot be read.
    pub fn references(path: &Path, assets: &Assets) -> Vec<PathBuf> {
        if let Some(source) = path.is_file().then(|| Source::open(path).ok()).flatten() {
            match Self::detect(&source, path) {
                Ok(Self::Gltf | Self::Glb) => gltf::follow_references(&source, assets),
                Ok(Self::Obj) => obj::follow_references(&source, assets),
                Ok(Self::Ply) => ply::follow_references(&source, assets),
                Ok(Self::Fbx) => fbx::follow_references(&source, assets),
                Ok(Self::Tetgen) => drop(tets::tetgen::partner(assets)),
                _ => {}
            }
        }
        assets.found()
    }

    /// Whether `material` holds a length in its mesh's own units, which must then keep their scale.
    pub fn depends_on_scale(material: &mesh_core::Material) -> bool {
        gltf::has_thickness(material)
    }

    /// For each mesh: whether its file had it quantised, and an edit has moved its positions off that grid.
    pub fn meshes_off_their_grid(scene: &Scene) -> Vec<bool> {
        gltf::meshes_off_their_grid(scene)
    }

    /// What this format holds and needs when `scene` is written with `options`.
    pub fn capabilities(self, scene: &Scene, options: &WriteOptions) -> Capabilities {
        match self {
            Self::Mesh => unigine::mesh_capabilities(scene, options),
            Self::Anim => unigine::ANIM_CAPABILITIES,
            Self::MeshSkinned => unigine::SKINNED_CAPABILITIES,
            Self::Skeleton => unigine::SKELETON_CAPABILITIES,
            Self::Gltf | Self::Glb => gltf::CAPABILITIES,
            Self::Obj => obj::CAPABILITIES,
            Self::Stl => stl::capabilities(scene, options),
            Self::Ply => ply::CAPABILITIES,
            Self::Fbx => Capabilities { name: "FBX", family: fbx::FAMILY, up: None, ..gltf::CAPABILITIES },
            Self::Tetgen | Self::Gmsh | Self::Medit | Self::Vtk => {
                Capabilities { tetrahedra: true, ..Capabilities::triangles_only(self.name(), tets::FAMILY) }
            }
        }
    }

    /// Reads a scene, fetching the files that it refers to through `assets`.
    pub fn read(
        self,
        source: &Source,
        assets: &Assets,
        options: &ReadOptions,
        warnings: &mut Warnings,
    ) -> Result<Scene> {
        let mut scene = match self {
            Self::Mesh | Self::Anim | Self::MeshSkinned | Self::Skeleton => {
                unigine::read(&source.all()?, options, warnings)
            }
            Self::Gltf | Self::Glb => gltf::read(source, assets, options, warnings),
            Self::Obj => obj::read(source, assets, options, warnings),
            Self::Stl => stl::read(source, options, warnings),
            Self::Ply => ply::read(source, assets, options, warnings),
            Self::Fbx => fbx::read(source, assets, options, warnings),
            Self::Tetgen => tets::tetgen::read(source, assets)?.into_scene(options, warnings),
            Self::Gmsh => tets::gmsh::read(&cursor::load(source)?, warnings)?.into_scene(options, warnings),
            Self::Medit => tets::medit::read(&cursor::load(source)?)?.into_scene(options, warnings),
            Self::Vtk => tets::vtk::read(&cursor::load(source)?)?.into_scene(options, warnings),
        }?;
        scene.validate().map_err(Error::invalid)?;
        if scene.depth() > options.limits.depth {
            return Err(Error::too_deep(&options.limits));
        }
        scene.limits = options.limits;
        Ok(scene)
    }

    /// Writes a scene that meets this format's [`capabilities`](Self::capabilities).
    pub fn write(
        self,
        scene: &Scene,
        sink: &mut dyn Sink,
        options: &WriteOptions,
        warnings: &mut Warnings,
    ) -> Result<()> {
        if let Some(cause) = self.read_only_cause() {
            return Err(Error::new(ErrorKind::CannotHold, cause));
        }
        require_conformed(scene, &self.capabilities(scene, options))?;
        match self {
            Self::Mesh => unigine::write_mesh(scene, sink, options, warnings),
            Self::Anim => unigine::write_anim(scene, sink, options, warnings),
            Self::MeshSkinned => unigine::write_skinned(scene, sink, options, warnings),
            Self::Skeleton => unigine::write_skeleton(scene, sink, options, warnings),
            Self::Gltf => gltf::write(scene, gltf::Container::Text, sink, options, warnings),
            Self::Glb => gltf::write(scene, gltf::Container::Binary, sink, options, warnings),
            Self::Obj => obj::write(scene, sink, options, warnings),
            Self::Stl => stl::write(scene, sink, options, warnings),
            Self::Ply => ply::write(scene, sink, options, warnings),
            Self::Fbx | Self::Tetgen | Self::Gmsh | Self::Medit | Self::Vtk => {
                unreachable!("read-only formats were refused")
            }
        }
    }
}

/// Refuses a scene that a writer would get wrong without noticing.
fn require_conformed(scene: &Scene, format: &Capabilities) -> Result<()> {
    let unbaked = || {
        let worlds = scene.world_transforms();
        let mut placements = scene.placements(&worlds);
        let in_place = |mesh| placements.next().is_some_and(|it| it.mesh == mesh && it.world == DAffine3::IDENTITY);
        !(0..scene.meshes.len()).map(MeshId).all(in_place) || placements.next().is_some() || scene.skins.len() > 1
    };
    let unfit = |surface: &mesh_core::Surface| {
        let has_frames =
            surface.normals.len() == surface.vertex_count() && surface.tangents.len() == surface.normals.len();
        (format.needs_frames && !has_frames)
            || (format.needs_drawable && (surface.vertex_indices.is_some() || surface.element_count() == 0))
            || (format.needs_drawable
                && surface.custom.iter().any(|it| matches!(it.component, Component::I32 | Component::F64)))
            || surface.topology == mesh_core::Topology::Tetrahedra
            || (!format.lines_and_points && surface.topology != mesh_core::Topology::Triangles)
    };
    if (!format.hierarchy && unbaked()) || scene.surfaces().any(unfit) {
        return Err(Error::new(ErrorKind::CannotHold, format!("the scene was not conformed to {}", format.name)));
    }
    Ok(())
}
