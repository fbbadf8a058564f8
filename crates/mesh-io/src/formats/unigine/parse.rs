//! Parses bytes into records, checking every count and index.

use mesh_core::glam::Vec3;
use mesh_core::{Code, Stream, Warnings};
use mesh_geom::parallel::Jobs;

use super::record::{
    BoneRecord, ClipRecord, DEFAULT_LIGHTMAP, FileRecord, IDENTITY_POSE, Pose, SurfaceRecord, TargetRecord, Version,
    WeightRecord,
};
use super::wire::ReadWire;
use super::{clip, split};
use crate::binary::Reader;
use crate::budget::Budget;
use crate::{Error, ErrorKind, Result};
// The fewest bytes that each kind of record takes. A count that the rest of the file cannot hold is
// refused.
const MIN_BONE_BYTES: usize = 43;
const MIN_SPLIT_BONE_BYTES: usize = 3;
const MIN_CLIP_BYTES: usize = 4;
const MIN_SURFACE_BYTES: usize = 42;
const MIN_TARGET_BYTES: usize = 2;

/// The counts that ms14 and later keep in a surface's header.
#[derive(Default)]
struct HeaderCounts {
    indices: [usize; 2],
    positions: Vec<usize>,
}

pub fn file(bytes: &[u8], budget: &Budget, warnings: &mut Warnings) -> Result<FileRecord> {
    let reader = &mut Reader::new(bytes);
    let version = identifier(reader)?;
    let mut file = FileRecord::new(version);
    if version.has_blobs() {
        file.leaf_size = reader.size("the tree's leaf size")?;
    }
    if version.has_bounds() {
        file.bounds = reader.value("the bounds")?;
    }
    let bone_count = match version {
        _ if version.is_split() => reader.long_count(MIN_SPLIT_BONE_BYTES, "the bone count")?,
        _ if version.has_bones() => reader.count(MIN_BONE_BYTES, "the bone count")?,
        _ => 0,
    };
    for _ in 0..bone_count {
        let name = reader.name()?;
        let parent = reader.value("a bone's parent")?;
        file.bones.push(BoneRecord { name, parent, pose: IDENTITY_POSE });
    }
    match version {
        Version::Skinned(_) => skinned(reader, &mut file, budget)?,
        Version::Skeleton(_) => skeleton(reader, &mut file)?,
        Version::Anim(12) => linked_clip(reader, &mut file)?,
        Version::Mesh(_) | Version::Anim(_) => self_contained(reader, &mut file, budget)?,
    }
    tag(reader, version)?;
    if reader.left() > 0 {
        warnings.add_at(
            Code::IgnoredInput,
            reader.place(),
            format!("{} bytes follow the end of the file", reader.left()),
        );
    }
    Ok(file)
}

/// Reads what follows the bones in a file that holds its own skeleton.
fn self_contained(reader: &mut Reader, file: &mut FileRecord, budget: &Budget) -> Result<()> {
    let version = file.version;
    let mut clip_names = list(reader, version.has_named_clips(), MIN_CLIP_BYTES, "the clip count", Reader::name)?;
    if version == Version::Anim(11) {
        clip_names.push(vec![0]);
    }
    let headers = headers(reader, file)?;
    bone_poses(reader, file)?;
    for name in clip_names {
        let bones = clip::parse_bones(reader, file.bones.len())?;
        file.clips.push(clip::parse_frames(reader, name, version.clip_encoding(), bones)?);
    }
    surfaces(reader, file, headers, budget)
}

fn skinned(reader: &mut Reader, file: &mut FileRecord, budget: &Budget) -> Result<()> {
    let bone_count = file.bones.len();
    let wrong =
        |reader: &Reader, count, kind| reader.error(format!("there are {count} {kind} poses for {bone_count} bones"));
    match reader.long_count(size_of::<Pose>(), "the number of bind poses")? {
        count if count == bone_count => bone_poses(reader, file)?,
        count => return Err(wrong(reader, count, "bind")),
    }
    file.bind_poses = file.bones.iter().map(|bone| bone.pose).collect();
    match reader.long_count(size_of::<Pose>(), "the number of rest poses")? {
        count if count == bone_count => bone_poses(reader, file)?,
        0 => file.omits_rest_poses = true,
        count => return Err(wrong(reader, count, "rest")),
    }
    file.link = split::parse_link(reader)?;
    let headers = headers(reader, file)?;
    surfaces(reader, file, headers, budget)
}

fn skeleton(reader: &mut Reader, file: &mut FileRecord) -> Result<()> {
    bone_poses(reader, file)?;
    tag(reader, file.version)?;
    file.tables = split::parse_tables(reader)?;
    Ok(())
}

fn linked_clip(reader: &mut Reader, file: &mut FileRecord) -> Result<()> {
    file.link = split::parse_link(reader)?;
    let bones = clip::parse_bones(reader, file.bones.len())?;
    let rate: i32 = reader.value("the frame rate")?;
    if rate <= 0 {
        return Err(reader.error(format!("the frame rate cannot be {rate}")));
    }
    file.root_motion = reader.value("the root motion flag")?;
    tag(reader, file.version)?;
    let clip = clip::parse_frames(reader, vec![0], file.version.clip_encoding(), bones)?;
    file.clips.push(ClipRecord { rate: Some(rate), ..clip });
    Ok(())
}

