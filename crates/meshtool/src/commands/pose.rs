//! `meshtool pose`

use glam::{DQuat, DVec4};
use mesh_core::counted;
use mesh_ops::animation::pose::Override;
use mesh_pipeline::Stage;
use mesh_pipeline::steps::{self, PoseChoice};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::values;

pub const ENTRY: Entry = Entry::of::<Pose>(
    "pose",
    Writes::Always,
    "Bake skinning, morph targets and node animation into a static mesh, or move the joints of a robot",
    "meshtool pose hero.glb --animation Walk --time 0.5 -o statue.obj",
);

#[derive(clap::Args)]
struct Pose {
    #[command(flatten)]
    pose: PoseFlags,
    /// Write every frame of the animation, as STEM.0000.EXT and so on
    #[arg(long, conflicts_with_all = ["time", "frame", "rest"])]
    all_frames: bool,
    /// Give this morph target this weight, or 1 (repeatable)
    #[arg(long, value_name = "NAME[=WEIGHT]", value_parser = values::weighted_name)]
    morph: Vec<(String, f64)>,
}

/// The flags that choose a pose.
#[derive(clap::Args)]
pub struct PoseFlags {
    /// The animation with this name, glob or index [default: the only one]
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// The time in the animation [default: 0]
    #[arg(long, value_name = "SECONDS", value_parser = values::not_negative)]
    time: Option<f64>,
    /// The frame of the animation, from 0, at --fps
    #[arg(long, value_name = "N", conflicts_with = "time")]
    frame: Option<u32>,
    /// Start from the bind pose
    #[arg(long, conflicts_with_all = ["animation", "time", "frame"])]
    rest: bool,
    /// Set a bone's translation, rotation or scale, as in Head:rotation=0,45,0; += adds to the first two (repeatable)
    #[arg(long, value_name = "NAME:PART=VALUE", value_parser = bone_override)]
    bone: Vec<(String, Override)>,
    /// Set a robot's joint, in radians or metres, or in degrees as in elbow=90deg (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::joint_value)]
    joint: Vec<(String, f64)>,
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
    pub fn choice(&self) -> PoseChoice {
        PoseChoice {
            animation: self.animation.clone(),
            time: self.time,
            frame: self.frame,
            bind_pose: self.rest,
            bones: self.bone.clone(),
            joints: self.joint.clone(),
        }
    }

    pub fn are_given(&self) -> bool {
        self.choice().names_clip() || self.rest || !self.bone.is_empty() || !self.joint.is_empty()
    }
}

impl Command for Pose {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let all_frames = self.all_frames;
        let step = steps::Pose { pose: self.pose.choice(), morphs: self.morph.clone(), all_frames };
        let describe = move |report: &steps::PoseReport| {
            if all_frames { vec![counted(report.frames, "frame")] } else { Vec::new() }
        };
        Ok(Stage::described(step, describe).into())
    }
}
