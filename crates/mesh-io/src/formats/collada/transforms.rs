//! The list of transforms that places a node. Animation can replace any number in it.

use std::ops::Range;

use glam::{DAffine3, DMat3, DMat4, DVec3};
use mesh_core::{LocalTransform, Trs};

use super::document::{Document, Xml};
use super::numbers::are_finite;
use super::sources::MATRIX_NUMBERS;
use crate::Result;
use crate::formats::authored::aim;

#[derive(Default)]
pub struct Transforms<'a> {
    /// Each element, and where its numbers are in `values`. The last one applies first.
    pub steps: Vec<(Xml<'a>, Range<usize>)>,
    pub values: Vec<f64>,
}

impl<'a> Transforms<'a> {
    pub fn read(document: &Document, node: Xml<'a>) -> Result<Self> {
        let mut transforms = Self::default();
        for child in &node.children {
            let count = match child.name {
                "matrix" => MATRIX_NUMBERS,
                "lookat" => 9,
                "skew" => 7,
                "rotate" => 4,
                "translate" | "scale" => 3,
                _ => continue,
            };
            let start = transforms.values.len();
            transforms.values.extend(document.exactly(child, count)?);
            transforms.steps.push((child, start..start + count));
        }
        if !are_finite(&transforms.matrix(&transforms.values).to_cols_array()) {
            return Err(document.invalid(node, "the transform of the node is not finite"));
        }
        Ok(transforms)
    }

    /// The product of the steps, with `values` in place of their own.
    pub fn matrix(&self, values: &[f64]) -> DAffine3 {
        let mut product = DAffine3::IDENTITY;
        for (element, range) in &self.steps {
            product *= step_matrix(element.name, &values[range.clone()]);
        }
        product
    }

    pub fn local(&self) -> LocalTransform {
        let matrix = self.matrix(&self.values);
        let has_matrix = self.steps.iter().any(|(element, _)| element.name == "matrix");
        match Trs::exactly(&matrix) {
            Some(trs) if !has_matrix || matrix == DAffine3::IDENTITY => LocalTransform::Trs(trs),
            _ => LocalTransform::Matrix(matrix),
        }
    }
}

/// A matrix from its 16 numbers, row by row.
pub fn row_major(values: &[f64]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_slice(values).transpose())
}

fn step_matrix(tag: &str, values: &[f64]) -> DAffine3 {
    let vector = |start: usize| DVec3::from_slice(&values[start..]);
    match tag {
        "matrix" => row_major(values),
        "translate" => DAffine3::from_translation(vector(0)),
        "scale" => DAffine3::from_scale(vector(0)),
        "rotate" => match vector(0).try_normalize() {
            Some(axis) => DAffine3::from_axis_angle(axis, values[3].to_radians()),
            None => DAffine3::IDENTITY,
        },
        "lookat" => DAffine3::from_mat3_translation(aim(vector(3) - vector(0), vector(6)), vector(0)),
        _ => DAffine3::from_mat3(skew(values[0].to_radians(), vector(1), vector(4))),
    }
}

/// RenderMan's skew: points shift parallel to `along`, so that the vector `turned` turns by `angle` towards it.
fn skew(angle: f64, turned: DVec3, along: DVec3) -> DMat3 {
    let along = along.normalize_or_zero();
    let Some(across) = (turned - along * turned.dot(along)).try_normalize() else { return DMat3::IDENTITY };
    let slope = turned.dot(along) / turned.dot(across);
    let shift = along * (libm::tan(libm::atan(slope) + angle) - slope);
    DMat3::IDENTITY + DMat3::from_cols(shift * across.x, shift * across.y, shift * across.z)
}
