//! What the steps of a pipeline work on.

use std::path::PathBuf;

use mesh_cook::ProxyNaming;
use mesh_core::{Code, ErrorContext, Scene, Warnings};

use crate::{Error, Result};

/// A scene, with the levels of detail or the frames that were made of it.
#[derive(Default)]
pub struct Asset {
    /// The scene that a step edits.
    pub scene: Scene,
    /// The input's file name without its extension.
    pub name: String,
    /// The scenes of the other inputs, for a step that takes [`Inputs::All`](crate::Inputs::All).
    pub others: Vec<Scene>,
    /// Scenes to write beside the main one, each as `STEM.NAME.EXT`.
    pub parts: Vec<(String, Scene)>,
    /// Files at paths of the user's choosing, which are committed together with the main one.
    pub sidecars: Vec<(PathBuf, Vec<u8>)>,
    /// What the steps ask of the writing.
    pub hints: OutputHints,
    /// The name of the part that `scene` is, if there is no main result.
    pub(crate) main_part: Option<String>,
    series: Option<Series>,
}

/// What steps ask of the writing of their result.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OutputHints {
    /// Write glTF with `EXT_meshopt_compression`.
    pub compress: bool,
    /// Write glTF with `KHR_mesh_quantization`.
    pub quantize: bool,
    /// Write glTF as [compact](mesh_io::WriteOptions::compact) as it can be.
    pub compact: bool,
    /// Keep the surfaces in the order of their names, even where the hierarchy is baked.
    pub sort_surfaces: bool,
    /// Whether a step has cooked colliders. If not, any that the scene has came with its file.
    pub has_cooked: bool,
    /// How colliders are named where they become meshes.
    pub proxy_naming: ProxyNaming,
    /// The PhysX release to write hulls for, in place of that of the write options.
    pub physx_version: Option<mesh_io::PhysxVersion>,
    /// The kinds of loss that a step was asked for, which an edit in place therefore accepts.
    pub intended_losses: Vec<Code>,
}

impl OutputHints {
    /// `options`, with what the steps ask for.
    pub(crate) fn write_options(&self, options: &mesh_io::WriteOptions) -> mesh_io::WriteOptions {
        let mut options = options.clone();
        options.compress |= self.compress;
        options.compact |= self.compact;
        options.quantize |= self.quantize;
        options.physx_version = self.physx_version.unwrap_or(options.physx_version);
        options
    }
}

type MakePart = Box<dyn Fn(usize, &mut Warnings) -> Result<Scene> + Send + Sync>;

/// Parts that are each made only when they are written, since a long clip's frames would not fit in memory.
struct Series {
    /// The parts that are still to be made, each with its index.
    names: std::iter::Enumerate<std::vec::IntoIter<String>>,
    make: MakePart,
}

impl Asset {
    /// An asset of one scene.
    pub fn new(name: impl Into<String>, scene: Scene) -> Self {
        Self { scene, name: name.into(), ..Self::default() }
    }

    /// Replaces the main result by one part for each of `names`. `make` is given the index of the part.
    pub fn split_into(
        &mut self,
        names: Vec<String>,
        make: impl Fn(usize, &mut Warnings) -> Result<Scene> + Send + Sync + 'static,
        warnings: &mut Warnings,
    ) -> Result<()> {
        self.series = Some(Series { names: names.into_iter().enumerate(), make: Box::new(make) });
        let (name, scene) = self.next_in_series(warnings).ok_or_else(Error::no_geometry)??;
        self.main_part = Some(name);
        self.scene = scene;
        Ok(())
    }

    pub(crate) fn next_in_series(&mut self, warnings: &mut Warnings) -> Option<Result<(String, Scene)>> {
        let series = self.series.as_mut()?;
        let (index, name) = series.names.next()?;
        let scene = (series.make)(index, warnings).with_context(|| format!("part '{name}'"));
        Some(scene.map(|scene| (name, scene)))
    }

    /// Makes all the remaining parts of a series, for a step that is to change them.
    pub(crate) fn finish_series(&mut self, warnings: &mut Warnings) -> Result<()> {
        while let Some(part) = self.next_in_series(warnings) {
            self.parts.push(part?);
        }
        Ok(())
    }
}
