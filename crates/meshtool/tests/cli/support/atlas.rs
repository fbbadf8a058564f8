//! Reads a UV atlas with other libraries, and measures it by brute force.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{DVec2, DVec3, Vec2, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangle {
    pub positions: [DVec3; 3],
    /// With V upward.
    pub uvs: [DVec2; 3],
}

impl Triangle {
    /// The normal, as long as the area.
    pub fn facing(&self) -> DVec3 {
        let [a, b, c] = self.positions;
        (b - a).cross(c - a) / 2.0
    }

    pub fn area(&self) -> f64 {
        self.facing().length()
    }

    fn uv_area(&self) -> f64 {
        let [a, b, c] = self.uvs;
        (b - a).perp_dot(c - a) / 2.0
    }

    fn sides(&self) -> [[DVec2; 2]; 3] {
        [0, 1, 2].map(|at| [self.uvs[at], self.uvs[(at + 1) % 3]])
    }

    fn has_side_that_excludes(&self, other: &Self) -> bool {
        self.sides().iter().any(|&[from, to]| other.uvs.iter().all(|&uv| (to - from).perp_dot(uv - from) <= 0.0))
    }

    fn distance_to(&self, point: DVec2) -> f64 {
        let nearest = |[from, to]: [DVec2; 2]| {
            from.lerp(to, ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0))
        };
        self.sides().map(|side| nearest(side).distance(point)).into_iter().fold(1.0, f64::min)
    }
}

#[derive(Default)]
pub struct Page {
    pub triangles: Vec<Triangle>,
}

/// UVs are multiples of 2^-24, which nine decimals only approach.
fn exact(uv: Vec2) -> DVec2 {
    (uv.as_dvec2() * 16_777_216.0).round() / 16_777_216.0
}

impl Page {
    pub fn of_obj(path: &Path) -> Self {
        let options = tobj::LoadOptions { single_index: false, ..tobj::GPU_LOAD_OPTIONS };
        let mut triangles = Vec::new();
        for tobj::Model { mesh, .. } in tobj::load_obj(path, &options).unwrap().0 {
            let corners = mesh.indices.as_chunks::<3>().0.iter().zip(mesh.texcoord_indices.as_chunks::<3>().0);
            triangles.extend(corners.map(|(positions, uvs)| Triangle {
                positions: positions.map(|it| Vec3::from_slice(&mesh.positions[3 * it as usize..]).as_dvec3()),
                uvs: uvs.map(|it| exact(Vec2::from_slice(&mesh.texcoords[2 * it as usize..]))),
            }));
        }
        Self { triangles }
    }

    /// One for each mesh. The UVs are all the same where the set is missing.
    pub fn of_glb(path: &Path, uv_set: u32) -> Vec<Self> {
        // The crate's validation refuses custom attributes.
        let gltf = gltf::Gltf::from_slice_without_validation(&std::fs::read(path).unwrap()).unwrap();
        let triangles = |primitive: gltf::Primitive| {
            let reader = primitive.reader(|_| gltf.blob.as_deref());
            let positions: Vec<DVec3> = reader.read_positions().unwrap().map(|it| Vec3::from(it).as_dvec3()).collect();
            let uvs = reader.read_tex_coords(uv_set).into_iter().flat_map(|uvs| uvs.into_f32());
            let mut uvs: Vec<DVec2> = uvs.map(|[u, v]| DVec2::new(u.into(), 1.0 - f64::from(v))).collect();
            uvs.resize(positions.len(), DVec2::ZERO);
            let indices: Vec<u32> =
                reader.read_indices().map_or_else(|| (0..uvs.len() as u32).collect(), |it| it.into_u32().collect());
            let triangle = |corners: &[u32; 3]| Triangle {
                positions: corners.map(|it| positions[it as usize]),
                uvs: corners.map(|it| uvs[it as usize]),
            };
            indices.as_chunks().0.iter().map(triangle).collect::<Vec<_>>()
        };
        gltf.meshes().map(|mesh| Self { triangles: mesh.primitives().flat_map(triangles).collect() }).collect()
    }

