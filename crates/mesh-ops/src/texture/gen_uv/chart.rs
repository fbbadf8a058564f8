//! A *chart*, or UV island: connected triangles that are laid flat together.

use foldhash::{HashMap, HashMapExt};
use glam::{DVec2, DVec3};
use mesh_geom::{Edges, UnionFind, bounds_2d};

use super::overlap;
use super::sheet::Sheet;
use super::straighten::straighten;

/// A cut is lopsided if one side gets fewer than one triangle in this many.
const LOPSIDED: usize = 16;

/// About this many sides of a chart's convex hull are tried as the base of its box.
const MAX_BOX_TRIALS: usize = 256;

/// A flat layout in the sheet's units, with V upward and front faces counter-clockwise.
#[derive(Clone)]
pub struct Chart {
    /// The indices of its triangles in the sheet.
    pub triangles: Vec<u32>,
    /// For each of them, indices into `uvs`.
    pub corners: Vec<[u32; 3]>,
    pub uvs: Vec<DVec2>,
    /// The sides of `corners` that have no neighbour, numbered as in [`Edges`].
    pub border: Vec<u32>,
    /// The area of its triangles in space.
    pub area: f64,
}

impl Chart {
    /// `place` gives the UV of each point. It is called once for each, with the index into `triangles` and the corner
    /// where the point first occurs.
    pub fn new(sheet: &Sheet, triangles: Vec<u32>, place: impl Fn(usize, usize) -> DVec2) -> Self {
        let mut vertices = HashMap::with_capacity(triangles.len());
        let mut uvs = Vec::new();
        let mut vertex = |at: usize, corner: usize| {
            *vertices.entry(sheet.triangles[triangles[at] as usize][corner]).or_insert_with(|| {
                uvs.push(place(at, corner));
                uvs.len() as u32 - 1
            })
        };
        let corners: Vec<[u32; 3]> = (0..triangles.len()).map(|at| [0, 1, 2].map(|it| vertex(at, it))).collect();
        let edges = Edges::new(&corners, uvs.len());
        let start = |side| Edges::ends(&corners, side)[0];
        let is_open = |&side: &u32| edges.twin(side).is_none_or(|twin| start(twin) == start(side));
        let border = (0..3 * corners.len() as u32).filter(is_open).collect();
        let area = triangles.iter().map(|&triangle| sheet.face(triangle).area).sum();
        Self { triangles, corners, uvs, border, area }
    }

    /// One triangle in its own shape.
    pub fn single(sheet: &Sheet, triangle: u32) -> Self {
        let uvs = sheet.flat_shape(triangle).to_vec();
        let area = sheet.face(triangle).area;
        Self { triangles: vec![triangle], corners: vec![[0, 1, 2]], uvs, border: vec![0, 1, 2], area }
    }

    /// `triangles`, projected onto the plane of two unit vectors.
    pub fn projected(sheet: &Sheet, triangles: &[u32], [right, up]: [DVec3; 2]) -> Self {
        let origin = sheet.corners(triangles[0])[0];
        Self::new(sheet, triangles.to_vec(), |at, corner| {
            let point = sheet.corners(triangles[at])[corner] - origin;
            DVec2::new(point.dot(right), point.dot(up))
        })
    }

    pub fn corner_uvs(&self, at: usize) -> [DVec2; 3] {
        self.corners[at].map(|vertex| self.uvs[vertex as usize])
    }

    /// The vertices that each side of the border runs from and to.
    pub fn border_ends(&self) -> impl Iterator<Item = [usize; 2]> {
        self.border.iter().map(|&side| Edges::ends(&self.corners, side).map(|vertex| vertex as usize))
    }

    /// The area of the layout.
    pub fn flat_area(&self) -> f64 {
        (0..self.corners.len()).map(|at| signed_area(self.corner_uvs(at))).sum()
    }

    /// Whether the chart overlaps itself, or comes so close that rounding could make it. Its triangles must all be
    /// counter-clockwise.
    pub fn overlaps(&self, sheet: &Sheet) -> bool {
        let mut swollen = self.uvs.clone();
        let margin = sheet.min_height(self.triangles[0]) / 8.0;
        for [from, to] in self.border_ends() {
            let outward = (self.uvs[from] - self.uvs[to]).perp().normalize_or_zero() * margin;
            swollen[from] += outward;
            swollen[to] += outward;
        }
        let [low, high] = bounds_2d(swollen.iter().copied());
        let scale = overlap::MAX_STEPS / (high - low).max_element();
        let snap = |vertex: usize| overlap::snap((swollen[vertex] - low) * scale);
        overlap::covers_twice(self.border_ends().map(|ends| ends.map(snap)))
    }

