//! Makes a solid of any triangles: a closed, manifold surface that faces outward and does not intersect itself, in
//! 32-bit coordinates and with no two vertices equal.
//!
//! | step | module |
//! |---|---|
//! | weld cracks, fill holes, turn shells outward | `close` |
//! | cut the triangles where they intersect, exactly | `arrangement` |
//! | keep those between material and empty space | `outer` |
//! | give a thickness to sheets that would be lost | `offset` |
//! | part the surface where it touches itself, and round it | `separate`, `tidy` |
//! | if any of that fails, wrap the triangles instead | `wrap` |
//! | test the result, and measure how far it is from the input | `verify`, `measure` |

mod arrangement;
mod close;
mod delaunay;
mod editor;
mod measure;
mod nesting;
mod offset;
mod outer;
mod separate;
#[cfg(test)]
mod tests;
mod tidy;
mod verify;
mod wrap;

use glam::Vec3;
pub use verify::{inner_shells, is_solid};

use crate::Aabb;
use crate::faults::Mesh;
use crate::holes::Patch;
use close::Closed;

/// The *grain* is the size below which a feature counts as noise. It is this fraction of the diagonal, and at least
/// this many times the rounding of a coordinate.
const GRAIN: f64 = 2e-5;
const GRAIN_IN_ROUNDINGS: f64 = 4.0;

/// The widest crack that is welded at first, as a fraction of the diagonal.
const CRACK: f64 = 1e-4;

/// Fractions of the tolerance: the widest crack that is welded in a second try, how far a sheet may stick out and be
/// dropped, and half the thickness that it gets otherwise.
const WIDE_CRACK: f64 = 0.25;
const NEGLIGIBLE: f64 = 0.125;
const HALF_THICKNESS: f64 = 0.125;

/// A solid with thickened sheets is not exact anyway. A coarser grain, of this fraction of the tolerance, leaves fewer
/// of the slivers that tetrahedral meshers refuse.
const GRAIN_WITH_SHEETS: f64 = 0.03;

/// A mesh with more sheets than this is a soup, and is wrapped. Where welding wide cracks leaves more than a few, it has
/// only made the pieces larger.
const MAX_SHEETS: usize = 200;
const MAX_SHEETS_AFTER_WELD: usize = 20;

/// How far the shells are inflated in further tries, in grains. Faces that were meant to touch, but are a rounding error
/// apart, leave gaps too thin to round. Inflating makes them overlap.
const INFLATIONS: [f64; 3] = [1.5, 4.0, 12.0];

/// How often a surface is cut again where rounding has made it cross itself.
const MAX_RECUTS: usize = 2;

/// The limits for [`make_solid`], in the units of the mesh.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// How far the solid may be from the mesh, apart from what closes its holes.
    pub tolerance: f64,
    /// Holes that are wider than this stay, and the shell around them gets a thickness instead.
    pub max_hole: f64,
}

/// A verified solid.
#[derive(Clone, Debug, Default)]
pub struct Solid {
    /// The source of a triangle is the one that it lies on or near. Sources count through the input's triangles, and
    /// then through those of the patches.
    pub mesh: Mesh,
    /// What closed the holes.
    pub patches: Vec<Patch>,
    /// The number of holes that were left for being too wide.
    pub wide_holes: usize,
    /// The number of closed shells that were dropped for lying inside others.
    pub inner_shells: usize,
    /// The number of sheets that were given a thickness.
    pub thickened_sheets: usize,
    /// Whether it is a wrap around the input, and not made of the input's own faces.
    pub is_wrapped: bool,
    /// How far its surface is at most from the input and the patches, or the input sticks out of it.
    pub distance: f64,
}

/// Why there is no solid.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    /// No triangle has an area.
    #[error("it has no area")]
    NoArea,
    /// The mesh has to be wrapped, and that takes at least this tolerance.
    #[error("it has to be wrapped, and the tolerance is too fine for that")]
    ToleranceBelow(f64),
    /// No result passed the tests.
    #[error("no solid was found within the tolerance")]
    Unverified,
}

