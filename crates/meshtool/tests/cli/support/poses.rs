//! Compares the posed triangles that the reference viewer draws for two files.

use std::fmt::Debug;

use glam::{Mat4, Vec3};
use serde_json::Value;

use super::rigs::random_rig;
use super::viewer::{Corner, Viewer};
use super::{Scratch, numbers};

pub type PosedTriangles = Vec<[Corner; 3]>;

/// The index of a clip and a time in seconds, or `None` for the stored pose.
pub type ClipTime = Option<(usize, f32)>;

/// The stored pose, and times between the keys of the first clip.
pub const CLIP_TIMES: [ClipTime; 3] = [None, Some((0, 0.3)), Some((0, 0.8))];

impl Scratch {
    pub fn viewer(&self, name: &str) -> Viewer {
        Viewer::open(&self.path(name))
    }

    /// The triangles of a glTF in world space, posed at `at`.
    pub fn posed(&self, name: &str, at: ClipTime) -> PosedTriangles {
        self.viewer(name).shaded(at)
    }

    /// The world matrix of the first node with this name.
    pub fn world(&self, file: &str, node: &str, at: ClipTime) -> Mat4 {
        let viewer = self.viewer(file);
        let index = viewer.gltf.nodes().position(|it| it.name() == Some(node));
        viewer.worlds(at)[index.unwrap_or_else(|| panic!("{file} has no node {node}"))]
    }

    /// The names of one of `info`'s arrays.
    pub fn names(&self, file: &str, array: &str) -> Vec<String> {
        let info = self.json(&format!("info --tree {file}"));
        info[array].as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap().to_owned()).collect()
    }

    #[track_caller]
    pub fn assert_same_animation(&self, actual: &str, expected: &str, what: impl Debug) {
        for at in CLIP_TIMES {
            assert_same_pose(&self.posed(actual, at), &self.posed(expected, at), (&what, at));
        }
    }
}

pub fn vector(value: &Value) -> Vec3 {
    Vec3::from_array(std::array::from_fn(|axis| numbers(value)[axis] as f32))
}

pub fn transformed(posed: &PosedTriangles, matrix: &Mat4) -> PosedTriangles {
    let order = if matrix.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
    posed.iter().map(|corners| order.map(|at| corners[at].moved(matrix))).collect()
}

pub fn points(posed: &PosedTriangles) -> Vec<Vec3> {
    posed.as_flattened().iter().map(|corner| corner.position).collect()
}

/// Asserts the same triangles in any order, with the same winding, normals and tangents.
#[track_caller]
pub fn assert_same_pose(actual: &PosedTriangles, expected: &PosedTriangles, what: impl Debug) {
    assert_same_pose_within(actual, expected, 5e-5, 5e-3, what);
}

/// Positions may differ by `share` of the largest coordinate, and unit vectors by `bend`. A frame that either side
/// lacks is not compared.
#[track_caller]
pub fn assert_same_pose_within(
    actual: &PosedTriangles,
    expected: &PosedTriangles,
    share: f32,
    bend: f32,
    what: impl Debug,
) {
    assert!(
        actual.len() == expected.len() && !expected.is_empty(),
        "{what:?}: {} triangles, not {}",
        actual.len(),
        expected.len()
    );
    let tolerance = share * points(expected).iter().map(|point| point.abs().max_element()).fold(0.0, f32::max);
    let key =
        |corners: &[Corner; 3]| corners.iter().map(|it| it.position.dot(Vec3::new(0.11, 0.13, 0.09))).sum::<f32>();
    let mut left: Vec<(f32, Option<&[Corner; 3]>)> =
        actual.iter().map(|corners| (key(corners), Some(corners))).collect();
    left.sort_by(|a, b| a.0.total_cmp(&b.0));
    let agree = |a: Vec3, b: Vec3| a == Vec3::ZERO || b == Vec3::ZERO || a.abs_diff_eq(b, bend);
    let is_alike = |(a, b): (&Corner, &Corner)| {
        let frames_agree = agree(a.normal, b.normal) && agree(a.tangent, b.tangent) && a.sign * b.sign >= 0.0;
        a.position.abs_diff_eq(b.position, tolerance) && frames_agree
    };
    for wanted in expected {
        let start = left.partition_point(|it| it.0 < key(wanted) - 2.0 * tolerance);
        let mut near = left[start..].iter_mut().take_while(|it| it.0 <= key(wanted) + 2.0 * tolerance);
        let found = near.find(|it| it.1.is_some_and(|corners| corners.iter().zip(wanted).all(is_alike)));
        found.unwrap_or_else(|| panic!("{what:?}: nothing is like {wanted:?}")).1 = None;
    }
}

#[test]
fn the_comparison_notices_places_windings_and_frames() {
    let posed = Scratch::with("a.gltf", random_rig(0)).posed("a.gltf", None);
    let faults: [fn(&mut [Corner; 3]); 4] =
        [|it| it[0].position.x += 0.05, |it| it.swap(1, 2), |it| it[1].normal.y += 0.05, |it| it[2].sign *= -1.0];
    for fault in faults {
        let mut wrong = posed.clone();
        fault(&mut wrong[0]);
        assert!(std::panic::catch_unwind(|| assert_same_pose(&wrong, &posed, "a fault")).is_err());
    }
}
