//! Sorts the triangles of a character by the bone that moves them most, for a shape on each bone.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};
use mesh_core::{Aabb, ErrorKind, NodeId, Scene, Surface, Trs};
use mesh_ops::posed::Placed;

use crate::source::Source;
use crate::{Error, Options, Result};

/// A bone whose triangles span less than this share of the character's diagonal, as a finger's do, gives them to the
/// bone above it.
const MIN_SHARE: f64 = 0.05;

/// For each node, the nearest bone at or above it.
fn carrying_bones(scene: &Scene) -> Vec<Option<NodeId>> {
    let is_bone = scene.mark(scene.bones());
    let mut carriers = vec![None; scene.nodes.len()];
    for node in scene.descend(&scene.roots()) {
        if is_bone[node] {
            carriers[node] = Some(node);
        }
        for &child in &scene.nodes[node].children {
            carriers[child] = carriers[node];
        }
    }
    carriers
}

/// For each triangle of `source`, as `node` shows it, the bone with the most weight at its corners.
fn bones_of_triangles(scene: &Scene, source: &Surface, node: Option<NodeId>) -> Option<Vec<Option<NodeId>>> {
    let skin = &scene.skins[scene.nodes[node?].skin?];
    let weights = source.weights.as_ref()?;
    let strongest = |triangle: &[u32; 3]| {
        let all = || triangle.iter().flat_map(|&position| weights.of(position as usize));
        let total = |bone: u16| all().filter(|it| it.0 == bone).map(|it| it.1).sum::<f32>();
        let (bone, _) = all().max_by(|a, b| total(a.0).total_cmp(&total(b.0)).then(b.0.cmp(&a.0)))?;
        Some(skin.bones[usize::from(bone)])
    };
    Some(source.triangles().iter().map(strongest).collect())
}

/// A source for each bone of any size, and one for all that no bone moves. `placed` are in the world, less `origin`.
pub fn sources(scene: &Scene, placed: &[Placed], options: &Options, origin: DVec3) -> Result<Vec<Source>> {
    if scene.skins.is_empty() {
        return Err(Error::new(ErrorKind::NoMatch, "it has no bones to fit shapes to"));
    }
    let carriers = carrying_bones(scene);
    let surfaces: Vec<&Surface> = scene.surfaces().collect();
    let mut bones = Vec::new();
    let mut boxes = vec![Aabb::EMPTY; scene.nodes.len()];
    for Placed { node, number, surface, .. } in placed {
        let rigid = || vec![node.and_then(|node| carriers[node]); surface.triangles().len()];
        let own = bones_of_triangles(scene, surfaces[*number], *node).unwrap_or_else(rigid);
        for (triangle, bone) in surface.triangles().iter().zip(&own) {
            if let Some(bone) = *bone {
                boxes[bone] = boxes[bone].union(Aabb::around(triangle.map(|it| surface.positions[it as usize])));
            }
        }
        bones.push(own);
    }

    let least = MIN_SHARE * boxes.iter().copied().fold(Aabb::EMPTY, Aabb::union).diagonal();
    let parents = scene.parents();
    let order = scene.descend(&scene.roots());
    let mut heirs: Vec<NodeId> = scene.nodes.ids().collect();
    for &bone in order.iter().rev() {
        if let Some(above) = parents[bone].and_then(|parent| carriers[parent])
            && boxes[bone].diagonal() < least
        {
            heirs[bone] = above;
            boxes[above] = boxes[above].union(boxes[bone]);
        }
    }
    for &bone in &order {
        heirs[bone] = heirs[heirs[bone]];
    }

    let worlds = scene.world_transforms();
    let mut sources = BTreeMap::<Option<NodeId>, Source>::new();
    for (placed, bones) in placed.iter().zip(bones) {
        let mut triangles = BTreeMap::<Option<NodeId>, Vec<u32>>::new();
        for (triangle, bone) in (0..).zip(bones) {
            triangles.entry(bone.map(|bone| heirs[bone])).or_default().push(triangle);
        }
        for (bone, triangles) in triangles {
            let frame = bone.map_or(DAffine3::IDENTITY, |bone| Trs::rigid_part(&worlds[bone]));
            let mut surface = placed.surface.clone();
            surface.gather_elements(&triangles);
            surface.drop_unused();
            surface.transform(&frame.inverse());
            let name = bone.map(|bone| &scene.nodes[bone].name).filter(|name| !name.is_empty());
            let source = sources.entry(bone).or_insert_with(|| Source {
                name: name.unwrap_or(&options.name).clone(),
                kind: options.kind,
                translation: frame.translation + origin,
                rotation: DQuat::from_mat3(&frame.matrix3).normalize(),
                surfaces: Arc::default(),
                origins: Vec::new(),
                nodes: Vec::from_iter(bone),
            });
            Arc::make_mut(&mut source.surfaces).push(surface);
        }
    }
    Ok(sources.into_values().collect())
}