/// Makes a solid of `input`, whose equal vertices must be merged and whose sources must count its triangles.
pub fn make_solid(input: &Mesh, options: Options) -> Result<Solid, Failure> {
    let bounds = Aabb::of(&input.vertices);
    let rounding = f64::from(bounds.min.abs().max(bounds.max.abs()).max_element() * f32::EPSILON);
    let grain = (GRAIN * bounds.diagonal()).min(options.tolerance / 64.0).max(GRAIN_IN_ROUNDINGS * rounding);
    let maker = Maker { grain, tolerance: options.tolerance };

    let wide_crack = WIDE_CRACK * options.tolerance;
    let closed = close::close(input, wide_crack.min(CRACK * bounds.diagonal()), options.max_hole);
    if closed.mesh.triangles.is_empty() {
        return Err(Failure::NoArea);
    }
    let setback = match maker.unite(&closed) {
        Ok(solid) => return Ok(solid),
        Err(setback) => setback,
    };
    if closed.open_surface.is_some()
        && setback != Setback::Tangled
        && let Ok(solid) = maker.unite(&close::close(input, wide_crack, options.max_hole))
        && solid.thickened_sheets <= MAX_SHEETS_AFTER_WELD
    {
        return Ok(solid);
    }
    let least = wrap::least_tolerance(bounds);
    if options.tolerance < least {
        return Err(Failure::ToleranceBelow(least));
    }
    maker.wrap(&closed, setback == Setback::InPieces).ok_or(Failure::Unverified)
}

/// Why the input's own faces do not give a solid.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Setback {
    /// There are gaps between the pieces of a shell.
    InPieces,
    /// The intersections are too many, or too fine to round.
    Tangled,
}

#[derive(Clone, Copy)]
struct Maker {
    grain: f64,
    tolerance: f64,
}

/// A closed manifold surface in 32 bits. Rounding may have made it cross itself.
struct OuterSurface {
    mesh: Mesh,
    /// The number of closed shells that were dropped for lying inside it.
    inner_shells: usize,
}

impl Maker {
    /// The solid that is made of the faces of `closed`.
    fn unite(mut self, closed: &Closed) -> Result<Solid, Setback> {
        let mut outer = self.outer_surface(&closed.mesh, &closed.is_cavity).ok_or(Setback::Tangled)?;
        let (lost, sheets) = measure::lost_sheets(&closed.mesh, &outer.mesh, self.grain, NEGLIGIBLE * self.tolerance);
        if sheets > MAX_SHEETS {
            return Err(Setback::InPieces);
        }
        let mut mesh = closed.mesh.clone();
        if sheets > 0 {
            self.grain = self.grain.max(GRAIN_WITH_SHEETS * self.tolerance);
            mesh = offset::thicken(&mesh, &lost, HALF_THICKNESS * self.tolerance);
            outer = self.outer_surface(&mesh, &closed.is_cavity).ok_or(Setback::Tangled)?;
        }
        let enclosure = closed.open_surface.as_ref().filter(|_| closed.too_wide == 0);
        if enclosure.is_some_and(|open| measure::is_hollowed(&outer.mesh.all_corners(), open, self.grain)) {
            return Err(Setback::InPieces);
        }

        let measure = |solid: &mut Mesh| {
            measure::distance_from_sources(solid, &closed.originals).max(self.protrusion(closed, solid))
        };
        let (mesh, distance) = self.finish(&mesh, outer.mesh, &closed.is_cavity, measure).ok_or(Setback::Tangled)?;
        Ok(Solid { inner_shells: outer.inner_shells, thickened_sheets: sheets, ..solid_of(mesh, distance, closed) })
    }

    fn outer_surface(&self, mesh: &Mesh, is_cavity: &[bool]) -> Option<OuterSurface> {
        let boundary = outer::boundary(arrangement::arrange(mesh)?, is_cavity);
        let mesh = tidy::drop_specks(separate::separate(&boundary, 2.0 * self.grain)?, self.grain);
        Some(OuterSurface { mesh, inner_shells: boundary.inner_shells })
    }

