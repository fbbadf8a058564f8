//! Finds triangles and whole solids that face the wrong way. A *component* is a set of triangles that are connected
//! across manifold edges, which are those with exactly two triangles.

use super::Mesh;
use crate::dedup::look_up;
use crate::winding_number::WindingNumber;
use crate::{Edges, UnionFind};

/// A component whose volume is below this fraction of the most that its triangles could enclose is flat.
const FLAT_VOLUME: f64 = 1e-5;

/// A winding number above this is well inside a solid, even near a hole.
const SURELY_INSIDE: f64 = 0.75;

/// The triangles of a connected component, each with whether its winding disagrees with that of the first.
pub type Component = Vec<(u32, bool)>;

/// Flips the triangles whose indices are in `chosen`.
pub fn reverse(triangles: &mut [[u32; 3]], chosen: &[u32]) {
    for &triangle in chosen.iter() {
        triangles[triangle as usize].swap(1, 2);
    }
}

/// The connected components, in the order of their first triangles.
pub fn components(mesh: &Mesh, edges: &Edges) -> Vec<Component> {
    let mut seen = vec![false; mesh.triangles.len()];
    let mut components = Vec::new();
    for seed in 0..mesh.triangles.len() {
        if std::mem::replace(&mut seen[seed], true) {
            continue;
        }
        let mut component = vec![(seed as u32, false)];
        let mut visited = 0;
        while let Some(&(triangle, against)) = component.get(visited) {
            for (side, twin) in (3 * triangle..3 * triangle + 3).filter_map(|side| Some((side, edges.twin(side)?))) {
                if !std::mem::replace(&mut seen[twin as usize / 3], true) {
                    component.push((twin / 3, against != mesh.runs_with(side, twin)));
                }
            }
            visited += 1;
        }
        components.push(component);
    }
    components
}

/// Gives each component the winding that most of its triangles have, or in a tie most of its area. Returns the sources
/// of the triangles that it flipped.
pub(super) fn unify_winding(mesh: &mut Mesh, edges: &Edges) -> Vec<u32> {
    if mesh.sides_where(|side| edges.twin(side).is_some_and(|twin| mesh.runs_with(side, twin))).is_empty() {
        return Vec::new();
    }
    let components = components(mesh, edges);
    let mut faces_against = vec![false; mesh.triangles.len()];
    for &(triangle, against) in components.iter().flatten() {
        faces_against[triangle as usize] = against;
    }
    // A Möbius strip disagrees with itself somewhere whatever is flipped, and merely moving that place is no repair.
    let improves = |component: &Component| {
        let pairs = sides_of(component).filter_map(|side| Some((side, edges.twin(side)?)));
        let changing = pairs.filter(|&(a, b)| faces_against[a as usize / 3] != faces_against[b as usize / 3]);
        changing.map(|(side, twin)| if mesh.runs_with(side, twin) { 1 } else { -1 }).sum::<isize>() > 0
    };
    let minority = |component: Component| {
        let (against, with): (Vec<_>, Vec<_>) = component.into_iter().partition(|&(_, against)| against);
        let count_and_area = |triangles: &[(u32, bool)]| {
            (triangles.len(), triangles.iter().map(|&(it, _)| mesh.cross(it as usize).length()).sum::<f64>())
        };
        if count_and_area(&against) > count_and_area(&with) { with } else { against }
    };
    let flipped: Vec<u32> =
        components.into_iter().filter(improves).flat_map(minority).map(|(triangle, _)| triangle).collect();
    reverse(&mut mesh.triangles, &flipped);
    look_up(&mesh.sources, &flipped)
}

fn sides_of(component: &Component) -> impl Iterator<Item = u32> {
    component.iter().flat_map(|&(triangle, _)| 3 * triangle..3 * triangle + 3)
}

