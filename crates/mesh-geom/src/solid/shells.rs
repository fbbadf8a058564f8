//! Turns the connected parts of a mesh into closed shells that face the right way.

use glam::{DVec3, Vec3};

use crate::bvh::Bvh;
use crate::faults::Mesh;
use crate::winding_number::WindingNumber;
use crate::{Aabb, Edges, UnionFind};

/// A part is a sheet, with no inside, if its holes have more than this fraction of its own area. A hemisphere has a
/// half, and a flat sheet all of it.
const MAX_HOLE_AREA: f64 = 0.6;

/// A part with larger holes is still a solid if they are flat, as under a tile without a bottom. No point of their rims
/// may then be off their planes by more than this fraction of their size, and its volume over its area must be more
/// than this fraction of its own.
const FLATNESS: f64 = 2e-3;

/// A loose sheet is the lid of a hole if their areas along their normals differ by less than this share. It may lie
/// beside the hole by the same share of its width, and above or below by `MAX_LID_HEIGHT`.
const MAX_LID_MISFIT: f64 = 0.2;
const MAX_LID_HEIGHT: f64 = 0.5;

/// The most triangles of a shell that are tested for lying inside other shells.
const PROBES: usize = 16;

/// The triangles that are connected by shared vertices.
#[derive(Default)]
struct Shell {
    /// Its own triangles, and then those that cap its holes.
    triangles: Vec<[u32; 3]>,
    own_count: usize,
    area: f64,
    hole_area: f64,
    has_bent_rim: bool,
}

impl Shell {
    /// Negative if it faces inward.
    fn volume(&self, vertices: &[Vec3]) -> f64 {
        let apex = vertices[self.triangles[0][0] as usize].as_dvec3();
        let corners = self.triangles.iter().map(|it| it.map(|vertex| vertices[vertex as usize].as_dvec3() - apex));
        corners.map(|[a, b, c]| a.dot(b.cross(c))).sum::<f64>() / 6.0
    }

    fn is_solid(&self, vertices: &[Vec3]) -> bool {
        let is_thick = || self.volume(vertices).abs() > FLATNESS * self.area * self.area.sqrt();
        self.area > 0.0 && (self.hole_area <= MAX_HOLE_AREA * self.area || (!self.has_bent_rim && is_thick()))
    }
}

/// A hole in a shell, or the outline of a sheet.
struct Rim {
    edges: Vec<[u32; 2]>,
    shell: usize,
    center: DVec3,
    /// The area that it encloses, along the normal of a sheet with this outline.
    area: DVec3,
}

/// Shells with their holes capped. Solids face outward and their cavities inward.
pub struct ClosedShells {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// The area without the caps.
    pub area: f64,
}

/// The shells of `mesh`. Sheets are left out, and `None` is returned if they are most of the area.
pub fn closed_shells(mesh: &Mesh, edges: &Edges) -> Option<ClosedShells> {
    let mut connected = UnionFind::new(mesh.vertices.len());
    for &[a, b, c] in &mesh.triangles {
        connected.join(a, b);
        connected.join(a, c);
    }
    let numbering = connected.numbering();
    let shell_of = |vertex: u32| numbering.numbers[vertex as usize] as usize;
    let mut shells = Vec::from_iter(numbering.kept.iter().map(|_| Shell::default()));
    for (index, &triangle) in mesh.triangles.iter().enumerate() {
        let shell = &mut shells[shell_of(triangle[0])];
        shell.triangles.push(triangle);
        shell.own_count += 1;
        shell.area += mesh.cross(index).length() / 2.0;
    }

    // A fan to any one point closes a rim. It is exact for a flat hole, since whatever it covers twice cancels.
    let mut vertices = mesh.vertices.clone();
    let mut capped = Vec::new();
    for rim in rims(mesh, edges) {
        let point = |vertex: u32| mesh.vertices[vertex as usize].as_dvec3();
        let center = rim.iter().map(|&[from, _]| point(from)).sum::<DVec3>() / rim.len() as f64;
        let cross = rim.iter().map(|&[from, to]| (point(from) - center).cross(point(to) - center)).sum::<DVec3>();
        let shell = &mut shells[shell_of(rim[0][0])];
        let area = cross.length() / 2.0;
        let height = |&[from, _]: &[u32; 2]| (point(from) - center).dot(cross.normalize_or_zero()).abs();
        shell.hole_area += area;
        shell.has_bent_rim |= rim.iter().any(|edge| height(edge) > FLATNESS * area.sqrt());
        shell.triangles.extend(rim.iter().map(|&[from, to]| [to, from, vertices.len() as u32]));
        vertices.push(center.as_vec3());
        capped.push(Rim { shell: shell_of(rim[0][0]), edges: rim, center, area: cross / 2.0 });
    }
    attach_lids(&capped, &mut shells, &mut vertices);

    let total_area = |shells: &[Shell]| shells.iter().map(|shell| shell.area).sum::<f64>();
    let whole_area = total_area(&shells);
    shells.retain(|shell| shell.is_solid(&vertices));
    let area = total_area(&shells);
    (area > whole_area / 2.0).then(|| ClosedShells { triangles: oriented(&vertices, shells), vertices, area })
}

