//! Converts up axes and units: from each input to one working space, and from there to the output's.
//!
//! The unit is converted as an input is read, so the lengths that steps are given are in the output's unit. The up axis
//! is converted last, so their coordinates are along the input's axes. What nobody states is never guessed.

mod hints;

use glam::DVec3;
pub use hints::{Hint, HintKind};
use mesh_core::{Axis, Scene, Space, Warnings};
use mesh_io::{Contents, Format, ReadOptions};
use mesh_ops::hierarchy::transform::{self, transform};

use crate::Result;

/// Two units whose ratio is this close to 1 are the same. FBX files round theirs to 32 bits.
const UNIT_TOLERANCE: f64 = 1e-7;

/// Which up axes and units are converted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SpaceRule {
    /// Those that both sides state.
    #[default]
    Stated,
    /// Also takes OBJ for Y-up, and converts FBX to metres for any output. Giving an up axis implies this.
    Customary,
    /// None: the numbers are left alone.
    Keep,
}

/// How a pipeline treats up axes and units.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SpaceOptions {
    /// What is converted.
    pub rule: SpaceRule,
    /// The up axis and the unit of the inputs, in place of those that they state.
    pub input: Space,
    /// The up axis and the unit to convert to, in place of those of the output format.
    pub output: Space,
}

impl SpaceOptions {
    /// Whether the user asked for a rotation.
    fn is_customary(&self) -> bool {
        self.rule == SpaceRule::Customary || self.input.up.is_some() || self.output.up.is_some()
    }
}

fn states_space(format: Format) -> bool {
    format.declares_space() || format.space() != Space::UNKNOWN
}

/// `.cooked` and `.physx` files state no space, and must fit the mesh that ships. That is the source itself if its format has a
/// fixed space, as UNIGINE's has, and otherwise the source's glTF.
fn collider_space(source: Format) -> Space {
    source.space().or(Format::Glb.space())
}

/// The spaces of one task.
pub(crate) struct Spaces {
    options: SpaceOptions,
    source_format: Format,
    output_format: Option<Format>,
    /// The formats of the inputs that are merged or compared with the main one, as far as their names tell.
    other_formats: Vec<Format>,
    /// Whether further files, such as clips or overlays, must fit the input.
    has_companions: bool,
    /// Whether a file that declares its axes is read in the usual frame of its up axis.
    needs_standard_axes: bool,
    /// What is known of the space of the main input's file.
    source: Space,
    /// The space in which the steps see every input.
    working: Space,
    /// What is known of the output's space.
    output: Space,
    /// Whether a step has turned the whole scene, and so has taken charge of its axes.
    is_turned_by_hand: bool,
}

impl Spaces {
    pub fn new(
        options: SpaceOptions,
        source_format: Format,
        output_format: Option<Format>,
        other_formats: Vec<Format>,
        has_companions: bool,
    ) -> Self {
        let mut spaces = Self {
            options,
            source_format,
            output_format,
            other_formats,
            has_companions,
            needs_standard_axes: false,
            source: Space::UNKNOWN,
            working: Space::UNKNOWN,
            output: Space::UNKNOWN,
            is_turned_by_hand: false,
        };
        if options.rule == SpaceRule::Keep {
            return spaces;
        }
        spaces.output = options.output.or(match output_format {
            Some(format) if is_colliders(format) => format.space().or(collider_space(source_format)),
            // A stage declares its up axis, and simulators of robots want it as the URDF has it.
            Some(Format::Usda | Format::Usdz) if source_format == Format::Urdf => source_format.space(),
            Some(format) => spaces.with_customs(format.space(), format),
            None => Space::UNKNOWN,
        });
        spaces.working = spaces.output;

        let is_in_meters = |format: &Format| format.space() != Space::UNKNOWN || is_colliders(*format);
        let meets_meters = options.is_customary() || spaces.other_formats.iter().any(is_in_meters);
        if meets_meters && source_format.declares_space() {
            spaces.working.meters_per_unit.get_or_insert(1.0);
        }
        spaces.needs_standard_axes = meets_meters
            || has_companions
            || spaces.output != Space::UNKNOWN
            || output_format.is_some_and(|format| format.contents() == Contents::Picture)
            || spaces.other_formats.iter().any(|format| format.declares_space());
        spaces
    }

    /// The spaces of an input of `format` that is treated on its own, as the tiles of a contact sheet are.
    pub fn for_another_input(&self, format: Format) -> Self {
        Self::new(self.options, format, self.output_format, Vec::new(), false)
    }

    fn with_customs(&self, space: Space, format: Format) -> Space {
        if self.options.is_customary() { Space { up: space.up.or(format.usual_up()), ..space } } else { space }
    }

    /// What the options say of an input of `format`. Among merged inputs, they are meant for those that state nothing,
    /// if there are any.
    pub fn given_for_input(&self, format: Format, is_merged: bool) -> Space {
        let all_state_theirs = self.other_formats.iter().chain([&self.source_format]).all(|&it| states_space(it));
        if is_merged && states_space(format) && !all_state_theirs { Space::UNKNOWN } else { self.options.input }
    }

