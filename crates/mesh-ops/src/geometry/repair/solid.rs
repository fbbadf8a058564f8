//! Replaces the triangles of each part by those of a solid, and gives them the attributes of the old ones.
//!
//! The shells of a part are taken in *clusters* that lie near each other. A cluster that is a solid already stays as it
//! is, and trouble in one does not have the others wrapped.

use glam::Vec3;
use mesh_core::{Aabb, Remedy, Scene, Setting, Surface};
use mesh_geom::faults::Mesh;
use mesh_geom::hausdorff::{Target, TreeSearch, tree_over};
use mesh_geom::parallel::Jobs;
use mesh_geom::watertight::{self, Failure, Solid};

use super::Report;
use super::append::{NewCorner, NewTriangle, append, blend_at, corners_of};
use super::clusters::clusters;
use super::islands::Islands;
use super::patches::{self, Bordered};
use crate::geometry::assemblies::Assemblies;
use crate::geometry::mesh_groups::Place;
use crate::{Error, Result, Selection, length};

/// The tolerance where none is given, as a fraction of a cluster's diagonal.
const DEFAULT_TOLERANCE: f64 = 0.01;

/// Lengths in the world.
#[derive(Clone, Copy)]
pub struct Limits {
    pub tolerance: Option<f64>,
    pub max_hole: f64,
}

/// A solid, and the triangles that it replaces.
struct Replacement {
    solid: Solid,
    /// Where each of the solid's sources is. Those of its patches are added when the patches are.
    places: Vec<Place>,
    /// The factor from its coordinates to the world.
    scale: f64,
}

pub fn make_solids(scene: &mut Scene, selection: &Selection, limits: Limits, report: &mut Report) -> Result<()> {
    let surfaces: Vec<&Surface> = scene.surfaces().collect();
    let firsts = scene.first_surfaces();
    let scales = length::mesh_scales(scene);
    let mut parts = Vec::new();
    for meshes in Assemblies::of(scene).parts() {
        let numbers = meshes.iter().flat_map(|&mesh| (firsts[mesh]..).take(scene.meshes[mesh].surfaces.len()));
        let places_in = |surface: usize| {
            (0..surfaces[surface].triangles().len() as u32).map(move |triangle| Place { surface, triangle })
        };
        let places: Vec<Place> = numbers.filter(|&surface| selection.contains(surface)).flat_map(places_in).collect();
        if !places.is_empty() {
            parts.push(Part { surfaces: &surfaces, places, limits, scale: scales[meshes[0]] });
        }
    }
    if parts.is_empty() {
        return Err(Error::new(mesh_core::ErrorKind::NoGeometry, "there are no triangles to make a solid of"));
    }
    let of_parts: Vec<Vec<Replacement>> = parts.into_iter().par_map(Part::replacements).collect::<Result<_>>()?;
    let mut replacements: Vec<Replacement> = of_parts.into_iter().flatten().collect();

    let mut bordered = Vec::new();
    for Replacement { solid, places, scale } in &replacements {
        report.rebuilt_solids += 1;
        report.wrapped_solids += usize::from(solid.is_wrapped);
        report.filled_holes += solid.patches.len();
        report.wide_holes += solid.wide_holes;
        report.inner_shells += solid.inner_shells;
        report.thickened_sheets += solid.thickened_sheets;
        report.distance = report.distance.max(solid.distance * scale);
        bordered
            .extend(solid.patches.iter().map(|patch| Bordered::new(patch.clone(), |source| places[source as usize])));
    }
    let mut starts = patches::add(scene, selection, &bordered).into_iter();
    for Replacement { solid, places, .. } in &mut replacements {
        for (patch, first) in solid.patches.iter().zip(&mut starts) {
            places.extend((first.triangle..).take(patch.triangles.len()).map(|triangle| Place { triangle, ..first }));
        }
    }
    replace(scene, &replacements);
    Ok(())
}

/// The selected triangles of the meshes that make one solid.
struct Part<'a> {
    surfaces: &'a [&'a Surface],
    places: Vec<Place>,
    limits: Limits,
    scale: f64,
}

