//! The input of one atlas: its triangles, joined by equal positions whatever their surfaces and old seams.

use glam::{DVec2, DVec3};
use mesh_core::Surface;
use mesh_geom::dedup::{first_equal, look_up, mix};
use mesh_geom::{Edges, GRAIN, NONE, UnionFind};
use rayon::prelude::*;

/// A triangle whose height is below this fraction of the page's side is a *sliver*: rounding its UVs could flip it.
const MIN_HEIGHT_ON_PAGE: f64 = 2e-6;
/// A piece that is a speck on the page is enlarged to a texel or more, so its own size counts.
const MIN_HEIGHT_IN_PIECE: f64 = 1e-3;
/// No chart crosses an edge with more triangles than this.
const MAX_SIDES_ON_EDGE: usize = 16;

#[derive(Clone, Copy)]
pub struct Face {
    /// Zero for a sliver, which may join any chart.
    pub normal: DVec3,
    pub area: f64,
    /// The square root of the area of the connected piece that the triangle is in.
    pub piece_size: f64,
    /// The index of the first triangle of its polygon.
    pub polygon: u32,
}

/// The triangles to unwrap, with their adjacency.
pub struct Sheet {
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    pub faces: Vec<Face>,
    /// For each side, as [`Edges`] numbers them, the one that a chart may continue over; or [`NONE`].
    pub across: Vec<u32>,
    pub area: f64,
}

impl Sheet {
    /// Each surface comes with the scale that its nodes give it.
    pub fn new(surfaces: &[(&mut Surface, DVec3)]) -> Self {
        let mut points: Vec<DVec3> = Vec::new();
        for (surface, scale) in surfaces {
            // Adding zero turns -0 into 0.
            points.extend(surface.positions.iter().map(|position| position.as_dvec3() * scale + 0.0));
        }
        let key = |point: usize| bytemuck::cast::<DVec3, [u32; 6]>(points[point]);
        let firsts = first_equal(points.len(), |point| key(point).into_iter().fold(0, mix), |a, b| key(a) == key(b));
        let mut triangles = Vec::new();
        let mut polygons = Vec::<u32>::new();
        let mut offset = 0;
        for (surface, _) in surfaces {
            for triangle in 0..surface.triangles().len() {
                let continues = (1..surface.polygons.len()).contains(&triangle)
                    && surface.polygons[triangle] == surface.polygons[triangle - 1];
                polygons.push(if continues { polygons[polygons.len() - 1] } else { polygons.len() as u32 });
            }
            triangles.extend_from_slice(look_up(&firsts[offset..], &surface.position_indices).as_chunks::<3>().0);
            offset += surface.positions.len();
        }
        let face = |(triangle, &polygon): (&[u32; 3], &u32)| {
            let [a, b, c] = triangle.map(|point| points[point as usize]);
            let (normal, length) = (b - a).cross(c - a).normalize_and_length();
            Face { normal, area: length / 2.0, piece_size: 0.0, polygon }
        };
        let faces: Vec<Face> = triangles.par_iter().zip(&polygons).with_min_len(GRAIN).map(face).collect();
        let area = faces.iter().map(|face| face.area).sum();
        let mut sheet = Self { points, triangles, faces, across: Vec::new(), area };
        for face in sheet.faces.iter_mut().filter(|face| face.area == 0.0) {
            face.normal = DVec3::ZERO;
        }
        sheet.across = sheet.pair_sides();
        sheet.measure_pieces();
        sheet
    }

    /// Where more than two triangles meet, as in a double-sided mesh, those that face most alike pair up.
    fn pair_sides(&self) -> Vec<u32> {
        let edges = Edges::new(&self.triangles, self.points.len());
        let mut across = vec![NONE; 3 * self.triangles.len()];
        let mut ring = Vec::new();
        let mut pairs = Vec::new();
        for last in (0..across.len() as u32).filter(|&side| edges.next(side) < side) {
            let sides = std::iter::successors(Some(edges.next(last)), |&side| (side != last).then(|| edges.next(side)));
            ring.clear();
            ring.extend(sides.filter(|&side| !self.is_collapsed(side / 3)));
            if ring.len() > MAX_SIDES_ON_EDGE {
                continue;
            }
            let start = |side| Edges::ends(&self.triangles, side)[0];
            for (at, &a) in ring.iter().enumerate() {
                let opposed = ring[..at].iter().filter(|&&b| start(a) != start(b));
                pairs.extend(opposed.map(|&b| (self.face(a / 3).normal.dot(self.face(b / 3).normal), a, b)));
            }
            pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
            for (_, a, b) in pairs.drain(..) {
                if across[a as usize] == NONE && across[b as usize] == NONE {
                    across[a as usize] = b;
                    across[b as usize] = a;
                }
            }
        }
        across
    }

