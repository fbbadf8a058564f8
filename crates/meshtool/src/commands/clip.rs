//! `meshtool clip`

use mesh_ops::Length;
use mesh_ops::animation::reduce::Counts;
use mesh_pipeline::Stage;
use mesh_pipeline::steps::{EditClips, EditClipsReport, Moment};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::values;
use crate::text::wording::three_digits;

pub const ENTRY: Entry = Entry::of::<Clip>(
    "clip",
    Writes::Always,
    "Trim or split animations, remove their root motion, change their speed and reduce their keys, in that order",
    "meshtool clip hero.glb --split idle=0,2 --split walk=2,3.5 --reduce 0.05% -o out/hero.glb",
);

const ACTIONS: [&str; 5] = ["trim", "split", "root_motion", "speed", "reduce"];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").args(ACTIONS).required(true).multiple(true))]
struct Clip {
    /// Keep only this part, and move it to begin at 0. Times are seconds, or frames such as 12f
    #[arg(long, value_name = "START,END", value_parser = range, conflicts_with = "split")]
    trim: Option<[Moment; 2]>,
    /// Replace the clip by this named part of it (repeatable)
    #[arg(long, value_name = "NAME=START,END", value_parser = named_range)]
    split: Vec<(String, [Moment; 2])>,
    /// What to do with the horizontal travel of a character
    #[arg(long, value_name = "ACTION")]
    root_motion: Option<RootMotion>,
    /// Play this many times as fast
    #[arg(long, value_name = "FACTOR", value_parser = values::positive)]
    speed: Option<f64>,
    /// Drop keys while no vertex moves farther than this, in scene units or as a percentage of the bounding-box
    /// diagonal
    #[arg(long, value_name = "LENGTH", value_parser = values::length)]
    reduce: Option<Length>,
    /// Only the clips with this name, glob or index (repeatable)
    #[arg(long, value_name = "GLOB")]
    animation: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum RootMotion {
    /// Take it out, so that the character walks on the spot
    Remove,
}

fn moment(text: &str) -> Result<Moment, String> {
    Ok(match text.trim().strip_suffix('f') {
        Some(frame) => Moment::Frame(values::not_negative(frame)?),
        None => Moment::Seconds(values::not_negative(text)?),
    })
}

fn range(text: &str) -> Result<[Moment; 2], String> {
    let (start, end) = text.split_once(',').ok_or("it takes a start and an end, with a comma between them")?;
    match [moment(start)?, moment(end)?] {
        [Moment::Seconds(start), Moment::Seconds(end)] | [Moment::Frame(start), Moment::Frame(end)] if start >= end => {
            Err("the end must come after the start".to_owned())
        }
        range => Ok(range),
    }
}

fn named_range(text: &str) -> Result<(String, [Moment; 2]), String> {
    let (name, times) =
        text.rsplit_once('=').filter(|(name, _)| !name.is_empty()).ok_or("it must be NAME=START,END")?;
    Ok((name.to_owned(), range(times)?))
}

impl Command for Clip {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let step = EditClips {
            clips: self.animation.clone(),
            trim: self.trim,
            split: self.split.clone(),
            remove_root_motion: self.root_motion == Some(RootMotion::Remove),
            speed: self.speed,
            reduce: self.reduce,
        };
        let lists_clips =
            step.trim.is_some() || !step.split.is_empty() || step.speed.is_some() || step.remove_root_motion;
        Ok(Stage::described(step, move |report| describe(report, lists_clips)).into())
    }
}

/// The sizes of clips before and after an edit, as text.
pub fn count_changes(before: Counts, after: Counts) -> String {
    format!("channels {} -> {}, keys {} -> {}", before.channels, after.channels, before.keys, after.keys)
}

fn describe(report: &EditClipsReport, lists_clips: bool) -> Vec<String> {
    let mut lines = vec![count_changes(report.before, report.after)];
    if let Some(error) = report.max_error {
        lines[0] += &format!(", max error {}", three_digits(error as f32));
    }
    if lists_clips {
        for clip in &report.clips {
            let travel = clip.root_motion.map(|it| format!(", root motion of {} removed", three_digits(it as f32)));
            lines.push(format!("'{}': {} s{}", clip.name, three_digits(clip.duration), travel.unwrap_or_default()));
        }
    }
    lines
}
