use anyhow::bail;
use glam::{DQuat, DVec4};
use mesh_core::{Code, counted};
use mesh_ops::Selection;
use mesh_ops::animation::pose::{self, Base, Override};

use super::{Entry, Operation, Summary, Writes};
use crate::job::Job;
use crate::problem::Problem;
use crate::values;

pub const ENTRY: Entry = Entry::of::<Pose>(
    "pose",
    Writes::Always,
    "Bake skinning, morph targets and node animation into a static mesh",
    "meshtool pose hero.glb --animation Walk --time 0.5 -o statue.obj",
);

/// Against the limit on frames, one that gets a file of its own counts as this many.
const FRAMES_PER_FILE: usize = 10;

#[derive(clap::Args)]
struct Pose {
    #[command(flatten)]
    pose: PoseFlags,
    /// Write every frame of the clip, as STEM.0000.EXT and so on
    #[arg(long, conflicts_with_all = ["time", "frame", "rest"])]
    all_frames: bool,
    /// Give this morph target this weight, or 1 (repeatable)
    #[arg(long, value_name = "NAME[=WEIGHT]", value_parser = values::weighted_name)]
    morph: Vec<(String, f64)>,
}

/// The flags that say how the nodes stand.
#[derive(clap::Args)]
pub struct PoseFlags {
    /// The clip with this name, glob or number [default: the only one]
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// The time in the clip [default: 0]
    #[arg(long, value_name = "SECONDS", value_parser = values::not_negative)]
    time: Option<f64>,
    /// The frame of the clip, from 0, at --fps
    #[arg(long, value_name = "N", conflicts_with = "time")]
    frame: Option<u32>,
    /// Start from the bind pose
    #[arg(long, conflicts_with_all = ["animation", "time", "frame"])]
    rest: bool,
    /// Set a bone's translation, rotation or scale, as in Head:rotation=0,45,0; += adds to the first two (repeatable)
    #[arg(long, value_name = "NAME:PART=VALUE", value_parser = bone_override)]
    bone: Vec<(String, Override)>,
}

fn rotation(text: &str) -> Result<DQuat, String> {
    match values::list(text)?[..] {
        [x, y, z] => Some(DQuat::from_mat3(&mesh_ops::hierarchy::transform::rotation_from_degrees([x, y, z].into()))),
        [x, y, z, w] => DVec4::new(x, y, z, w).try_normalize().map(DQuat::from_vec4),
        _ => None,
    }
    .ok_or_else(|| "a rotation is degrees about X,Y,Z, or a quaternion X,Y,Z,W".to_owned())
}

fn bone_override(text: &str) -> Result<(String, Override), String> {
    let form = || "it is NAME:translation=X,Y,Z, NAME:rotation=X,Y,Z or NAME:scale=X,Y,Z".to_owned();
    let (target, value) = text.rsplit_once('=').ok_or_else(form)?;
    let (name, part) = target.rsplit_once(':').ok_or_else(form)?;
    let change = match part {
        "translation" => Override::Translation(values::point(value)?),
        "translation+" => Override::Shift(values::point(value)?),
        "rotation" => Override::Rotation(rotation(value)?),
        "rotation+" => Override::Turn(rotation(value)?),
        "scale" => Override::Scale(values::factors(value)?),
        _ => return Err(form()),
    };
    Ok((name.to_owned(), change))
}

impl PoseFlags {
    fn names_clip(&self) -> bool {
        self.animation.is_some() || self.time.is_some() || self.frame.is_some()
    }

    pub fn are_given(&self) -> bool {
        self.names_clip() || self.rest || !self.bone.is_empty()
    }

    fn clip(&self, job: &Job) -> anyhow::Result<usize> {
        let clips = &job.scene.clips;
        if clips.is_empty() {
            bail!(Problem::new("no-match", "it has no clips; --attach-anim adds those of another file"));
        }
        let chosen: Vec<usize> =
            Selection::of_clips(&job.scene, self.animation.as_slice())?.numbers(clips.len()).collect();
        if let [clip] = chosen[..] {
            return Ok(clip);
        }
        let names: Vec<String> = chosen.iter().take(8).map(|&clip| format!("{clip} '{}'", clips[clip].name)).collect();
        bail!(Problem::new("refused", format!("--animation must choose one clip, such as {}", names.join(", "))))
    }

    pub fn resolve(&self, job: &mut Job) -> anyhow::Result<pose::Pose> {
        let mut base = if self.rest { Base::Rest } else { Base::Stored };
        if self.names_clip() {
            let (number, fps) = (self.clip(job)?, job.settings.read.fps);
            let (clip, time) =
                (&job.scene.clips[number], self.time.unwrap_or(f64::from(self.frame.unwrap_or(0)) / fps));
            if time * fps > clip.frame_count(fps).saturating_sub(1) as f64 + 0.01 {
                let length = format!("{:.3} s, or {}", clip.duration(), counted(clip.frame_count(fps), "frame"));
                job.warnings.add(Code::Suspicious, format!("the clip lasts {length}, so its last pose is taken"));
            }
            base = Base::Clip(number, time as f32);
        }
        Ok(pose::Pose { base, bones: self.bone.clone(), morphs: Vec::new() })
    }
}

#[derive(serde::Serialize)]
struct Report {
    animation: Option<String>,
    time: Option<f32>,
    frames: usize,
}

impl Operation for Pose {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let wanted = pose::Pose { morphs: self.morph.clone(), ..self.pose.resolve(job)? };
        job.warn_of_opaque_data();
        if !self.all_frames {
            let at = if let Base::Clip(clip, time) = wanted.base {
                Some((job.scene.clips[clip].name.clone(), time))
            } else {
                None
            };
            pose::pose(&mut job.scene, &wanted, job.warnings)?;
            let (animation, time) = at.unzip();
            return Summary::new(&Report { animation, time, frames: 1 }, None);
        }
        let (clip, fps, scene) = (self.pose.clip(job)?, job.settings.read.fps, job.scene.clone());
        let (animation, frames) = (Some(scene.clips[clip].name.clone()), scene.clips[clip].frame_count(fps).max(1));
        let most = scene.limits.frames / FRAMES_PER_FILE;
        if frames > most {
            let way_out = "lower --fps, or raise --max-frames, of which it is a tenth";
            bail!(Problem::new("too-large", format!("{frames} frames are past the limit of {most} files; {way_out}")));
        }
        let digits = (frames - 1).to_string().len().max(4);
        let make = move |frame: usize, warnings: &mut _| {
            let (mut scene, base) = (scene.clone(), Base::Clip(clip, (frame as f64 / fps) as f32));
            pose::pose(&mut scene, &pose::Pose { base, ..wanted.clone() }, warnings).map(|()| scene)
        };
        job.write_as_series((0..frames).map(|frame| format!("{frame:0digits$}")).collect(), Box::new(make))?;
        Summary::new(&Report { animation, time: None, frames }, [format!("{} at {fps} fps", counted(frames, "frame"))])
    }

    fn makes_parts(&self) -> bool {
        self.all_frames
    }

    fn makes_only_parts(&self) -> bool {
        self.all_frames
    }
}