/// The parts that face outward, and those that face inward, by their volumes about their own centres. A flat part
/// has no inside, and is neither.
fn by_facing(mesh: &Mesh, components: impl Iterator<Item = Component>) -> [Vec<Component>; 2] {
    let mut outward = Vec::new();
    let mut inward = Vec::new();
    for component in components {
        let corner = |triangle: u32| mesh.corners(triangle as usize)[0].as_dvec3();
        let center =
            component.iter().map(|&(triangle, _)| corner(triangle)).sum::<glam::DVec3>() / component.len() as f64;
        let mut volume = 0.0;
        let mut scale = 0.0;
        for &(triangle, _) in &component {
            let arm = corner(triangle) - center;
            let cross = mesh.cross(triangle as usize);
            volume += arm.dot(cross);
            scale += arm.length() * cross.length();
        }
        if volume > FLAT_VOLUME * scale {
            outward.push(component);
        } else if volume < -FLAT_VOLUME * scale {
            inward.push(component);
        }
    }
    [outward, inward]
}

/// The triangle indices of all of `components`.
pub fn triangles_of(components: &[Component]) -> impl Iterator<Item = u32> {
    components.iter().flatten().map(|&(triangle, _)| triangle)
}

/// Those of `components` that lie inside `solids`, and the rest.
fn by_nesting(mesh: &Mesh, components: Vec<Component>, solids: &[Component]) -> (Vec<Component>, Vec<Component>) {
    /// The most triangles of a component whose centres are tested.
    const PROBES: usize = 16;
    if components.is_empty() {
        return Default::default();
    }
    let winding = WindingNumber::new(&triangles_of(solids).map(|it| mesh.corners(it as usize)).collect::<Vec<_>>());
    components.into_iter().partition(|component| {
        let probes = component.iter().step_by(component.len().div_ceil(PROBES));
        let mut centers = probes.map(|&(it, _)| mesh.corners(it as usize).map(|it| it.as_dvec3() / 3.0));
        centers.all(|[a, b, c]| winding.at(a + b + c).abs() > SURELY_INSIDE)
    })
}

/// The triangles of each part that faces inward, unless it is a cavity in one that faces outward.
pub fn facing_inward(mesh: &Mesh, edges: &Edges) -> Vec<u32> {
    let [outward, inward] = by_facing(mesh, components(mesh, edges).into_iter());
    triangles_of(&by_nesting(mesh, inward, &outward).1).collect()
}

/// The triangles of the closed solids that are inside out, with those of their cavities.
pub fn inside_out(mesh: &Mesh, edges: &Edges) -> Vec<u32> {
    inside_out_components(mesh, edges).iter().flat_map(|components| triangles_of(components)).collect()
}

/// The closed solids that are inside out, and their cavities.
pub fn inside_out_components(mesh: &Mesh, edges: &Edges) -> [Vec<Component>; 2] {
    if !has_negative_volume(mesh, edges) {
        return Default::default();
    }
    let is_closed = |component: &Component| sides_of(component).all(|side| edges.twin(side).is_some());
    let [outward, inward] = by_facing(mesh, components(mesh, edges).into_iter().filter(is_closed));
    let (_, solids) = by_nesting(mesh, inward, &outward);
    let cavities = if solids.is_empty() { Vec::new() } else { by_nesting(mesh, outward, &solids).0 };
    [solids, cavities]
}

/// Whether any closed component has a negative volume. This is a quick first test: unlike a walk over the components,
/// it reads the triangles in their order in memory.
pub fn has_negative_volume(mesh: &Mesh, edges: &Edges) -> bool {
    let count = mesh.triangles.len();
    let mut groups = UnionFind::new(mesh.triangles.len());
    for side in 0..3 * count as u32 {
        if let Some(twin) = edges.twin(side).filter(|&twin| twin < side) {
            groups.join(side / 3, twin / 3);
        }
    }
    let components = groups.numbering();
    let mut volumes = vec![0.0; components.kept.len()];
    let mut is_closed = vec![true; components.kept.len()];
    let corner = |triangle: u32| mesh.corners(triangle as usize)[0].as_dvec3();
    for (triangle, component) in (0..).zip(components.numbers.iter().map(|&component| component as usize)) {
        volumes[component] +=
            (corner(triangle) - corner(components.kept[component])).dot(mesh.cross(triangle as usize));
        is_closed[component] &= (3 * triangle..3 * triangle + 3).all(|side| edges.twin(side).is_some());
    }
    volumes.into_iter().zip(is_closed).any(|(volume, is_closed)| is_closed && volume < 0.0)
}
