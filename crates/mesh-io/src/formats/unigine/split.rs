//! Data of the split formats, which keep mesh, skeleton and clip in separate files: a bind pose
//! that differs from the rest pose, a link to a skeleton file, and that file's tables.

use glam::{DAffine3, Vec3};
use mesh_core::{Code, NodeId, Scene, Skin, Trs, Warnings, inverse_or_identity};

use super::record::{BoneRecord, FileRecord, Link, Pose, Tables, Version};
use super::wire::{AppendWire, ReadWire};
use super::{decode, encode};
use crate::Result;
use crate::binary::Reader;

pub fn parse_link(reader: &mut Reader) -> Result<Link> {
    Ok(Link { guid: reader.long_name()?, path: reader.long_name()? })
}

pub fn emit_link(out: &mut Vec<u8>, link: &Link) {
    out.long_counted(&link.guid);
    out.long_counted(&link.path);
}

pub fn parse_tables(reader: &mut Reader) -> Result<Tables> {
    let mut tables = Tables::default();
    for list in &mut tables.profiles {
        // Each entry takes at least its two 4-byte counts.
        for _ in 0..reader.long_count(8, "the number of masks or profiles")? {
            list.push((reader.long_name()?, reader.long_counted("the length of a mask or a profile")?));
        }
    }
    tables.retargeting = reader.long_counted("the number of retargeting modes")?;
    Ok(tables)
}

pub fn emit_tables(out: &mut Vec<u8>, tables: &Tables) {
    for list in &tables.profiles {
        out.long_count(list.len());
        for (name, values) in list {
            out.long_counted(name);
            out.long_counted(values);
        }
    }
    out.long_counted(&tables.retargeting);
}

/// The skin whose bind pose is `poses`.
pub fn skin_bound_at(bones: &[BoneRecord], poses: &[Pose]) -> Result<Skin> {
    let worlds = decode::skeleton(bones, poses.iter().copied())?.world_transforms();
    Ok(Skin::bound_at((0..bones.len()).map(NodeId).collect(), &worlds))
}

/// The local bind pose of each bone: the pose in which the scene's skin does not deform the mesh.
pub fn bind_poses(scene: &Scene, bones: &[BoneRecord], old: Option<&FileRecord>) -> Vec<Pose> {
    let Some(skin) = scene.skins.first() else { return Vec::new() };
    let fits = |poses: &Vec<Pose>| {
        poses.len() == bones.len()
            && skin_bound_at(bones, poses).is_ok_and(|bound| bound.inverse_binds == skin.inverse_binds)
    };
    if let Some(old) = old.map(|old| old.bind_poses.clone()).filter(fits) {
        return old;
    }
    if skin.matrices(&scene.world_transforms()).iter().all(|matrix| *matrix == DAffine3::IDENTITY) {
        return bones.iter().map(|bone| bone.pose).collect();
    }
    let local = |(bone, inverse_bind): (&BoneRecord, &DAffine3)| {
        let to_parent = usize::try_from(bone.parent).map_or(DAffine3::IDENTITY, |parent| skin.inverse_binds[parent]);
        encode::pose(Trs::nearest_to(&(to_parent * inverse_or_identity(inverse_bind))))
    };
    bones.iter().zip(&skin.inverse_binds).map(local).collect()
}

/// Copies the link and the tables from `old` to `new`, if its version holds them and they still fit
/// its bones. Warns about the rest.
pub fn carry_over(old: &FileRecord, new: &mut FileRecord, warnings: &mut Warnings) {
    let version = new.version;
    let pairs = || old.bones.iter().zip(&new.bones);
    let same_tree = old.bones.len() == new.bones.len() && pairs().all(|(old, new)| old.parent == new.parent);
    let length = |bone: &BoneRecord| Vec3::from_slice(&bone.pose).length();
    let same_lengths = pairs().all(|(old, new)| (length(old) - length(new)).abs() <= 1e-6 * length(old));
    let same_names = pairs().all(|(old, new)| old.name == new.name);

    if version.has_link() {
        new.link = old.link.clone();
        if new.link.is_set() && !(same_tree && same_names) {
            let path = decode::name(&new.link.path);
            warnings.add(Code::Suspicious, format!("its bones changed, and may no longer fit its skeleton '{path}'"));
        }
    }
    if version == Version::Anim(12) {
        new.root_motion = old.root_motion;
    }
    if matches!(version, Version::Skeleton(_)) && same_tree {
        new.tables.profiles = old.tables.profiles.clone();
        new.tables.retargeting = if same_lengths { old.tables.retargeting.clone() } else { Vec::new() };
    }
    let kept = mesh_core::Carry::contents(new);
    let lost: Vec<String> = mesh_core::Carry::contents(old).into_iter().filter(|kind| !kept.contains(kind)).collect();
    if !lost.is_empty() {
        let cause = if version == old.version {
            "the changed bones no longer fit".into()
        } else {
            format!("{version} cannot hold")
        };
        warnings.add(Code::LostData, format!("{cause} {}", lost.join(", ")));
    }
}
