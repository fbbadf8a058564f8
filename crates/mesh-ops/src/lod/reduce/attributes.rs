//! Lays out the vertex streams as the rows that the simplifier interpolates, and says what each is worth.

use glam::{Vec2, Vec3, Vec4};
use mesh_core::Surface;
use mesh_geom::parallel::{Jobs, ranges};
use mesh_geom::simplify::Column;
use mesh_geom::{GRAIN, area_normal};

use super::pieces::{Piece, Pieces};

/// What a change of 1 is worth, as a share of the size of the triangles concerned.
const NORMAL_WORTH: f32 = 0.2;
const COLOR_WORTH: f32 = 0.5;
const SKIN_WORTH: f32 = 0.2;

/// What it is worth that a texture slides along the surface, against the surface moving as far.
const UV_WORTH: f32 = 0.3;

/// A jump of this much in UVs or in a colour is a seam that shows plainly. Less stays within a cell of a palette.
const UV_SEAM: f32 = 0.05;
const COLOR_SEAM: f32 = 0.2;

/// One stream.
#[derive(Clone, Copy)]
enum Kind {
    Normal,
    Tangent,
    Uv(usize),
    Color(usize),
    /// The two halves of a vertex's signature. They only count towards the cost, and are not written back.
    Skin,
    Morph,
}

impl Kind {
    fn width(self) -> usize {
        match self {
            Self::Uv(_) => 2,
            Self::Color(_) => 4,
            Self::Normal | Self::Tangent | Self::Skin | Self::Morph => 3,
        }
    }

    /// `None` if the surface lacks the stream.
    fn get(self, surface: &Surface, row: usize) -> Option<Vec4> {
        Some(match self {
            Self::Normal => surface.normals.get(row)?.extend(0.0),
            Self::Tangent => *surface.tangents.get(row)?,
            Self::Uv(set) => surface.uv_sets.get(set)?.get(row)?.extend(0.0).extend(0.0),
            Self::Color(set) => *surface.color_sets.get(set)?.get(row)?,
            Self::Skin | Self::Morph => return None,
        })
    }
}

/// The streams that any of the pieces has.
pub struct Layout(Vec<Kind>);

impl Layout {
    pub fn of(pieces: &Pieces) -> Self {
        let surfaces = || pieces.all.iter().map(|piece| &piece.surface);
        let mut kinds = vec![Kind::Normal, Kind::Tangent];
        kinds.extend((0..surfaces().map(|surface| surface.uv_sets.len()).max().unwrap_or(0)).map(Kind::Uv));
        kinds.extend((0..surfaces().map(|surface| surface.color_sets.len()).max().unwrap_or(0)).map(Kind::Color));
        kinds.retain(|kind| surfaces().any(|surface| kind.get(surface, 0).is_some()));
        for (half, kind) in [Kind::Skin, Kind::Morph].into_iter().enumerate() {
            if pieces.signatures.iter().any(|signature| signature[half] != Vec3::ZERO) {
                kinds.push(kind);
            }
        }
        Self(kinds)
    }

    /// The rows of all vertices.
    pub fn rows(&self, pieces: &Pieces) -> Vec<f32> {
        let jobs =
            pieces.all.iter().flat_map(|it| ranges(it.surface.positions.len(), GRAIN).map(move |rows| (it, rows)));
        jobs.par_concat(|(piece, rows)| {
            let mut values = Vec::new();
            for row in rows {
                for &kind in &self.0 {
                    let value = match kind {
                        Kind::Skin => pieces.signatures[piece.first_vertex as usize + row][0].extend(0.0),
                        Kind::Morph => pieces.signatures[piece.first_vertex as usize + row][1].extend(0.0),
                        _ => kind.get(&piece.surface, row).unwrap_or_default(),
                    };
                    values.extend_from_slice(&value.to_array()[..kind.width()]);
                }
            }
            values
        })
    }

    /// What each value in a row of `piece` is worth.
    pub fn columns(&self, piece: &Piece) -> Vec<Column> {
        let mut columns = Vec::new();
        for &kind in &self.0 {
            let none = Column::default();
            let column = match kind {
                Kind::Normal => Column { as_share: NORMAL_WORTH, ..none },
                Kind::Tangent => none,
                Kind::Uv(set) => {
                    Column { as_distance: UV_WORTH * length_of_uv(piece, set), as_seam: 1.0 / UV_SEAM, ..none }
                }
                Kind::Color(_) => Column { as_share: COLOR_WORTH, as_seam: 1.0 / COLOR_SEAM, ..none },
                Kind::Skin => Column { as_share: SKIN_WORTH, ..none },
                Kind::Morph => Column { as_distance: 1.0, ..none },
            };
            columns.extend(std::iter::repeat_n(column, kind.width()));
        }
        columns
    }

    /// Puts `values`, a row, into a row of the streams of `surface`.
    pub fn write(&self, surface: &mut Surface, row: usize, mut values: &[f32]) {
        for &kind in &self.0 {
            let new = values.split_off(..kind.width()).unwrap_or_default();
            let Some(old) = kind.get(surface, row) else { continue };
            if *new == old.to_array()[..new.len()] || new.iter().any(|value| !value.is_finite()) {
                continue;
            }
            match kind {
                Kind::Normal => surface.normals.edit()[row] = Vec3::from_slice(new).normalize_or(old.truncate()),
                Kind::Tangent => {
                    let normal = surface.normals.get(row).copied().unwrap_or_default();
                    let tangent = Vec3::from_slice(new).reject_from_normalized(normal);
                    surface.tangents.edit()[row] = tangent.normalize_or(old.truncate()).extend(old.w);
                }
                Kind::Uv(set) => surface.uv_sets[set].edit()[row] = Vec2::from_slice(new),
                Kind::Color(set) => surface.color_sets[set].edit()[row] = Vec4::from_slice(new),
                Kind::Skin | Kind::Morph => {}
            }
        }
    }
}

/// About how long a step of 1 in a UV set is on the surface, and at most the size of the model. The UVs of a palette
/// have next to no area, and would otherwise seem to be worth a great deal.
fn length_of_uv(piece: &Piece, set: usize) -> f32 {
    const MAX_SAMPLES: usize = 4096;
    let surface = &piece.surface;
    let Some(uvs) = surface.uv_set(set) else { return 0.0 };
    let mut area = 0.0;
    let mut uv_area = 0.0;
    for triangle in surface.triangles().iter().step_by(surface.element_count().div_ceil(MAX_SAMPLES)) {
        let corners = triangle.map(|row| piece.frame.transform_point3(surface.position(row as usize)).as_vec3());
        area += area_normal(corners).length();
        uv_area += area_normal(triangle.map(|row| uvs[row as usize].extend(0.0))).length();
    }
    // `min` also replaces NaN.
    (area / uv_area).sqrt().min(1.0) as f32
}
