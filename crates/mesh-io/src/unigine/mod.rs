//! UNIGINE `.mesh` (ms10 to ms15) and `.anim` (an10, an11). `docs/unigine.md` has the layouts.
//!
//! Bytes become *records*, which hold the file's own numbers, and records become the scene. Each record travels
//! with the object made from it. When the scene is encoded again, any old value that still decodes to what the model
//! holds is used in place of a new one, so an unedited file comes back byte for byte.

mod clip;
mod collision;
mod decode;
mod emit;
mod encode;
mod frame;
mod parse;
mod record;
mod wire;

use mesh_core::{Axis, Capabilities, Scene, UniqueNames, Warnings};

use crate::sink::file_name_part;
use crate::{Error, ErrorKind, ReadOptions, Result, Sink, WriteOptions};
use record::{FileRecord, Version};

const FAMILY: &str = "unigine";

pub const ANIM_CAPABILITIES: Capabilities = Capabilities {
    up: Some(Axis::Z),
    geometry: false,
    influences: 4,
    clips: true,
    ..Capabilities::triangles_only(".anim", FAMILY)
};

pub fn source_version(scene: &Scene) -> Option<Version> {
    scene.carried.get::<FileRecord>().map(|file| file.version)
}

fn mesh_version(scene: &Scene, options: &WriteOptions) -> Version {
    let kept = source_version(scene).filter(|version| matches!(version, Version::Mesh(_)));
    options.mesh_version.map(Version::Mesh).or(kept).unwrap_or(Version::Mesh(12))
}

pub fn mesh_capabilities(scene: &Scene, options: &WriteOptions) -> Capabilities {
    let version = mesh_version(scene, options);
    let name = match version {
        Version::Mesh(13) => ".mesh version 13",
        Version::Mesh(14) => ".mesh version 14",
        Version::Mesh(15) => ".mesh version 15",
        _ => ".mesh",
    };
    Capabilities {
        up: Some(Axis::Z),
        normals: true,
        tangents: true,
        uv_sets: 2,
        color_sets: 1,
        color_alpha: true,
        stored_bounds: true,
        morphs: version.has_bones(),
        influences: if version.has_bones() { 4 } else { 0 },
        clips: version.has_named_clips(),
        needs_frames: true,
        ..Capabilities::triangles_only(name, FAMILY)
    }
}

pub fn read(bytes: &[u8], options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    decode::scene(parse::file(bytes, warnings)?, options.fps)
}

pub fn write_mesh(scene: &Scene, sink: &mut dyn Sink, options: &WriteOptions, warnings: &mut Warnings) -> Result<()> {
    let version = mesh_version(scene, options).supported()?;
    let file = encode::file(scene, &scene.clips, version, options.fps, warnings)?;
    Ok(sink.main()?.write_all(&emit::file(&file))?)
}

/// One clip goes to the main file, and several to `STEM.CLIP.anim` each.
pub fn write_anim(scene: &Scene, sink: &mut dyn Sink, options: &WriteOptions, warnings: &mut Warnings) -> Result<()> {
    let kept = source_version(scene).filter(|version| matches!(version, Version::Anim(_)));
    let version = options.anim_version.map(Version::Anim).or(kept).unwrap_or(Version::Anim(11)).supported()?;
    let mut bytes = |clips| Ok::<_, Error>(emit::file(&encode::file(scene, clips, version, options.fps, warnings)?));
    if scene.clips.len() == 1 || (kept == Some(version) && version.has_named_clips()) {
        return Ok(sink.main()?.write_all(&bytes(&scene.clips)?)?);
    }
    if scene.clips.is_empty() {
        return Err(Error::new(
            ErrorKind::CannotHold,
            "there is no clip that moves a bone or a node to write to .anim",
        ));
    }
    let mut names = UniqueNames::ignoring_case();
    for (index, clip) in scene.clips.iter().enumerate() {
        let name = Some(file_name_part(&clip.name)).filter(|name| !name.is_empty()).unwrap_or(format!("clip_{index}"));
        sink.part(&format!("{}.anim", names.claim(&name)))?.write_all(&bytes(std::slice::from_ref(clip))?)?;
    }
    Ok(())
}
