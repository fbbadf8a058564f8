//! Chooses the poses in which a skinned or morphed model is judged.
//!
//! A model changes shape only where two bones meet, or under a morph target. Of the frames of all its clips, each next
//! pose is the one that bends those places least like the poses chosen so far (farthest-point sampling).

use std::collections::BTreeMap;

use glam::{DAffine3, Vec3};
use mesh_core::{Aabb, Clip, Scene, SkinId, inverse_or_identity};
use mesh_geom::parallel::Jobs;

use super::pieces::{Piece, Pieces};
use crate::length::stretch;

/// The most poses, and the most positions that all of them may hold.
const MAX_POSES: usize = 16;
const MAX_POSED_POSITIONS: usize = 1 << 23;

/// Clips are sampled at this rate, or less often if that would be more than so many frames, or nodes in all frames.
const FRAMES_PER_SECOND: f32 = 15.0;
const MAX_FRAMES: usize = 1024;
const MAX_POSED_NODES: usize = 1 << 19;

const MAX_HINGES: usize = 512;

/// A bone that makes lengths grow by more than this is not rigid.
const MAX_RIGID_STRETCH: f64 = 1.02;

/// A pose that might be chosen.
#[derive(Clone, Copy)]
enum Candidate<'a> {
    /// The pose that the file is stored in.
    Stored,
    Frame(&'a Clip, f32),
    /// The morph target of this index, in every mesh, at full weight.
    Morph(usize),
}

struct Pose {
    /// For each skin, the matrix of each bone, into the common space.
    skins: Vec<Vec<DAffine3>>,
    /// For each piece.
    morph_weights: Vec<Vec<f64>>,
}

/// Where two bones of a skin both move some triangles. The two may be the same.
struct Hinge {
    skin: SkinId,
    bones: [usize; 2],
    /// A piece that has those triangles, and a box around them in the coordinates of its mesh.
    piece: usize,
    bounds: Aabb,
}

pub struct Poses<'a> {
    pieces: &'a Pieces,
    first_vertices: &'a [u32],
    /// For each piece, the inverse of its frame.
    inverses: Vec<DAffine3>,
    chosen: Vec<Pose>,
    is_stretched: Vec<bool>,
}

impl Pose {
    fn of(skeleton: &Scene, pieces: &Pieces, candidate: Candidate) -> Self {
        let mut scene = skeleton.clone();
        if let Candidate::Frame(clip, time) = candidate {
            scene.play(clip, time);
        }
        let worlds = scene.world_transforms();
        let matrices =
            |skin: &mesh_core::Skin| skin.matrices(&worlds).into_iter().map(|it| pieces.from_world * it).collect();
        let weights = |piece: &Piece| match (candidate, piece.node) {
            (Candidate::Morph(target), _) => {
                (0..piece.surface.morphs.len()).map(|it| f64::from(it == target)).collect()
            }
            (_, Some(node)) => scene.morph_weights_of(node).to_vec(),
            (_, None) => scene.meshes[piece.mesh].morph_weights.clone(),
        };
        Self {
            skins: scene.skins.iter().map(matrices).collect(),
            morph_weights: pieces.all.iter().map(weights).collect(),
        }
    }

    /// For each hinge and each morph target, some offsets that say how far it is from rest. `reaches` has, for each
    /// target, its piece, its index and its largest offset.
    fn bends(&self, pieces: &Pieces, hinges: &[Hinge], reaches: &[(usize, usize, f32)]) -> Vec<[Vec3; 2]> {
        let mut bends = Vec::new();
        for hinge in hinges {
            let frame = &pieces.all[hinge.piece].frame;
            let [a, b] = hinge.bones.map(|bone| self.skins[hinge.skin][bone]);
            let Aabb { min, max } = hinge.bounds;
            bends.push(if hinge.bones[0] == hinge.bones[1] {
                let growth = (stretch(&a.matrix3) - stretch(&frame.matrix3)).max(0.0);
                [Vec3::X * (growth * hinge.bounds.diagonal()) as f32, Vec3::ZERO]
            } else {
                let relative = inverse_or_identity(&a) * b;
                let offset = |corner: Vec3| relative.transform_point3(corner.as_dvec3()) - corner.as_dvec3();
                [min, max.with_y(min.y)].map(|corner| frame.transform_vector3(offset(corner)).as_vec3())
            });
        }
        for &(piece, target, reach) in reaches {
            let weight = self.morph_weights[piece].get(target).copied().unwrap_or(0.0);
            bends.push([Vec3::X * reach * weight as f32, Vec3::ZERO]);
        }
        // A collapsed bone has no inverse worth the name, and shows nothing.
        bends
            .into_iter()
            .map(|bend| bend.map(|it| if it.is_finite() { it.clamp_length_max(1.0) } else { Vec3::ZERO }))
            .collect()
    }
}

