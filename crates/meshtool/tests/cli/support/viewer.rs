//! The reference viewer: the triangles that a glTF shows, worked out from the specification on top of the
//! `gltf` crate, with none of meshtool's code.

use std::path::Path;

use base64::Engine;
use glam::{Mat4, Quat, Vec3, Vec4};
use gltf::animation::Interpolation;
use gltf::animation::util::ReadOutputs;

pub type Triangle = [Vec3; 3];

/// A triangle corner. Attributes that its mesh lacks are zero.
#[derive(Clone, Copy, Debug)]
pub struct Corner {
    pub position: Vec3,
    pub normal: Vec3,
    pub tangent: Vec3,
    pub sign: f32,
}

impl Corner {
    pub fn moved(self, matrix: &Mat4) -> Self {
        let linear = glam::Mat3::from_mat4(*matrix);
        Self {
            position: (*matrix * self.position.extend(1.0)).truncate(),
            normal: (linear.inverse().transpose() * self.normal).normalize_or_zero(),
            tangent: (linear * self.tangent).normalize_or_zero(),
            sign: self.sign * linear.determinant().signum(),
        }
    }
}

pub struct Viewer {
    pub gltf: gltf::Gltf,
    buffers: Vec<Vec<u8>>,
}

impl Viewer {
    /// `None` for a file that the crate cannot load, or that has instances or strips.
    pub fn try_open(path: &Path) -> Option<Self> {
        let gltf = gltf::Gltf::from_slice(&std::fs::read(path).unwrap()).ok()?;
        let load = |buffer: gltf::Buffer| match buffer.source() {
            gltf::buffer::Source::Bin => gltf.blob.clone().unwrap(),
            gltf::buffer::Source::Uri(uri) => match uri.split_once(";base64,") {
                Some((_, data)) => base64::engine::general_purpose::STANDARD.decode(data).unwrap(),
                None => {
                    std::fs::read(path.with_file_name(&*percent_encoding::percent_decode_str(uri).decode_utf8_lossy()))
                        .unwrap()
                }
            },
        };
        let buffers = gltf.buffers().map(load).collect();
        let lists = gltf.meshes().all(|mesh| mesh.primitives().all(|it| (it.mode().as_gl_enum()) <= 4));
        (lists && !gltf.extensions_used().any(|name| name.contains("instancing"))).then_some(Self { gltf, buffers })
    }

    pub fn open(path: &Path) -> Self {
        Self::try_open(path).unwrap_or_else(|| panic!("{} cannot be viewed", path.display()))
    }

    /// Each node's world matrix, at a time in a clip or else in the stored pose.
    pub fn worlds(&self, at: Option<(usize, f32)>) -> Vec<Mat4> {
        let mut locals: Vec<Mat4> =
            self.gltf.nodes().map(|node| Mat4::from_cols_array_2d(&node.transform().matrix())).collect();
        let mut parts: Vec<_> = self.gltf.nodes().map(|node| node.transform().decomposed()).collect();
        for (channel, time) in at
            .into_iter()
            .flat_map(|(clip, time)| self.gltf.animations().nth(clip).unwrap().channels().map(move |it| (it, time)))
        {
            let reader = channel.reader(|buffer| Some(&self.buffers[buffer.index()]));
            let times: Vec<f32> = reader.read_inputs().unwrap().collect();
            let (node, mode) = (channel.target().node().index(), channel.sampler().interpolation());
            let vectors =
                |keys: Vec<[f32; 3]>| keys.into_iter().map(|key| Vec3::from(key).extend(0.0)).collect::<Vec<_>>();
            let (translation, rotation, scale) = &mut parts[node];
            match reader.read_outputs().unwrap() {
                ReadOutputs::Translations(keys) => {
                    *translation = sample(&times, &vectors(keys.collect()), mode, time, false).truncate().into()
                }
                ReadOutputs::Scales(keys) => {
                    *scale = sample(&times, &vectors(keys.collect()), mode, time, false).truncate().into()
                }
                ReadOutputs::Rotations(keys) => {
                    *rotation = sample(&times, &keys.into_f32().map(Vec4::from).collect::<Vec<_>>(), mode, time, true)
                        .normalize()
                        .into();
                }
                ReadOutputs::MorphTargetWeights(_) => continue,
            }
            locals[node] = Mat4::from_scale_rotation_translation(
                (*scale).into(),
                Quat::from_array(*rotation),
                (*translation).into(),
            );
        }
        let mut parents = vec![None; locals.len()];
        for node in self.gltf.nodes() {
            for child in node.children() {
                parents[child.index()] = Some(node.index());
            }
        }
        let world = |node| {
            std::iter::successors(Some(node), |&it: &usize| parents[it])
                .fold(Mat4::IDENTITY, |below, it| locals[it] * below)
        };
        (0..locals.len()).map(world).collect()
    }

