//! `<skin>` controllers. The bind shape matrix goes into the inverse bind matrices, so the positions stay as stored.

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DVec3};
use mesh_core::{LocalTransform, Node, NodeId, Scene, Skin, SkinId, Weights, inverse_or_identity};

use super::document::{Document, Xml, id_in};
use super::nodes::Hierarchy;
use super::numbers::{NO_INDEX, are_finite};
use super::sources::{MATRIX_NUMBERS, Sources, input};
use super::transforms::row_major;
use crate::{Error, Result};

/// The name of the bone that holds still the positions which no joint moves.
const STATIC_BONE: &str = "bind_shape";

/// The joints of a skin, before an instance says which nodes they are.
pub struct Binding<'a> {
    element: Xml<'a>,
    /// The name of each joint, and its inverse bind matrix as the file has it. No name stands for [`STATIC_BONE`].
    joints: Vec<(Option<&'a str>, DAffine3)>,
    /// From the mesh's coordinates to those that the inverse bind matrices start from.
    bind_shape: DAffine3,
}

impl<'a> Binding<'a> {
    /// Reads a skin of `position_count` positions, which are relative to `origin`.
    pub fn read(
        document: &Document<'a>,
        skin: Xml<'a>,
        position_count: usize,
        origin: DVec3,
    ) -> Result<(Self, Weights)> {
        let (Some(joints), Some(weights)) = (skin.child("joints"), skin.child("vertex_weights")) else {
            return Err(document.invalid(skin, "<skin> needs <joints> and <vertex_weights>"));
        };
        let mut sources = Sources::of(document, skin);
        let names = sources.names_for(joints, "JOINT")?;
        if names.len() >= usize::from(u16::MAX) {
            return Err(Error::too_large(format!("a skin has {} bones", names.len())).at(document.place(skin)));
        }
        let matrices = sources.table_for(joints, "INV_BIND_MATRIX")?.unwrap_or_default();
        if matrices.values.len() < names.len() * MATRIX_NUMBERS || !are_finite(&matrices.values) {
            let message = format!("the skin needs a finite inverse bind matrix for each of {} joints", names.len());
            return Err(document.invalid(joints, message));
        }
        let matrices = matrices.values.chunks_exact(MATRIX_NUMBERS).map(row_major);
        let mut joints: Vec<_> = names.into_iter().map(Some).zip(matrices).collect();
        let bind_shape = match skin.child("bind_shape_matrix") {
            Some(matrix) => row_major(&document.exactly(matrix, MATRIX_NUMBERS)?),
            None => DAffine3::IDENTITY,
        };
        let weights = read_weights(weights, &mut sources, position_count, joints.len() as u16)?;
        if weights.bones.contains(&(joints.len() as u16)) {
            joints.push((None, DAffine3::IDENTITY));
        }
        Ok((Self { element: skin, joints, bind_shape: bind_shape * DAffine3::from_translation(origin) }, weights))
    }
}

