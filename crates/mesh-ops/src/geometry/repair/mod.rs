//! Repairs a mesh that is to be drawn, and keeps every attribute. It fixes the same faults as cooking: degenerate and
//! duplicate triangles, T-junctions and inconsistent winding; and also values that are not finite.
//!
//! A surface in which [`check`](crate::inspect::check) would find none of these is left exactly as it is. What a
//! physics engine can do without, but a viewer shows, stays: a triangle that a skin or a morph target opens, and a
//! duplicate with another material.
//!
//! On request it also fills holes, or makes a verified solid of each part.

mod append;
mod blend;
mod clusters;
mod cut;
mod flip;
mod islands;
mod patches;
mod polygons;
mod solid;
mod values;

use glam::Vec3;
use mesh_core::{Scene, Surface};
use mesh_geom::parallel::Jobs;

use crate::geometry::mesh_groups::{self, Frame, Place};
use crate::geometry::vertices::Vertices;
use crate::geometry::{dedupe, weld};
use crate::{Length, Result, Selection, length};

/// One repair can uncover another, and real meshes take two or three rounds.
const MAX_ROUNDS: usize = 16;

/// Which connected components to flip as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Orient {
    /// None, since a room faces inward on purpose.
    #[default]
    Keep,
    /// The closed solids that are inside out, with their cavities.
    Solids,
    /// Every component that faces inward, open or closed, unless it is a cavity.
    Outward,
}

/// What to do besides the repairs that are always made.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The weld distance: how far a position may move to be merged with another.
    pub weld: Length,
    /// Which connected components are flipped to face outward.
    pub orient: Orient,
    /// Whether to close holes with patches that follow the surface around them.
    pub fill_holes: bool,
    /// The width of the widest hole that is closed; `None` for no limit.
    pub max_hole: Option<Length>,
    /// Whether to make each part a closed, manifold, outward surface without self-intersections, or else fail. A part
    /// is the meshes that have the same transform, and that always move and show together.
    pub solid: bool,
    /// How far a solid may be from the input, apart from its patches. By default, 1% of the solid's diagonal.
    pub tolerance: Option<Length>,
    /// Whether to reverse every triangle and normal, last of all.
    pub flip_normals: bool,
    /// Whether to keep vertices that are equal in every attribute, rather than merge them.
    pub keep_duplicate_vertices: bool,
}

/// What was repaired.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Vertices that were merged into others.
    pub merged_vertices: usize,
    /// Triangles dropped for having no area, and elements dropped for a position that is not finite.
    pub degenerate_triangles: usize,
    /// Triangles dropped as repeats of others.
    pub duplicate_triangles: usize,
    /// Vertices at which another triangle's edge was split.
    pub t_junctions: usize,
    /// Triangles that were flipped to match the winding of their connected component.
    pub turned_triangles: usize,
    /// Triangles that were flipped with their whole component, for [`Options::orient`].
    pub oriented_triangles: usize,
    /// Values that were not finite, and directions that were not of unit length.
    pub replaced_values: usize,
    /// The links of a robot whose mass or inertia was replaced.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inertia: Vec<crate::robot::inertia::Fault>,
    /// Holes that were closed.
    pub filled_holes: usize,
    /// Holes that were left for being wider than [`Options::max_hole`].
    pub wide_holes: usize,
    /// Loops of open edges that were left for being the border of a sheet, and no hole.
    pub sheet_borders: usize,
    /// Solids that were made of triangles that were none. Shells that lie near each other count as one.
    pub rebuilt_solids: usize,
    /// Those of them that are a wrap around the input, and not made of its own faces.
    pub wrapped_solids: usize,
    /// Closed shells that were dropped for lying inside a solid.
    pub inner_shells: usize,
    /// Sheets that were given a thickness.
    pub thickened_sheets: usize,
    /// The greatest distance of a solid from the input and its patches, or by which the input sticks out of it, in
    /// scene units.
    pub distance: f64,
}

/// What is to become of one surface's triangles.
#[derive(Clone, Default)]
struct Edits {
    dropped: Vec<u32>,
    /// A triangle, one of its sides, and a point on that. The cuts of one side are in order along it.
    cuts: Vec<(u32, u8, Vec3)>,
    flipped: Vec<u32>,
}