fn hinges(pieces: &Pieces) -> Vec<Hinge> {
    let mut found = BTreeMap::<(SkinId, [u16; 2]), (usize, Aabb)>::new();
    for (number, piece) in pieces.all.iter().enumerate() {
        let (Some(skin), Some(weights)) = (piece.skin, &piece.surface.weights) else { continue };
        let strongest = |row: usize| weights.of(row).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(bone, _)| bone);
        let bones: Vec<Option<u16>> = (0..weights.count()).map(strongest).collect();
        for triangle in piece.surface.triangles() {
            let bounds = Aabb::around(triangle.map(|row| piece.surface.positions[row as usize]));
            for side in 0..3 {
                if let [Some(a), Some(b)] = [side, (side + 1) % 3].map(|corner| bones[triangle[corner] as usize]) {
                    let known = found.entry((skin, [a.min(b), a.max(b)])).or_insert((number, bounds));
                    known.1 = known.1.union(bounds);
                }
            }
        }
    }
    let step = found.len().div_ceil(MAX_HINGES).max(1);
    let hinge = |((skin, bones), (piece, bounds)): ((SkinId, [u16; 2]), _)| Hinge {
        skin,
        bones: bones.map(usize::from),
        piece,
        bounds,
    };
    found.into_iter().step_by(step).map(hinge).collect()
}

/// For each morph target of each piece: the piece, the target's index, and its largest offset in the common space.
fn morph_reaches(pieces: &Pieces) -> Vec<(usize, usize, f32)> {
    let mut reaches = Vec::new();
    for (number, piece) in pieces.all.iter().enumerate() {
        for (target, morph) in piece.surface.morphs.iter().enumerate() {
            let longest = morph.positions.iter().map(|offset| offset.length()).fold(0.0, f32::max);
            reaches.push((number, target, longest * stretch(&piece.frame.matrix3) as f32));
        }
    }
    reaches.sort_by(|a, b| b.2.total_cmp(&a.2));
    reaches.truncate(MAX_HINGES);
    reaches
}

fn candidates<'a>(scene: &'a Scene, pieces: &Pieces) -> Vec<Candidate<'a>> {
    let mut all = vec![Candidate::Stored];
    let frame_count = |clip: &Clip| (clip.duration() * FRAMES_PER_SECOND).min(MAX_FRAMES as f32) as usize + 1;
    for clip in &scene.clips {
        let count = frame_count(clip);
        all.extend((0..=count).map(|frame| Candidate::Frame(clip, clip.duration() * (frame as f32 / count as f32))));
    }
    all.extend((0..pieces.all.iter().map(|piece| piece.surface.morphs.len()).max().unwrap_or(0)).map(Candidate::Morph));
    let objects = scene.nodes.len() + pieces.all.len() + scene.skins.iter().map(|skin| skin.bones.len()).sum::<usize>();
    let most = (MAX_POSED_NODES / objects).clamp(1, MAX_FRAMES);
    let step = all.len().div_ceil(most);
    all.into_iter().step_by(step).collect()
}

