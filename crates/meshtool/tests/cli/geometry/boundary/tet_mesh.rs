//! Generated tetrahedral meshes, and what another library reads of their boundaries.

use std::collections::BTreeMap;

use glam::Vec3;
use serde_json::Value;

use crate::support::Scratch;
use crate::support::atlas::Page;
use crate::support::viewer::Triangle;

#[derive(Clone)]
pub struct Solid {
    pub tets: Vec<[Vec3; 4]>,
}

/// The bits of a point's coordinates, which unlike floats can be sorted and hashed.
pub fn bits(point: Vec3) -> [u32; 3] {
    point.to_array().map(f32::to_bits)
}

impl Solid {
    /// Six tets, half of them inverted, for each unit cube of a grid that `is_filled`.
    pub fn of_cubes(side: usize, mut is_filled: impl FnMut([usize; 3]) -> bool) -> Self {
        let mut tets = Vec::new();
        for cube in (0..side.pow(3)).map(|it| [it % side, it / side % side, it / side / side]) {
            if is_filled(cube) {
                let low = Vec3::from(cube.map(|it| it as f32));
                for [first, second] in [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]] {
                    let step = low + Vec3::AXES[first];
                    tets.push([low, step, step + Vec3::AXES[second], low + 1.0]);
                }
            }
        }
        Self { tets }
    }

    pub fn shuffled(mut self, random: &mut fastrand::Rng) -> Self {
        random.shuffle(&mut self.tets);
        for tet in &mut self.tets {
            random.shuffle(tet);
        }
        self
    }

    /// A folder with the mesh as `in.mesh`, in which no tet shares a particle with another.
    pub fn saved(&self) -> Scratch {
        let count = self.tets.len();
        let mut text = format!("MeshVersionFormatted 1\nDimension 3\nVertices\n{}\n", 4 * count);
        text.extend(self.tets.as_flattened().iter().map(|it| format!("{} {} {} 0\n", it.x, it.y, it.z)));
        text += &format!("Tetrahedra\n{count}\n");
        text.extend((0..count).map(|it| format!("{} {} {} {} 0\n", 4 * it + 1, 4 * it + 2, 4 * it + 3, 4 * it + 4)));
        Scratch::with("in.mesh", text + "End\n")
    }

    /// The report and the triangles of `boundary` with `flags`.
    pub fn boundary(&self, flags: &str) -> (Value, Vec<Triangle>) {
        let scratch = self.saved();
        let report = scratch.json(&format!("boundary in.mesh -o out.glb {flags}"));
        (report, triangles_of(&scratch, "out.glb"))
    }

    /// By brute force: the faces that occur once, each turned away from the rest of its tet.
    pub fn lone_faces(&self) -> Vec<Triangle> {
        let mut faces = BTreeMap::<_, Vec<Triangle>>::new();
        for (tet, apex) in self.tets.iter().flat_map(|tet| (0..4).map(move |apex| (tet, apex))) {
            let [a, b, c] = [1, 2, 3].map(|step| tet[(apex + step) % 4]);
            let mut key = [a, b, c].map(bits);
            key.sort_unstable();
            let faces_apex = (b - a).cross(c - a).dot(tet[apex] - a) > 0.0;
            faces.entry(key).or_default().push(if faces_apex { [a, c, b] } else { [a, b, c] });
        }
        faces.into_values().filter(|sharing| sharing.len() == 1).flatten().collect()
    }
}

pub fn triangles_of(scratch: &Scratch, glb: &str) -> Vec<Triangle> {
    let page = Page::of_glb(&scratch.path(glb), 0).remove(0);
    page.triangles.iter().map(|triangle| triangle.positions.map(|corner| corner.as_vec3())).collect()
}

/// A form of `triangles` that depends neither on their order nor on each one's first corner.
pub fn canonical(triangles: &[Triangle]) -> Vec<[[u32; 3]; 3]> {
    let lowest_first =
        |it: &Triangle| (0..3).map(|first| [0, 1, 2].map(|at| bits(it[(first + at) % 3]))).min().unwrap();
    let mut triangles: Vec<_> = triangles.iter().map(lowest_first).collect();
    triangles.sort_unstable();
    triangles
}

/// Whether every edge is walked as often one way as the other.
pub fn is_closed(triangles: &[Triangle]) -> bool {
    let edges = |step: usize| {
        let sides = triangles.iter().flat_map(|it| (0..3).map(move |at| [it[at], it[(at + step) % 3]].map(bits)));
        let mut sides: Vec<_> = sides.collect();
        sides.sort_unstable();
        sides
    };
    edges(1) == edges(2)
}

/// The `_WEDGE_KEY` of each vertex of a GLB's first primitive, straight from the bytes.
pub fn wedge_keys(scratch: &Scratch, name: &str) -> Vec<usize> {
    let (document, bytes) = (scratch.document(name), scratch.read(name));
    let number = |value: &Value| value.as_u64().unwrap_or(0) as usize;
    let accessor = &document["accessors"][number(&document["meshes"][0]["primitives"][0]["attributes"]["_WEDGE_KEY"])];
    assert!(accessor["componentType"] == 5123 && accessor["type"] == "VEC2" && accessor["normalized"] != true);
    let start = number(&document["bufferViews"][number(&accessor["bufferView"])]["byteOffset"]);
    let data = &gltf::Glb::from_slice(&bytes).unwrap().bin.unwrap()[start + number(&accessor["byteOffset"])..];
    let halves: Vec<usize> = data.as_chunks().0.iter().map(|&half| u16::from_le_bytes(half).into()).collect();
    halves.chunks(2).take(number(&accessor["count"])).map(|pair| pair[0] + 65536 * pair[1]).collect()
}