/// Repairs the selected surfaces. The others stay as they are, but count as their neighbours.
pub fn repair(scene: &mut Scene, selection: &Selection, options: &Options) -> Result<Report> {
    let mut report = Report::default();
    let (dropped, replaced): (Vec<usize>, Vec<usize>) =
        selection.surfaces(scene).into_iter().par_map(values::sanitize_positions).unzip();
    report.degenerate_triangles = dropped.iter().sum();
    report.replaced_values = replaced.iter().sum();
    let tolerance = options.weld.in_scene(scene)?;
    let scales = length::mesh_scales(scene);
    if tolerance > 0.0 {
        let tolerance = Length::Units(tolerance);
        let welded = weld::weld(scene, selection, &weld::Options { tolerance, ..weld::Options::default() })?;
        report.merged_vertices = welded.before.positions - welded.after.positions;
        report.degenerate_triangles += welded.collapsed;
    }

    let max_hole = options.max_hole.map_or(Ok(f64::INFINITY), |length| length.in_scene(scene))?;
    // A solid has its holes filled later, after its cracks are welded.
    let mut fills_holes = options.fill_holes && !options.solid;
    let mut orient = options.orient;
    for round in 1..=MAX_ROUNDS {
        let frames = mesh_groups::frames(scene, selection, &|mesh| tolerance / scales[mesh]);
        let mut plan = Plan { selection, edits: vec![Edits::default(); scene.surfaces().count()], is_empty: true };
        plan.fix_faults(&frames, &mut report);
        if (plan.is_empty || round == MAX_ROUNDS) && std::mem::take(&mut fills_holes) {
            let patches = patches::plan(&frames, selection, |mesh| max_hole / scales[mesh], &mut report);
            drop(frames);
            patches::add(scene, selection, &patches);
            continue;
        }
        if plan.is_empty {
            report.oriented_triangles += plan.orient(&frames, std::mem::take(&mut orient));
        }
        if plan.is_empty {
            break;
        }
        drop(frames);
        scene.surfaces_mut().zip(plan.edits).par_each(apply);
    }

    if options.solid {
        let tolerance = options.tolerance.map(|length| length.in_scene(scene)).transpose()?;
        solid::make_solids(scene, selection, solid::Limits { tolerance, max_hole }, &mut report)?;
    }

    let finish = |surface: &mut Surface| {
        let replaced = values::sanitize_vertices(surface);
        if options.flip_normals {
            flip::all(surface);
        }
        (replaced, if options.keep_duplicate_vertices { 0 } else { merge_duplicates(surface) })
    };
    for (replaced, merged) in selection.surfaces(scene).into_iter().par_map(finish) {
        report.replaced_values += replaced;
        report.merged_vertices += merged;
    }
    Ok(report)
}

/// The edits of one round.
struct Plan<'a> {
    selection: &'a Selection,
    /// For each surface.
    edits: Vec<Edits>,
    is_empty: bool,
}

impl Plan<'_> {
    /// Calls `change` with the edits of a triangle's surface, if that is selected. Returns 1 if it is, and else 0.
    fn edit(&mut self, place: Place, change: impl FnOnce(&mut Edits, u32)) -> usize {
        let is_chosen = self.selection.contains(place.surface);
        if is_chosen {
            change(&mut self.edits[place.surface], place.triangle);
            self.is_empty = false;
        }
        is_chosen.into()
    }

    fn fix_faults(&mut self, frames: &[Frame], report: &mut Report) {
        for group in frames.iter().flat_map(|frame| &frame.groups) {
            for &source in &group.faults.degenerate {
                report.degenerate_triangles += self.edit(group.place(source), |edits, it| edits.dropped.push(it));
            }
            for &[source, _] in &group.faults.duplicates {
                report.duplicate_triangles += self.edit(group.place(source), |edits, it| edits.dropped.push(it));
            }
            for junction in &group.faults.junctions {
                let from = group.corners(junction.triangle)[usize::from(junction.side)].0;
                for source in group.with_layers(junction.triangle) {
                    // A layer may start from another corner.
                    let side = group.corners(source).iter().position(|corner| corner.0 == from).unwrap_or(0) as u8;
                    report.t_junctions +=
                        self.edit(group.place(source), |edits, it| edits.cuts.push((it, side, junction.point)));
                }
            }
            let mut flipped: Vec<u32> = group.faults.flipped.iter().flat_map(|&it| group.with_layers(it)).collect();
            flipped.sort_unstable();
            flipped.dedup();
            for source in flipped {
                report.turned_triangles += self.edit(group.place(source), |edits, it| edits.flipped.push(it));
            }
        }
    }

    /// Plans the flips that `orient` asks for, and returns how many triangles that is.
    fn orient(&mut self, frames: &[Frame], orient: Orient) -> usize {
        let of_frame = |frame: &Frame| match orient {
            Orient::Keep => Vec::new(),
            Orient::Outward => frame.facing_inward(),
            Orient::Solids => {
                let (solids, cavities) = frame.inside_out();
                solids.into_iter().flatten().chain(cavities).collect()
            }
        };
        let places: Vec<Place> = frames.iter().par_concat(of_frame);
        places.into_iter().map(|place| self.edit(place, |edits, it| edits.flipped.push(it))).sum()
    }
}

fn apply((surface, mut edits): (&mut Surface, Edits)) {
    if edits.dropped.is_empty() && edits.cuts.is_empty() && edits.flipped.is_empty() {
        return;
    }
    surface.drop_unused();
    let mut is_flipped = vec![false; surface.element_count()];
    for &triangle in edits.flipped.iter() {
        is_flipped[triangle as usize] = true;
    }
    if !(edits.dropped.is_empty() && edits.cuts.is_empty()) {
        edits.cuts.sort_by_key(|&(triangle, side, _)| (triangle, side));
        let sources = cut::rebuild(surface, &edits.dropped, &edits.cuts);
        is_flipped = mesh_geom::dedup::look_up(&is_flipped, &sources);
    }
    if !edits.flipped.is_empty() {
        flip::triangles(surface, &is_flipped);
    }
    surface.drop_unused();
}

/// Returns how many vertices it merged.
fn merge_duplicates(surface: &mut Surface) -> usize {
    let count = Vertices::of(surface).duplicates().len();
    if count > 0 {
        surface.drop_unused();
        if surface.vertex_indices.is_some() {
            dedupe::separately(surface)
        } else {
            dedupe::together(surface)
        }
        surface.drop_unused();
    }
    count
}
