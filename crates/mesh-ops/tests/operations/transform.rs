use glam::{DAffine3, DMat3, DVec3, Vec3};
use mesh_core::Surface;
use mesh_ops::Selection;
use mesh_ops::geometry::gen_tangents;

use crate::shapes::{apply, deformable, grid};

fn with_frames(surface: &Surface) -> Surface {
    apply(surface, |scene| gen_tangents::gen_tangents(scene, &Selection::ALL, &Default::default())).0
}

/// Baking a mirror with shear must give the frames that would be generated on the baked shape, morphed or not.
#[test]
fn a_mirror_takes_every_stream_along() {
    let source = deformable(grid(2, |uv| Vec3::new(uv.x * 0.3, -uv.y, -uv.x)));
    let mirror = DAffine3::from_mat3(DMat3::from_cols(DVec3::new(-2.0, 0.5, 0.0), DVec3::Y, DVec3::Z * 3.0));
    for weight in [0.0, 1.0] {
        let (mut carried, mut bare) = (with_frames(&source), source.clone());
        for surface in [&mut carried, &mut bare] {
            surface.transform(&mirror);
            surface.morph(&[weight]);
        }
        let fresh = with_frames(&bare);
        assert!(
            carried.normals[4].abs_diff_eq(fresh.normals[4], 1e-5)
                && carried.tangents[4].abs_diff_eq(fresh.tangents[4], 1e-5)
        );
        assert_eq!((carried.tangents[4].w, &carried.weights), (-1.0, &source.weights));
    }
}