impl Part<'_> {
    fn corners(&self, place: Place) -> [Vec3; 3] {
        corners_of(self.surfaces[place.surface], place.triangle)
    }

    fn tolerance(&self, mesh: &Mesh) -> f64 {
        self.limits.tolerance.map_or(DEFAULT_TOLERANCE * Aabb::of(&mesh.vertices).diagonal(), |it| it / self.scale)
    }

    fn replacements(self) -> Result<Vec<Replacement>> {
        let whole = Mesh::of_corners(&Vec::from_iter(self.places.iter().map(|&place| self.corners(place))));
        if watertight::is_solid(&whole) {
            return Ok(Vec::new());
        }
        let clusters = clusters(&whole, self.tolerance(&whole) as f32);
        if clusters.len() > 1 {
            let remake = |cluster: &Vec<u32>| {
                let mesh = Mesh::of_corners(&Vec::from_iter(cluster.iter().map(|&it| whole.corners(it as usize))));
                if watertight::is_solid(&mesh) {
                    return Ok((mesh.all_corners(), None));
                }
                let replacement = self.remake(&mesh, mesh_geom::dedup::look_up(&self.places, cluster))?;
                Ok((replacement.solid.mesh.all_corners(), Some(replacement)))
            };
            let remade: Vec<(Vec<[Vec3; 3]>, Option<Replacement>)> =
                clusters.iter().par_map(remake).collect::<Result<_>>()?;
            let (corners, replacements): (Vec<_>, Vec<_>) = remade.into_iter().unzip();
            // A patch that bulges may reach another cluster.
            if watertight::is_solid(&Mesh::of_corners(&corners.concat())) {
                return Ok(replacements.into_iter().flatten().collect());
            }
        }
        Ok(vec![self.remake(&whole, self.places.clone())?])
    }

    fn remake(&self, mesh: &Mesh, places: Vec<Place>) -> Result<Replacement> {
        let options =
            watertight::Options { tolerance: self.tolerance(mesh), max_hole: self.limits.max_hole / self.scale };
        let failure = match watertight::make_solid(mesh, options) {
            Ok(solid) => return Ok(Replacement { solid, places, scale: self.scale }),
            Err(failure) => failure,
        };
        let number = places[0].surface;
        let error = Error::refused(format!(
            "surface {number} '{}' cannot be made a solid: {failure}",
            self.surfaces[number].name
        ));
        Err(match failure {
            Failure::NoArea => error,
            // A little more, so that rounding the figure cannot take it below the least.
            Failure::ToleranceBelow(least) => {
                error.with_remedy(Remedy::Set(Setting::Tolerance, format!("{:.1e}", 1.1 * least * self.scale)))
            }
            Failure::Unverified => error.with_remedy(Remedy::Raise(Setting::Tolerance)),
        })
    }
}

/// Puts each triangle of the solids into the surface of its source, and drops the old ones.
fn replace(scene: &mut Scene, replacements: &[Replacement]) {
    let surfaces: Vec<&Surface> = scene.surfaces().collect();
    let wrapped = replacements.iter().filter(|it| it.solid.is_wrapped).flat_map(|it| it.places.iter().copied());
    let islands = Islands::of(&surfaces, wrapped);
    let mut edits: Vec<(Vec<u32>, Vec<NewTriangle>)> = surfaces.iter().map(|_| Default::default()).collect();
    for (replacement, triangles) in
        replacements.iter().zip(replacements.iter().par_map(|it| dress(it, &surfaces, &islands)))
    {
        for place in &replacement.places {
            edits[place.surface].0.push(place.triangle);
        }
        for (surface, triangle) in triangles {
            edits[surface].1.push(triangle);
        }
    }
    scene.surfaces_mut().zip(edits).filter(|(_, edits)| !edits.0.is_empty()).par_each(
        |(surface, (mut dropped, added))| {
            // The solid was verified in 32 bits, and further digits could part its surfaces.
            surface.precise_positions = Default::default();
            surface.stored_bounds = None;
            append(surface, &added);
            dropped.sort_unstable();
            let kept: Vec<u32> =
                (0..surface.element_count() as u32).filter(|it| dropped.binary_search(it).is_err()).collect();
            surface.gather_elements(&kept);
            surface.drop_unused();
        },
    );
}

/// The triangles of a solid with their attributes, each with its surface. A triangle of a wrap spans many old ones, so
/// each corner takes from the nearest of those in the same UV island.
fn dress(replacement: &Replacement, surfaces: &[&Surface], islands: &Islands) -> Vec<(usize, NewTriangle)> {
    let Replacement { solid, places, .. } = replacement;
    let original = |source: usize| corners_of(surfaces[places[source].surface], places[source].triangle);
    let tree = solid.is_wrapped.then(|| tree_over(places.len(), original));
    let triangle = |(triangle, &source): (usize, &u32)| {
        let place = places[source as usize];
        let corner = |point: Vec3| {
            let in_island = |other: usize| (islands.at(places[other]) == islands.at(place)).then(|| original(other));
            let search = tree.as_ref().map(|tree| TreeSearch::new(tree, in_island).starting_at(source as usize));
            let nearest =
                search.and_then(|mut it| it.nearest(point, 0.0)).map_or(place, |found| places[found.triangle]);
            NewCorner { point, blend: blend_at(surfaces[place.surface], nearest.triangle, point), uv_blend: None }
        };
        (place.surface, NewTriangle { source: place.triangle, corners: solid.mesh.corners(triangle).map(corner) })
    };
    solid.mesh.sources.iter().enumerate().map(triangle).collect()
}
