//! A pipeline, and what follows from the needs of its steps.

use std::path::PathBuf;

use mesh_core::{Preparation, Remedy, Scene};
use mesh_io::{Contents, Format, Physics, ReadOptions};

use crate::options::{Destination, InputOptions, OutputOptions, WarningPolicy};
use crate::space::SpaceOptions;
use crate::step::{ColliderUse, Inputs, Needs, NonFinite, Parts, Product, Stage, Step};
use crate::{Error, Result};

/// Reads each input once, applies the steps in turn, and writes the result once.
#[derive(Default)]
#[non_exhaustive]
pub struct Pipeline {
    /// How each input is read.
    pub input: InputOptions,
    /// What is done to it.
    pub steps: Vec<Stage>,
    /// Where and how the result is written.
    pub output: OutputOptions,
    /// Which up axes and units are converted.
    pub space: SpaceOptions,
    /// Which warnings fail an input.
    pub warnings: WarningPolicy,
    /// Whether the report of the only step is the report of the whole, rather than an item of the list `steps`.
    pub flat_report: bool,
}

impl Pipeline {
    /// A pipeline without steps, which converts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `step` at the end.
    pub fn then(mut self, step: impl Step + 'static) -> Self {
        self.steps.push(Stage::new(step));
        self
    }

    fn needs(&self) -> impl Iterator<Item = &Needs> {
        self.steps.iter().map(|step| &step.needs)
    }

    /// Fails if the steps cannot follow each other in their order, or cannot lead to the output format.
    pub fn validate(&self) -> Result<()> {
        if let Some(late) = self.steps.iter().skip(1).find(|step| matches!(step.needs.inputs, Inputs::None { .. })) {
            return Err(Error::refused(format!("{} must be the first step", late.name)));
        }
        if let Some(early) = self.steps.iter().rev().skip(1).find(|step| step.needs.product == Product::Picture) {
            return Err(Error::refused(format!("{} must be the last step", early.name)));
        }
        if self.needs().filter(|needs| needs.parts != Parts::None).count() > 1 {
            return Err(Error::refused("only one step may make several results of an input"));
        }
        if let Some(format) =
            self.output.format.filter(|format| format.contents() == Contents::Colliders && !format.holds_meshes())
        {
            let mut after_cooking = self.steps.iter().rev().take_while(|step| step.needs.product != Product::Colliders);
            if let Some(step) = after_cooking.find(|step| step.needs.colliders == ColliderUse::NeedsMeshes) {
                let message =
                    format!("{} works on meshes, and {} files hold only collision shapes", step.name, format.name());
                return Err(Error::refused(message).with_remedy(Remedy::Run(Preparation::Cook)));
            }
        }
        Ok(())
    }

    /// How the inputs are grouped into tasks, which the first step decides.
    pub fn inputs(&self) -> &Inputs {
        self.steps.first().map_or(&Inputs::Each, |step| &step.needs.inputs)
    }

    /// Whether any step makes this kind of thing.
    pub fn makes(&self, product: Product) -> bool {
        self.needs().any(|needs| needs.product == product)
    }

    /// Whether each input gives further results, such as levels of detail.
    pub fn parts(&self) -> Parts {
        self.needs().map(|needs| needs.parts).find(|&parts| parts != Parts::None).unwrap_or_default()
    }

    /// The files that are read for every input, and that no output may replace.
    pub fn shared_inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.input.attached_clips.iter().chain(self.step_inputs())
    }

    pub(crate) fn step_inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.needs().flat_map(|needs| &needs.files)
    }

    pub(crate) fn writes_fixed_file(&self) -> bool {
        self.needs().any(|needs| needs.writes_fixed_file)
    }

    /// The format that an input of `source` is written in; `None` if nothing is written.
    pub(crate) fn output_format(&self, source: Format) -> Option<Format> {
        match self.output.destination {
            Destination::Nowhere => None,
            _ => Some(self.output.format.unwrap_or(source)),
        }
    }

    /// Whether the colliders of an input of `source` stay colliders, rather than become meshes as it is read.
    pub(crate) fn keeps_colliders(&self, source: Format) -> bool {
        let holds_colliders =
            |format: Format| format.contents() == Contents::Colliders || format.physics() == Physics::Native;
        let are_written = self.output_format(source).is_some_and(holds_colliders);
        let are_inspected = self.needs().any(|needs| needs.colliders == ColliderUse::Inspects);
        (are_written || are_inspected) && self.needs().all(|needs| needs.colliders != ColliderUse::NeedsMeshes)
    }

    /// The options of the readers, given what the steps and the output need.
    pub fn read_options(&self) -> ReadOptions {
        let writes = self.output.destination != Destination::Nowhere;
        let output_holds_textures = match self.output.format {
            Some(format) => match format.capabilities(&Scene::default(), &self.output.write) {
                Some(capabilities) => capabilities.materials,
                None => format.contents() == Contents::Picture,
            },
            None => true,
        };
        // Merging tells materials apart by their textures too.
        let is_merged = *self.inputs() == Inputs::All;

        let mut options = self.input.read.clone();
        options.load_images =
            (writes && (output_holds_textures || is_merged)) || self.needs().any(|needs| needs.images);
        options.for_replacing = self.output.destination == Destination::InPlace;
        options.keep_non_finite = match self.steps.first().map(|step| step.needs.non_finite) {
            Some(NonFinite::Removed) => true,
            Some(NonFinite::Tolerated) => self.steps.len() == 1 && !writes,
            Some(NonFinite::Refused) | None => false,
        };
        options
    }
}