    /// Makes a solid of the `outer` surface of `mesh`, and returns it with its distance from the input, which `measure`
    /// gives. A solid with blemishes is taken only if no inflation gives a clean one.
    fn finish(
        &self,
        mesh: &Mesh,
        outer: Mesh,
        is_cavity: &[bool],
        measure: impl Fn(&mut Mesh) -> f64,
    ) -> Option<(Mesh, f64)> {
        let inflated =
            |grains: f64| Some(self.outer_surface(&offset::inflate(mesh, grains * self.grain), is_cavity)?.mesh);
        let mut best: Option<(usize, Mesh, f64)> = None;
        for outer in std::iter::once(outer).chain(INFLATIONS.into_iter().filter_map(inflated)) {
            let Some(mut solid) = self.round(outer, is_cavity) else { continue };
            let blemishes = tidy::blemished_triangles(&solid, self.grain).len();
            if best.as_ref().is_none_or(|best| blemishes < best.0) {
                let protected = delaunay::protect(solid.clone(), self.grain);
                if protected.triangles != solid.triangles && is_solid(&protected) {
                    solid = protected;
                }
                let distance = measure(&mut solid);
                if distance <= self.tolerance {
                    best = Some((blemishes, solid, distance));
                }
            }
            if let Some((0, ..)) = best {
                break;
            }
        }
        best.map(|(_, solid, distance)| (solid, distance))
    }

    /// Tidies an outer surface until it is a solid, and cuts it again where it still crosses itself.
    fn round(&self, mut mesh: Mesh, is_cavity: &[bool]) -> Option<Mesh> {
        for cut in 0..=MAX_RECUTS {
            if cut > 0 {
                mesh.merge_equal_vertices();
                mesh = self.outer_surface(&mesh, is_cavity)?.mesh;
            }
            mesh = tidy::tidy(mesh, self.grain);
            if is_solid(&mesh) {
                return Some(mesh);
            }
        }
        None
    }

    /// How far the input sticks out of `solid`.
    fn protrusion(&self, closed: &Closed, solid: &Mesh) -> f64 {
        let patched: usize = closed.patches.iter().map(|patch| patch.triangles.len()).sum();
        let mut input = closed.originals[..closed.originals.len() - patched].to_vec();
        input.retain(|&corners| crate::area_normal(corners) != glam::DVec3::ZERO);
        measure::protrusions(&input, &solid.all_corners(), self.grain / 2.0).into_iter().fold(0.0, f64::max)
    }

    /// The solid that is wrapped around `closed`. With `bridges_gaps`, it also spans the gaps between open pieces.
    fn wrap(&self, closed: &Closed, bridges_gaps: bool) -> Option<Solid> {
        /// The winding number is over this where a wrap spans a gap.
        const IN_GAP: f64 = 0.1;
        let enclosure = closed.open_surface.as_ref().filter(|_| bridges_gaps && closed.too_wide == 0);
        let is_bridge = |point: Vec3, distance: f64| {
            distance > self.tolerance && enclosure.is_some_and(|open| open.at(point.as_dvec3()).abs() > IN_GAP)
        };
        let measure = |wrap: &mut Mesh| {
            measure::trace_wrap(wrap, &closed.originals, is_bridge).max(self.protrusion(closed, wrap))
        };
        let finish = |mut level: Mesh| {
            if measure(&mut level) > self.tolerance {
                return None;
            }
            // The wrap has no voids but its cavities, so any shell of it that faces inward is one.
            let is_cavity = vec![true; closed.originals.len()];
            self.finish(&level, self.outer_surface(&level, &is_cavity)?.mesh, &is_cavity, measure)
        };
        let mut dense = wrap::wrap(closed, enclosure, self.tolerance);
        let (mesh, distance) = wrap::levels(&dense).into_iter().find_map(finish).or_else(|| {
            let distance = measure(&mut dense);
            (distance <= self.tolerance && is_solid(&dense)).then_some((dense, distance))
        })?;
        Some(Solid { is_wrapped: true, ..solid_of(mesh, distance, closed) })
    }
}

fn solid_of(mesh: Mesh, distance: f64, closed: &Closed) -> Solid {
    Solid { mesh, distance, patches: closed.patches.clone(), wide_holes: closed.too_wide, ..Solid::default() }
}
