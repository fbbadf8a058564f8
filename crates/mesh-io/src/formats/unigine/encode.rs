//! Converts a scene to records. A value from the source file is reused if it still decodes to what
//! the scene holds.

use std::sync::OnceLock;

use foldhash::HashMap;
use mesh_core::glam::{Vec3, Vec4};
use mesh_core::{Bounds, Clip, Code, Morph, NodeId, Scene, Stream, Surface, UniqueNames, Warnings, Weights};
use mesh_geom::GRAIN;
use mesh_geom::parallel::Jobs;
use rayon::prelude::*;

use super::decode::{self, FULL_WEIGHT};
use super::record::{
    Blob, BoneRecord, BoundsRecord, ClipRecord, DEFAULT_LEAF_SIZE, DEFAULT_LIGHTMAP, EMPTY_BOUNDS, FileRecord, Name,
    Pose, SurfaceRecord, TargetRecord, Version, WeightRecord,
};
use super::{clip, collision, emit, frame, missed_keys, split};
use crate::{Error, ErrorKind, Result};

pub fn file(scene: &Scene, clips: &[Clip], version: Version, fps: f64, warnings: &mut Warnings) -> Result<FileRecord> {
    let old = scene.carried.get::<FileRecord>();
    let bone_nodes = match scene.skins.first() {
        Some(skin) if version.has_bones() => &skin.bones[..],
        _ => &[],
    };
    if bone_nodes.len() > i16::MAX as usize {
        let message = format!("there are {} bones, and UNIGINE files hold {}", bone_nodes.len(), i16::MAX);
        return Err(Error::new(ErrorKind::CannotHold, message));
    }
    let mut bone_of = vec![None; scene.nodes.len()];
    for (bone, &node) in (0..).zip(bone_nodes) {
        bone_of[node] = Some(bone);
    }

    let clips = if version.has_named_clips() || matches!(version, Version::Anim(_)) { clips } else { &[] };
    let given = clips.iter().map(|clip| (&clip.name, clip.carried.get::<ClipRecord>().map(|old| &old.name)));
    let bone_and_rest = |node: NodeId| Some(((*bone_of.get(node.index())?)?, scene.nodes[node].transform.trs()));
    let records = (clips.iter().zip(names(given, "clip")))
        .par_map(|(source, name)| clip::encode(source, name, version, fps, bone_and_rest))
        .collect::<Result<Vec<ClipRecord>>>()?;
    let size = if clips.is_empty() { 0.0 } else { missed_keys::size(scene) };
    for (clip, record) in clips.iter().zip(&records) {
        missed_keys::warn(size, clip, record.rate.map_or(fps, f64::from), warnings);
    }

    let sources: Vec<&Surface> = if version.has_surfaces() { scene.surfaces().collect() } else { Vec::new() };
    let given = sources.iter().map(|source| (&source.name, source.carried.get::<SurfaceRecord>().map(|old| &old.name)));
    let leaf_size = old.map_or(DEFAULT_LEAF_SIZE, |old| old.leaf_size);
    let surfaces: Vec<SurfaceRecord> = sources
        .iter()
        .zip(names(given, "surface"))
        .par_map(|(source, name)| surface(source, name, version, leaf_size))
        .collect();
    warn_of_losses(&sources, &surfaces, version, warnings);

    let same_blobs = |old: &&FileRecord| {
        let identity = |surface: &SurfaceRecord| surface.geometry.as_ref().map(|blob| blob.stored.identity());
        old.version == version && old.surfaces.iter().map(identity).eq(surfaces.iter().map(identity))
    };
    let memory_estimate = match old.filter(same_blobs) {
        Some(old) => old.memory_estimate,
        None => surfaces.iter().map(memory_estimate).sum(),
    };
    let bounds_apply = old.is_none_or(|old| old.version.has_surfaces() == version.has_surfaces());
    let stored_bounds = if bounds_apply { scene.stored_bounds } else { None };
    let bones = bones(scene, bone_nodes, &bone_of);
    let mut renamed =
        bone_nodes.iter().map(|&node| &scene.nodes[node].name).zip(bones.iter().map(|bone| decode::name(&bone.name)));
    if let Some((old, new)) = renamed.find(|(old, new)| !old.is_empty() && *old != new) {
        warnings.add(
            Code::Renamed,
            format!("clips find bones by name, so repeated ones are numbered, as '{old}' to '{new}'"),
        );
    }
    let mut shapes = surfaces.iter().flat_map(|surface| &surface.targets[1..]);
    let is_skinned = matches!(version, Version::Skinned(_));
    let bind_poses = if is_skinned { split::bind_poses(scene, &bones, old) } else { Vec::new() };
    let poses = || bones.iter().map(|bone| bone.pose);
    if !(poses().chain(bind_poses.iter().copied()).flatten().all(f32::is_finite)
        && shapes.all(|target| target.positions.iter().all(|position| position.is_finite())))
    {
        return Err(Error::new(ErrorKind::TooLarge, "a bone or a morph target is too large for 32-bit floats"));
    }
    let mut file = FileRecord {
        omits_rest_poses: old.is_some_and(|old| old.omits_rest_poses) && poses().eq(bind_poses.iter().copied()),
        bind_poses,
        leaf_size,
        bounds: bounds(stored_bounds, &sources),
        bones,
        clips: records,
        surfaces,
        memory_estimate,
        ..FileRecord::new(version)
    };
    if let Some(old) = old {
        split::carry_over(old, &mut file, warnings);
    }
    Ok(file)
}

