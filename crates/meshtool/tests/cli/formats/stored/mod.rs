//! Files as users stored them with the first release, which every later one must read in full. `mesh-cook` has the
//! `.cooked` file.

use crate::support::Scratch;

#[test]
fn a_tetuv_without_a_header_gives_the_uvs_that_it_was_made_with() {
    let scratch = Scratch::with("a.mesh", include_bytes!("two_tets.mesh"));
    scratch.write("a.tetuv", include_bytes!("two_tets.tetuv"));
    scratch.write("then.obj", include_bytes!("two_tets.obj"));
    scratch.ok("boundary a.mesh --apply-tetuv a.tetuv -o now.obj --allow lost-attribute --strict");
    scratch.ok("diff then.obj now.obj --exact");
}

#[test]
fn a_project_file_of_version_1_builds() {
    let scratch = Scratch::with("meshtool.toml", include_bytes!("meshtool.toml"));
    scratch.ok("build");
    assert_eq!(scratch.listing("out"), ["render/crate.glb", "render/stairs.mesh", "stairs.cooked"]);
    assert!(scratch.read("out/render/stairs.mesh").starts_with(b"ms14") && scratch.path("cache").is_dir());
}