    /// The morph weights of a node, at a time in a clip or else as stored.
    fn morph_weights(&self, node: &gltf::Node, at: Option<(usize, f32)>) -> Vec<f32> {
        let channels = at.into_iter().flat_map(|(clip, _)| self.gltf.animations().nth(clip).unwrap().channels());
        for channel in channels.filter(|channel| channel.target().node().index() == node.index()) {
            let reader = channel.reader(|buffer| Some(&self.buffers[buffer.index()]));
            if let Some(ReadOutputs::MorphTargetWeights(keys)) = reader.read_outputs() {
                let (times, keys): (Vec<f32>, Vec<f32>) =
                    (reader.read_inputs().unwrap().collect(), keys.into_f32().collect());
                let count = node.mesh().unwrap().primitives().next().unwrap().morph_targets().len();
                let weight = |target: usize| {
                    let keys: Vec<Vec4> = keys.iter().skip(target).step_by(count).map(|&it| Vec4::splat(it)).collect();
                    sample(&times, &keys, channel.sampler().interpolation(), at.unwrap().1, false).x
                };
                return (0..count).map(weight).collect();
            }
        }
        node.weights().or(node.mesh().unwrap().weights()).unwrap_or_default().to_vec()
    }

    /// The world-space triangles, facing as they are drawn. Morph weights stay as stored, as they do in most formats.
    pub fn triangles(&self, at: Option<(usize, f32)>) -> Vec<Triangle> {
        self.draw(at, None).into_iter().map(|corners| corners.map(|corner| corner.position)).collect()
    }

    /// As [`triangles`](Self::triangles), with the frame of each corner, and with the clip's morph weights.
    pub fn shaded(&self, at: Option<(usize, f32)>) -> Vec<[Corner; 3]> {
        self.draw(at, at)
    }

    fn draw(&self, at: Option<(usize, f32)>, morphed_at: Option<(usize, f32)>) -> Vec<[Corner; 3]> {
        let (worlds, mut triangles) = (self.worlds(at), Vec::new());
        let data = |buffer: gltf::Buffer| Some(&self.buffers[buffer.index()][..]);
        let mut pending: Vec<gltf::Node> = match self.gltf.default_scene().or(self.gltf.scenes().next()) {
            Some(scene) => scene.nodes().collect(),
            None => self
                .gltf
                .nodes()
                .filter(|node| self.gltf.nodes().all(|it| it.children().all(|child| child.index() != node.index())))
                .collect(),
        };
        pending.reverse();
        while let Some(node) = pending.pop() {
            pending.extend(node.children().collect::<Vec<_>>().into_iter().rev());
            let Some(mesh) = node.mesh() else { continue };
            for primitive in mesh.primitives().filter(|primitive| primitive.mode() == gltf::mesh::Mode::Triangles) {
                let reader = primitive.reader(data);
                let mut positions: Vec<Vec3> = reader.read_positions().unwrap().map(Vec3::from).collect();
                let mut normals: Vec<Vec3> = reader.read_normals().into_iter().flatten().map(Vec3::from).collect();
                let (mut tangents, signs): (Vec<Vec3>, Vec<f32>) =
                    reader.read_tangents().into_iter().flatten().map(|it| (Vec3::from_slice(&it), it[3])).unzip();
                for (target, weight) in reader.read_morph_targets().zip(self.morph_weights(&node, morphed_at)) {
                    for (values, offsets) in
                        [(&mut positions, target.0), (&mut normals, target.1), (&mut tangents, target.2)]
                    {
                        let pairs = values.iter_mut().zip(offsets.into_iter().flatten());
                        for (it, offset) in pairs {
                            *it += Vec3::from(offset) * weight;
                        }
                    }
                }
                let mut matrices = vec![worlds[node.index()]; positions.len()];
                if let Some(skin) = node.skin() {
                    let binds = skin.reader(data).read_inverse_bind_matrices().unwrap();
                    let joints: Vec<Mat4> = skin
                        .joints()
                        .zip(binds)
                        .map(|(it, bind)| worlds[it.index()] * Mat4::from_cols_array_2d(&bind))
                        .collect();
                    matrices.fill(Mat4::ZERO);
                    for (set_joints, set_weights) in
                        (0..).map_while(|set| reader.read_joints(set).zip(reader.read_weights(set)))
                    {
                        for (matrix, (four, weights)) in
                            matrices.iter_mut().zip(set_joints.into_u16().zip(set_weights.into_f32()))
                        {
                            for slot in 0..4 {
                                *matrix += joints[usize::from(four[slot])] * weights[slot];
                            }
                        }
                    }
                }
                let indices: Vec<u32> =
                    reader.read_indices().map_or((0..positions.len() as u32).collect(), |it| it.into_u32().collect());
                for corners in indices.as_chunks::<3>().0 {
                    let [a, b, c] = corners.map(|index| index as usize).map(|index| {
                        let (normal, tangent) = (normals.get(index).copied(), tangents.get(index).copied());
                        let (normal, tangent) = (normal.unwrap_or_default(), tangent.unwrap_or_default());
                        let sign = signs.get(index).copied().unwrap_or(0.0);
                        Corner { position: positions[index], normal, tangent, sign }.moved(&matrices[index])
                    });
                    triangles.push(if matrices[corners[0] as usize].determinant() < 0.0 {
                        [a, c, b]
                    } else {
                        [a, b, c]
                    });
                }
            }
        }
        triangles
    }
}

