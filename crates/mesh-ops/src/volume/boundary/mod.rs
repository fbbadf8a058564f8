//! Replaces tetrahedra by their boundary: the faces that no second tet shares, facing outward.
//!
//! A *tet* is known by its index in the surface, and a *particle* is one of the mesh's positions. Triangles come in the
//! order of their tets and face slots, and the *wedge key* of a corner is `tet * 12 + face_slot * 3 + corner_in_face`.

mod face_order;
mod faces;
mod orient;
mod shells;
mod sidecar;

use std::borrow::Cow;
use std::collections::BTreeMap;

use glam::Vec3;
use mesh_core::{Aabb, Code, Scene, Surface, Warnings, counted};
use mesh_geom::GRAIN;
use mesh_geom::dedup::{Numbering, Used, first_equal_positions, look_up};
use mesh_geom::parallel::{Jobs, indices_where};
use rayon::prelude::*;

use crate::volume::tets;
use crate::{Error, Length, Result};
pub use face_order::FaceOrder;
use face_order::WEDGES_IN_TET;
use faces::Faces;
use orient::Orientation;
use shells::Boundary;
pub use sidecar::{apply_uvs, write_uvs};

/// Which tets count, and how their faces are listed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options<'a> {
    /// How far a particle may move to be merged with another. Equal ones are always merged.
    pub weld: Length,
    /// Whether to drop cavities, and whatever lies loose in them.
    pub outer_only: bool,
    /// Whether each triangle has three vertices of its own, with their wedge keys.
    pub split: bool,
    /// Whether each region has a surface of its own, with the region's name or else its tag.
    pub regions: bool,
    /// For each tet, whether to leave it out. Those past the end stay.
    pub without_tets: &'a [bool],
    /// The order of a tet's faces and of their corners.
    pub face_order: FaceOrder,
}

/// What [`boundary`] found.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Tets in the input, including those that were left out.
    pub tets: usize,
    /// Tets that were asked to be left out.
    pub left_out: usize,
    /// Particles that were merged into another.
    pub welded: usize,
    /// Tets that were dropped because two of their corners are one particle.
    pub collapsed: usize,
    /// The volume of the tets that were kept.
    pub volume: f64,
    /// Triangles in the boundary.
    pub triangles: usize,
    /// The volume that those triangles enclose.
    pub enclosed_volume: f64,
    /// Cavities that were found, whether or not they were kept.
    pub cavities: usize,
    /// Faces that three or more tets share. They are not on the boundary.
    pub non_manifold_faces: usize,
}

/// A triangle of the boundary.
#[derive(Clone, Copy)]
struct Face {
    /// The wedge key of each corner.
    keys: [u32; 3],
    points: [u32; 3],
}

