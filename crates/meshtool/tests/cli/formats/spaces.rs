//! Up axes and units. Every model here is a post of 1 by 2 by 3 metres that is 2 tall, so its box tells its space.

use serde_json::json;

use crate::support::{Scratch, assert_contains, column, numbers};

const Y_UP: [f64; 6] = [0.0, 0.0, 0.0, 1.0, 2.0, 3.0];
const Z_UP: [f64; 6] = [0.0, -3.0, 0.0, 1.0, 0.0, 2.0];

fn times(factor: f64, corners: [f64; 6]) -> [f64; 6] {
    corners.map(|number| number * factor)
}

/// A text FBX of the post, Z-up and in centimetres.
const FBX: &str = r#"; FBX 7.4.0 project file
FBXHeaderExtension: { FBXVersion: 7400 }
GlobalSettings: { Version: 1000
  Properties70: {
    P: "UpAxis", "int", "Integer", "",2
    P: "UpAxisSign", "int", "Integer", "",1
    P: "FrontAxis", "int", "Integer", "",1
    P: "FrontAxisSign", "int", "Integer", "",-1
    P: "CoordAxis", "int", "Integer", "",0
    P: "CoordAxisSign", "int", "Integer", "",1
    P: "UnitScaleFactor", "double", "Number", "",1
  }
}
Objects: {
  Geometry: 1, "Geometry::post", "Mesh" {
    Vertices: *12 { a: 0,0,0, 100,0,0, 0,0,200, 0,-300,0 }
    PolygonVertexIndex: *12 { a: 0,2,-2, 0,1,-4, 0,3,-3, 1,2,-4 }
  }
  Model: 2, "Model::post", "Mesh" { Version: 232 }
}
Connections: {
  C: "OO",2,0
  C: "OO",1,2
}
"#;

/// The post as `a.fbx`, as `a.obj` (Y-up, metres), as `a.glb`, as `a.mesh`, and as `a.stl` (Z-up, millimetres).
fn posts() -> Scratch {
    let scratch = Scratch::with("a.fbx", FBX);
    let faces = "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";
    scratch.write("a.obj", format!("v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\n{faces}"));
    scratch.write("z.obj", format!("v 0 0 0\nv 1 0 0\nv 0 0 2\nv 0 -3 0\n{faces}"));
    scratch.write("mm.obj", format!("v 0 0 0\nv 1000 0 0\nv 0 0 2000\nv 0 -3000 0\n{faces}"));
    for line in ["a.obj -o a.glb", "z.obj -o a.mesh", "mm.obj -o a.stl"] {
        scratch.ok(&format!("convert {line}"));
    }
    scratch
}

/// Runs `line` with the output `out.EXTENSION`, and checks the box of that.
#[track_caller]
fn assert_box(scratch: &Scratch, line: &str, extension: &str, expected: [f64; 6]) {
    scratch.ok(&format!("{line} -o out.{extension} --strict --allow lost-attribute"));
    let bounds = scratch.json(&format!("bounds out.{extension}"));
    let found = [numbers(&bounds["min"]), numbers(&bounds["max"])].concat();
    let is_near =
        found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= 1e-5 * expected.abs().max(1.0));
    assert!(is_near, "{line} to {extension}: {found:?}, not {expected:?}");
}

#[test]
fn what_both_sides_state_is_converted_and_nothing_else() {
    let scratch = posts();
    for (input, own) in [("a.fbx", times(100.0, Z_UP)), ("a.glb", Y_UP), ("a.mesh", Z_UP)] {
        assert_box(&scratch, &format!("convert {input}"), "glb", Y_UP);
        assert_box(&scratch, &format!("convert {input}"), "mesh", Z_UP);
        for extension in ["obj", "stl", "ply"] {
            assert_box(&scratch, &format!("convert {input}"), extension, own);
        }
        for extension in ["glb", "mesh"] {
            assert_box(&scratch, &format!("convert {input} --keep-axes"), extension, own);
        }
    }
    assert_box(&scratch, "convert a.obj", "mesh", Y_UP);
    assert_box(&scratch, "convert a.stl", "glb", times(1000.0, Z_UP));
}

#[test]
fn options_state_what_a_file_does_not() {
    let scratch = posts();
    for (line, extension, expected) in [
        ("a.obj --match-axes", "mesh", Z_UP),
        ("a.fbx --match-axes", "obj", Y_UP),
        ("a.stl --up-in z --unit-in mm", "glb", Y_UP),
        ("a.stl --unit-in mm", "mesh", Z_UP),
        ("a.stl --unit-in mm --unit-out in", "ply", times(1.0 / 0.0254, Z_UP)),
        ("a.glb --up-out z --unit-out mm", "stl", times(1000.0, Z_UP)),
        ("a.fbx --unit-out mm", "stl", times(1000.0, Z_UP)),
        ("a.fbx --unit-in mm", "glb", times(0.1, Y_UP)),
        ("a.glb --unit-in 0.5", "glb", times(0.5, Y_UP)),
    ] {
        assert_box(&scratch, &format!("convert {line}"), extension, expected);
    }
    for flags in ["--unit-in 0", "--unit-in furlong", "--keep-axes --up-in z"] {
        assert_eq!(scratch.run(&format!("convert a.stl -o b.glb {flags}")).code, 2, "{flags}");
    }
}

#[test]
fn lengths_are_in_the_outputs_unit_and_along_the_inputs_axes() {
    assert_box(&posts(), "transform a.fbx --translate 0,0,1", "glb", [0.0, 1.0, 0.0, 1.0, 3.0, 3.0]);
}