/// Reads `<vertex_weights>`. What no joint moves gets the bone after the last joint.
fn read_weights(element: Xml, sources: &mut Sources, position_count: usize, joint_count: u16) -> Result<Weights> {
    let document = sources.document;
    let offset_of = |semantic| input(element, semantic).map_or(Ok(None), |it| document.count_attribute(it, "offset"));
    let joint_offset = offset_of("JOINT")?.unwrap_or(0);
    let weight_offset = offset_of("WEIGHT")?.unwrap_or(1);
    let stride = joint_offset.max(weight_offset) + 1;
    let table = sources.table_for(element, "WEIGHT")?.unwrap_or_default();
    let counts = document.indices_in(element, "vcount")?;
    let indices = document.indices_in(element, "v")?;
    let needed: u64 = counts.iter().map(|&count| u64::from(count)).sum();
    if counts.len() > position_count || needed.checked_mul(stride as u64) != Some(indices.len() as u64) {
        return Err(document.invalid(element, "<vcount> does not match <v> and the positions of the mesh"));
    }

    const SLOT_BYTES: usize = size_of::<u16>() + size_of::<f32>();
    let most = counts.iter().max().map_or(1, |&most| most as usize).min(usize::from(joint_count) + 1);
    let per_position = most.max(1).next_multiple_of(4);
    document.spend(element, position_count, SLOT_BYTES * per_position)?;
    let mut bones = vec![0; position_count * per_position];
    let mut values = vec![0.0; position_count * per_position];
    let mut influences = indices.chunks_exact(stride);
    // The position that last used each bone, and the slot that the bone has there.
    let mut slot_of = vec![(usize::MAX, 0); usize::from(joint_count) + 1];
    for (position, (bones, values)) in bones.chunks_mut(per_position).zip(values.chunks_mut(per_position)).enumerate() {
        let mut used = 0;
        for influence in influences.by_ref().take(counts.get(position).map_or(0, |&count| count as usize)) {
            let bone = match influence[joint_offset] {
                NO_INDEX => joint_count,
                joint if joint < u32::from(joint_count) => joint as u16,
                joint => return Err(document.invalid(element, format!("a weight has joint {joint} of {joint_count}"))),
            };
            let Some(&weight) = table.values.get(influence[weight_offset] as usize).filter(|&&it| are_finite(&[it]))
            else {
                return Err(document.invalid(element, "a weight is missing or not finite"));
            };
            if weight as f32 <= 0.0 {
                continue;
            }
            let (user, slot) = &mut slot_of[usize::from(bone)];
            if *user != position {
                (*user, *slot) = (position, used);
                used += 1;
            }
            bones[*slot] = bone;
            values[*slot] = (values[*slot] + weight as f32).min(f32::MAX);
        }
        if used == 0 {
            bones[0] = joint_count;
            values[0] = 1.0;
        }
        // The specification leaves normalising to the reader.
        let sum: f64 = values.iter().map(|&value| f64::from(value)).sum();
        for value in values {
            *value = (f64::from(*value) / sum) as f32;
        }
    }
    Ok(Weights { per_position, bones: bones.into(), values: values.into() })
}

/// Adds skins to a scene, equal ones once.
#[derive(Default)]
pub struct Skins {
    known: HashMap<(Vec<NodeId>, Vec<u64>), SkinId>,
}

impl Skins {
    /// The skin for `instance`, which is in the node `user`.
    pub fn bind<'a>(
        &mut self,
        document: &Document<'a>,
        hierarchy: &Hierarchy<'a>,
        binding: &Binding<'a>,
        instance: Xml<'a>,
        user: NodeId,
        scene: &mut Scene,
    ) -> Result<SkinId> {
        document.spend(instance, binding.joints.len() + 1, size_of::<Node>() + instance.children.len())?;
        let root_of = |skeleton: Xml<'a>| hierarchy.near(user, "id", id_in(&skeleton.text));
        let roots: Vec<NodeId> = instance.children_named("skeleton").filter_map(root_of).collect();
        // A name should be the `sid` of a node under a skeleton root, but exporters also use ids and names.
        let find = |name: &'a str| {
            let under_roots = roots.iter().find_map(|&root| hierarchy.below(root, "sid", name));
            under_roots.or_else(|| ["id", "sid", "name"].into_iter().find_map(|key| hierarchy.near(user, key, name)))
        };
        let mut skin = Skin::default();
        let mut taken = HashSet::default();
        for &(name, inverse_bind) in &binding.joints {
            let new_node = || Node { name: name.unwrap_or(STATIC_BONE).to_owned(), ..Node::default() };
            let bone = match name.and_then(find) {
                Some(node) if taken.insert(node) => node,
                // A skin cannot list a node twice.
                Some(node) => scene.add_node(Some(node), new_node()),
                None => {
                    if let Some(name) = name {
                        document.warn_of_dangling(binding.element, "joint", name);
                    }
                    let transform = LocalTransform::Matrix(inverse_or_identity(&inverse_bind));
                    scene.add_node(None, Node { transform, ..new_node() })
                }
            };
            skin.bones.push(bone);
            skin.inverse_binds.push(inverse_bind * binding.bind_shape);
        }
        let numbers: Vec<f64> = skin.inverse_binds.iter().flat_map(DAffine3::to_cols_array).collect();
        if !are_finite(&numbers) {
            return Err(document.invalid(binding.element, "a bind matrix is not finite"));
        }
        let key = (skin.bones.clone(), numbers.into_iter().map(f64::to_bits).collect());
        Ok(*self.known.entry(key).or_insert_with(|| scene.skins.add(skin)))
    }
}
