//! Gaussian splats under a transform: the covariance becomes `M C Mᵀ`, and the colour turns with the model.

use glam::{DMat3, DQuat, DVec3};
use serde_json::json;

use super::extensions::samples::{self, sample};
use crate::support::{Scratch, assert_contains};

/// The ellipsoid of a splat, and the coefficients of degree 1 to 3 for each of red, green and blue.
struct Splat {
    rotation: DQuat,
    radii: DVec3,
    harmonics: [Vec<f64>; 3],
}

impl Splat {
    fn example() -> Self {
        let mut random = fastrand::Rng::with_seed(5);
        Self {
            rotation: DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), 0.7),
            radii: DVec3::new(0.5, 0.25, 0.125),
            harmonics: [(); 3].map(|()| (0..15).map(|_| random.f64() - 0.5).collect()),
        }
    }

    fn covariance(&self) -> DMat3 {
        let semi_axes = DMat3::from_quat(self.rotation.normalize()) * DMat3::from_diagonal(self.radii);
        semi_axes * semi_axes.transpose()
    }

    /// The view-dependent part of the colour, with the constants that renderers use.
    fn color(&self, direction: DVec3) -> DVec3 {
        let DVec3 { x, y, z } = direction.normalize();
        let (xx, yy, zz) = (x * x, y * y, z * z);
        let basis = [
            -0.4886025 * y,
            0.4886025 * z,
            -0.4886025 * x,
            1.0925484 * x * y,
            -1.0925484 * y * z,
            0.3153915 * (2.0 * zz - xx - yy),
            -1.0925484 * x * z,
            0.5462742 * (xx - yy),
            -0.5900436 * y * (3.0 * xx - yy),
            2.8906114 * x * y * z,
            -0.4570458 * y * (4.0 * zz - xx - yy),
            0.3731763 * z * (2.0 * zz - 3.0 * xx - 3.0 * yy),
            -0.4570458 * x * (4.0 * zz - xx - yy),
            1.4453057 * z * (xx - yy),
            -0.5900436 * x * (xx - 3.0 * yy),
        ];
        self.harmonics.each_ref().map(|channel| channel.iter().zip(basis).map(|(a, b)| a * b).sum::<f64>()).into()
    }

    fn to_ply(&self) -> String {
        let DQuat { x, y, z, w } = self.rotation;
        let mut names = ["x", "y", "z", "nx", "ny", "nz"].map(str::to_owned).to_vec();
        let mut values = vec![1.0, 2.0, 3.0, 0.0, 0.0, 0.0];
        let groups = [
            ("f_rest", self.harmonics.concat()),
            ("scale", self.radii.map(f64::ln).to_array().into()),
            ("rot", vec![w, x, y, z]),
        ];
        for (stem, numbers) in groups {
            names.extend((0..numbers.len()).map(|number| format!("{stem}_{number}")));
            values.extend(numbers);
        }
        let properties = String::from_iter(names.iter().map(|name| format!("property float {name}\n")));
        let row = Vec::from_iter(values.iter().map(f64::to_string)).join(" ");
        format!("ply\nformat ascii 1.0\nelement vertex 1\n{properties}end_header\n{row}\n")
    }

    fn from_ply(text: &str) -> Self {
        let row: Vec<f64> = text.lines().last().unwrap().split_whitespace().map(|it| it.parse().unwrap()).collect();
        assert_eq!(row.len(), 6 + 45 + 3 + 4, "the properties keep their places");
        Self {
            harmonics: [6, 21, 36].map(|start| row[start..start + 15].to_vec()),
            radii: DVec3::from_slice(&row[51..]).map(f64::exp),
            rotation: DQuat::from_xyzw(row[55], row[56], row[57], row[54]),
        }
    }

    /// The names and the values of the attributes of `KHR_gaussian_splatting` that have three numbers.
    fn gltf_vectors(&self) -> Vec<(String, DVec3)> {
        let names =
            (1..=3).flat_map(|degree| (0..2 * degree + 1).map(move |it| format!("SH_DEGREE_{degree}_COEF_{it}")));
        let colors = (0..15).map(|number| DVec3::from(self.harmonics.each_ref().map(|channel| channel[number])));
        names.zip(colors).chain([("SCALE".to_owned(), self.radii)]).collect()
    }

    fn to_gltf(&self) -> String {
        sample(|sample| {
            samples::splats(sample);
            sample.json["nodes"] = json!([{"mesh": 1}]);
            sample.json["scenes"] = json!([{"nodes": [0]}]);
            let attributes = &mut sample.json["meshes"][1]["primitives"][0]["attributes"];
            attributes["KHR_gaussian_splatting:ROTATION"] =
                sample.data.floats(&[self.rotation.as_quat().to_array(); 3]).into();
            for (name, vector) in self.gltf_vectors() {
                attributes[format!("KHR_gaussian_splatting:{name}")] =
                    sample.data.floats(&[vector.as_vec3().to_array(); 3]).into();
            }
        })
    }

    fn from_gltf(scene: &mesh_core::Scene) -> Self {
        let custom = &scene.meshes[1].surfaces[0].custom;
        let row = |name: &str| Vec::from_iter(custom.iter().find(|it| it.name.ends_with(name)).unwrap().row(2));
        let vectors = Vec::from_iter(Self::example().gltf_vectors().iter().map(|(name, _)| row(name)));
        Self {
            rotation: DQuat::from_slice(&row("ROTATION")),
            radii: DVec3::from_slice(&vectors[15]),
            harmonics: [0, 1, 2].map(|channel| vectors[..15].iter().map(|color| color[channel]).collect()),
        }
    }
}

