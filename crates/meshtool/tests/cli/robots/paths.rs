//! Where the meshes of a robot are found, and where they are not looked for.

use crate::support::{Scratch, TRIANGLE, assert_contains};

/// Writes a robot of one mesh, which it names by `reference`.
fn put_robot(scratch: &Scratch, path: &str, reference: &str) {
    let visual = format!("<visual><geometry><mesh filename='{reference}'/></geometry></visual>");
    scratch.write(path, format!("<robot><link name='a'>{visual}</link></robot>"));
}

/// Runs `info` from a folder that the robot is not under, since the working folder may be reached too.
fn info(scratch: &Scratch, arguments: &str) -> String {
    let output = scratch.command(&format!("info {arguments}")).current_dir(scratch.path("props")).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn meshes_are_found_in_the_usual_layouts() {
    let manifest = "<package><name>arm</name></package>";
    // The robot, its reference, the mesh, and the folders with a manifest.
    let layouts: [(&str, &str, &str, &[&str]); 7] = [
        ("a/master/urdf/r.urdf", "package://arm/m/p.obj", "a/master/m/p.obj", &["a/master"]),
        ("b/arm/x/y/r.urdf", "package://arm/m/p.obj", "b/arm/m/p.obj", &[]),
        ("c/download/urdf/r.urdf", "package://arm/m/p.obj", "c/download/m/p.obj", &[]),
        ("d/cell/urdf/r.urdf", "package://arm/m/p.obj", "d/parts/m/p.obj", &["d/parts"]),
        ("e/r.urdf", "package://meshes/p.obj", "e/meshes/p.obj", &[]),
        ("f/urdf/r.urdf", "..\\Visual\\my%20P.OBJ", "f/visual/my p.obj", &[]),
        ("g/description/r.urdf", "../meshes/p.obj", "g/meshes/p.obj", &[]),
    ];
    let scratch = Scratch::with("d/cell/package.xml", "<package><name>cell</name></package>");
    for (robot, reference, mesh, packages) in layouts {
        put_robot(&scratch, robot, reference);
        scratch.write(mesh, TRIANGLE);
        for package in packages {
            scratch.write(format!("{package}/package.xml"), manifest);
        }
        assert_contains(&info(&scratch, &format!("../{robot}")), "1 triangle");
    }
}

#[test]
fn a_package_elsewhere_is_named_by_the_user() {
    let scratch = Scratch::with("far/away/m/p.obj", TRIANGLE);
    put_robot(&scratch, "own/r.urdf", "package://arm/m/p.obj");
    assert_contains(&info(&scratch, "../own/r.urdf"), "--package arm=DIR");
    assert_contains(&info(&scratch, "../own/r.urdf --package arm=../far/away"), "1 triangle");

    scratch
        .write("meshtool.toml", "[[rule]]\ninputs = 'own'\nout-dir = 'out'\nto = 'glb'\npackage = ['arm=far/away']\n");
    scratch.ok("build");
    let before = scratch.read("out/r.glb");
    scratch.write("far/away/m/p.obj", TRIANGLE.replace("v 1", "v 22"));
    scratch.ok("build");
    assert_ne!(scratch.read("out/r.glb"), before);
}

#[test]
fn a_robot_reaches_only_meshes_that_belong_to_it() {
    let scratch = Scratch::with("private/part.obj", TRIANGLE);
    scratch.write("own/arm/.git/part.obj", TRIANGLE);
    scratch.write("own/arm/key.pem", "# private\nv SECRET\n");
    let absolute = scratch.path("private/part.obj").display().to_string();
    for (reference, cause) in [
        ("../../private/part.obj", "lies outside"),
        (&absolute, "lies outside"),
        ("package://arm/.git/part.obj", "hidden"),
        ("https://example.invalid/part.obj", "network address"),
        ("key.pem", "is not a mesh"),
        ("r.urdf", "is not a mesh"),
    ] {
        put_robot(&scratch, "own/arm/r.urdf", reference);
        let text = info(&scratch, "../own/arm/r.urdf");
        assert_contains(&text, cause);
        assert!(!text.contains("SECRET"));
    }
}

#[test]
fn a_depfile_lists_the_meshes_and_their_textures() {
    let scratch = Scratch::new();
    put_robot(&scratch, "r.urdf", "props/crate.obj");
    scratch.ok("convert r.urdf -o out/r.glb --depfile r.d");
    for file in ["props/crate.obj", "props/crate.mtl", "props/planks.png"] {
        assert_contains(&scratch.text("r.d"), file);
    }
    assert_contains(&scratch.error("convert r.urdf -o props/crate.obj"), "replaces-input");
}
