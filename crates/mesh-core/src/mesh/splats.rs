//! Transforms Gaussian splats: points whose custom attributes describe an ellipsoid and a view-dependent colour.
//!
//! The ellipsoid follows any linear map exactly. The colour turns with the rotation that is nearest to the map.

use glam::{DMat3, DQuat, DVec3};

use super::harmonics::{self, BANDS};
use crate::{Attribute, Component, Shape, Surface, Topology, orthogonalize};

/// What the attributes of `KHR_gaussian_splatting` start with.
const GLTF_PREFIX: &str = "KHR_gaussian_splatting:";

/// Scale factors that differ by less than this share of the largest are one uniform scale.
const UNIFORM_TOLERANCE: f64 = 1e-7;

/// The thinnest that an ellipsoid is taken to be, relative to its length, so that each of its axes has a direction.
const MIN_THICKNESS: f64 = 1e-9;

/// One number of each splat: the index of a custom attribute, and the place in its row.
type Lane = (usize, usize);

/// Where a surface keeps the numbers of its splats.
struct Layout {
    /// The X, Y, Z and W of the quaternion.
    rotation: Vec<Lane>,
    /// The radii along the ellipsoid's own axes.
    radii: Vec<Lane>,
    /// Whether the radii are stored as natural logarithms.
    is_logarithmic: bool,
    /// For red, green and blue, the coefficients of the spherical harmonics from degree 1 on.
    harmonics: [Vec<Lane>; 3],
}

/// The lanes of the attribute called `name`, if it is a vector of `width` numbers.
fn lanes(custom: &[Attribute], name: &str, width: usize) -> Option<Vec<Lane>> {
    let index = custom.iter().position(|it| it.name == name && it.shape == Shape::Vector(width))?;
    Some((0..width).map(|lane| (index, lane)).collect())
}

/// The number of attributes whose names start with `prefix`.
fn count_named(custom: &[Attribute], prefix: &str) -> usize {
    custom.iter().filter(|attribute| attribute.name.starts_with(prefix)).count()
}

/// Whether so many coefficients make up whole degrees.
fn fills_bands(count: usize) -> bool {
    count == 0 || BANDS.iter().any(|band| band.end == count)
}

impl Layout {
    fn of(custom: &[Attribute]) -> Option<Self> {
        Self::of_ply(custom).or_else(|| Self::of_gltf(custom))
    }

    /// The properties of a PLY file, as the original implementation writes them.
    fn of_ply(custom: &[Attribute]) -> Option<Self> {
        let scalars = |stem: &str, numbers: &[usize]| -> Option<Vec<Lane>> {
            numbers.iter().map(|number| Some(lanes(custom, &format!("_{stem}_{number}"), 1)?[0])).collect()
        };
        let total = count_named(custom, "_f_rest_");
        let count = total / 3;
        if count * 3 != total || !fills_bands(count) {
            return None;
        }
        let channel = |channel: usize| scalars("f_rest", &Vec::from_iter(channel * count..(channel + 1) * count));
        Some(Self {
            rotation: scalars("rot", &[1, 2, 3, 0])?,
            radii: scalars("scale", &[0, 1, 2])?,
            is_logarithmic: true,
            harmonics: [channel(0)?, channel(1)?, channel(2)?],
        })
    }

    fn of_gltf(custom: &[Attribute]) -> Option<Self> {
        let prefix = format!("{GLTF_PREFIX}SH_DEGREE_");
        let count = count_named(custom, &prefix) - count_named(custom, &format!("{prefix}0"));
        if !fills_bands(count) {
            return None;
        }
        let mut harmonics = [const { Vec::new() }; 3];
        for (degree, band) in (1..).zip(BANDS).filter(|(_, band)| band.end <= count) {
            for number in 0..band.len() {
                let color = lanes(custom, &format!("{prefix}{degree}_COEF_{number}"), 3)?;
                for (channel, lane) in harmonics.iter_mut().zip(color) {
                    channel.push(lane);
                }
            }
        }
        Some(Self {
            rotation: lanes(custom, &format!("{GLTF_PREFIX}ROTATION"), 4)?,
            radii: lanes(custom, &format!("{GLTF_PREFIX}SCALE"), 3)?,
            is_logarithmic: false,
            harmonics,
        })
    }
}

/// A linear map, taken apart for the splats that it applies to.
struct Change {
    matrix: DMat3,
    /// The nearest rotation, without any mirror, which an ellipsoid does not show.
    rotation: DQuat,
    /// The scale factor, if it is the same along every axis.
    uniform_scale: Option<f64>,
    /// The matrix for the coefficients of the colour; `None` if the map does not rotate.
    harmonics: Option<[[f64; harmonics::COUNT]; harmonics::COUNT]>,
}

/// The directions and the lengths of the columns of `matrix`.
fn split_columns(matrix: &DMat3) -> (DMat3, DVec3) {
    let lengths = DVec3::from([0, 1, 2].map(|axis| matrix.col(axis).length()));
    (DMat3::from_cols(matrix.x_axis / lengths.x, matrix.y_axis / lengths.y, matrix.z_axis / lengths.z), lengths)
}

/// The rotation that has the orthonormal `axes`, or their opposites if they are left-handed.
fn rotation_of(axes: &DMat3) -> DQuat {
    DQuat::from_mat3(&(*axes * axes.determinant().signum())).normalize()
}

