//! Finds where a segment first meets the triangles of a scene, from either side.

use glam::DVec3;
use mesh_core::{GRAIN, Scene};
use rayon::prelude::*;

use crate::posed::{self, Space};
use crate::{Error, Result, Selection};

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub point: DVec3,
    /// The unit normal of the triangle's front.
    pub normal: DVec3,
    /// From the start.
    pub distance: f64,
    /// Its number among all the scene's surfaces.
    pub surface: usize,
    pub triangle: usize,
    pub node: Option<usize>,
}

/// The first hit between `start` and `end`. In a tie, the triangle that comes first in the scene wins.
pub fn raycast(scene: &Scene, selection: &Selection, space: Space, [start, end]: [DVec3; 2]) -> Result<Option<Hit>> {
    let (surfaces, direction) = (posed::surfaces(scene, selection, space)?, end - start);
    if surfaces.iter().all(|placed| placed.surface.triangles().is_empty()) {
        return Err(Error::NoGeometry);
    }
    let hits = surfaces.par_iter().flat_map(|placed| {
        placed.surface.triangles().par_iter().with_min_len(GRAIN).enumerate().filter_map(move |(triangle, corners)| {
            let [a, b, c] = corners.map(|index| placed.surface.positions[index as usize].as_dvec3() - start);
            // Two triangles get opposite signs for the edge that they share, so nothing passes between them.
            let sides = DVec3::from([b.cross(c), c.cross(a), a.cross(b)].map(|edge| edge.dot(direction)));
            let normal = (b - a).cross(c - a);
            let along = a.dot(normal) / direction.dot(normal) + 0.0;
            ((sides.min_element() >= 0.0 || sides.max_element() <= 0.0) && (0.0..=1.0).contains(&along)).then(|| Hit {
                point: start + direction * along,
                normal: normal.normalize_or_zero() + 0.0,
                distance: along * direction.length(),
                surface: placed.number,
                triangle,
                node: placed.node,
            })
        })
    });
    Ok(hits.reduce_with(|first, later| if later.distance < first.distance { later } else { first }))
}

/// Makes the morph targets that `pattern` chooses count with `weight`, in place of their default.
pub fn set_morph(scene: &mut Scene, pattern: &str, weight: f64) -> Result<()> {
    let mut misses = Vec::new();
    for (index, mesh) in scene.meshes.iter_mut().enumerate() {
        let morphs = mesh
            .surfaces
            .iter()
            .map(|surface| &surface.morphs[..])
            .max_by_key(|morphs| morphs.len())
            .unwrap_or_default();
        let names: Vec<&str> = morphs.iter().map(|morph| &morph.name[..]).collect();
        match Selection::by_patterns(&[pattern.to_owned()], &names, "morph target") {
            Err(miss) => misses.push((names.len(), miss)),
            Ok(chosen) => {
                let overrides =
                    scene.nodes.iter_mut().filter(|node| node.mesh == Some(index) && !node.morph_weights.is_empty());
                for weights in overrides.map(|node| &mut node.morph_weights).chain([&mut mesh.morph_weights]) {
                    weights.resize(names.len(), 0.0);
                    (0..names.len())
                        .filter(|&target| chosen.contains(target))
                        .for_each(|target| weights[target] = weight);
                }
            }
        }
    }
    let none_matched = misses.len() == scene.meshes.len();
    misses.into_iter().max_by_key(|&(count, _)| count).filter(|_| none_matched).map_or(Ok(()), |(_, miss)| Err(miss))
}
