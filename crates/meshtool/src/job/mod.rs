//! What an operation works on, and the steps that lead to it and from it.

mod flow;
mod others;
mod output;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use glam::DVec3;
use mesh_cook::cooked::Shape;
use mesh_cook::physx;
use mesh_core::{Axis, AxisTurn, Capabilities, Code, Scene, Warning, Warnings, counted};
use mesh_io::{Sink, WriteOptions};

use mesh_ops::conform::{WhenFar, conform_with};

use crate::consulted::Consulted;
use crate::formats::Format;
use crate::plan::Task;
use crate::problem::Problem;
use crate::report::Progress;
use crate::settings::Settings;
use crate::shapes::{self, Listing};
pub use flow::{Context, Outcome, run};

pub struct Job<'a> {
    pub settings: &'a Settings,
    pub task: &'a Task,
    pub scene: Scene,
    /// The scenes of the other inputs, for an operation that gathers them. They have the up axis of the first.
    pub others: Vec<Scene>,
    pub from: Format,
    /// The input's up axis, as it declares or by its format's convention.
    from_up: Option<Axis>,
    /// `None` if nothing is written.
    pub to: Option<Format>,
    /// What is written in place of the scene, once it is cooked.
    pub shapes: Vec<Shape<'static>>,
    pub physx_release: physx::Release,
    /// The collision shapes that the input holds.
    pub loaded_shapes: Listing,
    /// The input's name without its extension.
    pub stem: String,
    /// Scenes to write beside the main one, as `STEM.NAME.EXT`.
    pub parts: Vec<(String, Scene)>,
    /// Files at paths of the user's choosing, which are committed together with the main one.
    pub sidecars: Vec<(PathBuf, Vec<u8>)>,
    pub progress: &'a Progress,
    pub write: WriteOptions,
    pub warnings: &'a mut Warnings,
    consulted: &'a mut Consulted,
    /// The PNG that is written in place of the scene, once it is drawn.
    pub picture: Vec<u8>,
    /// Whether surfaces are to be in the order of their names in the output, whatever baking does to it.
    pub sorts: bool,
    /// The part that the main scene is written as, if there is no main output.
    main_part: Option<String>,
    /// Further parts, each made only when it is written, since a long clip's frames would not fit in memory.
    series: Option<Series>,
    /// The kinds of loss that the command asks for, which an edit in place therefore accepts.
    pub intended_losses: Vec<Code>,
    /// What `--recenter` took from the positions, for an output that could not hold them where they were.
    offset: DVec3,
    /// `None` until the axes are matched.
    turn: Option<AxisTurn>,
}

type MakePart = Box<dyn Fn(usize, &mut Warnings) -> Result<Scene, mesh_ops::Error> + Send + Sync>;

struct Series {
    /// Each with the number that makes it.
    names: std::iter::Enumerate<std::vec::IntoIter<String>>,
    make: MakePart,
}

fn require_no_warnings(warnings: &[Warning], settings: &Settings) -> Result<()> {
    let denied: Vec<&Warning> = warnings.iter().filter(|it| settings.report.denies(it.code.name())).collect();
    if let Some(first) = denied.first() {
        let message = format!(
            "--strict fails it for {}; --allow {} lets the first pass",
            counted(denied.len(), "warning"),
            first.code.name()
        );
        bail!(Problem::new("strict", message));
    }
    Ok(())
}