fn warn_of_losses(sources: &[&Surface], records: &[SurfaceRecord], version: Version, warnings: &mut Warnings) {
    if !version.has_lightmaps() && records.iter().any(|record| !mesh_core::Carry::contents(record).is_empty()) {
        warnings.add(Code::LostData, format!("{version} cannot hold lightmap settings; .mesh does from version 12"));
    }
    let out_of_range = |color: &Vec4| color.min_element() < 0.0 || color.max_element() > 1.0;
    if sources.iter().filter_map(|surface| surface.color_sets.first()).any(|colors| colors.iter().any(out_of_range)) {
        warnings.add(Code::LostAttribute, ".mesh holds colours from 0 to 1, so others are clamped");
    }
}

pub fn name(text: &str, old: Option<&Name>) -> Name {
    match old.filter(|old| decode::name(old) == text) {
        Some(old) => old.clone(),
        None => text.replace('\0', "_").bytes().chain([0]).collect(),
    }
}

/// The engine finds things by name, so new names are made unique. Names from the source file stay
/// as they are.
fn names<'a>(given: impl Iterator<Item = (&'a String, Option<&'a Name>)> + Clone, kind: &str) -> Vec<Name> {
    let is_kept = |text: &str, old: Option<&Name>| old.is_some_and(|old| decode::name(old) == text);
    let mut unique = UniqueNames::default();
    for (text, old) in given.clone() {
        if is_kept(text, old) {
            unique.claim(text);
        }
    }
    let mut names = Vec::new();
    for (index, (text, old)) in given.enumerate() {
        names.push(if is_kept(text, old) {
            name(text, old)
        } else if text.is_empty() {
            name(&unique.claim(&format!("{kind}_{index}")), None)
        } else {
            name(&unique.claim(&text.replace('\0', "_")), None)
        });
    }
    names
}

fn bounds(stored: Option<Bounds>, surfaces: &[&Surface]) -> BoundsRecord {
    let fresh = || Bounds::of(&surfaces.iter().map(|surface| surface.used_positions()).collect::<Vec<_>>());
    stored.or_else(fresh).map_or(EMPTY_BOUNDS, |Bounds { aabb: mesh_core::Aabb { min, max }, sphere }| {
        [min.x, min.y, min.z, max.x, max.y, max.z, sphere.center.x, sphere.center.y, sphere.center.z, sphere.radius]
    })
}

pub fn pose(mesh_core::Trs { translation: t, rotation: r, scale: s }: mesh_core::Trs) -> Pose {
    [t.x, t.y, t.z, r.x, r.y, r.z, r.w, s.x, s.y, s.z].map(|number| number as f32)
}

