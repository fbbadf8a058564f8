//! Finds which tets share each face, in linear time.
//!
//! A face is sorted into the bin of its lowest point. That is the tet's lowest for three of them, and its second for
//! the last. The faces of a few hundred points fit in the cache, so the order of tets and points matters little.

use std::collections::BTreeMap;

use mesh_geom::dedup::mix;
use mesh_geom::parallel::Jobs;
use mesh_geom::{Buckets, GRAIN};

use super::face_order::is_odd;

const POINTS_IN_BIN: u32 = 1 << 9;

/// The tets are binned in at most this many runs, since each run has a table with an entry for every bin.
const MAX_RUNS: usize = 32;

/// Two tets on one face.
#[derive(Clone, Copy)]
pub struct Neighbours {
    pub tets: [u32; 2],
    /// Whether their corners have the same handedness: they are both inverted or neither, unless they overlap.
    pub are_alike: bool,
}

/// The faces that do not lie between exactly two tets.
#[derive(Default)]
pub struct Exceptions {
    /// The boundary faces, which have one tet: each as that tet and the corner that the face leaves out.
    pub boundary: Vec<(u32, u8)>,
    /// For each non-manifold face, which has three or more tets, the first three.
    pub non_manifold: Vec<[u32; 3]>,
    /// Whether two tets lie on the same side of their face, going by the signs of their volumes.
    pub has_folds: bool,
}

/// The faces of tets, none of which has a point twice.
pub struct Faces<'a> {
    tets: &'a [[u32; 4]],
    is_negative: &'a [bool],
    /// For each run of tets, its entries by bin. Entries `2t` and `2t + 1` are the two lowest points of its tet `t`.
    runs: Vec<Buckets>,
    run_length: usize,
    bin_count: usize,
}

#[derive(Clone, Copy)]
struct Face {
    /// In ascending order.
    points: [u32; 3],
    /// The index of the tet, shifted up by one bit, which holds the side of the face that it lies on.
    owner: u32,
}

impl Face {
    fn tet(self) -> u32 {
        self.owner >> 1
    }

    fn side(self) -> usize {
        self.owner as usize & 1
    }
}

/// The faces of one bin, in the order of their tets.
struct Bin {
    faces: Vec<Face>,
    /// For each face, the first with the same points.
    firsts: Vec<u32>,
    /// For each first face, how many tets lie on either side of it.
    sides: Vec<[u32; 2]>,
}

impl<'a> Faces<'a> {
    /// `is_negative` has the sign of each tet's volume.
    pub fn of(tets: &'a [[u32; 4]], is_negative: &'a [bool], point_count: usize) -> Self {
        let bin_count = point_count.div_ceil(POINTS_IN_BIN as usize);
        let run_length = tets.len().div_ceil(MAX_RUNS).max(GRAIN);
        let bins_of = |&tet: &[u32; 4]| {
            let [first, second, ..] = sorted(tet);
            [first / POINTS_IN_BIN, second / POINTS_IN_BIN]
        };
        let bin_run =
            |run: &[[u32; 4]]| Buckets::new(Vec::from_iter(run.iter().map(bins_of)).as_flattened(), bin_count);
        Self { tets, is_negative, runs: tets.chunks(run_length).par_map(bin_run).collect(), run_length, bin_count }
    }

    /// The exceptions in each bin.
    pub fn exceptions(&self) -> Vec<Exceptions> {
        (0..self.bin_count).par_map(|bin| self.bin(bin).exceptions(self.tets)).collect()
    }

    /// The neighbours in each bin. They are matched again, because few meshes need the list and it is larger than the
    /// mesh.
    pub fn neighbours(&self) -> Vec<Vec<Neighbours>> {
        (0..self.bin_count).par_map(|bin| self.bin(bin).neighbours(self.is_negative)).collect()
    }

