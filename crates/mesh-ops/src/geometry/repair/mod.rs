//! Mends a mesh that is to be drawn, with the repairs that cooking makes, and keeps every attribute.
//!
//! A surface in which [`check`](crate::inspect::check) would find none of these faults is left exactly as it is. What a physics
//! engine can do without, but a viewer shows, stays: a triangle that a skin or a morph target opens, and a layer of
//! another material.

mod blend;
mod cut;
mod polygons;
mod turn;
mod values;

use glam::Vec3;
use mesh_core::{Scene, Surface};
use mesh_geom::parallel::Jobs;

use crate::geometry::bodies::{self, Frame, Place};
use crate::geometry::vertices::Vertices;
use crate::geometry::{dedupe, weld};
use crate::{Length, Result, Selection, length};

/// One repair can bare another, and real meshes take two or three rounds.
const MOST_ROUNDS: usize = 16;

/// Which parts to turn as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Orient {
    /// None, since a room faces inward on purpose.
    #[default]
    Keep,
    /// The closed solids that are inside out, with their cavities.
    Solids,
    /// Every part that faces inward, open or closed, unless it is a cavity.
    Outward,
}

/// What to do besides the repairs that are always made.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How far a position may move to meet another.
    pub weld: Length,
    /// Which parts are turned to face outward.
    pub orient: Orient,
    /// Whether to reverse every triangle and normal, last of all.
    pub flip_normals: bool,
    /// Whether to leave vertices that are equal in everything apart.
    pub keep_duplicate_vertices: bool,
}

/// What was mended.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Vertices that were merged into others.
    pub merged_vertices: usize,
    /// With the elements that had a position which is not finite.
    pub degenerate_triangles: usize,
    /// Triangles dropped as repeats of others.
    pub duplicate_triangles: usize,
    /// Vertices at which another triangle's edge was split.
    pub t_junctions: usize,
    /// Those that faced against most of their part.
    pub turned_triangles: usize,
    /// Those of the parts that [`Options::orient`] turned.
    pub oriented_triangles: usize,
    /// Those that were not finite, and directions that were not of unit length.
    pub replaced_values: usize,
}

/// What is to become of one surface's triangles.
#[derive(Clone, Default)]
struct Edits {
    dropped: Vec<u32>,
    /// A triangle, its side, and a point on that. Those of one side are in order along it.
    cuts: Vec<(u32, u8, Vec3)>,
    turned: Vec<u32>,
}

/// Repairs the chosen surfaces. The others stay as they are, but count as their neighbours.
pub fn repair(scene: &mut Scene, selection: &Selection, options: &Options) -> Result<Report> {
    let mut report = Report::default();
    let (dropped, replaced): (Vec<usize>, Vec<usize>) =
        selection.surfaces(scene).into_iter().par_map(values::mend_positions).unzip();
    (report.degenerate_triangles, report.replaced_values) = (dropped.iter().sum(), replaced.iter().sum());
    let (tolerance, scales) = (options.weld.in_scene(scene)?, length::mesh_scales(scene));
    if tolerance > 0.0 {
        let tolerance = Length::Units(tolerance);
        let welded = weld::weld(scene, selection, &weld::Options { tolerance, ..weld::Options::default() })?;
        report.merged_vertices = welded.before.positions - welded.after.positions;
        report.degenerate_triangles += welded.collapsed;
    }

    let mut orient = options.orient;
    for _ in 0..MOST_ROUNDS {
        let frames = bodies::frames(scene, selection, &|mesh| tolerance / scales[mesh]);
        let mut plan = Plan { selection, edits: vec![Edits::default(); scene.surfaces().count()], is_empty: true };
        plan.mend(&frames, &mut report);
        if plan.is_empty {
            report.oriented_triangles += plan.orient(&frames, std::mem::take(&mut orient));
        }
        if plan.is_empty {
            break;
        }
        drop(frames);
        scene.surfaces_mut().zip(plan.edits).par_each(apply);
    }

    let finish = |surface: &mut Surface| {
        let replaced = values::mend_vertices(surface);
        if options.flip_normals {
            turn::flip(surface);
        }
        (replaced, if options.keep_duplicate_vertices { 0 } else { merge_duplicates(surface) })
    };
    for (replaced, merged) in selection.surfaces(scene).into_iter().par_map(finish) {
        report.replaced_values += replaced;
        report.merged_vertices += merged;
    }
    Ok(report)
}

struct Plan<'a> {
    selection: &'a Selection,
    /// For each surface.
    edits: Vec<Edits>,
    is_empty: bool,
}

impl Plan<'_> {
    /// Makes `change` to the edits of a surface that is chosen, and returns 1 if it is.
    fn edit(&mut self, place: Place, change: impl FnOnce(&mut Edits, u32)) -> usize {
        let is_chosen = self.selection.contains(place.surface);
        if is_chosen {
            change(&mut self.edits[place.surface], place.triangle);
            self.is_empty = false;
        }
        is_chosen.into()
    }

    fn mend(&mut self, frames: &[Frame], report: &mut Report) {
        for body in frames.iter().flat_map(|frame| &frame.bodies) {
            for &source in &body.faults.degenerate {
                report.degenerate_triangles += self.edit(body.place(source), |edits, it| edits.dropped.push(it));
            }
            for &[source, _] in &body.faults.duplicates {
                report.duplicate_triangles += self.edit(body.place(source), |edits, it| edits.dropped.push(it));
            }
            for junction in &body.faults.junctions {
                let from = body.corners(junction.triangle)[usize::from(junction.side)].0;
                for source in body.with_layers(junction.triangle) {
                    // A layer may start from another corner.
                    let side = body.corners(source).iter().position(|corner| corner.0 == from).unwrap_or(0) as u8;
                    report.t_junctions +=
                        self.edit(body.place(source), |edits, it| edits.cuts.push((it, side, junction.point)));
                }
            }
            let mut turned: Vec<u32> = body.faults.flipped.iter().flat_map(|&it| body.with_layers(it)).collect();
            turned.sort_unstable();
            turned.dedup();
            for source in turned {
                report.turned_triangles += self.edit(body.place(source), |edits, it| edits.turned.push(it));
            }
        }
    }

    /// Returns how many triangles are to turn.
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
        places.into_iter().map(|place| self.edit(place, |edits, it| edits.turned.push(it))).sum()
    }
}

fn apply((surface, mut edits): (&mut Surface, Edits)) {
    if edits.dropped.is_empty() && edits.cuts.is_empty() && edits.turned.is_empty() {
        return;
    }
    surface.drop_unused();
    let mut is_turned = vec![false; surface.element_count()];
    edits.turned.iter().for_each(|&triangle| is_turned[triangle as usize] = true);
    if !(edits.dropped.is_empty() && edits.cuts.is_empty()) {
        edits.cuts.sort_by_key(|&(triangle, side, _)| (triangle, side));
        let sources = cut::rebuild(surface, &edits.dropped, &edits.cuts);
        is_turned = mesh_geom::dedup::look_up(&is_turned, &sources);
    }
    if !edits.turned.is_empty() {
        turn::turn(surface, &is_turned);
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