fn bones(scene: &Scene, bone_nodes: &[NodeId], bone_of: &[Option<i16>]) -> Vec<BoneRecord> {
    let parents = scene.parents();
    let nodes = bone_nodes.iter().map(|&node| &scene.nodes[node]);
    let given = nodes.map(|node| (&node.name, node.carried.get::<BoneRecord>().map(|old| &old.name)));
    let bone = |(&node, name): (&NodeId, Name)| {
        let parent = parents[node].and_then(|parent| bone_of[parent]).unwrap_or(-1);
        BoneRecord { name, parent, pose: pose(scene.nodes[node].transform.trs()) }
    };
    bone_nodes.iter().zip(names(given, "bone")).map(bone).collect()
}

fn surface(surface: &Surface, surface_name: Name, version: Version, leaf_size: usize) -> SurfaceRecord {
    let old = surface.carried.get::<SurfaceRecord>();
    let short_frames = version.has_short_frames();
    let old_frames = old.filter(|old| old.short_frames == short_frames).map_or(&[][..], |old| &old.targets[0].frames);
    // Re-encoding a decoded frame may change its last bit, so the stored frame is reused. If
    // vertices were reordered, it is looked up by value.
    let key =
        |(normal, tangent): (Vec3, Vec4)| (normal.to_array().map(f32::to_bits), tangent.to_array().map(f32::to_bits));
    let by_value = OnceLock::<HashMap<_, _>>::new();
    let frames = per_vertex(surface, |vertex| {
        let (normal, tangent) = (surface.normals[vertex], surface.tangents[vertex]);
        let kept = old_frames.get(vertex).copied().filter(|&old| frame::decode(old, short_frames) == (normal, tangent));
        let kept = kept.or_else(|| {
            let all = || old_frames.iter().map(|&old| (key(frame::decode(old, short_frames)), old)).collect();
            by_value.get_or_init(all).get(&key((normal, tangent))).copied()
        });
        kept.unwrap_or_else(|| frame::encode(normal, tangent, short_frames))
    });
    let base_name = old.map_or(vec![0], |old| old.targets[0].name.clone());
    let mut targets = vec![TargetRecord { name: base_name, positions: surface.positions.clone(), frames }];
    let morphs = if version.has_bones() { &surface.morphs[..] } else { &[] };
    for (index, morph) in morphs.iter().enumerate() {
        let same_base = |old: &&SurfaceRecord| {
            let (old, new) = (&old.targets[0], &targets[0]);
            old.positions == new.positions && old.frames == new.frames
        };
        let kept = old
            .filter(same_base)
            .and_then(|old| old.targets.get(index + 1).filter(|target| decode::morph(old, target) == *morph));
        targets.push(kept.cloned().unwrap_or_else(|| target(surface, morph, index, short_frames)));
    }

    let colors = surface
        .color_sets
        .first()
        .map(|set| set.map(|color| (color * 255.0).round().to_array().map(|channel| channel as u8)));
    let mut record = SurfaceRecord {
        name: surface_name,
        lightmap: old.map_or(DEFAULT_LIGHTMAP, |old| old.lightmap),
        bounds: bounds(surface.stored_bounds, &[surface]),
        short_frames,
        targets,
        weights: surface
            .weights
            .as_ref()
            .map(|new| weights(new, old.map_or(&[], |old| &old.weights)))
            .unwrap_or_default(),
        uvs: [0, 1].map(|set| surface.uv_sets.get(set).cloned().unwrap_or_default()),
        colors: colors.unwrap_or_default(),
        coordinate_indices: surface.position_indices.clone(),
        triangle_indices: surface.corner_vertices().clone(),
        compact_indices: version.has_blobs() && old.is_some_and(|old| old.compact_indices),
        geometry: None,
        collision: None,
    };
    if version.has_blobs() {
        (record.geometry, record.collision) = rayon::join(
            || Some(geometry_blob(&record, old, version)),
            || version.has_collision().then(|| collision_blob(surface, old, leaf_size)),
        );
    }
    record
}