    fn measure_pieces(&mut self) {
        for piece in self.connected(|_, _| true) {
            let size = piece.iter().map(|&triangle| self.face(triangle).area).sum::<f64>().sqrt();
            for triangle in piece {
                self.faces[triangle as usize].piece_size = size;
                let longest = (0..3).map(|corner| self.side_length(3 * triangle + corner)).fold(0.0, f64::max);
                if 2.0 * self.face(triangle).area < longest * self.min_height(triangle) {
                    self.faces[triangle as usize].normal = DVec3::ZERO;
                }
            }
        }
    }

    /// Each pair of sides that a chart may continue over, once.
    pub fn paired_sides(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(self.across.iter().copied()).filter(|&(side, other)| other < side)
    }

    /// The connected components, where two neighbours are connected if `joins` says so. Collapsed triangles are left
    /// out.
    pub fn connected(&self, joins: impl Fn(u32, u32) -> bool) -> Vec<Vec<u32>> {
        let mut groups = UnionFind::new(self.triangles.len());
        for (side, other) in self.paired_sides().filter(|(side, other)| joins(side / 3, other / 3)) {
            groups.join(side / 3, other / 3);
        }
        groups.members().into_iter().filter(|members| !self.is_collapsed(members[0])).collect()
    }

    pub fn face(&self, triangle: u32) -> &Face {
        &self.faces[triangle as usize]
    }

    pub fn corners(&self, triangle: u32) -> [DVec3; 3] {
        self.triangles[triangle as usize].map(|point| self.points[point as usize])
    }

    /// Whether two corners are one point, or one is not finite.
    pub fn is_collapsed(&self, triangle: u32) -> bool {
        let [a, b, c] = self.triangles[triangle as usize];
        a == b || b == c || c == a || !self.corners(triangle).iter().all(|corner| corner.is_finite())
    }

    /// Whether it is one of several triangles of a polygon, which a seam would break up.
    pub fn is_in_polygon(&self, triangle: u32) -> bool {
        self.face(triangle).polygon != triangle
            || self.faces.get(triangle as usize + 1).is_some_and(|next| next.polygon == triangle)
    }

    pub fn side_length(&self, side: u32) -> f64 {
        let [from, to] = Edges::ends(&self.triangles, side);
        self.points[from as usize].distance(self.points[to as usize])
    }

    /// Whether the triangles on a paired side fold by more than the angle with this cosine.
    pub fn is_crease(&self, side: u32, cosine: f64) -> bool {
        let [a, b] = [side, self.across[side as usize]].map(|side| self.face(side / 3).normal);
        a != DVec3::ZERO && b != DVec3::ZERO && a.dot(b) < cosine
    }

    /// The sum of the normals of `triangles`, each as long as its area.
    pub fn facing(&self, triangles: &[u32]) -> DVec3 {
        triangles.iter().map(|&triangle| self.face(triangle).normal * self.face(triangle).area).sum()
    }

    /// The cosine of the widest angle between the unit vector `axis` and any of `triangles`.
    pub fn min_cosine(&self, triangles: &[u32], axis: DVec3) -> f64 {
        let normals = triangles.iter().map(|&triangle| self.face(triangle).normal);
        normals.filter(|&normal| normal != DVec3::ZERO).fold(1.0, |least, normal| normal.dot(axis).min(least))
    }

    /// The height below which a triangle is a sliver.
    pub fn min_height(&self, triangle: u32) -> f64 {
        (MIN_HEIGHT_ON_PAGE * self.area.sqrt()).min(MIN_HEIGHT_IN_PIECE * self.face(triangle).piece_size)
    }

    /// The triangle laid flat on its longest side. A sliver is raised to the least height.
    pub fn flat_shape(&self, triangle: u32) -> [DVec2; 3] {
        let corners = self.corners(triangle);
        let sides = [0, 1, 2].map(|at| corners[(at + 1) % 3] - corners[at]);
        let base = DVec3::from(sides.map(DVec3::length_squared)).max_position();
        let (direction, length) = sides[base].normalize_and_length();
        // The floors keep the area positive, also in a piece that has none.
        let least = self.min_height(triangle).max(length * 1e-9).max(1e-60);
        let along = -sides[(base + 2) % 3].dot(direction);
        let apex = DVec2::new(along, 2.0 * self.face(triangle).area / length).max(DVec2::new(0.0, least));
        let mut shape = [DVec2::ZERO, DVec2::new(length.max(least), 0.0), apex];
        shape.rotate_right(base);
        shape
    }
}
