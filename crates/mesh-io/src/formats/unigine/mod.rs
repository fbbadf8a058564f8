//! UNIGINE `.mesh` (ms10 to ms15), `.anim` (an10 to an12), `.mesh_skinned` (sk10) and `.skeleton` (sn10).
//! `layout.md` here has the layouts.
//!
//! Bytes are parsed into *records*, which hold the file's own numbers, and records are decoded into
//! the scene. Each record is kept in the `carried` data of the object made from it. When the scene
//! is encoded again, any stored value that still decodes to what the scene holds is reused, so an
//! unedited file comes back byte for byte.

mod clip;
mod collision;
mod decode;
mod emit;
mod encode;
mod frame;
mod missed_keys;
mod parse;
mod record;
mod split;
mod wire;

use mesh_core::{Axis, Capabilities, Scene, Space, UniqueNames, Warnings};

use crate::budget::Budget;
use crate::formats::description::Description;
use crate::formats::detect::{Confidence, Head};
use crate::sink::file_name_part;
use crate::{Contents, Error, ErrorKind, ReadOptions, Result, Sink, WriteOptions};
use record::{FileRecord, Version};

const FAMILY: &str = "unigine";

pub const MESH: Description = Description {
    space: Space::meters(Axis::Z),
    recognize: |head| has_identifier(head, b"ms"),
    read: Some(|source, _, options, warnings| read(&source.all()?, options, warnings)),
    capabilities: Some(mesh_capabilities),
    write: Ok(write_mesh),
    ..Description::new("mesh", &["mesh"])
};

pub const MESH_SKINNED: Description = Description {
    name: "mesh_skinned",
    extensions: &["mesh_skinned"],
    recognize: |head| has_identifier(head, b"sk"),
    capabilities: Some(|_, _| SKINNED_CAPABILITIES),
    write: Ok(write_skinned),
    ..MESH
};

pub const ANIM: Description = Description {
    name: "anim",
    extensions: &["anim"],
    contents: Contents::Companion,
    recognize: |head| has_identifier(head, b"an"),
    capabilities: Some(|_, _| ANIM_CAPABILITIES),
    write: Ok(write_anim),
    writes_many_files: true,
    ..MESH
};

pub const SKELETON: Description = Description {
    name: "skeleton",
    extensions: &["skeleton"],
    contents: Contents::Companion,
    recognize: |head| has_identifier(head, b"sn"),
    capabilities: Some(|_, _| SKELETON_CAPABILITIES),
    write: Ok(write_skeleton),
    ..MESH
};

/// A file starts with two letters for its kind and two digits for its version, as in "ms12".
fn has_identifier(head: &Head, kind: &[u8; 2]) -> Confidence {
    Confidence::Signature.when(matches!(head.bytes.strip_prefix(kind), Some([b'0'..=b'9', b'0'..=b'9', ..])))
}

pub const ANIM_CAPABILITIES: Capabilities =
    Capabilities { geometry: false, influences: 4, clips: true, ..Capabilities::triangles_only(".anim", FAMILY) };

pub const SKELETON_CAPABILITIES: Capabilities =
    Capabilities { name: ".skeleton", rest_pose: true, clips: false, ..ANIM_CAPABILITIES };

const STATIC_CAPABILITIES: Capabilities = Capabilities {
    normals: true,
    tangents: true,
    uv_sets: 2,
    color_sets: 1,
    color_alpha: true,
    stored_bounds: true,
    needs_frames: true,
    ..Capabilities::triangles_only(".mesh", FAMILY)
};

pub const SKINNED_CAPABILITIES: Capabilities =
    Capabilities { name: ".mesh_skinned", morphs: true, influences: 4, rest_pose: true, ..STATIC_CAPABILITIES };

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
        name,
        morphs: version.has_bones(),
        influences: if version.has_bones() { 4 } else { 0 },
        clips: version.has_named_clips(),
        ..STATIC_CAPABILITIES
    }
}

pub fn read(bytes: &[u8], options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    decode::scene(parse::file(bytes, &Budget::for_stored(bytes.len() as u64, &options.limits), warnings)?, options.fps)
}

pub fn write_mesh(scene: &Scene, sink: &mut dyn Sink, options: &WriteOptions, warnings: &mut Warnings) -> Result<()> {
    let version = mesh_version(scene, options).supported()?;
    if version.has_named_clips() {
        clip::require_within_limit(scene, options.fps)?;
    }
    let file = encode::file(scene, &scene.clips, version, options.fps, warnings)?;
    Ok(sink.main()?.write_all(&emit::file(&file))?)
}

/// Writes a `.mesh_skinned`, and also `STEM.skeleton` if the mesh does not yet link to a skeleton
/// file.
pub fn write_skinned(
    scene: &Scene,
    sink: &mut dyn Sink,
    options: &WriteOptions,
    warnings: &mut Warnings,
) -> Result<()> {
    let mut file = encode::file(scene, &[], Version::Skinned(10), options.fps, warnings)?;
    let is_new = source_version(scene) != Some(file.version) && !file.link.is_set() && !file.bones.is_empty();
    if is_new && let Some((_, stem)) = sink.location() {
        file.link.path = encode::name(&format!("{stem}.skeleton"), None);
        let skeleton = FileRecord { bones: file.bones.clone(), ..FileRecord::new(Version::Skeleton(10)) };
        sink.part("skeleton")?.write_all(&emit::file(&skeleton))?;
    }
    Ok(sink.main()?.write_all(&emit::file(&file))?)
}

pub fn write_skeleton(
    scene: &Scene,
    sink: &mut dyn Sink,
    options: &WriteOptions,
    warnings: &mut Warnings,
) -> Result<()> {
    let file = encode::file(scene, &[], Version::Skeleton(10), options.fps, warnings)?;
    if file.bones.is_empty() && source_version(scene) != Some(file.version) {
        return Err(Error::new(ErrorKind::CannotHold, "there are no bones to write to .skeleton"));
    }
    Ok(sink.main()?.write_all(&emit::file(&file))?)
}

/// One clip goes to the main file, and several to `STEM.CLIP.anim` each.
pub fn write_anim(scene: &Scene, sink: &mut dyn Sink, options: &WriteOptions, warnings: &mut Warnings) -> Result<()> {
    let kept = source_version(scene).filter(|version| matches!(version, Version::Anim(_)));
    let new = if source_version(scene).is_some_and(Version::is_split) { 12 } else { 11 };
    let version = options.anim_version.map(Version::Anim).or(kept).unwrap_or(Version::Anim(new)).supported()?;
    clip::require_within_limit(scene, options.fps)?;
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

/// The identifier of the UNIGINE file that `scene` was read from, such as "ms12".
pub fn unigine_version(scene: &Scene) -> Option<String> {
    source_version(scene).map(|version| version.to_string())
}
