//! The files that a job reads besides its input.

use std::path::Path;

use anyhow::{Result, bail};
use mesh_core::{AxisTurn, Code, Scene, Warning, Warnings};
use mesh_io::Assets;

use super::Job;
use crate::formats::Format;
use crate::inputs::Input;
use crate::path_text::PathText;
use crate::problem::Problem;
use crate::read::{Loaded, read};

impl Job<'_> {
    pub(super) fn gather(&mut self, input: &Input) -> Result<()> {
        let Loaded { format, mut scene, .. } = self.read_other(input)?;
        self.align(&mut scene, format, &input.path, "its meshes");
        self.others.push(scene);
        Ok(())
    }

    /// Reads one of the task's other inputs as it is. Its warnings get its path.
    pub fn read_other(&mut self, input: &Input) -> Result<Loaded> {
        if let Some(problem) = &input.problem {
            bail!(problem.clone());
        }
        let (path, mut warnings) = (&input.path, Warnings::default());
        let assets = Assets::new(path, self.settings.reference_roots(input.root.as_deref()));
        let loaded = read(path, self.settings.input.from, &assets, &self.settings.read, &mut warnings)?;
        self.consulted.add(path, input.root.as_deref(), &assets);
        for Warning { code, message, place } in warnings.iter() {
            let place = place.as_ref().map_or(String::new(), |place| format!(": {place}"));
            self.warnings.add_at(*code, format!("{}{place}", path.shown()), message);
        }
        Ok(loaded)
    }

    /// Reads a file that an option names, with the up axis of the input. `contents` names what it holds, in warnings.
    pub fn read_beside(&mut self, path: &Path, contents: &str) -> Result<Loaded> {
        let mut options = self.settings.read.clone();
        options.load_images = false;
        let assets = Assets::new(path, self.settings.reference_roots(None));
        let mut loaded = read(path, None, &assets, &options, &mut Warnings::default())?;
        self.consulted.add(path, None, &assets);
        self.align(&mut loaded.scene, loaded.format, path, contents);
        Ok(loaded)
    }

    fn align(&mut self, scene: &mut Scene, format: Format, path: &Path, contents: &str) {
        if let Some((from, to)) = format.up_of(scene).zip(self.from_up).filter(|(from, to)| from != to) {
            match self.settings.axes {
                Some(_) => scene.turn(AxisTurn::between(from, self.input_up().unwrap_or(to))),
                None => {
                    let message =
                        format!("{contents} are {from}-up and the input {to}-up; --match-axes turns them to fit");
                    self.warnings.add_at(Code::Suspicious, path.shown(), message);
                }
            }
        }
    }

    pub(super) fn attach_clips(&mut self, path: &Path) -> Result<()> {
        let Loaded { format, scene: mut source, .. } = self.read_beside(path, "the clips")?;
        if source.clips.is_empty() {
            bail!(Problem::new("no-match", "it has no clips"));
        }
        // Exporters call every clip something like "Take 001", so the file's name says more.
        let named_by_file = format == Format::Scene(mesh_io::Format::Anim) && source.clips.len() == 1;
        for clip in source.clips.iter_mut().filter(|clip| named_by_file || clip.name.is_empty()) {
            clip.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        }
        Ok(mesh_ops::animation::attach_clips::attach_clips(&mut self.scene, &source, self.warnings)?)
    }
}
