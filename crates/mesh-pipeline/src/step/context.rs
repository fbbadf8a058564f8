//! What a step may know of its task, and the further files that it may read.

use std::path::Path;

use mesh_cook::ProxyNaming;
use mesh_core::{Axis, Capabilities, Code, Scene, Space, Warnings};
use mesh_io::{Assets, Format, ReadOptions, Source};

use crate::Result;
use crate::files::PathText;
use crate::inputs::{self, Dependencies, Input, Loaded, Task};
use crate::options::{InputOptions, OutputOptions, WarningPolicy};
use crate::space::{Hint, Spaces};

/// The surroundings of a step. It changes nothing here but the warnings.
pub struct Context<'a> {
    /// The input, with the others that belong to it.
    pub task: &'a Task,
    /// How inputs are read.
    pub input: &'a InputOptions,
    /// Where and how the result is written.
    pub output: &'a OutputOptions,
    /// Which warnings fail the input.
    pub policy: &'a WarningPolicy,
    /// The format that the input was read in.
    pub source_format: Format,
    /// The bytes of the input, with those of the buffers, libraries and textures that it refers to.
    pub stored_bytes: u64,
    /// The format that the result is written in; `None` if nothing is written.
    pub output_format: Option<Format>,
    /// Long work calls this with the fraction that is done.
    pub progress: &'a (dyn Fn(f64) + Sync),
    /// The warnings about this input so far.
    pub warnings: &'a mut Warnings,
    pub(crate) spaces: Spaces,
    pub(crate) hints: &'a mut Vec<Hint>,
    pub(crate) read_options: &'a ReadOptions,
    pub(crate) dependencies: &'a mut Dependencies,
}

