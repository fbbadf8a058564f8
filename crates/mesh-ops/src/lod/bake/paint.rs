//! Fills the texels of an atlas: those that triangles touch from the source, and the gutters from their neighbours.

use glam::{Vec2, Vec3};
use mesh_geom::parallel::Jobs;
use mesh_geom::{Buckets, NONE, area_normal, nearest_in_triangle};

use super::project::{Hit, Projector};
use super::shading::Look;

/// The rows of texels in one parallel job.
const BAND: usize = 16;

/// A texel is painted from the source if its centre is this near to a triangle, in texels. Filtering reads all those.
const MARGIN: f32 = 1.0;

/// The samples of a texel, as offsets from its centre. The last two are taken only where the first two differ.
const OFFSETS: [Vec2; 4] =
    [Vec2::new(-0.125, -0.375), Vec2::new(0.125, 0.375), Vec2::new(0.375, -0.125), Vec2::new(-0.375, 0.125)];
const SAME_COLOR: f32 = 0.02;
const SAME_NORMAL: f32 = 0.15;

/// One texel of every map.
#[derive(Clone, Copy, Default)]
pub struct Texel {
    /// In sRGB, with the opacity.
    pub color: [u8; 4],
    pub normal: [u8; 3],
    /// Ambient occlusion, roughness and metalness.
    pub finish: [u8; 3],
    /// In sRGB, as a share of [`Painting::brightest_emission`].
    pub emission: [u8; 3],
    /// Whether it was painted from the source, rather than filled in as a gutter.
    pub is_painted: bool,
}

pub struct Painting {
    pub size: usize,
    pub texels: Vec<Texel>,
    pub brightest_emission: f32,
}

/// A triangle on the page.
struct Flat<'a> {
    projector: &'a Projector<'a>,
    triangle: usize,
    /// In texels.
    corners: [Vec3; 3],
    /// The area of the surface under one of its texels.
    texel_area: f32,
}

impl Flat<'_> {
    /// The texels along one `axis` that it may touch, on a page of `size`.
    fn span(&self, axis: usize, size: usize) -> std::ops::Range<usize> {
        let [a, b, c] = self.corners.map(|corner| corner[axis]);
        (a.min(b).min(c) - MARGIN) as usize..((a.max(b).max(c) + MARGIN) as usize + 1).min(size)
    }

    fn texel(&self, center: Vec2, brightest_emission: f32, hits: &mut Vec<Hit>) -> Texel {
        let mut look_at = |offset: Vec2| {
            let weights = nearest_in_triangle((center + offset).extend(0.0), self.corners).weights;
            self.projector.look(self.triangle, weights, self.texel_area / 2.0, hits)
        };
        let mut looks = [look_at(OFFSETS[0]), look_at(OFFSETS[1]), Look::default(), Look::default()];
        let is_even = looks[0].color.abs_diff_eq(looks[1].color, SAME_COLOR)
            && looks[0].normal.abs_diff_eq(looks[1].normal, SAME_NORMAL);
        for later in 2..4 {
            looks[later] = if is_even { looks[later - 2] } else { look_at(OFFSETS[later]) };
        }
        let mean = |of: &dyn Fn(&Look) -> Vec3| looks.iter().map(of).sum::<Vec3>() / looks.len() as f32;
        let opacity = looks.iter().map(|look| look.color.w).sum::<f32>() / looks.len() as f32;
        // The colour of a hole must not tint its edge.
        let color = match opacity > 0.0 {
            true => mean(&|look| look.color.truncate() * look.color.w) / opacity,
            false => mean(&|look| look.color.truncate()),
        };
        let bytes = |values: Vec3| (values * 255.0 + 0.5).to_array().map(|value| value as u8);
        let [red, green, blue, _] = mesh_image::linear_to_srgb8(mean(&|look| look.emission) / brightest_emission, 1.0);
        Texel {
            color: mesh_image::linear_to_srgb8(color, opacity),
            normal: bytes(mean(&|look| look.normal).normalize_or(Vec3::Z) * 0.5 + 0.5),
            finish: bytes(mean(&|look| look.finish)),
            emission: [red, green, blue],
            is_painted: true,
        }
    }
}

/// Paints a page of `size` by `size` texels. No material emits more than `brightest_emission`, which is above 0.
pub fn paint(projectors: &[Projector], size: usize, brightest_emission: f32) -> Painting {
    let mut flats = Vec::new();
    for projector in projectors {
        for (triangle, vertices) in projector.low.corner_vertices().as_chunks::<3>().0.iter().enumerate() {
            let corners = vertices.map(|vertex| (projector.low.uv_sets[0][vertex as usize] * size as f32).extend(0.0));
            let texels = area_normal(corners).length() as f32 / 2.0;
            if texels > 0.0 {
                flats.push(Flat { projector, triangle, corners, texel_area: projector.area(triangle) / texels });
            }
        }
    }
    let mut bands = Vec::new();
    let mut listed = Vec::new();
    for flat in &flats {
        let rows = flat.span(1, size);
        for band in rows.start / BAND..rows.end.div_ceil(BAND) {
            bands.push(band as u32);
            listed.push(flat);
        }
    }
    let of_band = Buckets::new(&bands, size.div_ceil(BAND));

    let mut texels = vec![Texel::default(); size * size];
    texels.chunks_mut(BAND * size).enumerate().par_each(|(band, texels)| {
        let top = band * BAND;
        let center = |at: usize| Vec2::new((at % size) as f32, (top + at / size) as f32) + 0.5;
        // For each texel, the nearest triangle and its squared distance.
        let mut owners = vec![(NONE, f64::from(MARGIN * MARGIN)); texels.len()];
        for &entry in of_band.get(band) {
            let flat = listed[entry as usize];
            let rows = flat.span(1, size);
            for row in rows.start.max(top)..rows.end.min(top + BAND) {
                for at in flat.span(0, size).map(|column| (row - top) * size + column) {
                    let distance = nearest_in_triangle(center(at).extend(0.0), flat.corners).distance_squared;
                    if distance < owners[at].1 {
                        owners[at] = (entry, distance);
                    }
                }
            }
        }
        let mut hits = Vec::new();
        for (at, (entry, _)) in owners.into_iter().enumerate().filter(|(_, owner)| owner.0 != NONE) {
            texels[at] = listed[entry as usize].texel(center(at), brightest_emission, &mut hits);
        }
    });
    fill_gutters(&mut texels, size);
    Painting { size, texels, brightest_emission }
}

/// Gives every texel that was not painted the values of the nearest that was, so that mipmaps show no seams.
fn fill_gutters(texels: &mut [Texel], size: usize) {
    let mut is_filled: Vec<bool> = texels.iter().map(|texel| texel.is_painted).collect();
    let mut front: Vec<u32> = (0..texels.len() as u32).filter(|&at| is_filled[at as usize]).collect();
    while !front.is_empty() {
        for at in std::mem::take(&mut front) {
            let (column, row) = (at as usize % size, at as usize / size);
            for (x, y) in
                [(column.wrapping_sub(1), row), (column + 1, row), (column, row.wrapping_sub(1)), (column, row + 1)]
            {
                if x < size && y < size && !std::mem::replace(&mut is_filled[y * size + x], true) {
                    texels[y * size + x] = Texel { is_painted: false, ..texels[at as usize] };
                    front.push((y * size + x) as u32);
                }
            }
        }
    }
}