fn bone_poses(reader: &mut Reader, file: &mut FileRecord) -> Result<()> {
    for bone in &mut file.bones {
        bone.pose = reader.value("a bone's transform")?;
        if !bone.pose.iter().all(|number| number.is_finite()) {
            return Err(reader.error("a bone's transform is not finite"));
        }
    }
    Ok(())
}

/// Reads the surface headers, the memory estimate and the tag that ends the first section.
fn headers(reader: &mut Reader, file: &mut FileRecord) -> Result<Vec<(SurfaceRecord, HeaderCounts)>> {
    let version = file.version;
    let headers =
        list(reader, version.has_surfaces(), MIN_SURFACE_BYTES, "the surface count", |reader| header(reader, version))?;
    if version.has_blobs() {
        file.memory_estimate = reader.value("the memory estimate")?;
    }
    tag(reader, version)?;
    Ok(headers)
}

fn surfaces(
    reader: &mut Reader,
    file: &mut FileRecord,
    mut surfaces: Vec<(SurfaceRecord, HeaderCounts)>,
    budget: &Budget,
) -> Result<()> {
    let version = file.version;
    let bones = file.bones.len();
    if version.has_blobs() {
        blobs(reader, version, &mut surfaces, bones, budget)?;
    } else {
        for (surface, _) in &mut surfaces {
            geometry(reader, version, surface, None, bones)?;
        }
    }
    file.surfaces = surfaces.into_iter().map(|(surface, _)| surface).collect();
    Ok(())
}

