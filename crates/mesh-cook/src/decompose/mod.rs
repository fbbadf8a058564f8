//! Covers a concave solid with few hulls that reach little into empty space. `docs/decomposition.md` has the method.
//!
//! The error of a hull is its greatest distance from the solid, on its surface or within, after Wei, Liu, Ling and Su,
//! "Approximate Convex Decomposition for 3D Meshes with Collision-Aware Concavity and Tree Search" (2022).
//!
//! Designs that lost, by the mean error over 13 models: no moving of hulls between parts (9% worse), splitting no
//! further than the ceiling (11% worse than twice as far), and the 4th power of the errors (16% worse than the 8th).

mod atom;
mod caps;
mod cell;
mod field;
mod gauge;
mod guides;
mod merge;
mod model;
mod part;
mod piece;
mod plane;
mod polish;
mod random;
mod recut;
mod rough_hull;
mod search;
mod sketch;
mod solid;
mod split;

use std::sync::Arc;

use foldhash::HashMap;
use glam::Vec3;
use mesh_geom::faults::{Mesh, orient};
use mesh_geom::parallel::Jobs;
use mesh_geom::{Edges, PlacedGeometry};

use crate::cook::Bodies;
use crate::gather::Source;
use crate::trimesh::repair;
use crate::{Decomposition, Error, Limit, Options, Report, Result};
use model::{EXACT, Model};
use part::Part;
use piece::Piece;
use search::Search;
use solid::{SIZE, Solid};

/// The search aims this far inside the tolerance, since finished hulls are measured more finely.
const MARGIN: f32 = 0.97;

/// Parts beyond the ceiling, to be merged again. Each merge looks at every pair, so they must stay few.
const MOST_SPARE: usize = 128;

pub fn cook(source: &Source, weld: f64, options: &Options, progress: &dyn Fn(f64)) -> Result<Bodies> {
    // The repairs only help to tell inside from outside, and reach no output.
    let Some((mesh, edges)) = repair::prepare(source, weld, &Options::default(), &mut Report::default())? else {
        return Ok(Vec::new());
    };
    let solid = Solid::new(&mesh, &edges, options.hollow);
    let (scale, no_hull) = (solid.frame.scale, || Error::NoHull(source.name.clone()));
    let diagonal = f64::from(SIZE) / scale;
    let tolerance = options.tolerance.at(diagonal);
    let allowed = ((tolerance * scale) as f32).max(EXACT);
    let mut model = Model::new(solid, options.max_vertices.min(options.max_polygons).max(4));

    let whole = Piece::new(&mesh.vertices, allowed, &model, options).ok_or_else(no_hull)?;
    let pieces = if whole.error <= allowed || options.max_hulls <= 1 {
        vec![whole]
    } else {
        let shells = convex_shells(&mesh, &edges, &model, options);
        shells.or_else(|| search(&mut model, allowed, options, progress)).ok_or_else(no_hull)?
    };

    let worst = pieces.iter().max_by(|a, b| a.error.total_cmp(&b.error)).ok_or_else(no_hull)?;
    let overshoot = f64::from(worst.error) / scale;
    let ceiling = match () {
        () if pieces.len() < options.max_hulls => Limit::Precision,
        () if overshoot - worst.hull_error <= tolerance => Limit::MaxVertices,
        () => Limit::MaxHulls,
    };
    let mut decomposition = Some(Decomposition {
        hulls: pieces.len(),
        overshoot: overshoot as f32,
        tolerance: tolerance as f32,
        diagonal: diagonal as f32,
        limited_by: (tolerance > 0.0 && overshoot > tolerance).then_some(ceiling),
    });
    let body = |piece: Piece| {
        let (hull_error, thickened) = (piece.hull_error as f32, piece.is_thickened);
        let report = Report { hull_error, thickened, decomposition: decomposition.take(), ..Report::default() };
        Ok((PlacedGeometry::of_hull(piece.hull, options.density).ok_or_else(no_hull)?, report))
    };
    pieces.into_iter().map(body).collect()
}

/// The connected parts of a mesh, if each is a hull as it is.
fn convex_shells(mesh: &Mesh, edges: &Edges, model: &Model, options: &Options) -> Option<Vec<Piece>> {
    let shells = Some(orient::parts(mesh, edges)).filter(|it| (2..=options.max_hulls).contains(&it.len()))?;
    let hull_of = |shell: &orient::Part| {
        let points: Vec<Vec3> = shell.iter().flat_map(|&(triangle, _)| mesh.corners(triangle as usize)).collect();
        Piece::new(&points, EXACT, model, options).filter(|piece| piece.error <= EXACT && !piece.is_thickened)
    };
    shells.iter().par_map(hull_of).collect()
}

fn search(model: &mut Model, allowed: f32, options: &Options, progress: &dyn Fn(f64)) -> Option<Vec<Piece>> {
    let atoms;
    (atoms, model.touching) = atom::dice(model);
    let (model, most, goal) = (&*model, options.max_hulls, (MARGIN * allowed).max(EXACT));
    let mut search = Search::new(model, Part::new(atoms, model));
    progress(0.1);
    search.split_to(most + most.min(MOST_SPARE) + 2, goal);
    progress(0.3);
    search.merge_to(most, goal);
    search.polish(most, goal, &|share| progress(0.35 + 0.6 * share));

    // The search only estimates what the ceiling on vertices adds, so its parts may need more cuts.
    let mut finished = HashMap::default();
    loop {
        let unfinished = search.parts.iter_mut().filter(|(number, _)| !finished.contains_key(number));
        let new = unfinished.par_map(|(number, part)| {
            let points = part.atoms.iter().flat_map(|atom| atom.points()).map(|point| model.solid.frame.leave(point));
            let piece = Piece::new(&points.collect::<Vec<_>>(), allowed, model, options)?;
            Arc::make_mut(part).error = piece.error;
            Some((*number, piece))
        });
        let new = new.collect::<Option<Vec<_>>>()?;
        if new.is_empty() {
            return search.parts.iter().map(|(number, _)| finished.remove(number)).collect();
        }
        finished.extend(new);
        search.split_to(most, allowed);
    }
}
