//! Cooked shapes of real models.

use crate::support::corpus::{corpus_path, quoted};
use crate::support::rays::assert_rays_agree;
use crate::support::viewer::obj_triangles;
use crate::support::{Scratch, files};

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn cooked_rays_agree_with_brute_force() {
    let scratch = Scratch::new();
    for path in files(&corpus_path("collision"), &["obj"]) {
        assert_rays_agree(&scratch.ok(&format!("cook {} -o -", quoted(&path))).stdout, &obj_triangles(&path));
    }
}
