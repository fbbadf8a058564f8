//! Closes a mesh as far as it can be: welds its cracks, fills its holes and turns its shells outward.

use foldhash::HashSet;
use glam::{DVec3, Vec3};

use super::verify::shells_of;
use crate::dedup::look_up;
use crate::faults::{self, Mesh, orient};
use crate::holes::{self, Patch};
use crate::winding_number::WindingNumber;
use crate::{Edges, snap};

/// A mesh whose holes are filled. Sheets are still open, and shells may still overlap.
pub struct Closed {
    /// Its sources count through the input's triangles, and then through those of the patches.
    pub mesh: Mesh,
    pub patches: Vec<Patch>,
    /// The number of holes that were left for being too wide.
    pub too_wide: usize,
    /// The corners of each source.
    pub originals: Vec<[Vec3; 3]>,
    /// For each source, whether it belongs to a cavity that was modelled on purpose.
    pub is_cavity: Vec<bool>,
    /// The welded triangles without the patches, if they have open edges.
    pub open_surface: Option<WindingNumber>,
}

/// Welds the cracks of `input` that are up to `weld` wide, and fills the holes that are up to `max_hole` across.
pub fn close(input: &Mesh, weld: f64, max_hole: f64) -> Closed {
    let mut mesh = input.clone();
    let (mut edges, _) = faults::repair(&mut mesh, 0.0);
    if !mesh.open_sides(&edges).is_empty() {
        weld_open_edges(&mut mesh, &edges, weld);
        (edges, _) = faults::repair(&mut mesh, weld);
    }
    let is_open = !mesh.open_sides(&edges).is_empty();
    let holes = holes::fill(&mesh, &edges, max_hole);

    let mut originals = input.all_corners();
    for patch in &holes.patches {
        let first = mesh.vertices.len() as u32;
        mesh.vertices.extend(patch.points.iter().map(|point| point.as_vec3()));
        for (at, triangle) in patch.triangles.iter().enumerate() {
            mesh.triangles.push(triangle.map(|point| first + point));
            mesh.sources.push(originals.len() as u32);
            originals.push(patch.corners(at));
        }
    }
    mesh.merge_equal_vertices();
    for find_inward in [orient::inside_out, orient::facing_inward] {
        let inward = find_inward(&mesh, &mesh.edges());
        orient::reverse(&mut mesh.triangles, &inward);
    }

    let is_patch = |source: u32| source as usize >= input.triangles.len();
    let unpatched = (0..mesh.triangles.len()).filter(|&triangle| !is_patch(mesh.sources[triangle]));
    let open_surface = is_open.then(|| WindingNumber::new(&Vec::from_iter(unpatched.map(|it| mesh.corners(it)))));
    if drop_back_faces(&mut mesh) {
        faults::repair(&mut mesh, 0.0);
    }
    let mut is_cavity = vec![false; originals.len()];
    for triangle in cavities(&mesh, is_patch) {
        is_cavity[mesh.sources[triangle as usize] as usize] = true;
    }
    Closed { mesh, patches: holes.patches, too_wide: holes.too_wide.len(), originals, is_cavity, open_surface }
}

/// Keeps one triangle of those on the same three vertices, and tells whether it dropped any. This comes after the
/// holes are filled, since the mouth of a two-sided bowl is no hole.
fn drop_back_faces(mesh: &mut Mesh) -> bool {
    let mut seen = HashSet::default();
    let is_first = |&triangle: &u32| {
        let mut corners = mesh.triangles[triangle as usize];
        corners.sort_unstable();
        seen.insert(corners)
    };
    let kept: Vec<u32> = (0..mesh.triangles.len() as u32).filter(is_first).collect();
    let has_back_faces = kept.len() < mesh.triangles.len();
    mesh.keep_triangles(&kept);
    has_back_faces
}

fn weld_open_edges(mesh: &mut Mesh, edges: &Edges, weld: f64) {
    let mut ends: Vec<u32> =
        mesh.open_sides(edges).into_iter().flat_map(|it| Edges::ends(&mesh.triangles, it)).collect();
    ends.sort_unstable();
    ends.dedup();
    let mut points = look_up(&mesh.vertices, &ends);
    snap(&mut points, &[], weld);
    for (end, point) in ends.into_iter().zip(points) {
        mesh.vertices[end as usize] = point;
    }
    mesh.merge_equal_vertices();
}

/// The triangles of the shells that face inward, were closed without a patch, and hold empty space.
fn cavities(mesh: &Mesh, is_patch: impl Fn(u32) -> bool) -> Vec<u32> {
    /// The most triangles of a shell that are looked at, and how far in front of them, as a fraction of their size.
    const PROBES: usize = 16;
    const STEP: f64 = 1e-3;
    let edges = mesh.edges();
    let mut components = orient::components(mesh, &edges);
    let is_closed = |triangle: u32| (3 * triangle..3 * triangle + 3).all(|side| edges.twin(side).is_some());
    components
        .retain(|component| component.iter().all(|&(it, _)| !is_patch(mesh.sources[it as usize]) && is_closed(it)));
    let mut shells = shells_of(mesh, &components).into_iter();
    components.retain(|_| shells.next().is_some_and(|shell| shell.volume < 0.0));
    if components.is_empty() {
        return Vec::new();
    }
    let winding = WindingNumber::new(&mesh.all_corners());
    let faces_empty_space = |&(triangle, _): &(u32, bool)| {
        let cross = mesh.cross(triangle as usize);
        let center = mesh.corners(triangle as usize).map(Vec3::as_dvec3).into_iter().sum::<DVec3>() / 3.0;
        winding.at(center + cross * STEP / cross.length().sqrt()).abs() < 0.5
    };
    components.retain(|component| component.iter().step_by(component.len().div_ceil(PROBES)).any(faces_empty_space));
    orient::triangles_of(&components).collect()
}