    /// The connected pieces on either side of a cut across the chart's length. Polygons stay whole if they can.
    pub fn halves(&self, sheet: &Sheet) -> Vec<Self> {
        let rotation = self.upright_rotation();
        let [low, high] = bounds_2d(self.uvs.iter().map(|&uv| rotation.rotate(uv)));
        let middle = |at: usize| rotation.rotate(self.corner_uvs(at).into_iter().sum::<DVec2>() / 3.0).x;
        let mut by_polygon = HashMap::new();
        let mut is_left = |at: usize| {
            let polygon = sheet.face(self.triangles[at]).polygon;
            *by_polygon.entry(polygon).or_insert_with(|| 2.0 * middle(at) < low.x + high.x)
        };
        let count = self.triangles.len();
        let mut sides: Vec<bool> = (0..count).map(&mut is_left).collect();
        let edges = Edges::new(&self.corners, self.uvs.len());
        let neighbours = |at: usize| [0, 1, 2].map(|it| Some(edges.twin(3 * at as u32 + it)? as usize / 3));
        straighten(&mut sides, neighbours, |at, _| !sheet.is_in_polygon(self.triangles[at]));
        let left = sides.iter().filter(|&&left| left).count();
        // A lopsided cut, repeated, would take quadratic time.
        if left.min(count - left) * LOPSIDED < count {
            let mut order: Vec<usize> = (0..count).collect();
            order.sort_by(|&a, &b| middle(a).total_cmp(&middle(b)));
            for (rank, at) in order.into_iter().enumerate() {
                sides[at] = rank < count / 2;
            }
        }
        self.pieces(sheet, |a, b| sides[a] == sides[b])
    }

    /// The connected pieces that are left if neighbours stay together only where `joins` is true of their indices.
    pub fn pieces(&self, sheet: &Sheet, joins: impl Fn(usize, usize) -> bool) -> Vec<Self> {
        let edges = Edges::new(&self.corners, self.uvs.len());
        let mut groups = UnionFind::new(self.corners.len());
        for side in 0..3 * self.corners.len() as u32 {
            if let Some(twin) = edges.twin(side).filter(|&twin| joins(side as usize / 3, twin as usize / 3)) {
                groups.join(side / 3, twin / 3);
            }
        }
        let piece = |members: Vec<u32>| match members[..] {
            [only] => Self::single(sheet, self.triangles[only as usize]),
            _ => {
                let triangles = members.iter().map(|&at| self.triangles[at as usize]).collect();
                Self::new(sheet, triangles, |at, corner| self.corner_uvs(members[at] as usize)[corner])
            }
        };
        groups.members().into_iter().map(piece).collect()
    }

    /// The rotation, as a unit complex number, that gives the chart its smallest bounding box, no higher than wide.
    pub fn upright_rotation(&self) -> DVec2 {
        let hull = convex_hull(self.border_ends().map(|[from, _]| self.uvs[from]).collect());
        let mut best = (f64::INFINITY, DVec2::X);
        for at in (0..hull.len()).step_by(hull.len() / MAX_BOX_TRIALS + 1) {
            let side = hull[(at + 1) % hull.len()] - hull[at];
            let rotation = DVec2::new(side.x, -side.y).normalize_or(DVec2::X);
            let [low, high] = bounds_2d(hull.iter().map(|&point| rotation.rotate(point)));
            let size = high - low;
            // The boxes on the sides of a triangle tie, and rounding should not choose among them: the flattest wins.
            let cost = size.element_product() * (1.0 + 1e-3 * size.min_element() / size.max_element());
            if cost < best.0 {
                best = (cost, if size.x < size.y { rotation.perp() } else { rotation });
            }
        }
        best.1
    }
}

pub fn signed_area([a, b, c]: [DVec2; 3]) -> f64 {
    (b - a).perp_dot(c - a) / 2.0
}

/// The convex hull, counter-clockwise, by Andrew's monotone chain.
fn convex_hull(mut points: Vec<DVec2>) -> Vec<DVec2> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let mut hull = Vec::new();
    for _ in 0..2 {
        let start = hull.len();
        for &point in &points {
            while matches!(hull[start..], [.., a, b] if signed_area([a, b, point]) <= 0.0) {
                hull.pop();
            }
            hull.push(point);
        }
        hull.pop();
        points.reverse();
    }
    hull
}
