//! Puts the patches that close holes into the surfaces around them.

use std::collections::BTreeMap;

use mesh_core::{Scene, Surface};
use mesh_geom::holes::{self, Patch};
use mesh_geom::parallel::Jobs;

use super::Report;
use super::append::{NewCorner, NewTriangle, append, blend_at};
use super::blend::Blend;
use super::islands::Islands;
use crate::Selection;
use crate::geometry::mesh_groups::{Frame, Place};

/// A patch, with the triangle of the scene that borders it at each point of its rim.
pub struct Bordered {
    patch: Patch,
    rim: Vec<Place>,
}

impl Bordered {
    /// `place` finds a source of the patch's mesh in the scene.
    pub fn new(patch: Patch, place: impl Fn(u32) -> Place) -> Self {
        Self { rim: patch.rim.iter().map(|&source| place(source)).collect(), patch }
    }
}

/// The patches for the holes that a selected surface borders. `max_width` gives the limit for a mesh's index.
pub fn plan(
    frames: &[Frame],
    selection: &Selection,
    max_width: impl Fn(usize) -> f64 + Sync,
    report: &mut Report,
) -> Vec<Bordered> {
    let groups = || frames.iter().flat_map(|frame| &frame.groups).filter(|group| !group.mesh.triangles.is_empty());
    let found = groups().par_map(|group| holes::fill(&group.mesh, &group.edges, max_width(group.member(0).mesh)));
    let mut patches = Vec::new();
    for (group, holes) in groups().zip(found) {
        let is_chosen = |side: &&u32| selection.contains(group.place(group.mesh.sources[**side as usize / 3]).surface);
        report.wide_holes += holes.too_wide.iter().filter(is_chosen).count();
        report.sheet_borders += holes.borders.iter().filter(is_chosen).count();
        patches.extend(holes.patches.into_iter().map(|patch| Bordered::new(patch, |source| group.place(source))));
    }
    patches.retain(|patch| patch.rim.iter().any(|place| selection.contains(place.surface)));
    report.filled_holes += patches.len();
    patches
}

/// Adds each patch to the selected surface that has most of its rim. Returns where each patch's first triangle is.
pub fn add(scene: &mut Scene, selection: &Selection, patches: &[Bordered]) -> Vec<Place> {
    let surfaces: Vec<&Surface> = scene.surfaces().collect();
    let islands = Islands::of(&surfaces, patches.iter().flat_map(|patch| patch.rim.iter().copied()));
    let mut added: Vec<Vec<NewTriangle>> = surfaces.iter().map(|_| Vec::new()).collect();
    let mut places = Vec::new();
    for (surface, triangles) in patches.iter().par_map(|patch| dress(patch, &surfaces, selection, &islands)) {
        places.push(Place { surface, triangle: (surfaces[surface].element_count() + added[surface].len()) as u32 });
        added[surface].extend(triangles);
    }
    let changed = scene.surfaces_mut().zip(added).filter(|(_, triangles)| !triangles.is_empty());
    changed.par_each(|(surface, triangles)| {
        append(surface, &triangles);
        surface.drop_unused();
    });
    places
}

/// The surface for a patch, and its triangles with their attributes.
///
/// A blend across two islands would smear all of the texture between them over the patch. So the UVs come from the
/// island with most of the rim, and the other points of the rim borrow from the nearest point in that.
fn dress(
    bordered: &Bordered,
    surfaces: &[&Surface],
    selection: &Selection,
    islands: &Islands,
) -> (usize, Vec<NewTriangle>) {
    let Bordered { patch, rim } = bordered;
    let mut counts = BTreeMap::new();
    for &place in rim.iter().filter(|place| selection.contains(place.surface)) {
        *counts.entry(islands.at(place)).or_insert(0) += 1;
    }
    let home =
        counts.into_iter().rev().max_by_key(|&(_, count)| count).map_or(islands.at(rim[0]), |(island, _)| island);
    let surface = surfaces[home.0];

    // For each point of the rim, the triangle that it takes from.
    let lenders = |is_home: &dyn Fn(Place) -> bool| {
        let own: Vec<usize> = (0..rim.len()).filter(|&at| is_home(rim[at])).collect();
        let lender = |at: usize| {
            let next = own.partition_point(|&other| other < at);
            let around = [own[next % own.len()], own[(next + own.len() - 1) % own.len()]];
            let distance = |other: usize| patch.points[other].distance_squared(patch.points[at]);
            rim[if distance(around[0]) <= distance(around[1]) { around[0] } else { around[1] }].triangle
        };
        Vec::from_iter((0..rim.len()).map(lender))
    };
    let in_surface = lenders(&|place| place.surface == home.0);
    let in_island = lenders(&|place| islands.at(place) == home);
    let corner = |point: usize| {
        let blend = |lenders: &[u32]| {
            let of_rim = |at: usize| blend_at(surface, lenders[at], patch.points[at].as_vec3());
            Blend::mean(patch.shares[point].iter().map(|&(at, share)| (of_rim(at as usize), share)))
        };
        let uv_blend = (in_island != in_surface).then(|| blend(&in_island));
        NewCorner { point: patch.points[point].as_vec3(), blend: blend(&in_surface), uv_blend }
    };
    let corners: Vec<NewCorner> = (0..patch.points.len()).map(corner).collect();
    let triangle = |points: &[u32; 3]| NewTriangle {
        source: in_surface[patch.shares[points[0] as usize][0].0 as usize],
        corners: points.map(|point| corners[point as usize].clone()),
    };
    (home.0, patch.triangles.iter().map(triangle).collect())
}
