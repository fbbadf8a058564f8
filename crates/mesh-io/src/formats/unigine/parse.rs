//! Bytes to records.

use mesh_core::glam::Vec3;
use mesh_core::{Code, Stream, Warnings};
use mesh_geom::parallel::Jobs;

use super::record::{
    BoneRecord, ClipRecord, DEFAULT_LIGHTMAP, FileRecord, IDENTITY_POSE, Pose, SurfaceRecord, TargetRecord, Version,
    WeightRecord,
};
use super::wire::Cursor;
use super::{clip, split};
use crate::budget::Budget;
use crate::{Error, ErrorKind, Result};

/// The counts that ms14 and later keep in a surface's header.
#[derive(Default)]
struct HeaderCounts {
    indices: [usize; 2],
    positions: Vec<usize>,
}

pub fn file(bytes: &[u8], budget: &Budget, warnings: &mut Warnings) -> Result<FileRecord> {
    let cursor = &mut Cursor::new(bytes);
    let version = identifier(cursor)?;
    let mut file = FileRecord::new(version);
    if version.has_blobs() {
        file.leaf_size = cursor.size("the tree's leaf size")?;
    }
    if version.has_bounds() {
        file.bounds = cursor.value("the bounds")?;
    }
    let bone_count = match version {
        _ if version.is_split() => cursor.long_count(3, "the bone count")?,
        _ if version.has_bones() => cursor.count(43, "the bone count")?,
        _ => 0,
    };
    for _ in 0..bone_count {
        let (name, parent) = (cursor.name()?, cursor.value("a bone's parent")?);
        file.bones.push(BoneRecord { name, parent, pose: IDENTITY_POSE });
    }
    match version {
        Version::Skinned(_) => skinned(cursor, &mut file, budget)?,
        Version::Skeleton(_) => skeleton(cursor, &mut file)?,
        Version::Anim(12) => linked_clip(cursor, &mut file)?,
        Version::Mesh(_) | Version::Anim(_) => whole(cursor, &mut file, budget)?,
    }
    tag(cursor, version)?;
    if cursor.left() > 0 {
        warnings.add_at(
            Code::IgnoredInput,
            cursor.place(),
            format!("{} bytes follow the end of the file", cursor.left()),
        );
    }
    Ok(file)
}

/// What follows the bones in a file that holds its own skeleton.
fn whole(cursor: &mut Cursor, file: &mut FileRecord, budget: &Budget) -> Result<()> {
    let version = file.version;
    let mut clip_names = list(cursor, version.has_named_clips(), 4, "the clip count", Cursor::name)?;
    if version == Version::Anim(11) {
        clip_names.push(vec![0]);
    }
    let headers = headers(cursor, file)?;
    bone_poses(cursor, file)?;
    for name in clip_names {
        let bones = clip::parse_bones(cursor, file.bones.len())?;
        file.clips.push(clip::parse_frames(cursor, name, version.clip_encoding(), bones)?);
    }
    surfaces(cursor, file, headers, budget)
}

fn skinned(cursor: &mut Cursor, file: &mut FileRecord, budget: &Budget) -> Result<()> {
    let bone_count = file.bones.len();
    let wrong =
        |cursor: &Cursor, count, kind| cursor.error(format!("there are {count} {kind} poses for {bone_count} bones"));
    match cursor.long_count(size_of::<Pose>(), "the number of bind poses")? {
        count if count == bone_count => bone_poses(cursor, file)?,
        count => return Err(wrong(cursor, count, "bind")),
    }
    file.bind_poses = file.bones.iter().map(|bone| bone.pose).collect();
    match cursor.long_count(size_of::<Pose>(), "the number of rest poses")? {
        count if count == bone_count => bone_poses(cursor, file)?,
        0 => file.omits_rest_poses = true,
        count => return Err(wrong(cursor, count, "rest")),
    }
    file.link = split::parse_link(cursor)?;
    let headers = headers(cursor, file)?;
    surfaces(cursor, file, headers, budget)
}

fn skeleton(cursor: &mut Cursor, file: &mut FileRecord) -> Result<()> {
    bone_poses(cursor, file)?;
    tag(cursor, file.version)?;
    file.tables = split::parse_tables(cursor)?;
    Ok(())
}

fn linked_clip(cursor: &mut Cursor, file: &mut FileRecord) -> Result<()> {
    file.link = split::parse_link(cursor)?;
    let bones = clip::parse_bones(cursor, file.bones.len())?;
    let rate: i32 = cursor.value("the frame rate")?;
    if rate <= 0 {
        return Err(cursor.error(format!("the frame rate cannot be {rate}")));
    }
    file.root_motion = cursor.value("the root motion flag")?;
    tag(cursor, file.version)?;
    let clip = clip::parse_frames(cursor, vec![0], file.version.clip_encoding(), bones)?;
    file.clips.push(ClipRecord { rate: Some(rate), ..clip });
    Ok(())
}