    fn bin(&self, number: usize) -> Bin {
        let mut near = Vec::with_capacity(self.runs.iter().map(|run| run.get(number).len()).sum());
        // Fetched in a loop of their own, so that the cache misses overlap.
        for (run, start) in self.runs.iter().zip((0..).step_by(2 * self.run_length)) {
            let entries = run.get(number).iter().map(|&entry| start + entry as usize);
            near.extend(entries.map(|entry| (self.tets[entry / 2], entry as u32, self.is_negative[entry / 2])));
        }
        let mut faces = vec![Face { points: [0; 3], owner: 0 }; 3 * near.len()];
        let mut filled = 0;
        for (tet, entry, is_negative) in near {
            let [a, b, c, d] = sorted(tet);
            let is_second = entry % 2 == 1;
            let owner = entry & !1 | u32::from(is_odd(tet) ^ is_negative);
            // Three are always written, since a branch could not be predicted.
            faces[filled..filled + 3].copy_from_slice(&[
                Face { points: [if is_second { b } else { a }, c, d], owner: owner ^ u32::from(!is_second) },
                Face { points: [a, b, d], owner },
                Face { points: [a, b, c], owner: owner ^ 1 },
            ]);
            filled += if is_second { 1 } else { 3 };
        }
        faces.truncate(filled);
        let firsts = first_equal_faces(&faces);
        let mut sides = vec![[0; 2]; faces.len()];
        for (face, &first) in faces.iter().zip(&firsts) {
            sides[first as usize][face.side()] += 1;
        }
        Bin { faces, firsts, sides }
    }
}

impl Bin {
    fn exceptions(&self, tets: &[[u32; 4]]) -> Exceptions {
        let mut found = Exceptions::default();
        let mut shared_by_many = BTreeMap::<u32, Vec<u32>>::new();
        for (face, &first) in self.faces.iter().zip(&self.firsts) {
            match self.sides[first as usize] {
                [1, 1] => {}
                [1, 0] | [0, 1] => {
                    let left_out = tets[face.tet() as usize].iter().position(|point| !face.points.contains(point));
                    found.boundary.push((face.tet(), left_out.expect("a tet has four points") as u8));
                }
                [2, 0] | [0, 2] => found.has_folds = true,
                _ => shared_by_many.entry(first).or_default().push(face.tet()),
            }
        }
        found.non_manifold.extend(shared_by_many.values().filter_map(|tets| tets.first_chunk().copied()));
        found
    }

    fn neighbours(&self, is_negative: &[bool]) -> Vec<Neighbours> {
        let pairs = self.firsts.iter().enumerate().map(|(second, &first)| [first as usize, second]);
        let pairs = pairs.filter(|&[first, second]| first != second && self.sides[first].iter().sum::<u32>() == 2);
        let neighbours = |pair: [usize; 2]| {
            let faces = pair.map(|face| self.faces[face]);
            let [a, b] = faces.map(|face| (face.side() == 1) ^ is_negative[face.tet() as usize]);
            Neighbours { tets: faces.map(Face::tet), are_alike: a != b }
        };
        pairs.map(neighbours).collect()
    }
}

/// A sorting network for four values.
fn sorted([a, b, c, d]: [u32; 4]) -> [u32; 4] {
    let order = |a: u32, b: u32| (a.min(b), a.max(b));
    let (a, b) = order(a, b);
    let (c, d) = order(c, d);
    let (a, c) = order(a, c);
    let (b, d) = order(b, d);
    let (b, c) = order(b, c);
    [a, b, c, d]
}

/// For each face, the first with the same points.
///
/// Half of the faces are new, so a table that is probed would mispredict at every other one. Here the first face of
/// each slot takes it, and the few that differ from it try again with another hash.
fn first_equal_faces(faces: &[Face]) -> Vec<u32> {
    let mut firsts = vec![0; faces.len()];
    let mut open = Vec::from_iter(0..faces.len() as u32);
    let mut round = 0;
    while !open.is_empty() {
        let seed = mix(0, round);
        let mask = (2 * open.len()).next_power_of_two() - 1;
        let mut table = vec![0; mask + 1];
        for &face in open.iter().rev() {
            let [a, b, c] = faces[face as usize].points;
            let slot = mix(mix(seed ^ u64::from(a) << 32, b), c) as usize & mask;
            table[slot] = face;
            firsts[face as usize] = slot as u32;
        }
        let mut kept = 0;
        for at in 0..open.len() {
            let face = open[at] as usize;
            let first = table[firsts[face] as usize];
            firsts[face] = first;
            open[kept] = face as u32;
            let [a, b, c] = faces[face].points;
            let [x, y, z] = faces[first as usize].points;
            kept += usize::from(a ^ x | b ^ y | c ^ z != 0);
        }
        open.truncate(kept);
        round += 1;
    }
    firsts
}
