//! The triangles of each link, in the coordinates of its pose.

use mesh_core::{Collider, Link, Scene, Surface, tessellate};

use crate::{Result, Selection, posed};

/// For each node, the index of the link that it moves with.
pub fn links_of_nodes(scene: &Scene, links: &[Link]) -> Vec<Option<usize>> {
    let mut index_of = vec![None; scene.nodes.len()];
    for (index, link) in links.iter().enumerate() {
        index_of[link.body.node] = Some(index);
    }
    scene.bodies_of_nodes().into_iter().map(|body| index_of[body?]).collect()
}

/// For each link, the selected surfaces that it shows.
pub fn visuals(scene: &Scene, links: &[Link], selection: &Selection) -> Result<Vec<Vec<Surface>>> {
    let link_of = links_of_nodes(scene, links);
    let mut surfaces = vec![Vec::new(); links.len()];
    for placed in posed::surfaces_in(scene, selection, |placement| Some(links[link_of[placement.node?]?].body.pose))? {
        if let Some(link) =
            placed.node.and_then(|node| link_of[node]).filter(|_| !placed.surface.triangles().is_empty())
        {
            surfaces[link].push(placed.surface);
        }
    }
    Ok(surfaces)
}

/// For each link, the surfaces of its colliders for which `is_wanted` is true.
pub fn collisions(scene: &Scene, links: &[Link], is_wanted: impl Fn(&Collider) -> bool) -> Vec<Vec<Surface>> {
    let worlds = scene.world_transforms();
    let mut surfaces = vec![Vec::new(); links.len()];
    for ((node, world), link) in scene.nodes.iter().zip(&worlds).zip(links_of_nodes(scene, links)) {
        let Some(link) = link else { continue };
        for collider in node.colliders.iter().filter(|collider| is_wanted(collider)) {
            for (_, mut surface) in tessellate::surfaces(&collider.geometry) {
                surface.transform(&(links[link].body.pose.inverse() * *world));
                surfaces[link].push(surface);
            }
        }
    }
    surfaces
}