/// Joins each sheet that nearly closes a hole to the shell of that hole, as the loose floor of a crate does. The prism
/// between the sheet and the cap is added to the shell, or taken from it where the sheet lies deeper.
fn attach_lids(rims: &[Rim], shells: &mut [Shell], vertices: &mut Vec<Vec3>) {
    let is_solid = Vec::from_iter(shells.iter().map(|shell| shell.hole_area == 0.0 || shell.is_solid(vertices)));
    let (holes, outlines): (Vec<&Rim>, Vec<&Rim>) = rims.iter().partition(|rim| is_solid[rim.shell]);
    let tree = Bvh::build(holes.len(), 4, |hole| Aabb::around([holes[hole].center.as_vec3()]));
    let mut has_lid = vec![false; holes.len()];
    for outline in outlines {
        let width = outline.area.length().sqrt();
        let center = outline.center.as_vec3();
        let mut nearest = (MAX_LID_HEIGHT * width, None);
        let is_near = |bounds: &Aabb| f64::from(center.clamp(bounds.min, bounds.max).distance(center)) < width;
        tree.visit(is_near, |hole| {
            let offset = holes[hole].center - outline.center;
            let fits = (holes[hole].area + outline.area).length() < MAX_LID_MISFIT * width * width
                && offset.reject_from(outline.area).length() < MAX_LID_MISFIT * width;
            if fits && !has_lid[hole] && offset.length() < nearest.0 {
                nearest = (offset.length(), Some(hole));
            }
        });
        // A sheet with a hole of its own closes nothing.
        let Some(hole) = nearest.1.filter(|_| shells[outline.shell].hole_area <= outline.area.length()) else {
            continue;
        };
        has_lid[hole] = true;
        let sheet = std::mem::take(&mut shells[outline.shell]);
        let shell = &mut shells[holes[hole].shell];
        shell.area += sheet.area;
        shell.triangles.extend(&sheet.triangles[..sheet.own_count]);
        let offset = (holes[hole].center - outline.center).project_onto(outline.area).as_vec3();
        let tip = vertices.len() as u32;
        vertices.push(center + offset);
        for &[from, to] in &outline.edges {
            let [moved_from, moved_to] = [0, 1].map(|end| vertices.len() as u32 + end);
            vertices.extend([from, to].map(|vertex| vertices[vertex as usize] + offset));
            shell.triangles.extend([[to, from, moved_from], [to, moved_from, moved_to], [moved_to, moved_from, tip]]);
        }
    }
}

/// The open edges of each hole, in the direction of their triangles. An edge is open as often as more triangles run
/// along it one way than the other.
fn rims(mesh: &Mesh, edges: &Edges) -> Vec<Vec<[u32; 2]>> {
    let is_matched = |side: u32| edges.twin(side).is_some_and(|twin| !mesh.runs_with(side, twin));
    let mut open = Vec::new();
    // The last side of each ring stands for its edge.
    for side in mesh.sides_where(|side| edges.next(side) <= side && !is_matched(side)) {
        let surplus: isize = edges.ring(side).map(|other| if mesh.runs_with(side, other) { 1 } else { -1 }).sum();
        let [from, to] = Edges::ends(&mesh.triangles, side);
        open.extend(std::iter::repeat_n(if surplus > 0 { [from, to] } else { [to, from] }, surplus.unsigned_abs()));
    }
    if open.is_empty() {
        return Vec::new();
    }
    let mut connected = UnionFind::new(mesh.vertices.len());
    for &[from, to] in &open {
        connected.join(from, to);
    }
    let rim_of = connected.numbering().numbers;
    open.sort_by_key(|&[from, _]| rim_of[from as usize]);
    open.chunk_by(|a, b| rim_of[a[0] as usize] == rim_of[b[0] as usize]).map(<[_]>::to_vec).collect()
}

/// The triangles of `shells`, with each solid that is inside out reversed, along with its cavities.
fn oriented(vertices: &[Vec3], shells: Vec<Shell>) -> Vec<[u32; 3]> {
    let faces_inward = |shell: &Shell| shell.volume(vertices) < 0.0;
    let (inward, outward): (Vec<Shell>, Vec<Shell>) = shells.into_iter().partition(faces_inward);
    let (cavities, inside_out) = by_nesting(vertices, inward, &outward);
    let (their_cavities, solids) = by_nesting(vertices, outward, &inside_out);
    let mut triangles = Vec::new();
    for shell in solids.into_iter().chain(cavities) {
        triangles.extend(shell.triangles);
    }
    for shell in inside_out.into_iter().chain(their_cavities) {
        triangles.extend(shell.triangles.iter().map(|&[a, b, c]| [a, c, b]));
    }
    triangles
}

/// Those of `shells` that lie inside `containers`, and the rest.
fn by_nesting(vertices: &[Vec3], shells: Vec<Shell>, containers: &[Shell]) -> (Vec<Shell>, Vec<Shell>) {
    if shells.is_empty() || containers.is_empty() {
        return (Vec::new(), shells);
    }
    let corners = |triangle: &[u32; 3]| triangle.map(|vertex| vertices[vertex as usize]);
    let winding = WindingNumber::new(&Vec::from_iter(containers.iter().flat_map(|it| &it.triangles).map(corners)));
    shells.into_iter().partition(|shell| {
        // A cap may lie in its container's own, as at the end of a pipe, so caps are not tested.
        let probes = shell.triangles[..shell.own_count].iter().step_by(shell.own_count.div_ceil(PROBES));
        let mut centers = probes.map(|triangle| corners(triangle).map(Vec3::as_dvec3).iter().sum::<DVec3>() / 3.0);
        centers.all(|center| winding.at(center).abs() > 0.5)
    })
}