fn sample(times: &[f32], keys: &[Vec4], mode: Interpolation, time: f32, is_rotation: bool) -> Vec4 {
    let key = times.iter().rposition(|&it| it <= time).unwrap_or(0);
    let next = (key + 1).min(times.len() - 1);
    let span = times[next] - times[key];
    let t = if span > 0.0 { ((time - times[key]) / span).max(0.0) } else { 0.0 };
    match mode {
        Interpolation::Step => keys[key],
        Interpolation::Linear if is_rotation => Quat::from_vec4(keys[key]).slerp(Quat::from_vec4(keys[next]), t).into(),
        Interpolation::Linear => keys[key].lerp(keys[next], t),
        Interpolation::CubicSpline => {
            let (t2, t3) = (t * t, t * t * t);
            keys[3 * key + 1] * (2.0 * t3 - 3.0 * t2 + 1.0)
                + keys[3 * key + 2] * span * (t3 - 2.0 * t2 + t)
                + keys[3 * next + 1] * (3.0 * t2 - 2.0 * t3)
                + keys[3 * next] * span * (t3 - t2)
        }
    }
}

/// The triangles of an OBJ of triangles and convex faces, as `tobj` reads them.
pub fn obj_triangles(path: &Path) -> Vec<Triangle> {
    let options = tobj::LoadOptions { triangulate: true, ignore_lines: true, ignore_points: true, single_index: false };
    let models =
        tobj::load_obj_buf(&mut &std::fs::read(path).unwrap()[..], &options, |_| Ok(Default::default())).unwrap().0;
    let corners = |mesh: &tobj::Mesh| {
        mesh.indices.iter().map(|&it| Vec3::from_slice(&mesh.positions[3 * it as usize..])).collect::<Vec<_>>()
    };
    models.iter().flat_map(|model| corners(&model.mesh).as_chunks().0.to_vec()).collect()
}

pub fn y_up_to_z_up(triangles: Vec<Triangle>) -> Vec<Triangle> {
    triangles.into_iter().map(|triangle| triangle.map(|it| Vec3::new(it.x, -it.z, it.y))).collect()
}

pub fn volume(triangles: &[Triangle]) -> f32 {
    triangles.iter().map(|[a, b, c]| a.dot(b.cross(*c)) / 6.0).sum()
}

pub fn area(triangles: &[Triangle]) -> f32 {
    triangles.iter().map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

/// Asserts that corresponding corners agree, within the fraction `share` of the largest coordinate.
#[track_caller]
pub fn assert_same(actual: &[Triangle], expected: &[Triangle], share: f32, what: impl std::fmt::Debug) {
    assert_eq!(actual.len(), expected.len(), "{what:?}");
    let size = expected.as_flattened().iter().map(|corner| corner.abs().max_element()).fold(0.0, f32::max);
    for (index, (actual, expected)) in actual.as_flattened().iter().zip(expected.as_flattened()).enumerate() {
        assert!(actual.abs_diff_eq(*expected, share * size), "{what:?}: corner {index} is {actual}, not {expected}");
    }
}