impl Job<'_> {
    /// The axis that is up in the input, if its format or the user says.
    pub fn input_up(&self) -> Option<Axis> {
        self.settings.axes.and_then(|axes| axes.input).or(self.from_up)
    }

    /// Rotates the scene to the output's up axis, if that was asked for and is not yet done.
    pub fn match_axes(&mut self) {
        let Some(axes) = self.settings.axes.filter(|_| self.turn.is_none()) else { return };
        if let Some((from, to)) = self.input_up().zip(axes.output.or(self.to.and_then(Format::up))) {
            if from != to {
                self.warn_of_opaque_data();
            }
            let turn = *self.turn.insert(AxisTurn::between(from, to));
            let parts = self.parts.iter_mut().map(|(_, scene)| scene);
            parts.chain([&mut self.scene]).for_each(|scene| scene.turn(turn));
        }
    }

    /// Has one part written for each of `names`, and no main output. `make` is given the number of the part.
    pub fn write_as_series(&mut self, names: Vec<String>, make: MakePart) -> Result<()> {
        self.series = Some(Series { names: names.into_iter().enumerate(), make });
        let (name, scene) = self.next_in_series().ok_or(mesh_ops::Error::NoGeometry)??;
        (self.main_part, self.scene) = (Some(name), scene);
        Ok(())
    }

    fn next_in_series(&mut self) -> Option<Result<(String, Scene)>> {
        let series = self.series.as_mut()?;
        let (number, name) = series.names.next()?;
        let scene = (series.make)(number, self.warnings).with_context(|| format!("part '{name}'"));
        Some(scene.map(|mut scene| {
            self.turn.into_iter().for_each(|turn| scene.turn(turn));
            (name, scene)
        }))
    }

    /// Makes all the parts of a series now, for an operation that is to change them.
    pub fn finish_series(&mut self) -> Result<()> {
        while let Some(part) = self.next_in_series() {
            self.parts.push(part?);
        }
        Ok(())
    }

    /// Warns that data which is written back without being understood does not move with the scene.
    pub fn warn_of_opaque_data(&mut self) {
        let opaque = self.scene.carried.opaque();
        if !opaque.is_empty() && self.scene.carried.family() == self.capabilities().map(|format| format.family) {
            self.warnings.add(Code::Suspicious, format!("any coordinates in {} stay as they were", opaque.join(", ")));
        }
    }

    /// Withdraws the warnings about missing materials and textures, for a result that does not depend on them.
    pub fn ignore_looks(&mut self) {
        self.warnings.withdraw(&[Code::MissingMaterial, Code::MissingTexture]);
    }

    /// Warns that data which is written back without being understood may refer to things that are gone.
    pub fn warn_of_stale_numbers(&mut self) {
        let opaque = self.scene.carried.opaque();
        if !opaque.is_empty() && self.scene.carried.family() == self.capabilities().map(|format| format.family) {
            let message =
                format!("if {} refers to meshes, skins or clips, their numbers may have changed", opaque.join(", "));
            self.warnings.add(Code::Suspicious, message);
        }
    }

    /// What the output holds and needs, if it is a scene.
    pub fn capabilities(&self) -> Option<Capabilities> {
        self.to?.capabilities(&self.scene, &self.write)
    }

    /// Refuses to replace the input with an output that lacks more than the command asked for.
    fn require_no_loss(&self) -> Result<()> {
        let is_refused = |warning: &&Warning| {
            let code = warning.code;
            code.is_loss() && !self.intended_losses.contains(&code) && !self.settings.report.allows(code.name())
        };
        let losses: Vec<&Warning> = self.warnings.iter().filter(is_refused).collect();
        if losses.is_empty() {
            return Ok(());
        }
        /// The warnings name the others.
        const MOST_NAMED: usize = 3;
        let named = Vec::from_iter(losses.iter().take(MOST_NAMED).map(|loss| &loss.message[..])).join("; ");
        let codes = BTreeSet::from_iter(losses.iter().map(|loss| loss.code.name()));
        let flags = Vec::from_iter(codes.iter().map(|code| format!("--allow {code}"))).join(" ");
        let message = format!(
            "it is left as it was, since replacing it would lose data ({named}); write elsewhere with -o or --out-dir, \
             or accept the loss with {flags}"
        );
        bail!(Problem { place: losses[0].place.clone(), ..Problem::new("lossy", message) })
    }

    /// Fits the main scene to the output.
    fn conform(&mut self) -> Result<()> {
        let when_far = match self.settings.input.recenter {
            true => WhenFar::Recenter,
            false if self.settings.report.allows(Code::PrecisionLoss.name()) => WhenFar::Round,
            false => WhenFar::Refuse,
        };
        self.conform_scene(when_far)
    }

    /// Fits a further part to the output. It gets the offset of the main scene, so that the two still line up.
    fn conform_part(&mut self) -> Result<()> {
        match self.offset {
            DVec3::ZERO if self.settings.input.recenter => self.conform_scene(WhenFar::Round),
            DVec3::ZERO => self.conform(),
            offset => self.conform_scene(WhenFar::Subtract(offset)),
        }
    }

    fn conform_scene(&mut self, when_far: WhenFar) -> Result<()> {
        let Some(capabilities) = self.capabilities() else { return Ok(()) };
        let has_elements = |scene: &Scene| scene.surfaces().any(|surface| surface.element_count() > 0);
        let had_elements = has_elements(&self.scene);
        // A skeleton, a set of clips or a rig of lights is a whole file too.
        let stays_whole = self.scene.carried.family() == Some(capabilities.family) && !self.scene.nodes.is_empty();
        self.offset = conform_with(&mut self.scene, &capabilities, when_far, self.warnings)?;
        let has_motion = capabilities.clips && !(self.scene.clips.is_empty() && self.scene.skins.is_empty());
        if capabilities.geometry && !has_elements(&self.scene) && (had_elements || !(stays_whole || has_motion)) {
            let message = if had_elements {
                format!("it has no geometry that {} can hold", capabilities.name)
            } else {
                "there is no geometry".into()
            };
            bail!(Problem::new("no-geometry", message));
        }
        if self.sorts && capabilities.geometry && !capabilities.hierarchy {
            mesh_ops::scene::rename::sort(&mut self.scene, true);
        }
        let to_quantize = match self.write.quantize {
            true => vec![true; self.scene.meshes.len()],
            false if self.write.replaces_source => mesh_io::Format::meshes_off_their_grid(&self.scene),
            false => Vec::new(),
        };
        if to_quantize.contains(&true) {
            mesh_ops::scene::quantize::quantize(&mut self.scene, &to_quantize, mesh_io::Format::depends_on_scale);
        }
        Ok(())
    }

    fn write(&mut self, to: Format, sink: &mut dyn Sink) -> Result<()> {
        match to {
            Format::Scene(format) => format.write(&self.scene, sink, &self.write, self.warnings)?,
            Format::Cooked => mesh_cook::write_cooked(&self.shapes, sink.main()?)?,
            Format::Physx => shapes::write_physx(&self.shapes, self.physx_release, sink)?,
            Format::Mujoco => shapes::write_mujoco(&self.shapes, sink)?,
            Format::Png => sink.main()?.write_all(&self.picture)?,
        }
        Ok(())
    }
}