#[test]
fn a_scene_that_is_turned_by_hand_is_turned_once() {
    let scratch = posts();
    assert_box(&scratch, "flip-yz a.glb", "mesh", Z_UP);
    assert_box(&scratch, "flip-yz a.fbx --inverse", "glb", Y_UP);
    assert_box(&scratch, "transform a.glb --rotate 90,0,0", "mesh", Z_UP);
    // A turn about the up axis leaves that as it is.
    assert_box(&scratch, "transform a.glb --rotate 0,180,0", "mesh", [-1.0, 0.0, 0.0, 0.0, 3.0, 2.0]);
}

#[test]
fn a_collider_lies_where_the_mesh_does() {
    let scratch = posts();
    for (input, expected) in
        [("a.fbx", Y_UP), ("a.glb", Y_UP), ("a.mesh", Z_UP), ("z.obj", Z_UP), ("a.stl --up-in z --unit-in mm", Y_UP)]
    {
        for extension in ["physx", "cooked"] {
            assert_box(&scratch, &format!("cook {input}"), extension, expected);
        }
        // So does an overlay: the picture is that of the same shape, given in the input's own space.
        let (file, flags) = input.split_once(' ').unwrap_or((input, ""));
        let own = if file == "a.stl" { "own.stl" } else { "own.obj" };
        scratch.ok(&format!("cook {file} --keep-axes -o {own}"));
        scratch.ok(&format!("preview {file} {flags} --overlay out.cooked --size 24 -o cooked.png"));
        scratch.ok(&format!("preview {file} {flags} --overlay {own} --size 24 -o own.png"));
        assert!(scratch.read("cooked.png") == scratch.read("own.png"), "{input}");
    }
    scratch.ok("cook a.glb --engine mujoco -o out.xml");
    assert_eq!(scratch.json("bounds out.0.obj")["min"], json!([0.0, -3.0, 0.0]));
}

#[test]
fn merged_inputs_lie_where_each_would_alone() {
    let scratch = posts();
    for inputs in ["a.glb a.fbx a.mesh", "a.fbx a.mesh a.glb", "a.mesh a.obj a.fbx", "a.obj a.fbx a.mesh"] {
        assert_box(&scratch, &format!("merge {inputs}"), "glb", Y_UP);
    }
    assert_box(&scratch, "merge a.glb z.obj", "mesh", Z_UP);
    for inputs in ["a.glb a.stl", "a.stl a.glb"] {
        assert_box(&scratch, &format!("merge {inputs} --up-in z --unit-in mm"), "glb", Y_UP);
    }
    assert_box(&scratch, "merge a.fbx a.glb", "obj", Z_UP);
    scratch.write("b.fbx", FBX);
    assert_box(&scratch, "merge a.fbx b.fbx", "obj", times(100.0, Z_UP));
}

#[test]
fn diff_compares_in_one_space() {
    let scratch = posts();
    scratch.ok("cook a.fbx -o a.cooked");
    scratch.ok("convert a.fbx -o cm.obj");
    for pair in [
        "a.fbx a.glb",
        "a.glb a.fbx",
        "a.mesh a.glb",
        "a.fbx cm.obj",
        "cm.obj a.fbx",
        "a.fbx a.cooked",
        "a.cooked a.fbx",
    ] {
        scratch.ok(&format!("diff {pair}"));
    }
    scratch.ok("diff a.glb a.stl --up-b z --unit-b mm");
    scratch.ok("diff a.stl a.fbx --up-a z --unit-a mm");
    assert_eq!(scratch.run("diff a.mesh a.glb --keep-axes").code, 1);
}

#[test]
fn a_hint_names_the_file_and_the_option() {
    let scratch = posts();
    for (line, code, option) in [
        ("convert a.stl -o b.glb", "unknown-space", "--unit-in"),
        ("convert a.fbx -o b.obj", "unknown-space", "--unit-out"),
        ("cook a.mesh -o b.cooked", "unknown-space", "--up-out"),
        ("convert a.stl -o b.glb --match-axes", "no-effect", "--up-in"),
        ("convert a.stl -o b.ply --up-in z", "no-effect", "--up-out"),
        ("convert a.stl -o b.obj --unit-in mm", "no-effect", "--unit-out"),
        ("convert a.stl -o b.glb --unit-out mm", "no-effect", "--unit-in"),
        ("bounds a.stl --unit-in mm", "no-effect", "--unit-out"),
        ("bounds a.stl --unit-out mm", "no-effect", "--unit-in"),
        ("bounds a.glb --up-out z", "no-effect", "not rotated"),
    ] {
        let input = line.split(' ').nth(1).unwrap();
        let hints = &scratch.json(&format!("{line} --strict"))["hints"];
        assert_eq!([column(hints, "code"), column(hints, "place")], [[code], [input]], "{line}");
        assert_contains(hints[0]["message"].as_str().unwrap(), option);
        assert_contains(&scratch.ok(line).stderr, &format!("hint: {input}: "));
    }
    for line in [
        "a.fbx -o b.glb",
        "a.glb -o b.obj",
        "a.stl -o b.ply",
        "a.stl -o b.glb --keep-axes",
        "a.stl -o b.glb --unit-in mm",
    ] {
        assert_eq!(scratch.json(&format!("convert {line}")).get("hints"), None, "{line}");
    }
    let batch = scratch.ok("convert a.obj z.obj mm.obj --out-dir out --to glb").stderr;
    assert_eq!(batch.lines().count(), 1, "{batch}");
    assert_contains(&batch, "a.obj and 2 more");
}