impl Context<'_> {
    /// What the output holds and needs, if it is a format of meshes or clips.
    pub fn capabilities(&self, scene: &Scene) -> Option<Capabilities> {
        self.output_format?.capabilities(scene, &self.output.write)
    }

    /// Rotates `scene` to the output's up axis, if both are known. Doing so twice changes nothing.
    pub fn match_axes(&mut self, scene: &mut Scene) {
        if let Some(up) = self.spaces.pending_up(scene) {
            self.warn_of_unmoved_data(scene);
            scene.set_up_axis(up);
        }
    }

    /// The up axis that `scene` is yet to be rotated to; `None` if it is written as it is.
    pub fn pending_up(&self, scene: &Scene) -> Option<Axis> {
        self.spaces.pending_up(scene)
    }

    /// For a step that has turned the whole scene to another up axis: keeps it from being rotated a second time.
    pub fn take_charge_of_axes(&mut self, scene: &mut Scene) {
        self.spaces.leave_axes_to_step(scene);
    }

    /// The names of the extensions that the output gets back without their being understood.
    fn unknown_extensions(&self, scene: &Scene) -> Option<String> {
        let names = scene.carried.opaque();
        let is_written_back = scene.carried.family() == self.capabilities(scene).map(|format| format.family);
        (is_written_back && !names.is_empty()).then(|| names.join(", "))
    }

    /// For a step that moves the scene: warns that coordinates in unknown extensions do not move with it.
    pub fn warn_of_unmoved_data(&mut self, scene: &Scene) {
        if let Some(names) = self.unknown_extensions(scene) {
            self.warnings.add(Code::Suspicious, format!("any coordinates in {names} stay as they were"));
        }
        if scene.surfaces().any(|surface| surface.has_unknown_splats()) {
            self.warnings
                .add(Code::Suspicious, "its Gaussian splats are in an unknown form, and only their centres move");
        }
    }

    /// For a step that removes or reorders objects: warns that unknown extensions may refer to the wrong ones.
    pub fn warn_of_stale_indices(&mut self, scene: &Scene) {
        if let Some(names) = self.unknown_extensions(scene) {
            let message = format!("if {names} refers to meshes, skins or clips, their indices may have changed");
            self.warnings.add(Code::Suspicious, message);
        }
    }

    /// Withdraws the warnings about missing materials and textures, for a result that does not depend on them.
    pub fn ignore_missing_materials(&mut self) {
        self.warnings.withdraw(&[Code::MissingMaterial, Code::MissingTexture]);
    }

    /// Reads one of the task's inputs to be treated on its own, as a tile of a contact sheet is.
    pub fn read_input(&mut self, input: &Input) -> Result<Loaded> {
        let file = self.open(input)?;
        self.spaces = self.spaces.for_another_input(file.1);
        let given = self.spaces.given_for_input(file.1, false);
        let mut loaded = self.read(input, file, given)?;
        self.spaces.adopt(&mut loaded.scene, given, self.warnings)?;
        Ok(loaded)
    }

    /// Reads an input that is to be compared with the main one, in that one's space. `given` overrides its own.
    /// Also returns what was known of its own space.
    pub fn read_counterpart(&mut self, input: &Input, given: Space) -> Result<(Loaded, Space)> {
        let mut loaded = self.read(input, self.open(input)?, given)?;
        let known = self.spaces.align(&mut loaded.scene, loaded.format, given, false, self.warnings)?;
        Ok((loaded, known))
    }

    /// Reads an input that is to be merged with the main one, in that one's space.
    pub(crate) fn read_to_merge(&mut self, input: &Input) -> Result<Scene> {
        let file = self.open(input)?;
        let given = self.spaces.given_for_input(file.1, true);
        let Loaded { mut scene, format, .. } = self.read(input, file, given)?;
        let known = self.spaces.align(&mut scene, format, given, true, self.warnings)?;
        if format != self.source_format {
            for hint in self.spaces.hints_for(known, format) {
                self.hints.push(Hint { place: Some(input.path.shown().into_owned()), ..hint });
            }
        }
        Ok(scene)
    }

    /// Reads a file that an option names, as meshes in the input's space and without textures.
    pub fn read_companion(&mut self, path: &Path) -> Result<Loaded> {
        self.read_named(path, |file, assets, options| {
            let mut loaded = inputs::read(file, assets, options)?;
            mesh_cook::colliders_to_meshes(&mut loaded.scene, ProxyNaming::Viewer)?;
            Ok(loaded)
        })
    }

    /// As [`read_companion`](Self::read_companion), for a cooked file. Its colliders become meshes even where it has
    /// others, and stay on their bones.
    pub(crate) fn read_overlay(&mut self, path: &Path) -> Result<Scene> {
        let loaded = self.read_named(path, |(source, format), assets, options| {
            let mut scene = format.read_colliders(&source, assets, options)?;
            let is_bare = scene.meshes.is_empty() && scene.skins.is_empty();
            mesh_cook::colliders_to_meshes(&mut scene, if is_bare { ProxyNaming::Viewer } else { ProxyNaming::Plain })?;
            Ok(Loaded { scene, format, warnings: Warnings::default() })
        });
        Ok(loaded?.scene)
    }

    fn read_named(
        &mut self,
        path: &Path,
        read: impl Fn((Source, Format), &Assets, &ReadOptions) -> Result<Loaded>,
    ) -> Result<Loaded> {
        let file = match Format::of_path(path).filter(|format| !format.is_readable()) {
            Some(format) => (Source::open(path)?, format),
            None => inputs::open(path, None)?,
        };
        let given = self.spaces.given_for_companion(file.1);
        let mut options = self.read_options.clone();
        options.load_images = false;
        self.spaces.adapt(&mut options, given);
        let assets = Assets::new(path, self.input.reference_roots(None));
        let mut loaded = read(file, &assets, &options)?;
        self.dependencies.add(path, None, &assets);
        self.spaces.align(&mut loaded.scene, loaded.format, given, false, self.warnings)?;
        Ok(loaded)
    }

    fn open(&self, input: &Input) -> Result<(Source, Format)> {
        match &input.error {
            Some(error) => Err(error.clone()),
            None => inputs::open(&input.path, self.input.format),
        }
    }

    /// The input's warnings join the task's, with its path as their place.
    fn read(&mut self, input: &Input, file: (Source, Format), given: Space) -> Result<Loaded> {
        let path = &input.path;
        let found_in = input.found_in.as_deref();
        let assets = Assets::new(path, self.input.reference_roots(found_in));
        let mut options = self.read_options.clone();
        self.spaces.adapt(&mut options, given);
        let mut loaded = inputs::read(file, &assets, &options)?;
        self.dependencies.add(path, found_in, &assets);
        for warning in std::mem::take(&mut loaded.warnings).iter() {
            let place = match &warning.place {
                Some(place) => format!("{}: {place}", path.shown()),
                None => path.shown().into_owned(),
            };
            self.warnings.push(warning.clone().at(place));
        }
        Ok(loaded)
    }
}