/// Replaces the one surface of tetrahedra in `scene`.
pub fn boundary(scene: &mut Scene, options: &Options, warnings: &mut Warnings) -> Result<Report> {
    let (mesh, place) = find_tets(scene)?;
    let source = &scene.meshes[mesh].surfaces[place];
    if u32::try_from(source.element_count() * WEDGES_IN_TET).is_err() {
        return Err(Error::too_large(format!("{} tets are too many for 32-bit wedge keys", source.element_count())));
    }
    let (positions, mut tets, welded) = weld_particles(source, options.weld);
    let is_left_out = |tet: usize| options.without_tets.get(tet) == Some(&true);
    let is_whole = |[a, b, c, d]: [u32; 4]| a != b && a != c && a != d && b != c && b != d && c != d;
    let is_kept = |tet: u32| !is_left_out(tet as usize) && is_whole(tets[tet as usize]);
    let numbers = indices_where(tets.len(), is_kept);
    let left_out = options.without_tets.iter().take(tets.len()).filter(|&&out| out).count();
    let collapsed = tets.len() - left_out - numbers.len();
    if numbers.len() < tets.len() {
        tets = look_up(&tets, &numbers).into();
    }
    if collapsed > 0 {
        warnings.add(Code::Repaired, format!("dropped {} with two corners at one particle", counted(collapsed, "tet")));
    }

    let (measured, is_negative) = tets::measure_each(&positions, &tets);
    let (mut faces, non_manifold_faces) =
        boundary_faces(&positions, &tets, is_negative, &numbers, options.face_order, warnings);
    let triangles: Vec<[u32; 3]> = faces.iter().map(|face| face.points).collect();
    let boundary = Boundary { positions: &positions, triangles: &triangles };
    let mut shells = boundary.shells();
    let cavities = shells.iter().filter(|shell| shell.volume < 0.0).count();
    if options.outer_only {
        shells = boundary.outer(shells);
        let mut kept: Vec<u32> = shells.iter().flat_map(|shell| &shell.triangles).copied().collect();
        kept.par_sort_unstable();
        faces = look_up(&faces, &kept);
    }
    if faces.is_empty() {
        return Err(Error::refused(match numbers.len() {
            0 => format!("no tet remains: {left_out} left out, and {collapsed} collapsed by welding"),
            _ => "no face is on the boundary, as happens when every tet is listed twice".to_owned(),
        }));
    }

    let report = Report {
        tets: source.element_count(),
        left_out,
        welded,
        collapsed,
        volume: measured.volume,
        triangles: faces.len(),
        enclosed_volume: shells.iter().map(|shell| shell.volume).sum(),
        cavities,
        non_manifold_faces,
    };
    let parts = if options.regions {
        by_region(faces, &source.regions, &source.region_names)
    } else {
        vec![(source.name.clone(), faces)]
    };
    let surface = |(name, faces): (String, Vec<Face>)| Surface {
        name,
        material: source.material,
        ..if options.split { split_surface(&positions, &faces) } else { shared_surface(&positions, &faces) }
    };
    let surfaces: Vec<Surface> = parts.into_iter().par_map(surface).collect();
    scene.meshes[mesh].surfaces.splice(place..=place, surfaces);
    Ok(report)
}

/// The mesh that has the tets, and their surface's place in it.
fn find_tets(scene: &Scene) -> Result<(usize, usize)> {
    let places =
        scene.meshes.iter().enumerate().flat_map(|(mesh, it)| (0..it.surfaces.len()).map(move |at| (mesh, at)));
    let mut found = places.filter(|&(mesh, at)| !tets::of_surface(&scene.meshes[mesh].surfaces[at]).is_empty());
    match [found.next(), found.next()] {
        [Some(only), None] => Ok(only),
        [None, _] => Err(Error::refused("it has no tetrahedra; those come from TetGen, Gmsh, Medit and VTK files")),
        _ => Err(Error::refused("it has several tetrahedral meshes, but a boundary can be made of only one")),
    }
}

/// Returns the distinct positions, the tets as indices into them, and the number of particles that were merged.
fn weld_particles(source: &Surface, tolerance: Length) -> (Vec<Vec3>, Cow<'_, [[u32; 4]]>, usize) {
    // An unused particle must not draw used ones to itself.
    let used = Used::by(&[&source.position_indices]);
    let mut positions = look_up(&source.positions, &used.items);
    let tolerance = tolerance.at(Aabb::of(&positions).diagonal());
    if tolerance > 0.0 {
        mesh_geom::snap(&mut positions, &[], tolerance);
    }
    let distinct = Numbering::from_firsts(first_equal_positions(&positions));
    if distinct.kept.len() == source.positions.len() {
        return (positions, tets::of_surface(source).into(), 0);
    }
    let mut points = vec![0; source.positions.len()];
    for (&particle, &point) in used.items.iter().zip(&distinct.numbers) {
        points[particle as usize] = point;
    }
    let tets = tets::of_surface(source).par_iter().with_min_len(GRAIN).map(|tet| tet.map(|it| points[it as usize]));
    (look_up(&positions, &distinct.kept), Cow::Owned(tets.collect()), positions.len() - distinct.kept.len())
}