#[test]
fn splats_follow_every_linear_map() {
    let before = Splat::example();
    let scratch = Scratch::with("a.ply", before.to_ply());
    scratch.write("a.gltf", before.to_gltf());
    let turn = DMat3::from_rotation_y(40f64.to_radians()) * DMat3::from_rotation_x(25f64.to_radians());
    let quarter = DMat3::from_rotation_x(90f64.to_radians());
    // Each edit is a scale followed by an orthogonal map.
    let edits = [
        ("transform --scale 2 --rotate 25,40,0", turn, DVec3::splat(2.0)),
        ("transform --scale 1,2,3 --rotate 25,40,0", turn, DVec3::new(1.0, 2.0, 3.0)),
        ("transform --mirror y", DMat3::from_diagonal(DVec3::new(1.0, -1.0, 1.0)), DVec3::ONE),
        ("transform --translate 1,2,3", DMat3::IDENTITY, DVec3::ONE),
        ("flip-yz", quarter, DVec3::ONE),
        ("convert --up-in y --up-out z", quarter, DVec3::ONE),
    ];
    for (edit, rotation, scale) in edits {
        scratch.ok(&format!("{edit} a.ply --strict --encoding ascii -o b.ply"));
        scratch.ok(&format!("{edit} a.gltf --strict -o b.gltf"));
        let matrix = rotation * DMat3::from_diagonal(scale);
        for after in [Splat::from_ply(&scratch.text("b.ply")), Splat::from_gltf(&scratch.scene("b.gltf"))] {
            assert!(after.covariance().abs_diff_eq(matrix * before.covariance() * matrix.transpose(), 1e-5), "{edit}");
            for direction in [DVec3::X, DVec3::new(1.0, -2.0, 3.0), DVec3::new(-3.0, 1.0, 0.5)] {
                assert!(after.color(rotation * direction).abs_diff_eq(before.color(direction), 1e-5), "{edit}");
            }
        }
    }
}

#[test]
fn splats_in_an_unknown_form_are_not_rotated() {
    let scratch = Scratch::with("a.ply", Splat::example().to_ply().replace("f_rest_44", "other"));
    for edit in ["transform --rotate 0,10,0", "transform --scale 2", "flip-yz"] {
        assert_contains(&scratch.error(&format!("{edit} a.ply -o b.ply")), "Gaussian splats");
    }
    scratch.ok("transform --translate 1,0,0 a.ply -o b.ply");
}

#[test]
fn animated_splats_are_never_skinned() {
    let text = sample(|sample| {
        samples::splats(sample);
        sample.json["meshes"][2]["primitives"] = sample.json["meshes"][1]["primitives"].clone();
        samples::move_stand(sample);
    });
    let scratch = Scratch::with("a.gltf", text);
    assert_contains(&scratch.error("transform --flatten a.gltf -o b.gltf"), "Gaussian splats");
    assert_eq!(scratch.json("merge a.gltf -o b.gltf")["surfaces_after"], 3);
    assert_eq!(scratch.json("run --step pose --step merge a.gltf -o b.gltf")["warnings"], json!([]));
    assert_eq!(scratch.scene("b.gltf").meshes.len(), 2);
}