impl<'a> Poses<'a> {
    /// `first_vertices` has a vertex for each point. No pose is added for a bend that is small beside `bound`.
    pub fn choose(scene: &Scene, pieces: &'a Pieces, first_vertices: &'a [u32], bound: f64) -> Self {
        let mut poses = Self {
            pieces,
            first_vertices,
            inverses: pieces.all.iter().map(|piece| inverse_or_identity(&piece.frame)).collect(),
            chosen: Vec::new(),
            is_stretched: vec![false; pieces.all.len()],
        };
        if pieces.signatures.is_empty() {
            return poses;
        }
        let skeleton = Scene {
            nodes: scene.nodes.clone(),
            meshes: scene.meshes.clone(),
            skins: scene.skins.clone(),
            ..Scene::default()
        };
        let hinges = hinges(pieces);
        let reaches = morph_reaches(pieces);
        let candidates = candidates(scene, pieces);
        let bends_of = |&candidate: &Candidate| Pose::of(&skeleton, pieces, candidate).bends(pieces, &hinges, &reaches);
        let bends: Vec<Vec<[Vec3; 2]>> = candidates.iter().par_map(bends_of).collect();

        // For each candidate and each place that bends, the squared distance to the nearest of the chosen poses.
        let gap = |a: &[Vec3; 2], b: &[Vec3; 2]| a[0].distance_squared(b[0]).max(a[1].distance_squared(b[1]));
        let from_rest = |bends: &Vec<[Vec3; 2]>| Vec::from_iter(bends.iter().map(|bend| gap(bend, &[Vec3::ZERO; 2])));
        let mut novelties: Vec<Vec<f32>> = bends.iter().map(from_rest).collect();
        let least_novelty = (bound.min(0.02) / 4.0).powi(2) as f32;
        while poses.chosen.len() < (MAX_POSED_POSITIONS / first_vertices.len()).clamp(2, MAX_POSES) {
            let notable = (0..candidates.len()).filter(|&at| novelties[at].iter().any(|&it| it > least_novelty));
            // The stored pose is what every viewer shows first.
            let score = |at: usize| if at == 0 { f32::INFINITY } else { novelties[at].iter().sum::<f32>() };
            let Some(best) = notable.max_by(|&a, &b| score(a).total_cmp(&score(b))) else { break };
            for (novelties, own) in novelties.iter_mut().zip(&bends) {
                for (novelty, (own, chosen)) in novelties.iter_mut().zip(own.iter().zip(&bends[best])) {
                    *novelty = novelty.min(gap(own, chosen));
                }
            }
            poses.chosen.push(Pose::of(&skeleton, pieces, candidates[best]));
        }

        let largest_stretch = |skin: SkinId| {
            poses.chosen.iter().flat_map(|pose| &pose.skins[skin]).map(|it| stretch(&it.matrix3)).fold(0.0, f64::max)
        };
        let stretches: Vec<f64> = scene.skins.ids().map(largest_stretch).collect();
        for (is_stretched, piece) in poses.is_stretched.iter_mut().zip(&pieces.all) {
            *is_stretched =
                piece.skin.is_some_and(|it| stretches[it] > MAX_RIGID_STRETCH * stretch(&piece.frame.matrix3));
        }
        poses
    }

    pub fn len(&self) -> usize {
        self.chosen.len()
    }

    pub fn is_empty(&self) -> bool {
        self.chosen.is_empty()
    }

    /// Whether some pose scales up a bone of the piece with this index.
    pub fn stretches(&self, piece: usize) -> bool {
        self.is_stretched[piece]
    }
}

impl mesh_geom::simplify::Poses for Poses<'_> {
    fn count(&self) -> usize {
        self.len()
    }

    fn place(&self, pose: usize, point: u32, position: Vec3) -> Vec3 {
        /// Keeps squares of distances within 32 bits, however far a clip throws the model.
        const FARTHEST: Vec3 = Vec3::splat(1e6);
        let pose = &self.chosen[pose];
        let (number, row) = self.pieces.find(self.first_vertices[point as usize]);
        let piece = &self.pieces.all[number];
        if !piece.is_deformed() {
            return position;
        }
        let mut local = self.inverses[number].transform_point3(position.as_dvec3());
        for (morph, &weight) in piece.surface.morphs.iter().zip(&pose.morph_weights[number]) {
            local += morph.positions.get(row).map_or(Default::default(), |offset| offset.as_dvec3() * weight);
        }
        let matrix = match (piece.skin, &piece.surface.weights) {
            (Some(skin), Some(weights)) if weights.of(row).next().is_some() => weights.blend(row, &pose.skins[skin]),
            _ => piece.frame,
        };
        let posed = matrix.transform_point3(local).as_vec3();
        if posed.is_finite() { posed.clamp(-FARTHEST, FARTHEST) } else { position }
    }
}
