//! Conversions that keep the meaning of a model give no difference.

use crate::support::{Scratch, TRIANGLE, assert_contains, column};

const MODELS: [&str; 6] = [
    "props/crate.obj",
    "levels/stairs.obj",
    "levels/yard.gltf",
    "characters/arm.gltf",
    "characters/arm_z_up.mesh",
    "fbx/crane.fbx",
];

#[track_caller]
fn assert_same(scratch: &Scratch, arguments: &str) {
    let run = scratch.run(&format!("diff {arguments}"));
    assert_eq!(run.code, 0, "{arguments}: {}{}", run.text(), run.stderr);
}

#[test]
fn conversions() {
    let scratch = Scratch::new();
    for model in MODELS {
        for format in ["glb", "gltf", "obj", "mesh", "mesh_skinned", "ply", "stl"] {
            let warnings = scratch.warnings(&format!("convert {model} -o out/a.{format} --match-axes"));
            // Bones that are bound anew are in another place.
            if !(format == "mesh" && warnings.contains(&"lost-skin".to_owned())) {
                assert_same(&scratch, &format!("{model} out/a.{format} --match-axes"));
                assert_same(&scratch, &format!("out/a.{format} {model} --match-axes"));
            }
        }
    }
}

#[test]
fn edits_that_only_rearrange() {
    let scratch = Scratch::new();
    for model in MODELS {
        for edit in ["weld", "weld --split", "optimize", "merge", "transform --translate 0,0,0"] {
            scratch.ok(&format!("{edit} {model} -o out/a.glb"));
            assert_same(&scratch, &format!("{model} out/a.glb"));
        }
    }
}

#[test]
fn old_versions_clips_and_tetrahedra() {
    let scratch = Scratch::new();
    scratch.ok("convert characters/arm.gltf -o old.mesh --mesh-version 10");
    assert_same(&scratch, "characters/arm.gltf old.mesh");
    for version in 10..=12 {
        scratch.ok(&format!("convert characters/arm.gltf -o arm.anim --anim-version {version}"));
        assert_same(&scratch, "characters/arm.gltf arm.bend.anim");
        assert_eq!(scratch.run("diff arm.hop.anim arm.bend.anim").code, 1);
    }
    assert_same(&scratch, "tets/blocks.msh tets/blocks_41_binary.msh");
    assert_eq!(scratch.run("diff tets/blocks.msh props/crate.obj").code, 1);
}

#[test]
fn unlike_axes_get_a_hint() {
    let scratch = Scratch::new();
    scratch.ok("convert props/crate.obj -o a.mesh --match-axes");
    let run = scratch.run("diff props/crate.obj a.mesh");
    assert_eq!(run.code, 1);
    assert_contains(&run.text(), "A states no up axis or unit; --up-a");
    assert_same(&scratch, "props/crate.obj a.mesh --match-axes");
    scratch.ok("convert a.mesh -o a.stl");
    assert_same(&scratch, "props/crate.obj a.stl --up-b z");
}

#[test]
fn what_one_side_lacks_is_said_and_counts_only_where_it_could_be_held() {
    let scratch = Scratch::with("bare.obj", TRIANGLE);
    scratch.ok("gen-normals bare.obj -o lit.obj");
    assert_contains(&scratch.ok("diff bare.obj lit.obj").text(), "only B has attribute normal, on 1 surface");
    assert_eq!(scratch.run("diff bare.obj lit.obj --exact").code, 1);
    scratch.write("zero.obj", TRIANGLE.replace("f 1 2 3", "vn 0 0 0\nf 1//1 2//1 3//1"));
    assert_contains(&scratch.ok("diff zero.obj lit.obj").text(), "note: whether a normal or tangent is zero differs");

    scratch.ok("convert characters/arm.gltf -o arm.obj");
    let text = scratch.ok("diff characters/arm.gltf arm.obj").text();
    assert_contains(&text, "only A has 2 bones, which OBJ cannot hold");
    assert_contains(&text, "only A has 2 clips, which OBJ cannot hold");
    scratch.ok("convert arm.obj -o stiff.glb");
    let line = scratch.run("diff characters/arm.gltf stiff.glb --json").lines().remove(0);
    assert_eq!(column(&line["differences"], "kind"), ["morph", "skeleton", "clip", "clip"]);
}

#[test]
fn names_count_only_when_exact() {
    let scratch = Scratch::new();
    let text = scratch.text("characters/arm.gltf");
    for name in ["elbow", "hop", "flex", "arm"] {
        scratch.write("b.gltf", text.replace(&format!("\"{name}\""), "\"other\""));
        assert_same(&scratch, "characters/arm.gltf b.gltf");
        let run = scratch.run("diff characters/arm.gltf b.gltf --exact");
        assert_eq!(run.code, 1);
        assert_contains(&run.text(), "'other'");
    }
    scratch.ok("convert characters/arm.gltf -o b.glb");
    assert_same(&scratch, "characters/arm.gltf b.glb --exact");
}

#[test]
fn a_texture_counts_by_its_pixels() {
    let scratch = Scratch::new();
    let mut pixels = image::open(scratch.path("props/planks.png")).unwrap().to_rgb8();
    scratch.write("b/crate.obj", scratch.read("props/crate.obj"));
    scratch.write("b/crate.mtl", scratch.text("props/crate.mtl").replace(".png", ".bmp"));
    pixels.save(scratch.path("b/planks.bmp")).unwrap();
    assert_same(&scratch, "props/crate.obj b/crate.obj");

    pixels[(1, 2)][0] ^= 0x80;
    pixels.save(scratch.path("b/planks.bmp")).unwrap();
    let run = scratch.run("diff props/crate.obj b/crate.obj");
    assert_contains(&run.text(), "the base colour texture differs in 1 pixel, by up to 0.502 at pixel 1,2");
}

#[test]
fn cooked_files() {
    let scratch = Scratch::new();
    scratch.ok("cook props/crate.obj -o a.cooked");
    assert_same(&scratch, "props/crate.obj a.cooked");
    scratch.ok("cook props/crate.obj --shape box -o light.cooked --density 1");
    scratch.ok("cook props/crate.obj --shape box -o heavy.cooked --density 3");
    assert_contains(&scratch.run("diff light.cooked heavy.cooked").text(), "is 1 in A and 3 in B");
}

#[test]
fn a_coloured_opacity_map_is_the_same_in_its_own_glb() {
    let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n";
    let scratch = Scratch::with("a.obj", format!("mtllib a.mtl\n{triangle}"));
    scratch.write("a.mtl", "newmtl a\nmap_Kd colour.png\nmap_d opacity.png\n");
    let mut random = fastrand::Rng::with_seed(5);
    for name in ["colour.png", "opacity.png"] {
        let pixels = Vec::from_iter((0..1024).map(|_| [random.u8(..), random.u8(..), random.u8(..), 255]));
        scratch.write(name, mesh_image::encode_png(32, &pixels).unwrap());
    }
    scratch.ok("convert a.obj -o a.glb");
    scratch.ok("diff a.obj a.glb");
}
