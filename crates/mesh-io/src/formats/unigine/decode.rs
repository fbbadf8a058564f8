//! Converts records to a scene. Bone `i` becomes node `i`, and each surface becomes a mesh and a
//! node with its name.

use mesh_core::glam::{DQuat, DVec3, Vec3, Vec4};
use mesh_core::{
    Aabb, Bounds, Carried, Clip, LocalTransform, Mesh, Morph, Node, NodeId, Scene, Skin, SkinId, Sphere, Stream,
    Surface, Trs, Weights,
};

use super::record::{BoneRecord, BoundsRecord, FileRecord, Pose, SurfaceRecord, TargetRecord, Version, WeightRecord};
use super::{clip, frame, split};
use crate::{Error, Result, decode_text};

/// The stored value of a skin weight of 1.
pub const FULL_WEIGHT: f32 = 65535.0;

/// A scene that holds only `bones`, each at its entry of `poses`.
pub fn skeleton(bones: &[BoneRecord], poses: impl Iterator<Item = Pose>) -> Result<Scene> {
    let mut scene = Scene { nodes: bones.iter().zip(poses).map(node).collect(), ..Scene::default() };
    for (index, bone) in bones.iter().enumerate().filter(|(_, bone)| bone.parent != -1) {
        let parent = usize::try_from(bone.parent).ok().and_then(|parent| scene.nodes.get_mut(parent));
        let missing =
            || Error::invalid(format!("its parent, bone {}, does not exist", bone.parent)).at(format!("bone {index}"));
        parent.ok_or_else(missing)?.children.push(NodeId(index));
    }
    if let Some(bone) = scene.find_misplaced_node() {
        return Err(Error::invalid("its ancestors form a cycle").at(format!("bone {bone}")));
    }
    Ok(scene)
}

pub fn scene(file: FileRecord, fps: f64) -> Result<Scene> {
    let mut scene = skeleton(&file.bones, file.bones.iter().map(|bone| bone.pose))?;
    for record in &file.clips {
        let channels = clip::decode(record, record.rate.map_or(fps, f64::from))?;
        scene.clips.push(Clip { name: name(&record.name), channels, carried: Carried::new(record.clone()) });
    }
    if file.version == Version::Anim(12) {
        // This version stores no rest pose, so the first frame is used as one.
        for (bone, channel) in scene.clips[0].channels.iter().filter_map(|channel| Some((channel.node?, channel))) {
            if let LocalTransform::Trs(trs) = &mut scene.nodes[bone].transform {
                channel.pose(0.0, trs);
            }
        }
    }
    if !file.bind_poses.is_empty() {
        scene.skins.push(split::skin_bound_at(&file.bones, &file.bind_poses)?);
    } else if !file.bones.is_empty() {
        scene.skins.push(Skin::bound_at(scene.nodes.ids().collect(), &scene.world_transforms()));
    }
    for surface in file.surfaces.iter().map(surface) {
        let skin = (surface.weights.is_some() && !file.bones.is_empty()).then_some(SkinId(0));
        let node = scene.add_mesh(Mesh { name: surface.name.clone(), surfaces: vec![surface], ..Mesh::default() });
        scene.nodes[node].skin = skin;
    }
    scene.stored_bounds = Some(bounds(file.bounds));
    scene.carried = Carried::new(file);
    Ok(scene)
}

pub fn name(bytes: &[u8]) -> String {
    decode_text(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

fn bounds(record: BoundsRecord) -> Bounds {
    let vector = |at: usize| Vec3::from_slice(&record[at..]);
    Bounds { aabb: Aabb { min: vector(0), max: vector(3) }, sphere: Sphere { center: vector(6), radius: record[9] } }
}

fn node((bone, pose): (&BoneRecord, Pose)) -> Node {
    let pose = pose.map(f64::from);
    let trs = Trs {
        translation: DVec3::from_slice(&pose),
        rotation: DQuat::from_slice(&pose[3..]),
        scale: DVec3::from_slice(&pose[7..]),
    };
    Node {
        name: name(&bone.name),
        transform: LocalTransform::Trs(trs),
        carried: Carried::new(bone.clone()),
        ..Node::default()
    }
}

fn surface(record: &SurfaceRecord) -> Surface {
    let base = &record.targets[0];
    let single_index =
        base.positions.len() == base.frames.len() && record.coordinate_indices == record.triangle_indices;
    let mut uv_sets = record.uvs.to_vec();
    while uv_sets.pop_if(|set| set.is_empty()).is_some() {}
    let colors = record.colors.map(|color| Vec4::from(color.map(f32::from)) / 255.0);
    let weights = (!record.weights.is_empty()).then(|| Weights {
        per_position: 4,
        bones: record.weights.iter().flat_map(|weight| weight.bones).collect(),
        values: record.weights.iter().flat_map(weight_values).collect(),
    });
    Surface {
        name: name(&record.name),
        positions: base.positions.clone(),
        weights,
        position_indices: record.coordinate_indices.clone(),
        normals: base.frames.map(|packed| frame::decode(packed, record.short_frames).0),
        tangents: base.frames.map(|packed| frame::decode(packed, record.short_frames).1),
        uv_sets,
        color_sets: if colors.is_empty() { Vec::new() } else { vec![colors] },
        vertex_indices: (!single_index).then(|| record.triangle_indices.clone()),
        morphs: record.targets[1..].iter().map(|target| morph(record, target)).collect(),
        stored_bounds: Some(bounds(record.bounds)),
        carried: Carried::new(record.clone()),
        ..Surface::default()
    }
}

pub fn weight_values(record: &WeightRecord) -> [f32; 4] {
    record.weights.map(|weight| f32::from(weight) / FULL_WEIGHT)
}

/// Converts a morph target from the file's absolute values to offsets from the base shape.
pub fn morph(surface: &SurfaceRecord, target: &TargetRecord) -> Morph {
    let base = &surface.targets[0];
    let frame_offsets = |part: fn((Vec3, Vec4)) -> Vec3| -> Stream<Vec3> {
        let decode = |&packed: &[i16; 4]| part(frame::decode(packed, surface.short_frames));
        target.frames.iter().zip(base.frames.iter()).map(|(moved, base)| decode(moved) - decode(base)).collect()
    };
    Morph {
        name: name(&target.name),
        positions: target.positions.iter().zip(base.positions.iter()).map(|(moved, base)| moved - base).collect(),
        normals: frame_offsets(|(normal, _)| normal),
        tangents: frame_offsets(|(_, tangent)| tangent.truncate()),
        custom: Vec::new(),
    }
}
