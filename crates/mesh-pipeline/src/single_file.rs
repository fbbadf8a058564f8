//! The short ways in, for a program that handles one file at a time.

use std::path::Path;

use mesh_core::{Scene, Warnings};
use mesh_io::{Assets, Format};

use crate::inputs::{self, Input, Loaded};
use crate::{Destination, Error, ErrorKind, InputOptions, Outcome, Pipeline, Result, batch, task};

/// Reads the file at `path`, in any format, with its textures. [`Scene::space`] has its up axis and its unit, if it
/// states them.
pub fn load(path: impl AsRef<Path>) -> Result<Loaded> {
    let path = path.as_ref();
    let options = InputOptions::default();
    inputs::read(inputs::open(path, None)?, &Assets::new(path, options.reference_roots(None)), &options.read)
}

/// Writes `scene` to `path`, in the format of its extension. Its up axis and its unit are converted if both it and
/// the format state them. The warnings tell what the format could not hold.
pub fn save(scene: Scene, path: impl AsRef<Path>) -> Result<Warnings> {
    let mut pipeline = Pipeline::new();
    pipeline.write_to(path.as_ref())?;
    task::save(scene, path.as_ref(), &pipeline)
}

impl Pipeline {
    /// Processes the file `input`, and writes the result to `output` in the format of its extension.
    pub fn run_file(mut self, input: impl AsRef<Path>, output: impl AsRef<Path>) -> Result<Outcome> {
        self.write_to(output.as_ref())?;
        self.validate()?;
        let plan = batch::Plan::for_inputs(&self, vec![Input::named(input.as_ref().to_owned())])
            .map_err(|error| Error::refused(error.to_string()))?;
        let mut outcome = plan.run_task(0, &|_| {});
        outcome.error.take().map_or(Ok(outcome), Err)
    }

    fn write_to(&mut self, path: &Path) -> Result<()> {
        let Some(format) = self.output.format.or(Format::of_path(path)) else {
            let message = format!("the extension of '{}' names no format", path.display());
            return Err(Error::new(ErrorKind::UnknownFormat, message));
        };
        self.output.format = Some(format);
        self.output.destination = Destination::File(path.to_owned());
        Ok(())
    }
}
