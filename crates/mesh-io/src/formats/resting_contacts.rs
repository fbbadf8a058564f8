//! Finds the links of a robot that touch by design, so that an engine can be told not to push them apart.

use std::borrow::Cow;
use std::collections::BTreeSet;

use glam::{DVec3, Vec3};
use mesh_core::{Aabb, Joint, JointKind, Link, PlacedCollider, Scene, tessellate};
use mesh_geom::gjk::hulls_touch;
use mesh_shapes::Geometry;

use crate::Result;

/// Colliders touch if they are nearer to each other than this share of the diagonal around them all.
const MARGIN: f64 = 1e-3;

/// A collider as an engine sees it: the convex hull of these points in the world.
struct Hull {
    link: usize,
    points: Vec<DVec3>,
    bounds: Aabb,
}

impl Hull {
    fn of(collider: &PlacedCollider, link: usize) -> Self {
        let own: Vec<Vec3> = match &collider.shape.geometry {
            Geometry::TriangleMesh(mesh) => bytemuck::cast_slice(&mesh.vertices).to_vec(),
            other => tessellate::surfaces(other).iter().flat_map(|(_, surface)| surface.positions.to_vec()).collect(),
        };
        let placement = collider.shape.placement();
        let points = Vec::from_iter(own.iter().map(|point| placement.transform_point3(point.as_dvec3())));
        Self { link, bounds: Aabb::around(points.iter().map(|point| point.as_vec3())), points }
    }
}

/// `scene` in the pose that a simulation is to start from. That is the stored one, unless a zero outside a joint's
/// limits folds the robot through itself. Such joints then start in the middle of their ranges.
pub fn at_rest(scene: &Scene) -> Result<Cow<'_, Scene>> {
    let start_of = |joint: &Joint| match joint.limits {
        Some([low, high]) if joint.value == 0.0 && (low > 0.0 || high < 0.0) => low.midpoint(high),
        _ => joint.value,
    };
    if scene.joints.iter().all(|joint| start_of(joint) == joint.value) {
        return Ok(Cow::Borrowed(scene));
    }
    let mut unfolded = scene.clone();
    unfolded.set_joint_values(&Vec::from_iter(scene.joints.iter().map(start_of)));
    let count = |scene: &Scene| {
        Ok::<_, crate::Error>(resting_pairs(scene, &scene.links(), &scene.placed_colliders()?, |_, _| false).len())
    };
    Ok(if count(&unfolded)? < count(scene)? { Cow::Owned(unfolded) } else { Cow::Borrowed(scene) })
}

/// The pairs of `links` that are not to collide, the lower index first: those of one robot whose `colliders` touch in
/// the stored pose, and each link with the nearest one above it that has colliders. Pairs for which `is_filtered` is
/// true, because the engine leaves them out anyway, are not listed.
pub fn resting_pairs(
    scene: &Scene,
    links: &[Link],
    colliders: &[PlacedCollider],
    is_filtered: impl Fn(usize, usize) -> bool,
) -> BTreeSet<[usize; 2]> {
    let mut pairs = BTreeSet::new();
    if scene.joints.is_empty() {
        return pairs;
    }
    let body_of = scene.bodies_of_nodes();
    let link_of = foldhash::HashMap::from_iter(links.iter().map(|link| link.body.node).zip(0..));
    let hull_of = |collider: &PlacedCollider| Some(Hull::of(collider, link_of[&body_of[collider.node]?]));
    let mut hulls = Vec::from_iter(colliders.iter().filter_map(hull_of).filter(|hull| !hull.points.is_empty()));
    let mut has_colliders = vec![false; links.len()];
    for hull in &hulls {
        has_colliders[hull.link] = true;
    }

    let mut roots = Vec::from_iter(0..links.len());
    let mut solid_above = vec![None; links.len()];
    for (index, link) in links.iter().enumerate() {
        let Some((parent, _)) = link.mount.as_ref().filter(|(_, joint)| joint.kind != JointKind::Floating) else {
            continue;
        };
        roots[index] = roots[*parent];
        solid_above[index] = if has_colliders[*parent] { Some(*parent) } else { solid_above[*parent] };
        if let Some(above) = solid_above[index].filter(|&above| has_colliders[index] && !is_filtered(above, index)) {
            pairs.insert([above, index]);
        }
    }

    let whole = hulls.iter().map(|hull| hull.bounds).fold(Aabb::EMPTY, Aabb::union);
    let margin = MARGIN * whole.diagonal();
    let axis = (whole.max - whole.min).max_position();
    hulls.sort_by(|a, b| a.bounds.min[axis].total_cmp(&b.bounds.min[axis]));
    for (index, first) in hulls.iter().enumerate() {
        let (low, high) = (first.bounds.min - margin as f32, first.bounds.max + margin as f32);
        for second in hulls[index + 1..].iter().take_while(|second| second.bounds.min[axis] <= high[axis]) {
            let pair = [first.link.min(second.link), first.link.max(second.link)];
            if first.link != second.link
                && roots[first.link] == roots[second.link]
                && second.bounds.min.cmple(high).all()
                && second.bounds.max.cmpge(low).all()
                && !is_filtered(pair[0], pair[1])
                && !pairs.contains(&pair)
                && hulls_touch(&first.points, &second.points, margin)
            {
                pairs.insert(pair);
            }
        }
    }
    pairs
}