/// The boundary faces of `tets`, whose indices in the input are `numbers`; and how many faces have more than two tets.
fn boundary_faces(
    positions: &[Vec3],
    tets: &[[u32; 4]],
    is_negative: Vec<bool>,
    numbers: &[u32],
    order: FaceOrder,
    warnings: &mut Warnings,
) -> (Vec<Face>, usize) {
    let binned = Faces::of(tets, &is_negative, positions.len());
    let exceptions = binned.exceptions();
    let non_manifold = || exceptions.iter().flat_map(|found| &found.non_manifold);
    if let Some([a, b, c]) = non_manifold().min().map(|first| first.map(|tet| numbers[tet as usize])) {
        let faces = counted(non_manifold().count(), "face");
        let message = format!("three or more tets share {faces}, so the boundary may not be closed");
        warnings.add_at(Code::Suspicious, format!("tets {a}, {b} and {c}"), message);
    }
    let orientation = match exceptions.iter().any(|found| found.has_folds).then(|| binned.neighbours()) {
        Some(neighbours) => orient::orient(positions, tets, is_negative, &neighbours),
        None => Orientation { inverted: is_negative, tangled: 0 },
    };
    if orientation.tangled > 0 {
        let tets = counted(orientation.tangled, "tet");
        warnings
            .add(Code::Suspicious, format!("the mesh is tangled: it has {tets} inverted relative to the neighbours"));
    }

    let mut slots = [0; 4];
    for slot in 0..4 {
        slots[order.left_out_of(slot)] = slot;
    }
    let face = |&(tet, left_out): &(u32, u8)| {
        let wedges = order.outward(slots[usize::from(left_out)], orientation.inverted[tet as usize]);
        Face {
            keys: wedges.map(|(wedge, _)| (numbers[tet as usize] as usize * WEDGES_IN_TET + wedge) as u32),
            points: wedges.map(|(_, corner)| tets[tet as usize][corner]),
        }
    };
    let mut faces: Vec<Face> = exceptions.iter().par_concat(|found| found.boundary.iter().map(face));
    faces.par_sort_unstable_by_key(|face| face.keys[0]);
    (faces, non_manifold().count())
}

/// The name and the faces of each region, in the order of the tags.
fn by_region(faces: Vec<Face>, tags: &[i32], names: &[(i32, String)]) -> Vec<(String, Vec<Face>)> {
    let mut regions = BTreeMap::<i32, Vec<Face>>::new();
    for face in faces {
        let tag = tags.get(face.keys[0] as usize / WEDGES_IN_TET).copied().unwrap_or(0);
        regions.entry(tag).or_default().push(face);
    }
    let names: BTreeMap<i32, &String> = names.iter().map(|(tag, name)| (*tag, name)).collect();
    let name = |tag: i32| names.get(&tag).map_or_else(|| format!("region_{tag}"), |&name| name.clone());
    regions.into_iter().map(|(tag, faces)| (name(tag), faces)).collect()
}

/// A surface whose triangles share their vertices. Particles keep their order.
fn shared_surface(positions: &[Vec3], faces: &[Face]) -> Surface {
    let mut indices: Vec<u32> = faces.iter().flat_map(|face| face.points).collect();
    let used = Used::by(&[&indices]);
    used.renumber(&mut indices);
    Surface::from_triangles(look_up(positions, &used.items), indices)
}

/// A surface in which each corner has a vertex of its own, with its wedge key.
fn split_surface(positions: &[Vec3], faces: &[Face]) -> Surface {
    let corners = faces.iter().flat_map(|face| face.points).map(|point| positions[point as usize]);
    Surface {
        custom: vec![sidecar::key_attribute(faces.iter().flat_map(|face| face.keys))],
        ..Surface::from_triangles(corners.collect(), (0..3 * faces.len() as u32).collect())
    }
}