fn bone_poses(cursor: &mut Cursor, file: &mut FileRecord) -> Result<()> {
    for bone in &mut file.bones {
        bone.pose = cursor.value("a bone's transform")?;
        if !bone.pose.iter().all(|number| number.is_finite()) {
            return Err(cursor.error("a bone's transform is not finite"));
        }
    }
    Ok(())
}

/// The surfaces' headers, and what else there is up to the first tag.
fn headers(cursor: &mut Cursor, file: &mut FileRecord) -> Result<Vec<(SurfaceRecord, HeaderCounts)>> {
    let version = file.version;
    let headers = list(cursor, version.has_surfaces(), 42, "the surface count", |cursor| header(cursor, version))?;
    if version.has_blobs() {
        file.memory_estimate = cursor.value("the memory estimate")?;
    }
    tag(cursor, version)?;
    Ok(headers)
}

fn surfaces(
    cursor: &mut Cursor,
    file: &mut FileRecord,
    mut surfaces: Vec<(SurfaceRecord, HeaderCounts)>,
    budget: &Budget,
) -> Result<()> {
    let (version, bones) = (file.version, file.bones.len());
    if version.has_blobs() {
        blobs(cursor, version, &mut surfaces, bones, budget)?;
    } else {
        surfaces.iter_mut().try_for_each(|(surface, _)| geometry(cursor, version, surface, None, bones))?;
    }
    file.surfaces = surfaces.into_iter().map(|(surface, _)| surface).collect();
    Ok(())
}

