//! Tests whether a mesh is a solid.

use foldhash::HashSet;

use super::nesting::{self, Shell};
use crate::dedup::first_equal_positions;
use crate::fans::next_corner;
use crate::faults::{Mesh, orient};
use crate::intersections::{self, Triangle};
use crate::parallel::indices_where;
use crate::{Edges, UnionFind};

/// Whether `mesh` is closed, manifold, free of self-intersections and faces outward, but for its cavities. No two
/// vertices may be equal, so that this still holds in a format that merges them. Each vertex must be in use.
pub fn is_solid(mesh: &Mesh) -> bool {
    let edges = mesh.edges();
    let lacks_area = |triangle: u32| Triangle::new(mesh.triangles[triangle as usize], &mesh.vertices).is_none();
    let is_sound = !mesh.triangles.is_empty()
        && is_manifold(mesh, &edges)
        && first_equal_positions(&mesh.vertices).into_iter().eq(0..mesh.vertices.len() as u32)
        && indices_where(mesh.triangles.len(), lacks_area).is_empty()
        && intersections::pairs(mesh, 1, |_, _| true).is_empty();
    if !is_sound {
        return false;
    }
    let shells = shells_of(mesh, &orient::components(mesh, &edges));
    let parents = nesting::parents(&shells, |_, _| true);
    let is_in_material = |parent: Option<usize>| parent.is_some_and(|parent| shells[parent].volume > 0.0);
    shells
        .iter()
        .zip(parents)
        .all(|(shell, parent)| if is_in_material(parent) { shell.volume < 0.0 } else { shell.volume > 0.0 })
}

/// Whether each edge has two triangles that agree in winding, and each vertex one fan of them.
fn is_manifold(mesh: &Mesh, edges: &Edges) -> bool {
    if !mesh.sides_where(|side| edges.twin(side).is_none_or(|twin| mesh.runs_with(side, twin))).is_empty() {
        return false;
    }
    let corner_count = 3 * mesh.triangles.len();
    let mut fans = UnionFind::new(corner_count);
    for side in 0..corner_count as u32 {
        fans.join(side, next_corner(edges.next(side) as usize) as u32);
    }
    fans.numbering().kept.len() == mesh.vertices.len()
}

pub(super) fn shells_of(mesh: &Mesh, components: &[orient::Component]) -> Vec<Shell> {
    let corners = |&(triangle, _): &(u32, bool)| mesh.corners(triangle as usize);
    components.iter().map(|component| Shell::new(component.iter().map(corners).collect())).collect()
}

/// The first triangle of each closed shell that lies wholly inside another and faces the same way, so that it is no
/// cavity and nothing of it can be seen. The winding of `mesh` must be consistent.
pub fn inner_shells(mesh: &Mesh, edges: &Edges) -> Vec<u32> {
    /// Enough pairs for each triangle to find the shells that cross.
    const PAIRS_EACH: usize = 8;
    let mut components = orient::components(mesh, edges);
    let is_closed = |triangle: u32| (3 * triangle..3 * triangle + 3).all(|side| edges.twin(side).is_some());
    components.retain(|component| component.iter().all(|&(triangle, _)| is_closed(triangle)));
    let shells = shells_of(mesh, &components);
    // Most meshes have no shell in another, which spares them the search for those that cross.
    if nesting::parents(&shells, |_, _| true).iter().all(Option::is_none) {
        return Vec::new();
    }

    let mut shell_of = vec![None; mesh.triangles.len()];
    for (shell, component) in components.iter().enumerate() {
        for &(triangle, _) in component {
            shell_of[triangle as usize] = Some(shell);
        }
    }
    let shells_at = |a: u32, b: u32| shell_of[a as usize].zip(shell_of[b as usize]).filter(|(a, b)| a != b);
    let pairs = intersections::pairs(mesh, PAIRS_EACH, |a, b| shells_at(a, b).is_some());
    let crossing: HashSet<(usize, usize)> = pairs.into_iter().filter_map(|[a, b]| shells_at(a, b)).collect();
    let parents = nesting::parents(&shells, |a, b| !crossing.contains(&(a, b)) && !crossing.contains(&(b, a)));
    let is_inner =
        |&shell: &usize| parents[shell].is_some_and(|parent| shells[parent].volume * shells[shell].volume > 0.0);
    (0..shells.len()).filter(is_inner).map(|shell| components[shell][0].0).collect()
}