impl Change {
    /// `None` if `matrix` changes nothing, or collapses everything.
    fn new(matrix: DMat3) -> Option<Self> {
        let (columns, turned) = orthogonalize(&matrix);
        let (axes, scales) = split_columns(&columns);
        if matrix == DMat3::IDENTITY || !axes.is_finite() {
            return None;
        }
        let nearest = axes * turned.transpose();
        let is_uniform = scales.max_element() - scales.min_element() <= UNIFORM_TOLERANCE * scales.max_element();
        Some(Self {
            matrix,
            rotation: rotation_of(&nearest),
            uniform_scale: is_uniform.then_some(scales.x),
            harmonics: (nearest != DMat3::IDENTITY).then(|| harmonics::rotation_matrix(&nearest)),
        })
    }

    /// The rotation and the radii that an ellipsoid has afterwards.
    fn ellipsoid(&self, rotation: DQuat, radii: DVec3) -> (DQuat, DVec3) {
        if let Some(scale) = self.uniform_scale {
            return (self.rotation * rotation, radii * scale);
        }
        let solid = radii.abs().max(DVec3::splat(MIN_THICKNESS * radii.abs().max_element()));
        let semi_axes = self.matrix * DMat3::from_quat(rotation.normalize()) * DMat3::from_diagonal(solid);
        let (axes, new_radii) = split_columns(&orthogonalize(&semi_axes).0);
        if axes.is_finite() { (rotation_of(&axes), new_radii) } else { (rotation, radii) }
    }

    fn apply(&self, layout: &Layout, splat: &mut Splat) {
        let stored = DVec3::from([0, 1, 2].map(|axis| splat.get(layout.radii[axis])));
        let radii = if layout.is_logarithmic { stored.map(libm::exp) } else { stored };
        let rotation = DQuat::from_array([0, 1, 2, 3].map(|part| splat.get(layout.rotation[part])));
        let (rotation, new_radii) = self.ellipsoid(rotation, radii);
        splat.set(&layout.rotation, &rotation.to_array());
        if new_radii != radii {
            let stored = if layout.is_logarithmic { new_radii.map(libm::log) } else { new_radii };
            splat.set(&layout.radii, &stored.to_array());
        }
        let Some(matrix) = &self.harmonics else { return };
        for channel in &layout.harmonics {
            let old: [f64; harmonics::COUNT] =
                std::array::from_fn(|at| channel.get(at).map_or(0.0, |&it| splat.get(it)));
            let mut new = [0.0; harmonics::COUNT];
            for band in BANDS {
                for row in band.clone() {
                    new[row] = band.clone().map(|column| matrix[row][column] * old[column]).sum();
                }
            }
            splat.set(channel, &new);
        }
    }
}

/// One row of the custom attributes.
struct Splat<'a> {
    /// For each attribute that holds a part of the splats, its numbers and the width of its rows.
    columns: &'a mut [(Vec<f32>, usize)],
    row: usize,
}

impl Splat<'_> {
    fn get(&self, (attribute, lane): Lane) -> f64 {
        let (numbers, width) = &self.columns[attribute];
        numbers[self.row * width + lane].into()
    }

    fn set(&mut self, lanes: &[Lane], values: &[f64]) {
        for (&(attribute, lane), &value) in lanes.iter().zip(values) {
            let (numbers, width) = &mut self.columns[attribute];
            numbers[self.row * *width + lane] = value as f32;
        }
    }
}

impl Surface {
    /// Whether its points are Gaussian splats, as in a PLY file or in `KHR_gaussian_splatting` and its drafts.
    pub fn has_splats(&self) -> bool {
        let has = |name: &str| count_named(&self.custom, name) > 0;
        self.topology == Topology::Points
            && (has(GLTF_PREFIX) || (has("_rot_0") && has("_scale_0")) || (has("_ROTATION") && has("_SCALE")))
    }

    /// Whether it has splats that a transform cannot rotate or scale, since they are incomplete or in an unknown form.
    pub fn has_unknown_splats(&self) -> bool {
        self.has_splats() && Layout::of(&self.custom).is_none()
    }

    /// Applies to the splat of each vertex its `linear` map. The attributes that hold them become 32-bit floats.
    pub(super) fn transform_splats(&mut self, linear: impl Fn(usize) -> DMat3) {
        if !self.has_splats() {
            return;
        }
        let Some(layout) = Layout::of(&self.custom) else { return };
        let count = self.custom[layout.radii[0].0].count();
        let mut columns = vec![(Vec::new(), 0); self.custom.len()];
        for &(index, _) in [&layout.rotation, &layout.radii].into_iter().chain(&layout.harmonics).flatten() {
            let attribute = &self.custom[index];
            if attribute.count() != count {
                return;
            }
            if columns[index].0.is_empty() {
                let numbers = (0..count).flat_map(|row| attribute.row(row)).map(|number| number as f32);
                columns[index] = (numbers.collect(), attribute.shape.width());
            }
        }
        // Most edits have one map for all the splats, so it is taken apart only when it changes.
        let mut last_matrix = DMat3::IDENTITY;
        let mut change = None;
        for row in 0..count {
            if linear(row) != last_matrix {
                last_matrix = linear(row);
                change = Change::new(last_matrix);
            }
            if let Some(change) = &change {
                change.apply(&layout, &mut Splat { columns: &mut columns, row });
            }
        }
        for (attribute, (numbers, _)) in self.custom.iter_mut().zip(columns).filter(|(_, column)| column.1 > 0) {
            attribute.component = Component::F32;
            attribute.normalized = false;
            attribute.data = bytemuck::cast_slice(&numbers).to_vec().into();
        }
    }
}