    /// What the options say of a file of clips, overlays or the like. They hold for it if it has the input's format.
    pub fn given_for_companion(&self, format: Format) -> Space {
        if format == self.source_format { self.options.input } else { Space::UNKNOWN }
    }

    /// Has the reader of a format that declares its space do the conversion, which it can do without adding any scale.
    pub fn adapt(&self, options: &mut ReadOptions, given: Space) {
        // A main input that stays in its own unit, such as centimetres, is best met by leaving the others in theirs.
        let stays_as_stored = self.source_format.declares_space() && self.working == self.source;
        options.to_meters = match self.working.meters_per_unit {
            Some(unit) => unit == 1.0 || !stays_as_stored,
            None => self.options.is_customary(),
        };
        options.standard_axes = self.needs_standard_axes || self.working.up.is_some() && !stays_as_stored;
        options.meters_per_unit = given.meters_per_unit;
    }

    /// The space of a `scene` that was read in `format`, of which the user says `given`.
    fn space_of(&self, scene: &Scene, format: Format, mut given: Space) -> Space {
        if format.declares_space() {
            // The reader has applied it.
            given.meters_per_unit = None;
        }
        given.or(self.with_customs(scene.space, format))
    }

    /// Converts the unit of the main input, whose space the other inputs then take.
    pub fn adopt(&mut self, scene: &mut Scene, given: Space, warnings: &mut Warnings) -> Result<()> {
        if self.options.rule == SpaceRule::Keep {
            return Ok(());
        }
        scene.space = self.space_of(scene, self.source_format, given);
        if is_colliders(self.source_format)
            && let Some(&meshes) = self.other_formats.iter().find(|&&format| states_space(format))
        {
            scene.space = scene.space.or(collider_space(meshes));
        }
        self.source = scene.space;
        set_unit(scene, self.working.meters_per_unit, warnings)?;
        self.working = scene.space.or(self.working);
        Ok(())
    }

    /// Converts another file to the working space, and returns what was known of its own. `is_written` says that its
    /// meshes go into the output, where they must keep their numbers if their space is unknown.
    pub fn align(
        &mut self,
        scene: &mut Scene,
        format: Format,
        given: Space,
        is_written: bool,
        warnings: &mut Warnings,
    ) -> Result<Space> {
        if self.options.rule == SpaceRule::Keep {
            return Ok(scene.space);
        }
        let mut known = self.space_of(scene, format, given);
        if is_colliders(format) && !is_colliders(self.source_format) {
            // They are taken to have been cooked from the input, which converts only what is known of it.
            let cooked = collider_space(self.source_format);
            let meters_per_unit = self.source.meters_per_unit.and(cooked.meters_per_unit);
            known = known.or(Space { up: self.source.up.and(cooked.up), meters_per_unit });
        }
        scene.space = if is_written { known.or(self.output) } else { known };
        set_unit(scene, self.working.meters_per_unit, warnings)?;
        if let Some(up) = self.working.up {
            scene.set_up_axis(up);
        }
        self.working = self.working.or(scene.space);
        Ok(known)
    }

    /// Whether the user has stated the unit of the inputs.
    pub fn is_unit_given(&self) -> bool {
        self.options.input.meters_per_unit.is_some()
    }

    /// The output's up axis, if `scene` has another.
    pub fn pending_up(&self, scene: &Scene) -> Option<Axis> {
        let current = scene.space.up?;
        self.output.up.filter(|&wanted| wanted != current)
    }

    /// Leaves the axes of `scene` to the step that has turned it, unless the user also asked for a rotation.
    pub fn leave_axes_to_step(&mut self, scene: &mut Scene) {
        if !self.options.is_customary() {
            scene.space.up = None;
            self.is_turned_by_hand = true;
        }
    }
}

fn is_colliders(format: Format) -> bool {
    format.contents() == Contents::Colliders
}

/// Scales `scene` so that its unit is `meters_per_unit`. Does nothing unless both units are known.
fn set_unit(scene: &mut Scene, meters_per_unit: Option<f64>, warnings: &mut Warnings) -> Result<()> {
    let Some((old, new)) = scene.space.meters_per_unit.zip(meters_per_unit) else { return Ok(()) };
    if (old / new - 1.0).abs() > UNIT_TOLERANCE {
        let mut options = transform::Options::default();
        options.steps.scale = DVec3::splat(old / new);
        transform(scene, &options, warnings)?;
        // A scale keeps the density, but in another unit a body weighs what it did.
        let has_bodies = scene.has_bodies();
        for node in scene.nodes.iter_mut().filter(|_| has_bodies) {
            let of_colliders = node.colliders.iter_mut().map(|collider| &mut collider.mass);
            for mass in of_colliders.chain(node.body.as_mut().map(|body| &mut body.mass)).flatten() {
                *mass = mesh_geom::mass::times(mass, (new / old).powi(3));
            }
        }
    }
    scene.space.meters_per_unit = Some(new);
    Ok(())
}
