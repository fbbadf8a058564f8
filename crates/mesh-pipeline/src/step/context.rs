//! What a step may know of its task, and the further files that it may read.

use std::path::Path;

use mesh_cook::ProxyNaming;
use mesh_core::{Axis, Capabilities, Code, Remedy, Scene, Setting, Space, Warning, Warnings};
use mesh_io::{Assets, Format, ReadOptions};

use crate::Result;
use crate::files::PathText;
use crate::inputs::{self, Dependencies, Input, Loaded, Task};
use crate::options::{InputOptions, OutputOptions, WarningPolicy};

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
    /// The format that the result is written in; `None` if nothing is written.
    pub output_format: Option<Format>,
    /// Long work calls this with the fraction that is done.
    pub progress: &'a (dyn Fn(f64) + Sync),
    /// The warnings about this input so far.
    pub warnings: &'a mut Warnings,
    /// The up axis and the unit of the input, as it or its format states them.
    pub(crate) source_space: Space,
    pub(crate) read_options: &'a ReadOptions,
    pub(crate) dependencies: &'a mut Dependencies,
}

impl Context<'_> {
    /// What the output holds and needs, if it is a format of meshes or clips.
    pub fn capabilities(&self, scene: &Scene) -> Option<Capabilities> {
        self.output_format?.capabilities(scene, &self.output.write)
    }

    /// The up axis of the input, as the user, the file or its format states it.
    pub fn input_up(&self) -> Option<Axis> {
        self.input.up.or(self.source_space.up)
    }

    /// Rotates `scene` to the output's up axis, if that was asked for. Doing so twice changes nothing.
    pub fn match_axes(&mut self, scene: &mut Scene) {
        let wanted = self.output.up.or(self.output_format.and_then(|format| format.space().up));
        if self.output.match_axes
            && let Some((current, wanted)) = scene.space.up.zip(wanted)
            && current != wanted
        {
            self.warn_of_unmoved_data(scene);
            scene.set_up_axis(wanted);
        }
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

    /// Reads one of the task's inputs as it is. Its warnings join the task's, with its path as their place.
    pub fn read_input(&mut self, input: &Input) -> Result<Loaded> {
        if let Some(error) = &input.error {
            return Err(error.clone());
        }
        let (path, found_in) = (&input.path, input.found_in.as_deref());
        let assets = Assets::new(path, self.input.reference_roots(found_in));
        let mut loaded = inputs::read(path, self.input.format, &assets, self.read_options)?;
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

    /// Reads a file that an option names, as meshes with the input's up axis and without textures. `contents` says
    /// what it holds, for a warning.
    pub fn read_companion(&mut self, path: &Path, contents: &str) -> Result<Loaded> {
        let mut options = self.read_options.clone();
        options.load_images = false;
        let assets = Assets::new(path, self.input.reference_roots(None));
        let mut loaded = inputs::read(path, None, &assets, &options)?;
        self.dependencies.add(path, None, &assets);
        mesh_cook::colliders_to_meshes(&mut loaded.scene, ProxyNaming::Viewer)?;
        self.align_with_input(&mut loaded.scene, path, contents);
        Ok(loaded)
    }

    /// Rotates `scene`, which was read from `path`, to the input's up axis if axes are to be matched, and else warns.
    pub(crate) fn align_with_input(&mut self, scene: &mut Scene, path: &Path, contents: &str) {
        let Some((own, input)) = scene.space.up.zip(self.source_space.up).filter(|(own, input)| own != input) else {
            return;
        };
        if self.output.match_axes {
            scene.set_up_axis(self.input.up.unwrap_or(input));
        } else {
            let warning = Warning::new(Code::Suspicious, format!("{contents} are {own}-up and the input {input}-up"));
            self.warnings.push(warning.at(path.shown()).with_remedy(Remedy::Use(Setting::MatchAxes)));
        }
    }
}
