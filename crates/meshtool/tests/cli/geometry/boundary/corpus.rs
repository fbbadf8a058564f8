//! `boundary` on real tetrahedral meshes.

use super::tet_mesh::{is_closed, triangles_of};
use crate::support::atlas::Page;
use crate::support::corpus::{corpus_path, quoted};
use crate::support::viewer::volume;
use crate::support::{Scratch, files};

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn boundaries_are_closed_enclose_the_volume_of_the_tets_and_unwrap() {
    let (scratch, paths) = (Scratch::new(), files(&corpus_path("tet"), &["ele", "mesh", "msh", "vtk"]));
    assert!(!paths.is_empty());
    for path in paths {
        let solid = scratch.scene(&path).meshes.remove(0).surfaces.remove(0);
        let tet_volume = |tet: &[u32; 4]| {
            let [a, b, c, d] = tet.map(|corner| solid.positions[corner as usize].as_dvec3());
            (b - a).cross(c - a).dot(d - a).abs() / 6.0
        };
        let expected: f64 = solid.position_indices.as_chunks().0.iter().map(tet_volume).sum();
        scratch.ok(&format!("boundary {} --tetuv out.tetuv -o out.glb", quoted(&path)));
        let triangles = triangles_of(&scratch, "out.glb");
        assert!(is_closed(&triangles) && (f64::from(volume(&triangles)) / expected - 1.0).abs() < 1e-4, "{path:?}");
        assert_eq!(scratch.read("out.tetuv").len(), 96 * solid.element_count());
        Page::of_glb(&scratch.path("out.glb"), 0)[0].assert_sound(2.0 / 1024.0);
    }
}
