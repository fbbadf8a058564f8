//! Serializes records to bytes.

use super::parse::index_size;
use super::record::{ClipEncoding, ClipRecord, FileRecord, Pose, SurfaceRecord, Version};
use super::split;
use super::wire::AppendWire;
use crate::binary::Append;

pub fn file(file: &FileRecord) -> Vec<u8> {
    let version = file.version;
    let tag = version.to_string().into_bytes();
    let mut out = tag.clone();
    if version.has_blobs() {
        out.count(file.leaf_size);
    }
    if version.has_bounds() {
        out.value(file.bounds);
    }
    if version.is_split() {
        out.long_count(file.bones.len());
    } else if version.has_bones() {
        out.count(file.bones.len());
    }
    for bone in &file.bones {
        out.counted(&bone.name);
        out.value(bone.parent);
    }
    let poses: Vec<Pose> = file.bones.iter().map(|bone| bone.pose).collect();
    match version {
        Version::Skinned(_) => {
            out.long_counted(&file.bind_poses);
            out.long_counted(if file.omits_rest_poses { &[][..] } else { &poses });
            split::emit_link(&mut out, &file.link);
            headers(&mut out, file, &tag);
            surfaces(&mut out, file, &tag);
        }
        Version::Skeleton(_) => {
            out.array(&poses);
            out.array(&tag);
            split::emit_tables(&mut out, &file.tables);
        }
        Version::Anim(12) => {
            split::emit_link(&mut out, &file.link);
            for clip in &file.clips {
                out.counted(&clip.bones);
                out.value(clip.rate.unwrap_or_default());
                out.value(file.root_motion);
                out.array(&tag);
                frames(&mut out, clip);
            }
        }
        Version::Mesh(_) | Version::Anim(_) => {
            if version.has_named_clips() {
                out.count(file.clips.len());
                for clip in &file.clips {
                    out.counted(&clip.name);
                }
            }
            headers(&mut out, file, &tag);
            out.array(&poses);
            for clip in &file.clips {
                out.counted(&clip.bones);
                frames(&mut out, clip);
            }
            surfaces(&mut out, file, &tag);
        }
    }
    out.array(&tag);
    out
}

/// Writes the surface headers, the memory estimate and the tag that ends the first section.
fn headers(out: &mut Vec<u8>, file: &FileRecord, tag: &[u8]) {
    if file.version.has_surfaces() {
        out.count(file.surfaces.len());
        for surface in &file.surfaces {
            header(out, surface, file.version);
        }
    }
    if file.version.has_blobs() {
        out.value(file.memory_estimate);
    }
    out.array(tag);
}

fn surfaces(out: &mut Vec<u8>, file: &FileRecord, tag: &[u8]) {
    if !file.version.has_blobs() {
        for surface in &file.surfaces {
            geometry(out, surface, file.version);
        }
        return;
    }
    let mut offsets = Vec::new();
    for blob in file.surfaces.iter().flat_map(|surface| &surface.geometry) {
        offsets.push(out.len() as u64);
        out.blob(blob);
    }
    out.array(tag);
    if file.version.has_collision() {
        for blob in file.surfaces.iter().flat_map(|surface| &surface.collision) {
            out.blob(blob);
        }
        out.array(tag);
    }
    out.array(&offsets);
}

fn header(out: &mut Vec<u8>, surface: &SurfaceRecord, version: Version) {
    out.counted(&surface.name);
    if version.has_lightmaps() {
        out.value(surface.lightmap);
    }
    if version.has_blobs() {
        out.count(surface.coordinate_indices.len());
        out.count(surface.triangle_indices.len());
    }
    out.value(surface.bounds);
    if version.has_bones() {
        out.count(surface.targets.len());
    }
    for target in &surface.targets {
        if version.has_bones() {
            out.counted(&target.name);
        }
        if version.has_blobs() {
            out.count(target.positions.len());
        }
    }
}

fn frames(out: &mut Vec<u8>, clip: &ClipRecord) {
    if clip.encoding == ClipEncoding::Quantized {
        out.value(clip.ranges);
    }
    if clip.encoding != ClipEncoding::Floats {
        out.value(clip.used_components);
    }
    out.count(clip.frame_count);
    out.array(&clip.frames);
}

pub fn geometry(out: &mut Vec<u8>, surface: &SurfaceRecord, version: Version) {
    for target in &surface.targets {
        if !version.has_blobs() {
            out.count(target.positions.len());
        }
        out.array(&target.positions);
        if version.has_short_frames() {
            out.count(target.frames.len());
            for &[x, y, z, sign] in target.frames.iter() {
                out.value([x, y, z]);
                out.value(sign as i8);
            }
        } else {
            out.counted(&target.frames);
        }
    }
    if version.has_bones() {
        out.count(surface.weights.len());
        for record in surface.weights.iter() {
            out.value(record.count);
            for slot in 0..usize::from(record.count) {
                out.value([record.bones[slot], record.weights[slot]]);
            }
        }
    }
    for uvs in &surface.uvs {
        out.counted(uvs);
    }
    out.counted(&surface.colors);

    let base = &surface.targets[0];
    for (indices, limit) in
        [(&surface.coordinate_indices, base.positions.len()), (&surface.triangle_indices, base.frames.len())]
    {
        if !version.has_blobs() {
            out.count(indices.len());
        }
        match index_size(limit) {
            1 => out.extend(indices.iter().map(|&index| index as u8)),
            2 => {
                for &index in indices.iter() {
                    out.value(index as u16);
                }
            }
            _ if surface.compact_indices => {
                for &index in indices.iter() {
                    out.int(index.into());
                }
            }
            _ => out.array(indices),
        }
    }
}
