//! The step that edits animation clips.

use mesh_core::{Code, Remedy, Scene, Setting, counted};
use mesh_ops::animation::edit_clips;
use mesh_ops::animation::reduce::{self, Counts};
use mesh_ops::{Length, Selection};
use serde::Serialize;

use crate::{Asset, Context, Error, Needs, Result, Step};

/// A time in a clip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// In seconds.
    Seconds(f64),
    /// In frames from 0, at the frame rate of the input options.
    Frame(f64),
}

/// Cuts clips, removes their root motion, changes their speed and drops keys, in that order.
#[derive(Clone, Debug, Default)]
pub struct EditClips {
    /// Patterns of the clips to change.
    pub clips: Vec<String>,
    /// The start and the end of the part of each clip to keep.
    pub trim: Option<[Moment; 2]>,
    /// The name, the start and the end of each new clip that takes the place of the one chosen clip.
    pub split: Vec<(String, [Moment; 2])>,
    /// Whether characters are to walk on the spot.
    pub remove_root_motion: bool,
    /// How many times as fast the clips are to play.
    pub speed: Option<f64>,
    /// The farthest that dropping keys may move a vertex, a socket or a camera.
    pub reduce: Option<Length>,
}

/// What [`EditClips`] achieved.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct EditClipsReport {
    /// The clips that were edited or made.
    pub clips: Vec<EditedClip>,
    /// The size of all the scene's clips before.
    pub before: Counts,
    /// Their size afterwards.
    pub after: Counts,
    /// A bound on how far dropping keys has moved anything, in scene units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_error: Option<f64>,
}

/// One result of [`EditClips`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct EditedClip {
    /// Its name; empty if it has none.
    pub name: String,
    /// Its length in seconds.
    pub duration: f32,
    /// The distance in scene units that its root travelled, if that was removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root_motion: Option<f64>,
}

impl Step for EditClips {
    const NAME: &'static str = "clip";
    type Report = EditClipsReport;

    fn needs(&self) -> Needs {
        Needs::keeping_colliders()
    }

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Self::Report> {
        let scene = &mut asset.scene;
        let mut chosen = Selection::of_clips(scene, &self.clips)?;
        if scene.clips.is_empty() && self.split.is_empty() {
            context.warnings.add(Code::Skipped, "it has no clips");
            return Ok(EditClipsReport::default());
        }
        let before = Counts::of(scene);
        let seconds = |moment: Moment| match moment {
            Moment::Seconds(seconds) => seconds as f32,
            Moment::Frame(frame) => (frame / context.input.read.fps) as f32,
        };
        if let Some(range) = self.trim {
            for number in chosen.numbers(scene.clips.len()) {
                scene.clips[number] = edit_clips::trimmed(&scene.clips[number], range.map(seconds))?;
            }
        }
        if !self.split.is_empty() {
            chosen = self.split(scene, &chosen, seconds)?;
            context.warn_of_stale_indices(scene);
        }
        let numbers = Vec::from_iter(chosen.numbers(scene.clips.len()));
        let travels = if self.remove_root_motion { edit_clips::remove_root_motion(scene, &chosen) } else { Vec::new() };
        if let Some(factor) = self.speed {
            for &number in &numbers {
                edit_clips::change_speed(&mut scene.clips[number], factor)?;
            }
        }
        let max_error = self.reduce.map(|tolerance| reduce::reduce(scene, &chosen, tolerance)).transpose()?;

        let clips = numbers.iter().enumerate().map(|(index, &number)| {
            let clip = &scene.clips[number];
            EditedClip { name: clip.name.clone(), duration: clip.duration(), root_motion: travels.get(index).copied() }
        });
        Ok(EditClipsReport { clips: clips.collect(), before, after: Counts::of(scene), max_error })
    }
}

impl EditClips {
    /// Replaces the one `chosen` clip by its parts, and returns those.
    fn split(&self, scene: &mut Scene, chosen: &Selection, seconds: impl Fn(Moment) -> f32) -> Result<Selection> {
        let numbers = Vec::from_iter(chosen.numbers(scene.clips.len()));
        let [number] = numbers[..] else {
            let message = format!("one clip can be split, and there are {}", counted(numbers.len(), "clip"));
            return Err(Error::refused(message).with_remedy(Remedy::Use(Setting::Animation)));
        };
        let source = scene.clips.remove(number);
        for (index, (name, range)) in self.split.iter().enumerate() {
            if scene.clips.iter().any(|clip| clip.name == *name) {
                return Err(Error::refused(format!("there would be two clips called '{name}'")));
            }
            let mut part = edit_clips::trimmed(&source, range.map(&seconds))?;
            part.name.clone_from(name);
            scene.clips.insert(number + index, part);
        }
        Ok(Selection::range(number..number + self.split.len()))
    }
}