fn per_vertex(surface: &Surface, frame: impl Fn(usize) -> [i16; 4] + Sync + Send) -> Stream<[i16; 4]> {
    (0..surface.normals.len()).into_par_iter().with_min_len(GRAIN).map(frame).collect::<Vec<_>>().into()
}

fn target(surface: &Surface, morph: &Morph, index: usize, short_frames: bool) -> TargetRecord {
    let offset = |offsets: &[Vec3], row: usize| offsets.get(row).copied().unwrap_or_default();
    let mut positions = surface.positions.clone();
    positions.update(|row, position| position + offset(&morph.positions, row));
    let frames = per_vertex(surface, |row| {
        let tangent = surface.tangents[row] + offset(&morph.tangents, row).extend(0.0);
        frame::encode(surface.normals[row] + offset(&morph.normals, row), tangent, short_frames)
    });
    let name = if morph.name.is_empty() { name(&format!("target_{index}"), None) } else { name(&morph.name, None) };
    TargetRecord { name, positions, frames }
}

fn weights(weights: &Weights, old: &[WeightRecord]) -> Stream<WeightRecord> {
    let row = |position: usize| {
        let slots = position * weights.per_position..(position + 1) * weights.per_position;
        let unchanged = |old: &WeightRecord| {
            old.bones == weights.bones[slots.clone()] && decode::weight_values(old) == weights.values[slots.clone()]
        };
        old.get(position).copied().filter(unchanged).unwrap_or_else(|| quantize_weights(weights, position))
    };
    (0..weights.count()).into_par_iter().with_min_len(GRAIN).map(row).collect::<Vec<_>>().into()
}

/// Rounds running totals, so that the weights add up to exactly one.
fn quantize_weights(weights: &Weights, position: usize) -> WeightRecord {
    let influences = || weights.of(position).filter(|&(_, weight)| weight > 0.0).take(4);
    let total: f32 = influences().map(|(_, weight)| weight).sum();
    let mut record = WeightRecord::default();
    let mut running = 0.0;
    let mut assigned = 0;
    for (bone, weight) in influences() {
        running += weight;
        let rounded_total = (running / total * FULL_WEIGHT).round() as u16;
        if rounded_total > assigned {
            let slot = usize::from(record.count);
            record.bones[slot] = bone;
            record.weights[slot] = rounded_total - assigned;
            record.count += 1;
            assigned = rounded_total;
        }
    }
    record
}

/// LZ4 compressors differ in their output, so the source's block is reused if it unpacks to the
/// same bytes.
fn geometry_blob(record: &SurfaceRecord, old: Option<&SurfaceRecord>, version: Version) -> Blob {
    let mut raw = Vec::new();
    emit::geometry(&mut raw, record, version);
    let same = |old: &&Blob| old.raw_size == raw.len() && old.unpack().is_ok_and(|old| old[..] == raw);
    old.and_then(|old| old.geometry.as_ref()).filter(same).cloned().unwrap_or_else(|| Blob::pack(raw))
}

fn collision_blob(surface: &Surface, old: Option<&SurfaceRecord>, leaf_size: usize) -> Blob {
    let same = |old: &&SurfaceRecord| {
        old.targets[0].positions == surface.positions && old.coordinate_indices == surface.position_indices
    };
    let kept = old.filter(same).and_then(|old| old.collision.clone());
    kept.unwrap_or_else(|| Blob::pack(collision::build(&surface.positions, surface.triangles(), leaf_size)))
}

/// Bytes of engine memory for a surface. The engine's formula is unknown: the factors here are
/// fitted to its files, with about three tree nodes for every four triangles.
fn memory_estimate(surface: &SurfaceRecord) -> i64 {
    let targets: usize =
        surface.targets.iter().map(|target| 24 * target.positions.len() + 12 * target.frames.len()).sum();
    let triangles = surface.coordinate_indices.len() / 3;
    let uvs = 12 * surface.uvs[0].len() + 8 * surface.uvs[1].len();
    (330 + targets + uvs + 25 * triangles + 66 * (triangles * 3 / 4 + 1) + 28 * surface.weights.len()) as i64
}