fn identifier(reader: &mut Reader) -> Result<Version> {
    let number = |tens: u8, ones: u8| (tens - b'0') * 10 + (ones - b'0');
    match reader.value::<[u8; 4]>("the identifier")? {
        [b'm', b's', tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Version::Mesh(number(tens, ones)).supported(),
        [b'a', b'n', tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Version::Anim(number(tens, ones)).supported(),
        [b's', b'k', tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Version::Skinned(number(tens, ones)).supported(),
        [b's', b'n', tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Version::Skeleton(number(tens, ones)).supported(),
        _ => {
            Err(Error::new(ErrorKind::UnknownFormat, "this is not a UNIGINE file: it does not start like ms12 or an11"))
        }
    }
    .map_err(|error| error.at("byte 0"))
}

fn tag(reader: &mut Reader, version: Version) -> Result<()> {
    let place = reader.place();
    if reader.take(4, "the tag that ends a section")? != version.to_string().as_bytes() {
        return Err(Error::invalid(format!("the file is damaged: a section does not end with '{version}'")).at(place));
    }
    Ok(())
}

fn list<'a, T>(
    reader: &mut Reader<'a>,
    present: bool,
    min_size: usize,
    what: &str,
    mut item: impl FnMut(&mut Reader<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let count = if present { reader.count(min_size, what)? } else { 0 };
    (0..count).map(|_| item(reader)).collect()
}

fn header(reader: &mut Reader, version: Version) -> Result<(SurfaceRecord, HeaderCounts)> {
    let name = reader.name()?;
    let lightmap = if version.has_lightmaps() { reader.value("the lightmap settings")? } else { DEFAULT_LIGHTMAP };
    let mut counts = HeaderCounts::default();
    if version.has_blobs() {
        counts.indices = [reader.size("an index count")?, reader.size("an index count")?];
    }
    let bounds = reader.value("a surface's bounds")?;
    let target_count = if version.has_bones() { reader.count(MIN_TARGET_BYTES, "the morph target count")? } else { 1 };
    if target_count == 0 {
        return Err(reader.error("a surface has no base shape"));
    }
    let mut targets = Vec::new();
    for _ in 0..target_count {
        let name = if version.has_bones() { reader.name()? } else { vec![0] };
        targets.push(TargetRecord { name, ..TargetRecord::default() });
        if version.has_blobs() {
            counts.positions.push(reader.size("the position count")?);
        }
    }
    let short_frames = version.has_short_frames();
    Ok((SurfaceRecord { name, lightmap, bounds, short_frames, targets, ..SurfaceRecord::default() }, counts))
}

fn blobs(
    reader: &mut Reader,
    version: Version,
    surfaces: &mut [(SurfaceRecord, HeaderCounts)],
    bones: usize,
    budget: &Budget,
) -> Result<()> {
    let blobs = surfaces.iter().map(|_| Ok((reader.position(), reader.blob(budget)?))).collect::<Result<Vec<_>>>()?;
    tag(reader, version)?;
    if version.has_collision() {
        for (surface, _) in surfaces.iter_mut() {
            surface.collision = Some(reader.blob(budget)?);
        }
        tag(reader, version)?;
    }
    reader.array::<u64>(surfaces.len(), "the table of offsets")?;

    let results = surfaces.iter_mut().zip(blobs).par_map(|((surface, counts), (start, blob))| {
        let raw = blob.unpack().map_err(|error| error.at(format!("byte {start}")))?;
        let reader = &mut Reader::in_block(&raw, start);
        geometry(reader, version, surface, Some(counts), bones)?;
        surface.geometry = Some(blob);
        if reader.left() > 0 { Err(reader.error("the block is longer than its geometry")) } else { Ok(()) }
    });
    results.collect()
}

fn geometry(
    reader: &mut Reader,
    version: Version,
    surface: &mut SurfaceRecord,
    counts: Option<&HeaderCounts>,
    bone_count: usize,
) -> Result<()> {
    for (index, target) in surface.targets.iter_mut().enumerate() {
        let positions: Vec<Vec3> = match counts {
            Some(counts) => reader.array(counts.positions[index], "the list of positions")?,
            None => reader.counted("the position count")?,
        };
        if let Some(bad) = positions.iter().position(|position| !position.is_finite()) {
            return Err(reader.error(format!("position {bad} of the list that ends here is not finite")));
        }
        target.positions = positions.into();
        target.frames = frames(reader, version)?;
    }
    let sizes = |target: &TargetRecord| [target.positions.len(), target.frames.len()];
    let [positions, vertices] = sizes(&surface.targets[0]);
    if surface.targets.iter().any(|target| sizes(target) != [positions, vertices]) {
        return Err(reader.error("a morph target differs in size from its base shape"));
    }

    if version.has_bones() {
        let count = stream_length(reader, positions, "the weight count")?;
        surface.weights = (0..count).map(|_| weight(reader, bone_count)).collect::<Result<_>>()?;
    }
    for uvs in &mut surface.uvs {
        let count = stream_length(reader, vertices, "the UV count")?;
        *uvs = reader.array(count, "the list of UVs")?.into();
    }
    let count = stream_length(reader, vertices, "the colour count")?;
    surface.colors = reader.array(count, "the list of colours")?.into();

    let limits = [positions, vertices];
    if let Some(counts) = counts {
        let fixed_size: usize = (0..2).map(|list| counts.indices[list] * index_size(limits[list])).sum();
        surface.compact_indices = fixed_size != reader.left();
    }
    let mut list = |list: usize| {
        let count = counts.map_or_else(|| reader.size("an index count"), |counts| Ok(counts.indices[list]))?;
        indices(reader, count, limits[list], surface.compact_indices)
    };
    let (coordinate_indices, triangle_indices) = (list(0)?, list(1)?);
    if coordinate_indices.len() != triangle_indices.len() || !coordinate_indices.len().is_multiple_of(3) {
        return Err(reader.error("the two index lists do not hold the same number of whole triangles"));
    }
    surface.coordinate_indices = coordinate_indices;
    surface.triangle_indices = triangle_indices;
    Ok(())
}

/// Reads the length of an optional attribute, which must be 0 or `full`.
fn stream_length(reader: &mut Reader, full: usize, what: &str) -> Result<usize> {
    match reader.size(what)? {
        count if count == 0 || count == full => Ok(count),
        count => Err(reader.error(format!("{what} is {count}, but must be 0 or {full}"))),
    }
}

fn frames(reader: &mut Reader, version: Version) -> Result<Stream<[i16; 4]>> {
    if !version.has_short_frames() {
        return Ok(reader.counted("the frame count")?.into());
    }
    let widen = |bytes: [u8; 7]| {
        let [x, y, z] = bytemuck::pod_read_unaligned::<[i16; 3]>(&bytes[..6]);
        [x, y, z, i16::from(bytes[6] as i8)]
    };
    Ok(reader.counted("the frame count")?.into_iter().map(widen).collect())
}

fn weight(reader: &mut Reader, bone_count: usize) -> Result<WeightRecord> {
    let mut record = WeightRecord { count: reader.value("a weight")?, ..WeightRecord::default() };
    if record.count > 4 {
        return Err(reader.error(format!("a position has {} weights, but at most 4 are allowed", record.count)));
    }
    for slot in 0..usize::from(record.count) {
        let [bone, weight] = reader.value::<[u16; 2]>("a weight")?;
        if weight != 0 && usize::from(bone) >= bone_count {
            return Err(reader.error(format!("a weight names bone {}, and there are {bone_count}", bone as i16)));
        }
        record.bones[slot] = bone;
        record.weights[slot] = weight;
    }
    Ok(record)
}

/// The size in bytes of an index into an array of `limit` entries.
pub fn index_size(limit: usize) -> usize {
    match limit {
        ..256 => 1,
        256..65536 => 2,
        _ => 4,
    }
}

fn indices(reader: &mut Reader, count: usize, limit: usize, compact: bool) -> Result<Stream<u32>> {
    const WHAT: &str = "an index list";
    let indices: Vec<u32> = match index_size(limit) {
        4 if compact => (0..count).map(|_| Ok(reader.size("an index")? as u32)).collect::<Result<_>>()?,
        size => reader.unsigned_array(count, size, WHAT)?,
    };
    match indices.iter().max() {
        Some(&largest) if largest as usize >= limit => {
            Err(reader.error(format!("the list that ends here holds index {largest}, into an array of {limit}")))
        }
        _ => Ok(indices.into()),
    }
}
