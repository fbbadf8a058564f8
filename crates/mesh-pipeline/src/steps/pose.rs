//! The step that bakes a pose, or every frame of a clip, into static meshes.

use mesh_core::{Code, Remedy, Scene, Setting, Warnings, counted};
use mesh_ops::Selection;
use mesh_ops::animation::pose::{self, Base, Override};

use crate::{Asset, Context, Error, ErrorKind, Needs, Parts, Result, Step};

/// Against the limit on frames, one that gets a file of its own counts as this many.
const FRAMES_PER_FILE: usize = 10;

/// The number in a frame's name has at least this many digits.
const FRAME_DIGITS: usize = 4;

/// Which pose the nodes are to have. The default is the one that the scene stores.
#[derive(Clone, Debug, Default)]
pub struct PoseChoice {
    /// The pattern of a clip. It may be left out where there is only one.
    pub animation: Option<String>,
    /// The time in that clip, in seconds.
    pub time: Option<f64>,
    /// The frame of that clip, from 0, at the input's frame rate.
    pub frame: Option<u32>,
    /// Whether to start from the bind pose.
    pub bind_pose: bool,
    /// Changes to single bones, each with the pattern of its bone.
    pub bones: Vec<(String, Override)>,
    /// Patterns of a robot's joints, each with their value in radians or in units.
    pub joints: Vec<(String, f64)>,
}

impl PoseChoice {
    /// Whether it takes the pose from a clip.
    pub fn names_clip(&self) -> bool {
        self.animation.is_some() || self.time.is_some() || self.frame.is_some()
    }

    /// The index of the one clip that is meant.
    fn clip(&self, scene: &Scene) -> Result<usize> {
        /// How many clips the error names.
        const EXAMPLES: usize = 8;
        if scene.clips.is_empty() {
            return Err(
                Error::new(ErrorKind::NoMatch, "it has no clips").with_remedy(Remedy::Use(Setting::AttachClips))
            );
        }
        let chosen = Vec::from_iter(Selection::of_clips(scene, self.animation.as_slice())?.numbers(scene.clips.len()));
        if let [clip] = chosen[..] {
            return Ok(clip);
        }
        let names =
            Vec::from_iter(chosen.iter().take(EXAMPLES).map(|&clip| format!("{clip} '{}'", scene.clips[clip].name)));
        let message = format!("several clips could be meant, such as {}", names.join(", "));
        Err(Error::refused(message).with_remedy(Remedy::Use(Setting::Animation)))
    }

    pub(super) fn resolve(&self, scene: &Scene, context: &mut Context) -> Result<pose::Pose> {
        /// A time may pass the last frame by this fraction of a frame, as rounding makes it.
        const FRAME_SLACK: f64 = 0.01;
        let mut base = if self.bind_pose { Base::Rest } else { Base::Stored };
        if self.names_clip() {
            let index = self.clip(scene)?;
            let fps = context.input.read.fps;
            let clip = &scene.clips[index];
            let time = self.time.unwrap_or(f64::from(self.frame.unwrap_or(0)) / fps);
            if time * fps > clip.frame_count(fps).saturating_sub(1) as f64 + FRAME_SLACK {
                let length = format!("{:.3} s, or {}", clip.duration(), counted(clip.frame_count(fps), "frame"));
                context.warnings.add(Code::Suspicious, format!("the clip lasts {length}, so its last pose is taken"));
            }
            base = Base::Clip(index, time as f32);
        }
        mesh_ops::robot::joints::warn_of_limits(scene, &self.joints, context.warnings)?;
        Ok(pose::Pose { base, bones: self.bones.clone(), joints: self.joints.clone(), morphs: Vec::new() })
    }
}

/// Bakes skinning, morph targets and node animation into static meshes.
#[derive(Clone, Debug, Default)]
pub struct Pose {
    /// How the nodes stand.
    pub pose: PoseChoice,
    /// Patterns of morph targets, each with the weight to give it.
    pub morphs: Vec<(String, f64)>,
    /// Whether every frame of the clip becomes a part, in place of the main result.
    pub all_frames: bool,
}

/// What [`Pose`] baked.
#[derive(Debug, serde::Serialize)]
pub struct PoseReport {
    /// The name of the clip, if the pose is from one.
    pub animation: Option<String>,
    /// The time in that clip, in seconds; `None` for all frames.
    pub time: Option<f32>,
    /// The number of results.
    pub frames: usize,
}

impl Step for Pose {
    const NAME: &'static str = "pose";
    type Report = PoseReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<PoseReport> {
        if asset.scene.has_colliders() && !asset.scene.is_robot() {
            return Err(Error::refused("its colliders would not follow the pose; pose it before cooking"));
        }
        let wanted = pose::Pose { morphs: self.morphs.clone(), ..self.pose.resolve(&asset.scene, context)? };
        context.warn_of_unmoved_data(&asset.scene);
        if self.all_frames {
            return split_into_frames(asset, self.pose.clip(&asset.scene)?, wanted, context);
        }
        let mut report = PoseReport { animation: None, time: None, frames: 1 };
        if let Base::Clip(clip, time) = wanted.base {
            report.animation = Some(asset.scene.clips[clip].name.clone());
            report.time = Some(time);
        }
        pose::pose(&mut asset.scene, &wanted, context.warnings)?;
        Ok(report)
    }

    fn needs(&self) -> Needs {
        Needs { parts: if self.all_frames { Parts::Instead } else { Parts::None }, ..Needs::default() }
    }
}

fn split_into_frames(asset: &mut Asset, clip: usize, wanted: pose::Pose, context: &mut Context) -> Result<PoseReport> {
    let scene = std::mem::take(&mut asset.scene);
    let fps = context.input.read.fps;
    let frames = scene.clips[clip].frame_count(fps).max(1);
    let report = PoseReport { animation: Some(scene.clips[clip].name.clone()), time: None, frames };
    let max_files = scene.limits.frames / FRAMES_PER_FILE;
    if frames > max_files {
        let message =
            format!("{frames} frames are past the limit of {max_files} files, a tenth of the limit on frames");
        let error = Error::too_large(message).with_remedy(Remedy::Lower(Setting::Fps));
        return Err(error.with_remedy(Remedy::Raise(Setting::MaxFrames)));
    }
    let digits = (frames - 1).to_string().len().max(FRAME_DIGITS);
    let names = (0..frames).map(|frame| format!("{frame:0digits$}")).collect();
    let make_frame = move |frame: usize, warnings: &mut Warnings| {
        let mut posed = scene.clone();
        let base = Base::Clip(clip, (frame as f64 / fps) as f32);
        pose::pose(&mut posed, &pose::Pose { base, ..wanted.clone() }, warnings)?;
        Ok(posed)
    };
    asset.split_into(names, make_frame, context.warnings)?;
    Ok(report)
}
