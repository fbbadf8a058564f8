//! Finds where a line segment first hits a scene's triangles, on their front or back.

use glam::DVec3;
use mesh_core::{NodeId, Scene};
use mesh_geom::GRAIN;
use mesh_geom::parallel::{Jobs, ranges};

use crate::posed::{self, Space};
use crate::{Error, Result, Selection};

/// Where a segment hits a triangle.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The hit point, in the space of the segment.
    pub point: DVec3,
    /// The unit normal of the triangle's front.
    pub normal: DVec3,
    /// The distance from the start of the segment, in scene units.
    pub distance: f64,
    /// The surface's index among all the scene's surfaces.
    pub surface: usize,
    /// The triangle's index within the surface.
    pub triangle: usize,
    /// The node that instances the surface, if any.
    pub node: Option<NodeId>,
}

/// The first hit between `start` and `end`. In a tie, the triangle that comes first in the scene wins.
pub fn raycast(scene: &Scene, selection: &Selection, space: Space, [start, end]: [DVec3; 2]) -> Result<Option<Hit>> {
    let origin = posed::far_origin(scene, space);
    let direction = end - start;
    let surfaces = posed::surfaces(&scene.measured_from(origin), selection, space)?;
    if surfaces.iter().all(|placed| placed.surface.triangles().is_empty()) {
        return Err(Error::no_geometry());
    }
    let chunks = surfaces
        .iter()
        .flat_map(|placed| ranges(placed.surface.triangles().len(), GRAIN).map(move |range| (placed, range)));
    let hits = chunks.par_concat(|(placed, range)| {
        range.clone().zip(&placed.surface.triangles()[range]).filter_map(move |(triangle, corners)| {
            let [a, b, c] = corners.map(|index| placed.surface.position(index as usize) - (start - origin));
            // Two triangles get opposite signs for the edge that they share, so nothing passes between them.
            let sides = DVec3::from([b.cross(c), c.cross(a), a.cross(b)].map(|edge| edge.dot(direction)));
            let normal = (b - a).cross(c - a);
            // Adding zero, here and to the normal, turns -0 into 0.
            let along = a.dot(normal) / direction.dot(normal) + 0.0;
            ((sides.min_element() >= 0.0 || sides.max_element() <= 0.0) && (0.0..=1.0).contains(&along)).then(|| Hit {
                point: start + direction * along,
                normal: normal.normalize_or_zero() + 0.0,
                distance: along * direction.length(),
                surface: placed.number,
                triangle,
                node: placed.node.filter(|node| node.index() < scene.nodes.len()),
            })
        })
    });
    Ok(hits.into_iter().reduce(|first, later| if later.distance < first.distance { later } else { first }))
}