fn identifier(cursor: &mut Cursor) -> Result<Version> {
    let number = |tens: u8, ones: u8| (tens - b'0') * 10 + (ones - b'0');
    match cursor.value::<[u8; 4]>("the identifier")? {
        [b'm', b's', tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Version::Mesh(number(tens, ones)).supported(),
        [b'a', b'n', tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Version::Anim(number(tens, ones)).supported(),
        [b's', b'k', tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Version::Skinned(number(tens, ones)).supported(),
        [b's', b'n', tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Version::Skeleton(number(tens, ones)).supported(),
        _ => Err(Error::new(ErrorKind::UnknownFormat, "this is no UNIGINE file: it does not start like ms12 or an11")),
    }
    .map_err(|error| error.at("byte 0"))
}

fn tag(cursor: &mut Cursor, version: Version) -> Result<()> {
    let place = cursor.place();
    if cursor.take(4, "the tag that ends a section")? != version.to_string().as_bytes() {
        return Err(Error::invalid(format!("the file is damaged: a section does not end with '{version}'")).at(place));
    }
    Ok(())
}

fn list<'a, T>(
    cursor: &mut Cursor<'a>,
    present: bool,
    least_size: usize,
    what: &str,
    mut item: impl FnMut(&mut Cursor<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let count = if present { cursor.count(least_size, what)? } else { 0 };
    (0..count).map(|_| item(cursor)).collect()
}

fn header(cursor: &mut Cursor, version: Version) -> Result<(SurfaceRecord, HeaderCounts)> {
    let name = cursor.name()?;
    let lightmap = if version.has_lightmaps() { cursor.value("the lightmap settings")? } else { DEFAULT_LIGHTMAP };
    let mut counts = HeaderCounts::default();
    if version.has_blobs() {
        counts.indices = [cursor.size("an index count")?, cursor.size("an index count")?];
    }
    let bounds = cursor.value("a surface's bounds")?;
    let target_count = if version.has_bones() { cursor.count(2, "the morph target count")? } else { 1 };
    if target_count == 0 {
        return Err(cursor.error("a surface has no base shape"));
    }
    let mut targets = Vec::new();
    for _ in 0..target_count {
        let name = if version.has_bones() { cursor.name()? } else { vec![0] };
        targets.push(TargetRecord { name, ..TargetRecord::default() });
        if version.has_blobs() {
            counts.positions.push(cursor.size("the position count")?);
        }
    }
    let short_frames = version.has_short_frames();
    Ok((SurfaceRecord { name, lightmap, bounds, short_frames, targets, ..SurfaceRecord::default() }, counts))
}

fn blobs(
    cursor: &mut Cursor,
    version: Version,
    surfaces: &mut [(SurfaceRecord, HeaderCounts)],
    bones: usize,
    budget: &Budget,
) -> Result<()> {
    let blobs = surfaces.iter().map(|_| Ok((cursor.position(), cursor.blob(budget)?))).collect::<Result<Vec<_>>>()?;
    tag(cursor, version)?;
    if version.has_collision() {
        for (surface, _) in surfaces.iter_mut() {
            surface.collision = Some(cursor.blob(budget)?);
        }
        tag(cursor, version)?;
    }
    cursor.array::<u64>(surfaces.len(), "the table of offsets")?;

    let results = surfaces.iter_mut().zip(blobs).par_map(|((surface, counts), (start, blob))| {
        let raw = blob.unpack().map_err(|error| error.at(format!("byte {start}")))?;
        let cursor = &mut Cursor::in_blob(&raw, start);
        geometry(cursor, version, surface, Some(counts), bones)?;
        surface.geometry = Some(blob);
        if cursor.left() > 0 { Err(cursor.error("the block is longer than its geometry")) } else { Ok(()) }
    });
    results.collect()
}

fn geometry(
    cursor: &mut Cursor,
    version: Version,
    surface: &mut SurfaceRecord,
    counts: Option<&HeaderCounts>,
    bone_count: usize,
) -> Result<()> {
    for (index, target) in surface.targets.iter_mut().enumerate() {
        let positions: Vec<Vec3> = match counts {
            Some(counts) => cursor.array(counts.positions[index], "the list of positions")?,
            None => cursor.counted("the position count")?,
        };
        if let Some(bad) = positions.iter().position(|position| !position.is_finite()) {
            return Err(cursor.error(format!("position {bad} of the list that ends here is not finite")));
        }
        target.positions = positions.into();
        target.frames = frames(cursor, version)?;
    }
    let sizes = |target: &TargetRecord| [target.positions.len(), target.frames.len()];
    let [positions, vertices] = sizes(&surface.targets[0]);
    if surface.targets.iter().any(|target| sizes(target) != [positions, vertices]) {
        return Err(cursor.error("a morph target differs in size from its base shape"));
    }

    if version.has_bones() {
        let count = stream_length(cursor, positions, "the weight count")?;
        surface.weights = (0..count).map(|_| weight(cursor, bone_count)).collect::<Result<_>>()?;
    }
    for uvs in &mut surface.uvs {
        let count = stream_length(cursor, vertices, "the UV count")?;
        *uvs = cursor.array(count, "the list of UVs")?.into();
    }
    let count = stream_length(cursor, vertices, "the colour count")?;
    surface.colors = cursor.array(count, "the list of colours")?.into();

    let limits = [positions, vertices];
    if let Some(counts) = counts {
        let fixed_size: usize = (0..2).map(|list| counts.indices[list] * index_size(limits[list])).sum();
        surface.compact_indices = fixed_size != cursor.left();
    }
    let mut list = |list: usize| {
        let count = counts.map_or_else(|| cursor.size("an index count"), |counts| Ok(counts.indices[list]))?;
        indices(cursor, count, limits[list], surface.compact_indices)
    };
    let (coordinate_indices, triangle_indices) = (list(0)?, list(1)?);
    if coordinate_indices.len() != triangle_indices.len() || !coordinate_indices.len().is_multiple_of(3) {
        return Err(cursor.error("the two index lists do not hold the same number of whole triangles"));
    }
    (surface.coordinate_indices, surface.triangle_indices) = (coordinate_indices, triangle_indices);
    Ok(())
}

/// The length of a stream that is either empty or `full`.
fn stream_length(cursor: &mut Cursor, full: usize, what: &str) -> Result<usize> {
    match cursor.size(what)? {
        count if count == 0 || count == full => Ok(count),
        count => Err(cursor.error(format!("{what} is {count}, where 0 or {full} was due"))),
    }
}

fn frames(cursor: &mut Cursor, version: Version) -> Result<Stream<[i16; 4]>> {
    if !version.has_short_frames() {
        return Ok(cursor.counted("the frame count")?.into());
    }
    let widen = |bytes: [u8; 7]| {
        let [x, y, z] = bytemuck::pod_read_unaligned::<[i16; 3]>(&bytes[..6]);
        [x, y, z, i16::from(bytes[6] as i8)]
    };
    Ok(cursor.counted("the frame count")?.into_iter().map(widen).collect())
}

fn weight(cursor: &mut Cursor, bone_count: usize) -> Result<WeightRecord> {
    let mut record = WeightRecord { count: cursor.value("a weight")?, ..WeightRecord::default() };
    if record.count > 4 {
        return Err(cursor.error(format!("a position has {} weights, and 4 is the most", record.count)));
    }
    for slot in 0..usize::from(record.count) {
        let [bone, weight] = cursor.value::<[u16; 2]>("a weight")?;
        if weight != 0 && usize::from(bone) >= bone_count {
            return Err(cursor.error(format!("a weight names bone {}, and there are {bone_count}", bone as i16)));
        }
        (record.bones[slot], record.weights[slot]) = (bone, weight);
    }
    Ok(record)
}

/// Bytes in an index into an array of `limit` entries.
pub fn index_size(limit: usize) -> usize {
    match limit {
        ..256 => 1,
        256..65536 => 2,
        _ => 4,
    }
}

fn indices(cursor: &mut Cursor, count: usize, limit: usize, compact: bool) -> Result<Stream<u32>> {
    const WHAT: &str = "an index list";
    let indices: Vec<u32> = match index_size(limit) {
        1 => cursor.take(count, WHAT)?.iter().map(|&index| index.into()).collect(),
        2 => cursor.array::<u16>(count, WHAT)?.into_iter().map(u32::from).collect(),
        _ if compact => (0..count).map(|_| Ok(cursor.size("an index")? as u32)).collect::<Result<_>>()?,
        _ => cursor.array(count, WHAT)?,
    };
    match indices.iter().max() {
        Some(&most) if most as usize >= limit => {
            Err(cursor.error(format!("the list that ends here holds index {most}, into an array of {limit}")))
        }
        _ => Ok(indices.into()),
    }
}