    /// The sets of triangles that hang together by corners that are the same in space and on the page.
    pub fn charts(&self) -> Vec<Self> {
        let corner = |triangle: &Triangle, at: usize| {
            ((triangle.positions[at] + 0.0).to_array().map(f64::to_bits), triangle.uvs[at].to_array().map(f64::to_bits))
        };
        let mut at_corner = BTreeMap::<_, Vec<usize>>::new();
        let mut is_waiting: Vec<bool> = self.triangles.iter().map(|triangle| triangle.uv_area() != 0.0).collect();
        for (number, triangle) in self.triangles.iter().enumerate() {
            for at in 0..3 {
                at_corner.entry(corner(triangle, at)).or_default().push(number);
            }
        }
        let mut charts = Vec::new();
        for first in 0..self.triangles.len() {
            let (mut chart, mut pending) = (Self::default(), vec![first]);
            while let Some(number) = pending.pop() {
                if std::mem::take(&mut is_waiting[number]) {
                    let triangle = &self.triangles[number];
                    chart.triangles.push(*triangle);
                    pending.extend((0..3).filter_map(|at| at_corner.remove(&corner(triangle, at))).flatten());
                }
            }
            charts.extend((!chart.triangles.is_empty()).then_some(chart));
        }
        charts
    }

    pub fn coverage(&self) -> f64 {
        self.triangles.iter().map(Triangle::uv_area).sum()
    }

    pub fn extent(&self) -> DVec2 {
        let uvs = || self.triangles.iter().flat_map(|triangle| triangle.uvs);
        uvs().fold(DVec2::ZERO, DVec2::max) - uvs().fold(DVec2::ONE, DVec2::min)
    }

    /// The L2 stretch, from the partial derivatives of position by U and V.
    pub fn stretch(&self) -> f64 {
        let weighted_square = |triangle: &Triangle| {
            let ([p, q, r], [a, b, c]) = (triangle.positions, triangle.uvs);
            let by = |axis: usize| p * (b - c)[axis] + q * (c - a)[axis] + r * (a - b)[axis];
            (by(0).length_squared() + by(1).length_squared()) / (8.0 * triangle.uv_area().powi(2)) * triangle.area()
        };
        let area: f64 = self.triangles.iter().map(Triangle::area).sum();
        let squares: f64 = self.triangles.iter().filter(|it| it.uv_area() > 0.0).map(weighted_square).sum();
        (squares * self.coverage()).sqrt() / area
    }

    /// Nothing is flipped or overlaps, and charts keep `gap` from each other and from the edges.
    #[track_caller]
    pub fn assert_sound(&self, gap: f64) {
        let gap = gap - 1e-7;
        assert!(!self.triangles.is_empty());
        for triangle in &self.triangles {
            assert!(triangle.uv_area() > 0.0 || (triangle.uv_area() == 0.0 && triangle.area() == 0.0), "{triangle:?}");
            assert!(triangle.uvs.iter().all(|uv| uv.min_element() >= gap && uv.max_element() <= 1.0 - gap));
        }
        let mut placed = Vec::new();
        for (chart, page) in self.charts().into_iter().enumerate() {
            placed.extend(page.triangles.into_iter().map(|triangle| {
                let [a, b, c] = triangle.uvs;
                (a.min(b).min(c), a.max(b).max(c) + gap, chart, triangle)
            }));
        }
        placed.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        for (at, (low, high, chart, a)) in placed.iter().enumerate() {
            let later = placed[at + 1..].iter().take_while(|other| other.0.x <= high.x);
            for (_, _, other_chart, b) in later.filter(|other| other.0.y <= high.y && other.1.y >= low.y) {
                assert!(a.has_side_that_excludes(b) || b.has_side_that_excludes(a), "{a:?} overlaps {b:?}");
                let is_clear =
                    |one: &Triangle, other: &Triangle| other.uvs.iter().all(|&uv| one.distance_to(uv) >= gap);
                assert!(chart == other_chart || (is_clear(a, b) && is_clear(b, a)), "{a:?} is too near {b:?}");
            }
        }
    }
}
